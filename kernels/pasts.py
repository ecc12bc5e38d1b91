"""Leaders as they were earlier in the step.

A probe can look back only as far as an entity's last boundary, but a follower's Emit or Call may come before its
leader's. So a leader is copied to `State.archive` before it is played on, and the copy can be played to any moment.
"""

from shoal.kernels.bases import bases_of
from shoal.kernels.copies import copy_own_runs, copy_runs, play_copy, start_looking
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import copy
from shoal.kernels.jit.structs import address, at
from shoal.kernels.layout import ANGLE, POSITION, TIE, Cursor, Past, Pose, Ride, Run
from shoal.kernels.pools import release_chunk, visit
from shoal.kernels.runs import drop_runs, halt_as_shown, let_go

_PAST_SIZE, _POSE_SIZE = Past.layout.size, Pose.layout.size
MOST_STOPS = 4096
"""A facing follower that leads is remembered at so many boundaries at most. After that, copies guess its headings."""
_LONG_WAY = 64
"""A copy that has been played through so many boundaries is kept, so that later moments can start from it."""


@inline
def past_at(c: Cursor, ride: Ride, ago: float) -> Past:
    """The copy of a rider from which to reach a moment; null if the entity itself serves."""
    index = ride.past
    while index and c.state.pasts[index - 1].since < ago - TIE:
        index = c.state.pasts[index - 1].earlier
    if index and (ago > ride.crossed + TIE or index >= c.state.foreseen > 0):
        return c.state.pasts[index - 1]
    return at(Past, 0, 0)


@inline
def leader_at(c: Cursor, ride: Ride, ago: float) -> int:
    """`leader_of` at a moment."""
    past = past_at(c, ride, ago) if ride.past else at(Past, 0, 0)
    return past.leader if past else ride.leader


@kernel
def _keep(c: Cursor, past: Past, source: int, since: float) -> None:
    state, heads, spare = c.state, c.store.heads, c.store.capacity
    visit(c, source)
    chunk, head, looking = c.chunk, heads[source], heads[spare]
    past.since, past.angle, (past.x, past.y) = since, bases_of(c, ANGLE)[0], bases_of(c, POSITION)
    c.chunk, c.row, state.archive.first, heads[spare] = state.archive, spare, spare, 0
    copy_runs(c, chunk, head)
    past.head, heads[spare] = heads[spare], looking


@kernel
def remember(c: Cursor, row: int, source: int, since: float) -> None:
    """Keep a copy of a rider, or of its copy in the spare row, as its past from a moment on."""
    pasts, ride = c.state.pasts, c.state.rides[row]
    resize(pasts, pasts.count + 1)
    past = pasts[pasts.count - 1]
    past.row, past.earlier, ride.past = row, ride.past, pasts.count
    past.leader = ride.leader if c.state.rides[source].leader else 0
    _keep(c, past, source, since)


@inline
def note_leader(c: Cursor, ride: Ride) -> None:
    """Add to a follower's newest past its located leader's pose, for the heading that it is about to keep."""
    past, leader = c.state.pasts[ride.past - 1], c.state.rides[ride.leader - 1]
    copy(address(past.pose), address(leader.poses), _POSE_SIZE)
    past.spin = leader.spin


@inline
def _take_up(c: Cursor, past: Past) -> None:
    """Give the spare row what a past has. Its ride stands in for its leader's too."""
    columns, spare, ride = c.store.columns, c.row, c.state.rides[c.row]
    columns[0].values[spare] = columns[0].bases[spare] = past.x
    columns[1].values[spare] = columns[1].bases[spare] = past.y
    columns[2 * ANGLE].bases[spare] = past.angle
    ride.leader, ride.spin = spare + 1 if past.leader else 0, past.spin
    copy(address(ride.poses), address(past.pose), _POSE_SIZE)
    copy_runs(c, c.state.archive, past.head)


@kernel
def look_at(c: Cursor, row: int, ago: float, located: float) -> bool:
    """`look_ahead` for a rider, to any moment of the step or after it. See `play_on` for the rest."""
    state, spare, past = c.state, c.store.capacity, past_at(c, c.state.rides[row], ago)
    start_looking(c, row)
    if past:
        _take_up(c, past)
    else:
        copy_own_runs(c, row)
    stopped = play_copy(c, ago, located)
    if past and c.played > _LONG_WAY and c.store.ids[spare] and not state.foreseen:
        resize(state.pasts, state.pasts.count + 1)
        past = past_at(c, state.rides[row], ago)
        copy(address(state.pasts[state.pasts.count - 1]), address(past), _PAST_SIZE)
        past.earlier = state.pasts.count
        _keep(c, past, spare, ago)
        visit(c, spare)
    return stopped


@kernel
def forget_newest(c: Cursor) -> None:
    """Drop the copy that was last remembered."""
    pasts = c.state.pasts
    past = pasts[pasts.count - 1]
    visit(c, c.store.capacity)
    c.chunk, c.store.heads[c.row], c.state.rides[past.row].past = c.state.archive, past.head, past.earlier
    halt_as_shown(c, False)
    drop_runs(c)
    resize(pasts, pasts.count - 1)


@kernel
def forget_all(c: Cursor) -> None:
    """Drop every copy, without looking at their leaves, whose kinds may be another process's."""
    state = c.state
    for i in range(state.pasts.count):
        offset, state.rides[state.pasts[i].row].past = state.pasts[i].head, 0
        while offset:
            run = at(Run, state.archive.runs.bytes.data, offset)
            offset = run.next
            let_go(c, run.batch)
    resize(state.pasts, 0)
    release_chunk(state.archive)
