"""`MotionSystem.snapshot` and `restore`."""

import random
from dataclasses import dataclass, field

import arcade
import esper
import numpy as np
import pygame
import pytest
from esper_fixtures import action_of, mover, transform_of
from school_game import SchoolGame

from shoal import Action, Call, Emit, FadeOut, MotionSystem, MoveBy, Prefab, Remove, SpriteSystem, Transform, Wait


@dataclass
class Position:
    x: float
    y: int


@dataclass(slots=True)
class Bag:
    items: list = field(default_factory=list)


def test_a_shot_that_removed_itself_comes_back_and_calls_again(motion):
    calls = []
    shot = mover(MoveBy(1, (100, 0)) + Call(calls.append) + Remove(), 0, 0, Bag())
    esper.process(0.25)
    parts, snapshot = esper.components_for_entity(shot), motion.snapshot()
    for _ in range(2):
        esper.process(1)
        assert not esper.entity_exists(shot)
        motion.restore(snapshot)
        assert list(map(id, esper.components_for_entity(shot))) == list(map(id, parts))
        assert (transform_of(shot).x, action_of(shot).run.time[0], len(esper.get_component(Bag))) == (25, 0.25, 1)
    assert calls == [shot, shot]


def test_newer_entities_go_and_their_ids_are_given_out_again(motion):
    old, snapshot = esper.create_entity(Bag()), motion.snapshot()
    new = [mover(MoveBy(1, (10, 0))), esper.create_entity(Bag())]
    held = transform_of(new[0])
    esper.process(0.5)
    esper.clear_database()
    motion.restore(snapshot)
    assert (list(esper.get_entities()), len(motion.world), held.x) == ([old], 0, 5)
    assert [mover(), mover()] == new and len(motion.query()) == 2


def test_components_go_back_in_place(motion):
    class Brain:
        def __init__(self, outsider):
            self.random, self.generator, self.outsider = random.Random(1), np.random.default_rng(1), outsider
            self.weights, self.aim, self.bags = np.zeros(2), pygame.Vector2(1, 2), {"left": (Bag([1]),)}

    class Game:
        frame = 0

    entity = esper.create_entity(brain := Brain(game := Game()))
    snapshot, weights = motion.snapshot(), brain.weights
    draws = brain.random.random(), brain.generator.random()
    brain.weights += 1
    brain.aim.x = brain.mood = game.frame = 7
    brain.bags.pop("left")[0].items.append(2)
    esper.remove_component(entity, Brain)
    esper.add_component(entity, Bag())
    motion.restore(snapshot)
    assert esper.components_for_entity(entity) == (brain,) and not esper.get_component(Bag)
    assert (brain.random.random(), brain.generator.random()) == draws and not hasattr(brain, "mood")
    assert (brain.aim, brain.bags, game.frame) == ((1, 2), {"left": (Bag([1]),)}, 7)
    assert brain.weights is weights and not weights.any()


def test_replaced_and_waiting_transforms_and_actions_go_back(motion):
    entity, waiting = mover(MoveBy(4, (40, 0))), esper.create_entity(Action(MoveBy(4, (0, 40))))
    transform, action, snapshot = transform_of(entity), action_of(entity), motion.snapshot()
    for _ in range(2):
        esper.add_component(waiting, Transform())
        esper.process(1)
        assert (transform.x, action.run.time[0], transform_of(waiting).y) == (10, 1, 10)
        esper.add_component(entity, other := Transform(7, 7))
        esper.add_component(entity, Action(Wait(1)))
        esper.process(1)
        motion.restore(snapshot)
        assert other.position == (7, 7) and not esper.has_component(waiting, Transform)


def test_a_pending_delete_stays_pending_and_one_made_since_is_called_off(motion):
    doomed, spared = mover(), mover()
    esper.delete_entity(doomed)
    snapshot = motion.snapshot()
    esper.delete_entity(spared)
    motion.restore(snapshot)
    esper.process(0)
    assert (list(esper.get_entities()), len(motion.world)) == ([spared], 1)


