"""Writing to a large share of a world's entities, between steps.

After long churn a group's members are scattered over the rows. So each row is first told which member it is, and the
columns are then gone through in order.
"""

from typing import Any

import numpy as np

from shoal.kernels.commands.present import conclude
from shoal.kernels.commands.reading import COARSE
from shoal.kernels.commands.refresh import refresh
from shoal.kernels.commands.writing import is_nudged, nudged, write_entity
from shoal.kernels.dynamics.drag import responses_of_tile
from shoal.kernels.evaluate.tiles import by_tile
from shoal.kernels.hierarchy.jumps import note_write
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.intrinsics import as_single
from shoal.kernels.jit.simd import DOUBLE, SINGLE, WIDTH, joined
from shoal.kernels.jit.structs import WORD, Array, doubles, f64, i32, i64
from shoal.kernels.jit.tracing import either, repeat, traced
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import clamp
from shoal.kernels.storage.columns import MANY_DEGREES
from shoal.kernels.storage.records import (
    ACCELERATION,
    ANGLE,
    CHUNK_BITS,
    DRAG,
    EPOCH,
    FREE,
    FREE_CLOCK,
    IN_HIERARCHY,
    NO_ROW,
    POSITION,
    ROW_MASK,
    VELOCITY,
    WORLD_CLOCK,
    Clock,
)
from shoal.kernels.storage.rows import row_of
from shoal.kernels.world import Cursor


@inline
def _number_rows(c: Cursor, ids: Array[i64], count: int, members: Array[i32]) -> None:
    """Give each entity's row one more than its index. Of several, the last counts."""
    present, top = c.store.ids, c.state.rows.top
    for i in range(count):
        entity = ids[i]
        row = entity & ROW_MASK
        if not (row < top and present[row] == entity and entity > 0):
            row = row_of(c, entity)
        if row != NO_ROW:
            members[row] = i + 1


@kernel
def _write_column(c: Cursor, index: int, given: Array[f64], stride: int, members: Array[i32]) -> None:
    """Write a column of the rows that have members."""
    store, column, top = c.store, c.store.columns[index], c.state.rows.top
    values, bases, heads, flags, low, high = (
        column.values,
        column.bases,
        store.heads,
        store.flags,
        column.low,
        column.high,
    )
    is_position, largest = index >> 1 == POSITION, MANY_DEGREES if index == 2 * ANGLE else LARGEST
    is_seen = is_position and c.state.ticks.is_ticking != 0
    for first in range(0, top, 1 << CHUNK_BITS):
        tracks = 0
        for row in range(first, min(first + (1 << CHUNK_BITS), top)):
            if members[row]:
                value, flag, head = given[(members[row] - 1) * stride], flags[row], heads[row]
                if not head | flag and abs(value) < largest:
                    if is_seen:
                        note_write(c, row, index, value)
                    values[row] = bases[row] = clamp(value, low, high)
                    continue
                shown, base = values[row], bases[row]
                before = base if as_single(base) == shown else shown
                if is_position and not flag & ~FREE and abs(before) < COARSE and is_nudged(flag, base, before, value):
                    if is_seen:
                        note_write(c, row, index, value)
                    values[row], bases[row], tracks = value, nudged(base, before, value), tracks | head
                else:
                    write_entity(c, index, 1, doubles(given, 8 * (members[row] - 1) * stride), store.ids[row])
        if tracks:
            c.state.chunks[first >> CHUNK_BITS].stale_biases = 1


@traced
def _restart(c: Cursor, clocks: Clock, members: Array[i32], count: int) -> None:
    """`free.restart_free_motion` for the rows that have members, a tile at a time."""
    columns, words = c.store.columns, c.store.words
    positions, velocities, accelerations = (
        by_tile(columns[2 * channel].bases, columns[2 * channel + 1].bases)
        for channel in (POSITION, VELOCITY, ACCELERATION)
    )
    shown = by_tile(columns[2 * VELOCITY].values, columns[2 * VELOCITY + 1].values)
    drags, epochs, chosen = by_tile(columns[2 * DRAG].bases, words[EPOCH].values, members)
    numbers, now = words[FREE_CLOCK].values, clocks[WORLD_CLOCK].now
    for has_clocks in either(numbers.exists()):  # type: ignore[attr-defined]
        for tile in repeat(count + (WIDTH - 1) >> 3):
            row = tile * WIDTH
            own: list[Any] = [clocks[numbers[row + lane]].now for lane in range(WIDTH * has_clocks)]
            reading: Any = joined(own) if has_clocks else now
            is_chosen, epoch = chosen[row] != 0, epochs[row].bits(DOUBLE)
            left, first, second = responses_of_tile(drags[row], np.fmax(reading - epoch, 0.0))
            for axis in range(2):
                p, v, a = positions[axis][row], velocities[axis][row], accelerations[axis][row]
                positions[axis][row] = np.where(is_chosen, clamp(p + (v * first + a * second), -LARGEST, LARGEST), p)
                velocities[axis][row] = velocity = np.where(is_chosen, v * left + a * first, v)
                shown[axis][row] = velocity.to(SINGLE)
            epoch = np.where(is_chosen, reading, epoch)
            epochs[row] = epoch.bits(WORD)


@kernel
def _write_free_motion(c: Cursor, index: int, width: int, given: Array[f64], stride: int, members: Array[i32]) -> None:
    """`_write_column` for free motion. Rows that only move freely, and will go on doing so, are restarted together."""
    heads, flags, top = c.store.heads, c.store.flags, c.state.rows.top
    first, last = c.store.columns[index], c.store.columns[index + width - 1]
    first_values, first_bases, last_values, last_bases = first.values, first.bases, last.values, last.bases
    for row in range(top):
        if members[row]:
            own = doubles(given, 8 * (members[row] - 1) * stride)
            if heads[row] or flags[row] != FREE or (own[0] == 0.0 and own[width - 1] == 0.0):
                write_entity(c, index, width, own, c.store.ids[row])
                members[row] = 0
    _restart(c, c.state.clocks[0], members, top)
    for row in range(top):
        if members[row]:
            own = doubles(given, 8 * (members[row] - 1) * stride)
            first_values[row] = first_bases[row] = own[0]
            last_values[row] = last_bases[row] = own[width - 1]


@entry
def write_many(
    c: Cursor, index: int, width: int, values: Array[f64], stride: int, count: int, ids: Array[i64], members: Array[i32]
) -> bool:
    """`writing.write`, given a zero in `members` for each row, to the end of the last tile."""
    if c.state.rows.has_unshown:
        refresh(c)
    _number_rows(c, ids, count, members)
    later = 0
    if c.state.hierarchy.follower_count:
        for row in range(c.state.rows.top):
            if members[row] and c.store.flags[row] & IN_HIERARCHY:
                members[row], later = 0, later + 1
    for axis in range(width):
        c.store.columns[index + axis].changed = 1
    if VELOCITY <= index >> 1 <= DRAG:
        _write_free_motion(c, index, width, values, stride, members)
    else:
        for axis in range(width):
            _write_column(c, index + axis, doubles(values, 8 * axis), stride, members)
    if later:  # where a follower ends up depends on whether its leader is written first
        for i in range(count):
            row = row_of(c, ids[i])
            if row != NO_ROW and c.store.flags[row] & IN_HIERARCHY:
                write_entity(c, index, width, doubles(values, 8 * i * stride), ids[i])
    return conclude(c)
