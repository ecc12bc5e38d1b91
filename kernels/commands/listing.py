"""Tags, and lists of ids in spawn order."""

from shoal.kernels.jit.compiler import entry
from shoal.kernels.jit.structs import Array, i64
from shoal.kernels.spatial.shapes import find_few_tagged_rows
from shoal.kernels.storage.records import FIRST_TAGS, HIDDEN, NO_ROW, ROW_MASK
from shoal.kernels.storage.rows import row_of
from shoal.kernels.world import Cursor

ANY_TAG = -1
ONLY_FIRST, ONLY_SECOND, BOTH = 1, 2, 4
"""Which of two lists an id is in."""


@entry
def set_tag(c: Cursor, tag: int, has_it: bool, ids: Array[i64], count: int) -> None:
    """Give entities a tag, or take it away. Its word must exist."""
    c.state.ticks.changed_tags[tag & 63] = 1
    words, bit = c.store.words[FIRST_TAGS + (tag >> 6)].values, 1 << (tag & 63)
    for i in range(count):
        row = row_of(c, ids[i])
        if row != NO_ROW:
            words[row] = words[row] | bit if has_it else words[row] & ~bit


@entry
def select(c: Cursor, tag: int, ids: Array[i64], count: int, chosen: Array[i64]) -> int:
    """Fill `chosen` with those of some real ids that are alive and have a tag, or ANY_TAG. Gives how many they are."""
    present, top, has_moved, found = c.store.ids, c.state.rows.top, c.state.rows.moved.count != 0, 0
    words = present if tag == ANY_TAG else c.store.words[FIRST_TAGS + (tag >> 6)].values
    bits = -1 if tag == ANY_TAG else 1 << (tag & 63)
    for i in range(count):
        entity = chosen[found] = ids[i]
        row = entity & ROW_MASK
        if has_moved or row >= top:
            row = row_of(c, entity)
            found += row != NO_ROW and words[row] & bits != 0
        else:  # with no branch that depends on the entity
            found += (present[row] == entity) & (words[row] & bits != 0)
    return found


@entry
def select_rare(c: Cursor, tag: int, chosen: Array[i64]) -> int:
    """Fill `chosen`, in any order, with a tag's members that are not hidden. Gives how many; -1 if it is not rare."""
    rows, found = c.spatial.second.rows, 0
    if not find_few_tagged_rows(c, tag, rows):
        return -1
    for i in range(rows.count):
        chosen[found] = c.store.ids[rows[i]]
        found += c.store.flags[rows[i]] & HIDDEN == 0
    return found


@entry
def merge(first: Array[i64], count: int, second: Array[i64], other_count: int, wanted: int, merged: Array[i64]) -> int:
    """Fill `merged` from two rising lists, with the ids that are in the `wanted` ones. Gives how many they are."""
    i = j = found = 0
    while i < count or j < other_count:
        in_first = j == other_count or (i < count and first[i] <= second[j])
        in_second = i == count or (j < other_count and second[j] <= first[i])
        merged[found] = first[i] if in_first else second[j]
        found += wanted & (BOTH if in_first and in_second else ONLY_FIRST if in_first else ONLY_SECOND) != 0
        i += in_first
        j += in_second
    return found
