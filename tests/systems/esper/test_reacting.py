"""Reactive motions, ticks, hits and fired entities under esper."""

import pickle
from dataclasses import dataclass

import arcade
import esper
import numpy as np
import pytest
from esper_fixtures import mover, transform_of

from shoal import (
    Action,
    Call,
    Chase,
    Emit,
    Fire,
    MotionSystem,
    MoveBy,
    Prefab,
    Remove,
    SpriteSync,
    SpriteSystem,
    Touching,
    Transform,
    Wait,
    World,
)


@dataclass
class Health:
    points: int


@dataclass
class Position:
    x: float
    y: float


def test_a_transform_made_in_the_same_frame_is_a_target(motion):
    esper.create_entity(prey := Transform(30, 40))
    hunter = mover(Chase(prey, 100))
    esper.process(1)
    assert transform_of(hunter).position == pytest.approx((30, 40))


def test_transforms_that_are_on_no_entity_yet_can_chase_each_other(motion):
    left, right = Transform(-50, 0), Transform(0, 0, angle=180)
    actions = Action(Chase(right, 10)), Action(Chase(left, 10))
    right.x = 50
    entities = [esper.create_entity(*pair) for pair in zip((left, right), actions, strict=True)]
    esper.process(1)
    assert motion.group(entities).x == pytest.approx([-40, 40]) and len(motion.world) == 2


def test_a_target_that_is_never_given_an_entity_leaves_no_ghost(motion):
    Chase(transform := Transform(5, 5), 10)
    esper.process(0)
    assert len(motion.world) == 0
    esper.create_entity(transform)
    assert transform.group.position.tolist() == [[5, 5]]


def test_a_target_needs_a_system(fresh_esper):
    with pytest.raises(LookupError, match="MotionSystem"):
        Chase(Transform(), 10)


def test_a_chase_flies_straight_on_past_a_target_that_is_gone(motion):
    entity = esper.create_entity(prey := Transform(0, 50))
    esper.create_entity(gone := Transform(0, 50))
    gone.group.remove()
    esper.delete_entity(entity)
    hunters = [mover(Chase(target, 10)) for target in (prey, gone)]
    esper.process(1)
    assert motion.group(hunters).position == pytest.approx(np.array([[10, 0], [10, 0]]))


def test_a_list_of_transforms_or_instances_gives_each_its_target(motion):
    prey = motion.spawn(Prefab, 3, x=[10, 20, 30])
    hunters = motion.world.spawn(3)
    hunters.do(Chase([prey[2], prey[0].transform, prey[1]], 100))
    esper.process(1)
    assert hunters.x == pytest.approx([30, 10, 20])


def test_a_reactive_prefab_is_spawned_many_times_and_its_world_pickles(motion):
    class Missile(Prefab):
        motion = Chase("ship", 100) + Emit("hit") + Remove()

    ship = esper.create_entity(Transform(100, 0, tags="ship"))
    missiles = [*motion.spawn(Missile, 3, x=[10, 20, 30]), *motion.spawn(Missile, x=40), *motion.spawn(Missile, x=50)]
    esper.process(0.1)
    twin = pickle.loads(pickle.dumps(motion.world))
    esper.process(1)
    twin.step(1)
    hits = motion.emitted("hit")
    assert hits.ids.tolist() == [missile.entity for missile in reversed(missiles)]
    assert motion.entity_ids(hits.other).tolist() == [ship] * 5
    assert twin.emitted("hit").time.tolist() == hits.time.tolist()
    assert list(esper.get_entities()) == [ship]


@pytest.mark.parametrize("listed", [lambda near, far: near, lambda near, far: [far, near]])
def test_transforms_can_be_touched(motion, listed):
    near, far = Transform(50, 0, radius=5), Transform(90, 0, radius=5)
    entities = [esper.create_entity(transform) for transform in (near, far)]
    flight = MoveBy(1, (100, 0)).until(Touching(listed(near, far))) + Emit("hit") + Remove()
    mover(Fire(1, flight))
    shot = mover(flight)
    esper.process(1)
    hits = motion.emitted("hit")
    assert (hits.ids.tolist(), motion.entity_ids(hits.other).tolist()) == ([shot, 0], [entities[0]] * 2)
    assert hits.x == pytest.approx([45, 45], abs=1e-3)


