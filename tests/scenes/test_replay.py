"""Scenes that react and fire, and seeking in them."""

import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scene_texts import SAMPLES, advance, one_wave, play

from shoal import World
from shoal.scenes import ScenePlayer, load_scene
from shoal.scenes.plotting import scene_trails

RAID = SAMPLES / "raid.toml"
ROUTE = """[
    { type = "chase", target = [100, 0], speed = 50 },
    { type = "move_to", duration = 2, to = [100, 100] },
    { type = "chase", target = [0, 100], speed = 50 },
    { type = "emit", tag = "home" },
]"""
"""Round three sides of a square, at 2 s a side."""


def raid(**options):
    world = World(threads=1)
    world.spawn(x=400, y=50, radius=10, tags="player")
    return ScenePlayer(load_scene(RAID), world, **options)


def on_route(t):
    return np.column_stack([np.interp(t, [0, 2, 4, 6], side) for side in ([0, 100, 100, 0], [0, 0, 100, 100])])


@pytest.mark.parametrize("opposite", [False, True])
@pytest.mark.parametrize("time", [0.5, 2.5, 5, 6.5, 1000])
def test_a_seek_finds_chasers_where_they_would_be_and_they_go_on_from_there(time, opposite):
    player = play(one_wave("count = 2\nstagger = 1", ROUTE), opposite=opposite)
    player.seek(time)
    for later in 0, 0.25, 1.75:
        advance(player, time + later - player.time)
        t = time + later - np.arange(2)
        expected = on_route(t[t < 6])
        assert_allclose(player.world.everyone.position, (1280, 720) - expected if opposite else expected, atol=2)


def test_a_long_step_loses_no_reactive_pass():
    player = play(one_wave("every = 1\ntimes = 3\nstart = 1", ROUTE))
    assert len(advance(player, 20).world.emitted("home")) == 3


def test_a_pass_that_joins_late_keeps_its_timetable_and_skips_its_shots():
    player = raid(time=10.5)
    assert_allclose(player.world.tagged("raider").x, [-20 + 105 * 6.5, -20 + 105 * 2.5], atol=0.01)
    assert len(player.world.tagged("shot")) == 0
    assert len(advance(player, 0.6).world.tagged("shot")) == 6


def test_a_seek_is_repeatable_and_the_opposite_seat_sees_the_same_flock():
    player, other = advance(raid(), 3), raid(time=9)
    player.seek(9)
    flock = other.world.tagged("minnow")
    assert_array_equal(player.world.tagged("minnow").position, flock.position)
    assert np.hypot(*(flock.position.mean(axis=0) - (200, 150))) > 50
    player.opposite = True
    assert_allclose(player.world.tagged("minnow").position, (800, 600) - flock.position, atol=1e-3)
    assert_allclose(player.world.tagged("minnow").velocity, -flock.velocity, atol=1e-3)


def test_shots_have_a_species_and_a_pattern_and_are_cleared_with_the_scene():
    player = advance(raid(), 0.01)
    shots = player.world.tagged("shot")[-3:]
    assert (shots.species == 1).all() and (shots.color == (255, 204, 64)).all() and (shots.radius == 3).all()
    assert_allclose(shots.angle, np.degrees(np.arctan2(450, 420)) + np.array([-15, 0, 15]), atol=0.01)
    speeds = np.hypot(*shots.velocity.T)
    assert len(set(speeds.round(2))) == 3 and (abs(speeds - 200) <= 10).all()
    player.clear()
    assert player.world.everyone == player.world.tagged("player")


def test_a_period_makes_a_spiral_and_shots_leave_at_their_lifetime():
    fire = '{ type = "fire", species = "cod", tags = "shot", period = 4, angle = "360 * i / n", lifetime = 5.2 }'
    player = play(
        one_wave(motion=f'{{ type = "sequence", repeat = 9, of = [{fire}, {{ type = "wait", duration = 1 }}] }}')
    )
    assert_allclose(advance(player, 5.5).world.tagged("shot").angle % 360, [90, 180, 270, 0, 90], atol=1e-3)


def test_reactions_and_shots_stop_with_the_scenes_clock():
    player = advance(raid(), 0.5)
    before = player.world.everyone.position
    player.world.clock("play").pause()
    assert_allclose(advance(player, 1).world.everyone.position, before, atol=1e-3)


@pytest.mark.parametrize("opposite", [False, True])
def test_a_follower_reacts_to_world_points_and_leaves_with_a_reactive_leader(opposite):
    follower = '[[waves.followers]]\nspecies = "cod"\nat = [0, 10]\nmotion = { type = "face", target = [50, 300] }'
    player = advance(play(one_wave(motion=ROUTE, after=follower), opposite=opposite), 1)
    assert player.cohorts[1].group.angle[0] == pytest.approx(90 if opposite else -90, abs=0.5)
    assert len(advance(player, 6).world) == 0


def test_a_body_trails_behind_its_tag():
    body = '[[waves]]\nspecies = "cod"\ncount = 3\nmotion = { type = "trail_behind", leader = "head", spacing = 5 }'
    player = advance(play(one_wave('tags = "head"', after=body)), 4)
    assert_allclose(player.world.everyone.x, [40, 35, 30, 25], atol=0.2)


def test_a_restore_a_pickle_and_a_save_go_on_as_the_scene_did():
    player, file = advance(raid(time=2), 1.1), io.BytesIO()
    snapshot, copy = player.world.snapshot(), pickle.loads(pickle.dumps(player))
    player.world.save(file)
    expected = advance(player, 2).world.everyone.position
    assert_array_equal(advance(copy, 2).world.everyone.position, expected)
    player.world.restore(snapshot)
    assert_array_equal(advance(player, 2).world.everyone.position, expected)
    file.seek(0)
    player.world.load(file)
    assert_array_equal(advance(player, 2).world.everyone.position, expected)


def test_a_reactive_pass_has_no_trail_but_a_plot_plays_it():
    player = play(one_wave("start = 100", ROUTE), time=101)
    assert player.trails() == []
    (trail,) = scene_trails(player.scene)
    assert_allclose(trail.points, on_route(np.arange(len(trail.points)) / 30), atol=2)
    assert len(trail.points) >= 179


def test_a_plot_has_the_shots():
    names = [trail.name for trail in scene_trails(load_scene(RAID), members=2, seconds=5)]
    assert [names.count(name) for name in ("raider", "minnow", "shot")] == [1, 2, 16]
