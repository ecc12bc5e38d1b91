"""Which rows are free, and which row an entity has.

An id holds the row in which its entity was spawned. Only compaction moves entities, and it notes their new rows in a
hash table.
"""

from shoal.kernels.jit.checks import check
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import low_bit
from shoal.kernels.jit.structs import Vec, i32, longs
from shoal.kernels.storage.records import CHUNK_BITS, NO_ROW, ROW_BITS, ROW_MASK
from shoal.kernels.world import Cursor


@inline
def _first_bucket(table: Vec[i32], entity: int) -> int:
    """Where the search for an id starts in a table whose length is a power of two."""
    return ((entity >> ROW_BITS) * 0x61C8864680B583EB >> 32) & (table.count - 1)


@inline
def note_moved(table: Vec[i32], entity: int, row: int) -> None:
    """Enter an entity's row in a table that has room."""
    bucket = _first_bucket(table, entity)
    while table[bucket]:
        bucket = (bucket + 1) & (table.count - 1)
    table[bucket] = row + 1


@kernel
def _moved_row(c: Cursor, entity: int) -> int:
    rows = c.state.rows
    for table in (rows.moved, rows.moved_before):
        if table.count:
            bucket = _first_bucket(table, entity)
            while table[bucket]:
                if c.store.ids[table[bucket] - 1] == entity:
                    return table[bucket] - 1
                bucket = (bucket + 1) & (table.count - 1)
    return NO_ROW


@inline
def row_of(c: Cursor, entity: int) -> int:
    """The row of the entity with an id; NO_ROW if there is none alive."""
    row = entity & ROW_MASK
    if entity <= 0:
        return NO_ROW
    if row < c.state.rows.top and c.store.ids[row] == entity:
        return row
    return _moved_row(c, entity) if c.state.rows.moved.count else NO_ROW


@inline
def move_to(c: Cursor, row: int) -> None:
    """Point the cursor at a row."""
    c.row, c.chunk = row, c.state.chunks[row >> CHUNK_BITS]


@inline
def has_flag(c: Cursor, flags: int) -> bool:
    """Whether the cursor's row has any of some flags."""
    return c.store.flags[c.row] & flags != 0


@inline
def word_of(c: Cursor, word: int, row: int) -> int:
    """A row's value of a word, whether or not its array exists."""
    values = c.store.words[word].values
    return values[row] if values else 0


@inline
def rows_in_use(c: Cursor) -> int:
    """How many rows are not free. Those of entities that have just been removed still count."""
    return c.state.rows.top - c.state.rows.free_count


@inline
def rows_in_chunk(c: Cursor) -> int:
    """How many rows of the cursor's chunk are below the top."""
    left = c.state.rows.top - c.chunk.first
    return 1 << CHUNK_BITS if left >> CHUNK_BITS > 0 else left


@inline
def next_flagged(c: Cursor, row: int, flag: int) -> int:
    """The first row of the cursor's chunk, from one on, that has a flag; or NO_ROW. It looks at eight at a time."""
    flags, end = c.store.flags, c.chunk.first + rows_in_chunk(c)
    while row < end:
        if flags[row] & flag:
            return row
        row += 1 if row & 7 or longs(flags, row)[0] & flag * 0x0101010101010101 else 8
    return NO_ROW


@inline
def lowest_free_row(c: Cursor) -> int:
    """The lowest free row below the top, of which there must be one."""
    rows = c.state.rows
    while not rows.free[rows.lowest_free]:
        rows.lowest_free += 1
    return 64 * rows.lowest_free + low_bit(rows.free[rows.lowest_free])


@inline
def _high_free_row(c: Cursor) -> int:
    """The lowest free row of the last chunk that has any, of which there must be one."""
    rows = c.state.rows
    while not rows.free[rows.highest_free]:
        rows.highest_free -= 1
    word = max(rows.highest_free & -(1 << CHUNK_BITS - 6), rows.lowest_free)
    while not rows.free[word]:
        word += 1
    return 64 * word + low_bit(rows.free[word])


@inline
def take_free_row(c: Cursor, is_brief: bool) -> int:
    """Take the `lowest_free_row`, so that the entities of one spawn stay together; or for a brief one, a high row.

    Shots and sparks then come and go in a few chunks, which stay in the cache, and leave the others undisturbed.
    """
    rows = c.state.rows
    row = _high_free_row(c) if is_brief and not rows.compaction.end else lowest_free_row(c)
    rows.free[row >> 6] ^= 1 << (row & 63)
    rows.free_count -= 1
    return row


@inline
def free_row(c: Cursor, row: int) -> None:
    """Let an empty row be used again, and give up any free rows at the top."""
    rows, free = c.state.rows, c.state.rows.free
    check(c.store.ids[row] == 0 and c.store.heads[row] == 0, "only an empty row can be freed")
    if 64 * free.count < rows.top:
        resize(free, rows.top + 63 >> 6)
    free[row >> 6] |= 1 << (row & 63)
    rows.free_count += 1
    rows.lowest_free, rows.highest_free = min(rows.lowest_free, row >> 6), max(rows.highest_free, row >> 6)
    while rows.top and free[rows.top - 1 >> 6] >> (rows.top - 1 & 63) & 1:
        rows.top -= 1
        rows.free_count -= 1
        free[rows.top >> 6] ^= 1 << (rows.top & 63)
