"""How Shoal's functions become kernels: compiled one by one, linked by name and cached on disk.

numba normally copies every callee into its caller and optimises it again. A `kernel` is called through a symbol
instead. That keeps a cold compile short, and lets two processes share it.
"""

import functools
import gc
import inspect
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
from numba import types

from shoal.kernels.jit import linker, shipped, wrappers
from shoal.kernels.jit.adapter import (
    InlineCode,
    compiler_lock,
    emit_address,
    emit_guarded_call,
    emit_rethrow,
    llvm_module,
)
from shoal.kernels.jit.adapter import emit_call as emit_call
from shoal.kernels.jit.adapter import primitive as primitive
from shoal.kernels.jit.cache import cache_for
from shoal.kernels.jit.checks import for_this_build
from shoal.kernels.jit.collector import without_collections
from shoal.kernels.jit.targets import Target, host

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")
_PLAIN_TYPES = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}


def numba_type(annotation: Any) -> Any:
    """The numba type that an annotation on a kernel stands for."""
    if get_origin(annotation) is tuple:
        return types.Tuple([numba_type(item) for item in get_args(annotation)])
    if hasattr(annotation, "_fields"):
        return types.BaseTuple.from_types(list(map(numba_type, get_type_hints(annotation).values())), annotation)
    return _PLAIN_TYPES.get(annotation) or annotation.numba_type


def signature_of(function: Callable[..., Any]) -> Any:
    """A fully annotated function's numba signature."""
    found = inspect.signature(function)
    arguments = [numba_type(parameter.annotation) for parameter in found.parameters.values()]
    return numba_type(found.return_annotation)(*arguments)


class Compiled:
    """One separately compiled function.

    `source` names the module that its logic is written in, which decides its cache. None means never cache.
    Python can call it only if it is `wrapped`.
    """

    def __init__(
        self, function: Callable[..., Any], source: str | None, *, wrapped: bool = False, nogil: bool = False
    ) -> None:
        self.function, self.source, self.wrapped, self.nogil = function, source, wrapped, nogil
        self.signature = signature_of(function)
        self.symbol = f"{function.__module__}.{function.__qualname__}"
        self.address = 0
        self.call: Callable[..., Any] = self._first_call

    def llvm_module(self) -> Any:
        """Its code in LLVM's language, which is the same for every target."""
        with compiler_lock:
            module = llvm_module(for_this_build(self.function), self.signature, self.symbol)
            if self.wrapped:
                module.link_in(wrappers.wrapper_module(self.symbol, self.signature, nogil=self.nogil))
        for value in *module.functions, *module.global_variables:
            if not value.is_declaration and value.name not in (self.symbol, wrappers.wrapper_symbol(self.symbol)):
                value.linkage = "internal"
        return module

    def cached(self, target: Target) -> bytes | None:
        """Its object file, if the cache has it."""
        cache = cache_for(self.source, target)
        return cache.read(self.symbol) if cache else None

    def objects(self, targets: list[Target], announce: Callable[[], object] = lambda: None) -> list[bytes]:
        """Its object file for each target: from the cache, or else compiled after a call of `announce`."""
        module, objects = None, []
        for target in targets:
            if not (machine_code := self.cached(target)):
                if module is None:
                    announce()
                    module = self.llvm_module()
                machine_code = bytes(target.machine.emit_object(target.optimised(module)))
                if cache := cache_for(self.source, target):
                    cache.write(self.symbol, machine_code)
                gc.collect(0)  # compilers switch the collector off, and would otherwise grow by 200 MB
            objects.append(machine_code)
        return objects

    def load(self, announce: Callable[[], object] = lambda: None) -> None:
        """Link the code that was shipped for it, or else that for this very machine."""
        with compiler_lock:
            machine_code = shipped.for_this_processor().get(self.symbol) if built_in.get(self.symbol) is self else None
            linker.link(machine_code or self.objects([host()], announce)[0])
            self.address = linker.address_of_symbol(self.symbol)
            if self.wrapped:
                wrapper = linker.address_of_symbol(wrappers.wrapper_symbol(self.symbol))
                self.call = wrappers.builtin(self.function.__name__, wrapper)

    def _first_call(self, *arguments: Any) -> Any:
        if not self.wrapped:
            raise TypeError(f"only kernels can call {self.symbol}; make it an `entry` to call it from Python")
        prepare()
        return self.call(*arguments)


pending: list[Compiled] = []
"""What `prepare` has yet to load, callees before their callers."""
built_in: dict[str, Compiled] = {}
"""Shoal's own kernels, which are those that are shipped, by symbol."""


