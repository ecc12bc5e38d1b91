"""The wide sweep times what it names."""

import numpy as np
import pytest
import wide
from features import COLUMN, MOTIONS
from game_features import REACTIONS

from shoal import World, sample
from shoal.scenes import ScenePlayer, parse_scene

COLUMNS = "x", "y", "angle", "scale", "alpha", "color", "visible"


def state(group):
    return np.concatenate([np.ravel(getattr(group, name)) for name in (*COLUMNS, COLUMN)])


@pytest.mark.parametrize("name", wide.EVERYTHING)
def test_each_feature_keeps_moving(name):
    group = World().spawn(200)
    frame = wide.frame_of(name, group, group.world.step)
    group.world.step(1.0 if name in REACTIONS else 60.0)
    before = state(group)
    for _ in range(5):
        frame()
    assert group.alive.all()
    assert np.isfinite(state(group)).all()
    assert (state(group) != before).any() or (name == "fire" and len(group.world) > 201)


@pytest.mark.parametrize("name", [name for name, feature in MOTIONS.items() if feature.table])
def test_a_scene_has_the_same_motion_as_python(name):
    head = wide.scene_text(name, 1).splitlines()
    fixed = [line for line in head if not line.startswith(("at", "phase", "vars"))] + ["vars = { d = 3, r = 90 }"]
    world = World()
    ScenePlayer(parse_scene("\n".join(fixed)), world).update(7.7)
    world.step(7.7)
    expected = sample(MOTIONS[name].motion(3.0, 90.0, (90, 45)).forever(), [7.7])
    for column in COLUMNS:
        np.testing.assert_allclose(getattr(world.everyone, column), expected[column], atol=0.01)


@pytest.mark.parametrize("name", [name for name, feature in REACTIONS.items() if feature.table])
def test_a_reactive_scene_moves(name):
    player = ScenePlayer(parse_scene(wide.scene_text(name, 50)), World())
    fish = player.world.tagged("fish")
    player.world.step(0.5)
    before = np.column_stack([fish.position, fish.angle])
    player.world.step(0.1)
    assert (np.column_stack([fish.position, fish.angle]) != before).any()
