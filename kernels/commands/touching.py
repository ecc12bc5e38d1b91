"""Listing the pairs of entities whose shapes meet: first they are found and counted, then written out in order."""

from shoal.kernels.commands.queries import find_shown_rows
from shoal.kernels.commands.refresh import refresh
from shoal.kernels.jit.compiler import address_of, entry, inline, kernel
from shoal.kernels.jit.containers import fit, reserve, resize
from shoal.kernels.jit.intrinsics import prefetch_address, zero
from shoal.kernels.jit.structs import Array, Vec, address, i32, i64, ints, longs
from shoal.kernels.limits import MOST_CANDIDATES, MOST_CONTACTS
from shoal.kernels.spatial.broad_phase import pair_between, pair_within
from shoal.kernels.spatial.records import Pair, Side
from shoal.kernels.spatial.shapes import bound, capsule_of, find_tagged_rows, gap_between, has_tag
from shoal.kernels.spatial.sieve import LOPSIDED, find_near_rows
from shoal.kernels.storage.records import NO_ROW, ROW_MASK, SHAPE
from shoal.kernels.storage.rows import row_of
from shoal.kernels.world import Cursor

NO_TAG, ITSELF = -1, -2
"""In place of a tag's number: the second side is given as ids; or it is the first."""
TOO_MANY = -1
_AHEAD = 24
"""How many pairs' places are on their way into the cache, in a sort."""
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


@kernel
def _find_members(c: Cursor, ids: Array[i64], count: int, tag: int, side: Side) -> None:
    """Make a side of some entities, or of those with a tag."""
    if tag < 0:
        find_shown_rows(c, ids, count, side.rows)
    else:
        refresh(c)
        find_tagged_rows(c, tag, side.rows)
    bound(c, side)


@kernel
def _find_near_members(c: Cursor, ids: Array[i64], count: int, tag: int, side: Side, few: Side) -> None:
    """`_find_members` for much of the world, leaving out most of those that are far from a few."""
    refresh(c)
    find_near_rows(c, few.circles, side.rows, False)
    rows, top, kept = side.rows.data, c.state.rows.top, 0
    if tag >= 0:
        for i in range(side.rows.count):
            rows[kept] = row = rows[i]
            kept += has_tag(c, tag, row)
    elif side.rows.count:
        c.spatial.is_near.count = 0
        resize(c.spatial.is_near, top + 1)  # with a last for NO_ROW
        is_near = c.spatial.is_near.data
        for i in range(side.rows.count):
            is_near[rows[i]] = 1
        reserve(side.rows, count)
        rows, has_moved = side.rows.data, c.state.rows.moved.count != 0
        for place in range(count):
            rows[kept] = place
            kept += is_near[min((row_of(c, ids[place]) if has_moved else ids[place]) & ROW_MASK, top)]
        for i in range(kept):
            rows[i] = row_of(c, ids[rows[i]])
    side.rows.count = kept
    bound(c, side)


@inline
def _is_worth_sifting(c: Cursor, many: int, few: int) -> bool:
    return many > LOPSIDED * few and LOPSIDED * many > c.state.rows.top


@entry
def find_contacts(c: Cursor, ids: Array[i64], count: int, others: Array[i64], other_count: int, tag: int) -> int:
    """Find the contacts of some entities with others, or with those of a tag. Gives their number, or TOO_MANY."""
    scratch, first, second, task = c.spatial, c.spatial.first, c.spatial.second, address_of(_keep_contacts)
    scratch.contacts.count, scratch.is_one_sided = 0, tag == ITSELF
    if tag == ITSELF:
        find_shown_rows(c, ids, count, first.rows)
        _drop_repeats(c)
        bound(c, first)
        is_whole = pair_within(c, first.circles, task, MOST_CANDIDATES)
    else:
        if _is_worth_sifting(c, other_count if tag == NO_TAG else c.state.rows.top, count):
            _find_members(c, ids, count, NO_TAG, first)
            _find_near_members(c, others, other_count, tag, second, first)
        else:
            _find_members(c, others, other_count, tag, second)
            if _is_worth_sifting(c, count, second.circles.count):
                _find_near_members(c, ids, count, NO_TAG, first, second)
            else:
                _find_members(c, ids, count, NO_TAG, first)
        is_whole = pair_between(c, first.circles, second.circles, task, MOST_CANDIDATES)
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


@inline
def _starts(ends: Vec[i32], contacts: Vec[Pair], half: int, places: int) -> Array[i32]:
    """Where each place's contacts begin, when they are sorted by each pair's first `half` (0) or its second (1)."""
    reserve(ends, places)
    keys, starts, start = ints(contacts.data, 4 * half), ends.data, 0
    zero(address(starts), 4 * places)
    for i in range(contacts.count):
        starts[keys[2 * i]] += 1
    for place in range(places):
        starts[place], start = start, start + starts[place]
    return starts


@entry
def list_contacts(c: Cursor, is_tag: bool, firsts: Array[i64], seconds: Array[i64]) -> None:
    """Write the ids of the contacts just found: by place in the first side, then in the second, or a tag's by id.

    That takes two stable counting sorts. The first puts its pairs in `firsts`, which is not yet needed.
    """
    scratch, ids, contacts, count = c.spatial, c.store.ids, c.spatial.contacts.data, c.spatial.contacts.count
    rows, others = scratch.first.rows, (scratch.first if scratch.is_one_sided else scratch.second).rows
    ends = _starts(scratch.ends, scratch.contacts, 1, others.count)
    for i in range(count):
        prefetch_address(address(firsts) + 8 * ends[contacts[min(i + _AHEAD, count - 1)].second])
        slot = ends[contacts[i].second]
        ends[contacts[i].second], firsts[slot] = slot + 1, others.data[contacts[i].second] << 32 | contacts[i].first
    ends = _starts(scratch.ends, scratch.contacts, 0, rows.count)
    for i in range(count):
        prefetch_address(address(seconds) + 8 * ends[firsts[min(i + _AHEAD, count - 1)] & 0xFFFFFFFF])
        place, slot = firsts[i] & 0xFFFFFFFF, ends[firsts[i] & 0xFFFFFFFF]
        ends[place], seconds[slot] = slot + 1, ids[firsts[i] >> 32]
    start = 0
    for place in range(rows.count):
        if ends[place] > start:
            entity = ids[rows.data[place]]
            for slot in range(start, ends[place]):
                firsts[slot] = entity
            if is_tag:
                _sort(longs(seconds, 8 * start), ends[place] - start)
            start = ends[place]
    if count > _MOST_KEPT:
        fit(scratch.contacts, 0)
