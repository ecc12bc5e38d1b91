"""What a callback sees, what it may do, and what happens when it goes wrong."""

import collections
import enum
import os
import signal
import threading

import numpy as np
import pytest
from playing import assert_angle, assert_near, place, played, started

from shoal import Call, Circle, Emit, FadeOut, MoveBy, MoveTo, Remove, Wait, World

RIGHT, UP = MoveBy(1, (100, 0)), MoveBy(1, (0, 100))
splits = pytest.mark.parametrize("steps", [[1.5], [1, 0.5], [0.7, 0.8], [0.05] * 30], ids=len)


@splits
def test_it_sees_its_entity_at_the_moment_of_the_call(steps):
    seen = []
    look = Call(lambda e: seen.append([len(e), e.x[0], e.y[0], e.angle[0], e.alpha[0]]))
    played(Circle(4, (50, 0), face=True) | FadeOut(2) | Wait(1) + look, *steps)
    assert_near(seen, [[1, 50, -50, 0, 127.5]])


@splits
def test_what_it_starts_on_its_entity_begins_at_that_moment(steps):
    assert_near(place(played(RIGHT + Call(lambda e: e.do(UP)), *steps)), 100 + 50j)


@splits
@pytest.mark.parametrize("make", [lambda e: e.world.spawn(x=e.x), lambda e: e.clone()], ids=["spawn", "clone"])
def test_what_it_spawns_begins_at_that_moment(steps, make):
    young = []
    played(RIGHT + Call(lambda e: young.append(make(e).do(UP).group)), *steps)
    assert_near(place(young[0]), 100 + 50j)


@splits
def test_a_clone_made_in_a_callback_goes_on_from_there(steps):
    clones = []
    fish = played(RIGHT + Call(lambda e: clones.append(e.clone())) + UP, *steps)
    assert len(clones) == 1
    assert_near([place(fish), place(clones[0])], 100 + 50j)


@splits
@pytest.mark.parametrize(
    ("act", "x"),
    [
        (lambda e, run: e.stop(), 100),
        (lambda e, run: run.pause(), 100),
        (lambda e, run: setattr(run, "speed", 2), 200),
        (lambda e, run: run.seek(3), 350),
        (lambda e, run: run.seek(0.25), 75),
        (lambda e, run: setattr(e, "x", 0), 50),
        (lambda e, run: e.do(MoveTo(1, (0, 0))), 100),
    ],
)
def test_its_commands_take_effect_at_that_moment(steps, act, x):
    world, fish, run = started(MoveBy(9, (900, 0)) | Wait(1) + Call(lambda e: act(e, run)))
    for dt in steps:
        world.step(dt)
    assert_near(fish.x, x)


def test_other_entities_are_read_and_changed_as_of_the_steps_end():
    seen = []
    world, other, _ = started(RIGHT * 5)
    started(Wait(1) + Call(lambda e: (seen.append(other.x[0]), other.do(UP))), world=world)
    world.step(3)
    assert seen == [300] and other.y == 0


def test_others_with_calls_still_to_come_are_read_as_of_the_steps_end_too():
    seen = []
    world, other, _ = started((RIGHT * 2) + Call(len) + RIGHT)
    started(Wait(1) + Call(lambda e: seen.append(other.x[0])), world=world)
    world.step(3)
    assert seen == [300]


def test_it_may_remove_everything_and_the_dead_get_no_calls():
    calls, world = [], World()
    fish = world.spawn(50)
    fish.do(Call(lambda e: (calls.append(e), fish.remove())) + RIGHT, stagger=0.01)
    world.step(1)
    assert len(calls) == 1 and len(world) == 0


def test_it_may_grow_the_world():
    def grow(e):
        e.world.add_column(f"c{e.ids[0]}", 1)
        e.world.spawn(9000, alpha=3).do(UP, clock=f"k{e.ids[0]}")

    fish = played(RIGHT + Call(grow) + RIGHT, 1.5, n=3)
    assert_near(fish.x, 150)
    assert_near(fish.world.everyone[3:].y, 50)


def test_an_exception_arrives_after_the_step_has_finished():
    calls = []
    world, fish, _ = started(Wait([0.1, 0.2, 0.3]) + Call(lambda e: calls.append(1) or 1 / 0) + RIGHT, n=3)
    with pytest.raises(ZeroDivisionError):
        world.step(0.5)
    assert len(calls) == 3 and world.time == 0.5
    assert_near(fish.x, [40, 30, 20])
    world.step(1)
    assert_near(fish.x, 100)


