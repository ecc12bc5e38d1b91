"""Columns keep their digits under extreme factors and after many turns."""

import numpy as np
import pytest
from playing import assert_angle, assert_near, played, shown, started

from shoal import Blink, RotateBy, RotateTo, ScaleBy, ScaleTo, Tween, Wait, World

MONTH = 30 * 24 * 3600


@pytest.mark.parametrize("n", [1, 100])
@pytest.mark.parametrize(
    "factors", [[0], [0.001], [1e-9], [1e6], [-1], [0, 0], [0, 2], [1e-6, 1e6], [0, 0, 0]], ids=str
)
def test_scale_by_is_linear_over_its_whole_range(factors, n):
    world = World()
    fish = world.spawn(n, scale=3)
    for factor in factors:
        fish.do(ScaleBy(1, factor))
    for u in np.arange(1, 17) / 16:
        world.step(1 / 16)
        expected = 3 * np.prod([1 - u + k * u for k in factors])
        for found in fish.scale_x, shown(fish, "scale_x"), shown(fish, "scale_y"):
            np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize("factor", [1.2, 0.5, -3, 1e9])
def test_a_pulse_of_scale_by_keeps_its_size_through_a_long_step(factor):
    world, fish, _ = started(ScaleBy(1, factor).yoyo().forever() | (Wait(1) + ScaleBy(0, 1, -1)) * 1001, scale=2)
    world.step(1e6)
    np.testing.assert_allclose([*fish.scale_x, *fish.scale_y], [2, -2], rtol=1e-6)


@pytest.mark.parametrize("growth", [ScaleTo(1, 3), Tween(1, "scale", by=2), ScaleTo(1, 3).yoyo().forever()], ids=repr)
def test_a_backward_seek_keeps_a_flip(growth):
    world, fish, run = started(growth)
    world.step(5)
    fish.do(ScaleBy(0, 1, -1))
    run.seek(0.5)
    assert_near([*fish.scale_x, *fish.scale_y], [2, -2])
    world.step(0.5)
    assert_near([*fish.scale_x, *fish.scale_y], [3, -3])


def test_a_shrink_to_nothing_can_be_stopped_or_played_back():
    world, fish, run = started(ScaleBy(1, 0).yoyo().forever(), n=2, scale=2)
    world.step(0.25)
    run[0].stop()
    world.step(1001.25)
    assert_near(shown(fish, "scale_x"), [1.5, 1])


@pytest.mark.parametrize("factor", [0, 0.5, 2])
@pytest.mark.parametrize("regrow", [ScaleTo(1, 1), Tween(1, "scale", by=1)], ids=repr)
@pytest.mark.parametrize("seconds", [2.5, 1000])
def test_a_seek_finds_the_scale_that_a_loop_began_with(factor, regrow, seconds):
    world, fish, run = started((ScaleBy(1, factor) + regrow).forever(), scale=4)
    world.step(seconds)
    run.seek(0.5)
    assert_near(fish.scale, 2 + 2 * factor)


@pytest.mark.parametrize("steps", [1, 720])
@pytest.mark.parametrize("n", [1, 100])
@pytest.mark.parametrize(
    "spin",
    [
        RotateBy(1, 360).forever(),
        (RotateBy(0.25, 90) + RotateBy(0.75, 270)).forever(),
        RotateBy(1, 120).forever() | RotateBy(1, 240).forever(),
    ],
    ids=["loop", "sequence", "parallel"],
)
def test_angles_are_accurate_after_thirty_days(spin, n, steps):
    world, fish, _ = started(spin, n)
    for _ in range(steps):
        world.step(MONTH / steps)
    for turned in 44.28, 88.56:
        world.step(0.123)
        assert_angle(shown(fish, "angle").astype(float), turned)
        assert_angle(fish.angle, turned)
    fish.stop()
    assert_angle(shown(fish, "angle").astype(float), 88.56)
    fish.do(RotateTo(1, 100))
    world.step(0.5)
    assert_angle(shown(fish, "angle").astype(float), 94.28)


def test_a_follower_swings_accurately_round_a_leader_that_has_turned_for_thirty_days():
    world, hub, _ = started(RotateBy(1, 360).forever())
    blade = world.spawn(x=100)
    blade.follow(hub, turn=True)
    world.step(MONTH + 0.25)
    assert_near([*blade.x, *blade.y], [0, -100], 0.02)
    assert_angle(shown(blade, "angle").astype(float), 90)


@pytest.mark.parametrize("n", [1, 40])
@pytest.mark.parametrize("blink", [Blink(3.2, 1), Blink(3.2, 1).eased("quad_out")], ids=repr)
def test_a_blink_hides_nothing_while_eased_time_is_outside_it(blink, n):
    """The bounce passes the blink's end at 1.3 s, and dips back into it from 1.87 s to 2.5 s."""
    forward, backward = (blink + Wait(0.8)).eased("bounce_out"), (Wait(0.8) + blink.reversed()).eased("bounce_in")
    for time, visible in (1.2, False), (1.5, True), (2.2, False), (3, True):
        for motion, dt in (forward, time), (forward.reversed(), 4 - time), (backward, 4 - time):
            assert (played(motion, dt, n=n).visible == visible).all()


@pytest.mark.parametrize("wait", [0, 0.25, 1.125, 1.75])
@pytest.mark.parametrize("together", [False, True])
def test_scale_by_multiplies_the_way_back_of_a_scale_to(wait, together):
    pulse, grow = (ScaleTo(1, 3, 5) + Wait(0.25)).yoyo(), Wait(wait) + ScaleBy(0.125, 2, 0.5)
    world, fish, _ = started(pulse | grow if together else pulse)
    if not together:
        fish.do(grow)
    for dt, expected in (2, [[4], [1.5]]), (1, [[2], [0.5]]):
        world.step(dt)
        assert_near([fish.scale_x, fish.scale_y], expected)
