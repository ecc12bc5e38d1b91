"""`MotionSystem.save` and `load`."""

import copy
import io
import random
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import arcade
import esper
import numpy as np
import pygame
import pytest
from esper_fixtures import action_of, mover, transform_of
from save_fuzzing import packed, unpacked
from school_game import NAMES, SchoolGame

from shoal import (
    Action,
    Call,
    Chase,
    MotionSystem,
    MoveBy,
    Prefab,
    Remove,
    SaveError,
    SpriteSystem,
    Transform,
    Wait,
    World,
)


@dataclass
class Box:
    content: Any


@dataclass
class Position:
    x: float
    y: float


def saved(motion, names):
    motion.save(file := io.BytesIO(), names)
    return file.getvalue()


def another_game(data, names, name="another"):
    esper.switch_world(name)
    esper.add_processor(motion := MotionSystem())
    motion.load(io.BytesIO(data), names)
    return motion


def content_of(entity):
    return esper.component_for_entity(entity, Box).content


@pytest.mark.parametrize("seed", range(12))
def test_a_random_game_plays_on_alike_in_another_world_and_in_its_own(motion, seed):
    game = SchoolGame(motion, seed)
    game.play(3 + seed)
    data = saved(motion, NAMES)
    expected = game.play(10)
    motion.load(io.BytesIO(data), NAMES)
    assert game.play(10) == expected
    assert SchoolGame(another_game(data, NAMES)).play(10) == expected


def test_references_between_entities_hold(motion):
    esper.delete_entity(mover(), immediate=True)
    prey, dead = mover(MoveBy(4, (40, 0))), Transform(7, 8, tags="gone")
    esper.create_entity(dead, Action(Remove()))
    run = action_of(prey).run
    held = esper.create_entity(Box([prey, transform_of(prey), action_of(prey), motion.group(prey), run, dead, dead]))
    hunter = mover(Chase(transform_of(prey), 100), 0, 90)
    esper.process(0.5)
    motion = another_game(saved(motion, {"Box": Box}), {"Box": Box})
    number, transform, action, group, run, dead, same = content_of(held)
    assert (number, transform, action, group) == (prey, transform_of(prey), action_of(prey), motion.group(prey))
    assert (dead.position, dead.tags, dead) == ((7, 8), {"gone"}, same)
    assert (repr(action.motion), action.run.time[0], mover()) == ("MoveBy(4, (40, 0))", 0.5, hunter + 1)
    run.stop()
    esper.process(2)
    assert transform_of(hunter).position == pytest.approx((5, 0), abs=1e-4)


def test_the_transform_and_action_of_an_entity_that_the_game_has_kept_still_work(motion):
    player = mover(MoveBy(4, (40, 0)))
    transform, action, data = transform_of(player), action_of(player), saved(motion, {})
    action.do(Wait(9))
    stranger = transform_of(mover(None, 3, 4))
    esper.process(1)
    motion.load(io.BytesIO(data))
    esper.process(2)
    assert (transform.x, action.run.time[0], stranger.position, len(motion.world)) == (20, 2, (3, 4), 1)


class Boss(Prefab):
    heard = []
    components = [Box(5)]
    motion = Wait(1) + Prefab.call("roar") + Wait(1) + Remove()

    def on_spawn(self):
        self.heard.append("spawned")
        self.action.do(Wait(1.25) + Call(self.charge)).on_done(self.rest)

    def on_restore(self):
        self.heard.append("restored")

    def on_remove(self):
        self.heard.append("removed")

    def roar(self):
        self.heard.append(("roar", self.rival.entity))

    def charge(self, entity):
        self.heard.append(("charge", entity))

    def rest(self):
        self.heard.append("rest")


class King(Boss):
    pass


def test_instances_keep_their_attributes_callbacks_and_hooks(motion):
    names = {"king": King, "box": Box}
    old = motion.spawn(King, 2)
    old[0].rival, old[1].rival = old[::-1]
    motion.world.tween(old[0].component(Box), 1, content=9)
    esper.process(0.5)
    motion.load(io.BytesIO(saved(motion, names)), names)
    first, second = (instance for _, instance in esper.get_component(Boss))
    assert [(instance.heard[-1], instance.alive) for instance in old] == [("removed", False)] * 2
    assert first.rival is second and first.component(Box) is esper.component_for_entity(1, Box)
    esper.process(2)
    assert first.heard == ["spawned", "restored", ("roar", 2), ("charge", 1), "rest", "removed"]
    assert (first.component(Box), len(motion.world), list(esper.get_entities())) == (Box(9), 0, [])


