"""C-style records and pointers for kernels.

A `Struct` subclass lists packed fields as annotations. In a kernel a value of that class is a pointer:
`pool.count` reads a field, `pools[i]` is the i-th record, and it is false when null. Integers load as
int64 and floats as float64. Python sees the same bytes through `ctypes`.

Pointers need no reference counts, so a whole world reaches a kernel as one integer.
"""

import ctypes
import functools
import inspect
import operator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Self, TypeVar, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model, typeof_impl

from shoal.kernels.jit.adapter import cgutils, define_attributes, define_operator, emit_raise_if, primitive
from shoal.kernels.jit.checks import CHECKED_BUILD

T = TypeVar("T")
BYTES = ir.IntType(8).as_pointer()
WORD = ir.IntType(64)


@dataclass
class Layout:
    """What a pointer points at: a number, a record, or a `Vec` of `item`."""

    name: str
    ctype: Any
    number: Any = None
    item: "Layout | None" = None
    fields: dict[str, "Field"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.size = ctypes.sizeof(self.ctype)
        self.pointer = Pointer(self.name)
        _layouts[self.name] = self

    @property
    def value_type(self) -> Any:
        """The type a kernel gets on reading one."""
        if self.number is None:
            return self.pointer
        return types.float64 if isinstance(self.number, types.Float) else types.int64


@dataclass
class Field:
    """A record's member: `layout` itself in place, `count` of them in place, or a pointer to one."""

    layout: Layout
    count: int = 0
    indirect: bool = False
    offset: int = 0

    @property
    def value_type(self) -> Any:
        return self.layout.pointer if self.count or self.indirect else self.layout.value_type


class Pointer(types.Type):  # type: ignore[misc]
    """numba's type for an address with a known layout."""

    @property
    def layout(self) -> Layout:
        return _layouts[self.name]


class _RecordClass(types.Dummy):  # type: ignore[misc]
    """numba's type for a `Struct` subclass named in a kernel."""


_layouts: dict[str, Layout] = {}
register_model(Pointer)(models.OpaqueModel)
register_model(_RecordClass)(models.OpaqueModel)


def _number(name: str) -> Layout:
    return Layout(f"*{name}", np.ctypeslib.as_ctypes_type(np.dtype(name)), getattr(types, name))


ANYTHING = _number("int8")
i8 = Annotated[int, ANYTHING]
i16 = Annotated[int, _number("int16")]
i32 = Annotated[int, _number("int32")]
i64 = Annotated[int, _number("int64")]
f32 = Annotated[float, _number("float32")]
f64 = Annotated[float, _number("float64")]


@dataclass(frozen=True)
class Inline:
    """In `Annotated[Pool, Inline(4)]`: four records in place, rather than a pointer. `Inline()` is one."""

    count: int = 0


@dataclass(frozen=True)
class _Annotation:
    name: str
    indirect: bool

    @property
    def numba_type(self) -> Any:
        return _layouts[self.name].pointer

    def __call__(self) -> None:
        """`Annotated` accepts only callables."""


def _field(annotation: Any) -> Field:
    if get_origin(annotation) is Annotated:
        inner, note = get_args(annotation)
        return Field(note) if isinstance(note, Layout) else Field(_field(inner).layout, note.count)
    if isinstance(annotation, _Annotation):
        return Field(_layouts[annotation.name], indirect=annotation.indirect)
    return Field(annotation.layout, indirect=True)


def _record(name: str, annotations: dict[str, Any], spacing: int = 0, item: Layout | None = None) -> Layout:
    fields = {key: _field(annotation) for key, annotation in annotations.items()}
    members, offset = [], 0
    for key, member in fields.items():
        ctype = ctypes.c_int64 if member.indirect else member.layout.ctype
        members.append((key, ctype * member.count if member.count else ctype))
        member.offset = offset
        offset += spacing or ctypes.sizeof(members[-1][1])
    ctype = type(name, (ctypes.Structure,), {"_pack_": 1, "_layout_": "ms", "_fields_": members})
    return Layout(f"*{name}", ctype, item=item, fields=fields)


class _StructMeta(type):
    layout: Layout


class Struct(metaclass=_StructMeta):
    """Base of all records.

    A subclass of a record adds fields after its own. `spacing` puts that many bytes from each field's start to the
    next.
    """

    layout: ClassVar[Layout]
    numba_type: ClassVar[Any]

    def __init_subclass__(cls, spacing: int = 0) -> None:
        owners = [owner for owner in reversed(cls.__mro__) if issubclass(owner, Struct) and owner is not Struct]
        fields = {name: kind for owner in owners for name, kind in inspect.get_annotations(owner).items()}
        cls.layout = _record(f"{cls.__module__}.{cls.__name__}", fields, spacing)
        cls.numba_type = cls.layout.pointer

    @classmethod
    def new(cls, **values: Any) -> Any:
        """A zeroed record owned by Python, starting on a cache line. Kernels accept it in place of a pointer."""
        room = ctypes.create_string_buffer(cls.layout.size + 64)
        record = cls.layout.ctype.from_buffer(room, -ctypes.addressof(room) % 64)
        record.__init__(**values)
        return record

    @classmethod
    @functools.cache
    def dtype(cls) -> np.dtype[Any]:
        """How NumPy sees an array of plain records."""
        dtype: np.dtype[Any] = np.dtype(cls.layout.ctype)
        return dtype

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Self: ...


if TYPE_CHECKING:

    class Array(Generic[T]):
        def __getitem__(self, index: int) -> T: ...
        def __setitem__(self, index: int, value: T) -> None: ...
        def shifted(self, offset: Any = 0, layout: Layout | None = None, width: int = 0) -> Any:
            """Only in traced code, where an array is a `tracing.Ref`."""

    class Vec(Array[T]):
        data: Array[T]
        count: int
        capacity: int

else:

    class Array:
        """`Array[f32]` is a pointer to numbers."""

        def __class_getitem__(cls, item):
            return _Annotation(_field(item).layout.name, indirect=True)

    class Vec:
        """`Vec[Pool]` is a growable array held in place by a record; see `containers`."""

        def __class_getitem__(cls, item):
            layout = _field(item).layout
            name = f"Vec{layout.name}"
            if f"*{name}" not in _layouts:
                _record(name, {"data": Array[item], "count": i64, "capacity": i64}, item=layout)
            return _Annotation(f"*{name}", indirect=False)


def _offset(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.gep(pointer, [WORD(offset) if isinstance(offset, int) else offset])


def _slot(context: Any, builder: Any, pointer: Any, stored: Any) -> Any:
    return builder.bitcast(pointer, context.get_value_type(stored).as_pointer())


def _note_aliasing(instruction: Any, member: Field, name: str) -> None:
    """Tell LLVM what an access cannot overlap, so that it need not load every pointer again after every store.

    A field that is a pointer or an integer may be reached only by its name, or through an array of integers. Floats
    may be seen as any other floats.
    """
    is_float = not member.indirect and isinstance(member.layout.number, types.Float)
    if name or is_float:
        module = instruction.module
        kind = module.add_metadata(["a float" if is_float else name, module.add_metadata(["shoal"]), WORD(0)])
        instruction.set_metadata("tbaa", module.add_metadata([kind, kind, WORD(0)]))


def _load(context: Any, builder: Any, pointer: Any, member: Field, name: str = "") -> Any:
    stored = member.layout.pointer if member.indirect else member.layout.number
    if stored is None or member.count:
        return pointer
    value = builder.load(_slot(context, builder, pointer, stored), align=1)
    _note_aliasing(value, member, name)
    return context.cast(builder, value, stored, member.value_type)


def _store(context: Any, builder: Any, pointer: Any, member: Field, value: Any, given: Any, name: str = "") -> None:
    stored = member.layout.pointer if member.indirect else member.layout.number
    value = context.cast(builder, value, given, stored)
    _note_aliasing(builder.store(value, _slot(context, builder, pointer, stored), align=1), member, name)


def _field_type(pointer: Pointer, name: str) -> Any:
    return pointer.layout.fields[name].value_type if name in pointer.layout.fields else None


def _get_field(context: Any, builder: Any, kind: Pointer, pointer: Any, name: str) -> Any:
    member = kind.layout.fields[name]
    return _load(context, builder, _offset(builder, pointer, member.offset), member, name)


def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    member = signature.args[0].layout.fields[name]
    place = _offset(builder, arguments[0], member.offset)
    _store(context, builder, place, member, arguments[1], signature.args[1], name)


define_attributes(Pointer, _field_type, _get_field, _set_field)


def _item(kind: Pointer) -> Field:
    return Field(kind.layout.item or kind.layout)


def _element(context: Any, builder: Any, kind: Pointer, pointer: Any, index: Any) -> Any:
    if kind.layout.item:
        if CHECKED_BUILD:
            count = _get_field(context, builder, kind, pointer, "count")
            is_outside = builder.icmp_unsigned(">=", index, count)
            emit_raise_if(context, builder, is_outside, IndexError, f"out of bounds: {kind}")
        pointer = _get_field(context, builder, kind, pointer, "data")
    return _offset(builder, pointer, builder.mul(index, WORD(_item(kind).layout.size)))


def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    return _load(context, builder, _element(context, builder, kind, *arguments), _item(kind))


def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    place = _element(context, builder, kind, *arguments[:2])
    _store(context, builder, place, _item(kind), arguments[2], signature.args[2])
    return context.get_dummy_value()


define_operator(operator.getitem, (Pointer, types.int64), lambda p: _item(p).value_type(p, types.int64), _get_item)
define_operator(
    operator.setitem,
    (Pointer, types.int64, types.Any),
    lambda p: types.none(p, types.int64, _item(p).value_type),
    _set_item,
)
define_operator(bool, (Pointer,), types.boolean, lambda _, builder, __, given: cgutils.is_not_null(builder, *given))
define_operator(
    operator.not_, (Pointer,), types.boolean, lambda _, builder, __, given: cgutils.is_null(builder, *given)
)


typeof_impl.register(_StructMeta)(lambda record, _: _RecordClass(f"class{record.layout.name}"))


def _emit_shifted(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    base, offset = arguments[-2:]
    return _offset(builder, base if base.type != WORD else builder.inttoptr(base, BYTES), offset)


def at(record: type[T], base: object, offset: int) -> T:
    """The record that starts `offset` bytes past a pointer or an address.

    Within a kernel, do not write memory as one record and read it as another; see `_note_aliasing`.
    """
    raise TypeError("at() is for kernels")


def doubles(base: object, offset: int) -> Array[f64]:
    """The float64s that start `offset` bytes past a pointer or an address."""
    raise TypeError("doubles() is for kernels")


def floats(base: object, offset: int) -> Array[f32]:
    """The float32s that start `offset` bytes past a pointer or an address."""
    raise TypeError("floats() is for kernels")


def octets(base: object, offset: int) -> Array[i8]:
    """The int8s that start `offset` bytes past a pointer or an address."""
    raise TypeError("octets() is for kernels")


def ints(base: object, offset: int) -> Array[i32]:
    """The int32s that start `offset` bytes past a pointer or an address."""
    raise TypeError("ints() is for kernels")


def longs(base: object, offset: int) -> Array[i64]:
    """The int64s that start `offset` bytes past a pointer or an address."""
    raise TypeError("longs() is for kernels")


def address(pointer: object) -> int:
    """A pointer as a number."""
    raise TypeError("address() is for kernels")


def _record_at(record: Any, base: Any, _: Any) -> Any:
    return _layouts[record.name.removeprefix("class")].pointer(record, base, types.int64)


primitive(at, _record_at, _emit_shifted)
for _function, _name in {
    doubles: "*float64",
    floats: "*float32",
    octets: "*int8",
    ints: "*int32",
    longs: "*int64",
}.items():
    primitive(_function, lambda base, _, name=_name: _layouts[name].pointer(base, types.int64), _emit_shifted)
primitive(address, types.int64, lambda _, builder, __, values: builder.ptrtoint(values[0], WORD))
