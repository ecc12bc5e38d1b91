"""`World.bind`, and how hidden entities stay out of sight."""

import gc
import pickle
import weakref
from dataclasses import dataclass
from types import SimpleNamespace as Thing

import esper
import numpy as np
import pytest

from shoal import Call, Circle, FadeOut, MotionSystem, MoveBy, MoveTo, Remove, ScaleBy, TintTo, Wait, World


@dataclass
class Ship:
    x: float = 10
    y: float = 20
    heading: float = 0
    opacity: int = 255


@pytest.fixture
def world():
    return World()


def test_a_bound_object_plays_any_motion_from_where_it_is(world):
    ship = Ship()
    world.bind(ship, angle="heading", alpha="opacity").do(Circle(4, center=(50, 0), face=True) | FadeOut(4))
    world.step(2)
    assert (ship.x, ship.y, abs(ship.heading)) == pytest.approx((110, 20, 90), abs=1e-3)
    assert repr(ship.opacity) == "128"


def test_pairs_and_colours_are_one_attribute_each(world):
    thing = Thing(at=[1.0, 2.0], speed=(10.0, 0.0), ink=(0, 0, 0, 9))
    group = world.bind(thing, position="at", velocity="speed", color="ink")
    group.acceleration = (0, 2)
    group.do(TintTo(2, (200, 0, 0)))
    world.step(1)
    assert thing == Thing(at=[11, 3], speed=(10, 2), ink=(100, 0, 0, 9))


def test_writes_go_both_ways_at_once(world):
    ship = Ship()
    group = world.bind(ship)
    ship.x = 50
    group.do(MoveTo(1, (100, 0)))
    world.step(0.5)
    assert (ship.x, ship.y) == (75, 10)
    ship.y += 5
    assert group.y[0] == 15
    group.x += 1
    assert ship.x == 76
    ship.y += 5
    world.step(1)
    assert (ship.x, ship.y) == (101, 10)


def test_a_callback_finds_its_object_at_its_moment_and_may_write_to_it(world):
    ship, seen = Ship(), []

    def jump(_):
        seen.append(ship.x)
        ship.x += 1000

    world.bind(ship).do(MoveBy(1, (100, 0)) | Wait(0.25) + Call(jump))
    world.step(0.5)
    assert (seen, ship.x) == ([35], 1060)


def test_a_removed_binding_leaves_its_last_values_and_lets_go(world):
    ship, seen = Ship(), []
    gone = weakref.ref(ship)
    run = world.bind(ship, alpha="opacity").do((MoveBy(1, (100, 0)) | FadeOut(1)) + Remove())
    run.on_done(lambda: seen.append(gone().x))
    world.step(3)
    assert (ship, seen) == (Ship(110, 20, 0, 0), [110])
    del ship
    world.step(0)
    gc.collect()
    assert gone() is None


def test_binding_again_gives_the_same_entity(world):
    ship = Ship()
    world.bind(ship).do(MoveBy(1, (100, 0)))
    world.bind(ship).do(MoveBy(1, (0, 100)))
    world.step(1)
    assert (ship, len(world._storage.proxies)) == (Ship(110, 120), 1)


def test_a_bound_object_leads_and_follows(world):
    ship, label, fish = Ship(), Ship(), world.spawn()
    fish.follow(world.bind(ship))
    world.bind(label).follow(fish)
    ship.x += 5
    world.step(0.1)
    assert (fish.x[0], label.x) == (5, 15)


def test_hidden_entities_show_nowhere(world):
    heard, seen = [], []
    world.on_removed(heard.append)
    fish = world.spawn(x=10, y=20, radius=50, visible=True, tags="fish")
    bound = world.bind(Ship())
    bound.tag("fish")
    bound.do(MoveBy(2, (1, 0)) + Remove())
    world.tween(Ship(), 2, x=0)

    def look():
        queries = world.everyone, world.tagged("fish"), world.within(0, 0, 99), world.nearest(0, 0, 5)
        seen.append(len(world) == 1 and all(found == fish for found in (*queries, world.outside(-9, -9, -8, -8))))
        seen.append(len(fish.touching("fish")[0]) == 0)
        seen.append(np.isfinite(world.column("x")).sum() == world.column("visible").sum() == 1)

    world.after(0.5, look)
    look()
    world.step(1)
    assert bound.x[0] == 10.5
    look()
    world.step(5)
    assert (seen, heard) == ([True] * 9, [])


