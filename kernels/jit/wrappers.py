"""The machine code through which Python calls a kernel.

It uses only the stable interfaces of CPython and NumPy, so the same code serves every version of both, and of numba.
"""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types

from shoal.kernels.jit.adapter import cgutils, emit_outer_call, raise_failure

OBJECT_HEADER = object.__basicsize__
"""The bytes before an object's own fields, of which the last eight are its type. Free-threaded builds have more."""
_ARRAY_FLAGS = OBJECT_HEADER + 48
"""Where NumPy puts an array's flags, of which the lowest says that it is contiguous. Its address follows the header.
Asking an array for a buffer takes longer than most small kernels do."""
_BUFFER_WORDS = 10
_METH_FASTCALL = 0x80

_BYTE, _INT, _WORD, _DOUBLE, _VOID = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.DoubleType(), ir.VoidType()
_OBJECT = _BYTE.as_pointer()

_KNOWN_OBJECTS = {"int": int, "ndarray": np.ndarray, "None": None, "TypeError": TypeError, "raise": raise_failure}
for _name, _value in _KNOWN_OBJECTS.items():
    binding.add_symbol(f"shoal.python.{_name}", id(_value))


class _Wrapper:
    """Writes `PyObject *name(PyObject *self, PyObject **arguments, Py_ssize_t count)`."""

    def __init__(self, name: str) -> None:
        self.module = ir.Module()
        self.function = ir.Function(self.module, ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT, _WORD]), name)
        self.builder = ir.IRBuilder(self.function.append_basic_block())

    def python(self, name: str, result: Any, *arguments: Any) -> Any:
        """Call a function of Python's C API."""
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.module, kind, name), arguments)

    def known(self, name: str) -> Any:
        """One of the `_KNOWN_OBJECTS`."""
        symbol = f"shoal.python.{name}"
        return self.module.globals.get(symbol) or ir.GlobalVariable(self.module, _BYTE, symbol)

    def read(self, pointer: Any, offset: int, kind: Any) -> Any:
        return self.builder.load(self.builder.bitcast(self.builder.gep(pointer, [_WORD(offset)]), kind.as_pointer()))

    def fail_if(self, condition: Any, set_error: Callable[[], object] = lambda: None) -> None:
        with self.builder.if_then(condition, likely=False):
            set_error()
            self.builder.ret(_OBJECT(None))

    def checked(self, value: Any) -> Any:
        """What a function of the C API gave, which is -1 if it failed."""
        compare = self.builder.fcmp_ordered if value.type == _DOUBLE else self.builder.icmp_signed
        with self.builder.if_then(compare("==", value, value.type(-1)), likely=False):
            self.fail_if(cgutils.is_not_null(self.builder, self.python("PyErr_Occurred", _OBJECT)))
        return value

    def check_count(self, count: int, symbol: str) -> None:
        def set_error() -> None:
            text = cgutils.make_bytearray(f"{symbol} takes {count} arguments\0".encode())
            message = cgutils.global_constant(self.module, "message", text)
            self.python("PyErr_SetString", _VOID, self.known("TypeError"), message)

        self.fail_if(self.builder.icmp_signed("!=", self.function.args[2], _WORD(count)), set_error)

    def integer(self, given: Any) -> Any:
        number = self.python("PyNumber_Long", _OBJECT, given)
        self.fail_if(cgutils.is_null(self.builder, number))
        value = self.python("PyLong_AsLongLong", _WORD, number)
        self.python("Py_DecRef", _VOID, number)
        return self.checked(value)

    def pointer(self, given: Any) -> Any:
        """An int is an address; anything else must lend a contiguous buffer that outlives the call."""
        builder = self.builder
        result, done = cgutils.alloca_once(builder, _OBJECT), builder.append_basic_block()
        kind = self.read(given, OBJECT_HEADER - 8, _OBJECT)

        def give(address: Any) -> None:
            builder.store(address, result)
            builder.branch(done)

        with builder.if_then(builder.icmp_unsigned("==", kind, self.known("int"))):
            give(builder.inttoptr(self.checked(self.python("PyLong_AsLongLong", _WORD, given)), _OBJECT))
        is_array = builder.icmp_unsigned("==", kind, self.known("ndarray"))
        with (
            builder.if_then(is_array),
            builder.if_then(builder.trunc(self.read(given, _ARRAY_FLAGS, _INT), ir.IntType(1))),
        ):
            give(self.read(given, OBJECT_HEADER, _OBJECT))
        view = cgutils.alloca_once(builder, _OBJECT, _BUFFER_WORDS)
        self.fail_if(cgutils.is_not_null(builder, self.python("PyObject_GetBuffer", _INT, given, view, _INT(0))))
        address = builder.load(view)
        self.python("PyBuffer_Release", _VOID, view)
        give(address)
        builder.position_at_end(done)
        return builder.load(result)

    def argument(self, index: int, kind: Any) -> Any:
        given = self.read(self.function.args[1], 8 * index, _OBJECT)
        if kind == types.int64:
            return self.integer(given)
        if kind == types.float64:
            return self.checked(self.python("PyFloat_AsDouble", _DOUBLE, given))
        if kind == types.boolean:
            return cgutils.is_not_null(self.builder, self.checked(self.python("PyObject_IsTrue", _INT, given)))
        if hasattr(kind, "layout"):
            return self.pointer(given)
        raise TypeError(f"Python can give a kernel only numbers, truths and pointers, not {kind}")

    def result(self, value: Any, kind: Any) -> Any:
        if kind == types.int64:
            return self.python("PyLong_FromLongLong", _OBJECT, value)
        if kind == types.float64:
            return self.python("PyFloat_FromDouble", _OBJECT, value)
        if kind == types.boolean:
            return self.python("PyBool_FromLong", _OBJECT, self.builder.zext(value, _WORD))
        if kind == types.none:
            self.python("Py_IncRef", _VOID, self.known("None"))
            return self.known("None")
        raise TypeError(f"a kernel can give Python only a number, a truth or None, not {kind}")

    def set_failure(self, failure: Any) -> None:
        arguments = self.python("PyLong_FromLongLong", _OBJECT, failure)
        self.fail_if(cgutils.is_null(self.builder, arguments))
        call_type = ir.FunctionType(_OBJECT, [_OBJECT], var_arg=True)
        call = cgutils.get_or_insert_function(self.module, call_type, "PyObject_CallFunctionObjArgs")
        self.builder.call(call, [self.known("raise"), arguments, _OBJECT(None)])
        self.python("Py_DecRef", _VOID, arguments)


