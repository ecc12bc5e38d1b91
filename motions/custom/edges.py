"""Rounding as Python does, where a path function's last bit matters.

Traced code fuses multiplications and has quick sines. That could take `sqrt(r*r - x*x)` or `asin(sin(x))` out of
its domain, or send an `if` the other way. So what such functions are given is worked out again, with care.
"""

from typing import Any

import numpy as np

from shoal.kernels.jit.simd import UFUNCS, Lanes, Real, tracing
from shoal.kernels.math.elementary import LIBM, from_libm

POWERS = np.power, np.float_power
_DOMAINS = "sqrt cbrt arcsin arccos arccosh arctanh log log2 log10 log1p"
_JUMPS = "less less_equal greater greater_equal equal not_equal floor ceil trunc rint sign floor_divide remainder fmod"
_EDGES = {getattr(np, name) for name in f"{_DOMAINS} {_JUMPS}".split()}


def _power(base: Real, exponent: Real) -> Real:
    return base * base if not isinstance(exponent, Lanes) and exponent == 2 else from_libm("pow")(base, exponent)


_CAREFUL = {getattr(np, name): from_libm(name) for name in ("sin", "cos", "exp", "exp2", "hypot")}
_CAREFUL |= dict.fromkeys(POWERS, _power)


def _has_edge(function: Any, arguments: tuple[Real, ...]) -> bool:
    if function in POWERS:
        base, exponent = arguments
        return isinstance(base, Lanes) and (isinstance(exponent, Lanes) or exponent % 1 != 0)
    return function in _EDGES


class Edges:
    """Applies NumPy's functions in one trace, and remembers how each result was made."""

    def __init__(self) -> None:
        self._recipes: dict[int, tuple[Any, ...]] = {}
        self._careful: dict[int, tuple[Real, Real]] = {}

    def __call__(self, function: Any, *arguments: Real, **keywords: Real) -> Real:
        if _has_edge(function, arguments):
            with tracing(liberties=()):
                return UFUNCS[function](*map(self._with_care, arguments), **keywords)
        result = UFUNCS[function](*arguments, **keywords)
        if isinstance(result, Lanes) and function not in LIBM and not any(result is given for given in arguments):
            self._recipes[id(result)] = result, function, arguments, keywords
        return result

    def _with_care(self, value: Real) -> Real:
        if id(value) in self._recipes:
            _, function, arguments, keywords = self._recipes.pop(id(value))
            again = _CAREFUL.get(function, UFUNCS[function])(*map(self._with_care, arguments), **keywords)
            self._careful[id(value)] = value, again  # the first is kept so that its id stays its own
        return self._careful.get(id(value), (value, value))[1]
