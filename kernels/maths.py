"""Sines, exponentials and headings on Lanes, as polynomials: the C library's would not vectorise."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from shoal.kernels.compiler import inline
from shoal.kernels.lanes import (
    DOUBLE,
    SINGLE,
    UFUNCS,
    WORD,
    Lanes,
    Real,
    alike,
    call,
    joined,
    mode,
    shaped,
    traced,
)

TAU = 2 * math.pi
INF = math.inf
NAN = math.nan


@functools.cache
def _odd_fit(function: Callable[[Any], Any], reach: float, terms: int) -> list[float]:
    """Coefficients c such that function(x) is close to x·Σ c[i]·x^2i up to `reach`."""
    fit = Chebyshev.interpolate(lambda s: function(np.sqrt(s)) / np.sqrt(s), terms - 1, (0, reach**2))
    return [float(c) for c in fit.convert(kind=Polynomial).coef]


def _horner(x: Real, coefficients: list[float]) -> Real:
    return functools.reduce(lambda total, c: total * x + c, reversed(coefficients))


def _sine_of_turns(turns: Any) -> Any:
    return np.sin(TAU * turns)


def _arctan_in_turns(ratio: Any) -> Any:
    return np.arctan(ratio) / TAU


def _quarter_sine(turns: Real) -> Real:
    """sin 2πx for |x| ≤ 1/4. The exact form is good to 1e-16 and hits ±1; the other to 1e-8."""
    if not mode().exact:
        return turns * _horner(turns * turns, _odd_fit(_sine_of_turns, 0.25, 5))
    taylor = [(-1) ** i * TAU ** (2 * i + 1) / math.factorial(2 * i + 1) for i in range(11)]
    return np.where(abs(turns) == 0.25, 4 * turns, turns * _horner(turns * turns, taylor))


def sincos(turns: Real) -> tuple[Real, Real]:
    """Sine and cosine of an angle in turns.

    Folding onto one quarter wave leaves no seams, so finite differences of the result are smooth.
    """
    if not isinstance(turns, Lanes):
        return np.sin(TAU * turns), np.cos(TAU * turns)
    near: Real = turns - np.rint(turns)
    if mode().single:
        near = near.to(SINGLE)
    from_peak = 0.25 - abs(near)
    return _quarter_sine(np.copysign(0.25 - abs(from_peak), near)), _quarter_sine(from_peak)


def heading(vx: Real, vy: Real, forward: Real) -> Real:
    """The clockwise direction of a float32 velocity less `forward`: degrees in [-180, 180), to 0.001°."""
    across, up = abs(vx), abs(vy)
    ratio = np.fmin(across, up) / np.fmax(across, up)
    turns = ratio * _horner(ratio * ratio, _odd_fit(_arctan_in_turns, 1.0, 6))
    turns = np.where(up > across, 0.25 - turns, turns)
    turns = np.copysign(np.where(vx < 0, 0.5 - turns, turns), -vy)
    if forward is not None:
        turns = turns - forward * (1 / 360)
        turns = turns - np.rint(turns)
    degrees = turns * 360
    return np.where(degrees >= 180, -180.0, degrees)


def _exp2(x: Real) -> Real:
    held = np.minimum(np.maximum(x.to(DOUBLE), -1022.0), 1023.0)
    whole = np.rint(np.fmax(held, -1022.0))
    bits = (whole.to(WORD) + 1023) * (1 << 52)
    power = Lanes(mode().builder.bitcast(bits.value, shaped(DOUBLE, bits.width)))
    return power * _horner(held - whole, [math.log(2) ** i / math.factorial(i) for i in range(13)])


def _from_libm(name: str) -> Callable[..., Real]:
    def emit(*operands: Real) -> Real:
        columns = [operand.to(DOUBLE).split() for operand in alike(*operands)]
        return joined([call(name, DOUBLE, *lane) for lane in zip(*columns, strict=True)])

    return emit


def _power(base: Real, exponent: Real) -> Real:
    if not isinstance(exponent, Lanes):
        if exponent == 0.5:
            return np.sqrt(base)
        if exponent in range(-16, 17):
            product = math.prod([base] * abs(int(exponent)), start=1.0)
            return product if exponent >= 0 else 1 / product
    elif not isinstance(base, Lanes) and base > 0:
        return _exp2(exponent * math.log2(base))
    return _from_libm("pow")(base, exponent)


_LIBM = "tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh log log2 log10 log1p expm1"
UFUNCS.update({getattr(np, name): _from_libm(name.replace("arc", "a")) for name in _LIBM.split()})
UFUNCS.update(
    {
        np.sin: lambda x: sincos(x * (1 / TAU))[0],
        np.cos: lambda x: sincos(x * (1 / TAU))[1],
        np.exp2: _exp2,
        np.exp: lambda x: _exp2(x * math.log2(math.e)),
        np.power: _power,
        np.float_power: _power,
        np.square: lambda x: x * x,
        np.cbrt: lambda x: np.copysign(_power(abs(x), 1 / 3), x),
        np.hypot: lambda x, y: np.sqrt(x * x + y * y),
        np.floor_divide: lambda x, y: np.floor(x / y),
        np.remainder: lambda x, y: x - y * np.floor(x / y),
        np.fmod: lambda x, y: x - y * np.trunc(x / y),
        np.sign: lambda x: np.where(x > 0, 1.0, np.where(x < 0, -1.0, x)),
        np.clip: lambda x, low, high: np.minimum(np.maximum(x, low), high),
        **dict.fromkeys((np.radians, np.deg2rad), lambda x: x * (TAU / 360)),
        **dict.fromkeys((np.degrees, np.rad2deg), lambda x: x * (360 / TAU)),
    }
)


@traced
def clamp(x: float, low: float, high: float) -> float:
    """x held within bounds. NaN becomes `low`."""
    return np.fmin(np.fmax(x, low), high)  # type: ignore[no-any-return]


@traced
def lesser(a: float, b: float) -> float:
    """The smaller of two floats."""
    return np.fmin(a, b)  # type: ignore[no-any-return]


@traced
def greater(a: float, b: float) -> float:
    """The larger of two floats."""
    return np.fmax(a, b)  # type: ignore[no-any-return]


@traced
def floor(x: float) -> float:
    """x rounded down, still as a float."""
    return np.floor(x)  # type: ignore[no-any-return]


@traced
def length(x: float, y: float) -> float:
    """A vector's length."""
    return np.hypot(x, y)  # type: ignore[no-any-return]


@traced
def turned(x: float, y: float, degrees: float) -> tuple[float, float]:
    """A vector turned clockwise."""
    sin, cos = sincos(degrees / 360)
    return x * cos + y * sin, y * cos - x * sin


@inline
def wrapped(degrees: float) -> float:
    """An angle in [-180, 180), where it stays when rounded to float32."""
    degrees -= 360.0 * floor(degrees / 360.0 + 0.5)
    return -180.0 if degrees > 179.99999 else degrees


@inline
def direction(vx: float, vy: float) -> float:
    """The clockwise direction of a vector, in degrees."""
    return 0.0 - math.atan2(vy, vx) * (360.0 / TAU)
