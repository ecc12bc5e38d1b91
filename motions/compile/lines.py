"""The straight line, as a path and as the plain change of a column."""

import numpy as np

from shoal.kernels.evaluate.curves import Curve, Fields, Pair, Shape, register
from shoal.kernels.jit.simd import Real


@register
class Line(Curve):
    narrow = ("x", "y")
    periodic = uniform = True

    @staticmethod
    def shape(start: Fields, x: Real, y: Real) -> Shape:
        by = Fields(x=x - start.x, y=y - start.y)
        return Shape(by, pace=np.hypot(by.x, by.y), goal=(x, y))

    @staticmethod
    def point(u: Real, by: Fields) -> Pair:
        return by.x * u, by.y * u

    @staticmethod
    def tangent(u: Real, by: Fields) -> Pair:
        return by.x, by.y


@register
class Ramp(Line):
    """The line of a column that nothing faces along."""

    steers = False
