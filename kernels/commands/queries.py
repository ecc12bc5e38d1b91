"""Searches by place, among some entities or, given no ids, in the whole world.

Each sifts the shown float32 positions a vector at a time, and settles close calls with the digits that a group reads.
"""

from shoal.kernels.commands.reading import refresh_for, resting_value
from shoal.kernels.commands.refresh import needs_care, refresh, refresh_entity
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.containers import reserve
from shoal.kernels.jit.intrinsics import low_bit
from shoal.kernels.jit.simd import WIDTH, as_bits
from shoal.kernels.jit.structs import Array, Vec, f32, f64, floats, i32, i64
from shoal.kernels.jit.tracing import traced
from shoal.kernels.math.elementary import INF, NAN, length
from shoal.kernels.storage.records import HIDDEN, NO_ROW
from shoal.kernels.storage.rows import row_of
from shoal.kernels.world import Cursor

_ROUNDING = 1e-6
"""More than float32 can be off by in a distance, for each unit of the numbers that go into it."""


@inline
def _shown_row(c: Cursor, entity: int, is_refreshed: bool) -> int:
    """An entity's row, made to show its present. The dead have NO_ROW, and the hidden either that or NaN."""
    row = row_of(c, entity)
    if is_refreshed or row == NO_ROW:
        return row
    return row if not c.store.flags[row] & HIDDEN and refresh_entity(c, row, False) else NO_ROW


@kernel
def find_shown_rows(c: Cursor, ids: Array[i64], count: int, rows: Vec[i32]) -> None:
    """List some entities' rows, and have those show their present. The dead have NO_ROW, and the hidden may."""
    is_refreshed = refresh_for(c, count) or not needs_care(c)
    reserve(rows, count)
    found, rows.count = rows.data, count
    for i in range(count):
        found[i] = _shown_row(c, ids[i], is_refreshed)


@kernel
def _gather(c: Cursor, ids: Array[i64], count: int) -> None:
    scratch = c.spatial
    reserve(scratch.xs, count + WIDTH)
    reserve(scratch.ys, count + WIDTH)
    is_refreshed = refresh_for(c, count) or not needs_care(c)
    xs, ys, all_xs, all_ys = scratch.xs.data, scratch.ys.data, c.store.columns[0].values, c.store.columns[1].values
    for i in range(count):
        row = _shown_row(c, ids[i], is_refreshed)
        xs[i], ys[i] = (NAN, NAN) if row == NO_ROW else (all_xs[row], all_ys[row])


@inline
def _points(c: Cursor, ids: Array[i64], count: int) -> tuple[Array[f32], Array[f32], Array[i64], int]:
    """The x, y and id of all that is searched, and how many there are. The dead are at NaN."""
    if ids:
        _gather(c, ids, count)
        return c.spatial.xs.data, c.spatial.ys.data, ids, count
    refresh(c)
    return c.store.columns[0].values, c.store.columns[1].values, c.store.ids, c.state.rows.top


@inline
def _exact_point(c: Cursor, ids: Array[i64], index: int) -> tuple[float, float]:
    row = row_of(c, ids[index]) if ids else index
    return resting_value(c.store.columns[0], row), resting_value(c.store.columns[1], row)


@inline
def _first_lanes(count: int) -> int:
    return (1 << min(count, WIDTH)) - 1


@inline
def _append(found: Array[i64], count: int, ids: Array[i64], first: int, bits: int) -> int:
    while bits:
        found[count] = ids[first + low_bit(bits)]
        count, bits = count + 1, bits & bits - 1
    return count


@traced
def _in_circle(xs: Array[f32], ys: Array[f32], x: float, y: float, radius: float) -> int:
    """A bit for each of WIDTH points that is within a distance of (x, y)."""
    dx, dy = xs.shifted(width=WIDTH)[0] - x, ys.shifted(width=WIDTH)[0] - y
    return as_bits(dx * dx + dy * dy <= radius * abs(radius))  # type: ignore[return-value]


@traced
def _past_sides(xs: Array[f32], ys: Array[f32], left: float, bottom: float, right: float, top: float) -> int:
    """A bit for each of WIDTH points that is on or past a side of a rectangle."""
    x, y = xs.shifted(width=WIDTH)[0], ys.shifted(width=WIDTH)[0]
    return as_bits((x <= left) | (x >= right) | (y <= bottom) | (y >= top))  # type: ignore[return-value]


