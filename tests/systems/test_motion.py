import random
from dataclasses import dataclass, field

import esper
import pytest
from esper_fixtures import action_of, mover, transform_of

from shoal import Action, Call, Emit, MotionSystem, MoveBy, Remove, Transform, Wait, World

RIGHT = MoveBy(1, (100, 0)).forever()
CROWD = 500


@dataclass
class Bag:
    items: list = field(default_factory=list)


@pytest.fixture
def crowd(motion):
    motion.create_entities(CROWD)
    esper.process(0)


@pytest.fixture(params=["dropped", "held"])
def keep(request):
    kept = []
    return lambda entity: kept.append(esper.components_for_entity(entity)) if request.param == "held" else None


@pytest.mark.parametrize("immediate", [False, True])
def test_deleting_half_frees_their_rows_and_silences_them(motion, keep, immediate):
    calls = []
    entities = [mover(Wait(1) + Call(calls.append)) for _ in range(1000)]
    esper.process(0.5)
    for entity in entities[::2]:
        keep(entity)
        esper.delete_entity(entity, immediate)
    esper.process(1)
    assert (len(motion.world), calls) == (500, entities[1::2])


def test_an_entity_deleted_before_its_first_frame_never_moves(motion, keep):
    calls = []
    entity = mover(Call(calls.append))
    keep(entity)
    esper.delete_entity(entity)
    esper.process(1)
    assert (len(motion.world), calls) == (0, [])


def test_an_earlier_processor_can_delete(motion):
    class Killer(esper.Processor):
        def process(self, dt):
            if dt:
                esper.delete_entity(entity)

    calls = []
    entity = mover(Wait(0.5) + Call(calls.append) + Emit("late"))
    esper.add_processor(Killer(), priority=1)
    esper.process(0)
    esper.process(1)
    assert (len(motion.world), calls, len(motion.emitted("late"))) == (0, [], 0)


@pytest.mark.parametrize("order", [(Transform, Action), (Action, Transform)])
def test_components_may_come_in_either_order_frames_apart(motion, crowd, order):
    entity, parts = esper.create_entity(), {Transform: Transform(5, 0), Action: Action(RIGHT)}
    for kind in order:
        esper.process(1)
        esper.add_component(entity, parts[kind])
    esper.process(0.5)
    assert parts[Transform].x == 55


def test_replacing_the_action_replaces_the_motions(motion, crowd, keep):
    entity = mover(RIGHT)
    esper.process(0.5)
    keep(entity)
    esper.add_component(entity, Action(MoveBy(1, (0, 10))))
    esper.process(0.5)
    assert transform_of(entity).position == (50, 5)


def test_replacing_the_transform_teleports(motion, crowd, keep):
    entity = esper.create_entity(Transform(alpha=9), Action(RIGHT))
    esper.process(0.5)
    keep(entity)
    esper.add_component(entity, Transform(1000, 7))
    esper.process(0.25)
    assert (repr(transform_of(entity)), len(motion.world)) == ("Transform(1025, 7)", CROWD + 1)


def test_removing_the_action_stops_the_entity(motion, crowd, keep):
    entity = mover(RIGHT)
    esper.process(0.5)
    keep(entity)
    esper.remove_component(entity, Action)
    esper.process(0.25)
    assert transform_of(entity).x == 50


def test_removing_the_transform_frees_the_row_and_keeps_the_entity(motion, crowd, keep):
    calls = []
    entity = mover(RIGHT | Wait(1) + Call(calls.append))
    esper.process(0.5)
    keep(entity)
    esper.remove_component(entity, Transform)
    esper.process(1)
    assert (len(motion.world), calls, esper.entity_exists(entity)) == (CROWD, [], True)
    action_of(entity).do(RIGHT)
    esper.add_component(entity, Transform())
    esper.process(0.25)
    assert transform_of(entity).x == 25


def test_a_transform_can_move_to_another_entity(motion, crowd):
    first = mover(RIGHT)
    esper.process(0.5)
    transform = esper.remove_component(first, Transform)
    second = esper.create_entity(transform, Action(MoveBy(1, (0, 10))))
    esper.process(1)
    assert (transform.position, motion.entities(transform.group)) == ((50, 10), [second])


@pytest.mark.parametrize("sync", [lambda motion: None, lambda motion: motion.sync(thorough=True)])
def test_swapped_transforms_are_seen_by_the_next_frame(motion, sync):
    motion.create_entities(20_000)
    first, second = mover(RIGHT, 0, 1), mover(None, 0, 2)
    esper.process(0)
    one, other = transform_of(first), transform_of(second)
    esper.add_component(first, other)
    esper.add_component(second, one)
    sync(motion)
    esper.process(0.5)
    assert (one.position, other.position) == ((0, 1), (50, 2))


