"""Paths that users write: as Python functions, or as formulas in text."""

import copy
import ctypes
import functools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from shoal.kernels.evaluate.curves import Curve
from shoal.kernels.limits import LARGEST
from shoal.motions.compile.plans import Track
from shoal.motions.custom import jitting, user_code
from shoal.motions.custom.agreement import agrees
from shoal.motions.custom.calling import running
from shoal.motions.custom.expressions import Expression
from shoal.motions.custom.user_code import MAX_PARAMETERS, Lifted
from shoal.motions.motion import show
from shoal.motions.paths.chains import Tabled
from shoal.motions.paths.cubics import ChainCurve, pace_of, table_of
from shoal.motions.paths.path import PathOptions
from shoal.motions.values import checks
from shoal.motions.values.checks import Floats, NumberLike
from shoal.motions.values.spelling import quoted
from shoal.motions.values.tables import as_operand, fit_pieces, linear_table

_MOST_EQUAL_PIECES = 4096
_FEWEST_TO_JIT = 200
"""With fewer members Python takes little of a frame, and numba's second of compiling would not pay."""

PathFunction = Callable[..., Any]


def _allowed_error(samples: Floats) -> Floats:
    """Small against each piece's own extent, which is what bounds the error in heading."""
    pairs = samples.reshape(*samples.shape[:2], -1, 2)
    extent, size = np.ptp(pairs, axis=1).max(axis=-1), abs(pairs).max(axis=(1, 3))
    varied = samples[np.isfinite(samples) & (samples * 4096 % 1 != 0)]
    noise = 3e-7 if len(varied) > 100 and (varied.astype(np.float32) == varied).all() else 1e-13
    allowed = 2e-6 * extent + noise * size
    allowed[:, 1:] += 1e-5 * size[:, 1:]  # a tangent only has to point the right way
    return np.repeat(allowed, 2, axis=1)


