"""The five curves as every peer evaluates them, on floats or on arrays.

Each takes the coefficients `c` from `peers.tables`, the whole `laps` done, the progress `u` through this
one, and the peer's own `sin` and `cos`. A `_point` gives x and y. A `_pose` adds the exact tangent.
"""

from math import cos, sin


def circle_point(c, laps, u, sin=sin, cos=cos):
    phase = c[3] + c[4] * u
    return c[0] + c[2] * cos(phase), c[1] + c[2] * sin(phase)


def circle_pose(c, laps, u, sin=sin, cos=cos):
    phase = c[3] + c[4] * u
    x, y = c[2] * cos(phase), c[2] * sin(phase)
    return c[0] + x, c[1] + y, -c[4] * y, c[4] * x


def ellipse_point(c, laps, u, sin=sin, cos=cos):
    phase = c[6] * u
    s, k = sin(phase), cos(phase)
    return c[0] + c[2] * k + c[4] * s, c[1] + c[3] * k + c[5] * s


def ellipse_pose(c, laps, u, sin=sin, cos=cos):
    phase = c[6] * u
    s, k = sin(phase), cos(phase)
    return c[0] + c[2] * k + c[4] * s, c[1] + c[3] * k + c[5] * s, c[4] * k - c[2] * s, c[5] * k - c[3] * s


def sine_point(c, laps, u, sin=sin, cos=cos):
    s, gone = sin(c[6] * u), laps + u
    return c[0] + c[2] * gone + c[4] * s, c[1] + c[3] * gone + c[5] * s


def sine_pose(c, laps, u, sin=sin, cos=cos):
    phase, gone = c[6] * u, laps + u
    s, k = sin(phase), c[6] * cos(phase)
    return c[0] + c[2] * gone + c[4] * s, c[1] + c[3] * gone + c[5] * s, c[2] + c[4] * k, c[3] + c[5] * k


def bezier_point(c, laps, u, sin=sin, cos=cos):
    return (
        c[0] + c[2] * laps + u * (c[4] + u * (c[6] + u * c[8])),
        c[1] + c[3] * laps + u * (c[5] + u * (c[7] + u * c[9])),
    )


def bezier_pose(c, laps, u, sin=sin, cos=cos):
    cubic_x, cubic_y = u * c[8], u * c[9]
    inner_x, inner_y = c[6] + cubic_x, c[7] + cubic_y
    outer_x, outer_y = c[4] + u * inner_x, c[5] + u * inner_y
    return (
        c[0] + c[2] * laps + u * outer_x,
        c[1] + c[3] * laps + u * outer_y,
        outer_x + u * (inner_x + cubic_x),
        outer_y + u * (inner_y + cubic_y),
    )


def cycloid_point(c, laps, u, sin=sin, cos=cos):
    phase, gone = c[5] + c[6] * u, laps + u
    return c[0] + c[2] * gone - c[4] * sin(phase), c[1] + c[3] * gone - c[4] * cos(phase)


def cycloid_pose(c, laps, u, sin=sin, cos=cos):
    phase, gone = c[5] + c[6] * u, laps + u
    s, k = c[4] * sin(phase), c[4] * cos(phase)
    return c[0] + c[2] * gone - s, c[1] + c[3] * gone - k, c[2] - c[6] * k, c[3] + c[6] * s


POINTS = circle_point, ellipse_point, sine_point, bezier_point, cycloid_point
POSES = circle_pose, ellipse_pose, sine_pose, bezier_pose, cycloid_pose

TO_HEADING = -57.29577951308232
"""From anticlockwise radians to clockwise degrees."""

STEP = 1e-5
"""Half the width of a central difference. It needs float64; the two points' mean is the position."""
