"""Writing to a large share of a world's entities, between steps.

After long churn a group's members are scattered over the rows. So each row is first told which member it is, and the
columns are then gone through in order.
"""

from shoal.kernels.commands.present import conclude
from shoal.kernels.commands.reading import COARSE
from shoal.kernels.commands.refresh import refresh
from shoal.kernels.commands.writing import is_nudged, nudged, write_entity
from shoal.kernels.dynamics.free import drift_after, responses_after
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.intrinsics import as_single
from shoal.kernels.jit.structs import Array, doubles, f64, i32, i64
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import NAN, clamp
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
)
from shoal.kernels.storage.rows import row_of
from shoal.kernels.storage.sight import note_write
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
                if is_position and not flag & ~FREE and abs(before) < COARSE and is_nudged(flag, base, value):
                    if is_seen:
                        note_write(c, row, index, value)
                    values[row], bases[row], tracks = value, nudged(base, before, value), tracks | head
                else:
                    write_entity(c, index, 1, doubles(given, 8 * (members[row] - 1) * stride), store.ids[row])
        if tracks:
            c.state.chunks[first >> CHUNK_BITS].stale_biases = 1


@kernel
def _write_free_motion(c: Cursor, index: int, width: int, given: Array[f64], stride: int, members: Array[i32]) -> None:
    """`_write_column` for free motion. Rows that only move freely, and will go on doing so, take a short way."""
    store, columns, now = c.store, c.store.columns, c.state.clocks[WORLD_CLOCK].now
    heads, flags, clocks = store.heads, store.flags, store.words[FREE_CLOCK].values
    xs, ys, drags, epochs = (
        columns[0].bases,
        columns[1].bases,
        columns[2 * DRAG].bases,
        doubles(store.words[EPOCH].values, 0),
    )
    vxs, vys, shown_vxs, shown_vys = (
        columns[2 * VELOCITY].bases,
        columns[2 * VELOCITY + 1].bases,
        columns[2 * VELOCITY].values,
        columns[2 * VELOCITY + 1].values,
    )
    axs, ays = columns[2 * ACCELERATION].bases, columns[2 * ACCELERATION + 1].bases
    drag, t, responses = NAN, NAN, (0.0, 0.0, 0.0)  # neighbours often share these
    for row in range(c.state.rows.top):
        if not members[row]:
            continue
        own = doubles(given, 8 * (members[row] - 1) * stride)
        first, last = own[0], own[width - 1]
        if heads[row] or flags[row] != FREE or (first == 0.0 and last == 0.0):
            write_entity(c, index, width, own, store.ids[row])
            continue
        reading = c.state.clocks[clocks[row]].now if clocks else now
        if drags[row] != drag or reading - epochs[row] != t:
            drag, t = drags[row], reading - epochs[row]
            responses = responses_after(drag, t)
        dx, dy, vx, vy = drift_after(responses, vxs[row], vys[row], axs[row], ays[row])
        xs[row], ys[row] = clamp(xs[row] + dx, -LARGEST, LARGEST), clamp(ys[row] + dy, -LARGEST, LARGEST)
        if width == 2 and index == 2 * VELOCITY:
            vx, vy = first, last
        shown_vxs[row] = vxs[row] = vx
        shown_vys[row] = vys[row] = vy
        epochs[row] = reading
        if width == 1 or index != 2 * VELOCITY:
            columns[index].values[row] = columns[index].bases[row] = first
            columns[index + width - 1].values[row] = columns[index + width - 1].bases[row] = last


@entry
def write_many(
    c: Cursor, index: int, width: int, values: Array[f64], stride: int, count: int, ids: Array[i64], members: Array[i32]
) -> bool:
    """`writing.write`, given a zero for each row in `members`."""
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