def test_what_components_may_hold(motion):
    class Brain:
        __slots__ = ("__dict__", "mood")

    @dataclass
    class Ranged:
        reach: int

        def __post_init__(self):
            self.square = self.reach**2

    @dataclass(frozen=True)
    class Cell:
        row: int

    brain, names = Brain(), {"Box": Box, "Cell": Cell, "Brain": Brain, "Ranged": Ranged}
    brain.mood, brain.dice, brain.generator = "calm", random.Random(3), np.random.default_rng(3)
    plain = [deque([1, 2], 2), defaultdict(list, {Cell(2): [1]}), pygame.Vector2(1, 2), pygame.Rect(1, 2, 3, 4)]
    entity, waiting = esper.create_entity(brain, Ranged(3), Box([brain.dice, plain])), Action(MoveBy(1, (5, 0)))
    esper.add_component(idle := esper.create_entity(waiting), Ranged(2), Brain)
    another_game(saved(motion, names), names)
    twin, ranged, box = esper.components_for_entity(entity)
    assert (twin.mood, ranged.square, repr(box.content[1]), box.content[0]) == ("calm", 9, repr(plain), twin.dice)
    assert (twin.dice.random(), twin.generator.random()) == (brain.dice.random(), brain.generator.random())
    assert esper.component_for_entity(idle, Brain) == Ranged(2)
    esper.add_component(idle, Transform())
    esper.process(1)
    assert transform_of(idle).x == 5


@pytest.mark.parametrize(
    "content",
    [
        OrderedDict(b=1, a=2),
        Counter("aab"),
        defaultdict(int, a=1),
        arcade.color.ORANGE,
        arcade.Vec2(1, 2),
        [np.float32(0.1), np.uint8(200), np.float64("inf"), np.True_],
        np.ones((1,) * 9),
        np.empty((0, 10**6)),
    ],
    ids=repr,
)
def test_a_value_keeps_its_type(motion, content):
    entity, names = esper.create_entity(Box(content)), {"Box": Box, "Color": arcade.types.Color, "Vec2": arcade.Vec2}
    another_game(saved(motion, names), names)
    assert repr(esper.component_for_entity(entity, Box).content) == repr(content)


@pytest.mark.parametrize("bag", [[1], {1}, {1: 2}, deque([1]), defaultdict(list), np.ones(1), pygame.Vector2(1, 2)])
def test_a_container_that_two_components_hold_stays_one(motion, bag):
    contents, names = (bag, {"teams": [(bag, bag)]}, copy.copy(bag)), {"Box": Box}
    entities = [esper.create_entity(Box(content)) for content in contents]
    another_game(saved(motion, names), names)
    own, teams, equal = (esper.component_for_entity(entity, Box).content for entity in entities)
    assert own is teams["teams"][0][0] is teams["teams"][0][1] and own is not equal
    assert repr(own) == repr(equal) == repr(bag)


def test_a_list_that_is_in_names_stays_the_games_own(motion):
    names = {"Box": Box, "log": []}
    entity = esper.create_entity(Box(names["log"]))
    another_game(saved(motion, names), names)
    assert esper.component_for_entity(entity, Box).content is names["log"]


@dataclass
class Stack(list):
    limit: int


@pytest.mark.parametrize("content", [Stack(3), np.ma.array([1, 2], mask=[0, 1]), np.longdouble(1), Fraction(1, 3)])
def test_what_would_not_come_back_whole_is_refused_even_if_its_class_is_named(motion, content):
    esper.create_entity(Box(content))
    with pytest.raises(SaveError, match=f"class {type(content).__name__}, which is more than its attributes"):
        saved(motion, {"Box": Box, "class": type(content)})


