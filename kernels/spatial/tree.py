"""A packed tree of bounding boxes, and best-first searches of it.

Members are put in order along a Hilbert curve and taken WIDTH at a time, and so are the nodes of each level. A search
looks for the member of least *rank*, such as a distance, and of those for the oldest. A box gives a bound on both for
all that it holds, so neither a far query nor a pile of members on one spot takes long.
"""

import numpy as np

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, reserve
from shoal.kernels.jit.intrinsics import low_bit, top_bit
from shoal.kernels.jit.simd import DOUBLE, WIDTH, Real, as_bits, counting, fused, least
from shoal.kernels.jit.structs import Array, Vec, f32
from shoal.kernels.jit.tracing import either, traced
from shoal.kernels.math.elementary import INF, greater, lesser
from shoal.kernels.spatial.records import Box, Entry, Node, Search, Sorter
from shoal.kernels.spatial.sorting import DIGIT_BITS, sort_entries

NOBODY = (1 << 63) - 1
"""Younger than any id."""
EXHAUSTED = -1


@inline
def _hilbert_place(x: int, y: int, bits: int) -> int:
    """How far along a Hilbert curve a cell is, whose coordinates have so many bits."""
    place = 0
    for bit in range(bits - 1, -1, -1):
        is_right, is_low = x >> bit & 1, ~y >> bit & 1
        place = place << 2 | 3 * is_right ^ is_low ^ 1
        change = ((x ^ y) & -is_low) ^ -(is_right & is_low)  # the lower quarters are mirrored in a diagonal
        x, y = x ^ change, y ^ change
    return place


