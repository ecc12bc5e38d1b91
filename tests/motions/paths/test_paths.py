"""Users' paths, speeds, lanes and maps against closed forms."""

import functools
import math

import formulas
import numpy as np
import pytest
from numba.core import event
from playing import assert_angle, assert_near, place, played, started
from scipy.special import ellipe, j0

from shoal import (
    Bezier,
    Circle,
    Cycloid,
    Ellipse,
    Formula,
    MoveBy,
    MoveTo,
    Polyline,
    RotateBy,
    RotateTo,
    Shake,
    Sine,
    Spline,
    Svg,
    Trace,
    World,
    named_path,
    register_path,
    sample,
)

US = np.linspace(0, 1, 41)
SIZES = np.linspace(20, 200, 11)


def with_math(u, k=50.0):
    return k * math.cos(math.tau * u), k * math.sqrt(1 + u) + math.atan2(u, 1)


def with_numpy(u, k=50.0):
    return np.array([k * np.tanh(3 * u), k * np.exp(-u) * np.sin(9 * u)])


def with_branches(u, k=50.0):
    if u < 0.3:
        return k * u, 0
    return k * u, min(k * (u - 0.3), 20) + sum(u**n - 0.3**n for n in range(3))


def with_scipy(u, k=50.0):
    return k * u, k * float(j0(9 * u))


@pytest.mark.parametrize("f", [with_math, with_numpy, with_branches, with_scipy])
@pytest.mark.parametrize("k", [80.0, SIZES], ids=["shared", "per entity"])
@pytest.mark.parametrize("absolute", [False, True])
def test_a_trace_follows_its_function(f, k, absolute):
    world, fish, _ = started(Trace(1, f, k=k, absolute=absolute, face=True), len(SIZES), x=5)

    def curve(u):
        return np.array([complex(*f(float(u), size)) for size in np.broadcast_to(k, len(SIZES))])

    for _ in range(7):
        world.step(0.13)
        assert_near(place(fish), curve(world.time) + (0 if absolute else 5 - curve(0)), 4e-4)
        assert_angle(fish.angle, formulas.heading(formulas.tangent(curve, world.time)))


@pytest.mark.parametrize("k", [1.0, np.ones(3)], ids=["shared", "per entity"])
@pytest.mark.parametrize(("tangents", "angle"), [("exact", -90), ("finite", 0)])
def test_a_given_derivative_is_used_unless_the_world_wants_differences(k, tangents, angle):
    misleading = Trace(1, lambda u, k: (k * u, 0), lambda u, k: (0, k), k=k, face=True)
    world, fish, _ = started(misleading, 3, World(tangents=tangents))
    world.step(0.5)
    assert_angle(fish.angle, angle)


def test_starting_the_same_function_again_compiles_nothing():
    played(Trace(1, with_math, k=SIZES), 0.5, n=len(SIZES))
    with event.install_recorder("numba:run_pass") as compiles:
        fish = played(Trace(2, with_math, k=[3, 4]), 1, n=2)
    assert not compiles.buffer
    assert_near(fish.x, [-6, -8])


def test_a_change_to_what_a_function_closes_over_is_seen():
    def f(u, k):
        return k * reach * u, 0

    for reach in 10, 20:
        assert_near(sample(Trace(1, f, k=[1, 2]), 1).x, [reach, 2 * reach])


@pytest.mark.parametrize("k", [1.0, np.ones(3)], ids=["shared", "per entity"])
def test_an_exception_in_a_trace_names_it_and_leaves_the_world_sound(k):
    def fragile(u, k):
        return k * 100 * u, [0][int(u * 1.99)]

    world, fish, _ = started(Trace(1, fragile, k=k), 3)
    _, other, _ = started(MoveBy(1, (100, 0)), world=world)
    world.step(0.25)
    with pytest.raises(ValueError, match="fragile"):
        world.step(0.5)
    world.step(0.125)
    assert_near(other.x, 87.5)
    assert (abs(fish.x - 38) < 13.1).all()


def test_a_formula_with_parameters():
    found = sample(Formula(1, "k*cos(tau*t)", "-t^2*k + max(t, 0.5)", k=SIZES), US)
    u = US[:, None]
    assert_near(place(found), SIZES * (np.cos(2 * np.pi * u) - 1 - 1j * u**2) + 1j * np.fmax(u - 0.5, 0))


def test_a_registered_path():
    register_path("test wave", functools.partial(Trace, f=with_math))
    assert_near(sample(named_path("test wave", 2, k=10), 1).x, -20)
    with pytest.raises(ValueError, match="test wave"):
        named_path("test wav", 2)


def test_an_ellipse_round_a_centre():
    curve = formulas.ellipse(150, 60, 1, 0.25, 30)
    for absolute, center in (False, 17 + 20j), (True, 10 + 20j):
        ellipse = Ellipse(1, (150, 60), 1, 0.25, 30, center=(10, 20), absolute=absolute)
        assert_near(place(sample(ellipse * 2, 2 * US, x=7)), center + curve(2 * US))


def test_a_moveto_in_a_drawing_takes_no_time():
    found = sample(Svg(2, "M5 5 h100 m0 50 h100"), [0.5, 1, 1.5, 2])
    assert_near(place(found), [50, 100 - 50j, 150 - 50j, 200 - 50j])


