"""Every curve and ease against float64 formulas, to the accuracy that the rules promise."""

import formulas
import numpy as np
import pytest
from playing import assert_angle, assert_near, place, played, started

import shoal
from shoal import (
    Bezier,
    Circle,
    Cycloid,
    Ellipse,
    Formula,
    JumpBy,
    MoveBy,
    Polyline,
    Sine,
    Spline,
    Svg,
    Trace,
    World,
    cubic_bezier,
    sample,
)

POINTS = [(80, 120), (200, -40), (260, 90), (400, 0)]
ZS = [complex(*point) for point in POINTS]
CHAIN = [*POINTS, (450, 70), (300, 200)]


def rose(u, size=100.0):
    r = size * (1.5 + np.cos(6 * np.pi * u))
    return r * np.cos(2 * np.pi * u), r * np.sin(2 * np.pi * u)


ROSE = formulas.from_zero(lambda u: rose(u)[0] + 1j * rose(u)[1])
CURVES = {
    "line": (lambda **o: MoveBy(2, (300, -400), **o), formulas.line(300 - 400j)),
    "circle": (lambda **o: Circle(2, (90, -40), -2.3, **o), formulas.circle(90 - 40j, -2.3)),
    "opposite": (lambda **o: Circle(2, opposite=(90, -40), **o), formulas.circle(45 - 20j)),
    "many turns": (lambda **o: Circle(2, (90, 0), 40, **o), formulas.circle(90, 40)),
    "ellipse": (
        lambda **o: Ellipse(2, (150, 60), 1.5, 0.3, 25, **o),
        formulas.from_zero(formulas.ellipse(150, 60, 1.5, 0.3, 25)),
    ),
    "sine": (lambda **o: Sine(2, (-300, 200), 70, 3.25, **o), formulas.sine(-300 + 200j, 70, 3.25)),
    "quadratic": (lambda **o: Bezier(2, *POINTS[:2], **o), formulas.bezier(*ZS[:2])),
    "cubic": (lambda **o: Bezier(2, *POINTS[:3], **o), formulas.bezier(*ZS[:3])),
    "chain": (lambda **o: Bezier(2, *CHAIN, **o), formulas.bezier(*(complex(*p) for p in CHAIN))),
    "cycloid": (lambda **o: Cycloid(2, 40, 2.5, 0.2, **o), formulas.cycloid(40, 2.5, 0.2)),
    "trochoid": (lambda **o: Cycloid(2, 40, 3, 0, (200, 50), **o), formulas.cycloid(40, 3, 0, 200 + 50j)),
    "polyline": (lambda **o: Polyline(2, POINTS, **o), formulas.polyline(ZS)),
    "polygon": (lambda **o: Polyline(2, POINTS, closed=True, **o), formulas.polyline(ZS, True)),
    "spline": (lambda **o: Spline(2, POINTS, **o), formulas.spline(ZS)),
    "taut loop": (lambda **o: Spline(2, POINTS, 0.4, closed=True, **o), formulas.spline(ZS, 0.4, True)),
    "svg": (
        lambda **o: Svg(2, "M10 20 c80 -120 200 40 260 -90", **o),
        formulas.evened(formulas.bezier(*ZS[:3]), 400_000),
    ),
    "trace": (lambda **o: Trace(2, rose, **o), ROSE),
    "trace with parameters": (lambda **o: Trace(2, rose, size=np.full(len(US), 100.0), **o), ROSE),
    "formula": (
        lambda **o: Formula(2, "a*cos(tau*t)", "120*sin(tau*t) + t^2", a=150, **o),
        lambda u: 150 * np.cos(2 * np.pi * u) - 150 + 1j * (120 * np.sin(2 * np.pi * u) + u**2),
    ),
}
US = np.concatenate([[0, 1], np.random.default_rng(0).uniform(0, 1, 500)])


def at_progress(motion, us, tangents="exact", stepped=True, **columns):
    """One entity at each progress: put there by a step's passes, or by a command."""
    world = World(tangents=tangents)
    group, times = world.spawn(len(us), **columns), np.asarray(us, float) * motion.duration
    if stepped:
        group.do(motion).speed = np.maximum(times, 1e-11)
        world.step(1)
    else:
        group.do(motion, elapsed=times)
    return group


every_way = pytest.mark.parametrize(
    ("tangents", "stepped"), [(t, s) for t in ("exact", "finite") for s in (True, False)]
)


