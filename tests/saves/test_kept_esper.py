"""Esper games' saves of version 1, which every release must open. The files are never written again."""

import random
from collections import Counter, OrderedDict, defaultdict
from dataclasses import dataclass
from pathlib import Path

import arcade
import esper
import numpy as np
import pygame
import pytest
from esper_fixtures import action_of, fresh_esper, motion, transform_of  # noqa: F401

from shoal import Action, Call, Group, MoveBy, Prefab, Remove, Run, SpriteSystem, Transform, Wait

KEPT = Path(__file__).parent / "kept/esper-1.shoal"


@dataclass
class Grudge:
    entity: int
    transform: Transform
    action: Action
    group: Group
    run: Run
    victim: Transform


class Odds:
    def __init__(self):
        self.dice, self.generator, self.aim = random.Random(1), np.random.default_rng(1), pygame.Vector2(3, 4)


class Boss(Prefab):
    tags = "boss"
    motion = MoveBy(2, (100, 0)) + Prefab.call("roar") + Remove()
    factory = staticmethod(lambda: arcade.SpriteSolidColor(4, 4))
    heard = ()

    def roar(self):
        self.heard += ("roar",)

    def charge(self, entity):
        self.heard += (entity,)


def names_for(system):
    esper.add_processor(SpriteSystem(system))
    drawn, texture = arcade.SpriteList(lazy=True), arcade.make_soft_square_texture(4, arcade.color.RED)
    return {"Grudge": Grudge, "Odds": Odds, "Boss": Boss, "drawn": drawn, "texture": texture}


def play_the_game_that_was_saved(system, names):
    (boss,) = system.spawn(Boss, y=10)
    boss.action.do(Wait(1.5) + Call(boss.charge))
    names["drawn"].extend([arcade.Sprite(names["texture"]), boss.native])
    esper.create_entity(names["drawn"][0], Transform(0, 90), Action(MoveBy(4, (0, -80))))
    esper.create_entity(victim := Transform(7, 8, tags="gone"), Action(Remove()))
    esper.create_entity(Grudge(1, boss.transform, boss.action, boss.transform.group, boss.action.run, victim), Odds())
    esper.create_entity(Action(MoveBy(1, (5, 0))))
    esper.process(1)
    esper.delete_entity(esper.create_entity(Transform()))


@pytest.mark.parametrize("is_loaded", [True, False])
def test_the_kept_save_plays_on_as_its_game_does(motion, is_loaded):  # noqa: F811
    names = names_for(motion)
    if is_loaded:
        motion.load(KEPT, names)
    else:
        play_the_game_that_was_saved(motion, names)
    boss, (grudge, odds) = esper.component_for_entity(1, Boss), esper.components_for_entity(4)
    assert (grudge.entity, grudge.transform, grudge.action) == (1, boss.transform, action_of(1))
    assert (grudge.group, grudge.run.time[0]) == (motion.world.tagged("boss"), 1)
    assert (grudge.victim.position, grudge.victim.tags) == ((7, 8), {"gone"})
    assert (odds.dice.random(), odds.generator.random()) == (Odds().dice.random(), Odds().generator.random())
    assert odds.aim == (3, 4)
    assert np.array([sprite.position for sprite in names["drawn"]]) == pytest.approx(
        np.array([[0, 70], [50, 10]]), abs=1e-3
    )
    esper.add_component(5, Transform())
    esper.process(1.5)
    assert (boss.heard, transform_of(5).x, len(names["drawn"])) == ((1, "roar"), 5, 1)
    assert (list(esper.get_entities()), esper.create_entity()) == ([2, 4, 5], 7)


@dataclass
class Hoard:
    bag: list
    values: tuple


def hoard():
    bag = [1]
    return Hoard(bag, (bag, OrderedDict(a=1), Counter("aab"), defaultdict(list), np.float32(0.1), arcade.color.RED))


def test_the_kept_save_of_containers_has_their_types_and_what_they_share(motion):  # noqa: F811
    motion.load(KEPT.with_name("esper-2.shoal"), {"Hoard": Hoard, "Color": arcade.types.Color})
    loaded = esper.component_for_entity(1, Hoard)
    assert repr(loaded) == repr(hoard()) and loaded.bag is loaded.values[0]
