"""Reading entities' rows and columns."""

from shoal.kernels.commands.prediction import play_copy
from shoal.kernels.commands.present import in_callback, is_waiting, present_of
from shoal.kernels.commands.preview import has_boundary_left
from shoal.kernels.commands.refresh import needs_care, refresh, refresh_entity
from shoal.kernels.commands.sandbox import copy_in, empty_sandbox, open_sandbox, set_off
from shoal.kernels.dynamics.free import drift_after, epochs_of, free_velocity, local_values, responses_after
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.hierarchy.stage import carried_channels
from shoal.kernels.hierarchy.velocity import velocity_in_world
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.intrinsics import as_single
from shoal.kernels.jit.structs import Array, doubles, f64, i8, i64
from shoal.kernels.math.elementary import NAN
from shoal.kernels.storage.records import (
    ACCELERATION,
    ANGLE,
    CONFINED,
    DRAG,
    FACE,
    FOLLOWS,
    FREE,
    FREE_CLOCK,
    NO_ROW,
    POSITION,
    ROW_MASK,
    SCALE,
    VELOCITY,
    WORLD_CLOCK,
    Column,
)
from shoal.kernels.storage.rows import has_flag, row_of, rows_in_use
from shoal.kernels.storage.runs import tracks_on
from shoal.kernels.timeline.focus import in_focus
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.world import Cursor

COARSE = 65536.0
"""Above this a moving value is worked out afresh, as float32 can no longer resolve a hundredth."""
_TROUBLESOME = ~(FREE | CONFINED)
"""The flags of rows whose values may be other than they seem."""
_NOTHING = 1e-15
"""A smaller scale is read as 0, which ScaleBy stops just short of."""


@inline
def resting_value(column: Column, row: int) -> float:
    """A row's value; or its base, which has all its digits, where that is what is shown."""
    value, base = column.values[row], column.bases[row]
    return base if as_single(base) == value else value


@inline
def refresh_for(c: Cursor, count: int) -> bool:
    """Refresh the whole world if that is the quicker way to read so many entities. Gives whether it did."""
    is_worth_it = needs_care(c) and count > 16 + rows_in_use(c) // 16
    if is_worth_it:
        refresh(c)
    return is_worth_it


@kernel
def _careful_value(c: Cursor, row: int, index: int, is_refreshed: bool) -> float:
    """A value in a column that exists, whatever its entity is doing."""
    column, channel = c.store.columns[index], index >> 1
    if not refresh_entity(c, row, is_refreshed):
        return NAN
    if channel == VELOCITY:
        return free_velocity(c)[index & 1] if has_flag(c, FREE) else column.bases[row]
    is_carried = carried_channels(c) >> channel & 1
    value = column.values[row] if is_carried else resting_value(column, row)
    is_coarse = abs(value) > COARSE or (
        channel == ANGLE and c.state.has_reduced_angles and not tracks_on(c, POSITION)[1] & FACE
    )
    if is_coarse and not (in_callback(c) and not in_focus(c, row) and has_boundary_left(c)):
        exact = value if is_carried else local_values(c, channel)[index & 1]
        if is_carried and channel <= ANGLE:
            pose = world_pose(c)
            exact = (pose.x, pose.y, pose.angle)[index]
        value = value if c.fault else exact
    return 0.0 if channel == SCALE and abs(value) < _NOTHING else value


@inline
def _is_plain(c: Cursor, index: int) -> bool:
    """Whether a column's values are what they seem, unless they are very large or very small."""
    return not (needs_care(c) or index >> 1 == VELOCITY or (index >> 1 == ANGLE and c.state.has_reduced_angles))


@inline
def _value(c: Cursor, row: int, index: int, is_plain: bool, is_refreshed: bool) -> float:
    column = c.store.columns[index]
    if row == NO_ROW or not column.values:
        return NAN if row == NO_ROW else column.default
    value = resting_value(column, row)
    if is_plain and abs(value) <= COARSE and (index >> 1 != SCALE or abs(value) >= _NOTHING):
        return value
    return _careful_value(c, row, index, is_refreshed)


@entry
def read_one(c: Cursor, index: int, entity: int) -> float:
    """One entity's value in a column; NaN if it is dead."""
    return _value(c, row_of(c, entity), index, _is_plain(c, index), False)