def test_an_esper_entity_is_told_which_fired_entity_it_touched(motion):
    fish = esper.create_entity(Transform(50, 0, radius=5), Action(Wait(9).until(Touching("shots")) + Emit("hurt")))
    mover(Fire(1, velocity=(100, 0), tags="shots"))
    esper.process(1)
    hurt = motion.emitted("hurt")
    assert (hurt.ids.tolist(), hurt.other) == ([fish], motion.world.tagged("shots"))
    assert motion.adopt(hurt.other) == motion.entity_ids(hurt.other).tolist()


def test_both_sides_of_a_list_of_hits_stay_in_step(motion):
    fish = motion.create_entities(2, x=[0, 100], radius=5, tags="fish")
    wild = motion.world.spawn(x=100, radius=1, tags="shots")
    tame = esper.create_entity(Transform(radius=1, tags="shots"))
    motion.sync()
    shots, struck = motion.world.tagged("shots").touching("fish")
    (shots - wild).remove()
    assert (motion.entity_ids(shots).tolist(), motion.entity_ids(struck).tolist()) == ([0, tame], fish[::-1])


def test_a_query_is_read_and_written_in_bulk(motion):
    sick = [mover(None, x, 0, Health(x)) for x in range(4)]
    healthy = mover()
    esper.create_entity(Health(9))
    motion.query(Health).x += 10
    assert motion.group([*sick, healthy]).x.tolist() == [10, 11, 12, 13, 0]
    esper.delete_entity(sick[0])
    assert motion.entities(motion.query(Health)) == sick[1:]
    esper.remove_component(sick[1], Health)
    esper.add_component(healthy, Health(5))
    assert motion.entities(motion.query(Health, Action)) == [*sick[2:], healthy]
    esper.process(0)
    found = esper.get_components(Transform, Health)
    motion.group(found).y = [health.points for _, (_, health) in found]
    assert motion.query().y.tolist() == [0, 2, 3, 5]


def test_a_call_in_a_fired_motion_gets_a_group_that_the_system_and_esper_take(motion):
    heard = []
    shot = Wait(0.5) + Call(lambda shot: heard.append(motion.group(shot).x[0])) + Call(esper.delete_entity)
    gun = mover(Fire(2, shot, velocity=(10, 0)))
    esper.process(1)
    esper.process(1)
    assert (heard, motion.entities(motion.world.everyone), len(motion.world)) == ([5, 5], [gun], 1)


def test_adopting_fired_entities(motion):
    heard = []
    mover((Fire(2, Wait(1.5) + Call(heard.append) + Remove(), velocity=(10, 0), tags="shots") + Wait(1)).forever())
    esper.process(0.5)
    first = motion.adopt("shots", Health(1))
    assert motion.adopt("shots", Health(1)) == [] and len(esper.get_component(Health)) == 2
    esper.process(0.75)
    second = motion.adopt("shots")
    assert motion.group(first + second).x.tolist() == [12.5, 12.5, 2.5, 2.5]
    esper.process(0.5)
    assert heard == first and not any(map(esper.entity_exists, first))


def test_a_fired_entity_becomes_a_prefabs_instance_at_birth(motion):
    drawn, heard = arcade.SpriteList(lazy=True), []
    esper.add_processor(SpriteSystem(motion))

    class Shot(Prefab):
        tags, columns = "shots", {"radius": 3}
        motion = Wait(1) + Prefab.call("burst") + Remove()

        @staticmethod
        def factory():
            return arcade.SpriteSolidColor(2, 2)

        def on_spawn(self):
            drawn.append(self.native)

        def burst(self):
            heard.append((self.transform.x, self.transform.radius, self.transform.tags))

    mover(Wait(0.25) + Fire(1, Call(lambda shot: motion.adopt(shot, Shot)), velocity=(100, 0)), 5, 0)
    esper.process(1)
    assert drawn[0].center_x == 80
    esper.process(1)
    assert (heard, len(drawn)) == ([(105, 3, {"shots"})], 0)


