"""A small world of copies, which can be played into the future without anything happening to the originals."""

from typing import Annotated

from shoal.kernels.commands.following import become_leader
from shoal.kernels.hierarchy.nodes import (
    copy_follower,
    follower_of,
    leader_above,
    leader_in,
    node_of,
    pop_chain,
    push_chain,
)
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, reserve, resize
from shoal.kernels.jit.intrinsics import copy
from shoal.kernels.jit.structs import Inline, Struct, Vec, address, at, doubles, floats, i8, i32, ints, longs, octets
from shoal.kernels.limits import MOST_PASSES
from shoal.kernels.storage.entities import column_count, copy_row, empty_row
from shoal.kernels.storage.records import CHUNK_BITS, CONFINED, FREE, LEADS, NODE, ROW_BITS, Clock, Store
from shoal.kernels.storage.rows import move_to
from shoal.kernels.storage.run_copies import copy_runs
from shoal.kernels.timeline.queue import enqueue_afresh
from shoal.kernels.timeline.records import PREDICTING
from shoal.kernels.world import Cursor, State

_CLOCK_SIZE = Clock.layout.size
_STORE_SIZE = Store.layout.size


class Sandbox(Struct):
    cursor: Annotated[Cursor, Inline()]
    state: Annotated[State, Inline()]
    store: Annotated[Store, Inline()]
    arrays: Vec[i8]  # what the store points at
    leaders: Vec[i32]  # by a leader's slot in the real world: one more than the row of its copy, or 0
    copies: Vec[i32]  # for the caller to note rows in


@inline
def sandbox_of(c: Cursor) -> Sandbox:
    return at(Sandbox, c.sandbox, 0)


@kernel
def open_sandbox(c: Cursor, count: int, with_leaders: bool) -> Cursor:
    """A cursor on an empty world with room for so many copies, and perhaps for their leaders too."""
    sandbox, leaders = sandbox_of(c), c.state.hierarchy.leaders.count if with_leaders else 0
    s, store, rows = sandbox.cursor, sandbox.store, count + leaders + 7 & -8
    s.state, s.store, s.log, s.waits, s.block.finite = sandbox.state, store, sandbox.state.log, c.waits, c.block.finite
    s.state.timeline.mode, s.state.hierarchy.inherited = PREDICTING, c.state.hierarchy.inherited
    resize(s.state.clocks, c.state.clocks.count)
    copy(address(s.state.clocks.data), address(c.state.clocks.data), c.state.clocks.count * _CLOCK_SIZE)
    copy(address(store), address(c.store), _STORE_SIZE)
    sandbox.leaders.count = sandbox.copies.count = store.reports_removals = 0
    resize(sandbox.leaders, leaders)
    reserve(sandbox.arrays, rows * (13 + 8 * store.word_count + 12 * column_count(c)))
    place = address(sandbox.arrays.data)
    store.ids, store.heads, store.flags = longs(place, 0), ints(place, 8 * rows), octets(place, 12 * rows)
    place += 13 * rows
    for index in range(store.word_count):
        if store.words[index].values:
            store.words[index].values, place = longs(place, 0), place + 8 * rows
    for index in range(column_count(c)):
        column = store.columns[index]
        if column.values:
            column.bases, column.values, place = doubles(place, 0), floats(place, 8 * rows), place + 12 * rows
    return s


@kernel
def _copy_one(s: Cursor, c: Cursor, source: int) -> int:
    """Copy an entity whose leader, if it has one, has been copied."""
    row, chunks, leaders = s.state.rows.top, s.state.chunks, sandbox_of(c).leaders
    if row >> CHUNK_BITS == chunks.count:
        index = push(chunks)
        chunks[index].first = row
    s.state.rows.top += 1
    s.store.ids[row], s.store.heads[row] = (row + 1) << ROW_BITS | row, 0
    if s.store.words[NODE].values:
        s.store.words[NODE].values[row] = 0
    move_to(s, row)
    copy_row(s, c, source, FREE | CONFINED)
    follower = follower_of(c, source)
    if follower:
        copy_follower(s, row, become_leader(s, leaders[follower.leader] - 1), follower)
        move_to(s, row)
    copy_runs(s, c.state.chunks[source >> CHUNK_BITS], c.store.heads[source])
    if leaders.count and c.store.flags[source] & LEADS:
        leaders[node_of(c, source).leader] = row + 1
    return row


@kernel
def copy_in(s: Cursor, c: Cursor, source: int) -> int:
    """Copy an entity into the sandbox, with the leaders above it, and give its row there."""
    leaders, slot = sandbox_of(c).leaders, leader_above(c, source)
    if leaders.count and c.store.flags[source] & LEADS and leaders[node_of(c, source).leader]:
        return leaders[node_of(c, source).leader] - 1
    while slot and not leaders[slot]:
        push_chain(c, slot)
        slot = leader_above(c, leader_in(c, slot).row)
    while c.hierarchy.chain.count:
        _copy_one(s, c, leader_in(c, pop_chain(c)).row)
    return _copy_one(s, c, source)


@kernel
def set_off(s: Cursor, end: float) -> None:
    """Ready the copies to be played up to some moment, by `play_in_order` and `catch_up`."""
    s.state.time, s.state.timeline.shared_budget, s.state.timeline.has_runaway = end, MOST_PASSES, 0
    s.state.hierarchy.version += 1
    for row in range(s.state.rows.top):
        move_to(s, row)
        enqueue_afresh(s, MOST_PASSES)


@kernel
def empty_sandbox(s: Cursor) -> None:
    """Drop all the copies."""
    state, tree = s.state, s.state.hierarchy
    for row in range(state.rows.top):
        if s.store.ids[row]:
            move_to(s, row)
            empty_row(s)
    state.rows.top = state.timeline.queue.count = state.timeline.observers = 0
    state.log.vacated.count = state.log.faults.count = state.log.ended.count = 0
    tree.followers.count = tree.leaders.count = tree.free_follower = tree.free_leader = tree.follower_count = 0
