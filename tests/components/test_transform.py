import copy
import pickle

import arcade
import esper
import numpy as np
import pygame
import pytest
from esper_fixtures import mover, transform_of

from shoal import Action, Call, Circle, FadeOut, MoveBy, Prefab, Remove, RotateBy, ScaleTo, Transform, Tween, Wait

LOOKS = {
    "angle": 30,
    "scale_x": 2,
    "scale_y": 3,
    "alpha": 128,
    "color": (1, 2, 3),
    "visible": False,
    "forward": 90,
}


def looks(transform):
    return {name: getattr(transform, name) for name in LOOKS}


def test_values_are_the_same_before_during_and_after_the_entity(motion):
    transform = Transform(0.1, 0.2, **LOOKS)
    assert (transform.position, looks(transform)) == ((0.1, 0.2), LOOKS)
    entity = esper.create_entity(transform)
    esper.process(1)
    group = motion.group(entity)
    assert (group.x[0], group.alpha[0], group.color.tolist(), group.visible[0]) == (
        0.1,
        128,
        [[1, 2, 3]],
        False,
    )
    assert (transform.position, looks(transform)) == ((0.1, 0.2), LOOKS)
    esper.delete_entity(entity)
    esper.process(1)
    assert (transform.position, looks(transform)) == ((0.1, 0.2), LOOKS)


@pytest.mark.parametrize("stage", ["loose", "new", "live", "gone"])
def test_every_column_can_be_written(motion, stage):
    transform = Transform()
    if stage != "loose":
        entity = esper.create_entity(transform)
    if stage in ("live", "gone"):
        esper.process(0)
    if stage == "gone":
        esper.delete_entity(entity)
        esper.process(0)
        bystander = mover(None, 7, 8)
    for name, value in LOOKS.items():
        setattr(transform, name, value)
    transform.x, transform.y = 5, np.float32(6)
    transform.x += 0.5
    esper.process(0)
    assert (transform.position, looks(transform)) == ((5.5, 6), LOOKS)
    transform.alpha, transform.scale = 999, 4
    assert (transform.alpha, transform.scale_x, transform.scale_y) == (255, 4, 4)
    if stage == "gone":
        assert transform_of(bystander).position == (7, 8)


def test_it_reads_what_its_group_reads(motion):
    entity = mover(Circle(3, center=(150, 0), face=True) | ScaleTo(2, 0), 1e6 + 0.1, 0.3)
    for dt in 0, 0.37, 1.1, 5:
        esper.process(dt)
        transform, group = transform_of(entity), motion.group(entity)
        for name in "x", "y", "angle", "scale":
            assert getattr(transform, name) == getattr(group, name)[0]


def test_a_write_shifts_a_running_motion(motion):
    entity = mover(MoveBy(1, (100, 0)))
    esper.process(0.5)
    transform_of(entity).x += 7.0
    esper.process(0.5)
    assert transform_of(entity).x == 107


def test_a_late_join_shows_before_the_first_frame(motion):
    entity = esper.create_entity(Transform(), Action(MoveBy(1, (0, 100), face=True), elapsed=0.25))
    assert (transform_of(entity).y, transform_of(entity).angle) == pytest.approx((25, -90))


def test_remove_leaves_the_values_of_its_moment(motion):
    ending = MoveBy(1, (10, 20)) | RotateBy(2, 90) | FadeOut(4)
    transform = transform_of(mover(ending | Wait(1) + Remove()))
    mover(Wait(2) + Call(lambda _: [mover(None, 5, 5) for _ in range(3)]))
    esper.process(3)
    assert (*transform.position, transform.angle, transform.alpha) == pytest.approx((10, 20, 45, 191.25))
    assert transform.visible
    with pytest.raises(LookupError, match="living entity"):
        _ = transform.group


def test_remove_leaves_the_last_heading(motion):
    transform = transform_of(mover(MoveBy(1, (0, 10), face=True) + Remove()))
    esper.process(0.5)
    esper.process(1)
    assert transform.angle == pytest.approx(-90)


