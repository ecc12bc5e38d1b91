import copy

import esper
import numpy as np
import pytest
from esper_fixtures import action_of, mover, transform_of

from shoal import Action, Call, Circle, MotionSystem, MoveBy, MoveTo, Remove, Transform, Tween, Wait

RIGHT = MoveBy(1, (100, 0))


def test_the_designs_example(motion):
    fish = esper.create_entity(Transform(200, 300), Action(Circle(3, center=(150, 0), face=True)))
    esper.process(0.75)
    assert transform_of(fish).position == pytest.approx((350, 150))
    action_of(fish).stop()
    run = action_of(fish).do(RIGHT)
    esper.process(0.5)
    assert transform_of(fish).position == pytest.approx((400, 150))
    assert action_of(fish).run is run
    assert not action_of(fish).done


def test_an_action_may_be_empty(motion):
    action = action_of(mover())
    esper.process(1)
    assert (repr(action), action.run, action.done) == ("Action()", None, True)
    action.do(Wait(1))
    assert repr(action) == "Action(Wait(1))"


def test_runs_started_together_are_controlled_apart(motion):
    entities = [mover(RIGHT) for _ in range(3)]
    esper.process(0.25)
    action_of(entities[1]).run.pause()
    action_of(entities[2]).run.speed = 2
    esper.process(0.25)
    assert motion.group(entities).x.tolist() == [50, 25, 75]


def test_a_run_is_controlled_before_it_has_an_entity(motion):
    actions = [Action() for _ in range(4)]
    paused, fast, sought, stopped = (action.do(RIGHT) for action in actions)
    paused.pause()
    fast.speed *= 2
    sought.seek(0.5)
    stopped.stop()
    assert [run.done[0] for run in (paused, stopped)] == [False, True]
    entities = [esper.create_entity(Transform(), action) for action in actions]
    esper.process(0.25)
    assert motion.group(entities).x.tolist() == [0, 50, 75, 0]
    assert [action.done for action in actions] == [False, False, False, True]
    paused.resume()
    esper.process(0.25)
    assert (transform_of(entities[0]).x, paused.time[0]) == (25, 0.25)


def test_waiting_motions_start_in_order(motion):
    one, other = MoveTo(1, (1, 1)), MoveTo(1, (2, 2))
    actions = Action(one), Action(other)
    actions[0].do(other)
    actions[1].do(one)
    entities = [esper.create_entity(Transform(), action) for action in actions]
    esper.process(1)
    assert motion.group(entities).x.tolist() == [2, 1]


def test_stop_before_the_first_frame(motion):
    entity = mover(RIGHT)
    action_of(entity).stop()
    esper.process(0.5)
    assert (transform_of(entity).x, action_of(entity).done) == (0, True)


def test_elapsed_and_clock(motion):
    motion.world.clock("swim").speed = 0.5
    entities = [esper.create_entity(Transform(), Action(RIGHT, elapsed=t, clock="swim")) for t in (0, 0.5)]
    esper.process(0.5)
    assert motion.group(entities).x.tolist() == [25, 75]


def test_joining_after_a_remove_leaves_no_entity(motion):
    entity = esper.create_entity(Transform(), Action(RIGHT + Remove(), elapsed=2))
    survivor = mover(RIGHT)
    esper.process(0.5)
    assert (list(esper.get_entities()), transform_of(survivor).x) == ([survivor], 50)
    assert not esper.entity_exists(entity)


def test_actions_that_start_together_and_end_at_once_are_done(motion):
    ending = Remove()
    actions = [action_of(mover(ending)) for _ in range(2)]
    esper.process(0)
    assert [(action.done, len(action.run)) for action in actions] == [(True, 1)] * 2


def test_an_action_whose_entity_is_gone_touches_nothing(motion):
    calls, action = [], action_of(mover(Remove()))
    esper.process(0)
    heir = mover()
    esper.process(0)
    assert action.done
    action.do(RIGHT + Call(calls.append)).pause()
    action.stop()
    esper.process(2)
    assert (transform_of(heir).x, calls) == (0, [])


