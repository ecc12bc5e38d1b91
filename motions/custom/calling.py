"""Calling a path function in Python from the middle of a kernel, on whichever thread is running that."""

import math
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from llvmlite import ir

from shoal.kernels.evaluate.curves import Pair
from shoal.kernels.jit.adapter import cgutils
from shoal.kernels.jit.simd import DOUBLE, INDEX, Lanes, Real, alike, joined, mode
from shoal.kernels.jit.structs import WORD

_VOID = ir.VoidType()
_RETRIES = 2
"""One for an exception that is waiting to be raised, and one for a new one."""


class _Running(threading.local):
    paths: tuple[object, ...] = ()


running = _Running()
"""`running.paths` are those whose functions this thread is inside, on a kernel's behalf."""


def _python(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call a function of Python's C API."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _begin(module: Any, name: str, result: Any, *arguments: Any) -> tuple[Any, Any]:
    function = ir.Function(module, ir.FunctionType(result, arguments), name)
    function.linkage = "internal"
    return function, ir.IRBuilder(function.append_basic_block())


def _raiser(module: Any) -> Any:
    """A function for `Py_AddPendingCall` that raises the exception it is given."""
    function, builder = _begin(module, "raise_again", INDEX, WORD)
    (error,) = function.args
    kind = _python(builder, "PyObject_Type", WORD, error)
    _python(builder, "PyErr_Restore", _VOID, kind, error, _python(builder, "PyException_GetTraceback", WORD, error))
    builder.ret(INDEX(-1))
    return function


def _caller(module: Any) -> Any:
    """A function of a path's address and an array's, which calls the path's `_serve` with the second.

    An exception, such as Ctrl-C's, cannot pass through a kernel. So the call is made again, and Python is left to
    raise it as it would a signal's: when it next has control. A ctypes callback would print it and lose it.
    """
    if "call_python" in module.globals:
        return module.globals["call_python"]
    function, builder = _begin(module, "call_python", _VOID, WORD, WORD)
    path, array = function.args
    texts = [
        cgutils.global_constant(module, f"text.{text}", cgutils.make_bytearray(text.encode() + b"\0"))
        for text in ("_serve", "L")
    ]
    kind = ir.FunctionType(WORD, [WORD, *(text.type for text in texts)], var_arg=True)
    call_method = cgutils.get_or_insert_function(module, kind, "PyObject_CallMethod")
    parts = [cgutils.alloca_once(builder, WORD) for _ in ("type", "value", "traceback")]

    def fails() -> Any:
        result = builder.call(call_method, [path, *texts, array])
        _python(builder, "Py_DecRef", _VOID, result)
        return builder.icmp_unsigned("==", result, WORD(0))

    gil = _python(builder, "PyGILState_Ensure", INDEX)
    with builder.if_then(fails()):
        for name in "PyErr_Fetch", "PyErr_NormalizeException":
            _python(builder, name, _VOID, *parts)
        with ExitStack() as retries:
            for _ in range(_RETRIES):
                retries.enter_context(builder.if_then(fails()))
                _python(builder, "PyErr_Clear", _VOID)
        for part in parts[::2]:
            _python(builder, "Py_DecRef", _VOID, builder.load(part))
        _python(builder, "Py_AddPendingCall", INDEX, _raiser(module), builder.load(parts[1]))
    _python(builder, "PyGILState_Release", _VOID, gil)
    builder.ret_void()
    return function


def call_python(which: float, u: Real, operands: Sequence[Real]) -> Pair:
    """Have the path whose address is the first operand serve each lane.

    Its `_serve` gets the address of some float64s: two for the result, then `which`, u and the other operands.
    """
    builder, results = mode().builder, []
    array = cgutils.alloca_once(builder, DOUBLE, len(operands) + 3)
    places = [builder.gep(array, [WORD(i)]) for i in range(len(operands) + 3)]
    columns = alike(operands[0], math.nan, math.nan, which, u, *operands[1:])
    for path, *given in zip(*(lanes.split() for lanes in columns), strict=True):
        for place, value in zip(places, given, strict=True):
            builder.store(value.value, place)
        builder.call(_caller(builder.module), [path.bits(WORD).value, builder.ptrtoint(array, WORD)])
        results.append([Lanes(builder.load(place)) for place in places[:2]])
    x, y = (joined(list(lanes)) for lanes in zip(*results, strict=True))
    return x, y
