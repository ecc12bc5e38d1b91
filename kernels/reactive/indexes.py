"""Trees over where the members of a tag or a group were last seen.

The world's own cursor keeps them, and builds each only when it is asked for. Any thread may search them. They are
caches: a search gives what a scan of every row would.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, reserve, resize
from shoal.kernels.jit.structs import Array, Vec, at, floats, i64
from shoal.kernels.math.elementary import greater, lesser
from shoal.kernels.reactive.records import Index, Indexes
from shoal.kernels.scheduler.workers import owner_of
from shoal.kernels.spatial.records import Entry, Node
from shoal.kernels.spatial.shapes import bounding_radius, find_tagged_rows
from shoal.kernels.spatial.tree import begin_tree, finish_tree, set_box, sort_by_place
from shoal.kernels.storage.records import NO_ROW
from shoal.kernels.storage.rows import row_of
from shoal.kernels.storage.sight import seen_at, seen_before
from shoal.kernels.world import Cursor

FEW_SEARCHES = 24
"""So many scans of the members cost about as much as sorting them."""


@inline
def indexes_of(c: Cursor) -> Indexes:
    return owner_of(c).reactive.indexes


@inline
def present_version(c: Cursor) -> int:
    """The `Index.version` of those that are up to date."""
    return (indexes_of(c).restores << 40) + c.state.ticks.sight_version + 1


@inline
def _renew(c: Cursor, index: Index) -> None:
    index.version, index.has_points = present_version(c), 0
    index.searches = index.sweepers.count = index.has_members = 0


@kernel
def index_of_tag(c: Cursor, tag: int) -> Index:
    """A tag's index, emptied if it was out of date. It is for one thread, and other indexes may move."""
    tags, changed = c.reactive.indexes.tags, c.state.ticks.changed_tags
    if tags.count <= tag:
        resize(tags, tag + 1)
    if changed[tag & 63]:
        changed[tag & 63] = 0
        for other in range(tag & 63, tags.count, 64):
            tags[other].version = 0
    if tags[tag].version != present_version(c):
        _renew(c, tags[tag])
    return tags[tag]


@kernel
def find_index_of_group(c: Cursor, key: int) -> Index:
    """The up-to-date index of the group with some key; null if it has none."""
    groups, version = indexes_of(c).groups, present_version(c)
    for i in range(groups.count):
        if groups[i].version != version:
            break
        if groups[i].key == key:
            return groups[i]
    return at(Index, 0, 0)


@inline
def _keep_rows(c: Cursor, index: Index) -> None:
    """Have an index's members be those of `Indexes.rows` that are somewhere."""
    rows, count = c.reactive.indexes.rows, 0
    reserve(index.members, rows.count)
    members = index.members.data
    for i in range(rows.count):
        members[count].value = row = rows[i]
        count += seen_at(c, row).x + seen_at(c, row).y == seen_at(c, row).x + seen_at(c, row).y
    index.members.count, index.has_members = count, 1


@kernel
def add_index_of_group(c: Cursor, key: int, ids: Array[i64]) -> Index:
    """Index the living members of a group, whose ids end with a 0. Other indexes may move."""
    groups, rows, place, count = c.reactive.indexes.groups, c.reactive.indexes.rows, 0, 0
    while place < groups.count and groups[place].version == present_version(c):
        place += 1
    if place == groups.count:
        push(groups)
    while ids[count]:
        count += 1
    reserve(rows, count)
    rows.count, groups[place].key = 0, key
    for i in range(count):
        rows.data[rows.count] = row = row_of(c, ids[i])
        rows.count += row != NO_ROW
    _renew(c, groups[place])
    _keep_rows(c, groups[place])
    return groups[place]


@kernel
def _build_tree(c: Cursor, tree: Vec[Node], members: Vec[Entry], searches: int, is_swept: bool) -> None:
    if searches > FEW_SEARCHES:
        sort_by_place(c.spatial.sorter, members, floats(seen_at(c, 0), 0))
    begin_tree(tree, members.count)
    nodes, ids = tree.data[0], c.store.ids
    for i in range(members.count):
        row = members[i].value
        left = right = seen_at(c, row).x
        bottom = top = seen_at(c, row).y
        if is_swept:
            x, y, radius = seen_before(c, row).x, seen_before(c, row).y, bounding_radius(c.store, row)
            radius += 1e-6 * (radius + abs(x) + abs(y) + abs(left) + abs(bottom))  # the box is rounded
            left, bottom = lesser(left, x) - radius, lesser(bottom, y) - radius
            right, top = greater(right, x) + radius, greater(top, y) + radius
        set_box(nodes, i, ~row, ids[row], left, bottom, right, top)
    finish_tree(tree, members.count)


@inline
def build_points(c: Cursor, index: Index, tag: int) -> None:
    """Build an index's `points`. Its members are those of a tag, if it has none yet."""
    if not index.has_members:
        find_tagged_rows(c, tag, c.reactive.indexes.rows)
        _keep_rows(c, index)
    _build_tree(c, index.points, index.members, index.searches, False)
    index.has_points = 1


@inline
def build_sweeps(c: Cursor, index: Index, members: Vec[Entry]) -> None:
    """At a tick: build an index's `sweeps` from some of its members."""
    _build_tree(c, index.sweeps, members, index.sweepers.count, True)