@inline
def _read_velocities(c: Cursor, axis: int, width: int, ids: Array[i64], count: int, values: Array[f64]) -> None:
    """`read` for velocities, between steps."""
    columns, flags, clocks, epochs = c.store.columns, c.store.flags, c.store.words[FREE_CLOCK].values, epochs_of(c)
    drags, drag, t, responses = columns[2 * DRAG].bases, NAN, NAN, (0.0, 0.0, 0.0)  # neighbours often share these
    vxs, vys = columns[2 * VELOCITY].bases, columns[2 * VELOCITY + 1].bases
    axs, ays = columns[2 * ACCELERATION].bases, columns[2 * ACCELERATION + 1].bases
    for i in range(count):
        row, vx, vy = row_of(c, ids[i]), 0.0, 0.0
        if row == NO_ROW:
            vx = vy = NAN
        elif flags[row] & (FREE | CONFINED) == FREE | CONFINED:
            visit(c, row, c.state.time)
            vx, vy = free_velocity(c)
        elif flags[row] & FREE:
            since = max(c.state.clocks[clocks[row] if clocks else WORLD_CLOCK].now - epochs[row], 0.0)
            if drags[row] != drag or since != t:
                drag, t, responses = drags[row], since, responses_after(drags[row], since)
            _, _, vx, vy = drift_after(responses, vxs[row], vys[row], axs[row], ays[row])
        values[i * width + width - 1] = vy
        values[i * width] = vy if axis else vx


@kernel
def _read_column(
    c: Cursor, index: int, ids: Array[i64], count: int, values: Array[f64], stride: int, is_refreshed: bool
) -> None:
    """Read one column. The common case, a living entity in its first row that shows its own value, is a tight loop."""
    column, present, flags, top = c.store.columns[index], c.store.ids, c.store.flags, c.state.rows.top
    shown, bases, is_plain = column.values, column.bases, _is_plain(c, index)
    is_special = index >> 1 == VELOCITY or (index >> 1 == ANGLE and c.state.has_reduced_angles) or in_callback(c)
    least = _NOTHING if index >> 1 == SCALE else 0.0
    if is_special or not shown:
        top = 0
    for i in range(count):
        entity = ids[i]
        row = entity & ROW_MASK
        if row < top and present[row] == entity and entity > 0 and (is_plain or not flags[row] & _TROUBLESOME):
            value, base = shown[row], bases[row]
            if least <= abs(value) <= COARSE:
                values[i * stride] = base if as_single(base) == value else value
                continue
        row = row_of(c, entity)
        is_ordinary = is_plain or (row != NO_ROW and not is_special and not flags[row] & _TROUBLESOME)
        values[i * stride] = _value(c, row, index, is_ordinary, is_refreshed)


@entry
def read(c: Cursor, index: int, width: int, ids: Array[i64], count: int, values: Array[f64]) -> None:
    """Fill a table with a row for each entity from `width` neighbouring columns, with NaN for the dead."""
    if index >> 1 == VELOCITY and c.store.columns[index].values and not in_callback(c):
        _read_velocities(c, index & 1, width, ids, count, values)
        return
    is_refreshed = refresh_for(c, count)
    for axis in range(width):
        _read_column(c, index + axis, ids, count, doubles(values, 8 * axis), width, is_refreshed)


@entry
def read_world_velocity(c: Cursor, ids: Array[i64], count: int, values: Array[f64]) -> None:
    """Fill a table with the velocity that entities have from paths, free motion and leaders together."""
    for i in range(count):
        row, values[2 * i], values[2 * i + 1] = row_of(c, ids[i]), NAN, NAN
        if row == NO_ROW:
            continue
        visit(c, row, present_of(c, row))
        if in_callback(c) and not in_focus(c, row) and (has_flag(c, FOLLOWS) or has_boundary_left(c)):
            s = open_sandbox(c, 1, has_flag(c, FOLLOWS))
            copy = copy_in(s, c, row)
            set_off(s, c.state.time)
            if play_copy(s, copy, c.state.time):
                values[2 * i], values[2 * i + 1] = velocity_in_world(s)
            empty_sandbox(s)
        else:
            values[2 * i], values[2 * i + 1] = velocity_in_world(c)


@entry
def is_within(values: Array[f64], count: int, low: float, high: float) -> bool:
    """Whether some numbers are all within bounds, which NaN is not."""
    outside = 0
    for i in range(count):
        outside |= not (values[i] >= low) & (values[i] <= high)
    return not outside


@entry
def find_rows(c: Cursor, ids: Array[i64], count: int, rows: Array[i64]) -> None:
    """The row of each of some entities, or NO_ROW."""
    is_refreshed = not in_callback(c) or refresh_for(c, count)
    for i in range(count):
        rows[i] = row_of(c, ids[i])
        if not is_refreshed and rows[i] != NO_ROW and not refresh_entity(c, rows[i], False):
            rows[i] = NO_ROW


@entry
def find_waiting(c: Cursor, ids: Array[i64], count: int, waiting: Array[i8]) -> bool:
    """Say which of some entities a callback's commands cannot act on yet, and whether there are any."""
    found = False
    for i in range(count):
        row = row_of(c, ids[i])
        waiting[i] = row != NO_ROW and is_waiting(c, row)
        found |= waiting[i] != 0
    return found
