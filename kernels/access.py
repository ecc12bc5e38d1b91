"""Reading and writing entities' columns. Each command takes ids, and passes over those that are dead."""

from shoal.kernels.bases import anchor
from shoal.kernels.coasting import stop_coasting
from shoal.kernels.copies import look_ahead, stop_looking
from shoal.kernels.following import place_followers, show_follower
from shoal.kernels.foresight import foresee
from shoal.kernels.interpreter import tidy
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.intrinsics import as_single
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, at, f64, i64
from shoal.kernels.layout import (
    ANGLE,
    BIGGEST,
    CHUNK_BITS,
    FORWARD,
    POSITION,
    SCALE,
    WAITING,
    Column,
    Cursor,
    Leaf,
    Run,
)
from shoal.kernels.math.elementary import NAN, clamp, turned
from shoal.kernels.pools import fibers_of, leaf_at, visit
from shoal.kernels.probes import probe, put, shown
from shoal.kernels.rides import leader_of, note_move, turn_of
from shoal.kernels.rows import NO_ROW, row_of

COARSE = 65536.0
"""Above this a moving value is read by a probe, as float32 can no longer resolve a hundredth."""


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
        dx, dy = turned(dx, dy, -turn_of(ride, c.state.rides[ride.leader - 1], 0))
        columns[0].bases[row] += dx
        columns[1].bases[row] += dy
        visit(c, row)
        anchor(c, 1 << POSITION)


@inline
def _is_nudge(column: Column, row: int, before: float, value: float) -> bool:
    """Whether a write to a moving position can be taken against what was shown. Then `x += 1` always adds exactly 1."""
    return 0.5 * abs(before) <= abs(value) < COARSE and before != column.bases[row]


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
    elif target == POSITION and _push_lone_path(c, index, row, value):
        column.changed = 1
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


@entry
def try_writing(c: Cursor, index: int, entity: int, value: float) -> bool:
    """`write_one` of a value that is yet to be checked. False if it is unsound."""
    if abs(value) <= BIGGEST:
        write_one(c, index, entity, value)
    return abs(value) <= BIGGEST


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
                x, y = foresee(c, row, -ahead)
            else:
                look_ahead(c, row, ahead)
                if c.store.ids[c.row]:
                    x, y = _resting_value(columns[0], c.row), _resting_value(columns[1], c.row)
                stop_looking(c)
        points[2 * i], points[2 * i + 1] = x, y
