"""How flips and `upright` change the scale and angle with which a picture is drawn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]
FLIP_OF = {"scale_x": "flip_x", "scale_y": "flip_y"}
_VERTICAL = 1e-4
"""A direction whose cosine is smaller than this points neither left nor right. The swarm's shader has the same."""


def flipped(scale: Numbers, flip: Numbers) -> Numbers:
    """A scale, negated where there is a flip."""
    return np.where(flip >= 0.5, -scale, scale)


def righting(angle: Numbers, scale_x: Numbers, scale_y: Numbers, forward: Numbers) -> tuple[NDArray[np.bool_], Numbers]:
    """Which pictures are upside down, as they now point to the other side; and for each, degrees to add to its angle.

    That turn, with `scale_y` negated, mirrors a picture in the line along which it points.
    """
    radians = np.radians(forward)
    points = np.arctan2(scale_y * np.sin(radians), scale_x * np.cos(radians))
    side = np.where(np.cos(points) < -_VERTICAL, -1, 1)
    return side * np.cos(points + np.radians(angle)) < -_VERTICAL, np.round(2 * np.degrees(points), 9) % 360
