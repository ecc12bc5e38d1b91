"""Trees over where the members of a tag or a group were last seen.

The world's own cursor keeps them, and builds each only when it is asked for. Any thread may search them. They are
caches: a search gives what a scan of every row would.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, reserve, resize
from shoal.kernels.jit.structs import Vec, at, floats, i32
from shoal.kernels.math.elementary import greater, lesser
from shoal.kernels.reactive.records import GROUP_KEY, MOST_TAGS, Index, Indexes, Sweep
from shoal.kernels.scheduler.workers import owner_of
from shoal.kernels.spatial.shapes import bounding_radius, capsule_of, find_tagged_rows
from shoal.kernels.spatial.tree import begin_tree, finish_tree, set_box, sort_by_place
from shoal.kernels.storage.records import NO_ROW, SHAPE, VELOCITY
from shoal.kernels.storage.rows import row_of
from shoal.kernels.storage.sight import seen_at, seen_before
from shoal.kernels.world import Cursor

FEW_SEARCHES = 24
"""So many scans of the members cost about as much as sorting them."""
POINTS, SWEEPS, RANGES = range(3)
"""An index's trees. Their boxes hold each member's position; all that its shape has covered since the tick before; and
all that its shape is likely to cover before the next."""


@inline
def indexes_of(c: Cursor) -> Indexes:
    return owner_of(c).reactive.indexes


@inline
def present_version(c: Cursor) -> int:
    """The `Index.version` of those that are up to date."""
    return (indexes_of(c).restores << 40) + c.state.ticks.sight_version + 1


@inline
def has_index(key: int) -> bool:
    """Whether a `Touch.key` stands for a tag or a group, and not for one entity or none."""
    return 0 < key <= MOST_TAGS or key >= GROUP_KEY


@kernel
def find_index(c: Cursor, key: int) -> Index:
    """The up-to-date index with some key; null if there is none."""
    tags, groups, version = indexes_of(c).tags, indexes_of(c).groups, present_version(c)
    if key <= MOST_TAGS:
        return tags[key - 1] if key <= tags.count and tags[key - 1].version == version else at(Index, 0, 0)
    for i in range(groups.count):
        if groups[i].version != version:
            break
        if groups[i].key == key:
            return groups[i]
    return at(Index, 0, 0)


@kernel
def open_index(c: Cursor, key: int) -> Index:
    """`find_index`, or else a new one with no trees. It is for one thread, and other indexes may move."""
    tags, groups, changed = c.reactive.indexes.tags, c.reactive.indexes.groups, c.state.ticks.changed_tags
    if key <= MOST_TAGS and changed[key - 1 & 63]:
        changed[key - 1 & 63] = 0
        for tag in range(key - 1 & 63, tags.count, 64):
            tags[tag].version = 0
    index, place = find_index(c, key), 0
    if index:
        return index
    if key <= MOST_TAGS:
        resize(tags, max(key, tags.count))
        index = tags[key - 1]
    else:
        while place < groups.count and groups[place].version == present_version(c):
            place += 1
        if place == groups.count:
            push(groups)
        index = groups[place]
    index.key, index.version = key, present_version(c)
    index.searches = index.ranges_searched = index.sweepers.count = index.built = 0
    return index


@kernel
def list_members(c: Cursor, index: Index) -> Vec[i32]:
    """The rows of an index's living members."""
    rows, count = c.reactive.indexes.rows, 0
    if index.key <= MOST_TAGS:
        find_tagged_rows(c, index.key - 1, rows)
        return rows
    while index.ids[count]:
        count += 1
    reserve(rows, count)
    rows.count = 0
    for i in range(count):
        rows.data[rows.count] = row = row_of(c, index.ids[i])
        rows.count += row != NO_ROW
    return rows


@inline
def _likely_travel(c: Cursor, row: int) -> float:
    """More than a row travels by the next tick, unless it suddenly goes much faster."""
    seen, before, velocity = seen_at(c, row), seen_before(c, row), c.store.columns[2 * VELOCITY]
    speed = abs(velocity.bases[row]) + abs(velocity[1].bases[row]) if velocity.bases else 0.0
    return 2.0 * (abs(seen.x - before.x) + abs(seen.y - before.y) + speed * c.state.ticks.length)


@inline
def box_of(c: Cursor, row: int, which: int) -> tuple[float, float, float, float]:
    """The left, bottom, right and top of a member in one of the trees."""
    x, y = seen_at(c, row).x, seen_at(c, row).y
    if which == POINTS:
        return x, y, x, y
    old_x, old_y, radius = seen_before(c, row).x, seen_before(c, row).y, bounding_radius(c.store, row)
    across = up = radius + (_likely_travel(c, row) if which == RANGES else 0.0)
    if which == SWEEPS and radius and c.store.columns[2 * SHAPE + 1].values[row]:  # a wall is far thinner than that
        shape = capsule_of(c, row)
        across, up = abs(shape.half_x) + shape.radius, abs(shape.half_y) + shape.radius
    rounding = 1e-6 * (10.0 * radius + abs(x) + abs(y) + abs(old_x) + abs(old_y))
    across, up = across + rounding, up + rounding
    return lesser(x, old_x) - across, lesser(y, old_y) - up, greater(x, old_x) + across, greater(y, old_y) + up


@kernel
def keep_in_range(c: Cursor, rows: Vec[i32], sweep: Sweep) -> None:
    """Drop from a list of rows those whose RANGES are well clear of a sweep."""
    x, y, kept = sweep.x, sweep.y, 0
    reach = 1.001 * (sweep.radius + abs(sweep.dx) + abs(sweep.dy)) + 1e-5 * (abs(x) + abs(y)) + 1e-9
    for i in range(rows.count):
        rows.data[kept] = row = rows.data[i]
        left, bottom, right, top = box_of(c, row, RANGES)
        kept += greater(greater(left - x, x - right), greater(bottom - y, y - top)) <= reach
    rows.count = kept


@kernel
def build_tree(c: Cursor, index: Index, which: int, rows: Vec[i32], is_sorted: bool) -> None:
    """Build one of an index's trees over some rows. Unless it `is_sorted`, a search of it is no better than a scan."""
    members, tree, ids, count = c.reactive.indexes.members, index.trees[which].nodes, c.store.ids, 0
    reserve(members, rows.count)
    entries = members.data
    for i in range(rows.count):
        entries[count].value = row = rows.data[i]
        count += seen_at(c, row).x + seen_at(c, row).y == seen_at(c, row).x + seen_at(c, row).y
    members.count = count
    if is_sorted:
        sort_by_place(c.spatial.sorter, members, floats(seen_at(c, 0), 0))
    begin_tree(tree, count)
    nodes = tree.data[0]
    for i in range(count):
        row = entries[i].value
        left, bottom, right, top = box_of(c, row, which)
        set_box(nodes, i, ~row, ids[row], left, bottom, right, top)
    finish_tree(tree, count)
    index.built |= 1 << which
