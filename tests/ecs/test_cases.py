"""The eight classic fish paths, and the faults that users of other motion libraries have reported.

Those that need esper are in `tests/systems/test_motion.py`. Those that need a process of their own (an edited path,
a read-only install, forks, threads and compile hitches) are in `tests/kernels/test_processes.py`.
"""

import math

import numpy as np
import pytest
from playing import assert_angle, assert_near, place, played, started

from shoal import (
    Bezier,
    Blink,
    Call,
    Circle,
    Ellipse,
    FadeIn,
    FadeOut,
    MoveBy,
    MoveTo,
    Remove,
    RotateBy,
    RotateTo,
    ScaleBy,
    ScaleTo,
    Sequence,
    Sine,
    Svg,
    Trace,
    Wait,
    World,
    sample,
)

FIRST = (Bezier(3, (200, 300), (350, 400), (500, 300), absolute=True) | RotateTo(3, 20)) + Remove()
CLASSICS = {
    1: (200, FIRST, 225.78125 + 314.0625j, 293.75 + 337.5j),
    2: (200, MoveTo(3, (500, 300)), 275 + 300j, 350 + 300j),
    3: (200, Circle(3, opposite=(500, 300), absolute=True), 350 + 150j, 500 + 300j),
    4: (200, Circle(3, opposite=(500, 300), turns=-1, absolute=True), 350 + 450j, 500 + 300j),
    5: (500, Circle(3, center=(350, 300), turns=2, absolute=True), 200 + 300j, 500 + 300j),
    6: (500, Circle(3, center=(350, 300), absolute=True), 350 + 450j, 200 + 300j),
    7: (500, Ellipse(3, (150, 120)), 350 + 420j, 200 + 300j),
    8: (350, Sine(3, (300 * math.pi, 0), 150), 585.6194 + 450j, 821.2389 + 300j),
}


@pytest.mark.parametrize("number", CLASSICS)
def test_classic_path(number):
    x, motion, *expected = CLASSICS[number]
    assert_near(place(sample(motion, [0.75, 1.5], x, 300)), expected)
    for frames, point in zip((45, 90), expected, strict=True):
        assert_near(place(played(motion, *[1 / 60] * frames, x=x, y=300)), point)


def test_the_first_classic_turns_and_is_removed():
    assert_near(sample(FIRST, [0.75, 1.5], 200, 300).angle, [5, 10])
    assert played(FIRST, 2.99).alive.all()
    assert not played(FIRST, 3).alive.any()


def test_classic_headings():
    assert_angle(played(Circle(3, (350, 300), absolute=True, face=True), 0.75, x=500, y=300).angle, 180)
    assert_angle(played(Sine(3, (300 * math.pi, 0), 150, face=True)).angle, -45)


@pytest.mark.parametrize("steps", [[1 / 60] * 70, [5]], ids=["frames", "one step"])
def test_callback_count(steps):
    calls = []
    played((Call(calls.append) + Wait(0.02)) * 50, *steps)
    assert len(calls) == 50


def test_last_callback():
    calls = []
    world, _, _ = started(Wait(1) + Call(calls.append))
    for step in range(1, 13):
        world.step(0.1)
        assert len(calls) == (step >= 10)


def test_callback_order():
    seen = []
    a, b = (Call(lambda e, name=name: seen.append((name, e.scale[0]))) for name in "AB")
    played(ScaleTo(0.2, 1.2) + a + ScaleTo(0.1, 1) + b, 0.5)
    assert seen == [("A", pytest.approx(1.2)), ("B", 1)]


def test_dropped_cycles():
    assert_near(played(ScaleBy(0.2, 1.5).forever(), 1).scale, 7.59375, 1e-5)


def test_leftover_time():
    assert_near(played(Sequence(*[MoveBy(0.1, (10, 0))] * 10), *[0.016] * 40).x, 64, 1e-4)


def test_instant_loop():
    calls = []
    played(Call(calls.append) * 10, 0.01)
    assert len(calls) == 10
    with pytest.raises(ValueError, match="duration"):
        Call(calls.append).forever()


