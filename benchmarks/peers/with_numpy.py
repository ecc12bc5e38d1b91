"""NumPy: grouped by kind, in blocks whose temporaries stay in cache, into preallocated outputs."""

import numpy as np

from peers.formulas import POINTS, POSES, STEP, TO_HEADING
from peers.tables import table

BLOCK = 8192


def blocks(n):
    return [slice(start, start + BLOCK) for start in range(0, n, BLOCK)]


def progress(xp, clock, time, dtype):
    """Whole laps and the fraction of this one. Time is float64, or an hour's play would be visibly off."""
    gone = clock[0] * time + clock[1]
    laps = xp.floor(gone)
    return laps.astype(dtype, copy=False), (gone - laps).astype(dtype, copy=False)


def evaluate(xp, kind, clock, c, time, dtype):
    """x, y and a float32 tangent, with `xp` as the array library. float64 means finite differences."""
    laps, u = progress(xp, clock, time, dtype)
    if dtype is np.float32:
        return POSES[kind](c, laps, u, xp.sin, xp.cos)
    (x0, y0), (x1, y1) = (POINTS[kind](c, laps, u + side, xp.sin, xp.cos) for side in (-STEP, STEP))
    return (x0 + x1) * 0.5, (y0 + y1) * 0.5, (x1 - x0).astype(np.float32), (y1 - y0).astype(np.float32)


def store(out, x, y, dx, dy):
    out[0][:], out[1][:] = x, y
    np.multiply(np.arctan2(dy, dx, out=out[2]), TO_HEADING, out=out[2])


class NumpyPeer:
    def __init__(self, swarms, finite=False):
        self.time, self.dtype = 0.0, np.float64 if finite else np.float32
        self.tables = [table(swarm, self.dtype) for swarm in swarms]
        self.outputs = [np.empty((3, len(swarm)), np.float32) for swarm in swarms]
        self.blocks = [
            (kind, *(tuple(array[:, block]) for array in (clock, c, out)))
            for kind, ((clock, c), out) in enumerate(zip(self.tables, self.outputs, strict=True))
            for block in blocks(out.shape[1])
        ]

    def step(self, dt):
        self.time += dt
        for kind, clock, c, out in self.blocks:
            store(out, *evaluate(np, kind, clock, c, self.time, self.dtype))

    def replace(self, slots, swarms):
        """Put new entities in these slots of each kind."""
        for (clock, c), where, swarm in zip(self.tables, slots, swarms, strict=True):
            clock[:, where], c[:, where] = table(swarm, self.dtype, self.time)

    def pose(self):
        return np.hstack(self.outputs)