def wrapper_symbol(symbol: str) -> str:
    """The name of a kernel's wrapper."""
    return f"{symbol}.wrapper"


def wrapper_module(symbol: str, signature: Any, *, nogil: bool) -> Any:
    """An LLVM module with the wrapper of the kernel that has this symbol."""
    wrapper = _Wrapper(wrapper_symbol(symbol))
    wrapper.check_count(len(signature.args), symbol)
    arguments = [wrapper.argument(index, kind) for index, kind in enumerate(signature.args)]
    thread = wrapper.python("PyEval_SaveThread", _WORD) if nogil else None
    failure, value = emit_outer_call(wrapper.builder, signature, arguments, symbol)
    if nogil:
        wrapper.python("PyEval_RestoreThread", _VOID, thread)
    wrapper.fail_if(cgutils.is_not_null(wrapper.builder, failure), functools.partial(wrapper.set_failure, failure))
    wrapper.builder.ret(wrapper.result(value, signature.return_type))
    wrapper.module.triple = binding.get_process_triple()
    return binding.parse_assembly(str(wrapper.module))


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_function = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)
_keep_for_ever = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", ctypes.pythonapi))


def builtin(name: str, wrapper_address: int) -> Callable[..., Any]:
    """A linked wrapper as a Python function."""
    definition = _MethodDefinition(name.encode(), wrapper_address, _METH_FASTCALL)
    _keep_for_ever(definition)  # the function only borrows it
    function: Callable[..., Any] = _new_function(ctypes.addressof(definition), None, None)
    return function
