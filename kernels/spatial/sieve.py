"""Ruling out, at one bit's cost each, most of a long list that is far from everything in a short one.

The short list marks the nine cells round each of its circles in `Scratch.occupied`, which is hashed as a `grid` is.
"""

from typing import cast

import numpy as np

from shoal.kernels.evaluate.stores import TileRows
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import reserve
from shoal.kernels.jit.intrinsics import as_single, zero
from shoal.kernels.jit.simd import INDEX, WIDTH, Real, fused
from shoal.kernels.jit.structs import Vec, address, i32, longs
from shoal.kernels.jit.tracing import either, repeat, traced
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import clamp, greater, lesser
from shoal.kernels.spatial.grid import bucket_of, density_for, size_for, stride_of
from shoal.kernels.spatial.records import Circle
from shoal.kernels.spatial.shapes import bounding_radii, bounding_radius, radius_range
from shoal.kernels.storage.records import BEFORE, SEEN
from shoal.kernels.world import Cursor

LOPSIDED = 4
"""Sifting pays when one list is so many times as long as the other."""
_BITS_EACH, _FEWEST_BITS = 256, 1 << 15
_SAMPLES = 32
_TRAVEL_MARGIN = 0.2
"""Cells are wider by this share for rows that are swept."""
_BLOCK = 1024
"""Rows that are hashed at a time."""
_ROUNDER, _ROUNDER_BITS, _MOST_CELLS = 1.5 * 2**23, 0x4B400000, 2.0**21
"""Added to a float32, this leaves the nearest whole number in its bits, if that is not many more than the most."""


@kernel
def _mark(c: Cursor, circles: Circle, count: int, density: float) -> int:
    """Mark the cells round some circles, and give the number of buckets. The one after the last is marked too."""
    size = size_for(max(_BITS_EACH * count, _FEWEST_BITS))
    reserve(c.spatial.occupied, size // 64 + 1)
    occupied = c.spatial.occupied.data
    zero(address(occupied), size // 8 + 8)
    for i in range(count):
        bucket = bucket_of(circles[i].x, circles[i].y, density, size)
        for rows_up in range(-1, 2):
            first = bucket + rows_up * stride_of(size) - 1 & size - 1
            longs(occupied, first >> 3)[0] |= 0b111 << (first & 7)
    occupied[0], occupied[size // 64] = occupied[0] | occupied[size // 64], 1
    return size


@kernel
def sift_circles(c: Cursor, few: Circle, count: int, many: Circle, total: int, reach: float) -> int:
    """Copy to `Scratch.nearby` those of many circles that may be within reach of a few, and give their number."""
    density = density_for(reach)
    size = _mark(c, few, count, density)
    reserve(c.spatial.nearby, total)
    occupied, nearby, kept = c.spatial.occupied.data, longs(c.spatial.nearby.data, 0), 0
    for i in range(total):
        bucket = bucket_of(many[i].x, many[i].y, density, size)
        nearby[2 * kept], nearby[2 * kept + 1] = longs(many, 0)[2 * i], longs(many, 0)[2 * i + 1]
        kept += occupied[bucket >> 6] >> (bucket & 63) & 1
    return kept


@traced
def _hash_rows(
    c: Cursor, first: int, count: int, usual: float, margin: float, density: float, size: int, stride: int
) -> None:
    """Put the buckets of `count` vectors of rows in the grid's.

    One that is larger than usual, or too far out, gets `size`. Unless the margin is negative, so does one that has
    been seen further than that from where it shows.
    """
    store, buckets = c.store, c.spatial.grid.buckets.data
    xs, ys = (store.columns[index].values.shifted(4 * first, width=WIDTH) for index in (0, 1))
    beyond, step = (cast(Real, number).to(INDEX) for number in (size, stride))

    def cell(coordinate: Real) -> Real:
        return fused(coordinate, density, _ROUNDER).bits(INDEX) - _ROUNDER_BITS

    for is_swept in either(margin >= 0):
        sightings = [store.words[word].values for word in (SEEN, BEFORE) if is_swept]
        for i in repeat(count):
            x, y, rows = xs[WIDTH * i], ys[WIDTH * i], TileRows([first + WIDTH * i], True)
            passes = np.maximum(abs(x), abs(y)) > _MOST_CELLS / density
            passes |= bounding_radii(store, rows.get, WIDTH) > usual
            if is_swept:
                passes |= sum(abs(u - x) + abs(v - y) for u, v in map(rows.get_points, sightings)) > margin
            bucket = (cell(x) + cell(y) * step) & (beyond - 1)
            buckets.shifted(width=WIDTH)[WIDTH * i] = np.where(passes, beyond, bucket)


@inline
def _usual_radius(c: Cursor) -> float:
    """A bounding radius that few rows exceed: a little more than the second largest in a sample."""
    largest = second = 0.0
    for i in range(_SAMPLES):
        radius = bounding_radius(c.store, i * c.state.rows.top // _SAMPLES)
        largest, second = greater(largest, radius), greater(second, lesser(largest, radius))
    return 1.1 * second


@kernel
def find_near_rows(c: Cursor, few: Vec[Circle], rows: Vec[i32], is_swept: bool) -> None:
    """List, lowest first, every row whose bounding circle meets one of a few, along with some others, free or not.

    It reads whole columns, a vector at a time, which is several times as quick as fetching each row's circle.
    If it `is_swept`, at a tick, a row counts wherever it has been since the tick before.
    """
    rows.count = 0
    if not few.count:
        return
    usual, top, kept = _usual_radius(c), c.state.rows.top, 0
    reach = usual + radius_range(few.data[0], few.count)[1]
    margin = _TRAVEL_MARGIN * reach if is_swept else 0.0
    density = as_single(clamp(density_for(reach + margin), 0.0, LARGEST))
    size = _mark(c, few.data[0], few.count, density)
    reserve(rows, top + WIDTH)
    reserve(c.spatial.grid.buckets, _BLOCK)
    found, buckets, occupied = rows.data, c.spatial.grid.buckets.data, c.spatial.occupied.data
    for first in range(0, top, _BLOCK):
        vectors = (min(top - first, _BLOCK) + WIDTH - 1) // WIDTH
        _hash_rows(c, first, vectors, usual, margin if is_swept else -1.0, density, size, stride_of(size))
        for vector in range(vectors):
            for lane in range(WIDTH):
                bucket, found[kept] = buckets[WIDTH * vector + lane], first + WIDTH * vector + lane
                kept += occupied[bucket >> 6] >> (bucket & 63) & 1
    while kept and found[kept - 1] >= top:
        kept -= 1
    rows.count = kept
