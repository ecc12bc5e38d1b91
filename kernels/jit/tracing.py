"""Where traced code meets kernels: memory, loops and branches, and the `traced` decorator."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, get_args

from llvmlite import ir
from numba import types

from shoal.kernels.jit.adapter import cgutils, primitive
from shoal.kernels.jit.compiler import R, signature_of
from shoal.kernels.jit.simd import BIT, DOUBLE, INDEX, SINGLE, WIDTH, Lanes, Real, call, constant, mode, shaped, tracing
from shoal.kernels.jit.structs import BYTES, WORD, Layout, Pointer

_ELEMENTS = {"float32": SINGLE, "float64": DOUBLE, "int32": INDEX, "int64": WORD}


def prefetch(place: Any, keep: bool = True) -> None:
    """Start bringing memory into the cache, perhaps not to `keep` there. The address need not be valid.

    A core drops these when it has too many in flight, so they must be spread out.
    """
    call(
        "llvm.prefetch.p0", ir.VoidType(), Lanes(place.pointer), *(constant(n, INDEX) for n in (0, 3 if keep else 0, 1))
    )


def repeat(count: Real) -> Iterator[Lanes]:
    """A loop in the compiled code: the body of `for i in repeat(n)` is traced once and runs n times."""
    with tracing(start=mode().builder.block), cgutils.for_range(mode().builder, count.value) as loop:
        yield Lanes(loop.index)


def either(condition: Real) -> Iterator[bool]:
    """A branch in the compiled code: the body of `for holds in either(c)` is traced for each side."""
    with mode().builder.if_else(condition.to(BIT).value) as sides:
        for holds, side in zip((True, False), sides, strict=True):
            with side:
                yield holds


def one_of(number: Real, choices: dict[int, R]) -> Iterator[R]:
    """A jump in the compiled code: the loop's body is traced for each choice, and runs for that with the number.

    The last choice serves for any number that is not listed.
    """
    builder = mode().builder
    *blocks, after = (builder.append_basic_block() for _ in range(len(choices) + 1))
    jump = builder.switch(number.value, blocks[-1])
    for (key, choice), block in zip(choices.items(), blocks, strict=True):
        jump.add_case(key, block)
        builder.position_at_end(block)
        yield choice
        builder.branch(after)
    builder.position_at_end(after)


class Variable:
    """Lanes that a compiled loop updates. It lives in registers."""

    def __init__(self, first: Lanes) -> None:
        self._place = cgutils.alloca_once_value(mode().builder, first.value)

    def get(self) -> Real:
        return Lanes(mode().builder.load(self._place))

    def set(self, lanes: Real) -> None:
        mode().builder.store(lanes.value, self._place)


class Ref:
    """A pointer in traced code. Fields and items load as Lanes, `width` at a time."""

    pointer: Any
    layout: Layout
    width: int

    def __init__(self, pointer: Any, layout: Layout, width: int = 1) -> None:
        vars(self).update(pointer=pointer, layout=layout, width=width)

    @classmethod
    def to(cls, address: Lanes, layout: Layout) -> "Ref":
        """What lies at an address."""
        return cls(mode().builder.inttoptr(address.to(WORD).value, BYTES), layout)

    def shifted(self, offset: Real = 0, layout: Layout | None = None, width: int = 0) -> "Ref":
        """A pointer `offset` bytes further on, perhaps seen another way."""
        step = offset.to(WORD).value if isinstance(offset, Lanes) else WORD(offset)
        return Ref(mode().builder.gep(self.pointer, [step]), layout or self.layout, width or self.width)

    def exists(self) -> Lanes:
        """Whether the pointer is not null."""
        return Lanes(cgutils.is_not_null(mode().builder, self.pointer))

    def _typed(self) -> Any:
        element = _ELEMENTS[self.layout.number.name]
        return mode().builder.bitcast(self.pointer, shaped(element, self.width).as_pointer())

    def __getitem__(self, index: Real) -> Any:
        if not self.layout.number:
            return self.shifted(index * self.layout.size)
        return Lanes(mode().builder.load(self.shifted(index * self.layout.size)._typed(), align=1))

    def __setitem__(self, index: Real, value: Real) -> None:
        element = _ELEMENTS[self.layout.number.name]
        value = value.to(element) if isinstance(value, Lanes) else constant(value, element)
        place = self.shifted(index * self.layout.size)._typed()
        mode().builder.store(value.spread(self.width).value, place, align=1)

    def __getattr__(self, name: str) -> Any:
        member, builder = self.layout.fields[name], mode().builder
        place = self.shifted(member.offset, member.layout)
        if member.indirect:
            return Ref(builder.load(builder.bitcast(place.pointer, BYTES.as_pointer()), align=1), member.layout)
        return place if member.count or not member.layout.number else place[0]

    def __setattr__(self, name: str, value: Real) -> None:
        member = self.layout.fields[name]
        self.shifted(member.offset, member.layout)[0] = value


def bytes_at(array: Any, index: Real) -> Real:
    """WIDTH items of an array of int8 that are not negative, as int32."""
    builder = mode().builder
    loaded = builder.load(
        builder.bitcast(array.shifted(index).pointer, shaped(ir.IntType(8), WIDTH).as_pointer()), align=1
    )
    return Lanes(builder.zext(loaded, shaped(INDEX, WIDTH)))


def traced(function: Callable[..., R]) -> Callable[..., R]:
    """Let kernels call `function`, which is traced with Lanes for numbers and Refs for pointers."""

    @functools.wraps(function)
    def handle(*arguments: Any) -> Any:
        return function(*arguments)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = [
            Ref(value, kind.layout) if isinstance(kind, Pointer) else Lanes(value)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        with tracing(builder=builder):
            result: Any = function(*given)
            if signature.return_type == types.none:
                return context.get_dummy_value()
            if get_args(function.__annotations__["return"]):
                return context.make_tuple(builder, signature.return_type, [r.to(DOUBLE).value for r in result])
            return result.to(context.get_value_type(signature.return_type)).value

    primitive(handle, lambda *_: signature_of(function), emit)
    return handle
