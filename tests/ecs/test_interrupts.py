"""Ctrl-C or an exit, wherever it comes, reaches the caller and leaves a world that can be used."""

import contextlib
import gc
import itertools
import pickle
import sys
from functools import partial

import pytest
from playing import assert_near, started

from shoal import Call, Emit, FadeOut, MoveBy, Remove, Wait, World
from shoal.scenes import ScenePlayer, parse_scene

RIGHT = MoveBy(1, (100, 0))


def interrupted(action, moment):
    """Raise KeyboardInterrupt at one of the places where Python looks for signals. False if there are fewer."""
    places = itertools.count()

    def watch(frame, event, _):
        if event in ("call", "c_return") and frame.f_code.co_name != "__del__" and next(places) == moment:
            raise KeyboardInterrupt

    gc.disable()  # a finalizer would swallow it
    with contextlib.suppress(KeyboardInterrupt):
        try:
            sys.setprofile(watch)
            action()
        finally:
            sys.setprofile(None)
            gc.enable()
    return next(places) > moment


def in_a_callback(action):
    def prepare(world, fish):
        world.spawn().do(Wait(0.1) + Call(action))
        return lambda: world.step(0.5)

    return prepare


def restoring(duplicate):
    def prepare(world, fish):
        snapshot = duplicate(world.snapshot())
        world.spawn(3000, alpha=9).do(RIGHT, clock="new")
        world.step(0.5)
        return lambda: world.restore(snapshot)

    return prepare


ACTIONS = {
    "growing": lambda world, fish: lambda: world.spawn(5000, scale=2),
    "starting": lambda world, fish: lambda: [fish.do(FadeOut(1), clock="new") for _ in range(17)],
    "adding a column": lambda world, fish: lambda: world.add_column("fuel", 7),
    "cloning": lambda world, fish: fish[[0] * 1000].clone,
    "restoring": restoring(lambda snapshot: snapshot),
    "restoring from a pickle": restoring(lambda snapshot: pickle.loads(pickle.dumps(snapshot))),
    "growing in a callback": in_a_callback(lambda e: e.world.spawn(5000)),
    "using a column in a callback": in_a_callback(lambda e: e.do(FadeOut(1))),
}


@pytest.mark.parametrize("prepare", ACTIONS.values(), ids=ACTIONS)
def test_ctrl_c_at_each_point_of_a_call(prepare):
    for moment in itertools.count():
        world, fish, _ = started(RIGHT * 3, 20)
        if not interrupted(prepare(world, fish), moment):
            break
        world.step(1)
        late = world.spawn(700, alpha=3)
        late.do(RIGHT, clock="new")
        world.step(5)
        assert_near(fish.x, 300)
        assert_near(late.x + late.alpha, 103)
        assert not world.has_column("fuel") or (fish.fuel == 7).all()
    assert moment > 5


def test_ctrl_c_costs_a_step_no_event_but_the_callback_that_it_falls_in():
    for moment in itertools.count():
        calls, removed = [], []
        world, fish, _ = started(RIGHT + Emit("e") + Call(calls.append) * 2 + Emit("e") + RIGHT, 3)
        world.spawn(2).do(Wait(1) + Remove())
        world.on_removed(removed.append)
        if not interrupted(lambda world=world: world.step(1.5), moment):
            break
        if world.time:
            assert len(calls) in (5, 6) and len(world.emitted("e")) == 6 and len(world) == 3
            assert_near(fish.x, 150)
    assert len(calls) == 6 and len(removed) == 1


def test_an_exit_in_every_callback_finishes_the_step_and_comes_before_other_errors():
    calls = []
    world, fish, _ = started(Wait(0.5) + Call(lambda e: calls.append(e) or sys.exit(len(calls))) + RIGHT, 5)
    world.spawn().do(Call(lambda e: 1 / 0))
    with pytest.raises(SystemExit, match="1"):
        world.step(1)
    assert len(calls) == 5
    assert_near(fish.x, 50)


def test_an_exit_in_a_listener_does_not_deafen_the_others():
    heard = []
    world, _, _ = started(Remove())
    world.on_removed(sys.exit)
    world.on_removed(heard.append)
    with pytest.raises(SystemExit):
        world.spawn().remove()
    assert heard


def test_a_scene_loses_no_pass_and_leaves_no_stray():
    scene = parse_scene(
        'version = 1\n[species.a]\n[[waves]]\nspecies = "a"\ncount = 2\nstart = 1\n'
        'motion = {type = "move_by", duration = 5, by = [500, 0]}'
    )
    for moment in itertools.count(0, 3):
        player = ScenePlayer(scene, World(threads=1))
        was_interrupted = interrupted(partial(player.update, 2), moment)
        player.update(2)
        player.world.step(2)
        assert player.world.everyone.x.round(3).tolist() == [100, 100]
        player.clear()
        assert len(player.world) == 0
        if not was_interrupted:
            break
    assert moment > 100
