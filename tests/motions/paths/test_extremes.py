"""Paths and eases at zero, tiny and huge sizes and durations, in `sample` and in the stepped columns."""

import math

import formulas
import numpy as np
import pytest
from playing import assert_angle, assert_near, place, started

from shoal import Bezier, Circle, Cycloid, Ellipse, JumpBy, MoveBy, Polyline, Sine, Spline, cubic_bezier, sample

POINTS = np.array([(0.8, 1.2), (2, -0.4), (2.6, 0.9), (4, 0), (4.5, 0.7), (3, 2)])
ZS = list(POINTS @ [1, 1j])
PATHS = {
    "line": (lambda d, k, **o: MoveBy(d, (3 * k, -4 * k), **o), formulas.line(3 - 4j)),
    "circle": (lambda d, k, **o: Circle(d, (2 * k, -k), 1.3, **o), formulas.circle(2 - 1j, 1.3)),
    "ellipse": (lambda d, k, **o: Ellipse(d, (2 * k, k), **o), formulas.from_zero(formulas.ellipse(2, 1))),
    "sine": (lambda d, k, **o: Sine(d, (4 * k, k), k, 1.25, **o), formulas.sine(4 + 1j, 1, 1.25)),
    "trochoid": (lambda d, k, **o: Cycloid(d, k / 4, 2, 0, (5 * k, 0), **o), formulas.cycloid(0.25, 2, 0, 5)),
    "cubic": (lambda d, k, **o: Bezier(d, *k * POINTS[:3], **o), formulas.bezier(*ZS[:3])),
    "chain": (lambda d, k, **o: Bezier(d, *k * POINTS, **o), formulas.bezier(*ZS)),
    "polygon": (lambda d, k, **o: Polyline(d, k * POINTS, True, **o), formulas.polyline(ZS, True)),
    "spline": (lambda d, k, **o: Spline(d, k * POINTS, **o), formulas.spline(ZS)),
    "centripetal": (lambda d, k, **o: Spline(d, k * POINTS, alpha=0.5, **o), formulas.spline(ZS, alpha=0.5)),
}
US = np.append(np.sort(np.random.default_rng(1).uniform(0.01, 0.99, 12)), 1)
SIZE = 6
"""About the size of each curve when k is 1."""


def every_reading(motion, times):
    """Places and angles at some times: from `sample`, from a stepped group, and from the columns that are drawn."""
    (world, fish, _), read, drawn = started(motion, 9), [], []
    for time in times:
        world.step(time - world.time)
        read.append((place(fish)[0], fish.angle[0]))
        drawn.append((complex(world.column("x")[8], world.column("y")[8]), world.column("angle")[8]))
    sampled = sample(motion, times)
    return [(place(sampled), sampled.angle), *((z, angle.real) for z, angle in map(np.transpose, (read, drawn)))]


@pytest.mark.parametrize("name", PATHS)
@pytest.mark.parametrize("options", [{}, {"even": True}, {"absolute": True}], ids=str)
@pytest.mark.parametrize(("d", "k"), [(1, 0), (1, 1e-9), (1, 1e12), (1e-3, 100), (1e9, 100), (1e9, 1e-6), (1e-3, 1e9)])
def test_a_path_of_any_size_and_duration(name, options, d, k):
    make, curve = PATHS[name]
    if name == "polygon" and "absolute" in options:
        curve = formulas.polyline([*ZS, ZS[0]])
    curve = formulas.evened(curve) if "even" in options else curve
    is_even = "even" in options or name == "polygon"
    for places, angles in every_reading(make(d, k, face=True, **options), d * US):
        assert_near(places, k * curve(US), k * SIZE * (4e-4 if is_even else 4e-6))
        assert_angle(angles, formulas.heading(formulas.tangent(curve, US)) if k else 0, 0.5 if is_even else 0.01)


@pytest.mark.parametrize("name", PATHS)
@pytest.mark.parametrize("d", [0, 1e-12])
def test_a_path_that_takes_no_time_is_at_its_end(name, d):
    make, curve = PATHS[name]
    for places, _ in every_reading(make(d, 100), [1e-6]):
        assert_near(places, 100 * curve(1.0))


@pytest.mark.parametrize("turns", [0, 1e-9, 1e-3, 99_999.25])
def test_any_number_of_turns(turns):
    for motion, curve in [
        (Circle(1, (200, -100), turns), formulas.circle(200 - 100j, turns)),
        (Ellipse(1, (200, 100), turns), formulas.from_zero(formulas.ellipse(200, 100, turns))),
        (Sine(1, (400, 0), 100, turns), formulas.sine(400, 100, turns)),
        (Cycloid(1, 100, turns, by=(400, 0)), formulas.cycloid(100, turns, by=400)),
        (JumpBy(1, (400, 0), 100, math.floor(turns)), formulas.jump(400, 100, math.floor(turns))),
    ]:
        for places, _ in every_reading(motion, US):
            assert_near(places, curve(US))


EASES = {
    **{
        name: (name, formulas.EASES[name])
        for name in ("quint_in", "expo_out", "circ_in_out", "elastic_out", "bounce_in")
    },
    "css": (cubic_bezier(0.7, -0.6, 0.3, 1.6), formulas.cubic_bezier(0.7, -0.6, 0.3, 1.6)),
    "steep": (lambda u: u**40,) * 2,
    "stepped": (lambda u: np.floor(7 * u) / 7,) * 2,
}


@pytest.mark.parametrize("name", EASES)
@pytest.mark.parametrize(("d", "k"), [(1, 0), (1, 1e-9), (1, 1e12), (1e-3, 100), (1e9, 100)])
def test_an_ease_of_any_size_and_duration(name, d, k):
    ease, formula = EASES[name]
    for body in MoveBy(d, (k, 0)), MoveBy(d / 4, (k / 4, 0)) * 4:
        eased = body.eased(ease)
        for motion, expected in (eased, formula(US)), (eased.reversed(), formula(1 - US) - 1):
            for places, _ in every_reading(motion, d * US):
                assert_near(places, k * expected, k * (2e-5 if name == "css" else 4e-6))
