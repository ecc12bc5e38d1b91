"""Writing entities' columns. A write shifts whatever is running on the column."""

from shoal.kernels.commands.present import conclude, enter_shown, in_callback
from shoal.kernels.commands.reading import COARSE, resting_value
from shoal.kernels.commands.refresh import refresh
from shoal.kernels.dynamics.free import local_sum, restart_free_motion, update_free_flag
from shoal.kernels.hierarchy.frames import growth_of
from shoal.kernels.hierarchy.poses import frame_of, world_pose
from shoal.kernels.hierarchy.stage import carried_channels, note_change
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.structs import Array, doubles, f64, i64
from shoal.kernels.math.elementary import clamp
from shoal.kernels.storage.columns import MANY_DEGREES, show
from shoal.kernels.storage.records import (
    ANGLE,
    CHUNK_BITS,
    DRAG,
    FORWARD,
    FREE,
    NO_ROW,
    POSITION,
    SCALE,
    VELOCITY,
    Column,
)
from shoal.kernels.storage.rows import has_flag, row_of, rows_in_use
from shoal.kernels.storage.runs import update_biases
from shoal.kernels.timeline.runs import put_at, settle
from shoal.kernels.world import Cursor


@inline
def _nudge(column: Column, row: int, before: float, value: float) -> None:
    """Take a write to a position against what was shown, so that `x += 1` always adds exactly 1."""
    base = column.bases[row]
    column.values[row], column.bases[row] = value, value if before == base else base + (value - before)


@inline
def _write_carried(c: Cursor, index: int, value: float) -> float:
    """A follower's position and angle are written here. For its other columns, this gives its own value."""
    pose, channel = world_pose(c), index >> 1
    if channel == POSITION:
        put_at(c, pose.x if index else value, value if index else pose.y)
    elif channel == ANGLE:
        c.store.columns[index].bases[c.row] += value - pose.angle
    elif channel == SCALE:
        follower, leader = frame_of(c)
        growth = growth_of(follower, leader)[index & 1]
        return value / growth if abs(growth) > 1e-15 else value
    return value


@kernel
def _write_entity(c: Cursor, index: int, value: float) -> None:
    """Set the cursor's entity's value in a column that exists, other than those of free motion."""
    column, channel, row = c.store.columns[index], index >> 1, c.row
    value, is_carried = clamp(value, column.low, column.high), carried_channels(c) >> channel & 1
    if is_carried:
        value = _write_carried(c, index, value)
    before = resting_value(column, row)
    if is_carried and channel <= ANGLE:
        pass
    elif channel == POSITION and 0.5 * abs(before) <= abs(value) < COARSE and before != column.bases[row]:
        _nudge(column, row, before, value)
    else:
        own = local_sum(c, channel)
        offset, factor = (own.y, own.factor_y) if index & 1 else (own.x, own.factor_x)
        column.bases[row], c.fault = (value / factor if abs(factor) > 1e-30 else value) - offset, 0
    if channel == POSITION and not is_carried:
        show(c, index, value)
        update_biases(c, 1 << POSITION)
        note_change(c, 1 << POSITION)
    else:
        c.playhead.dirty |= 1 << channel | (1 << ANGLE if channel == FORWARD else 0)
        settle(c, True)


@entry
def write_one(c: Cursor, index: int, entity: int, value: float) -> None:
    """Set one entity's value in a column that exists, other than those of free motion."""
    if enter_shown(c, entity):
        _write_entity(c, index, value)


@inline
def _write_plainly(c: Cursor, row: int, index: int, value: float, in_bulk: bool) -> bool:
    """Write a value that needs no look at the entity's tracks. False if this one does."""
    column = c.store.columns[index]
    if not (c.store.heads[row] or c.store.flags[row]):
        if index == 2 * ANGLE and abs(value) >= MANY_DEGREES:
            return False
        column.values[row] = column.bases[row] = clamp(value, column.low, column.high)
        return True
    before = resting_value(column, row)
    if not (in_bulk and index >> 1 == POSITION and abs(before) < COARSE):
        return False
    _nudge(column, row, before, value)
    c.state.chunks[row >> CHUNK_BITS].stale_biases = 1
    return True


@inline
def _write_free_motion(c: Cursor, index: int, width: int, values: Array[f64]) -> None:
    restart_free_motion(c)
    for axis in range(width):
        column = c.store.columns[index + axis]
        column.values[c.row] = column.bases[c.row] = values[axis]
    was_free = has_flag(c, FREE)
    update_free_flag(c)
    if c.store.heads[c.row] or was_free > has_flag(c, FREE):
        c.playhead.dirty = 1 << POSITION | 1 << ANGLE
        settle(c, True)
    note_change(c, 1 << POSITION)


@entry
def write(c: Cursor, index: int, width: int, values: Array[f64], stride: int, count: int, ids: Array[i64]) -> bool:
    """Set `width` neighbouring columns that exist. One entity's values are `stride` after those of the one before."""
    in_bulk = count > 16 + rows_in_use(c) // 16 and not in_callback(c)
    if in_bulk and c.state.rows.has_unshown:
        refresh(c)
    for axis in range(width):
        c.store.columns[index + axis].changed = 1
    for i in range(count):
        row, given = row_of(c, ids[i]), doubles(values, 8 * i * stride)
        if VELOCITY <= index >> 1 <= DRAG:
            if enter_shown(c, ids[i]):
                _write_free_motion(c, index, width, given)
        elif row != NO_ROW:
            is_ordinary = not c.store.flags[row] & ~FREE
            for axis in range(width):
                if not (is_ordinary and _write_plainly(c, row, index + axis, given[axis], in_bulk)):
                    write_one(c, index + axis, ids[i], given[axis])
    return conclude(c)