class Trace(Tabled):
    """The path f(u, **params) - f(0, **params), for u from 0 to 1. `f` returns a pair.

    `tangent` is its derivative, with the same arguments; without one, headings come from differences.
    Parameters are numbers, or arrays with one for each member. With `absolute=True` the entity is put on
    f itself. If `f` fails or gives NaN on the way, the entity stops there and `step` raises.
    """

    _anchored = True
    _calls_python = False
    _lifted: Lifted | None = None  # once it has been compiled
    _cause: BaseException | None = None  # what its function last raised
    _TYPES: ClassVar[dict[str, type]] = {"b": bool, "i": int, "u": int}
    """By the kind of a parameter's dtype, what the function is given in place of a float."""

    def __init__(
        self, d: NumberLike | None, f: PathFunction, tangent: PathFunction | None = None, **params: Any
    ) -> None:
        for name, function in (("f", f), ("tangent", f if tangent is None else tangent)):
            if not callable(function):
                raise TypeError(f"{name} must be a function of u that returns (x, y), not {quoted(function)}")
        self._start(d, {"f": f, "tangent": tangent}, [f] if tangent is None else [f, tangent], params)

    def _start(self, d: NumberLike | None, shown: dict[str, Any], functions: list[PathFunction], params: Any) -> None:
        options = {name: params.pop(name) for name in PathOptions.__annotations__ if name in params}
        if len(params) > MAX_PARAMETERS:
            raise ValueError(f"a path takes at most {MAX_PARAMETERS} parameters, not {len(params)}")
        self._params = {name: checks.number(name, value) for name, value in params.items()}
        self._types = {name: self._TYPES.get(np.asarray(value).dtype.kind, float) for name, value in params.items()}
        self._functions = functions
        super().__init__(d, {**shown, **self._params}, **options)

    @property
    def _name(self) -> str:
        return f"path function {show(self._functions[0])}"

    def _pair(self, function: PathFunction, u: float, params: dict[str, Any]) -> tuple[float, float]:
        """A function's result, or NaN if it fails."""
        try:
            x, y = function(u, **params)
            if abs(x) + abs(y) < LARGEST:
                return float(x), float(y)
        except Exception as error:
            self._cause = error
        return math.nan, math.nan

    def _member(self, values: Sequence[float]) -> dict[str, Any]:
        pairs = zip(self._types.items(), values, strict=True)
        return {name: kind(value) if math.isfinite(value) else value for (name, kind), value in pairs}

    def _first_member(self) -> dict[str, Any]:
        return self._member([float(np.ravel(value)[0]) for value in self._params.values()])

    def _build(self, arguments: dict[str, Any]) -> None:
        with np.errstate(all="ignore"):
            if all(map(np.size, self._params.values())):
                self._check_start(self._first_member())
            if any(isinstance(value, np.ndarray) for value in self._params.values()):
                self._compile()
            else:
                self._sample()

    def _check_start(self, params: dict[str, Any]) -> None:
        for function in self._functions:
            self._cause = None
            if not math.isnan(self._pair(function, 0.0, params)[0]):
                continue
            cause, is_tangent = self._cause, function is not self._functions[0]
            if is_tangent and (cause is None or isinstance(cause, ArithmeticError)):
                continue  # a tangent may be infinite at an end
            name = f"tangent function {show(function)}" if is_tangent else self._name
            why = f"{type(cause).__name__}: {cause}" if cause else "the result is not finite"
            raise ValueError(f"{name} must take u and its parameters and return (x, y), but at u=0: {why}") from cause

    def _evaluate(self, us: Floats) -> Floats:
        params = self._first_member()
        return np.hstack([[self._pair(function, u, params) for u in us.tolist()] for function in self._functions])

    def _sample(self) -> None:
        """With one set of parameters a table is as good as compiled code, and needs no compiling."""

        def evaluate(us: Floats) -> Floats:
            values = self._evaluate(us)
            values[:, 2:] = np.nan_to_num(values[:, 2:])
            return values

        knots, powers = fit_pieces(evaluate, 3, _allowed_error)
        finest = round(1 / np.diff(knots).min())
        if len(powers) < finest <= _MOST_EQUAL_PIECES:  # equal pieces are found without a search
            knots, powers = fit_pieces(evaluate, 3, lambda _: np.array(np.inf), finest)
        (first, last), count = self._evaluate(np.array([0.0, 1.0]))[:, :2], len(powers)
        points, tangents = powers[..., :2], powers[..., 2:] * (count * np.diff(knots))[:, None, None]
        points[:, 0] -= first
        self._checked = bool(np.isnan(points).any())
        ends = np.nan_to_num([*first, *last] if self._absolute else [0.0, 0.0, *(last - first)], nan=np.inf)
        table = table_of(points, tangents if tangents.size else None)
        self._curve, self._operands = ChainCurve, (table, float(count), pace_of(points), *ends.tolist())
        if np.ptp(np.diff(knots)) > 0:
            self._timing = linear_table(knots, np.linspace(0, 1, count + 1))

    def _ways_to_compile(self) -> Iterator[tuple[list[Any], dict[str, int]]]:
        """The functions as ones of Lanes, and the parameters to hold fixed. The fastest way comes first."""
        if self._calls_python and self._lifted is None:  # it was so before it was pickled
            return
        traced = [user_code.for_lanes(function) for function in self._functions]
        yield traced, {}
        shared = {name: value for name, value in self._params.items() if isinstance(value, float)}
        whole = {name: self._types[name](value) for name, value in shared.items() if self._types[name] is not float}
        yield traced, whole  # an int may be a loop's count, which has to be known when tracing
        if max(map(np.size, self._params.values())) >= _FEWEST_TO_JIT:
            yield [jitting.for_lanes(function, self._first_member()) for function in self._functions], {}

    def _plain(self, u: float, operands: list[float]) -> list[tuple[float, float]]:
        params = self._member(operands[: len(self._params)])
        return [self._pair(function, u, params) for function in self._functions]

    def _agrees(self, curve: type[Curve], operands: tuple[Any, ...]) -> bool:
        try:
            return agrees(curve, operands, self._plain)
        finally:
            self._cause = None

    def _compile(self) -> None:
        """Choose the curve. One that is unpickled has to take as many operands as before, since tracks hold them."""
        self._checked, params, count = True, tuple(self._params.values()), len(self._functions)
        for functions, fixed in self._ways_to_compile():
            formulas = [functools.partial(_apply, function, tuple(self._params), fixed) for function in functions]
            found = user_code.compiled_curve(len(params), formulas, self._lifted)
            if found and self._agrees(found[0], params + found[1]):
                self._curve, self._lifted = found
                self._operands, self._calls_python = params + found[1], False
                return
        if self._lifted is None:
            curve, operands = user_code.calling_curve(1 + len(params), count), (as_operand(id(self)), *params)
        else:
            curve, operands = user_code.calling_curve(len(params + self._lifted), count, self), params + self._lifted
        self._curve, self._operands, self._calls_python = curve, operands, True

    def _compile_ahead(self) -> None:
        """Compile what its functions would need with a parameter for each of many members."""
        if not (self._params and all(map(np.size, self._params.values()))):
            return
        varied = [name for name, value in self._params.items() if self._types[name] is float or np.ndim(value)]
        twin = copy.copy(self)
        twin._params = self._params | {
            name: np.resize(self._params[name], _FEWEST_TO_JIT) for name in varied or self._params
        }
        twin._lifted, twin._calls_python = None, False
        with np.errstate(all="ignore"):
            twin._compile()

    def _serve(self, address: int) -> None:
        """Answer a kernel; see `calling.call_python`."""
        array, outer = (ctypes.c_double * (len(self._params) + 4)).from_address(address), running.paths
        which, u, *values = array[2:]
        try:
            running.paths = (*outer, self)
            with np.errstate(all="ignore"):
                array[0], array[1] = self._pair(self._functions[int(which)], u, self._member(values))
        except BaseException as error:
            if threading.current_thread() is threading.main_thread():  # only there can it be raised later
                raise
            self._cause = error
        finally:
            running.paths = outer

    def _check_measurable(self) -> None:
        if self._checked and self._curve is ChainCurve:
            raise self._failure()

    def _failure(self) -> Exception:
        cause = self._cause
        why = f"raised {type(cause).__name__}: {cause}" if cause else "gave NaN or an infinite value"
        error = ValueError(f"{self._name} {why} between u=0 and u=1; an entity on it stops at its last finite position")
        error.__cause__ = cause
        return error

    def __getstate__(self) -> dict[str, Any]:
        local = ["_cause"] if vars(self).get("_curve") is ChainCurve else ["_cause", "_curve", "_operands"]
        return {name: value for name, value in super().__getstate__().items() if name not in local}

    def _compile_again(self) -> None:
        """After unpickling. It waits until it is needed, as in a cycle the function's object may still be empty."""
        if "_operands" not in vars(self):
            with np.errstate(all="ignore"):
                self._compile()

    def _measure(self) -> Any:
        self._compile_again()
        return super()._measure()

    def _plan(self) -> Track:
        self._compile_again()
        return super()._plan()


