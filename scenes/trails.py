"""The paths that a scene's members take, found by playing a few of them in a world of their own."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import World
from shoal.motions.values.checks import LONGEST
from shoal.scenes.cohorts import Stage
from shoal.scenes.cycles import Cycle, CycleRequest
from shoal.scenes.errors import SceneError, blame
from shoal.scenes.scene import Scene

_SECONDS_IF_UNKNOWN = 30
_SECONDS_TRIED = 1.0
"""Of a pass that reacts or fires. Any other is played to its end."""


@dataclass(frozen=True, eq=False)
class Trail:
    """One member's path, at even steps of time. An endless path is given for one loop.

    Attributes:
        name: As for its `Cohort`.
        species: The name of its species.
        points: Positions, shaped (points, 2).
    """

    name: str
    species: str
    points: NDArray[np.float64]

    @cached_property
    def tangents(self) -> NDArray[np.float64]:
        """Unit directions of travel at those points: outgoing at a cusp, and zero at rest."""
        velocity = np.gradient(self.points, axis=0)
        steps = np.diff(self.points, axis=0)
        turns_back = np.flatnonzero((steps[:-1] * steps[1:]).sum(axis=1) < 0) + 1
        velocity[turns_back] = steps[turns_back]
        speed = np.hypot(*velocity.T)[:, None]
        unit: NDArray[np.float64] = np.divide(velocity, speed, out=np.zeros_like(velocity), where=speed > 0)
        return unit


def trace_pass(scene: Scene, request: CycleRequest, members: int, points: int, opposite: bool = False) -> list[Trail]:
    """Trails for up to `members` of a pass, and as many of each group of its followers."""
    if members < 1 or points < 2:
        raise ValueError(f"members must be 1 or more and points 2 or more, not {members} and {points}")
    request = replace(request, sample=members, fires=False)
    made, once = scene.draw(request), scene.draw(replace(request, outline=True))
    if made is None or once is None:
        return []
    seconds = max(_seconds(*pair) for pair in zip(made.walk(), once.walk(), strict=True))
    if not made.followers:
        made = replace(once, begins=0)
        seconds = min(_duration(once), once.deadline)
    if seconds > LONGEST * (points - 1):
        cause = f"a pass lasts {seconds:g} s, which is too long to trace; keep its duration within {LONGEST:g} s"
        raise SceneError([(f"{made.key}.motion", cause)], scene.name)
    world = World(threads=1)
    cohorts = Stage(scene, world, opposite).launch(_lasting(made), request.cycle, 0, None)
    everyone = world.group(np.concatenate([cohort.group.ids for cohort in cohorts]))
    paths = np.empty((len(everyone), points, 2))
    for k in range(points):
        world.step(seconds / (points - 1) if k else 0)
        paths[:, k, 0], paths[:, k, 1] = everyone.x, everyone.y
        if k:
            np.copyto(paths[:, k], paths[:, k - 1], where=np.isnan(paths[:, k]))
    owners = [cohort for cohort in cohorts for _ in range(len(cohort.group))]
    return [
        Trail(owner.name, owner.species, path)
        for owner, path in zip(owners, paths, strict=True)
        if np.isfinite(path).all()
    ]


def dry_run(scene: Scene) -> None:
    """Play a few members of each wave. Raises `SceneError` for what only a world refuses."""
    for k, timetable in enumerate(scene.timetables()):
        request = CycleRequest(k, 0, scene.seed, sample=3, rehearsal=True)
        with blame(f"waves[{k}]", scene.name):
            if not timetable.reacts:
                trace_pass(scene, request, members=3, points=16)
            if (timetable.reacts or timetable.fires) and (made := scene.draw(request)):
                world = World(threads=1)
                Stage(scene, world).launch(made, 0, 0, None)
                world.step(_SECONDS_TRIED)


def _duration(made: Cycle) -> float:
    duration = made.motion.duration
    return _SECONDS_IF_UNKNOWN if duration is None or np.isinf(duration).any() else float(np.max(duration))


def _seconds(made: Cycle, once: Cycle) -> float:
    return max(made.end, 0) if math.isfinite(made.end) else _duration(once)


def _lasting(made: Cycle) -> Cycle:
    """The same pass with nobody removed at its end, so that the last point can be read."""
    table = made.table.model_copy(update={"keep": True})
    return replace(made, table=table, deadline=math.inf, followers=tuple(map(_lasting, made.followers)))
