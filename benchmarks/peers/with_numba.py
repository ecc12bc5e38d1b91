"""Plain numba: `prange`, `math.sin`, `fastmath`, and a switch on the kind of curve."""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from peers import formulas
from peers.formulas import STEP, TO_HEADING
from peers.tables import table

for formula in formulas.POINTS + formulas.POSES:
    register_jitable(fastmath=True, forceinline=True)(formula)

COEFFICIENTS = 10


def _switch(circle, ellipse, sine, bezier, cycloid):
    @register_jitable(fastmath=True, forceinline=True)
    def curve(kind, c, laps, u):
        if kind == 0:
            return circle(c, laps, u, math.sin, math.cos)
        if kind == 1:
            return ellipse(c, laps, u, math.sin, math.cos)
        if kind == 2:
            return sine(c, laps, u, math.sin, math.cos)
        if kind == 3:
            return bezier(c, laps, u, math.sin, math.cos)
        return cycloid(c, laps, u, math.sin, math.cos)

    return curve


_point, _pose = _switch(*formulas.POINTS), _switch(*formulas.POSES)


@register_jitable(forceinline=True)
def _row(c, i):
    return c[i, 0], c[i, 1], c[i, 2], c[i, 3], c[i, 4], c[i, 5], c[i, 6], c[i, 7], c[i, 8], c[i, 9]


def _exact(kinds, clock, c, time, out):
    for i in numba.prange(len(kinds)):
        gone = clock[0, i] * time + clock[1, i]
        laps = np.floor(gone)
        out[0, i], out[1, i], dx, dy = _pose(kinds[i], _row(c, i), np.float32(laps), np.float32(gone - laps))
        out[2, i] = math.atan2(dy, dx) * np.float32(TO_HEADING)


def _finite(kinds, clock, c, time, out):
    for i in numba.prange(len(kinds)):
        gone = clock[0, i] * time + clock[1, i]
        laps = np.floor(gone)
        x0, y0 = _point(kinds[i], _row(c, i), laps, gone - laps - STEP)
        x1, y1 = _point(kinds[i], _row(c, i), laps, gone - laps + STEP)
        out[0, i], out[1, i] = (x0 + x1) * 0.5, (y0 + y1) * 0.5
        out[2, i] = math.atan2(np.float32(y1 - y0), np.float32(x1 - x0)) * np.float32(TO_HEADING)


_KERNELS = {
    (finite, threaded): numba.njit(_finite if finite else _exact, fastmath=True, parallel=threaded)
    for finite in (False, True)
    for threaded in (False, True)
}


class NumbaPeer:
    def __init__(self, swarms, finite=False, threaded=False):
        sizes = [len(swarm) for swarm in swarms]
        n, self.starts = sum(sizes), np.cumsum([0, *sizes[:-1]])
        self.time, self.dtype = 0.0, np.float64 if finite else np.float32
        self.kinds = np.repeat(np.arange(len(sizes), dtype=np.int8), sizes)
        self.clock, self.c = np.empty((2, n)), np.zeros((n, COEFFICIENTS), self.dtype)
        self.out = np.empty((3, n), np.float32)
        self.replace([np.arange(size) for size in sizes], swarms)
        self.kernel = _KERNELS[finite, threaded]

    def step(self, dt):
        self.time += dt
        self.kernel(self.kinds, self.clock, self.c, self.time, self.out)

    def replace(self, slots, swarms):
        for start, where, swarm in zip(self.starts, slots, swarms, strict=True):
            clock, c = table(swarm, self.dtype, self.time)
            self.clock[:, start + where], self.c[start + where, : len(c)] = clock, c.T

    def pose(self):
        return self.out
