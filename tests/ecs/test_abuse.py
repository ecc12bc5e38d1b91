"""Odd and extreme input gives a clear error or a finite result: never a crash, a hang or a NaN."""

import contextlib
import itertools
import math
import pickle

import numpy as np
import pytest
from comparing import columns_of
from motion_trees import Trees, for_shoal
from playing import assert_near, place, played, started

from shoal import (
    Bezier,
    Circle,
    Cycloid,
    Ellipse,
    Emit,
    JumpBy,
    MoveBy,
    MoveTo,
    Polyline,
    RotateBy,
    RotateTo,
    ScaleBy,
    ScaleTo,
    Shake,
    Sine,
    Spline,
    Tween,
    Wait,
    World,
    sample,
)

RIGHT = MoveBy(1, (100, 0))


def assert_sound(world, context=None):
    fish = world.everyone
    for name, values in columns_of(fish).items():
        assert np.isfinite(values).all(), (name, context)
        assert np.isfinite(world.column(name)[fish.rows]).all(), (name, context)


@contextlib.contextmanager
def may_give_up():
    try:
        yield
    except (RuntimeError, ValueError) as error:
        assert "shorter steps" in str(error) or "went past" in str(error)


def read_only(array):
    array.flags.writeable = False
    return array


ARRAYS = {
    **{str(np.dtype(t)): np.arange(1, 5).astype(t) for t in ("u1", "i2", "u8", "f2", "f4", ">f8", "g")},
    "strided": np.repeat(np.arange(1.0, 5), 3)[::3],
    "backwards": np.arange(4.0, 0, -1)[::-1],
    "read-only": read_only(np.arange(1.0, 5)),
    "unaligned": np.frombuffer(b"x" + np.arange(1.0, 5).tobytes(), offset=1),
    "list": [1, 2.0, np.float32(3), np.int8(4)],
    "range": range(1, 5),
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_any_array_of_numbers_works_anywhere(kind):
    values, k, world = ARRAYS[kind], np.arange(1.0, 5), World()
    fish = world.spawn(4, x=values)
    fish.y = values
    run = fish.do(MoveBy(values, np.array([values, values]).T).forever(), elapsed=values)
    assert_near(place(fish), 2 * k * (1 + 1j))
    run.speed = values
    run.seek(values)
    assert_near(fish.predict(values)[:, 0], 2 * k + k * k)
    assert_near(sample(RIGHT.forever(), values).x, 100 * k)


@pytest.mark.parametrize("form", [lambda ids: ids[::-2], lambda ids: ids.astype(">i8"), lambda ids: ids.astype("u8")])
def test_ids_in_any_layout(form):
    fish = World().spawn(6, x=np.arange(6))
    chosen = fish.world.group(form(fish.ids))
    assert chosen.ids.tolist() == form(fish.ids).tolist() and chosen.alive.all()
    assert chosen.x.tolist() == (form(fish.ids) - fish.ids[0]).__floordiv__(np.diff(fish.ids)[0]).tolist()


def test_ids_that_were_never_given_out_are_dead():
    world, fish, _ = started(RIGHT, n=3)
    ghosts = world.group([0, -1, 1, 2**62, -(2**63), 2**63 - 1, fish.ids[-1] + 1])
    assert not ghosts.alive.any() and np.isnan(ghosts.x).all() and np.isnan(ghosts.predict(1)).all()
    ghosts.x = 5
    (
        ghosts.do(RIGHT).seek(1),
        ghosts.follow(fish[0]),
        fish[0].follow(ghosts[3]),
        ghosts.clone(),
        ghosts.remove(),
    )
    world.step(1)
    assert (fish.x == 100).all() and len(world) == 3


BAD = [math.nan, -math.inf, 1e300, 10**400, "3", b"3", 1j, object(), {}, [1, 2], [[1, 2, 3]], [1, [2], 3]]
BAD += [[1, math.nan, 3], np.zeros((3, 1)), np.array(["a"] * 3), np.array([None] * 3), np.zeros(3, "M8[s]")]
TAKERS = {
    "dt": lambda world, fish, run, bad: world.step(bad),
    "n": lambda world, fish, run, bad: world.spawn(bad),
    "y": lambda world, fish, run, bad: world.spawn(3, x=1, y=bad),
    "angle": lambda world, fish, run, bad: setattr(fish, "angle", bad),
    "elapsed": lambda world, fish, run, bad: fish.do(RIGHT, elapsed=bad),
    "stagger": lambda world, fish, run, bad: fish.do(RIGHT, stagger=bad),
    "motion": lambda world, fish, run, bad: fish.do(bad),
    "degrees": lambda world, fish, run, bad: fish.do(RotateBy(1, bad)),
    "speed": lambda world, fish, run, bad: setattr(run, "speed", bad),
    "t": lambda world, fish, run, bad: run.seek(bad),
    "r": lambda world, fish, run, bad: world.within(0, 0, bad),
    "leader": lambda world, fish, run, bad: fish.follow(bad),
    "default": lambda world, fish, run, bad: world.add_column("fuel", bad),
    "snapshot": lambda world, fish, run, bad: world.restore(bad),
}


@pytest.mark.parametrize("name", TAKERS)
def test_bad_input_is_refused_by_name_and_changes_nothing(name):
    world, fish, run = started(RIGHT, n=3)
    for bad in BAD + [-1] * (name in ("dt", "n", "elapsed", "stagger", "speed", "t", "r")):
        with pytest.raises((TypeError, ValueError), match=rf"\b{name}\b|at most [\d,]+ entities"):
            TAKERS[name](world, fish, run, bad)
    world.step(0.5)
    assert (len(world), world.time) == (3, 0.5) and (place(fish) == 50).all() and (fish.angle == 0).all()


def test_unknown_columns_are_refused():
    world, fish, _ = started(RIGHT)
    with pytest.raises(ValueError, match="alpha"):
        world.spawn(alhpa=3)
    with pytest.raises(AttributeError, match="alpha"):
        fish.alhpa = 3
    with pytest.raises(ValueError, match="fuel"):
        fish.do(RIGHT | Tween(1, "fuel", by=1))
    world.step(1)
    assert len(world) == 1 and fish.x == 100


def test_empty_groups_take_every_command():
    world = World()
    for nobody in world.spawn(0), world.spawn(2)[:0], world.group([]):
        for motion in RIGHT, Circle(np.ones(0), np.ones((0, 2)), even=True).eased("quad_in").forever():
            run = nobody.do(motion, stagger=1)
            run.pause(), run.seek(1), run.stop(), nobody.stop(), nobody.remove(), nobody.follow(nobody)
        nobody.x, nobody.color = [], (1, 2, 3)
        assert nobody.color.shape == (0, 3) and nobody.clone().predict(1).shape == (0, 2)
        world.step(1)
    assert sample(RIGHT, []).x.shape == (0,)


def test_duplicate_members():
    world = World()
    fish = world.spawn(2)
    twice = fish[[0, 0, 1]]
    run = twice.do(RIGHT)
    world.step(0.5)
    assert_near(fish.x, [100, 50])
    run.seek(0.25), run.pause(), twice.follow(world.spawn(3)), twice.unfollow()
    assert len(set(twice.clone().ids)) == 3
    twice.remove()
    assert len(world) == 6 and len(set(world.spawn(3).rows)) == 3
    assert_sound(world)


@pytest.mark.parametrize("d", [5e-324, 1e-30, 1e-12, 1e-7, 2e-7, 1e-6])
@pytest.mark.parametrize("dt", [1e-9, 1 / 60, 1e8])
def test_tiny_durations_and_huge_steps(d, dt):
    circle, lap = Circle(d, (50, 0), face=True), MoveTo(d, (5, 5), face=True) + MoveBy(d, (1, 0))
    assert_near(place(played(lap, dt, 1e-5, n=9)), 6 + 5j)
    for motion in circle, lap, (circle | ScaleBy(d, 2)).yoyo():
        try:
            endless = motion.forever()
        except ValueError:
            assert motion.duration <= 1e-7
        else:
            assert_sound(played(endless, dt, dt, 0.1, n=9).world)


def test_a_loop_that_cannot_be_leapt_over_gives_up_in_a_huge_step():
    world, _, _ = started((Wait(1e-3) + Emit("e")).forever(), n=3)
    with pytest.raises(RuntimeError, match="shorter steps"):
        world.step(1e9)
    world.step(1)
    assert len(world) == 3


EXTREMES = [0.0, 5e-324, 1e-38, 1e-20, 1e-7, 1.0, 1e7, 1e15, -1e15, -1e-20]
SHAPES = [
    lambda a, b: MoveTo(1, (a, b), face=True),
    lambda a, b: MoveTo(None, (a, 0), speed=b),
    lambda a, b: Circle(1, (a, 0), b, face=True),
    lambda a, b: Ellipse(1, (a, b), even=True, face=True),
    lambda a, b: Sine(1, (a, 0), b, lane=b, face=True),
    lambda a, b: Cycloid(1, a, 2, b, face=True),
    lambda a, b: Bezier(1, (a, b), (b, a), even=True, absolute=True, face=True),
    lambda a, b: Spline(1, [(a, b), (b, 0)], absolute=True, face=True),
    lambda a, b: Polyline(1, [(a, b), (b, 0)], face=True),
    lambda a, b: MoveTo(1, (1, 1), face=True).mapped([[a, 0, 0], [0, b, 0]]),
    lambda a, b: ScaleBy(1, a) + ScaleTo(1, b) | ScaleBy(2, b),
    lambda a, b: ScaleBy(1, a, b).reversed(),
    lambda a, b: RotateBy(1, a) + RotateTo(1, b),
    lambda a, b: JumpBy(1, (a, 0), b) | Shake(1, a),
    lambda a, b: (MoveBy(a, (1, 1), face=True) + Wait(1)).eased("elastic_out").faster(b),
]


@pytest.mark.parametrize("shape", range(len(SHAPES)))
def test_extreme_numbers_leave_no_nan(shape):
    accepted = 0
    for a, b in itertools.product(EXTREMES, repeat=2):
        try:
            motion = SHAPES[shape](a, b) * 40
        except ValueError:
            continue
        accepted, world = accepted + 1, World()
        fish = world.spawn(2, x=[0, b], scale=[1, b], forward=a)
        try:
            run = fish.do(motion)
        except ValueError as error:
            assert "went past" in str(error)
            assert_sound(world, (a, b))
            continue
        world.spawn(x=a).follow(fish[0], turn=True)
        for act in world.step, world.step, run.seek, world.step:
            for seconds in 0.4, 30:
                with may_give_up():
                    act(seconds)
                assert_sound(world, (a, b))
    assert accepted > 20


@pytest.mark.parametrize("seed", range(16))
def test_random_trees_survive_extreme_speeds_and_steps(seed):
    text, world = Trees(seed, callbacks=False).motion(), World()
    world.add_column("fuel")
    fish = world.spawn(6)
    run = fish.do(for_shoal(text, 6))
    run.speed = [1e-12, 1e-6, 1, 1e3, 1e6, 1e9]
    for dt in 1e-300, 1e-9, 1, 1e3, 1e5:
        with may_give_up():
            world.step(dt)
        assert_sound(world, text)
    assert_sound(pickle.loads(pickle.dumps(world)))


@pytest.mark.parametrize("dtype", [float, object])
def test_masked_values_are_refused(dtype):
    fish, masked = World().spawn(3), np.ma.array([1, 2, 3], mask=[0, 1, 0], dtype=dtype)
    for name, value in ("x", masked), ("color", [masked] * 3):
        with pytest.raises(TypeError, match=f"{name} must be .* masked"):
            setattr(fish, name, value)
    assert not fish.x.any()


def test_a_run_is_not_put_on_another_worlds_group():
    (_, _, run), (_, strangers, theirs) = started(RIGHT), started(RIGHT)
    with pytest.raises(ValueError, match="another world"):
        run.on(strangers).stop()
    with pytest.raises(TypeError, match="must be a Group"):
        run.on(strangers.ids)
    assert not theirs.done


def test_a_handle_is_refused_in_place_of_numbers():
    world, fish, run = started(RIGHT, 3)
    for misuse in world.group, fish.__getitem__, run.__getitem__, world.step, Wait:
        for handle in fish, [fish[0]], run:
            with pytest.raises(TypeError, match=r"Group|Run"):
                misuse(handle)
