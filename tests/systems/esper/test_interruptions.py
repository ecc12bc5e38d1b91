"""Ctrl-C at each place in a frame where Python can deliver it."""

import dis
import itertools
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import arcade
import esper
import pytest
from esper_fixtures import action_of, mover, transform_of

from shoal import (
    Action,
    Call,
    MotionSystem,
    MoveBy,
    Place,
    Prefab,
    Remove,
    SpriteSync,
    SpriteSystem,
    Transform,
    Wait,
    World,
)

RIGHT, UP = MoveBy(1, (100, 0)), MoveBy(1, (0, 100))
FOLDERS = "systems", "components", "esper"
MOST_VISITS = 3
"""How many passes through one place are tried."""


@cache
def delivery_points(code):
    """Besides the start of a function, these are the end of a call and the end of a loop's body."""
    return {
        after.offset
        for before, after in itertools.pairwise(dis.get_instructions(code))
        if after.opname == "JUMP_BACKWARD" or before.opname in ("CALL", "CALL_KW", "CALL_FUNCTION_EX")
    }


@cache
def is_watched(code):
    path = Path(code.co_filename)
    is_ours = path.name == "interrupts.py" or not set(path.parts[-3:-1]).isdisjoint(FOLDERS)
    return is_ours and code.co_filename != __file__


def interrupted(work, count):
    """Raise KeyboardInterrupt at the given point of some work. False if it has fewer points."""
    points, visits = itertools.count(), Counter()

    def trace(frame, event, _):
        code = frame.f_code
        if event == "call":
            if not is_watched(code) and not is_watched(frame.f_back.f_code):
                return None
            frame.f_trace_opcodes = is_watched(code)
        if event == "call" or (event == "opcode" and frame.f_lasti in delivery_points(code)):
            visits[code, frame.f_lasti] += 1
            if visits[code, frame.f_lasti] <= MOST_VISITS and next(points) == count:
                raise KeyboardInterrupt
        return trace

    before, hook = sys.gettrace(), sys.unraisablehook
    sys.unraisablehook = lambda lost: lost.exc_type is KeyboardInterrupt or hook(lost)  # as in a `__del__`
    sys.settrace(trace)
    try:
        with suppress(KeyboardInterrupt):
            work()
    finally:
        sys.settrace(before)
        sys.unraisablehook = hook
    return next(points) > count


def births(motion):
    late, twice = Action(RIGHT, elapsed=0.25), Action(Place((5, 0)) + UP)
    run = twice.do(RIGHT)
    run.speed = 2
    kept = [Transform(10, 0, angle=3), Transform(), Transform()]
    for transform, action in zip(kept, [Action(RIGHT), late, twice], strict=True):
        esper.create_entity(transform, action)
    for _ in range(2):
        mover(MoveBy(0.1, (1, 0)) + Remove())
    yield
    assert [(t.x, t.y, t.angle) for t in kept] == [(110, 0, 3), (100, 0, 0), (105, 100, 0)]
    assert (len(motion.world), late.done, run.done[0]) == (3, True, True)


def deaths(motion):
    entities = [mover(MoveBy(0.1, (1, 0)) + Remove(), 5) for _ in range(2)] + [mover(RIGHT, 7) for _ in range(3)]
    esper.process(0)
    kept, action = [transform_of(entity) for entity in entities[1:4]], action_of(entities[2])
    esper.delete_entity(entities[2], immediate=True)
    esper.remove_component(entities[3], Transform)
    esper.add_component(entities[4], Position(0, 0))
    esper.delete_entity(entities[4])
    yield
    assert ([t.x for t in kept], list(esper.get_entities()), len(motion.world)) == ([6, 7, 7], [entities[3]], 0)
    esper.create_entity(kept[0], action)
    action.do(RIGHT)
    esper.process(1)
    assert kept[0].x == 106


def replacements(motion):
    first, second, third = mover(RIGHT), mover(RIGHT), esper.create_entity(Action(UP))
    esper.process(0)
    old = transform_of(first), action_of(second)
    esper.add_component(first, Transform(500, 0))
    esper.add_component(second, Action(UP))
    esper.add_component(third, Transform(1, 0))
    yield
    assert [transform_of(entity).position for entity in (first, second, third)] == [(600, 0), (0, 100), (1, 100)]
    assert (old[0].x, old[1].done) == (0, True)


@dataclass
class Position:
    x: float
    y: float


