"""Loops give one result for any frames, late join and seek, whether their passes are played or leapt over."""

import pytest
from playing import assert_near, place, started, step_for

from shoal import FadeTo, MoveBy, MoveTo, ScaleBy, ScaleTo, TintBy, TintTo, Tween, Wait, World, sample


@pytest.mark.parametrize("seconds", [10, 10.3, 30.75])
@pytest.mark.parametrize(
    "body",
    [
        MoveTo(1, (1000, 0)) | (Wait(0.1) + MoveTo(0.4, (0, 50)).yoyo()),
        MoveTo(1, (1000, 0)) | (Wait(0.1) + Tween(0.4, "y", to=50).yoyo()),
        (MoveTo(0.5, (1000, 0)) | (Wait(0.1) + MoveTo(0.2, (0, 50)).yoyo())) * 2 + MoveBy(0.1, (3, 0)),
        Tween(0.3, "x", to=40) + MoveBy(0.2, (5, 7)),
    ],
    ids=["yoyo takes over", "one axis", "nested", "sets x and adds y"],
)
def test_a_loop_whose_to_motions_meet_is_in_one_place_however_it_gets_there(body, seconds):
    motion, places = body.forever(), []
    for rate in 60, 7, 0:
        world, fish, run = started(motion)
        step_for(world, seconds, rate)
        places += [*place(fish)]
    for detour in 0, seconds + 5:
        world, fish, run = started(motion)
        run.seek(detour)
        run.seek(seconds)
        places += [*place(fish)]
    late = world.spawn()
    late.do(motion, elapsed=seconds)
    assert_near([*places, *place(late), place(sample(motion, seconds))], places[0], 0.01)


@pytest.mark.parametrize("rate", [60, 0])
@pytest.mark.parametrize("flipped_at", [0, 0.5, 1, 1.5, 2])
@pytest.mark.parametrize(
    "swell", [ScaleTo(1, 2), ScaleBy(1, 2), Tween(1, "scale_y", to=2), Tween(1, "scale", by=1)], ids=repr
)
def test_a_pulse_stays_flipped(swell, flipped_at, rate):
    world, fish, _ = started(swell.yoyo().forever())
    step_for(world, flipped_at, rate)
    fish.do(ScaleBy(0, 1, -1))
    for time, scale in (3, -2), (3.5, -1.5), (4, -1), (101, -2), (102, -1):
        step_for(world, time - world.time, rate if time < 5 else 0)
        assert_near(fish.scale_y, scale)
    assert_near(fish.scale_x, 1)


@pytest.mark.parametrize("rate", [60, 0])
def test_a_scale_by_multiplies_the_later_passes_of_a_loop(rate):
    world, fish, _ = started((ScaleTo(1, 2) + ScaleTo(1, 3)) * 40 + ScaleTo(1, 5))
    grower = world.spawn()
    grower.do(Tween(1, "scale", by=1) * 80)
    step_for(world, 0.5, rate)
    world.everyone.do(ScaleBy(9, 10))
    step_for(world, 79.5, rate)
    assert_near([*fish.scale, *grower.scale], [30, 810])
    world.step(1)
    assert_near(fish.scale, 5)


def test_a_write_and_a_backward_seek_leave_later_pulses_alone():
    world = World()
    fish = world.spawn(alpha=200)
    run = fish.do(FadeTo(1, 100).yoyo().forever())
    world.step(0.5)
    fish.alpha = 120
    run.seek(0.25)
    world.step(100.75)
    assert fish.alpha[0] == pytest.approx(100)


@pytest.mark.parametrize(
    "motions",
    [
        [TintTo(0.31, (200, 30, 90)).yoyo().forever(), TintBy(0.53, (-200, 0, 0)).yoyo().forever()],
        [FadeTo(0.71, 40).forever() | FadeTo(0.13, 90).yoyo().forever()],
    ],
    ids=["clamped", "taken over"],
)
def test_loops_that_upset_each_other_do_the_same_in_one_step(motions):
    def shown(steps):
        world = World()
        fish = world.spawn(alpha=180, color=(100, 120, 140))
        for motion in motions:
            fish.do(motion)
        for dt in steps:
            world.step(dt)
        return [*fish.alpha, *fish.color[0]]

    assert shown([20]) == pytest.approx(shown([0.025] * 800), abs=1e-3)
