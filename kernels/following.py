"""Followers. A follower's own columns are offsets from its leader; what it shows is placed here."""

from shoal.kernels.bases import anchor, bases_of
from shoal.kernels.compiler import entry, inline, kernel
from shoal.kernels.copies import look_ahead, stop_looking
from shoal.kernels.interpreter import tidy
from shoal.kernels.layout import ANGLE, CHUNK_BITS, FACE, IN_FOCUS, POSITION, WAITING, Cursor, Pose, Ride
from shoal.kernels.maths import TAU, direction, greater, turned, wrapped
from shoal.kernels.memory import Array, i64
from shoal.kernels.pools import is_riding, visit
from shoal.kernels.probes import CUSP, facing, probe, put, travel_direction
from shoal.kernels.rows import NO_ROW
from shoal.kernels.stores import sureness
from shoal.kernels.vectors import resize

_INSTANT = 1e-6
"""The time over which a leader's rate of turn is measured."""
_IN_DOUBT = -1


@inline
def leader_of(c: Cursor, row: int) -> int:
    """One more than the row of a row's leader; 0 if it has none."""
    return c.state.rides[row].leader if c.state.rides.count else 0


@inline
def note_move(c: Cursor, row: int) -> None:
    """Have followers placed before the next read, if this entity leads or follows."""
    if c.state.followers.count and is_riding(c, row):
        c.state.stale = 1


@inline
def turn_of(c: Cursor, ride: Ride, instant: int) -> float:
    """How far a located follower's axes are turned."""
    return c.state.rides[ride.leader - 1].poses[instant].angle - ride.rest if ride.turns else 0.0


@kernel
def _find_pose(c: Cursor, ride: Ride, instant: int, drawn: bool) -> int:
    """Work out the pose of the cursor's entity, whose leader's is known. Gives 1 if it faces, and else 0.

    Its own motion comes from the passes if it is `drawn`. Gives _IN_DOUBT if that leaves no sure heading.
    """
    pose, moves = ride.poses[instant], drawn or c.store.heads[c.row] != 0
    x, y, vx, vy, pace, faces = ride.own_x, ride.own_y, ride.own_vx, ride.own_vy, ride.own_pace, ride.own_flags & FACE
    pose.angle = bases_of(c, ANGLE)[0]
    if moves and not (drawn and faces):
        probe(c, ANGLE)
        pose.angle += c.x
    if not drawn:
        (x, y), vx, vy, pace, faces = bases_of(c, POSITION), 0.0, 0.0, 0.0, 0
        if moves:
            probe(c, POSITION)
            x, y, vx, vy, pace, faces = x + c.x, y + c.y, c.vx, c.vy, c.pace, c.flags & FACE
            if c.fault:
                x, y, vx, vy, faces = ride.own_x, ride.own_y, 0.0, 0.0, 0
        if instant == 0 and c.row != c.store.capacity:
            ride.own_x, ride.own_y = x, y
    turn = 0.0
    if ride.leader:
        leader = c.state.rides[ride.leader - 1].poses[instant]
        if ride.turns:
            turn, spin = turn_of(c, ride, instant), c.state.rides[ride.leader - 1].spin
            sin = leader.sin * ride.rest_cos - leader.cos * ride.rest_sin
            cos = leader.cos * ride.rest_cos + leader.sin * ride.rest_sin
            x, y, vx, vy = x * cos + y * sin, y * cos - x * sin, vx * cos + vy * sin, vy * cos - vx * sin
            vx, vy = vx + spin * y, vy - spin * x
        x, y, vx, vy = x + leader.x, y + leader.y, vx + leader.vx, vy + leader.vy
    pose.x, pose.y, pose.vx, pose.vy = x, y, vx, vy
    pose.angle += turn
    if faces:
        if drawn and not sureness(abs(vx) + abs(vy), pace) > 0.0:
            return _IN_DOUBT
        travel = direction(vx, vy) if abs(vx) + abs(vy) > CUSP * pace else travel_direction(c) + turn
        if travel == travel:
            pose.angle = facing(c, travel)
    if ride.leads:
        pose.sin, pose.cos = turned(0.0, 1.0, pose.angle)
    return faces != 0


