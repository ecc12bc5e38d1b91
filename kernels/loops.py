"""Going round a loop, and leaping over passes that nothing would see."""

import math

from shoal.kernels.bases import is_silenced, multiply, registers, shift
from shoal.kernels.coasting import has_target_alone
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import at, doubles
from shoal.kernels.layout import (
    ABSOLUTE,
    AGAIN,
    ALPHA,
    BLUE,
    CLAMPED,
    LEAF,
    LOOP,
    LOOPING,
    MULTIPLIES,
    SKIP,
    SKIP_ALWAYS,
    SKIP_MUTED,
    STEPPING,
    TANGLED,
    Cursor,
    Fiber,
    Instruction,
    Kind,
)
from shoal.kernels.leaves import horizon, select_scratch, shape, time_limit
from shoal.kernels.math.elementary import INF, clamp, floor, greater, lesser
from shoal.kernels.pools import count_of, duration_of, program_of, run_of


@inline
def enter_loop(c: Cursor, fiber: Fiber, loop: Instruction) -> None:
    """Start a loop's first pass, or skip a loop that has none."""
    run = run_of(fiber)
    kept = registers(c, run, loop)
    kept[0], kept[1] = 0.0, fiber.time
    fiber.pc = loop.jump if count_of(loop, run.member) == 0.0 else fiber.pc + loop.size


@kernel
def _leap(c: Cursor, fiber: Fiber, again: Instruction, passes: float) -> None:
    """Apply what whole passes of a loop add up to. Targets that each pass sets outright are left alone."""
    run = run_of(fiber)
    pc, times = again.jump, passes
    while pc != fiber.pc:
        instruction = at(Instruction, program_of(c, run), pc)
        pc += instruction.size
        if instruction.op == LOOP:
            if count_of(instruction, run.member) == 0.0:
                pc = instruction.jump
            else:
                times *= count_of(instruction, run.member)
        elif instruction.op == AGAIN:
            times /= count_of(instruction, run.member)
        elif instruction.op == LEAF:
            kind = at(Kind, instruction.key, 0)
            if kind.flags & ABSOLUTE or (again.key >> kind.target & 1 and not is_silenced(c, run, kind.target)):
                continue
            select_scratch(c, kind)
            dx, dy = shape(c, instruction, run.member, 0.0, 0.0)
            count = times * count_of(instruction, run.member) if kind.flags & LOOPING else times
            if kind.factor:
                x, y = c.job.wide[kind.factor * WIDTH], c.job.wide[(kind.factor + 1) * WIDTH]
                multiply(c, run, clamp(math.pow(x, count), -1e100, 1e100), clamp(math.pow(y, count), -1e100, 1e100))
            elif not kind.flags & MULTIPLIES:
                shift(c, run, kind.target, count * dx, count * dy, False)


@inline
def _passes_to_play(c: Cursor, again: Instruction) -> float:
    """How many last passes are never leapt over, so that To-motions and headings come out right.

    Where something upsets a loop's To-motions, each pass depends on the one before, though ever less on earlier ones.
    """
    tangled = again.operands[TANGLED] != 0.0
    for target in range(ALPHA, BLUE + 1):
        tangled |= int(again.operands[CLAMPED]) >> target & 1 != 0 and not has_target_alone(c, target)
    return 1000.0 if tangled else 2.0


@kernel
def go_round(c: Cursor, fiber: Fiber, again: Instruction) -> bool:
    """End a pass, and start the next if there is one. True if the fiber has leapt ahead in time."""
    run = run_of(fiber)
    kept = registers(c, run, again)  # passes played, and when the loop (or, if untimed, the pass) began
    count, period = count_of(again, run.member), duration_of(again, run.member)
    kept[0] += 1.0
    c.budget -= 1
    leap = 0.0
    if period >= 0.0:
        skip = again.operands[SKIP]
        fiber.time = kept[1] + kept[0] * period  # not a running sum, which would drift
        limit = time_limit(c, run)
        if (
            skip == SKIP_ALWAYS or (skip == SKIP_MUTED and c.purpose != STEPPING)
        ) and limit - fiber.time >= 4 * period - 1e-7:
            last = _passes_to_play(c, again)
            quiet = doubles(run, program_of(c, run).quiet)
            quiet[fiber.index] = greater(quiet[fiber.index], lesser(limit, kept[1] + count * period) - last * period)
            room = floor((horizon(c, fiber) + 1e-7 - fiber.time) / period) if period > 0.0 else INF
            leap = lesser(room, count - kept[0]) - last
            if leap > 0.0:
                _leap(c, fiber, again, leap)
                kept[0] += leap
                fiber.time = kept[1] + kept[0] * period
    else:
        if count == INF and fiber.time - kept[1] <= 1e-7:
            count = 0.0  # it has arrived, and has nowhere more to go
        kept[1] = fiber.time
    fiber.pc = again.jump if kept[0] < count else fiber.pc + again.size
    return leap > 0.0
