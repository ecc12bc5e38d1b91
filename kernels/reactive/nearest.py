"""The nearest member of a tag, by the positions that were last seen."""

from shoal.kernels.jit.compiler import kernel
from shoal.kernels.math.elementary import INF
from shoal.kernels.storage.records import FIRST_TAGS, NO_ROW
from shoal.kernels.storage.sight import seen_at
from shoal.kernels.world import Cursor


@kernel
def nearest_with_tag(c: Cursor, tag: int, x: float, y: float) -> int:
    """The row of the living entity with a tag, other than the cursor's, that is nearest a point; or NO_ROW.

    Of two that are equally near, the older is taken.
    """
    words, ids, best, least = c.store.words[FIRST_TAGS + (tag >> 6)].values, c.store.ids, NO_ROW, INF
    for row in range(c.state.rows.top):
        if words[row] >> (tag & 63) & 1 and ids[row] and row != c.row:
            dx, dy = seen_at(c, row).x - x, seen_at(c, row).y - y
            square = dx * dx + dy * dy
            if square < least or (square == least and best != NO_ROW and ids[row] < ids[best]):
                best, least = row, square
    return best