@kernel
def locate(c: Cursor, row: int, ago: float) -> Pose:
    """A row's pose at a moment, found from the head of its chain down.

    Poses are reused until `state.stamp` changes. A negative `ago` looks ahead.
    """
    rides, stamp = c.state.rides, c.state.stamp
    place = row
    rides[place].below = -1
    while rides[place].stamp != stamp and rides[place].leader and rides[rides[place].leader - 1].stamp != stamp:
        rides[rides[place].leader - 1].below = place
        place = rides[place].leader - 1
    while place >= 0:
        ride = rides[place]
        if ride.stamp != stamp:
            ride.stamp = stamp
            ahead = ago < -1e-6 or (ago == 0.0 and c.store.phases[place] == WAITING)
            if ahead:
                look_ahead(c, place, -ago)
            else:
                visit(c, place)
            c.ago = ago
            drawn = ride.drawn == c.state.drawing != 0 and ago == 0.0 and not (ahead or ride.leads)
            faces = _find_pose(c, ride, 0, drawn)
            if faces == _IN_DOUBT:
                faces = _find_pose(c, ride, 0, False)
            if ride.faced and not faces and ago == 0.0 and not ahead:
                # Its last facing path has ended: keep the heading it showed, not that of its own path.
                angles = c.store.columns[2 * ANGLE]
                angles.bases[place] += angles.values[place] - ride.poses.angle
                ride.poses.angle = angles.values[place]
            if ago == 0.0:
                ride.faced = faces and ride.leader != 0
            if ride.leads:
                c.ago = ago - _INSTANT
                _find_pose(c, ride, 1, False)
                ride.spin = wrapped(ride.poses[1].angle - ride.poses.angle) * (TAU / 360.0 / _INSTANT)
            if ahead:
                stop_looking(c)
        place = ride.below
    return rides[row].poses


@kernel
def show_pose(c: Cursor, row: int, pose: Pose) -> None:
    """Put a follower's pose in its columns."""
    columns = c.store.columns
    if abs(pose.x) + abs(pose.y) < 1e38:
        put(columns[0], row, pose.x)
        put(columns[1], row, pose.y)
    put(columns[2 * ANGLE], row, pose.angle)


@kernel
def _detach(c: Cursor, row: int, ago: float) -> None:
    """End a row's following, leaving it where it is."""
    ride, columns = c.state.rides[row], c.store.columns
    pose = locate(c, row, ago)
    show_pose(c, row, pose)
    columns[0].bases[row] += pose.x - ride.own_x
    columns[1].bases[row] += pose.y - ride.own_y
    columns[2 * ANGLE].bases[row] += turn_of(c, ride, 0)
    ride.own_x, ride.own_y, ride.leader, ride.faced = pose.x, pose.y, 0, 0
    visit(c, row)
    c.dirty = 1 << POSITION | 1 << ANGLE
    tidy(c, True)


@inline
def _present(c: Cursor, row: int) -> float:
    return c.state.focus if c.store.phases[row] == IN_FOCUS else 0.0


@kernel
def place_rest(c: Cursor) -> None:
    """`place_followers`, using the poses that have the present stamp."""
    state, followers, kept = c.state, c.state.followers, 0
    for i in range(state.chunks.count):
        state.chunks[i].followers = 0
    for i in range(followers.count):
        row = followers[i]
        ride, ago = state.rides[row], _present(c, row)
        if ride.leader and c.store.ids[row]:
            state.stamp += ago != 0.0
            if c.store.ids[ride.leader - 1]:
                show_pose(c, row, locate(c, row, ago))
            else:
                gone = greater(state.rides[ride.leader - 1].gone, ago)
                state.stamp += gone != ago
                _detach(c, row, gone)
                state.stamp += gone != ago
            state.stamp += ago != 0.0
        ride.listed = ride.leader != 0 and c.store.ids[row] != 0
        if ride.listed:
            state.chunks[row >> CHUNK_BITS].followers += 1
            followers[kept] = row
            kept += 1
    resize(followers, kept)


@entry
def place_followers(c: Cursor) -> None:
    """Show every follower where it now is, and let go those whose leaders have been removed."""
    c.state.stale = 0
    c.state.stamp += 1
    place_rest(c)


@kernel
def show_follower(c: Cursor, row: int) -> None:
    """Place one follower, at its own present."""
    c.state.stamp += 1
    show_pose(c, row, locate(c, row, _present(c, row)))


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
        if rows[i] != NO_ROW:
            rides[rows[i]].wanted = leaders[i * stride] + 1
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
                _detach(c, rows[i], _present(c, rows[i]))
            if leaders[i * stride] != NO_ROW:
                rides[leaders[i * stride]].leads = 1
    state.stamp += 1
    moment = 0.0
    for i in range(count):
        row, leader = rows[i], leaders[i * stride]
        if row != NO_ROW and leader != NO_ROW and not rides[row].leader:
            state.stamp += moment != _present(c, row)
            moment, ride = _present(c, row), rides[row]
            pose = locate(c, leader, moment)
            columns[0].bases[row] -= pose.x
            columns[1].bases[row] -= pose.y
            visit(c, row)
            anchor(c, 1 << POSITION)
            ride.leader, ride.turns, ride.stamp = leader + 1, turns, 0
            ride.rest, ride.rest_sin, ride.rest_cos = pose.angle, pose.sin, pose.cos
            enlist(c, row)
    state.stale = 1
    return True
