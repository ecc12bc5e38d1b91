"""The attributes of a game's own objects, driven by motions."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import compress, repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from shoal.ecs import embedding
from shoal.ecs.events import first_of
from shoal.ecs.group import Group
from shoal.ecs.objects.attributes import annotated_whole, color_like, parts_of, read_color, rounded, vector_like
from shoal.ecs.objects.mirror import EVERYONE, Changes, Floats, Mirror
from shoal.motions.changes import NEVER_NEGATIVE
from shoal.motions.values import checks
from shoal.motions.values.columns import BOOLEANS, COMPOUND, PAIRS
from shoal.motions.values.spelling import quoted

if TYPE_CHECKING:
    from shoal.ecs.world import World

_CHANNELS = "alpha", *COMPOUND["color"]


class _Field(NamedTuple):
    """An attribute, and the column that it holds. `columns` is its place in the mirror, which may be several."""

    name: str
    attribute: str
    columns: slice
    is_optional: bool


class Fields(Mirror):
    """Columns and attributes kept equal both ways, so that the game's own writes shift a running motion."""

    is_two_way = True

    def __init__(
        self, world: "World", attributes: Mapping[str, str | None], entities: Mapping[int, int] | None = None
    ) -> None:
        """`entities` gives esper's ids, for messages."""
        self._fields: list[_Field] = []
        self._entities = entities
        self._whole: dict[tuple[str, type], bool] = {}
        """Whether an attribute of a class takes whole numbers."""
        names: list[str] = []
        for name, attribute in (attributes if "position" in attributes else {"x": "x", "y": "y", **attributes}).items():
            if name not in COMPOUND:
                embedding.spec(world, name)
            if isinstance(attribute, str):
                first, is_optional = len(names), bool(attributes) and name not in attributes
                names += COMPOUND.get(name, [name])
                self._fields.append(_Field(name, attribute, slice(first, len(names)), is_optional))
            elif attribute is not None:
                raise TypeError(f"{name} must be an attribute's name, not {quoted(attribute)}")
        super().__init__(world, names)

    def read(self, objects: Sequence[Any]) -> Floats:
        own = np.empty((len(self.names), len(objects)))
        for field in self._fields:
            own[field.columns] = _read(field, objects)
            if field.name in NEVER_NEGATIVE:
                own[field.columns][own[field.columns] < 0] = np.inf
        return own

    def complaint(self, item: Any, column: int) -> str:
        field = next(field for field in self._fields if column < field.columns.stop)
        wanted = "a colour" if field.name == "color" else "a pair" if field.name in PAIRS else "a finite number"
        wanted += " or a pair" * (field.name == "scale")
        value, least = attrgetter(field.attribute)(item), ", 0 or more" * (field.name in NEVER_NEGATIVE)
        return f"{type(item).__name__}.{field.attribute} must be {wanted}{least}, not {quoted(value)}"

    def write(self, changed: Changes, part: slice) -> None:
        for field in self._fields:
            if masks := [changed[name] for name in self.names[field.columns] if name in changed]:
                which = np.logical_or.reduce(masks)
                objects = list(compress(self.objects[part], which.tolist()))
                path, _, last = field.attribute.rpartition(".")
                owners = list(map(attrgetter(path), objects)) if path else objects
                values = self._typed(field.name, owners, last, self.shown[field.columns, part][:, which])
                deque(map(setattr, owners, repeat(last), values), 0)
                self.seen[field.columns, part][:, which] = _read(field, objects)

    def _typed(self, name: str, owners: list[Any], attribute: str, values: Floats) -> list[Any]:
        """A column's values in the types that the owners keep in an attribute."""
        if name == "color":
            return list(map(color_like, map(attrgetter(attribute), owners), values.T.tolist()))
        if name in PAIRS:
            return list(map(vector_like, map(attrgetter(attribute), owners), values.T.tolist()))
        numbers: list[Any] = (values[0] >= 0.5 if name in BOOLEANS else values[0]).tolist()
        if name == "scale" and any(map(_is_vector, olds := list(map(attrgetter(attribute), owners)))):
            singles = self._typed("scale_x", owners, attribute, values)
            triples = zip(olds, values.T.tolist(), singles, strict=True)
            return [vector_like(old, pair) if _is_vector(old) else single for old, pair, single in triples]
        kinds = set(map(type, owners))
        for kind in kinds:
            if (attribute, kind) not in self._whole:
                example = next(owner for owner in owners if type(owner) is kind)
                self._whole[attribute, kind] = _is_whole(name, example, attribute)
        if whole := {kind for kind in kinds if self._whole[attribute, kind]}:
            return [rounded(n) if type(owner) in whole else n for owner, n in zip(owners, numbers, strict=True)]
        return numbers

    def pull(self, part: slice = EVERYONE) -> None:
        if part is EVERYONE:
            self.compact()
        objects, ids = self.objects[part], self.ids[part]
        own, seen, errors = self.read(objects), self.seen[:, part], []
        written = (own != seen) & ~np.isnan(own)
        for column in np.flatnonzero(written.any(axis=1)).tolist():
            which, name = written[column], self.names[column]
            if (bad := which & np.isinf(own[column])).any():
                first = int(np.argmax(bad))
                where = "" if self._entities is None else f"esper entity {self._entities.get(ids[first])}: "
                complaint = self.complaint(objects[first], column)
                self.write({name: bad}, part)
                errors.append(ValueError(f"{where}{complaint}; it has been set back"))
                which &= ~bad
            setattr(Group(self.world, ids[which]), name, own[column, which])
            seen[column, which] = self.shown[column, part][which] = own[column, which]
        if errors:
            raise first_of(errors)


def _read(field: _Field, objects: Sequence[Any]) -> Any:
    """A field of each object, as `Mirror.read` has it."""
    if field.name == "color":
        return np.array([read_color(color) for color in map(attrgetter(field.attribute), objects)]).reshape(-1, 3).T
    has_pairs = field.name == "scale" and any(map(_is_vector, map(attrgetter(field.attribute), objects)))
    if field.name in PAIRS or has_pairs:
        return np.array([_read_pair(field, item) for item in objects]).reshape(-1, 2).T
    try:
        return checks.number(field.name, list(map(attrgetter(field.attribute), objects)))
    except (AttributeError, TypeError, ValueError):
        return [_read_number(field, item) for item in objects]


def _read_number(field: _Field, item: object) -> float:
    if field.is_optional and not hasattr(item, field.attribute):
        return math.nan
    value = attrgetter(field.attribute)(item)
    try:
        return checks.scalar(field.name, value)
    except (TypeError, ValueError):
        return math.inf


def _read_pair(field: _Field, item: object) -> list[float]:
    value = attrgetter(field.attribute)(item)
    if field.name == "scale" and not _is_vector(value):
        return [_read_number(field, item)] * 2
    try:
        x, y = (checks.scalar(field.name, part) for part in parts_of(value))
    except (AttributeError, TypeError, ValueError):
        return [math.inf] * 2
    return [x, y]


def _is_vector(value: object) -> bool:
    return hasattr(value, "x") or (hasattr(value, "__len__") and getattr(value, "size", 2) != 1)


def _is_whole(name: str, owner: object, attribute: str) -> bool:
    """Whether an attribute is annotated `int`; without an annotation, whether it is a channel that holds one."""
    if (is_whole := annotated_whole(owner, attribute)) is not None:
        return is_whole
    return name in _CHANNELS and isinstance(getattr(owner, attribute, None), int | np.integer)
