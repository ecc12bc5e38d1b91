"""Playing a scene's waves into a world."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from shoal.ecs import World
from shoal.motions.checks import flag, scalar
from shoal.motions.spelling import quoted
from shoal.scenes.arrivals import check_step, first_needed
from shoal.scenes.cohorts import Cohort, Stage
from shoal.scenes.passes import Draw
from shoal.scenes.scene import Scene
from shoal.scenes.schema import MAX_ENTITIES, Label
from shoal.scenes.timetable import TOLERANCE
from shoal.scenes.trails import Trail, trace_pass

_SECONDS_BETWEEN_CHECKS = 1.0


@dataclass
class _LivePass:
    draw: Draw
    cohorts: list[Cohort]
    check_at: float
    trails: dict[tuple[int, int], list[Trail]] = field(default_factory=dict)


class ScenePlayer:
    """Spawns a scene's waves into a world at their exact times, however time is split into steps.

    The player never steps the world. Call `update(dt)` before each `world.step(dt)` or `esper.process(dt)`.

    Args:
        scene: What to play.
        world: Where. It gains a `species` column, and those that the scene uses.
        seed: Replaces the scene's seed.
        density: Multiplies the waves' counts.
        opposite: Turns the scene half round its centre.
        on_spawn: Called with each new `Cohort`.
        clock: The name of the clock to run on, if the scene names none.
        time: The scene time to start at.

    Attributes:
        clock: The name of the clock that the scene runs on, or None for the world's own time.
    """

    def __init__(
        self,
        scene: Scene,
        world: World,
        seed: int | None = None,
        density: float = 1,
        opposite: bool = False,
        on_spawn: Callable[[Cohort], object] | None = None,
        clock: str | None = None,
        time: float = 0,
    ) -> None:
        if not isinstance(scene, Scene):
            raise TypeError(f"scene must be a Scene, from load_scene or parse_scene, not {quoted(scene)}")
        if not isinstance(world, World):
            raise TypeError(f"world must be a World, such as a MotionSystem's .world, not {quoted(world)}")
        if on_spawn is not None and not callable(on_spawn):
            raise TypeError(f"on_spawn must be a function that takes a cohort, not {quoted(on_spawn)}")
        self.scene = scene
        self.world = world
        self.seed = scene.seed if seed is None else seed
        self.on_spawn = on_spawn
        self.clock = scene.clock or clock
        self.density = density
        self._clocks = [wave.clock or self.clock for wave in scene.waves]
        self._stage = Stage(scene, world, flag("opposite", opposite))
        self._origins: dict[str | None, float] = {}
        self._next_cycle: list[float] = []
        self._due: list[float] = []
        self._live: list[_LivePass] = []
        try:
            self.seek(time)
        except BaseException:
            self.clear()
            raise

    @property
    def time(self) -> float:
        """Scene time in seconds, on the scene's clock."""
        return self._times()[self.clock]

    @property
    def density(self) -> float:
        """Multiplies the counts of passes not yet spawned. `seek(player.time)` applies it to all."""
        return self._density

    @density.setter
    def density(self, density: float) -> None:
        density = scalar("density", density, 0, MAX_ENTITIES)
        self._timetables = self.scene.timetables(density)
        self._density = density

    @property
    def opposite(self) -> bool:
        """Whether the scene is turned half round. Changing it respawns the scene, as `seek` does."""
        return self._stage.opposite

    @opposite.setter
    def opposite(self, opposite: bool) -> None:
        if flag("opposite", opposite) != self._stage.opposite:
            self._stage.opposite = not self._stage.opposite
            self._respawn()

    @property
    def cohorts(self) -> list[Cohort]:
        """The cohorts of the passes on stage, leaders before their followers."""
        self._forget_the_dead(self._times())
        return [cohort for live in self._live for cohort in live.cohorts]

    @property
    def labels(self) -> list[Label]:
        """The scene's labels, placed for the seat."""
        return [
            label.model_copy(update={"at": tuple(self._stage.place(np.array(label.at)).tolist())})
            for label in self.scene.labels
        ]

    def update(self, dt: float = 0) -> None:
        """Spawn the passes due up to `dt` seconds from now. They wait for their moment within the step.

        Passes already due join late, so they are in the right place but skip their earlier `emit`s.

        Raises:
            SceneError: A value drawn for a pass is refused. The next update goes on without that pass.
                Or the step holds too many passes that emit, and none is spawned.
        """
        dt = scalar("dt", dt, 0)
        times = self._times()
        self._forget_the_dead(times)
        ends = {name: now + dt * self._speed(name) for name, now in times.items()}
        due = {
            wave: (self._timetables[wave], times[clock], ends[clock])
            for wave, clock in enumerate(self._clocks)
            if ends[clock] + TOLERANCE >= self._due[wave]
        }
        if due:
            check_step(self.scene, due)
        for wave, (timetable, now, end) in due.items():
            needed_at = now if timetable.emits else end  # a pass that is over by the end matters only if it emits
            draw = Draw(wave, 0, self.seed, self._density)
            first = first_needed(self.scene, timetable, draw, needed_at, self._next_cycle[wave])
            for cycle in range(first, timetable.cycles(end).stop):
                self._next_cycle[wave] = cycle + 1
                self._due[wave] = timetable.start(cycle + 1) if cycle + 1 < timetable.passes else math.inf
                self._launch(replace(draw, cycle=cycle), now, needed_at)

    def seek(self, time: float) -> None:
        """Replace the scene's entities by those alive at `time`, earlier or later. Nothing is emitted."""
        time = scalar("time", time)
        self._origins = {name: self._reading(name) - time for name in (self.clock, *self._clocks)}
        self._respawn()

    def clear(self) -> None:
        """Remove the scene's entities. Later passes still come if `update` is called."""
        for live in self._live:
            for cohort in live.cohorts:
                cohort.group.remove()
        self._live = []

    def trails(self, members: int = 3, points: int = 200) -> list[Trail]:
        """The whole paths of a few members of each cohort on stage. Each is worked out once."""
        self._forget_the_dead(self._times())
        for live in self._live:
            if (members, points) not in live.trails:
                live.trails = {(members, points): trace_pass(self.scene, live.draw, members, points, self.opposite)}
        return [trail for live in self._live for trail in live.trails[members, points]]

    def _respawn(self) -> None:
        self.clear()
        self._next_cycle = [-math.inf] * len(self._clocks)
        self._due = [-math.inf] * len(self._clocks)
        self.update()

    def _launch(self, draw: Draw, now: float, needed_at: float) -> None:
        start = self._timetables[draw.wave].start(draw.cycle)
        made = self.scene.draw(draw)
        if made is None or (start < needed_at - TOLERANCE and start + made.end < needed_at + TOLERANCE):
            return
        cohorts = self._stage.launch(made, draw.cycle, now - start, self._clocks[draw.wave])
        unknown_end = made.motion.duration is None
        self._live.append(_LivePass(draw, cohorts, check_at=start if unknown_end else start + made.end))
        if self.on_spawn is not None:
            for cohort in cohorts:
                self.on_spawn(cohort)

    def _forget_the_dead(self, times: dict[str | None, float]) -> None:
        """A pass past its time may still have members, if the game has stopped or slowed them."""
        kept = []
        for live in self._live:
            now = times[self._clocks[live.draw.wave]]
            if now + TOLERANCE >= live.check_at:
                if not any(cohort.group.alive.any() for cohort in live.cohorts):
                    continue
                live.check_at = now + _SECONDS_BETWEEN_CHECKS
            kept.append(live)
        self._live = kept

    def _times(self) -> dict[str | None, float]:
        return {name: self._reading(name) - origin for name, origin in self._origins.items()}

    def _reading(self, clock: str | None) -> float:
        return self.world.time if clock is None else self.world.clock(clock).time

    def _speed(self, clock: str | None) -> float:
        if clock is None:
            return 1
        running = self.world.clock(clock)
        return 0 if running.paused else running.speed
