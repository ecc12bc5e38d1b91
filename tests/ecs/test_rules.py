"""The rules of motion, one by one. Accuracy and tangents are under kernels/, and callbacks next door."""

import numpy as np
import pytest
from playing import assert_angle, assert_near, place, played, started

from shoal import (
    Bezier,
    Blink,
    Call,
    Circle,
    Emit,
    FadeOut,
    FadeTo,
    Hide,
    JumpBy,
    MoveBy,
    MoveTo,
    Place,
    Remove,
    RotateBy,
    RotateTo,
    ScaleBy,
    ScaleTo,
    Shake,
    Show,
    Sine,
    TintBy,
    TintTo,
    Wait,
    World,
    cubic_bezier,
    sample,
)

RIGHT, UP = MoveBy(1, (100, 0)), MoveBy(1, (0, 100))
WEEK = 7 * 86_400.0


class TestTimeNotFrames:
    def test_any_split_gives_the_same_columns(self):
        lap = Circle(0.7, (40, 0), face=True) + (Shake(0.3, 9) | ScaleBy(0.4, 1.1) | Blink(0.5, 3)) + RIGHT
        ragged = 10 * np.random.default_rng(0).dirichlet(np.ones(200))
        one, *others = (played((lap * 9).faster(1.03), *steps, n=9) for steps in ([10], [1 / 60] * 600, ragged))
        for other in others:
            for name in "x", "y", "angle", "scale", "visible":
                assert_near(getattr(other, name) * 1.0, getattr(one, name) * 1.0, 1e-3)

    @pytest.mark.parametrize(("short", "done"), [(5e-8, True), (5e-7, False)])
    def test_a_boundary_within_a_tenth_of_a_microsecond_is_reached(self, short, done):
        world, _, run = started(RIGHT)
        world.step(1 - short)
        assert run.done == done

    def test_a_week_of_uptime_loses_nothing(self):
        world, old, _ = started(Circle(3, (150, 0)).forever())
        world.step(WEEK)
        _, new, run = started(RIGHT + UP, world=world)
        for _ in range(45):
            world.step(1 / 60)
        assert_near(place(old), 150 - 150j, 1e-3)
        assert_near(new.x, 75, 4e-4)
        for _ in range(75):
            world.step(1 / 60)
        assert run.done and place(new) == 100 + 100j

    def test_a_month_of_frames_still_finishes_waits_on_time(self):
        world = World()
        world.step(4 * WEEK)
        _, _, run = started(Wait(100), world=world)
        for _ in range(6000):
            assert not run.done
            world.step(1 / 60)
        assert run.done

    def test_a_finished_motion_rests_exactly_on_its_end(self):
        motion = MoveTo(1, (0.1, 1234.567)) | RotateTo(1, 33.3) | ScaleTo(1, 0.7) | FadeTo(1, 99.9)
        fish = played(motion.eased("elastic_out"), 0.3, 0.3, 0.5, x=9876.5, y=-3, angle=700, scale=3)
        assert [fish.x, fish.y, fish.angle, fish.scale, fish.alpha] == [0.1, 1234.567, 33.3, 0.7, 99.9]


