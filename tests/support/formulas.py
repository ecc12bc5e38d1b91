"""Float64 formulas for the curves and eases. Points are complex numbers, and u may be an array."""

import numpy as np
from numpy import cos, exp, pi, sin, sqrt
from scipy.integrate import quad
from scipy.optimize import brentq

TAU = 2 * pi


def line(by):
    return lambda u: by * u


def circle(center, turns=1):
    return lambda u: center - center * exp(1j * TAU * turns * u)


def ellipse(a, b, turns=1, phase=0, tilt=0):
    """Round the origin, so that it does not start at zero."""
    turn = exp(-1j * np.radians(tilt))
    return lambda u: turn * (a * cos(TAU * (phase + turns * u)) + 1j * b * sin(TAU * (phase + turns * u)))


def sine(by, amplitude, waves=1):
    left = 1j * by / abs(by) if by else 1j
    return lambda u: by * u + left * amplitude * sin(TAU * waves * u)


def cycloid(radius, rolls=1, phase=0, by=None):
    by = TAU * radius * rolls if by is None else by
    return from_zero(lambda u: by * u - 1j * radius * exp(-1j * TAU * (phase + rolls * u)))


def jump(by, height, jumps=1):
    return lambda u: by * u + 4j * height * (u * jumps % 1) * (1 - u * jumps % 1)


