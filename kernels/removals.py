"""Removing entities on Python's orders."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import touch
from shoal.kernels.jit.structs import address, at
from shoal.kernels.layout import BLOCK, CHUNK_BITS, Cursor, Errand, Fiber, Leaf, Run
from shoal.kernels.pools import fibers_of, leaf_at, visit
from shoal.kernels.rides import is_riding
from shoal.kernels.rows import NO_ROW, row_of
from shoal.kernels.runs import drop_runs, halt_as_shown, kill, vanish

_NEXT, _POOL = Run.layout.fields["next"].offset, Fiber.layout.fields["pool"].offset
_FIBER = Leaf.layout.fields["fiber"].offset


@inline
def _fetch(c: Cursor, errand: Errand, first: int, last: int) -> None:
    """Fetch what removing a block of entities takes. Each loop reads what one before it fetched."""
    store, chunks, rows, runs, found = c.store, c.state.chunks, c.rank_rows, c.rank_runs, 0
    for i in range(first, last):
        rows[found] = row_of(c, errand.ids[errand.order[i]])
        found += rows[found] != NO_ROW
    for i in range(found):
        touch(address(store.phases) + rows[i])
        runs[i] = store.heads[rows[i]]
    for index in range(3 if errand.heard else 2):
        values, bases = address(store.columns[index].values), address(store.columns[index].bases)
        for i in range(found):
            touch(values + 4 * rows[i])
        for i in range(found if errand.heard else 0):
            touch(bases + 8 * rows[i])
    for i in range(found):
        if runs[i]:
            run = at(Run, chunks[rows[i] >> CHUNK_BITS].runs.bytes.data, runs[i])
            touch(address(run) + _NEXT)
            touch(address(fibers_of(run)) + _POOL)
    for i in range(found):
        chunk = chunks[rows[i] >> CHUNK_BITS]
        run = at(Run, chunk.runs.bytes.data, runs[i])
        if runs[i] and fibers_of(run).pool >= 0:
            touch(address(store.batches[run.batch]))
            touch(address(leaf_at(chunk.pools[fibers_of(run).pool], fibers_of(run).slot)[0]) + _FIBER)


@kernel
def remove_some(c: Cursor, errand: Errand, first: int, last: int) -> None:
    """Remove the entities in a stretch of an errand's `order`.

    Each is replaced there by its row if that has to be freed, as no event tells of it; and else by NO_ROW.
    """
    for i in range(last - 1, first - 1, -1):  # so that their holes are filled in order
        if (last - 1 - i) % BLOCK == 0 and i > first:
            _fetch(c, errand, first if i - first < BLOCK else i + 1 - BLOCK, i + 1)
        row = row_of(c, errand.ids[errand.order[i]])
        errand.order[i] = NO_ROW
        if row != NO_ROW:
            visit(c, row)
            plain = not (c.store.phases[row] or is_riding(c, row))
            if plain:
                halt_as_shown(c, errand.heard != 0)
            if errand.heard or not plain:
                kill(c)
            else:
                drop_runs(c)
                vanish(c)
                errand.order[i] = row
