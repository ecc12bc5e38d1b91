"""Sliding the survivors of a thinned world down into its first rows, so that a step costs what they cost.

They keep their order. Each step moves only a share of them, so that no frame is much longer than the others.
"""

from shoal.kernels.hierarchy.records import Node
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import fit, resize
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.structs import at
from shoal.kernels.storage.entities import copy_row, empty_row, release_chunk
from shoal.kernels.storage.records import CHUNK, CHUNK_BITS, IN_HIERARCHY, MARK, NODE, ROW_BITS, ROW_MASK
from shoal.kernels.storage.rows import (
    free_row,
    has_flag,
    lowest_free_row,
    move_to,
    note_moved,
    rows_in_use,
    take_free_row,
)
from shoal.kernels.storage.run_copies import copy_retired, copy_runs
from shoal.kernels.world import Cursor

_STEPS = 64
"""Moving an entity costs about as much as stepping it so many times."""


@inline
def needs_compaction(c: Cursor) -> bool:
    """Whether one is under way, or so many rows are free that one pays."""
    rows, chunks = c.state.rows, c.state.chunks.count
    return chunks > 2 and (rows.compaction.end != 0 or 3 * rows_in_use(c) <= (chunks - 1) << CHUNK_BITS)


@inline
def _begin(c: Cursor) -> None:
    rows = c.state.rows
    moved, before = rows.moved, rows.moved_before
    before.data, moved.data = moved.data, before.data
    before.count, before.capacity, moved.count, moved.capacity = moved.count, moved.capacity, 0, 0
    resize(moved, 4 << top_bit(rows_in_use(c) | 1))
    rows.compaction.next_row, rows.compaction.end, rows.compaction.newest = 0, rows.top, rows.serial


@inline
def _move(c: Cursor, source: int) -> int:
    """Move an entity to the lowest free row, and give that."""
    store, chunk, row = c.store, c.state.chunks[source >> CHUNK_BITS], take_free_row(c, False)
    move_to(c, row)
    store.ids[row] = store.ids[source]
    copy_row(c, c, source, -1)
    for word in (MARK, NODE):
        if store.words[word].values:
            store.words[word].values[row] = store.words[word].values[source]
    if has_flag(c, IN_HIERARCHY):
        node = at(Node, store.words[NODE].values, 8 * row)
        if node.follower:
            c.state.hierarchy.followers[node.follower].row = row
        if node.leader:
            c.state.hierarchy.leaders[node.leader].row = row
    copy_runs(c, chunk, store.heads[source])
    copy_retired(c, chunk, source)
    move_to(c, source)
    empty_row(c)
    free_row(c, source)
    return row


@kernel
def compact(c: Cursor) -> None:
    """Do a step's share of a compaction. No row may be queued or vacated."""
    rows, chunks, compaction = c.state.rows, c.state.chunks, c.state.rows.compaction
    if not compaction.end:
        _begin(c)
    moves = CHUNK // 4 + rows_in_use(c) // _STEPS
    while moves and compaction.next_row < compaction.end:
        row = compaction.next_row
        entity = c.store.ids[row]
        if entity and entity >> ROW_BITS <= compaction.newest:
            if rows.free_count and lowest_free_row(c) < row:
                row = _move(c, row)
                moves -= 1
            if row != entity & ROW_MASK:
                note_moved(rows.moved, entity, row)
        compaction.next_row += 1
        if compaction.next_row % CHUNK == 0:
            chunk = chunks[(compaction.next_row >> CHUNK_BITS) - 1]
            if not (chunk.runs.live or chunk.free_movers or chunk.followers or chunk.unshown):
                release_chunk(chunk)
    if compaction.next_row == compaction.end:
        compaction.end = 0
        fit(rows.moved_before, 0)
        while (chunks.count - 1) << CHUNK_BITS >= rows.top and chunks.count:
            release_chunk(chunks[chunks.count - 1])
            chunks.count -= 1
