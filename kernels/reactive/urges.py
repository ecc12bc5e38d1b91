"""What each of Flock, Seek, Flee and Wander wants of an entity. `steering` blends these.

Speeds and times are those of the clock that the entity's free motion is on. A track's `pace` is its own seconds in one
of those.
"""

from typing import NamedTuple

from shoal.kernels.dynamics.free import forward_of
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.math.elementary import INF, clamp, floor, greater, length, lesser, turned
from shoal.kernels.reactive.flocking import flocks_of
from shoal.kernels.reactive.records import Flee, Flock, Steering, Wander
from shoal.kernels.reactive.targets import Sight
from shoal.kernels.storage.records import ANGLE
from shoal.kernels.world import Cursor

WARY = 4.0
"""Within so many radii of a Flee's threat, a Flock keeps its course in mind; and for as far again afterwards."""
_QUICK, _LEISURELY = 10.0, 4.0
"""Agilities, for each second: of Seek and Flee, and of Wander."""
_FLOCK_AGILITY, _LEAST_AGILITY = 3.0, 1.5
"""A Flock's, for each radius that it swims; and its least, for each second."""
_SEPARATION, _COHESION = 0.16, 0.8
"""These leave about twenty mates within the radius."""
_HOMING, _MOST_HASTE = 0.25, 0.6
"""How strongly a Flock turns back to its course, and the share by which it may speed up to regain its place."""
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
    speed: float
    seconds: float


@inline
def answered(agility: float, seconds: float) -> float:
    """The share of a gap that closes in some time: nearly 1 - exp(-agility·seconds)."""
    z = agility * seconds
    return 1.0 - 1.0 / (1.0 + z * (1.0 + z * (0.5 + z * (1.0 / 6.0))))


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
def urge_to_seek(own: Steering, body: Body, target: Sight, pace: float) -> Urge:
    """It slows down so as to be critically damped, and rests once the rest of the way is lost in rounding."""
    dx, dy, agility = target.x - body.x, target.y - body.y, _QUICK * pace
    distance = length(dx, dy)
    left = distance - 2.4e-7 * (abs(body.x) + abs(body.y))
    if not left > 0.0:
        return Urge(0.0, 0.0, 1.0 if left == left else 0.0, agility)
    scale = lesser(own.speed * pace, left * (agility / (4.0 + agility * body.seconds))) / distance
    return Urge(dx * scale, dy * scale, 1.0, agility)


@inline
def urge_to_flee(own: Flee, body: Body, threat: Sight, pace: float) -> Urge:
    dx, dy, radius, speed = body.x - threat.x, body.y - threat.y, own.radius, own.speed * pace
    if not dx * dx + dy * dy < radius * radius:
        return Urge(0.0, 0.0, 0.0, _QUICK * pace)
    distance = length(dx, dy)
    dx, dy = (dx / distance, dy / distance) if distance > 0.0 else _own_direction(own.number, 0)
    return Urge(dx * speed, dy * speed, _ALARM * greater(1.0 - distance / radius, 0.0), _QUICK * pace)


@inline
def urge_to_wander(own: Wander, body: Body, time: float, pace: float) -> Urge:
    """Its rate of turn is smooth noise in its run's time. It asks for as much as will turn it by just that."""
    number, seed, agility, speed = own.number, int(own.seed), _LEISURELY * pace, own.speed * pace
    x, y = (body.vx / body.speed, body.vy / body.speed) if body.speed > 0.0 else _own_direction(number, seed)
    place = time + 0.5 * body.seconds * pace + 0.5 * _noise(number, seed, -2) + 0.5
    knot, u = int(floor(place)), place - floor(place)
    before, after = _noise(number, seed, knot), _noise(number, seed, knot + 1)
    turn = _WANDER_TURN * (before + (after - before) * u * u * (3.0 - 2.0 * u))
    to_x, to_y = turned(x, y, turn * body.seconds * pace)
    lead = lesser(body.speed, speed) * (1.0 / greater(answered(agility, body.seconds), 1e-9) - 1.0)
    return Urge(speed * to_x + lead * (to_x - x), speed * to_y + lead * (to_y - y), 1.0, agility)


@inline
def urge_to_flock(c: Cursor, own: Flock, body: Body, pace: float, rate: float) -> Urge:
    """Reynolds' rules bend its heading, and may slow it. The clock runs at some rate.

    Where the tick allows less agility than suits its radius, separation and cohesion give way too, or it would quiver.
    """
    sums, speed, per_radius = flocks_of(c).neighbours.data[own.place], own.speed * pace, 1.0 / own.radius
    suited, per_mate = _FLOCK_AGILITY * speed * per_radius, 1.0 / (sums.weight + 0.25)
    agility, gain, match = greater(suited, _LEAST_AGILITY * pace), speed * per_radius, own.alignment
    if agility * body.seconds * greater(match, 1.0) > 0.5:
        agility = lesser(agility, 0.5 / body.seconds)
        gain, match = gain * lesser(agility / suited, 1.0), lesser(match, 0.5 / (agility * body.seconds))
    pull, push = _COHESION * gain * own.cohesion * per_mate, _SEPARATION * gain * own.separation
    match *= per_mate / rate
    x, y = pull * sums.x - push * sums.push_x + match * sums.vx, pull * sums.y - push * sums.push_y + match * sums.vy
    if sums.stacked > 0.98 and push:
        apart_x, apart_y = _own_direction(own.number, 0)
        x, y = x + speed * apart_x, y + speed * apart_y
    if own.detour > 0.0:
        slope, homing = clamp(0.7 * own.leeway * per_radius, -1.0, 1.0), _HOMING * lesser(own.detour * per_radius, 1.0)
        speed *= 1.0 + clamp(0.5 * own.lag * per_radius, 0.0, _MOST_HASTE)
        x += homing * (speed * (own.course_x + slope * own.course_y) - body.vx)
        y += homing * (speed * (own.course_y - slope * own.course_x) - body.vy)
    if body.speed > 0.0:
        x, y = x + body.vx * (speed / body.speed), y + body.vy * (speed / body.speed)
    elif not (x or y):
        x, y = turned(speed, 0.0, c.store.columns[2 * ANGLE].values[c.row] + forward_of(c))
    scale = lesser(speed / length(x, y), 1.0)
    return Urge(x * scale, y * scale, 1.0, agility) if abs(x) + abs(y) < INF else Urge(0.0, 0.0, 0.0, agility)


@kernel
def keep_course(own: Flock, body: Body, pace: float, radius: float, distance: float) -> None:
    """Note how far a threat, which is some distance away and is fled within a radius, has put a member off its course.

    It makes its way back, so a school closes behind a threat that is wider than its members can see. If it is turned
    well away while the threat is not close, as by a wall or another school, it forgets that course.
    """
    ahead, cruise = own.course_x * body.vx + own.course_y * body.vy, own.speed * pace
    own.leeway += (own.course_x * body.vy - own.course_y * body.vx) * body.seconds
    own.lag += (cruise - ahead) * body.seconds
    is_astray = distance > 1.5 * radius and (ahead < 0.5 * body.speed or abs(own.leeway) > 2.0 * radius)
    own.detour = 0.0 if is_astray else greater(own.detour - cruise * body.seconds, 0.0)
    if distance < WARY * radius and body.speed > 0.5 * cruise:
        if not own.detour:
            own.course_x, own.course_y, own.leeway, own.lag = body.vx / body.speed, body.vy / body.speed, 0.0, 0.0
        own.detour = WARY * radius
