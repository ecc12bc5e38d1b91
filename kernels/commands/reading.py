"""Reading entities' rows and columns."""

from shoal.kernels.commands.present import in_callback, in_focus, is_waiting
from shoal.kernels.commands.preview import has_boundary_left
from shoal.kernels.commands.refresh import needs_care, refresh, refresh_entity
from shoal.kernels.dynamics.free import drift, local_values
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.hierarchy.stage import carried_channels
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.intrinsics import as_single
from shoal.kernels.jit.structs import Array, f64, i8, i64
from shoal.kernels.math.elementary import NAN
from shoal.kernels.storage.records import ANGLE, FACE, FREE, NO_ROW, POSITION, SCALE, VELOCITY, Column
from shoal.kernels.storage.rows import has_flag, row_of, rows_in_use
from shoal.kernels.storage.runs import tracks_on
from shoal.kernels.world import Cursor

COARSE = 65536.0
"""Above this a moving value is worked out afresh, as float32 can no longer resolve a hundredth."""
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
        return drift(c)[2 + (index & 1)] if has_flag(c, FREE) else column.bases[row]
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


@entry
def read(c: Cursor, index: int, width: int, ids: Array[i64], count: int, values: Array[f64]) -> None:
    """Fill a table with a row for each entity from `width` neighbouring columns, with NaN for the dead."""
    is_refreshed = refresh_for(c, count)
    is_plain, special = _is_plain(c, index), index >> 1 == VELOCITY or c.state.has_reduced_angles or in_callback(c)
    for i in range(count):
        row = row_of(c, ids[i])
        is_ordinary = is_plain or (row != NO_ROW and not special and c.store.flags[row] & ~FREE == 0)
        for axis in range(width):
            values[i * width + axis] = _value(c, row, index + axis, is_ordinary, is_refreshed)


@entry
def read_world_velocity(c: Cursor, ids: Array[i64], count: int, values: Array[f64]) -> None:
    """Fill a table with the velocity that entities have from paths, free motion and leaders together."""
    for i in range(count):
        row, values[2 * i], values[2 * i + 1] = row_of(c, ids[i]), NAN, NAN
        if row != NO_ROW and refresh_entity(c, row, True):
            pose = world_pose(c)
            values[2 * i], values[2 * i + 1] = pose.vx, pose.vy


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
