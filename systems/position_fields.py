"""A game's own position component, driven by motions."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from itertools import compress, repeat
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.events import first_of
from shoal.ecs.group import Group
from shoal.ecs.storage import COMPOUND
from shoal.ecs.world import World
from shoal.motions.values.checks import BIGGEST
from shoal.motions.values.spelling import quoted
from shoal.systems.sync.mirror import EVERYONE, Floats, Mirror


class PositionFields(Mirror):
    """Columns and attributes kept equal both ways, so that the game's own writes shift a running motion."""

    is_two_way = True

    def __init__(self, world: World, fields: Mapping[str, str], entities: Mapping[int, int]) -> None:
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
        self._entities = entities

    def read(self, objects: Sequence[Any]) -> Floats:
        return np.array([_numbers(objects, attrgetter(name)) for name in self._attributes])

    def complaint(self, item: Any, column: int) -> str:
        attribute = self._attributes[column]
        return f"{type(item).__name__}.{attribute} must be a finite number, not {quoted(attrgetter(attribute)(item))}"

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
                for row in compress(self.seen[:, part], map(attribute.__eq__, self._attributes)):
                    row[changed[name]] = seen

    def pull(self, part: slice = EVERYONE) -> None:
        objects = self.objects[part]
        own, seen = self.read(objects), self.seen[:, part]
        written, errors = own != seen, []
        for index in np.flatnonzero(written.any(axis=1)).tolist():
            which, name = written[index], self.names[index]
            if (bad := which & ~(abs(own[index]) <= BIGGEST)).any():
                first = int(np.argmax(bad))
                entity, complaint = self._entities.get(self.ids[part][first]), self.complaint(objects[first], index)
                self.write({name: bad}, part)
                errors.append(ValueError(f"esper entity {entity}: {complaint}; it has been set back"))
                which &= ~bad
            Group(self.world, self.ids[part][which])._write(name, own[index, which])
            seen[index, which] = self.shown[index, part][which] = own[index, which]
        if errors:
            raise first_of(errors)


def _numbers(objects: Sequence[Any], field: Callable[[Any], Any]) -> Floats:
    """A field of each object; NaN where it is no number."""
    try:
        return np.fromiter(map(field, objects), float, len(objects))
    except (TypeError, ValueError, OverflowError):
        return np.concatenate([_numbers([item], field) for item in objects]) if len(objects) > 1 else np.array([np.nan])
