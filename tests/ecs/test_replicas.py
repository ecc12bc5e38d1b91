"""Thousands of copies of an entity, given the same random commands, must do what it does in a tiny world.

The copies take the routes of crowds: SIMD stages, jobs shared between threads and followers placed by chunk.
"""

import os

import numpy as np
import pytest
from motion_trees import KINDS, Trees, for_shoal

from shoal import World

GROUPS, COPIES = 4, 700
COLUMNS = "x", "y", "scale_x", "alpha", "fuel"
ACTIONS = ["step"] * 8 + ["do"] * 5 + ["follow"] * 3 + ["write"] * 3 + ["seek", "pause", "resume", "stop", "renew"]


class Shoal:
    """Groups of KINDS entities, each entity so many times over, perhaps mixed with the other groups."""

    def __init__(self, copies, mixed):
        self.world, self.size = World(threads=2), KINDS * copies
        self.world.add_column("fuel")
        fish = self.world.spawn(GROUPS * self.size, alpha=120)
        order = np.random.default_rng(0).permutation(len(fish)) if mixed else np.arange(len(fish))
        self.groups = [fish[part] for part in order.reshape(GROUPS, -1)]
        self.runs = [group.do(for_shoal("Wait(1)", self.size)) for group in self.groups]

    def act(self, action, index, number, text):
        group, run = self.groups[index], self.runs[index]
        if action == "step":
            self.world.step(number)
        elif action == "do":
            self.runs[index] = group.do(for_shoal(text, self.size), elapsed=max(number - 0.4, 0))
        elif action == "follow" and index:
            leaders = self.groups[index - 1] if number < 0.3 else self.groups[0][1]
            group.follow(leaders) if number < 0.7 else group.unfollow()
        elif action == "write":
            setattr(group[1::KINDS], COLUMNS[int(number * 1000) % len(COLUMNS)], 100 * number)
        elif action == "seek":
            run[::KINDS].seek(3 * number)
        elif action in ("pause", "resume", "stop"):
            getattr(run[2::KINDS], action)()
        elif action == "renew":
            group.remove()
            self.groups[index] = self.world.spawn(self.size, x=100 * number, alpha=120)

    def read(self, name):
        """By group, copy and kind."""
        return np.array([getattr(group, name) for group in self.groups]).reshape(GROUPS, -1, KINDS)


@pytest.mark.parametrize("seed", range(500 if os.environ.get("SHOAL_LONG") else 24))
def test_copies_do_what_the_original_does(seed):
    trees = Trees(seed, callbacks=False)
    random, few, many = trees.random, Shoal(1, False), Shoal(COPIES, seed % 3 == 0)
    for _ in range(40):
        text = random.choice(["{}.forever()", "{}.yoyo().forever()", "{}"]).format(
            trees.tree(random.choice([0, 0, 1, 2]), timed=True, plain=False)
        )
        command = random.choice(ACTIONS), random.randrange(GROUPS), random.uniform(0, 0.9), text
        for shoal in few, many:
            shoal.act(*command)
        for name in COLUMNS:
            expected = np.broadcast_to(few.read(name), (GROUPS, COPIES, KINDS))
            np.testing.assert_allclose(many.read(name), expected, 1e-4, 0.05, err_msg=f"{name} after {command}")
        turns = (many.read("angle") - few.read("angle") + 180) % 360 - 180
        assert abs(turns).max() < 0.5, command
