"""`do(name=)`, and stopping, pausing and resuming by name."""

import pickle

import pytest
from numpy.testing import assert_allclose

from shoal import Call, FadeTo, MoveBy, RotateBy, TintTo, Wait, World


def test_a_named_run_replaces_only_its_namesake_on_those_members():
    world = World()
    pair = world.spawn(2)
    old = pair.do(MoveBy(1, (100, 0)), name="swim")
    pair.do(RotateBy(1, 90), name="spin")
    world.step(0.5)
    pair[0].do(MoveBy(1, (0, 100)), name="swim")
    assert old.done.tolist() == [True, False]
    world.step(1)
    assert_allclose(pair.position, [[50, 100], [100, 0]])
    assert_allclose(pair.angle, 90)


@pytest.mark.parametrize("holds", [False, True])
def test_a_hit_flash_that_is_restarted_still_goes_home(holds):
    world, runs = World(), []
    fish = world.spawn(color=(10, 200, 30))
    for _ in range(5):
        runs.append(fish.do(TintTo(0.1, (255, 0, 0)).yoyo(), name="flash"))
        assert all(run.done[0] for run in runs[:-1])
        runs = runs if holds else []
        world.step(0.07)
    world.step(1)
    assert_allclose(fish.color, [[10, 200, 30]], atol=1e-3)


def test_stop_pause_and_resume_by_name_leave_the_rest_alone():
    world = World()
    fish = world.spawn(velocity=(0, 10))
    fish.do(MoveBy(4, (400, 0)), name="swim")
    fish.do(RotateBy(4, 40))
    for command in (fish.pause, fish.resume, fish.stop, fish.resume):
        command("swim")
        fish.stop("no such run")
        world.step(1)
    assert_allclose([*fish.position[0], *fish.angle], [100, 40, 40])


def test_pause_holds_a_run_that_has_been_taken_over():
    world = World()
    fish = world.spawn()
    silenced = fish.do(FadeTo(2, 0))
    fish.do(FadeTo(2, 100))
    world.step(0.5)
    fish.pause()
    world.step(5)
    fish.resume()
    world.step(0.5)
    assert_allclose(silenced.time, 1)


def test_names_go_with_clones_and_pickles():
    fish = World().spawn()
    fish.do(MoveBy(1, (100, 0)), name="swim")
    both = pickle.loads(pickle.dumps(fish | fish.clone()))
    both.stop("swim")
    both.world.step(1)
    assert not both.x.any()


def test_a_callback_replaces_its_own_run_at_its_moment_and_anothers_at_the_steps_end():
    world = World()
    own, other = pair = world.spawn(2)
    own.do(MoveBy(2, (200, 0)) | Wait(0.25) + Call(lambda _: pair.do(MoveBy(1, (0, 100)), name="go")), name="go")
    other.do(MoveBy(2, (200, 0)) | Wait(0.5) + Call(lambda _: None), name="go")
    world.step(1)
    world.step(1)
    assert_allclose(pair.position, [[25, 100], [100, 100]])


def test_a_name_must_be_a_string():
    world = World()
    fish = world.spawn()
    with pytest.raises(TypeError, match="name must be a string"):
        fish.do(MoveBy(1, (100, 0)), name=3)
    with pytest.raises(TypeError, match="name must be a string"):
        fish.stop(MoveBy(1, (100, 0)))
    world.step(1)
    assert fish.x[0] == 0


def test_a_member_that_is_listed_twice_has_one_run_of_a_name_with_its_last_values():
    world = World()
    fish = world.spawn(3)
    run = fish[[2, 0, 2]].do(MoveBy(1, [(10, 0), (20, 0), (30, 0)]), name="knock")
    world.step(0.5)
    assert not run.done.any()
    world.step(0.5)
    assert_allclose(fish.x, [20, 0, 30])