def test_motions_with_one_value_each_are_not_started_as_a_group(motion):
    single = MoveBy(np.array([1.0]), (100, 0))
    entities = [mover(single), mover(single)]
    esper.process(0.5)
    assert motion.group(entities).x.tolist() == [50, 50]


def test_a_copy_has_the_motions_that_have_not_started(motion):
    model = Action(RIGHT)
    entities = [esper.create_entity(Transform(), copy.deepcopy(model)) for _ in range(2)]
    esper.process(0.5)
    assert motion.group(entities).x.tolist() == [50, 50]


def test_bad_arguments_are_refused_where_written():
    for arguments, message in (
        ({"motion": MoveBy}, "motion must be a Motion"),
        ({"motion": MoveBy([1, 2], (1, 0))}, "has 2 values"),
        ({"motion": RIGHT, "elapsed": -1}, "elapsed"),
        ({"motion": RIGHT, "clock": 3}, "clock"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            Action(**arguments)


def test_a_motion_that_cannot_start_does_not_hold_up_others(motion):
    run = action_of(mover(Tween(1, "missing", to=1))).run
    entity = mover(RIGHT)
    with pytest.raises(ValueError, match="missing"):
        esper.process(0.5)
    esper.process(0.25)
    assert (transform_of(entity).x, run.done[0]) == (75, True)


def test_an_action_stopped_before_it_started_can_be_cloned(motion):
    action = Action(RIGHT)
    with pytest.raises(AttributeError, match="until its motion starts"):
        _ = action.run.group
    action.stop()
    assert action_of(motion.clone(esper.create_entity(Transform(), action))).done


@pytest.mark.parametrize("kind", [Transform, Action])
def test_a_subclass_is_refused(kind):
    with pytest.raises(TypeError, match="Player would never move"):
        type("Player", (kind,), {})


@pytest.mark.parametrize("has_transform", [True, False])
@pytest.mark.parametrize(
    "end",
    [
        esper.delete_entity,
        lambda entity: esper.delete_entity(entity, immediate=True),
        lambda entity: esper.remove_component(entity, Action),
        lambda entity: esper.add_component(entity, Action()),
    ],
)
def test_a_motion_that_is_lost_before_it_starts_is_done(motion, end, has_transform):
    action, heard = Action(Wait(5)), []
    action.run.on_done(lambda: heard.append("done"))
    end(esper.create_entity(action, *[Transform()] * has_transform))
    esper.process(1)
    esper.process(1)
    assert heard == ["done"] and action.done


def test_a_motion_that_changes_entity_before_it_starts_still_plays(motion):
    esper.process(0)
    action, transform = Action(RIGHT), Transform()
    esper.delete_entity(esper.create_entity(action))
    esper.create_entity(action, transform)
    esper.process(1)
    assert transform.x == 100


def test_a_waiting_motion_is_restored_with_its_handle(motion):
    action, heard = Action(RIGHT), []
    entity, run = esper.create_entity(action), action.run.on_done(lambda: heard.append("done"))
    run.speed = 2
    snapshot = motion.snapshot()
    for turn in 1, 2:
        motion.restore(snapshot)
        assert not run.done[0]
        esper.add_component(entity, Transform())
        esper.process(0.5)
        assert (transform_of(entity).x, run.done[0], heard) == (100, True, ["done"] * turn)


def test_a_deleted_worlds_on_done_does_not_act_on_the_next_world(motion):
    action_of(mover(Wait(5))).run.on_done(esper.create_entity)
    esper.process(1)
    esper.switch_world("next")
    esper.delete_world("test")
    esper.add_processor(MotionSystem())
    esper.process(1)
    assert not esper.entity_exists(1)


def test_a_waves_on_done_finds_it_gone_from_esper(motion):
    wave, left = motion.group(motion.create_entities(3)), []
    wave.do(Wait([0.25, 0.5, 0.75]) + Remove()).on_done(lambda: left.append(len(esper.get_component(Transform))))
    esper.process(1)
    assert left == [0]
