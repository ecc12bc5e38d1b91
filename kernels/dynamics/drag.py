"""The exact solution of dv/dt = a - drag·v, in float32 Lanes or in float64."""

import math

import numpy as np

from shoal.kernels.jit.simd import INDEX, SINGLE, Real, every
from shoal.kernels.jit.structs import WORD
from shoal.kernels.jit.tracing import Variable, either
from shoal.kernels.math.elementary import horner


def responses(drag: Real, t: Real) -> tuple[Real, Real, Real]:
    """After t seconds: the share of a velocity that is left, the distance for each unit of velocity, and that for each
    unit of acceleration. The velocity gained from a unit of acceleration equals the second.

    With z = drag·t they are e^-z, t·(1 - e^-z)/z and t²·(z - 1 + e^-z)/z². The quotients cancel near z = 0, so all
    three come from the series of the last, taken at what is left of z after whole halvings.
    """
    single = t.element == SINGLE
    digits, bias, word, terms = (23, 127, INDEX, 6) if single else (52, 1023, WORD, 11)
    z, rounder = drag * t, 1.5 * 2**digits
    held = np.fmin(z, 80.0)
    shifted = held * (-1 / math.log(2)) + rounder  # its low bits are minus the halvings
    rest = held + (shifted - rounder) * math.log(2)
    series, square = [(-1) ** k / math.factorial(k + 2) for k in range(terms)], rest * rest
    second = horner(square, series[::2]) + rest * horner(square, series[1::2])  # two chains, each half as long
    first = 1 - rest * second
    left = (1 - rest * first) * ((shifted.bits(word) + bias) << digits).bits(t.element)
    is_small, inverse = shifted == rounder, 1 / z
    first = np.where(is_small, first, (1 - left) * inverse)
    second = np.where(is_small, second, (1 - first) * inverse)
    return left, t * first, t * t * second


def responses_of_tile(drag: Real, t: Real) -> list[Real]:
    """`responses` for Lanes. It gives the same bits sooner if none of them has drag."""
    results = [Variable(t) for _ in range(3)]
    for has_none in either(every(drag == 0)):
        for result, value in zip(results, (0 * t + 1, t, t * t * 0.5) if has_none else responses(drag, t), strict=True):
            result.set(value)
    return [result.get() for result in results]
