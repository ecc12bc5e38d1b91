from dataclasses import dataclass, field
from typing import ClassVar

import esper
import numpy as np
import pytest
from esper_fixtures import mover, transform_of

from shoal import Action, Call, MotionSystem, MoveBy, Prefab, Remove, Transform, Wait

log = []


@pytest.fixture(autouse=True)
def empty_log(motion):
    motion.sync()
    log.clear()


@dataclass
class Health:
    points: int


@dataclass
class Bag:
    items: list = field(default_factory=list)


class Fish(Prefab):
    columns = {"scale": 2, "alpha": 100, "worth": 1}
    components = Health(1), Bag([[]])
    motion = MoveBy(1, (100, 0)) + Prefab.call("arrive")
    memories = []
    census: ClassVar[list] = []

    def on_spawn(self):
        log.append("spawn Fish")

    def on_remove(self):
        log.append("remove Fish")

    def arrive(self):
        log.append(("fish", self.transform.x))


class Glowing(Prefab):
    columns = {"color": (0, 255, 0)}

    def on_spawn(self):
        log.append("spawn Glowing")

    def on_remove(self):
        log.append("remove Glowing")


class Plain(Fish):
    """Defines no hooks, so it adds none."""


class Shark(Glowing, Plain):
    columns = {"scale": 5}
    components = (Health(50),)

    def on_spawn(self):
        log.append("spawn Shark")

    def on_remove(self):
        log.append("remove Shark")

    def arrive(self):
        log.append(("shark", self.transform.x))


REMOVED = ["remove Shark", "remove Glowing", "remove Fish"]


def test_a_subclass_inherits_and_overrides(motion):
    (shark,) = motion.spawn(Shark, x=3, alpha=7)
    assert repr(shark.transform) == "Transform(3, 0, scale=5, alpha=7, color=(0, 255, 0), columns={'worth': 1.0})"
    assert (shark.component(Health), shark.component(Bag)) == (Health(50), Bag([[]]))
    assert esper.component_for_entity(shark.entity, Health) is shark.component(Health)
    assert transform_of(shark.entity) is shark.transform
    assert esper.get_component(Fish) == esper.get_component(Shark) == [(shark.entity, shark)]
    assert repr(shark) == f"<Shark {shark.entity} at (3, 0)>"


def test_methods_dispatch_as_usual(motion):
    motion.spawn(Fish)
    motion.spawn(Shark, x=1)
    log.clear()
    esper.process(2)
    assert log == [("fish", 100), ("shark", 101)]


def test_spawn_hooks_run_base_first(motion):
    motion.spawn(Shark, 2)
    assert log == ["spawn Fish", "spawn Glowing", "spawn Shark"] * 2


def leave_the_world(shark, motion):
    esper.switch_world("next level")
    esper.delete_world("test")
    esper.add_processor(MotionSystem())


def lose_the_row_first(shark, motion):
    esper.remove_component(shark.entity, Transform)
    esper.process(0)
    assert shark.alive
    esper.delete_entity(shark.entity)


DEATHS = {
    "Remove": lambda shark, motion: shark.action.do(Wait(0.1) + Remove()),
    "group": lambda shark, motion: motion.group(shark).remove(),
    "deferred": lambda shark, motion: esper.delete_entity(shark.entity),
    "immediate": lambda shark, motion: esper.delete_entity(shark.entity, immediate=True),
    "twice": lambda shark, motion: shark.action.do(Call(esper.delete_entity) + Remove()),
    "in a callback": lambda shark, motion: mover(Call(lambda _: esper.delete_entity(shark.entity))),
    "clear_database": lambda shark, motion: (esper.clear_database(), mover()),
    "delete_world": leave_the_world,
    "without a row": lose_the_row_first,
}


@pytest.mark.parametrize("hold", [False, True])
@pytest.mark.parametrize("death", DEATHS)
def test_remove_hooks_run_once_derived_first_however_it_dies(motion, death, hold):
    (shark,) = motion.spawn(Shark, y=4)
    held = esper.components_for_entity(shark.entity) if hold else ()
    log.clear()
    DEATHS[death](shark, motion)
    for _ in range(2):
        esper.process(0.25)
        assert log == REMOVED
    assert (shark.alive, shark.transform.y, shark.component(Health), len(held) > 0) == (
        False,
        4,
        Health(50),
        hold,
    )


def test_restore_removes_newer_instances(motion):
    snapshot = motion.world.snapshot()
    motion.spawn(Shark)
    log.clear()
    motion.world.restore(snapshot)
    assert log == REMOVED


