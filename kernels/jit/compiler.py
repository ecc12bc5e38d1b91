"""How Shoal's functions reach numba: compiled one by one, linked by name and cached on disk.

numba normally copies every callee into its caller and optimises it again. A `kernel` is called
through a symbol instead, which keeps a cold compile short, and is cached under a digest of all the
source it can depend on, which numba's own cache does not do.
"""

import functools
import gc
import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin

import numba
from llvmlite import binding, ir
from numba.core import caching, callconv, cgutils, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder, Flags, compile_extra
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typed_passes import InlineOverloads, NopythonRewrites
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.core.untyped_passes import InlineClosureLikes, InlineInlinables, WithLifting
from numba.extending import lower_builtin

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")
_WORD = ir.IntType(64)


class _Pipeline(CompilerBase):  # type: ignore[misc]
    """numba's own, less the passes for arrays and closures, which kernels do not have."""

    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        needless = NopythonRewrites, InlineClosureLikes, InlineOverloads, InlineInlinables, WithLifting
        manager.passes = [step for step in manager.passes if step[0] not in needless]
        manager.finalize()
        return [manager]


_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}
_PLAIN_TYPES = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}


def numba_type(annotation: Any) -> Any:
    """The numba type that an annotation on a kernel stands for."""
    if get_origin(annotation) is tuple:
        return types.Tuple([numba_type(item) for item in get_args(annotation)])
    return _PLAIN_TYPES.get(annotation) or annotation.numba_type


def signature_of(function: Callable[..., Any]) -> Any:
    """A fully annotated function's numba signature."""
    found = inspect.signature(function)
    arguments = [numba_type(parameter.annotation) for parameter in found.parameters.values()]
    return numba_type(found.return_annotation)(*arguments)


def primitive(function: Callable[..., Any], typer: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Make `function` callable from kernels: `typer` gives its signature and `emit` its LLVM code."""

    def generic(_: Any, arguments: tuple[Any, ...], __: Any) -> Any:
        return typer(*map(types.unliteral, arguments))

    template = type("Template", (AbstractTemplate,), {"key": function, "generic": generic})
    infer_global(function, types.Function(template))
    lower_builtin(function, types.VarArg(types.Any))(emit)


def _emit_attempt(context: Any, builder: Any, signature: Any, arguments: Any, callee: Any) -> Any:
    convention = context.call_conv
    function_type = convention.get_function_type(signature.return_type, signature.args)
    if isinstance(callee, str):
        function = cgutils.get_or_insert_function(builder.module, function_type, callee)
    else:
        function = builder.inttoptr(callee, function_type.as_pointer())
    return convention.call_function(builder, function, signature.return_type, signature.args, arguments)


def emit_call(context: Any, builder: Any, signature: Any, arguments: Any, callee: Any) -> Any:
    """Call the kernel with this symbol or address, and pass on what it raises."""
    status, result = _emit_attempt(context, builder, signature, arguments, callee)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return result


@functools.cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.rglob("*.py")))).hexdigest()


class _Locations(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (caching.UserProvidedCacheLocator, caching.UserWideCacheLocator, caching.InTreeCacheLocator)


class _Cache(caching.Cache):  # type: ignore[misc]
    """A cache entry that holds only while the kernels' folder and `source` are unchanged."""

    _impl_class = _Locations

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        super().__init__(function)
        checked = ".checked" if numba.config.BOUNDSCHECK else ""
        stamp = (_digest(Path(__file__).parents[1]), source)
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, self._impl.filename_base + checked, stamp)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        return self._load_overload(signature, context)  # without importing all that numba needs only to compile

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs the next start its speed, nothing more
            super().save_overload(signature, data)

    def is_filled(self) -> bool:
        return bool(self._cache_file._load_index())


