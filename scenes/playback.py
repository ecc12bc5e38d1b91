"""How far a scene has played, kept in its world so that it goes back with a snapshot."""

import secrets
from contextlib import suppress
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self
from weakref import WeakValueDictionary

import numpy as np
from pydantic import NonNegativeInt, TypeAdapter

from shoal.ecs import Group, World, embedding
from shoal.ecs.embedding import RunKey
from shoal.ecs.saves.container import refusing_nonsense
from shoal.ecs.storage import Ids
from shoal.scenes.cohorts import Cohort
from shoal.scenes.cycles import CycleRequest

_SAVED = "seed", "density", "opposite", "origins", "next_cycles", "ticks_until"
_Key = tuple[NonNegativeInt, NonNegativeInt]
_ENTRY = TypeAdapter[Any](tuple[str, str, bool, _Key | None, Any, _Key])
_REQUEST = TypeAdapter(CycleRequest)


class CohortEntry(NamedTuple):
    """A cohort without its world. Its run's key names it, and `leader` is such a key."""

    name: str
    species: str
    fixed: bool
    leader: RunKey | None
    ids: Ids
    run: RunKey


class LiveCycle(NamedTuple):
    """A cycle on stage, and the time at which to see whether it still is."""

    request: CycleRequest
    cohorts: tuple[CohortEntry, ...]
    check_at: float


@dataclass
class PlaybackState:
    """All that changes as a scene plays.

    Attributes:
        identity: What tells its scene from others, in a save.
        is_loaded: It is from a save, and its player has yet to notice.
        origins: Each clock's reading at scene time 0; empty until the scene starts.
        next_cycles: By wave, the cycle and the start of the first cycle not yet spawned, once any has been.
        ticks_until: The time of the world up to which passes are spawned at its ticks.
    """

    identity: str
    seed: int
    density: float
    opposite: bool
    origins: dict[str | None, float]
    next_cycles: dict[int, tuple[int, float]] = field(default_factory=dict)
    live: list[LiveCycle] = field(default_factory=list)
    ticks_until: float = -1.0
    is_loaded: bool = False

    def __copy__(self) -> Self:
        return replace(self, origins=dict(self.origins), next_cycles=dict(self.next_cycles), live=list(self.live))

    def as_saved(self) -> dict[str, Any]:
        """Its fields as plain data."""
        live = [(asdict(each.request), list(map(tuple, each.cohorts)), each.check_at) for each in self.live]
        return {name: getattr(self, name) for name in _SAVED} | {"live": live}

    def from_saved(self, saved: dict[str, Any]) -> Self:
        """The state of the same scene that `as_saved` gave some data for."""
        saved = {"ticks_until": -1.0, **saved}
        fields = {name: TypeAdapter(self.__annotations__[name]).validate_python(saved[name]) for name in _SAVED}
        live = [
            LiveCycle(_REQUEST.validate_python(request), tuple(map(_checked_entry, entries)), float(check_at))
            for request, entries, check_at in saved["live"]
        ]
        return replace(self, **fields, live=live, is_loaded=True)


def _checked_entry(saved: Any) -> CohortEntry:
    name, species, fixed, leader, ids, run = _ENTRY.validate_python(saved)
    return CohortEntry(name, species, fixed, leader, np.array(ids, np.int64).ravel(), run)


class Playback:
    """One player's `PlaybackState` in a world, and the handles on the cohorts that it lists."""

    def __init__(self, world: World, start: PlaybackState) -> None:
        self._world, self._start, self._key = world, start, secrets.randbits(63)
        self._held: dict[RunKey, list[Cohort]] = {}  # a finished run can seek back only while its handle is kept
        self._known: WeakValueDictionary[RunKey, Cohort] = WeakValueDictionary()  # the game may still have these

    def __del__(self) -> None:
        with suppress(AttributeError):  # half unpickled
            embedding.records(self._world).pop(self._key, None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": dict(self._known)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _known=WeakValueDictionary(state["_known"]))

    @property
    def state(self) -> PlaybackState:
        """The world's record. One restored to before the player was made has none, so the scene starts afresh."""
        records = embedding.records(self._world)
        state: PlaybackState = records.get(self._key) or records.setdefault(self._key, self._first_state())
        if state.is_loaded:
            self._held, self._known, state.is_loaded = {}, WeakValueDictionary(), False
        return state

    def _first_state(self) -> PlaybackState:
        """A player that is made after a load goes on from where the save's player of its scene was."""
        saved = embedding.claim_record(self._world, self._start.identity)
        with refusing_nonsense():
            return replace(copy(self._start), is_loaded=True) if saved is None else self._start.from_saved(saved)

    def add(self, request: CycleRequest, cohorts: list[Cohort], check_at: float) -> None:
        """Note a cycle that has been spawned."""
        entries = tuple(map(_entry, cohorts))
        self._known.update({entry.run: cohort for entry, cohort in zip(entries, cohorts, strict=True)})
        self._held[entries[0].run] = cohorts
        self.state.live.append(LiveCycle(request, entries, check_at))

    def keep(self, cycles: list[LiveCycle]) -> None:
        """Forget all but these cycles."""
        self.state.live = cycles
        if len(self._held) > len(cycles):
            self._held = {live.cohorts[0].run: self.cohorts(live) for live in cycles}

    def cohorts(self, live: LiveCycle) -> list[Cohort]:
        """A cycle's cohorts, leaders first. They are made again if a restore has revived a forgotten cycle."""
        key = live.cohorts[0].run
        if key not in self._held:
            self._held[key] = [self._cohort(entry, live.request.cycle) for entry in live.cohorts]
        return self._held[key]

    def _cohort(self, entry: CohortEntry, cycle: int) -> Cohort:
        if (cohort := self._known.get(entry.run)) is None:
            group, leader = Group(self._world, entry.ids), None if entry.leader is None else self._known[entry.leader]
            run = embedding.run_from_key(group, entry.run)
            cohort = Cohort(entry.name, entry.species, cycle, entry.fixed, leader, group, run)
            self._known[entry.run] = cohort
        return cohort


def _entry(cohort: Cohort) -> CohortEntry:
    leader = None if cohort.leader is None else embedding.run_key(cohort.leader.run)
    return CohortEntry(
        cohort.name, cohort.species, cohort.fixed, leader, cohort.group.ids, embedding.run_key(cohort.run)
    )