def test_the_last_steps_emissions_keep_their_ids(motion):
    entity = mover(Wait(0.5) + Emit("gone") + Remove())
    esper.process(1)
    snapshot = motion.snapshot()
    mover(Remove())
    esper.process(1)
    motion.restore(snapshot)
    assert motion.emitted("gone").ids.tolist() == [entity]


def test_a_driven_component_replays_without_a_shift(motion):
    motion.drive(Position)
    entity = esper.create_entity(position := Position(0, 0), Action(MoveBy(1, (10, 1.7)) + Remove()))
    esper.process(0.25)
    snapshot = motion.snapshot()
    esper.process(1)
    motion.restore(snapshot)
    assert position == Position(2.5, 0)
    esper.process(0.25)
    assert (position, transform_of(entity).y) == (Position(5, 1), pytest.approx(0.85))


@dataclass
class Renderable:
    sprite: arcade.Sprite


@pytest.mark.parametrize("wrap", [lambda sprite: sprite, Renderable])
def test_sprites_are_back_in_their_places_and_newer_ones_are_gone(motion, wrap):
    esper.add_processor(SpriteSystem(motion, Renderable) if wrap is Renderable else SpriteSystem(motion))
    drawn = arcade.SpriteList(lazy=True, use_spatial_hash=True)

    def add(action):
        drawn.append(arcade.SpriteSolidColor(4, 4))
        esper.create_entity(wrap(drawn[-1]), Action(action))

    for seconds in 1, 9, 1:
        add((FadeOut(seconds) | MoveBy(seconds, (100, 0))) + Remove())
    before, snapshot = list(drawn), motion.snapshot()
    esper.process(0.5)
    add(Wait(9))
    esper.process(1)
    motion.restore(snapshot)
    assert list(drawn) == before and [(sprite.center_x, sprite.alpha) for sprite in drawn] == [(0, 255)] * 3
    assert len(arcade.get_sprites_at_point((0, 0), drawn)) == 3
    esper.process(1)
    assert list(drawn) == before[1:2]


def test_pygame_sprites_are_back_in_their_groups(motion):
    drawn = pygame.sprite.Group()
    esper.create_entity(old := pygame.sprite.Sprite(drawn))
    snapshot = motion.snapshot()
    old.kill()
    esper.create_entity(pygame.sprite.Sprite(drawn))
    motion.restore(snapshot)
    assert (drawn.sprites(), old.groups()) == ([old], [drawn])


def test_instances_come_and_go_with_their_hooks(motion):
    heard, removed = [], []

    class Boss(Prefab):
        hits = []

        def on_remove(self):
            heard.append(("removed", self))
            esper.create_entity(Transform(), Bag())

        def on_restore(self):
            heard.append(("restored", self, list(self.hits)))

    dying, surviving = motion.spawn(Boss, 2)
    snapshot = motion.snapshot()
    dying.hits.append(1)
    dying.action.do(Remove())
    (newer,) = motion.spawn(Boss)
    esper.process(0)
    motion.world.on_removed(removed.append)
    motion.restore(snapshot)
    assert heard == [("removed", dying), ("removed", newer), ("restored", dying, [])] and not removed
    assert (dying.alive, surviving.alive, newer.alive, len(list(esper.get_entities()))) == (True, True, False, 2)
    esper.delete_entity(dying.entity)
    motion.sync()
    assert heard[3:] == [("removed", dying)]


def test_refusals(motion):
    snapshot = motion.snapshot()
    with pytest.raises(TypeError, match=r"MotionSystem\.snapshot"):
        motion.restore(motion.world.snapshot())
    with pytest.raises(ValueError, match="another MotionSystem"):
        MotionSystem().restore(snapshot)
    entity = mover(Wait(0.5) + Call(lambda _: motion.restore(snapshot)))
    with pytest.raises(RuntimeError, match="inside a callback"):
        esper.process(1)
    assert esper.entity_exists(entity)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_game_replays_alike(motion, seed):
    game = SchoolGame(motion, seed)
    game.play(8)
    snapshots, records = [], []
    for _ in range(3):
        snapshots.append(motion.snapshot())
        records.append(game.play(8))
    for index in 1, 2, 0, 2:
        motion.restore(snapshots[index])
        assert game.play(8) == records[index]
