"""Scalar evaluation: one entity's tracks at one moment, in float64.

The SIMD stages do this for whole pools in float32. This is for the moments between frames, and for the few entities
that float32 cannot decide.
"""

from typing import NamedTuple

from shoal.kernels.evaluate.geometry import CUSP, point_of_track
from shoal.kernels.evaluate.progress import STILL_RATE, share_of_pass, warp
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import floats
from shoal.kernels.limits import LARGEST, REACHED
from shoal.kernels.math.elementary import NAN, clamp, direction, floor, greater
from shoal.kernels.storage.clocks import reading
from shoal.kernels.storage.pools import Seat, seat_at, track_at
from shoal.kernels.storage.records import (
    DUE,
    LOOPING,
    MAY_FAIL,
    MULTIPLIES,
    NUDGED,
    PATH,
    POSITION,
    RATE,
    REVERSED,
    Fiber,
    Kind,
)
from shoal.kernels.storage.runs import channel_of, first_fiber, next_fiber, offset_of, pool_of, run_of
from shoal.kernels.world import Cursor


class Sum(NamedTuple):
    """What some tracks do to a channel, which shows (base + offset)·factor."""

    x: float  # the offset: how far they are from their ends
    y: float
    factor_x: float
    factor_y: float
    vx: float  # the velocity of those that are paths
    vy: float
    pace: float  # the speed against which that counts as none
    heaviest: float  # the greatest weight among them
    ending: int  # whether one of them is at its end
    flags: int  # of their kinds


@inline
def no_tracks() -> Sum:
    """The sum of nothing."""
    return Sum(0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0, 0)


@inline
def select(c: Cursor, seat: Seat, kind: Kind) -> None:
    """Make a track the only one in the cursor's block."""
    block = c.block
    block.kind, block.first, block.track, block.wide = kind, seat.slot & (WIDTH - 1), seat.track, seat.wide


@inline
def select_track(c: Cursor, fiber: Fiber) -> None:
    """`select` a fiber's track."""
    select(c, seat_at(pool_of(c, fiber), fiber.slot), pool_of(c, fiber).kind)


@inline
def time_left(c: Cursor, fiber: Fiber) -> float:
    """Seconds on its clock until a fiber's track ends."""
    pool = pool_of(c, fiber)
    left = track_at(pool, fiber.slot)[1][DUE] - reading(c, pool.clock)
    return left + c.lag if offset_of(c, run_of(fiber)) == c.replayed else left


@kernel
def _progress(c: Cursor, fiber: Fiber) -> tuple[float, float, float, bool]:
    """Select a track. Gives its progress, minus its passes after this one, its weight, and whether it has ended."""
    select_track(c, fiber)
    block, kind, left = c.block, c.block.kind, time_left(c, fiber)
    ended, clock_rate = left <= REACHED, c.state.clocks[pool_of(c, fiber).clock].rate
    u, passes = (1.0, 0.0) if ended else share_of_pass(left, block.wide[RATE], kind.flags & LOOPING != 0)
    if not (kind.warp_count or kind.table or kind.flags & NUDGED):
        return u, passes, block.wide[RATE] * greater(clock_rate, STILL_RATE), ended
    block.u[block.first], block.count = u, block.first + 1
    warp(c, clock_rate, kind.flags & PATH != 0, False)
    warped = block.u[block.first]
    if abs(u - 0.5) == 0.5 and not kind.flags & NUDGED and abs(abs(warped - 0.5) - 0.5) < 1e-7:
        warped = floor(warped + 0.5)  # an ease's polynomial may miss its ends by a hair
    return warped, passes, block.weights[block.first], ended