@kernel
def _key_by_place(entries: Entry, count: int, points: Array[f32]) -> bool:
    """Give each entry the `_hilbert_place` of its cell in the square round them all. False if they are on one spot."""
    left, bottom, right, top = INF, INF, -INF, -INF
    for i in range(count):
        x, y = points[2 * entries[i].value], points[2 * entries[i].value + 1]
        left, bottom, right, top = lesser(left, x), lesser(bottom, y), greater(right, x), greater(top, y)
    side = greater(right - left, top - bottom)
    if not 0.0 < side < INF:
        return False
    bits = min(top_bit(count) // 2 + 1, DIGIT_BITS)
    density = ((1 << bits) - 0.5) / side
    for i in range(count):
        x, y = points[2 * entries[i].value], points[2 * entries[i].value + 1]
        entries[i].key = _hilbert_place(int((x - left) * density), int((y - bottom) * density), bits)
    return True


@kernel
def sort_by_place(sorter: Sorter, entries: Vec[Entry], points: Array[f32]) -> None:
    """Put in order of place entries whose values are indexes of pairs of coordinates, none of which is NaN.

    A crowded cell is sorted again within its own bounds, so a stray does not spoil the order of the rest.
    """
    pending, first, end = sorter.pending, 0, entries.count
    while True:
        if end - first > 2 * WIDTH and _key_by_place(entries.data[first], end - first, points):
            sort_entries(sorter, entries.data[first], end - first, 0)
            while first < end - 2 * WIDTH:
                last = first + 2 * WIDTH
                if entries[last].key == entries[first].key:
                    while last < end and entries[last].key == entries[first].key:
                        last += 1
                    index = push(pending)
                    pending[index].first, pending[index].second, first = first, last, last - 1
                first += 1
        if not pending.count:
            return
        first, end = pending[pending.count - 1].first, pending[pending.count - 1].second
        pending.count -= 1


@inline
def begin_tree(nodes: Vec[Node], count: int) -> None:
    """Make room for a tree of so many members. The caller gives each with `set_box`, and then calls `finish_tree`."""
    reserve(nodes, count // (WIDTH - 1) + 16)


@inline
def set_box(
    nodes: Node, place: int, child: int, oldest: int, left: float, bottom: float, right: float, top: float
) -> None:
    """Fill in a lane of a level's nodes. For a member, the child is ~row."""
    node, lane = nodes[place >> 3], place & WIDTH - 1
    node.lefts[lane], node.bottoms[lane], node.rights[lane], node.tops[lane] = left, bottom, right, top
    node.children[lane], node.oldest[lane], node.count = child, oldest, lane + 1


@traced
def _bounds_of_node(node: Node) -> tuple[float, float, float, float]:
    def lowest(side: Real, sign: float) -> Real:
        values = sign * side.shifted(width=WIDTH)[0].to(DOUBLE)
        return sign * least(np.where(counting() < node.count, values, INF))

    return lowest(node.lefts, 1.0), lowest(node.bottoms, 1.0), lowest(node.rights, -1.0), lowest(node.tops, -1.0)


@inline
def bounds_of(nodes: Vec[Node]) -> tuple[float, float, float, float]:
    """The left, bottom, right and top of all that a tree holds."""
    return _bounds_of_node(nodes[nodes.count - 1]) if nodes.count else (INF, INF, -INF, -INF)


@kernel
def finish_tree(nodes: Vec[Node], count: int) -> None:
    """Add the levels above so many members. The root comes last."""
    first, size = 0, count + WIDTH - 1 >> 3
    while size > 1:
        for place in range(size):
            node, oldest = nodes.data[first + place], NOBODY
            left, bottom, right, top = _bounds_of_node(node)
            for lane in range(node.count):
                oldest = min(oldest, node.oldest[lane])
            set_box(nodes.data[first + size], place, first + place, oldest, left, bottom, right, top)
        first, size = first + size, size + WIDTH - 1 >> 3
    nodes.count = first + size


def _squared_gap(search: Search, left: Real, bottom: Real, right: Real, top: Real) -> Real:
    dx = np.fmax(np.fmax(left - search.x, search.x - right), 0.0)
    dy = np.fmax(np.fmax(bottom - search.y, search.y - top), 0.0)
    return fused(dx, dx, dy * dy)


@traced
def rank_of_point(search: Search, point: Array[f32]) -> float:
    """The rank that a search for the nearest gives a member at a point, to the last bit."""
    return _squared_gap(search, point[0], point[1], point[0], point[1])  # type: ignore[no-any-return]


@traced
def _rank_boxes(search: Search, node: Node) -> int:
    """Fill in `Search.ranks`, and give a bit for each that is no more than the best."""
    left, bottom, right, top = (
        side.shifted(width=WIDTH)[0] for side in (node.lefts, node.bottoms, node.rights, node.tops)
    )
    ranks = search.ranks.shifted(width=WIDTH)
    for is_sweep in either(search.is_sweep):
        if is_sweep:
            xs = [(side - search.x) * search.per_x for side in (left - search.reach, right + search.reach)]
            ys = [(side - search.y) * search.per_y for side in (bottom - search.reach, top + search.reach)]
            enters = np.fmax(np.fmax(np.fmin(*xs), np.fmin(*ys)), 0.0)
            ranks[0] = np.where(enters <= np.fmin(np.fmax(*xs), np.fmax(*ys)), enters, INF)
        else:
            ranks[0] = _squared_gap(search, left, bottom, right, top)
    return as_bits(ranks[0] <= search.rank)  # type: ignore[return-value]


@inline
def precedes(rank: float, oldest: int, other_rank: float, other_oldest: int) -> bool:
    return (rank < other_rank) | ((rank == other_rank) & (oldest < other_oldest))


@inline
def begin_search(search: Search, nodes: Vec[Node], x: float, y: float, limit: float) -> None:
    """Look for the member nearest a point. Its rank is the square of its distance, which may be up to a limit."""
    search.nodes, search.depth, search.rank, search.oldest = nodes.data[0], min(nodes.count, 1), limit, NOBODY
    search.x, search.y, search.is_sweep = x, y, 0
    search.stack.child, search.stack.rank, search.stack.oldest = nodes.count - 1, 0.0, 0


@inline
def begin_sweep(search: Search, nodes: Vec[Node], x: float, y: float, dx: float, dy: float, reach: float) -> None:
    """Look for the member that a circle meets first as it travels. Its rank is the share of the way."""
    begin_search(search, nodes, x, y, 1.0)
    search.per_x, search.per_y = 1.0 / dx if abs(dx) > 1e-20 else 1e20, 1.0 / dy if abs(dy) > 1e-20 else 1e20
    search.is_sweep, search.reach = 1, reach + 1e-6 * (abs(x) + abs(y) + abs(dx) + abs(dy) + reach) + 1e-18


@inline
def _best_lane(search: Search, node: Node, lanes: int) -> int:
    """Which of some boxes of the node in hand precedes the others."""
    best, rank, oldest = low_bit(lanes), INF, NOBODY
    while lanes:
        lane, lanes = low_bit(lanes), lanes & lanes - 1
        if precedes(search.ranks[lane], node.oldest[lane], rank, oldest):
            best, rank, oldest = lane, search.ranks[lane], node.oldest[lane]
    return best


@inline
def _put_box(box: Box, search: Search, node: Node, lane: int) -> None:
    box.child, box.rank, box.oldest = node.children[lane], search.ranks[lane], node.oldest[lane]


@kernel
def next_candidate(search: Search) -> int:
    """The row of the next member whose box precedes the best so far, or EXHAUSTED.

    That box is left at `search.stack[search.depth]`. The caller keeps `Search.rank` and `oldest` up to date.
    """
    stack, depth = search.stack, search.depth
    while depth:
        depth -= 1
        child = stack[depth].child
        if precedes(stack[depth].rank, stack[depth].oldest, search.rank, search.oldest):
            if child < 0:
                search.depth = depth
                return ~child
            node = search.nodes[child]
            lanes = _rank_boxes(search, node) & (1 << node.count) - 1
            if lanes:
                best = _best_lane(search, node, lanes)
                lanes ^= 1 << best
                while lanes:
                    _put_box(stack[depth], search, node, low_bit(lanes))
                    lanes, depth = lanes & lanes - 1, depth + 1
                _put_box(stack[depth], search, node, best)
                depth += 1
    return EXHAUSTED
