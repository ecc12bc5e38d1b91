"""`World.tween` and `World.after`."""

import copy
import gc
import pickle
import weakref
from dataclasses import dataclass
from types import SimpleNamespace as Thing
from typing import NamedTuple

import numpy as np
import pytest
from playing import assert_near, step_for

from shoal import Call, MoveBy, Wait, World


class Point(NamedTuple):
    x: float
    y: float


@dataclass
class Vector:
    x: float
    y: float


@dataclass
class Mixer:
    volume: float = 0
    channels: int = 0


@pytest.fixture
def world():
    return World()


@pytest.mark.parametrize("frames", [1, 7])
def test_an_eased_attribute_goes_by_time_and_ends_exactly(world, frames):
    camera = Thing(zoom=1.0, rect=Thing(left=0.0))
    run = world.tween(camera, 2, "quad_in", zoom=0.1, **{"rect.left": 80})
    for _ in range(frames):
        world.step(1 / frames)
    assert (camera.zoom, camera.rect.left) == pytest.approx((0.775, 20))
    world.step(5)
    assert (camera.zoom, camera.rect.left, run.done[0]) == (0.1, 80, True)


@pytest.mark.parametrize(
    ("name", "start", "target", "halfway"),
    [
        ("score", 0, 5, 3),
        ("score", 0, 5.0, 2.5),
        ("score", np.float32(1), 2, np.float32(1.5)),
        ("at", (0.0, 2.0), (1, 4), (0.5, 3.0)),
        ("at", [0, 2], (10, 4), [5, 3]),
        ("at", Point(0.0, 2.0), Vector(1, 4), Point(0.5, 3.0)),
        ("at", Vector(0.0, 2.0), (1, 4), Vector(0.5, 3.0)),
        ("scale", (1.0, 3.0), 2, (1.5, 2.5)),
        ("color", (0, 0, 255, 9), "#ff8800", (128, 68, 128, 9)),
        ("fill", "#000000", (255, 136, 0), "#804400"),
    ],
)
def test_values_keep_their_types(world, name, start, target, halfway):
    thing = Thing(**{name: start})
    world.tween(thing, 1, **{name: target})
    world.step(0.5)
    assert repr(getattr(thing, name)) == repr(halfway)


def test_the_engines_own_vectors_and_colours_keep_their_types(world):
    pygame, arcade = pytest.importorskip("pygame"), pytest.importorskip("arcade")
    thing = Thing(at=pygame.Vector2(0, 2), ink=pygame.Color(0, 0, 0, 7), rect=pygame.Rect(0, 0, 4, 4), v=np.zeros(3))
    sprite = arcade.Sprite()
    world.tween(thing, 1, at=(1, 4), ink=arcade.color.ORANGE, v=(2, 4, 6), **{"rect.topleft": (10, 20)})
    world.tween(sprite, 1, position=(5, 1), alpha=0, color="#000000", scale=3, angle=45)
    world.step(0.5)
    assert (repr(thing.at), thing.ink, type(thing.ink)) == (repr(pygame.Vector2(0.5, 3)), (128, 83, 0, 7), pygame.Color)
    assert (thing.rect.topleft, thing.v.tolist()) == ((5, 10), [1, 2, 3])
    assert (sprite.position, sprite.scale, sprite.angle, tuple(sprite.color)) == ((2.5, 0.5), (2, 2), 22.5, (128,) * 4)


def test_an_annotation_says_whether_a_number_is_whole(world):
    mixer = Mixer()
    world.tween(mixer, 1, volume=1, channels=5.0)
    world.step(0.25)
    assert repr(mixer) == repr(Mixer(0.25, 1))


def test_a_colour_does_not_overshoot_its_range(world):
    thing = Thing(color=(0, 0, 255))
    world.tween(thing, 1, "back_out", color=(255, 0, 0))
    world.step(0.7)
    assert thing.color == (255, 0, 0)


@pytest.mark.parametrize("frames", [1, 7, 60])
def test_a_newer_tween_takes_an_attribute_over_at_its_moment(world, frames):
    thing = Thing(x=0.0, y=0.0)
    world.tween(thing, 2, x=200, y=200)
    world.after(0.31, lambda: world.tween(thing, 1, x=0))
    for _ in range(frames):
        world.step(1 / frames)
    assert (thing.x, thing.y) == pytest.approx((31 * 0.31, 100))
    world.step(2)
    assert (thing.x, thing.y) == (0, 200)


def test_on_done_finds_the_end_value_and_chains_without_losing_time(world):
    thing, seen = Thing(x=0.0), []

    def back():
        seen.append(thing.x)
        world.tween(thing, 1, x=0)

    world.tween(thing, 0.25, x=100).on_done(back)
    world.step(0.75)
    assert (seen, thing.x) == ([100], pytest.approx(50))


