"""Writing entities' columns. A write shifts whatever is running on the column."""

from shoal.kernels.commands.present import conclude, enter_shown
from shoal.kernels.commands.reading import COARSE, resting_value
from shoal.kernels.dynamics.free import epochs_of, fold_bases, local_sum, restart_free_motion, update_free_flag
from shoal.kernels.dynamics.walls import brought_inside, fold, is_on_a_path, walls_of
from shoal.kernels.evaluate.scalar import sum_tracks
from shoal.kernels.hierarchy.frames import growth_of
from shoal.kernels.hierarchy.jumps import note_write
from shoal.kernels.hierarchy.poses import frame_of, world_pose
from shoal.kernels.hierarchy.stage import carried_channels, note_change, show_follower
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.structs import Array, doubles, f64, i64
from shoal.kernels.math.elementary import clamp, greater, lesser
from shoal.kernels.storage.columns import MANY_DEGREES, show
from shoal.kernels.storage.records import (
    ALPHA,
    ANGLE,
    CONFINED,
    DRAG,
    FACE,
    FOLLOWS,
    FORWARD,
    FREE,
    POSITION,
    SCALE,
    VELOCITY,
)
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import run_at, tracks_on
from shoal.kernels.storage.seats import update_biases
from shoal.kernels.timeline.headings import keep_heading
from shoal.kernels.timeline.ordering import show_entity
from shoal.kernels.timeline.runs import put_at, settle
from shoal.kernels.world import Cursor

_FAR = 4096.0
"""Free motion is reckoned afresh once a written position would be this much nearer the origin than its base."""


@inline
def nudged(base: float, before: float, value: float) -> float:
    """A position's base after a write that is taken against what was shown, so that `x += 1` always adds exactly 1."""
    return value if before == base else base + (value - before)


@inline
def is_nudged(flags: int, base: float, before: float, value: float) -> bool:
    """Whether a write can leave free motion as it is. If it is wrapped round a screen, its drift grows without end."""
    return not flags & FREE or abs(base + (value - before)) < abs(value) + _FAR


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
    elif channel == ALPHA:
        follower, leader = frame_of(c)
        return lesser(255.0 * value / leader.alpha, 255.0) if leader.alpha > 0.0 else value
    return value


@inline
def _shift_folded_path(c: Cursor, axis: int, value: float) -> None:
    """Write a coordinate of an entity whose path its walls may have mirrored. It goes on the way that it was going."""
    tracks = sum_tracks(c, POSITION)
    unfolded = c.store.columns[axis].bases[c.row] + (tracks.y if axis else tracks.x)
    folded, _, factor = fold(walls_of(c), axis, unfolded, 0.0, 0.0)
    note_write(c, c.row, axis, value)
    c.store.columns[axis].bases[c.row] += (value - folded) / factor if abs(factor) > 1e-3 else value - unfolded
    show(c, axis, value)
    update_biases(c, 1 << POSITION)
    note_change(c, 1 << POSITION)
    c.fault = 0


@kernel
def _write_value(c: Cursor, index: int, value: float) -> None:
    """Set the cursor's entity's value in a column that exists, other than those of free motion."""
    column, channel, row = c.store.columns[index], index >> 1, c.row
    value, is_carried = clamp(value, column.low, column.high), carried_channels(c) >> channel & 1
    if channel == POSITION and has_flag(c, CONFINED):
        value = brought_inside(walls_of(c), index, value)
        if not has_flag(c, FREE | FOLLOWS) and is_on_a_path(c):
            _shift_folded_path(c, index, value)
            return
        fold_bases(c)
    if channel == POSITION and is_carried and c.state.ticks.is_ticking:
        show_follower(c)  # a jump of its leader's has been noted already
    before = resting_value(column, row)
    note_write(c, row, index, value)
    if channel == POSITION and not is_nudged(c.store.flags[row], column.bases[row], before, value):
        restart_free_motion(c)
    if is_carried:
        value = _write_carried(c, index, value)
    if is_carried and channel <= ANGLE:
        pass
    elif channel == POSITION and 0.5 * abs(before) <= abs(value) < COARSE and before != column.bases[row]:
        column.bases[row] = nudged(column.bases[row], before, value)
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
        _write_value(c, index, value)


@inline
def _write_free_motion(c: Cursor, index: int, width: int, values: Array[f64]) -> None:
    if c.store.heads[c.row] and values[0] == 0.0 and tracks_on(c, POSITION)[1] & FACE:  # it may be coming to rest
        keep_heading(c, run_at(c, c.store.heads[c.row]))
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


@kernel
def write_entity(c: Cursor, index: int, width: int, values: Array[f64], entity: int) -> None:
    """Set one entity's values in `width` neighbouring columns that exist."""
    if not enter_shown(c, entity):
        return
    if VELOCITY <= index >> 1 <= DRAG:
        _write_free_motion(c, index, width, values)
        return
    row = c.row
    for axis in range(width):
        column, value = c.store.columns[index + axis], values[axis]
        if c.store.heads[row] or c.store.flags[row] or (index == 2 * ANGLE and abs(value) >= MANY_DEGREES):
            _write_value(c, index + axis, value)
        else:
            note_write(c, row, index + axis, value)
            column.values[row] = column.bases[row] = clamp(value, column.low, column.high)


@entry
def write(c: Cursor, index: int, width: int, values: Array[f64], stride: int, count: int, ids: Array[i64]) -> bool:
    """`write_entity` for several. One entity's values are `stride` after those of the one before."""
    for axis in range(width):
        c.store.columns[index + axis].changed = 1
    for i in range(count):
        write_entity(c, index, width, doubles(values, 8 * i * stride), ids[i])
    return conclude(c)


@entry
def set_off(c: Cursor, ages: Array[f64], stride: int, count: int, ids: Array[i64]) -> None:
    """Have the free motion of new entities be so many seconds old. Where that is negative, they wait."""
    for i in range(count):
        if enter_shown(c, ids[i]):
            epochs_of(c)[c.row] -= greater(ages[i * stride], 0.0)
            restart_free_motion(c)
            epochs_of(c)[c.row] -= lesser(ages[i * stride], 0.0)
            show_entity(c)
            note_change(c, 1 << POSITION)
