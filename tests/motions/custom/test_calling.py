"""Path functions that Python has to call, from the middle of a kernel."""

import pickle
import signal
import sys

import esper
import numpy as np
import pytest
from playing import assert_near, started

from shoal import Call, MotionSystem, MoveBy, Trace, Transform, World, sample

RIGHT = MoveBy(1, (100, 0))


class Hooked:
    """A line that cannot be compiled, and runs `hook` between its ends."""

    hook = None

    def __call__(self, u, a):
        if self.hook and 0 < u < 1:
            self.hook()
        return a * np.real(complex(u)), 0


def hooked(n):
    line = Hooked()
    return line, Trace(1, line, a=np.full(n, 100.0))


@pytest.fixture
def ctrl_c():
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, inherited)


USES = {
    "read": lambda world, boss: boss.x,
    "spawn": lambda world, boss: world.spawn(5000),
    "start": lambda world, boss: boss.do(RIGHT),
    "step": lambda world, boss: world.step(1),
    "remove": lambda world, boss: world.everyone.remove(),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("n", [3, 9000])
def test_using_the_world_that_plays_it_is_refused(use, n):
    world, boss, _ = started(RIGHT, world=World(threads=2))
    line, trace = hooked(n)
    line.hook = lambda: use(world, boss)
    with pytest.raises(ValueError, match="must not use a world that plays it"):
        world.spawn(n).do(trace)
        world.step(0.25)
    world.step(0.5 - world.time)
    assert len(world) == n + 1
    assert_near(boss.x, 50)


@pytest.mark.parametrize("way", ["pickled", "restored"])
def test_a_copy_of_the_world_refuses_too(way):
    line, trace = hooked(3)
    world, _, _ = started(trace, 3)
    if way == "pickled":
        world, line = pickle.loads(pickle.dumps((world, line)))
    else:
        snapshot, world = world.snapshot(), World()
        world.restore(snapshot)
    line.hook = lambda: world.spawn(5000)
    with pytest.raises(ValueError, match="must not use"):
        world.step(0.5)


def test_a_transform_is_refused_too(own_esper_world):
    system, boss = MotionSystem(), Transform(5, 0)
    esper.create_entity(boss)
    system.sync()
    line, trace = hooked(3)
    line.hook = lambda: boss.x
    with pytest.raises(ValueError, match="must not use"):
        system.world.spawn(3).do(trace, elapsed=0.5)
    assert boss.x == 5


def test_it_may_use_other_worlds():
    _, other, _ = started(hooked(3)[1], 3)
    line, trace = hooked(3)
    line.hook = lambda: (other.x, sample(RIGHT, 0.5))
    assert_near(sample(trace, 0.5).x, 50)


def test_it_may_be_sampled_by_a_callback_of_a_world_that_it_reads():
    line, trace = hooked(9000)
    found = []
    world, _, _ = started(Call(lambda e: found.append(sample(trace, 0.5).x)))
    line.hook = lambda: world.time
    world.step(1)
    assert_near(found, 50)


@pytest.mark.parametrize(
    "call",
    [
        lambda world, fish, trace: world.step(0.5),
        lambda world, fish, trace: fish.predict(0.5),
        lambda world, fish, trace: sample(trace, 0.5),
        lambda world, fish, trace: trace.length,
    ],
    ids=["step", "predict", "sample", "length"],
)
def test_ctrl_c_reaches_the_caller_and_stops_no_entity(call, ctrl_c):
    def once():
        line.hook = None
        ctrl_c()

    line, trace = hooked(20)
    world, fish, _ = started(trace, 20)
    line.hook = once
    with pytest.raises(KeyboardInterrupt):
        call(world, fish, trace)
    assert_near(fish.x, 100 * world.time)
    world.step(1)
    assert_near(fish.x, 100)


def test_an_exit_reaches_the_caller_with_its_code():
    line, trace = hooked(3)
    world, _, _ = started(trace, 3)
    _, other, _ = started(RIGHT, world=world)
    line.hook = lambda: sys.exit(7)
    with pytest.raises(SystemExit, match="7"):
        world.step(0.5)
    world.step(0.25)
    assert_near(other.x, 75)
