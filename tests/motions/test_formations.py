import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from shoal.motions import formations
from shoal.motions.formations import grid, line, ring, school, wedge


@pytest.mark.parametrize(
    ("offsets", "expected"),
    [
        (line(3, 10), [(0, 0), (-10, 0), (-20, 0)]),
        (line(2, 10, angle=90), [(0, 0), (0, 10)]),
        (ring(4, 2), [(2, 0), (0, 2), (-2, 0), (0, -2)]),
        (ring(2, 2, phase=0.25), [(0, 2), (0, -2)]),
        (grid(4, 2), [(-1, 1), (1, 1), (-1, -1), (1, -1)]),
        (grid(4, 2, columns=3), [(-2, 1), (0, 1), (2, 1), (-2, -1)]),
        (grid(2, 2, columns=9), [(-1, 0), (1, 0)]),
        (wedge(4, 2**0.5, spread=90), [(0, 0), (-1, 1), (-1, -1), (-2, 2)]),
    ],
)
def test_regular_formations(offsets, expected):
    assert_allclose(offsets, expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_school_is_centred_elongated_and_evenly_spaced(seed):
    offsets = school(500, spacing=10, aspect=3, seed=seed)
    nearest = KDTree(offsets).query(offsets, k=2)[0][:, 1]
    assert_allclose(offsets.mean(axis=0), 0, atol=1e-9)
    assert 2.2 < offsets[:, 0].std() / offsets[:, 1].std() < 4
    assert 8 < np.median(nearest) < 12
    assert nearest.min() > 2


def test_a_school_repeats_for_its_seed():
    assert np.array_equal(school(50, seed=3), school(50, seed=3))
    assert not np.allclose(school(50, seed=3), school(50, seed=4))


@pytest.mark.parametrize("name", formations.__all__)
@pytest.mark.parametrize("n", [0, 1, 2])
def test_tiny_formations(name, n):
    offsets = getattr(formations, name)(n)
    assert offsets.shape == (n, 2)
    assert np.isfinite(offsets).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: line(-1), "n must be at least 0"),
        (lambda: ring(2.5), "n must be a whole number"),
        (lambda: wedge(3, spacing=float("nan")), "spacing must be finite"),
        (lambda: grid(3, columns=0), "columns must be at least 1"),
        (lambda: school(3, aspect=0), "aspect must be at least 0.01"),
        (lambda: line(3, angle="up"), "angle must be a number"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
