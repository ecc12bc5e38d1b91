"""Shoal inside other games: esper, single values, real arcade sprites and rollback."""

from collections import deque
from functools import partial
from time import perf_counter
from timeit import Timer
from types import SimpleNamespace

import esper
import numpy as np
from harness import at_most, count, lead, listed, main, race, span

from shoal import Action, Bezier, MotionSystem, Transform, World
from shoal.workload import DT, five_curves, populated

CHURN = 100


def _in_esper(n, name):
    """A new esper world in which the five-curve mix is swimming."""
    esper.switch_world(name)
    motion = MotionSystem()
    esper.add_processor(motion)
    for swarm in five_curves(n):
        motion.create_entities(swarm.start(motion.world))
    for _ in range(n // 100):
        esper.process(0.0)
    return motion


def _leave(name):
    esper.switch_world("default")
    esper.delete_world(name)


def process(options):
    """`esper.process` against the same world's own step."""
    n = options.one(100_000)
    motion = _in_esper(n, "process")
    frames = {"process": partial(esper.process, DT), "step": partial(motion.world.step, DT)}
    times = race(frames, options.seconds)
    yield at_most(f"{count(n)} moving", times["process"] / times["step"], 1.2, listed(times))
    _leave("process")


def _shot():
    return Bezier(3, (150, 200), (350, -200), (600, 0), face=True)


class _Shooter:
    """A game that fires bullets and deletes them a second later. Only its `esper.process` is timed."""

    def __init__(self, motion_for_shot, holds):
        self.motion_for_shot, self.salvos, self.frames = motion_for_shot, deque(), []
        self.held = deque(maxlen=70 * CHURN if holds else 0)
        for _ in range(120):
            self.frame()
        self.frames.clear()

    def frame(self):
        motions = (self.motion_for_shot() for _ in range(CHURN))
        bullets = [(Transform(640.0, 0.0), Action(motion)) for motion in motions]
        self.salvos.append([esper.create_entity(*components) for components in bullets])
        self.held += bullets
        for bullet in self.salvos.popleft() if len(self.salvos) > 60 else ():
            esper.delete_entity(bullet)
        start = perf_counter()
        esper.process(DT)
        self.frames.append(perf_counter() - start)

    def mean_frame(self, seconds):
        first, start = len(self.frames), perf_counter()
        while perf_counter() - start < seconds:
            self.frame()
        timed = self.frames[first:]
        self.pause = (perf_counter() - start - sum(timed)) / len(timed)
        return np.mean(timed)


def _paced_step(world, shooter, seconds):
    """A step's time when the game's own work comes between steps, and the helper threads go to sleep."""
    steps, start = [], perf_counter()
    while (now := perf_counter()) - start < seconds:
        while perf_counter() < now + shooter.pause:
            pass
        before = perf_counter()
        world.step(DT)
        steps.append(perf_counter() - before)
    return np.mean(steps)


def churn(options):
    """`esper.process` while the game creates and deletes 100 entities a frame.

    The baseline is `world.step` alone, called at the same pace. Steps that come back to back are faster.
    """
    n, shot = options.one(100_000), _shot()
    for measure, motion_for_shot, holds, target in (
        ("one motion", lambda: shot, False, 3),
        ("components that the game holds", lambda: shot, True, None),
        ("a new motion each", _shot, False, None),
    ):
        motion = _in_esper(n - 60 * CHURN if n > 120 * CHURN else n, "churn")
        shooter = _Shooter(motion_for_shot, holds)
        paced = SimpleNamespace(mean_frame=partial(_paced_step, motion.world, shooter))
        times = race(
            {"process": shooter, "step": paced, "back to back": partial(motion.world.step, DT)},
            options.seconds,
        )
        name, ratio = f"{count(n)}, {measure}", times["process"] / times["step"]
        detail = f"{listed(times)}; 99th percentile {span(np.percentile(shooter.frames, 99))}"
        yield at_most(name, ratio, target, detail)
        if target:
            yield at_most("the same, against steps back to back", times["process"] / times["back to back"], target)
        _leave("churn")


class _Plain:
    def __init__(self):
        self._x = 0.0

    @property
    def x(self):
        return self._x

    @x.setter
    def x(self, value):
        self._x = value


def transform(options):
    """One moving entity's `Transform.x`, against a plain Python property."""
    _in_esper(1000, "transform")
    esper.process(DT)
    subjects = {"Transform": esper.component_for_entity(1, Transform), "property": _Plain()}
    for measure, statement in ("reading", "it.x"), ("writing", "it.x = 500.5"):
        timers = {
            name: Timer(f"{statement};" * 20, "it = subject", globals={"subject": it}) for name, it in subjects.items()
        }
        times = race({name: partial(timer.timeit, 50) for name, timer in timers.items()}, options.seconds)
        yield at_most(measure, times["Transform"] / times["property"], None, listed(times, 1000))
    _leave("transform")


def sprites(options):
    """Real arcade sprites that face along Beziers, against ArcadeActions' `FollowPathUntil`."""
    from peers.with_arcade_actions import Action as PeerAction
    from peers.with_arcade_actions import arcade

    from actions import FollowPathUntil, infinite  # isort: skip
    from shoal import SpriteSync  # isort: skip

    n, random = options.one(5000), np.random.default_rng(0)
    points = random.uniform(0, 300, (4, n, 2)) + np.array([0, 300, 600, 900])[:, None, None]
    ours, theirs, sync = arcade.SpriteList(lazy=True), arcade.SpriteList(lazy=True), SpriteSync(World())
    PeerAction.stop_all()
    for path in points.transpose(1, 0, 2).tolist():
        for sprite_list in ours, theirs:
            sprite_list.append(arcade.Sprite(center_x=path[0][0], center_y=path[0][1]))
        FollowPathUntil(path, 20, infinite, rotate_with_path=True).apply(theirs[-1])
    run = sync.add(ours).do(Bezier(60, *points[1:], absolute=True, face=True).forever())

    def frame():
        sync.world.step(DT)
        sync.update()

    times = race({"Shoal": frame, "ArcadeActions": partial(PeerAction.update_all, DT)}, options.seconds)
    shown = np.array([sprite.position for sprite in ours])
    if not np.array_equal(shown, np.column_stack([run.group.x, run.group.y])):
        raise AssertionError("the sprites are not where their entities are")
    if any(sprite.center_x == x for sprite, x in zip(theirs, points[0, :, 0], strict=True)):
        raise AssertionError("ArcadeActions left a sprite unmoved")
    PeerAction.stop_all()
    yield lead(f"{count(n)} sprites", times, 4, n)


def snapshot(options):
    """`World.snapshot` against copying as many bytes."""
    n = options.one(100_000)
    motion = _in_esper(n, "snapshot")
    for measure, world in (count(n), populated(five_curves(n))), (f"{count(n)} under esper", motion.world):
        block = np.ones(world.snapshot().nbytes, np.uint8)
        times = race({"snapshot": world.snapshot, "copy": block.copy}, options.seconds)
        detail = f"{listed(times)}, {len(block) / n:.0f} bytes an entity"
        yield at_most(measure, times["snapshot"] / times["copy"], 3, detail)
    _leave("snapshot")


CASES = process, churn, transform, sprites, snapshot

if __name__ == "__main__":
    main(*CASES)
