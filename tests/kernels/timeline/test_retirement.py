"""Finished, silenced and rolled-back runs cost nothing, and their handles go on working."""

import numpy as np
import pytest
from playing import assert_near, started

from shoal import FadeTo, MoveBy, MoveTo, ScaleBy, ScaleTo, Wait, World


def retarget(fish, frame):
    return fish.do(MoveTo(None, (1000 + frame, 500), speed=90))


def nudge(fish, frame):
    return fish.do(MoveBy(0.05, (1, 0)))


def flash(fish, frame):
    return fish.do((FadeTo(9, 0) | ScaleTo(9, 2)).yoyo())


def pulse(fish, frame):
    return fish.do(FadeTo(9, 0).yoyo().forever())


@pytest.mark.parametrize("start", [retarget, nudge, flash, pulse])
@pytest.mark.parametrize("handles", [0, 5])
@pytest.mark.parametrize("rolls_back", [False, True])
def test_a_start_in_every_frame_keeps_the_world_one_size(start, handles, rolls_back):
    world, runs, sizes = World(), [], []
    fish = world.spawn(20)
    for frame in range(1200):
        runs = [start(fish, frame), *runs][:handles]
        world.step(1 / 60)
        if frame % 10 == 4:
            snapshot = world.snapshot()
            sizes.append(snapshot.nbytes)
        elif frame % 10 == 9 and rolls_back:
            world.restore(snapshot)
    world._storage.validate()
    assert max(sizes[80:]) <= 1.1 * max(sizes[:40])


@pytest.mark.parametrize("start", [retarget, nudge, flash, pulse])
def test_kept_handles_add_no_work_to_a_step_and_their_memory_goes_with_them(start):
    world, runs, loads = World(), [], []
    fish = world.spawn(20)
    for frame in range(600):
        runs.append(start(fish, frame))
        world.step(1 / 60)
        loads.append(world._storage.state.load)
    assert max(loads[500:]) <= max(loads[:100])
    size = world.snapshot().nbytes
    for _ in range(3):
        runs.clear()
        runs = [start(fish, frame) for frame in range(300)]
        world.step(1)
    world._storage.validate()
    assert world.snapshot().nbytes < 1.2 * size


def test_a_finished_run_seeks_among_many_others():
    world = World()
    fish = world.spawn(2)
    runs = [fish.do(MoveBy(1, (i, 0)) | ScaleBy(1, 1.01)) for i in range(100)]
    world.step(2)
    assert all(run.done.all() and (run.time == 1).all() for run in runs)
    runs[40][0].seek(0.25)
    assert_near(fish.x, [4950 - 30, 4950])
    assert_near(fish.scale, [1.01**99 * 1.0025, 1.01**100])
    assert runs[40].done.tolist() == [False, True]
    world.step(1)
    assert_near(fish.x, 4950)


def test_a_silenced_run_keeps_time_and_moves_nothing():
    world, fish, old = started(MoveTo(2, (200, 0)) + Wait(1))
    world.step(1)
    fish.do(MoveTo(0.5, (0, 50)))
    world.step(0.5)
    assert (old.done[0], old.time[0]) == (False, 1.5)
    old.pause()
    world.step(5)
    assert (old.done[0], old.time[0]) == (False, 1.5)
    old.resume()
    old.speed = 2
    world.step(0.5)
    assert (old.done[0], old.time[0], old.speed[0]) == (False, 2.5, 2)
    world.step(0.5)
    assert (old.done[0], old.time[0]) == (True, 3)
    old.seek(0.5)
    world.step(0.25)
    assert (old.done[0], old.time[0], fish.x[0], fish.y[0]) == (False, 1, 0, 50)
    old.stop()
    assert old.done[0] and np.isnan(old.time[0])


def test_a_finished_run_is_silenced_by_what_came_after_it():
    world, fish, old = started(FadeTo(1, 55) | ScaleTo(1, 3))
    world.step(1)
    fish.do(FadeTo(1, 100) | ScaleBy(1, 2))
    world.step(1)
    old.seek(0.5)
    assert_near([*fish.alpha, *fish.scale], [100, 4])


def test_a_handle_is_rolled_back_with_its_run():
    world, fish, kept = started(MoveBy(1, (100, 0)))
    world.step(2)
    snapshot = world.snapshot()
    kept.stop()
    newer = fish.do(MoveBy(1, (0, 100)))
    world.restore(snapshot)
    fish.do(MoveBy(1, (0, 8)))
    newer.seek(0.5)
    kept.seek(0.5)
    assert (newer.done[0], kept.done[0], fish.x[0], fish.y[0]) == (True, False, 50, 0)
