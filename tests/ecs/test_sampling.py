import numpy as np
import pytest

from shoal import Bezier, FadeTo, MoveBy, MoveTo, Place, RotateBy, ScaleBy, Wait, sample

REACH = np.array([50.0, 120.0, 300.0])
CURVE = Bezier(REACH / 100, np.column_stack([REACH, -REACH]), (200, 120), (380, 40), face=True)


@pytest.mark.parametrize(
    "motion",
    [
        CURVE,
        CURVE.forever(),
        (CURVE + Wait(0.5) + RotateBy(1, 90) + Place((5, 5))) * 2,
        (CURVE + MoveTo(1, (10, 20), face=True)).eased("sine_in_out").forever(),
        (CURVE | MoveBy(1, (0, 40)).yoyo() | FadeTo(0.75, 40).yoyo() | ScaleBy(2, 1.5)).forever(),
        Bezier(2, np.column_stack([REACH, REACH]), (200, -120), (380, 40), even=True, face=True).yoyo(),
    ],
)
def test_a_sample_does_not_depend_on_the_times_before_it(motion):
    times = np.arange(3000) / 256  # they fall on boundaries, and fill more than one chunk
    rising, falling = sample(motion, times, x=REACH), sample(motion, times[::-1], x=REACH)
    for name in "x", "y", "scale", "alpha":
        np.testing.assert_allclose(rising[name], falling[name][::-1], atol=2e-3, rtol=1e-5)
    assert abs((rising.angle - falling.angle[::-1] + 180) % 360 - 180).max() < 0.01
