"""Letting formulas that differ only in their numbers share a kernel, as compiled code can never be freed.

The first formula of a shape has its numbers compiled in, which is fastest. Those that later ones change are
lifted out, to be operands.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from shoal.kernels.jit.simd import Real, tracing
from shoal.motions.custom.edges import POWERS, Edges

_QUICK_EXPONENTS = {0.5, *range(-16, 17)}

_shapes: dict[object, tuple[list[float], set[int]]] = {}
"""For each series of operations: the numbers that it first had, and which of them have been different since."""


class Literals:
    """Intercepts one trace of a formula: notes the plain numbers in it, and puts operands in place of some."""

    def __init__(self, lifted: Sequence[float], operands: Sequence[Real]) -> None:
        self._operands = dict(zip(lifted, operands, strict=True))
        self._apply = Edges()
        self.numbers: list[float] = []
        self.operations: list[object] = []

    def lift(self, value: Any) -> Real:
        """The operand that stands for a value, or else the value."""
        if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
            return value
        self.numbers.append(float(value))
        return self._operands.get(float(value), value)

    def __call__(self, function: Any, *arguments: Real, **keywords: Real) -> Real:
        is_quick = function in POWERS and isinstance(arguments[1], int | float) and arguments[1] in _QUICK_EXPONENTS
        given = arguments if is_quick else [self.lift(argument) for argument in arguments]
        self.operations.append((function, len(self.numbers)))
        with tracing(intercept=None):
            return self._apply(function, *given, **keywords)


def worth_lifting(traces: Sequence[Literals]) -> tuple[float, ...]:
    """The numbers in some traces that formulas of their shape do not all agree on."""
    numbers = [number for trace in traces for number in trace.numbers]
    shape = tuple((*trace.operations, len(trace.numbers)) for trace in traces)
    first, varying = _shapes.setdefault(shape, (numbers, set()))
    varying.update(i for i, number in enumerate(numbers) if number != first[i])
    # 0 stays, as it equals -0, which is another number to `copysign`.
    return tuple(dict.fromkeys(numbers[i] for i in sorted(varying) if numbers[i] and math.isfinite(numbers[i])))
