"""Ending tracks, on time or early."""

from shoal.kernels.dynamics.free import fold_bases
from shoal.kernels.dynamics.walls import walls_of
from shoal.kernels.evaluate.scalar import evaluate_track
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.math.elementary import INF
from shoal.kernels.reactive.records import CONFINE
from shoal.kernels.storage.records import (
    ABSOLUTE,
    CONFINED,
    DRIVES,
    FACE,
    IDLE,
    IN_YOYO,
    LOOPING,
    MAY_FAIL,
    MULTIPLIES,
    NO_CHANNEL,
    PATH,
    POSITION,
    READY,
    SCALE,
    Fiber,
    Run,
)
from shoal.kernels.storage.runs import fibers_of, is_alone, pool_of, run_of, tracks_on
from shoal.kernels.storage.seats import release_slot
from shoal.kernels.timeline.bases import multiply, shift
from shoal.kernels.timeline.bytecode import TrackOp
from shoal.kernels.timeline.headings import keep_heading
from shoal.kernels.timeline.playhead import instant
from shoal.kernels.timeline.programs import gain_of, passes_of, recall_of, track_op_of, value_for
from shoal.kernels.world import Cursor


@inline
def unit_of(c: Cursor, run: Run, op: TrackOp, axis: int) -> float:
    """What one unit of a yoyo's To-motion now adds to the base: 1, unless the scale has been multiplied."""
    unit = gain_of(c, run, op.gain)[axis] if op.gain else 1.0
    return unit if unit else 1.0


@kernel
def take_back(c: Cursor, fiber: Fiber, dx: float, dy: float) -> None:
    """Add to the bases what a fiber's track shows, as it will not play the rest."""
    run, op = run_of(fiber), track_op_of(c, fiber)
    shift(c, run, op.kind.channel, dx, dy, op.kind.flags & ABSOLUTE != 0)
    if op.kind.flags & IN_YOYO:
        owed = recall_of(c, run, op).owed
        owed[0] += dx / unit_of(c, run, op, 0)
        owed[1] += dy / unit_of(c, run, op, 1)


@inline
def _leave_heading(c: Cursor, fiber: Fiber, flags: int) -> None:
    run = run_of(fiber)
    if flags & PATH and (flags & FACE or (not is_alone(c, run) and tracks_on(c, POSITION)[1] & FACE)):
        keep_heading(c, run)


@kernel
def cut_short(c: Cursor, fiber: Fiber) -> None:
    """Take a fiber out of its pool. The entity keeps only what has been played."""
    kind = pool_of(c, fiber).kind
    if kind.channel != NO_CHANNEL:
        _leave_heading(c, fiber, kind.flags)
        own = evaluate_track(c, fiber)
        if not kind.flags & MULTIPLIES:
            take_back(c, fiber, own.x, own.y)
        elif kind.channel == SCALE:
            multiply(c, run_of(fiber), own.factor_x, own.factor_y)
        c.playhead.dirty |= 1 << kind.channel
    elif kind.behaviour == CONFINE:
        fold_bases(c)
        c.playhead.dirty |= 1 << POSITION
    c.playhead.has_new_driver |= kind.flags & DRIVES
    release_slot(c, fiber)
    if kind.behaviour == CONFINE and not walls_of(c):
        c.store.flags[c.row] &= ~CONFINED


@inline
def finish(c: Cursor, fiber: Fiber, only_one_due: bool) -> None:
    """End a fiber's track or wait on time."""
    kind, run = pool_of(c, fiber).kind, run_of(fiber)
    if kind.channel != NO_CHANNEL:
        op = track_op_of(c, fiber)
        goes_on = kind.flags & LOOPING and (value_for(op, op.count, run.member) == INF or passes_of(c, run, op).played)
        if only_one_due and (op.hands_on_heading or goes_on):
            c.playhead.heading_kept = instant(c)
        else:
            _leave_heading(c, fiber, kind.flags)
        if kind.flags & MAY_FAIL:
            evaluate_track(c, fiber)
        c.playhead.dirty |= 1 << kind.channel
        if not (goes_on or c.fault):
            fiber.pc += op.size
    elif kind.behaviour:
        fiber.pc += track_op_of(c, fiber).size
        c.playhead.has_new_driver |= kind.flags & DRIVES
    release_slot(c, fiber)


@kernel
def interrupt(c: Cursor, run: Run, first: int, last: int) -> None:
    """Stop some of a run's fibers where they are, and leave them idle."""
    for index in range(first, last):
        fiber = fibers_of(run)[index]
        if fiber.pool >= 0:
            op = track_op_of(c, fiber)
            if pool_of(c, fiber).kind.flags & LOOPING and value_for(op, op.count, run.member) < INF:
                passes_of(c, run, op).played = 0.0
            cut_short(c, fiber)
        fiber.pc, fiber.pool = IDLE, READY
