"""Reading a target: a point, a group, a `Transform` or a tag."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from shoal.motions.compile.plans import Tag
from shoal.motions.values import checks
from shoal.motions.values.checks import Members, Number, PointLike
from shoal.motions.values.tables import as_operand


class Entities(Protocol):
    """A `Group`, or something that stands for one."""

    def _as_target(self) -> tuple[int, Any]:
        """The origin of its world, and its members' ids."""


TargetLike: TypeAlias = PointLike | Entities | Sequence[Entities] | str


class Target(NamedTuple):
    """A checked target."""

    shown: Any  # as a motion prints it
    parameters: dict[str, Number | Tag]  # those of `kernels.reactive.records.Targeted` that are not 0
    members: Members = None
    worlds: frozenset[int] = frozenset()


class Ids(NamedTuple):
    """Some entities, as a motion keeps them: it does not keep their world alive."""

    world: int
    ids: Any

    def _as_target(self) -> tuple[int, Any]:
        return self.world, self.ids

    def __repr__(self) -> str:
        return f"<Group of {len(self.ids)}>"


def is_group(value: object) -> bool:
    """Whether it stands for entities: it is a group, a `Transform`, or a list of those."""
    first = value[0] if isinstance(value, list | tuple) and not isinstance(value, Ids) and value else value
    return hasattr(type(first), "_as_target")


def as_ids(name: str, value: Any) -> Ids:
    """The entities that something stands for, if it `is_group`."""
    if hasattr(type(value), "_as_target"):
        return Ids(*value._as_target())
    if not all(hasattr(type(item), "_as_target") for item in value):
        raise TypeError(f"{name} mixes entities with other values")
    worlds, ids = zip(*(item._as_target() for item in value), strict=True)
    if len(set(worlds)) > 1:
        raise ValueError(f"{name} has entities of different worlds")
    return Ids(worlds[0], np.concatenate(ids))


def read_target(name: str, value: Any) -> Target:
    """A point or a group, of one or of one for each member; or a tag, for its nearest other member."""
    if isinstance(value, str):
        return Target(value, {"target_tag": Tag(value)})
    if not is_group(value):
        point = checks.point(name, value)
        return Target(point, {"target_x": point.x, "target_y": point.y}, checks.members({name: point}))
    world, ids = as_ids(name, value)
    if not len(ids):
        raise ValueError(f"{name} is an empty group; give one entity, or one for each member")
    operand = as_operand(np.where(ids > 0, ids, 1))  # no entity has the id 1
    return Target(Ids(world, ids), {"target": operand}, (len(ids), name), frozenset([world]))
