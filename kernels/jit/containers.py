"""Growable storage that kernels own: `Vec` arrays, a heap of small blocks, and their deep copies."""

import ctypes
from collections.abc import Iterator
from typing import Annotated, Any

from numba.core import types

from shoal.kernels.jit.compiler import compiled_of, emit_call, inline, kernel, primitive
from shoal.kernels.jit.intrinsics import deallocate, reallocate, top_bit, zero
from shoal.kernels.jit.structs import WORD, Array, Inline, Layout, Struct, Vec, address, at, i8, i32, i64


class _AnyVec(Struct):
    data: i64
    count: i64
    capacity: i64


@kernel
def _resize(vec: _AnyVec, count: int, size: int, spare: int) -> None:
    reserving = spare < 0
    shrinks = spare == 0 or (not reserving and count < vec.count and 4 * count < vec.capacity > 4096 // size)
    if shrinks and count == 0:
        deallocate(vec.data)
        vec.data = vec.capacity = 0
    elif count > vec.capacity or shrinks:
        capacity = count if reserving and 2 * count > 3 * vec.capacity else count + (count * abs(spare) >> 3)
        data = reallocate(vec.data, capacity * size)
        if data == 0:
            raise MemoryError("Shoal could not grow its storage")
        vec.data, vec.capacity = data, capacity
    if reserving:
        return
    if count > vec.count:
        zero(vec.data + vec.count * size, (count - vec.count) * size)
    vec.count = count


def resize(vec: "Vec[Any]", count: int) -> None:
    """Set a Vec's length. New items are zero, and pointers to old ones go stale."""


def fit(vec: "Vec[Any]", count: int) -> None:
    """Like `resize`, but keep no room to grow."""


def reserve(vec: "Vec[Any]", count: int) -> None:
    """Have room for so many items, leaving the length as it is."""


def _resizing(function: Any, spare_eighths: int) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compiled = compiled_of(_resize)
        given = [*arguments, WORD(signature.args[0].layout.item.size), WORD(spare_eighths)]
        return emit_call(context, builder, compiled.signature, given, compiled.symbol)

    primitive(function, lambda vec, _: types.none(vec, types.int64), emit)


_resizing(resize, 4)
_resizing(fit, 0)
_resizing(reserve, -4)

_EXACT_SIZES = 256
"""Blocks up to this many bytes are recycled by exact size, larger ones by the next power of two."""


_LISTED = 10
"""How many free blocks one of them lists. No block is smaller than a `_FreeList`."""


class Heap(Struct):
    """Blocks known by their offsets, which survive growth and copying. Offset 0 is no block."""

    bytes: Vec[i8]
    live: i64
    recycled: Annotated[Array[i32], Inline(96)]  # each size's first `_FreeList`


class _FreeList(Struct):
    """A free block that lists others. In a plain chain, each would have to be fetched to find the next."""

    next: i32
    count: i32
    offsets: Annotated[Array[i32], Inline(_LISTED)]


@inline
def _size_class(size: int) -> tuple[int, int]:
    if size <= _EXACT_SIZES:
        return size >> 2, size
    power = top_bit(size - 1) + 1
    return (_EXACT_SIZES >> 2) + power - 8, 1 << power


@inline
def take_block(heap: Heap, size: int) -> int:
    """The offset of a new block, whose size is a multiple of 4. Its bytes may be anything."""
    group, size = _size_class(size)
    offset = heap.recycled[group]
    if offset:
        listing = at(_FreeList, heap.bytes.data, offset)
        if listing.count:
            listing.count -= 1
            offset = listing.offsets[listing.count]
        else:
            heap.recycled[group] = listing.next
    else:
        offset = heap.bytes.count or 8
        if offset + size >= 1 << 31:
            raise MemoryError("the motions of 4,096 neighbouring entities need more than 2 GiB")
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
    group = _size_class(size)[0]
    first = heap.recycled[group]
    listing = at(_FreeList, heap.bytes.data, first)
    if first and listing.count < _LISTED:
        listing.offsets[listing.count] = offset
        listing.count += 1
    else:
        listing = at(_FreeList, heap.bytes.data, offset)
        listing.next, listing.count, heap.recycled[group] = first, 0, offset
    heap.live -= 1
    if heap.live == 0:
        resize(heap.bytes, 0)
        zero(address(heap.recycled), 4 * 96)


_raw_malloc = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_size_t)(("PyMem_RawMalloc", ctypes.pythonapi))
_raw_free = ctypes.PYFUNCTYPE(None, ctypes.c_int64)(("PyMem_RawFree", ctypes.pythonapi))
_bytes_at = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_int64, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi)  # `ctypes.string_at` cuts the size to 32 bits
)
_nested: dict[str, list[tuple[int, Layout]]] = {}


def _vec_fields(layout: Layout) -> list[tuple[int, Layout]]:
    """The offset and item layout of every Vec that a record holds in place."""
    if layout.name not in _nested:
        _nested[layout.name] = (
            [(0, layout.item)]
            if layout.item
            else [
                (member.offset + index * member.layout.size + offset, item)
                for member in layout.fields.values()
                if not member.indirect
                for offset, item in _vec_fields(member.layout)
                for index in range(member.count or 1)
            ]
        )
    return _nested[layout.name]


def _vecs(layout: Layout, start: int, count: int = 1) -> Iterator[tuple[Any, int]]:
    """Each Vec that records own, with its item size, parents first. The caller may replace its data."""
    for offset, item in _vec_fields(layout):
        for index in range(count):
            vec = _AnyVec.layout.ctype.from_address(start + index * layout.size + offset)
            yield vec, item.size
            if _vec_fields(item):
                yield from _vecs(item, vec.data, vec.count)


def dump(kind: type[Struct], record: Any) -> list[bytes]:
    """The bytes of a record and of everything its Vecs hold."""
    owned = _vecs(kind.layout, ctypes.addressof(record))
    return [bytes(record), *(_bytes_at(vec.data, vec.count * size) for vec, size in owned)]


def load(kind: type[Struct], parts: list[bytes]) -> Any:
    """A new record made from `dump`'s result. Plain pointers in it are copied as they were."""
    record = kind.layout.ctype.from_buffer_copy(parts[0])
    for (vec, _), part in zip(_vecs(kind.layout, ctypes.addressof(record)), parts[1:], strict=True):
        vec.data, vec.capacity = _raw_malloc(len(part) + 1), vec.count
        if not vec.data:
            raise MemoryError("Shoal could not copy its storage")
        ctypes.memmove(vec.data, part, len(part))
    return record


def _empty(vec: Any) -> None:
    _raw_free(vec.data)
    vec.data = vec.count = vec.capacity = 0


def take(vec: Any, kind: type[Struct]) -> bytes:
    """The bytes of a Vec of plain records, leaving it empty."""
    data: bytes = _bytes_at(vec.data, vec.count * kind.layout.size)
    _empty(vec)
    return data


def release(kind: type[Struct], record: Any) -> None:
    """Free everything a record's Vecs hold, leaving them empty."""
    for vec, _ in reversed(list(_vecs(kind.layout, ctypes.addressof(record)))):
        _empty(vec)
