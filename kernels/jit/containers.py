"""Growable arrays that kernels own, and deep copies of the records that hold them."""

import ctypes
from collections.abc import Iterator
from typing import Any

from numba import types

from shoal.kernels.jit.adapter import emit_function, primitive
from shoal.kernels.jit.checks import check
from shoal.kernels.jit.compiler import inline, kernel, signature_of
from shoal.kernels.jit.intrinsics import deallocate, reallocate, zero
from shoal.kernels.jit.structs import WORD, Layout, Struct, Vec, i64

_MOST_BYTES = 1 << 56
"""More than any machine has, and far from overflowing an int64."""
_SHRINKS_ABOVE = 4096
"""A Vec with no more bytes than this keeps them when it gets shorter."""


class _AnyVec(Struct):
    data: i64
    count: i64
    capacity: i64


@kernel
def _reallocate(vec: _AnyVec, count: int, spare: int, size: int) -> None:
    """Have room for exactly `count` and `spare` more items."""
    check(count >= 0, "a Vec's length cannot be negative")
    data = 0
    if count == 0:
        deallocate(vec.data)
    else:
        if count < _MOST_BYTES // size:
            data = reallocate(vec.data, (count + spare) * size)
        if data == 0:
            if count <= vec.capacity:  # it could not shrink, and the old block will do
                return
            raise MemoryError("Shoal could not grow its storage")
    vec.data, vec.capacity = data, count + spare


@inline
def _set_count(vec: _AnyVec, count: int, size: int) -> None:
    if count > vec.count:
        zero(vec.data + vec.count * size, (count - vec.count) * size)
    vec.count = count


@kernel
def _resize(vec: _AnyVec, count: int, size: int) -> None:
    is_mostly_empty = count < vec.count and 4 * count < vec.capacity and vec.capacity * size > _SHRINKS_ABOVE
    if count > vec.capacity or is_mostly_empty:
        _reallocate(vec, count, count >> 1, size)
    _set_count(vec, count, size)


@kernel
def _fit(vec: _AnyVec, count: int, size: int) -> None:
    _reallocate(vec, count, 0, size)
    _set_count(vec, count, size)


@inline
def _reserve(vec: _AnyVec, count: int, size: int) -> None:
    if count > vec.capacity:
        is_a_leap = 2 * count > 3 * vec.capacity  # it is in many small steps that growth needs room to spare
        _reallocate(vec, count, 0 if is_a_leap else count >> 1, size)


def resize(vec: "Vec[Any]", count: int) -> None:
    """Set a Vec's length. New items are zero, and pointers to old ones go stale.

    If there is no memory for it, this raises `MemoryError` and leaves the Vec as it was, as the next three do.
    """


def fit(vec: "Vec[Any]", count: int) -> None:
    """Like `resize`, but keep no room to grow."""


def reserve(vec: "Vec[Any]", count: int) -> None:
    """Have room for so many items, leaving the length as it is."""


def push(vec: "Vec[Any]") -> int:
    """Append a zeroed item and give its index. Pointers to the other items go stale."""
    raise TypeError("push() is for kernels")


@inline
def _push(vec: _AnyVec, size: int) -> int:
    index = vec.count
    if index < vec.capacity:
        zero(vec.data + index * size, size)
        vec.count = index + 1
    else:
        _resize(vec, index + 1, size)
    return index


def _for_any_vec(function: Any, result: Any, implementation: Any) -> None:
    """Have kernels' calls of `function` reach `implementation`, with the size of an item as one more argument."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item_size = WORD(signature.args[0].layout.item.size)
        return emit_function(context, builder, implementation, signature_of(implementation), [*arguments, item_size])

    primitive(function, lambda vec, *counts: result(vec, *[types.int64] * len(counts)), emit)


_for_any_vec(resize, types.none, _resize)
_for_any_vec(fit, types.none, _fit)
_for_any_vec(reserve, types.none, _reserve)
_for_any_vec(push, types.int64, _push)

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
    blocks = [_raw_malloc(len(part) + 1) for part in parts[1:]]
    if not all(blocks):
        for block in blocks:
            _raw_free(block)
        raise MemoryError("Shoal could not copy its storage")
    for (vec, _), block, part in zip(_vecs(kind.layout, ctypes.addressof(record)), blocks, parts[1:], strict=True):
        vec.data, vec.capacity = block, vec.count
        ctypes.memmove(block, part, len(part))
    return record


def _empty(vec: Any) -> None:
    _raw_free(vec.data)
    vec.data = vec.count = vec.capacity = 0


def contents(vec: Any, item_size: int) -> bytes:
    """A copy of the items in a Vec of plain records or numbers."""
    data: bytes = _bytes_at(vec.data, vec.count * item_size)
    return data


def release(kind: type[Struct], record: Any) -> None:
    """Free everything a record's Vecs hold, leaving them empty."""
    for vec, _ in reversed(list(_vecs(kind.layout, ctypes.addressof(record)))):
        _empty(vec)
