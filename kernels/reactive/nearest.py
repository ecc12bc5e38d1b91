"""The nearest member of a tag, by the positions that were last seen."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import floats
from shoal.kernels.reactive.indexes import FEW_SEARCHES, POINTS, build_tree, find_index, list_members, open_index
from shoal.kernels.spatial.tree import EXHAUSTED, NOBODY, begin_search, next_candidate, precedes, rank_of_point
from shoal.kernels.storage.records import FIRST_TAGS, NO_ROW
from shoal.kernels.storage.sight import seen_at
from shoal.kernels.world import Cursor


@kernel
def expect_searches(c: Cursor, tag: int, count: int) -> None:
    """On one thread, before `nearest_with_tag` is asked so many times. The tag is indexed once that pays."""
    index = open_index(c, tag + 1)
    index.searches += count
    if index.searches > FEW_SEARCHES and not index.built >> POINTS & 1:
        build_tree(c, index, POINTS, list_members(c, index), True)


@inline
def _scan(c: Cursor, tag: int, x: float, y: float, limit: float) -> int:
    words, ids, best, search = c.store.words[FIRST_TAGS + (tag >> 6)].values, c.store.ids, NO_ROW, c.spatial.search
    search.x, search.y, search.rank, oldest = x, y, limit, NOBODY
    least = search.rank
    for row in range(c.state.rows.top):
        if words[row] >> (tag & 63) & 1:
            seen = seen_at(c, row)
            rank = rank_of_point(search, floats(seen, 0))
            if precedes(rank, ids[row], least, oldest) and ids[row] and row != c.row and seen.x == seen.x:
                best, least, oldest = row, rank, ids[row]
    return best


@kernel
def nearest_with_tag(c: Cursor, tag: int, x: float, y: float, radius: float) -> int:
    """The row of the living entity with a tag, other than the cursor's, that is nearest a point; or NO_ROW.

    It looks no further than a radius. Of two that are equally near, the older is taken.
    """
    index, search, best = find_index(c, tag + 1), c.spatial.search, NO_ROW
    if not (index and index.built >> POINTS & 1):
        return _scan(c, tag, x, y, radius * radius)
    begin_search(search, index.trees[POINTS].nodes, x, y, radius * radius)
    while True:
        row = next_candidate(search)
        if row == EXHAUSTED:
            return best
        box = search.stack[search.depth]
        if row != c.row and c.store.ids[row] == box.oldest:
            best, search.rank, search.oldest = row, box.rank, box.oldest
