import math
import pickle

import numpy as np
import pytest

from shoal.motions.custom.expressions import FUNCTIONS, Expression


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2*t^2 + 1", 19),
        ("-t^2", -9),
        ("2^t^2", 512),
        ("2^-1", 0.5),
        ("t**2 / 2", 4.5),
        ("-t % 2", 1),
        ("+t - -t", 6),
        ("  1 +\r\n\tt ", 4),
        ("tau / pi + log(e)", 3),
        (
            "2\N{MULTIPLICATION SIGN}\N{GREEK SMALL LETTER PI} \N{MINUS SIGN} t\N{SUPERSCRIPT TWO}",
            math.tau - 9,
        ),
        ("1e2*t + .5", 300.5),
    ],
)
def test_arithmetic_reads_as_in_mathematics(text, expected):
    assert Expression(text, ())(3) == pytest.approx(expected)


OTHERS = {
    "abs": abs,
    "sign": lambda x: math.copysign(1, x),
    "round": round,
    "min": min,
    "max": max,
    "clamp": lambda *values: sorted(values)[1],
    "lerp": lambda a, b, share: a * (1 - share) + b * share,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_agrees_with_the_standard_library(name):
    arguments = (0.7, 1.3, 2.1)[: FUNCTIONS[name][0]]
    formula = Expression(f"{name}({', '.join(map(str, arguments))})", ())
    assert formula(0) == pytest.approx((OTHERS.get(name) or getattr(math, name))(*arguments))


def test_parameters_broadcast_and_may_hide_a_constant():
    formula = Expression("e*t + größe + \N{MICRO SIGN}", ["e", "größe", "\N{MICRO SIGN}", "spare"])
    values = formula(np.array([1, 2]), e=np.array([[10], [20]]), größe=1, **{"\N{MICRO SIGN}": 2})
    assert values.tolist() == [[13, 23], [23, 43]]
    with pytest.raises(TypeError, match="needs a value for größe"):
        formula(0, e=1)


@pytest.mark.filterwarnings("error")
def test_arithmetic_is_in_floats_and_never_raises():
    assert Expression("9^9^9^9", ())(0) == math.inf
    assert Expression("1/t", ())(0) == math.inf
    assert math.isnan(Expression("(-8)^t", ())(0.5))
    assert Expression("t^k", ["k"])(np.array([2]), k=-1) == 0.5


def test_symbolic_values_pass_through_every_function():
    class Symbol:
        def __array_ufunc__(self, ufunc, method, *inputs):
            return self

    symbol = Symbol()
    for name, (count, _) in FUNCTIONS.items():
        assert Expression(f"-2*{name}({','.join('t' * count)})^2 % 3", ())(symbol) is symbol


def test_a_formula_pickles():
    assert pickle.loads(pickle.dumps(Expression("a*t", ["a"])))(2, a=4) == 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("raduis*t", "did you mean 'radius'"),
        ("PI*t", "did you mean 'pi'"),
        ("sine(t)", "did you mean 'sin'"),
        ("sin", "is a function"),
        ("atan2(t)", "takes 2 arguments, not 1"),
        ("2t", r"2\*t"),
        ("2 pi t", r"2\*t"),
        ("2(t+1)", r"2\*t"),
        ("radius(t+1)", r"2\*t"),
        ("1,5*t", "decimals with a point"),
        ("math.sin(t)", "sin without a prefix"),
        ("(t", "never closed"),
        ("t // 2", "floor"),
        ("", "empty"),
        ("t # + 1", "'#' is not allowed"),
        ("__import__('os')", "not allowed"),
        ("open(t)", "unknown function"),
        ("t.real", "only arithmetic"),
        ("t if t else 1", "only arithmetic"),
        ("sin(*t)", "only arithmetic"),
        ("True", "only arithmetic"),
        ("1j", "only arithmetic"),
        ("1e999", "too large"),
        ("9" * 400, "too large"),
        ("t+" * 1000 + "t", "limit is 2,000"),
        ("-" * 1999 + "t", "nested"),
        ("(" * 900 + "t" + ")" * 900, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        Expression(text, ["radius"])


def test_logarithms_of_powers_are_exact():
    assert Expression("floor(log10(1000)) + log2(2^29)")(0) == 32


def test_no_parameter_can_replace_t():
    with pytest.raises(ValueError, match="cannot be called 't'"):
        Expression("t", ["t"])
