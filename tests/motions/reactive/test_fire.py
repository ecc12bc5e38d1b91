import pickle

import numpy as np
import pytest

from shoal import Call, Circle, Emit, Fire, MoveBy, Outside, Place, Remove, Wait, WaitUntil, World, sample
from tests.motions.reactive.playing import FRAME_RATES, play, points


def test_a_ring_is_relative_to_the_firer():
    world = World()
    world.spawn(x=10, y=20, angle=90).do(Fire(4, velocity=(100, 0), angle=[0, 90, 180, 270]))
    world.step(1)
    expected = np.array([(10, -80), (-90, 20), (10, 120), (110, 20)])
    assert points(world.everyone[1:]) == pytest.approx(expected, abs=1e-3)


def test_births_lie_on_the_path_and_have_their_own_ages():
    world, path = World(), Circle(1, (100, 0))
    world.spawn().do(path | (Fire(1, MoveBy(10, (0, 10))) + Wait(0.001)) * 1000)
    play(world, 1, 10)
    born = np.arange(1000) / 1000
    where = sample(path, born)
    assert points(world.everyone[1:]) == pytest.approx(np.column_stack([where.x, where.y + 1 - born]), abs=1e-3)


def test_nothing_is_born_along_a_jump():
    world = World()
    world.spawn().do((Wait(0.505) + Place((1000, 0))) | (Fire(1) + Wait(0.01)).forever())
    world.step(1)
    assert set(world.everyone.x) == {0, 1000}


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_values_are_dealt_in_turn_for_each_firer(fps):
    world = World()
    world.spawn(2, y=[0, 100]).do((Fire([2, 1], MoveBy(0, [(0, 1), (0, 2), (0, 3)]), x=[10, 20, 30]) + Wait(0.1)) * 2)
    play(world, 1, fps)
    assert points(world.everyone[2:]).tolist() == [[10, 1], [20, 2], [10, 101], [30, 3], [10, 1], [20, 102]]


def test_shuffle_deals_every_value_once_in_each_round_and_repeatably():
    def dealt():
        world = World()
        world.spawn().do(Fire(10, x=np.arange(50), shuffle=True) * 10)
        world.step(0)
        return world.everyone.x[1:].reshape(2, 50)

    first, second = dealt()
    assert sorted(first) == sorted(second) == list(range(50))
    assert list(first) != list(second) != sorted(second)
    assert (dealt() == [first, second]).all()


def test_columns_inheritance_and_shots_that_fire():
    world = World()
    world.add_column("team")
    burst = Fire(2, Wait(1) + Emit("gone") + Remove(), inherit=("team", "color"), scale=2, y=[-1, 1])
    world.spawn(team=7, color=(1, 2, 3)).do(Fire(1, MoveBy(1, (50, 0)) + burst + Remove(), inherit=["team", "color"]))
    world.step(1.5)
    sparks = world.everyone[1:]
    assert points(sparks).tolist() == [[50, -1], [50, 1]]
    assert (list(sparks.team), list(sparks.scale), sparks.color.tolist()) == ([7, 7], [2, 2], [[1, 2, 3]] * 2)
    assert play(world, 1, 5, "gone") == pytest.approx([2, 2])
    assert not any(world._storage.batches.motions)


def test_shots_are_on_the_firers_clock():
    world = World()
    world.clock("slow").speed = 0.5
    world.spawn().do(Wait(0.5) + Fire(1, MoveBy(10, (0, 10)), vx=10), clock="slow")
    world.step(3)
    assert points(world.everyone[1])[0] == pytest.approx([10, 1])


def test_a_shots_callback_comes_at_its_moment():
    world, seen = World(), []
    world.spawn().do(Wait(0.25) + Fire(1, Wait(0.5) + Call(lambda one: seen.append(one.x[0])), vx=100))
    world.step(2)
    assert seen == pytest.approx([50])


def test_late_join_and_seek_skip_it():
    world = World()
    run = world.spawn().do((Fire(1) + Wait(1)).forever(), elapsed=2.5)
    run.seek(7.5)
    world.step(1)
    assert len(world) == 2


def test_mirrored():
    world = World()
    world.spawn(angle=180).do(Fire(1, MoveBy(1, (3, 0)), angle=90, vx=10).mapped([[-1, 0, 0], [0, 1, 0]]))
    world.step(1)
    assert points(world.everyone[1])[0] == pytest.approx([-3, -10], abs=1e-4)


def test_rollback_and_pickling_replay_it():
    world = World()
    shot = WaitUntil(Outside((-50, -50, 50, 50))) + Remove()
    world.spawn().do((Fire(3, shot, vx=100, angle=np.arange(0, 360, 7), shuffle=True) + Wait(0.03)).forever())
    world.step(0.71)
    saved, twin = world.snapshot(), pickle.loads(pickle.dumps(world))
    world.step(1)
    expected = points(world.everyone)
    world.restore(saved)
    for each in world, twin:
        each.step(1)
        assert (points(each.everyone) == expected).all()


def test_firing_without_bound_is_stopped():
    world = World()
    world.spawn().do(Fire(1_000_000) * 1000)
    with pytest.raises(ValueError, match="Fire would have added"):
        world.step(0)
    assert len(world) == 4_000_001


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Fire(-1), "n"),
        (lambda: Fire(1, "shot"), "motion"),
        (lambda: Fire(1, x=[1, 2], y=[1, 2, 3]), "3 values.*2"),
        (lambda: Fire(1, x=[]), "empty"),
        (lambda: Fire(1, inherit="angle"), "angle"),
        (lambda: Fire(1, tags=3), "tags"),
        (lambda: World().spawn().do(Fire(1, helth=3)), "helth"),
    ],
)
def test_bad_arguments(make, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make()


def test_short_lived_entities_take_high_rows_and_long_lived_ones_low_rows():
    world = World()
    crowd = world.spawn(10_000)
    crowd[[100, 101, 5000, 9000, 9001]].remove()
    world.step(0.1)
    crowd[0].do(Fire(2, Wait(1) + Remove(), tags="sparks") + Fire(2, Wait(60) + Remove(), tags="fish"))
    world.step(0.1)
    assert (world.tagged("sparks").rows.tolist(), world.tagged("fish").rows.tolist()) == ([9000, 9001], [100, 101])


def test_a_world_that_keeps_firing_shrinks_when_its_crowd_has_gone():
    world = World()
    gun, crowd = world.spawn(), world.spawn(40_000)
    gun.do((Fire(5, Wait(0.5) + Remove()) + Wait(0.01)).forever())
    world.step(1)
    crowd.remove()
    for _ in range(120):
        world.step(1 / 60)
    assert len(world.column("x")) < 2 * len(world) < 600
