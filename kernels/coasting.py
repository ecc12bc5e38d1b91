"""Playing many passes of an endless To-motion at a time, as a pulsing fade does.

A To-motion reads its start at each pass. But if a pass ends where it began, and nothing else moves the column,
every pass is the same. The leaf then *coasts* through them, until a command could make the next one differ.
"""

from shoal.kernels.bases import registers
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import at
from shoal.kernels.layout import COASTS, RATE, REWINDING, Cursor, Fiber, Instruction
from shoal.kernels.pools import (
    duration_of,
    first_fiber,
    next_fiber,
    program_of,
    run_at,
    run_of,
    schedule,
    select_leaf,
    target_of,
)
from shoal.kernels.probes import leaf_times, progress_of


@inline
def has_target_alone(c: Cursor, target: int) -> bool:
    """Whether just one of the entity's runs can ever move a target."""
    offset, count = c.store.heads[c.row], 0
    while offset:
        run = run_at(c, offset)
        offset, count = run.next, count + (program_of(c, run).targets >> target & 1)
    return count == 1


@inline
def may_coast(c: Cursor, target: int) -> bool:
    """Whether later passes would read the start that this one has, which a backward seek may only have recalled."""
    return c.purpose != REWINDING and has_target_alone(c, target)


@inline
def count_passes(c: Cursor, fiber: Fiber, leaf: Instruction, passes: float) -> None:
    """Add to the passes played by the loop that a leaf is the whole of."""
    registers(c, run_of(fiber), at(Instruction, leaf, leaf.size))[0] += passes


@kernel
def stop_coasting(c: Cursor, targets: int) -> None:
    """Have the entity's coasting leaves on some targets end with the pass that they are in."""
    fiber = first_fiber(c)
    while fiber:
        if targets >> target_of(c, fiber) & 1 and select_leaf(c, fiber).kind.flags & COASTS:
            run, (now, due) = run_of(fiber), leaf_times(c, fiber)
            leaf, later = at(Instruction, program_of(c, run), fiber.pc), -progress_of(now, due, c.job.wide[RATE])[1]
            seconds = duration_of(leaf, run.member)
            fiber.time -= later * seconds
            registers(c, run, leaf)[2] = 1.0 + fiber.time - seconds  # as though this pass had read the start
            count_passes(c, fiber, leaf, -later)
            schedule(c, fiber)
        fiber = next_fiber(c, fiber)