def test_its_run_pauses_seeks_and_stops(world):
    thing = Thing(x=0.0)
    run = world.tween(thing, 1, x=100, clock="ui")
    world.clock("ui").speed = 0.5
    world.step(1)
    run.pause()
    world.step(1)
    assert thing.x == pytest.approx(50)
    run.seek(0.2)
    assert thing.x == pytest.approx(20)
    run.resume()
    run.stop()
    world.step(1)
    assert thing.x == pytest.approx(20)


def test_a_tween_of_no_time_is_done_at_once(world):
    thing = Thing(x=0.0)
    assert world.tween(thing, 0, x=5).done[0]
    assert thing.x == 5


def test_timers_fire_once_in_order_unless_stopped(world):
    fired = []
    timers = [world.after(t, lambda t=t: fired.append(t)) for t in (0.5, 0, 0.25, 0.3, 3)]
    timers[3].stop()
    assert not fired
    world.step(1)
    world.step(1)
    assert fired == [0, 0.25, 0.5]


def test_a_timer_that_sets_itself_again_at_once_is_stopped(world):
    def again():
        world.after(0, again)

    again()
    with pytest.raises(RuntimeError, match="at one instant"):
        world.step(1)
    assert not world._storage.proxies


@pytest.mark.parametrize("end", [lambda run: run.stop(), lambda run: run.seek(9), lambda run: run.group.world.step(2)])
def test_nothing_is_left_of_a_tween_or_a_timer_that_is_over(world, end):
    mixer = Mixer()
    gone = weakref.ref(mixer)
    for run in world.tween(mixer, 1, volume=1), world.after(1, mixer.__repr__):
        end(run)
    del mixer, run
    world.step(0)
    gc.collect()
    state = world._storage.state
    assert (gone(), state.rows.top, state.rows.hidden.count, world._storage.watches) == (None, 0, 0, {})


def test_rollback_takes_the_attribute_back_and_replays(world):
    thing, fired = Thing(x=0.0), []
    world.tween(thing, 1, x=100)
    world.after(0.75, lambda: fired.append(1))
    world.step(0.5)
    snapshot = world.snapshot()
    world.tween(thing, 1, x=-7)
    world.step(2)
    world.restore(snapshot)
    assert thing.x == pytest.approx(50)
    world.step(2)
    assert (thing.x, fired) == (100, [1, 1])


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_of_the_world_tweens_copies_of_the_objects(world, copier):
    thing = Thing(x=0.0, y=0.0, world=world)
    world.tween(thing, 1, x=100, y=100)
    world.step(0.5)
    copied = copier(thing)
    copied.world.tween(copied, 0.1, y=7)
    copied.world.step(1)
    assert (copied.x, copied.y, thing.x) == (100, 7, pytest.approx(50))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "needs an attribute"),
        ({"x": 1, "zom": 1}, "zoom"),
        ({"x": np.nan}, "finite"),
        ({"x": (1, 2)}, "single number"),
        ({"x": 1, "at": (1, 2, 3)}, "holds 2 numbers"),
        ({"name": 1}, "must hold a number"),
        ({"x": 1, "ease": "quad_ot"}, "quad_out"),
        ({"x": 1, "clock": 5}, "clock"),
        ({"point.x": 1}, "set"),
    ],
)
def test_a_bad_tween_names_the_cause_and_leaves_an_older_one_running(world, arguments, cause):
    thing = Thing(x=0.0, zoom=1.0, at=(0, 0), name="fish", point=Point(0, 0))
    world.tween(thing, 1, x=100)
    with pytest.raises((AttributeError, TypeError, ValueError), match=cause):
        world.tween(thing, 1, **arguments)
    world.step(1)
    assert (thing.x, world._storage.proxies) == (100, {})


def test_an_attribute_that_raises_does_not_hold_up_the_others(world):
    class Picky:
        x = property(lambda _: 0.0, lambda _, value: 1 / (value == 0))

    thing = Thing(x=0.0)
    world.tween(Picky(), 1, x=1)
    world.tween(thing, 1, x=100)
    with pytest.raises(ZeroDivisionError):
        world.step(0.5)
    assert thing.x == pytest.approx(50)


@pytest.mark.parametrize("rate", [0, 7, 60])
def test_a_callback_controls_timers_tweens_and_bound_groups_at_its_moment(rate):
    world, item, rings, seen = World(), Thing(level=0.0, x=0.0, y=0.0), [], []
    cancelled, held = (world.after(1.02, lambda name=name: rings.append(name)) for name in ("cancelled", "held"))
    tween, bound = world.tween(item, 9, level=900.0), world.bind(item)

    def act(_):
        seen.extend([tween.time[0], cancelled.done[0]])
        cancelled.stop()
        held.pause()
        tween.stop()
        bound.do(MoveBy(9, (900, 0)))

    world.spawn().do(Wait(1.01) + Call(act))
    step_for(world, 3, rate)
    assert not rings
    assert_near([*seen, item.level, item.x, held.time[0]], [1.01, 0, 101, 199, 1.01])
