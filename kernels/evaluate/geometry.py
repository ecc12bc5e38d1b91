"""What is done to a curve's point before it is shown, on numbers and on Lanes alike; and one track's point."""

import numpy as np

from shoal.kernels.evaluate.records import POINT, Block, Point
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import invoke
from shoal.kernels.jit.simd import WIDTH, Real

CUSP = 1e-5
"""A velocity below this share of the pace is lost in the rounding of a track's float32 fields."""


@inline
def to_the_left(x: Real, y: Real, vx: Real, vy: Real, distance: Real) -> tuple[Real, Real]:
    """A point moved some distance to the left of its tangent."""
    reach = distance / np.sqrt(vx * vx + vy * vy + 1e-36)
    return x - vy * reach, y + vx * reach


@inline
def mapped(x: Real, y: Real, wide: Real, plane: Real) -> tuple[Real, Real]:
    """A vector through a track's matrix, whose planes are a, b, c, d and the translation."""
    first = plane * WIDTH
    return x * wide[first] + y * wide[first + WIDTH], x * wide[first + 2 * WIDTH] + y * wide[first + 3 * WIDTH]


@inline
def point_on_curve(block: Block, u: float) -> Point:
    """The selected track's point and tangent at u. It holds until the next call."""
    block.op, block.point.u = POINT, u
    invoke(block.kind.curve, block)
    return block.point


@kernel
def lateral_shift(block: Block, u: float) -> tuple[float, float]:
    """How far the selected track rides from its curve at u."""
    point = point_on_curve(block, u)
    if abs(point.vx) + abs(point.vy) < CUSP * block.track.pace:
        point = point_on_curve(block, u + (1e-4 if u < 0.999 else -1e-4))
    return to_the_left(0.0, 0.0, point.vx, point.vy, block.wide[block.kind.lateral * WIDTH])


@kernel
def point_of_track(block: Block, u: float, shifted: bool) -> tuple[float, float, float, float]:
    """The selected track's point and tangent at u, through its matrix, and perhaps `shifted` to the side."""
    kind = block.kind
    dx, dy = lateral_shift(block, u) if kind.lateral and shifted else (0.0, 0.0)
    point = point_on_curve(block, u)
    x, y, vx, vy = point.x + dx, point.y + dy, point.vx, point.vy
    if kind.matrix:
        x, y = mapped(x, y, block.wide, kind.matrix)
        vx, vy = mapped(vx, vy, block.wide, kind.matrix)
    return x, y, vx, vy
