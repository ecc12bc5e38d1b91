"""Starting a batch's program on entities."""

from shoal.kernels.coasting import stop_coasting
from shoal.kernels.interpreter import advance, tidy
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import fit
from shoal.kernels.layout import CHUNK, IDLE, Chunk, Cursor, Errand
from shoal.kernels.pools import fibers_of, offset_of, run_at, visit
from shoal.kernels.ranks import LEAST, member_of, start_in_ranks
from shoal.kernels.rides import note_move
from shoal.kernels.rows import NO_ROW, row_of
from shoal.kernels.runs import append_run, drop_run, set_off


@inline
def _trim(chunk: Chunk) -> None:
    """Let go of a chunk's room to grow."""
    fit(chunk.runs.bytes, chunk.runs.bytes.count)
    for i in range(chunk.pools.count):
        pool = chunk.pools[i]
        fit(pool.soonest, pool.soonest.count)
        fit(pool.tiles, pool.tiles.count)


@inline
def _forget_finished(c: Cursor) -> None:
    offset = c.store.heads[c.row]
    while offset:
        run = run_at(c, offset)
        after = run.next
        if fibers_of(run).pc == IDLE and not c.store.batches[run.batch].held:
            drop_run(c, offset)
        offset = after


@inline
def _start_one(c: Cursor, errand: Errand, index: int) -> None:
    row = row_of(c, errand.ids[index])
    if row != NO_ROW:
        visit(c, row)
        if c.store.heads[row]:
            _forget_finished(c)
            stop_coasting(c, c.store.batches[errand.batch].program.targets)
        run = append_run(c, errand.batch)
        set_off(c, run, member_of(errand, index), errand.times[index * errand.stride])
        c.only, c.purpose = offset_of(c, run), errand.purpose
        advance(c)
        tidy(c, True)
        note_move(c, row)


@kernel
def start_some(c: Cursor, errand: Errand, first: int, last: int) -> None:
    """Start the entities in a stretch of an errand's `order`."""
    i, retry = first, first if last - first >= LEAST else last
    while i < last:
        done = start_in_ranks(c, errand, i, last) if i >= retry else i
        if done == i:
            done, retry = i + 1, retry if i < retry else i + LEAST
            _start_one(c, errand, errand.order[i])
        i = done
    if errand.parts.count and last - first >= CHUNK >> 3:
        _trim(c.chunk)
