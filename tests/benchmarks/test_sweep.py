"""The wide sweep times what it names."""

import numpy as np
import pytest
import wide
from features import COLUMN, MOTIONS

from shoal import World, sample
from shoal.scenes import ScenePlayer, parse_scene

COLUMNS = "x", "y", "angle", "scale", "alpha", "color", "visible"


def state(group):
    return np.concatenate([np.ravel(getattr(group, name)) for name in (*COLUMNS, COLUMN)])


@pytest.mark.parametrize("name", wide.EVERYTHING)
def test_each_feature_keeps_moving(name):
    group = World().spawn(200)
    frame = wide.frame_of(name, group, group.world.step)
    group.world.step(60.0)
    before = state(group)
    for _ in range(5):
        frame()
    assert len(group.world) == 200
    assert np.isfinite(state(group)).all()
    assert (state(group) != before).any()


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
