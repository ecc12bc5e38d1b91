"""Sines, exponentials and headings on Lanes, as polynomials: the C library's would not vectorise."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from shoal.kernels.jit.compiler import inline
from shoal.kernels.jit.simd import (
    DOUBLE,
    INDEX,
    SINGLE,
    UFUNCS,
    Lanes,
    Number,
    Real,
    alike,
    as_mask,
    call,
    fetched,
    fused,
    joined,
    mode,
)
from shoal.kernels.jit.structs import WORD
from shoal.kernels.jit.tracing import traced

TAU = 2 * math.pi
INF = math.inf
NAN = math.nan


_ROUNDER = {SINGLE: 1.5 * 2**23, DOUBLE: 1.5 * 2**52}
"""Adding and subtracting this rounds to a whole number, faster than the instruction for it."""


def fit(function: Callable[[Any], Any], reach: float, terms: int) -> list[float]:
    """The coefficients, lowest first, of a polynomial close to a function on [0, reach]."""
    return [float(c) for c in Chebyshev.interpolate(function, terms - 1, (0, reach)).convert(kind=Polynomial).coef]


@functools.cache
def _half_wave() -> tuple[list[float], list[float]]:
    """For z = r² and |r| ≤ 1/2: √2·sin(πr) / r and √2·cos(πr). The second is exactly 0 at the ends."""
    sine = fit(lambda z: 2**0.5 * np.sin(np.pi * z**0.5) / z**0.5, 0.25, 5)
    cosine = Polynomial(fit(lambda z: 2**0.5 * np.cos(np.pi * z**0.5) / (0.25 - z), 0.25, 4)) * Polynomial([0.25, -1])
    return sine, [float(c) for c in cosine.coef]


@functools.cache
def _whole_wave() -> list[float]:
    """For z = r² and |r| ≤ 1/2: sin(2πr) / r, which is 0 at the ends."""
    rest = Polynomial(fit(lambda z: np.sin(TAU * z**0.5) / z**0.5 / (0.25 - z), 0.25, 5))
    return [float(c) for c in (rest * Polynomial([0.25, -1])).coef]


@functools.cache
def _arctangent() -> list[float]:
    """For z = 1 - r²: arctan(r) / r in degrees, exactly 45 at z = 0."""
    return [45.0, *fit(lambda z: (np.degrees(np.arctan((1 - z) ** 0.5)) / (1 - z) ** 0.5 - 45) / z, 1.0, 4)]


@functools.cache
def _power_of_two() -> list[float]:
    """2ˣ for |x| ≤ 1/2, to 1e-15, so that the seams between octaves do not show in differences."""
    return [float(c) for c in Chebyshev.interpolate(np.exp2, 10, (-0.5, 0.5)).convert(kind=Polynomial).coef]


def horner(x: Real, coefficients: list[float]) -> Real:
    """A polynomial, lowest coefficient first."""
    return functools.reduce(lambda total, c: total * x + c, fetched(coefficients[::-1], x))


_FIXED = 1.5 * 2**20
"""Added to a float64 below 2¹⁹ in size, this leaves its floor in the high word and its fraction in the low."""


def fixed(x: Real, offset: float = 0.0) -> Real:
    """x + offset in fixed point, rounded to 2⁻³². The functions below take it apart without conversions."""
    return x + next(fetched([_FIXED + offset], x))


def fraction(x: Real, less: float = 0.0) -> Real:
    """The fraction of a `fixed` number, less something, as float32 rounded down to 2⁻²³."""
    low = x.bits(WORD).to(INDEX)
    return ((low >> 9) + next(fetched([0x3F800000], low))).bits(SINGLE) - (1 + less)


def wide_fraction(x: Real) -> Real:
    """The fraction of a `fixed` number."""
    return x - (x.bits(WORD) & -(1 << 32)).bits(DOUBLE)


def whole(x: Real, plus: float = 0.0) -> Real:
    """The floor of a `fixed` number, plus something, as float32."""
    high = (x.bits(WORD) >> 32).to(INDEX).bits(SINGLE)  # 11.5 and the floor in 2²⁰ths
    return fused(high, 2.0**20, next(fetched([plus - 11.5 * 2**20], high)))


def index(x: Real) -> Real:
    """The floor of a `fixed` number, as int32."""
    return (x.bits(WORD) >> 32).to(INDEX) - 0x41380000


def cycle(turns: Real, u: Real = 1.0) -> Real:
    """turns·u less the nearest whole number. From float64 factors it is reduced before it is narrowed."""
    phase = turns * u
    if not isinstance(phase, Lanes) or mode().exact:
        return phase - np.rint(phase)
    if mode().single and phase.element == DOUBLE:
        return fraction(fixed(phase, 0.5 + 2**-24), less=0.5)
    rounder = _ROUNDER[phase.element]
    return fused(turns, u, rounder - fused(turns, u, next(fetched([rounder], phase))))


def _quarter_sine(turns: Real) -> Real:
    """sin 2πx for |x| ≤ 1/4, to 1e-16, and exactly ±1 at the ends."""
    taylor = [(-1) ** i * TAU ** (2 * i + 1) / math.factorial(2 * i + 1) for i in range(11)]
    square = turns * turns
    fourth = square * square  # two short chains finish sooner than one long one
    return np.where(
        abs(turns) == 0.25, 4 * turns, turns * (horner(fourth, taylor[::2]) + square * horner(fourth, taylor[1::2]))
    )


def wave(turns: Real, u: Real = 1.0) -> tuple[Real, Real]:
    """The sine and the versine (1 - cosine) of an angle of turns·u turns.

    In the passes they come from the half angle, to 2e-7. Either way there are no seams between turns,
    so their finite differences are smooth.
    """
    near = cycle(turns, u)
    if not isinstance(near, Lanes):
        return np.sin(TAU * near), 1 - np.cos(TAU * near)
    if mode().exact:
        from_peak = 0.25 - abs(near)
        return _quarter_sine(UFUNCS[np.copysign](0.25 - abs(from_peak), near)), 1 - _quarter_sine(from_peak)
    sine, cosine = (horner(near * near, coefficients) for coefficients in _half_wave())
    sine = sine * near
    return sine * cosine, sine * sine


def _sine(radians: Real) -> Real:
    """In the passes, a sine by itself takes a third less work than `wave`'s, and is as smooth."""
    if mode().exact:
        return wave(1 / TAU, radians)[0]
    near = cycle(1 / TAU, radians)
    return near * horner(near * near, _whole_wave())


