"""Aim and Chase."""

from typing import Any

import numpy as np

from shoal.kernels.dynamics.free import forward_of
from shoal.kernels.evaluate.curves import like
from shoal.kernels.evaluate.stage import mark_channel
from shoal.kernels.evaluate.stores import Columns, TileRows
from shoal.kernels.evaluate.tiles import by_tile
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.simd import DOUBLE, SINGLE, WIDTH, Number, Real, Truth, as_bits, constant, every, fused, tracing
from shoal.kernels.jit.structs import WORD, Array, at, f64
from shoal.kernels.jit.tracing import Variable, either, prefetch, traced
from shoal.kernels.math.elementary import direction, greater, length, less_forward, sincos, turned
from shoal.kernels.reactive.reactions import (
    is_outranked,
    log_verdict,
    parameters_of,
    point_along,
    set_angle,
    set_velocity,
    travel_since_tick,
)
from shoal.kernels.reactive.records import CHASE, PLANE, Aim, Chase, Targeted
from shoal.kernels.reactive.targets import (
    Sight,
    first_approach,
    meeting_point,
    sight_of,
    target_at_start,
    target_at_tick,
)
from shoal.kernels.storage.pools import pad, parameters_in, track_at
from shoal.kernels.storage.records import (
    ACCELERATION,
    ANGLE,
    BEFORE,
    DRAG,
    EPOCH,
    FACE,
    FORWARD,
    FREE,
    FREE_CLOCK,
    NO_ROW,
    POSITION,
    RATE,
    VELOCITY,
    Clock,
    Pool,
    Track,
)
from shoal.kernels.storage.rows import row_of
from shoal.kernels.storage.runs import behaviour_of, fiber_at, first_fiber, next_fiber, offset_of, pool_of, tracks_on
from shoal.kernels.storage.sight import seen_at, seen_before
from shoal.kernels.world import Cursor

_SLACK = 0.05
"""A chaser that passes within this share of a tick's travel has arrived: it flies straight while its target curves."""
_FAR = 2.2
"""A chaser that is so many times further from its target than either of them can account for has not arrived."""


@kernel
def start_aim(c: Cursor, fiber: int) -> None:
    """Point at the target, if there is one and it is anywhere else."""
    pose, lead = world_pose(c), at(Aim, parameters_of(c, fiber), 0).lead
    x, y, angle, rate = pose.x, pose.y, pose.angle, c.state.clocks[pool_of(c, fiber_at(c, fiber)).clock].rate
    target = target_at_start(c, at(Targeted, parameters_of(c, fiber), 0), x, y)
    to_x, to_y = meeting_point(target, x, y, lead * rate) if lead else (target.x, target.y)
    if abs(to_x - x) + abs(to_y - y) > 0.0:
        point_along(c, to_x - x, to_y - y)
    elif tracks_on(c, POSITION)[1] & FACE:  # what is fired next goes by its own angle
        set_angle(c, angle)


@traced
def _turn_towards(chase: Chase, dx: float, dy: float, seconds: float) -> tuple[Number, Number]:
    """The heading for some seconds, turned as far as it may be towards an offset.

    Turning as far as it can at each tick, a chaser goes round a circle. A target inside that could never be reached,
    so it flies straight on until the target is outside.
    """
    x, y, speed, turn, reach = (
        like(field, dx) for field in (chase.heading_x, chase.heading_y, chase.speed, chase.turn, chase.reach)
    )
    distance, ahead, aside = np.hypot(dx, dy), x * dx + y * dy, x * dy - y * dx
    degrees = np.fmin(turn * seconds, 180.0)  # also where that is an infinite turn in no time
    half_sin, half_cos = sincos(degrees * (0.5 / 360))
    sin, cos = 2.0 * half_sin * half_cos, 1.0 - 2.0 * half_sin * half_sin
    lines_up = (distance > 0.0) & ((sin * ahead > cos * abs(aside)) | (degrees == 180.0))
    room = (distance * distance - reach * reach) * half_sin
    turns = (distance > 0.0) & (room >= speed * seconds * (abs(aside) * half_cos - ahead * half_sin - reach))
    sin, cos = np.where(turns, np.copysign(sin, aside), 0.0), np.where(turns, cos, 1.0)
    x, y = x * cos - y * sin, y * cos + x * sin
    scale = np.where(lines_up, 1.0 / distance, 1.5 - 0.5 * (x * x + y * y))  # so that rounding cannot add up
    return np.where(lines_up, dx, x) * scale, np.where(lines_up, dy, y) * scale


