"""Aim and Chase."""

import math

from shoal.kernels.dynamics.free import forward_of
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import at
from shoal.kernels.math.elementary import greater, length, turned
from shoal.kernels.reactive.reactions import log_verdict, parameters_of, point_along, set_velocity
from shoal.kernels.reactive.records import Aim, Chase, Targeted
from shoal.kernels.reactive.targets import (
    Sight,
    first_approach,
    meeting_point,
    sight_of,
    target_at_start,
    target_at_tick,
)
from shoal.kernels.storage.pools import parameters_in, track_at
from shoal.kernels.storage.records import RATE, Pool
from shoal.kernels.storage.rows import row_of
from shoal.kernels.storage.runs import fiber_at, pool_of
from shoal.kernels.storage.sight import seen_at, seen_before
from shoal.kernels.world import Cursor

_SLACK = 0.05
"""A chaser that passes within this share of a tick's travel has arrived: it flies straight while its target curves."""


@kernel
def start_aim(c: Cursor, fiber: int) -> None:
    """Point at the target, if there is one and it is anywhere else."""
    pose, lead = world_pose(c), at(Aim, parameters_of(c, fiber), 0).lead
    x, y, rate = pose.x, pose.y, c.state.clocks[pool_of(c, fiber_at(c, fiber)).clock].rate
    target = target_at_start(c, at(Targeted, parameters_of(c, fiber), 0), x, y)
    to_x, to_y = meeting_point(target, x, y, lead * rate) if lead else (target.x, target.y)
    if abs(to_x - x) + abs(to_y - y) > 0.0:
        point_along(c, to_x - x, to_y - y)


@inline
def _turn_towards(chase: Chase, dx: float, dy: float, degrees: float, stride: float) -> None:
    """Turn the heading by some degrees at most towards an offset, before going on by a stride.

    Turning as far as it can at each tick, a chaser goes round a circle. A target inside that could never be reached,
    so it flies straight on until the target is outside.
    """
    distance, (x, y) = length(dx, dy), (chase.heading_x, chase.heading_y)
    if not distance > 0.0:
        return
    ahead, aside = x * dx + y * dy, x * dy - y * dx
    half_sin, half_cos = turned(0.0, 1.0, 0.5 * min(degrees, 180.0))
    sin, cos = 2.0 * half_sin * half_cos, 1.0 - 2.0 * half_sin * half_sin
    if ahead >= cos * distance or degrees >= 180.0:
        chase.heading_x, chase.heading_y = dx / distance, dy / distance
    elif (distance * distance - chase.reach * chase.reach) * half_sin >= stride * (
        abs(aside) * half_cos - ahead * half_sin - chase.reach
    ):
        sin = math.copysign(sin, aside)
        chase.heading_x, chase.heading_y = x * cos - y * sin, y * cos + x * sin


@kernel
def _steer(c: Cursor, pool: Pool, slot: int, x: float, y: float, target: Sight) -> None:
    """Set the velocity until the next tick."""
    chase, pace = at(Chase, parameters_in(pool, slot), 0), track_at(pool, slot)[1][RATE]
    rate = pace * c.state.clocks[pool.clock].rate  # the chase's seconds in one of the world's
    seconds = greater(c.state.ticks.next - c.moment, 0.0) * rate
    stride, to_x, to_y = chase.speed * seconds, target.x, target.y
    if chase.leads or length(to_x - x, to_y - y) < chase.reach + 2.0 * stride:  # at the last, it always leads
        to_x, to_y = meeting_point(target, x, y, chase.speed * rate)
    _turn_towards(chase, to_x - x, to_y - y, chase.turn * seconds if chase.turn < 1e15 else 180.0, stride)
    chase.since, chase.from_x, chase.from_y, chase.quarry = c.moment, x, y, target.entity
    set_velocity(c, chase.heading_x * chase.speed * pace, chase.heading_y * chase.speed * pace)
    point_along(c, chase.heading_x, chase.heading_y)


@kernel
def start_chase(c: Cursor, fiber: int) -> None:
    pose = world_pose(c)
    x, y, (heading_x, heading_y) = pose.x, pose.y, turned(1.0, 0.0, pose.angle + forward_of(c))
    target = target_at_start(c, at(Targeted, parameters_of(c, fiber), 0), x, y)
    chase = at(Chase, parameters_of(c, fiber), 0)
    chase.heading_x, chase.heading_y = heading_x, heading_y
    _steer(c, pool_of(c, fiber_at(c, fiber)), fiber_at(c, fiber).slot, x, y, target)


@inline
def _has_arrived(c: Cursor, chase: Chase, fiber: int, x: float, y: float, target: Sight) -> bool:
    """Sweep the chaser and what it went for, since its last decision. An arrival is logged."""
    if chase.since <= c.state.ticks.previous:  # it may have been halted or put somewhere else since
        chase.since, before = c.state.ticks.previous, seen_before(c, c.row)
        chase.from_x, chase.from_y = before.x, before.y
    seconds, dx, dy = c.moment - chase.since, x - chase.from_x, y - chase.from_y
    start_x, start_y = target.x - target.vx * seconds, target.y - target.vy * seconds
    wx, wy = dx - target.vx * seconds, dy - target.vy * seconds
    slack = _SLACK * length(dx, dy) + 1e-6 * (abs(x) + abs(y))
    share = first_approach(chase.from_x - start_x, chase.from_y - start_y, wx, wy, chase.reach, slack)
    if share != share:
        return False
    to_x, to_y = start_x + target.vx * seconds * share, start_y + target.vy * seconds * share
    off_x, off_y = chase.from_x + dx * share - to_x, chase.from_y + dy * share - to_y
    kept = min(1.0, chase.reach / greater(length(off_x, off_y), 1e-300))
    moment = chase.since + seconds * share
    log_verdict(c, fiber, moment, to_x + off_x * kept, to_y + off_y * kept, target.entity)
    return True


@kernel
def tick_chases(c: Cursor, pool: Pool) -> None:
    for slot in range(pool.count):
        track, chase = track_at(pool, slot)[0], at(Chase, parameters_in(pool, slot), 0)
        c.row = c.chunk.first + track.row
        x, y = seen_at(c, c.row).x, seen_at(c, c.row).y
        target = target_at_tick(c, at(Targeted, chase, 0), x, y)
        quarry = target if target.entity == chase.quarry else sight_of(c, row_of(c, chase.quarry))
        if not _has_arrived(c, chase, track.fiber, x, y, quarry):
            _steer(c, pool, slot, x, y, target)
