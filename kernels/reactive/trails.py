"""TrailBehind: the trails that leaders leave, and riding along them.

A rider has two tracks, for its position and for its angle. At a tick each is put exactly where it belongs, and set
going to where it will belong at the next if the leader keeps its speed.
"""

from shoal.kernels.dynamics.free import less_forward, local_values
from shoal.kernels.dynamics.walls import brought_inside, travel_between, walls_of
from shoal.kernels.hierarchy.frames import to_local, to_own_axes, to_world
from shoal.kernels.hierarchy.jumps import note_jump, note_own_jump
from shoal.kernels.hierarchy.nodes import follower_of, leader_in
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import fit, push
from shoal.kernels.jit.structs import at
from shoal.kernels.math.elementary import direction, greater, length, wrapped
from shoal.kernels.reactive.courses import begin_again, glide, glide_angle
from shoal.kernels.reactive.reactions import along_world_axes, carried_turn, parameters_of
from shoal.kernels.reactive.records import MOST_FOOTPRINTS, TRAIL, Rider, Targeted, Trail
from shoal.kernels.reactive.targets import other_than_itself, target_at_start
from shoal.kernels.storage.columns import show
from shoal.kernels.storage.pools import is_hole, parameters_in, track_at
from shoal.kernels.storage.records import ANGLE, CONFINED, FOLLOWS, HIDDEN, NO_ROW, POSITION, Pool
from shoal.kernels.storage.rows import has_flag, move_to, row_of
from shoal.kernels.storage.runs import fiber_at, pool_of, run_of
from shoal.kernels.storage.sight import seen_at
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.world import Cursor


@inline
def _forget_old_footprints(trail: Trail) -> None:
    """Drop those that nobody can reach, once they are half of all."""
    prints = trail.footprints
    old = prints.count >> 1
    if old and prints[old].distance < prints[prints.count - 1].distance - trail.reach:
        for i in range(prints.count - old):
            kept = prints[old + i]
            prints[i].x, prints[i].y, prints[i].distance = kept.x, kept.y, kept.distance
        prints.count -= old


@kernel
def _extend(c: Cursor, trail: Trail, x: float, y: float) -> None:
    """The cursor's entity, the trail's leader, is at (x, y)."""
    prints, distance, trail.moment = trail.footprints, 0.0, c.moment
    if prints.count:
        last = prints[prints.count - 1]
        dx, dy = travel_between(walls_of(c), trail.x, trail.y, x, y)
        if not abs(dx) + abs(dy) > 0.0:
            return
        trail.x, trail.y, x, y, distance = x, y, last.x + dx, last.y + dy, last.distance + length(dx, dy)
        if prints.count > 1 and (last.distance - last[-1].distance) * MOST_FOOTPRINTS < 2.0 * trail.reach:
            prints.count -= 1
    else:
        trail.x, trail.y = x, y
    index = push(prints)
    prints[index].x, prints[index].y, prints[index].distance = x, y, distance
    _forget_old_footprints(trail)


@inline
def _measure_reaches(c: Cursor) -> None:
    trails = c.state.ticks.trails
    for i in range(trails.count):
        trails[i].reach = -1.0
    for chunk in range(c.state.chunks.count):
        pools = c.state.chunks[chunk].pools
        for index in range(pools.count):
            for slot in range(pools[index].count if pools[index].behaviour == TRAIL else 0):
                rider = at(Rider, parameters_in(pools[index], slot), 0)
                if not is_hole(pools[index], slot) and rider.trail:
                    trails[rider.trail - 1].reach = greater(trails[rider.trail - 1].reach, rider.back + rider.spacing)


@kernel
def extend_trails(c: Cursor) -> None:
    """At a tick, on one thread: add each leader's place to its trail, and free the trails that nobody rides."""
    _measure_reaches(c)
    trails = c.state.ticks.trails
    for i in range(trails.count):
        trail, row = trails[i], row_of(c, trails[i].leader)
        trail.vx = trail.vy = 0.0
        if trail.reach < 0.0:
            trail.leader = 0
            fit(trail.footprints, 0)
        elif row != NO_ROW:
            visit(c, row, c.state.time)
            pose = world_pose(c)
            trail.vx, trail.vy = pose.vx, pose.vy
            _extend(c, trail, pose.x, pose.y)
    while trails.count and not trails[trails.count - 1].leader:
        trails.count -= 1


