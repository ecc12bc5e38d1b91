"""What all behaviours share: their parameters, their entity's pointing and velocity, and their ends."""

from shoal.kernels.dynamics.free import less_forward, local_values, restart_free_motion, set_pair, update_free_flag
from shoal.kernels.dynamics.walls import travel_between, walls_of
from shoal.kernels.hierarchy.frames import to_own_axes, to_world_axes, turn_of
from shoal.kernels.hierarchy.nodes import follower_of, leader_in
from shoal.kernels.hierarchy.records import TURN
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push
from shoal.kernels.jit.structs import at
from shoal.kernels.math.elementary import TAU, direction
from shoal.kernels.reactive.records import Walls
from shoal.kernels.storage.columns import bases_of, show
from shoal.kernels.storage.pools import parameters_in
from shoal.kernels.storage.records import ANGLE, CONFINED, FOLLOWS, FREE, IN_HIERARCHY, POSITION, VELOCITY
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import behaviour_of, fiber_at, next_fiber, pool_of, tracks_on
from shoal.kernels.storage.seats import update_biases
from shoal.kernels.storage.sight import seen_at
from shoal.kernels.timeline.runs import put_at
from shoal.kernels.world import Cursor


@inline
def parameters_of(c: Cursor, fiber: int) -> int:
    """The address of the parameters of the track of the fiber at some offset."""
    return parameters_in(pool_of(c, fiber_at(c, fiber)), fiber_at(c, fiber).slot)


@kernel
def is_outranked(c: Cursor, offset: int) -> bool:
    """Whether the entity is running a newer track with the same behaviour as the fiber at some offset."""
    behaviour, fiber = behaviour_of(c, fiber_at(c, offset)), next_fiber(c, fiber_at(c, offset))
    while fiber and not (behaviour_of(c, fiber) == behaviour and c.state.clocks[pool_of(c, fiber).clock].rate > 0.0):
        fiber = next_fiber(c, fiber)
    return bool(fiber)


@inline
def note_steering(c: Cursor) -> None:
    """Workers may not change the hierarchy's version, so a tick does that afterwards."""
    if has_flag(c, IN_HIERARCHY):
        c.state.hierarchy.stale = 1


@kernel
def along_own_axes(c: Cursor, x: float, y: float) -> tuple[float, float]:
    """A vector in the world, as the cursor's entity's own motion takes it. The pose of its leader must be known."""
    follower = follower_of(c, c.row)
    return to_own_axes(follower, leader_in(c, follower.leader).poses, x, y) if follower else (x, y)


@kernel
def along_world_axes(c: Cursor, x: float, y: float) -> tuple[float, float]:
    """The inverse of `along_own_axes`."""
    follower = follower_of(c, c.row)
    return to_world_axes(follower, leader_in(c, follower.leader).poses, x, y) if follower else (x, y)


@inline
def free_velocity_in_world(c: Cursor) -> tuple[float, float]:
    """The velocity from which the entity's free motion is reckoned, along the world's axes."""
    vx, vy = bases_of(c, VELOCITY)
    return along_world_axes(c, vx, vy) if has_flag(c, FOLLOWS) else (vx, vy)


@inline
def carried_turn(c: Cursor) -> float:
    """How many degrees its leader turns the cursor's entity in a tick. The pose of that leader must be known."""
    follower = follower_of(c, c.row)
    if follower and follower.inherits & TURN:
        return leader_in(c, follower.leader).poses.spin * (360.0 / TAU) * c.state.ticks.length
    return 0.0


@inline
def travel_since_tick(c: Cursor, x: float, y: float) -> tuple[float, float]:
    """The way that the cursor's entity has come to a point, since it was last seen. Jumps are no part of it."""
    seen, walls = seen_at(c, c.row), walls_of(c) if has_flag(c, CONFINED) else at(Walls, 0, 0)
    return travel_between(walls, seen.x, seen.y, x, y)


@inline
def put_back(c: Cursor, x: float, y: float) -> bool:
    """Put the entity where its reaction ended. False for a follower that only rides, which keeps its seat."""
    if has_flag(c, FOLLOWS) and not (has_flag(c, FREE) or tracks_on(c, POSITION)[0]):
        return False
    put_at(c, x, y)
    return True


@kernel
def set_velocity(c: Cursor, vx: float, vy: float) -> None:
    """Give the cursor's entity a free velocity along the world's axes. The pose of its leader must be known."""
    if has_flag(c, IN_HIERARCHY):
        vx, vy = along_own_axes(c, vx, vy)
    restart_free_motion(c)
    set_pair(c, VELOCITY, vx, vy)
    update_free_flag(c)
    note_steering(c)


@inline
def point_along(c: Cursor, dx: float, dy: float) -> None:
    """Have the art of the cursor's entity point along a vector in the world. The pose of its leader must be known."""
    set_angle(c, less_forward(c, direction(dx, dy)))


@kernel
def set_angle(c: Cursor, angle: float) -> None:
    """Give the cursor's entity an angle in the world. The pose of its leader must be known."""
    follower, column = follower_of(c, c.row), c.store.columns[2 * ANGLE]
    own = angle - turn_of(follower, leader_in(c, follower.leader).poses) if follower else angle
    if not c.reactive.angles_rest and tracks_on(c, ANGLE)[0]:
        column.bases[c.row] += own - local_values(c, ANGLE)[0]
        update_biases(c, 1 << ANGLE)
    else:
        column.bases[c.row] = own
    show(c, 2 * ANGLE, angle)
    note_steering(c)


@inline
def log_verdict(c: Cursor, fiber: int, moment: float, x: float, y: float, other: int) -> None:
    """At a tick: have the reaction of the cursor's entity that has a fiber at some offset end; see `events.Verdict`."""
    index = push(c.log.verdicts)
    verdict = c.log.verdicts[index]
    verdict.row, verdict.fiber, verdict.moment, verdict.x, verdict.y, verdict.other = c.row, fiber, moment, x, y, other