class TestAddingAndTakingOver:
    def test_relative_motions_add_and_scales_multiply(self):
        world, fish, _ = started(RIGHT | RotateBy(1, 40) | ScaleBy(1, 3), scale=2)
        fish.do(UP | RotateBy(1, 20) | ScaleBy(1, 2))
        world.step(0.5)
        assert_near([fish.x, fish.y, fish.angle, fish.scale], [[50], [50], [30], [6]])

    @pytest.mark.parametrize("motion", [RIGHT, MoveTo(1, (100, 0))], ids=repr)
    def test_a_write_shifts_what_is_running(self, motion):
        world, fish, _ = started(motion)
        world.step(0.25)
        fish.x = 1000
        assert_near(fish.x, 1000)
        world.step(1)
        assert_near(fish.x, 1075)

    def test_a_write_to_scale_is_not_undone(self):
        world, fish, _ = started(ScaleBy(1, 3))
        world.step(0.5)
        fish.scale = 10
        world.step(0.5)
        assert_near(fish.scale, 15)

    def test_a_to_motion_reads_its_start_when_it_begins(self):
        world, fish, _ = started(Wait(1) + MoveTo(1, (100, 0)))
        world.step(0.5)
        fish.x = 300
        world.step(1)
        assert_near(fish.x, 200)

    def test_a_newer_to_motion_silences_older_ones_for_good_but_not_their_callbacks(self):
        calls = []
        older = MoveTo(2, (200, 0)) + Call(calls.append) + MoveTo(1, (0, -500)) + FadeOut(1)
        world, fish, run = started(older)
        world.step(1)
        fish.do(MoveTo(0.5, (100, 50)))
        world.step(2.5)
        assert_near(place(fish), 100 + 50j)
        assert_near(fish.alpha, 127.5)
        assert len(calls) == 1 and not run.done

    def test_stop_leaves_the_entity_where_it_is(self):
        world, fish, run = started(Circle(1, (50, 0), face=True) | ScaleBy(1, 2) | FadeOut(1), n=9)
        world.step(0.3)
        before = np.array([fish.x, fish.y, fish.angle, fish.scale, fish.alpha])
        run.stop()
        world.step(1)
        assert_near([fish.x, fish.y, fish.angle, fish.scale, fish.alpha], before, 1e-4)

    def test_alpha_and_colour_clamp(self):
        fish = played(TintBy(1, (200, -200, 0)) | FadeOut(1).eased("back_out"), 0.6, color=(200, 100, 50))
        assert fish.color.tolist() == [[255, 0, 50]] and fish.alpha == 0

    def test_a_tint_that_ended_past_the_limit_does_not_hide_the_next(self):
        fish = played(TintBy(1, (100, 0, 0)) + TintTo(1, (55, 0, 0)), 1.5, color=(200, 0, 0))
        assert_near(fish.color[0, 0], 155)


class TestFacing:
    def test_the_heading_is_that_of_all_paths_less_forward(self):
        world, fish, _ = started(MoveBy(1, (100, 0), face=True), forward=-90)
        fish.do(UP | JumpBy(1, (0, 0), 80) | Shake(1, 5))
        world.step(0.3)
        assert_angle(fish.angle, 45)

    def test_it_overrides_rotations_and_writes(self):
        world, fish, _ = started(MoveBy(1, (0, 100), face=True) | RotateBy(1, 77))
        fish.angle = 5
        assert_angle(fish.angle, -90)
        for dt in 0.5, 0.5, 0.5:
            world.step(dt)
            assert_angle(fish.angle, -90)

    def test_a_rotation_that_outlasts_facing_goes_on_from_the_last_heading(self):
        assert_angle(played(MoveBy(1, (0, 100), face=True) | RotateBy(2, 40), 3).angle, -70)

    def test_due_left_is_minus_180_and_nothing_else_wraps(self):
        for steps in [], [0.5], [1]:
            assert played(MoveBy(1, (-100, 0), face=True), *steps).angle == -180
        assert played(RotateBy(1, 1000), 1).angle == 1000

    def test_reversal_turns_the_entity_round(self):
        assert_angle(played(MoveBy(1, (0, 100), face=True).reversed(), 0.5).angle, 90)

    def test_an_ease_weights_by_the_size_of_its_slope(self):
        swim = MoveBy(1, (100, 0), face=True)
        assert_angle(played(swim | UP.eased("quad_in"), 0.25).angle, -np.degrees(np.arctan(0.5)))
        slope = abs(3 * 2.70158 * 0.2**2 - 2 * 1.70158 * 0.2)
        assert_angle(played(swim | UP.eased("back_in"), 0.2).angle, -np.degrees(np.arctan(slope)))

    def test_paths_that_cancel_keep_the_angle(self):
        assert played(MoveBy(1, (100, 0), face=True) | MoveBy(1, (-100, 0)), 0.5, angle=30).angle == 30

    def test_a_pause_or_a_frozen_clock_keeps_the_heading(self):
        world = World()
        fish = world.spawn(2)
        run = fish.do(Circle(4, (50, 0), face=True) | Sine(4, (0, 0), 0), clock="swim")
        world.step(1)
        run[0].pause()
        world.clock("swim").pause()
        world.step(1)
        assert_angle(fish.angle, 0)


