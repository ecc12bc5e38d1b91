"""Packs the frames of looks into one picture, each with a tight box to draw it on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shoal.systems.render.looks import Look

MIP_LEVELS = 4
_GAP = 2**MIP_LEVELS


class Atlas(NamedTuple):
    """Everything the swarm's shaders know about a list of looks."""

    image: Image.Image
    """All frames, with premultiplied alpha."""
    table: NDArray[np.float32]
    """Rows of four texels. A look's row starts with (first frame's row, frames, frames per second,
    frames per unit travelled) and then its scale. A frame's row is a triangle strip of (x, y, u, v)."""


def outline(frame: Image.Image) -> NDArray[np.int_]:
    """Return a triangle strip of four corners, a pixel outside all that is not transparent in `frame`."""
    left, top, right, bottom = frame.getbbox() or (0, 0, 1, 1)
    return np.array([(x, y) for y in (top - 1, bottom + 1) for x in (left - 1, right + 1)])


def _shelve(sizes: NDArray[np.int_]) -> NDArray[np.int_]:
    """Return the corners at which boxes fit side by side on shelves, tallest first, in a rough square."""
    width = max(sizes[:, 0].max(), np.sqrt(sizes.prod(axis=1).sum()))
    corners = np.zeros_like(sizes)
    x = y = bottom = 0
    for box in np.argsort(-sizes[:, 1], kind="stable"):
        if x + sizes[box, 0] > width:
            x, y = 0, bottom
        corners[box] = x, y
        x, bottom = x + sizes[box, 0], max(bottom, y + sizes[box, 1])
    return corners


def pack(looks: Sequence[Look], limit: int) -> Atlas:
    """Pack `looks` into an atlas.

    Raises:
        ValueError: It would be more than `limit` pixels wide or high.
    """
    frames = [(frame, look) for look in looks for frame in look.frames]
    outlines = np.array([outline(frame) for frame, _ in frames])
    low = outlines.min(axis=1) - _GAP // 2
    sizes = np.ceil((outlines.max(axis=1) - low) / _GAP + 0.5).astype(int) * _GAP
    corners = _shelve(sizes)
    width, height = (corners + sizes).max(axis=0).tolist()
    if max(width, height, len(looks) + len(frames)) > limit:
        raise ValueError(
            f"the {len(frames)} frames need a {width} x {height} texture, and this OpenGL allows "
            f"{limit} pixels a side and as many frames; use fewer or smaller ones"
        )

    image = Image.new("RGBa", (width, height))
    table = np.zeros((len(looks) + len(frames), 4, 4), np.float32)
    for index, (frame, look) in enumerate(frames):
        cell = frame.crop((*low[index].tolist(), *(low[index] + sizes[index]).tolist()))
        image.paste(cell.convert("RGBa"), tuple(corners[index].tolist()))
        strip = table[len(looks) + index]
        anchor = np.multiply(frame.size, (look.anchor[0], 1 - look.anchor[1]))
        strip[:, :2] = (outlines[index] - anchor) * (look.scale, -look.scale)
        strip[:, 2:] = (outlines[index] - low[index] + corners[index]) / (width, height)
    first = len(looks)
    for row, look in zip(table, looks, strict=False):
        row[0] = first, len(look.frames), look.fps, len(look.frames) / look.stride
        row[1] = look.scale
        first += len(look.frames)
    return Atlas(image, table)