@kernel
def _point_at(trail: Trail, rider: Rider, distance: float) -> tuple[float, float]:
    """The point of a trail at some distance from its start.

    Past its end it goes on as the leader does. Before its start, it is the rider's own way there from its home.
    """
    prints, low, high = trail.footprints, 0, trail.footprints.count - 1
    if distance >= prints[high].distance:
        ahead = (distance - prints[high].distance) / greater(length(trail.vx, trail.vy), 1e-300)
        ahead = ahead if trail.vx or trail.vy else 0.0
        return prints[high].x + trail.vx * ahead, prints[high].y + trail.vy * ahead
    if distance < prints[0].distance:
        share = min(1.0, (prints[0].distance - distance) / rider.lead_in) if rider.lead_in > 0.0 else 0.0
        return prints[0].x + (rider.home_x - prints[0].x) * share, prints[0].y + (rider.home_y - prints[0].y) * share
    while high - low > 1:
        middle = low + high >> 1
        low, high = (middle, high) if prints[middle].distance <= distance else (low, middle)
    a, b = prints[low], prints[high]
    share = (distance - a.distance) / (b.distance - a.distance)
    return a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share


@kernel
def _angle_at(c: Cursor, trail: Trail, rider: Rider, distance: float, otherwise: float) -> float:
    """Along the chord from half a spacing behind to half a spacing ahead, so that it rounds corners smoothly."""
    half = greater(0.5 * rider.spacing, 1e-3)
    (x, y), (to_x, to_y) = _point_at(trail, rider, distance - half), _point_at(trail, rider, distance + half)
    return less_forward(c, direction(to_x - x, to_y - y)) if abs(to_x - x) + abs(to_y - y) > 1e-9 else otherwise


@inline
def _as_its_leader_wraps(c: Cursor, trail: Trail, x: float, y: float) -> tuple[float, float]:
    """A trail runs on unbroken through a wrap. A rider with no walls of its own wraps where its leader does."""
    row, leader = c.row, row_of(c, trail.leader)
    if leader != NO_ROW and c.store.flags[leader] & CONFINED and not has_flag(c, CONFINED):
        move_to(c, leader)
        walls = walls_of(c)
        move_to(c, row)
        if walls and walls.wraps:
            return brought_inside(walls, 0, x), brought_inside(walls, 1, y)
    return x, y


@kernel
def _in_own_frame(c: Cursor, x: float, y: float, dx: float, dy: float) -> tuple[float, float, float, float]:
    """For a follower: its offset at a point in the world, and its own part of a tick's travel from there."""
    follower, seconds = follower_of(c, c.row), c.state.ticks.length
    leader = leader_in(c, follower.leader).poses
    x, y = to_local(follower, leader, x, y)
    _, _, vx, vy = to_world(follower, leader, x, y, 0.0, 0.0)
    dx, dy = to_own_axes(follower, leader, dx - vx * seconds, dy - vy * seconds)
    return x, y, dx, dy


