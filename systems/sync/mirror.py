"""Keeping a game's own objects, such as sprites, showing their entities' columns."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import compress, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import columns
from shoal.ecs.events import Passes
from shoal.ecs.group import Group
from shoal.ecs.storage import Ids
from shoal.ecs.world import World
from shoal.motions.values.checks import BIGGEST
from shoal.motions.values.spelling import quoted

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
        self.seen = self.shown.copy()
        """If this is two-way, what each read after that; a `pygame.Rect`, for one, drops fractions."""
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

    def checked(self, objects: Sequence[Any]) -> Floats:
        """What `read` gives, if the columns can hold it all."""
        own = self.read(objects)
        if not (sound := abs(own) <= BIGGEST).all():
            column, index = np.argwhere(~sound)[0]
            raise ValueError(self.complaint(objects[index], column))
        return own

    def complaint(self, item: Any, column: int) -> str:
        """What is wrong with an object whose value for one of the columns is unsound."""
        value = self.read([item])[column, 0]
        return f"{type(item).__name__}'s {self.names[column]} must be a finite number, not {value}"

    def adopt(self, ids: Ids, own: Floats, overrule: NDArray[np.bool_] | bool = False) -> None:
        """Give entities their objects' `checked` values: those that `overrule`, or where a column is at its default.

        x and y go together.
        """
        specs = self.world._storage.specs
        unset = {name: self.values(name, ids) == specs[name].default for name in self.names}
        if "x" in unset and "y" in unset:
            unset["x"] = unset["y"] = unset["x"] & unset["y"]
        writes = [
            (Group(self.world, ids[taken]), name, values[taken])
            for name, values in zip(self.names, own, strict=True)
            if (taken := (unset[name] & (values != specs[name].default)) | overrule).any()
        ]
        try:
            deque(starmap(Group._write, writes), 0)
        except BaseException:  # with x alone written, y would no longer count as unset
            deque(starmap(Group._write, writes), 0)
            raise

    def add(self, ids: Ids, objects: list[Any], own: Floats) -> None:
        """Take in objects, with their own values, and have them show their entities."""
        first, places, self._places = len(self.objects), self._places, None
        shown, seen = (np.concatenate([old, own], axis=1) for old in (self.shown, self.seen))
        self.ids, self.objects, self.shown, self.seen = np.append(self.ids, ids), self.objects + objects, shown, seen
        if places is not None:
            places.update(zip(ids.tolist(), range(first, first + len(ids)), strict=True))
            self._places = places
        self.push(slice(first, None))

    def discard(self, which: NDArray[np.bool_]) -> None:
        """Let go of some objects."""
        if which.any():
            kept = ~which
            self.objects, self._places = list(compress(self.objects, kept.tolist())), None
            self.ids, self.shown, self.seen = self.ids[kept], self.shown[:, kept], self.seen[:, kept]

    def distrust(self) -> None:
        """Have the next `push` look at every column."""
        self._versions.clear()

    def pull(self, part: slice = EVERYONE) -> None:
        """Carry what the game has written to the objects into the columns, if this is two-way."""

    def leave_at(self, removed: Passes) -> None:
        """Put the objects of removed entities where those ended."""
        _, mine, theirs = np.intersect1d(self.ids, removed.ids, return_indices=True)
        which, changed = np.isin(self.ids, removed.ids), {}
        for name, shown in zip(self.names, self.shown, strict=True):
            if name in ("x", "y") and len(mine):
                shown[mine], changed[name] = getattr(removed, name)[theirs], which
        self._write_all(changed, EVERYONE)

    def push(self, part: slice = EVERYONE) -> None:
        """Write to the objects the values that have changed."""
        changed: dict[str, NDArray[np.bool_]] = {}
        try:
            self._update_shown(changed, part)  # in Python 3.13, Ctrl-C can leave a loop without meeting its `try`
            if changed:
                self._write_all(changed, part)
        except BaseException as error:
            if not isinstance(error, Exception):  # `shown` must stay true
                self.write(changed, part)
            raise

    def _update_shown(self, changed: dict[str, NDArray[np.bool_]], part: slice) -> None:
        ids = self.ids[part]
        for name, shown in zip(self.names, self.shown[:, part], strict=True):
            if part is EVERYONE:
                before, self._versions[name] = self._versions.get(name), self.world.version(name)
                if before == self._versions[name]:
                    continue
            values = self.rounded(name, self.values(name, ids))
            if (differs := abs(values - shown) > 0).any():
                changed[name] = differs
                np.copyto(shown, values, where=differs)

    def _write_all(self, changed: Mapping[str, NDArray[np.bool_]], part: slice) -> None:
        """`write`, where an object that raises does not keep the others from their values."""
        try:
            self.write(changed, part)
        except Exception as error:
            for i, index in enumerate(range(len(self.objects))[part]):
                try:
                    self.write({name: which[i : i + 1] for name, which in changed.items()}, slice(index, index + 1))
                except Exception:
                    if not hasattr(error, "__notes__"):
                        error.add_note(f"while writing to {quoted(self.objects[index])}")
            raise
