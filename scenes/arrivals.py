"""Which of a wave's passes an update must draw, and how many it may."""

import math
from contextlib import suppress
from dataclasses import replace

from shoal.kernels.limits import MOST_ENTITIES
from shoal.scenes.cycles import CycleRequest
from shoal.scenes.errors import SceneError
from shoal.scenes.scene import Scene
from shoal.scenes.timetable import Timetable

MAX_PASSES_IN_AN_UPDATE = 100_000

Steps = dict[int, tuple[Timetable, float, float]]
"""By wave: its timetable, and the start and end of a step on its clock."""


def first_needed(scene: Scene, timetable: Timetable, request: CycleRequest, time: float, unspawned: float) -> int:
    """The first cycle, from `unspawned` on, that may still be on stage at `time`."""
    cycles = timetable.cycles(time)
    if cycles and cycles.start > max(unspawned, -math.inf if timetable.wave.steady else 0):
        # Some are to be passed over, but a formula may have made passes longer since the first few.
        with suppress(SceneError):  # it is reported when the pass is spawned
            latest = scene.draw(replace(request, cycle=cycles[-1], sample=2, rehearsal=True))
            if latest is not None and math.isfinite(latest.end):
                cycles = timetable.cycles(time, latest.end)
    first = int(max(cycles.start, unspawned))
    if (count := cycles.stop - first) > MAX_PASSES_IN_AN_UPDATE:
        cause = f"{count:,} passes may be on stage by now; the limit is {MAX_PASSES_IN_AN_UPDATE:,}"
        raise SceneError([(f"waves[{request.wave}]", cause)], scene.name)
    return first


def check_step(scene: Scene, steps: Steps) -> None:
    """Refuse a step in which too many passes must be spawned."""
    passes = {
        wave: timetable.cycles(end).stop - timetable.cycles(now).stop for wave, (timetable, now, end) in steps.items()
    }
    entities = {wave: count * steps[wave][0].members for wave, count in passes.items()}
    for what, limit, amounts in (("passes", MAX_PASSES_IN_AN_UPDATE, passes), ("entities", MOST_ENTITIES, entities)):
        if (total := sum(amounts.values())) > limit:
            starting = f"{total:,} {what} that cannot be skipped start in this step"
            cause = f"{starting}, and the limit is {limit:,}; take shorter steps"
            raise SceneError([(f"waves[{max(amounts, key=amounts.__getitem__)}]", cause)], scene.name)
