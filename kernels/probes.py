"""One entity at one moment, in float64: where its leaves put it and which way it faces.

The passes do this for whole pools in float32. This is for the moments between frames, and for the
few lanes that the passes cannot decide.
"""

import numpy as np

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import invoke, top_bit
from shoal.kernels.jit.simd import WIDTH, Number, Real
from shoal.kernels.jit.structs import floats
from shoal.kernels.jit.tracing import traced
from shoal.kernels.layout import (
    ANGLE,
    CHECKED,
    COASTS,
    DUE,
    FACE,
    FOLDED,
    FORWARD,
    LARGEST,
    LOOPING,
    MULTIPLIES,
    NUDGED,
    PATH,
    POINT,
    POSITION,
    RATE,
    REACHED,
    REVERSED,
    Column,
    Cursor,
    Fiber,
    Job,
)
from shoal.kernels.math.elementary import NAN, clamp, direction, floor, greater, wrapped
from shoal.kernels.pools import (
    first_fiber,
    is_only,
    leaf_at,
    next_fiber,
    offset_of,
    reading,
    run_of,
    select_leaf,
    survey,
    target_of,
)
from shoal.kernels.warps import folded, progress, warp

CUSP = 1e-5
"""A velocity below this share of the pace is lost in the rounding of a leaf's float32 fields."""


@inline
def in_lane(x: Real, y: Real, vx: Real, vy: Real, lane: Real) -> tuple[Real, Real]:
    """A point moved `lane` to the left of its tangent."""
    reach = lane / np.sqrt(vx * vx + vy * vy + 1e-36)
    return x - vy * reach, y + vx * reach


@inline
def mapped(x: Real, y: Real, wide: Real, plane: Real) -> tuple[Real, Real]:
    """A vector through a leaf's matrix, whose planes are a, b, c, d and the translation."""
    first = plane * WIDTH
    return x * wide[first] + y * wide[first + WIDTH], x * wide[first + 2 * WIDTH] + y * wide[first + 3 * WIDTH]


@inline
def _on_curve(job: Job, u: float) -> None:
    job.op, job.at = POINT, u
    invoke(job.kind.curve, job)


@kernel
def lane_shift(job: Job, u: float) -> tuple[float, float]:
    """How far the selected leaf's lane is from its curve at u. Leaves the curve's point in the job."""
    _on_curve(job, u)
    vx, vy = job.vx, job.vy
    if abs(vx) + abs(vy) < CUSP * job.leaf.pace:
        _on_curve(job, u + (1e-4 if u < 0.999 else -1e-4))
        vx, vy = job.vx, job.vy
        _on_curve(job, u)
    return in_lane(0.0, 0.0, vx, vy, job.wide[job.kind.lane * WIDTH])


@kernel
def _evaluate(job: Job, u: float, laned: bool) -> None:
    """Leave in the job the selected leaf's point and tangent at u, in the world's axes."""
    kind = job.kind
    if kind.lane and laned:
        dx, dy = lane_shift(job, u)
        job.x += dx
        job.y += dy
    else:
        _on_curve(job, u)
    if kind.matrix:
        job.x, job.y = mapped(job.x, job.y, job.wide, kind.matrix)
        job.vx, job.vy = mapped(job.vx, job.vy, job.wide, kind.matrix)


@traced
def progress_of(now: float, due: float, rate: float) -> tuple[float, float]:
    """`warps.progress` for one leaf."""
    return progress(now, due, rate)


@inline
def leaf_times(c: Cursor, fiber: Fiber) -> tuple[float, float]:
    """The reading of a leaf's clock at the cursor's moment, and the reading at which the leaf ends."""
    pool = c.chunk.pools[fiber.pool]
    now = reading(c, pool.clock, c.ago)
    return now - c.behind if offset_of(c, run_of(fiber)) == c.only else now, leaf_at(pool, fiber.slot)[1][DUE]


@kernel
def _place_in_time(c: Cursor, fiber: Fiber) -> tuple[float, float, float, bool]:
    """Select a leaf and give its progress, laps, weight, and whether it has ended."""
    pool, job = select_leaf(c, fiber), c.job
    kind, rate = job.kind, job.wide[RATE]
    now, due = leaf_times(c, fiber)
    ended = due - now <= REACHED
    u, laps = (1.0, 0.0) if ended else progress_of(now, due, rate)
    if laps < 0.0 and not kind.flags & (LOOPING | COASTS):
        u, laps = 0.0, 0.0
    if kind.flags & FOLDED:
        u = folded(u)
    clock_rate = c.state.clocks[pool.clock].rate
    if kind.stage_count == 0 and not kind.flags & NUDGED and not kind.ruler:
        return u, laps, rate * greater(clock_rate, 1e-9), ended
    if (
        ended
        and not c.state.followers.count
        and is_only(c, run_of(fiber))
        and not kind.flags & NUDGED
        and not kind.ruler
    ):
        return (0.0, 0.0, -1e-9, True) if kind.flags & REVERSED else (1.0, 0.0, 1e-9, True)
    job.u[job.first], job.count = u, job.first + 1
    warp(c, clock_rate, kind.flags & PATH != 0, False)
    warped = job.u[job.first]
    if abs(u - 0.5) == 0.5 and not kind.flags & NUDGED and abs(abs(warped - 0.5) - 0.5) < 1e-7:
        warped = floor(warped + 0.5)  # an ease's polynomial may miss its ends by a hair
    return warped, laps, job.weights[job.first], ended


