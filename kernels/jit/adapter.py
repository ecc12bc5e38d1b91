"""Everything that Shoal takes from numba beyond its public API. A new numba should need changes only here."""

import ctypes
import functools
import pickle
from collections.abc import Callable
from typing import Any, NoReturn

from llvmlite import ir
from numba import types
from numba.core import callconv, cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder, Flags, compile_extra
from numba.core.compiler_lock import global_compiler_lock as compiler_lock
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.registry import cpu_target
from numba.core.typed_passes import InlineOverloads, IRLegalization, NopythonRewrites
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.core.untyped_passes import InlineClosureLikes, InlineInlinables, WithLifting
from numba.extending import lower_builtin, models, register_model
from numba.misc.appdirs import user_cache_dir

__all__ = ["cgutils", "compiler_lock", "user_cache_dir"]

Function = Callable[..., Any]
_WORD = ir.IntType(64)
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """Code that numba neither optimises nor assembles. That is done once, for a whole kernel and for any target."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Callee(types.Function):  # type: ignore[misc]
    """A function's type that remembers its signatures. numba's own tries every overload again at each `a + b`."""

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        known, call = self.__dict__.setdefault("signatures", {}), (*arguments, *dict(keywords).items())
        if call not in known:
            known[call] = super().get_call_type(context, arguments, keywords)
        return known[call]


register_model(_Callee)(models.OpaqueModel)
_callee = functools.cache(_Callee)


class _Typing(type(cpu_target.typing_context)):  # type: ignore[misc]
    """A view of numba's typing context in which functions are `_Callee`s. A game's own numba code does not use it."""

    def __init__(self) -> None:
        self.__dict__ = vars(cpu_target.typing_context)

    def resolve_value_type(self, value: Any) -> Any:
        found = super().resolve_value_type(value)
        return _callee(found.templates) if type(found) is types.Function else found


_TYPING = _Typing()


class _Pipeline(CompilerBase):  # type: ignore[misc]
    """numba's own, less the passes for arrays, closures and reference counts, which kernels do not have."""

    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        needless = NopythonRewrites, InlineClosureLikes, InlineOverloads, InlineInlinables, WithLifting, IRLegalization
        manager.passes = [step for step in manager.passes if step[0] not in needless]
        manager.finalize()
        return [manager]


def _translated(function: Function, arguments: tuple[Any, ...], result: Any, *, inlined: bool) -> Any:
    flags, context = Flags(), cpu_target.target_context.subtarget(typing_context=_TYPING)
    cpu_target.options.parse_as_flags(flags, _OPTIONS | {"nopython": True, "forceinline": inlined})
    flags.no_compile = True
    library = _Library(context.codegen(), function.__qualname__)
    return compile_extra(
        context.typing_context, context, function, arguments, result, flags, {}, library, pipeline_class=_Pipeline
    )


def llvm_module(function: Function, signature: Any, symbol: str) -> Any:
    """A function in LLVM's language, not yet optimised, with a name by which other kernels can call it."""
    result = _translated(function, signature.args, signature.return_type, inlined=False)
    result.library.finalize()
    module = result.library._final_module
    module.get_function(result.fndesc.llvm_func_name).name = symbol
    return module


class InlineCode:
    """A function compiled for some argument types, to be copied into its callers."""

    def __init__(self, function: Function, arguments: tuple[Any, ...]) -> None:
        result = _translated(function, arguments, None, inlined=True)
        self.signature, self._library, self._symbol = result.signature, result.library, result.fndesc.llvm_func_name

    def emit(self, context: Any, builder: Any, arguments: Any) -> Any:
        """Copy it into the function being built."""
        context.add_linking_libs([self._library])
        return emit_call(context, builder, self.signature, arguments, self._symbol)


def host_processor() -> tuple[str, str]:
    """This processor's name and features, or those that numba's settings put in their place.

    Asking also has numba tell LLVM where the C library's mathematics is, which kernels need before they are linked.
    """
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return name, features


def primitive(function: Function, typer: Function, emit: Function, *, literals: bool = False) -> None:
    """Make `function` callable from kernels: `typer` gives its signature and `emit` its LLVM code.

    With `literals`, the type of a constant argument carries its value.
    """

    def generic(_: Any, arguments: tuple[Any, ...], __: Any) -> Any:
        return typer(*(arguments if literals else map(types.unliteral, arguments)))

    template = type("Template", (AbstractTemplate,), {"key": function, "generic": generic, "prefer_literal": literals})
    infer_global(function, types.Function(template))
    lower_builtin(function, types.VarArg(types.Any))(emit)