@kernel
def evaluate_track(c: Cursor, fiber: Fiber) -> Sum:
    """What one track does now. It is left selected. If its point is not finite, it does nothing and sets `c.fault`."""
    u, passes, weight, ended = _progress(c, fiber)
    kind, track = c.block.kind, c.block.track
    last = 0.0 if kind.flags & REVERSED else 1.0
    x, y, vx, vy = point_of_track(c.block, last if ended and kind.flags & MAY_FAIL else u, True)
    if not abs(x) + abs(y) < 1e8 * LARGEST:
        c.fault = offset_of(c, fiber)
        return Sum(0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0, kind.flags)
    at_end = ended or (passes == 0.0 and abs(u - last) < 1e-12)
    if kind.flags & MULTIPLIES:
        return Sum(0.0, 0.0, 1.0 if at_end else x, 1.0 if at_end else y, 0.0, 0.0, 0.0, 0.0, 0, kind.flags)
    x, y = (0.0, 0.0) if at_end else (x - track.end_x, y - track.end_y)
    if kind.travel:
        x += passes * floats(track, 0)[kind.travel * WIDTH]
        y += passes * floats(track, 0)[(kind.travel + 1) * WIDTH]
    if not kind.flags & PATH:
        return Sum(x, y, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0, kind.flags)
    return Sum(x, y, 1.0, 1.0, vx * weight, vy * weight, track.pace * abs(weight), abs(weight), int(ended), kind.flags)


@kernel
def sum_tracks(c: Cursor, channel: int) -> Sum:
    """What all the entity's tracks on a channel do now."""
    total = no_tracks()
    fiber = first_fiber(c)
    while fiber:
        if channel_of(c, fiber) == channel:
            one = evaluate_track(c, fiber)
            total = Sum(
                total.x + one.x,
                total.y + one.y,
                total.factor_x * one.factor_x,
                total.factor_y * one.factor_y,
                total.vx + one.vx,
                total.vy + one.vy,
                total.pace + one.pace,
                greater(total.heaviest, one.heaviest),
                total.ending | one.ending,
                total.flags | one.flags,
            )
        fiber = next_fiber(c, fiber)
    return total


@inline
def has_direction(vx: float, vy: float, pace: float) -> bool:
    """Whether a velocity is more than rounding."""
    return CUSP * pace < abs(vx) + abs(vy) < 1e300


@kernel
def _paths_moved_on(c: Cursor, seconds: float) -> tuple[float, float]:
    """The sum of the paths' points when each has gone on at its present rate for a short time."""
    x = y = 0.0
    fiber = first_fiber(c)
    while fiber:
        if channel_of(c, fiber) == POSITION and pool_of(c, fiber).kind.flags & PATH:
            u, _, weight, _ = _progress(c, fiber)
            later = u + seconds * weight
            dx, dy, _, _ = point_of_track(
                c.block, clamp(later, 0.0, 1.0) if c.block.kind.flags & NUDGED else later, False
            )
            x, y = x + dx, y + dy
        fiber = next_fiber(c, fiber)
    return x, y


@kernel
def direction_at_cusp(c: Cursor, paths: Sum) -> float:
    """The limit of the direction of travel, in degrees, where the paths' velocity vanishes; NaN if nothing moves.

    It is the direction of a second difference, which the rounding left in the velocity cannot tilt. It is taken
    outgoing, then incoming, over growing steps of the fastest path's progress.
    """
    if not (paths.pace > 0.0 and paths.heaviest > 0.0):
        return NAN
    pace = paths.pace / paths.heaviest
    x, y = _paths_moved_on(c, 0.0)
    for side in range(paths.ending, 2):
        sign, step = 1.0 - 2.0 * side, 1e-7
        near_x, near_y = _paths_moved_on(c, sign * step / paths.heaviest)
        while step < (1.0 if side else 0.01):
            far_x, far_y = _paths_moved_on(c, 2.0 * sign * step / paths.heaviest)
            if abs(near_x - x) + abs(near_y - y) > 10.0 * CUSP * pace * step:
                return float(direction(sign * (near_x - x), sign * (near_y - y)))
            bend_x, bend_y = far_x - 2.0 * near_x + x, far_y - 2.0 * near_y + y
            if abs(bend_x) + abs(bend_y) > pace * (1e-11 + 1e-6 * step * step):
                return float(direction(sign * bend_x, sign * bend_y))
            near_x, near_y, step = far_x, far_y, 2.0 * step
    return NAN
