"""Eases by other libraries' names, and users' functions that jump or miss their ends."""

import math

import formulas
import numpy as np
import pytest
from playing import assert_near, started

from shoal import EASES, Emit, MoveBy, Polyline, RotateBy, sample

RIGHT = MoveBy(1, (320, 0))
US = np.linspace(0, 1, 61)
SPELLINGS = {
    "quad_in_out": ["easeInOutQuad", "in_out_quad", "Quad.easeInOut", "Quadratic.InOut", "power1.inOut", "QUAD_IN_OUT"],
    "cubic_out": ["power2.out", "Power2.easeOut", "power2", "ease-out-cubic", "Ease.OutCubic", "EaseCubicActionOut"],
    "sine_in": ["EaseSineIn", "Easing.Sinusoidal.In", "easeSinIn"],
    "quint_in": ["power4.in", "Strong.easeIn"],
    "linear": ["none", "Linear.easeNone", "easeLinear", "power0.out"],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_other_spellings_name_the_same_ease(name):
    assert {repr(RIGHT.eased(spelling)) for spelling in SPELLINGS[name]} == {f"{RIGHT!r}.eased({name!r})"}


def test_every_ease_has_its_camel_case_name():
    for name in EASES[1:]:
        family, _, style = name.partition("_")
        assert repr(RIGHT.eased(f"ease{style.title().replace('_', '')}{family.title()}")) == repr(RIGHT.eased(name))


@pytest.mark.parametrize(
    ("name", "handles"),
    [
        ("ease", (0.25, 0.1, 0.25, 1)),
        ("ease-in", (0.42, 0, 1, 1)),
        ("ease-out", (0, 0, 0.58, 1)),
        ("ease-in-out", (0.42, 0, 0.58, 1)),
    ],
)
def test_css_keywords(name, handles):
    assert_near(sample(RIGHT.eased(name), US).x, 320 * formulas.cubic_bezier(*handles)(US), 0.01)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("quad_ot", "'quad_out'"),
        ("easeOutBounec", "'bounce_out'"),
        ("easeOut", "'ease-out', or 'quad_out'"),
        ("bounce", "'bounce_in', 'bounce_out' or"),
        ("back.out(1.7)", "'back_out'.*no parameters"),
        ("cubic-bezier(0, 0, 1, 1)", r"call cubic_bezier\("),
        ("steps(4)", "floor"),
        ("wobbly", "choices"),
        ("", "choices"),
    ],
)
def test_an_unknown_name_gets_a_hint(name, hint):
    with pytest.raises(ValueError, match=hint):
        RIGHT.eased(name)


@pytest.mark.parametrize(("start", "end"), [(0, 0.9944), (0.0056, 1), (-0.001, 1.015)])
def test_a_function_that_misses_its_ends_is_led_onto_them(start, end):
    us = np.linspace(0, 1, 2001)
    found = sample(RIGHT.eased(lambda u: start + (end - start) * u * u), us).x
    assert (found[0], found[-1]) == (0, 320) and abs(np.diff(found)).max() < 0.5
    assert_near(found[100:-100], 320 * (start + (end - start) * us[100:-100] ** 2))


def staircase(steps, rounding=math.floor):
    return lambda u: rounding(u * steps) / steps


def frames(motion, count, column="x", rate=60):
    """A column in each frame: as a group reads it, as a renderer does, and as `sample` gives it."""
    world, fish, _ = started(motion, 9)
    seen = []
    for _ in range(count):
        world.step(1 / rate)
        seen.append((getattr(fish, column)[0], world.column(column)[8]))
    return *np.transpose(seen), sample(motion, np.arange(1, count + 1) / rate)[column]


@pytest.mark.parametrize(
    "body",
    [
        RIGHT,
        Polyline(1, [(100, 0), (320, 0)]),
        MoveBy(0.1, (32, 0)) * 10,
        MoveBy(0.35, (112, 0)) + MoveBy(0.65, (208, 0)),
    ],
    ids=["line", "polyline", "repeat", "sequence"],
)
def test_a_stepped_ease_shows_only_its_steps(body):
    stepped, frame = body.eased(staircase(10)), np.arange(1, 121)
    there = 32 * (np.minimum(frame, 60) // 6)
    back = 32 * (np.maximum(60 - frame, 0) // 6) - 320
    for motion, expected in [
        (stepped, there),
        (stepped.reversed(), back),
        (stepped + stepped, 32 * (frame // 6)),
        (stepped.forever(), 32 * (frame // 6)),
        (stepped.yoyo(), 32 * (np.minimum(frame, 120 - frame) // 6)),
    ]:
        for found in frames(motion, 120):
            assert_near(found, expected, 0.04 if isinstance(body, Polyline) else 1e-3)


@pytest.mark.parametrize("steps", [1, 3, 4, 60, 128, 1000])
@pytest.mark.parametrize("rounding", [math.floor, math.ceil, round])
def test_a_frame_on_a_jump_shows_what_the_function_gives_there(steps, rounding):
    ease = staircase(steps, rounding)
    for found in frames(RotateBy(1, 120).eased(ease), 60, "angle"):
        assert_near(found, [120 * ease(u) for u in (np.arange(1, 61) / 60).tolist()], 1e-3)


@pytest.mark.parametrize("rounding", [math.floor, math.ceil])
def test_a_short_sequence_shows_only_steps_however_near_a_jump(rounding):
    stepped = (MoveBy(0.035, (112, 0)) + MoveBy(0.001, (3.2, 0)) + MoveBy(0.064, (204.8, 0))).eased(
        staircase(10, rounding)
    )
    times = (np.arange(1, 10)[:, None] / 100 + np.linspace(-3e-7, 3e-7, 61)).ravel()
    for motion in stepped, stepped.reversed():
        found = sample(motion, times).x
        assert_near(found, 32 * np.rint(found / 32), 1e-3)


def test_a_jump_between_slopes():
    def ease(u):
        return u * u if u < 0.3 else 1 - (1 - u) / 2

    us = np.concatenate([US, 0.3 + np.array([-1e-6, 0, 1e-6])])
    assert_near(sample(RIGHT.eased(ease), us).x, [320 * ease(u) for u in us], 1e-3)


def test_an_instant_fires_on_the_step_that_reaches_it():
    tenth = MoveBy(0.1, (32, 0))
    world, _, _ = started((tenth + tenth + tenth + Emit("third") + tenth * 7).eased(staircase(10)))
    world.step(1)
    assert_near(world.emitted("third").time, [0.3], 1e-6)
