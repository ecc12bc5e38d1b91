"""Measures how far entities have moved, for animations that keep pace with them."""

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.float32]

_LONGEST_STEP = 250.0  # what a jump, or a step to or from a dead row's NaN, counts as
_WRAP = 65536.0  # keeps float32 distances exact to a hundredth
_ROUNDS_BETWEEN_WRAPS = 128
_ROWS_PER_PART = 25_000
_MOST_PARTS = 4


class Odometer:
    """The distance that each row has travelled, in units of its own scale.

    Measuring costs about as much as a step, so a large swarm is measured a part at a time, in turn.
    """

    def __init__(self) -> None:
        self._state: Column = np.zeros((3, 0), np.float32)
        self._readings = 0

    def travel(self, rows: int) -> Column:
        """Return the distances of the first `rows` rows."""
        if rows > self._state.shape[1]:
            self._state = np.pad(self._state, ((0, 0), (0, rows)))
        return self._state[2, :rows]

    def measure(self, x: Column, y: Column, scale: Column | None) -> slice:
        """Add to the distances of the next part of the rows, and return that part."""
        parts = min(len(x) // _ROWS_PER_PART + 1, _MOST_PARTS)
        rounds, turn = divmod(self._readings, parts)
        self._readings += 1
        part = slice(len(x) * turn // parts, len(x) * (turn + 1) // parts)
        travel = self.travel(len(x))[part]
        dx, dy = self._state[:2, part]  # the last positions, which are then used as scratch space
        with np.errstate(all="ignore"):
            np.square(np.subtract(x[part], dx, out=dx), out=dx)
            dx += np.square(np.subtract(y[part], dy, out=dy), out=dy)
            if scale is not None:
                dx /= np.square(scale[part], out=dy)
            travel += np.fmin(np.sqrt(dx, out=dx), _LONGEST_STEP, out=dx)
        dx[:], dy[:] = x[part], y[part]
        if rounds % _ROUNDS_BETWEEN_WRAPS == 0:
            travel -= np.floor(travel / _WRAP) * _WRAP
        return part
