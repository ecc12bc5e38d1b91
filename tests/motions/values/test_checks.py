"""Every entry point takes the same forms of a colour, a point, a number and a rectangle."""

import enum

import arcade
import numpy as np
import pygame
import pytest
from playing import assert_near, place, played, started
from pyglet.math import Vec2

from shoal import (
    Bezier,
    Emit,
    Formula,
    MoveBy,
    MoveTo,
    Place,
    Polyline,
    RotateBy,
    ScaleBy,
    ScaleTo,
    Shake,
    Spline,
    TintTo,
    Trace,
    Wait,
    World,
    formations,
    sample,
)

ORANGE, RED = (255, 136, 0), (255, 0, 0)


def written(n, **columns):
    group = World().spawn(n)
    for name, value in columns.items():
        setattr(group, name, value)
    return group


def at_the_start(n, **columns):
    return sample(Wait(1), 0, x=np.zeros(n), **columns)


COLUMN_TAKERS = [lambda n, **columns: World().spawn(n, **columns), written, at_the_start]
COLOR_TAKERS = [*COLUMN_TAKERS, lambda n, color: played(TintTo(1, color), 1, n=n)]


@pytest.mark.parametrize("take", COLOR_TAKERS)
@pytest.mark.parametrize(
    "color",
    [
        *(ORANGE, [*ORANGE, 9], np.array([*ORANGE, 9], np.uint8), np.array([ORANGE]), (np.array([255]), 136, 0)),
        *(
            "#ff8800",
            "#F80",
            "#ff880009",
            "#f809",
            "0xFF8800",
            arcade.types.Color(*ORANGE, 9),
            pygame.Color(*ORANGE, 9),
        ),
    ],
    ids=repr,
)
def test_one_colour_for_all_leaves_alpha_alone(take, color):
    for n in 1, 3, 4:
        found = take(n, color=color)
        assert found.color.tolist() == [list(ORANGE)] * n and (found.alpha == 255).all()


@pytest.mark.parametrize("take", COLOR_TAKERS)
@pytest.mark.parametrize(
    "two",
    [
        [ORANGE, RED],
        [ORANGE, arcade.color.RED],
        ["#f80", pygame.Color("red")],
        [pygame.Color(*ORANGE), pygame.Color("red")],
        ["#ff8800", "#ff0000"],
    ],
    ids=repr,
)
def test_a_colour_for_each_member(take, two):
    for n in 2, 3, 4:
        assert take(n, color=(two * 2)[:n]).color.tolist() == ([list(ORANGE), list(RED)] * 2)[:n]


@pytest.mark.parametrize("take", COLOR_TAKERS)
@pytest.mark.parametrize(
    "bad", ["orange", "#ff880", 5, (1, 2), (1, 2, 3, 4, 5), (1, "2", 3), None, [RED, "red"]], ids=repr
)
def test_what_is_not_a_colour_is_refused_by_name(take, bad):
    with pytest.raises((TypeError, ValueError), match="color must be"):
        take(2, color=bad)


PAIRS = [(2, 3), pygame.Vector2(2, 3), Vec2(2, 3), np.array([[2, 3]]), (np.array([2]), np.array([3]))]


@pytest.mark.parametrize("pair", PAIRS, ids=repr)
@pytest.mark.parametrize("n", [1, 2, 3])
def test_a_pair_is_x_and_y_for_any_number_of_members(pair, n):
    for motion in MoveBy(1, pair), Place(pair), Spline(1, [(9, 9), pair], absolute=True), Bezier(1, pair, pair):
        assert_near(place(played(motion, 1, n=n)), 2 + 3j)
    scaled = [played(change(1, pair), 1, n=n) for change in (ScaleTo, ScaleBy)]
    for found in *scaled, *(take(n, scale=pair) for take in COLUMN_TAKERS):
        assert_near(found.scale_x + 1j * found.scale_y, 2 + 3j, 1e-6)
    assert (place(played(Shake(1, pair), 0.31, n=n)) == place(played(Shake(1, (2, 3)), 0.31, n=n))).all()


def test_a_flat_list_is_a_scale_for_each_member():
    for found in played(ScaleTo(1, [2, 3]), 1, n=2), *(take(2, scale=[2, 3]) for take in COLUMN_TAKERS):
        assert found.scale_x.tolist() == found.scale_y.tolist() == [2, 3]


@pytest.mark.parametrize("vector", [pygame.Vector2(2, 3), Vec2(2, 3)], ids=repr)
def test_a_vector_is_not_a_number_for_each_of_two_members(vector):
    for take in lambda: RotateBy(1, vector), lambda: World().spawn(2, x=vector), lambda: written(2, angle=vector):
        with pytest.raises(TypeError, match="not the point"):
            take()


