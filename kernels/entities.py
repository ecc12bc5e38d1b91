"""Spawning, removing and cloning entities."""

from shoal.kernels.copies import copy_entity
from shoal.kernels.errands import end_errand, run_errand
from shoal.kernels.following import enlist, locate_their_leaders
from shoal.kernels.frame import sweep
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.structs import Array, f64, i64
from shoal.kernels.layout import (
    IN_FOCUS,
    REMOVING,
    ROW_BITS,
    ROW_MASK,
    SETTLED,
    Cursor,
)
from shoal.kernels.pools import add_chunks, visit
from shoal.kernels.rides import leader_of
from shoal.kernels.rows import NO_ROW, free_row, row_of, take_free_row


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
    locate_their_leaders(c, ids, count)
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
            ride.crossed = model.crossed
            enlist(c, row)
