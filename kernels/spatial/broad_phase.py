"""Finding the pairs of circles that meet, between two lists or within one.

The circles are taken in bands of like size, largest first, so that a giant does not set the cells of the small. In each
band, what the `sieve` leaves of the longer list is sorted into a `grid`, in which the shorter is looked up.

Pairs go to the caller's task in batches, so memory does not grow with their number. Which pairs are found depends only
on the circles, but their order depends on the lists': a task must not rely on it.
"""

from typing import cast

from shoal.kernels.jit.compiler import kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import count_bits, invoke
from shoal.kernels.jit.simd import INDEX, WIDTH, Lanes, as_bits
from shoal.kernels.jit.structs import Array, Vec, at, i32, ints, longs
from shoal.kernels.jit.tracing import traced
from shoal.kernels.spatial.grid import bucket_of, fill_grid, stretch_at
from shoal.kernels.spatial.records import Circle, Grid
from shoal.kernels.spatial.shapes import radius_range
from shoal.kernels.spatial.sieve import LOPSIDED, sift_circles
from shoal.kernels.world import Cursor

_BATCH = 2048
_CROWDED = 256
"""A stretch of more slots counts against the allowance, even if no pair comes of it."""
_BAND = 4.0
"""The ratio of the largest radius in a band to the smallest."""


@kernel
def _put_large_last(circles: Circle, count: int, bound: float) -> int:
    """Move the circles with a radius above a bound to the end, and give the number of the others."""
    words, small = longs(circles, 0), 0
    for i in range(count):
        is_small = circles[i].radius <= bound
        for half in range(2):
            words[2 * small + half], words[2 * i + half] = words[2 * i + half], words[2 * small + half]
        small += is_small
    return small


@traced
def _meeting(grid: Grid, slot: int, x: float, y: float, radius: float) -> int:
    """A bit for each of WIDTH slots whose circle meets another."""
    xs, ys, radii = (part.data.shifted(width=WIDTH)[slot] for part in (grid.xs, grid.ys, grid.radii))
    dx, dy, reach = xs - x, ys - y, radii + radius
    return as_bits(dx * dx + dy * dy <= reach * reach)  # type: ignore[return-value]


@traced
def _list_lanes(keys: Array[i32], slots: Array[i32], count: int, key: int, slot: int, lanes: Array[i32]) -> None:
    """Write WIDTH pairs of a key and a slot, of which only the first few may count."""
    keys.shifted(width=WIDTH)[count] = key
    slots.shifted(width=WIDTH)[count] = lanes.shifted(width=WIDTH)[0] + cast(Lanes, slot).to(INDEX)


@kernel
def _hand_over(c: Cursor, count: int, is_swapped: bool) -> None:
    """Give the task a batch, whose pairs are still a key and a slot of the grid."""
    found, keys = c.spatial.candidates, c.spatial.grid.keys.data
    firsts, seconds = found.firsts.data, found.seconds.data
    for i in range(count):
        key, other = firsts[i], keys[seconds[i]]
        firsts[i], seconds[i] = (other, key) if is_swapped else (key, other)
    found.count, found.allowance = count, found.allowance - count
    if found.allowance >= 0:
        invoke(found.task, c)


