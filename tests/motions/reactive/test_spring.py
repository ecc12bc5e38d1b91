import numpy as np
import pytest

from shoal import Face, MoveBy, MoveTo, ScaleBy, Spring, Tween, Wait, World
from tests.motions.reactive.playing import FRAME_RATES, play, points


def spring(d, bounce, offset, speed, t):
    """How far a spring is from its goal after some seconds, from the roots of its equation."""
    w, z = 2 * np.pi / d, 1 - bounce if bounce >= 0 else 1 / (1 + bounce)
    if z == 1:
        return (offset + (speed + w * offset) * t) * np.exp(-w * t)
    r, s = w * (-z + np.sqrt(complex(z * z - 1))), w * (-z - np.sqrt(complex(z * z - 1)))
    return (((speed - s * offset) * np.exp(r * t) - (speed - r * offset) * np.exp(s * t)) / (r - s)).real


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_critical_spring_after_a_tenth_of_a_second(fps):
    world = World()
    one = world.spawn()
    one.do(Spring(0.5, (100, 0)))
    play(world, 0.1, fps)
    assert one.x[0] == pytest.approx(35.774, abs=1e-3)
    assert not world._storage.state.ticks.is_ticking


@pytest.mark.parametrize("bounces", [[0, 1e-4, 0.3, 0.9], [-0.9, -0.3, -1e-4, 0, 0.5]])
@pytest.mark.parametrize("tangents", ["exact", "finite"])
def test_it_takes_over_free_motion_and_ends_exactly_on_its_goal(bounces, tangents):
    world = World(tangents=tangents)
    group = world.spawn(len(bounces), x=20, y=7, vx=-300, vy=900, ay=-50)
    motion = Spring(0.4, (420.1, 7), bounces)
    run = group.do(motion)
    for _ in range(100):
        world.step(0.013)
        expected = [[spring(0.4, b, *axis, world.time) for axis in ((-400.1, -300), (0, 900))] for b in bounces]
        assert points(group) == pytest.approx(np.add(expected, (420.1, 7)), abs=0.01)
    world.step(motion.duration.max())
    assert run.done.all()
    assert (points(group) == (420.1, 7)).all()


@pytest.mark.parametrize("first", [MoveTo(1, (300, 200)).eased("quad_out"), Spring(0.7, (300, 200), 0.4)])
@pytest.mark.parametrize("matrix", [[[1, 0, 0], [0, 1, 0]], [[0, -2, 5], [1, 1, 0]]])
def test_there_is_no_jump_in_speed(first, matrix):
    world = World()
    one = world.spawn(clock="slow")
    world.clock("slow").speed = 0.5
    one.do(first)
    world.step(0.3)
    before, where = one.world_velocity, points(one)
    for goal in (-50, 80), (90, 10):
        one.do(Spring(0.5, goal).mapped(matrix).faster(3))
        assert one.world_velocity == pytest.approx(before, rel=3e-4)
        assert points(one) == pytest.approx(where, abs=1e-3)


@pytest.mark.parametrize("column", ["x", "y", "angle", "scale_y", "alpha", "green", "health"])
def test_any_column_springs_and_no_other_moves(column):
    world = World()
    world.add_column("health")
    start = {"x": 1, "y": 2, "angle": 3, "scale_x": 4, "scale_y": 5, "alpha": 6, "red": 7, "green": 8, "health": 9}
    one = world.spawn(**start)
    one.do(Tween(1, column, to=start[column] + 100))
    world.step(0.2)
    one.do(Spring(0.5, 120, 0.2, column))
    world.step(0.1)
    expected = start | {column: 120 + spring(0.5, 0.2, start[column] + 20 - 120, 100, 0.1)}
    assert {name: world.column(name)[0] for name in start} == pytest.approx(expected, abs=1e-3)


def test_colour_and_scale_spring_together():
    world = World()
    one = world.spawn(color=(0, 0, 0))
    one.do(Spring(0.5, "#ff6400", column="color") | Spring(0.5, (2, 3), column="scale"))
    world.step(0.1)
    assert one.color[0] == pytest.approx(0.35774 * np.array([255, 100, 0]), abs=0.51)
    one.do(ScaleBy(0, 2))
    world.step(0.1)
    assert one.scale_y[0] == pytest.approx(2 * (3 + spring(0.5, 0, -2, 0, 0.2)), abs=1e-4)


def test_a_seek_takes_the_course_that_was_taken_before():
    world = World()
    one = world.spawn(vy=500)
    run = one.do(Spring(0.5, (100, 0)))
    world.step(0.4)
    run.seek(0.1)
    assert points(one)[0] == pytest.approx([35.774, spring(0.5, 0, 0, 500, 0.1)], abs=1e-3)


@pytest.mark.parametrize("fps", FRAME_RATES)
@pytest.mark.parametrize(("bounce", "lag"), [(0, 79.577), (0.3, 55.704), (-0.2, 99.472)])
def test_it_trails_a_steady_leader_by_the_same_distance_at_any_frame_rate(fps, bounce, lag):
    world = World()
    leader, one = world.spawn(vx=500, tags="leader"), world.spawn(2, y=40)
    one[0].do(Spring(0.5, leader, bounce))
    one[1].do(Spring(0.5, "leader", bounce))
    play(world, 3.005, fps)
    assert points(leader) - points(one) == pytest.approx(np.array([[lag, 0]] * 2), abs=5e-3)


def test_after_an_entity_it_is_exact_between_ticks_and_settles_where_that_was_last_seen():
    world = World()
    leader, one = world.spawn(x=100), world.spawn(vx=-200)
    run = one.do(Spring(0.5, leader, 0.4) | Face())
    for frame in range(90):
        world.step(0.007)
        assert one.x[0] == pytest.approx(100 + spring(0.5, 0.4, -100, -200, world.time), abs=2e-3)
        if frame == 20:
            leader.remove()
    assert not run.done.any()


def test_a_later_to_motion_silences_it():
    world = World()
    leader, group = world.spawn(), world.spawn(2)
    leader.do(MoveBy(10, (1000, 0)))
    group.do(Wait([0, 1]) + Spring(0.3, leader))
    world.step(0.5)
    group.do(MoveTo(0.2, (5, 6)))
    play(world, 2, 7)
    assert (points(group) == (5, 6)).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Spring(1, (0, 0), bounce=1), "bounce must be at most"),
        (lambda: Spring(1, "fish", column="angle"), "only the position"),
        (lambda: Spring(1, 3, column="vx"), "Spring cannot change 'vx'"),
        (lambda: Spring(1, "fish").eased("quad_in"), "reactive"),
        (lambda: Spring(1, (0, 0)).reversed(), "Spring cannot be reversed"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