def test_sprite_sync_adopts_fired_entities():
    world, drawn = World(), arcade.SpriteList(lazy=True)
    sync = SpriteSync(world)
    gun = sync.add(arcade.SpriteSolidColor(2, 2, center_x=5), tags="guns", velocity=(0, 1))
    gun.do((Fire(1, Wait(1.25) + Remove(), velocity=(10, 0), tags="shots") + Wait(1)).forever())
    for expected in [(12.5, 0)], [(10, 1)]:
        world.step(0.75)
        drawn.extend(sync.adopt("shots", lambda: arcade.SpriteSolidColor(2, 2)))
        sync.update()
        assert [sprite.center_y for sprite in drawn] == [y for _, y in expected]
    assert drawn[0].center_x == 10


def test_a_row_that_a_fire_takes_in_the_same_step_does_not_disturb_its_last_owner(fresh_esper):
    motion = MotionSystem(World(tick=0.1))
    esper.add_processor(motion)
    esper.add_processor(SpriteSystem(motion))
    sprite, removed = arcade.SpriteSolidColor(2, 2), []
    motion.world.on_removed(lambda passes: removed.extend(motion.entity_ids(passes.group)))
    dying = Transform(radius=7, tags="fish")
    entity = esper.create_entity(dying, sprite, Action(Chase((20, 0), 100) + Remove()))
    row = dying.group.rows[0]
    mover(Chase((0, 999), 1) | Wait(0.5) + Fire(1, x=300, radius=1, tags="shots"))
    esper.process(1)
    assert motion.world.tagged("shots").rows.tolist() == [row]
    assert (dying.x, dying.radius, dying.tags, sprite.center_x, removed) == (20, 7, {"fish"}, 20, [entity])
    assert motion.entities(motion.world.tagged("shots")) == []


def test_a_follower_that_inherits_life_loses_its_entity_and_runs_its_hook(motion):
    gone = []

    class Halo(Prefab):
        def on_remove(self):
            gone.append(self.transform.x)

    (halo,) = motion.spawn(Halo, x=1)
    leader = motion.world.spawn()
    halo.transform.group.follow(leader, inherit="life")
    leader.do(MoveBy(1, (10, 0)) + Remove())
    esper.process(2)
    assert (gone, list(esper.get_entities())) == ([11], [])


@pytest.mark.parametrize("frames", [1, 7])
def test_what_the_game_does_at_a_tick_or_an_end_begins_then(fresh_esper, frames):
    motion = MotionSystem(World(tick=0.25))
    esper.add_processor(motion)
    motion.drive(Position)
    position, seen, made = Position(0, 0), [], []
    esper.create_entity(position, Action(MoveBy(4, (16, 0))))

    def make(*_):
        made.append(mover(MoveBy(4, (400, 0))))

    def shift(_):
        seen.append(position.x)
        position.x += 10

    motion.world.on_tick(make)
    motion.world.on_tick(shift)
    motion.world.spawn().do(Wait(0.6)).on_done(make)
    for _ in range(frames):
        esper.process(0.9 / frames)
    assert motion.group(made).x == pytest.approx([65, 40, 30, 15])
    assert seen == pytest.approx([1, 12, 23])


def test_tweens_bindings_and_timers_are_no_esper_entities(motion):
    label, made = Position(0, 0), []
    motion.world.tween(label, 1, x=10)
    bound = motion.world.bind(Position(0, 0))
    motion.world.after(0.25, lambda: made.append(mover(MoveBy(1, (100, 0)))))
    assert motion.adopt(bound) == motion.entities(bound) == []
    with pytest.raises(ValueError, match="only drives an object"):
        motion.create_entities(bound)
    esper.process(0.5)
    assert (label.x, motion.query().x.tolist(), list(esper.get_entities())) == (5, [25], made)
