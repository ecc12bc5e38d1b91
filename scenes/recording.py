"""The trails of entities that react or are fired, found by playing their scene."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import Group, World
from shoal.motions.values.checks import scalar
from shoal.scenes.cycles import CycleRequest
from shoal.scenes.errors import blame
from shoal.scenes.replay import Replay
from shoal.scenes.scene import Scene
from shoal.scenes.trails import Trail

PLAYED_SECONDS = 20.0

_POINTS_A_SECOND = 30
_MOST_PLAYED = 10_000
"""A scene with more entities than this is played at a lower density."""
_SHOTS_PER_MEMBER = 8


@dataclass
class _Recording:
    name: str
    species: str
    group: Group
    frames: list[NDArray[np.float64]] = field(default_factory=list)

    def trails(self) -> list[Trail]:
        paths = [path[np.isfinite(path[:, 0])] for path in np.stack(self.frames, axis=1)]
        return [Trail(self.name, self.species, path) for path in paths if len(path) > 1]


def played_trails(scene: Scene, members: int, seed: int, seconds: float) -> list[Trail]:
    """Trails for a few members of each reactive wave's first pass, and for the first shots of each species.

    Each such wave is played for some `seconds` from its start, with all that it may react to. Each of the game's
    targets is one entity in the middle of the stage.
    """
    seconds = scalar("seconds", seconds, 0)
    density = min(1.0, scene.density_for(_MOST_PLAYED)) or 1.0
    timetables = dict(enumerate(scene.timetables(density)))
    waves = {k: each for k, each in timetables.items() if each.fires or k in scene.interacting}
    starts = sorted({each.start(0) for each in waves.values() if each.reacts or each.fires})
    spans: list[tuple[float, float]] = []
    for start in starts:
        begin = spans.pop()[0] if spans and start <= spans[-1][1] else start
        spans.append((begin, start + seconds))
    recordings: list[_Recording] = []
    for span in spans:
        world = World()
        for tag in scene.targets:
            world.spawn(x=scene.size[0] / 2, y=scene.size[1] / 2, tags=tag)
        replay = Replay(scene, CycleRequest(0, 0, seed, density), waves, span, world)
        reactive = tuple(
            f"waves[{k}]" for k, each in waves.items() if each.reacts and span[0] <= each.start(0) <= span[1]
        )
        with blame(file=scene.name):
            recordings += _record(replay, span, members, reactive)
    return [trail for recording in recordings for trail in recording.trails()]


def _record(replay: Replay, span: tuple[float, float], members: int, reactive: tuple[str, ...]) -> list[_Recording]:
    """Follow the cohorts whose keys start with any of those of the `reactive` waves, and some shots."""
    recordings, seen, newest_shot, shots = [], 0, 0, Counter[str]()
    for time in np.linspace(*span, math.ceil((span[1] - span[0]) * _POINTS_A_SECOND) + 1).tolist():
        replay.play_to(time)
        for played in replay.played[seen:]:
            cohort = played.cohort
            if cohort.cycle == 0 and played.made.key.startswith(reactive):
                chosen = np.linspace(0, len(cohort.group) - 1, min(members, len(cohort.group))).round().astype(int)
                recordings.append(_Recording(cohort.name, cohort.species, cohort.group[chosen]))
        seen, fired = len(replay.played), replay.world.tagged(replay.scene.fired_tag)
        if len(fired := fired[fired.ids > newest_shot]):
            newest_shot, indices = int(fired.ids[-1]), fired.species
            for index, species in enumerate(replay.scene.species):
                if len(new := fired[indices == index][: members * _SHOTS_PER_MEMBER - shots[species]]):
                    shots[species] += len(new)
                    recordings.append(_Recording(species, species, new))
        for recording in recordings:
            recording.frames.append(recording.group.position)
    return recordings
