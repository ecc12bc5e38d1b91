"""Narrowing a tick's search for contacts to the entities whose swept circles meet.

In a great crowd those are few. So the tree that is searched is small, and most of those who wait need no search.
"""

from shoal.kernels.jit.compiler import address_of, inline, kernel
from shoal.kernels.jit.containers import push, reserve
from shoal.kernels.jit.structs import Vec
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import length, lesser
from shoal.kernels.reactive.indexes import FEW_SEARCHES, SWEEPS, build_tree, list_members
from shoal.kernels.reactive.records import MOST_TAGS, Index
from shoal.kernels.spatial.broad_phase import pair_between
from shoal.kernels.spatial.records import Circle
from shoal.kernels.spatial.shapes import bounding_radius, find_few_tagged_rows, find_tagged_rows, has_tag
from shoal.kernels.spatial.sieve import LOPSIDED, find_near_rows
from shoal.kernels.storage.records import NO_ROW
from shoal.kernels.storage.rows import row_of
from shoal.kernels.storage.sight import seen_at, seen_before
from shoal.kernels.world import Cursor

_FEW_MEMBERS = 64
"""A tree of so many is built sooner than they are sifted."""
_PAIRS_EACH = 8
"""With more near pairs than this for each entity, sifting is given up."""


@inline
def add_swept_circle(circles: Vec[Circle], row: int, x: float, y: float, dx: float, dy: float, radius: float) -> None:
    """Add the circle round all that another covers on a straight travel, with room for rounding, if it is anywhere."""
    x, y = x + 0.5 * dx, y + 0.5 * dy
    reach = 1.001 * (radius + 0.5 * length(dx, dy)) + 1e-6 * (abs(x) + abs(y))
    if reach == reach:
        reserve(circles, circles.count + 1)
        circle, circles.count = circles.data[circles.count], circles.count + 1
        circle.x, circle.y, circle.radius, circle.key = x, y, lesser(reach, LARGEST), row


@kernel
def sweep_if_few(c: Cursor, index: Index) -> None:
    """Build an index's SWEEPS now, if it has too few members to be worth sifting."""
    rows = c.reactive.indexes.rows
    if index.key > MOST_TAGS:
        list_members(c, index)
    elif not find_few_tagged_rows(c, index.key - 1, rows):
        return
    if rows.count <= _FEW_MEMBERS:
        build_tree(c, index, SWEEPS, rows, True)


@kernel
def _find_candidates(c: Cursor, index: Index) -> None:
    """Fill `Indexes.rows` with the members of an index, less some that are far from all its sweepers."""
    rows, hidden, kept, tag = c.reactive.indexes.rows, c.state.rows.hidden, 0, index.key - 1
    if index.key > MOST_TAGS:
        list_members(c, index)
    elif LOPSIDED * index.sweepers.count > c.state.rows.top:
        find_tagged_rows(c, tag, rows)
    elif not find_few_tagged_rows(c, tag, rows):
        find_near_rows(c, index.sweepers, rows, True)
        for i in range(hidden.count):  # which may be shown nowhere
            place = push(rows)
            rows[place] = row_of(c, hidden[i])
        for i in range(rows.count):
            rows[kept] = row = rows[i]
            kept += row != NO_ROW and has_tag(c, tag, row)
        rows.count = kept


@kernel
def _note_pairs(c: Cursor) -> None:
    found, indexes = c.spatial.candidates, c.reactive.indexes
    for i in range(found.count):
        indexes.may_touch[found.firsts[i]] = indexes.may_be_touched[found.seconds[i]] = 1


@kernel
def prepare_sweeps(c: Cursor, index: Index) -> None:
    """Build a crowd's SWEEPS, and set `Indexes.may_touch` for those of its sweepers that have to search them."""
    indexes, circles, sweepers = c.reactive.indexes, c.spatial.second.circles, index.sweepers
    _find_candidates(c, index)
    circles.count = 0
    for i in range(indexes.rows.count):
        row = indexes.rows[i]
        before, seen = seen_before(c, row), seen_at(c, row)
        dx, dy = float(seen.x) - before.x, float(seen.y) - before.y
        add_swept_circle(circles, row, before.x, before.y, dx, dy, bounding_radius(c.store, row))
    allowance = _PAIRS_EACH * (sweepers.count + circles.count)
    is_sifted = circles.count > _FEW_MEMBERS and pair_between(c, sweepers, circles, address_of(_note_pairs), allowance)
    if not is_sifted:
        for i in range(sweepers.count):
            indexes.may_touch[sweepers[i].key] = 1
    indexes.rows.count = 0
    for i in range(circles.count):
        row = circles[i].key
        if indexes.may_be_touched[row] or not is_sifted:
            place = push(indexes.rows)
            indexes.rows[place], indexes.may_be_touched[row] = row, 0
    build_tree(c, index, SWEEPS, indexes.rows, sweepers.count > FEW_SEARCHES)
