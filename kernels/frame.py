"""One step of a world: clocks, then each chunk by whichever thread claims it, then the bookkeeping."""

from shoal.kernels.boundaries import cross_boundaries
from shoal.kernels.compiler import entry, inline, kernel, parallel_entry
from shoal.kernels.drawing import draw_chunk
from shoal.kernels.following import leader_of, locate, place_followers, turn_of
from shoal.kernels.intrinsics import atomic_add, atomic_get, atomic_set, copy
from shoal.kernels.layout import (
    EMITTED,
    LAST,
    LOAD,
    PATIENCE,
    RELEASED,
    REMOVED,
    UNCLAIMED,
    UNFINISHED,
    WATCHING,
    WORLD_CLOCK,
    Crew,
    Cursor,
    Event,
)
from shoal.kernels.maths import turned
from shoal.kernels.memory import Array, address, i64, longs
from shoal.kernels.packing import is_thin, pack
from shoal.kernels.rows import free_row
from shoal.kernels.vectors import resize

LEAST_SHARED = 6_000
"""Below this many running leaves a step is never shared between threads."""
_EVENT_SIZE = Event.layout.size
_BOUNDARY_LOAD = 30
"""A boundary costs about as much as this many leaves in the passes."""


@inline
def _counter(crew: Crew, which: int) -> Array[i64]:
    return longs(crew.counters, 8 * which)


@kernel
def _step_chunk(c: Cursor, index: int) -> int:
    c.chunk = c.state.chunks[index]
    c.log = c.chunk.log
    return _BOUNDARY_LOAD * cross_boundaries(c) + draw_chunk(c)


@parallel_entry
def assist(c: Cursor, crew: Crew) -> None:
    """Step chunks from the last down, until the crew's PATIENCE of looks have found no step.

    The stepping thread works from the first up, so each core keeps its chunks in its own cache. A helper
    that comes late touches nothing but `crew`.
    """
    atomic_add(_counter(crew, WATCHING), 1)
    patience = crew.counters[PATIENCE]
    while patience:
        patience -= 1
        if atomic_get(_counter(crew, UNCLAIMED)) > 0 and atomic_add(_counter(crew, UNCLAIMED), -1) > 0:
            c.state, c.store, c.waits = crew.state, crew.store, crew.waits
            c.job.finite = c.state.finite
            atomic_add(_counter(crew, LOAD), _step_chunk(c, atomic_add(_counter(crew, LAST), -1)))
            atomic_add(_counter(crew, UNFINISHED), -1)
            patience = crew.counters[PATIENCE]
    atomic_add(_counter(crew, WATCHING), -1)


@entry
def abandon_chunk(crew: Crew) -> None:
    """Count the chunk of a helper that ran out of memory as finished, so that the step can end."""
    atomic_add(_counter(crew, UNFINISHED), -1)


@inline
def _step_chunks(c: Cursor, crew: Crew) -> int:
    count, load, index = c.state.chunks.count, 0, 0
    if count == 1 or c.state.load < LEAST_SHARED:
        for index in range(count):
            if c.state.chunks[index].pools.count:
                load += _step_chunk(c, index)
        return load
    crew.counters[UNFINISHED], crew.counters[LAST], crew.counters[LOAD] = count, count - 1, 0
    atomic_set(_counter(crew, UNCLAIMED), count)
    while atomic_add(_counter(crew, UNCLAIMED), -1) > 0:
        load += _step_chunk(c, index)
        index += 1
    while atomic_get(_counter(crew, UNFINISHED)) > index:
        pass
    return load + crew.counters[LOAD]


@kernel
def sweep(c: Cursor, moved: bool) -> int:
    """After a step or a command: place followers, free the rows of the removed, and count the events."""
    state, events = c.state, c.state.log.events
    if state.followers.count:
        for i in range(state.swept, events.count):
            event = events[i]
            row = event.row
            if event.what == EMITTED or event.what == REMOVED:
                moved |= event.what == REMOVED and (state.rides[row].leads or state.rides[row].listed) != 0
                if leader_of(c, row):
                    state.stamp += 1
                    leader = locate(c, leader_of(c, row) - 1, event.ago)
                    x, y = turned(event.x, event.y, turn_of(c, state.rides[row], 0))
                    event.x, event.y = leader.x + x, leader.y + y
        if moved:
            place_followers(c)
    for i in range(state.swept, events.count):
        if events[i].what == REMOVED:
            row = events[i].row
            free_row(c, row)
            c.store.phases[row] = 0
            if state.rides.count:
                state.rides[row].leader = state.rides[row].leads = state.rides[row].faced = 0
    state.swept = events.count
    return events.count


@entry
def step(c: Cursor, crew: Crew, dt: float) -> int:
    """Advance a world. Gives the number of events."""
    state = c.state
    if is_thin(c):
        pack(c)
    for i in range(WORLD_CLOCK, state.clocks.count):
        clock = state.clocks[i]
        clock.rate = clock.next_rate
        if clock.rate > 0.0:
            gain = dt * clock.rate + clock.carry
            now = clock.now + gain
            clock.now, clock.carry = now, gain - (now - clock.now)
    state.runaway = 0
    state.drawing += 1
    state.load = _step_chunks(c, crew)
    c.log, events = state.log, state.log.events
    for i in range(state.chunks.count):
        theirs, before = state.chunks[i].log.events, events.count
        if theirs.count:
            resize(events, before + theirs.count)
            copy(address(events[before]), address(theirs.data), theirs.count * _EVENT_SIZE)
            resize(theirs, 0)
    heard = sweep(c, True)
    state.drawing += 1
    return heard


@parallel_entry
def step_in_company(c: Cursor, crew: Crew, dt: float) -> int:
    """`step`, letting other threads run, and `assist`. For a short step, getting the GIL back could take longer."""
    return step(c, crew, dt)


@entry
def take_events(c: Cursor, events: Event, ends: Array[i64]) -> None:
    """Move the world's events into a buffer, sorted by what they are. `ends`, all 0, gets where each sort ends."""
    log, total = c.state.log.events, 0
    for i in range(log.count):
        ends[log[i].what] += 1
    for what in range(RELEASED + 1):
        total, ends[what] = total + ends[what], total
    for i in range(log.count):
        copy(address(events[ends[log[i].what]]), address(log[i]), _EVENT_SIZE)
        ends[log[i].what] += 1
    resize(log, 0)
    c.state.swept = 0
