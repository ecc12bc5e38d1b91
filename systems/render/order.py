"""Which of a world's rows are drawn, and in what order."""

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import World

Rows = NDArray[np.int64]


def tagged_rows(world: World, tag: str) -> Rows:
    """The rows that have a tag, lowest first."""
    has_tag = np.zeros(len(world.column("x")), bool)
    has_tag[world.tagged(tag).rows] = True
    return np.flatnonzero(has_tag)


def _by_z(rows: Rows, z: NDArray[np.float32]) -> Rows:
    """Sorting each z's bits together with its row is several times as fast as a stable `argsort`."""
    bits = (z[rows] + np.float32(0)).view(np.int32)  # the sum makes -0 into 0
    rising = bits ^ (bits >> 31 & 0x7FFFFFFF)
    return np.sort(rising.astype(np.int64) << 32 | rows) & 0xFFFFFFFF


def drawing_order(rows: Rows | None, layers: NDArray[np.int16] | None, z: NDArray[np.float32] | None) -> Rows | None:
    """Some rows by layer, then z, then row. None, given or returned, means every row as it comes."""
    if z is not None:
        rows = _by_z(np.arange(len(z)) if rows is None else rows, z)
    if layers is not None:
        rows = np.argsort(layers, kind="stable") if rows is None else rows[np.argsort(layers[rows], kind="stable")]
    return rows