@kernel
def leaf_offset(c: Cursor, fiber: Fiber) -> tuple[float, float]:
    """How far a leaf is from its end. Its velocity is added to the cursor's."""
    u, laps, weight, ended = _place_in_time(c, fiber)
    job = c.job
    kind, leaf = job.kind, job.leaf
    last = 0.0 if kind.flags & REVERSED else 1.0
    _evaluate(job, last if ended and kind.flags & CHECKED else u, True)
    if not abs(job.x) + abs(job.y) < LARGEST:
        c.fault = offset_of(c, fiber)
        return 0.0, 0.0
    if kind.flags & PATH:
        c.vx += job.vx * weight
        c.vy += job.vy * weight
        c.pace += leaf.pace * abs(weight)
        c.heaviest = greater(c.heaviest, abs(weight))
        c.ending |= ended
    if ended or (laps == 0.0 and abs(u - last) < 1e-12 and not kind.flags & FOLDED):
        return 0.0, 0.0
    x, y = job.x - leaf.end_x, job.y - leaf.end_y
    if kind.travel:
        x += laps * floats(leaf, 0)[kind.travel * WIDTH]
        y += laps * floats(leaf, 0)[(kind.travel + 1) * WIDTH]
    return x, y


@kernel
def probe(c: Cursor, target: int) -> None:
    """Sum the entity's leaves on a target into the cursor."""
    c.x = c.y = c.vx = c.vy = c.pace = c.heaviest = 0.0
    c.factor_x = c.factor_y = 1.0
    c.ending = c.flags = 0
    fiber = first_fiber(c)
    while fiber:
        if target_of(c, fiber) == target:
            x, y = leaf_offset(c, fiber)
            c.flags |= c.job.kind.flags
            if c.job.kind.flags & MULTIPLIES:
                c.factor_x *= 1.0 + x
                c.factor_y *= 1.0 + y
            else:
                c.x += x
                c.y += y
        fiber = next_fiber(c, fiber)


@kernel
def _swum(c: Cursor, step: float) -> tuple[float, float]:
    """The sum of the paths' points when each has gone on at its present rate, the fastest by `step`."""
    x = y = 0.0
    fiber = first_fiber(c)
    while fiber:
        if target_of(c, fiber) == POSITION and c.chunk.pools[fiber.pool].kind.flags & PATH:
            u, _, weight, _ = _place_in_time(c, fiber)
            later = u + step * weight / c.heaviest
            _evaluate(c.job, clamp(later, 0.0, 1.0) if c.job.kind.flags & NUDGED else later, False)
            x += c.job.x
            y += c.job.y
        fiber = next_fiber(c, fiber)
    return x, y


@kernel
def travel_direction(c: Cursor) -> Number:
    """After a probe of POSITION: the direction of travel in degrees, or NaN if nothing moves.

    Where the velocity vanishes, the limit is the direction of a second difference, which the
    rounding left in the velocity cannot tilt. It is taken outgoing, then incoming, over growing steps.
    """
    if CUSP * c.pace < abs(c.vx) + abs(c.vy) < 1e300:
        return direction(c.vx, c.vy)
    if not c.pace > 0.0:
        return NAN
    pace = c.pace / c.heaviest
    x, y = _swum(c, 0.0)
    for side in range(c.ending, 2):
        sign, step = 1.0 - 2.0 * side, 1e-7
        near_x, near_y = _swum(c, sign * step)
        while step < (1.0 if side else 0.01):
            far_x, far_y = _swum(c, 2.0 * sign * step)
            if abs(near_x - x) + abs(near_y - y) > 10.0 * CUSP * pace * step:
                return direction(sign * (near_x - x), sign * (near_y - y))
            bend_x, bend_y = far_x - 2.0 * near_x + x, far_y - 2.0 * near_y + y
            if abs(bend_x) + abs(bend_y) > pace * (1e-11 + 1e-6 * step * step):
                return direction(sign * bend_x, sign * bend_y)
            near_x, near_y, step = far_x, far_y, 2.0 * step
    return NAN


@inline
def facing(c: Cursor, travel: float) -> float:
    """The angle at which the entity's art points along a direction."""
    forward = c.store.columns[2 * FORWARD].bases
    return wrapped(travel - forward[c.row] if forward else travel)


@inline
def shown(column: Column, row: int, offset: float, factor: float) -> Number:
    """A column's value, given its leaves' offset and factor."""
    return clamp((column.bases[row] + offset) * factor, column.low, column.high)


@inline
def put(column: Column, row: int, value: float) -> None:
    """Show a value."""
    column.values[row] = value
    if not column.changed:
        column.changed = 1


@kernel
def settle(c: Cursor, targets: int) -> None:
    """Bring the values of some targets up to the cursor's moment."""
    if targets & (1 << POSITION | 1 << ANGLE) and survey(c, POSITION) & FACE:
        targets |= 1 << POSITION | 1 << ANGLE
    while targets:
        target = top_bit(targets)
        targets ^= 1 << target
        probe(c, target)
        if c.fault and target == POSITION:
            break
        columns = c.store.columns[2 * target]
        put(columns, c.row, shown(columns, c.row, c.x, c.factor_x))
        if columns[1].values:
            put(columns[1], c.row, shown(columns[1], c.row, c.y, c.factor_y))
        if c.flags & FACE:
            travel = travel_direction(c)
            if travel == travel:
                put(c.store.columns[2 * ANGLE], c.row, facing(c, travel))
