"""Assertions in kernels. `SHOAL_CHECKED=1` makes a checked build, which tests them and every Vec's bounds."""

import dis
import os
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba import types

from shoal.kernels.jit.adapter import emit_raise_if, primitive

CHECKED_BUILD = os.environ.get("SHOAL_CHECKED", "") not in ("", "0")


def check(condition: object, message: str) -> None:
    """In a checked build, raise `AssertionError` unless the condition holds. Other builds do not even evaluate it.

    It is a statement for kernels and `inline` functions, and `message` is a string literal.
    """
    if CHECKED_BUILD and not condition:
        raise AssertionError(message)


def _emit_check(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    condition, message = signature.args
    holds = context.is_true(builder, condition, arguments[0])
    emit_raise_if(context, builder, builder.not_(holds), AssertionError, message.literal_value)
    return context.get_dummy_value()


primitive(check, lambda condition, message: types.none(types.unliteral(condition), message), _emit_check, literals=True)


def for_this_build(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as numba should see it: in a plain build, with its `check` statements blanked out.

    Leaving them to the optimiser would cost their time to compile, and keep any kernel that a condition calls.
    """
    code, scope = function.__code__, function.__globals__
    if CHECKED_BUILD or not any(scope.get(name) is check for name in code.co_names):
        return function
    bytecode, start, has_message = bytearray(code.co_code), None, False
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL" and scope.get(instruction.argval) is check:
            if start is not None:
                break
            start, has_message = instruction.offset, False
        elif instruction.opname == "LOAD_CONST" and isinstance(instruction.argval, str):
            has_message = True
        elif instruction.opname == "POP_TOP" and start is not None and has_message:  # the statement's end
            end = instruction.offset + 2
            bytecode[start:end] = bytes([dis.opmap["NOP"], 0]) * ((end - start) // 2)
            start = None
    if start is not None:
        raise TypeError(f"in {function.__qualname__}, check() must be a statement whose message is a string literal")
    copy = FunctionType(code.replace(co_code=bytes(bytecode)), scope, None, function.__defaults__, function.__closure__)
    copy.__qualname__ = function.__qualname__
    return copy
