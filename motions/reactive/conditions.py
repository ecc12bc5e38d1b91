"""What `Motion.until` and `WaitUntil` wait for."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from shoal.kernels.reactive import records
from shoal.motions.compile.plans import Plan, Tag
from shoal.motions.motion import Condition, Motion, waiting_for
from shoal.motions.reactive.reaction import Reaction
from shoal.motions.reactive.targets import Entities, Ids, Target, as_ids, is_group
from shoal.motions.values import checks
from shoal.motions.values.checks import Number, NumberLike, RectangleLike
from shoal.motions.values.ids import in_spawn_order
from shoal.motions.values.spelling import quoted
from shoal.motions.values.tables import Table, as_operand


def read_rectangle(rect: RectangleLike) -> tuple[Any, dict[str, Number]]:
    """A rectangle, or an (n, 4) array of them: as a motion prints it, and as `kernels.reactive.records.Bounded`."""
    if isinstance(rect, np.ndarray | list) and np.ndim(rect) == 2 and np.shape(rect)[1] == 4:
        shown = checks.frozen(checks.in_range("rect", checks.floats("rect", rect, "an (n, 4) array").copy()))
        for backwards in shown[(shown[:, 2:] < shown[:, :2]).any(axis=1)][:1]:
            checks.rectangle("rect", backwards)  # which says what is wrong
        sides = list(map(checks.frozen, shown.T))
    else:
        shown = sides = checks.rectangle("rect", rect)  # type: ignore[assignment]
    return shown, dict(zip(records.Bounded.layout.fields, sides, strict=True))


class _WaitUntilOutside(Reaction):
    _behaviour, _record = records.OUTSIDE, records.Bounded

    def __init__(self, shown: Any, sides: dict[str, Number]) -> None:
        self._react(None, {"rect": shown}, sides)
        self._traits = self._traits._replace(reacts="Outside")


class Outside(Condition):
    """The entity's centre is outside a rectangle at a tick. An (n, 4) array gives each member its own."""

    def __init__(self, rect: RectangleLike) -> None:
        shown, sides = read_rectangle(rect)
        super().__init__(_WaitUntilOutside(shown, sides), shown)


def _any_of(group: Entities | Sequence[Entities]) -> Target:
    """A group, as the parameters of `kernels.reactive.records.Touch`."""
    world, ids = as_ids("other", group)
    members = in_spawn_order(ids[ids > 0].astype(np.int64))
    parameters: dict[str, Any] = {"key": as_operand(members[0])} if len(members) == 1 else {}
    if len(members) > 1:
        key = int.from_bytes(hashlib.blake2b(members.tobytes(), digest_size=8).digest(), "little") >> 3
        parameters = {"key": as_operand(key | records.GROUP_KEY), "ids": Table(np.append(members, 0))}
    return Target(Ids(world, ids), parameters, None, frozenset([world]))


class _WaitUntilTouching(Reaction):
    _behaviour, _record = records.TOUCH, records.Touch

    def __init__(self, target: Target) -> None:
        self._react(None, {"other": target}, {})
        self._traits = self._traits._replace(reacts="Touching")


class Touching(Condition):
    """The entity's shape meets that of any other member of a group or a tag.

    Both sides are swept from tick to tick. The entity is left where it first touched, and what it touched is the
    `other` of its next `Emit`.
    """

    def __init__(self, other: Entities | Sequence[Entities] | str) -> None:
        if not (isinstance(other, str) or is_group(other)):
            raise TypeError(f"other must be a group or a tag, not {quoted(other)}")
        target = Target(other, {"key": Tag(other)}) if isinstance(other, str) else _any_of(other)
        super().__init__(_WaitUntilTouching(target), target.shown)


class WaitUntil(Motion):
    """Do nothing until a condition holds, or for some seconds."""

    def __init__(self, x: Condition | NumberLike) -> None:
        self._wait, shown = waiting_for(x)
        self._keep(self._wait._duration, x=shown)
        self._traits, self._arrays = self._wait._traits, self._wait._arrays

    def _plan(self) -> Plan:
        return self._wait._plan()
