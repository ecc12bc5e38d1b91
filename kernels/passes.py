"""The hot loop: a pool's leaves go through short vector passes, a block at a time.

Time (float64), then the curve (float32), then the columns. Where no entity of a chunk has two leaves
on a target, each leaf stores its result directly. Otherwise leaves add into `Cursor.sums`, and one
more pass stores the totals.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from shoal.kernels.compiler import inline, kernel
from shoal.kernels.curves import narrow_planes, tiles
from shoal.kernels.intrinsics import invoke, zero
from shoal.kernels.lanes import SINGLE, WIDTH, WORD, Real, counting, either, every, joined, repeat, traced
from shoal.kernels.layout import (
    ANGLE,
    BLOCK,
    CHECKED,
    FACE,
    FORWARD,
    LARGEST,
    LOOPING,
    MULTIPLIES,
    NUDGED,
    PATH,
    POSITION,
    POSITIONS,
    REVERSED,
    RUNNING,
    SUM_PLANES,
    SUM_ROWS,
    TANGENTS,
    Column,
    Cursor,
    Job,
    Pool,
)
from shoal.kernels.maths import NAN, clamp, heading
from shoal.kernels.memory import Array, address, doubles, f64, ints
from shoal.kernels.pools import copy_slot, leaf_at
from shoal.kernels.probes import in_lane, mapped
from shoal.kernels.vectors import resize
from shoal.kernels.warps import progress, warp

_SURE = 1e-3
"""A float32 velocity below this share of the pace has no trustworthy direction; a probe decides."""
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
    def of(cls, leaf: Any) -> Iterator["_Rows"]:
        each = leaf.shifted(width=1).shifted(layout=leaf.layout.fields["row"].layout)
        for neighbours in either(every(leaf.row == counting() + each[0])):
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
        self.job = c.job

    def facing(self, rows: _Rows, turned: bool, vx: Real, vy: Real, pace: Real) -> Real:
        """Headings, with NaN where a probe must decide."""
        angle = heading(vx, vy, rows.get(self.forwards) if turned else None)
        return np.where(np.fmax(abs(vx), abs(vy)) > _SURE * pace, angle, NAN)

    def note(self, angle: Real) -> None:
        self.job.doubt.shifted(width=WIDTH)[0] += angle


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
    dues, u, less_x, less_y = _wide(due, job.u, job.less_x, job.less_y)
    travel: Any = job.kind.travel * WIDTH
    for looping in either(job.kind.flags & LOOPING):  # type: ignore[arg-type]
        for lane, leaf, wide in tiles(job):
            u[lane], laps = progress(now, dues[lane], wide[0], looping)
            x, y = leaf.end_x, leaf.end_y
            if looping:
                x, y = x - laps * narrow_planes(leaf)[travel], y - laps * narrow_planes(leaf)[travel + WIDTH]
            less_x[lane], less_y[lane] = x, y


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
def _note_non_finite(job: Job) -> None:
    xs, ys, doubt = _wide(job.xs, job.ys, job.doubt)
    for lane, _, _ in tiles(job):
        doubt[0] += np.where(abs(xs[lane]) + abs(ys[lane]) < LARGEST, xs[lane], NAN)


@traced
def _store(c: Cursor, outward: float) -> None:
    job, kind = c.job, c.job.kind
    columns, sign = _Columns(c, kind.target), outward.to(SINGLE)  # type: ignore[attr-defined]
    points, less, (vxs, vys) = _wide(job.xs, job.ys), _wide(job.less_x, job.less_y), _wide(job.vxs, job.vys)
    for axes, faces, turned in _variants(c, kind.target, kind.flags & FACE):
        for lane, leaf, _ in tiles(job):
            for rows in _Rows.of(leaf):
                results = [
                    rows.get(columns.bases[i]) + (points[i][lane] - less[i][lane]) for i in range(axes)
                ]
                if faces:
                    angle = columns.facing(rows, turned, vxs[lane] * sign, vys[lane] * sign, leaf.pace)
                    columns.note(angle)
                    rows.set(columns.angles, angle)
                for values, result in zip(columns.values, results, strict=False):
                    rows.set(values, result if faces else clamp(result, columns.low, columns.high))


def _sums(c: Any) -> dict[int, Any]:
    planes = {plane: c.sums.shifted(4 * plane) for plane in (_X, _Y, _VX, _VY, _PACE)}
    return {**planes, _FLAGS: c.sums.shifted(4 * _FLAGS, c.chunk.overlaps.layout)}


@traced
def _add_up(c: Cursor, flags: int) -> None:
    job, sums = c.job, _sums(c)
    xs, ys, vxs, vys, weights = _wide(job.xs, job.ys, job.vxs, job.vys, job.weights)
    less_x, less_y = _wide(job.less_x, job.less_y)
    marks = (counting() * 0 + flags).to(counting().element)
    for multiplies in either(flags & MULTIPLIES):  # type: ignore[arg-type]
        for steers in [False] if multiplies else either(flags & PATH):  # type: ignore[arg-type]
            for lane, leaf, _ in tiles(job):
                x, y = xs[lane] - less_x[lane], ys[lane] - less_y[lane]
                parts = {_VX: x, _VY: y} if multiplies else {_X: x, _Y: y}
                if steers:
                    weight = weights[lane]
                    parts |= {
                        _VX: vxs[lane] * weight,
                        _VY: vys[lane] * weight,
                        _PACE: leaf.pace * abs(weight),
                    }
                real = counting() < (job.count - lane).to(marks.element)
                for rows in _Rows.of(leaf):
                    for plane, part in parts.items():
                        combine = (lambda a, b: a + b + a * b) if multiplies else np.add
                        rows.update(sums[plane], np.where(real, part, 0.0), combine)
                    rows.update(sums[_FLAGS], marks, np.bitwise_or)


@traced
def _store_sums(c: Cursor, target: int, tile_count: int) -> None:
    columns, sums = _Columns(c, target), _sums(c)
    for axes, faces, turned in _variants(c, target, target == POSITION):
        for index in repeat(tile_count):
            rows = _Rows([index * WIDTH], True)
            flags = rows.get(sums[_FLAGS])
            live = (flags & RUNNING) != 0
            for idle in either(every(~live)):
                if idle:
                    continue
                for axis, (offset, factor) in enumerate([(_X, _VX), (_Y, _VY)][:axes]):
                    value = rows.get(columns.bases[axis]) + rows.get(sums[offset])
                    if not faces:
                        value = clamp(value * (1 + rows.get(sums[factor])), columns.low, columns.high)
                    rows.set(columns.values[axis], np.where(live, value, rows.get(columns.values[axis])))
                if faces:
                    angle = columns.facing(rows, turned, *(rows.get(sums[p]) for p in (_VX, _VY, _PACE)))
                    angle = np.where(live & ((flags & FACE) != 0), angle, rows.get(columns.angles))
                    columns.note(angle)
                    rows.set(columns.angles, angle)


@traced
def _in_doubt(job: Job) -> bool:
    """Whether a pass has met a NaN since the last time of asking."""
    doubt = job.doubt.shifted(width=WIDTH)  # type: ignore[attr-defined]
    sure = every(doubt[0] == doubt[0])
    doubt[0] = 0.0
    return ~sure  # type: ignore[no-any-return]


@kernel
def _doubt(c: Cursor, row: int) -> None:
    resize(c.doubts, c.doubts.count + 1)
    doubt, columns = c.doubts[c.doubts.count - 1], c.store.columns
    doubt.row, doubt.x, doubt.y = row, columns[0].values[row], columns[1].values[row]


@inline
def _row(c: Cursor, lane: int) -> int:
    return c.chunk.first + ints(c.job.leaf, (lane >> 3) * c.job.kind.stride)[lane & (WIDTH - 1)]


@kernel
def draw_pool(c: Cursor, pool: Pool, summing: bool, running: bool) -> None:
    """Put all of a pool's leaves through the passes."""
    job, kind, clock = c.job, pool.kind, c.state.clocks[pool.clock]
    flags, angles = kind.flags, c.store.columns[2 * ANGLE].values
    if not pool.padded:
        for slot in range(pool.count, pool.due.count):
            copy_slot(pool, slot, pool, pool.count - 1)
        pool.padded = 1
    job.kind, job.first = kind, 0
    job.op = TANGENTS if flags & FACE or kind.lane or (summing and flags & PATH) else POSITIONS
    for start in range(0, pool.count, BLOCK):
        job.leaf, job.wide = leaf_at(pool, start)
        job.count = BLOCK if pool.count - start > BLOCK else pool.count - start
        _tell_time(job, doubles(pool.due.data, 8 * start), clock.now)
        if kind.stage_count or kind.ruler or flags & NUDGED or (summing and flags & PATH):
            warp(c, clock.rate, summing and flags & PATH != 0)
            for lane in range(job.count, (job.count + WIDTH - 1) & -WIDTH):
                job.u[lane] = job.u[job.count - 1]
        invoke(kind.curve, job)
        if kind.lane:
            _take_lanes(job)
        if kind.matrix:
            _map(job)
        if kind.lane or flags & CHECKED:
            _note_non_finite(job)
            if _in_doubt(job):
                for lane in range((job.count + WIDTH - 1) & -WIDTH):
                    if not abs(job.xs[lane]) + abs(job.ys[lane]) < LARGEST:
                        _doubt(c, _row(c, lane))
                        job.xs[lane] = job.ys[lane] = 0.0
        if summing:
            _add_up(c, flags | RUNNING if running else flags)
        else:
            _store(c, -1.0 if flags & REVERSED else 1.0)
            if flags & FACE and _in_doubt(job):
                for lane in range(job.count):
                    if angles[_row(c, lane)] != angles[_row(c, lane)]:
                        _doubt(c, _row(c, lane))


@inline
def clear_sums(c: Cursor, rows: int) -> None:
    """Get ready to add up a target's leaves over the chunk's first `rows`."""
    for plane in range(SUM_PLANES):
        zero(address(c.sums) + 4 * SUM_ROWS * plane, 4 * (rows + WIDTH))


@kernel
def store_sums(c: Cursor, target: int, rows: int) -> None:
    """Store the totals of each row that has a running leaf."""
    _store_sums(c, target, (rows + WIDTH - 1) >> 3)
    if _in_doubt(c.job):
        angles = c.store.columns[2 * ANGLE].values
        for row in range(c.chunk.first, c.chunk.first + rows):
            if angles[row] != angles[row]:
                _doubt(c, row)
