import pickle

import esper
import pytest
from esper_fixtures import action_of, mover, transform_of

from shoal import Call, MotionSystem, MoveBy, Remove, Transform, Wait
from shoal.systems.esper.entity_map import EntityMap

RIGHT = MoveBy(1, (100, 0)).forever()


def test_a_frame_goes_over_only_the_entities_that_changed(motion, monkeypatch):
    entities, seen, bind = motion.create_entities(2000), [], EntityMap.bind
    monkeypatch.setattr(EntityMap, "bind", lambda self, tables: (seen.extend(tables), bind(self, tables)))
    held, spare = esper.components_for_entity(entities[700]), Transform()
    esper.delete_entity(entities[700])
    esper.add_component(entities[900], Transform(1, 2))
    new = mover(RIGHT)
    for _ in range(3):
        esper.process(0)
    assert seen == [entities[700], entities[900], new]
    assert (held[0].x, spare.x, len(motion.world)) == (0, 0, 2000)


def test_swapped_actions_stop_both_entities_by_the_next_frame(motion):
    motion.create_entities(2000)
    first, second = mover(RIGHT), mover(RIGHT)
    esper.process(0.5)
    one, other = action_of(first), action_of(second)
    esper.add_component(first, other)
    esper.add_component(second, one)
    one.do(MoveBy(1, (0, 10)))
    esper.process(1)
    assert [transform_of(entity).position for entity in (first, second)] == [(50, 0), (50, 10)]


def test_changes_are_still_heard_after_the_last_transform_has_gone(motion):
    for x in 1, 2:
        entity = mover(None, x)
        esper.process(0)
        assert motion.world.everyone.x.tolist() == [x]
        esper.delete_entity(entity, immediate=True)
    assert esper.get_component(Transform) == []


@pytest.mark.parametrize("removal", ["motion", "group", "callback"])
@pytest.mark.parametrize("frames_later", [0, 2])
def test_deleting_an_entity_that_was_removed_is_harmless(motion, removal, frames_later):
    motions = {"motion": Remove(), "group": None, "callback": Call(lambda e: motion.group(e).remove())}
    victim, other = mover(motions[removal]), mover(RIGHT)
    esper.process(0)
    motion.group(victim).remove()
    for _ in range(frames_later):
        esper.process(0)
    esper.delete_entity(victim)
    esper.process(0.5)
    esper.process(0.5)
    assert (list(esper.get_entities()), transform_of(other).x) == ([other], 100)


def test_a_later_processor_may_delete_what_remove_took_in_that_frame(motion):
    class Reaper(esper.Processor):
        def process(self, dt):
            while hits:
                esper.delete_entity(hits.pop())

    hits = [mover(Wait(0.5) + Remove())]
    esper.add_processor(Reaper(), priority=-1)
    esper.process(1)
    esper.process(1)
    assert (list(esper.get_entities()), len(motion.world)) == ([], 0)


def test_a_new_system_starts_the_motions_of_entities_that_are_used_before_its_first_frame(motion):
    esper.process(0)
    esper.clear_database()
    esper.remove_processor(MotionSystem)
    esper.add_processor(MotionSystem())
    transform = transform_of(mover(RIGHT))
    assert transform.x == 0
    esper.process(0.5)
    assert transform.x == 50


def test_espers_tables_still_pickle_as_plain_sets(motion):
    entity = mover()
    esper.process(0)
    owners = pickle.loads(pickle.dumps(esper._components[Transform]))
    assert (type(owners), owners) == (set, {entity})


@pytest.mark.parametrize("version", ["2.5", "3.2"])
def test_an_esper_that_is_too_old_is_named(monkeypatch, version):
    monkeypatch.delattr(esper, "current_world")
    if version == "3.2":
        monkeypatch.setattr(esper, "current_world", property(), raising=False)
    monkeypatch.setattr(esper, "version", version)
    with pytest.raises(ImportError, match=rf"needs esper 3\.3 or newer, and this is {version}"):
        MotionSystem()