def test_a_drawing_from_a_file(tmp_path):
    file = tmp_path / "shapes.svg"
    shapes = '<rect width="9" height="9"/><g transform="scale(2)"><circle id="c" cx="50" cy="50" r="10"/></g>'
    file.write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{shapes}</svg>')
    ring = Svg.from_file(1, file, id="c", absolute=True)
    assert_near(place(sample(ring, US)), 100 - 100j + 20 * np.exp(-2j * np.pi * US), 0.0126)


def test_speed_gives_each_member_its_own_duration():
    swim = Ellipse(None, np.column_stack([SIZES, SIZES / 2]), speed=50)
    assert_near(swim.duration / (4 * SIZES * ellipe(0.75) / 50), 1, 1e-4)
    steps = np.diff(place(sample(swim, np.linspace(0, 1.5, 301))), axis=0)
    assert_near(abs(steps) / 0.005, 50, 0.5)


def test_per_entity_beziers_at_constant_speed():
    points = np.random.default_rng(0).uniform(-200, 200, (3, 20, 2))
    found = played(Bezier(1, *points, even=True), 0.37, n=20)
    for i, member in enumerate(place(found)):
        curve = formulas.bezier(*(points[:, i] @ [1, 1j]))
        assert_near(member, formulas.evened(curve)(0.37), 1e-4 * formulas.length(curve, 4))


def test_a_duration_that_depends_on_the_start():
    home = MoveTo(None, (0, 0), speed=100)
    assert home.duration is None and home.length is None
    patrol = (home + MoveTo(None, (0, 100), speed=50).eased("quad_in")).forever()
    fish = played(patrol, 0.5, 2, n=3, x=[0, 150, 300])
    assert_near(place(fish), [50j, 25j, 50])
    for needs_a_duration in lambda: (home + home).eased("quad_in"), home.reversed:
        with pytest.raises(ValueError, match=r"duration|MoveTo"):
            needs_a_duration()


@pytest.mark.parametrize("stepped", [False, True])
def test_lanes_keep_their_distance_from_the_centre_line(stepped):
    lanes, curve = np.linspace(-20, 20, 9), formulas.sine(400, 50)
    swim = Sine(1, (400, 0), 50, lane=lanes, face=True)

    def left(u):
        return 1j * lanes * np.exp(1j * np.angle(formulas.tangent(curve, u)))

    for u in 0, 0.3, 0.75, 1:
        found = played(swim, u, n=9) if stepped else sample(swim, u)
        assert_near(place(found), curve(u) + left(u) - left(0))
        assert_angle(found.angle, formulas.heading(formulas.tangent(curve, u)))


def test_one_map_takes_points_and_directions():
    server = Bezier(1, (50, 90), (200, 10), (300, 200), absolute=True, face=True) + RotateBy(1, 30)
    there = sample(server, 2 * US, x=10, y=20)
    screen = sample(server.mapped([[2, 0, 5], [0, -2, 600]]), 2 * US, x=25, y=560)
    assert_near(place(screen), 2 * place(there).conj() + 5 + 600j)
    assert_angle(screen.angle, -there.angle)
    opposite = sample(RotateTo(1, 30).mapped([[-1, 0, 800], [0, -1, 600]]), 1)
    assert_angle(opposite.angle, 210)


@pytest.mark.parametrize("options", [{}, {"even": True}, {"lane": 5}, {"absolute": True}], ids=str)
@pytest.mark.parametrize(
    "make",
    [
        lambda **o: MoveBy(1, (0, 0), **o),
        lambda **o: Circle(1, (0, 0), **o),
        lambda **o: Circle(1, (50, 0), 0, **o),
        lambda **o: Ellipse(1, (0, 0), **o),
        lambda **o: Sine(1, (0, 0), 0, **o),
        lambda **o: Cycloid(1, 0, **o),
        lambda **o: Bezier(1, (0, 0), (0, 0), **o),
        lambda **o: Polyline(1, [(0, 0), (0, 0)], **o),
        lambda **o: Spline(1, [(0, 0)], closed=True, **o),
        lambda **o: Svg(1, "M0 0 L0 0", **o),
        lambda **o: Trace(1, lambda u: (0, 0), **o),
        lambda **o: Formula(1, "0", "0", **o),
    ],
)
def test_a_path_of_no_length_stays_put(make, options):
    for steps in [], [0.5], [0.5, 1]:
        fish = played(make(face=True, **options), *steps, n=9, angle=30)
        assert_near(place(fish), 0, 1e-6)
        assert (fish.angle == 30).all()


def test_repeated_points_in_a_polyline_take_no_time():
    found = sample(Polyline(2, [(0, 0), (100, 0), (100, 0), (100, 100), (100, 100)], face=True), [0, 1, 2])
    assert_near(place(found), [0, 100, 100 + 100j])
    assert_angle(found.angle, [0, -90, -90])


def test_a_shake_stays_within_its_amplitude_and_comes_to_rest():
    fish, shake = {"x": np.zeros(50)}, Shake(1, (6, 2))
    found = sample(shake, US, **fish)
    assert 3 < abs(found.x).max() <= 6 and 1 < abs(found.y).max() <= 2
    assert (place(found)[-1] == 0).all() and len(set(found.x[7])) == 50
