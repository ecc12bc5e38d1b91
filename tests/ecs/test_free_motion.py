"""Velocity, acceleration and drag, against the closed form of v' = a - drag·v."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shoal import Call, Circle, JumpBy, MoveBy, MoveTo, RotateBy, Tween, Wait, World, sample


def flight(p, v, a, drag, t):
    """Position and velocity after t seconds."""
    p, v, a = (np.asarray(value, float) for value in (p, v, a))
    k = np.asarray(drag, float)[..., None]
    safe = np.where(k > 0, k, 1)
    terminal, gone = a / safe, -np.expm1(-safe * t)
    position = np.where(k > 0, p + terminal * t + (v - terminal) * gone / safe, p + v * t + a * t * t / 2)
    return position, np.where(k > 0, v + (terminal - v) * gone, v + a * t)


def swarm(world, n, seed=0):
    rng = np.random.default_rng(seed)
    p, v, a = rng.uniform(-300, 300, (3, n, 2))
    drag = rng.uniform(0.05, 6, n) * (rng.random(n) < 0.7)
    return world.spawn(n, position=p, velocity=v, acceleration=a, drag=drag), (p, v, a, drag)


@pytest.mark.parametrize("frames", [[1.0], [1 / 60] * 60, [0.013, 0.5, 0.0, 0.287, 0.2]])
def test_a_thrown_entity_lands_in_one_place_at_any_frame_rate(frames):
    world = World()
    ball = world.spawn(velocity=(100, 0), acceleration=(0, -180), drag=5)
    for dt in frames:
        world.step(dt)
    assert_allclose(ball.position, [[19.8652, -28.8485]], atol=1e-4)


@pytest.mark.parametrize("n", [5, 5000])
def test_a_swarm_follows_the_closed_form(n):
    world = World()
    group, start = swarm(world, n)
    world.step(0.7)
    world.step(1.6)
    position, velocity = flight(*start, 2.3)
    assert_allclose(group.position, position, atol=2e-3)
    assert_allclose(group.velocity, velocity, atol=1e-8)
    assert_allclose(group.world_velocity, velocity, atol=1e-8)
    assert_allclose(group.vy, velocity[:, 1], atol=1e-8)
    assert_allclose(world.column("vx")[group.rows], velocity[:, 0], atol=1e-3)


@pytest.mark.parametrize("n", [5, 500])
@pytest.mark.parametrize("name", ["position", "velocity", "acceleration", "drag", "x", "vy", "ax"])
def test_a_write_in_flight_changes_only_that_term(n, name):
    world, rng = World(), np.random.default_rng(1)
    group, (p, v, a, drag) = swarm(world, n)
    world.step(0.6)
    p, v = flight(p, v, a, drag, 0.6)
    terms = {"position": p, "velocity": v, "acceleration": a, "drag": drag, "x": p[:, 0], "vy": v[:, 1], "ax": a[:, 0]}
    terms[name][:] = rng.uniform(1, 9, terms[name].shape)
    terms[name][0] = 0
    order = rng.permutation(n)
    setattr(group[order], name, terms[name][order])
    assert_allclose(getattr(group, name), terms[name], atol=1e-4)
    world.step(0.9)
    position, velocity = flight(p, v, a, drag, 0.9)
    assert_allclose(group.position, position, atol=2e-3)
    assert_allclose(group.velocity, velocity, atol=1e-8)


@pytest.mark.parametrize("n", [1, 100])
def test_wrapping_round_a_screen_loses_no_digits(n):
    world = World()
    group = world.spawn(n, velocity=(1e5 + 0.37, 0))
    for _ in range(400):
        world.step(1)
        group.x = 10
    world.step(0.001)
    assert_allclose(group.x, 110.00037, atol=0.02)


def test_free_motion_adds_to_paths_and_counts_towards_facing():
    world = World()
    fish = world.spawn(velocity=(0, 100))
    fish.do(MoveBy(1, (100, 0), face=True))
    world.step(0.5)
    assert_allclose([*fish.position[0], *fish.angle], [50, 50, -45], atol=1e-3)
    assert_allclose(fish.world_velocity, [[100, 100]], atol=1e-3)
    assert_array_equal(fish.velocity, [[0, 100]])
    world.step(1.5)
    assert_allclose(fish.position, [[100, 200]], atol=1e-3)


@pytest.mark.parametrize(
    "motion",
    [
        Circle(3, center=(50, 0)),
        MoveBy(2, (100, 30)).eased("quad_in"),
        MoveTo(2, (100, 30)).eased("back_out").yoyo(),
        JumpBy(2, (100, 0), 40),
        (MoveBy(1, (10, 0)) + MoveBy(1, (0, 10))).eased("sine_in"),
        Circle(3, center=(50, 0)).reversed().faster(2),
    ],
    ids=repr,
)
def test_world_velocity_is_the_rate_of_change_of_position(motion):
    world = World()
    leader = world.spawn(velocity=(5, 7))
    rider = world.spawn(x=20, acceleration=(3, 0))
    rider.follow(leader, turn=True)
    leader.do(RotateBy(4, 90))
    rider.do(motion).speed = 1.5
    world.step(0.39)
    before, after = rider.predict(0.009), rider.predict(0.011)
    world.step(0.01)
    assert_allclose(rider.world_velocity, (after - before) / 0.002, atol=0.01)


def test_what_is_not_moving_has_no_world_velocity():
    world = World()
    group = world.spawn(3, velocity=[(0, 0), (9, 0), (0, 0)], acceleration=[(0, 5), (0, 0), (0, 0)])
    group[2].do(MoveBy(1, (50, 0)))
    group[1:].pause()
    assert_array_equal(group.world_velocity, np.zeros((3, 2)))


def test_stop_zeroes_velocity_and_acceleration_but_not_drag():
    world = World()
    group, start = swarm(world, 4)
    world.step(1)
    group.stop()
    world.step(1)
    assert_allclose(group.position, flight(*start, 1)[0], atol=1e-3)
    assert not group.velocity.any()
    assert not group.acceleration.any()
    assert_array_equal(group.drag, start[3])


@pytest.mark.parametrize("n", [1, 100])
def test_pause_holds_free_motion_and_keeps_its_velocity(n):
    world = World()
    group = world.spawn(n, velocity=(10, 0), acceleration=(2, 0))
    world.step(1)
    group.pause()
    world.step(5)
    assert_allclose([group.x, group.vx], [[11] * n, [12] * n])
    group.velocity = (20, 0)
    world.step(5)
    group.resume()
    world.step(1)
    assert_allclose(group.x, 32)


def test_an_entitys_clock_drives_its_free_motion_and_is_the_default_for_its_runs():
    world = World()
    slow = world.spawn(velocity=(100, 0), clock="game")
    slow.do(MoveBy(1, (0, 100)))
    slow.do(RotateBy(1, 90), clock="ui")
    world.clock("game").speed = 0.5
    world.step(1)
    assert_allclose([*slow.position[0], *slow.angle], [50, 50, 90], atol=1e-4)
    assert_allclose(slow.world_velocity, [[50, 50]], atol=1e-4)
    slow.pause()
    slow.resume()
    world.clock("game").pause()
    world.step(1)
    assert_allclose(slow.position, [[50, 50]], atol=1e-4)


@pytest.mark.parametrize("frames", [1, 7, 60])
def test_a_callback_changes_velocity_at_its_own_moment(frames):
    world, shots = World(), []

    def bounce(ball):
        ball.velocity = -ball.velocity
        shots.append(world.spawn(position=ball.position, velocity=(0, 10)))

    ball = world.spawn(velocity=(100, 0))
    ball.do(Wait(0.31) + Call(bounce))
    for _ in range(frames):
        world.step(1 / frames)
    assert_allclose(ball.position, [[-38, 0]], atol=1e-3)
    assert_allclose(shots[0].position, [[31, 6.9]], atol=1e-3)


def test_a_write_that_waits_for_the_steps_end_keeps_its_values():
    world, seen, velocity = World(), [], np.array([[3.0, 4.0]])
    first, second = world.spawn(2)

    def push(_):
        second.velocity = velocity
        velocity[:] = 0
        second.add("vx", 2)
        seen.append(second.velocity.tolist())

    first.do(Wait(0.2) + Call(push))
    second.do(Wait(0.6) + Call(lambda _: None))
    world.step(1)
    world.step(1)
    assert seen == [[[5, 4]]]
    assert_allclose(second.position, [[5, 4]])


def test_free_motion_survives_cloning_compaction_rollback_and_pickling():
    world = World()
    group, start = swarm(world, 16_000)
    world.step(0.5)
    kept = np.arange(len(group)) % 40 == 39
    group[~kept].remove()
    survivors, snapshot = group[kept], world.snapshot()
    wanted = flight(*(term[kept] for term in start), 1.5)
    for _ in range(2):
        world.restore(snapshot)
        clones = survivors.clone()
        for _ in range(5):
            world.step(0.1)
        copies = pickle.loads(pickle.dumps(survivors))
        world.step(0.5)
        copies.world.step(0.5)
        assert survivors.rows.max() < 1000
        for each in (survivors, clones, copies):
            assert_allclose(each.position, wanted[0], atol=2e-3)
            assert_allclose(each.velocity, wanted[1], atol=1e-8)


def test_predict_and_sample_count_free_motion():
    world = World()
    group, start = swarm(world, 6)
    assert_allclose(group.predict(2), flight(*start, 2)[0], atol=1e-6)
    samples = sample(Tween(2, "radius", to=8), [0, 1, 2], velocity=(100, 0), acceleration=(0, -180), drag=5)
    assert_allclose(samples.position[1], [19.8652, -28.8485], atol=1e-4)
    assert_allclose(samples.velocity[2], flight((0, 0), (100, 0), (0, -180), 5, 2)[1])
    assert_allclose(samples.radius, [0, 4, 8])


def test_a_sampled_to_motion_starts_from_where_free_motion_has_taken_the_entity():
    motion, world = Wait(1) + MoveTo(1, (0, 50)), World()
    entity = world.spawn(velocity=(10, 0))
    entity.do(motion)
    world.step(1.5)
    assert_allclose(sample(motion, [1.5], velocity=(10, 0)).position, entity.position, atol=1e-4)


def test_radius_and_length_are_tweened_apart_and_never_go_below_zero():
    world = World()
    group = world.spawn(20, radius=4, length=10)
    group.do(Tween(1, "length", to=20))
    group.do(Tween(1, "radius", by=-8))
    world.step(0.25)
    assert_allclose([group.radius, group.length], [[2] * 20, [12.5] * 20])
    world.step(0.5)
    assert not group.radius.any()


def test_flips_are_booleans_and_leave_the_scale_alone():
    group = World().spawn(3, flip_x=[True, False, 7])
    group[1].flip_y = True
    assert (group.flip_x.tolist(), group.flip_y.tolist()) == ([True, False, True], [False, True, False])
    assert group.scale_x.tolist() == [1, 1, 1]


@pytest.mark.parametrize("name", ["drag", "radius", "length"])
def test_a_negative_drag_or_size_is_refused(name):
    world = World()
    group = world.spawn(2, **{name: 3})
    with pytest.raises(ValueError, match=f"{name} must be at least 0"):
        setattr(group, name, np.array([1.0, -1.0]))
    with pytest.raises(ValueError, match=f"{name} must be at least 0"):
        world.spawn(**{name: -1})
    assert (len(world), getattr(group, name).tolist()) == (2, [3, 3])


@pytest.mark.parametrize("value", [5, (1, 2, 3), np.zeros((2, 2)), (1, np.nan), "up", np.full((3, 2), np.inf)])
def test_a_bad_velocity_is_refused_and_changes_nothing(value):
    group = World().spawn(3, velocity=(1, 2))
    with pytest.raises((TypeError, ValueError), match="velocity"):
        group.velocity = value
    assert group.velocity.tolist() == [[1, 2]] * 3


def test_removed_members_read_nan_and_take_any_value():
    group = World().spawn(100, velocity=(1, 2))
    group[0].remove()
    group.velocity += (1, 1)
    group.position += (5, 5)
    assert np.isnan([group.velocity[0], group.position[0], group.world_velocity[0]]).all()
    assert (group.velocity[1].tolist(), group.position[1].tolist()) == ([2, 3], [5, 5])


@pytest.mark.parametrize("name", ["velocity", "vx", "ay", "acceleration", "drag", "position"])
def test_tween_refuses_what_it_cannot_move(name):
    with pytest.raises(ValueError, match=f"Tween cannot change '{name}'; "):
        Tween(1, name, to=5)


@pytest.mark.parametrize("name", ["velocity", "vx", "drag", "radius", "flip_y", "position", "world_velocity", "tags"])
def test_add_column_says_which_names_are_built_in(name):
    with pytest.raises(ValueError, match="built in"):
        World().add_column(name)


def test_world_velocity_cannot_be_set():
    with pytest.raises(AttributeError, match="cannot be set"):
        World().spawn().world_velocity = (1, 0)


@pytest.mark.parametrize("n", [1, 100])
@pytest.mark.parametrize("flown", [40, 1e4, 1e6])
def test_one_brought_back_from_far_away_moves_as_finely_as_a_new_one(n, flown):
    world = World()
    comets = world.spawn(n, vx=1000)
    world.step(flown)
    comets.x = 0
    world.step(0.0013)
    assert_allclose(comets.x, 1.3, atol=5e-4)
