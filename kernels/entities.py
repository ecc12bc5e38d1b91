"""Commands on entities and their columns. Each takes ids, and passes over those that are dead."""

from shoal.kernels.bases import anchor
from shoal.kernels.coasting import stop_coasting
from shoal.kernels.compiler import entry, inline, kernel
from shoal.kernels.copies import copy_entity, look_ahead, stop_looking
from shoal.kernels.crew import end_errand, run_errand
from shoal.kernels.following import enlist, leader_of, locate, note_move, place_followers, show_follower, turn_of
from shoal.kernels.frame import sweep
from shoal.kernels.interpreter import tidy
from shoal.kernels.intrinsics import as_single, top_bit
from shoal.kernels.lanes import WIDTH
from shoal.kernels.layout import (
    ANGLE,
    CHUNK_BITS,
    FORWARD,
    IN_FOCUS,
    POSITION,
    REMOVING,
    ROW_BITS,
    ROW_MASK,
    SCALE,
    SETTLED,
    WAITING,
    Column,
    Cursor,
    Leaf,
    Run,
)
from shoal.kernels.maths import NAN, clamp, turned
from shoal.kernels.memory import Array, at, f64, i64
from shoal.kernels.pools import add_chunks, fibers_of, leaf_at, visit
from shoal.kernels.probes import probe, put, shown
from shoal.kernels.rows import NO_ROW, free_row, row_of, take_free_row
from shoal.kernels.vectors import resize

COARSE = 65536.0
"""Above this a moving value is read by a probe, as float32 can no longer resolve a hundredth."""


@inline
def _fill(c: Cursor, index: int, ids: Array[i64], count: int, reused: int, value: float) -> None:
    """Give a column of new entities one value. The first so many have reused rows, and the rest are at the top."""
    column, top = c.store.columns[index], c.state.top
    values, bases, column.changed = column.values, column.bases, 1
    for i in range(reused):
        values[ids[i] & ROW_MASK] = bases[ids[i] & ROW_MASK] = value
    for row in range(top - count + reused, top):
        values[row] = bases[row] = value


@kernel
def _add_entities(c: Cursor, ids: Array[i64], count: int, in_focus: bool) -> int:
    """Fill `ids` with new entities, which have every default but no position. Gives how many have reused rows."""
    state, store = c.state, c.store
    reused = count if count < state.top - state.alive else state.top - state.alive
    for i in range(count):
        row = take_free_row(c) if i < reused else state.top + i - reused
        store.ids[row] = ids[i] = (state.serial + 1 + i) << ROW_BITS | row
        store.heads[row], store.phases[row] = 0, IN_FOCUS if in_focus else SETTLED
    state.reused |= reused
    state.serial += count
    state.alive += count
    state.top += count - reused
    add_chunks(c)
    if state.rides.count and state.rides.count <= store.capacity:
        resize(state.rides, store.capacity + 1)
    for index in range(2, 2 * top_bit(store.targets) + 2):
        if store.columns[index].values:
            _fill(c, index, ids, count, reused, store.columns[index].default)
    return reused


@entry
def spawn(c: Cursor, ids: Array[i64], count: int, in_focus: bool, x: float, y: float) -> bool:
    """Fill `ids` with new entities at a point. False if the arrays have no room."""
    if c.state.alive + count > c.store.capacity:
        return False
    reused = _add_entities(c, ids, count, in_focus)
    for index in range(2):
        _fill(c, index, ids, count, reused, y if index else x)
    return True


@entry
def spawn_apart(c: Cursor, ids: Array[i64], count: int, in_focus: bool, xs: Array[f64], ys: Array[f64]) -> bool:
    """`spawn`, with a point for each."""
    if c.state.alive + count > c.store.capacity:
        return False
    _add_entities(c, ids, count, in_focus)
    for index in range(2):
        column, given = c.store.columns[index], ys if index else xs
        values, bases, column.changed = column.values, column.bases, 1
        for i in range(count):
            values[ids[i] & ROW_MASK] = bases[ids[i] & ROW_MASK] = given[i]
    return True


