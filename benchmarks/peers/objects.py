"""What the engines with an object for each entity share. It needs only the standard library."""

from math import atan2

from peers.formulas import POSES, TO_HEADING


def pose_at(kind, c, gone):
    """x, y and heading after `gone` laps, a fraction included."""
    laps, u = divmod(gone, 1.0)
    x, y, dx, dy = POSES[kind](c, laps, u)
    return x, y, atan2(dy, dx) * TO_HEADING