@kernel
def _ride(c: Cursor, offset: int, angle: float) -> None:
    fiber, rider = fiber_at(c, offset), at(Rider, parameters_of(c, offset), 0)
    trail, columns = c.state.ticks.trails[rider.trail - 1], c.store.columns
    now = trail.footprints[trail.footprints.count - 1].distance - rider.back
    later = now + length(trail.vx, trail.vy) * c.state.ticks.length
    if pool_of(c, fiber).channel == ANGLE:
        along = _angle_at(c, trail, rider, now, angle)
        change = wrapped(_angle_at(c, trail, rider, later, along) - along)
        glide_angle(c, fiber, angle, along, change - carried_turn(c))
        return
    (x, y), (to_x, to_y) = _point_at(trail, rider, now), _point_at(trail, rider, later)
    dx, dy, (x, y) = to_x - x, to_y - y, _as_its_leader_wraps(c, trail, x, y)
    if has_flag(c, FOLLOWS):
        x, y, dx, dy = _in_own_frame(c, x, y, dx, dy)
    begin_again(c, fiber)
    jump_x, jump_y = x - (rider.x + c.block.point.x), y - (rider.y + c.block.point.y)
    rider.x, rider.y = x, y
    columns[0].bases[c.row] += jump_x
    columns[1].bases[c.row] += jump_y
    for axis, jump in enumerate(along_world_axes(c, jump_x, jump_y) if has_flag(c, FOLLOWS) else (jump_x, jump_y)):
        show(c, axis, columns[axis].values[c.row] + jump)
    glide(c, fiber, dx, dy)


@inline
def _trail_of(c: Cursor, leader: int) -> int:
    """The index of a leader's trail. It gets a new one, unless it has one that has been kept up."""
    trails, free = c.state.ticks.trails, -1
    for i in range(trails.count - 1, -1, -1):
        if trails[i].leader == leader and trails[i].moment > c.moment - 1.5 * c.state.ticks.length:
            return i
        free = free if trails[i].leader else i
    free = push(trails) if free < 0 else free
    trails[free].leader, trails[free].reach = leader, 0.0
    return free


@kernel
def start_riding(c: Cursor, fiber: int) -> None:
    """A rider whose leader is gone already, or is itself, has no trail, and stays where it is."""
    pose, row = world_pose(c), c.row
    x, y, angle = pose.x, pose.y, pose.angle
    leader = other_than_itself(c, target_at_start(c, at(Targeted, parameters_of(c, fiber), 0), x, y))
    if not leader.entity:
        return
    rider = at(Rider, parameters_of(c, fiber), 0)
    rider.trail, rider.back = _trail_of(c, leader.entity) + 1, (run_of(fiber_at(c, fiber)).member + 1) * rider.spacing
    trail = c.state.ticks.trails[rider.trail - 1]
    trail.reach, trail.vx, trail.vy = greater(trail.reach, rider.back + rider.spacing), leader.vx, leader.vy
    move_to(c, row_of(c, leader.entity))
    _extend(c, trail, leader.x, leader.y)
    move_to(c, row)
    first, last = trail.footprints[0], trail.footprints[trail.footprints.count - 1]
    rider.home_x, rider.home_y = x + (last.x - trail.x), y + (last.y - trail.y)
    rider.x, rider.y = own_x, own_y = local_values(c, POSITION)
    gap = length(rider.home_x - first.x, rider.home_y - first.y)
    rider.lead_in = min(gap, rider.back - (last.distance - first.distance))
    _ride(c, fiber, angle)
    if pool_of(c, fiber_at(c, fiber)).channel == POSITION:
        note_own_jump(c, rider.x - own_x, rider.y - own_y)


@kernel
def tick_riders(c: Cursor, pool: Pool) -> None:
    for slot in range(pool.count):
        track = track_at(pool, slot)[0]
        c.row = c.chunk.first + track.row
        if at(Rider, parameters_in(pool, slot), 0).trail:
            _ride(c, track.fiber, c.store.columns[2 * ANGLE].values[c.row])


@kernel
def see_riders(c: Cursor) -> None:
    """Once all have decided: where a tick has put a rider is a jump, and no travel to be swept."""
    xs, ys = c.store.columns[0].values, c.store.columns[1].values
    for number in range(c.state.chunks.count):
        chunk = c.state.chunks[number]
        for index in range(chunk.pools.count):
            pool = chunk.pools[index]
            for slot in range(pool.count if pool.behaviour == TRAIL and pool.channel == POSITION else 0):
                row = chunk.first + track_at(pool, slot)[0].row
                if not c.store.flags[row] & HIDDEN:
                    note_jump(c, row, float(xs[row]) - seen_at(c, row).x, float(ys[row]) - seen_at(c, row).y)