def test_a_nested_step_raises():
    world, _, _ = started(Call(lambda e: e.world.step(1)))
    with pytest.raises(RuntimeError, match="nested"):
        world.step(0.5)
    assert world.time == 0.5


@pytest.mark.parametrize(
    "restart",
    [
        lambda e, again: e.do(again),
        lambda e, again: e.world.spawn().do(again),
        lambda e, again: e.do(again * 2),
    ],
)
def test_an_endless_chain_of_restarts_raises(restart):
    again = Call(lambda e: restart(e, again))
    world, _, _ = started(again)
    with pytest.raises(RuntimeError, match="one instant"):
        world.step(0.1)
    world.step(0.1)


def test_a_chain_of_restarts_that_takes_time_is_a_loop():
    again = MoveBy(0.01, (1, 0)) + Call(lambda e: e.do(again))
    assert_near(played(again, 3.005).x, 300.5)


def test_emitted_has_each_pass_of_the_last_step_even_if_remove_came_next():
    world, fish, _ = started((MoveBy([1, 1.2], (100, 5)) + Emit("lap")) * 2 + Remove(), n=2)
    world.step(3)
    laps = world.emitted("lap")
    assert laps.ids.tolist() == fish.ids.tolist() * 2 and len(world) == len(world.emitted("other")) == 0
    assert_near(place(laps), [100 + 5j, 100 + 5j, 200 + 10j, 200 + 10j])
    world.step(0)
    assert len(world.emitted("lap")) == 0


def test_remove_goes_last_among_parallel_instants():
    calls = []
    world, _, _ = started(RIGHT + Remove() | Wait(1) + Call(calls.append) | Wait(1) + Emit("e"))
    world.step(2)
    assert (len(calls), len(world.emitted("e")), len(world)) == (1, 1, 0)


def test_ctrl_c_in_a_callback_finishes_the_step():
    def interrupt(e):
        if e.ids[0] == fish.ids[1]:
            raise KeyboardInterrupt

    world, fish, _ = started(RIGHT + Call(interrupt) + UP, n=4)
    with pytest.raises(KeyboardInterrupt):
        world.step(1.5)
    assert_near(place(fish), 100 + 50j)


def test_ctrl_c_at_any_moment_of_a_step_leaves_a_usable_world(request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    world, random = World(), np.random.default_rng(0)
    fish = world.spawn(40)
    fish.do((MoveBy(np.linspace(0.05, 0.1, 40), (0, 0)) + Call(len) + Emit("e")).forever())
    fish.do(Circle(1, (50, 0), face=True).forever())
    for delay in random.uniform(0, 0.004, 60):
        timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            while True:
                world.step(0.125)
        timer.join()
        world.step(0.125)
        assert_near(place(fish), 50 - 50 * np.exp(2j * np.pi * world.time))
        assert_angle(fish.angle, 90 - 360 * world.time)
        assert set(world.emitted("e").ids) == set(fish.ids)


class Side(enum.IntEnum):
    LEFT = 3


class Word(enum.StrEnum):
    HIT = "hit"


@pytest.mark.parametrize(
    ("emitted", "asked"),
    [
        (np.int64(3), 3),
        (True, 1),
        (("hit", np.int64(3)), ("hit", 3)),
        ((Word.HIT, (Side.LEFT, None)), (np.str_("hit"), (3.0, None))),
        (collections.namedtuple("Tag", "a b")(0.5, -0.0), (np.float32(0.5), 0)),
    ],
)
def test_equal_tags_match_however_many_others_come_between(emitted, asked):
    world, _, _ = started(Emit(emitted))
    world.step(1)
    for i in range(2000):
        Emit(("other", i))
    assert len(world.emitted(asked)) == 1 and len(world.emitted(str(asked))) == 0


@pytest.mark.parametrize("member", [object(), np.nan, frozenset("ab"), [1]], ids=lambda member: type(member).__name__)
def test_a_tag_with_no_stable_form_is_refused(member):
    with pytest.raises(TypeError, match="tag must be"):
        Emit(("hit", member))
