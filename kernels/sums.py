"""Adding up an entity's several leaves on one target, whichever pools they are in.

Leaves add into `Cursor.sums` by row, and one more pass stores the totals.
"""

from typing import Any

import numpy as np

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import zero
from shoal.kernels.jit.simd import WIDTH, Truth, counting
from shoal.kernels.jit.structs import Array, address, f32, floats, ints
from shoal.kernels.jit.tracing import either, prefetch, repeat, traced
from shoal.kernels.layout import (
    BLOCK,
    CHECKED,
    CHUNK,
    FACE,
    MULTIPLIES,
    PATH,
    POSITION,
    RUNNING,
    SUM_PLANES,
    SUM_ROWS,
    Cursor,
)
from shoal.kernels.math.elementary import clamp, heading, slant
from shoal.kernels.stores import Columns, Rows, Watch, by_tile, note_doubt, offsets, sureness, variants

_SPAN = 2 * WIDTH
_X, _Y, _VX, _VY, _PACE, _FLAGS = range(SUM_PLANES)
"""Planes of `Cursor.sums`. Off POSITION, the velocity planes hold each factor less one."""


@traced
def _find_headings(vxs: Array[f32], vys: Array[f32], count: int) -> None:
    """Replace velocities by directions and rough speeds. Several tiles at once hide the long latency."""
    vxs, vys = vxs.shifted(width=_SPAN), vys.shifted(width=_SPAN)
    for index in repeat(count + (_SPAN - 1) >> _SPAN.bit_length() - 1):
        vx, vy = vxs[index * _SPAN], vys[index * _SPAN]
        lean, vys[index * _SPAN] = slant(vx, vy)
        vxs[index * _SPAN] = heading(vx, vy, lean)


def _sums(c: Any) -> list[Any]:
    size = c.sum_plane
    return [
        c.sums.shifted(plane * size, c.chunk.overlaps.layout if plane == _FLAGS else None)
        for plane in range(SUM_PLANES)
    ]


@traced
def add_up(c: Cursor, flags: int) -> None:
    """Add a block's results to the sums of its rows."""
    job, sums = c.job, _sums(c)
    vxs, vys, weights = by_tile(job.vxs, job.vys, job.weights)
    marks = (counting() * 0 + flags).to(counting().element)
    for multiplies in either(flags & MULTIPLIES):
        for steers in [False] if multiplies else either(flags & PATH):
            for lane, leaf, row, x, y in offsets(job):
                if multiplies:
                    parts = {
                        _X: leaf.anchor_x + leaf.end_x,
                        _Y: leaf.anchor_y + leaf.end_y,
                        _VX: x - leaf.end_x,
                        _VY: y - leaf.end_y,
                    }
                else:
                    parts = {_X: x + leaf.anchor_x, _Y: y + leaf.anchor_y}
                if steers:
                    weight = weights[lane]
                    parts |= {_VX: vxs[lane] * weight, _VY: vys[lane] * weight, _PACE: leaf.pace * weight}
                real = counting() < (job.count - lane).to(marks.element)
                for rows in Rows.of(leaf, row):
                    for plane, part in parts.items():
                        combine = (lambda a, b: a + b + a * b) if multiplies and plane >= _VX else np.add
                        rows.update(sums[plane], part if rows.width > 1 else np.where(real, part, 0.0), combine)
                    rows.update(sums[_FLAGS], marks, np.bitwise_or)


@traced
def _store_sums(c: Cursor, target: int, first: int, count: int) -> Truth:
    columns, sums, doubt = Columns(c, target), _sums(c), Watch()
    for axes, faces, turned in variants(c, target, target == POSITION):
        for index in repeat(count + (WIDTH - 1) >> 3):
            row = first + index * WIDTH
            rows = Rows([row], True)
            flags = rows.get(sums[_FLAGS])
            for axis, (offset, factor) in enumerate([(_X, _VX), (_Y, _VY)][:axes]):
                values, value = columns.values[axis], rows.get(sums[offset])
                prefetch(values.shifted(4 * (row + 4 * BLOCK)))
                if not faces:
                    value = clamp(value * (1 + rows.get(sums[factor])), columns.low, columns.high)
                rows.set(values, np.where(flags & RUNNING, value, rows.get(values)))
            if faces:
                direction, speed, pace = (rows.get(sums[plane]) for plane in (_VX, _VY, _PACE))
                turns = (flags & (RUNNING | FACE)) == RUNNING | FACE
                prefetch(columns.angles.shifted(4 * (row + 4 * BLOCK)))
                doubt.note(np.where(turns, sureness(speed, pace), 1.0))
                angle = columns.facing(rows, turned, direction)
                rows.set(columns.angles, np.where(turns, angle, rows.get(columns.angles)))
    return doubt.found()


@inline
def tells_followers(c: Cursor, target: int) -> bool:
    """Whether the chunk has so many followers that summing their own motion beats probing each."""
    return target == POSITION and c.chunk.followers >= CHUNK >> 4


@inline
def _tell_followers(c: Cursor, first: int, count: int) -> None:
    for row in range(first, first + count):
        ride, sums = c.state.rides[c.chunk.first + row], floats(c.sums, 4 * row)
        flags = ints(sums, 0)[SUM_ROWS * _FLAGS]
        if flags & (RUNNING | CHECKED) == RUNNING and ride.leader:  # a failing path must leave the last offset
            ride.own_x, ride.own_y = sums[SUM_ROWS * _X], sums[SUM_ROWS * _Y]
            ride.own_vx, ride.own_vy = sums[SUM_ROWS * _VX], sums[SUM_ROWS * _VY]
            ride.own_pace, ride.own_flags, ride.drawn = sums[SUM_ROWS * _PACE], flags, c.state.drawing


@kernel
def store_sums(c: Cursor, target: int, rows: int) -> None:
    """Store the totals of each row that has a running leaf, and leave the sums at zero."""
    vxs, vys = floats(c.sums, 4 * SUM_ROWS * _VX), floats(c.sums, 4 * SUM_ROWS * _VY)
    paces, flags = floats(c.sums, 4 * SUM_ROWS * _PACE), ints(c.sums, 4 * SUM_ROWS * _FLAGS)
    for first in range(0, rows, BLOCK):
        count = BLOCK if rows - first > BLOCK else rows - first
        marks = flags[first]
        if marks & (RUNNING | FACE) != RUNNING | FACE:
            for row in range(first, first + count):
                marks |= flags[row]
        if tells_followers(c, target):
            _tell_followers(c, first, count)
        if marks & FACE:
            _find_headings(floats(vxs, 4 * first), floats(vys, 4 * first), count)
        if marks & RUNNING and _store_sums(c, target, first, count):
            for row in range(first, first + count):
                turns = flags[row] & (RUNNING | FACE) == RUNNING | FACE
                if turns and not sureness(vys[row], 1.001 * paces[row]) > 0.0:
                    note_doubt(c, c.chunk.first + row)
        for plane in range(SUM_PLANES):
            zero(address(c.sums) + 4 * (SUM_ROWS * plane + first), 4 * BLOCK)