@kernel
def _steer(c: Cursor, pool: Pool, slot: int, x: float, y: float, target: Sight, may_turn: bool) -> None:
    """Set the velocity until the next tick. Unless it `may_turn`, it keeps its heading, if its turning has a limit."""
    chase, pace = at(Chase, parameters_in(pool, slot), 0), track_at(pool, slot)[1][RATE]
    rate = pace * c.state.clocks[pool.clock].rate  # the chase's seconds in one of the world's
    seconds = greater(c.state.ticks.next - c.moment, 0.0) * rate
    stride, to_x, to_y = chase.speed * seconds, target.x, target.y
    if chase.leads or length(to_x - x, to_y - y) < chase.reach + 2.0 * stride:  # at the last, it always leads
        to_x, to_y = meeting_point(target, x, y, chase.speed * rate)
    chase.heading_x, chase.heading_y = _turn_towards(chase, to_x - x, to_y - y, seconds if may_turn else 0.0)
    chase.since, chase.quarry = c.moment, target.entity
    set_velocity(c, chase.heading_x * chase.speed * pace, chase.heading_y * chase.speed * pace)
    point_along(c, chase.heading_x, chase.heading_y)


@inline
def _meet_rivals(c: Cursor, offset: int) -> bool:
    """Whether another Chase is running, and so has used the turning that the entity has until the next tick."""
    fiber, has_turned = first_fiber(c), False
    while fiber:
        if behaviour_of(c, fiber) == CHASE and offset_of(c, fiber) != offset:
            at(Chase, parameters_of(c, offset), 0).has_rivals = 1
            at(Chase, parameters_of(c, offset_of(c, fiber)), 0).has_rivals = 1
            has_turned |= c.state.clocks[pool_of(c, fiber).clock].rate > 0.0
        fiber = next_fiber(c, fiber)
    return has_turned


@kernel
def start_chase(c: Cursor, fiber: int) -> None:
    """One that is within reach already stands still, until the next tick ends it."""
    has_turned, pose = _meet_rivals(c, fiber), world_pose(c)
    x, y, (heading_x, heading_y) = pose.x, pose.y, turned(1.0, 0.0, pose.angle + forward_of(c))
    target = target_at_start(c, at(Targeted, parameters_of(c, fiber), 0), x, y)
    chase = at(Chase, parameters_of(c, fiber), 0)
    chase.heading_x, chase.heading_y = heading_x, heading_y
    _steer(c, pool_of(c, fiber_at(c, fiber)), fiber_at(c, fiber).slot, x, y, target, not has_turned)
    chase.from_x, chase.from_y = travel_since_tick(c, x, y)
    if length(target.x - x, target.y - y) <= chase.reach + 1e-7 * (abs(x) + abs(y)):
        set_velocity(c, 0.0, 0.0)


@inline
def _has_arrived(c: Cursor, chase: Chase, fiber: int, x: float, y: float, target: Sight) -> bool:
    """Sweep the chaser and what it went for, since its last decision. An arrival is logged."""
    if chase.since <= c.state.ticks.previous:  # it may have been halted or put somewhere else since
        chase.since, chase.from_x, chase.from_y = c.state.ticks.previous, 0.0, 0.0
    from_x, from_y = seen_before(c, c.row).x + chase.from_x, seen_before(c, c.row).y + chase.from_y
    seconds, dx, dy = c.moment - chase.since, x - from_x, y - from_y
    start_x, start_y = target.x - target.vx * seconds, target.y - target.vy * seconds
    wx, wy = dx - target.vx * seconds, dy - target.vy * seconds
    slack = _SLACK * length(dx, dy) + 1e-6 * (abs(x) + abs(y))
    share = first_approach(from_x - start_x, from_y - start_y, wx, wy, chase.reach, slack)
    if share != share:
        return False
    to_x, to_y = start_x + target.vx * seconds * share, start_y + target.vy * seconds * share
    off_x, off_y = from_x + dx * share - to_x, from_y + dy * share - to_y
    kept = min(1.0, chase.reach / greater(length(off_x, off_y), 1e-300))
    moment = chase.since + seconds * share
    log_verdict(c, fiber, moment, to_x + off_x * kept, to_y + off_y * kept, target.entity)
    return True


