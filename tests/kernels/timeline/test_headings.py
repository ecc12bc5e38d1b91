"""Handing the angle over between facing paths and turns: under eases and maps, and at ties in one instant."""

import numpy as np
import pytest
from playing import assert_angle, assert_near, played, started

from shoal import Call, MoveBy, RotateBy, RotateTo, Wait, cubic_bezier, sample

UP = MoveBy(1, (0, 100), face=True)


@pytest.mark.parametrize("n", [1, 40])
@pytest.mark.parametrize(
    ("turn", "halfway", "end"),
    [
        (RotateTo(3, 33.3), -28.35, 33.3),
        (RotateTo(3, 0), -45, 0),
        (RotateTo(3, 170), -140, 170),
        (RotateTo(3, 170, shortest=False), 40, 170),
        (RotateTo(3, 30).eased("quad_in"), -60, 30),
        (RotateTo(3, 30) | RotateBy(3, 60), 0, 90),
        (RotateTo(0.5, 30).faster(2) + RotateTo(2.75, 10), -40, 10),
    ],
    ids=repr,
)
def test_a_rotate_to_that_outlasts_facing_goes_from_the_last_heading_to_its_target(turn, halfway, end, n):
    world, fish, run = started(UP | turn, n)
    for dt, angle in (1, -90), (1, halfway):
        world.step(dt)
        assert_angle(fish.angle, angle)
    run.seek(0.5)
    world.step(1.5)
    assert_angle(fish.angle, halfway)
    world.step(1)
    assert (fish.angle == end).all()


def test_a_rotate_to_takes_over_from_a_facing_run_that_is_stopped():
    world, fish, swim = started(UP)
    fish.do(RotateTo(0.25, 40).yoyo() + Wait(0)).speed = 0.25
    world.step(0.5)
    swim.stop()
    assert_angle(fish.angle, -90)
    world.step(0.25)
    assert_angle(fish.angle, -25)
    world.step(0.25)
    assert fish.angle == 40


def test_the_way_back_of_a_yoyo_that_outlasts_facing_ends_where_it_began():
    motion = UP.faster(2 / 3) | RotateTo(1, 40).yoyo()
    assert_angle(sample(motion, [1.5, 1.75, 2], angle=10).angle, [-90, -40, 10])


@pytest.mark.parametrize("steps", [1, 16])
def test_a_yoyo_begun_while_facing_returns_to_that_heading(steps):
    swim, glance = MoveBy(1, (-50, 0), face=True) + UP, RotateTo(1, 10).yoyo()
    world, fish, _ = started(swim)
    fish.do(Wait(1.5))
    for _ in range(steps):
        world.step(1.75 / steps)
    fish.do(glance)
    world.step(2)
    assert_angle([fish.angle[0], sample(swim | Wait(1.75) + glance, 4).angle.item()], -90)


def test_facing_has_the_last_word_over_a_rotate_to_that_ends_with_it():
    assert_angle([played(motion, 2).angle for motion in (UP | RotateTo(1, 40), RotateTo(1, 40) | UP)], -90)


@pytest.mark.parametrize("family", ["quad", "cubic", "quint", "sine", "circ"])
@pytest.mark.parametrize("style", ["in", "out"])
def test_paths_under_one_ease_keep_their_weights_on_its_first_and_last_frames(family, style):
    motion = (Wait(0.5) + MoveBy(0.5, (50, 0)) | UP).eased(f"{family}_{style}")
    assert_angle([played(motion, dt).angle for dt in (0.997, 1, 2)], -45)
    assert_angle([played(motion.reversed(), *steps).angle for steps in ([], [0], [0.003])], 135)


@pytest.mark.parametrize("ease", ["sine_in", "sine_out", "expo_in", "expo_out", "elastic_in", "circ_in"])
def test_a_facing_path_that_ends_inside_an_ease_counts_in_its_last_heading(ease):
    d = np.linspace(0.4, 0.9, 50)
    motion = (MoveBy(d, np.outer(d, (0, 100)), face=True) | MoveBy(1, (100, 0))).eased(ease)
    assert_angle(played(motion, 2, n=len(d)).angle, -45)


@pytest.mark.parametrize("ease", [lambda u: u * u * (3 - 2 * u), cubic_bezier(0, 0, 0.58, 1)], ids=["function", "css"])
def test_a_sampled_ease_comes_to_a_stop_as_its_formula_does(ease):
    assert_angle(played(UP.eased(ease) | MoveBy(2, (10, 0)), 2).angle, 0)


def test_paths_that_ease_to_a_stop_together_leave_the_heading_they_had():
    motion = Wait(0.5) + MoveBy(0.5, (25, 0)).eased("quad_out") | UP.eased("quad_out")
    assert_angle([played(motion, dt).angle for dt in (0.99, 2)], -45)


def test_stopping_everything_keeps_the_heading():
    world, fish, _ = started(UP | RotateTo(3, 40))
    world.step(0.5)
    fish.stop()
    world.step(5)
    assert_angle(fish.angle, -90)


@pytest.mark.parametrize("matrix", [-np.eye(2, 3), [[-1, 0, 0], [0, -1, 0]]])
def test_a_half_turn_winds_one_way_whatever_the_sign_of_its_zeros(matrix):
    motion = (RotateTo(1, 10, shortest=False) + RotateTo(1, 350, shortest=False)).mapped(matrix)
    assert_near(sample(motion, [1, 2]).angle, [-170, 170])


def test_a_stop_at_a_paths_end_keeps_the_heading_that_the_callback_sees():
    motion = UP | MoveBy(0.5, (50, 0)) + Call(lambda fish: fish.stop())
    assert_angle(played(motion, 2).angle, -90)


def test_a_turn_is_shown_after_a_facing_path_that_goes_nowhere():
    motion = RotateBy(0.2, 90) + MoveBy(0.2, (0, 0), face=True) + Wait(1) + Call(len)
    assert_angle(played(motion, 1).angle, 90)
