"""Splines, polylines and chained Beziers: repeated points, uneven points, and the way onto an absolute one."""

import formulas
import numpy as np
import pytest
from playing import assert_angle, assert_near, place, played, started

from shoal import Bezier, Polyline, Spline, World, sample

US = np.linspace(0, 1, 301)
POINTS = [(80, 120), (200, -40), (215, -30), (400, 0)]
SQUARE = [(0, 0), (100, 0), (100, 100), (0, 100)]


def offsets(points, start=0):
    return [complex(*point) - start for point in points]


def stepped(motion, times, tangents="exact", **columns):
    """One entity at each time, put there by a step."""
    world = World(tangents=tangents)
    group = world.spawn(len(times), **columns)
    group.do(motion).speed = np.maximum(times, 1e-11)
    world.step(1)
    return group


def test_the_entitys_own_place_as_first_point_adds_no_stretch():
    found = sample(Spline(3, [(50, 0), (150, 0), (250, 0)], absolute=True), 3 * US, x=50).x
    assert np.diff(found).min() > 0
    assert_near(found, 50 + formulas.spline([100, 200])(US).real)


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("alpha", [0, 0.5])
def test_a_point_on_the_one_before_adds_no_stretch(absolute, closed, alpha):
    a, b, c, d = POINTS
    repeated = [(0, 0), a, a, b, (200, -40 + 1e-12), b, c, d, d, *[(1e-14, 0)] * closed]
    path = Spline(1, repeated, closed=closed, alpha=alpha, absolute=absolute)
    for found in sample(path, US), stepped(path, US):
        assert_near(place(found), formulas.spline(offsets(POINTS), 0, closed, alpha)(US))


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("even", [False, True])
def test_members_repeat_different_points(absolute, closed, even):
    a, b, c, d = POINTS
    routes, alphas = [[a, b, c, d], [a, a, b, b], [a, b, b, a], [d, d, d, d], [(0, 0)] * 4], [0, 0.5, 1, 0.3, 0]
    options = {"closed": closed, "absolute": absolute, "even": even, "face": True}
    together = Spline(1, np.swapaxes(routes, 0, 1), alpha=alphas, **options)
    for t in 0.21, 0.83, 1:
        found = played(together, t, n=5)
        alone = [
            played(Spline(1, route, alpha=alpha, **options), t) for route, alpha in zip(routes, alphas, strict=True)
        ]
        assert_near(place(found), [place(one)[0] for one in alone], 0.1 if even else 2e-3)
        assert_angle(found.angle, [one.angle[0] for one in alone], 0.5)


@pytest.mark.parametrize("absolute", [False, True])
def test_a_centripetal_spline_never_goes_back(absolute):
    def least_step(alpha):
        return np.diff(sample(Spline(1, [(300, 0), (310, 0), (600, 0)], alpha=alpha, absolute=absolute), US).x).min()

    assert least_step(0) < 0 < least_step(0.5)


def absolute_paths(start):
    zs, chain = offsets(POINTS, start), [*POINTS, (450, 70), (300, 200)]
    return {
        "spline": (lambda **o: Spline(1, POINTS, 0.2, **o), formulas.spline(zs, 0.2)),
        "centripetal": (lambda **o: Spline(1, POINTS, alpha=0.5, **o), formulas.spline(zs, alpha=0.5)),
        "one point": (lambda **o: Spline(1, POINTS[:1], **o), formulas.spline(zs[:1])),
        "loop": (lambda **o: Spline(1, POINTS, 0.1, True, 1, **o), formulas.spline_loop(zs, 0.1, 1)),
        "polyline": (lambda **o: Polyline(1, POINTS, **o), formulas.polyline(zs)),
        "line": (lambda **o: Polyline(1, POINTS[:1], **o), formulas.polyline(zs[:1])),
        "polygon": (lambda **o: Polyline(1, POINTS, True, **o), formulas.polyline([*zs, zs[0]])),
        "bezier": (lambda **o: Bezier(1, *chain, **o), formulas.bezier(*offsets(chain, start))),
    }


@pytest.mark.parametrize("name", absolute_paths(0))
@pytest.mark.parametrize("start", [-300 + 50j, 70 + 125j], ids=["far", "near"])
@pytest.mark.parametrize("even", [False, True])
def test_an_absolute_path_against_its_formula(name, start, even):
    make, curve = absolute_paths(start)[name]
    us = np.concatenate([[0, 1], np.random.default_rng(0).uniform(0, 1, 200)])
    curve, path = formulas.evened(curve, 100_000) if even else curve, make(absolute=True, face=True, even=even)
    around = [formulas.heading(formulas.tangent(curve, np.clip(us + h, 0, 1))) for h in (-3e-4, 0, 3e-4)]
    clear, at = abs(formulas.wrapped(around[0] - around[2])) < 10, {"x": start.real, "y": start.imag}
    assert clear.mean() > 0.9
    for found in sample(path, us, **at), stepped(path, us, **at), stepped(path, us, "finite", **at):
        assert_near(place(found), start + curve(us), 0.1 if even else 3e-3)
        assert_angle(found.angle[clear], around[1][clear], 0.5 if even else 0.01)


def test_a_closed_absolute_polyline_goes_to_its_loop_once():
    patrol, lap = (
        Polyline(None, SQUARE, closed=True, absolute=True, speed=100),
        formulas.polyline([100, 100 + 100j, 100j], True),
    )
    for motion in patrol.forever(), patrol * 5:
        world, fish, _ = started(motion, x=500)
        for _ in range(80):
            world.step(0.3)
            t = world.time
            assert_near(place(fish), 500 - 100 * t if t < 5 else lap((t - 5) % 4 / 4), 0.1)


@pytest.mark.parametrize("kind", [Polyline, Spline])
def test_later_laps_of_a_closed_absolute_path_are_the_loop_alone(kind):
    patrol, lap = kind(2, SQUARE, closed=True, absolute=True), sample(kind(2, SQUARE[1:], closed=True), 2 * US)
    for motion, laps in (patrol * 3, 2), (patrol.forever(), 1), (patrol.forever(), 500):
        for found in sample(motion, 2 * (laps + US), x=500), stepped(motion, 2 * (laps + US), x=500):
            assert_near(place(found), place(lap), 0.05)
    assert place(played(patrol, 2, x=500)) == 0
    assert_near(place(played(patrol.yoyo(), 4, x=500)), 500)