def test_actions_that_take_turns_start_at_once(motion):
    motion.create_entities(6000)
    entity, turns, places = mover(), [(Action(), RIGHT), (Action(), MoveBy(1, (0, 100)))], []
    esper.process(0)
    for action, move in turns * 2:
        esper.add_component(entity, action)
        action.do(move)
        esper.process(0.5)
        places.append(transform_of(entity).position)
    assert places == [(50, 0), (50, 50), (100, 50), (100, 100)]


@pytest.mark.parametrize(("kind", "other", "xs"), [(Action, Transform, [0, 50]), (Transform, Action, [50])])
def test_a_component_handed_to_an_older_entity_is_found_at_once(motion, crowd, kind, other, xs):
    giver, taker = mover(RIGHT), esper.create_entity(other())
    esper.process(0.5)
    esper.add_component(taker, esper.remove_component(giver, kind))
    esper.process(0.25)
    assert sorted(transform.x for entity, transform in esper.get_component(Transform) if entity >= giver) == xs


def test_no_callback_for_the_deleted_when_the_counts_hide_it(motion, crowd):
    calls, spare = [], Transform()
    victim = esper.create_entity(Transform())
    motion.group(victim).do(Wait(1) + Call(calls.append))
    motion.create_entities(1000)
    bare = [esper.create_entity() for _ in range(1000 + 1)]
    esper.process(0)
    held = transform_of(victim)
    esper.delete_entity(victim)
    esper.add_component(bare[0], spare)
    esper.process(2)
    assert (calls, held.position) == ([], (0, 0))


def test_held_components_are_found_in_the_middle_of_a_swarm(motion):
    entities = motion.create_entities(6000)
    deleted, replaced = entities[1500], entities[1501]
    held = esper.components_for_entity(deleted), action_of(replaced)
    esper.delete_entity(deleted)
    esper.add_component(replaced, Action(RIGHT))
    esper.process(0.5)
    held[1].stop()
    esper.process(0.25)
    assert (len(motion.world), transform_of(replaced).x) == (len(entities) - 1, 75)


@pytest.mark.parametrize("frames_apart", [0, 1])
def test_sharing_a_component_is_reported_once(motion, frames_apart):
    shared = Transform(3, 4)
    first = esper.create_entity(shared, Action(RIGHT))
    for _ in range(frames_apart):
        esper.process(0)
    second = esper.create_entity(shared)
    with pytest.raises(ValueError, match=f"entity {second} was given the very Transform of entity {first}"):
        esper.process(0.5)
    esper.process(0)
    assert motion.group([first, second]).x.tolist() == [53, 3]


def test_clear_database_frees_every_row_though_ids_start_again(motion, keep):
    calls, outsider = [], motion.world.spawn()
    old = mover(RIGHT | Wait(1) + Call(calls.append))
    esper.process(0.5)
    keep(old)
    esper.clear_database()
    new = mover(None, 0, 9)
    esper.process(1)
    assert (new, transform_of(new).position, calls) == (old, (0, 9), [])
    assert (len(motion.world), outsider.alive[0]) == (2, True)


def test_removing_a_group_after_clear_database_spares_the_new_entities(motion):
    group = motion.group([mover()])
    esper.clear_database()
    new = mover()
    group.remove()
    assert esper.entity_exists(new)


def test_each_esper_world_has_its_own_system(motion):
    here = mover(RIGHT)
    esper.process(0.5)
    transform, group = transform_of(here), motion.group(here)
    esper.switch_world("other")
    esper.add_processor(MotionSystem())
    there = mover(MoveBy(1, (0, 8)))
    esper.process(1)
    assert (there, transform_of(there).position, transform.position) == (here, (0, 8), (50, 0))
    group.remove()
    assert (esper.current_world, esper.entity_exists(there)) == ("other", True)
    esper.add_processor(motion)
    with pytest.raises(RuntimeError, match="make another for 'other'"):
        esper.process(0)
    esper.switch_world("test")
    assert not esper.entity_exists(here)


def test_components_can_be_passed_to_another_world(motion):
    entity = mover(RIGHT)
    esper.process(0.5)
    components = esper.components_for_entity(entity)
    esper.delete_entity(entity)
    esper.switch_world("other")
    esper.add_processor(MotionSystem())
    moved = esper.create_entity(*components)
    action_of(moved).do(RIGHT)
    esper.process(0.25)
    assert (transform_of(moved).x, len(motion.world)) == (75, 0)


