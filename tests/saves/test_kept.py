"""Saves that earlier releases wrote, on 64-bit Arm, open whole in this one and on any CPU.

Beside each is what its world showed when it was saved and a second later. Never rewrite one. To add one for a new
feature, put the feature in `saved_games` and run this file with a new name:

    PYTHONPATH=tests/support python tests/saves/test_kept.py NAME
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from saved_games import COLUMNS, game_of_everything, names_for_a_game

from shoal import World
from shoal.motions.recipes import TYPES

KEPT = Path(__file__).parent / "kept"
SECONDS = 1


def story(world, names, log):
    """What a game shows now, and after it has played on."""
    frames = []
    for _ in range(2):
        frames.append(
            {name: getattr(world.everyone, name).astype(float).round(3).tolist() for name in (*COLUMNS, "fuel")}
        )
        frames[-1] |= {
            "zoom": names["camera"].zoom,
            "rect": names["rect"].x,
            "calls": len(log),
            "fish": len(world.tagged("fish")),
        }
        world.step(SECONDS)
    return frames


@pytest.mark.parametrize("file", sorted(KEPT.glob("world-*.shoal")), ids=lambda file: file.stem)
def test_a_kept_save_opens_and_plays_on(file):
    (names, log), world = names_for_a_game(), World()
    world.load(file, names)
    for found, expected in zip(
        story(world, names, log), json.loads(file.with_suffix(".json").read_text()), strict=True
    ):
        for name, values in expected.items():
            gap = np.subtract(found[name], values)
            assert abs((gap + 180) % 360 - 180 if name == "angle" else gap).max() < 0.5, name


def test_the_kept_saves_have_every_motion():
    with_them = {
        motion[0] for file in KEPT.glob("world-*.shoal") for motion in json.loads(np.load(file)["save.json"])["motions"]
    }
    assert with_them >= TYPES.keys()


if __name__ == "__main__":
    names, log = names_for_a_game()
    world, _held = game_of_everything(names)
    with (KEPT / f"world-{sys.argv[1]}.shoal").open("xb") as file:
        world.save(file, names)
    log.clear()
    Path(file.name).with_suffix(".json").write_text(json.dumps(story(world, names, log), separators=(",", ":")) + "\n")
