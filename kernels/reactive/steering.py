"""Flock, Seek, Flee and Wander, which together set one velocity.

Each of an entity's steering tracks gives one of the `urges`: a velocity that it wants, how much that counts, and how
quickly the entity should answer. The velocity relaxes towards their weighted mean. An entity's tracks are taken in the
order in which it keeps them, so the result does not depend on the pools.
"""

from shoal.kernels.dynamics.free import free_clock, restart_free_motion, set_pair, update_free_flag
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import zero
from shoal.kernels.jit.structs import address, at
from shoal.kernels.math.elementary import INF, greater, length, lesser
from shoal.kernels.reactive.nearest import nearest_with_tag
from shoal.kernels.reactive.reactions import free_velocity_in_world, set_velocity
from shoal.kernels.reactive.records import FLEE, FLOCK, SEEK, WANDER, Flee, Flock, Steering, Targeted, Wander
from shoal.kernels.reactive.targets import Sight, other_than_itself, sight_of, target_at_start, target_at_tick
from shoal.kernels.reactive.urges import (
    WARY,
    Body,
    Urge,
    answered,
    keep_course,
    urge_to_flee,
    urge_to_flock,
    urge_to_seek,
    urge_to_wander,
)
from shoal.kernels.storage.pools import parameters_in, track_at
from shoal.kernels.storage.records import CHUNK, FREE, IN_HIERARCHY, RATE, VELOCITY, Fiber
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import fiber_at, first_fiber, next_fiber, pool_of, run_of
from shoal.kernels.storage.sight import seen_at
from shoal.kernels.timeline.runs import time_of
from shoal.kernels.world import Cursor


@inline
def _is_steering(c: Cursor, fiber: Fiber) -> bool:
    return fiber.pool >= 0 and FLOCK <= pool_of(c, fiber).behaviour <= WANDER


@inline
def _steering_of(c: Cursor, fiber: Fiber) -> Steering:
    return at(Steering, parameters_in(pool_of(c, fiber), fiber.slot), 0)


@inline
def _speed_of(c: Cursor, fiber: Fiber) -> float:
    """A track's seconds in one of its own clock's."""
    return track_at(pool_of(c, fiber), fiber.slot)[1][RATE]


@inline
def _give_number(c: Cursor, fiber: Fiber) -> None:
    c.state.ticks.steerings += 1
    _steering_of(c, fiber).number = c.state.ticks.steerings


@kernel
def renumber_steering(c: Cursor) -> None:
    """The cursor's entity is a clone, which is to go its own way."""
    fiber = first_fiber(c)
    while fiber:
        if _is_steering(c, fiber):
            _give_number(c, fiber)
        fiber = next_fiber(c, fiber)


@kernel
def _urge_of(c: Cursor, fiber: Fiber, body: Body, target: Sight, pace: float) -> Urge:
    """That of a Seek, a Flee or a Wander."""
    behaviour, own = pool_of(c, fiber).behaviour, _steering_of(c, fiber)
    if behaviour == SEEK:
        return urge_to_seek(own, body, target, pace)
    if behaviour == FLEE:
        return urge_to_flee(at(Flee, own, 0), body, other_than_itself(c, target), pace)
    return urge_to_wander(at(Wander, own, 0), body, time_of(c, run_of(fiber)), pace)


@kernel
def start_steering(c: Cursor, offset: int) -> None:
    """An entity at rest sets off as a Seek, a Flee or a Wander urges. One that is moving waits for the next tick."""
    fiber = fiber_at(c, offset)
    seconds = (c.state.ticks.next - c.moment) * c.state.clocks[pool_of(c, fiber).clock].rate
    _give_number(c, fiber)
    is_urged = pool_of(c, fiber).behaviour != FLOCK and _steering_of(c, fiber).weight > 0.0
    if is_urged and seconds > 0.0 and not has_flag(c, FREE):
        pose = world_pose(c)
        body = Body(pose.x, pose.y, 0.0, 0.0, 0.0, seconds)
        target = target_at_start(c, at(Targeted, _steering_of(c, fiber), 0), body.x, body.y)
        urge = _urge_of(c, fiber_at(c, offset), body, target, _speed_of(c, fiber_at(c, offset)))
        share = answered(urge.agility, seconds) * lesser(urge.urgency, 1.0)
        set_velocity(c, urge.vx * share, urge.vy * share)