def _apply(function: PathFunction, names: tuple[str, ...], fixed: dict[str, int], u: Any, values: Sequence[Any]) -> Any:
    return function(u, **dict(zip(names, values, strict=True)) | fixed)


def _both(x: PathFunction, y: PathFunction, t: Any, /, **params: Any) -> tuple[Any, Any]:
    return x(t, **params), y(t, **params)


class Formula(Trace):
    """A `Trace` written as text in t, from 0 to 1: `Formula(3, "a*cos(tau*t)", "120*sin(tau*t)", a=150)`.

    Only arithmetic and the functions in `docs/paths.md` are accepted. The text is never run as Python.
    """

    _TYPES: ClassVar[dict[str, type]] = {}

    def __init__(self, d: NumberLike | None, x: str, y: str, **params: Any) -> None:
        names, parts = [name for name in params if name not in PathOptions.__annotations__], []
        for axis, text in (("x", x), ("y", y)):
            try:
                parts.append(Expression(text, names))
            except (TypeError, ValueError) as error:
                raise type(error)(f"{axis}: {error}") from None
        self._text = f"x = {quoted(x)}, y = {quoted(y)}"
        self._start(d, {"x": x, "y": y}, [functools.partial(_both, *parts)], params)

    @property
    def _name(self) -> str:
        return f"formula {self._text}"

    def _agrees(self, curve: type[Curve], operands: tuple[Any, ...]) -> bool:
        return True  # it is the same ufuncs either way

    def _evaluate(self, us: Floats) -> Floats:
        x, y, _ = np.broadcast_arrays(*self._functions[0](us, **self._params), us)
        return np.where((abs(x) + abs(y) < LARGEST)[:, None], np.column_stack([x, y]), np.nan)
