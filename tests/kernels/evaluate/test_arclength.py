"""An ease that overshoots an `even` path keeps its constant speed."""

import formulas
import numpy as np
import pytest
from playing import assert_near, place, played

from shoal import Bezier, Cycloid, Ellipse, Sine, Spline, Wait

TIMES = np.linspace(0.01, 0.99, 50)
PATHS = {
    "cusps": (lambda k: Cycloid(1, 20 * k, even=True), formulas.cycloid(20)),
    "thin ellipse": (lambda k: Ellipse(1, (100, 20), k, even=True), formulas.ellipse(100, 20)),
    "arc": (lambda k: Ellipse(1, (100, 40), 0.3 * k, 0.1, even=True), formulas.ellipse(100, 40, 0.3, 0.1)),
    "sine": (lambda k: Sine(1, (200, 0), 60 * k, 2.4, even=True), formulas.sine(200, 60, 2.4)),
    "bezier": (lambda k: Bezier(1, (5, 5), np.multiply.outer(k, (90, 0)), even=True), formulas.bezier(5 + 5j, 90)),
    "spline": (lambda k: Spline(1, [(50, 90), (200, 0)], 0.8 * k, even=True), formulas.spline([50 + 90j, 200], 0.8)),
}


@pytest.mark.parametrize("k", [1.0, np.ones(len(TIMES))], ids=["shared", "each"])
@pytest.mark.parametrize("ease", ["back_in_out", "elastic_in", "elastic_out"])
@pytest.mark.parametrize("name", PATHS)
def test_overshoot_keeps_the_speed(name, ease, k):
    make, curve = PATHS[name]
    if name in ("bezier", "spline"):
        curve = formulas.straight_on(formulas.evened(curve, 400_000))
    else:
        curve = formulas.evened(formulas.from_zero(curve), margin=1)
    for path in make(k), make(k) + Wait(0):
        fish = played(path.eased(ease).faster(TIMES), 1, n=len(TIMES))
        assert_near(place(fish), curve(formulas.EASES[ease](TIMES)), 1e-4 * np.max(make(k).length))
