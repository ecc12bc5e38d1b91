"""Tags, spawn order, set operations and `add`."""

import operator
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

from shoal import Call, MoveBy, Remove, Wait, World


def test_tagged_gives_living_members_in_spawn_order():
    world = World()
    first = world.spawn(3, tags="fish")
    shark = world.spawn(tags=("fish", "big"))
    first[0].remove()
    late = world.spawn(tags=["fish"])  # it takes the first row
    assert world.tagged("fish").ids.tolist() == [*first.ids[1:], *shark.ids, *late.ids]
    assert world.tagged("big") == shark
    shark.untag(["big", "never used"])
    first.tag("big")
    assert world.tagged("big") == first[1:]
    assert len(world.tagged("never used")) == 0


def test_a_reused_row_has_no_tags_and_a_clone_has_its_sources():
    world = World()
    world.spawn(tags="old").remove()
    plain = world.spawn()
    assert len(world.tagged("old")) == 0
    plain.tag("new")
    clone = plain.clone()
    assert world.tagged("new") == plain | clone


def test_everyone_and_many_tags_match_a_model_through_churn_compaction_and_rollback():
    world, rng, model, saved = World(), np.random.default_rng(0), {}, None
    names = [f"tag {i}" for i in range(130)]
    world.spawn(0, tags=names)
    for turn in range(40):
        name = names[rng.choice([0, 63, 64, 127, 129])]
        born = world.spawn(14_000 if turn == 3 else rng.integers(60), tags=name)
        model |= dict.fromkeys(born.ids.tolist(), frozenset([name]))
        ids = np.array(list(model))
        gone = ids[rng.random(len(ids)) < (0.97 if turn == 6 else 0.05 * rng.integers(2))]
        world.group(gone).remove()
        for entity in gone.tolist():
            del model[entity]
        world.group(ids[::7]).tag(names[63])
        model |= {entity: model[entity] | {names[63]} for entity in ids[::7].tolist() if entity in model}
        world.step(0.1)
        if turn == 15:
            saved = world.snapshot(), dict(model)
        elif turn == 25:
            world.restore(saved[0])
            model = saved[1]
        elif turn == 30:
            world = pickle.loads(pickle.dumps(world))
        if rng.random() < 0.7:
            assert world.everyone.ids.tolist() == sorted(model)
            for wanted in (name, names[63]):
                assert world.tagged(wanted).ids.tolist() == sorted(e for e in model if wanted in model[e])


def test_a_callback_sees_new_tags_and_not_those_gone_by_the_steps_end():
    world, seen = World(), []
    doomed, caller = world.spawn(2, tags="fish")
    doomed.do(Wait(0.7) + Remove())
    caller.do(Wait(0.5) + Call(lambda _: seen.extend([world.spawn(tags="fish"), world.tagged("fish")])))
    world.step(1)
    assert seen[1] == caller | seen[0]


@pytest.mark.parametrize("tags", [3, None, ["fish", 3], b"fish"])
def test_a_tag_must_be_a_string(tags):
    world = World()
    with pytest.raises(TypeError, match="string"):
        world.spawn(tags=tags)
    with pytest.raises(TypeError, match="string"):
        world.tagged(tags)
    assert len(world) == 0


def test_too_many_tags_are_refused_together():
    world = World()
    group = world.spawn()
    with pytest.raises(ValueError, match="at most 1,024 tags"):
        group.tag([str(i) for i in range(1025)])
    assert len(world.tagged("0")) == 0


@pytest.mark.parametrize("operation", [operator.or_, operator.and_, operator.sub])
def test_set_operations_give_living_members_once_each_in_spawn_order(operation):
    rng, everyone = np.random.default_rng(0), World().spawn(30)
    everyone[::5].remove()
    for _ in range(50):
        a, b = (everyone[rng.integers(30, size=rng.integers(20))] for _ in range(2))
        wanted = operation(set(a.ids), set(b.ids)) - set(everyone.ids[::5])
        assert operation(a, b).ids.tolist() == sorted(wanted)


