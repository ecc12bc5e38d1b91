"""Turning a user's function of u and per-entity parameters into a curve with a kernel.

The function is traced as it is now, helpers included, so an edit can never meet a stale cache.
Kernels are kept by the code they came to, so the same formula is compiled once in a process.
"""

import ctypes
import dis
import functools
import math
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock

from shoal.kernels import curves
from shoal.kernels.compiler import prepare
from shoal.kernels.curves import Curve, Fields, Pair, Shape
from shoal.kernels.lanes import DOUBLE, UFUNCS, Lanes, Real, alike, constant, joined, mode, tracing
from shoal.kernels.memory import WORD

_MOST_BRANCHES = 64
_MOST_INSTRUCTIONS = 4_000

Formula = Callable[[Real, Sequence[Real]], Any]
"""formula(u, parameters), giving a pair."""


def _either(plain: Callable[..., Any], ufunc: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *given: (ufunc if any(isinstance(value, Lanes) for value in given) else plain)(*given)


def _log(x: Real, base: Real = math.e) -> Real:
    return np.log(x) / np.log(base)


_NUMPY_NAMES = {
    "pow": "power",
    **{f"a{name}": f"arc{name}" for name in ["sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"]},
}
_ON_LANES = {
    function: _either(function, _log if name == "log" else getattr(np, _NUMPY_NAMES.get(name, name)))
    for name, function in vars(math).items()
    if callable(function) and name != "remainder" and getattr(np, _NUMPY_NAMES.get(name, name), None) in UFUNCS
}
_BUILTINS = {
    "float": _either(float, np.positive),
    "int": _either(int, np.trunc),
    "round": _either(round, np.rint),
    "min": _either(min, lambda *values: functools.reduce(np.minimum, values)),
    "max": _either(max, lambda *values: functools.reduce(np.maximum, values)),
}


def _names(code: types.CodeType) -> set[str]:
    """The globals that it reads."""
    own = {instruction.argval for instruction in dis.get_instructions(code) if instruction.opname == "LOAD_GLOBAL"}
    return own.union(*(_names(c) for c in code.co_consts if isinstance(c, types.CodeType)))


def _catches(code: types.CodeType) -> bool:
    """Whether it has a `try`. Each `with` has a handler too."""
    operations = [instruction.opname for instruction in dis.get_instructions(code)]
    return operations.count("PUSH_EXC_INFO") > operations.count("WITH_EXCEPT_START")


def _refuse(*_: Any, **__: Any) -> None:
    raise TypeError("a function that catches errors cannot be traced, as Lanes never raise where numbers would")


def rebound(function: Any, convert: Callable[[Any], Any], seen: dict[int, Any], builtins: dict[str, Any]) -> Any:
    """A copy of a function that sees `convert(value)` for each global and enclosed value that it uses."""
    if id(function) not in seen:
        code, closure = function.__code__, function.__closure__ or ()
        scope, cells = builtins | function.__globals__, tuple(types.CellType() for _ in closure)
        copy = seen[id(function)] = types.FunctionType(code, scope, None, function.__defaults__, cells)
        copy.__kwdefaults__ = function.__kwdefaults__
        scope.update({name: convert(scope[name]) for name in sorted(_names(code) & function.__globals__.keys())})
        for cell, original in zip(cells, closure, strict=True):
            cell.cell_contents = convert(original.cell_contents)
    return seen[id(function)]


def for_lanes(value: Any, seen: dict[int, Any] | None = None) -> Any:
    """A copy of a function, and of the helpers it calls, in which `math` accepts Lanes."""
    seen = {} if seen is None else seen
    if value is math:
        return types.SimpleNamespace(**{name: for_lanes(item) for name, item in vars(math).items()})
    if isinstance(value, types.BuiltinFunctionType):
        return _ON_LANES.get(value, value)
    if isinstance(value, functools.partial):
        return functools.partial(for_lanes(value.func, seen), *value.args, **value.keywords)
    if isinstance(value, types.MethodType):
        return types.MethodType(for_lanes(value.__func__, seen), value.__self__)
    if hasattr(type(value), "_numba_type_") and hasattr(value, "py_func"):
        return for_lanes(value.py_func, seen)
    if not isinstance(value, types.FunctionType) or str(value.__module__).startswith(("numpy", "shoal.")):
        return value
    if _catches(value.__code__):
        return _refuse
    return rebound(value, lambda used: for_lanes(used, seen), seen, _BUILTINS)


def _every_branch(formula: Formula, u: Real, parameters: Sequence[Real]) -> Pair:
    """Trace a formula down each way that its `if`s can go, and choose between the results lane by lane."""
    ways = 0

    def explore(choices: list[bool]) -> list[Real]:
        nonlocal ways
        ways += 1
        conditions: list[Real] = []

        def decide(condition: Lanes) -> bool:
            conditions.append(condition)
            if ways > _MOST_BRANCHES or len(conditions) > _MOST_BRANCHES:
                raise RecursionError("too many branches")
            return choices[len(conditions) - 1] if len(conditions) <= len(choices) else True

        with tracing(decide=decide, single=False):
            x, y = formula(u, parameters)
        result: list[Real] = [alike(p if isinstance(p, Lanes) else float(p), u)[0].to(DOUBLE) for p in (x, y)]
        for depth in reversed(range(len(choices), len(conditions))):
            other = explore([*choices, *[True] * (depth - len(choices)), False])
            result = [np.where(conditions[depth], a, b) for a, b in zip(result, other, strict=True)]
        return result

    x, y = explore([])
    return x, y


_curves: dict[object, type[Curve]] = {}


def _curve(key: object, count: int, point: Formula, tangent: Formula | None, addresses: int = 0) -> type[Curve]:
    """The compiled curve f(u) - f(0) of `count` operands."""
    if key not in _curves:
        names = tuple(f"p{i}" for i in range(count))

        def values(p: Fields) -> list[Real]:
            return [getattr(p, name) for name in names]

        def shape(start: Fields, *operands: Real) -> Shape:
            x, y = point(constant(0.0), operands)
            return Shape(Fields(x0=x, y0=y, **dict(zip(names, operands, strict=True))), home=(x, y), pieces=32.0)

        def offset(u: Real, p: Fields) -> Pair:
            x, y = point(u, values(p))
            return x - p.x0, y - p.y0

        members = {"wide": (*names, "x0", "y0"), "addresses": addresses, "smooth": False, "shape": shape}
        members |= {"point": offset, "operand_count": lambda: count}
        if tangent:
            members["tangent"] = lambda u, p: tangent(u, values(p))
        curve = type(f"UserCurve{len(_curves)}", (Curve,), members)
        curves.build(curve, source=None).load()
        _curves[key] = curve
    return _curves[key]


def compiled_curve(count: int, point: Formula, tangent: Formula | None) -> type[Curve] | None:
    """A vectorised curve for formulas of `count` parameters, or None if they cannot be traced."""
    prepare()
    branching = [functools.partial(_every_branch, formula) for formula in (point, tangent) if formula]
    with global_compiler_lock:
        function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [DOUBLE] * (count + 1)), "formula")
        u, *parameters = map(Lanes, function.args)
        try:
            with tracing(builder=ir.IRBuilder(function.append_basic_block())):
                results = [part.value.get_reference() for formula in branching for part in formula(u, parameters)]
        except Exception:  # whatever the function does that Lanes cannot; Python will call it instead
            return None
        if len(function.blocks[0].instructions) > _MOST_INSTRUCTIONS:
            return None
        return _curve((str(function), *results), count, branching[0], branching[1] if tangent else None)