def test_an_array_of_one_serves_as_a_number():
    world = World()
    gun = world.spawn(x=10, y=20, angle=2)
    shots = world.spawn(3, x=gun.x, y=gun.y)
    shots.angle = gun.angle
    run = shots.do((MoveBy(gun.angle, (gun.x, gun.y)) * gun.angle).eased("linear") | Wait([1, 2, 3]), elapsed=gun.angle)
    run.speed = gun.angle
    assert_near(shots.predict(gun.angle), [(30, 60)] * 3)
    assert_near(place(shots), 20 + 40j)
    for source in world, world.everyone:
        assert source.within(gun.x, gun.y, gun.angle).ids.tolist() == gun.ids.tolist()
        assert source.nearest(gun.x, gun.y, np.array([1])).ids.tolist() == gun.ids.tolist()
    assert_near(formations.line(np.array([2]), gun.x), [(0, 0), (-10, 0)])


@pytest.mark.parametrize(
    "make",
    [
        lambda one, each: Polyline(one, [(one, one), (each, 0)]),
        lambda one, each: Spline(1, [(5, 5), (9, 0)], one / 4, even=True) + MoveBy(0, (each, 0)),
        lambda one, each: Trace(1, lambda u, a, b: (a * u, b * u * u), a=one, b=each),
        lambda one, each: Formula(1, "a*t", "b*t", a=one, b=each).faster(one),
    ],
)
def test_an_array_of_one_goes_with_longer_ones(make):
    each = np.array([10.0, 20, 30])
    assert_near(*(place(played(make(one, each), 0.4, n=3)) for one in (np.array([2.0]), 2.0)))


def test_an_array_of_one_keeps_its_axis_in_results():
    assert Wait([2]).duration.shape == (1,) and sample(MoveBy([2], (1, 0)), [0, 1, 2]).x.shape == (3, 1)


@pytest.mark.parametrize(
    "sides",
    [
        (10, 20, 40, 60),
        ((10, 20, 40, 60),),
        (np.array([10, 20, 40, 60]),),
        (arcade.LBWH(10, 20, 30, 40),),
        (pygame.Rect(10, 20, 30, 40),),
        (pygame.FRect(40, 60, -30, -40),),
    ],
    ids=repr,
)
def test_a_rectangle(sides):
    world = World()
    fish = world.spawn(6, x=[10, 40, 9, 41, 25, 25], y=[20, 60, 30, 30, 19, 61])
    assert world.outside(*sides).ids.tolist() == fish.outside(*sides).ids.tolist() == fish.ids[2:].tolist()


@pytest.mark.parametrize("sides", [(5,), (0, 0, 9), ((0, 0, 9),), (9, 0, 0, 9), ((0, 9, 9, 0),), ((0, 0, 9, 9), 1)])
def test_what_is_not_a_rectangle_is_refused(sides):
    with pytest.raises((TypeError, ValueError), match="rectangle"):
        World().outside(*sides)


def test_nan_from_a_removed_member_says_what_to_write():
    world = World()
    fish = world.spawn(3)
    fish[1].remove()
    for use in lambda: MoveTo(1, (fish.x, 0)), lambda: world.within(fish[1].x, 0, 5), lambda: world.spawn(3, x=fish.x):
        with pytest.raises(ValueError, match=r"removed member.*group\[group.alive\]"):
            use()
    fish.x += 1
    fish.color = fish.color / 5
    assert fish.x[0] == 1 and fish.color[0, 0] == 51


@pytest.mark.parametrize(
    ("name", "hint"), [("remvoe", "'remove'"), ("colour", "'color'"), ("seek", r"run\.seek"), ("pasue", "pause")]
)
def test_a_misspelt_attribute_of_a_group_says_what_to_write(name, hint):
    with pytest.raises(AttributeError, match=hint):
        getattr(World().spawn(), name)


@pytest.mark.parametrize("path", [Polyline, Spline, Bezier, MoveTo])
def test_waypoints_by_member_say_what_to_write(path):
    waypoints = np.random.default_rng(0).uniform(0, 99, (5, 3, 2))
    with pytest.raises(ValueError, match=r"swapaxes\(0, 1\)"):
        started(path(1, waypoints), 5)
    assert_near(place(played(Spline(1, waypoints.swapaxes(0, 1)), 1, n=5)), waypoints[:, -1] @ [1, 1j])


def test_enums_of_one_name_are_different_tags():
    first, second = (enum.Enum("Event", "HIT") for _ in range(2))
    world, _, _ = started(Wait(0.5) + Emit(first.HIT))
    world.step(1)
    assert (len(world.emitted(first.HIT)), len(world.emitted(second.HIT))) == (1, 0)


def test_an_empty_list_gives_a_point_or_a_colour_to_each_of_nobody():
    nobody = written(0, position=[], velocity=[], color=[])
    nobody.add("acceleration", [])
    nobody.do(MoveTo(1, []) | TintTo(1, []))
    assert World().spawn(0, position=[]).position.shape == (0, 2)
    with pytest.raises(ValueError, match="velocity has 0 values, but the group has 2"):
        written(2, velocity=[])
