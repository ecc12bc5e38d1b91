"""The columns that every world has, and where added ones go."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from shoal.kernels.limits import LARGEST
from shoal.kernels.storage import records
from shoal.motions.values.columns import BOOLEANS, COMPOUND

MAX_ADDED_COLUMNS = 54


class ColumnSpec(NamedTuple):
    """A column's place among the kernels' columns, its default, and the range it is clamped to."""

    place: int
    default: float
    low: float = -LARGEST
    high: float = LARGEST


BUILT_IN = {
    "x": ColumnSpec(2 * records.POSITION, 0),
    "y": ColumnSpec(2 * records.POSITION + 1, 0),
    "angle": ColumnSpec(2 * records.ANGLE, 0),
    "scale_x": ColumnSpec(2 * records.SCALE, 1),
    "scale_y": ColumnSpec(2 * records.SCALE + 1, 1),
    "alpha": ColumnSpec(2 * records.ALPHA, 255, 0, 255),
    "red": ColumnSpec(2 * records.RED_GREEN, 255, 0, 255),
    "green": ColumnSpec(2 * records.RED_GREEN + 1, 255, 0, 255),
    "blue": ColumnSpec(2 * records.BLUE, 255, 0, 255),
    "visible": ColumnSpec(2 * records.VISIBLE, 1, 0, 1),
    "forward": ColumnSpec(2 * records.FORWARD, 0),
    "radius": ColumnSpec(2 * records.SHAPE, 0, 0),
    "length": ColumnSpec(2 * records.SHAPE + 1, 0, 0),
    "flip_x": ColumnSpec(2 * records.FLIP, 0, 0, 1),
    "flip_y": ColumnSpec(2 * records.FLIP + 1, 0, 0, 1),
    "vx": ColumnSpec(2 * records.VELOCITY, 0),
    "vy": ColumnSpec(2 * records.VELOCITY + 1, 0),
    "ax": ColumnSpec(2 * records.ACCELERATION, 0),
    "ay": ColumnSpec(2 * records.ACCELERATION + 1, 0),
    "drag": ColumnSpec(2 * records.DRAG, 0, 0),
}


def as_read(name: str, table: NDArray[Any]) -> NDArray[Any]:
    """What a name reads as, given a row of its columns' numbers for each entity."""
    if name in COMPOUND and name != "scale":
        return table
    return table[:, 0] >= 0.5 if name in BOOLEANS else table[:, 0]


def added_column(index: int, default: float) -> ColumnSpec:
    """The spec of a world's so-manyth added column. Each has a channel to itself for as long as there are any."""
    axis, channel = divmod(index, records.CHANNELS - records.FIRST_ADDED)
    return ColumnSpec(2 * (records.FIRST_ADDED + channel) + axis, default)
