"""Motions as values: their durations, their reprs, their limits and what they refuse."""

import functools
import math
import operator
import pickle

import numpy as np
import pytest
from comparing import columns_of
from motion_trees import KINDS, Trees, for_reference, for_shoal, smoothstep, spiral
from playing import assert_near, played

import shoal
from shoal import MoveBy, Wait, sample

RIGHT = MoveBy(1, (100, 0))
NAMES = {**vars(shoal), "array": np.array, "spiral": spiral, "smoothstep": smoothstep, "len": len}


def assert_same_motion(found, expected):
    times = np.linspace(0, 5, 23)
    found, expected = (columns_of(sample(motion, times, x=3)) for motion in (found, expected))
    for name, values in expected.items():
        assert_near(found[name], values, 1e-4)


@pytest.mark.parametrize("seed", range(60))
def test_duration_repr_and_pickle_of_a_random_tree(seed):
    text = Trees(seed).motion()
    motion = for_shoal(text, KINDS, lambda tag: len)
    durations = [for_reference(text, kind).duration for kind in range(KINDS)]
    np.testing.assert_allclose(np.broadcast_to(motion.duration, KINDS), durations)
    assert_same_motion(eval(repr(motion), NAMES), motion)
    assert_same_motion(pickle.loads(pickle.dumps(motion)), motion)


@pytest.mark.parametrize(
    "text",
    [
        "MoveBy(1, (100, 0)) + Wait(0.5) + Remove()",
        "(FadeIn(1) + FadeOut(2)) * 3",
        "(Show() | Hide()) + Emit('done')",
        "RotateBy(1, 90).eased('quad_in').yoyo().forever()",
        "Circle(3, opposite=(300, 0), face=True)",
        "MoveTo(None, (5, 5), speed=20)",
        "Sine(2, (90, 0), 5, lane=3).faster(2)",
        "Shake(1, (3, 4), seed=7)",
        "Formula(1, 'a*t', 't^2', a=150)",
    ],
)
def test_a_repr_is_the_expression(text):
    assert repr(eval(text, NAMES)) == text


def test_a_motion_copies_its_arrays_and_cannot_be_changed():
    by, d = np.array([[10.0, 0], [20, 0]]), np.ones(2)
    motion = MoveBy(d, by)
    by[:], d[:] = 0, 9
    assert_near(played(motion, 1, n=2).x, [10, 20])
    with pytest.raises(AttributeError):
        motion.duration = 2
    with pytest.raises(ValueError, match="read-only"):
        motion.duration[0] = 2


def test_a_point_is_a_pair_also_for_two_members():
    fish = played(MoveBy(1, np.array([10, 20])), 1, n=2)
    assert fish.x.tolist() == [10, 10] and fish.y.tolist() == [20, 20]


def test_each_member_may_repeat_its_own_number_of_times():
    for lap in RIGHT, RIGHT + Wait(0.1):
        assert_near(played(lap * np.array([0, 1, 3]), 9, n=3).x, [0, 100, 300])


def test_a_sequence_of_ten_thousand_steps_built_with_plus():
    motion = functools.reduce(operator.add, (MoveBy(0.01, (i % 3, 0)) for i in range(10_000)))
    assert motion.duration == pytest.approx(100)
    assert_near(played(motion, 30, 30, n=3).x, 6000)
    assert repr(motion).startswith("MoveBy(0.01, (0, 0)) + ")
    assert pickle.loads(pickle.dumps(motion)).duration == pytest.approx(100)


@pytest.mark.parametrize(
    "grow",
    [
        lambda m: m + m,
        lambda m: m | m,
        lambda m: (m | Wait(1)) + Wait(1),
        lambda m: m.yoyo(),
        lambda m: m.eased("quad_in"),
        lambda m: (m * 1000).eased("quad_in"),
        lambda m: m.reversed(),
    ],
)
def test_a_tree_far_past_real_use_is_refused(grow):
    motion = RIGHT
    with pytest.raises(ValueError, match=r"\d"):
        for _ in range(1000):
            motion = grow(motion)


REFUSED = {
    "MoveBy(-1, (0, 0))": "duration",
    "MoveBy(nan, (0, 0))": "duration",
    "MoveBy(None, (0, 0))": "speed",
    "MoveBy(1, (0, 0), speed=3)": "speed",
    "MoveBy(None, (1, 0), speed=0)": "speed",
    "MoveBy(1, (inf, 0))": "by",
    "MoveBy(1, (1, 2, 3))": "by",
    "MoveBy(1, 5)": "by",
    "MoveBy(1, ('1', '2'))": "by",
    "MoveBy(1, (1j, 0))": "by",
    "MoveBy([1, 2], np.ones((3, 2)))": "by",
    "MoveBy(1, (1, 0), face='no')": "face",
    "MoveBy(1, (1, 0), fase=True)": "fase",
    "Circle(1)": "center",
    "Circle(1, (1, 0), opposite=(2, 0))": "opposite",
    "Ellipse(1, (1, 2), tilt=nan)": "tilt",
    "Sine(1, (1, 0), [[1]])": "amplitude",
    "Bezier(1, (1, 0))": "points",
    "Polyline(1, [])": "points",
    "Spline(1, [(0, nan)])": "points",
    "Svg(1, 'M0 0 X 5 5')": "X",
    "Trace(1, 5)": "f",
    "Trace(1, lambda u: u)": "return .x, y.",
    "Formula(1, 'a*t', 't')": "'a'",
    "RotateBy(1, None)": "degrees",
    "FadeTo(1, 300)": "alpha",
    "TintTo(1, (1, 2))": "color",
    "Blink(1, 1.5)": "times",
    "Tween(1, 'fuel')": "to",
    "Call(5)": "fn",
    "Emit([])": "tag",
    "Wait(inf)": "duration",
    "Wait(0).forever()": "duration",
    "Wait([1, 0]).forever()": "duration",
    "RIGHT.forever() + RIGHT": "endless",
    "(RIGHT.forever() | RIGHT) + Remove()": "endless",
    "RIGHT.forever().reversed()": "endless",
    "RIGHT.forever().eased('quad_in')": "endless",
    "RIGHT * -1": "count",
    "RIGHT * 1.5": "count",
    "RIGHT.faster(0)": "k",
    "RIGHT.eased('quad_inn')": "quad_in",
    "RIGHT.eased(lambda u: 2 * u)": "ease",
    "RIGHT.mapped([[1, 0], [0, 1], [0, 0]])": "matrix",
    "MoveTo(1, (1, 1)).mapped([[1, 1, 0], [1, 1, 0]])": "matrix",
    "Wait([1, 2]) + Wait([1, 2, 3])": "3",
    "Sequence(RIGHT, 5)": "5",
    "cubic_bezier(2, 0, 1, 1)": "x1",
    "sample(RIGHT, -1)": "times",
}


@pytest.mark.parametrize("text", REFUSED)
def test_bad_input_is_refused_where_it_is_written(text):
    with pytest.raises((ValueError, TypeError), match=REFUSED[text]):
        eval(text, {**NAMES, "RIGHT": RIGHT, "np": np, "nan": math.nan, "inf": math.inf})
