"""Filling, copying and emptying rows."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import fit, push
from shoal.kernels.jit.intrinsics import top_bit, zero
from shoal.kernels.jit.structs import Array, address, i64
from shoal.kernels.math.elementary import NAN
from shoal.kernels.storage.columns import show
from shoal.kernels.storage.records import (
    CHUNK_BITS,
    FOLLOWS,
    FREE,
    MARK,
    NODE,
    POSITION,
    ROW_BITS,
    ROW_MASK,
    SEED,
    UNSHOWN,
    VISIBLE,
    Chunk,
)
from shoal.kernels.storage.rows import has_flag, rows_in_use, take_free_row
from shoal.kernels.storage.run_lists import discard_runs
from shoal.kernels.world import Cursor

_CHUNK_SIZE = Chunk.layout.size


@inline
def column_count(c: Cursor) -> int:
    """No column from this index on exists."""
    return 2 * top_bit(c.store.channels) + 2


@inline
def has_room(c: Cursor, count: int) -> bool:
    """Whether the arrays can take so many more entities."""
    return rows_in_use(c) + count <= c.store.capacity


@kernel
def add_entities(c: Cursor, ids: Array[i64], count: int, are_brief: bool) -> None:
    """Fill `ids` with new entities, for which there must be room. They have every default, but no position yet."""
    rows, store, chunks = c.state.rows, c.store, c.state.chunks
    reused = count if count < rows.free_count else rows.free_count
    while chunks.count << CHUNK_BITS < rows.top + count - reused:
        index = push(chunks)
        chunks[index].first = index << CHUNK_BITS
    first_new = rows.top
    for i in range(count):
        row = take_free_row(c, are_brief) if i < reused else first_new + i - reused
        store.ids[row] = ids[i] = (rows.serial + 1 + i) << ROW_BITS | row
    rows.serial += count
    rows.top += count - reused
    for index in range(2, column_count(c)):
        column = store.columns[index]
        if column.values:
            values, bases, default, column.changed = column.values, column.bases, column.default, 1
            for i in range(reused):
                values[ids[i] & ROW_MASK] = bases[ids[i] & ROW_MASK] = default
            for row in range(first_new, rows.top):
                values[row] = bases[row] = default
    for index in range(store.word_count):
        words = store.words[index].values
        if words:
            for i in range(count):
                words[ids[i] & ROW_MASK] = rows.seeds + 1 + i if index == SEED else 0
    rows.seeds += count


@inline
def count_row(c: Cursor, change: int) -> None:
    """Add the cursor's row to its chunk's counts of rows with certain flags, or with -1 take it out."""
    c.chunk.free_movers += change * has_flag(c, FREE)
    c.chunk.followers += change * has_flag(c, FOLLOWS)
    c.chunk.unshown += change * has_flag(c, UNSHOWN)


@kernel
def copy_row(c: Cursor, source: Cursor, row: int, flags: int) -> None:
    """Give the cursor's row, which has no flags, the columns, words and some of the flags of a row of any world.

    The words MARK, NODE and SEED are left alone, as they name one entity.
    """
    for index in range(column_count(c)):
        column, original = c.store.columns[index], source.store.columns[index]
        if column.values:
            column.values[c.row], column.bases[c.row], column.changed = original.values[row], original.bases[row], 1
    for index in range(c.store.word_count):
        words = c.store.words[index].values
        if words and index != MARK and index != NODE and index != SEED:
            words[c.row] = source.store.words[index].values[row]
    c.store.flags[c.row] = source.store.flags[row] & flags
    count_row(c, 1)


@kernel
def empty_row(c: Cursor) -> None:
    """Take the entity out of the cursor's row, and show the row as free. Its bases and words stay as they are."""
    discard_runs(c)
    count_row(c, -1)
    c.store.ids[c.row] = c.store.flags[c.row] = 0
    show(c, 2 * POSITION, NAN)
    show(c, 2 * POSITION + 1, NAN)
    if c.store.channels >> VISIBLE & 1:
        show(c, 2 * VISIBLE, 0.0)


@kernel
def release_chunk(chunk: Chunk) -> None:
    """Free all that a chunk with no entities holds."""
    for index in range(chunk.pools.count):
        fit(chunk.pools[index].tiles, 0)
        fit(chunk.pools[index].soonest, 0)
        fit(chunk.pools[index].holes, 0)
    fit(chunk.pools, 0)
    fit(chunk.runs.bytes, 0)
    fit(chunk.tables.bytes, 0)
    fit(chunk.retired, 0)
    fit(chunk.leftovers, 0)
    fit(chunk.log.emitted, 0)
    fit(chunk.log.recordings, 0)
    fit(chunk.log.removed, 0)
    fit(chunk.log.vacated, 0)
    fit(chunk.log.faults, 0)
    fit(chunk.log.released, 0)
    fit(chunk.log.ended, 0)
    fit(chunk.log.verdicts, 0)
    first = chunk.first
    zero(address(chunk), _CHUNK_SIZE)
    chunk.first = first
