"""The hot loop: a pool's tracks go through short SIMD stages, a block at a time.

The stages are time (in float64), the curve (in float32), and the columns or the sums.
"""

import numpy as np

from shoal.kernels.evaluate.geometry import mapped, to_the_left
from shoal.kernels.evaluate.progress import shares_of_pass, warp
from shoal.kernels.evaluate.records import BLOCK, DIFFERENCES, LONG_BLOCK, MIXED, NARROW, PRESENT, RUNNING, Block
from shoal.kernels.evaluate.stores import SURE, Watch, fall_back, fall_back_for_heading, store_block, sureness
from shoal.kernels.evaluate.sums import add_block, sums_of
from shoal.kernels.evaluate.tiles import by_tile, tiles
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import invoke
from shoal.kernels.jit.simd import WIDTH, Truth
from shoal.kernels.jit.structs import address, at
from shoal.kernels.jit.tracing import traced
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import NAN
from shoal.kernels.storage.pools import pad, track_at
from shoal.kernels.storage.records import (
    CHUNK,
    FACE,
    MANY_TURNS,
    MAY_FAIL,
    NUDGED,
    PATH,
    POSITION,
    REVERSED,
    WIDE_TIME,
    Pool,
    Track,
)
from shoal.kernels.world import Cursor

_PAST_THE_CACHE = 1 << 18
"""So many rows are read from main memory, and must be prefetched further ahead."""


@traced
def _shift_sideways(block: Block) -> None:
    xs, ys, vxs, vys = by_tile(block.xs, block.ys, block.vxs, block.vys)
    for lane, track, wide in tiles(block):
        vx, vy = vxs[lane], vys[lane]
        x, ys[lane] = to_the_left(xs[lane], ys[lane], vx, vy, wide[block.kind.lateral * WIDTH])
        xs[lane] = np.where(abs(vx) + abs(vy) >= 30 * SURE * track.pace, x, NAN)


@traced
def _map(block: Block) -> None:
    xs, ys, vxs, vys = by_tile(block.xs, block.ys, block.vxs, block.vys)
    for lane, _, wide in tiles(block):
        xs[lane], ys[lane] = mapped(xs[lane], ys[lane], wide, block.kind.matrix)
        vxs[lane], vys[lane] = mapped(vxs[lane], vys[lane], wide, block.kind.matrix)


@traced
def _any_not_finite(block: Block) -> Truth:
    (xs, ys), watch = by_tile(block.xs, block.ys), Watch()
    for lane, _, _ in tiles(block):
        watch.note(LARGEST - (abs(xs[lane]) + abs(ys[lane])))
    return watch.found()


@traced
def _turn_round(block: Block) -> None:
    """Negate a reversed block's tangents, and its weights, which makes those positive."""
    arrays = by_tile(block.vxs, block.vys, block.weights)
    for lane, _, _ in tiles(block):
        for array in arrays:
            array[lane] = -array[lane]


@inline
def _track_in(block: Block, lane: int) -> Track:
    return at(Track, block.track, (lane >> 3) * block.kind.stride + 4 * (lane & (WIDTH - 1)))


@kernel
def _place_block(c: Cursor) -> None:
    """Take a block's points to the side and through their matrices, and hand on those that are not finite."""
    block, kind = c.block, c.block.kind
    if kind.lateral:
        _shift_sideways(block)
    if kind.matrix:
        _map(block)
    if (kind.lateral or kind.flags & MAY_FAIL) and _any_not_finite(block):
        for lane in range((block.count + WIDTH - 1) & -WIDTH):
            if not abs(block.xs[lane]) + abs(block.ys[lane]) < LARGEST:
                fall_back(c, _track_in(block, lane).row, POSITION)
                block.xs[lane] = block.ys[lane] = 0.0


@kernel
def _add_block(c: Cursor, flags: int) -> None:
    add_block(c, sums_of(c), flags)


@kernel
def evaluate_pool(c: Cursor, pool: Pool, after: Pool, summing: bool, faces: bool, shown: bool) -> None:
    """Put a pool's tracks through the SIMD stages. `after` is the pool to prefetch.

    If `summing`, its results go into the sums, where they are RUNNING if they are to be `shown`. It must then be told
    whether any pool that is summed with it `faces`.
    """
    block, kind, clock = c.block, pool.kind, c.state.clocks[pool.clock]
    flags, size = kind.flags, LONG_BLOCK if c.state.rows.top <= 4 * CHUNK else BLOCK
    pad(pool)
    block.kind, block.first, block.ahead_step = kind, 0, kind.stride // 3 if size == BLOCK else 0
    faces = flags & FACE != 0 or (summing and faces)
    weigh = summing and faces and flags & PATH != 0
    warped = kind.warp_count != 0 or kind.table != 0 or flags & NUDGED != 0
    if block.finite and (flags & FACE or weigh) and not flags & MANY_TURNS:
        block.op = DIFFERENCES
    else:
        block.op = MIXED if warped or flags & WIDE_TIME else NARROW
    in_order = pool.count & -WIDTH if pool.in_order else 0  # so many tracks need no look at their rows
    lead = BLOCK if c.state.rows.top > _PAST_THE_CACHE or pool.in_order else 0  # scattered stores would push it out
    start = 0
    while start < pool.count:
        block.track, block.wide = track_at(pool, start)
        block.count = size if pool.count - start > size else pool.count - start
        block.first_row = pool.first_row + start if start + block.count <= in_order else -1
        start += block.count
        ahead = (start + lead + WIDTH - 1 >> 3) * kind.stride if size == BLOCK else 0
        block.ahead = address(pool.tiles.data) + ahead
        if ahead >= pool.tiles.count:
            block.ahead = address(after.tiles.data) + ahead - pool.tiles.count
        shares_of_pass(block, clock.now)
        if warped or weigh:
            warp(c, clock.rate, weigh, kind.warp_count == 0)
            for lane in range(block.count, (block.count + WIDTH - 1) & -WIDTH):  # a lookup skips the spare lanes
                block.u[lane], block.weights[lane] = block.u[block.count - 1], block.weights[block.count - 1]
        invoke(kind.curve, block)
        if kind.lateral or kind.matrix or flags & MAY_FAIL:
            _place_block(c)
        if faces and flags & REVERSED:
            _turn_round(block)
        if summing:
            _add_block(c, (flags if weigh else flags & ~PATH) | PRESENT | (RUNNING if shown else 0))
        elif store_block(c, faces):
            for lane in range(block.count):
                track = _track_in(block, lane)
                if not sureness(abs(block.vxs[lane]) + abs(block.vys[lane]), 1.001 * track.pace) > 0.0:
                    fall_back_for_heading(c, track.row, track.pace)
