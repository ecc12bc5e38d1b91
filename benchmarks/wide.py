"""Every feature through every interface, at 10, 1k, 100k and 1M entities: median / worst frame."""

import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import esper
import features
import numpy as np
from features import COLUMN, MOTIONS, sample_frame
from game_features import EACH_FRAME, LEADER, ONCE, REACTIONS, SIDE
from harness import Row, count, main, span

import shoal
from shoal import Action, Circle, MotionSystem, Transform, World
from shoal.scenes import ScenePlayer, parse_scene
from shoal.workload import DT, time_frames

SIZES = 10, 1000, 100_000, 1_000_000

SCENE = """
version = 1
[species.fish]
columns = {{ {column} = 0 }}
[[waves]]
species = "fish"
count = {n}
at = [{{ min = 0, max = 1280 }}, {{ min = 0, max = 720 }}]
phase = {{ min = 0, max = 20 }}
vars = {{ d = {{ min = 1, max = 7 }}, r = {{ min = 20, max = 200 }} }}
motion = {{ type = "sequence", of = [{table}], repeat = "forever" }}
"""
REACTIVE_SCENE = """
version = 1
[species.fish]
[species.{leader}]
[[waves]]
species = "{leader}"
motion = {{ type = "circle", duration = 5, center = [100, 0], repeat = "forever" }}
[[waves]]
species = "fish"
count = {n}
at = [{{ min = 0, max = {side} }}, {{ min = 0, max = {side} }}]
vars = {{ d = {{ min = 1, max = 7 }}, r = {{ min = 20, max = 200 }} }}
motion = {table}
"""


def frame_of(name, group, step):
    """Set a group doing one feature, in place of whatever it was doing, and give its frame."""
    (group.world.everyone - group).remove()
    if name not in REACTIONS:
        return features.frame_of(name, group, step, ONCE, EACH_FRAME)
    features.reset(group)
    (x, y, _, d, r), side = features.numbers(len(group)), SIDE * (len(group) / 4000) ** 0.5
    group.x, group.y = x * side / 1280, y * side / 720
    group.world.spawn(x=side / 2, y=side / 2, radius=20, tags=LEADER).do(Circle(5, (100, 0)).forever())
    group.do(REACTIONS[name].motion(d, r, np.column_stack([r, r / 2])))
    step(1.0)
    return partial(step, DT)


def scene_text(name, n):
    if name in REACTIONS:
        return REACTIVE_SCENE.format(n=n, side=SIDE * (n / 4000) ** 0.5, leader=LEADER, table=REACTIONS[name].table)
    return SCENE.format(column=COLUMN, n=n, table=MOTIONS[name].table)


def scene_frame(name, n):
    world = World()
    player = ScenePlayer(parse_scene(scene_text(name, n)), world)
    return lambda: (player.update(DT), world.step(DT))


def _sweep(options, names, make_frame, sizes=SIZES, least=10):
    """A row for each feature. Its result is the median for one entity, at the largest size."""
    for name in names:
        if options.only in name:
            cells = {}
            for n in options.each(*sizes):
                frame = make_frame(name, n)
                frame()
                median, slow = np.percentile(time_frames(frame, options.seconds / 10, least), [50, 100])
                cells[count(n)] = f"{span(median)} / {span(slow)}"
            detail = "; ".join(f"{size}: {cell}" for size, cell in cells.items())
            yield Row(name, span(median / n), detail=detail, data={"cells": cells, "seconds": median})


EVERYTHING = *MOTIONS, *REACTIONS, *ONCE, *EACH_FRAME


def world(options):
    """`World.step`: median / worst frame."""

    def make_frame(name, n):
        group = World().spawn(n)
        return frame_of(name, group, group.world.step)

    return _sweep(options, EVERYTHING, make_frame)


@cache
def _esper_group(n):
    esper.switch_world(str(n))
    motion = MotionSystem()
    esper.add_processor(motion)
    return motion.group([esper.create_entity(Transform(), Action()) for _ in range(n)])


def processors(options):
    """`esper.process` with a `MotionSystem`: median / worst frame."""

    def make_frame(name, n):
        esper.switch_world(str(n))
        return frame_of(name, _esper_group(n), esper.process)

    return _sweep(options, EVERYTHING, make_frame)


@cache
def _sprite_group(n):
    import arcade

    sync, sprites = shoal.SpriteSync(World()), arcade.SpriteList(lazy=True)
    sprites.extend(arcade.Sprite() for _ in range(n))
    return sync.add(sprites), lambda dt: (sync.world.step(dt), sync.update())


def sprites(options):
    """A step and `SpriteSync.update` on arcade sprites: median / worst frame."""
    return _sweep(options, EVERYTHING, lambda name, n: frame_of(name, *_sprite_group(n)), SIZES[:3], least=3)


def scenes(options):
    """`ScenePlayer.update` and a step: median / worst frame."""
    return _sweep(options, [name for name, feature in (MOTIONS | REACTIONS).items() if feature.table], scene_frame)


def samples(options):
    """`sample` of one entity's motion at that many times: median / worst call."""
    return _sweep(options, MOTIONS, sample_frame, least=1)


def commands(options):
    """The command line, from start to exit, on a scene of Beziers: median / slowest of the runs."""
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "scene.toml")
        lines = {
            "check": ["check", scene],
            "plot": ["plot", scene, "-o", "plot.png"],
            "tank --screenshot": ["tank", scene, "--screenshot", "tank.png", "--size", "320x180"],
        }

        def make_frame(name, n):
            scene.write_text(scene_text("bezier", n))
            line = [sys.executable, "-c", "from shoal.cli import main; main()", *lines[name]]
            return partial(subprocess.run, line, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        yield from _sweep(options, lines, make_frame, least=1)


if __name__ == "__main__":
    main(world, processors, sprites, scenes, samples, commands)
