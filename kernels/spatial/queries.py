"""Searches over all rows."""

from shoal.kernels.jit.compiler import entry
from shoal.kernels.jit.simd import WIDTH, as_bits
from shoal.kernels.jit.structs import Array, f32, floats, i64
from shoal.kernels.jit.tracing import traced
from shoal.kernels.world import Cursor


@traced
def _inside(xs: Array[f32], ys: Array[f32], x: float, y: float, limit: float) -> int:
    """A bit for each of WIDTH points that is within a squared distance of (x, y)."""
    dx, dy = xs.shifted(width=WIDTH)[0] - x, ys.shifted(width=WIDTH)[0] - y
    return as_bits(dx * dx + dy * dy <= limit)  # type: ignore[return-value]


@entry
def within(c: Cursor, x: float, y: float, radius: float, found: Array[i64]) -> int:
    """Fill `found` with the ids in a circle, by row. Gives their count, negated if they are not in order."""
    xs, ys, ids, top = c.store.columns[0].values, c.store.columns[1].values, c.store.ids, c.state.rows.top
    count = 0
    for first in range(0, top, WIDTH):
        inside = _inside(floats(xs, 4 * first), floats(ys, 4 * first), x, y, radius * radius)
        if inside:
            if top - first < WIDTH:
                inside &= (1 << top - first) - 1
            for lane in range(WIDTH):
                found[count] = ids[first + lane]
                count += inside >> lane & 1
    disorder = 0
    for i in range(1, count):
        disorder |= found[i] - found[i - 1]
    return -count if disorder < 0 else count
