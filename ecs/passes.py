"""`Passes`: entities as they were when they passed an `Emit` or were removed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.specs import as_read
from shoal.ecs.storage import Ids
from shoal.kernels.events.records import Recording, Sighting
from shoal.kernels.jit import containers
from shoal.kernels.jit.structs import Struct
from shoal.motions.values.checks import Floats
from shoal.motions.values.columns import COMPOUND

if TYPE_CHECKING:
    from shoal.ecs.group import Group
    from shoal.ecs.world import World


@dataclass(frozen=True)
class Passes:
    """Entities, each with its `x`, `y` and `angle` at some moment, and the world's `time` then.

    The columns that an `Emit` names are attributes too. They are NaN in an entry whose own `Emit` did not name them.
    """

    ids: Ids
    x: Floats
    y: Floats
    time: Floats
    angle: Floats
    _sightings: NDArray[Any] = field(repr=False)
    _world: "World" = field(repr=False)
    _recorded: Mapping[int, Floats] = field(repr=False)
    """By a column's place."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getstate__(self) -> dict[str, Any]:
        """A pickled one is plain data, and leaves its world behind."""
        names = [] if self._world is None else [*self._world._storage.specs, *COMPOUND]
        columns = {name: getattr(self, name) for name in names if hasattr(self, name)}
        return columns | vars(self) | {"_world": None, "_recorded": {}}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._world is None:
            raise AttributeError(f"these entries were copied without their world, so they have no {name}")
        specs, parts = self._world._storage.specs, COMPOUND.get(name, (name,))
        if parts[0] not in specs and hasattr(type(self.group), name):
            raise AttributeError(f"these entries have no {name}; their entities are a group, so write .group.{name}")
        if parts[0] not in specs or (len(self) and any(specs[part].place not in self._recorded for part in parts)):
            raise AttributeError(f"these entries have no {name}; to record a column, write Emit(tag, {name!r})")
        table = [self._recorded[specs[part].place] if len(self) else np.empty(0) for part in parts]
        return as_read(name, np.column_stack(table))

    @property
    def _rows(self) -> Ids:
        return self._sightings["row"]

    @property
    def position(self) -> Floats:
        """`x` and `y` as (n, 2)."""
        return np.column_stack([self.x, self.y])

    @property
    def group(self) -> "Group":
        """The entities, one member for each entry."""
        return self._world.group(self._sightings["entity"])

    @property
    def other(self) -> "Group":
        """For each entry, the entity that it had last touched or reached; a removed member if there was none."""
        return self._world.group(self._sightings["other"])


def records_in(vec: Any, kind: type[Struct]) -> NDArray[Any]:
    """A copy of what one of the log's Vecs holds."""
    return np.frombuffer(containers.contents(vec, kind.layout.size), kind.dtype())


def passes_of(world: "World", seen: NDArray[Any], recorded: Mapping[int, Floats] | None = None) -> Passes:
    """Some `Sighting`s, as they are."""
    ids, x, y, time, angle = (seen[name].copy() for name in ("entity", "x", "y", "moment", "angle"))
    return Passes(ids, x, y, time, angle, seen, world, recorded or {})


def _order(world: "World", seen: NDArray[Any]) -> Ids:
    """What puts `Sighting`s of the last step in order of time, and then of spawning."""
    return np.lexsort((seen["entity"], (seen["moment"] - world._storage.state.time).round(9)))


def in_order(world: "World", seen: NDArray[Any]) -> Passes:
    """Some `Sighting`s of the last step, in order of time, and then of spawning."""
    return passes_of(world, seen.take(_order(world, seen)))


def emitted(world: "World", tag: int) -> Passes:
    """The last step's passes through the Emits that have a tag, in order."""
    log, recorded = world._storage.state.log, dict[int, Floats]()
    seen = records_in(log.emitted, Sighting)
    chosen = np.flatnonzero(seen["tag"] == tag)
    if len(chosen) > 1:
        chosen = chosen[_order(world, seen.take(chosen))]
    if len(chosen) and log.recordings.count:
        recordings, entries = records_in(log.recordings, Recording), np.full(len(seen), -1)
        entries[chosen] = np.arange(len(chosen))
        recordings = recordings.compress(entries[recordings["emission"]] >= 0)
        for place in np.flatnonzero(np.bincount(recordings["column"])).tolist():
            own, recorded[place] = recordings.compress(recordings["column"] == place), np.full(len(chosen), np.nan)
            recorded[place][entries[own["emission"]]] = own["value"]
    return passes_of(world, seen.take(chosen), recorded)
