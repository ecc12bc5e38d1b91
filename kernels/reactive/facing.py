"""Face. It decides after all that steers, so it sees the velocity that the tick has given."""

from shoal.kernels.dynamics.free import epochs_of, free_clock, less_forward, local_sum
from shoal.kernels.evaluate.scalar import has_direction
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import as_single
from shoal.kernels.jit.structs import at
from shoal.kernels.math.elementary import clamp, direction, wrapped
from shoal.kernels.reactive.courses import begin_again, glide_angle, progress_rate
from shoal.kernels.reactive.reactions import carried_turn, parameters_of, point_along, set_angle
from shoal.kernels.reactive.records import HORIZON, Face, Targeted
from shoal.kernels.reactive.targets import Sight, sight_of, target_at_start, target_at_tick
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.pools import parameters_in, track_at
from shoal.kernels.storage.records import ANGLE, DUE, FOLLOWS, FREE, POSITION, RATE, VELOCITY, Pool
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import fiber_at
from shoal.kernels.world import Cursor


@kernel
def _travel(c: Cursor, seconds: float) -> tuple[float, float]:
    """The entity's velocity in the world in some seconds, or a follower's now. It is 0 if it is only rounding."""
    if has_flag(c, FOLLOWS):
        pose = world_pose(c)
        return pose.vx, pose.vy
    moment = c.moment
    c.moment = moment + seconds
    own = local_sum(c, POSITION)
    c.moment, c.fault = moment, 0
    return (own.vx, own.vy) if has_direction(own.vx, own.vy, own.pace) else (0.0, 0.0)


@inline
def _has_paths(c: Cursor, facing: Pool) -> bool:
    """Whether any track in the chunk moves a position."""
    pools, count = c.chunk.pools, 0
    for index in range(pools.count):
        if pools[index].channel == POSITION and pools[index].behaviour != facing.behaviour:
            count += pools[index].count
    return count > 0


@kernel
def tick_travel_facing(c: Cursor, pool: Pool) -> None:
    """The track is a facing path that goes nowhere. The bases keep its heading, for when the entity is still."""
    angles, has_paths, now = c.store.columns[2 * ANGLE], _has_paths(c, pool), c.state.clocks[pool.clock].now
    for slot in range(pool.count):
        (track, wide), vx, vy = track_at(pool, slot), 0.0, 0.0
        c.row = c.chunk.first + track.row
        if (wide[DUE] - now) * wide[RATE] < 0.5:
            begin_again(c, fiber_at(c, track.fiber))
        if has_flag(c, FREE) and epochs_of(c)[c.row] == c.state.clocks[free_clock(c)].now:  # it has just been steered
            vx, vy = _travel(c, 0.0) if has_paths or has_flag(c, FOLLOWS) else bases_of(c, VELOCITY)
        if vx or vy:
            point_along(c, vx, vy)
        elif as_single(angles.bases[c.row]) != angles.values[c.row]:
            set_angle(c, angles.values[c.row])


@kernel
def _turn(c: Cursor, offset: int, before: float, own: Sight, target: Sight) -> None:
    """Turn from an angle towards where the entity should point at the next tick."""
    fiber, face, seconds = fiber_at(c, offset), at(Face, parameters_of(c, offset), 0), c.state.ticks.length
    dx, dy = target.x - own.x, target.y - own.y
    later_x, later_y = dx + (target.vx - own.vx) * seconds, dy + (target.vy - own.vy) * seconds
    if not face.has_target:
        (dx, dy), (later_x, later_y) = _travel(c, 0.0) if face.turn > 1e15 else (0.0, 0.0), _travel(c, seconds)
    angle, change = before, 0.0
    if face.turn > 1e15 and abs(dx) + abs(dy) > 0.0:
        angle = less_forward(c, direction(dx, dy))
    if abs(later_x) + abs(later_y) > 0.0:
        most = min(face.turn, 1e15) * seconds * progress_rate(c, fiber) * HORIZON
        change = clamp(wrapped(less_forward(c, direction(later_x, later_y)) - angle - carried_turn(c)), -most, most)
    glide_angle(c, fiber, before, angle, change)


@kernel
def start_turning(c: Cursor, fiber: int) -> None:
    pose = world_pose(c)
    angle, own = pose.angle, Sight(pose.x, pose.y, pose.vx, pose.vy, 0)
    _turn(c, fiber, angle, own, target_at_start(c, at(Targeted, parameters_of(c, fiber), 0), own.x, own.y))


@kernel
def tick_turning(c: Cursor, pool: Pool) -> None:
    for slot in range(pool.count):
        track = track_at(pool, slot)[0]
        c.row = c.chunk.first + track.row
        own = sight_of(c, c.row)
        target = target_at_tick(c, at(Targeted, parameters_in(pool, slot), 0), own.x, own.y)
        _turn(c, track.fiber, c.store.columns[2 * ANGLE].values[c.row], own, target)