@inline
def _body_of(c: Cursor, seconds: float) -> Body:
    """At a tick. Its free motion is reckoned afresh from now."""
    restart_free_motion(c)
    (vx, vy), seen = free_velocity_in_world(c), seen_at(c, c.row)
    return Body(seen.x, seen.y, vx, vy, length(vx, vy), seconds)


@inline
def _target_of(c: Cursor, own: Steering, behaviour: int, body: Body) -> Sight:
    if behaviour == FLEE and own.target_tag:
        return sight_of(c, nearest_with_tag(c, own.target_tag - 1, body.x, body.y, WARY * at(Flee, own, 0).radius))
    return target_at_tick(c, at(Targeted, own, 0), body.x, body.y)


@inline
def _steer(c: Cursor, clock: int) -> None:
    """Blend the urges of the cursor's entity, whose free motion is on a running clock, and set its velocity.

    If they count for less than the lightest of its weights, as a Flee does far from its threat, the rest is an urge to
    stop.
    """
    clocks, rate, fiber, flock = c.state.clocks, c.state.clocks[clock].rate, first_fiber(c), at(Flock, 0, 0)
    body, lightest, threat, has_goal = _body_of(c, (c.state.ticks.next - c.moment) * rate), INF, INF, False
    x = y = weights = agility = fastest = quickest = flock_pace = flight_radius = 0.0
    while fiber:
        if _is_steering(c, fiber):
            pool, own, pace = pool_of(c, fiber), _steering_of(c, fiber), _speed_of(c, fiber)
            if pool.clock != clock:
                pace *= clocks[pool.clock].rate / rate
            if own.weight > 0.0 and pace > 0.0:
                if pool.behaviour == FLOCK:
                    flock, flock_pace = at(Flock, own, 0), pace
                    urge = urge_to_flock(c, flock, body, pace, rate)
                else:
                    target = _target_of(c, own, pool.behaviour, body)
                    urge = _urge_of(c, fiber, body, target, pace)
                    has_goal |= pool.behaviour == SEEK and urge.urgency > 0.0
                    if pool.behaviour == FLEE and target.entity != c.store.ids[c.row]:
                        threat = lesser(threat, length(target.x - body.x, target.y - body.y))
                        flight_radius = greater(flight_radius, at(Flee, own, 0).radius)
                weight, lightest = own.weight * urge.urgency, lesser(lightest, own.weight)
                x, y = x + weight * urge.vx, y + weight * urge.vy
                weights, agility = weights + weight, agility + weight * urge.agility
                fastest, quickest = greater(fastest, own.speed * pace), greater(quickest, urge.agility)
        fiber = next_fiber(c, fiber)
    if flock and (threat < INF or flock.detour):
        keep_course(flock, body, flock_pace, 0.0 if has_goal else flight_radius, threat)
    if lightest < INF:
        per_weight = 1.0 / greater(weights, lightest)
        share = answered((agility + greater(lightest - weights, 0.0) * quickest) * per_weight, body.seconds)
        vx, vy = body.vx + share * (x * per_weight - body.vx), body.vy + share * (y * per_weight - body.vy)
        if vx * vx + vy * vy > fastest * fastest:
            vx, vy = vx * (fastest / length(vx, vy)), vy * (fastest / length(vx, vy))
        elif not (x or y) and body.speed < 1e-6 * fastest:
            vx = vy = 0.0
        if has_flag(c, IN_HIERARCHY):
            set_velocity(c, vx, vy)
        else:
            set_pair(c, VELOCITY, vx, vy)
            update_free_flag(c)


@kernel
def steer_chunk(c: Cursor) -> None:
    """At a tick: steer each entity of the chunk that has any steering track, once. The pools have no holes."""
    pools, steered, is_first = c.chunk.pools, c.reactive.steered, True
    for index in range(pools.count):
        pool = pools[index]
        if FLOCK <= pool.behaviour <= WANDER and pool.count > pool.hole_count and c.state.clocks[pool.clock].rate > 0.0:
            if is_first:
                zero(address(steered), CHUNK)
                is_first = False
            for slot in range(pool.count):
                row = track_at(pool, slot)[0].row
                c.row = c.chunk.first + row
                if not steered[row] and c.state.clocks[free_clock(c)].rate > 0.0:
                    steered[row] = 1
                    _steer(c, free_clock(c))