def test_a_system_outlives_a_deleted_world(motion):
    mover(RIGHT)
    esper.process(0.5)
    esper.switch_world("other")
    esper.delete_world("test")
    esper.add_processor(motion)
    entity = mover(RIGHT)
    esper.process(0.25)
    assert (transform_of(entity).x, len(motion.world)) == (25, 1)


def test_a_newer_system_takes_over(motion):
    entity = mover(None, 3, 4)
    esper.process(0)
    newer = MotionSystem()
    esper.add_processor(newer)
    esper.process(0)
    action_of(entity).do(RIGHT)
    esper.process(0.5)
    assert (transform_of(entity).position, len(motion.world), len(newer.world)) == ((53, 4), 0, 1)


def test_process_ignores_extra_arguments_and_needs_dt(motion):
    entity = mover(RIGHT)
    esper.process(0.25, "screen", keys=set())
    esper.process(dt=0.25)
    assert transform_of(entity).x == 50
    with pytest.raises(TypeError, match=r"esper.process\(dt\)"):
        esper.process()


def test_a_system_can_be_called_by_hand(fresh_esper):
    system, entity = MotionSystem(), mover(RIGHT)
    system.process(0.5)
    assert transform_of(entity).x == 50


def test_an_existing_worlds_entities_keep_moving(fresh_esper):
    world, calls = World(), []
    fish = world.spawn(2)
    fish.do(MoveBy(1, (4, 0)) + Call(calls.append))
    esper.add_processor(MotionSystem(world))
    esper.process(1)
    assert (fish.x.tolist(), [call.ids[0] for call in calls]) == ([4, 4], fish.ids.tolist())
    with pytest.raises(ValueError, match="already has"):
        MotionSystem(world)


@pytest.mark.parametrize("also", [lambda e: None, esper.delete_entity, lambda e: esper.delete_entity(e, True)])
def test_remove_deletes_the_entity_once(motion, also):
    entity = mover(Wait(1) + Call(also) + Remove(), 0, 0, Bag())
    esper.process(1)
    assert not esper.entity_exists(entity)
    esper.process(1)
    assert (esper.get_component(Bag), len(motion.world)) == ([], 0)


def test_later_processors_meet_no_ghost(motion):
    mover(Wait(1) + Remove(), 0, 0, Bag())
    esper.process(1)
    assert esper.get_component(Bag) == []


def test_a_callback_may_delete_one_that_remove_takes_in_the_same_step(motion):
    victim = mover(MoveBy(0.25, (9, 0)) + Remove())
    seen = []
    mover(Wait(0.5) + Call(lambda _: (seen.append(transform_of(victim).x), esper.delete_entity(victim))))
    esper.process(1)
    esper.process(1)
    assert (seen, len(motion.world)) == ([9], 1)


@pytest.mark.parametrize("immediate", [False, True])
def test_no_callback_for_one_deleted_earlier_in_the_step(motion, crowd, keep, immediate):
    calls = []
    victim = mover((Wait(0.2) + Call(calls.append)).forever())
    keep(victim)
    mover(Wait(0.5) + Call(lambda _: esper.delete_entity(victim, immediate)))
    esper.process(1)
    assert (calls, len(motion.world)) == ([victim, victim], CROWD + 1)


def test_no_callback_after_clear_database_in_a_callback(motion):
    calls = []
    mover(Wait(0.7) + Call(calls.append))
    mover(Wait(0.5) + Call(lambda _: (esper.clear_database(), mover(RIGHT))))
    esper.process(1)
    assert (calls, transform_of(1).x, len(motion.world)) == ([], 50, 1)


@pytest.mark.parametrize("steps", [[1], [0.1] * 10, [0.25, 0.75]])
def test_what_a_callback_starts_begins_at_its_moment(motion, keep, steps):
    shots = []

    def fire(entity):
        shots.append(mover(MoveBy(1, (0, 100)), *transform_of(entity).position))
        keep(entity)
        esper.add_component(entity, Action(MoveBy(1, (-100, 0))))

    gun = mover(RIGHT | Wait(0.25) + Call(fire))
    for dt in steps:
        esper.process(dt)
    assert transform_of(shots[0]).position == pytest.approx((25, 75))
    assert transform_of(gun).x == pytest.approx(-50)


def test_a_callback_may_build_an_entity_part_by_part(motion):
    shots = []

    def fire(_):
        shots.append(esper.create_entity(Transform()))
        assert transform_of(shots[0]).x == 0
        esper.add_component(shots[0], Action(RIGHT))

    mover(Wait(0.25) + Call(fire))
    esper.process(1)
    assert transform_of(shots[0]).x == 75