def cubics(pieces):
    """Cubic Beziers that share the time equally."""
    pieces = np.array(pieces, complex)

    def point(u):
        k = np.clip(np.floor(u * len(pieces)), 0, len(pieces) - 1).astype(int)
        t, (a, b, c, d) = u * len(pieces) - k, pieces[k].T
        return (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d

    return point


def bezier(*points):
    if len(points) == 2:
        return lambda u: 2 * (1 - u) * u * points[0] + u**2 * points[1]
    chain = [0, *points]
    return cubics([chain[i : i + 4] for i in range(0, len(points), 3)])


def _catmull_rom(a, b, c, d, tension, alpha):
    """The Bezier from b to c, by Barry and Goldman's tangents. An end repeats its point, a step of the knots away."""
    t1 = abs(c - b) ** alpha
    t0, t2 = (abs(chord) ** alpha if chord else t1 for chord in (b - a, d - c))
    leaving = (b - a) / t0 - (c - a) / (t0 + t1) + (c - b) / t1
    arriving = (c - b) / t1 - (d - b) / (t1 + t2) + (d - c) / t2
    return b, b + (1 - tension) * t1 * leaving / 3, c - (1 - tension) * t1 * arriving / 3, c


def _spline_pieces(points, tension, closed, alpha):
    p = [z for i, z in enumerate(points) if i == 0 or abs(z - points[i - 1]) > 1e-5 * abs(points[-1] - points[-2])]
    p = [p[-1], *p, p[0], p[1]] if closed else [p[0], *p, p[-1]]
    return [_catmull_rom(*four, tension, alpha) for four in zip(p, p[1:], p[2:], p[3:], strict=False)]


def spline(points, tension=0, closed=False, alpha=0):
    """A cardinal spline from 0. An open one repeats its end points."""
    return cubics(_spline_pieces([0, *points], tension, closed, alpha))


def spline_loop(points, tension=0, alpha=0):
    """From 0 onto a closed spline, without a change of velocity, and once round it."""
    pieces = _spline_pieces(points, tension, True, alpha)
    first, handle, _, second = pieces[0]
    lead, loop = min(abs(first) / abs(second - first), 1), cubics(pieces)
    if lead < 1e-5:
        return loop
    way = cubics([(0, (1 - tension) * first / 6, first - lead * (handle - first), first)])

    def point(u):
        gone = u * (lead + len(pieces))
        return np.where(gone < lead, way(gone / lead), loop((gone - lead) / len(pieces)))[()]

    return point


def polyline(points, closed=False):
    corners = np.array([0, *points, *[0] * closed], complex)
    gone = np.cumsum([0, *abs(np.diff(corners))])
    return lambda u: np.interp(u * gone[-1], gone, corners)


def from_zero(curve):
    return lambda u: curve(u) - curve(0.0)


def evened(curve, chords=24_000, margin=0):
    """The same curve at constant speed, from a fine table of chords that goes `margin` past each end."""
    grid = np.linspace(-margin, 1 + margin, chords * (1 + 2 * margin) + 1)
    gone = np.concatenate([[0], np.cumsum(abs(np.diff(curve(grid))))])
    first, last = np.interp([0, 1], grid, gone)
    return lambda u: curve(np.interp(first + u * (last - first), gone, grid))


def tangent(curve, u, h=1e-6):
    """A second-order difference that looks ahead, or, at the end, behind."""
    h = np.where(u + 2 * h > 1, -h, h)
    return (4 * curve(u + h) - curve(u + 2 * h) - 3 * curve(u)) / (2 * h)


def length(curve, pieces=24):
    """Arc length by SciPy's quadrature."""
    edges = np.linspace(0, 1, pieces + 1)

    def speed(u):
        return abs(curve(u + 1e-7) - curve(u - 1e-7)) / 2e-7

    return sum(quad(speed, edges[i], edges[i + 1], epsabs=1e-5, epsrel=1e-7)[0] for i in range(pieces))


def straight_on(curve):
    """A curve that goes on along its end tangents outside 0..1."""

    def point(u):
        end = np.clip(u, 0.0, 1.0)
        return curve(end) if np.all(u == end) else curve(end) + (u - end) * tangent(curve, end, 1e-5)

    return point


def wrapped(degrees):
    return (degrees + 180) % 360 - 180


def heading(velocity):
    """Clockwise degrees from +x."""
    return wrapped(-np.degrees(np.angle(velocity)))


def _bounce_out(u):
    arcs = [(0, 0), (1.5, 0.75), (2.25, 0.9375), (2.625, 0.984375)]
    return np.min([7.5625 * (u - middle / 2.75) ** 2 + floor for middle, floor in arcs], axis=0)


def _rescaled(f):
    return lambda u: (f(u) - f(0.0)) / (f(1.0) - f(0.0))


def _elastic(period):
    return _rescaled(lambda u: 2 ** (10 * (u - 1)) * cos(TAU * (u - 1) / period))


def _back(s):
    return lambda u: u * u * ((s + 1) * u - s)


_INS = {
    "quad": lambda u: u**2,
    "cubic": lambda u: u**3,
    "quart": lambda u: u**4,
    "quint": lambda u: u**5,
    "sine": lambda u: 1 - cos(u * pi / 2),
    "circ": lambda u: 1 - sqrt(abs(1 - u * u)),
    "expo": _rescaled(lambda u: 2 ** (10 * (u - 1))),
    "elastic": _elastic(0.3),
    "back": _back(1.70158),
    "bounce": lambda u: 1 - _bounce_out(1 - u),
}
_HALVES = {**_INS, "elastic": _elastic(0.45), "back": _back(1.70158 * 1.525)}


def _out(f):
    return lambda u: 1 - f(1 - u)


def _in_out(f):
    return lambda u: np.where(u < 0.5, f(2 * u) / 2, 1 - f(2 - 2 * u) / 2)


EASES = {
    "linear": lambda u: u,
    **{f"{family}_in": f for family, f in _INS.items()},
    **{f"{family}_out": _out(f) for family, f in _INS.items()},
    **{f"{family}_in_out": _in_out(f) for family, f in _HALVES.items()},
}


def cubic_bezier(x1, y1, x2, y2):
    curve = bezier(complex(x1, y1), complex(x2, y2), 1 + 1j)
    points = curve(np.linspace(0, 1, 200_001))
    return lambda u: np.interp(u, points.real, points.imag)


def first_crossing(ease, level):
    """When an ease first reaches a level. The ends are its own."""
    if not 1e-9 < level < 1 - 1e-9:
        return float(level > 0.5)
    grid = np.linspace(0, 1, 4001)
    after = np.argmax(ease(grid) >= level)
    return brentq(lambda u: ease(u) - level, grid[after - 1], grid[after], xtol=1e-14)