def driven(motion):
    motion.drive(Position)
    old, new, swapped, mortal = Position(1, 2), Position(3, 4), Position(5, 6), Position(7, 8)
    esper.create_entity(old, Action(MoveBy(0.1, (10, 0))))
    esper.create_entity(mortal, Action(MoveBy(0.1, (10, 0)) + Remove()))
    entity = esper.create_entity(Position(9, 9), Action(RIGHT))
    esper.process(0)
    esper.add_component(entity, swapped)
    esper.create_entity(new, Action(RIGHT))
    old.y = 20
    yield
    assert [old, new, swapped, mortal] == [Position(11, 20), Position(103, 4), Position(105, 6), Position(17, 8)]


def sprites(motion):
    esper.add_processor(SpriteSystem(motion))
    drawn = arcade.SpriteList(lazy=True)
    drawn.extend([arcade.SpriteSolidColor(4, 4, 10, 0) for _ in range(2)])
    esper.create_entity(drawn[0], Action(Wait(0.1) + Remove()))
    esper.create_entity(drawn[1], Action(MoveBy(0.1, (10, 0))))
    yield
    assert [sprite.position for sprite in drawn] == [(20, 0)]


def prefabs(motion):
    farewells = []

    class Fish(Prefab):
        motion = Wait(0.1) + Remove()

        def on_remove(self):
            farewells.append(self.entity)

    fish = motion.spawn(Fish, 3)
    esper.delete_entity(fish[0].entity, immediate=True)
    yield
    assert len(set(farewells)) == len(farewells) >= 2  # the interruption may be in a hook
    assert (any(one.alive for one in fish), len(motion.world)) == (False, 0)


def callbacks(motion):
    class Fish(Prefab):
        motion = RIGHT + Remove()

    def breed(entity):
        mover(RIGHT + Remove())
        motion.spawn(Fish)

    entity = mover(Wait(0.1) + Call(breed) + RIGHT)
    esper.process(0)
    yield
    acting = [each for each, _ in esper.get_component(Action)]  # before 3.6, esper can be cut short between components
    assert (acting, transform_of(entity).x) == ([entity], 100)


@pytest.mark.parametrize("scene", [births, deaths, replacements, driven, sprites, prefabs, callbacks])
def test_the_frames_after_ctrl_c_find_esper_and_the_world_in_agreement(fresh_esper, scene):
    for count in itertools.count():
        esper.switch_world("interrupted")
        esper.add_processor(motion := MotionSystem())
        play = scene(motion)
        next(play)
        was_interrupted = interrupted(lambda: esper.process(0.2), count)
        esper.process(0)
        owners = [entity for entity, _ in esper.get_component(Transform)]
        assert sorted(motion.entities(motion.world.everyone)) == sorted(owners)
        assert len(motion.world) == len(owners)
        esper.process(2)
        next(play, None)
        esper.switch_world("test")
        esper.delete_world("interrupted")
        if not was_interrupted:
            break
    assert count > 100


def test_the_update_after_ctrl_c_finishes_a_sprite_syncs_work():
    for count in itertools.count():
        sync, drawn = SpriteSync(World()), arcade.SpriteList(lazy=True)
        drawn.extend([arcade.SpriteSolidColor(4, 4) for _ in range(3)])
        group = sync.add(drawn)
        group.do(RIGHT)
        group[0].remove()
        drawn[1].kill()
        sync.world.step(0.5)
        was_interrupted = interrupted(sync.update, count)
        sync.update()
        assert ([sprite.center_x for sprite in drawn], len(sync), len(sync.world)) == ([50], 1, 1)
        if not was_interrupted:
            break
    assert count > 50


def test_a_restore_that_is_cut_short_can_be_done_again(motion):
    drawn = arcade.SpriteList(lazy=True)
    esper.add_processor(SpriteSystem(motion))
    drawn.append(arcade.SpriteSolidColor(2, 2))
    entity = mover(RIGHT + Remove(), 0, 0, drawn[0])
    snapshot = motion.snapshot()
    for count in itertools.count(0, 3):
        newer = motion.spawn(Prefab)
        esper.process(2)
        was_cut_short = interrupted(lambda: motion.restore(snapshot), count)
        motion.restore(snapshot)
        esper.process(0.5)
        assert (list(esper.get_entities()), len(motion.world), newer[0].alive) == ([entity], 1, False)
        assert [sprite.center_x for sprite in drawn] == [transform_of(entity).x] == [50]
        if not was_cut_short:
            break
