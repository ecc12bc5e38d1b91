import numpy as np
import pytest

from shoal import Bezier, World


@pytest.mark.parametrize("ease", ["linear", "back_in_out", "bounce_out"])
def test_a_track_with_its_own_table_is_shown_the_same_however_it_came_to_a_time(ease):
    points = np.random.default_rng(0).uniform(-300, 300, (3, 150, 2))
    motion = Bezier(2, *points, even=True, face=True).eased(ease).yoyo().forever()
    stepped = World().spawn(150)
    stepped.do(motion)
    for steps in 1, 2, 5, 40, 3, 90, 1, 200, 7:
        for _ in range(steps):
            stepped.world.step(1 / 64)
        leapt = World().spawn(150)
        leapt.do(motion)
        leapt.world.step(stepped.world.time)
        np.testing.assert_array_equal([stepped.x, stepped.y, stepped.angle], [leapt.x, leapt.y, leapt.angle])
