"""What the entries of `emitted` and `on_removed` carry."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from shoal import Emit, FadeOut, MoveBy, Remove, RotateBy, ScaleTo, Tween, Wait, World


@pytest.fixture
def world():
    world = World()
    world.add_column("worth", 1)
    return world


@pytest.mark.parametrize("n", [3, 10_000])
def test_columns_are_recorded_at_the_moment_of_each_pass(world, n):
    delays, worth = np.linspace(0.9, 0.1, n), np.arange(n)
    fish = world.spawn(n, worth=worth, acceleration=(10, 0), flip_x=True, color=(1, 2, 3))
    fish.do(Tween(1, "worth", by=10) | RotateBy(1, 90) | Emit("other tag", "alpha"))
    fish.do(Wait(delays) + Emit("caught", "worth", "velocity", "flip_x", "color", "scale", "x") + Remove())
    world.step(1)
    caught, times = world.emitted("caught"), delays[::-1]
    assert caught.group == fish[::-1]
    assert_allclose(caught.worth, worth[::-1] + 10 * times, atol=1e-5)
    assert_allclose(caught.angle, 90 * times, atol=1e-4)
    assert_allclose(caught.velocity, np.column_stack([10 * times, 0 * times]))
    assert_allclose(caught.position[:, 0], 5 * times**2)
    assert (caught.flip_x[0], caught.color[0].tolist(), caught.scale[0]) == (True, [1, 2, 3], 1)
    assert len(caught.other) == n
    assert not caught.other.alive.any()


def test_a_silent_tag_has_empty_columns(world):
    nothing = world.emitted("caught")
    assert (nothing.worth.sum(), nothing.velocity.shape, len(nothing.group), len(nothing.other)) == (0, (0, 2), 0, 0)


def test_a_column_that_was_not_named_is_nan_or_an_error_that_says_what_to_write(world):
    pair = world.spawn(2)
    pair[0].do(Emit("hit"))
    pair[1].do(Emit("hit", "worth"))
    world.step(0.1)
    assert_allclose(world.emitted("hit").worth, [np.nan, 1])
    with pytest.raises(AttributeError, match=r"Emit\(tag, 'alpha'\)"):
        _ = world.emitted("hit").alpha


def test_a_follower_records_what_it_inherits(world):
    leader, rider = world.spawn(), world.spawn(scale=2)
    rider.follow(leader, inherit=("scale", "alpha"))
    leader.do(ScaleTo(1, 3) | FadeOut(1))
    rider.do(Wait(0.5) + Emit("look", "scale", "alpha"))
    world.step(1)
    assert_allclose([*world.emitted("look").scale, *world.emitted("look").alpha], [4, 127.5])


def test_removals_have_angles_and_groups(world):
    heard = []
    world.on_removed(heard.append)
    fish = world.spawn(velocity=(10, 0))
    fish.do(RotateBy(1, 90) | Wait(0.5) + Remove())
    world.step(1)
    assert_allclose([*heard[0].x, *heard[0].angle], [5, 45])
    assert heard[0].group == fish


def test_pickled_entries_keep_their_numbers_and_leave_the_world_behind(world):
    world.spawn(1000)[0].do(MoveBy(1, (5, 0)) + Emit("hit", "worth"))
    world.step(1)
    data = pickle.dumps(world.emitted("hit"))
    assert len(data) < 2000
    assert (pickle.loads(data).x[0], pickle.loads(data).worth[0]) == (5, 1)


def test_emit_checks_its_columns(world):
    assert repr(Emit("hit", "worth", "alpha")) == "Emit('hit', 'worth', 'alpha')"
    with pytest.raises(TypeError, match="names of columns"):
        Emit("hit", 5)
    with pytest.raises(ValueError, match="time of its own"):
        Emit("hit", "time")
    with pytest.raises(ValueError, match="worth"):
        world.spawn().do(Emit("hit", "wroth"))