@entry
def remove(c: Cursor, ids: Array[i64], count: int, heard: bool) -> int:
    """Remove entities, of which Python may want to have `heard`. Gives the number of events."""
    order, c.errand.heard = c.errand.order, heard
    run_errand(c, REMOVING, ids, count)
    for i in range(order.count):
        if order[i] != NO_ROW:
            free_row(c, order[i])
    end_errand(c)
    return sweep(c, False)


@entry
def clone(c: Cursor, ids: Array[i64], count: int, clones: Array[i64]) -> None:
    """Copy living entities onto ones just spawned."""
    rides = c.state.rides
    for i in range(count):
        source, row = row_of(c, ids[i]), row_of(c, clones[i])
        visit(c, row)
        c.store.phases[row] = c.store.phases[source]
        copy_entity(c, source)
        if leader_of(c, source):
            ride, model = rides[row], rides[source]
            ride.leader, ride.turns = model.leader, model.turns
            ride.rest, ride.rest_sin, ride.rest_cos = model.rest, model.rest_sin, model.rest_cos
            enlist(c, row)


@inline
def _resting_value(column: Column, row: int) -> float:
    """The base where it is what is shown, as it has all its digits."""
    value, base = column.values[row], column.bases[row]
    return base if as_single(base) == value else value


@kernel
def value_of(c: Cursor, row: int, index: int) -> float:
    """A living entity's value in a column."""
    column, target = c.store.columns[index], index >> 1
    value = _resting_value(column, row)
    if target <= ANGLE and leader_of(c, row):
        return column.values[row]
    if c.store.phases[row] == WAITING:
        look_ahead(c, row, 0.0)
        value = _resting_value(column, c.row) if c.store.ids[c.row] else value
        stop_looking(c)
    elif abs(value) > COARSE and c.store.heads[row]:
        visit(c, row)
        probe(c, target)
        if not c.fault:
            value = shown(column, row, c.y, c.factor_y) if index & 1 else shown(column, row, c.x, c.factor_x)
    return 0.0 if target == SCALE and abs(value) < 1e-15 else value  # ScaleBy(0) stops just short


@entry
def read(c: Cursor, index: int, ids: Array[i64], count: int, values: Array[f64]) -> None:
    """Fill `values` from a column, with NaN for the dead."""
    if c.state.stale:
        place_followers(c)
    column = c.store.columns[index]
    plain = c.state.followers.count == 0 and index >> 1 != SCALE
    for i in range(count):
        row = row_of(c, ids[i])
        if row == NO_ROW:
            values[i] = NAN
        elif not column.values:
            values[i] = column.default
        else:
            values[i] = _resting_value(column, row)
            if not plain or c.store.phases[row] or abs(values[i]) > COARSE:
                values[i] = value_of(c, row, index)


@entry
def read_one(c: Cursor, index: int, entity: int) -> float:
    """One entity's value in a column; NaN if it is dead."""
    if c.state.stale:
        place_followers(c)
    column, row = c.store.columns[index], row_of(c, entity)
    if row == NO_ROW:
        return NAN
    return value_of(c, row, index) if column.values else column.default


@kernel
def _write_follower(c: Cursor, row: int, index: int, value: float) -> None:
    columns, ride = c.store.columns, c.state.rides[row]
    show_follower(c, row)
    pose = ride.poses
    if index == 2 * ANGLE:
        columns[index].bases[row] += value - pose.angle
    else:
        dx, dy = (0.0, value - pose.y) if index else (value - pose.x, 0.0)
        dx, dy = turned(dx, dy, -turn_of(c, ride, 0))
        columns[0].bases[row] += dx
        columns[1].bases[row] += dy
        visit(c, row)
        anchor(c, 1 << POSITION)


