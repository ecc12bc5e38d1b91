"""The few machine operations that kernels need and numba does not offer."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from shoal.kernels.jit.adapter import cgutils, emit_call, primitive
from shoal.kernels.jit.compiler import F, signature_of
from shoal.kernels.jit.simd import Lanes, tracing
from shoal.kernels.jit.structs import ANYTHING, BYTES, WORD, Array, i64
from shoal.kernels.jit.tracing import Ref, prefetch


def _emitted_by(emit: Callable[..., Any]) -> Callable[[F], F]:
    def register(function: F) -> F:
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            result = emit(builder, *arguments)
            return context.get_dummy_value() if signature.return_type == types.none else result

        primitive(function, lambda *_: signature_of(function), lower)
        return function

    return register


def _from_python(name: str, result: Any) -> Callable[..., Any]:
    def emit(builder: Any, *words: Any) -> Any:
        function_type = ir.FunctionType(result, [WORD] * len(words))
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), words)

    return emit


@_emitted_by(_from_python("PyMem_RawFree", ir.VoidType()))
def deallocate(block: int) -> None:
    """Free a block from `reallocate`, if there is one."""


@_emitted_by(_from_python("PyMem_RawRealloc", WORD))
def reallocate(block: int, size: int) -> int:
    """Resize a block from Python's raw allocator, which needs no GIL. Gives 0 on failure."""
    raise TypeError("reallocate() is for kernels")


@_emitted_by(_from_python("PyEval_SaveThread", WORD))
def drop_gil() -> int:
    """Let other Python threads run. Nothing may raise until what this gives has been passed to `take_gil`."""
    raise TypeError("drop_gil() is for kernels")


@_emitted_by(_from_python("PyEval_RestoreThread", ir.VoidType()))
def take_gil(thread: int) -> None:
    """Undo `drop_gil`."""


@_emitted_by(lambda builder, start, size: cgutils.memset(builder, builder.inttoptr(start, BYTES), size, 0))
def zero(start: int, size: int) -> None:
    """Clear `size` bytes."""


def _copy(builder: Any, to: Any, source: Any, size: Any) -> None:
    cgutils.raw_memcpy(builder, builder.inttoptr(to, BYTES), builder.inttoptr(source, BYTES), size, 1)


@_emitted_by(_copy)
def copy(to: int, source: int, size: int) -> None:
    """Copy `size` bytes between blocks that do not overlap."""


def _atomic(operation: str, ordering: str = "seq_cst") -> Callable[..., Any]:
    return lambda builder, place, value: builder.atomic_rmw(
        operation, builder.bitcast(place, WORD.as_pointer()), value, ordering
    )


@_emitted_by(_atomic("add"))
def atomic_add(place: Array[i64], amount: int) -> int:
    """Add to an aligned counter that threads share, and give its former value."""
    raise TypeError("atomic_add() is for kernels")


@_emitted_by(_atomic("add", "monotonic"))
def tally(place: Array[i64], amount: int) -> int:
    """`atomic_add` for a counter that guards no other data, so that it need not wait for earlier stores."""
    raise TypeError("tally() is for kernels")


@_emitted_by(_atomic("xchg"))
def atomic_set(place: Array[i64], value: int) -> None:
    """Set an aligned counter that threads share."""


@_emitted_by(lambda builder, place: builder.load_atomic(builder.bitcast(place, WORD.as_pointer()), "acquire", 8))
def atomic_get(place: Array[i64]) -> int:
    """Read an aligned counter that threads share."""
    raise TypeError("atomic_get() is for kernels")


@_emitted_by(lambda builder, mask: builder.ctpop(mask))
def count_bits(mask: int) -> int:
    """How many bits are set."""
    return mask.bit_count()


@_emitted_by(lambda builder, mask: builder.sub(WORD(63), builder.ctlz(mask, cgutils.false_bit)))
def top_bit(mask: int) -> int:
    """The place of the highest set bit."""
    return mask.bit_length() - 1


@_emitted_by(lambda builder, mask: builder.cttz(mask, cgutils.false_bit))
def low_bit(mask: int) -> int:
    """The place of the lowest set bit."""
    return (mask & -mask).bit_length() - 1


@_emitted_by(lambda builder, value: builder.fpext(builder.fptrunc(value, ir.FloatType()), ir.DoubleType()))
def as_single(value: float) -> float:
    """A number rounded to float32."""
    raise TypeError("as_single() is for kernels")


@_emitted_by(lambda builder, value: builder.bitcast(value, WORD))
def bits_of(value: float) -> int:
    """A float's bits. Positive floats keep their order."""
    raise TypeError("bits_of() is for kernels")


@_emitted_by(lambda builder, bits: builder.bitcast(bits, ir.DoubleType()))
def from_bits(bits: int) -> float:
    """The float with some bits."""
    raise TypeError("from_bits() is for kernels")


def _prefetch(builder: Any, place: Any) -> None:
    with tracing(builder=builder):
        prefetch(Ref.to(Lanes(place), ANYTHING))


@_emitted_by(_prefetch)
def prefetch_address(place: int) -> None:
    """Start bringing an address into the cache. It need not be valid."""


@_emitted_by(lambda builder, place: builder.load_atomic(builder.inttoptr(place, BYTES), "monotonic", 1))
def touch(place: int) -> None:
    """Read a valid address, to have it in the cache.

    A core may drop a prefetch, but not this. A tight loop of them fetches scattered lines three times as fast.
    """


def invoke(function: int, argument: object) -> None:
    """Call the kernel at an address. It takes one pointer and returns nothing."""


primitive(
    invoke,
    lambda _, argument: types.none(types.int64, argument),
    lambda context, builder, signature, values: emit_call(
        context, builder, types.none(signature.args[1]), values[1:], values[0]
    ),
)
