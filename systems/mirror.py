"""Keeping a game's own objects, such as sprites, showing their entities' columns."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import columns
from shoal.ecs.events import Passes
from shoal.ecs.group import Group
from shoal.ecs.storage import Ids
from shoal.ecs.world import World

Floats = NDArray[np.float64]
EVERYONE = slice(None)


class Mirror:
    """Objects, each with an entity. A subclass says how one is read and written."""

    is_two_way = False
    """Whether what the game writes to an object goes into the columns."""

    def __init__(self, world: World, names: Sequence[str]) -> None:
        self.world, self.names = world, tuple(names)
        self.objects: list[Any] = []
        self.ids: Ids = np.empty(0, np.int64)
        self.shown = np.empty((len(names), 0))
        """For each column, the value that each object was last given."""
        self._places: dict[int, int] | None = {}
        self._versions: dict[str, int] = {}

    def read(self, objects: Sequence[Any]) -> Floats:
        """The objects' own values, a row for each column."""
        raise NotImplementedError

    def write(self, changed: Mapping[str, NDArray[np.bool_]], part: slice) -> None:
        """Give the objects in `part` their values in `shown`, where those have changed."""
        raise NotImplementedError

    def rounded(self, name: str, values: Floats) -> Floats:
        """Values as finely as the objects keep them."""
        return values

    def values(self, name: str, ids: Ids) -> Floats:
        """A column, with NaN for the dead."""
        with self.world._storage.lock:
            return columns._read_plain(self.world._storage, self.world._events, ids, name)

    def place(self, row: int) -> slice | None:
        """Where among the objects an entity's is."""
        if self._places is None:
            self._places = {row: i for i, row in enumerate(self.ids.tolist())}
        index = self._places.get(row)
        return None if index is None else slice(index, index + 1)

    def add(self, ids: Ids, objects: Sequence[Any], overrule: bool = False) -> None:
        """Take in objects, whose values are kept with `overrule` or where a column is at its default.

        x and y go together.
        """
        own, specs = self.read(objects), self.world._storage.specs
        unset = {name: self.values(name, ids) == specs[name].default for name in self.names}
        if "x" in unset and "y" in unset:
            unset["x"] = unset["y"] = unset["x"] & unset["y"]
        for name, values in zip(self.names, own, strict=True):
            if (taken := (unset[name] & (values != specs[name].default)) | overrule).any():
                Group(self.world, ids[taken])._write(name, values[taken])
        first = len(self.objects)
        if self._places is not None:
            self._places.update(zip(ids.tolist(), range(first, first + len(ids)), strict=True))
        self.objects += objects
        self.ids, self.shown = np.concatenate([self.ids, ids]), np.concatenate([self.shown, own], axis=1)
        self.push(slice(first, None))

    def discard(self, which: NDArray[np.bool_]) -> list[Any]:
        """Let go of some objects, and give them."""
        if not which.any():
            return []
        gone, kept = list(compress(self.objects, which.tolist())), ~which
        self.objects = list(compress(self.objects, kept.tolist()))
        self.ids, self.shown, self._places = self.ids[kept], self.shown[:, kept], None
        return gone

    def pull(self, part: slice = EVERYONE) -> None:
        """Carry what the game has written to the objects into the columns, if this is two-way."""

    def leave_at(self, removed: Passes) -> None:
        """Put the objects of removed entities where those ended."""
        _, mine, theirs = np.intersect1d(self.ids, removed.ids, return_indices=True)
        which, changed = np.isin(self.ids, removed.ids), {}
        for name, shown in zip(self.names, self.shown, strict=True):
            if name in ("x", "y") and len(mine):
                shown[mine], changed[name] = getattr(removed, name)[theirs], which
        self.write(changed, EVERYONE)

    def push(self, part: slice = EVERYONE) -> None:
        """Write to the objects the values that have changed."""
        ids, changed = self.ids[part], {}
        for name, shown in zip(self.names, self.shown[:, part], strict=True):
            if part is EVERYONE:
                before, self._versions[name] = self._versions.get(name), self.world.version(name)
                if before == self._versions[name]:
                    continue
            values = self.rounded(name, self.values(name, ids))
            if (differs := abs(values - shown) > 0).any():
                np.copyto(shown, values, where=differs)
                changed[name] = differs
        if changed:
            self.write(changed, part)
