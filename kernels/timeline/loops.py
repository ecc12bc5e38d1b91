"""Going round a loop, and leaping over passes that nothing would see."""

import math

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import address, at, doubles
from shoal.kernels.limits import REACHED
from shoal.kernels.math.elementary import INF, clamp, floor, greater, lesser
from shoal.kernels.storage.clocks import moment_of, reading_at
from shoal.kernels.storage.records import ABSOLUTE, ALPHA, BLUE, IDLE, JOINING, LOOPING, MULTIPLIES, SCALE, Fiber
from shoal.kernels.storage.runs import first_fiber, next_fiber, run_at, run_of
from shoal.kernels.storage.seats import due_of
from shoal.kernels.timeline.bases import multiply, shift, take_units
from shoal.kernels.timeline.bytecode import (
    AGAIN,
    LEAP_ALWAYS,
    LEAP_IF_MUTED,
    LOOP,
    TRACK,
    AgainOp,
    Instruction,
    LoopOp,
    TrackOp,
)
from shoal.kernels.timeline.playhead import time_limit
from shoal.kernels.timeline.programs import orientation_of, passes_of, program_of, value_for
from shoal.kernels.timeline.records import STEPPING
from shoal.kernels.timeline.shaping import extra_of, loose_seat, shape_track
from shoal.kernels.timeline.takeover import silenced_axes
from shoal.kernels.world import Cursor


@kernel
def horizon(c: Cursor, fiber: Fiber) -> float:
    """The time up to which a fiber may play ahead, because no other will look at the entity."""
    run = run_of(fiber)
    limit, clock = time_limit(c, run), c.state.clocks[run.clock]
    other = first_fiber(c)
    while other:
        theirs = run_of(other)
        if address(other) != address(fiber) and other.pc != IDLE and other.pool != JOINING:
            quiet, their_clock = program_of(c, theirs).quiet, c.state.clocks[theirs.clock]
            time = greater(other.time, doubles(theirs, quiet)[other.index]) if quiet else other.time
            if address(theirs) == address(run):
                limit = lesser(limit, time)
            elif not c.replayed and their_clock.rate > 0.0:
                moment = moment_of(their_clock, due_of(theirs, time))
                limit = lesser(limit, (reading_at(clock, moment) - run.epoch) * run.speed)
        other = next_fiber(c, other)
    return limit


@inline
def enter_loop(c: Cursor, fiber: Fiber, loop: LoopOp) -> None:
    """Start a loop's first pass, or skip a loop that has none."""
    run = run_of(fiber)
    passes = passes_of(c, run, loop)
    passes.played, passes.began = 0.0, fiber.time
    fiber.pc = loop.exit if value_for(loop, loop.count, run.member) == 0.0 else fiber.pc + loop.size


@inline
def _leap_track(c: Cursor, fiber: Fiber, again: AgainOp, op: TrackOp, passes: float) -> tuple[float, float]:
    """Add what some passes of a relative track add up to, except on axes that each pass of the loop sets outright.

    A ScaleBy adds nothing, and gives its factor for one pass on each axis.
    """
    run, kind = run_of(fiber), op.kind
    kept = again.sets[0] >> kind.channel & 1 | (again.sets[1] >> kind.channel & 1) << 1
    if kept:
        kept &= ~silenced_axes(c, run, kind.channel)
    if kind.flags & LOOPING:
        passes *= value_for(op, op.count, run.member)
    if kind.factor:
        x, y = extra_of(op, kind.factor, run.member), extra_of(op, kind.factor + 1, run.member)
        return 1.0 if kept & 1 else x, 1.0 if kept & 2 else y
    if not kind.flags & MULTIPLIES:
        unit_x, unit_y = take_units(c, run, op) if kind.channel == SCALE else (1.0, 1.0)
        dx, dy, _, _ = shape_track(c, loose_seat(c, kind), op, run.member, 0.0, 0.0, orientation_of(c, run, op))
        dx, dy = dx * unit_x, dy * unit_y
        shift(c, run, kind.channel, 0.0 if kept & 1 else passes * dx, 0.0 if kept & 2 else passes * dy, False)
    return 1.0, 1.0


