import pickle

import numpy as np
import pytest

from shoal import Circle, Confine, MoveBy, Touching, TrailBehind, Wait, WaitUntil, World
from shoal.kernels.reactive import records
from tests.motions.reactive.playing import FRAME_RATES, play, points


def footprints(world):
    trails = world._storage.state.ticks.trails
    return [trail.footprints.count for trail in (records.Trail.layout.ctype * trails.count).from_address(trails.data)]


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_the_body_goes_round_the_corner_that_the_head_took(fps):
    world = World()
    head, body = world.spawn(), world.spawn(4, x=[-30, -60, -90, -120])
    head.do(MoveBy(1, (100, 0)) + MoveBy(1, (0, 100)))
    body.do(TrailBehind(head, 30))
    play(world, 0.105, fps)
    assert body.x == pytest.approx([-19.5, -49.5, -79.5, -109.5], abs=1e-3)
    play(world, 1.4, fps)
    assert points(body) == pytest.approx(np.array([[100, 20.5], [90.5, 0], [60.5, 0], [30.5, 0]]), abs=1e-3)
    assert body.angle[[0, 2, 3]] == pytest.approx([-90, 0, 0], abs=1e-2)


def test_it_has_no_lag_between_ticks():
    world = World()
    head, body = world.spawn(x=100), world.spawn(5, x=100)
    head.do(Circle(2, (-100, 0)).forever())
    body.do(TrailBehind(head, 20))
    world.step(1)
    sense = np.sign(head.x * head.world_velocity[:, 1] - head.y * head.world_velocity[:, 0])
    for _ in range(100):
        world.step(0.007)
        turns = np.arctan2(head.y, head.x) - sense * 0.2 * np.arange(1, 6)
        assert points(body) == pytest.approx(100 * np.column_stack([np.cos(turns), np.sin(turns)]), abs=0.08)
        assert abs((body.angle + np.degrees(turns) + 90 * sense + 180) % 360 - 180).max() < 0.1


def test_a_coiled_body_waits_and_a_scattered_one_comes_without_a_jump():
    world = World()
    head, body = world.spawn(vx=100), world.spawn(3, y=[0, 0, 600])
    body.do(TrailBehind(head, 20))
    assert body.y == pytest.approx([0, 0, 600])
    world.step(0.3)
    assert points(body) == pytest.approx(np.array([[10, 0], [0, 0], [0, 300]]), abs=1e-3)


def test_it_follows_a_leader_that_is_written_to_and_stays_when_that_is_removed():
    world = World()
    head, body = world.spawn(), world.spawn(2)
    body.do(TrailBehind(head, 10))
    for _ in range(20):
        head.y += 3
        world.step(1 / 60)
    head.remove()
    world.step(1)
    assert body.y == pytest.approx([50, 40], abs=1e-3)


@pytest.mark.parametrize("is_confined", [False, True])
def test_the_body_wraps_where_its_head_does(is_confined):
    world, walls = World(), Confine((0, 0, 100, 100), "wrap")
    head, body = world.spawn(x=50, y=5, vx=100), world.spawn(3, x=50, y=5)
    head.do(walls)
    body.do(TrailBehind(head, 20) | walls if is_confined else TrailBehind(head, 20))
    world.spawn(x=50, y=5, radius=1, tags="post")
    run = body[2].do(Wait(0.8) + WaitUntil(Touching("post")).until(0.75))
    world.step(1.5)
    assert not run.done.any(), "its wrap has been swept"
    world.step(1.25)
    assert body.x == pytest.approx([5, 85, 65], abs=1e-3)


@pytest.mark.parametrize(("speed", "most"), [(600, 25), (0.1, 50)])
def test_its_history_is_bounded_and_is_freed(speed, most):
    world = World()
    head, body = world.spawn(vx=speed), world.spawn(3)
    run = body.do(TrailBehind(head, 20))
    world.on_tick(lambda _: None)
    world.step(5)
    assert 2 < footprints(world)[0] < most
    run.stop()
    world.step(0.1)
    assert world._storage.state.ticks.trails.count == 0


def test_its_history_is_in_pickles_and_survives_compaction():
    world = World()
    crowd, head, body = world.spawn(13_000), world.spawn(x=100, tags="head"), world.spawn(3, x=100, tags="body")
    head.do(Circle(2, (-100, 0)).forever())
    body.do(TrailBehind("head", 50))
    world.step(1)
    copy = pickle.loads(pickle.dumps(world))
    crowd.remove()
    for each in world, copy:
        play(each, 0.2, 60)
    assert body.rows.max() < 10
    assert (points(body) == points(copy.tagged("body"))).all()
