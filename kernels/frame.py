"""One step of a world: clocks, then each chunk by whichever thread claims it, then the bookkeeping."""

from shoal.kernels.compiler import entry, inline, kernel, parallel_entry
from shoal.kernels.following import leader_of, locate, place_followers, turn_of
from shoal.kernels.interpreter import advance, tidy
from shoal.kernels.intrinsics import atomic_add, atomic_get, atomic_set, copy, top_bit
from shoal.kernels.lanes import WIDTH, least, traced
from shoal.kernels.layout import (
    ANGLE,
    CHUNK,
    EMITTED,
    FACE,
    MULTIPLIES,
    NO_TARGET,
    POSITION,
    REACHED,
    REMOVED,
    ROW_MASK,
    WAITING,
    Crew,
    Cursor,
    Event,
    Pool,
)
from shoal.kernels.maths import INF, lesser, turned
from shoal.kernels.memory import Array, address, doubles, f64, longs
from shoal.kernels.passes import clear_sums, draw_pool, store_sums
from shoal.kernels.pools import leaf_at, visit
from shoal.kernels.vectors import resize

_EVENT_SIZE = Event.layout.size
_BOUNDARY_LOAD = 30
"""A boundary costs about as much as this many leaves in the passes."""


@traced
def _soonest(due: Array[f64]) -> float:
    return least(due.shifted(width=WIDTH)[0])  # type: ignore[attr-defined, return-value]


@inline
def _list_due(c: Cursor, pool: Pool, now: float) -> None:
    """Add the rows of a pool's due leaves to `c.rows`, and find when the rest are due."""
    earliest, rows = INF, c.rows
    if rows.count < c.listed + pool.count:
        resize(rows, c.listed + pool.count)
    for first in range(0, pool.count, WIDTH):
        soonest = _soonest(doubles(pool.due.data, 8 * first))
        if soonest > now:
            earliest = lesser(earliest, soonest)
            continue
        for slot in range(first, first + WIDTH if first + WIDTH < pool.count else pool.count):
            if pool.due[slot] <= now:
                rows[c.listed] = leaf_at(pool, slot)[0].row
                c.listed += 1
            else:
                earliest = lesser(earliest, pool.due[slot])
    pool.earliest = earliest


@kernel
def _cross_boundaries(c: Cursor) -> None:
    chunk = c.chunk
    c.listed = 0
    for index in range(chunk.pools.count):
        pool = chunk.pools[index]
        clock = c.state.clocks[pool.clock]
        if pool.earliest <= clock.now + REACHED and clock.rate > 0.0:
            _list_due(c, pool, clock.now + REACHED)
    for i in range(c.listed):
        row = chunk.first + c.rows[i]
        if c.store.phases[row] != WAITING and c.store.heads[row]:
            visit(c, row)
            advance(c)
            tidy(c, False)


@inline
def _mark_changed(c: Cursor, target: int) -> None:
    columns = c.store.columns[2 * target]
    if not columns.changed or not columns[1].changed:
        columns.changed = columns[1].changed = 1


@kernel
def _draw_chunk(c: Cursor) -> int:
    """Bring the values of every running leaf's target up to date. Gives how many leaves that took."""
    chunk, clocks, pools = c.chunk, c.state.clocks, c.chunk.pools
    running = multiplied = load = 0
    for index in range(pools.count):
        pool = pools[index]
        if pool.count and pool.target != NO_TARGET:
            running |= (clocks[pool.clock].rate > 0.0) << pool.target
            multiplied |= (pool.kind.flags & MULTIPLIES != 0) << pool.target
    rotating = running >> ANGLE & 1  # then facing must override it, even where the path is frozen
    running |= rotating << POSITION
    rows = CHUNK if c.state.top - chunk.first > CHUNK else c.state.top - chunk.first
    while running:
        target = top_bit(running)
        running ^= 1 << target
        summing = chunk.overlaps[target] > 0 or multiplied >> target & 1 != 0
        if summing:
            clear_sums(c, rows)
        for index in range(pools.count):
            pool = pools[index]
            if pool.count and pool.target == target:
                faces = pool.kind.flags & FACE != 0
                moves = clocks[pool.clock].rate > 0.0 or (faces and rotating != 0)
                if moves or summing:
                    draw_pool(c, pool, summing, moves)
                    load += pool.count
                if moves:
                    _mark_changed(c, target)
                    _mark_changed(c, ANGLE if faces else target)
        if summing:
            store_sums(c, target, rows)
    if c.doubts.count:
        for i in range(c.doubts.count - 1, -1, -1):
            doubt = c.doubts[i]
            c.store.columns[0].values[doubt.row], c.store.columns[1].values[doubt.row] = doubt.x, doubt.y
        for i in range(c.doubts.count):
            visit(c, c.doubts[i].row)
            c.dirty = 1 << POSITION
            tidy(c, True)
        resize(c.doubts, 0)
    return load