@kernel
def _decide(c: Cursor, pool: Pool, slot: int) -> None:
    track, chase = track_at(pool, slot)[0], at(Chase, parameters_in(pool, slot), 0)
    c.row = c.chunk.first + track.row
    if chase.has_rivals and is_outranked(c, track.fiber):
        chase.heading_x = chase.heading_y = 0.0
        return
    if not (chase.heading_x or chase.heading_y):  # it takes over again, and sets off as the entity points
        angle = c.store.columns[2 * ANGLE].values[c.row]
        chase.heading_x, chase.heading_y = turned(1.0, 0.0, angle + forward_of(c))
    x, y = seen_at(c, c.row).x, seen_at(c, c.row).y
    target = target_at_tick(c, at(Targeted, chase, 0), x, y)
    quarry = target if target.entity == chase.quarry else sight_of(c, row_of(c, chase.quarry))
    if not _has_arrived(c, chase, track.fiber, x, y, quarry):
        _steer(c, pool, slot, x, y, target, True)


@inline
def _locate_target(c: Cursor, chase: Chase, row: int) -> None:
    """Put an entity target's place in the record. If the chase needs more than that, put the chaser's own."""
    c.row, seen = row, seen_at(c, row)
    chase.target_x, chase.target_y = x, y = seen.x, seen.y
    if not chase.leads:
        other = row_of(c, target_at_tick(c, at(Targeted, chase, 0), x, y).entity if chase.target_tag else chase.target)
        if other != NO_ROW and c.store.ids[other] == chase.quarry:
            now, before = seen_at(c, other), seen_before(c, other)
            if max(abs(now.x - x), abs(now.y - y)) > _FAR * (abs(now.x - before.x) + abs(now.y - before.y)):
                chase.target_x, chase.target_y = now.x, now.y


def _is_plain(c: Any, rows: TileRows, clock: Real) -> Real:
    """Which rows have a steady velocity on some clock, and nothing else that a change of it would have to heed."""
    store, first = c.store, c.chunk.first
    plain = Variable(rows.get_bytes(store.flags.shifted(first)) == FREE)
    for index in 2 * ACCELERATION, 2 * ACCELERATION + 1, 2 * DRAG:
        plain.set(plain.get() & (rows.get(store.columns[index].values.shifted(4 * first)) == 0))
    for exists in either(store.words[FREE_CLOCK].values.exists()):
        if exists:
            plain.set(plain.get() & (rows.get(store.words[FREE_CLOCK].values.shifted(8 * first)) == clock))
    return plain.get()


def _look(c: Any, track: Any, clock: Real) -> list[Real]:
    """A tile's positions, how far they have moved since the last tick, their `forward`, and which are plain."""
    columns, befores = Columns(c, POSITION), c.store.words[BEFORE].values.shifted(8 * c.chunk.first)
    found = x, y, travel, forward, plain = [Variable(constant(0, SINGLE).spread(WIDTH)) for _ in range(5)]
    for rows in TileRows.of(track):
        x.set(rows.get(columns.values[0]))
        y.set(rows.get(columns.values[1]))
        before_x, before_y = rows.get_points(befores)
        travel.set(abs(x.get() - before_x) + abs(y.get() - before_y))
        plain.set(_is_plain(c, rows, clock).to(SINGLE))
        for is_turned in either(c.store.channels & (1 << FORWARD)):
            if is_turned:
                forward.set(rows.get(columns.forwards))
    return [variable.get() for variable in found]


