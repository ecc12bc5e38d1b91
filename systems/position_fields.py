"""A game's own position component, driven by motions."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import compress, repeat
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.group import Group
from shoal.ecs.storage import COMPOUND, Ids
from shoal.ecs.world import World
from shoal.motions.checks import BIGGEST
from shoal.motions.spelling import quoted
from shoal.systems.mirror import EVERYONE, Floats, Mirror


class PositionFields(Mirror):
    """Columns and attributes kept equal both ways, so that the game's own writes shift a running motion."""

    is_two_way = True

    def __init__(self, world: World, fields: Mapping[str, str]) -> None:
        for name, attribute in fields.items():
            if name == "color":
                raise ValueError(f"color is several columns; name {', '.join(COMPOUND[name])} instead")
            if name != "scale":
                world._storage.spec(name)
            if not isinstance(attribute, str):
                raise TypeError(f"{name} must be an attribute's name, not {quoted(attribute)}")
        pairs = [(part, attribute) for name, attribute in fields.items() for part in COMPOUND.get(name, [name])]
        super().__init__(world, [name for name, _ in pairs])
        self._attributes = [attribute for _, attribute in pairs]
        self._seen = self.shown.copy()
        """What the objects read after the last write; a `pygame.Rect`, for one, drops fractions."""

    def read(self, objects: Sequence[Any]) -> Floats:
        fields = [np.fromiter(map(attrgetter(name), objects), float, len(objects)) for name in self._attributes]
        return np.array(fields)

    def add(self, ids: Ids, objects: Sequence[Any], overrule: bool = False) -> None:
        self._seen = np.concatenate([self._seen, self.read(objects)], axis=1)
        try:
            super().add(ids, objects, overrule)
        finally:
            self._seen = self._seen[:, : len(self.objects)]

    def discard(self, which: NDArray[np.bool_]) -> list[Any]:
        self._seen = self._seen[:, ~which]
        return super().discard(which)

    def write(self, changed: Mapping[str, NDArray[np.bool_]], part: slice) -> None:
        for index, (name, attribute) in enumerate(zip(self.names, self._attributes, strict=True)):
            if name in changed:
                objects = list(compress(self.objects[part], changed[name].tolist()))
                values = self.shown[index, part][changed[name]]
                path, _, last = attribute.rpartition(".")
                owners = map(attrgetter(path), objects) if path else objects
                plain = values >= 0.5 if name == "visible" else values
                deque(map(setattr, owners, repeat(last), plain.tolist()), 0)
                seen = np.fromiter(map(attrgetter(attribute), objects), float, len(objects))
                for row in compress(self._seen[:, part], map(attribute.__eq__, self._attributes)):
                    row[changed[name]] = seen

    def pull(self, part: slice = EVERYONE) -> None:
        objects = self.objects[part]
        own, seen = self.read(objects), self._seen[:, part]
        written = own != seen
        for index in np.flatnonzero(written.any(axis=1)):
            which, name = written[index], self.names[index]
            if (bad := which & ~(abs(own[index]) <= BIGGEST)).any():
                first = np.argmax(bad)
                self.write({name: bad}, part)
                raise ValueError(
                    f"{type(objects[first]).__name__}.{self._attributes[index]} must be a finite number, "
                    f"not {own[index, first]}; it has been set back"
                )
            Group(self.world, self.ids[part][which])._write(name, own[index, which])
            seen[index, which] = self.shown[index, part][which] = own[index, which]
