"""The hot loop: a pool's leaves go through short vector passes, a block at a time.

Time (float64), then the curve (float32), then the columns. Where no entity of a chunk has two leaves
on a target, each leaf stores its result directly. Otherwise leaves add into `Cursor.sums`, and one
more pass stores the totals.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from shoal.kernels.compiler import inline, kernel
from shoal.kernels.curves import narrow_planes, tiles
from shoal.kernels.intrinsics import invoke, warm, zero
from shoal.kernels.lanes import (
    SINGLE,
    WIDTH,
    Real,
    Truth,
    Variable,
    constant,
    counting,
    either,
    every,
    joined,
    prefetch,
    repeat,
    traced,
)
from shoal.kernels.layout import (
    ANGLE,
    BLOCK,
    CHECKED,
    DIFFERENCES,
    FACE,
    FORWARD,
    LARGEST,
    LOOPING,
    MANY_TURNS,
    MIXED,
    MULTIPLIES,
    NUDGED,
    PATH,
    POSITION,
    QUICK,
    REVERSED,
    RUNNING,
    SUM_PLANES,
    SUM_ROWS,
    WIDE_TIME,
    Column,
    Cursor,
    Job,
    Leaf,
    Pool,
)
from shoal.kernels.maths import NAN, clamp, fixed, fraction, heading, less_forward, whole, wide_fraction
from shoal.kernels.memory import WORD, Array, address, at, doubles, f32, f64, floats, ints
from shoal.kernels.pools import copy_slot, leaf_at
from shoal.kernels.probes import in_lane, mapped
from shoal.kernels.vectors import resize
from shoal.kernels.warps import warp

_SURE = 1e-3
"""A float32 velocity below this share of the pace has no trustworthy direction; a probe decides."""
_CACHED = 15_000
"""With more running leaves than this, a step's data has left the cache since the last."""
_SPAN = 2 * WIDTH
_X, _Y, _VX, _VY, _PACE, _FLAGS = (plane * SUM_ROWS for plane in range(SUM_PLANES))
"""Planes of `Cursor.sums`. Off POSITION, the velocity planes hold each factor less one."""


def _wide(*arrays: Any) -> list[Any]:
    return [array.shifted(width=WIDTH) for array in arrays]