class Compiled:
    """One separately compiled function.

    `source` is any text beyond the kernels' folder that its code depends on; None means never cache.
    """

    def __init__(self, function: Callable[..., Any], source: str | None = "", **options: bool) -> None:
        self.function = function
        self.source = source
        self.options = {**_OPTIONS, **options}
        self.signature = signature_of(function)
        self.symbol = f"{function.__module__}.{function.__qualname__}"
        self.address = 0
        self.call: Callable[..., Any] = self._first_call

    def load(self, announce: Callable[[], object] = lambda: None) -> None:
        """Read the machine code from the cache, or call `announce` and compile it."""
        self.dispatcher = numba.njit(pipeline_class=_Pipeline, **self.options)(self.function)
        cached = False
        if self.source is not None:
            with suppress(RuntimeError):  # no folder is writable
                self.dispatcher._cache = _Cache(self.function, self.source)
                cached = self.dispatcher._cache.is_filled()
        if not cached:
            announce()
        self.dispatcher.compile(self.signature)
        (result,) = self.dispatcher.overloads.values()
        self.address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        binding.add_symbol(self.symbol, self.address)
        self.call = result.entry_point

    def _first_call(self, *arguments: Any) -> Any:
        prepare()
        return self.call(*arguments)


pending: list[Compiled] = []
"""What `prepare` has yet to load, callees before their callers."""


def prepare(announce: Callable[[], object] | None = None) -> None:
    """Load the kernels, compiling them if this machine has not done so before.

    The first `World`, or motion with arrays, calls this, so a game needs it only to choose the moment.
    `announce` is called once, beforehand, if there is compiling to wait for.
    """
    if pending:
        once = functools.cache(announce or (lambda: None))
        with global_compiler_lock:
            collecting = gc.isenabled()
            gc.disable()  # the compiler's many small objects would make it a sixth slower
            try:
                while pending:
                    pending[0].load(once)
                    del pending[0]
            finally:
                if collecting:
                    gc.enable()


def _link(function: F, **options: bool) -> F:
    compiled = Compiled(function, "", **options)
    pending.append(compiled)

    @functools.wraps(function)
    def handle(*arguments: Any) -> Any:
        return compiled.call(*arguments)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_call(context, builder, signature, arguments, compiled.symbol)

    primitive(handle, lambda *_: compiled.signature, emit)
    vars(handle)["compiled"] = compiled
    return cast(F, handle)


def compiled_of(function: Callable[..., Any]) -> Compiled:
    """The compiled code behind a kernel."""
    return cast(Compiled, vars(function)["compiled"])


def kernel(function: F) -> F:
    """Compile a function for other kernels to call. Define it before its callers."""
    return _link(function)


def entry(function: Callable[..., R]) -> Callable[..., R]:
    """A kernel that Python may call too, giving an address or a contiguous buffer for each pointer."""
    return _link(function, no_cpython_wrapper=False)


def parallel_entry(function: Callable[..., R]) -> Callable[..., R]:
    """An `entry` that lets go of the GIL."""
    return _link(function, no_cpython_wrapper=False, nogil=True)


def guarded(function: Callable[..., None]) -> Callable[..., int]:
    """A kernel whose callers get 0, or in place of an exception a number that any thread can `rethrow`."""
    compiled = Compiled(function)
    pending.append(compiled)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        status, _ = _emit_attempt(context, builder, compiled.signature, arguments, compiled.symbol)
        return builder.select(status.is_user_exc, builder.ptrtoint(status.excinfoptr, _WORD), _WORD(0))

    primitive(function, lambda *_: types.int64(*compiled.signature.args), emit)
    return cast(Callable[..., int], function)


def rethrow(failure: int) -> None:
    """In a kernel: raise the exception that a `guarded` kernel gave."""


def _emit_rethrow(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
    exception = builder.inttoptr(arguments[0], callconv.excinfo_ptr_t)
    status = context.call_conv._get_return_status(builder, callconv.RETCODE_USEREXC, exception)
    context.call_conv.return_status_propagate(builder, status)
    return context.get_dummy_value()


primitive(rethrow, lambda _: types.none(types.int64), _emit_rethrow)


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever copied into other functions, and is optimised and assembled there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def inline(function: F) -> F:
    """A small helper that is copied into its callers. Python can still call it as it is."""

    @functools.cache
    def compiled(*kinds: Any) -> Any:
        flags, context = Flags(), cpu_target.target_context
        cpu_target.options.parse_as_flags(flags, {**_OPTIONS, "nopython": True, "forceinline": True})
        flags.no_compile, library = True, _Unfinished(context.codegen(), function.__qualname__)
        return compile_extra(
            cpu_target.typing_context, context, function, kinds, None, flags, {}, library, pipeline_class=_Pipeline
        )

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = compiled(*signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    primitive(function, lambda *kinds: compiled(*kinds).signature, emit)
    return function
