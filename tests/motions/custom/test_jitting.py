"""Path functions that cannot be traced, on enough members that numba is asked to compile them."""

import functools
import math
import pickle
import sys
import types

import numpy as np
import pytest
from numba.core import event
from playing import assert_angle, assert_near, place, started

from shoal import Trace, sample

SIZES = np.linspace(20, 60, 203)
HEIGHTS = [0, 3, 1.5, 5, 2]
KNOTS = np.linspace(0, 1, 5)


def height(u):
    i = min(int(u * 4), 3)
    return HEIGHTS[i] + (HEIGHTS[i + 1] - HEIGHTS[i]) * (u * 4 - i)


def indexed(u, k, stretch=2):
    return stretch * k * u, k * height(u)


def looping(u, least, k):
    return k * u, sum([k * math.sin(n * u) / n for n in range(least, int(k / 4))])


def interp(u, k):
    return k * u, k * np.interp(u, KNOTS, HEIGHTS)


def joining_lists(u, k):
    return k * u, k * u * len(HEIGHTS + HEIGHTS) + HEIGHTS[int(u)]


def recursive(u, k, depth=2):
    return (k * u, height(u)) if depth == 0 else recursive(u, k, depth - 1)


def python_calls(function, action):
    calls = []
    sys.setprofile(lambda frame, *_: calls.append(1) if frame.f_code is function.__code__ else None)
    try:
        action()
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize(
    ("f", "shared", "compiled"),
    [
        (indexed, {}, True),
        (looping, {"least": 2}, True),
        (joining_lists, {}, False),
        (interp, {}, True),
        (recursive, {}, False),
    ],
)
def test_it_follows_its_function_and_leaves_python_out_where_numba_agrees(f, shared, compiled):
    def curve(u):
        return np.array([complex(*f(u, k=k, **shared)) for k in SIZES.tolist()])

    world, _, _ = started(Trace(1, f, k=SIZES, **shared, face=True), len(SIZES))
    world = pickle.loads(pickle.dumps(world))
    world.step(0)
    assert (python_calls(f, lambda: world.step(0.6)) == 0) == compiled
    assert_near(place(world.everyone), curve(0.6) - curve(0), 1e-3)
    assert_angle(world.everyone.angle, -np.angle(curve(0.600001) - curve(0.6), deg=True))


def test_the_same_function_is_compiled_once_and_an_edit_is_seen(monkeypatch):
    Trace(1, indexed, k=SIZES)
    with event.install_recorder("numba:run_pass") as compiles:
        assert_near(sample(Trace(1, indexed, k=2 * SIZES), 1).y, 4 * SIZES)
    assert not compiles.buffer
    monkeypatch.setitem(globals(), "HEIGHTS", [0, 3, 1.5, 5, 7])
    assert_near(sample(Trace(1, indexed, k=SIZES), 1).y, 7 * SIZES)


def test_an_edit_inside_a_module_is_seen():
    settings = types.ModuleType("settings")

    def f(u, k):
        return (settings.reach if k > 30 else 1) * u, height(u)

    for settings.reach in 10, 20:
        assert_near(sample(Trace(1, f, k=SIZES), 1).x[-1], settings.reach)


def test_an_index_out_of_range_stops_only_those_members():
    def fragile(u, k):
        return 100 * u, 0 * HEIGHTS[int(u * k / 6)]

    world, fish, _ = started(Trace(1, fragile, k=SIZES), len(SIZES))
    world.step(0.25)
    with pytest.raises(ValueError, match="fragile"):
        world.step(0.5)
    assert_near(fish.x[SIZES < 39], 75)
    assert ((fish.x >= 25) & (fish.x < 75))[SIZES > 41].all()


@pytest.mark.parametrize("k", [SIZES[:3], SIZES], ids=["few", "many"])
def test_a_function_may_catch_its_own_errors(k):
    def sinc(u, k):
        try:
            return k * u, math.sin(u) / u
        except ZeroDivisionError:
            return 0, 1

    assert_near(sample(Trace(1, functools.partial(sinc), k=k), 0.5).y, 2 * math.sin(0.5) - 1)
