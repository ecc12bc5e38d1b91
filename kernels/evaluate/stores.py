"""The last SIMD stage, which puts a block's results into the columns."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from shoal.kernels.evaluate.records import BLOCK
from shoal.kernels.evaluate.tiles import by_tile, narrow_planes, tiles
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push
from shoal.kernels.jit.simd import INDEX, SINGLE, WIDTH, Real, Truth, constant, counting, every, joined
from shoal.kernels.jit.structs import WORD
from shoal.kernels.jit.tracing import Variable, bytes_at, either, prefetch, traced
from shoal.kernels.math.elementary import clamp, from_vertical, in_quadrant, less_forward, slant
from shoal.kernels.storage.columns import displayed
from shoal.kernels.storage.records import ANGLE, FOLLOWS, FORWARD, FREE, POSITION, Word
from shoal.kernels.world import Cursor

SURE = 1e-3
"""A float32 velocity below this share of the pace has no trustworthy direction; scalar evaluation decides."""


class TileRows:
    """A tile's rows: one vector access if they are neighbours, else one access for each lane."""

    def __init__(self, rows: Real, neighbours: bool) -> None:
        self.width = WIDTH if neighbours else 1
        self.rows = rows

    @classmethod
    def apart(cls, track: Any) -> "TileRows":
        """A tile's rows, whether or not they are neighbours."""
        each = track.shifted(0, track.layout.fields["row"].layout, 1)
        return cls([each[lane].to(WORD) for lane in range(WIDTH)], False)

    @classmethod
    def of(cls, track: Any, known: Real = None) -> Iterator["TileRows"]:
        """Branch on whether a tile's rows are neighbours, unless they are `known` to be, from that row on."""
        if known is not None:
            yield cls([known], True)
            return
        rows = cls.apart(track).rows
        neighbours = Variable(rows[-1] - rows[0] == WIDTH - 1)
        for may_be in either(neighbours.get()):
            if may_be:
                neighbours.set(every(track.row - counting() == rows[0].to(INDEX)))
        for are in either(neighbours.get()):
            yield cls(rows[:1] if are else rows, are)

    def get(self, array: Any) -> Real:
        return joined([array.shifted(width=self.width)[row] for row in self.rows])

    def get_points(self, words: Any) -> list[Real]:
        """`get` for an array of words that each hold an x and a y as float32."""
        return [(self.get(words) >> shift).to(INDEX).bits(SINGLE) for shift in (0, 32)]

    def get_bytes(self, array: Any) -> Real:
        """`get` for an array of int8 that are not negative, as int32."""
        if self.width > 1:
            return bytes_at(array, self.rows[0])
        words = array.shifted(layout=Word.layout.fields["values"].layout)
        return joined([(words[row >> 3] >> (row & 7) * 8 & 255).to(INDEX) for row in self.rows])

    def set(self, array: Any, values: Real) -> None:
        for row, value in zip(self.rows, values.split() if self.width == 1 else [values], strict=True):
            array.shifted(width=self.width)[row] = value

    def update(self, array: Any, values: Real, combine: Callable[[Real, Real], Real]) -> None:
        """Safe when two lanes have one row."""
        view = array.shifted(width=self.width)
        for row, value in zip(self.rows, values.split() if self.width == 1 else [values], strict=True):
            view[row] = combine(view[row], value)


class Columns:
    """A channel's columns from the chunk's first row on, loaded ahead of a loop."""

    def __init__(self, c: Any, channel: Real) -> None:
        columns, first = c.store.columns, c.chunk.first
        axes = [columns[2 * channel], columns[2 * channel + 1]]
        self.values = [axis.values.shifted(4 * first) for axis in axes]
        self.low, self.high = axes[0].low.to(SINGLE), axes[0].high.to(SINGLE)
        self.angles = columns[2 * ANGLE].values.shifted(4 * first)
        self.forwards = columns[2 * FORWARD].values.shifted(4 * first)

    def facing(self, rows: TileRows, turned: bool, direction: Real) -> Real:
        return less_forward(direction, rows.get(self.forwards)) if turned else direction


@inline
def sureness(speed: Real, pace: Real) -> Real:
    """Above 0 where a float32 velocity has a trustworthy direction."""
    return speed - SURE * pace


