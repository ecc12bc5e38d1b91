"""Confine: showing entities inside their walls, bouncing them at ticks, and steering them clear."""

import math

from shoal.kernels.dynamics.free import (
    change_walls,
    fold_bases,
    free_clock,
    local_values,
    restart_free_motion,
    set_pair,
    show_local,
)
from shoal.kernels.dynamics.walls import brought_inside, fold, is_on_a_path, travel_between, walls_besides, walls_of
from shoal.kernels.hierarchy.frames import rotated, to_world
from shoal.kernels.hierarchy.jumps import jump_followers, note_jump
from shoal.kernels.hierarchy.poses import frame_of, world_pose
from shoal.kernels.hierarchy.stage import show_follower
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import as_single
from shoal.kernels.jit.structs import at
from shoal.kernels.math.elementary import clamp, length
from shoal.kernels.reactive.reactions import (
    along_own_axes,
    along_world_axes,
    free_velocity_in_world,
    is_outranked,
    note_steering,
    parameters_of,
)
from shoal.kernels.reactive.records import CHASE, CONFINE, Bounded, Chase, Walls
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.pools import parameters_in, track_at
from shoal.kernels.storage.records import ACCELERATION, CONFINED, FOLLOWS, FREE, LEADS, POSITION, VELOCITY, Pool
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import behaviour_of, first_fiber, next_fiber, pool_of
from shoal.kernels.storage.seats import update_biases
from shoal.kernels.storage.sight import seen_at, seen_before
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.runs import put_at
from shoal.kernels.world import Cursor

_MARGIN = 0.2
"""Steering begins this share of the rectangle's shorter side from a wall."""
_SHARPNESS = 6.0
"""At a wall, steering turns so many radians in a margin's travel. Two would just turn a head-on flight aside."""


@kernel
def start_confine(c: Cursor, fiber: int) -> None:
    """An entity that is outside is brought in at once."""
    walls = at(Walls, parameters_of(c, fiber), 0)
    if has_flag(c, CONFINED):
        change_walls(c, walls_besides(c, fiber), walls)
    pose = world_pose(c)
    x, y = brought_inside(walls, 0, pose.x), brought_inside(walls, 1, pose.y)
    if (x != pose.x or y != pose.y) and not has_flag(c, FOLLOWS):
        note_jump(c, c.row, x - pose.x, y - pose.y)
        put_at(c, x, y)
    c.store.flags[c.row] |= CONFINED


@kernel
def _redirect_chases(c: Cursor) -> None:
    """A Chase keeps its own heading, and goes on the way that a wall has sent it."""
    (vx, vy), fiber = free_velocity_in_world(c), first_fiber(c)
    while fiber and (vx or vy):
        if behaviour_of(c, fiber) == CHASE:
            chase = at(Chase, parameters_in(pool_of(c, fiber), fiber.slot), 0)
            chase.heading_x, chase.heading_y = vx / length(vx, vy), vy / length(vx, vy)
        fiber = next_fiber(c, fiber)


@kernel
def _fold_follower(c: Cursor, walls: Walls) -> None:
    """`fold_bases` for a FREE follower, whose walls are in the world."""
    restart_free_motion(c)
    (follower, leader), (x, y) = frame_of(c), local_values(c, POSITION)
    (vx, vy), (ax, ay) = free_velocity_in_world(c), bases_of(c, ACCELERATION)
    x, y, _, _ = to_world(follower, leader, x, y, 0.0, 0.0)
    ax, ay = along_world_axes(c, ax, ay)
    (x, vx, _), (y, vy, _) = fold(walls, 0, x, vx, ax), fold(walls, 1, y, vy, ay)
    put_at(c, x, y)
    vx, vy = along_own_axes(c, vx, vy)
    set_pair(c, VELOCITY, vx, vy)
    update_biases(c, 1 << POSITION)
    note_steering(c)
    if walls.restitution:
        _redirect_chases(c)


