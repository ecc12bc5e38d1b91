"""Fetching an entity's data ahead of use, when entities are visited too sparsely for the cache to keep up."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import warm
from shoal.kernels.jit.structs import address, at
from shoal.kernels.layout import (
    AGAIN,
    LEAF,
    LOOPING,
    NO_TARGET,
    Cursor,
    Fiber,
    Instruction,
    Kind,
    Leaf,
    Run,
)
from shoal.kernels.pools import fibers_of, program_of, run_of, table_of

RUN_STAGE, LEAF_STAGE, STAGES = range(3)
"""Each stage reads what the one before it fetched."""


@inline
def _warm_operands(instruction: Instruction, member: int) -> None:
    """A later step's numbers lie together for each member."""
    table = table_of(instruction)
    if table:
        for part in (0, 4, 8):
            warm(table + instruction.stride * (8 * member + part) - (part >> 3))


@inline
def _warm_next(c: Cursor, row: int, fiber: Fiber, kind: Kind) -> None:
    """Fetch what a fiber will need to leave a leaf of some kind and begin the next."""
    run, columns = run_of(fiber), c.store.columns
    instruction = at(Instruction, program_of(c, run), fiber.pc)
    if kind.curve and not kind.flags & LOOPING:
        instruction = at(Instruction, instruction, instruction.size)
    if instruction.op == AGAIN:
        _warm_operands(instruction, run.member)
        instruction = at(Instruction, program_of(c, run), instruction.jump)
    _warm_operands(instruction, run.member)
    target = at(Kind, instruction.key, 0).target if instruction.op == LEAF else NO_TARGET
    for axis in range(2):
        if target != NO_TARGET:
            warm(address(columns[2 * target + axis].bases) + 8 * row)
        if kind.target != target and kind.curve:
            warm(address(columns[2 * kind.target + axis].bases) + 8 * row)
            warm(address(columns[2 * kind.target + axis].values) + 4 * row)


@inline
def warm_owner(c: Cursor, leaf: Leaf) -> None:
    """Fetch what `warm_entity` first needs of a leaf's entity."""
    row = c.chunk.first + leaf.row
    warm(address(c.store.heads) + 4 * row)
    warm(address(c.store.phases) + row)
    warm(address(c.chunk.runs.bytes.data) + leaf.fiber - 16)


@kernel
def warm_entity(c: Cursor, row: int, stage: int) -> None:
    """Fetch the oldest run of a row of the chunk; or that run's first leaf to end, and its numbers for the next."""
    chunk, head = c.chunk, c.store.heads[row]
    if not head:
        return
    run = at(Run, chunk.runs.bytes.data, head)
    if stage == RUN_STAGE:
        for line in range(0, 192, 64):
            warm(address(run) + line)
        return
    fiber, size = fibers_of(run), program_of(c, run).size
    for line in range(192, (size if size < 512 else 512) + 56, 64):
        warm(address(run) + line)
    for index in range(1, run.fibers):
        if fibers_of(run)[index].pool >= 0 and (fiber.pool < 0 or fibers_of(run)[index].time < fiber.time):
            fiber = fibers_of(run)[index]
    if fiber.pool >= 0:
        _warm_next(c, row, fiber, chunk.pools[fiber.pool].kind)