class Watch:
    """Keeps watch, through a stage, for a lane whose margin is not above 0."""

    def __init__(self) -> None:
        self._least = Variable(constant(1.0, SINGLE).spread(WIDTH))

    def note(self, margin: Real) -> None:
        self._least.set(np.minimum(self._least.get(), margin))

    def found(self) -> Real:
        return ~every(self._least.get() > 0)


def variants(c: Any, channel: Real, faces: Real) -> Iterator[tuple[int, bool, bool]]:
    """Branch once on how many columns there are, whether to face, and whether `forward` is in use."""
    for facing in either(faces):
        if facing:
            for turned in either(c.store.channels & (1 << FORWARD)):
                yield 2, True, turned
        else:
            second = c.store.columns[2 * channel + 1]
            for pair in either(second.values.exists()):
                yield 1 + pair, False, False


def offsets(block: Any) -> Iterator[tuple[Real, Any, Real, Real, Real]]:
    """Loop over a block: each tile's first lane, tracks, row if known, and points with their passes added."""
    xs, ys, passes = by_tile(block.xs, block.ys, block.passes)
    travel, first_row = block.kind.travel * WIDTH, block.first_row
    for looping in either(travel):
        for in_order in either(first_row >= 0):
            for lane, track, _ in tiles(block, prefetches=True):
                x, y = xs[lane], ys[lane]
                if looping:
                    planes = narrow_planes(track)
                    x, y = x + passes[lane] * planes[travel], y + passes[lane] * planes[travel + WIDTH]
                yield lane, track, first_row + lane if in_order else None, x, y


@traced
def store_block(c: Cursor, facing: bool) -> Truth:
    """Store a block's results. True if a heading needs the scalar fallback."""
    block, kind, watch = c.block, c.block.kind, Watch()
    columns, (vxs, vys) = Columns(c, kind.channel), by_tile(block.vxs, block.vys)
    for axes, faces, turned in variants(c, kind.channel, facing):
        # A heading is one long chain of arithmetic, so its three parts are spread over three turns of the loop.
        degrees, lean = Variable(from_vertical(slant(vxs[0], vys[0])[0])), Variable(slant(vxs[WIDTH], vys[WIDTH])[0])
        for lane, track, row, x, y in offsets(block):
            results = [x + track.bias_x, y + track.bias_y][:axes]
            if faces:
                watch.note(sureness(slant(vxs[lane], vys[lane])[1], track.pace))
                direction = in_quadrant(vxs[lane], vys[lane], degrees.get())
                degrees.set(from_vertical(lean.get()))
                lean.set(slant(vxs[lane + 2 * WIDTH], vys[lane + 2 * WIDTH])[0])
            for values in [] if row is None else [*columns.values[:axes], *[columns.angles] * faces]:
                prefetch(values.shifted(4 * (row + 4 * BLOCK)))
            for rows in TileRows.of(track, row):
                for values, result in zip(columns.values, results, strict=False):
                    rows.set(values, result if faces else clamp(result, columns.low, columns.high))
                if faces:
                    rows.set(columns.angles, columns.facing(rows, turned, direction))
    return watch.found()


@kernel
def fall_back(c: Cursor, row: int, channel: int) -> None:
    """Have scalar evaluation decide a channel of one of the chunk's rows, once the SIMD stages are over."""
    index = push(c.evaluate.fallbacks)
    fallback, columns = c.evaluate.fallbacks[index], c.store.columns
    fallback.row, fallback.channel = c.chunk.first + row, channel
    fallback.x, fallback.y = columns[0].values[fallback.row], columns[1].values[fallback.row]


@inline
def fall_back_for_heading(c: Cursor, row: int, pace: float) -> None:
    """float32 has found no heading for one of the chunk's rows. If nothing moves it at all, it just keeps its angle."""
    angles, place = c.store.columns[2 * ANGLE], c.chunk.first + row
    if pace == 0.0 and not (c.evaluate.has_angle_tracks or c.store.flags[place] & (FREE | FOLLOWS)):
        angles.values[place] = displayed(c, ANGLE, angles.bases[place])
    else:
        fall_back(c, row, POSITION)
