"""A heap of small blocks inside one Vec, with a free list for each size."""

from typing import Annotated

from shoal.kernels.jit.checks import check
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import top_bit, zero
from shoal.kernels.jit.structs import Array, Inline, Struct, Vec, address, at, i8, i32, i64

_EXACT_SIZES = 256
"""Blocks up to this many bytes are recycled by exact size, larger ones by the next power of two."""
_SIZE_CLASSES = 96
_LIMIT = 1 << 31  # offsets are kept as int32
_TOO_LARGE = "the motions of 4,096 neighbouring entities need more than 2 GiB"
_LISTED = 10
"""How many free blocks a `_FreeList` lists."""
SMALLEST_BLOCK = 8 + 4 * _LISTED
"""The size of a `_FreeList`. Smaller blocks are rounded up to it."""


class Heap(Struct):
    """Blocks known by their offsets, which survive growth and copying. Offset 0 is no block."""

    bytes: Vec[i8]
    live: i64
    recycled: Annotated[Array[i32], Inline(_SIZE_CLASSES)]  # each size's first `_FreeList`


class _FreeList(Struct):
    """A free block that lists others. In a plain chain, each would have to be fetched to find the next."""

    next: i32
    count: i32
    offsets: Annotated[Array[i32], Inline(_LISTED)]


@inline
def _size_class(size: int) -> tuple[int, int]:
    if size <= _EXACT_SIZES:
        size = max(size, SMALLEST_BLOCK)
        return size >> 2, size
    power = top_bit(size - 1) + 1
    return (_EXACT_SIZES >> 2) + power - 8, 1 << power


@inline
def take_block(heap: Heap, size: int) -> int:
    """The offset of a new block, whose size is a multiple of 4. Its bytes may be anything."""
    check(size > 0 and size % 4 == 0, "a block's size is a positive multiple of 4")
    if size >= _LIMIT:
        raise MemoryError(_TOO_LARGE)
    size_class, size = _size_class(size)
    offset = heap.recycled[size_class]
    if offset:
        listing = at(_FreeList, heap.bytes.data, offset)
        if listing.count:
            listing.count -= 1
            offset = listing.offsets[listing.count]
        else:
            heap.recycled[size_class] = listing.next
    else:
        offset = heap.bytes.count or 8
        if offset + size >= _LIMIT:
            raise MemoryError(_TOO_LARGE)
        if offset + size > heap.bytes.capacity:
            resize(heap.bytes, offset + size)
        heap.bytes.count = offset + size
    heap.live += 1
    return offset


@kernel
def allocate(heap: Heap, size: int) -> int:
    """`take_block`, zeroed."""
    offset = take_block(heap, size)
    zero(address(heap.bytes.data) + offset, size)
    return offset


@kernel
def free(heap: Heap, offset: int, size: int) -> None:
    """Give a block back. When it is the last, the heap lets go of its memory."""
    check(heap.live > 0 and 0 < offset <= heap.bytes.count - size, "only a block in the heap can be freed")
    size_class = _size_class(size)[0]
    first = heap.recycled[size_class]
    listing = at(_FreeList, heap.bytes.data, first)
    if first and listing.count < _LISTED:
        listing.offsets[listing.count] = offset
        listing.count += 1
    else:
        listing = at(_FreeList, heap.bytes.data, offset)
        listing.next, listing.count, heap.recycled[size_class] = first, 0, offset
    heap.live -= 1
    if heap.live == 0:
        resize(heap.bytes, 0)
        zero(address(heap.recycled), 4 * _SIZE_CLASSES)
