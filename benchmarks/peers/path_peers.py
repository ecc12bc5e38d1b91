"""The best NumPy versions of closed paths that users write. `clock` is as in `peers.tables`."""

import numpy as np

from peers.formulas import TO_HEADING
from peers.with_numpy import blocks, store


class _Blocked:
    def __init__(self, clock, columns):
        self.time, self.out = 0.0, np.empty((3, clock.shape[1]), np.float32)
        arrays = clock, np.array(columns, np.float32), self.out
        self.blocks = [[tuple(array[:, block]) for array in arrays] for block in blocks(clock.shape[1])]

    def pose(self):
        return self.out


class FormulaPeer(_Blocked):
    """Evaluates `pose(u, *columns)`, which gives x, y and the exact tangent, in float32."""

    def __init__(self, clock, columns, pose):
        super().__init__(clock, columns)
        self.formula = pose

    def step(self, dt):
        self.time += dt
        for clock, columns, out in self.blocks:
            gone = clock[0] * self.time + clock[1]
            store(out, *self.formula((gone - np.floor(gone)).astype(np.float32), *columns))


class TablePeer(_Blocked):
    """Interpolates position and heading in a table, which beats any formula when all share one path.

    `points` and `tangents` are complex, at equal times from the start of a lap to its end.
    """

    def __init__(self, clock, x, y, points, tangents):
        super().__init__(clock, (x, y))
        points, heading = points - points[0], np.angle(tangents) * TO_HEADING
        values = np.column_stack([points.real, points.imag, heading])
        slopes = np.diff(np.unwrap(values[:, 2], period=360)), np.diff(points)
        self.table = np.column_stack([values[:-1], slopes[1].real, slopes[1].imag, slopes[0]]).astype(np.float32)

    def step(self, dt):
        self.time += dt
        for clock, (x, y), out in self.blocks:
            gone = clock[0] * self.time + clock[1]
            place = (gone - np.floor(gone)) * len(self.table)
            index = place.astype(np.intp)
            share, row = (place - index).astype(np.float32), self.table.take(index, axis=0).T
            np.add(row[0] + row[3] * share, x, out=out[0])
            np.add(row[1] + row[4] * share, y, out=out[1])
            np.add(row[2], row[5] * share, out=out[2])
