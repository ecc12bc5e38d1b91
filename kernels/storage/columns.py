"""One row's values and bases."""

from shoal.kernels.jit.compiler import inline
from shoal.kernels.math.elementary import wrapped
from shoal.kernels.storage.records import ANGLE, Column
from shoal.kernels.world import Cursor

MANY_DEGREES = 16384.0
"""From this size up, an angle is shown less its whole turns, for which float32 would have no digits to spare."""


@inline
def bases_of(c: Cursor, channel: int) -> tuple[float, float]:
    """The cursor's entity's bases on a channel. An axis that the channel does not have gives 0."""
    columns = c.store.columns[2 * channel]
    return columns.bases[c.row], columns[1].bases[c.row] if columns[1].bases else 0.0


@inline
def displayed(c: Cursor, channel: int, value: float) -> float:
    """The number that stands for a value where it has to fit in float32."""
    if channel != ANGLE or abs(value) < MANY_DEGREES:
        return value
    c.state.has_reduced_angles = 1
    return wrapped(value)


@inline
def mark_changed(column: Column) -> None:
    """Tell renderers that a column has been written. Threads share the flag, so it is seldom written itself."""
    if not column.changed:
        column.changed = 1


@inline
def show(c: Cursor, index: int, value: float) -> None:
    """Show a value in one of the cursor's entity's columns."""
    column = c.store.columns[index]
    column.values[c.row] = displayed(c, index >> 1, value)
    mark_changed(column)
