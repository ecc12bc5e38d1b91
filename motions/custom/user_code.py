"""Turning a user's function of u and per-entity parameters into a curve with a kernel.

The function is traced as it is now, helpers included, so an edit can never meet a stale cache.
Kernels are kept by the code they came to, so the same formula is compiled once in a process.
"""

import dis
import functools
import math
import numbers
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from shoal.kernels.evaluate import curves
from shoal.kernels.evaluate.curves import Curve, Fields, Pair, Shape
from shoal.kernels.jit.adapter import compiler_lock
from shoal.kernels.jit.compiler import prepare
from shoal.kernels.jit.simd import DOUBLE, UFUNCS, Lanes, Real, alike, constant, tracing
from shoal.motions.custom.calling import call_python
from shoal.motions.custom.literals import Literals, worth_lifting
from shoal.motions.values.tables import as_operand

MAX_PARAMETERS = 48
_MOST_BRANCHES = 64
_MOST_INSTRUCTIONS = 4_000

Traceable = Callable[[Real, Sequence[Real]], Any]
"""formula(u, parameters), giving a pair."""
Lifted = tuple[float, ...]
"""The numbers in a formula that its kernel takes as operands; see `literals`."""


numbers.Real.register(Lanes)  # for `np.isscalar` and the like


def _either(plain: Callable[..., Any], on_lanes: Callable[..., Any]) -> Callable[..., Any]:
    def choose(*given: Any) -> Any:
        if not any(isinstance(value, Lanes) for value in given):
            return plain(*given)
        if isinstance(on_lanes, np.ufunc) and len(given) != on_lanes.nin:  # it would take the next for its output
            raise TypeError(f"{plain.__name__} cannot be traced with {len(given)} arguments")
        return on_lanes(*given)

    return choose


def _hypot(*parts: Real) -> Real:
    return np.sqrt(functools.reduce(np.add, [part * part for part in parts]))


def _log(x: Real, base: Real = math.e) -> Real:
    return np.log(x) / np.log(base)


_NUMPY_NAMES = {
    "pow": "power",
    **{f"a{name}": f"arc{name}" for name in ["sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"]},
}
_UNLIKE_NUMPY: dict[str, Callable[..., Real]] = {"log": _log, "hypot": _hypot}
_ON_LANES = {
    function: _either(function, _UNLIKE_NUMPY.get(name) or getattr(np, _NUMPY_NAMES.get(name, name)))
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


def _every_branch(formula: Traceable, literals: Literals, u: Real, parameters: Sequence[Real]) -> Pair:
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

        with tracing(decide=decide, single=False, intercept=literals):
            x, y = formula(u, parameters)
        parts = [part if isinstance(part, Lanes) else literals.lift(float(part)) for part in (x, y)]
        result: list[Real] = [alike(part, u)[0].to(DOUBLE) for part in parts]
        for depth in reversed(range(len(choices), len(conditions))):
            other = explore([*choices, *[True] * (depth - len(choices)), False])
            result = [np.where(conditions[depth], a, b) for a, b in zip(result, other, strict=True)]
        return result

    x, y = explore([])
    return x, y


_curves: dict[object, type[Curve]] = {}


def _curve(
    key: object, count: int, point: Traceable, tangent: Traceable | None = None, *, addresses: int = 0
) -> type[Curve]:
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


def _with_lifted(formula: Traceable, lifted: Lifted, traces: list[Literals], u: Real, operands: Sequence[Real]) -> Pair:
    """Trace a formula whose last operands stand for the `lifted` numbers in it."""
    count = len(operands) - len(lifted)
    traces.append(Literals(lifted, operands[count:]))
    return _every_branch(formula, traces[-1], u, operands[:count])


def _code(count: int, formulas: Sequence[Traceable], lifted: Lifted) -> tuple[object, list[Literals]]:
    """What some formulas come to, and what was noted on the way. Raises if they cannot be traced."""
    kind = ir.FunctionType(ir.VoidType(), [DOUBLE] * (1 + count + len(lifted)))
    function, traces = ir.Function(ir.Module(), kind, "formula"), list[Literals]()
    u, *operands = map(Lanes, function.args)
    with tracing(builder=ir.IRBuilder(function.append_basic_block())):
        pairs = [_with_lifted(formula, lifted, traces, u, operands) for formula in formulas]
    if len(function.blocks[0].instructions) > _MOST_INSTRUCTIONS:
        raise RecursionError("too many instructions")
    return (str(function), *(part.value.get_reference() for pair in pairs for part in pair)), traces


def compiled_curve(
    count: int, formulas: Sequence[Traceable], lifted: Lifted | None
) -> tuple[type[Curve], Lifted] | None:
    """A vectorised curve for a point's formula and perhaps a tangent's, or None if they cannot be traced.

    Its operands are `count` parameters and then the numbers given with it, which are those `lifted` if that is set.
    """
    prepare()
    with compiler_lock:
        try:
            key, traces = _code(count, formulas, lifted or ())
            if lifted is None:
                varying = worth_lifting(traces)[: MAX_PARAMETERS - count]
                lifted = () if key in _curves else varying
                if lifted:
                    key, _ = _code(count, formulas, lifted)
            branching = [functools.partial(_with_lifted, formula, lifted, []) for formula in formulas]
            return _curve(key, count + len(lifted), *branching), lifted
        except Exception:  # whatever the function does that Lanes cannot
            return None


def calling_curve(count: int, formulas: int, path: object = None) -> type[Curve]:
    """A curve of `count` operands that calls a path in Python; unless one is given, the first is its address."""

    def call(which: float, u: Real, operands: Sequence[Real]) -> Pair:
        return call_python(which, u, operands if path is None else [as_operand(id(path)), *operands])

    prepare()
    with compiler_lock:
        calls = [functools.partial(call, float(which)) for which in range(formulas)]
        return _curve((count, formulas, id(path)), count, *calls, addresses=int(path is None))
