"""Other ways to move missiles a frame on, turn them towards their targets and face them that way.

Each works in float32 on rows of x, y, heading x, heading y and angle, and turns a unit vector, which is quicker than
going through angles. Neither sweeps for arrivals, nor keeps clear of orbits.
"""

import numba
import numpy as np

DEGREES = np.float32(-180 / np.pi)


def with_numpy(state, targets, stride, sin, cos):
    x, y, across, up, angle = state
    x += stride * across
    y += stride * up
    dx, dy = targets[0] - x, targets[1] - y
    inverse = 1 / np.sqrt(dx * dx + dy * dy)
    dx *= inverse
    dy *= inverse
    lines_up, sin = across * dx + up * dy >= cos, np.copysign(sin, across * dy - up * dx)
    across[:], up[:] = np.where(lines_up, dx, across * cos - up * sin), np.where(lines_up, dy, up * cos + across * sin)
    np.multiply(np.arctan2(up, across), DEGREES, out=angle)


def _with_numba(state, targets, stride, sin, cos):
    x, y, across, up = state[0], state[1], state[2], state[3]
    for i in numba.prange(len(x)):
        x[i] += stride * across[i]
        y[i] += stride * up[i]
        dx, dy = targets[0, i] - x[i], targets[1, i] - y[i]
        distance = np.sqrt(dx * dx + dy * dy)
        if across[i] * dx + up[i] * dy >= cos * distance:
            across[i], up[i] = dx / distance, dy / distance
        else:
            turn = np.copysign(sin, across[i] * dy - up[i] * dx)
            across[i], up[i] = across[i] * cos - up[i] * turn, up[i] * cos + across[i] * turn
        state[4, i] = np.arctan2(up[i], across[i]) * DEGREES


PEERS = {
    "NumPy": with_numpy,
    "plain numba": numba.njit(_with_numba, fastmath=True, error_model="numpy"),
    "threaded numba": numba.njit(_with_numba, fastmath=True, error_model="numpy", parallel=True),
}
