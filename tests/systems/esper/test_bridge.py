import copy
import gc
import pickle
from dataclasses import dataclass

import esper
import pytest
from esper_fixtures import action_of, mover, transform_of

from shoal import Call, Circle, MotionSystem, MoveBy, Prefab, Remove, Run, Wait

SWIM = Circle(3, center=(150, 0), face=True).forever()


@dataclass
class Health:
    points: int


def play(motion, entities):
    frames = []
    for dt in 0.1, 0.37, 1 / 60, 2:
        esper.process(dt)
        group = motion.group(entities)
        frames.append((group.x.tobytes(), group.y.tobytes(), group.angle.tobytes()))
    return frames


def test_a_snapshot_before_the_first_frame_replays_bit_for_bit(motion):
    calls = []
    entities = [mover(SWIM | (Wait(0.3) + Call(calls.append)).forever(), x, 0) for x in range(5)]
    snapshot = motion.world.snapshot()
    first, first_calls = play(motion, entities), list(calls)
    calls.clear()
    motion.world.restore(snapshot)
    assert transform_of(entities[3]).position == (3, 0)
    assert (play(motion, entities), calls) == (first, first_calls)
    assert len(calls) == 40


def test_restore_deletes_newer_entities_and_leaves_components_alone(motion):
    old = mover(SWIM, 0, 0, Health(3))
    snapshot = motion.world.snapshot()
    esper.component_for_entity(old, Health).points = 1
    held = transform_of(mover(MoveBy(1, (10, 0))))
    esper.process(0.5)
    mover()
    motion.world.restore(snapshot)
    assert (list(esper.get_entities()), held.x, len(motion.world)) == ([old], 5, 1)
    assert esper.component_for_entity(old, Health).points == 1


@pytest.mark.parametrize("through_esper", [True, False])
def test_a_row_whose_entity_stays_deleted_is_removed_again(motion, through_esper):
    calls, outsider = [], motion.world.spawn()
    entity = mover(Wait(1) + Call(calls.append))
    snapshot = motion.world.snapshot()
    esper.delete_entity(entity)
    outsider.remove()
    esper.process(0)
    motion.world.restore(snapshot)
    (esper.process if through_esper else motion.world.step)(2)
    assert (calls, motion.world.everyone.ids.tolist()) == ([], outsider.ids.tolist())


def test_components_put_back_find_their_row_and_its_motions(motion):
    calls, entity = [], mover(MoveBy(1, (100, 0)) + Call(lambda e: calls.append(e)) + Remove())
    esper.process(0.25)
    snapshot, saved = motion.world.snapshot(), esper.components_for_entity(entity)
    esper.process(1)
    motion.world.restore(snapshot)
    revived = esper.create_entity(*saved)
    esper.process(0.25)
    assert (transform_of(revived).x, action_of(revived).run.time[0], len(motion.world)) == (50, 0.5, 1)
    esper.process(1)
    assert (calls, list(esper.get_entities())) == ([entity, revived], [])


def test_a_pickled_world_runs_without_esper(motion):
    entities = [mover(SWIM), mover(Wait(1) + Remove())]
    copy = pickle.loads(pickle.dumps(motion.world))
    copy.step(1.5)
    assert (len(copy), list(esper.get_entities())) == (1, entities)
    esper.process(1.5)
    assert copy.everyone.x.tolist() == [transform_of(entities[0]).x] == pytest.approx([300])


def test_a_pickled_world_passes_over_prefab_methods(motion):
    class Fish(Prefab):
        motion = Wait(1) + Prefab.call("escape") + MoveBy(1, (100, 0))

    motion.spawn(Fish)
    copy = pickle.loads(pickle.dumps(motion.world))
    copy.step(2)
    assert copy.everyone.x.tolist() == [100]


def test_a_pickled_worlds_entities_are_no_strays_to_a_new_system(motion):
    mover(SWIM)
    copy = pickle.loads(pickle.dumps(motion.world))
    system = MotionSystem(copy)
    copy.restore(copy.snapshot())
    system.process(0)
    assert len(copy) == 1


def test_a_system_says_what_to_pickle_instead(motion):
    with pytest.raises(TypeError, match="pickle its `world`"):
        pickle.dumps(motion)


def test_an_action_goes_back_and_forward_with_snapshots(motion):
    first, second, third = MoveBy(4, (400, 0)), MoveBy(4, (0, 40)), Wait(0.5)
    entity = mover(first)
    action, snapshots = action_of(entity), {}
    for latest, following in (first, second), (second, third), (third, SWIM):
        esper.process(1)
        snapshots[latest] = motion.world.snapshot()
        action.do(following)
    for latest in second, first, third, first:
        motion.world.restore(snapshots[latest])
        assert (action.motion, action.done) == (latest, latest is third)
    action.run.stop()
    esper.process(1)
    assert transform_of(entity).x == 100


def test_an_action_that_is_brought_back_has_the_run_it_had(motion):
    entity = mover(SWIM)
    esper.process(1)
    snapshot, parts, action = motion.world.snapshot(), esper.components_for_entity(entity), action_of(entity)
    action.do(Wait(0.5) + Remove())
    esper.process(1)
    motion.world.restore(snapshot)
    esper.create_entity(*parts)
    esper.process(1)
    assert (action.motion, action.run.time[0]) == (SWIM, 2)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda snapshot: pickle.loads(pickle.dumps(snapshot))])
def test_a_pickled_snapshot_takes_an_actions_run_back(motion, duplicate):
    entity = mover(Wait(9))
    action, before = action_of(entity), duplicate(motion.world.snapshot())
    action.do(MoveBy(4, (400, 0)))
    esper.process(1)
    during = duplicate(motion.world.snapshot())
    action.do(Wait(0.5))
    esper.process(1)
    motion.world.restore(during)
    assert (repr(action.motion), action.run.time[0]) == ("MoveBy(4, (400, 0))", 1)
    action.run.stop()
    esper.process(1)
    assert transform_of(entity).x == 100
    motion.world.restore(before)
    assert (repr(action.motion), action.run.time[0]) == ("Wait(9)", 0)


def test_rollback_keeps_no_more_handles_than_there_are_actions(motion):
    actions = [action_of(mover()) for _ in range(20)]
    nudge = MoveBy(0.05, (1, 0))
    for frame in range(200):
        if frame % 10 == 3:
            snapshot = motion.world.snapshot()
        for action in actions:
            action.do(nudge)
        esper.process(1 / 60)
        if frame % 10 == 9:
            motion.world.restore(snapshot)
    handles = [run for run in gc.get_objects() if type(run) is Run and run.group.world is motion.world]
    assert len(actions) <= len(handles) <= 2 * len(actions)
