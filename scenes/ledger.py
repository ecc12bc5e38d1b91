"""How far a scene has played, kept in its world so that it goes back with a snapshot."""

import secrets
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self
from weakref import WeakValueDictionary

from shoal.ecs import Group, Run, World
from shoal.ecs.storage import Ids
from shoal.scenes.cohorts import Cohort
from shoal.scenes.passes import Draw


class CohortEntry(NamedTuple):
    """A cohort without its world. Its run's serial number names it, and `leader` is such a number."""

    name: str
    species: str
    fixed: bool
    leader: int | None
    ids: Ids
    slot: int
    serial: int


class LivePass(NamedTuple):
    """A pass on stage, and the time at which to see whether it still is."""

    draw: Draw
    cohorts: tuple[CohortEntry, ...]
    check_at: float


@dataclass
class Progress:
    """All that changes as a scene plays.

    Attributes:
        origins: Each clock's reading at scene time 0; empty until the scene starts.
        next_passes: By wave, the cycle and the start of the first pass not yet spawned, once any has been.
    """

    density: float
    opposite: bool
    origins: dict[str | None, float]
    next_passes: dict[int, tuple[int, float]] = field(default_factory=dict)
    live: list[LivePass] = field(default_factory=list)

    def __copy__(self) -> Self:
        return replace(self, origins=dict(self.origins), next_passes=dict(self.next_passes), live=list(self.live))


class Ledger:
    """One player's `Progress` in a world, and the handles on the cohorts that it lists."""

    def __init__(self, world: World, start: Progress) -> None:
        self._world, self._start, self._key = world, start, secrets.randbits(63)
        self._held: dict[int, list[Cohort]] = {}  # a finished run can seek back only while its handle is kept
        self._known: WeakValueDictionary[int, Cohort] = WeakValueDictionary()  # the game may still have these

    def __del__(self) -> None:
        with suppress(AttributeError):  # half unpickled
            self._world._storage.records.pop(self._key, None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": dict(self._known)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _known=WeakValueDictionary(state["_known"]))

    @property
    def progress(self) -> Progress:
        """The world's record. One restored to before the player was made has none, so the scene starts afresh."""
        records = self._world._storage.records
        progress: Progress = records.get(self._key) or records.setdefault(self._key, copy(self._start))
        return progress

    def add(self, draw: Draw, cohorts: list[Cohort], check_at: float) -> None:
        """Note a pass that has been spawned."""
        entries = tuple(map(_entry, cohorts))
        self._known.update({entry.serial: cohort for entry, cohort in zip(entries, cohorts, strict=True)})
        self._held[entries[0].serial] = cohorts
        self.progress.live.append(LivePass(draw, entries, check_at))

    def keep(self, passes: list[LivePass]) -> None:
        """Forget all but these passes."""
        self.progress.live = passes
        if len(self._held) > len(passes):
            self._held = {live.cohorts[0].serial: self.cohorts(live) for live in passes}

    def cohorts(self, live: LivePass) -> list[Cohort]:
        """A pass's cohorts, leaders first. They are made again if a restore has revived a forgotten pass."""
        key = live.cohorts[0].serial
        if key not in self._held:
            self._held[key] = [self._cohort(entry, live.draw.cycle) for entry in live.cohorts]
        return self._held[key]

    def _cohort(self, entry: CohortEntry, cycle: int) -> Cohort:
        if (cohort := self._known.get(entry.serial)) is None:
            group, leader = Group(self._world, entry.ids), None if entry.leader is None else self._known[entry.leader]
            run = Run(group, entry.slot, entry.serial)
            cohort = Cohort(entry.name, entry.species, cycle, entry.fixed, leader, group, run)
            self._known[entry.serial] = cohort
        return cohort


def _entry(cohort: Cohort) -> CohortEntry:
    run, leader = cohort.run, None if cohort.leader is None else cohort.leader.run._serial
    return CohortEntry(cohort.name, cohort.species, cohort.fixed, leader, cohort.group.ids, run._slot, run._serial)