def test_a_binding_survives_compaction_rollback_and_pickling(world):
    crowd, ship = world.spawn(20_000), Ship()
    group = world.bind(ship)
    group.do(MoveBy(4, (400, 0)))
    world.step(1)
    crowd.remove()
    snapshot = world.snapshot()
    world.step(1)
    assert (ship.x, group.rows[0], len(world)) == (210, 0, 0)
    group.remove()
    world.restore(snapshot)
    assert ship.x == 110
    copied_group, copied = pickle.loads(pickle.dumps((group, ship)))
    copied.y = 0
    for each in (world, copied_group.world):
        each.step(5)
    assert (ship, copied) == (Ship(410, 20), Ship(410, 0))


def test_timers_and_bindings_work_under_esper():
    esper.switch_world("hidden entities")
    try:
        system, ship, seen = MotionSystem(), Ship(), []
        esper.add_processor(system)
        system.world.after(0.5, lambda: seen.append("timer"))
        system.world.bind(ship).do(MoveBy(1, (5, 0)) + Call(lambda group: seen.append(group.x[0])) + Remove())
        esper.process(2)
        assert (seen, ship.x) == (["timer", 15], 15)
    finally:
        esper.switch_world("default")
        esper.delete_world("hidden entities")


@pytest.mark.parametrize(
    ("item", "fields", "cause"),
    [
        (Ship(), {"angel": "heading"}, "angle"),
        (Ship(), {"angle": "haeding"}, "haeding"),
        (Ship(), {"angle": 5}, "attribute's name"),
        (Ship(x=np.nan), {}, "Ship.x must be a finite number"),
        (Ship(), {"position": "x"}, "must be a pair"),
        (Thing(), {}, "'x'"),
    ],
)
def test_a_bad_binding_names_the_cause_and_makes_nothing(world, item, fields, cause):
    with pytest.raises((AttributeError, TypeError, ValueError), match=cause):
        world.bind(item, **fields)
    assert world._storage.state.rows.top == 0


def test_a_negative_radius_is_set_back_and_the_world_goes_on(world):
    ball = Thing(x=0.0, y=0.0, size=3.0)
    world.bind(ball, radius="size").do(MoveBy(2, (20, 0)))
    ball.size = -1
    with pytest.raises(ValueError, match="size must be a finite number, 0 or more"):
        world.step(1)
    world.step(1)
    assert (ball.x, ball.size) == (20, 3)


def test_a_follower_and_the_living_part_see_what_the_game_has_just_written(world):
    ship, flag = Ship(), world.spawn(x=5)
    hull = world.bind(ship)
    ship.x = 100
    flag.follow(hull)
    ship.y = 21
    assert hull.living.y[0] == 21
    assert flag.position.tolist() == [[5, 1]]


def test_a_union_of_bound_groups_starts_from_what_the_game_has_just_written(world):
    ships = Ship(), Ship()
    fleet = world.bind(ships[0]) | world.bind(ships[1])
    ships[0].x = 50
    fleet.do(MoveTo(1, (100, 0)))
    world.step(1)
    assert [ship.x for ship in ships] == [100, 100]


@pytest.mark.parametrize("before, after", [((2.0, 3.0), (4, 6)), ([2.0, 3.0], [4, 6]), (2.0, 4)])
def test_a_scale_is_a_pair_or_a_number(world, before, after):
    thing, other = Thing(size=before), Thing(size=1.0)
    (world.bind(thing, scale="size") | world.bind(other, scale="size")).do(ScaleBy(1, 2))
    world.step(1)
    assert (thing.size, other.size) == (after, 2)


@pytest.mark.parametrize(
    "found",
    [
        lambda bound: bound | bound.world.spawn(),
        lambda bound: bound.world.spawn(100) | bound,
        lambda bound: bound.world.group(bound.ids),
    ],
)
def test_a_write_comes_before_a_motion_however_the_group_was_found(world, found):
    group = found(world.bind(ship := Ship()))
    ship.x = 50
    group.do(MoveTo(1, (100, 0)))
    world.step(1)
    assert ship.x == 100