@inline
def _is_nudge(column: Column, row: int, before: float, value: float) -> bool:
    """Whether a write to a moving position can be taken against what was shown. Then `x += 1` always adds exactly 1."""
    return 0.5 * abs(before) <= abs(value) < COARSE and before != column.bases[row]


@entry
def write_one(c: Cursor, index: int, entity: int, value: float) -> None:
    """Set one entity's value in a column that exists, shifting whatever is running on it."""
    row, column, target = row_of(c, entity), c.store.columns[index], index >> 1
    if row == NO_ROW:
        return
    value = clamp(value, column.low, column.high)
    note_move(c, row)
    if target <= ANGLE and leader_of(c, row):
        _write_follower(c, row, index, value)
    elif not c.store.heads[row]:
        column.bases[row] = value
        put(column, row, value)
    else:
        visit(c, row)
        before = _resting_value(column, row)
        if target == POSITION and _is_nudge(column, row, before, value):
            column.bases[row] += value - before
        else:
            stop_coasting(c, 1 << target)
            probe(c, target)
            offset, factor = (c.y, c.factor_y) if index & 1 else (c.x, c.factor_x)
            column.bases[row] = (value / factor if abs(factor) > 1e-30 else value) - offset
        if target == POSITION:
            put(column, row, value)
            anchor(c, 1 << POSITION)
        else:
            c.dirty = 1 << target | (1 << ANGLE if target == FORWARD else 0)
            tidy(c, True)


@inline
def _push_lone_path(c: Cursor, index: int, row: int, value: float) -> bool:
    """`write_one` of x or y, for an entity that has one leaf and nothing else to see to. False for any other."""
    column, chunk = c.store.columns[index], c.state.chunks[row >> CHUNK_BITS]
    run, before = at(Run, chunk.runs.bytes.data, c.store.heads[row]), _resting_value(column, row)
    fiber = fibers_of(run)
    if run.fibers > 1 or run.next or fiber.pool < 0 or not _is_nudge(column, row, before, value):
        return False
    pool = chunk.pools[fiber.pool]
    if pool.target != POSITION:
        return False
    leaf, base = at(Leaf, leaf_at(pool, fiber.slot)[0], 4 * WIDTH * index), column.bases[row] + (value - before)
    column.values[row], column.bases[row], leaf.anchor_x, pool.padded = value, base, base - leaf.end_x, 0
    return True


@entry
def write(c: Cursor, index: int, ids: Array[i64], count: int, values: Array[f64], stride: int) -> None:
    """Set many entities' values in a column that exists."""
    column, plain = c.store.columns[index], c.state.followers.count == 0
    column.changed = 1
    for i in range(count):
        row = row_of(c, ids[i])
        value = clamp(values[i * stride], column.low, column.high)
        if plain and row != NO_ROW and not c.store.heads[row]:
            column.values[row] = column.bases[row] = value
        elif not (plain and row != NO_ROW and index >> 1 == POSITION and _push_lone_path(c, index, row, value)):
            write_one(c, index, ids[i], value)


@entry
def predict(c: Cursor, ids: Array[i64], count: int, seconds: Array[f64], stride: int, points: Array[f64]) -> None:
    """Fill `points` with where entities will be; NaN for those that are or will be removed."""
    columns = c.store.columns
    for i in range(count):
        row, x, y = row_of(c, ids[i]), NAN, NAN
        if row != NO_ROW:
            visit(c, row)
            ahead = seconds[i * stride] - c.ago
            if leader_of(c, row):
                c.state.stamp += 1
                pose = locate(c, row, -ahead)
                x, y = pose.x, pose.y
            else:
                look_ahead(c, row, ahead)
                x, y = _resting_value(columns[0], c.row), _resting_value(columns[1], c.row)
                stop_looking(c)
        points[2 * i], points[2 * i + 1] = x, y
