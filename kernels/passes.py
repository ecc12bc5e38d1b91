"""The hot loop: a pool's leaves go through short vector passes, a block at a time.

Time (float64), then the curve (float32), then the columns; see `stores`, `stacks` and `sums`.
"""

import numpy as np

from shoal.kernels.curves import tiles
from shoal.kernels.interpreter import tidy
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import invoke
from shoal.kernels.jit.simd import SINGLE, WIDTH, Truth
from shoal.kernels.jit.structs import address, floats, ints
from shoal.kernels.jit.tracing import either, traced
from shoal.kernels.layout import (
    ANGLE,
    BLOCK,
    CHECKED,
    CHUNK,
    COASTS,
    DIFFERENCES,
    DUE,
    FACE,
    FIRST_PENNER,
    FOLDED,
    LARGEST,
    LONG_BLOCK,
    LOOPING,
    MANY_TURNS,
    MIXED,
    NUDGED,
    ONE_EASE,
    PATH,
    POSITION,
    QUICK,
    RATE,
    REVERSED,
    RUNNING,
    WIDE_TIME,
    Clock,
    Cursor,
    Job,
    Leaf,
    Pool,
)
from shoal.kernels.math.elementary import NAN, clamp, fixed, fraction, whole, wide_fraction
from shoal.kernels.pools import copy_slot, leaf_at, visit
from shoal.kernels.probes import in_lane, mapped
from shoal.kernels.stacks import give_totals, stand_still, take_totals
from shoal.kernels.stores import SURE, Watch, by_tile, note_doubt, store_block, sureness, turn_round
from shoal.kernels.sums import add_up
from shoal.kernels.warps import NUDGE, apply_penner, folded, start_weights, tell_eased_time, warp

SUMS, TAKES, GIVES = 1 << 32, 1 << 33, 1 << 34
"""A pool's role: it adds into `sums`, or has a pool below or above it in a stack. With none, it stores its own results.
A role also has FACE if any pool on the target has, and RUNNING if this one is to be shown."""
_PAST_THE_CACHE = 1 << 18
"""So many rows are read from main memory, and must be fetched further ahead."""
_PACE = Leaf.layout.fields["pace"].offset


@traced
def _tell_time(job: Job, now: float) -> None:
    """Fill in the laps, and the progress in the precision that the job's op takes."""
    u, narrow_u, laps = by_tile(job.u, job.narrow_u, job.laps)
    nudge = np.where(((job.kind.flags & NUDGED) != 0) & (job.kind.stage_count == 0), NUDGE, 0.0)  # see `warps.warp`
    (addend,) = by_tile(job.beyond)  # loaded each time; see `lanes.fetched`
    for looping in either(job.kind.flags & (LOOPING | COASTS)):
        addend[0] = fixed(nudge) if looping else 1 + nudge
        for quick in either(job.op == QUICK):
            for lane, _, wide in tiles(job, fetch=True):
                late = (now - wide[DUE]) * wide[RATE]
                if looping:
                    time = fixed(late, 2**-24) if quick else late + addend[0]
                    laps[lane] = whole(time, plus=1)
                    (narrow_u if quick else u)[lane] = fraction(time) if quick else wide_fraction(time)
                elif quick:
                    narrow_u[lane] = clamp((late + addend[0]).to(SINGLE), 0.0, 1.0)
                else:
                    u[lane] = clamp(late + addend[0], nudge, 1 - nudge)


@traced
def _fold(job: Job) -> None:
    for quick in either(job.op == QUICK):
        (u,) = by_tile(job.narrow_u if quick else job.u)
        for lane, _, _ in tiles(job):
            u[lane] = folded(u[lane])


@traced
def _take_lanes(job: Job) -> None:
    xs, ys, vxs, vys = by_tile(job.xs, job.ys, job.vxs, job.vys)
    for lane, leaf, wide in tiles(job):
        vx, vy = vxs[lane], vys[lane]
        x, ys[lane] = in_lane(xs[lane], ys[lane], vx, vy, wide[job.kind.lane * WIDTH])
        xs[lane] = np.where(abs(vx) + abs(vy) >= 30 * SURE * leaf.pace, x, NAN)


@traced
def _map(job: Job) -> None:
    xs, ys, vxs, vys = by_tile(job.xs, job.ys, job.vxs, job.vys)
    for lane, _, wide in tiles(job):
        xs[lane], ys[lane] = mapped(xs[lane], ys[lane], wide, job.kind.matrix)
        vxs[lane], vys[lane] = mapped(vxs[lane], vys[lane], wide, job.kind.matrix)


@traced
def _any_not_finite(job: Job) -> Truth:
    (xs, ys), doubt = by_tile(job.xs, job.ys), Watch()
    for lane, _, _ in tiles(job):
        doubt.note(LARGEST - (abs(xs[lane]) + abs(ys[lane])))
    return doubt.found()


@inline
def _row(c: Cursor, lane: int) -> int:
    return c.chunk.first + ints(c.job.leaf, (lane >> 3) * c.job.kind.stride)[lane & (WIDTH - 1)]


@inline
def block_size(c: Cursor) -> int:
    """How many leaves go through the passes together."""
    return LONG_BLOCK if c.state.top <= 4 * CHUNK else BLOCK