def include(compiled: Compiled) -> None:
    """Have a kernel loaded by `prepare`."""
    pending.append(compiled)
    if str(compiled.source).startswith("shoal."):
        built_in[compiled.symbol] = compiled


def announce_compile() -> None:
    """Say why there will be a wait."""
    print(
        "Shoal is compiling its motion kernels. This takes about 18 s on two cores, once.", file=sys.stderr, flush=True
    )


def _announce_on_a_terminal() -> None:
    with suppress(AttributeError, OSError, ValueError):  # a game may have no stderr, a closed one or a stand-in
        if sys.stderr.isatty():
            announce_compile()


def prepare(announce: Callable[[], object] | None = None) -> None:
    """Load the kernels, compiling them if they were not shipped and this machine has not done so before.

    The first `World`, or motion with arrays, calls this, so a game needs it only to choose the moment.
    If there is compiling to wait for, `announce` is called once, beforehand. Without it, a terminal gets a line.
    """
    if not pending:
        return
    if numba.config.DISABLE_JIT:
        raise RuntimeError("NUMBA_DISABLE_JIT is set, but Shoal's kernels run only when compiled; unset it")
    with compiler_lock, ExitStack() as afterwards:

        @functools.cache
        def on_first_miss() -> None:
            (announce or _announce_on_a_terminal)()
            afterwards.enter_context(_second_compiler())

        afterwards.enter_context(without_collections())
        _load_pending(on_first_miss)


def _load_pending(announce: Callable[[], object]) -> None:
    """A function of its own, so that Ctrl-C in the loop cannot skip the `with` around it."""
    while pending:
        pending[0].load(announce)
        del pending[0]


@contextmanager
def _second_compiler() -> Iterator[None]:
    """Have another process fill the cache from the far end of `pending`. If it fails, this one compiles them all."""
    cache = cache_for(pending[0].source, host())
    is_python = not hasattr(sys, "frozen") and Path(sys.executable or "").name.lower().startswith("python")
    is_worth_it = numba.config.NUMBA_NUM_THREADS > 1 and not pending[-1].cached(host())
    process = None
    if is_python and is_worth_it and cache and cache.writable_folder:
        script = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as c; c.compile_from_the_end()"
        with suppress(OSError):
            process = subprocess.Popen(
                [sys.executable, "-c", script, *map(os.fspath, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    try:
        yield
    finally:
        if process:
            process.kill()
            process.wait()


def compile_from_the_end() -> None:
    """The second compiler's work, which ends where it meets the first."""
    gc.disable()
    for compiled in reversed(pending):
        if compiled.cached(host()):
            break
        compiled.objects([host()])


def _link(function: F, **options: bool) -> F:
    compiled = Compiled(function, function.__module__, **options)
    include(compiled)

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
    return _link(function, wrapped=True)


def parallel_entry(function: Callable[..., R]) -> Callable[..., R]:
    """An `entry` that lets go of the GIL."""
    return _link(function, wrapped=True, nogil=True)


def address_of(function: Callable[..., None]) -> int:
    """In a kernel: the address of another, for `intrinsics.invoke`."""
    raise TypeError("address_of() is for kernels")


def _emit_address_of(context: Any, builder: Any, signature: Any, _: Any) -> Any:
    compiled = compiled_of(signature.args[0].typing_key)
    return emit_address(context, builder, compiled.signature, compiled.symbol)


primitive(address_of, types.int64, _emit_address_of)


def guarded(function: Callable[..., None]) -> Callable[..., int]:
    """A kernel whose callers get 0, or in place of an exception a number that any thread can `rethrow`."""
    compiled = Compiled(function, function.__module__)
    include(compiled)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return emit_guarded_call(context, builder, compiled.signature, arguments, compiled.symbol)

    primitive(function, lambda *_: types.int64(*compiled.signature.args), emit)
    return cast(Callable[..., int], function)


def rethrow(failure: int) -> None:
    """In a kernel: raise the exception that a `guarded` kernel gave."""


def _emit_rethrow(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
    emit_rethrow(context, builder, arguments[0])
    return context.get_dummy_value()


primitive(rethrow, lambda _: types.none(types.int64), _emit_rethrow)


def inline(function: F) -> F:
    """A small helper that is copied into its callers. Python can still call it as it is."""

    @functools.cache
    def compiled(*argument_types: Any) -> InlineCode:
        return InlineCode(for_this_build(function), argument_types)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return compiled(*signature.args).emit(context, builder, arguments)

    primitive(function, lambda *argument_types: compiled(*argument_types).signature, emit)
    return function