def test_a_callback_may_switch_worlds(motion):
    seen = []
    mover(Wait(0.25) + Call(lambda _: esper.switch_world("game over")))
    late = mover(RIGHT | Wait(0.5) + Call(lambda entity: seen.append(transform_of(entity).x)) + Remove())
    esper.process(1)
    assert (esper.current_world, seen) == ("game over", [50])
    esper.switch_world("test")
    assert not esper.entity_exists(late)


def test_a_raising_callback_reaches_the_caller_after_the_step(motion):
    mover(Call(lambda _: 1 / 0))
    leaving = mover(Wait(0.5) + Remove())
    with pytest.raises(ZeroDivisionError):
        esper.process(1)
    assert not esper.entity_exists(leaving)


def test_emitted_gives_esper_ids_of_the_removed(motion):
    entities = [mover(MoveBy(t, (10, 0)) + Emit("out") + Remove(), 0, t) for t in (0.5, 0.25)]
    motion.world.spawn().do(Wait(0.75) + Emit("out"))
    esper.process(1)
    passes = motion.emitted("out")
    assert (passes.ids.tolist(), passes.y.tolist()) == ([entities[1], entities[0], 0], [0.25, 0.5, 0])


def test_create_entities_in_bulk(motion):
    entities = motion.create_entities(3, Bag([[]]), x=[1, 2, 3])
    motion.group(entities).do(RIGHT)
    esper.component_for_entity(entities[0], Bag).items[0].append("pearl")
    action_of(entities[2]).stop()
    esper.process(0.5)
    assert [transform_of(entity).x for entity in entities] == [51, 52, 3]
    assert [esper.component_for_entity(entity, Bag).items for entity in entities] == [[["pearl"]], [[]], [[]]]


def test_a_group_can_be_given_entities(motion):
    group = motion.world.spawn(3, y=[1, 2, 3])
    group.do(RIGHT)
    group[1].remove()
    entities = motion.create_entities(group, Bag())
    esper.process(0.5)
    assert [transform_of(entity).position for entity in entities] == [(50, 1), (50, 3)]
    assert motion.entities(motion.world.within(50, 3, 0.5)) == entities[1:]
    assert motion.group([entities[1], 999]).alive.tolist() == [True, False]
    with pytest.raises(ValueError, match="already"):
        motion.create_entities(group)


def test_bad_bulk_arguments_create_nothing(motion):
    for arguments, columns in ((2,), {"x": [1, 2, 3]}), ((2, Bag), {}), ((2, Action()), {}), ((-1,), {}):
        with pytest.raises((TypeError, ValueError)):
            motion.create_entities(*arguments, **columns)
    assert (len(motion.world), list(esper.get_entities())) == (0, [])


@pytest.mark.parametrize("seed", range(20))
def test_random_use_of_esper_matches_a_plain_model(motion, seed):
    """The model keeps each entity's x and speed in dictionaries."""
    choose, xs, speeds, kept = random.Random(seed), {}, {}, []

    def give(entity, kind):
        if kind is Transform:
            xs[entity] = choose.randrange(100)
            esper.add_component(entity, Transform(xs[entity]))
        else:
            speeds[entity] = choose.randrange(1, 9)
            esper.add_component(entity, Action(MoveBy(1, (speeds[entity], 0)).forever()))

    for _ in range(60):
        living = [entity for entity in esper.get_entities() if esper.entity_exists(entity)]
        for entity in choose.sample(living, min(3, len(living))):
            if choose.random() < 0.5:
                kept.append(esper.components_for_entity(entity))
            match choose.randrange(6):
                case 0 | 1:
                    give(entity, choose.choice([Transform, Action]))
                case 2:
                    if esper.has_component(entity, Action):
                        esper.remove_component(entity, Action)
                    speeds.pop(entity, None)
                case 3 if entity in xs:
                    esper.remove_component(entity, Transform)
                    del xs[entity]
                    speeds.pop(entity, None)
                case 4 | 5:
                    if entity in xs and choose.random() < 0.3:
                        motion.group(entity).remove()
                    else:
                        esper.delete_entity(entity, choose.random() < 0.5)
                    xs.pop(entity, None)
                    speeds.pop(entity, None)
        if choose.random() < 0.05:
            esper.clear_database()
            xs.clear()
            speeds.clear()
        for _ in range(choose.randrange(4)):
            entity = esper.create_entity()
            for kind in choose.sample([Transform, Action], choose.choice([0, 1, 2, 2])):
                give(entity, kind)
        esper.process(1)
        for entity in xs:
            xs[entity] += speeds.get(entity, 0)
        assert {entity: transform.x for entity, transform in esper.get_component(Transform)} == xs
        assert len(motion.world) == len(xs)
