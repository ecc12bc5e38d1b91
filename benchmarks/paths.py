"""Users' own paths, each against a built-in curve (the five-curve mix) and against its best NumPy version."""

import math
from functools import partial
from time import perf_counter

import numpy as np
from harness import at_most, count, in_new_process, lead, main, race
from peers.arrays import check_steps, race_steps
from peers.path_peers import FormulaPeer, TablePeer
from worlds import cost

from shoal import Spline, Svg, Trace, World
from shoal.workload import DT, five_curves, populated

N = 100_000
TAU = math.tau


def eight(u, a=150.0, b=80.0):
    return a * math.sin(TAU * u), b * math.sin(2 * TAU * u)


def eight_tangent(u, a=150.0, b=80.0):
    return TAU * a * math.cos(TAU * u), 2 * TAU * b * math.cos(2 * TAU * u)


def eight_pose(u, x, y, a, b):
    sin, cos = np.sin(TAU * u), np.cos(TAU * u)
    return x + a * sin, y + 2 * b * sin * cos, a * cos, b * (2 - 4 * sin * sin)


def _flower(turn):
    return (300 + 60 * np.cos(7 * TAU * turn)) * np.exp(1j * TAU * turn)


KNOTS = _flower(np.arange(50) / 50) - _flower(0)
SPLINE_POINTS = np.column_stack([KNOTS.real, KNOTS.imag])[1:].tolist()
OUTLINE = np.array(
    [
        [0, 90j, 150 + 200j, 300 + 100j],
        [300 + 100j, 450, 600 + 150j, 600 - 50j],
        [600 - 50j, 600 - 250j, -180j, 0],
    ]
)
SVG_DATA = "M0 0" + "".join("C" + " ".join(f"{p.real:g} {-p.imag:g}" for p in piece[1:]) for piece in OUTLINE)


def _cubics(controls, each):
    """Complex points and tangents along a closed chain of Beziers, `each` to a piece."""
    t = np.arange(each) / each
    p0, p1, p2, p3 = controls.T[..., None]
    points = (1 - t) ** 3 * p0 + 3 * (1 - t) * t * ((1 - t) * p1 + t * p2) + t**3 * p3
    tangents = (1 - t) ** 2 * (p1 - p0) + 2 * (1 - t) * t * (p2 - p1) + t**2 * (p3 - p2)
    return np.append(points, points[0, 0]), np.append(tangents, tangents[0, 0])


class Crowd:
    """n entities with their own starts, durations and phases."""

    def __init__(self, n):
        self.x, self.y, self.duration, phase, self.a, self.b = (
            np.random.default_rng(0).uniform((0, 0, 2, 0, 100, 50), (1280, 720, 6, 1, 200, 100), (n, 6)).T.copy()
        )
        self.elapsed, self.clock = phase * self.duration, np.array([1 / self.duration, phase])

    def doing(self, path):
        group = World().spawn(len(self.x), x=self.x, y=self.y)
        group.do(path.forever(), elapsed=self.elapsed)
        return group

    def tabled(self, points, tangents):
        return TablePeer(self.clock, self.x, self.y, points, tangents)


def shared_trace(crowd):
    x, y, dx, dy = eight_pose(np.linspace(0, 1, 4097), 0, 0, 150, 80)
    return crowd.doing(Trace(crowd.duration, eight, face=True)), crowd.tabled(x + 1j * y, dx + 1j * dy), {}


def own_trace(crowd, tangent=None):
    path = Trace(crowd.duration, eight, tangent, a=crowd.a, b=crowd.b, face=True)
    return crowd.doing(path), FormulaPeer(crowd.clock, (crowd.x, crowd.y, crowd.a, crowd.b), eight_pose), {}


def closed_spline(crowd):
    before, end, after = (np.roll(KNOTS, shift) for shift in (1, -1, -2))
    controls = np.column_stack([KNOTS, KNOTS + (end - before) / 6, end - (after - KNOTS) / 6, end])
    path = Spline(crowd.duration, SPLINE_POINTS, closed=True, face=True)
    return crowd.doing(path), crowd.tabled(*_cubics(controls, 128)), {}


def even_svg(crowd):
    points, tangents = _cubics(OUTLINE, 20_000)
    along = np.append(0, np.cumsum(abs(np.diff(points))))
    marks = np.linspace(0, along[-1], 1025)
    peer = crowd.tabled(np.interp(marks, along, points), np.interp(marks, along, tangents / abs(tangents)))
    return (
        crowd.doing(Svg(crowd.duration, SVG_DATA, face=True)),
        peer,
        {"distance": 1e-4 * along[-1], "degrees": 0.5},
    )


def cornered_svg(crowd):
    """A rectangle. NumPy's table blurs the heading at a corner, so only positions are held equal."""
    corners = np.array([0, 384, 384 + 128j, 128j, 0])
    points = np.interp(np.arange(1025), [0, 384, 512, 896, 1024], corners)
    peer = crowd.tabled(points, np.append(np.diff(points), -1j))
    return crowd.doing(Svg(crowd.duration, "M0 0H384V-128H0Z", face=True)), peer, {"distance": 0.1, "degrees": 90.5}


def _compare(measure, build, options):
    n = options.one(N)
    group, peer, tolerances = build(Crowd(n))
    check_steps(group, {"NumPy": peer}, **tolerances)
    yield cost(f"{measure}: cost in built-in curves", group.world, 3, options.seconds / 2)
    yield lead(f"{measure}: against NumPy", race_steps(group.world, {"NumPy": peer}, options.seconds / 2), 3, n)


def trace(options):
    """A user's `Trace`. NumPy is given the exact tangent throughout."""
    yield from _compare("one shape", shared_trace, options)
    yield from _compare("own parameters", own_trace, options)
    yield from _compare("own, with tangent", partial(own_trace, tangent=eight_tangent), options)


def spline(options):
    """A 50-point spline."""
    return _compare("closed", closed_spline, options)


def svg(options):
    """An SVG path at constant speed."""
    yield from _compare("three cubics", even_svg, options)
    yield from _compare("with corners", cornered_svg, options)


def _time_first_trace(build, n):
    crowd, _ = Crowd(n), World()
    start = perf_counter()
    build(crowd)[0].world.step(DT)
    return perf_counter() - start


def new_trace(options):
    """From a process's first `Trace` to the end of its first step."""
    for measure, build in ("one shape", shared_trace), ("own parameters", own_trace):
        yield at_most(measure, in_new_process(_time_first_trace, build, options.one(N)), 2, unit=" s")


def within(options):
    """`within`, against the NumPy one-liner on float32 columns."""
    n = options.one(N)
    world = populated(five_curves(n))
    x, y = world.column("x"), world.column("y")
    for radius in 60, 400:

        def one_liner(r=radius):
            return np.flatnonzero((x - 640) ** 2 + (y - 360) ** 2 <= r * r)

        query = partial(world.within, 640, 360, radius)
        disputed = np.setxor1d(query().rows, one_liner())
        np.testing.assert_allclose(np.hypot(x[disputed] - 640, y[disputed] - 360), radius, rtol=1e-6)
        times = race({"Shoal": query, "NumPy": one_liner}, options.seconds / 2)
        yield lead(f"{count(n)}, {len(query()) / n:.0%} inside", times, 2, n)


if __name__ == "__main__":
    main(trace, spline, svg, new_trace, within)
