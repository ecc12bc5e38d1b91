"""The tank's simulation and rules of play. Nothing here needs arcade."""

import math

import esper

from shoal import FadeOut, MotionSystem, Remove, ScaleBy, Tween
from shoal.fishtank import MOST_FISH
from shoal.fishtank.catalog import SceneFile
from shoal.scenes import Cohort, ScenePlayer

NET_RADIUS = 64.0
POINTER = "pointer"
"""The tag of an unseen entity at the mouse, to which a scene may react."""

_MOST_SIMULATING = 0.05
"""Seconds that a frame of a reactive scene may spend on its ticks."""
_FLASH = Tween(0.09, "flash", to=0.6).yoyo() * 3
_CAUGHT = _FLASH + (FadeOut(0.45) | ScaleBy(0.45, 1.5)) + Remove()


def install(*processors: esper.Processor, priority: int) -> None:
    """Make esper run `processors` in order, from `priority` down, in place of any others of their types."""
    for rank, processor in enumerate(processors):
        if esper.get_processor(type(processor)):
            esper.remove_processor(type(processor))
        esper.add_processor(processor, priority - rank)


class WaveSystem(esper.Processor):
    """Spawns the waves that fall due."""

    def __init__(self, player: ScenePlayer) -> None:
        self.player = player

    def process(self, dt: float) -> None:
        """Spawn what is due within `dt` seconds."""
        self.player.update(dt)


class Tank:
    """One scene being played. Making a tank installs its processors, so `esper.process(dt)` advances it.

    Args:
        file: The scene.
        fish: About how many fish it should hold, if not as many as the file says.
        seed: Replaces the scene's seed.
        at: The time at which to begin.

    Raises:
        ValueError: The scene is wrong. The processors are then left as they were.
    """

    def __init__(self, file: SceneFile, fish: int | None = None, seed: int | None = None, at: float = 0) -> None:
        self.file, self.fish, self.seed = file, fish, seed
        self.scene, self.look = file.load()
        self.caught = 0
        motion = MotionSystem()
        self.world = motion.world
        self.world.add_column("flash", 0)
        self.world.add_column("netted", 0)
        self._pointer = self.world.group([])
        self._density = 1.0 if fish is None else self.scene.density_for(fish)
        clock = self.scene.clock or "swim"
        self.player = ScenePlayer(
            self.scene,
            self.world,
            seed=seed,
            density=self._density,
            clock=clock,
            time=at,
            on_spawn=self._make_room,
        )
        self.clock = self.world.clock(clock)
        install(WaveSystem(self.player), motion, priority=200)

    @property
    def population(self) -> int:
        """How many fish there are."""
        return len(self.world) - int(self._pointer.alive.sum())

    def point_at(self, place: tuple[float, float] | None) -> None:
        """Put the pointer at a place on the stage, or with None take it out of the water."""
        if place is None:
            self._pointer.remove()
        elif self._pointer.alive.any():
            self._pointer.position = place
        else:
            self._pointer = self.world.spawn(position=place, visible=False, tags=POINTER)

    def affordable_step(self, dt: float, took: float) -> float:
        """The longest step for the next frame, given that the last one of `dt` seconds `took` so long.

        Ticks cost in proportion to the step. A flock too large for the machine must slow down, or each frame
        would be longer than the one before.
        """
        if not self.scene.reacts or took <= 0:
            return math.inf
        return max(self.world.tick, dt * _MOST_SIMULATING / took)

    def seek(self, time: float) -> None:
        """Show the scene as it is at `time`, or at 0 if that is earlier."""
        self.player.seek(max(time, 0))

    def multiply(self, factor: float) -> None:
        """Have `factor` times as many fish, at once. Past the scene's limits, raise and change nothing."""
        fish = min(max(round((self.fish or self.scene.population) * factor), 1), MOST_FISH)
        self.player.density = self.scene.density_for(fish)
        self.fish, self._density = fish, self.player.density
        self.seek(self.player.time)

    def cast(self, x: float, y: float) -> int:
        """Catch the fish round a point, and any that follow them. Return how many were caught."""
        hit = self.world.within(x, y, NET_RADIUS)
        hit = hit[(hit.netted == 0) & hit.visible & (hit.alpha > 0)]
        hit.netted = 1
        groups = [hit]
        for cohort in self.player.cohorts:
            if cohort.leader is not None and cohort.leader.group.netted[0] == 1:
                groups.append(cohort.group[cohort.group.netted == 0])
                groups[-1].netted = 1
        for group in groups:
            group.stop()
            group.unfollow()
            group.do(_CAUGHT, clock="net")  # their own clock may be frozen
        count = sum(map(len, groups))
        self.caught += count
        return count

    def _make_room(self, cohort: Cohort) -> None:
        """Shrink the fish of a crowded scene, so that schools stay schools."""
        if self._density > 1 and not cohort.fixed:
            shrink = self._density**-0.35
            cohort.group.scale_x *= shrink
            cohort.group.scale_y *= shrink
