"""Flock, Seek, Flee and Wander, which together set one velocity.

Each of an entity's steering tracks gives an *urge*: a velocity that it wants, how much that counts, and how quickly the
entity should answer. The velocity relaxes towards their weighted mean. An entity's tracks are taken in the order in
which it keeps them, so the result does not depend on the pools.

Speeds and times here are those of the clock that the entity's free motion is on.
"""

from typing import NamedTuple

from shoal.kernels.dynamics.free import drift, forward_of, free_clock
from shoal.kernels.hierarchy.frames import rotated
from shoal.kernels.hierarchy.nodes import follower_of, leader_in
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.hierarchy.records import TURN
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import zero
from shoal.kernels.jit.structs import address, at
from shoal.kernels.math.elementary import INF, clamp, floor, greater, length, lesser, turned
from shoal.kernels.reactive.flocking import flocks_of
from shoal.kernels.reactive.nearest import nearest_with_tag
from shoal.kernels.reactive.reactions import set_velocity
from shoal.kernels.reactive.records import FLEE, FLOCK, SEEK, WANDER, Flee, Flock, Steering, Targeted, Wander
from shoal.kernels.reactive.targets import Sight, sight_of, target_at_start, target_at_tick
from shoal.kernels.spatial.shapes import has_tag
from shoal.kernels.storage.pools import parameters_in, track_at
from shoal.kernels.storage.records import ANGLE, CHUNK, FREE, RATE, Fiber
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import fiber_at, first_fiber, next_fiber, pool_of, run_of
from shoal.kernels.storage.sight import seen_at
from shoal.kernels.timeline.runs import time_of
from shoal.kernels.world import Cursor

_QUICK, _LEISURELY = 10.0, 4.0
"""Agilities, for each second: of Seek and Flee, and of Wander."""
_FLOCK_AGILITY, _LEAST_AGILITY = 3.0, 1.5
"""A Flock's, for each radius that it swims; and its least, for each second."""
_SEPARATION, _COHESION = 0.16, 0.8
"""These leave about twenty mates within the radius."""
_DETOUR, _HOMING = 4.0, 0.7
"""For how many radii of a Flee a Flock remembers its course, and how strongly it turns back to that."""
_ALARM = 12.0
"""How much a Flee counts right at the threat, for each unit of its weight."""
_WANDER_TURN = 150.0
"""The most degrees that a Wander turns in a second."""


class Urge(NamedTuple):
    vx: float
    vy: float
    urgency: float  # it multiplies the track's weight
    agility: float  # the rate at which the velocity is to close in


class Body(NamedTuple):
    """An entity that is being steered, and how long it has until the next tick."""

    x: float
    y: float
    vx: float
    vy: float
    seconds: float


@inline
def _noise(number: int, seed: int, place: int) -> float:
    """A number from -1 to 1 that depends only on a track's number, a seed and a place."""
    key = number * 0x5851F42D4C957F2D + seed * 0x2545F4914F6CDD1D + place * 0x61C8864680B583EB
    for _ in range(2):
        key = (key ^ key >> 32 & 0xFFFFFFFF) * 0x5851F42D4C957F2D
    return key * 2.0**-63


@kernel
def _own_direction(number: int, seed: int) -> tuple[float, float]:
    """A unit vector that differs from track to track, for when there is no other way to choose."""
    return turned(1.0, 0.0, 180.0 * _noise(number, seed, -1))


@inline
def _answered(agility: float, seconds: float) -> float:
    """The share of a gap that closes in some time: nearly 1 - exp(-agility·seconds)."""
    z = agility * seconds
    return 1.0 - 1.0 / (1.0 + z * (1.0 + z * (0.5 + z * (1.0 / 6.0))))


@inline
def _seek(body: Body, target: Sight, speed: float, pace: float) -> Urge:
    """It slows down so as to be critically damped, and rests once the rest of the way is lost in rounding."""
    dx, dy, agility = target.x - body.x, target.y - body.y, _QUICK * pace
    distance = length(dx, dy)
    left = distance - 2.4e-7 * (abs(body.x) + abs(body.y))
    if not left > 0.0:
        return Urge(0.0, 0.0, 1.0 if left == left else 0.0, agility)
    scale = lesser(speed, left / (4.0 / agility + body.seconds)) / distance
    return Urge(dx * scale, dy * scale, 1.0, agility)


@inline
def _flee(own: Flee, body: Body, threat: Sight, pace: float) -> Urge:
    dx, dy, radius, speed = body.x - threat.x, body.y - threat.y, own.radius, own.speed * pace
    distance = length(dx, dy)
    if not distance < radius:
        return Urge(0.0, 0.0, 0.0, _QUICK * pace)
    dx, dy = (dx / distance, dy / distance) if distance > 0.0 else _own_direction(own.number, 0)
    return Urge(dx * speed, dy * speed, _ALARM * (1.0 - distance / radius), _QUICK * pace)