class _Rows:
    """A tile's rows: one vector access if they are neighbours, else one access for each lane."""

    def __init__(self, rows: Real, neighbours: bool) -> None:
        self.width = WIDTH if neighbours else 1
        self.rows = rows

    @classmethod
    def of(cls, leaf: Any, known: Real = None) -> Iterator["_Rows"]:
        """Branch on whether a tile's rows are neighbours, unless they are `known` to be, from that row on."""
        if known is not None:
            yield cls([known], True)
            return
        each = leaf.shifted(0, leaf.layout.fields["row"].layout, 1)
        pairs, both = leaf.shifted(0, Job.layout.fields["op"].layout, 1), (1 << 32) + 1
        run = each[0].to(WORD) * both + (1 << 32)  # in integer registers, which are idle
        gaps = functools.reduce(np.bitwise_or, (pairs[i] - run - 2 * i * both for i in range(WIDTH // 2)))
        for neighbours in either(gaps == 0):
            yield cls([each[i].to(WORD) for i in range(1 if neighbours else WIDTH)], neighbours)

    def get(self, array: Any) -> Real:
        return joined([array.shifted(width=self.width)[row] for row in self.rows])

    def set(self, array: Any, values: Real) -> None:
        for row, value in zip(self.rows, values.split() if self.width == 1 else [values], strict=True):
            array.shifted(width=self.width)[row] = value

    def update(self, array: Any, values: Real, combine: Callable[[Real, Real], Real]) -> None:
        """Safe when two lanes have one row."""
        view = array.shifted(width=self.width)
        for row, value in zip(self.rows, values.split() if self.width == 1 else [values], strict=True):
            view[row] = combine(view[row], value)


class _Columns:
    """A target's columns from the chunk's first row on, loaded ahead of a loop."""

    def __init__(self, c: Any, target: Real) -> None:
        def column(index: Real) -> Any:
            return c.store.columns.shifted(index * Column.layout.size)

        first, axes = c.chunk.first, [column(2 * target), column(2 * target + 1)]
        self.values = [axis.values.shifted(4 * first) for axis in axes]
        self.bases = [axis.bases.shifted(8 * first) for axis in axes]
        self.low, self.high = axes[0].low.to(SINGLE), axes[0].high.to(SINGLE)
        self.angles = column(2 * ANGLE).values.shifted(4 * first)
        self.forwards = column(2 * FORWARD).values.shifted(4 * first)

    def facing(self, rows: _Rows, turned: bool, direction: Real) -> Real:
        return less_forward(direction, rows.get(self.forwards)) if turned else direction


@inline
def _sureness(speed: Real, pace: Real) -> Real:
    """Above 0 where a float32 velocity has a trustworthy direction."""
    return speed - _SURE * pace


class _Doubt:
    """Keeps watch, through a pass, for a lane whose sureness is not above 0."""

    def __init__(self) -> None:
        self._least = Variable(constant(1.0, SINGLE).spread(WIDTH))

    def note(self, sureness: Real) -> None:
        self._least.set(np.minimum(self._least.get(), sureness))

    def found(self) -> Real:
        return ~every(self._least.get() > 0)


def _variants(c: Any, target: Real, faces: Real) -> Iterator[tuple[int, bool, bool]]:
    """Branch once on how many columns there are, whether to face, and whether `forward` is in use."""
    for facing in either(faces):
        if facing:
            for turned in either(c.store.targets & (1 << FORWARD)):
                yield 2, True, turned
        else:
            second = c.store.columns.shifted((2 * target + 1) * Column.layout.size)
            for pair in either(second.values.exists()):
                yield 1 + pair, False, False


@traced
def _tell_time(job: Job, due: Array[f64], now: float) -> None:
    """Fill in the laps, and the progress in the precision that the job's op takes."""
    dues, u, narrow_u, laps = _wide(due, job.u, job.narrow_u, job.laps)
    for looping in either(job.kind.flags & LOOPING):
        for quick in either(job.op == QUICK):
            for lane, _, wide in tiles(job):
                late = (now - dues[lane]) * wide[0]
                if looping:
                    time = fixed(late, 2**-24 * quick)
                    laps[lane] = whole(time, plus=1)
                    (narrow_u if quick else u)[lane] = fraction(time) if quick else wide_fraction(time)
                elif quick:
                    narrow_u[lane] = clamp((late + 1).to(SINGLE), 0.0, 1.0)
                else:
                    u[lane] = clamp(late + 1, 0.0, 1.0)


def _offsets(job: Any) -> Iterator[tuple[Real, Any, Real, Real, Real]]:
    """Loop over a block: each tile's first lane, leaves, row if known, and points with their laps added."""
    xs, ys, laps = _wide(job.xs, job.ys, job.laps)
    travel, first_row = job.kind.travel * WIDTH, job.first_row
    for looping in either(travel):
        for in_order in either(first_row >= 0):
            for lane, leaf, _ in tiles(job):
                x, y = xs[lane], ys[lane]
                if looping:
                    planes = narrow_planes(leaf)
                    x, y = x + laps[lane] * planes[travel], y + laps[lane] * planes[travel + WIDTH]
                yield lane, leaf, first_row + lane if in_order else None, x, y


@traced
def _turn_round(job: Job) -> None:
    vxs, vys = _wide(job.vxs, job.vys)
    for lane, _, _ in tiles(job):
        vxs[lane], vys[lane] = -vxs[lane], -vys[lane]


@traced
def _take_lanes(job: Job) -> None:
    xs, ys, vxs, vys = _wide(job.xs, job.ys, job.vxs, job.vys)
    for lane, leaf, wide in tiles(job):
        vx, vy = vxs[lane], vys[lane]
        x, ys[lane] = in_lane(xs[lane], ys[lane], vx, vy, wide[job.kind.lane * WIDTH])
        xs[lane] = np.where(abs(vx) + abs(vy) >= 30 * _SURE * leaf.pace, x, NAN)


@traced
def _map(job: Job) -> None:
    xs, ys, vxs, vys = _wide(job.xs, job.ys, job.vxs, job.vys)
    for lane, _, wide in tiles(job):
        xs[lane], ys[lane] = mapped(xs[lane], ys[lane], wide, job.kind.matrix)
        vxs[lane], vys[lane] = mapped(vxs[lane], vys[lane], wide, job.kind.matrix)


@traced
def _any_not_finite(job: Job) -> Truth:
    (xs, ys), doubt = _wide(job.xs, job.ys), _Doubt()
    for lane, _, _ in tiles(job):
        doubt.note(LARGEST - (abs(xs[lane]) + abs(ys[lane])))
    return doubt.found()


@traced
def _find_headings(vxs: Array[f32], vys: Array[f32], count: int) -> None:
    """Replace velocities by directions and rough speeds. Several tiles at once hide the long latency."""
    vxs, vys = vxs.shifted(width=_SPAN), vys.shifted(width=_SPAN)
    for index in repeat(count + (_SPAN - 1) >> _SPAN.bit_length() - 1):
        vx, vy = vxs[index * _SPAN], vys[index * _SPAN]
        vys[index * _SPAN] = abs(vx) + abs(vy)
        vxs[index * _SPAN] = heading(vx, vy)


@traced
def _store(c: Cursor) -> Truth:
    """Store a block's results. True if a heading is in doubt."""
    job, kind, doubt = c.job, c.job.kind, _Doubt()
    columns, (directions, speeds) = _Columns(c, kind.target), _wide(job.vxs, job.vys)
    for axes, faces, turned in _variants(c, kind.target, kind.flags & FACE):
        for lane, leaf, row, x, y in _offsets(job):
            results = [x + leaf.anchor_x, y + leaf.anchor_y][:axes]
            if faces:
                doubt.note(_sureness(speeds[lane], leaf.pace))
            for rows in _Rows.of(leaf, row):
                if faces:
                    rows.set(columns.angles, columns.facing(rows, turned, directions[lane]))
                for values, result in zip(columns.values, results, strict=False):
                    rows.set(values, result if faces else clamp(result, columns.low, columns.high))
    return doubt.found()


def _sums(c: Any) -> dict[int, Any]:
    planes = {plane: c.sums.shifted(4 * plane) for plane in (_X, _Y, _VX, _VY, _PACE)}
    return {**planes, _FLAGS: c.sums.shifted(4 * _FLAGS, c.chunk.overlaps.layout)}


@traced
def _add_up(c: Cursor, flags: int) -> None:
    job, sums = c.job, _sums(c)
    vxs, vys, weights = _wide(job.vxs, job.vys, job.weights)
    marks = (counting() * 0 + flags).to(counting().element)
    for multiplies in either(flags & MULTIPLIES):
        for steers in [False] if multiplies else either(flags & PATH):
            for lane, leaf, row, x, y in _offsets(job):
                x, y = x - leaf.end_x, y - leaf.end_y
                parts = {_VX: x, _VY: y} if multiplies else {_X: x, _Y: y}
                if steers:
                    weight = weights[lane]
                    parts |= {_VX: vxs[lane] * weight, _VY: vys[lane] * weight, _PACE: leaf.pace * abs(weight)}
                real = counting() < (job.count - lane).to(marks.element)
                for rows in _Rows.of(leaf, row):
                    for plane, part in parts.items():
                        combine = (lambda a, b: a + b + a * b) if multiplies else np.add
                        rows.update(sums[plane], part if rows.width > 1 else np.where(real, part, 0.0), combine)
                    rows.update(sums[_FLAGS], marks, np.bitwise_or)


@traced
def _store_sums(c: Cursor, target: int, first: int, count: int) -> Truth:
    columns, sums, doubt = _Columns(c, target), _sums(c), _Doubt()
    for axes, faces, turned in _variants(c, target, target == POSITION):
        for index in repeat(count + (WIDTH - 1) >> 3):
            row = first + index * WIDTH
            rows = _Rows([row], True)
            flags = rows.get(sums[_FLAGS])
            for axis, (offset, factor) in enumerate([(_X, _VX), (_Y, _VY)][:axes]):
                bases, values = columns.bases[axis], columns.values[axis]
                prefetch(bases.shifted(8 * (row + BLOCK)))
                prefetch(values.shifted(4 * (row + BLOCK)))
                value = rows.get(bases) + rows.get(sums[offset])
                if not faces:
                    value = clamp(value * (1 + rows.get(sums[factor])), columns.low, columns.high)
                rows.set(values, np.where(flags & RUNNING, value, rows.get(values)))
            if faces:
                direction, speed, pace = (rows.get(sums[plane]) for plane in (_VX, _VY, _PACE))
                turns = (flags & (RUNNING | FACE)) == RUNNING | FACE
                prefetch(columns.angles.shifted(4 * (row + BLOCK)))
                doubt.note(np.where(turns, _sureness(speed, pace), 1.0))
                angle = columns.facing(rows, turned, direction)
                rows.set(columns.angles, np.where(turns, angle, rows.get(columns.angles)))
    return doubt.found()


@kernel
def _doubt(c: Cursor, row: int) -> None:
    resize(c.doubts, c.doubts.count + 1)
    doubt, columns = c.doubts[c.doubts.count - 1], c.store.columns
    doubt.row, doubt.x, doubt.y = row, columns[0].values[row], columns[1].values[row]


@inline
def _row(c: Cursor, lane: int) -> int:
    return c.chunk.first + ints(c.job.leaf, (lane >> 3) * c.job.kind.stride)[lane & (WIDTH - 1)]


@inline
def _warm_block(c: Cursor, pool: Pool, start: int) -> None:
    """Fetch the times of the block after this one, and the columns that this one will store to."""
    for line in range(0, 8 * BLOCK, 64):
        warm(address(pool.due.data) + 8 * start + line)
    if pool.in_order and not c.chunk.overlaps[pool.target]:
        columns, first = c.store.columns[2 * pool.target], 4 * (c.chunk.first + c.job.leaf.row)
        for line in range(first, first + 4 * BLOCK, 64):
            for column in range(3 if pool.target == POSITION else 1):
                warm(address(columns[column].values) + line)


@kernel
def draw_pool(c: Cursor, pool: Pool, summing: bool, running: bool) -> None:
    """Put all of a pool's leaves through the passes."""
    job, kind, clock = c.job, pool.kind, c.state.clocks[pool.clock]
    flags = kind.flags
    if not pool.padded:
        for slot in range(pool.count, pool.due.count):
            copy_slot(pool, slot, pool, pool.count - 1)
        pool.padded = 1
    job.kind, job.first = kind, 0
    weigh = summing and flags & PATH != 0
    warped = kind.stage_count != 0 or kind.ruler != 0 or flags & NUDGED != 0
    if job.finite and (flags & FACE or weigh) and not flags & MANY_TURNS:
        job.op = DIFFERENCES
    else:
        job.op = MIXED if warped or flags & WIDE_TIME else QUICK
    whole_tiles = pool.count & -WIDTH if pool.in_order else 0  # these need no look at their rows
    start = 0
    while start < pool.count:
        job.leaf, job.wide = leaf_at(pool, start)
        job.count = BLOCK if pool.count - start > BLOCK else pool.count - start
        job.first_row = job.leaf.row if start + job.count <= whole_tiles else -1
        start += job.count
        job.cold = address(job.leaf) + (BLOCK >> 3) * kind.stride if c.state.load > _CACHED else 0
        if job.cold:
            _warm_block(c, pool, start)
        _tell_time(job, doubles(pool.due.data, 8 * (start - job.count)), clock.now)
        if warped or weigh:
            warp(c, clock.rate, weigh)
            for lane in range(job.count, (job.count + WIDTH - 1) & -WIDTH):
                job.u[lane] = job.u[job.count - 1]
        invoke(kind.curve, job)
        if kind.lane:
            _take_lanes(job)
        if kind.matrix:
            _map(job)
        if (kind.lane or flags & CHECKED) and _any_not_finite(job):
            for lane in range((job.count + WIDTH - 1) & -WIDTH):
                if not abs(job.xs[lane]) + abs(job.ys[lane]) < LARGEST:
                    _doubt(c, _row(c, lane))
                    job.xs[lane] = job.ys[lane] = 0.0
        if summing:
            _add_up(c, flags | RUNNING if running else flags)
        else:
            if flags & FACE and flags & REVERSED:
                _turn_round(job)
            if flags & FACE:
                _find_headings(job.vxs, job.vys, job.count)
            if _store(c):
                for lane in range(job.count):
                    pace = at(Leaf, job.leaf, (lane >> 3) * kind.stride + 4 * (lane & (WIDTH - 1))).pace
                    if not _sureness(job.vys[lane], 1.001 * pace) > 0.0:
                        _doubt(c, _row(c, lane))


@inline
def clear_sums(c: Cursor, rows: int) -> None:
    """Get ready to add up a target's leaves over the chunk's first `rows`."""
    for plane in range(SUM_PLANES):
        zero(address(c.sums) + 4 * SUM_ROWS * plane, 4 * (rows + WIDTH))


@kernel
def store_sums(c: Cursor, target: int, rows: int) -> None:
    """Store the totals of each row that has a running leaf."""
    sums = c.sums
    for first in range(0, rows, BLOCK):
        count = BLOCK if rows - first > BLOCK else rows - first
        marks = 0
        for row in range(first, first + count):
            marks |= ints(sums, 4 * _FLAGS)[row]
        if marks & FACE:
            _find_headings(floats(sums, 4 * (_VX + first)), floats(sums, 4 * (_VY + first)), count)
        if marks & RUNNING and _store_sums(c, target, first, count):
            for row in range(first, first + count):
                turns = ints(sums, 4 * _FLAGS)[row] & (RUNNING | FACE) == RUNNING | FACE
                if turns and not _sureness(sums[_VY + row], 1.001 * sums[_PACE + row]) > 0.0:
                    _doubt(c, c.chunk.first + row)
