import numpy as np
import pytest

from shoal import MoveBy, MoveTo, RotateBy, Sine, World, sample
from tests.motions.reactive.playing import FRAME_RATES, play, points


def test_it_is_the_motion_turned_by_where_the_art_points():
    path, times = Sine(2, (100, 0), 20, 2) + MoveBy(1, (5, 30)), np.linspace(0, 3, 13)
    plain, turned = sample(path, times), sample(path.oriented(), times, angle=10, forward=20)
    expected = (plain.x + 1j * plain.y) * np.exp(-1j * np.radians(30))
    assert turned.x + 1j * turned.y == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_each_pass_looks_again(fps):
    world = World()
    one = world.spawn()
    one.do((MoveBy(0.5, (10, 0)).oriented() + RotateBy(0, 90)) * 3)
    play(world, 2, fps)
    assert points(one)[0] == pytest.approx([0, -10], abs=1e-4)


def test_a_loop_inside_keeps_its_direction_over_a_long_step():
    found = sample((MoveBy(1, (3, 0)) + MoveBy(1, (0, 1))).forever().oriented(), 2000, angle=90)
    assert (found.x, found.y) == pytest.approx((1000, -3000), abs=1e-2)


def test_a_yoyo_comes_home_although_it_has_turned():
    found = sample(((MoveBy(1, (10, 0)).oriented() + RotateBy(1, 90)) * 2).yoyo(), [4, 8], angle=0)
    assert np.column_stack([found.x, found.y]) == pytest.approx(np.array([[10, -10], [0, 0]]), abs=1e-4)


def test_reversed_eased_mirrored_and_absolute():
    step = MoveBy(1, (10, 2)).oriented()
    for motion, end in [
        (step.reversed(), (-2, 10)),
        (step.eased("quad_in"), (2, -10)),
        (step.mapped([[-1, 0, 0], [0, 1, 0]]), (-2, -10)),
        (MoveTo(1, (10, 2)).oriented(), (10, 2)),
    ]:
        found = sample(motion, 1, angle=90)
        assert (found.x, found.y) == pytest.approx(end, abs=1e-4)


def test_a_follower_goes_where_it_points():
    world = World()
    leader, one = world.spawn(), world.spawn(angle=30)
    one.follow(leader, turn=True)
    leader.angle = 60
    one.do(MoveBy(1, (10, 0)).oriented())
    world.step(1)
    assert points(one)[0] == pytest.approx([0, -10], abs=1e-4)
