"""A stable radix sort of keyed entries."""

from shoal.kernels.jit.compiler import kernel
from shoal.kernels.jit.containers import reserve
from shoal.kernels.jit.intrinsics import copy, low_bit, top_bit, zero
from shoal.kernels.jit.structs import address
from shoal.kernels.spatial.records import Entry, Sorter

DIGIT_BITS = 11
_ENTRY_SIZE = Entry.layout.size


@kernel
def sort_entries(sorter: Sorter, entries: Entry, count: int, ignored: int) -> None:
    """Sort entries by their keys, less some low bits. No key is negative.

    Digits that all keys share cost nothing, and entries that are in order already cost one look.
    """
    differing, is_sorted = 0, True
    for i in range(1, count):
        differing |= entries[i].key ^ entries[0].key
        is_sorted &= entries[i - 1].key >> ignored <= entries[i].key >> ignored
    if is_sorted:
        return
    digits = 2 << min(top_bit(count), DIGIT_BITS - 1)
    reserve(sorter.spare, count)
    reserve(sorter.places, digits)
    source, target, places, differing = entries, sorter.spare.data[0], sorter.places.data, differing & -1 << ignored
    while differing:
        shift, total = low_bit(differing), 0
        zero(address(places), 4 * digits)
        for i in range(count):
            places[source[i].key >> shift & digits - 1] += 1
        for digit in range(digits):
            places[digit], total = total, total + places[digit]
        for i in range(count):
            key, value = source[i].key, source[i].value
            place = places[key >> shift & digits - 1]
            places[key >> shift & digits - 1], target[place].key, target[place].value = place + 1, key, value
        source, target, differing = target, source, differing & ~(digits - 1 << shift)
    if address(source) != address(entries):
        copy(address(entries), address(source), _ENTRY_SIZE * count)
