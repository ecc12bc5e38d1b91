"""Transforms, actions and prefabs with tags, free motion, shapes and named runs."""

import copy
import io
import math
import pickle

import esper
import numpy as np
import pytest
from esper_fixtures import action_of, mover, transform_of

from shoal import Action, Aim, Call, Chase, MoveBy, Prefab, Remove, Transform, Wait

EVERYTHING = {
    **{"velocity": (3, 4), "acceleration": (0, -2), "drag": 0.5, "radius": 6, "length": 20},
    **{"flip_x": True, "flip_y": True, "tags": {"fish", "red"}, "clock": "sea"},
}


def values_of(transform):
    return {name: getattr(transform, name) for name in EVERYTHING}


def test_a_transform_has_its_values_before_during_and_after_its_life(motion):
    transform = Transform(position=(1, 2), **EVERYTHING)
    assert values_of(transform) == EVERYTHING
    entity = esper.create_entity(transform)
    group = motion.group(entity)
    assert values_of(transform) == EVERYTHING and motion.world.tagged("red") == group
    assert (group.position.tolist(), group.velocity.tolist(), group.radius[0]) == ([[1, 2]], [[3, 4]], 6)
    for twin in copy.copy(transform), pickle.loads(pickle.dumps(transform)), eval(repr(transform)):
        assert values_of(twin) == EVERYTHING
    esper.delete_entity(entity)
    motion.sync()
    assert values_of(transform) == EVERYTHING and not motion.world.tagged("red")


def test_a_removed_transform_keeps_its_tags_and_its_last_velocity(motion):
    transform = Transform(velocity=(8, 0), drag=1, tags="shot")
    esper.create_entity(transform, Action(Wait(1) + Remove()))
    esper.process(2)
    assert (transform.tags, transform.x) == ({"shot"}, pytest.approx(8 * (1 - 1 / math.e)))
    assert transform.velocity == pytest.approx((8 / math.e, 0))


@pytest.mark.parametrize(
    "bad",
    [{"radius": -1}, {"drag": math.nan}, {"velocity": 3}, {"tags": 3}, {"clock": 3}, {"x": 1, "position": (1, 2)}],
)
def test_a_bad_value_is_named(bad):
    with pytest.raises((TypeError, ValueError), match=list(bad)[-1]):
        Transform(**bad)


def test_free_motion_runs_on_each_transforms_own_clock(motion):
    motion.world.clock("slow").speed = 0.5
    esper.process(3)
    entities = [
        esper.create_entity(Transform(velocity=(10, 0), clock=clock), Action(MoveBy(4, (0, 40))))
        for clock in ("slow", None, "slow")
    ]
    esper.process(2)
    assert motion.group(entities).position.tolist() == [[10, 10], [20, 20], [10, 10]]
    assert transform_of(entities[1]).world_velocity == (10, 10)


def test_a_replacement_brings_its_own_tags_clock_and_velocity(motion):
    motion.world.clock("slow").speed = 0.5
    entity = esper.create_entity(Transform(velocity=(10, 0), tags="old", radius=3))
    esper.process(2)
    esper.add_component(entity, Transform(velocity=(0, 10), tags="new", clock="slow"))
    esper.process(2)
    transform = transform_of(entity)
    assert (transform.position, transform.tags, transform.radius) == ((0, 10), {"new"}, 0)
    esper.add_component(entity, Transform(velocity=(0, 10)))
    esper.process(2)
    assert (transform_of(entity).position, transform_of(entity).tags) == ((0, 20), set())


def test_a_replacements_clock_takes_over_the_running_motions(motion):
    motion.world.clock("slow").speed = 0.5
    entity = esper.create_entity(Transform(clock="slow"), Action(MoveBy(10, (100, 0))))
    action_of(entity).do(MoveBy(10, (0, 100))).pause()
    esper.process(2)
    esper.add_component(entity, Transform(10, 0))
    esper.process(2)
    assert transform_of(entity).position == pytest.approx((30, 0), abs=1e-4)


def test_tag_and_untag(motion):
    transform = Transform()
    transform.tag(["a", "b"])
    transform.untag("a")
    entity = esper.create_entity(transform)
    transform.tag("c")
    assert transform.tags == transform_of(motion.clone(entity)).tags == {"b", "c"}
    transform.untag("b")
    assert motion.entities(motion.world.tagged("b")) == [entity + 1]


def test_replacing_an_action_leaves_the_velocity_but_ends_a_chase(motion):
    coasting = esper.create_entity(Transform(velocity=(10, 0)), Action(MoveBy(9, (0, 90))))
    chasing = mover(Chase((100, 0), 10))
    esper.process(1)
    for entity in coasting, chasing:
        esper.add_component(entity, Action())
    esper.process(1)
    assert motion.group([coasting, chasing]).position == pytest.approx(np.array([[20, 10], [10, 0]]))
    action_of(coasting).stop()
    assert transform_of(coasting).velocity == (0, 0)


@pytest.mark.parametrize("is_bound", [True, False])
def test_named_runs(motion, is_bound):
    action, transform = Action(MoveBy(4, (40, 0)), name="swim"), Transform()
    if is_bound:
        esper.create_entity(transform, action)
    action.do(MoveBy(4, (400, 0)), name="swim")
    action.do(MoveBy(4, (0, 4)), name="rise")
    action.do(MoveBy(4, (0, 4000)), name="leap")
    action.pause("rise")
    action.stop("leap")
    if not is_bound:
        esper.create_entity(transform, action)
    esper.process(1)
    assert transform.position == (100, 0)
    action.resume("rise")
    action.stop("swim")
    esper.process(1)
    assert transform.position == (100, 1)


