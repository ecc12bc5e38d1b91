"""The standard workloads. The main one is an even mix of five looping, facing curves, with parameters by entity."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal import Bezier, Circle, Cycloid, Ellipse, Flock, Group, Path, Sine, World

DT = 1 / 60
"""Seconds in a frame."""

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Swarm:
    """Entities on one kind of curve. Every array has one value, or one point, for each."""

    curve: Callable[..., Path]
    x: Floats
    y: Floats
    elapsed: Floats
    duration: Floats
    arguments: tuple[Floats, ...]

    def __len__(self) -> int:
        return len(self.x)

    def path(self, **options: Any) -> Path:
        """One facing pass along the curve."""
        return self.curve(self.duration, *self.arguments, face=True, **options)

    def start(self, world: World) -> Group:
        """Spawn the entities and set them looping."""
        group = world.spawn(len(self), x=self.x, y=self.y)
        group.do(self.path().forever(), elapsed=self.elapsed)
        return group


def _swarm(curve: Callable[..., Path], n: int, random: np.random.Generator) -> Swarm:
    def numbers(low: float, high: float) -> Floats:
        return random.uniform(low, high, n)

    def points(left: float, right: float, bottom: float, top: float) -> Floats:
        return np.column_stack([numbers(left, right), numbers(bottom, top)])

    turns = random.choice([-2.0, -1.0, 1.0, 2.0], n)
    shapes: dict[Callable[..., Path], Callable[[], tuple[Floats, ...]]] = {
        Circle: lambda: (points(30, 150, -100, 100), turns),
        Ellipse: lambda: (points(60, 200, 30, 100), turns, numbers(0, 1), numbers(0, 180)),
        Sine: lambda: (points(200, 600, -200, 200), numbers(20, 80), turns),
        Bezier: lambda: tuple(points(left, left + 100, -200, 200) for left in (100, 300, 500)),
        Cycloid: lambda: (numbers(50, 80), turns, numbers(0, 1), points(80, 200, -50, 50)),
    }
    duration = numbers(2, 6)
    return Swarm(curve, numbers(0, 1280), numbers(0, 720), numbers(0, 1) * duration, duration, shapes[curve]())


def five_curves(n: int, seed: int = 0) -> list[Swarm]:
    """Share n entities evenly between circles, ellipses, sines, Beziers and cycloids. None has a cusp."""
    random = np.random.default_rng(seed)
    curves: list[Callable[..., Path]] = [Circle, Ellipse, Sine, Bezier, Cycloid]
    return [_swarm(curve, (n + 4 - index) // 5, random) for index, curve in enumerate(curves)]


def populated(swarms: list[Swarm], **options: Any) -> World:
    """A new `World(**options)` in which the swarms have started."""
    world = World(**options)
    for swarm in swarms:
        swarm.start(world)
    return world


def school(n: int, **options: Any) -> Group:
    """A flock in a new `World(**options)`, in which each has about 20 neighbours."""
    random, radius, speed = np.random.default_rng(0), 40, 90
    positions, headings = random.uniform(0, radius * (np.pi * n / 20) ** 0.5, (n, 2)), random.uniform(0, 2 * np.pi, n)
    fish = World(**options).spawn(n, position=positions, vx=speed * np.cos(headings), vy=speed * np.sin(headings))
    fish.do(Flock(radius, speed))
    return fish


def shots_and_fish(n: int, **options: Any) -> tuple[Group, Group]:
    """n fish of mixed radii in a new `World(**options)`, and a shot among them for every 25."""
    random, world, side, shots = np.random.default_rng(0), World(**options), 40 * n**0.5, n // 25 + 1
    fish = world.spawn(n, position=random.uniform(0, side, (n, 2)), radius=random.uniform(4, 16, n))
    return world.spawn(shots, position=random.uniform(0, side, (shots, 2)), radius=3), fish


def time_frames(frame: Callable[[], object], seconds: float, least: int = 1) -> Floats:
    """How long each call of `frame` takes, calling it for that many seconds and at least `least` times."""
    now = time.perf_counter
    marks = [now()]
    end = marks[0] + seconds
    while marks[-1] < end or len(marks) <= least:
        frame()
        marks.append(now())
    return np.diff(marks)
