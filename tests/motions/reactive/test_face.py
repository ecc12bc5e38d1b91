import numpy as np
import pytest

from shoal import Chase, Circle, Confine, Face, MoveBy, TrailBehind, World
from tests.motions.reactive.playing import FRAME_RATES, play, points


def error(angles, vectors):
    """The most degrees between some angles and the directions of some vectors."""
    return abs((angles + np.degrees(np.arctan2(vectors[:, 1], vectors[:, 0])) + 180) % 360 - 180).max()


def test_it_points_along_paths_free_motion_and_leaders_together():
    world = World()
    leader, group = world.spawn(vx=-40), world.spawn(5, vx=[30, 30, 0, 0, 0], ay=[-90, 0, 0, 0, 0], forward=-90)
    group[1:3].do(Circle(1, (50, 0), face=False).forever())
    group[2:4].follow(leader)
    group[4].do(Chase((-500, 40), 90, turn=100))
    group.do(Face())
    for seconds in [1 / 60] * 20 + [0.007] * 50:
        world.step(seconds)
        assert error(group.angle - 90, group.world_velocity) < 0.02


def test_it_keeps_its_angle_when_still():
    world = World()
    group = world.spawn(3, angle=33)
    group.do(Face())
    group[1].do(MoveBy(0.004, (0, 5)))
    group[2].vx = -5
    world.step(0.005)
    group[2].vx = 0
    play(world, 1, 7)
    assert group.angle == pytest.approx([33, -90, -180], abs=1e-2)


def test_it_shows_a_bounce_at_once():
    world = World(tick=1)
    one = world.spawn(x=90, vx=100, vy=100)
    one.do(Confine((0, 0, 100, 1000)) | Face())
    world.step(0.2)
    assert one.angle[0] == pytest.approx(-135, abs=1e-2)


def test_it_points_at_a_moving_target_between_ticks_too():
    world = World()
    target, group = world.spawn(x=200, y=-100, vy=300, tags="target"), world.spawn(2, vx=-20, forward=[0, 45])
    group[0].do(Face(target))
    group[1].do(Face("target"))
    for _ in range(100):
        assert error(group.angle + group.forward, points(target) - points(group)) < 0.02
        world.step(0.007)
    target.remove()
    world.step(0.1)
    kept = group.angle
    world.step(1)
    assert group.angle == pytest.approx(kept, abs=1e-4)


@pytest.mark.parametrize("fps", FRAME_RATES)
@pytest.mark.parametrize("target", [None, (-1e6, 1e6)])
def test_it_turns_evenly_the_short_way_and_no_faster_than_it_may(fps, target):
    world = World()
    group = world.spawn(3, angle=170, vx=-1, vy=1)
    group.do(Face(target, turn=[10, 40, 1000]).faster(2))
    play(world, 0.305, fps)
    assert group.angle == pytest.approx([176.1, -165.6, -135], abs=1e-2)


def test_a_turn_waits_while_it_is_paused():
    world = World()
    one = world.spawn()
    run = one.do(Face((0, -100), turn=60))
    world.step(0.21)
    run.pause()
    world.step(1)
    run.resume()
    world.step(0.29)
    assert one.angle[0] == pytest.approx(30, abs=1e-2)


@pytest.mark.parametrize("older", [Face(), Face((-9, 0), turn=500), TrailBehind("nobody", 5)])
def test_it_takes_the_angle_over_from_an_older_one(older):
    world = World()
    one = world.spawn(vy=1e-3)
    one.do(older)
    world.step(1)
    start = one.angle[0] % 360
    one.do(Face((1e3, 1e3), turn=10))
    for _ in range(20):
        world.step(0.007)
        assert abs((one.angle[0] - start + 180) % 360 - 180) == pytest.approx(10 * (world.time - 1), abs=1e-2)
