import itertools

import numpy as np
import pytest

from shoal import Aim, Call, Chase, Circle, Emit, Fire, MoveBy, Wait, World
from tests.motions.reactive.playing import FRAME_RATES, play, points


def test_aim_points_at_once():
    world = World()
    guns = world.spawn(3, forward=[0, 0, -90])
    guns.do(Aim([(0, 5), (3, -3), (3, -3)]))
    assert guns.angle == pytest.approx([-90, 45, 135])


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_shot_with_lead_meets_its_target(fps):
    world = World()
    target = world.spawn(x=400, y=-150)
    target.do(MoveBy(10, (0, 3000)))
    world.spawn().do(Wait(0.5) + Aim(target, lead=500) + Fire(1, vx=500))
    play(world, 1.5, fps)
    assert points(world.everyone[2]) == pytest.approx(points(target), abs=1e-2)


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_chase_ends_at_rest_where_it_came_within_reach(fps):
    world = World()
    one = world.spawn()
    one.do(Chase((300, 400), 1000, reach=25) + Emit("there"))
    assert play(world, 1, fps, "there") == pytest.approx([29 / 60])
    assert points(one)[0] == pytest.approx([285, 380], abs=1e-3)
    assert (one.vx[0], one.vy[0]) == (0, 0)


def test_it_never_orbits():
    world = World()
    cases = np.array(list(itertools.product([3, 50, 150, 400], range(0, 360, 15), [90, 180, 720])), float)
    goals = cases[:, :1] * np.column_stack([np.cos(np.radians(cases[:, 1])), np.sin(np.radians(cases[:, 1]))])
    group = world.spawn(len(cases))
    run = group.do(Chase(goals, 600, turn=cases[:, 2]))
    world.step(7)
    assert run.done.all()
    assert points(group) == pytest.approx(goals, abs=1e-2)


def test_it_sets_off_as_it_points_and_turns_no_faster_than_it_may():
    world, angles = World(), []
    one = world.spawn(angle=90)
    one.do(Chase((5000, 0), 100, turn=60))
    world.on_tick(lambda _: angles.append(one.angle[0]))
    world.step(1)
    assert angles == pytest.approx(88 - np.arange(60), abs=5e-3)


def test_it_catches_a_target_that_curves():
    world = World()
    target, chasers = world.spawn(x=300), world.spawn(2)
    target.do(Circle(3, (100, 0)).forever())
    for one, lead in zip(chasers, (False, True), strict=True):
        one.do(Chase(target, 400, turn=360, lead=lead) + Emit("caught"))
    assert len(play(world, 5, 30, "caught")) == 2


def test_it_flies_straight_on_when_its_target_is_gone():
    world = World()
    target, one = world.spawn(y=1000), world.spawn()
    one.do(Chase(target, 100))
    world.step(1)
    target.remove()
    world.step(20)
    assert points(one)[0] == pytest.approx([0, 2100], abs=1e-2)


def test_a_tag_is_its_nearest_other_member():
    world = World()
    world.spawn().do(Fire(3, tags="fish", x=[50, -20, 90]))
    world.step(0.1)
    one = world.everyone[1]
    one.do(Chase("fish", 100))
    world.step(1)
    assert one.x[0] == pytest.approx(90)


def test_pause_speed_clock_stop_and_predict():
    world = World()
    one = world.spawn()
    run = one.do(Chase((1e4, 0), 60).faster(2), clock="game")
    world.step(0.51)
    assert one.predict(1)[0] == pytest.approx([181.2, 0])
    for halt, release in [
        (run.pause, run.resume),
        (world.clock("game").pause, world.clock("game").resume),
    ]:
        before = one.x[0]
        halt()
        world.step(1.003)
        release()
        world.step(0.5)
        assert one.x[0] == pytest.approx(before + 60)
    run.stop()
    world.step(1)
    assert one.x[0] == pytest.approx(181.2)


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_the_first_reaction_may_start_in_a_callback(fps):
    world = World()
    world.spawn().do(Wait(0.105) + Call(lambda one: one.do(Chase((50, 0), 100) + Emit("there"))))
    assert play(world, 1, fps, "there") == pytest.approx([37 / 60])


def test_a_target_of_another_world_is_refused():
    with pytest.raises(ValueError, match="another world"):
        World().spawn().do(Chase(World().spawn(), 1))


def test_the_newest_chase_decides_and_the_older_takes_over_when_it_ends():
    world = World()
    group = world.spawn(9)
    group.do(Chase((1e4, 0), 100))
    group[::2].do(Chase((0, 100), 200))
    world.step(1.5)
    assert points(group[1::2]) == pytest.approx(np.array([[150, 0]] * 4), abs=1e-2)
    assert points(group[::2]) == pytest.approx(np.array([[100, 99]] * 5), abs=3.5)


def test_a_crowd_in_scattered_rows_chases_as_each_would_alone():
    random = np.random.default_rng(0)
    columns = {
        "angle": random.uniform(-180, 180, 21),
        "forward": random.choice([0, 90], 21),
        "drag": np.arange(21) == 4,
    }
    goals, speeds = random.uniform(-400, 400, (21, 2)), random.uniform(50, 400, 21)
    worlds = World(), World()
    groups = [world.spawn(21, **columns, clock="own") for world in worlds]
    groups[0].do(Chase(goals, speeds, 200))
    for i in random.permutation(21):
        groups[1][i].do(Chase(goals[i], speeds[i], 200))
    for world in worlds:
        world.step(1.5)
    assert (points(groups[0]) == points(groups[1])).all()
    assert (groups[0].angle == groups[1].angle).all()
    flying = groups[0][groups[0].vx != 0]
    assert np.cos(np.radians(flying.angle + flying.forward) + np.arctan2(flying.vy, flying.vx)) == pytest.approx(1)