@entry
def within(c: Cursor, ids: Array[i64], count: int, x: float, y: float, radius: float, found: Array[i64]) -> int:
    """Fill `found` with the ids in a circle, by place or by row, and give their number."""
    xs, ys, names, total = _points(c, ids, count)
    slack, kept = _ROUNDING * (abs(x) + abs(y) + radius), 0
    for first in range(0, total, WIDTH):
        some_xs, some_ys = floats(xs, 4 * first), floats(ys, 4 * first)
        bits = _in_circle(some_xs, some_ys, x, y, radius + slack)
        if bits:
            bits &= _first_lanes(total - first)
            doubtful = bits & ~_in_circle(some_xs, some_ys, x, y, radius - slack)
            while doubtful:
                lane, doubtful = low_bit(doubtful), doubtful & doubtful - 1
                exact_x, exact_y = _exact_point(c, ids, first + lane)
                bits ^= (length(exact_x - x, exact_y - y) > radius) << lane
            kept = _append(found, kept, names, first, bits)
    return kept


@entry
def outside(
    c: Cursor, ids: Array[i64], count: int, left: float, bottom: float, right: float, top: float, found: Array[i64]
) -> int:
    """Fill `found` with the ids outside a rectangle, by place or by row, and give their number."""
    xs, ys, names, total = _points(c, ids, count)
    slack, kept = _ROUNDING * (abs(left) + abs(bottom) + abs(right) + abs(top)) + 1e-30, 0
    for first in range(0, total, WIDTH):
        some_xs, some_ys = floats(xs, 4 * first), floats(ys, 4 * first)
        bits = _past_sides(some_xs, some_ys, left, bottom, right, top)
        if bits:
            bits &= _first_lanes(total - first)
            doubtful = bits & ~_past_sides(some_xs, some_ys, left - slack, bottom - slack, right + slack, top + slack)
            while doubtful:
                lane, doubtful = low_bit(doubtful), doubtful & doubtful - 1
                x, y = _exact_point(c, ids, first + lane)
                bits ^= (left <= x <= right and bottom <= y <= top) << lane
            kept = _append(found, kept, names, first, bits)
    return kept


@inline
def _is_further(distance: float, rank: int, other_distance: float, other_rank: int) -> bool:
    return distance > other_distance or (distance == other_distance and rank > other_rank)


@inline
def _replace_furthest(distances: Array[f64], ranks: Array[i64], count: int, distance: float, rank: int) -> None:
    """Put an entry in place of the first of a heap that has its furthest first."""
    hole, child = 0, 1
    while child < count:
        if child + 1 < count and _is_further(distances[child + 1], ranks[child + 1], distances[child], ranks[child]):
            child += 1
        if not _is_further(distances[child], ranks[child], distance, rank):
            break
        distances[hole], ranks[hole] = distances[child], ranks[child]
        hole, child = child, 2 * child + 1
    distances[hole], ranks[hole] = distance, rank


@entry
def nearest(
    c: Cursor, ids: Array[i64], count: int, x: float, y: float, k: int, distances: Array[f64], ranks: Array[i64]
) -> None:
    """Give the k nearest's distances and ranks, in no order. A rank is a place, or in the whole world an id.

    The lower rank wins a tie. If there are fewer than k, the other distances are infinite.
    """
    xs, ys, names, total = _points(c, ids, count)
    for i in range(k):
        distances[i], ranks[i] = INF, 0
    reach = INF
    for first in range(0, total, WIDTH):
        bits = _in_circle(floats(xs, 4 * first), floats(ys, 4 * first), x, y, reach)
        if bits:
            bits &= _first_lanes(total - first)
            while bits:
                index, bits = first + low_bit(bits), bits & bits - 1
                exact_x, exact_y = _exact_point(c, ids, index)
                distance, rank = length(exact_x - x, exact_y - y), index if ids else names[index]
                if _is_further(distances[0], ranks[0], distance, rank):
                    _replace_furthest(distances, ranks, k, distance, rank)
            reach = distances[0] + _ROUNDING * (abs(x) + abs(y) + distances[0])
