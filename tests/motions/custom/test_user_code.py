"""A compiled path function is the curve that Python gives, and formulas of one shape share their code."""

import math
import pickle

import numpy as np
import pytest
from numba.core import event
from playing import assert_near, run_python, started

from shoal import Formula, Trace, sample

US = np.array([0.13, 0.33, 0.77])
TRICKY = {
    "round to digits": lambda u, a: (round(a * u, 2), u),
    "hypot of three": lambda u, a: (math.hypot(a * u, a * u, a * u), u),
    "isscalar": lambda u, a: (a * u if np.isscalar(u) else 0, u),
    "type": lambda u, a: (a * u if type(u) is float else 0, u),
    "type for one member": lambda u, a: (u if type(u) is float or a < 2 else 0, u),
    "and": lambda u, a: (int(u * 20) & 3, u),
    "or": lambda u, a: (int(u * 20) | 3, u),
    "xor": lambda u, a: (int(u * 20) ^ 3, u),
    "invert": lambda u, a: (~int(u * 20), u),
    "shift": lambda u, a: (int(u * 20) >> 1, u),
    "shifted truth": lambda u, a: ((u > 0.5) << 1, u),
}


@pytest.mark.parametrize("f", TRICKY.values(), ids=TRICKY)
def test_arrays_give_the_curve_that_python_does(f):
    sizes = [1.0, 3.0, 1.3]
    expected = [[f(u, a)[0] - f(0.0, a)[0] for a in sizes] for u in US.tolist()]
    assert_near(sample(Trace(1, f, a=sizes), US).x, expected, 1e-5)


def test_a_tangent_is_checked_too():
    trace = Trace(1, lambda u, a: (a * u, 0), lambda u, a: (0, a if type(u) is float else -a), a=[1, 2], face=True)
    assert_near(sample(trace, 0.5).angle, -90)


@pytest.mark.parametrize(
    "f",
    [
        TRICKY["hypot of three"],
        TRICKY["isscalar"],
        lambda u, a: (a * abs(math.sin(math.tau * u)) ** 0.3, a if math.sin(40 * math.pi * u) > 0 else math.exp(u)),
    ],
)
def test_rounding_is_no_reason_to_call_python(f):
    assert not Trace(1, f, a=[0, 1e4])._calls_python


@pytest.mark.parametrize(
    "make",
    [
        lambda k: Formula(1, f"a*t^2*{k}", f"sin({k}*t) + 1.5*t", a=[1, 2]),
        lambda k: Trace(1, lambda u, a: (a * u**2 * k, math.sin(k * u) + 1.5 * u if u < 2 else k), a=[1, 2]),
    ],
    ids=["formula", "closure"],
)
def test_formulas_that_differ_in_their_numbers_share_code(make):
    paths = {k: make(k) for k in (0.5, 2.5)}
    with event.install_recorder("numba:run_pass") as compiles:
        paths |= {k: make(k) for k in (0.5, 3.5, 4.25, 7, 100)}
    assert not compiles.buffer
    for k, path in paths.items():
        found = sample(path, 0.5)
        assert_near([*found.x, *found.y], [k / 4, k / 2, *[math.sin(k / 2) + 0.75] * 2], 1e-4)


def test_shared_code_pickles_into_a_process_that_has_met_no_other(tmp_path):
    paths = [Formula(1, f"a*t*{k} + t*t", "t", a=np.arange(20)) for k in (3, 4)]
    world, _, _ = started(paths[1], 20)
    (tmp_path / "world").write_bytes(pickle.dumps(world))
    script = """
        import pathlib, pickle
        world = pickle.loads(pathlib.Path("world").read_bytes())
        world.step(0.5)
        print(world.everyone.x[-1])
    """
    assert float(run_python(script, cwd=tmp_path)) == 38.25


ON_AN_EDGE = {
    "arc": lambda u, a: (math.sqrt(a * a - (a * u) ** 2), u),
    "zigzag": lambda u, a: (a * math.asin(math.sin(math.tau * u)), u),
    "dome": lambda u, a: (a * math.sin(math.pi * u) ** 0.5, u),
    "quarter": lambda u, a: (a * math.sqrt(math.cos(math.pi / 2 * u)), u),
    "guarded": lambda u, a: (a * math.sqrt(s) if (s := math.sin(3 * math.tau * u)) > 0 else 0, u),
    "decay": lambda u, a: (a * math.sqrt(1 - math.exp(-u)), u),
}


@pytest.mark.parametrize("f", ON_AN_EDGE.values(), ids=ON_AN_EDGE)
def test_a_function_on_the_edge_of_its_domain_stays_inside(f):
    sizes = np.linspace(10, 100, 8)
    trace = Trace(1, f, a=sizes)
    assert not trace._calls_python
    world, fish, _ = started(trace, 8)
    for u in np.arange(1, 17) / 16:
        world.step(1 / 16)
        assert_near(fish.x, [f(u, a)[0] - f(0.0, a)[0] for a in sizes.tolist()], 1e-3)


@pytest.mark.parametrize("count", [3, 300])
def test_integer_and_boolean_parameters_keep_their_types(count):
    ends, lanes = [100.0, -50.0, 7.0], np.arange(count) % 3
    assert_near(sample(Trace(1, lambda u, k: (ends[k] * u, 0.0), k=lanes), 1).x, np.take(ends, lanes))
    flagged = Trace(1, lambda u, k, on: (k * u if on is True else 0.0, 0.0), k=lanes, on=True)
    assert_near(sample(flagged, 1).x, lanes)
    assert_near(sample(Formula(1, "t*a^b", "0", a=lanes + 1, b=-1), 1).x, 1 / (lanes + 1))
