"""The last pass, which puts a block's results into the columns."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from shoal.kernels.curves import narrow_planes, tiles
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.simd import SINGLE, WIDTH, Real, Truth, constant, counting, every, joined
from shoal.kernels.jit.structs import WORD
from shoal.kernels.jit.tracing import Variable, either, prefetch, traced
from shoal.kernels.layout import ANGLE, BLOCK, FORWARD, Column, Cursor, Job
from shoal.kernels.math.elementary import clamp, heading, less_forward, slant

SURE = 1e-3
"""A float32 velocity below this share of the pace has no trustworthy direction; a probe decides."""


def by_tile(*arrays: Any) -> list[Any]:
    """Arrays seen a tile at a time."""
    return [array.shifted(width=WIDTH) for array in arrays]


class Rows:
    """A tile's rows: one vector access if they are neighbours, else one access for each lane."""

    def __init__(self, rows: Real, neighbours: bool) -> None:
        self.width = WIDTH if neighbours else 1
        self.rows = rows

    @classmethod
    def of(cls, leaf: Any, known: Real = None) -> Iterator["Rows"]:
        """Branch on whether a tile's rows are neighbours, unless they are `known` to be, from that row on."""
        if known is not None:
            yield cls([known], True)
            return
        each = leaf.shifted(0, leaf.layout.fields["row"].layout, 1)
        rows = [each[lane].to(WORD) for lane in range(WIDTH)]
        neighbours = Variable(rows[-1] - rows[0] == WIDTH - 1)
        for may_be in either(neighbours.get()):
            if may_be:
                neighbours.set(every(leaf.row - counting() == each[0]))
        for are in either(neighbours.get()):
            yield cls(rows[:1] if are else rows, are)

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


class Columns:
    """A target's columns from the chunk's first row on, loaded ahead of a loop."""

    def __init__(self, c: Any, target: Real) -> None:
        def column(index: Real) -> Any:
            return c.store.columns.shifted(index * Column.layout.size)

        first, axes = c.chunk.first, [column(2 * target), column(2 * target + 1)]
        self.values = [axis.values.shifted(4 * first) for axis in axes]
        self.low, self.high = axes[0].low.to(SINGLE), axes[0].high.to(SINGLE)
        self.angles = column(2 * ANGLE).values.shifted(4 * first)
        self.forwards = column(2 * FORWARD).values.shifted(4 * first)

    def facing(self, rows: Rows, turned: bool, direction: Real) -> Real:
        return less_forward(direction, rows.get(self.forwards)) if turned else direction


@inline
def sureness(speed: Real, pace: Real) -> Real:
    """Above 0 where a float32 velocity has a trustworthy direction."""
    return speed - SURE * pace


class Watch:
    """Keeps watch, through a pass, for a lane whose sureness is not above 0."""

    def __init__(self) -> None:
        self._least = Variable(constant(1.0, SINGLE).spread(WIDTH))

    def note(self, margin: Real) -> None:
        self._least.set(np.minimum(self._least.get(), margin))

    def found(self) -> Real:
        return ~every(self._least.get() > 0)


def variants(c: Any, target: Real, faces: Real) -> Iterator[tuple[int, bool, bool]]:
    """Branch once on how many columns there are, whether to face, and whether `forward` is in use."""
    for facing in either(faces):
        if facing:
            for turned in either(c.store.targets & (1 << FORWARD)):
                yield 2, True, turned
        else:
            second = c.store.columns.shifted((2 * target + 1) * Column.layout.size)
            for pair in either(second.values.exists()):
                yield 1 + pair, False, False


def offsets(job: Any) -> Iterator[tuple[Real, Any, Real, Real, Real]]:
    """Loop over a block: each tile's first lane, leaves, row if known, and points with their laps added."""
    xs, ys, laps = by_tile(job.xs, job.ys, job.laps)
    travel, first_row = job.kind.travel * WIDTH, job.first_row
    for looping in either(travel):
        for in_order in either(first_row >= 0):
            for lane, leaf, _ in tiles(job, fetch=True):
                x, y = xs[lane], ys[lane]
                if looping:
                    planes = narrow_planes(leaf)
                    x, y = x + laps[lane] * planes[travel], y + laps[lane] * planes[travel + WIDTH]
                yield lane, leaf, first_row + lane if in_order else None, x, y


@traced
def turn_round(job: Job) -> None:
    """Negate a reversed block's tangents, and its weights, which makes those positive."""
    arrays = by_tile(job.vxs, job.vys, job.weights)
    for lane, _, _ in tiles(job):
        for array in arrays:
            array[lane] = -array[lane]


@traced
def store_block(c: Cursor, facing: bool) -> Truth:
    """Store a block's results. True if a heading is in doubt."""
    job, kind, doubt = c.job, c.job.kind, Watch()
    columns, (vxs, vys) = Columns(c, kind.target), by_tile(job.vxs, job.vys)
    paces, pace_step = job.paces, job.pace_step
    for axes, faces, turned in variants(c, kind.target, facing):
        lean, speed = map(Variable, slant(vxs[0], vys[0]))  # found a tile ahead, as the division is slow
        for lane, leaf, row, x, y in offsets(job):
            results = [x + leaf.anchor_x, y + leaf.anchor_y][:axes]
            if faces:
                doubt.note(sureness(speed.get(), paces.shifted((lane >> 3) * pace_step, width=WIDTH)[0]))
                direction = heading(vxs[lane], vys[lane], lean.get())
                for variable, value in zip((lean, speed), slant(vxs[lane + WIDTH], vys[lane + WIDTH]), strict=True):
                    variable.set(value)
            for values in [] if row is None else [*columns.values[:axes], *[columns.angles] * faces]:
                prefetch(values.shifted(4 * (row + 4 * BLOCK)))
            for rows in Rows.of(leaf, row):
                for values, result in zip(columns.values, results, strict=False):
                    rows.set(values, result if faces else clamp(result, columns.low, columns.high))
                if faces:
                    rows.set(columns.angles, columns.facing(rows, turned, direction))
    return doubt.found()


@kernel
def note_doubt(c: Cursor, row: int) -> None:
    """Have a probe place a row once the passes are over."""
    resize(c.doubts, c.doubts.count + 1)
    doubt, columns = c.doubts[c.doubts.count - 1], c.store.columns
    doubt.row, doubt.x, doubt.y = row, columns[0].values[row], columns[1].values[row]
