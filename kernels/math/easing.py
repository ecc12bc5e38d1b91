"""Penner's eases. Each family is written once, as its ease-in, and runs on arrays and on Lanes."""

from collections.abc import Callable

import numpy as np

from shoal.kernels.jit.simd import Real
from shoal.kernels.math.elementary import fit, horner, sincos

Family = Callable[[Real], Real]


_SIXTEENTH_ROOT = [1.0, *fit(lambda z: (np.exp2(-0.625 * z) - 1) / z, 1.0, 6)]
_VERSINE = fit(lambda z: (1 - np.cos(np.pi / 2 * z**0.5) - z) / (z - z * z), 1.0, 4)


def _rescaled(formula: Family) -> Family:
    """A formula that misses 0 at 0, stretched so that it starts there without a jump."""
    start = float(formula(0.0))
    return lambda x: (formula(x) - start) * (1 / (1 - start))


def _fade(x: Real) -> Real:
    """2 to the power 10(x - 1), to 1e-9: a short polynomial, squared four times."""
    power = horner(1 - x, _SIXTEENTH_ROOT)
    for _ in range(4):
        power = power * power
    return power


def _sine(x: Real) -> Real:
    """1 - cos(πx/2), to 2e-9 and exact at the ends."""
    square = x * x
    return square + (square - square * square) * horner(square, _VERSINE)


def _back(overshoot: float) -> Family:
    return lambda x: x * x * ((overshoot + 1) * x - overshoot)


def _elastic(period: float) -> Family:
    return _rescaled(lambda x: _fade(x) * sincos((x - 1) * (1 / period))[1])


def _bounce(x: Real) -> Real:
    """Four parabolas, each a quarter the height of the next; the highest of them at x is the ease."""
    fall = 2.75 * (1 - x)
    arcs = [height - (fall - top) ** 2 for top, height in ((0, 1), (1.5, 1 / 4), (2.25, 1 / 16), (2.625, 1 / 64))]
    return np.fmax(np.fmax(arcs[0], arcs[1]), np.fmax(arcs[2], arcs[3]))


FAMILIES: dict[str, Family] = {
    "quad": lambda x: x**2,
    "cubic": lambda x: x**3,
    "quart": lambda x: x**4,
    "quint": lambda x: x**5,
    "sine": _sine,
    "expo": _rescaled(lambda x: _fade(x)),
    "circ": lambda x: 1 - np.sqrt(np.fmax(1 - x * x, 0.0)),
    "back": _back(1.70158),
    "elastic": _elastic(0.3),
    "bounce": _bounce,
    # Penner's in-out forms of these two use other constants.
    "back_in_out": _back(1.70158 * 1.525),
    "elastic_in_out": _elastic(0.45),
}
OVERSHOOTING = "back", "elastic"
"""The families that leave [0, 1]."""
IN, OUT, IN_OUT = range(3)


def ease(family: Family, style: int, x: Real) -> Real:
    """A family eased in, out or both ways, for x in [0, 1]."""
    if style == IN:
        return family(x)
    if style == OUT:
        return 1 - family(1 - x)
    return 0.5 + np.copysign(0.5 - 0.5 * family(1 - 2 * abs(x - 0.5)), x - 0.5)


PENNER: dict[str, tuple[Family, int]] = {
    f"{name}_{suffix}": (FAMILIES.get(f"{name}_{suffix}", family), style)
    for name, family in FAMILIES.items()
    if "_" not in name
    for style, suffix in ((IN, "in"), (OUT, "out"), (IN_OUT, "in_out"))
}
"""Every named ease. Its place here is its number in a compiled program."""
