"""Putting a drawn pass into a world."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import Group, Run, World, embedding
from shoal.motions import Remove, Wait
from shoal.motions.values.checks import LONGEST
from shoal.scenes.columns import SPECIES_COLUMN
from shoal.scenes.cycles import Cycle
from shoal.scenes.errors import blame
from shoal.scenes.motion_building import removed_at_its_end
from shoal.scenes.outcomes import Outcome
from shoal.scenes.scene import Scene
from shoal.scenes.schema import Followers

_FREE_MOTION = "velocity", "acceleration"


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
        self.half_turn = -180 * opposite  # the sign that `mapped` gives a RotateTo's target
        self._sign = -1 if opposite else 1
        for name in (SPECIES_COLUMN, *scene.columns):
            if not isinstance(getattr(world.group([]), name, None), np.ndarray):
                with blame(f"column {name!r}", scene.name):
                    world.add_column(name, 0)

    def place(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Where the scene's points are from this seat."""
        return np.subtract(self.scene.size, points) if self.opposite else points

    def launch(
        self, made: Cycle, cycle: int, age: float, clock: str | None, outcomes: Mapping[tuple[str, int], Outcome] = {}
    ) -> list[Cohort]:
        """Spawn a pass and its followers as they are `age` seconds in. If that is negative they wait.

        Reactive members go on from their `outcomes`, by key and cycle. Without one, their reactions begin now.
        If the world refuses any part a `SceneError` is raised, and the caller must remove what was spawned.
        """
        groups: dict[int, Group] = {}
        self._spawn(made, self.place(made.at), groups, clock)
        return list(self._start(made, None, groups, cycle, age, clock, outcomes))

    def _spawn(
        self, made: Cycle, at: NDArray[np.float64], groups: dict[int, Group], clock: str | None, is_tied: bool = False
    ) -> Group:
        """All are spawned and attached at rest before any moves, so offsets are the same at any age.

        No timetable says when a reactive leader leaves, so each follower under it `is_tied` to its life.
        """
        is_tied |= made.reacts
        free = {name: np.multiply(made.columns[name], self._sign) for name in _FREE_MOTION if name in made.columns}
        columns, tags = made.columns | free, made.table.all_tags(self.scene.species)
        if self.opposite:
            columns["angle"] = columns.get("angle", 0) + self.half_turn
        with blame(made.key, self.scene.name):
            own_clock = clock if free else None
            group = self.world.spawn(len(at), x=at[:, 0], y=at[:, 1], tags=tags, clock=own_clock, **columns)
            groups[id(made)] = group
            if made.followers:
                # Offsets are written for a leader that heads along +x, whichever way its art points.
                angle, group.angle = group.angle, self.half_turn - group.forward
                for follower in made.followers:
                    assert isinstance(follower.table, Followers)
                    followers = self._spawn(follower, at + follower.at * self._sign, groups, clock, is_tied)
                    followers.follow(group, follower.table.turn, [*follower.table.inherit, *["life"] * is_tied])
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
        outcomes: Mapping[tuple[str, int], Outcome],
    ) -> Iterator[Cohort]:
        table, motion, group, outcome = made.table, made.motion, groups[id(made)], outcomes.get((made.key, cycle))
        with blame(made.key, self.scene.name):
            elapsed = age - made.begins
            if outcome is not None:
                motion = outcome.resumed(motion, elapsed, is_carried=leader is not None)
            if self.opposite:
                width, height = (0, 0) if leader else self.scene.size
                motion = motion.mapped([[-1, 0, width], [0, -1, height]])
            if not table.keep:
                motion = removed_at_its_end(motion)
            if np.max(elapsed) > LONGEST:
                cause = f"start, every and phase put members {np.max(elapsed):g} s into their motion"
                raise ValueError(f"{cause}; the limit is {LONGEST:g} s")
            if np.min(elapsed) < 0:
                motion = Wait(np.maximum(-elapsed, 0)) + motion
            if outcome is not None:
                group[~outcome.alive].remove()
                self._put(group, outcome, "angle", "velocity")  # from which a reaction sets off
            if any(name in made.columns for name in _FREE_MOTION):
                embedding.set_off(group, elapsed if outcome is None else np.minimum(elapsed, 0))
            run = embedding.join_late(group, motion, np.maximum(elapsed, 0), clock)
            if outcome is not None:
                self._put(group, outcome, "position", "angle")
            cohort = Cohort(table.name or table.species, table.species, cycle, not table.scales, leader, group, run)
            if math.isfinite(made.deadline):
                group.do(Wait(max(made.deadline - age, 0)) + Remove(), clock=clock)
        yield cohort
        for follower in made.followers:
            yield from self._start(follower, cohort, groups, cycle, age, clock, outcomes)

    def _put(self, group: Group, outcome: Outcome, *names: str) -> None:
        seen = {
            "position": self.place(outcome.position),
            "angle": outcome.angle + self.half_turn,
            "velocity": outcome.velocity * self._sign,
        }
        for name in names:
            setattr(group, name, seen[name])
