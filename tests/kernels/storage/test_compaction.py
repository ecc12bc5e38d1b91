"""A compaction takes several steps, and nothing that a game does meanwhile can tell."""

import pickle
import random

import numpy as np
import pytest
from playing import assert_near, place

from shoal import Call, Circle, Emit, MoveBy, Remove, Wait, World

KEPT, THINNING = 6000, 8


def mark(fish):
    fish.alpha = 9


class Game:
    """The same entities, either scattered among the rows of others that have gone, or by themselves."""

    def __init__(self, thinning):
        self.world = World()
        everyone, k = self.world.spawn(KEPT * thinning), np.arange(KEPT)
        self.groups = [fish := everyone[thinning - 1 :: thinning]]
        fish.x = k
        self.finished = fish.do(MoveBy(0.1, (0, 40)))
        fish[::2].do(Circle(1, (9, 0), face=True).forever())
        fish[1::10].follow(fish[::-10], turn=True)
        fish[3::50].do(Wait(0.2 + k[3::50] / KEPT) + Call(mark) + Emit("gone") + Remove())
        self.world.step(0.15)
        everyone[np.arange(len(everyone)) % thinning < thinning - 1].remove()
        self.saved = self.world.snapshot(), 1

    def act(self, seed):
        choose, world, fish = random.Random(seed), self.world, self.groups[0]
        some = slice(choose.randrange(50), None, choose.choice([7, 50]))
        match choose.choice(["spawn", "remove", "follow", "seek", "clone", "save", "restore", "pickle"]):
            case "spawn":
                self.groups.append(world.spawn(choose.choice([3, 2000]), x=5))
                self.groups[-1].do(MoveBy(1, (50, 0)))
            case "remove":
                fish[some].remove()
            case "follow":
                self.groups.append(leader := world.spawn())
                leader.do(MoveBy(1, (0, 70)))
                fish[some].follow(leader)
            case "seek":
                self.finished[some].seek(0.02)
            case "clone":
                self.groups.append(fish[some].clone())
            case "save":
                self.saved = world.snapshot(), len(self.groups)
            case "restore":
                world.restore(self.saved[0])
                del self.groups[self.saved[1] :]
            case "pickle":
                vars(self).update(pickle.loads(pickle.dumps(vars(self))))
        self.world.step(0.05)
        self.world._storage.validate()
        return self.world.group(np.concatenate([group.ids for group in self.groups]))


@pytest.mark.parametrize("seed", range(8))
def test_a_world_that_is_being_compacted_does_what_a_dense_one_does(seed):
    sparse, dense, steps_under_way = Game(THINNING), Game(1), 0
    for turn in range(16):
        found, expected = (game.act(100 * seed + turn) for game in (sparse, dense))
        steps_under_way += sparse.world._storage.state.rows.compaction.end != 0
        assert (found.alive == expected.alive).all()
        found, expected = found[found.alive], expected[expected.alive]
        assert_near(place(found), place(expected), 0.01)
        assert_near(sparse.world.column("x")[found.rows], expected.x, 0.01)
        assert (found.alpha == expected.alpha).all() and (sparse.finished.done == dense.finished.done).all()
        assert_near(sparse.world.emitted("gone").x, dense.world.emitted("gone").x, 0.01)
    assert steps_under_way >= 3
    for _ in range(20):
        sparse.world.step(0)
    assert len(sparse.world.column("x")) < KEPT * THINNING / 2