def test_a_newer_system_inherits_the_instances(motion):
    (shark,) = motion.spawn(Shark)
    esper.remove_processor(MotionSystem)
    esper.add_processor(MotionSystem())
    log.clear()
    esper.process(0)
    assert log == []
    esper.delete_entity(shark.entity)
    esper.process(0)
    assert log == REMOVED


def test_instances_share_no_mutable_state(motion):
    one, other = motion.spawn(Fish, 2)
    one.memories.append("net")
    one.component(Bag).items[0].append("pearl")
    one.component(Health).points = 0
    (later,) = motion.spawn(Fish)
    for fish in other, later:
        assert (fish.memories, fish.component(Bag), fish.component(Health)) == ([], Bag([[]]), Health(1))
    assert Fish.memories == []
    assert one.census is other.census


def test_columns_and_the_motion_can_differ_by_member(motion):
    class Ribbon(Prefab):
        columns = {"y": lambda n: 10 * np.arange(n)}
        clock = "swim"

        @classmethod
        def motion(cls, group):
            return MoveBy(1, np.column_stack([group.y, 0 * group.y]))

    ribbon = motion.spawn(Ribbon, 3, elapsed=1, stagger=0.25)
    assert motion.group(ribbon).x.tolist() == [0, 7.5, 10]
    motion.world.clock("swim").pause()
    esper.process(1)
    assert ribbon[2].action.run.time.tolist() == [0.5]


def test_a_factory_makes_each_instances_native(motion):
    class Boxed(Prefab):
        factory = Bag

        def __init__(self):
            self.native.items.append("label")

    one, other = motion.spawn(Boxed, 2)
    assert one.native == other.native == Bag(["label"])
    assert esper.component_for_entity(one.entity, Bag) is one.native is not other.native


def test_hooks_may_spawn_and_kill(motion):
    class Mother(Fish):
        def on_spawn(self):
            esper.delete_entity(self.entity, immediate=True)
            motion.sync()

        def on_remove(self):
            motion.spawn(Glowing, x=self.transform.x)

    class Last(Mother):
        def on_spawn(self):
            log.append("spawn Last")

    motion.spawn(Last, x=8)
    assert log == ["spawn Fish", "spawn Last", "spawn Glowing", "remove Fish"]
    assert motion.world.everyone.x.tolist() == [8]


def test_a_raising_remove_hook_does_not_silence_the_others(motion):
    class Faulty(Fish):
        def on_remove(self):
            raise KeyError("hook")

    for fish in motion.spawn(Faulty, 2):
        esper.delete_entity(fish.entity)
    with pytest.raises(KeyError, match="hook"):
        esper.process(0)
    esper.process(0)
    assert log.count("remove Fish") == 2


def test_a_clone_has_its_own_state_and_runs_the_clone_hook(motion):
    class Amoeba(Fish):
        def on_clone(self):
            log.append("clone")

    parent, friend = motion.spawn(Amoeba, 2)
    parent.memories.append(friend)
    log.clear()
    child = motion.clone(parent)
    assert (type(child), child.memories, log) == (Amoeba, [friend], ["clone"])
    assert child.memories is not parent.memories
    assert child.transform is transform_of(child.entity) is not parent.transform
    assert child.component(Bag) is esper.component_for_entity(child.entity, Bag) is not parent.component(Bag)
    child.action.do(Remove())
    esper.process(0)
    assert (log, parent.alive) == (["clone", "remove Fish"], True)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"components": [Health]}, "not the class Health"),
        ({"components": [Action()]}, "its own Transform and Action"),
        ({"columns": {"x": [1, 2, 3]}}, "x has 3 values"),
        ({"motion": MoveBy([1, 2, 3], (1, 0))}, "has 3 values"),
        ({"motion": "swim"}, "Bad.motion must be"),
        ({"factory": lambda: int("sprite")}, "sprite"),
        ({"on_spawn": lambda self: int("hook")}, "hook"),
    ],
)
def test_a_failed_spawn_leaves_nothing(motion, declared, message):
    with pytest.raises((TypeError, ValueError), match=message):
        motion.spawn(type("Bad", (Prefab,), declared), 2)
    assert (len(motion.world), list(esper.get_entities())) == (0, [])


def test_init_reads_and_writes_the_transform(motion):
    class Crab(Prefab):
        def __init__(self):
            self.home = self.transform.x
            self.transform.y = 9

    crabs = motion.spawn(Crab, 2, x=[4, 5])
    assert [(crab.home, crab.transform.position) for crab in crabs] == [(4, (4, 9)), (5, (5, 9))]


def test_the_base_class_can_be_spawned_as_it_is(motion):
    (bare,) = motion.spawn(Prefab, x=4)
    assert repr(bare) == "<Prefab 1 at (4, 0)>"
