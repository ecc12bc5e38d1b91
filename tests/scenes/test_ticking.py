"""Where anything reacts or fires, passes are spawned at ticks, so that the frames do not matter."""

import io
import pickle
import weakref

import esper
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scene_texts import advance, one_wave, play

from shoal import Chase, Emit, MotionSystem, Touching, WaitUntil, World
from shoal.scenes import SceneError, ScenePlayer, parse_scene

BUSY = """
version = 1
{clock}
[species.minnow]
radius = 4
[species.pike]
[species.weed]
[species.dart]
radius = 2

[[waves]]
species = "weed"
count = 3
every = 0.13
motion = {{ type = "move_by", duration = 0.3, by = [50, 0] }}

[[waves]]
species = "minnow"
count = 25
start = 0.11
every = 0.37
lifetime = 1.5
stagger = 0.003
at = [300, 300]
velocity = [20, 5]
formation = {{ type = "school", spacing = 9 }}
motion.type = "parallel"
motion.of = [
    {{ type = "flock", radius = 40, speed = 70 }},
    {{ type = "wander", speed = 50 }},
    {{ type = "flee", threat = "pike", radius = 90, speed = 150 }},
    {{ type = "face" }},
]

[[waves]]
species = "pike"
start = 0.5
every = 0.5
lifetime = 0.9
at = [200, 280]
motion = ["darts", {{ type = "chase", target = "minnow", speed = 150, turn = 300, reach = 5 }}, "darts"]

[motions.darts]
type = "fire"
species = "dart"
count = 4
shuffle = true
angle = {{ min = -30, max = 30 }}
velocity = [400, 0]
lifetime = 0.7
motion = [{{ type = "wait_until", touching = "minnow" }}, {{ type = "emit", tag = "hit" }}]
"""
DRIFT = '{ type = "move_by", duration = 1, by = [100, 0] }'


def busy(clock="", world=None):
    player = ScenePlayer(parse_scene(BUSY.format(clock=clock)), World() if world is None else world)
    player.world.clock("swim").speed = 1.3
    return player


def state(world):
    everyone = world.everyone
    return np.column_stack([everyone.species, everyone.position, everyone.velocity, everyone.angle])


def ragged(seed, seconds):
    random = np.random.default_rng(seed)
    cuts = np.sort(random.uniform(0, seconds, random.choice([2, 30, 400])))
    return np.diff([0, *cuts, seconds]).tolist()


def played(player, frames):
    hits = []
    for dt in frames:
        hits += advance(player, dt).world.emitted("hit").time.tolist()
    return state(player.world), hits


@pytest.mark.parametrize("clock", ["", 'clock = "swim"'])
@pytest.mark.parametrize("frames", [[3], [1 / 144] * 432, *(ragged(seed, 3) for seed in range(6))])
def test_a_reactive_scene_has_the_same_bits_in_any_frames(clock, frames):
    (expected, expected_hits), (found, hits) = played(busy(clock), [1 / 60] * 180), played(busy(clock), frames)
    assert_array_equal(found, expected)
    assert hits == expected_hits and len(hits) > 3


def test_it_is_the_same_under_esper():
    esper.add_processor(motion := MotionSystem())
    player = busy(world=motion.world)
    for dt in ragged(1, 3):
        player.update(dt)
        esper.process(dt)
    assert_array_equal(state(motion.world), played(busy(), [3])[0])


@pytest.mark.parametrize("start", [2, 2.005])
def test_the_games_own_shot_flies_through_the_place_where_a_pass_is_yet_to_start(start):
    player = play(one_wave(f'start = {start}\nat = [100, 0]\nradius = 5\ntags = "prey"', DRIFT))
    player.world.spawn(vx=100, radius=1).do(WaitUntil(Touching("prey")) + Emit("hit"))
    assert len(advance(player, 2.5).world.emitted("hit")) == 0
    assert_allclose(player.world.tagged("prey").x, 100 + 100 * (2.5 - start), atol=1e-3)


def test_a_chaser_flies_straight_on_until_its_prey_starts():
    player = play(one_wave('start = 2\nat = [0, 500]\ntags = "prey"', DRIFT))
    (chaser := player.world.spawn()).do(Chase("prey", 100))
    advance(player, 2)
    assert_allclose(chaser.position, [(200, 0)], atol=1e-3)


@pytest.mark.parametrize("way", ["snapshot", "save", "save for a new player"])
def test_a_world_that_is_kept_between_an_update_and_its_step_plays_that_step(way):
    player, file = advance(busy(), 1), io.BytesIO()
    world = player.world
    player.update(2)
    snapshot = world.snapshot()
    world.save(file)
    world.step(2)
    expected = state(world)
    if way == "snapshot":
        world.restore(snapshot)
    elif way == "save":
        world.load(file)
    else:
        (world := World()).load(file)
        player = ScenePlayer(player.scene, world)
    world.step(2)
    assert_array_equal(state(world), expected)


def test_nothing_comes_without_an_update_and_the_world_stops_ticking():
    player = advance(busy(), 1)
    player.clear()
    player.world.step(2)
    assert len(player.world) == 0
    player.world.step(1e6)


def test_the_world_neither_keeps_nor_pickles_its_player():
    player = advance(busy(), 1)
    player.on_spawn = lambda cohort: None
    world, kept = player.world, weakref.ref(player)
    assert len(pickle.loads(pickle.dumps(world))) == len(world)
    player.update(1)
    del player
    assert kept() is None
    world.step(3)
    assert len(world) == 0


def test_a_pass_that_is_refused_at_a_tick_is_reported_by_the_next_update():
    chase = '{ type = "chase", target = [900, 0], speed = "10 / abs(cycle - 9)" }'
    player = advance(play(one_wave("every = 0.1\nlifetime = 5", chase)), 1.55)
    with pytest.raises(SceneError, match="speed"):
        player.update(0.1)
    assert len(advance(player, 0.1).world) == 16
