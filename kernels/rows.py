"""Which rows are free, and which row an entity has.

An id holds the row in which its entity was spawned. Only `packing` moves entities, and it leaves a hash table
of their new rows in `State.moved`.
"""

from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import low_bit
from shoal.kernels.jit.structs import Array, i64
from shoal.kernels.layout import ROW_BITS, ROW_MASK, Cursor

NO_ROW = -1


@inline
def bucket_of(c: Cursor, entity: int) -> int:
    """Where the search for an id starts in `State.moved`, whose length is a power of two."""
    return ((entity >> ROW_BITS) * 0x61C8864680B583EB >> 32) & (c.state.moved.count - 1)


@kernel
def _moved_row(c: Cursor, entity: int) -> int:
    moved, bucket = c.state.moved, bucket_of(c, entity)
    while moved[bucket] and c.store.ids[moved[bucket] - 1] != entity:
        bucket = (bucket + 1) & (moved.count - 1)
    return moved[bucket] - 1


@inline
def row_of(c: Cursor, entity: int) -> int:
    """The row of the entity with an id; NO_ROW if there is none alive."""
    row = entity & ROW_MASK
    if entity <= 0:
        return NO_ROW
    if row < c.state.top and c.store.ids[row] == entity:
        return row
    return _moved_row(c, entity) if c.state.moved.count else NO_ROW


@entry
def find_rows(c: Cursor, ids: Array[i64], count: int, rows: Array[i64]) -> None:
    """`row_of` each of some ids."""
    for i in range(count):
        rows[i] = row_of(c, ids[i])


@inline
def take_free_row(c: Cursor) -> int:
    """The lowest free row below the top, of which there must be one. So a spawn's entities stay together."""
    state, free = c.state, c.state.free
    while not free[state.lowest]:
        state.lowest += 1
    bit = low_bit(free[state.lowest])
    free[state.lowest] ^= 1 << bit
    return 64 * state.lowest + bit


@inline
def free_row(c: Cursor, row: int) -> None:
    """Let a removed entity's row be used again, and give up any free rows at the top."""
    state, free = c.state, c.state.free
    if 64 * free.count < state.top:
        resize(free, state.top + 63 >> 6)
    free[row >> 6] |= 1 << (row & 63)
    state.lowest = state.lowest if state.lowest < row >> 6 else row >> 6
    state.alive -= 1
    while state.top and free[state.top - 1 >> 6] >> (state.top - 1 & 63) & 1:
        state.top -= 1
        free[state.top >> 6] ^= 1 << (state.top & 63)