@kernel
def _wander(own: Wander, body: Body, time: float, pace: float) -> Urge:
    """Its rate of turn is smooth noise in its run's time. It asks for as much as will turn it by just that."""
    size, agility, speed = length(body.vx, body.vy), _LEISURELY * pace, own.speed * pace
    number, seed = own.number, int(own.seed)
    x, y = (body.vx / size, body.vy / size) if size > 0.0 else _own_direction(number, seed)
    place = time + 0.5 * body.seconds * pace + 0.5 * _noise(number, seed, -2) + 0.5
    knot, u = int(floor(place)), place - floor(place)
    before, after = _noise(number, seed, knot), _noise(number, seed, knot + 1)
    turn = _WANDER_TURN * (before + (after - before) * u * u * (3.0 - 2.0 * u))
    to_x, to_y = turned(x, y, turn * body.seconds * pace)
    lead = lesser(size, speed) * (1.0 / _answered(agility, body.seconds) - 1.0)
    return Urge(speed * to_x + lead * (to_x - x), speed * to_y + lead * (to_y - y), 1.0, agility)


@kernel
def _flock(c: Cursor, body: Body, flock: Flock, speed: float, pace: float) -> Urge:
    """Reynolds' rules bend its heading, and may slow it.

    Where its agility must be less than suits its radius, separation and cohesion give way too, or it would quiver.
    """
    sums, own = flocks_of(c).neighbours.data[flock.place], sight_of(c, c.row)
    itself = 1.0 if not flock.target_tag or has_tag(c, flock.target_tag - 1, c.row) else 0.0
    suited, per_radius = _FLOCK_AGILITY * speed / flock.radius, 1.0 / flock.radius
    agility = lesser(greater(suited, _LEAST_AGILITY * pace), 0.5 / body.seconds)
    gain, per_mate = lesser(agility / suited, 1.0), 1.0 / (greater(sums.weight - itself, 0.0) + 0.25)
    pull, push = _COHESION * flock.cohesion * per_mate * per_radius, _SEPARATION * flock.separation * per_radius
    x, y = speed * gain * (pull * sums.x - push * sums.push_x), speed * gain * (pull * sums.y - push * sums.push_y)
    match = lesser(flock.alignment, 0.5 / (agility * body.seconds)) * per_mate / c.state.clocks[free_clock(c)].rate
    x, y = x + match * (sums.vx - sums.weight * own.vx), y + match * (sums.vy - sums.weight * own.vy)
    if sums.stacked > itself + 0.5 and flock.separation:
        apart_x, apart_y = _own_direction(flock.number, 0)
        x, y = x + speed * apart_x, y + speed * apart_y
    if flock.detour > 0.0:
        slope = clamp(0.7 * flock.leeway * per_radius, -1.0, 1.0)
        homing = _HOMING * lesser(flock.detour * per_radius, 1.0)
        x += homing * (speed * (flock.course_x + slope * flock.course_y) - body.vx)
        y += homing * (speed * (flock.course_y - slope * flock.course_x) - body.vy)
    size = length(body.vx, body.vy)
    if size > 0.0:
        x, y = x + body.vx * (speed / size), y + body.vy * (speed / size)
    elif not (x or y):
        x, y = turned(speed, 0.0, c.store.columns[2 * ANGLE].values[c.row] + forward_of(c))
    scale = lesser(speed / length(x, y), 1.0)
    return Urge(x * scale, y * scale, 1.0, agility) if abs(x) + abs(y) < INF else Urge(0.0, 0.0, 0.0, agility)


@inline
def _keep_course(flock: Flock, body: Body, alarm: float) -> None:
    """Note how far fleeing, within some radius of alarm, has taken a member off its course.

    It makes its way back, so a school closes behind a threat that is wider than its members can see.
    """
    size = length(body.vx, body.vy)
    if alarm and not flock.detour and size > 0.0:
        flock.course_x, flock.course_y, flock.leeway = body.vx / size, body.vy / size, 0.0
    flock.leeway += (flock.course_x * body.vy - flock.course_y * body.vx) * body.seconds
    flock.detour = greater(flock.detour - size * body.seconds, _DETOUR * alarm if size > 0.0 else 0.0)


@inline
def _parameters_of(c: Cursor, fiber: Fiber) -> Steering:
    return at(Steering, parameters_in(pool_of(c, fiber), fiber.slot), 0)


@inline
def _pace_of(c: Cursor, fiber: Fiber) -> float:
    """A track's seconds in one of its clock's."""
    return track_at(pool_of(c, fiber), fiber.slot)[1][RATE]


@kernel
def _urge_of(c: Cursor, fiber: Fiber, body: Body, target: Sight, pace: float) -> Urge:
    behaviour, own = pool_of(c, fiber).behaviour, _parameters_of(c, fiber)
    if behaviour == SEEK:
        return _seek(body, target, own.speed * pace, pace)
    if behaviour == FLEE:
        return _flee(at(Flee, own, 0), body, target, pace)
    return _wander(at(Wander, own, 0), body, time_of(c, run_of(fiber)), pace)


@inline
def _is_steering(c: Cursor, fiber: Fiber) -> bool:
    return fiber.pool >= 0 and FLOCK <= pool_of(c, fiber).behaviour <= WANDER


