"""Entities' capsules, and the circles that bound them."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import reserve
from shoal.kernels.jit.simd import SINGLE, Number, Real, constant, fused
from shoal.kernels.jit.structs import Vec, i32, longs
from shoal.kernels.jit.tracing import Ref, Variable, either, repeat, traced
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import clamp, greater, length, lesser, turned
from shoal.kernels.spatial.records import Circle, Side
from shoal.kernels.storage.records import ANGLE, FIRST_TAGS, FLIP, FORWARD, NO_ROW, SCALE, SHAPE, Store
from shoal.kernels.storage.rows import word_of
from shoal.kernels.world import Cursor

_HALF_AND_MARGIN = 0.5001
"""The share of a length that bounds a segment from its middle, with room for rounding."""
RARE, _BLOCK = 64, 16
"""A tag is rare if no more than one row in so many has it; and rows are skipped so many at a time."""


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


@inline
def has_tag(c: Cursor, tag: int, row: int) -> bool:
    """Whether a row holds a living entity that has the tag with some number."""
    return (word_of(c, FIRST_TAGS + (tag >> 6), row) >> (tag & 63) & 1 != 0) & (c.store.ids[row] != 0)


@kernel
def _find_up_to(c: Cursor, tag: int, rows: Vec[i32], most: int) -> bool:
    """`find_tagged_rows`, which skips whole blocks of rows that lack the tag. False on finding more than `most`."""
    top, bit, words = c.state.rows.top, tag & 63, c.store.words[FIRST_TAGS + (tag >> 6)].values
    reserve(rows, most + _BLOCK)
    found, ids, count = rows.data, c.store.ids, 0
    for first in range(0, top if words else 0, _BLOCK):
        tags, block = -1, longs(words, 8 * first)
        if first + _BLOCK <= top:
            tags = 0
            for i in range(_BLOCK):
                tags |= block[i]
        if tags >> bit & 1:
            for row in range(first, min(first + _BLOCK, top)):
                found[count] = row
                count += words[row] >> bit & (ids[row] != 0)
            if count > most:
                return False
    rows.count = count
    return True


@inline
def find_tagged_rows(c: Cursor, tag: int, rows: Vec[i32]) -> None:
    """List, in their own order, the rows of the living entities that have the tag with some number."""
    _find_up_to(c, tag, rows, c.state.rows.top)


@inline
def find_few_tagged_rows(c: Cursor, tag: int, rows: Vec[i32]) -> bool:
    """`find_tagged_rows` for a rare tag. False, soon, if the tag is not rare."""
    return _find_up_to(c, tag, rows, c.state.rows.top // RARE)


def bounding_radii(store: Store, get: Callable[[Any], Real], width: int) -> Real:
    """In traced code: the radii of the circles round the shapes of so many rows, given how to `get` their values."""
    places = 2 * SHAPE, 2 * SHAPE + 1, 2 * SCALE, 2 * SCALE + 1
    radii, lengths, scale_xs, scale_ys = (cast(Ref, store.columns[place].values) for place in places)
    radius = Variable(constant(0, SINGLE).spread(width))
    for has_shape in either(radii.exists()):
        if has_shape:
            radius.set(fused(get(lengths), _HALF_AND_MARGIN, get(radii)))
            for has_scale in either(scale_xs.exists()):
                if has_scale:
                    radius.set(np.fmin(radius.get() * np.maximum(abs(get(scale_xs)), abs(get(scale_ys))), LARGEST))
    return radius.get()


@traced
def bounding_radius(store: Store, row: int) -> Number:
    """The radius of the circle round a row's shape."""
    return bounding_radii(store, lambda values: values[row], 1)


@kernel
def bound(c: Cursor, side: Side) -> None:
    """Make a side's circles from its rows, leaving out those that are shown nowhere."""
    reserve(side.circles, side.rows.count)
    store, rows, circles, count, longest = c.store, side.rows.data, side.circles.data, 0, 0.0
    xs, ys, lengths = store.columns[0].values, store.columns[1].values, store.columns[2 * SHAPE + 1].values
    for place in range(side.rows.count):
        row = rows[place]
        if row != NO_ROW:
            x, circle, longest = xs[row], circles[count], greater(longest, lengths[row] if lengths else 0.0)
            circle.x, circle.y, circle.radius, circle.key = x, ys[row], bounding_radius(store, row), place
            count += x == x
    side.circles.count, side.has_length = count, longest > 0


@traced
def radius_range(circles: Circle, count: int) -> tuple[float, float]:
    """The least and greatest radius of one or more circles."""
    radius = Circle.layout.fields["radius"]
    radii = cast(Ref, circles).shifted(radius.offset, radius.layout)
    low, high = Variable(radii[0]), Variable(radii[0])
    for i in repeat(count):
        low.set(np.minimum(low.get(), radii[4 * i]))
        high.set(np.maximum(high.get(), radii[4 * i]))
    return low.get(), high.get()
