"""A frame of the tank, against ArcadeActions and a plain SpriteList. Needs no display on Linux."""

import os
import sys
from collections.abc import Iterator
from functools import cache

if sys.platform == "linux":
    os.environ["ARCADE_HEADLESS"] = "1"

import arcade
import esper
import numpy as np
from actions import Action, FollowPathUntil, infinite
from harness import Frame, Options, Row, at_least, at_most, count, figure, listed, main, race, span

from shoal import Bezier, SwarmRenderer, World
from shoal.fishtank.art.species import SPECIES
from shoal.fishtank.catalog import SceneFile
from shoal.fishtank.fishing import view
from shoal.fishtank.fishing.game import Game
from shoal.fishtank.painter import Painter, look_of
from shoal.fishtank.tank import Tank
from shoal.workload import DT, time_frames

SIZE = 1280, 720


@cache
def window() -> arcade.Window:
    return arcade.Window(*SIZE, visible=False, antialiasing=False)


def finished(*calls: Frame) -> Frame:
    """A frame that makes `calls`, and waits for the OpenGL work that they start."""
    return lambda: [call() for call in (*calls, window().ctx.finish)]


def control_points(n: int) -> np.ndarray:
    return np.random.default_rng(0).random((4, n, 2)) * SIZE


def on_beziers(n: int) -> SwarmRenderer:
    """Sardines with beating tails, each on its own Bezier."""
    start, *points = control_points(n)
    swim = Bezier(60, *(point - start for point in points), face=True)
    world = World()
    world.spawn(n, x=start[:, 0], y=start[:, 1]).do(swim.yoyo().forever())
    return SwarmRenderer(world, look_of(SPECIES["sardine"]))


def step_and_upload(swarm: SwarmRenderer) -> Frame:
    return finished(lambda: swarm.world.step(DT), swarm.upload)


def cpu(options: Options) -> Iterator[Row]:
    """A frame's CPU work, which is simulation and upload, without rasterising."""
    window()
    n = options.one(100_000)
    stress = Painter(Tank(SceneFile("stress"), fish=n, at=30)).fish
    for name, swarm in ("on Beziers", on_beziers(n)), ("in the stress scene", stress):
        frames = {"with upload": step_and_upload(swarm), "step": lambda swarm=swarm: swarm.world.step(DT)}
        times = race(frames, options.seconds)
        yield at_most(f"{count(n)} {name}, over world.step", times["with upload"] / times["step"], 3, listed(times))

    n = options.one(10_000)
    texture, sprites = arcade.Texture(SPECIES["sardine"].frames[0]), arcade.SpriteList()
    for points in control_points(n).transpose(1, 0, 2).tolist():
        sprites.append(arcade.Sprite(texture))
        FollowPathUntil(points, 20, infinite, rotate_with_path=True).apply(sprites[-1])
    theirs = finished(lambda: Action.update_all(DT), sprites.write_sprite_buffers_to_gpu)
    times = race({"Shoal": step_and_upload(on_beziers(n)), "ArcadeActions": theirs}, options.seconds)
    Action.stop_all()
    lead = times["ArcadeActions"] / times["Shoal"]
    yield at_least(f"{count(n)} on Beziers, against ArcadeActions", lead, 100, listed(times))


def drawing(options: Options) -> Iterator[Row]:
    """The reef at 1280 x 720, against a SpriteList of its fish that neither move nor beat their tails."""
    ctx = window().ctx
    tank = Tank(SceneFile("reef"))
    painter, fish, sprites = Painter(tank), tank.world.everyone, arcade.SpriteList()
    textures = [arcade.Texture(art.frames[0]) for art in tank.look.art]
    for kind, *pose, scale in zip(fish.species.astype(int), fish.x, fish.y, fish.angle, fish.scale, strict=True):
        sprites.append(arcade.Sprite(textures[kind], scale / tank.look.art[kind].detail, *pose))
    multisampled = ctx.framebuffer(color_attachments=[ctx.texture(SIZE, samples=4)])

    def antialiased() -> None:
        with multisampled.activate():
            multisampled.clear()
            sprites.draw()

    painter.camera.use()
    frames = {
        "fish": finished(window().clear, painter.fish.draw),
        "SpriteList": finished(window().clear, sprites.draw),
        "antialiased SpriteList": finished(antialiased),
        "scene": finished(lambda: esper.process(0.0)),
    }
    times = race(frames, options.seconds)
    for measure, ours, theirs, target in [
        (f"its {len(fish):,} fish, both without antialiasing", "fish", "SpriteList", 1),
        ("fish and water, against arcade's default window", "scene", "antialiased SpriteList", 1),
        ("fish and water, against no antialiasing", "scene", "SpriteList", None),
    ]:
        detail = listed({name: times[name] for name in (ours, theirs)})
        yield at_least(measure, times[theirs] / times[ours], target, detail)
    frame = race({"frame": finished(lambda: esper.process(DT))}, options.seconds)["frame"]
    yield Row("frames a second", figure(1 / frame), "≥ 30", frame <= 1 / 30, ctx.info.RENDERER)


def scenes(options: Options) -> Iterator[Row]:
    """Whole frames at 1280 x 720, simulated and drawn: median / worst."""
    renderer = window().ctx.info.RENDERER
    for name in "reef", "stress", "flock", "fishing":
        esper.switch_world(name)
        if name == "fishing":
            game = Game()
            frame, world = finished(lambda: esper.process(DT), view.Painter(game).draw), game.world
        else:
            tank = Tank(SceneFile(name), at=30)
            Painter(tank).camera.use()
            frame, world = finished(lambda: esper.process(DT)), tank.world
        time_frames(frame, options.seconds)
        times = time_frames(frame, options.seconds, least=30)
        result = f"{span(np.median(times))} / {span(times.max())}"
        yield Row(f"{name}, {len(world):,} entities", result, detail=renderer)


if __name__ == "__main__":
    main(cpu, drawing, scenes)
