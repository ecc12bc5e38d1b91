"""Playing riders across boundaries: on one thread, leaders first, as a follower needs to know where its leader was.

A leader's callback may change its course, so its followers are *blocked* at that moment until the callback has run.
"""

from shoal.kernels.following import detach, release_orphans
from shoal.kernels.interpreter import finish_playing, full_budget, play_on, tidy
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.layout import EMITTED, REMOVED, SETTLED, WAITING, Cursor
from shoal.kernels.math.elementary import INF, lesser
from shoal.kernels.pasts import MOST_STOPS, forget_all, note_leader, remember
from shoal.kernels.pools import visit
from shoal.kernels.poses import locate
from shoal.kernels.rides import carried, is_orphan, leader_of, list_rider
from shoal.kernels.rows import free_row


@kernel
def place_events(c: Cursor) -> None:
    """Turn the offsets in followers' new events into world points."""
    state, events = c.state, c.state.log.events
    state.stamp += state.placed < events.count
    for i in range(state.placed, events.count):
        row, ago = events[i].row, events[i].ago
        if (events[i].what == EMITTED or events[i].what == REMOVED) and leader_of(c, row):
            ride, event = state.rides[row], events[i]
            locate(c, ride.leader - 1, ago)
            event.x, event.y, _, _ = carried(ride, state.rides[ride.leader - 1], 0, event.x, event.y, 0.0, 0.0)
    state.placed = events.count


@inline
def _play_until(c: Cursor, row: int, until: float) -> None:
    """`advance` a rider. A facing follower has its leader located at each boundary, as it may keep a heading."""
    ride, budget, located, stops = c.state.rides[row], full_budget(c), INF, 0
    while True:
        visit(c, row)
        c.until, c.budget = until, budget
        if ride.leader:
            c.located = located
        if not play_on(c):
            return
        located, budget, stops = c.ago, c.budget, stops + 1
        tidy(c, False)
        locate(c, ride.leader - 1, located)
        if ride.leads and stops <= MOST_STOPS:
            remember(c, row, row, located)
            note_leader(c, ride)


@inline
def _block(c: Cursor, row: int) -> None:
    state, ride = c.state, c.state.rides[row]
    blocker, c.store.phases[row], ride.blocked = state.rides[ride.blocker - 1], WAITING, 1
    resize(state.blocks, state.blocks.count + 1)
    block = state.blocks[state.blocks.count - 1]
    block.row, block.blocker, block.next, blocker.blocks = row, ride.blocker - 1, blocker.blocks, state.blocks.count


@kernel
def _play(c: Cursor, row: int) -> None:
    """Play a rider as far as it can go, leaving its leader if that is removed on the way."""
    rides, ride = c.state.rides, c.state.rides[row]
    since, ride.due = ride.crossed if ride.due else INF, 0
    while True:
        orphaned = is_orphan(c, ride)
        if ride.leads:
            remember(c, row, row, since)
        blocked = ride.blocker != 0 and ride.leader != 0 and not orphaned
        until = rides[ride.leader - 1].gone if orphaned else rides[ride.blocker - 1].crossed if blocked else 0.0
        _play_until(c, row, lesser(until, since))
        since = ride.crossed = c.ago
        alive, calls = c.store.ids[row] != 0, c.store.phases[row] == WAITING
        if blocked and alive and not calls:
            _block(c, row)
        finish_playing(c)
        ride.ran_out = ride.leads and not alive
        if ride.leader and (ride.ran_out or (orphaned and alive and not calls)):
            place_events(c)
            detach(c, row, since)
        if calls or not (alive and orphaned):
            return


@inline
def _play_chain(c: Cursor, row: int, seen: int) -> None:
    """Play those of a rider's leaders that need it, from the head of the chain down, and then the rider."""
    rides, phases, below = c.state.rides, c.store.phases, 0
    while row >= 0 and rides[row].drawn != seen:
        rides[row].wanted, below, row = below, row + 1, rides[row].leader - 1
    while below:
        row, ride = below - 1, rides[below - 1]
        below, ride.wanted, ride.drawn = ride.wanted, 0, seen
        ride.blocker = rides[ride.leader - 1].blocker if ride.leader else 0
        if c.store.ids[row] and not phases[row] and (ride.due or is_orphan(c, ride)):
            _play(c, row)
        if phases[row] and not ride.blocked:
            ride.blocker = row + 1
        elif not ride.leader:
            ride.blocker = 0


@kernel
def unblock(c: Cursor, row: int) -> None:
    """Have `play_riders` go on with those that were blocked by an entity's Call."""
    state, ride = c.state, c.state.rides[row]
    while ride.blocks:
        block = state.blocks[ride.blocks - 1]
        ride.blocks = block.next
        if state.rides[block.row].blocked:
            c.store.phases[block.row] = SETTLED
            list_rider(c, state.riders, block.row)


@kernel
def play_riders(c: Cursor) -> None:
    """Play the riders that have been listed."""
    state = c.state
    state.stamp += 1
    seen = -state.stamp
    for i in range(state.riders.count):
        _play_chain(c, state.riders[i], seen)
    resize(state.riders, 0)
    state.stale = 1


@kernel
def forget_step(c: Cursor) -> None:
    """Let go of what was kept for the last step's callbacks."""
    held = c.state.held
    if held.count:
        release_orphans(c)  # a second Ctrl-C may have left some
    for i in range(held.count):
        c.state.rides[held[i]].leads = c.state.rides[held[i]].ran_out = 0
        free_row(c, held[i])
    resize(held, 0)
    for i in range(c.state.blocks.count):
        block = c.state.blocks[i]
        c.state.rides[block.row].blocked = c.state.rides[block.blocker].blocks = 0
    resize(c.state.blocks, 0)
    forget_all(c)