def test_loading_keeps_a_running_games_sprites_and_driven_components_working(motion):
    esper.add_processor(SpriteSystem(motion))
    motion.drive(Position)
    drawn, texture = arcade.SpriteList(lazy=True), arcade.make_soft_square_texture(4, arcade.color.RED)

    class Goldfish(Prefab):
        motion = MoveBy(2, (20, 0)) + Remove()

        @staticmethod
        def factory():
            return arcade.SpriteSolidColor(4, 4)

        def on_spawn(self):
            drawn.append(self.native)

    drawn.append(arcade.Sprite(texture, center_y=1))
    esper.create_entity(drawn[0], Action(MoveBy(2, (40, 0)) + Remove()))
    drawn.append(scenery := arcade.SpriteSolidColor(4, 4, center_y=2))
    motion.spawn(Goldfish, y=3)
    drawn.append(player := arcade.SpriteSolidColor(4, 4, center_y=4))
    esper.create_entity(player, Action(Wait(2) + Remove()))
    body = esper.create_entity(Position(0, 0), Action(MoveBy(4, (4, 0))))
    esper.process(1)
    names = {"Goldfish": Goldfish, "Position": Position, "drawn": drawn, "texture": texture, "player": player}
    data = saved(motion, names)
    for seconds in 0.5, 2:
        esper.process(seconds)
        motion.load(io.BytesIO(data), names)
        assert [sprite.position for sprite in drawn] == [(20, 1), (0, 2), (10, 3), (0, 4)]
    esper.process(1.5)
    assert (list(drawn), esper.component_for_entity(body, Position).x) == ([scenery], 2.5)


def test_all_that_cannot_be_saved_is_named_and_nothing_is_written(motion, tmp_path):
    drawn = arcade.SpriteList(lazy=True)

    class Goldfish(Prefab):
        factory = staticmethod(lambda: arcade.SpriteSolidColor(4, 4))

    drawn.append(motion.spawn(Goldfish)[0].native)
    mover(
        Wait(1) + Call(lambda _: None), 0, 0, Box(threading.Lock()), Position(1, 2), arcade.SpriteCircle(3, (1, 2, 3))
    )
    with pytest.raises(SaveError) as refusal:
        motion.save(tmp_path / "game", {"Box": Box})
    assert not list(tmp_path.iterdir())
    for culprit in "Goldfish", "SpriteList", "<lambda>", "lock", "Position", "SpriteCircle":
        assert culprit in str(refusal.value)


def test_a_world_alone_says_who_loads_an_esper_game(motion):
    mover()
    with pytest.raises(SaveError, match="MotionSystem"):
        World().load(io.BytesIO(saved(motion, {})))


def test_a_worlds_own_save_has_no_esper_entities(motion):
    world, file = World(), io.BytesIO()
    world.spawn(3)
    world.save(file)
    mover()
    motion.load(io.BytesIO(file.getvalue()))
    esper.process(1)
    assert (len(motion.world), list(esper.get_entities())) == (3, [])


def _places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from _places(value[key])


def _damaged(data, dice):
    """The same save, with one value in its esper part or its objects swapped for another."""
    document, arrays = unpacked(data)
    places = list(_places(document[dice.choice(["esper", "esper", "objects"])]))
    (holder, key), (other, other_key) = dice.choice(places), dice.choice(places)
    holder[key] = dice.choice([copy.deepcopy(other[other_key]), None, 0, 1, 3, -1, 2**70, "x", [], {}])
    return packed(document, arrays).getvalue()


def test_a_damaged_file_changes_nothing_or_gives_a_consistent_game(motion):
    game, dice, refused = SchoolGame(motion, 5), random.Random(0), 0
    game.play(10)
    data, snapshot, before = saved(motion, NAMES), motion.snapshot(), game.look()
    for damaged in [data[:-9], *(_damaged(data, dice) for _ in range(150))]:
        try:
            motion.load(io.BytesIO(damaged), NAMES)
        except SaveError:
            refused += 1
            assert game.look() == before
            continue
        for entity, transform in esper.get_component(Transform):
            assert not esper.entity_exists(entity) or motion.entities(transform.group) == [entity]
        with suppress(TypeError):  # from the game's own hook, given a field of the wrong type
            motion.restore(snapshot)
    assert refused > 75
