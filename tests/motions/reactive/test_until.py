import math

import numpy as np
import pytest

from shoal import Call, Circle, Emit, FadeOut, MoveBy, MoveTo, Outside, Remove, ScaleBy, Wait, WaitUntil, World, sample
from tests.motions.reactive.playing import FRAME_RATES, play, points


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_seconds_end_a_motion_where_it_is(fps):
    world = World()
    group = world.spawn(3)
    motion = (MoveBy(2, (200, 0)) | FadeOut(4) | ScaleBy(1, 3)).until([0.5, 1.5, 9]) + MoveBy(1, (0, 10))
    run = group.do(motion)
    play(world, 6, fps)
    assert motion.duration == pytest.approx([1.5, 2.5, 5])
    assert points(group) == pytest.approx(np.array([[50, 10], [150, 10], [200, 10]]))
    assert group.alpha == pytest.approx([255 * 3.5 / 4, 255 * 2.5 / 4, 0])
    assert group.scale == pytest.approx([2, 3, 3])
    assert run.done.all()


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_an_endless_motion_can_be_followed_and_repeated(fps):
    world = World()
    one = world.spawn()
    one.do((MoveBy(0.3, (30, 0)).forever().until(1) + MoveBy(1, (0, 5))) * 3 + Emit("end"))
    assert play(world, 7, fps, "end") == pytest.approx([6])
    assert points(one)[0] == pytest.approx([300, 15])


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_at_the_last_instant_a_pass_ends_and_none_begins(fps):
    for loop, times in (Emit(0) + Wait(0.25), [0, 0.25, 0.5, 0.75]), (Wait(0.25) + Emit(0), [0.25, 0.5, 0.75, 1]):
        world = World()
        world.spawn().do(loop.forever().until(1))
        assert play(world, 2, fps, 0) == pytest.approx(times)


def test_races_nest_and_seek():
    motion = ((MoveBy(1, (10, 0)) + MoveTo(1, (10, 20))).until(1.5) + MoveBy(4, (40, 0))).until(2.5)
    assert sample(motion, [0.5, 1.5, 2, 9]).x == pytest.approx([5, 10, 15, 20])
    world = World()
    one = world.spawn()
    run = one.do(motion)
    world.step(5)
    run.seek(1.25)
    assert points(one)[0] == pytest.approx([10, 5])


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_outside_is_found_at_the_next_tick(fps):
    world, left = World(tick=0.1), []
    group = world.spawn(2)
    flight = MoveBy(10, [(1000, 0), (0, -10)]).until(Outside((-25, -25, 25, 25)))
    group.do(flight + Call(lambda one: left.append(one.x[0])) + Emit("out") + Remove())
    assert play(world, 11, fps, "out") == pytest.approx([0.3, 10])
    assert left == pytest.approx([30, 0])
    assert len(world) == 0


def test_wait_until_only_waits():
    world = World()
    one = world.spawn(vx=60)
    one.do(WaitUntil(0.25) + Emit("a") + WaitUntil(Outside((0, 0, 29.5, 1))) + Emit("a"))
    assert play(world, 1, 3, "a") == pytest.approx([0.25, 0.5])
    assert one.x[0] == pytest.approx(60)


@pytest.mark.parametrize("use", [lambda m: m.reversed(), lambda m: m.yoyo(), lambda m: m.eased("quad_in")])
def test_what_needs_the_future_is_refused(use):
    with pytest.raises(ValueError, match=r"Outside.*reactive"):
        use(Circle(1, (5, 0)).until(Outside((0, 0, 1, 1))))
    with pytest.raises(ValueError, match="until"):
        use(Circle(1, (5, 0)).until(0.5))


def test_seek_elapsed_and_sample_are_refused():
    motion, one = WaitUntil(Outside((-1, -1, 1, 1))), World().spawn()
    for use in lambda: one.do(motion).seek(1), lambda: one.do(motion, elapsed=1), lambda: sample(motion, 1):
        with pytest.raises(ValueError, match="reactive"):
            use()


@pytest.mark.parametrize("bad", [-1, math.nan, "fish", Wait(1), len])
def test_bad_conditions(bad):
    with pytest.raises((TypeError, ValueError), match="x"):
        Wait(1).until(bad)


def test_it_prints_as_written():
    assert repr(Wait(1).until(Outside((0, 0, 2, 3))).oriented()) == "Wait(1).until(Outside((0, 0, 2, 3))).oriented()"