def test_on_done_before_the_motion_starts(motion):
    heard, action, cancelled = [], Action(Wait(1)), Action(Wait(1))
    action.run.on_done(lambda: heard.append("ended"))
    cancelled.run.on_done(lambda: heard.append("stopped"))
    cancelled.stop()
    esper.create_entity(Transform(), action)
    esper.process(2)
    assert heard == ["stopped", "ended"]


def test_what_a_callback_makes_flies_from_its_moment(motion):
    shot = Transform(velocity=(10, 0), tags="shot", clock="air")
    mover(Wait(0.25) + Call(lambda _: esper.create_entity(shot)))
    esper.process(1)
    assert shot.x == 7.5


class Fish(Prefab):
    tags = "fish"
    clock = "sea"
    columns = {"position": (1, 2), "velocity": (10, 0), "radius": 5}


class Shark(Fish):
    tags = ("hunter",)
    columns = {"y": 7}


def test_a_prefab_adds_tags_to_its_bases_and_swims_on_its_clock(motion):
    motion.world.clock("sea").speed = 0.5
    (shark,) = motion.spawn(Shark, tags="boss")
    esper.process(1)
    assert (shark.transform.tags, shark.transform.position) == ({"fish", "hunter", "boss"}, (6, 7))


def test_a_prefab_with_no_free_motion_keeps_later_motions_off_its_clock(motion):
    class Crab(Prefab):
        clock = "sea"

    motion.world.clock("sea").speed = 0
    crabs = motion.spawn(Crab) + motion.spawn(Crab, clock="sea")
    motion.group(crabs).do(MoveBy(1, (10, 0)))
    esper.process(1)
    assert motion.group(crabs).x.tolist() == [10, 0]


@pytest.mark.parametrize(
    "end",
    [
        esper.delete_entity,
        lambda leader: esper.delete_entity(leader, immediate=True),
        lambda leader: esper.remove_component(leader, Transform),
    ],
)
def test_followers_that_share_a_life_go_when_esper_ends_their_leader(motion, end):
    gone = []

    class Bar(Prefab):
        def on_remove(self):
            gone.append(self)

    ship, (bar, label) = esper.create_entity(Transform()), motion.spawn(Bar, 2, x=7)
    bar.transform.group.follow(motion.group(ship), inherit="life")
    label.transform.group.follow(bar.transform.group, inherit="life")
    bar.action.do(Wait(1))
    esper.add_component(label.entity, Transform(7, 3))
    end(ship)
    esper.process(0)
    assert set(gone) == {bar, label}
    assert not esper.get_component(Transform) and not len(motion.world)
    assert bar.transform.x == 7


def test_an_adopted_prefabs_velocity_runs_on_its_clock(motion):
    class Shot(Prefab):
        clock = "game"
        columns = {"velocity": (10, 0)}

    (shot,) = motion.adopt(motion.world.spawn(), Shot)
    motion.world.clock("game").speed = 0.5
    esper.process(1)
    assert shot.transform.x == 5


@pytest.mark.parametrize("end", [esper.delete_entity, lambda entity: esper.add_component(entity, Action())])
def test_an_on_done_that_a_change_in_esper_sets_off_can_use_what_it_makes(motion, end):
    action, spark = Action(Wait(5)), Transform()
    entity = esper.create_entity(Transform(), action)
    esper.process(1)
    action.run.on_done(lambda: motion.group(esper.create_entity(spark)).do(MoveBy(1, (10, 0))))
    end(entity)
    esper.process(0.5)
    assert spark.x == 5


def test_a_pause_goes_with_the_action_that_made_it(motion):
    transform, action = Transform(velocity=(10, 0)), Action()
    entity = esper.create_entity(transform, action)
    action.pause()
    esper.process(1)
    esper.remove_component(entity, Action)
    esper.process(1)
    assert transform.x == 10


def test_a_prefabs_later_velocity_is_on_its_clock_through_pauses_chases_clones_and_loads(motion):
    class Crab(Prefab):
        clock = "sea"

    motion.world.clock("sea").speed = 0.5
    (crab,) = motion.spawn(Crab)
    crab.action.do(Chase((0, 10), 100))
    esper.process(1)
    crab.transform.velocity = 10, 0
    esper.process(1)
    motion.clone(crab)
    motion.save(file := io.BytesIO(), {"Crab": Crab})
    motion.load(io.BytesIO(file.getvalue()), {"Crab": Crab})
    motion.query(Crab).pause()
    motion.query(Crab).resume()
    esper.process(1)
    assert motion.query(Crab).position.tolist() == [[10, 10]] * 2


@pytest.mark.parametrize("with_leader", [False, True])
@pytest.mark.parametrize("end", [lambda group: group.remove(), lambda group: group.do(Wait(0.5) + Remove())])
def test_a_removed_follower_keeps_the_looks_that_it_showed(motion, end, with_leader):
    leader, follower = transform_of(mover()), Transform(scale=(2, 3), alpha=100)
    esper.create_entity(follower)
    follower.group.follow(leader.group, inherit=("scale", "alpha", "visible", "life"))
    leader.scale, leader.alpha, leader.visible = 2, 51, False
    end((leader if with_leader else follower).group)
    esper.process(1)
    assert (follower.scale_x, follower.scale_y, follower.alpha, follower.visible) == (4, 6, pytest.approx(20), False)


def test_an_aim_sees_what_esper_has_just_made_and_deleted(motion):
    gun, old = mover(), esper.create_entity(Transform(0, -10, tags="foe"))
    esper.process(0)
    esper.delete_entity(old)
    esper.create_entity(Transform(0, 50, tags="foe"))
    action_of(gun).do(Aim("foe"))
    assert transform_of(gun).angle == -90
