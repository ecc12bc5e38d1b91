"""Lookup tables that kernels read by address, and fitting them to functions that only Python can call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.kernels.math.lookup import table_size, write_table
from shoal.motions.values.checks import Floats, Number, frozen

_NARROWEST = 2.0**-32
_MOST_PIECES = 40_000


@dataclass(frozen=True, eq=False)
class Table:
    """An operand that stands for an array's address; if `each`, for that of each member's row."""

    array: NDArray[Any]
    each: bool = False

    def addresses(self) -> Number:
        """Where the table is in this process."""
        start = self.array.ctypes.data
        return as_operand(start + self.array.strides[0] * np.arange(len(self.array)) if self.each else start)


def as_operand(address: Any) -> Number:
    """Addresses as operands, which carry their bits unchanged."""
    return frozen(np.asarray(address, np.int64).view(np.float64))


def lookup_table(knots: Floats) -> Table:
    """A table from rows of a `lookup.Knot`'s four numbers."""
    array = np.zeros(table_size(len(knots), True) // 8, np.int64)
    write_table(array, np.ascontiguousarray(knots), len(knots), True)
    return Table(array)


def linear_table(knots: Floats, values: Floats) -> Table:
    """A table that interpolates values at rising knots, from 0 to 1. It jumps where a knot is given twice."""
    starts = np.flatnonzero(np.diff(knots) > 0)
    slopes = np.diff(values)[starts] / np.diff(knots)[starts]
    return lookup_table(np.column_stack([1 + knots[starts], values[starts], slopes, np.zeros_like(slopes)]))


def _fit(evaluate: Callable[[Floats], Floats], degree: int, starts: Floats, width: float) -> tuple[Floats, Floats, Any]:
    """Samples of each piece, the polynomial through some of them, and its errors at the others."""
    nodes = 0.5 - 0.5 * np.cos(np.linspace(0, np.pi, degree + 1))
    probes = np.array([0.1031, 0.4713, 0.8857])
    solve = np.linalg.inv(np.vander(nodes, increasing=True))
    inputs = starts[:, None] + width * np.concatenate([nodes, probes])
    samples = evaluate(inputs.ravel()).reshape(*inputs.shape, -1)
    first = samples[:, :1]
    fitted = solve @ (samples[:, : degree + 1] - first)
    fitted[:, :1] = first
    error = abs(np.vander(probes, degree + 1, increasing=True) @ fitted - samples[:, degree + 1 :])
    return samples, fitted, error


def fit_equal_pieces(evaluate: Callable[[Floats], Floats], tolerance: Floats, pieces: int) -> Floats | None:
    """`fit_pieces`'s cubics for just so many equal pieces, if those are close enough in each output."""
    _, fitted, error = _fit(evaluate, 3, np.arange(pieces) / pieces, 1 / pieces)
    return fitted if (error <= tolerance).all() else None


def fit_pieces(
    evaluate: Callable[[Floats], Floats], degree: int, allowed: Callable[[Floats], Floats], pieces: int = 128
) -> tuple[Floats, Floats]:
    """Cover [0, 1] with polynomials, halving each until it matches at points it was not fitted to.

    `evaluate` takes (m,) inputs to (m, outputs), with NaN where the function fails. `allowed` takes
    (pieces, samples, outputs) to the error that each (piece, output) may have. Gives the knots, and
    (pieces, degree + 1, outputs) coefficients in a variable that crosses each piece from 0 to 1.
    """
    starts, width = np.arange(pieces) / pieces, 1 / pieces
    kept: list[tuple[Floats, Floats]] = []
    while len(starts):
        samples, fitted, error = _fit(evaluate, degree, starts, width)
        failed: Any = np.isnan(samples).any(axis=2)
        fitted[failed.any(axis=1)] = np.nan
        good = (error.max(axis=1) <= allowed(samples)).all(axis=1) | failed.all(axis=1)
        if width <= _NARROWEST or sum(len(done) for done, _ in kept) + 2 * len(starts) > _MOST_PIECES:
            good[:] = True
        kept.append((starts[good], fitted[good]))
        width /= 2
        starts = np.concatenate([starts[~good], starts[~good] + width])
    knots = np.concatenate([done for done, _ in kept])
    order = np.argsort(knots)
    return np.append(knots[order], 1.0), np.concatenate([fitted for _, fitted in kept])[order]