class TestLateJoin:
    def test_earlier_calls_and_emits_are_skipped_and_an_earlier_remove_happens(self):
        calls, world = [], World()
        fish = world.spawn(3)
        fish.do(RIGHT + Call(calls.append) + Emit("e") + UP + Remove(), elapsed=[0.5, 1.5, 2.5])
        assert fish.alive.tolist() == [True, True, False]
        assert_near(place(fish[:2]), [50, 100 + 50j])
        world.step(0.6)
        assert [call.ids[0] for call in calls] == world.emitted("e").ids.tolist() == [fish.ids[0]]

    @pytest.mark.parametrize(
        "lap",
        [
            RIGHT,
            RIGHT.faster(2) + Call(pytest.fail) + Emit("e") + Wait(0.5),
            (MoveBy(0.25, (50, 0)) | RotateBy(0.5, 1)) * 2,
            (MoveBy(0.5, (150, 0)) + MoveBy(0.5, (-50, 0))).eased("sine_in"),
        ],
    )
    def test_a_billion_laps_are_not_played_one_by_one(self, lap):
        fish = World().spawn(100)
        fish.do(lap.forever(), elapsed=1e9)
        assert_near(fish.x, 1e11, 1e4)

    def test_stagger_delays_each_member(self):
        world = World()
        fish = world.spawn(5)
        fish.do(MoveBy(1, (0, 100), face=True), stagger=0.25, elapsed=0.1)
        world.step(0.5)
        assert_near(fish.y, [60, 35, 10, 0, 0])

    def test_seek_applies_the_difference_and_fires_nothing(self):
        world, fish, run = started(RIGHT + Call(pytest.fail) + Emit("e") + UP + Remove())
        fish.x = 1000
        for time, expected in (1.5, 1100 + 50j), (0.25, 1025), (9, 1100 + 100j), (0, 1000):
            run.seek(time)
            assert_near(place(fish), expected)
        assert not len(world.emitted("e"))

    def test_calls_fire_again_after_seeking_back(self):
        calls = []
        world, _, run = started(Call(calls.append) + RIGHT + Call(calls.append) + UP)
        world.step(5)
        run.seek(0)
        world.step(5)
        assert len(calls) == 4

    def test_seeking_back_over_repeated_instants(self):
        _, fish, run = started((Place((5, 0)) + MoveBy(0, (1, 0))) * 2 + RIGHT | Hide() + Show() * 2)
        run.seek(0.9)
        run.seek(0.3)
        assert_near(fish.x, 36)
        assert fish.visible


class TestReverse:
    def test_it_is_the_motion_backwards_from_where_the_entity_is(self):
        motion = (Bezier(1, (9, 40), (70, 0)).eased("cubic_in") + UP | RotateBy(0.5, 90) | ScaleBy(1, 2)) * 2
        times = np.linspace(0, 4, 41)
        there, back = sample(motion, times[::-1]), sample(motion.reversed(), times, x=7)
        assert_near(place(back), 7 + place(there) - place(there)[0])
        assert_near(back.angle, there.angle - there.angle[0])
        assert_near(back.scale, there.scale / there.scale[0], 1e-5)

    def test_a_to_motion_can_yoyo_but_not_reverse(self):
        assert_near(sample(MoveTo(1, (100, 0)).yoyo(), [1, 1.5, 2], x=20).x, [100, 60, 20])
        with pytest.raises(ValueError, match=r"MoveTo.*yoyo"):
            (UP + MoveTo(1, (100, 0))).reversed()

    def test_show_and_hide_swap_and_remove_refuses(self):
        assert sample((Hide() + Wait(1) + Show()).reversed(), [0.5, 1]).visible.tolist() == [False, True]
        with pytest.raises(ValueError, match="Remove"):
            (UP + Remove()).reversed()

    def test_blinks_reverse_and_repeat(self):
        times = [0.25, 0.75, 1.25, 1.75]
        assert sample(Blink(2, 2).reversed(), times).visible.tolist() == [False, True, False, True]
        assert sample(Blink(1, 1).forever(), times).visible.tolist() == [True, False, True, False]


