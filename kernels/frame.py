"""One step of a world: clocks, then each chunk by whichever thread claims it, then the bookkeeping."""

from shoal.kernels.errands import CROWD, LEAST_SHARED, place_crowds, step_chunks
from shoal.kernels.following import place_followers, release_orphans
from shoal.kernels.jit.compiler import entry, inline, kernel, parallel_entry
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import copy
from shoal.kernels.jit.structs import Array, address, i64
from shoal.kernels.layout import RELEASED, REMOVED, WORLD_CLOCK, Cursor, Event
from shoal.kernels.packing import is_thin, pack
from shoal.kernels.riders import forget_step, place_events, play_riders, unblock
from shoal.kernels.rows import free_row

_EVENT_SIZE = Event.layout.size


@inline
def _is_shared(c: Cursor) -> bool:
    return c.state.chunks.count > 1 and c.state.load >= LEAST_SHARED


@inline
def _free(c: Cursor, row: int) -> None:
    """Free a removed entity's row, unless callbacks that come before its end may yet ask where it was."""
    state, c.store.phases[row] = c.state, 0
    if state.rides.count and state.rides[row].ran_out:
        resize(state.held, state.held.count + 1)
        state.held[state.held.count - 1] = row
        return
    free_row(c, row)
    if state.rides.count:
        ride = state.rides[row]
        ride.leader = ride.leads = ride.past = ride.blocked = 0


@kernel
def sweep(c: Cursor, stepped: bool) -> int:
    """After a step or a command: play and place riders, free the rows of the removed, and count the events."""
    state, events, lost = c.state, c.state.log.events, False
    for i in range(state.swept, events.count if state.blocks.count else 0):
        if events[i].what == REMOVED:
            unblock(c, events[i].row)
    if state.riders.count:
        play_riders(c)
    if state.followers.count:
        place_events(c)
        for i in range(state.swept, events.count):
            row = events[i].row
            lost |= events[i].what == REMOVED and (state.rides[row].leads or state.rides[row].listed) != 0
        if lost:
            release_orphans(c)
        if stepped and not lost and state.followers.count >= CROWD:
            place_crowds(c, _is_shared(c))
        elif stepped or lost:
            place_followers(c)
    for i in range(state.swept, events.count):
        if events[i].what == REMOVED:
            _free(c, events[i].row)
    state.swept = state.placed = events.count
    return events.count


@entry
def step(c: Cursor, dt: float) -> int:
    """Advance a world. Gives the number of events."""
    state = c.state
    if state.pasts.count or state.held.count or state.blocks.count:
        forget_step(c)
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
    step_chunks(c, _is_shared(c))
    heard = sweep(c, True)
    state.drawing += 1
    return heard


@parallel_entry
def step_in_company(c: Cursor, dt: float) -> int:
    """`step`, letting other threads run, and `assist`. For a short step, getting the GIL back could take longer."""
    return step(c, dt)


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
    c.state.swept = c.state.placed = 0