@every_way
@pytest.mark.parametrize("even", [False, True])
@pytest.mark.parametrize("name", CURVES)
def test_position_and_heading(name, even, tangents, stepped):
    make, curve = CURVES[name]
    start, points = 300 - 200j, curve(np.linspace(0, 1, 20_001))
    size, length = abs(complex(np.ptp(points.real), np.ptp(points.imag))), abs(np.diff(points)).sum()
    curve, even = formulas.evened(curve, 400_000) if even else curve, even or name == "svg"
    group = at_progress(make(face=True, even=even), US, tangents, stepped, x=start.real, y=start.imag)
    assert_near(place(group), start + curve(US), 1e-4 * length if even else 4e-6 * (size + abs(start)))
    velocity = formulas.tangent(curve, US, 1e-5)
    around = [formulas.heading(formulas.tangent(curve, np.clip(US + h, 0, 1))) for h in (-3e-4, 3e-4)]
    clear = (abs(velocity) > 0.02 * size) & (abs(formulas.wrapped(around[0] - around[1])) < 10)
    assert clear.mean() > 0.95
    assert_angle(group.angle[clear], formulas.heading(velocity[clear]), 0.5 if even else 0.01)
    assert ((group.angle >= -180) & (group.angle < 180)).all()


@pytest.mark.parametrize("name", CURVES)
def test_length_against_quadrature(name):
    make, curve = CURVES[name]
    if name.startswith("poly"):
        length = abs(np.diff([0, *ZS, *[0] * (name == "polygon")])).sum()
    else:
        length = formulas.length(formulas.bezier(*ZS[:3]) if name == "svg" else curve)
    assert_near(make().length, length, 1e-4 * length)


CUSPS = {
    "cycloid at its start": (Cycloid(1, 40, 2, face=True), 0, -90),
    "cycloid between rolls": (Cycloid(1, 40, 2, face=True), 0.5, -90),
    "cycloid at its end": (Cycloid(1, 40, 2, face=True), 1, 90),
    "reversed cycloid": (Cycloid(1, 40, 2, face=True).reversed(), 0.5, -90),
    "even cycloid at its start": (Cycloid(1, 40, 2, face=True, even=True), 0, -90),
    "even cycloid at its end": (Cycloid(1, 40, 2, face=True, even=True), 1, 90),
    "first handle on its anchor": (Bezier(1, (0, 0), (30, 40), (100, 0), face=True), 0, -53.1301),
    "last handle on its anchor": (Bezier(1, (70, 40), (100, 0), (100, 0), face=True), 1, 53.1301),
    "both handles on the start": (Bezier(1, (0, 0), (0, 0), (30, 40), face=True), 0, -53.1301),
    "both handles on the end": (Bezier(1, (30, 40), (30, 40), (30, 40), face=True), 1, -53.1301),
    "cusp in a cubic": (Bezier(1, (100, 100), (0, 100), (100, 0), face=True), 0.5, 90),
    "turn on a line": (Sine(1, (0, 0), 50, face=True), 0.25, 90),
    "flat ellipse": (Ellipse(1, (50, 0), face=True), 0.5, 0),
    "corner": (Polyline(1, [(100, 0), (100, 100)], face=True), 0.5, -90),
    "reversed corner": (Polyline(1, [(100, 0), (100, 100)], face=True).reversed(), 0.5, 180),
    "corner of a drawing": (Svg(1, "M0 0 H100 V100", face=True), 0.5, 90),
    "corner of a trace": (Trace(1, lambda u: (100 * u, 100 * abs(u - 0.5)), face=True), 0.5, -45),
    "taut spline at a point": (Spline(1, [(100, 0), (100, 100)], 1, face=True), 0.5, -90),
    "flat ease at the start": (MoveBy(1, (0, 50), face=True).eased("quint_in"), 0, -90),
    "flat ease at the end": (MoveBy(1, (0, 50), face=True).eased("quint_out"), 1, -90),
    "steep ease at the end": (MoveBy(1, (0, 50), face=True).eased("circ_in"), 1, -90),
    "ease running backwards": (MoveBy(1, (0, 50), face=True).eased("back_in"), 0.2, -90),
    "between two legs": (MoveBy(1, (9, 0), face=True) + MoveBy(1, (0, 9), face=True), 0.5, -90),
    "top of a yoyo": (MoveBy(1, (0, 9), face=True).yoyo(), 0.5, 90),
    "between two laps": (Bezier(1, (9, 0), (9, 9), face=True) * 2, 0.5, 0),
}


@every_way
@pytest.mark.parametrize("name", CUSPS)
def test_heading_where_the_velocity_vanishes_or_jumps(name, tangents, stepped):
    motion, u, expected = CUSPS[name]
    group = at_progress(motion, [u] * 9, tangents, stepped, x=700, y=-300, angle=17)
    assert_angle(group.angle, expected, 0.5)


