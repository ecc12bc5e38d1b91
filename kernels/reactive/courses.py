"""Behaviours that have a curve. It is their course until the next tick, at which they shape it afresh.

Such a track lasts for HORIZON of its own seconds, and is begun again each time that it is shaped, so it never ends.
"""

from shoal.kernels.evaluate.geometry import point_on_curve
from shoal.kernels.evaluate.records import SHAPE
from shoal.kernels.evaluate.scalar import select_track
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import invoke
from shoal.kernels.math.elementary import INF, wrapped
from shoal.kernels.reactive.reactions import note_steering
from shoal.kernels.reactive.records import FACE_TRAVEL, TRAIL, TURN
from shoal.kernels.storage.clocks import reading
from shoal.kernels.storage.columns import show
from shoal.kernels.storage.pools import track_at
from shoal.kernels.storage.records import ANGLE, DUE, NO_CHANNEL, POSITION, RATE, Fiber
from shoal.kernels.storage.runs import (
    behaviour_of,
    channel_of,
    fiber_at,
    first_fiber,
    next_fiber,
    offset_of,
    pool_of,
    run_of,
)
from shoal.kernels.storage.seats import park, schedule, update_biases
from shoal.kernels.timeline.endings import cut_short
from shoal.kernels.timeline.programs import track_op_of
from shoal.kernels.world import Cursor


@inline
def progress_rate(c: Cursor, fiber: Fiber) -> float:
    """How far a fiber's track progresses in a second of the world's."""
    pool = pool_of(c, fiber)
    return track_at(pool, fiber.slot)[1][RATE] * c.state.clocks[pool.clock].rate


@inline
def _ruled_channel(c: Cursor, fiber: Fiber) -> int:
    """The channel that a fiber's Face or TrailBehind decides outright."""
    behaviour = behaviour_of(c, fiber)
    return ANGLE if behaviour in (FACE_TRAVEL, TURN) else channel_of(c, fiber) if behaviour == TRAIL else NO_CHANNEL


@kernel
def silence_rivals(c: Cursor, offset: int) -> None:
    """A Face or a TrailBehind has begun. Any other that decides the same channel only waits from now on."""
    channel, fiber = _ruled_channel(c, fiber_at(c, offset)), first_fiber(c)
    while fiber:
        if _ruled_channel(c, fiber) == channel and offset_of(c, fiber) != offset:
            size = track_op_of(c, fiber).size
            cut_short(c, fiber)
            fiber.pc, fiber.time = fiber.pc + size, INF
            park(c, fiber)
        fiber = next_fiber(c, fiber)


@kernel
def begin_again(c: Cursor, fiber: Fiber) -> None:
    """Select a fiber's track, give the bases what it has played, and put it back at its start.

    The block's `start` is left at (0, 0), with the tangent that the track had.
    """
    select_track(c, fiber)
    block, pool, run = c.block, pool_of(c, fiber), run_of(fiber)
    now, columns, start = reading(c, pool.clock), c.store.columns[2 * pool.channel], block.start
    point = point_on_curve(block, max(1.0 + (now - block.wide[DUE]) * block.wide[RATE], 0.0))
    columns.bases[c.row] += point.x - block.track.end_x
    if pool.channel == POSITION:
        columns[1].bases[c.row] += point.y - block.track.end_y
    start.x, start.y, start.vx, start.vy = 0.0, 0.0, point.vx, point.vy
    fiber.time = (now + 1.0 / block.wide[RATE] - run.epoch) * run.speed
    schedule(c, fiber)


@kernel
def reshape(c: Cursor) -> None:
    """After `begin_again`: shape the track from the block's `start`."""
    block = c.block
    block.op = SHAPE
    invoke(block.kind.curve, block)
    block.track.end_x, block.track.end_y, block.track.pace = 0.0, 0.0, block.outline.pace
    update_biases(c, 1 << block.kind.channel)
    note_steering(c)


@kernel
def glide(c: Cursor, fiber: Fiber, dx: float, dy: float) -> None:
    """After `begin_again`: have a track that is a line go so far in each tick."""
    progress, operands = progress_rate(c, fiber) * c.state.ticks.length, c.block.start.operands
    operands[0], operands[1] = (dx / progress, dy / progress) if progress > 0.0 else (0.0, 0.0)
    reshape(c)


@kernel
def glide_angle(c: Cursor, fiber: Fiber, before: float, angle: float, change: float) -> None:
    """Have a track that is a ramp take the entity's angle at once to another, and change it so much in each tick."""
    begin_again(c, fiber)
    c.store.columns[2 * ANGLE].bases[c.row] += wrapped(angle) - before
    show(c, 2 * ANGLE, wrapped(angle))
    glide(c, fiber, change, 0.0)
