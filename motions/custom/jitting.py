"""Having numba compile a path function that cannot be traced, so that a curve can call it without Python."""

import inspect
import math
import pickle
import types
import warnings
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from shoal.kernels.evaluate.curves import Pair
from shoal.kernels.jit.adapter import emit_dispatcher_call
from shoal.kernels.jit.simd import DOUBLE, Lanes, Real, alike, joined, mode
from shoal.kernels.jit.structs import WORD
from shoal.motions.custom.user_code import rebound

_compiled: dict[object, Any] = {}
"""numba's function, or None if it refused, by all that went into it."""


def _for_numba(value: Any, parts: list[object]) -> Any:
    """A value as numba takes it, noted in `parts`. Raises `TypeError` if it could change without that showing."""
    value = getattr(value, "py_func", value)
    name = getattr(value, "__name__", "")
    if any(value is known for known in (math, np, vars(math).get(name), vars(np).get(name))):
        parts.append(value)
        return value
    if isinstance(value, types.FunctionType):  # one that calls itself fails here, so never overflows the C stack
        parts += [value.__code__, pickle.dumps(value.__defaults__)]
        return numba.njit(rebound(value, lambda used: _for_numba(used, parts), {}, {}), boundscheck=True)
    table = np.array(value)
    if table.dtype.kind not in "biufc":
        raise TypeError(f"numba cannot be given {type(value).__name__}")
    parts.append(pickle.dumps(table))
    return table if table.ndim else value


def _arguments(function: Callable[..., Any], u: Real, params: dict[str, Real]) -> list[Real]:
    bound = inspect.signature(function).bind(u, **params)
    bound.apply_defaults()
    return list(bound.arguments.values())


def _compile(function: Callable[..., Any], params: dict[str, Any]) -> Any:
    """numba's version of a function. If there can be none, it gives None or raises."""
    parts: list[object] = []
    dispatcher = _for_numba(function, parts)
    kinds = [numba.int64 if isinstance(value, int) else numba.float64 for value in _arguments(function, 0.0, params)]
    key = (*parts, *kinds)
    if key not in _compiled:
        try:
            with warnings.catch_warnings(action="ignore"):
                dispatcher.compile(numba.types.UniTuple(numba.float64, 2)(*kinds))
        except Exception:
            dispatcher = None
        _compiled[key] = dispatcher
    return _compiled[key]


def for_lanes(function: Callable[..., Any], params: dict[str, Any]) -> Callable[..., Pair] | None:
    """The function as one of Lanes, or None if numba cannot compile it for parameters like these."""
    try:
        dispatcher = _compile(function, params)
    except Exception:  # whatever in the function numba cannot be given
        return None
    if dispatcher is None:
        return None
    elements = [WORD if kind == numba.int64 else DOUBLE for kind in dispatcher.signatures[0]]

    def call(u: Real, /, **params: Real) -> Pair:
        builder, results = mode().builder, []
        for lane in zip(*(lanes.split() for lanes in alike(*_arguments(function, u, params))), strict=True):
            given = [value.to(element).value for value, element in zip(lane, elements, strict=True)]
            failed, pair = emit_dispatcher_call(builder, dispatcher, given)
            parts = (builder.extract_value(pair, axis) for axis in range(2))
            results.append([Lanes(builder.select(failed, DOUBLE(math.nan), part)) for part in parts])
        x, y = (joined(list(lanes)) for lanes in zip(*results, strict=True))
        return x, y

    return call
