"""Snapshots, clones and pickles replay bit for bit."""

import copy
import os
import pickle

import numpy as np
import pytest
from comparing import columns_of
from motion_trees import Trees, for_shoal
from playing import assert_near, run_python, started

from shoal import Call, Formula, MoveBy, MoveTo, Shake, Sine, Trace, Wait, World
from shoal.ecs.snapshot import Snapshot
from shoal.kernels.jit.cache import build_id

RIGHT = MoveBy(1, (100, 0))


def busy_world():
    world = World()
    world.add_column("fuel")
    for seed in range(80):
        fish = world.spawn(9, x=np.arange(9), angle=seed)
        run = fish.do(for_shoal(Trees(seed).motion(), 9, lambda tag: len), clock="k" if seed % 5 else None)
        run[0].pause()
        run[1].speed = 0.7
        fish[2].follow(fish[3], turn=True)
    extras = Formula(9, "a*t", "sin(t)", a=np.arange(9)) | Sine(9, (90, 0), np.arange(9), even=True, lane=4)
    fish.do(extras | Shake(9, 3) | MoveTo(None, (500, 0), speed=20))
    world.clock("k").speed = 1.25
    world.step(0.37)
    return world


def replay(world, group=None):
    group = world.everyone if group is None else group
    frames = []
    for dt in 0, 0.2, 0.9, 0.016, 2:
        world.step(dt)
        frames += columns_of(group).values()
    return np.array(frames)


def test_restore_replays_any_number_of_times():
    world = busy_world()
    snapshot, first = world.snapshot(), replay(world)
    for _ in range(2):
        world.everyone[::2].remove()
        world.spawn(5000).do(RIGHT, clock="new")
        world.restore(snapshot)
        assert world.time == 0.37
        np.testing.assert_array_equal(replay(world), first)


def test_clones_do_what_their_originals_do():
    world = busy_world()
    fish, snapshot = world.everyone, world.snapshot()
    first = replay(world, fish)
    world.restore(snapshot)
    np.testing.assert_allclose(replay(world, fish.clone()), first, rtol=1e-6, atol=1e-3)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))])
def test_a_copy_of_a_world_is_independent(duplicate):
    world = busy_world()
    twin = duplicate(world)
    first = replay(world)
    del world
    np.testing.assert_array_equal(replay(twin), first)


def test_a_world_pickles_into_another_process(tmp_path):
    world = busy_world()
    (tmp_path / "world").write_bytes(pickle.dumps((world, world.everyone)))
    script = """
        import pathlib, pickle, numpy
        world, fish = pickle.loads(pathlib.Path("world").read_bytes())
        world.step(0.8)
        numpy.save("found", [fish.x, fish.y, fish.angle, fish.fuel])
    """
    run_python(script, cwd=tmp_path)
    fish = world.everyone
    world.step(0.8)
    np.testing.assert_array_equal(np.load(tmp_path / "found.npy"), [fish.x, fish.y, fish.angle, fish.fuel])


def test_restore_revives_older_handles_and_newer_ones_stay_dead():
    world, old, old_run = started(RIGHT)
    snapshot = world.snapshot()
    newer_run = old.do(Wait(5))
    old.remove()
    _, new, new_run = started(RIGHT, world=world)
    world.restore(snapshot)
    _, newest, _ = started(RIGHT, world=world)
    old.do(MoveBy(1, (0, 100)))
    new.remove(), new_run.stop(), newer_run.stop()
    old_run.speed = 0.5
    world.step(0.5)
    assert old.alive and not new.alive and new_run.done
    assert_near([old.x, old.y, newest.x], [[25], [50], [50]])


def test_columns_added_since_the_snapshot_stay_at_their_defaults():
    world, fish, _ = started(RIGHT)
    snapshot = world.snapshot()
    world.add_column("fuel", 3)
    fish.fuel, fish.alpha = 9, 9
    world.restore(snapshot)
    assert (fish.fuel, fish.alpha) == (3, 255)


def test_a_snapshot_of_another_world_is_refused():
    world, fish, _ = started(RIGHT)
    with pytest.raises(ValueError, match="another world"):
        world.restore(World().snapshot())
    assert fish.alive


@pytest.mark.skipif(not os.environ.get("SHOAL_LONG"), reason="needs 8 GB of memory")
def test_a_snapshot_keeps_a_record_of_over_two_gibibytes_whole():
    world = World()
    crowd = world.spawn(10_000_000)
    crowd[-1].follow(crowd[0])
    crowd[0].do(RIGHT)
    snapshot = world.snapshot()
    assert snapshot.nbytes > 2**31
    world.step(1)
    world.restore(snapshot)
    world.step(0.5)
    assert crowd[-1].x[0] == pytest.approx(50)


class Game:
    """Its motions call its methods, so all that it holds is in a cycle."""

    def __init__(self):
        self.calls, self.reach, self.world = 0, 100, World()
        self.swim = (Wait(1) + Call(self.done)) * 2 | Trace(2, self.path, a=[1, 2]) | Wait(1) + Call(self.done)
        self.group = self.world.spawn(2)
        self.run, self.snapshot = self.group.do(self.swim), self.world.snapshot()

    def done(self, entity):
        self.calls += 1

    def path(self, u, a):
        return a * self.reach * u, 0


@pytest.mark.parametrize("root", ["world", "group", "run", "snapshot", "swim"])
def test_a_cycle_pickles_from_any_of_its_parts(root):
    original = Game()
    _, game = pickle.loads(pickle.dumps((getattr(original, root), original)))
    for _ in range(2):
        game.world.step(1)
        assert_near(game.group.x, [50, 100])
        game.world.restore(game.snapshot)
    assert (game.calls, original.calls) == (8, 0)


class Chaser(Game):
    def path(self, u, a):
        return a * u * (1 + self.world.time), 0


def test_an_unpickled_path_function_that_needs_its_own_world_is_refused():
    world = pickle.loads(pickle.dumps(Chaser().world))
    with pytest.raises(ValueError, match="must not use"):
        world.step(0.5)
    world.step(0.5)


@pytest.mark.parametrize("part", [lambda fish: fish, lambda fish: fish.world, lambda fish: fish.world.snapshot()])
def test_a_pickle_from_another_build_is_refused_by_name(part):
    ours = build_id().encode()
    theirs = b"x" * len(ours)
    with pytest.raises(pickle.UnpicklingError, match=rf"another build of Shoal \({theirs.decode()}\)"):
        pickle.loads(pickle.dumps(part(World().spawn())).replace(ours, theirs))


def test_a_pickle_that_names_no_build_is_refused(monkeypatch):
    monkeypatch.delattr(Snapshot, "__getnewargs__")
    with pytest.raises(pickle.UnpicklingError, match="another build of Shoal"):
        pickle.loads(pickle.dumps(World()))
