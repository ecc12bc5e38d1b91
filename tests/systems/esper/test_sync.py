import gc
import weakref
from types import SimpleNamespace

import arcade
import esper
import pytest
from esper_fixtures import action_of, mover, transform_of

from shoal import Action, Call, MotionSystem, MoveBy, Prefab, Remove, SpriteSystem, Wait

RIGHT = MoveBy(1, (100, 0)).forever()
farewells = []


class Fish(Prefab):
    motion = RIGHT


class Mourned(Fish):
    def on_remove(self):
        farewells.append(self.transform.x)


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


def level(*prefabs):
    """Play a level with a bit of everything, and leave it. Gives a weak reference to its world."""
    esper.switch_world("level")
    esper.add_processor(motion := MotionSystem())
    esper.add_processor(SpriteSystem(motion))
    motion.drive(SimpleNamespace)
    esper.create_entity(SimpleNamespace(x=0, y=0), arcade.SpriteSolidColor(2, 2), Action(RIGHT))
    mover(Wait(0.1) + Call(print) + Remove())
    entity = mover(RIGHT)
    action_of(entity).run.speed = 2
    for prefab in prefabs:
        motion.spawn(prefab)
    motion.world.snapshot()
    action_of(motion.clone(entity)).do(RIGHT)
    esper.process(0.5)
    esper.switch_world("test")
    return weakref.ref(motion.world)


def test_delete_world_frees_the_world_at_once(fresh_esper, no_collector):
    world = level(Fish)
    assert world() is not None
    esper.delete_world("level")
    assert world() is None


def test_instances_with_a_remove_hook_are_kept_only_until_it_has_run(motion, no_collector):
    world = level(Mourned)
    esper.delete_world("level")
    farewells.clear()
    esper.process(0)
    assert (farewells, world()) == ([50], None)


def test_components_of_a_deleted_world_can_join_another(motion):
    esper.switch_world("level")
    esper.add_processor(MotionSystem())
    components = esper.components_for_entity(mover(RIGHT))
    esper.process(0.5)
    esper.switch_world("test")
    esper.delete_world("level")
    entity = esper.create_entity(*components)
    action_of(entity).do(RIGHT)
    esper.process(0.25)
    assert (transform_of(entity).x, len(motion.world)) == (75, 1)


def test_a_world_that_outlives_its_esper_world_calls_only_its_own_entities(fresh_esper):
    esper.switch_world("level")
    esper.add_processor(MotionSystem())
    world, calls = esper.get_processor(MotionSystem).world, []
    mover(Wait(1) + Call(calls.append))
    (own := world.spawn()).do(Wait(1) + Call(calls.append))
    esper.process(0)
    esper.switch_world("test")
    esper.delete_world("level")
    world.step(2)
    assert [call.ids.tolist() for call in calls] == [own.ids.tolist()]