def define_operator(operation: Any, operands: tuple[Any, ...], typer: Function, emit: Function) -> None:
    """Define an operator on a class of types, the first of `operands`. `typer` is given the first operand's type."""

    def generic(_: Any, arguments: Any, __: Any) -> Any:
        return typer(arguments[0]) if arguments and isinstance(arguments[0], operands[0]) else None

    infer_global(operation)(type("Template", (AbstractTemplate,), {"generic": generic}))
    lower_builtin(operation, *operands)(emit)


def define_attributes(owner: Any, typer: Function, emit_get: Function, emit_set: Function) -> None:
    """Give a class of types attributes. `typer(type, name)` is an attribute's type, or None if there is none."""
    members = {"key": owner, "generic_resolve": lambda _, kind, name: typer(kind, name)}
    infer_getattr(type("Template", (AttributeTemplate,), members))
    lower_getattr_generic(owner)(emit_get)
    lower_setattr_generic(owner)(emit_set)


def emit_function(context: Any, builder: Any, function: Function, signature: Any, arguments: Any) -> Any:
    """Call a `primitive`, as a kernel would."""
    return context.get_function(function, signature)(builder, arguments)


def _function(context: Any, builder: Any, signature: Any, callee: Any) -> Any:
    function_type = context.call_conv.get_function_type(signature.return_type, signature.args)
    if isinstance(callee, str):
        return cgutils.get_or_insert_function(builder.module, function_type, callee)
    return builder.inttoptr(callee, function_type.as_pointer())


def _emit_attempt(context: Any, builder: Any, signature: Any, arguments: Any, callee: Any, *attributes: str) -> Any:
    function, result = _function(context, builder, signature, callee), signature.return_type
    return context.call_conv.call_function(builder, function, result, signature.args, arguments, attributes)


def emit_call(context: Any, builder: Any, signature: Any, arguments: Any, callee: Any) -> Any:
    """Call the kernel with this symbol or address, and pass on what it raises.

    numba's own call clears a slot for the result and one for the exception, and copies the exception out again. Here
    the callee is given its caller's slot for that.
    """
    with builder.goto_entry_block():
        result = builder.alloca(context.call_conv.get_return_type(signature.return_type).pointee)
    exception = context.call_conv._get_excinfo_argument(builder.function)
    packed = context.get_arg_packer(signature.args).as_arguments(builder, arguments)
    code = builder.call(_function(context, builder, signature, callee), [result, exception, *packed])
    with cgutils.if_unlikely(builder, builder.icmp_signed("!=", code, callconv.RETCODE_OK)):
        builder.ret(code)
    return context.get_returned_value(builder, signature.return_type, builder.load(result))


def emit_address(context: Any, builder: Any, signature: Any, symbol: str) -> Any:
    """The address of the kernel with this symbol."""
    return builder.ptrtoint(_function(context, builder, signature, symbol), _WORD)


def emit_guarded_call(context: Any, builder: Any, signature: Any, arguments: Any, callee: Any) -> Any:
    """Call a kernel, and give the address of what it raises, or 0."""
    status, _ = _emit_attempt(context, builder, signature, arguments, callee)
    return _failure(builder, status)


def emit_outer_call(builder: Any, signature: Any, arguments: Any, symbol: str) -> tuple[Any, Any]:
    """Call a kernel from code that is not one. Gives the address of what it raises, or 0, and its result."""
    status, result = _emit_attempt(cpu_target.target_context, builder, signature, arguments, symbol, "noinline")
    return _failure(builder, status), result


def _failure(builder: Any, status: Any) -> Any:
    return builder.select(status.is_user_exc, builder.ptrtoint(status.excinfoptr, _WORD), _WORD(0))


class _Failure(ctypes.Structure):
    _fields_ = (("pickle", ctypes.c_void_p), ("size", ctypes.c_int32))


def raise_failure(address: int) -> NoReturn:
    """Raise in Python what a kernel raised."""
    failure = _Failure.from_address(address)
    error, arguments, _ = pickle.loads(ctypes.string_at(failure.pickle, failure.size))
    raise error(*arguments or ())


def emit_dispatcher_call(builder: Any, dispatcher: Any, arguments: Any) -> tuple[Any, Any]:
    """Call an `njit` function that has one signature, and give whether it raised, and its result."""
    (compiled,) = dispatcher.overloads.values()
    address = _WORD(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
    status, result = _emit_attempt(compiled.target_context, builder, compiled.signature, arguments, address)
    return status.is_error, result


def emit_rethrow(context: Any, builder: Any, failure: Any) -> None:
    """Raise what `emit_guarded_call` gave."""
    exception = builder.inttoptr(failure, callconv.excinfo_ptr_t)
    status = context.call_conv._get_return_status(builder, callconv.RETCODE_USEREXC, exception)
    context.call_conv.return_status_propagate(builder, status)


def emit_raise_if(context: Any, builder: Any, condition: Any, error: type[Exception], message: str) -> None:
    """Raise an exception where a rare condition holds."""
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, error, (message,))