def _set_course(c: Any, track: Any, chosen: Real, now: Real, velocity: list[Real], angle: Real) -> None:
    """`set_velocity` and `set_angle` for the chosen lanes of a tile, which are plain."""
    first, epochs = c.chunk.first, c.store.words[EPOCH].values.shifted(8 * c.chunk.first)

    def put(rows: TileRows, array: Any, value: Real) -> None:
        rows.set(array, np.where(chosen, value, rows.get(array)))

    for rows in TileRows.of(track):
        elapsed = now - rows.get(epochs).bits(DOUBLE)
        put(rows, epochs, now.bits(WORD))
        for axis in range(2):
            positions, velocities = (c.store.columns[i + axis].bases.shifted(8 * first) for i in (0, 2 * VELOCITY))
            put(rows, positions, fused(rows.get(velocities), elapsed, rows.get(positions)))
        for index, value in (2 * VELOCITY, velocity[0]), (2 * VELOCITY + 1, velocity[1]), (2 * ANGLE, angle):
            put(rows, c.store.columns[index].values.shifted(4 * first), value)
            put(rows, c.store.columns[index].bases.shifted(8 * first), value.to(DOUBLE))


@traced
def _steer_tile(c: Cursor, clock: Clock, number: int, track: Track, wide: Array[f64], chase: Chase, ahead: int) -> int:
    """`_decide`, in float32, for the lanes of a tile that are plain and too far off to have arrived.

    Gives a bit for each of those. Which way a track goes depends on itself alone, so its tile cannot change its bits.
    The tile so many bytes `ahead` is fetched meanwhile.
    """
    track, wide, chase = by_tile(track, wide, chase)
    x, y, travel, forward, plain = _look(c, track, number)
    pace, dx, dy = wide[RATE].to(SINGLE), chase.target_x - x, chase.target_y - y
    seconds, speed = pace * ((c.state.ticks.next - c.moment) * clock.rate), chase.speed.to(SINGLE)
    near = chase.reach + 2.0 * speed * seconds + travel + 1e-6 * (abs(x) + abs(y))
    chosen = (np.fmax(abs(dx), abs(dy)) > _FAR * near) & (plain != 0)
    chosen &= (chase.since <= c.state.ticks.previous) & (chase.has_rivals == 0)
    for plane in range(list(Chase.layout.fields).index("since") + 2):
        prefetch(chase.shifted(ahead + PLANE * plane))
    with tracing(exact=False):
        across, up = _turn_towards(chase, dx, dy, seconds)
    chase.heading_x = np.where(chosen, across.to(DOUBLE), chase.heading_x)
    chase.heading_y = np.where(chosen, up.to(DOUBLE), chase.heading_y)
    for planes in track, wide:
        prefetch(planes.shifted(ahead))
    velocity = [across * (speed * pace), up * (speed * pace)]
    _set_course(c, track, chosen, clock.now, velocity, less_forward(direction(across, up), forward))
    return as_bits(chosen)  # type: ignore[return-value]


@traced
def _has_only_points(chase: Chase) -> Truth:
    """Whether no track in a tile goes after an entity."""
    (tile,) = by_tile(chase)
    return every((tile.target | tile.target_tag) == 0)


@kernel
def _locate_targets(c: Cursor, pool: Pool, first: int, last: int) -> None:
    for slot in range(first, last):
        chase = at(Chase, parameters_in(pool, slot), 0)
        if chase.target | chase.target_tag:
            _locate_target(c, chase, c.chunk.first + track_at(pool, slot)[0].row)


@kernel
def tick_chases(c: Cursor, pool: Pool) -> None:
    mark_channel(c, ANGLE)
    for first in range(0, pool.count, WIDTH):
        (track, wide), chase = track_at(pool, first), at(Chase, parameters_in(pool, first), 0)
        last, done = min(first + WIDTH, pool.count), 0
        if c.reactive.angles_rest:
            if last == pool.count or not _has_only_points(chase):
                _locate_targets(c, pool, first, last)
            if last == pool.count:  # the spare lanes must repeat the last track as it is now
                pool.padded = 0
                pad(pool)
            done = _steer_tile(c, c.state.clocks[pool.clock], pool.clock, track, wide, chase, 2 * pool.kind.stride)
        for slot in range(first, first if done == (1 << WIDTH) - 1 else last):
            if not done >> (slot - first) & 1:
                _decide(c, pool, slot)
