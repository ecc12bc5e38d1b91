"""Entities' capsules, and the circles that bound them."""

from typing import NamedTuple

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import reserve
from shoal.kernels.jit.structs import Vec, i32
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import clamp, greater, length, lesser, turned
from shoal.kernels.spatial.records import Side
from shoal.kernels.storage.records import ANGLE, FIRST_TAGS, FLIP, FORWARD, NO_ROW, SCALE, SHAPE
from shoal.kernels.world import Cursor

_HALF_AND_MARGIN = 0.5001
"""The share of a length that bounds a segment from its middle, with room for rounding."""


class Capsule(NamedTuple):
    """The points within `radius` of the segment from (x, y) less its `half` to (x, y) plus that."""

    x: float
    y: float
    half_x: float
    half_y: float
    radius: float


@inline
def _shown(c: Cursor, index: int, row: int) -> float:
    column = c.store.columns[index]
    return column.values[row] if column.values else column.default


@kernel
def capsule_of(c: Cursor, row: int) -> Capsule:
    """A row's shape as it is shown.

    The segment lies along `forward` in the art, and is flipped, scaled and turned with it. The radius grows with the
    larger of the two scales.
    """
    scale_x, scale_y = _shown(c, 2 * SCALE, row), _shown(c, 2 * SCALE + 1, row)
    radius = _shown(c, 2 * SHAPE, row) * greater(abs(scale_x), abs(scale_y))
    half_x, half_y, forward = _shown(c, 2 * SHAPE + 1, row) / 2, 0.0, _shown(c, 2 * FORWARD, row)
    if half_x:
        if forward:
            half_x, half_y = turned(half_x, 0.0, forward)
        half_x *= -scale_x if _shown(c, 2 * FLIP, row) >= 0.5 else scale_x
        half_y *= -scale_y if _shown(c, 2 * FLIP + 1, row) >= 0.5 else scale_y
        half_x, half_y = turned(half_x, half_y, _shown(c, 2 * ANGLE, row))
    return Capsule(_shown(c, 0, row), _shown(c, 1, row), half_x, half_y, radius)


@inline
def _squared_distance(x: float, y: float, capsule: Capsule) -> float:
    """From a point, given relative to a capsule's centre, to its segment."""
    half_x, half_y = capsule.half_x, capsule.half_y
    along = clamp((x * half_x + y * half_y) / (half_x * half_x + half_y * half_y), -1.0, 1.0)
    x, y = x - along * half_x, y - along * half_y
    return float(x * x + y * y)


@kernel
def gap_between(a: Capsule, b: Capsule) -> float:
    """The distance between two capsules' segments, less their radii: 0 or less if they meet."""
    x, y, radii = b.x - a.x, b.y - a.y, a.radius + b.radius
    cross = abs(a.half_x * b.half_y - a.half_y * b.half_x)
    is_crossing = abs(x * b.half_y - y * b.half_x) < cross and abs(x * a.half_y - y * a.half_x) < cross
    if is_crossing and cross > 1e-12 * length(a.half_x, a.half_y) * length(b.half_x, b.half_y):
        return -radii
    to_a = lesser(_squared_distance(x + b.half_x, y + b.half_y, a), _squared_distance(x - b.half_x, y - b.half_y, a))
    to_b = lesser(_squared_distance(x + a.half_x, y + a.half_y, b), _squared_distance(x - a.half_x, y - a.half_y, b))
    return float(lesser(to_a, to_b) ** 0.5 - radii)


@kernel
def find_tagged_rows(c: Cursor, tag: int, rows: Vec[i32]) -> None:
    """List, in their own order, the rows of the living entities that have the tag with some number."""
    words, ids, top, count = c.store.words[FIRST_TAGS + (tag >> 6)].values, c.store.ids, c.state.rows.top, 0
    if words:
        reserve(rows, top)
        found, bit = rows.data, 1 << (tag & 63)
        for row in range(top):
            found[count] = row
            count += (words[row] & bit != 0) & (ids[row] != 0)
    rows.count = count


@kernel
def bound(c: Cursor, side: Side) -> None:
    """Make a side's circles from its rows, leaving out those that are shown nowhere."""
    reserve(side.circles, side.rows.count)
    columns, rows, circles, count, longest = c.store.columns, side.rows.data, side.circles.data, 0, 0.0
    xs, ys = columns[0].values, columns[1].values
    radii, lengths = columns[2 * SHAPE].values, columns[2 * SHAPE + 1].values
    scale_xs, scale_ys = columns[2 * SCALE].values, columns[2 * SCALE + 1].values
    for place in range(side.rows.count):
        row = rows[place]
        if row != NO_ROW:
            x, y, radius = xs[row], ys[row], 0.0
            if radii:
                radius, longest = radii[row] + _HALF_AND_MARGIN * lengths[row], greater(longest, lengths[row])
                if scale_xs:
                    radius = lesser(radius * greater(abs(scale_xs[row]), abs(scale_ys[row])), LARGEST)
            circle = circles[count]
            circle.x, circle.y, circle.radius, circle.key = x, y, radius, place
            count += x == x
    side.circles.count, side.has_length = count, longest > 0