def test_set_operations_refuse_other_worlds_and_other_things():
    group = World().spawn()
    with pytest.raises(ValueError, match="another world"):
        group | World().spawn()
    with pytest.raises(TypeError):
        group - 1


def test_living_keeps_order_and_repeats():
    group = World().spawn(4)
    group[1].remove()
    assert group[[3, 1, 0, 3]].living == group[[3, 0, 3]]


def test_add_counts_each_time_that_a_member_is_listed():
    world = World()
    world.add_column("health", 3)
    fish = world.spawn(4, scale=(1, 2))
    fish[3].remove()
    hits = fish[[2, 0, 2, 3, 2]]
    hits.add("health", -1)
    hits.add("velocity", [(1, 0), (2, 0), (3, 1), (np.nan, 0), (5, 1)])
    hits.add("scale", 1)
    hits.add("alpha", [-100, 50, -100, 0, -100])
    hits[:0].add("health", 1)
    fish = fish.living
    assert fish.health.tolist() == [2, 3, 0]
    assert fish.velocity.tolist() == [[2, 0], [0, 0], [9, 2]]
    assert (fish.scale_x.tolist(), fish.scale_y.tolist()) == ([2, 1, 4], [3, 2, 5])
    assert fish.alpha.tolist() == [255, 255, 0]


def test_add_shifts_a_running_motion():
    world = World()
    fish = world.spawn()
    fish.do(MoveBy(1, (100, 0)))
    world.step(0.3)
    fish[[0, 0]].add("x", 5)
    world.step(1)
    assert fish.x.tolist() == [110]


@pytest.mark.parametrize(
    ("column", "values", "cause"),
    [("helth", 1, "health"), ("health", [1, 2, 3], "3 values"), ("visible", 1, "True or False"), (4, 1, "name")],
)
def test_a_bad_add_names_the_cause_and_changes_nothing(column, values, cause):
    world = World()
    world.add_column("health", 3)
    fish = world.spawn(2)
    with pytest.raises((TypeError, ValueError), match=cause):
        fish.add(column, values)
    assert fish.health.tolist() == [3, 3]


@pytest.mark.parametrize("name", ["x", "angle", "alpha", "scale_y"])
def test_a_large_write_equals_many_small_ones(name):
    def written(in_parts):
        world, rng = World(), np.random.default_rng(0)
        group = world.spawn(200, x=np.arange(200.0))
        group[:60].do(MoveBy(2, (100, 0)))
        group[40:90].velocity = (7, 3)
        group[150:160].follow(group[170:180], turn=True, inherit="scale")
        group[::13].remove()
        world.step(0.5)
        listed, values = group[rng.integers(200, size=300)], rng.uniform(1, 300, 300)
        for part in [slice(i, i + 1) for i in range(300)] if in_parts else [slice(None)]:
            setattr(listed[part], name, values[part])
        now = getattr(group, name)
        world.step(0.5)
        return now, getattr(group, name), group.y

    np.testing.assert_allclose(written(False), written(True), atol=1e-3)


@pytest.mark.parametrize("share", [0, 0.002, 0.015, 0.017, 0.5])
def test_a_tag_is_in_spawn_order_however_rare_it_is_in_a_churned_world(share):
    rng, world = np.random.default_rng(0), World()
    world.bind(SimpleNamespace(x=0, y=0)).tag("fish")  # which is hidden
    members = set()
    for _ in range(4):
        new = world.spawn(3001)
        chosen = new[rng.random(len(new)) < share]
        chosen.tag("fish")
        gone = world.everyone[rng.random(len(world)) < 0.4]
        gone.remove()
        members = (members | set(chosen.ids)) - set(gone.ids)
        assert world.tagged("fish").ids.tolist() == sorted(members)
        world.step(0.1)