@every_way
def test_heading_does_not_flicker_near_a_cusp(tangents, stepped):
    gaps = 10.0 ** np.linspace(-9, -3, 100)
    us = 0.5 + np.concatenate([-gaps[::-1], gaps])
    angles = at_progress(Cycloid(1, 40, 2, face=True), us, tangents, stepped).angle
    falling = int((angles > 0).sum())
    assert_angle(angles[:falling], 90, 1)
    assert_angle(angles[falling:], -90, 1)
    assert abs(us[falling] - 0.5) < 1e-5


def test_jumps_are_parabolas():
    group = at_progress(JumpBy(2, (200, 30), 80, 3), US)
    assert_near(place(group), formulas.jump(200 + 30j, 80, 3)(US), 1e-3)


def test_the_named_eases_are_penners():
    assert set(shoal.EASES) == set(formulas.EASES)


@pytest.mark.parametrize("stepped", [True, False])
@pytest.mark.parametrize("name", formulas.EASES)
def test_ease(name, stepped):
    us = np.concatenate([US[1:], [1e-11, 1e-9, 0.5, 1 - 1e-6]])
    group = at_progress(MoveBy(1, (1000, 0)).eased(name), us, stepped=stepped)
    assert_near(group.x, 1000 * formulas.EASES[name](us), 4e-3)
    assert group.x[0] == 1000
    assert sample(MoveBy(1, (1000, 0)).eased(name), 0).x == 0


@pytest.mark.parametrize("handles", [(0.25, 0.1, 0.25, 1), (0.7, -0.6, 0.3, 1.6), (0, 0, 1, 1), (1, 0, 0, 1)])
def test_css_ease(handles):
    group = at_progress(MoveBy(1, (1000, 0)).eased(cubic_bezier(*handles)), US)
    assert_near(group.x, 1000 * formulas.cubic_bezier(*handles)(US), 0.02)


@pytest.mark.parametrize("ease", [lambda u: u**2.5, np.sqrt, lambda u: np.floor(4 * u) / 4])
def test_a_users_ease(ease):
    assert_near(at_progress(MoveBy(1, (1000, 0)).eased(ease), US[1:]).x, 1000 * ease(US[1:]), 4e-3)


@pytest.mark.parametrize("name", ["line", "cubic", "spline", "polyline", "svg", "trace"])
@pytest.mark.parametrize("even", [False, True])
def test_overshoot_goes_on_along_the_end_tangent(name, even):
    make, curve = CURVES[name]
    before, after = place(sample(make(even=even).eased("back_in_out"), [0.4, 1.6]))
    assert_angle(formulas.heading(-before), formulas.heading(formulas.tangent(curve, 0.0)), 0.05)
    assert_angle(formulas.heading(after - curve(1.0)), formulas.heading(formulas.tangent(curve, 1.0)), 0.05)


@pytest.mark.parametrize("name", ["circle", "ellipse", "sine", "cycloid"])
def test_overshoot_goes_on_along_a_periodic_curve(name):
    make, curve = CURVES[name]
    expected = curve(formulas.EASES["back_in_out"](US))
    assert_near(place(at_progress(make().eased("back_in_out"), US)), expected)


@pytest.mark.parametrize("name", ["opposite", "polygon", "taut loop", "trace"])
def test_closed_loops_do_not_drift(name):
    make, curve = CURVES[name]
    for motion in make().forever(), (make() + shoal.Wait(0)).forever():
        group = played(motion, *[2.0] * 300, 1e6, 0.5, x=100, y=50)
        assert_near(place(group), 100 + 50j + curve(0.25))


@pytest.mark.parametrize("days", [0.05, 60])
@pytest.mark.parametrize(
    "form",
    [
        lambda d, degrees: shoal.RotateBy(d, degrees),
        lambda d, degrees: shoal.RotateBy(d, -degrees).reversed() | shoal.FadeOut(1),
        lambda d, degrees: shoal.RotateBy(d, degrees / 2).faster(2) * 2,
        lambda d, degrees: shoal.Tween(d, "angle", by=degrees),
    ],
)
def test_one_long_steady_turn_is_shown_to_a_hundredth_of_a_degree(form, days):
    seconds, rates = days * 86_400, np.array([360, -97.3])
    world, wheels, run = started(form(seconds, rates * seconds), n=2)
    for moment in np.sort(np.random.default_rng(0).uniform(0, seconds, 12)):
        for dt in moment - world.time, 1 / 60:
            world.step(dt)
            assert_angle(world.column("angle")[wheels.rows], rates * world.time)
    run.seek(seconds / 3)
    assert_angle(world.column("angle")[wheels.rows], rates * seconds / 3)
    world.step(seconds)
    assert run.done.all()
    assert_angle(wheels.angle, rates * seconds, 1e-4)