def test_added_columns_are_items(motion):
    motion.world.add_column("heat", 1)
    transform = Transform(columns={"heat": 10})
    esper.create_entity(transform, Action(Tween(1, "heat", to=20)))
    other = transform_of(mover())
    esper.process(0.5)
    other["heat"] += 1
    assert (transform["heat"], other["heat"]) == (15, 2)
    with pytest.raises(ValueError, match="heat"):
        transform["haet"]


def test_columns_may_name_built_in_ones():
    assert repr(Transform(columns={"x": 3, "scale": 2, "visible": 0})) == "Transform(3, 0, scale=2, visible=False)"


def test_an_unknown_column_is_reported_and_the_frame_goes_on(motion):
    entity = esper.create_entity(Transform(1, 2, columns={"heat": 3}), Action(MoveBy(1, (1, 0))))
    with pytest.raises(ValueError, match="heat"):
        esper.process(1)
    assert transform_of(entity).position == (2, 2)
    esper.process(1)


@pytest.mark.parametrize("value", [float("nan"), float("inf"), "3", None, [1, 2]])
def test_bad_values_are_refused_by_name(motion, value):
    with pytest.raises((TypeError, ValueError), match=r"^y "):
        Transform(0, value)
    transform = transform_of(mover(None, 4, 5))
    esper.process(0)
    for name in "x", "alpha", "color", "visible", "scale":
        with pytest.raises((TypeError, ValueError), match=name):
            setattr(transform, name, value)
    with pytest.raises(AttributeError):
        transform.angel = 3
    assert repr(transform) == "Transform(4, 5)"


def test_repr_is_the_call_that_makes_it():
    assert repr(Transform(1.5, 2, scale=2, alpha=9)) == "Transform(1.5, 2, scale=2, alpha=9)"
    assert repr(Transform(color=(1, 2, 3, 4), visible=False, columns={"a": 1})) == (
        "Transform(0, 0, color=(1, 2, 3), visible=False, columns={'a': 1.0})"
    )


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))])
def test_a_copy_holds_the_values_and_no_row(motion, copier):
    transform = transform_of(mover(MoveBy(1, (10, 0))))
    esper.process(0.5)
    twin = copier(transform)
    esper.create_entity(twin)
    esper.process(0.5)
    assert (transform.x, twin.x, len(motion.world)) == (10, 5, 2)


@pytest.mark.parametrize("name", ["x", "y", "angle"])
@pytest.mark.parametrize("bad", [np.float16("inf"), np.float32("nan"), np.ma.array([3.0], mask=[1]), np.ones(2)])
def test_a_live_transform_refuses_what_only_compares_like_a_number(motion, name, bad):
    transform = transform_of(mover())
    esper.process(0)
    with pytest.raises((TypeError, ValueError), match=f"{name} must be"):
        setattr(transform, name, bad)
    assert transform[name] == 0


@pytest.mark.parametrize(
    "orange", [arcade.color.ORANGE, pygame.Color(255, 165, 0, 7), (255, 165, 0, 7), "#ffa500", (999, 165, -1)]
)
def test_every_form_of_a_colour_is_taken_and_leaves_alpha_alone(motion, orange):
    kind = type("Fish", (Prefab,), {"columns": {"color": orange}})
    written = transform_of(mover())
    esper.process(0)
    written.color = orange
    for transform in Transform(color=orange), written, *(fish.transform for fish in motion.spawn(kind, 4)):
        assert (transform.color, transform.alpha) == ((255, 165, 0), 255)


def test_vectors_and_arrays_of_one_serve_as_points_and_numbers(motion):
    leader = motion.world.spawn(x=3, y=4)
    transform = Transform(leader.x, leader.y, scale=pygame.Vector2(2, 3))
    assert repr(transform) == "Transform(3, 4, scale_x=2, scale_y=3)"
    transform.position = pygame.Vector2(5, 6)
    assert transform.position == (5, 6)
