"""When a wave's passes come, how long they stay, and how many entities that makes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shoal.scenes.cycles import Cycle, CycleMaker, CycleRequest
from shoal.scenes.errors import mistake
from shoal.scenes.schema import Wave

TOLERANCE = 1e-7
"""A moment this near counts as reached, as in the world."""

_REHEARSED_MEMBERS = 32


@dataclass(frozen=True)
class Timetable:
    """A wave's timing and its load on the world, estimated by drawing a few of its passes.

    Attributes:
        longest: The longest that a pass stays.
        fixed: Entities alive at once, on average, whose number density leaves alone.
        scaling: The other entities alive at once.
        most: Entities alive at once, at worst.
        numbers: Per-member values held at once, at worst.
        members: Entities in one pass, with its followers.
        emits: Whether a pass emits.
        fires: Whether it fires.
        reacts: Whether it reacts.
    """

    wave: Wave
    longest: float = 0
    fixed: float = 0
    scaling: float = 0
    most: float = 0
    numbers: float = 0
    members: int = 0
    emits: bool = False
    fires: bool = False
    reacts: bool = False

    @property
    def passes(self) -> float:
        """How many passes there are in all."""
        return 1 if self.wave.every is None else self.wave.times or math.inf

    def start(self, cycle: float) -> float:
        """When a pass starts."""
        return self.wave.start + cycle * (self.wave.every or 0)

    def overlap(self, stay: float) -> float:
        """How many passes are alive at once, if each stays this long."""
        return min(self.passes, stay / self.wave.every) if self.wave.every else 1

    def cycles(self, time: float, stay: float = 0) -> range:
        """The passes that have started by `time` and may not have ended, given one more pass's `stay`."""
        since = time + TOLERANCE - self.wave.start
        last = math.floor(since / self.wave.every) if self.wave.every else 0 if since >= 0 else -1
        # Twice the longest stay seen, since a pass that was not rehearsed may be slower still.
        first = min(last, self.passes - 1) - self.overlap(2 * max(self.longest, stay))
        stop = min(last + 1, self.passes)
        if not self.wave.steady:
            first, stop = max(first, 0), max(stop, 0)
        return range(math.floor(first), int(stop))


def rehearse(wave: Wave, maker: CycleMaker, request: CycleRequest) -> Timetable:
    """Draw a few members of a few passes, with both extremes of every random range.

    Raises:
        SceneError: One of them cannot be built, or the wave would fill the world without end.
    """
    timetable = Timetable(wave)
    request = replace(request, sample=_REHEARSED_MEMBERS, rehearsal=True)
    cycles = {min(cycle, timetable.passes - 1) for cycle in (0, 1, 2, (wave.times or 4) - 1)}
    typical = [made for cycle in sorted(cycles) if (made := maker.make(replace(request, cycle=int(cycle))))]
    extreme = [made for share in (0, 1) if (made := maker.make(replace(request, quantile=share)))]
    if not typical:
        return timetable
    longest = max(0, *(made.end for made in typical + extreme))
    if math.isinf(timetable.overlap(longest)):
        cause = "a wave that repeats for ever needs this key when its members have no known end"
        raise mistake(f"{typical[0].key}.lifetime", cause)

    def alive(part: Cycle) -> float:
        return part.count * timetable.overlap(max(float(np.mean(part.ends)), 0)) / len(typical)

    parts = [part for made in typical for part in made.walk()]
    crowd = math.ceil(timetable.overlap(longest))
    members = sum(part.count for part in typical[0].walk())
    return Timetable(
        wave,
        longest,
        fixed=sum(alive(part) for part in parts if not part.table.scales),
        scaling=sum(alive(part) for part in parts if part.table.scales),
        most=crowd * members,
        numbers=crowd * sum(part.count * part.varying for part in typical[0].walk()),
        members=members,
        emits=typical[0].emits,
        fires=typical[0].fires,
        reacts=any(part.reacts for part in typical[0].walk()),
    )


def busiest(timetables: list[Timetable]) -> list[Timetable]:
    """The waves that are on stage together when it is fullest."""
    arrive = np.array([-math.inf if each.wave.steady else each.wave.start for each in timetables])
    leave = np.array([each.start(each.passes - 1) + each.longest for each in timetables])
    present = (arrive <= arrive[:, None]) & (arrive[:, None] <= leave)
    loads = present @ np.array([each.most for each in timetables])
    return [timetables[k] for k in np.flatnonzero(present[loads.argmax()])] if timetables else []
