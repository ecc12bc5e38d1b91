"""Putting a drawn pass into a world."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import Group, Run, World
from shoal.motions import Remove, Wait
from shoal.motions.values.checks import LONGEST
from shoal.scenes.cycles import Cycle
from shoal.scenes.errors import blame
from shoal.scenes.scene import Scene
from shoal.scenes.schema import Followers

SPECIES_COLUMN = "species"


@dataclass(frozen=True, eq=False)
class Cohort:
    """The entities of one pass of a wave, or of one group of its followers.

    Attributes:
        name: The wave's or followers' `name`, or else the species.
        species: The name of their species.
        cycle: The pass, 0 at the wave's `start`.
        fixed: Whether density leaves their count alone.
        leader: The cohort that they follow, if any.
        group: The entities.
        run: Their motion.
    """

    name: str
    species: str
    cycle: int
    fixed: bool
    leader: "Cohort | None"
    group: Group
    run: Run


class Stage:
    """A world made ready for a scene, seen from one seat."""

    def __init__(self, scene: Scene, world: World, opposite: bool = False) -> None:
        self.scene = scene
        self.world = world
        self.opposite = opposite
        self._species = {name: k for k, name in enumerate(scene.species)}
        for name in (SPECIES_COLUMN, *scene.columns):
            if not isinstance(getattr(world.group([]), name, None), np.ndarray):
                with blame(f"column {name!r}", scene.name):
                    world.add_column(name, 0)

    def place(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Where the scene's points are from this seat."""
        return np.subtract(self.scene.size, points) if self.opposite else points

    def launch(self, made: Cycle, cycle: int, age: float, clock: str | None) -> list[Cohort]:
        """Spawn a pass and its followers as they are `age` seconds in. If that is negative they wait.

        If the world refuses any part a `SceneError` is raised, and the caller must remove what was spawned.
        """
        groups: dict[int, Group] = {}
        self._spawn(made, self.place(made.at), groups)
        return list(self._start(made, None, groups, cycle, age, clock))

    def _spawn(self, made: Cycle, at: NDArray[np.float64], groups: dict[int, Group]) -> Group:
        """All are spawned and attached at rest before any moves, so offsets are the same at any age."""
        columns = made.columns | {SPECIES_COLUMN: self._species[made.table.species]}
        half_turn = -180 * self.opposite  # the sign that `mapped` gives a RotateTo's target
        if self.opposite:
            columns["angle"] = columns.get("angle", 0) + half_turn
        with blame(made.key, self.scene.name):
            group = groups[id(made)] = self.world.spawn(len(at), x=at[:, 0], y=at[:, 1], tags=(), clock=None, **columns)
            if made.followers:
                # Offsets are written for a leader that heads along +x, whichever way its art points.
                angle, group.angle = group.angle, half_turn - group.forward
                for follower in made.followers:
                    assert isinstance(follower.table, Followers)
                    followers = self._spawn(follower, at + follower.at * (-1 if self.opposite else 1), groups)
                    followers.follow(group, turn=follower.table.turn)
                group.angle = angle
        return group

    def _start(
        self,
        made: Cycle,
        leader: Cohort | None,
        groups: dict[int, Group],
        cycle: int,
        age: float,
        clock: str | None,
    ) -> Iterator[Cohort]:
        table, motion, group = made.table, made.motion, groups[id(made)]
        with blame(made.key, self.scene.name):
            if self.opposite:
                width, height = (0, 0) if leader else self.scene.size
                motion = motion.mapped([[-1, 0, width], [0, -1, height]])
            if not table.keep and (motion.duration is None or np.isfinite(motion.duration).all()):
                motion += Remove()
            elapsed = age - made.begins
            if np.max(elapsed) > LONGEST:
                cause = f"start, every and phase put members {np.max(elapsed):g} s into their motion"
                raise ValueError(f"{cause}; the limit is {LONGEST:g} s")
            if np.min(elapsed) < 0:
                motion = Wait(np.maximum(-elapsed, 0)) + motion
            run = group.do(motion, elapsed=np.maximum(elapsed, 0), clock=clock)
            cohort = Cohort(table.name or table.species, table.species, cycle, not table.scales, leader, group, run)
            if math.isfinite(made.deadline):
                group.do(Wait(max(made.deadline - age, 0)) + Remove(), clock=clock)
        yield cohort
        for follower in made.followers:
            yield from self._start(follower, cohort, groups, cycle, age, clock)
