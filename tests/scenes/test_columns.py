"""Tags, shapes and free motion in scenes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scene_texts import SWIM, advance, one_wave, play

WAIT = '{ type = "wait", duration = 10 }'


def test_members_have_their_species_and_other_tags():
    text = one_wave('count = 3\ntags = ["prey", "small"]').replace("[species.cod]", '[species.cod]\ntags = "fish"')
    world = play(text).world
    assert [len(world.tagged(tag)) for tag in ("cod", "fish", "prey", "small", "shark")] == [3, 3, 3, 3, 0]


def test_shapes_and_flips_are_starting_columns():
    fish = play(one_wave('count = 2\nradius = "3 + i"\nlength = 9\nflip_x = true\nflip_y = "i"')).world.everyone
    assert (fish.radius.tolist(), fish.length.tolist()) == ([3, 4], [9, 9])
    assert (fish.flip_x.tolist(), fish.flip_y.tolist()) == ([True, True], [False, True])


@pytest.mark.parametrize("reach", [lambda p: advance(p, 3), lambda p: advance(p, *[0.03] * 100), lambda p: p.seek(3)])
@pytest.mark.parametrize("opposite", [False, True])
def test_free_motion_sets_off_at_each_members_moment(reach, opposite):
    keys = "count = 4\nstart = 0.25\nstagger = 1.75\nvelocity = [100, 0]\nacceleration = [0, -180]\ndrag = 5"
    player = play(one_wave(keys, WAIT), opposite=opposite)
    reach(player)
    t = np.array([2.75, 1, 0, 0])
    slowed = (1 - np.exp(-5 * t)) / 5
    expected = np.column_stack([100 * slowed, -36 * (t - slowed)])
    assert_allclose(player.world.everyone.position, (1280, 720) - expected if opposite else expected, atol=1e-3)


def test_free_motion_stops_with_the_scenes_clock():
    player = advance(play(one_wave("velocity = [10, 0]", WAIT), clock="swim"), 1)
    player.world.clock("swim").pause()
    assert advance(player, 1).world.everyone.x[0] == pytest.approx(10)


def test_a_scenes_own_column_may_have_a_built_in_name_and_moves_nothing():
    motion = f'{{ type = "parallel", of = [{SWIM}, {{ type = "tween", duration = 1, column = "drag", to = 4 }}] }}'
    fish = advance(play(one_wave("columns = { vx = 50, velocity = 2, radius = 7 }", motion)), 1).world.everyone
    assert_allclose([fish.x, fish.vx_, fish.velocity_, fish.drag_, fish.radius], [[10], [50], [2], [4], [7]], atol=1e-4)


@pytest.mark.parametrize("name", ["radius", "length", "flip_x", "flip_y", "drag", "vx", "position", "tags"])
@pytest.mark.parametrize("goal", ["to = -9", "by = -4"])
def test_a_scenes_own_column_of_a_built_in_name_takes_any_value(name, goal):
    tween = f'{{ type = "tween", duration = 2, column = "{name}", {goal}, ease = "quad_in" }}'
    fish = advance(
        play(one_wave(f'count = 2\ncolumns = {{ {name} = "10 * i - 5", {name}_ = 3 }}', tween)), 1
    ).world.everyone
    assert_allclose(getattr(fish, f"{name}_"), [-6, 1.5] if "to" in goal else [-6, 4], atol=1e-4)
    assert getattr(fish, f"{name}__").tolist() == [3, 3]
    assert not (fish.flip_x.any() or fish.flip_y.any() or fish.position.any())


def test_own_sizes_and_their_tweens_are_the_shapes_too():
    tween = '{ type = "tween", duration = 2, column = "radius", to = 9 }'
    fish = advance(play(one_wave("radius = 3\ncolumns = { length = -2 }", tween)), 1).world.everyone
    assert_allclose([fish.radius, fish.length, fish.length_], [[6], [0], [-2]])


def test_an_emit_records_columns():
    player = play(one_wave("columns.worth = 5", '{ type = "emit", tag = "paid", columns = ["worth", "alpha"] }'))
    paid = advance(player, 0.1).world.emitted("paid")
    assert (paid.worth.tolist(), paid.alpha.tolist()) == ([5], [255])


def test_followers_inherit_what_they_name():
    follower = f'[[waves.followers]]\nspecies = "cod"\ninherit = ["alpha", "life"]\nmotion = {WAIT}'
    player = advance(play(one_wave(motion='{ type = "fade_out", duration = 2 }', after=follower)), 1)
    leader, follower = player.cohorts
    assert follower.group.alpha[0] == pytest.approx(127.5)
    leader.group.remove()
    assert len(player.world) == 0


def test_free_motion_shows_straight_after_a_seek():
    player = play(one_wave("count = 2\nstagger = 3\nvelocity = [10, 0]\nacceleration = [0, 4]", WAIT))
    player.seek(2)
    assert_allclose(player.world.everyone.position, [[20, 8], [0, 0]])
