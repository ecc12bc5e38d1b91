"""Listing the pairs of entities whose shapes meet: first they are found and counted, then written out in order."""

from shoal.kernels.commands.queries import find_shown_rows
from shoal.kernels.commands.refresh import refresh
from shoal.kernels.jit.compiler import address_of, entry, inline, kernel
from shoal.kernels.jit.containers import fit, reserve, resize
from shoal.kernels.jit.intrinsics import zero
from shoal.kernels.jit.structs import Array, address, i64, longs
from shoal.kernels.limits import MOST_CANDIDATES, MOST_CONTACTS
from shoal.kernels.spatial.broad_phase import pair_between, pair_within
from shoal.kernels.spatial.shapes import bound, capsule_of, find_tagged_rows, gap_between
from shoal.kernels.storage.records import NO_ROW, SHAPE
from shoal.kernels.world import Cursor

NO_TAG, ITSELF = -1, -2
"""In place of a tag's number: the second side is given as ids; or it is the first."""
TOO_MANY = -1
_MOST_KEPT = 1 << 20
"""Room for more contacts than this is given back after use."""


@kernel
def _keep_contacts(c: Cursor) -> None:
    """The narrow phase. Two entities that have no length are their circles, and so need no second test."""
    scratch, found, count = c.spatial, c.spatial.candidates, c.spatial.contacts.count
    reserve(scratch.contacts, count + found.count)
    is_one_sided, contacts, lengths = scratch.is_one_sided, scratch.contacts.data, c.store.columns[2 * SHAPE + 1].values
    first_side, second_side = scratch.first, scratch.first if is_one_sided else scratch.second
    has_length, firsts, seconds = first_side.has_length | second_side.has_length, found.firsts.data, found.seconds.data
    for i in range(found.count):
        first, second, is_contact = firsts[i], seconds[i], True
        if is_one_sided:
            first, second = min(first, second), max(first, second)
        if has_length or not is_one_sided:
            row, other = first_side.rows[first], second_side.rows[second]
            is_contact = row != other
            if has_length and is_contact and lengths[row] + lengths[other] > 0:
                is_contact = gap_between(capsule_of(c, row), capsule_of(c, other)) <= 0
        contacts[count].first, contacts[count].second = first, second
        count += is_contact
    scratch.contacts.count = count
    if count > MOST_CONTACTS:
        found.allowance = -1


@inline
def _drop_repeats(c: Cursor) -> None:
    """Leave each row of the first side only where it is first listed."""
    rows, seen = c.spatial.first.rows, c.spatial.occupied
    seen.count = 0
    resize(seen, c.state.rows.top // 64 + 1)
    for place in range(rows.count):
        row = rows[place]
        if row != NO_ROW:
            rows[place] = NO_ROW if seen[row >> 6] >> (row & 63) & 1 else row
            seen[row >> 6] |= 1 << (row & 63)


@entry
def find_contacts(c: Cursor, ids: Array[i64], count: int, others: Array[i64], other_count: int, tag: int) -> int:
    """Find the contacts of some entities with others, or with those of a tag. Gives their number, or TOO_MANY."""
    scratch, task = c.spatial, address_of(_keep_contacts)
    scratch.contacts.count, scratch.is_one_sided = 0, tag == ITSELF
    find_shown_rows(c, ids, count, scratch.first.rows)
    if tag == ITSELF:
        _drop_repeats(c)
        bound(c, scratch.first)
        is_whole = pair_within(c, scratch.first.circles, task, MOST_CANDIDATES)
    else:
        if tag == NO_TAG:
            find_shown_rows(c, others, other_count, scratch.second.rows)
        else:
            refresh(c)
            find_tagged_rows(c, tag, scratch.second.rows)
        bound(c, scratch.first)
        bound(c, scratch.second)
        is_whole = pair_between(c, scratch.first.circles, scratch.second.circles, task, MOST_CANDIDATES)
    if not is_whole:
        fit(scratch.contacts, 0)
    return scratch.contacts.count if is_whole else TOO_MANY


@inline
def _sort(values: Array[i64], count: int) -> None:
    """Shell's sort, which for a few is an insertion sort."""
    gap = count
    while gap > 1:
        gap = gap * 3 // 7 | 1 if gap > 16 else 1
        for i in range(gap, count):
            value, hole = values[i], i
            while hole >= gap and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value


@entry
def list_contacts(c: Cursor, ids: Array[i64], others: Array[i64], firsts: Array[i64], seconds: Array[i64]) -> None:
    """Write the ids of the contacts just found, by place in `ids`, then in `others` or with none in spawn order."""
    scratch, count, total = c.spatial, c.spatial.first.rows.count, c.spatial.contacts.count
    reserve(scratch.ends, count)
    contacts, ends, start = scratch.contacts.data, scratch.ends.data, 0
    zero(address(ends), 4 * count)
    for i in range(total):
        ends[contacts[i].first] += 1
    for place in range(count):
        ends[place], start = start, start + ends[place]
    for i in range(total):
        first, second = contacts[i].first, contacts[i].second
        slot = ends[first]
        ends[first], seconds[slot] = slot + 1, second if others else c.store.ids[scratch.second.rows[second]]
    start = 0
    for place in range(count):
        end = ends[place]
        _sort(longs(seconds, 8 * start), end - start)
        for i in range(start, end):
            firsts[i], seconds[i] = ids[place], others[seconds[i]] if others else seconds[i]
        start = end
    if total > _MOST_KEPT:
        fit(scratch.contacts, 0)