@inline
def _give_number(c: Cursor, fiber: Fiber) -> None:
    c.state.ticks.steerings += 1
    _parameters_of(c, fiber).number = c.state.ticks.steerings


@kernel
def renumber_steering(c: Cursor) -> None:
    """The cursor's entity is a clone, which is to go its own way."""
    fiber = first_fiber(c)
    while fiber:
        if _is_steering(c, fiber):
            _give_number(c, fiber)
        fiber = next_fiber(c, fiber)


@kernel
def start_steering(c: Cursor, offset: int) -> None:
    """An entity at rest sets off as a Seek, a Flee or a Wander urges. One that is moving waits for the next tick."""
    fiber = fiber_at(c, offset)
    seconds = (c.state.ticks.next - c.moment) * c.state.clocks[pool_of(c, fiber).clock].rate
    _give_number(c, fiber)
    is_urged = pool_of(c, fiber).behaviour != FLOCK and _parameters_of(c, fiber).weight > 0.0
    if is_urged and seconds > 0.0 and not has_flag(c, FREE):
        pose = world_pose(c)
        body = Body(pose.x, pose.y, 0.0, 0.0, seconds)
        target = target_at_start(c, at(Targeted, _parameters_of(c, fiber), 0), body.x, body.y)
        urge = _urge_of(c, fiber_at(c, offset), body, target, _pace_of(c, fiber_at(c, offset)))
        share = _answered(urge.agility, seconds) * lesser(urge.urgency, 1.0)
        set_velocity(c, urge.vx * share, urge.vy * share)


@inline
def _free_velocity(c: Cursor) -> tuple[float, float]:
    """Along the world's axes."""
    if not has_flag(c, FREE):
        return 0.0, 0.0
    (_, _, vx, vy), follower = drift(c), follower_of(c, c.row)
    if follower and follower.inherits & TURN:
        leader = leader_in(c, follower.leader).poses
        vx, vy = rotated(vx, vy, -follower.rest_sin, follower.rest_cos)
        vx, vy = rotated(vx, vy, leader.sin, leader.cos)
    return vx, vy


@inline
def _urge_at_tick(c: Cursor, fiber: Fiber, body: Body, pace: float) -> Urge:
    behaviour, own = pool_of(c, fiber).behaviour, _parameters_of(c, fiber)
    if behaviour == FLOCK:
        return _flock(c, body, at(Flock, own, 0), own.speed * pace, pace)
    if behaviour == FLEE and own.target_tag:
        target = sight_of(c, nearest_with_tag(c, own.target_tag - 1, body.x, body.y, at(Flee, own, 0).radius))
    else:
        target = target_at_tick(c, at(Targeted, own, 0), body.x, body.y)
    return _urge_of(c, fiber, body, target, pace)


@kernel
def _steer(c: Cursor) -> None:
    """Blend the urges of the cursor's entity, and set its velocity until the next tick.

    If they count for less than the lightest of its weights, as a Flee does far from its threat, the rest is an urge to
    stop.
    """
    clocks, seen, (vx, vy), fiber = c.state.clocks, seen_at(c, c.row), _free_velocity(c), first_fiber(c)
    rate, lightest = clocks[free_clock(c)].rate, INF
    body = Body(seen.x, seen.y, vx, vy, (c.state.ticks.next - c.moment) * rate)
    x = y = weights = agility = fastest = quickest = alarm = 0.0
    flock = at(Flock, 0, 0)
    while fiber and rate > 0.0:
        if _is_steering(c, fiber):
            own, pace = _parameters_of(c, fiber), _pace_of(c, fiber) * clocks[pool_of(c, fiber).clock].rate / rate
            if own.weight > 0.0 and pace > 0.0:
                urge = _urge_at_tick(c, fiber, body, pace)
                weight, lightest = own.weight * urge.urgency, lesser(lightest, own.weight)
                x, y = x + weight * urge.vx, y + weight * urge.vy
                weights, agility = weights + weight, agility + weight * urge.agility
                fastest, quickest = greater(fastest, own.speed * pace), greater(quickest, urge.agility)
                if pool_of(c, fiber).behaviour == FLOCK:
                    flock = at(Flock, own, 0)
                elif pool_of(c, fiber).behaviour == FLEE and weight:
                    alarm = greater(alarm, at(Flee, own, 0).radius)
        fiber = next_fiber(c, fiber)
    if flock and (alarm or flock.detour):
        _keep_course(flock, body, alarm)
    if lightest < INF:
        per_weight = 1.0 / greater(weights, lightest)
        share = _answered((agility + greater(lightest - weights, 0.0) * quickest) * per_weight, body.seconds)
        vx, vy = vx + share * (x * per_weight - vx), vy + share * (y * per_weight - vy)
        size = length(vx, vy)
        scale = 0.0 if size < 1e-6 * fastest and not (x or y) else lesser(fastest / size, 1.0)
        set_velocity(c, vx * scale, vy * scale)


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
                if not steered[row]:
                    steered[row], c.row = 1, c.chunk.first + row
                    _steer(c)
