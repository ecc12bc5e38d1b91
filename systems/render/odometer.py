"""Measures how far entities have moved, for animations that keep pace with them."""

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.float32]

_LONGEST_STEP = 250.0  # what a jump, or a step to or from a dead row's NaN, counts as
_WRAP = 65536.0  # keeps float32 distances exact to a hundredth
_READINGS_BETWEEN_WRAPS = 128


class Odometer:
    """The distance that each row has travelled, in units of its own scale."""

    def __init__(self) -> None:
        self._state: Column = np.zeros((3, 0), np.float32)  # each row's last x and y, and its distance
        self._readings = 0

    def travel(self, rows: int) -> Column:
        """Return the distances of the first `rows` rows."""
        if rows > self._state.shape[1]:
            self._state = np.pad(self._state, ((0, 0), (0, rows)))
        return self._state[2, :rows]

    def measure(self, x: Column, y: Column, scale: Column | None) -> Column:
        """Add the moves since the last reading, and return the distances."""
        travel = self.travel(len(x))
        dx, dy = self._state[:2, : len(x)]  # the last positions, which are then used as scratch space
        with np.errstate(all="ignore"):
            np.square(np.subtract(x, dx, out=dx), out=dx)
            dx += np.square(np.subtract(y, dy, out=dy), out=dy)
            if scale is not None:
                dx /= np.square(scale, out=dy)
            travel += np.fmin(np.sqrt(dx, out=dx), _LONGEST_STEP, out=dx)
        dx[:], dy[:] = x, y
        if self._readings % _READINGS_BETWEEN_WRAPS == 0:
            travel -= np.floor(travel / _WRAP) * _WRAP
        self._readings += 1
        return travel
