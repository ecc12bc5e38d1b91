"""Keeping a game's own objects, such as sprites, showing their entities' columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import embedding
from shoal.ecs.group import Group
from shoal.ecs.interrupts import to_completion
from shoal.ecs.storage import Ids
from shoal.motions.values.spelling import quoted

if TYPE_CHECKING:
    from shoal.ecs.world import World

Floats = NDArray[np.float64]
Changes = dict[str, NDArray[np.bool_]]
"""By column, which of some objects have a new value."""
EVERYONE = slice(None)
_MANY = 64
"""Going over so many objects together costs about as much as one alone."""


class Mirror:
    """Objects, each with an entity. A subclass says how one is read and written."""

    is_two_way = False
    """Whether what the game writes to an object goes into the columns."""

    def __init__(self, world: "World", names: Sequence[str]) -> None:
        self.world, self.names = world, tuple(names)
        self.objects: list[Any] = []
        self.ids: Ids = np.empty(0, np.int64)
        self.shown = np.empty((len(names), 0))
        """For each column, the value that each object was last given; NaN if it does not show that column."""
        self.seen = self.shown.copy()
        """If this is two-way, what each read after that; a `pygame.Rect`, for one, drops fractions."""
        self.places: dict[int, int] = {}
        """Indices into `objects` by entity id. A discarded object leaves this at once, and the arrays later."""
        self._versions: dict[str, object] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_versions": {}}  # a copy of a world counts its own

    def read(self, objects: Sequence[Any]) -> Floats:
        """The objects' own values, a row for each column: NaN where one has no such field, and inf for a bad value."""
        raise NotImplementedError

    def write(self, changed: Changes, part: slice) -> None:
        """Give the objects in `part` their values in `shown`, where those have changed."""
        raise NotImplementedError

    def version(self, name: str) -> object:
        """Something that changes whenever a column's `values` may have."""
        return self.world.version(name)

    def values(self, name: str, part: slice) -> Floats:
        """What some of the objects should show for a column."""
        return embedding.read(self.world, self.ids[part], name)

    def rounded(self, name: str, values: Floats) -> Floats:
        """Values as finely as the objects keep them."""
        return values

    def complaint(self, item: Any, column: int) -> str:
        """What is wrong with an object that has a bad value for one of the columns."""
        return f"{type(item).__name__}'s {self.names[column]} must be a finite number"

    def parts(self, ids: Ids) -> list[slice]:
        """Where among the objects some entities' are; `EVERYONE`, if that is the quicker way to go over them."""
        if len(ids) > _MANY:
            ids = ids[np.isin(ids, self.ids)]
        places = [self.places[entity] for entity in ids.tolist() if entity in self.places]
        return [EVERYONE] if len(places) > 1 + len(self.places) // _MANY else [slice(i, i + 1) for i in places]

    def checked(self, objects: Sequence[Any]) -> Floats:
        """What `read` gives, if no value is bad."""
        own = self.read(objects)
        for column, index in np.argwhere(np.isinf(own)):
            raise ValueError(self.complaint(objects[index], column))
        return own

    def as_given(self, objects: Sequence[Any], own: Floats) -> Floats:
        """The objects' `checked` values, less anything that a mirror has added in showing them."""
        return own

    def adopt(self, ids: Ids, own: Floats, overrule: NDArray[np.bool_] | bool = False) -> None:
        """Give entities their objects' `checked` values: those that `overrule`, or where a column is at its default.

        x and y go together.
        """
        defaults = {name: embedding.spec(self.world, name).default for name in self.names}
        unset = {name: embedding.read(self.world, ids, name) == default for name, default in defaults.items()}
        if "x" in unset and "y" in unset:
            unset["x"] = unset["y"] = unset["x"] & unset["y"]

        def write() -> None:
            for name, values in zip(self.names, own, strict=True):
                if (taken := ((unset[name] & (values != defaults[name])) | overrule) & ~np.isnan(values)).any():
                    setattr(Group(self.world, ids[taken]), name, values[taken])

        to_completion(write)

    def add(self, ids: Ids, objects: list[Any], own: Floats) -> None:
        """Take in objects, with their own values, at the end. The next `push` has them show their entities."""
        places = dict(zip(ids.tolist(), range(len(self.ids), len(self.ids) + len(ids)), strict=True))
        shown, seen = (np.concatenate([old, own], axis=1) for old in (self.shown, self.seen))
        self.ids, self.shown, self.seen, self._versions = np.append(self.ids, ids), shown, seen, {}
        self.objects += objects
        self.places |= places

    def discard(self, entities: Iterable[int]) -> None:
        """Let go of the objects of some entities."""
        for entity in entities:
            self.places.pop(entity, None)

    def compact(self) -> None:
        """Take discarded objects out of the arrays."""
        if len(self.places) < len(self.objects):
            kept = np.fromiter(self.places.values(), np.int64)
            objects = list(map(self.objects.__getitem__, self.places.values()))
            self.places = dict(zip(self.places, range(len(kept)), strict=True))
            self.ids, self.objects = self.ids[kept], objects
            self.shown, self.seen = self.shown[:, kept], self.seen[:, kept]

    def pull(self, part: slice = EVERYONE) -> None:
        """Carry what the game has written to the objects into the columns, if this is two-way."""

    def leave_with(self, ids: Ids, values: Mapping[str, Floats]) -> None:
        """Give the objects of removed entities their last values in some columns, where those have changed."""
        places = np.array([self.places.get(entity, -1) for entity in ids.tolist()], np.int64)
        changed: Changes = {}
        for name, shown in zip(self.names, self.shown, strict=True):
            if name in values and (mine := places >= 0).any():
                changed[name] = np.zeros(len(shown), bool)
                changed[name][places[mine]] = differs = abs(values[name][mine] - shown[places[mine]]) > 0
                shown[places[mine][differs]] = values[name][mine][differs]
        self._write_all(changed, EVERYONE)

    def push(self, part: slice = EVERYONE) -> None:
        """Write to the objects the values that have changed."""
        if part is EVERYONE:
            self.compact()
        changed: Changes = {}
        to_completion(self._push, changed, part)

    def _push(self, changed: Changes, part: slice) -> None:
        for name, shown in zip(self.names, self.shown[:, part], strict=True):
            version = self.version(name) if part is EVERYONE else None
            if version is None or version != self._versions.get(name):
                values = self.rounded(name, self.values(name, part))
                if (differs := abs(values - shown) > 0).any():
                    changed[name] = differs
                    np.copyto(shown, values, where=differs)
                self._versions[name] = version
        if changed:
            self._write_all(changed, part)

    def _write_all(self, changed: Changes, part: slice) -> None:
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
