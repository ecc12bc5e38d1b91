"""Playing a scene in a world of its own, to find out what its reactive passes do."""

import math
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from shoal.ecs import World
from shoal.motions import Emit, Sequence
from shoal.scenes.cohorts import Cohort, Stage
from shoal.scenes.cycles import Cycle, CycleRequest
from shoal.scenes.errors import SceneError
from shoal.scenes.outcomes import Outcome, steps_of
from shoal.scenes.scene import Scene
from shoal.scenes.timetable import TOLERANCE, Timetable

LONGEST_REPLAY = 60.0
"""The most seconds that a seek plays."""
MOST_REPLAY_WORK = 500_000
"""The most that it does, in entities taken through a tick."""

_WORK_OF_A_PASS = 3_000
_WORK_OF_A_TICK = 50
_SHAPE_COLUMNS = "angle", "forward", "scale_x", "scale_y", "radius", "length"


@dataclass(frozen=True)
class Played:
    """A wave's members or followers in a replay. Their pass started at the time `start` of the replay's world."""

    made: Cycle
    cohort: Cohort
    start: float


class Replay:
    """Some waves of a scene, played from one scene time up to another. It steps its `world` itself.

    Attributes:
        played: Every cohort that has been spawned, leaders first.
    """

    def __init__(
        self,
        scene: Scene,
        request: CycleRequest,
        timetables: dict[int, Timetable],
        span: tuple[float, float],
        world: World,
    ) -> None:
        self.scene, self.world, self.played = scene, world, list[Played]()
        self._stage, self._request, (self._begin, end) = Stage(scene, world), request, span
        self._due = deque(
            sorted(
                (timetable.start(cycle), wave, cycle)
                for wave, timetable in timetables.items()
                for cycle in range(timetable.cycles(self._begin).start, timetable.cycles(end).stop)
            )
        )

    def play_to(self, time: float) -> None:
        """Step to a scene time, stopping to spawn each pass at its moment."""
        while self._due and self._due[0][0] <= time + TOLERANCE:
            start, wave, cycle = self._due.popleft()
            self.step(start - self._begin - self.world.time)
            made = self.scene.draw(replace(self._request, wave=wave, cycle=cycle))
            if made is not None and start + made.end >= self._begin:
                age = self._begin + self.world.time - start
                cohorts = self._stage.launch(self.prepared(made), cycle, age if age > TOLERANCE else 0.0, None)
                self.played += [Played(*pair, start - self._begin) for pair in zip(made.walk(), cohorts, strict=True)]
        self.step(time - self._begin - self.world.time)

    def prepared(self, made: Cycle) -> Cycle:
        """A pass as it is to be played."""
        return made

    def step(self, seconds: float) -> None:
        """Step the world, unless that would be backwards."""
        if seconds > 0:
            self.world.step(seconds)


class _CatchingUp(Replay):
    """A replay that notes when and where each member ends each reactive step of its motion."""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        self._ends: dict[int, list[np.ndarray]] = {}

    def prepared(self, made: Cycle) -> Cycle:
        steps = steps_of(made.motion)
        for index, step in enumerate(steps):
            if step._traits.reacts and not step._traits.endless:
                steps[index] = step + Emit(("step", index))
                self._ends.setdefault(index, [np.empty((0, 4))])
        return replace(made, motion=Sequence(*steps), followers=tuple(map(self.prepared, made.followers)))

    def step(self, seconds: float) -> None:
        super().step(seconds)
        for index, ends in self._ends.items() if seconds > 0 else ():
            passes = self.world.emitted(("step", index))
            ends.append(np.column_stack([passes.ids.view(np.float64), passes.time, passes.x, passes.y]))

    def outcome(self, played: Played) -> Outcome:
        """Where some of the played have got to."""
        group, ends = played.cohort.group, {}
        for index, parts in self._ends.items():
            parts[:] = [table := np.concatenate(parts)]
            _, members, entries = np.intersect1d(group.ids, table[:, 0].view(np.int64), return_indices=True)
            ends[index] = np.full((len(group), 3), np.nan)
            ends[index][members] = table[entries, 1:]
            ends[index][:, 0] -= played.start + played.made.begins
        return Outcome(group.alive, group.position, group.angle, group.velocity, ends)


def catch_up(
    scene: Scene, request: CycleRequest, timetables: list[Timetable], time: float, stage: Stage
) -> dict[tuple[str, int], Outcome]:
    """By key and cycle, the outcomes of the reactive passes on stage at `time`, from a replay of the time before.

    The replay has only the waves that react or are reacted to, and as many seconds as its limits allow. The entities of
    the stage's world that are targets stand still in it.
    """
    waves = {wave: timetables[wave] for wave in scene.interacting if timetables[wave].cycles(time)}
    if not any(timetable.reacts for timetable in waves.values()):
        return {}
    tick = stage.world.tick
    begin = time - _affordable_seconds(waves.values(), tick)
    begin = max(begin, min(-math.inf if each.wave.steady else each.start(0) for each in waves.values()))
    if time - begin < tick:
        return {}
    replay = _CatchingUp(scene, replace(request, fires=False), waves, (begin, time), World(tick=tick))
    for tag in scene.targets:
        if len(group := stage.world.tagged(tag)):
            columns = {name: getattr(group, name) for name in _SHAPE_COLUMNS}
            columns["angle"] = columns["angle"] - stage.half_turn
            replay.world.spawn(len(group), position=stage.place(group.position), tags=tag, clock=None, **columns)
    try:
        replay.play_to(time)
    except SceneError:  # it is reported when that pass is spawned, if it is still on stage
        return {}
    return {(each.made.key, each.cohort.cycle): replay.outcome(each) for each in replay.played if each.made.reacts}


def _affordable_seconds(timetables: Collection[Timetable], tick: float) -> float:
    entities = sum(each.most for each in timetables)
    passes = sum(1 / each.wave.every for each in timetables if each.wave.every)
    return min(LONGEST_REPLAY, MOST_REPLAY_WORK / ((entities + _WORK_OF_A_TICK) / tick + passes * _WORK_OF_A_PASS))
