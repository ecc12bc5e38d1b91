"""`prepare`."""

import numpy as np
import pytest

from shoal import Formula, Trace, Wait, prepare
from shoal.motions.custom import user_code


def wobble(u, size):
    return size * u**3, np.tanh(size * u) * u


def test_a_prepared_function_is_not_compiled_again_when_it_is_given_arrays():
    before = len(user_code._curves)
    prepare((Wait(1) + Trace(1, wobble, size=2.0)).forever(), Formula(1, "k*t*t*t*t", "cos(k*t)/k", k=3))
    assert len(user_code._curves) == before + 2
    Trace(2, wobble, size=np.linspace(1, 5, 1000))
    Formula(1, "k*t*t*t*t", "cos(k*t)/k", k=[1, 2, 3])
    assert len(user_code._curves) == before + 2


def test_announce_may_come_first_and_other_things_are_refused():
    prepare()
    calls = []
    prepare(lambda: calls.append(1))
    prepare(None)
    prepare(Wait(1), announce=lambda: calls.append(1))
    assert not calls
    with pytest.raises(TypeError, match="prepare takes motions"):
        prepare([Wait(1)])
