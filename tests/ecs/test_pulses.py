"""An endless yoyo of one change is played as one leaf, many passes at a time. No command may be able to tell."""

import numpy as np
import pytest

from shoal import (
    Call,
    FadeOut,
    FadeTo,
    MoveBy,
    RotateBy,
    RotateTo,
    ScaleBy,
    ScaleTo,
    TintBy,
    TintTo,
    Tween,
    Wait,
    World,
)

N = 40
PASSES = {
    "fade": lambda d, k: FadeTo(d, k).yoyo(),
    "eased fade": lambda d, k: FadeTo(d, k).eased("back_out").yoyo().faster(1.3),
    "fade out": lambda d, k: FadeOut(d),
    "scale": lambda d, k: ScaleTo(d, k / 50, 2).eased("sine_in").yoyo().reversed(),
    "tween to": lambda d, k: Tween(d, "fuel", to=k).yoyo(),
    "tween by": lambda d, k: Tween(d, "fuel", by=k).eased("quad_in").yoyo(),
    "tween once": lambda d, k: Tween(d, "fuel", to=k).eased("quad_out"),
    "rock": lambda d, k: RotateBy(d, k).yoyo(),
    "turn to": lambda d, k: RotateTo(d, k, shortest=False).yoyo(),
}
OTHERS = [
    FadeTo(0.7, 200),
    Wait(1.1) + FadeTo(0.3, 30),
    ScaleBy(0.9, 1.2),
    Wait(0.6) + ScaleTo(0.4, 3),
    Tween(1.3, "fuel", by=25),
    (Wait(0.47) + Tween(0.11, "fuel", by=1)) * 30,
    Tween(0.5, "fuel", to=-9),
    RotateBy(0.8, 50),
    MoveBy(1, (9, 9)),
    Wait(0.9) + Call(lambda fish: setattr(fish, "alpha", 120)),
]
COLUMNS = "alpha", "scale_x", "scale_y", "fuel", "angle"


def play(motion, seed):
    """Give a random history of commands to some fish, and yield their columns after each."""
    world, random = World(), np.random.default_rng(seed)
    world.add_column("fuel", 5)
    fish = world.spawn(N, alpha=180)
    runs = [fish.do(motion, elapsed=random.choice([0, 0.13, 77.7]))]
    for _ in range(40):
        some, action = random.random(N) < 0.3, random.choice(["step"] * 5 + ["write", "do", "seek", "speed", "clone"])
        if action == "step":
            world.step(random.choice([0.05, 0.7, 3.0, 40.0, 9000.0]) * random.random())
        elif action == "write":
            for name in COLUMNS:
                setattr(fish[some], name, random.uniform(1, 3) if "scale" in name else random.uniform(90, 170))
        elif action == "do":
            runs.append(fish[some].do(OTHERS[random.integers(len(OTHERS))]))
            del runs[1:-1]
        elif action == "seek":
            run = runs[random.integers(len(runs))].on(fish[some])
            run.seek(np.fmax(run.time + random.choice([-30, -1, -0.1, 0.3, 12]), 0))
        elif action == "speed":
            runs[0].on(fish[some]).speed = random.choice([0, 0.5, 1, 3])
        else:
            fish = fish.clone()
        yield [getattr(fish, name) for name in COLUMNS]
    fish.stop()
    yield [getattr(fish, name) for name in COLUMNS]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", PASSES)
def test_a_pulse_does_what_its_passes_do_one_by_one(name, seed):
    one = PASSES[name](*np.random.default_rng(seed).uniform((0.3, 100), (0.9, 160), (N, 2)).T)
    beside = [lambda m: m, lambda m: FadeTo(0.2, 150) + m, lambda m: m | OTHERS[5] | OTHERS[2]][seed % 3]
    quick, slow = (play(beside(body.forever()), seed) for body in (one, one + Wait(0)))
    for found, expected in zip(quick, slow, strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-3)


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
