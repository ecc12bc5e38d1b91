"""Fetching an entity's data ahead of use, when entities are visited too sparsely for the cache to keep up."""

from shoal.kernels.compiler import kernel
from shoal.kernels.intrinsics import warm
from shoal.kernels.layout import AGAIN, CHUNK_BITS, LOOPING, Cursor, Instruction, Run
from shoal.kernels.memory import address, at, longs
from shoal.kernels.pools import PAYLOAD, fibers_of, leaf_at, program_of

ROW_STAGE, RUN_STAGE, LEAF_STAGE = range(3)
"""Each stage reads what the one before it fetched."""

_OPERANDS = Instruction.layout.fields["operands"].offset


@kernel
def warm_entity(c: Cursor, row: int, stage: int) -> None:
    """Fetch a row's head; or its oldest run and bases; or that run's leaf and its numbers for the next."""
    store = c.store
    if stage == ROW_STAGE:
        warm(address(store.heads) + 4 * row)
        warm(address(store.ids) + 8 * row)
    if stage == ROW_STAGE or row >= c.state.top or not store.heads[row]:
        return
    chunk = c.state.chunks[row >> CHUNK_BITS]
    run = at(Run, chunk.runs.bytes.data, store.heads[row])
    if stage == RUN_STAGE:
        warm(address(run))
        warm(address(run) + 64)
        warm(address(store.columns[0].bases) + 8 * row)
        warm(address(store.columns[1].bases) + 8 * row)
        warm(address(store.phases) + row)
    elif fibers_of(run).pool >= 0:
        fiber, program = fibers_of(run), program_of(c, run)
        pool, instruction = chunk.pools[fiber.pool], at(Instruction, program, fiber.pc)
        warm(address(pool.due.data) + 8 * fiber.slot)
        for line in range(0, pool.kind.stride, 64):
            warm(address(leaf_at(pool, fiber.slot)[0]) + line)
        if pool.kind.curve and not pool.kind.flags & LOOPING:
            instruction = at(Instruction, instruction, instruction.size)
        if instruction.op == AGAIN:
            instruction = at(Instruction, program, instruction.jump)
        for i in range(-2, (instruction.size - _OPERANDS) >> 3):
            if instruction.operands[i] != instruction.operands[i]:
                warm((longs(instruction.operands, 0)[i] & PAYLOAD) + 8 * run.member)
