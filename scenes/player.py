"""Playing a scene's waves into a world."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shoal.ecs import World, embedding
from shoal.ecs.interrupts import is_interrupt, protected
from shoal.motions.values.checks import flag, scalar
from shoal.motions.values.spelling import quoted
from shoal.scenes import ticking
from shoal.scenes.arrivals import Steps, check_step, first_needed
from shoal.scenes.cohorts import Cohort, Stage
from shoal.scenes.cycles import Cycle, CycleRequest
from shoal.scenes.errors import SceneError
from shoal.scenes.outcomes import Outcome
from shoal.scenes.playback import Playback, PlaybackState
from shoal.scenes.replay import catch_up
from shoal.scenes.scene import Scene
from shoal.scenes.schema import MAX_ENTITIES, Label
from shoal.scenes.timetable import TOLERANCE, Timetable
from shoal.scenes.trails import Trail, trace_pass

_SECONDS_BETWEEN_CHECKS = 1.0
_NONE_SPAWNED = (-math.inf, -math.inf)


class ScenePlayer:
    """Spawns a scene's waves into a world at their exact times, however time is split into steps.

    The player never steps the world. Call `update(dt)` before each `world.step(dt)` or `esper.process(dt)`.
    `world.restore` takes the player back too, and `world.load` takes it to where the saved player of its scene was.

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
        self.on_spawn = on_spawn
        self.clock = scene.clock or clock
        self._clocks = [wave.clock or self.clock for wave in scene.waves]
        self._rehearsed: dict[float, list[Timetable]] = {}
        self._trails: dict[tuple[CycleRequest, int, int, bool], list[Trail]] = {}
        identity = " ".join([scene.title, *(wave.name or wave.species for wave in scene.waves)])
        start = PlaybackState(
            identity, scene.seed if seed is None else seed, self._checked(density), flag("opposite", opposite), {}
        )
        self._start_time = scalar("time", time)
        self._stages = {seat: Stage(scene, world, seat) for seat in (False, True)}
        self._playback = Playback(world, start)
        self._error_at_a_tick: SceneError | None = None
        protected(self.update, lambda _: self.clear())

    @property
    def time(self) -> float:
        """Scene time in seconds, on the scene's clock."""
        return self._times()[self.clock]

    @property
    def seed(self) -> int:
        """From which the passes not yet spawned are drawn."""
        return self._playback.state.seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._playback.state.seed = seed

    @property
    def density(self) -> float:
        """Multiplies the counts of passes not yet spawned. `seek(player.time)` applies it to all."""
        return self._playback.state.density

    @density.setter
    def density(self, density: float) -> None:
        self._playback.state.density = self._checked(density)

    @property
    def opposite(self) -> bool:
        """Whether the scene is turned half round. Changing it respawns the scene, as `seek` does."""
        return self._playback.state.opposite

    @opposite.setter
    def opposite(self, opposite: bool) -> None:
        if flag("opposite", opposite) != self.opposite:
            self._playback.state.opposite = not self.opposite
            self._respawn()

    @property
    def cohorts(self) -> list[Cohort]:
        """The cohorts of the passes on stage, leaders before their followers."""
        self._forget_the_dead(self._times())
        return [cohort for live in self._playback.state.live for cohort in self._playback.cohorts(live)]

    @property
    def labels(self) -> list[Label]:
        """The scene's labels, placed for the seat."""
        return [
            label.model_copy(update={"at": tuple(self._stages[self.opposite].place(np.array(label.at)).tolist())})
            for label in self.scene.labels
        ]

    def update(self, dt: float = 0) -> None:
        """Have the passes due up to `dt` seconds from now spawned. They wait for their moment within the step.

        If the scene fires, or anything in the world reacts, each is spawned at the last tick that is not after its
        start, so that nothing depends on the frames. Otherwise they are all spawned now.

        Passes already due join late, so they are in the right place but skip their earlier `emit`s.

        Raises:
            SceneError: A value drawn for a pass is refused, now or in the last step. The next update goes on without
                that pass. Or the step holds too many passes that cannot be skipped, and none is spawned.
        """
        dt = scalar("dt", dt, 0)
        self._forget_the_dead(self._times())
        scene, state, due = self.scene, self._playback.state, self._due(dt)
        is_by_ticks = dt > 0 and (scene.reacts or scene.fires or embedding.has_reactions(self.world))
        if due:
            check_step(scene, {wave: step for wave, step in due.items() if is_by_ticks or step[0].emits})
        if is_by_ticks:
            state.ticks_until = self.world.time + dt
        if state.ticks_until > self.world.time:
            ticking.listen(self.world, self._at_tick)
        self._spawn(self._due_before_next_tick() if is_by_ticks else due, skips_the_brief=not is_by_ticks)
        if error := self._error_at_a_tick:
            self._error_at_a_tick = None
            raise error

    def seek(self, time: float) -> None:
        """Replace the scene's entities by those alive at `time`, earlier or later. Nothing is emitted or fired.

        Reactive passes are put where a replay of the seconds before leaves them.
        """
        self._playback.state.origins = self._origins(scalar("time", time))
        self._respawn()

    def clear(self) -> None:
        """Remove the scene's entities, and those they have fired. Later passes still come if `update` is called."""
        for live in self._playback.state.live:
            for cohort in self._playback.cohorts(live):
                cohort.group.remove()
        self.world.tagged(self.scene.fired_tag).remove()
        self._playback.keep([])
        self._playback.state.ticks_until = -1.0

    def trails(self, members: int = 3, points: int = 200) -> list[Trail]:
        """The whole paths of a few members of each pass on stage that does not react. Each is worked out once."""
        self._forget_the_dead(self._times())
        timetables, cycles = self._timetables(self.density), self._playback.state.live
        wanted = [
            (live.request, members, points, self.opposite)
            for live in cycles
            if not timetables[live.request.wave].reacts
        ]
        known = self._trails
        self._trails = {key: known[key] if key in known else trace_pass(self.scene, *key) for key in wanted}
        return [trail for trails in self._trails.values() for trail in trails]

    def _checked(self, density: float) -> float:
        density = scalar("density", density, 0, MAX_ENTITIES)
        self._timetables(density)
        return density

    def _timetables(self, density: float) -> list[Timetable]:
        if density not in self._rehearsed:
            self._rehearsed = {density: self.scene.timetables(density)}
        return self._rehearsed[density]

    def _due(self, seconds: float, margin: float = 0) -> Steps:
        """The waves that may have a pass to spawn within some seconds of the world's, less a margin of their own."""
        state, times = self._playback.state, self._times()
        ends = {name: now + max(seconds * self._speed(name) - margin, 0) for name, now in times.items()}
        return {
            wave: (self._timetables(state.density)[wave], times[clock], ends[clock])
            for wave, clock in enumerate(self._clocks)
            if ends[clock] + TOLERANCE >= state.next_cycles.get(wave, _NONE_SPAWNED)[1]
        }

    def _due_before_next_tick(self) -> Steps:
        return self._due(ticking.seconds_to_next_tick(self.world), margin=2 * TOLERANCE)

    def _at_tick(self) -> bool:
        """Spawn what is due, if an update has covered this tick; and give whether one has."""
        if self.world.time > self._playback.state.ticks_until + TOLERANCE:
            return False
        try:
            self._spawn(self._due_before_next_tick(), skips_the_brief=False)
        except SceneError as error:
            self._error_at_a_tick = self._error_at_a_tick or error
        return True

    def _spawn(self, due: Steps, skips_the_brief: bool) -> None:
        """If it `skips_the_brief`, a pass that emits nothing and will be over by the step's end is left out."""
        state, outcomes = self._playback.state, {}
        if self.scene.reacts and not state.next_cycles:
            request, stage = CycleRequest(0, 0, self.seed, state.density), self._stages[self.opposite]
            outcomes = catch_up(self.scene, request, self._timetables(state.density), self.time, stage)
        for wave, (timetable, now, end) in due.items():
            needed_at = end if skips_the_brief and not timetable.emits else now
            request = CycleRequest(wave, 0, self.seed, state.density)
            unspawned, _ = state.next_cycles.get(wave, _NONE_SPAWNED)
            first = first_needed(self.scene, timetable, request, needed_at, unspawned)
            for cycle in range(first, timetable.cycles(end).stop):
                made = self._launch(replace(request, cycle=cycle), timetable, now, needed_at, outcomes)
                if self.on_spawn is not None:
                    for cohort in made:
                        self.on_spawn(cohort)

    def _respawn(self) -> None:
        self.clear()
        self._playback.state.next_cycles.clear()
        self._error_at_a_tick = None
        self.update()

    def _launch(
        self,
        request: CycleRequest,
        timetable: Timetable,
        now: float,
        needed_at: float,
        outcomes: dict[tuple[str, int], Outcome],
    ) -> list[Cohort]:
        """Spawn a pass and count it. One that is refused is counted too; one cut short by Ctrl-C is taken back."""
        start, following = timetable.start(request.cycle), request.cycle + 1
        after = following, timetable.start(following) if following < timetable.passes else math.inf
        state = self._playback.state
        count, before = len(state.live), dict(state.next_cycles)

        def is_over(made: Cycle) -> bool:
            if (outcome := outcomes.get((made.key, request.cycle))) is not None:
                return not outcome.alive.any()
            return start < needed_at - TOLERANCE and start + made.end < needed_at + TOLERANCE

        def spawn() -> list[Cohort]:
            made, cohorts = self.scene.draw(replace(request, opposite=self.opposite)), []
            if made is not None and not is_over(made):
                cohorts = self._stages[self.opposite].launch(
                    made, request.cycle, now - start, self._clocks[request.wave], outcomes
                )
                self._playback.add(
                    request, cohorts, check_at=start if made.motion.duration is None else start + made.end
                )
            state.next_cycles[request.wave] = after
            return cohorts

        def take_back(error: BaseException) -> None:
            del state.live[count:]
            state.next_cycles = before if is_interrupt(error) else before | {request.wave: after}

        return embedding.spawn_all_or_none(self.world, spawn, take_back)

    def _forget_the_dead(self, times: dict[str | None, float]) -> None:
        """A pass past its time may still have members, if the game has stopped or slowed them."""
        kept = []
        for live in self._playback.state.live:
            now = times[self._clocks[live.request.wave]]
            if now + TOLERANCE >= live.check_at:
                if not any(cohort.group.alive.any() for cohort in self._playback.cohorts(live)):
                    continue
                live = live._replace(check_at=now + _SECONDS_BETWEEN_CHECKS)
            kept.append(live)
        self._playback.keep(kept)

    def _origins(self, time: float) -> dict[str | None, float]:
        return {name: self._reading(name) - time for name in (self.clock, *self._clocks)}

    def _times(self) -> dict[str | None, float]:
        state = self._playback.state
        state.origins = state.origins or self._origins(self._start_time)
        return {name: self._reading(name) - origin for name, origin in state.origins.items()}

    def _reading(self, clock: str | None) -> float:
        return self.world.time if clock is None else self.world.clock(clock).time

    def _speed(self, clock: str | None) -> float:
        if clock is None:
            return 1
        running = self.world.clock(clock)
        return 0 if running.paused else running.speed