@kernel
def _show_inside(c: Cursor, row: int, walls: Walls) -> None:
    visit(c, row, c.state.time)
    if has_flag(c, FOLLOWS):
        if c.state.ticks.is_seeing and has_flag(c, FREE):
            _fold_follower(c, walls_of(c))
        show_follower(c)
        return
    show_local(c, 1 << POSITION)
    if c.state.ticks.is_seeing and (has_flag(c, FREE) or not is_on_a_path(c)):
        fold_bases(c)
        if has_flag(c, FREE) and walls.restitution:
            _redirect_chases(c)


@kernel
def confine_chunk(c: Cursor) -> None:
    """Show again, folded, the chunk's rows that the SIMD stages have shown outside. At a tick, that is for good."""
    xs, ys, pools = c.store.columns[0].values, c.store.columns[1].values, c.chunk.pools
    for index in range(pools.count):
        pool = pools[index]
        for slot in range(pool.count if pool.behaviour == CONFINE else 0):
            row, walls = c.chunk.first + track_at(pool, slot)[0].row, at(Walls, parameters_in(pool, slot), 0)
            is_across = (xs[row] < as_single(walls.left)) | (xs[row] > as_single(walls.right))
            if is_across | (ys[row] < as_single(walls.bottom)) | (ys[row] > as_single(walls.top)):
                _show_inside(c, row, walls)
    c.fault = 0


@kernel
def see_wraps(c: Cursor) -> None:
    """After the chunk and its rows' followers have been seen: a wrap is a jump, and no travel to be swept."""
    pools = c.chunk.pools
    for index in range(pools.count):
        pool = pools[index]
        for slot in range(pool.count if pool.behaviour == CONFINE else 0):
            track, walls = track_at(pool, slot)[0], at(Walls, parameters_in(pool, slot), 0)
            if walls.wraps and track.fiber:
                row = c.chunk.first + track.row
                seen, before = seen_at(c, row), seen_before(c, row)
                dx, dy = travel_between(walls, before.x, before.y, seen.x, seen.y)
                if c.store.flags[row] & LEADS:
                    jump_followers(c, row, seen.x - dx - before.x, seen.y - dy - before.y, True)
                before.x, before.y = seen.x - dx, seen.y - dy


@inline
def _push(x: float, low: float, high: float, margin: float) -> float:
    """How far into a margin a coordinate is, signed the way out of it. It is 1 at a wall."""
    return float(clamp((low - x) / margin + 1.0, 0.0, 3.0) - clamp((x - high) / margin + 1.0, 0.0, 3.0))


@kernel
def _steer_clear(c: Cursor, push_x: float, push_y: float, margin: float) -> None:
    """Turn the free velocity towards a push, keeping its speed."""
    restart_free_motion(c)
    vx, vy = free_velocity_in_world(c)
    speed, push = length(vx, vy), length(push_x, push_y)
    if speed > 0.0:
        stride = speed * c.state.ticks.length * c.state.clocks[free_clock(c)].rate
        ahead, aside = (vx * push_x + vy * push_y) / (speed * push), (vx * push_y - vy * push_x) / (speed * push)
        urge = push * min(1.0, 1.0 - ahead)  # it eases off once it is leaving
        tan = min(0.5 * _SHARPNESS * urge * stride / margin, abs(aside) / (1.0 + ahead) if ahead > 0.0 else 1.0)
        scale = 1.0 / (1.0 + tan * tan)  # that is the tangent of half the turn
        vx, vy = rotated(vx, vy, -math.copysign(2.0 * tan, aside) * scale, (1.0 - tan * tan) * scale)
        vx, vy = along_own_axes(c, vx, vy)
        set_pair(c, VELOCITY, vx, vy)
        _redirect_chases(c)
        note_steering(c)


@kernel
def tick_steering_clear(c: Cursor, pool: Pool) -> None:
    for slot in range(pool.count):
        track, bounds = track_at(pool, slot)[0], at(Bounded, parameters_in(pool, slot), 0)
        c.row = c.chunk.first + track.row
        width, height, seen = bounds.right - bounds.left, bounds.top - bounds.bottom, seen_at(c, c.row)
        margin = max(_MARGIN * min(width, height), 1e-9)
        x, y = _push(seen.x, bounds.left, bounds.right, margin), _push(seen.y, bounds.bottom, bounds.top, margin)
        if (x or y) and has_flag(c, FREE) and not is_outranked(c, track.fiber):
            _steer_clear(c, x, y, margin)
