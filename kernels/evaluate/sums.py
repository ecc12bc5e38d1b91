"""Adding up all that moves one channel of an entity, whichever pools it is in.

Tracks add into the `Sums` by row, as later stages may too. One more SIMD stage stores the totals.
"""

from typing import Any

import numpy as np

from shoal.kernels.evaluate.records import BLOCK, RUNNING, SUM_ROWS, Sums
from shoal.kernels.evaluate.stores import (
    Columns,
    TileRows,
    Watch,
    fall_back,
    fall_back_for_heading,
    offsets,
    sureness,
    variants,
)
from shoal.kernels.evaluate.tiles import by_tile
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import fit
from shoal.kernels.jit.simd import INDEX, WIDTH, Truth, counting
from shoal.kernels.jit.structs import Array, f32, floats
from shoal.kernels.jit.tracing import either, prefetch, repeat, traced
from shoal.kernels.math.elementary import clamp, heading, slant
from shoal.kernels.storage.records import FACE, MULTIPLIES, PATH, POSITION
from shoal.kernels.storage.rows import rows_in_chunk
from shoal.kernels.world import Cursor

_SPAN = 2 * WIDTH
_TURNS = RUNNING | FACE
_LARGEST_FACTOR = 1e37


@inline
def sums_of(c: Cursor) -> Sums:
    """The thread's sums, made on first use."""
    if not c.evaluate.sums.count:
        fit(c.evaluate.sums, 1)
        for row in range(SUM_ROWS):
            c.evaluate.sums[0].factor_x[row] = c.evaluate.sums[0].factor_y[row] = 1.0
    return c.evaluate.sums[0]


@traced
def add_block(c: Cursor, sums: Sums, flags: int) -> None:
    """Add a block's results, and some flags, to the sums of its rows."""
    block = c.block
    vxs, vys, weights = by_tile(block.vxs, block.vys, block.weights)
    marks, count = flags.to(INDEX).spread(WIDTH), block.count  # type: ignore[attr-defined]
    for multiplies in either(flags & MULTIPLIES):
        for steers in [False] if multiplies else either(flags & PATH):
            for lane, track, row, x, y in offsets(block):
                if multiplies:
                    terms, factors = (
                        [(sums.x, track.bias_x), (sums.y, track.bias_y)],
                        [(sums.factor_x, x), (sums.factor_y, y)],
                    )
                else:
                    terms, factors = [(sums.x, x + track.bias_x), (sums.y, y + track.bias_y)], []
                if steers:
                    weight = weights[lane]
                    terms += [
                        (sums.vx, vxs[lane] * weight),
                        (sums.vy, vys[lane] * weight),
                        (sums.pace, track.pace * weight),
                    ]
                is_real = counting() < (count - lane).to(INDEX)  # the others repeat a real track
                for rows in TileRows.of(track, row):
                    for parts, combine, neutral in (terms, np.add, 0.0), (factors, np.multiply, 1.0):
                        for plane, part in parts:
                            rows.update(plane, part if rows.width > 1 else np.where(is_real, part, neutral), combine)
                    rows.update(sums.flags, marks, np.bitwise_or)


@traced
def _find_headings(vxs: Array[f32], vys: Array[f32]) -> None:
    """Replace a block's velocities by directions and rough speeds. Several tiles at once hide the long latency."""
    vxs, vys = vxs.shifted(width=_SPAN), vys.shifted(width=_SPAN)
    for first in range(0, BLOCK, _SPAN):
        vx, vy = vxs[first], vys[first]
        lean, vys[first] = slant(vx, vy)
        vxs[first] = heading(vx, vy, lean)


@traced
def _store_totals(c: Cursor, sums: Sums, channel: int, first: int, count: int) -> Truth:
    """True if a heading or a factor needs the scalar fallback."""
    columns, watch = Columns(c, channel), Watch()
    for axes, faces, turned in variants(c, channel, channel == POSITION):
        for index in repeat(count + (WIDTH - 1) >> 3):
            row = first + index * WIDTH
            rows = TileRows([row], True)
            flags = rows.get(sums.flags)
            for values, total, factors in [
                *zip(columns.values, (sums.x, sums.y), (sums.factor_x, sums.factor_y), strict=True)
            ][:axes]:
                value = rows.get(total)
                prefetch(values.shifted(4 * (row + 4 * BLOCK)))
                if not faces:
                    watch.note(_LARGEST_FACTOR - abs(rows.get(factors)))
                    value = clamp(value * rows.get(factors), columns.low, columns.high)
                rows.set(values, np.where(flags & RUNNING, value, rows.get(values)))
            if faces:
                direction, speed, turns = rows.get(sums.vx), rows.get(sums.vy), (flags & _TURNS) == _TURNS
                prefetch(columns.angles.shifted(4 * (row + 4 * BLOCK)))
                watch.note(np.where(turns, sureness(speed, rows.get(sums.pace)), 1.0))
                angle = columns.facing(rows, turned, direction)
                rows.set(columns.angles, np.where(turns, angle, rows.get(columns.angles)))
    return watch.found()


@traced
def _clear(sums: Sums, first: int, is_position: bool) -> None:
    def fill(value: float, *planes: Any) -> None:
        for plane in planes:
            plane.shifted(width=BLOCK)[first] = value

    fill(0, sums.x, sums.y, sums.flags)
    for has_velocity in either(is_position):
        if has_velocity:
            fill(0, sums.vx, sums.vy, sums.pace)
        else:
            fill(1, sums.factor_x, sums.factor_y)


@kernel
def store_sums(c: Cursor, channel: int) -> None:
    """Store the totals of each of the chunk's rows that is RUNNING, and clear the sums."""
    sums, rows = sums_of(c), rows_in_chunk(c)
    flags = sums.flags
    for first in range(0, rows, BLOCK):
        count, found = BLOCK if rows - first > BLOCK else rows - first, 0
        for i in range(BLOCK):
            found |= flags[first + i]
        if found & FACE:
            _find_headings(floats(sums.vx, 4 * first), floats(sums.vy, 4 * first))
        if found & RUNNING and _store_totals(c, sums, channel, first, count):
            for row in range(first, first + count):
                has_no_heading = (
                    flags[row] & _TURNS == _TURNS and not sureness(sums.vy[row], 1.001 * sums.pace[row]) > 0.0
                )
                if has_no_heading:
                    fall_back_for_heading(c, row, sums.pace[row])
                elif not abs(sums.factor_x[row]) + abs(sums.factor_y[row]) < _LARGEST_FACTOR:
                    fall_back(c, row, channel)
        if found:
            _clear(sums, first, channel == POSITION)