def test_zero_duration():
    motion = Wait(1) + MoveTo(0, (100, 0))
    assert played(motion, 0.5).x == 0
    assert played(motion, 0.5, 0.5).x == 100


def test_stop_in_a_callback():
    world, a, _ = started(Wait(1) + Call(lambda e: e.stop()) + MoveBy(1, (5, 0)))
    _, b, _ = started(MoveBy(2, (100, 0)), world=world)
    for x in 25, 50, 75, 100:
        world.step(0.5)
        assert_near([a.x[0], b.x[0]], [0, x])


def test_stale_handle():
    world, fish, a = started(Wait(0.1))
    world.step(0.2)
    fish.do(MoveBy(1, (100, 0)))
    a.stop()
    world.step(0.5)
    assert_near(fish.x, 50)


def test_last_heading():
    world, fish, _ = started(MoveTo(1, (-100, 100), face=True))
    for dt in 0.5, 0.5, 0:
        world.step(dt)
        assert_angle(fish.angle, -135)


@pytest.mark.parametrize("steps", [[], [0]])
def test_handle_on_anchor(steps):
    assert_angle(played(Bezier(1, (0, 0), (30, 40), (100, 0), face=True), *steps).angle, -53.1301)


@pytest.mark.parametrize("dt", [0, 0.5, 1, 2])
def test_no_movement(dt):
    fish = played(Bezier(1, (0, 0), (0, 0), (0, 0), face=True), dt, x=7, y=8, angle=30)
    assert (fish.x, fish.y, fish.angle) == (7, 8, 30)


def test_rotation_wrap():
    assert_angle(played(RotateTo(1, 10), 0.5, angle=350).angle, 0)
    assert_near(played(RotateTo(1, 1800, shortest=False), 0.5).angle, 900)


def test_inexact_end():
    motion = MoveTo(1, (10_000, 0)).eased("expo_in_out")
    assert_near(played(motion, 0.9999).x, 10_000, 0.05)
    assert played(motion, 0.9999, 0.0001).x == 10_000


def test_reverse_with_ease():
    assert_near(played(MoveBy(1, (100, 0)).eased("quad_in").yoyo(), 1.25).x, 56.25)


def test_speed_on_a_loop():
    world, fish, run = started(MoveBy(1, (100, 0)).forever())
    for speed, dt, x in (2, 0.25, 50), (0, 5, 50), (1, 0.25, 75):
        run.speed = speed
        world.step(dt)
        assert_near(fish.x, x)


def test_constant_speed():
    assert_near(played(Bezier(1, (0, 0), (100, 0), (100, 0), even=True), 0.25).x, 25, 0.01)


def test_packed_arc_flags():
    arc = Svg(1, "M0 0A50 50 0 01100 0")
    assert_near(place(played(arc, 1)), 100)
    assert_near(arc.length, 157.0796)


def test_loop_in_a_sequence():
    assert_near(played(Wait(0.5) + RotateBy(1, 90).forever(), 2).angle, 135)


def test_overshooting_fade():
    assert played(FadeIn(1).eased("back_out"), 0.5, alpha=0).alpha == 255


def test_frozen_world():
    world = World()
    fish = world.spawn(2)
    fish.do(MoveBy(1, (100, 0)).forever(), clock="swim")
    world.step(0.25)
    world.clock("swim").pause()
    fish[0].do(Blink(0.4, 2) + FadeOut(1))
    world.step(0.15)
    assert fish.visible.tolist() == [False, True]
    world.step(0.75)
    assert_near(fish.alpha, [127.5, 255])
    assert_near(fish.x, 25)


@pytest.mark.parametrize("parameters", [{}, {"reach": np.full(20, 100.0)}], ids=["plain", "per entity"])
def test_nan_from_a_user_path(parameters):
    def broken(u, reach=100.0):
        return reach * u, (0.0 if u < 0.5 else math.nan)

    world, fish, _ = started(Trace(1, broken, **parameters), 20)
    world.step(0.4)
    with pytest.raises(ValueError, match="broken"):
        world.step(0.2)
    world.step(0.2)
    world.step(1)
    assert ((fish.x > 39.99) & (fish.x <= 50) & (fish.y == 0)).all()
