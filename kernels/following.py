"""Taking and leaving leaders, and showing followers where theirs have carried them."""

from shoal.kernels.bases import anchor
from shoal.kernels.interpreter import tidy
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.structs import Array, i64
from shoal.kernels.layout import ANGLE, CHUNK_BITS, POSITION, REACHED, Cursor
from shoal.kernels.math.elementary import greater, turned
from shoal.kernels.pools import visit
from shoal.kernels.poses import locate, show_pose
from shoal.kernels.rides import is_orphan, leader_of, present, turn_of
from shoal.kernels.rows import NO_ROW, row_of


@kernel
def parting(c: Cursor, row: int, ago: float) -> tuple[float, float, float]:
    """What a follower's leader adds to its x, y and angle at a moment."""
    ride = c.state.rides[row]
    leader = c.state.rides[ride.leader - 1]
    pose = locate(c, row, ago)
    dx, dy, turn = pose.x - leader.poses.x, pose.y - leader.poses.y, turn_of(ride, leader, 0)
    own_x, own_y = turned(dx, dy, -turn)
    return leader.poses.x + (dx - own_x), leader.poses.y + (dy - own_y), turn


@inline
def fold(c: Cursor, dx: float, dy: float, turn: float) -> None:
    """Have the cursor's entity keep its `parting` in place of its leader."""
    columns, row = c.store.columns, c.row
    columns[0].bases[row] += dx
    columns[1].bases[row] += dy
    columns[2 * ANGLE].bases[row] += turn
    c.state.rides[row].leader = 0


@kernel
def detach(c: Cursor, row: int, ago: float) -> None:
    """End a row's following, leaving it where it was at a moment."""
    dx, dy, turn = parting(c, row, ago)
    visit(c, row)
    fold(c, dx, dy, turn)
    if c.store.ids[row]:
        show_pose(c, row, c.state.rides[row].poses)
        c.dirty = 1 << POSITION | 1 << ANGLE
        tidy(c, True)


@inline
def _leave(c: Cursor, row: int, ago: float) -> None:
    """`detach` on a command, after which the entity's pasts would name a leader that it no longer has."""
    detach(c, row, ago)
    c.state.rides[row].past = 0


@kernel
def release_orphans(c: Cursor) -> None:
    """Detach those whose leaders have been removed, unless they stand at a Call that comes no later."""
    c.state.stamp += 1
    for i in range(c.state.followers.count):
        row = c.state.followers[i]
        ride = c.state.rides[row]
        if is_orphan(c, ride) and c.store.ids[row]:
            leader = c.state.rides[ride.leader - 1]
            if not (leader.ran_out and c.store.phases[row] and ride.crossed > leader.gone - 2 * REACHED):
                _leave(c, row, greater(leader.gone, present(c, row)))


@inline
def locate_their_leaders(c: Cursor, ids: Array[i64], count: int) -> None:
    """Before a command that may end followers' facing paths, whose last headings depend on their leaders."""
    c.state.stamp += 1
    for i in range(count if c.state.followers.count else 0):
        row = row_of(c, ids[i])
        if row != NO_ROW and leader_of(c, row):
            locate(c, leader_of(c, row) - 1, present(c, row))


@kernel
def place_rest(c: Cursor) -> None:
    """`place_followers`, using the poses that have the present stamp."""
    state, followers, kept = c.state, c.state.followers, 0
    for i in range(state.chunks.count):
        state.chunks[i].followers = 0
    for i in range(followers.count):
        row = followers[i]
        ride = state.rides[row]
        ride.listed = ride.leader != 0 and c.store.ids[row] != 0
        if ride.listed:
            show_pose(c, row, locate(c, row, present(c, row)))
            state.chunks[row >> CHUNK_BITS].followers += 1
            followers[kept] = row
            kept += 1
    resize(followers, kept)


@entry
def place_followers(c: Cursor) -> None:
    """Show every follower where it now is."""
    c.state.stale = 0
    c.state.stamp += 1
    place_rest(c)


@kernel
def show_follower(c: Cursor, row: int) -> None:
    """Place one follower, at its own present."""
    c.state.stamp += 1
    show_pose(c, row, locate(c, row, present(c, row)))


@kernel
def enlist(c: Cursor, row: int) -> None:
    """Have `place_followers` see to a row."""
    followers = c.state.followers
    if not c.state.rides[row].listed:
        c.state.rides[row].listed = 1
        resize(followers, followers.count + 1)
        followers[followers.count - 1] = row


@kernel
def _makes_cycle(c: Cursor, rows: Array[i64], count: int, leaders: Array[i64], stride: int) -> bool:
    state, rides, cycle = c.state, c.state.rides, False
    for i in range(count):
        if rows[i] != NO_ROW and rides[rows[i]].wanted <= 0:  # a row that is there twice takes its first leader
            rides[rows[i]].wanted = leaders[i * stride] + 1 if leaders[i * stride] != NO_ROW else -1
    unseen = state.stamp
    for i in range(count):
        state.stamp += 1
        row = rows[i]
        while row >= 0 and rides[row].stamp <= unseen:
            ride = rides[row]
            ride.stamp = state.stamp
            row = (ride.wanted or ride.leader) - 1
        cycle |= row >= 0 and rides[row].stamp == state.stamp
    for i in range(count):
        if rows[i] != NO_ROW:
            rides[rows[i]].wanted = 0
    return cycle


@entry
def follow(c: Cursor, rows: Array[i64], count: int, leaders: Array[i64], stride: int, turns: bool) -> bool:
    """Put rows on leaders' rows, or on none for NO_ROW. False, changing nothing, for a cycle."""
    state, columns = c.state, c.store.columns
    if state.rides.count == 0:
        resize(state.rides, c.store.capacity + 1)
    rides = state.rides
    if _makes_cycle(c, rows, count, leaders, stride):
        return False
    state.stamp += 1
    for i in range(count):
        if rows[i] != NO_ROW:
            if leader_of(c, rows[i]):
                _leave(c, rows[i], present(c, rows[i]))
            if leaders[i * stride] != NO_ROW:
                rides[leaders[i * stride]].leads = 1
    state.stamp += 1
    for i in range(count):
        row, leader = rows[i], leaders[i * stride]
        if row != NO_ROW and leader != NO_ROW and not rides[row].leader:
            ride, pose = rides[row], locate(c, leader, present(c, row))
            columns[0].bases[row] -= pose.x
            columns[1].bases[row] -= pose.y
            visit(c, row)
            anchor(c, 1 << POSITION)
            ride.leader, ride.turns, ride.stamp, ride.past = leader + 1, turns, 0, 0
            ride.rest, ride.rest_sin, ride.rest_cos = pose.angle, pose.sin, pose.cos
            enlist(c, row)
    state.stale = 1
    return True