class TestEasedSequences:
    def test_an_instant_fires_at_its_first_crossing_and_a_trailing_one_at_the_end(self):
        motion = (MoveBy(0.9, (90, 0)) + Emit("e") + MoveBy(0.1, (10, 0)) + Emit("e")).eased("bounce_out")
        world, _, _ = started(motion)
        world.step(2)
        assert_near(world.emitted("e").time, [(0.9 / 7.5625) ** 0.5, 1], 1e-6)
        assert_near(world.emitted("e").x, [90, 100])

    def test_only_the_outer_legs_overshoot(self):
        found = sample((RIGHT + UP).eased("back_in_out"), [0.4, 1.6])
        assert_near(place(found), [-18.51113, 100 + 118.51113j])

    def test_an_inner_ease_goes_on_at_slope_one(self):
        for inner in "quad_in", cubic_bezier(0.5, 0, 0.5, 1), lambda u: u**3:
            assert_near(sample(RIGHT.eased(inner).eased("back_in_out"), [0.2, 0.8]).x, [-9.25557, 109.25557])


class TestRunControl:
    def test_part_of_a_run(self):
        world, fish, run = started(RIGHT, n=5)
        run[0].pause()
        run[1].stop()
        run[2:4].speed = [0.5, 4]
        run[-1].seek(0.25)
        world.step(0.5)
        assert_near(fish.x, [0, 0, 25, 100, 75])
        assert run.done.tolist() == [False, True, False, True, False]
        run.resume()
        world.step(0.5)
        assert_near(fish.x, [50, 0, 50, 100, 100])

    def test_a_clock_multiplies_the_speed_of_its_runs_alone(self):
        world = World()
        fish = world.spawn()
        fish.do(RIGHT, clock="slow").speed = 3
        fish.do(UP)
        world.clock("slow").speed = 0.5
        world.step(0.5)
        assert_near(place(fish), 75 + 50j)
        assert world.clock("slow").time == 0.25


class TestHandles:
    def test_a_removed_member_never_touches_its_successor(self):
        world, old, run = started(RIGHT, n=3)
        rows = old.rows
        old.remove()
        world.step(0.1)
        _, new, _ = started(UP, n=3, world=world)
        assert set(new.rows) == set(rows) and set(old.rows) == {-1}
        old.x, old.alpha = np.nan, [1, 2, 3]
        old.do(RIGHT), old.stop(), old.remove(), old.follow(new[0]), run.pause(), run.seek(0.5), run.stop()
        world.step(0.5)
        assert_near(place(new), 50j)
        assert (new.alpha == 255).all() and len(world) == 3
        assert np.isnan(old.x).all() and run.done.all() and not old.clone().alive.any()

    def test_a_recycled_row_starts_from_the_defaults(self):
        world = World()
        world.add_column("fuel", 7)
        old = world.spawn(x=4, angle=9, scale=3, alpha=1, color=(1, 2, 3), forward=5, visible=False, fuel=0)
        old.follow(world.spawn(x=50))
        old.remove()
        new = world.spawn()
        world.step(0.1)
        assert [new.x, new.angle, new.scale_y, new.alpha, new.forward, new.fuel] == [0, 0, 1, 255, 0, 7]
        assert new.visible and (new.color == 255).all()

    def test_an_array_once_read_does_not_change_and_a_write_to_it_is_not_lost(self):
        world, fish, _ = started(RIGHT, n=4)
        xs = fish.x
        fish.x += 1
        world.step(0.5)
        assert (xs == 0).all() and (fish.x == 51).all()
        with pytest.raises(ValueError, match="read-only"):
            fish.x[3] = 5

    def test_groups_index_like_arrays(self):
        fish = World().spawn(6, x=np.arange(6))
        for index in 2, -1, slice(None, None, -2), [4, 4, 0], np.arange(6) > 3, []:
            assert fish[index].x.tolist() == np.atleast_1d(np.arange(6)[index]).tolist()
        with pytest.raises(IndexError):
            fish[6]


def test_a_hide_does_not_cancel_an_older_runs_show():
    world, group, _ = started(Wait(1) + Show())
    group.do(Hide())
    assert not group.visible
    world.step(1)
    assert group.visible


def test_a_yoyo_does_not_retrace_a_move_that_was_taken_over():
    motion = MoveTo(1, (100, 0)).yoyo() | (Wait(0.5) + MoveTo(0.25, (0, 40)))
    assert_near([sample(motion, 2).x, sample(motion, 2).y], [0, 40])


def test_pausing_one_of_two_paths_turns_the_entity_at_once():
    world, group, _ = started(MoveBy(1, (100, 0), face=True))
    rising = group.do(MoveBy(1, (0, 100)))
    world.step(0.5)
    rising.pause()
    assert_near([group.x, group.y, group.angle], [[50], [50], [0]])