@kernel
def _look_up(c: Cursor, circles: Circle, total: int, is_swapped: bool) -> None:
    """Pair some circles with the grid's. With none given, pair each of the grid's `total` with those after it."""
    grid, found, set_lanes, count = c.spatial.grid, c.spatial.candidates, c.spatial.set_lanes.data, 0
    firsts, seconds, density, size = found.firsts.data, found.seconds.data, grid.density, grid.size
    for i in range(total):
        if circles:
            x, y, radius, key = circles[i].x, circles[i].y, circles[i].radius, circles[i].key
        else:
            x, y, radius, key = grid.xs.data[i], grid.ys.data[i], grid.radii.data[i], grid.keys.data[i]
        bucket = bucket_of(x, y, density, size)
        for rows_up in range(-1 if circles else 0, 2):
            slot, end = stretch_at(grid, bucket, rows_up)
            if not circles and rows_up == 0:
                slot, end = i + 1, grid.starts.data[bucket + 2]
            if end - slot > _CROWDED:
                found.allowance -= (end - slot) // WIDTH
                if found.allowance < 0:
                    return
            while True:
                bits = _meeting(grid, slot, x, y, radius) & (1 << min(end - slot, WIDTH)) - 1
                if bits or not circles:  # within one list, too many vectors have a pair for a branch to pay
                    _list_lanes(firsts, seconds, count, key, slot, ints(set_lanes, 4 * WIDTH * bits))
                    count += count_bits(bits)
                slot += WIDTH
                if count >= _BATCH:
                    _hand_over(c, count, is_swapped)
                    count = 0
                    if found.allowance < 0:
                        return
                if slot >= end:
                    break
    _hand_over(c, count, is_swapped)


@kernel
def _pair_band(c: Cursor, a: Circle, a_count: int, b: Circle, b_count: int, reach: float) -> None:
    """Pair two lists in which no two radii add up to more than `reach`."""
    is_swapped = a_count > b_count
    few, count, many, total = (b, b_count, a, a_count) if is_swapped else (a, a_count, b, b_count)
    if count and total >= LOPSIDED * count:
        total = sift_circles(c, few, count, many, total, reach)
        many = c.spatial.nearby.data[0]
    if count and total:
        fill_grid(c.spatial.grid, many, total, reach)
        _look_up(c, few, count, is_swapped)


@kernel
def _begin(c: Cursor, task: int, allowance: int) -> None:
    found, set_lanes = c.spatial.candidates, c.spatial.set_lanes
    found.task, found.allowance = task, allowance
    if not set_lanes.count:
        resize(found.firsts, _BATCH + WIDTH)
        resize(found.seconds, _BATCH + WIDTH)
        resize(set_lanes, WIDTH << WIDTH)
        for bits in range(1 << WIDTH):
            for lane in range(WIDTH):
                set_lanes[WIDTH * bits + count_bits(bits & (1 << lane) - 1)] = lane


@kernel
def pair_between(c: Cursor, first: Vec[Circle], second: Vec[Circle], task: int, allowance: int) -> bool:
    """Call a task with each batch of `Scratch.candidates` between two separate lists, which may be reordered.

    Each pair takes one from the `allowance`, as does each vector of a crowded cell that is tested. False if that ran
    out, or the task made it negative, so that the search stopped early.
    """
    _begin(c, task, allowance)
    a, a_count, b, b_count = first.data[0], first.count, second.data[0], second.count
    while a_count and b_count and c.spatial.candidates.allowance >= 0:
        a_low, a_high = radius_range(a, a_count)
        b_low, b_high = radius_range(b, b_count)
        a_small = b_small = 0
        if a_high + b_high > 2 * _BAND * (a_low + b_low):
            if a_high >= b_high:
                a_small = _put_large_last(a, a_count, a_high / _BAND)
            else:
                b_small = _put_large_last(b, b_count, b_high / _BAND)
        _pair_band(c, a[a_small], a_count - a_small, b[b_small], b_count - b_small, a_high + b_high)
        a_count, b_count = (a_count, b_small) if b_small else (a_small, b_count)
    return c.spatial.candidates.allowance >= 0


@kernel
def pair_within(c: Cursor, circles: Vec[Circle], task: int, allowance: int) -> bool:
    """`pair_between` for one list. Each pair comes once, either way round."""
    _begin(c, task, allowance)
    data, count = circles.data[0], circles.count
    while count > 1 and c.spatial.candidates.allowance >= 0:
        low, high = radius_range(data, count)
        small = _put_large_last(data, count, high / _BAND) if high > _BAND * low else 0
        fill_grid(c.spatial.grid, data[small], count - small, 2 * high)
        _look_up(c, at(Circle, 0, 0), count - small, False)
        _pair_band(c, data, small, data[small], count - small, high + high / _BAND)
        count = small
    return c.spatial.candidates.allowance >= 0