Callback = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_double))
"""Reads which formula, u and the parameters from an array, and writes a pair over the first two."""


def _call_python(which: float, u: Real, operands: Sequence[Real]) -> Pair:
    builder, results = mode().builder, []
    array = cgutils.alloca_once(builder, DOUBLE, len(operands) + 1)
    places = [builder.gep(array, [WORD(i)]) for i in range(len(operands) + 1)]
    for address, *given in zip(*(lanes.split() for lanes in alike(operands[0], which, u, *operands[1:])), strict=True):
        for place, value in zip(places, given, strict=True):
            builder.store(value.value, place)
        callee = builder.inttoptr(address.bits(WORD).value, ir.FunctionType(ir.VoidType(), [array.type]).as_pointer())
        builder.call(callee, [array])
        results.append([Lanes(builder.load(place)) for place in places[:2]])
    x, y = (joined(list(lanes)) for lanes in zip(*results, strict=True))
    return x, y


def calling_curve(count: int, has_tangent: bool) -> type[Curve]:
    """A curve whose first operand is a `Callback`'s address, and whose other `count` are passed to it."""
    prepare()
    point, tangent = (functools.partial(_call_python, which) for which in (0.0, 1.0))
    with global_compiler_lock:
        return _curve((count, has_tangent), count + 1, point, tangent if has_tangent else None, addresses=1)
