"""The column names that are more than one plain number."""

from typing import Any

from shoal.motions.values import checks

PAIRS = {"position": ("x", "y"), "velocity": ("vx", "vy"), "acceleration": ("ax", "ay")}
"""Names that stand for two neighbouring columns, and are read and written as points."""
COMPOUND = {"scale": ("scale_x", "scale_y"), "color": ("red", "green", "blue"), **PAIRS}
"""Names that stand for several columns."""
BOOLEANS = "visible", "flip_x", "flip_y"


def split(name: str, value: Any) -> dict[str, Any]:
    """The value for each plain column that a name stands for. The caller checks each."""
    if name not in COMPOUND:
        return {name: value}
    read = {"color": checks.channels, "scale": checks.axes}.get(name, checks.coordinates)
    return dict(zip(COMPOUND[name], read(name, value), strict=True))
