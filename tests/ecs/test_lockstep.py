"""A world that has been through pickle goes on bit for bit, whatever its pools last held."""

import pickle

import numpy as np
import pytest

from shoal import Bezier, Circle, Sine, Wait, World


@pytest.mark.parametrize("end", [lambda fish: fish.world.step(1.5), lambda fish: fish.stop()], ids=["ended", "stopped"])
def test_motions_started_later_add_up_in_the_same_order(end):
    def bezier(d):
        return Bezier(d, (10, 50), (70, -20), (99, 9))

    def go_on(fish):
        for motion in bezier(9), Sine(9, (90, 10), 33), Circle(9, (7, 8)):
            fish.do(motion)
        fish.world.step(0.37)
        return fish.x

    fish = World().spawn(50, x=np.arange(50) * 1.1)
    fish.do(bezier(1))
    fish.do(Wait(1))
    end(fish)
    twin = pickle.loads(pickle.dumps(fish))
    np.testing.assert_array_equal(go_on(twin), go_on(fish))