@inline
def _find_progress(c: Cursor, clock: Clock, warped: bool, only_eased: bool, weigh: bool) -> None:
    """Fill in a block's laps and progress; and its weights, if it is to `weigh`."""
    job, kind = c.job, c.job.kind
    if warped and job.op == QUICK:
        tell_eased_time(job, clock.now)
        return
    _tell_time(job, clock.now)
    if kind.flags & FOLDED:
        _fold(job)
    if weigh and not warped:
        start_weights(job, clock.rate)
    elif only_eased:
        apply_penner(job, job.u, kind.stages[0])
    elif warped:
        warp(c, clock.rate, weigh, kind.stage_count == 0)
        for lane in range(job.count, (job.count + WIDTH - 1) & -WIDTH):
            job.u[lane], job.weights[lane] = job.u[job.count - 1], job.weights[job.count - 1]


@kernel
def draw_pool(c: Cursor, pool: Pool, after: Pool, start: int, stop: int, role: int) -> None:
    """Put a pool's leaves from one slot to another through the passes. `after` is the pool to fetch ahead."""
    job, kind, clock = c.job, pool.kind, c.state.clocks[pool.clock]
    flags, size = kind.flags, block_size(c)
    if not pool.padded:
        for slot in range(pool.count, WIDTH * pool.soonest.count):
            copy_slot(pool, slot, pool, pool.count - 1)
        pool.padded = 1
    job.kind, job.first, job.cold_step = kind, 0, kind.stride // 3 if size == BLOCK else 0
    faces = (flags | role) & FACE != 0
    weigh = faces and role & (SUMS | TAKES | GIVES) != 0 and flags & PATH != 0
    warped = kind.stage_count != 0 or kind.ruler != 0 or flags & NUDGED != 0
    only_eased = (
        kind.stage_count == 1 and kind.stages[0] >= FIRST_PENNER and not (weigh or kind.ruler or flags & NUDGED)
    )
    if job.finite and (flags & FACE or weigh) and not flags & MANY_TURNS:
        job.op = DIFFERENCES
    else:
        job.op = QUICK if (flags & ONE_EASE and only_eased) or not (warped or flags & WIDE_TIME) else MIXED
    whole_tiles = pool.count & -WIDTH if pool.in_order else 0  # these need no look at their rows
    # Scattered stores, and a stack's other pools, push out what is fetched too early.
    lead = BLOCK if c.state.top > _PAST_THE_CACHE or (pool.in_order and not role & (TAKES | GIVES)) else 0
    while start < stop:
        job.leaf, job.wide = leaf_at(pool, start)
        job.count = size if stop - start > size else stop - start
        job.first_row = pool.first_row + start if start + job.count <= whole_tiles else -1
        start += job.count
        ahead = (start + lead + WIDTH - 1 >> 3) * kind.stride if size == BLOCK else 0
        job.cold = address(pool.tiles.data) + ahead
        if ahead >= pool.tiles.count:
            job.cold = address(after.tiles.data) + ahead - pool.tiles.count
        _find_progress(c, clock, warped, only_eased, weigh)
        invoke(kind.curve, job)
        if kind.lane:
            _take_lanes(job)
        if kind.matrix:
            _map(job)
        if (kind.lane or flags & CHECKED) and _any_not_finite(job):
            for lane in range((job.count + WIDTH - 1) & -WIDTH):
                if not abs(job.xs[lane]) + abs(job.ys[lane]) < LARGEST:
                    note_doubt(c, _row(c, lane))
                    job.xs[lane] = job.ys[lane] = 0.0
        if faces and flags & REVERSED:
            turn_round(job)
        if role & SUMS:
            add_up(c, flags & ~(0 if weigh else PATH) | role & RUNNING)
            continue
        job.paces, job.pace_step = floats(job.leaf, _PACE), kind.stride
        if role & (TAKES | GIVES):
            if faces and not weigh:
                stand_still(job)
            if role & TAKES:
                take_totals(job, faces)
                job.paces, job.pace_step = job.carried_pace, 4 * WIDTH
            if role & GIVES:
                give_totals(job, faces, not role & TAKES)
                continue
        if store_block(c, faces):
            for lane in range(job.count):
                pace = floats(job.paces, (lane >> 3) * job.pace_step)[lane & (WIDTH - 1)]
                if not sureness(abs(job.vxs[lane]) + abs(job.vys[lane]), 1.001 * pace) > 0.0:
                    note_doubt(c, _row(c, lane))


@inline
def mark_changed(c: Cursor, pool: Pool) -> None:
    """Tell renderers that a pool has been drawn. Other threads share the flags, so they are seldom written."""
    for target in (pool.target, ANGLE if pool.kind.flags & FACE else pool.target):
        columns = c.store.columns[2 * target]
        if not columns.changed or not columns[1].changed:
            columns.changed = columns[1].changed = 1


@kernel
def place_doubts(c: Cursor) -> None:
    """Have probes place the rows that the passes could not."""
    if c.doubts.count:
        for i in range(c.doubts.count - 1, -1, -1):
            doubt = c.doubts[i]
            c.store.columns[0].values[doubt.row], c.store.columns[1].values[doubt.row] = doubt.x, doubt.y
        for i in range(c.doubts.count):
            visit(c, c.doubts[i].row)
            if c.state.rides.count:
                c.state.rides[c.row].drawn = 0
            c.dirty = 1 << POSITION
            tidy(c, True)
        resize(c.doubts, 0)