@inline
def _exp(logarithm: float, passes: float) -> float:
    """What some passes multiply by. Factors that cancel but for rounding do so exactly."""
    return 1.0 if abs(logarithm) < 1e-13 * passes else math.exp(clamp(logarithm, -230.0, 230.0))


@kernel
def _leap(c: Cursor, fiber: Fiber, again: AgainOp, passes: float) -> None:
    """Apply what whole passes of a loop add up to. Factors are gathered as logarithms, as each alone may overflow."""
    run, pc = run_of(fiber), again.body
    log_x, log_y, sign_x, sign_y = 0.0, 0.0, 1.0, 1.0
    while pc != fiber.pc:
        instruction = at(Instruction, program_of(c, run), pc)
        pc += instruction.size
        if instruction.op == LOOP:
            inner = at(LoopOp, instruction, 0)
            if value_for(inner, inner.count, run.member) == 0.0:
                pc = inner.exit
            else:
                passes *= value_for(inner, inner.count, run.member)
        elif instruction.op == AGAIN:
            passes /= value_for(instruction, at(AgainOp, instruction, 0).count, run.member)
        elif instruction.op == TRACK and not at(TrackOp, instruction, 0).kind.flags & ABSOLUTE:
            x, y = _leap_track(c, fiber, again, at(TrackOp, instruction, 0), passes)
            if x != 1.0 or y != 1.0:
                log_x, log_y = log_x + passes * math.log(abs(x)), log_y + passes * math.log(abs(y))
                if passes != 2.0 * floor(0.5 * passes):
                    sign_x, sign_y = -sign_x if x < 0.0 else sign_x, -sign_y if y < 0.0 else sign_y
    x, y = sign_x * _exp(log_x, passes), sign_y * _exp(log_y, passes)
    if x != 1.0 or y != 1.0:
        multiply(c, run, x, y)


@inline
def _passes_to_play(c: Cursor, again: AgainOp) -> float:
    """How many last passes are never leapt over, so that To-motions and headings come out right.

    Where something upsets a loop's To-motions, each pass depends on the one before, though ever less on earlier ones.
    """
    tangled = again.tangled != 0
    for channel in range(ALPHA, BLUE + 1):
        offset, movers = c.store.heads[c.row], 0
        while offset:
            movers += (program_of(c, run_at(c, offset)).channels & again.clamped) >> channel & 1
            offset = run_at(c, offset).next
        tangled |= movers > 1
    return 1000.0 if tangled else 2.0


@kernel
def go_round(c: Cursor, fiber: Fiber, again: AgainOp) -> bool:
    """End a pass, and start the next if there is one. True if the fiber has leapt ahead in time."""
    run = run_of(fiber)
    passes, leap = passes_of(c, run, again), 0.0
    count, period = value_for(again, again.count, run.member), value_for(again, again.period, run.member)
    passes.played += 1.0
    c.playhead.budget -= 1
    if period >= 0.0:
        fiber.time = passes.began + passes.played * period  # not a running sum, which would drift
        limit = time_limit(c, run)
        may_leap = again.leaps == LEAP_ALWAYS or (again.leaps == LEAP_IF_MUTED and c.playhead.mode != STEPPING)
        if may_leap and limit - fiber.time >= 4 * period - REACHED:
            last, quiet = _passes_to_play(c, again), doubles(run, program_of(c, run).quiet)
            quiet[fiber.index] = greater(
                quiet[fiber.index], lesser(limit, passes.began + count * period) - last * period
            )
            room = floor((horizon(c, fiber) + REACHED - fiber.time) / period) if period > 0.0 else INF
            leap = lesser(room, count - passes.played) - last
            if leap > 0.0:
                _leap(c, fiber, again, leap)
                passes.played += leap
                fiber.time = passes.began + passes.played * period
    else:
        if count == INF and fiber.time - passes.began <= REACHED:
            count = 0.0  # it has arrived, and has nowhere more to go
        passes.began = fiber.time
    fiber.pc = again.body if passes.played < count else fiber.pc + again.size
    return leap > 0.0