@parallel_entry
def work(c: Cursor, crew: Crew) -> None:
    """Claim and step chunks until none are left. A thread that comes late touches only `crew`."""
    counters = longs(crew, 0)
    while True:
        left = atomic_add(counters, -1)
        if left <= 0:
            return
        c.state, c.store, c.waits = crew.state, crew.store, crew.waits
        c.job.finite = c.state.finite
        c.chunk = c.state.chunks[c.state.chunks.count - left]
        c.log = c.chunk.log
        _cross_boundaries(c)
        load = _BOUNDARY_LOAD * c.listed + _draw_chunk(c)
        atomic_add(longs(counters, 16), load)
        atomic_add(longs(counters, 8), -1)


@entry
def abandon_chunk(crew: Crew) -> None:
    """Count the chunk of a thread that ran out of memory as finished, so that the step can end."""
    atomic_add(longs(crew, 8), -1)


@kernel
def sweep(c: Cursor, moved: bool) -> int:
    """After a step or a command: place followers, free the rows of the removed, and count the events."""
    state, events = c.state, c.state.log.events
    if state.followers.count:
        for i in range(state.swept, events.count):
            event = events[i]
            row = event.entity & ROW_MASK
            if event.what == EMITTED or event.what == REMOVED:  # noqa: SIM109
                moved |= event.what == REMOVED and (state.rides[row].leads or state.rides[row].listed) != 0
                if leader_of(c, row):
                    state.stamp += 1
                    leader = locate(c, leader_of(c, row) & ROW_MASK, event.ago)
                    x, y = turned(event.x, event.y, turn_of(c, state.rides[row], 0))
                    event.x, event.y = leader.x + x, leader.y + y
        if moved:
            place_followers(c)
    for i in range(state.swept, events.count):
        if events[i].what == REMOVED:
            row = events[i].entity & ROW_MASK
            resize(state.free, state.free.count + 1)
            state.free[state.free.count - 1] = row
            state.alive -= 1
            c.store.phases[row] = 0
            if state.rides.count:
                state.rides[row].leader = state.rides[row].leads = state.rides[row].faced = 0
    state.swept = events.count
    return events.count


@parallel_entry
def step(c: Cursor, crew: Crew, dt: float) -> int:
    """Advance a world, with any threads that call `work` meanwhile. Gives the number of events."""
    state = c.state
    for i in range(state.clocks.count):
        clock = state.clocks[i]
        clock.rate = clock.next_rate
        if clock.rate > 0.0:
            gain = dt * clock.rate + clock.carry
            now = clock.now + gain
            clock.now, clock.carry = now, gain - (now - clock.now)
    state.runaway = crew.load = 0
    crew.unfinished = state.chunks.count
    atomic_set(longs(crew, 0), state.chunks.count)
    work(c, crew)
    while atomic_get(longs(crew, 8)) > 0:
        pass
    state.load = crew.load
    c.log, events = state.log, state.log.events
    for i in range(state.chunks.count):
        theirs, before = state.chunks[i].log.events, events.count
        if theirs.count:
            resize(events, before + theirs.count)
            copy(address(events[before]), address(theirs.data), theirs.count * _EVENT_SIZE)
            resize(theirs, 0)
    return sweep(c, True)


@entry
def take_events(c: Cursor, events: Event) -> None:
    """Move the world's events into a buffer."""
    log = c.state.log.events
    copy(address(events), address(log.data), log.count * _EVENT_SIZE)
    resize(log, 0)
    c.state.swept = 0