def sincos(turns: Real) -> tuple[Real, Real]:
    """Sine and cosine of an angle in turns."""
    sine, versine = wave(turns)
    return sine, 1 - versine


def slant(vx: Real, vy: Real) -> tuple[Real, Real]:
    """The tangent of a velocity's angle from the nearest diagonal, and its rough speed."""
    across, up = abs(vx), abs(vy)
    return (across - up) / (across + up), across + up


def _times_sign(x: Real, other: Real, unless: Real) -> Real:
    """x times the sign of another number, `unless` something holds. A choice would take more instructions."""
    word, sign = (INDEX, -(1 << 31)) if x.element == SINGLE else (WORD, -(1 << 63))
    return (x.bits(word) ^ (other.bits(word) & sign & ~as_mask(unless, word))).bits(x.element)


def from_vertical(ratio: Real) -> Real:
    """The degrees between the vertical and a velocity with some `slant`, to 0.002°."""
    one, diagonal = fetched([1.0, 45.0], ratio)
    return diagonal + ratio * horner(one - ratio * ratio, _arctangent())


def in_quadrant(vx: Real, vy: Real, degrees: Real) -> Real:
    """The clockwise direction of a velocity that is some degrees `from_vertical`, in [-180, 180)."""
    upwards = np.copysign(degrees, vx) - 90
    return _times_sign(upwards, vy, unless=upwards <= -180)


def heading(vx: Real, vy: Real, ratio: Real) -> Real:
    """The clockwise direction of a velocity with some `slant`."""
    return in_quadrant(vx, vy, from_vertical(ratio))


def less_forward(degrees: Real, forward: Real) -> Real:
    """A float32 heading less `forward`, again in [-180, 180)."""
    degrees = degrees - forward
    degrees = degrees - 360 * ((degrees * (1 / 360) + _ROUNDER[SINGLE]) - _ROUNDER[SINGLE])
    return np.where(degrees >= 180, -180.0, np.fmax(degrees, -180.0))


def _exp2(x: Real) -> Real:
    held = np.minimum(np.maximum(x.to(DOUBLE), -1022.0), 1023.0)
    rounded = held + _ROUNDER[DOUBLE]
    power = ((rounded.bits(WORD) + 1023) << 52).bits(DOUBLE)
    return power * horner(held - (rounded - _ROUNDER[DOUBLE]), _power_of_two())


def from_libm(name: str) -> Callable[..., Real]:
    """A function of the C library, called for each lane."""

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
    return from_libm("pow")(base, exponent)


_LIBM = "tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh log log2 log10 log1p expm1"
LIBM = {getattr(np, name): from_libm(name.replace("arc", "a")) for name in _LIBM.split()}
UFUNCS.update(LIBM)
UFUNCS.update(
    {
        np.sin: _sine,
        np.cos: lambda x: 1 - wave(1 / TAU, x)[1],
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
        np.radians: lambda x: x * (TAU / 360),
        np.deg2rad: np.radians,
        np.degrees: lambda x: x * (360 / TAU),
        np.rad2deg: np.degrees,
    }
)


@traced
def clamp(x: float, low: float, high: float) -> Number:
    """x held within bounds. NaN becomes `low`."""
    return np.fmin(np.fmax(x, low), high)


@traced
def lesser(a: float, b: float) -> Number:
    """The smaller of two floats."""
    return np.fmin(a, b)


@traced
def greater(a: float, b: float) -> Number:
    """The larger of two floats."""
    return np.fmax(a, b)


@traced
def floor(x: float) -> Number:
    """x rounded down, still as a float."""
    return np.floor(x)


@traced
def length(x: float, y: float) -> Number:
    """A vector's length."""
    return np.hypot(x, y)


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


@traced
def direction(vx: float, vy: float) -> Number:
    """The clockwise direction of a vector, in degrees, as the passes find it."""
    return heading(vx, vy, slant(vx, vy)[0]) + 0.0
