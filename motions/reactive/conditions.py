"""What `Motion.until` and `WaitUntil` wait for."""

from shoal.kernels.reactive import records
from shoal.motions.compile.plans import Plan
from shoal.motions.motion import Condition, Motion, waiting_for
from shoal.motions.reactive.reaction import Reaction
from shoal.motions.values import checks
from shoal.motions.values.checks import NumberLike, RectangleLike


def sides_of(rectangle: RectangleLike) -> dict[str, float]:
    """A rectangle as the parameters of `kernels.reactive.records.Bounded`."""
    return dict(zip(records.Bounded.layout.fields, checks.rectangle("rect", rectangle), strict=True))


class _WaitUntilOutside(Reaction):
    _behaviour, _record = records.OUTSIDE, records.Bounded

    def __init__(self, sides: dict[str, float]) -> None:
        self._react(None, {}, sides)
        self._traits = self._traits._replace(reacts="Outside")


class Outside(Condition):
    """The entity's centre is outside a rectangle at a tick."""

    def __init__(self, rect: RectangleLike) -> None:
        sides = sides_of(rect)
        super().__init__(_WaitUntilOutside(sides), tuple(sides.values()))


class WaitUntil(Motion):
    """Do nothing until a condition holds, or for some seconds."""

    def __init__(self, x: Condition | NumberLike) -> None:
        self._wait, shown = waiting_for(x)
        self._keep(self._wait._duration, x=shown)
        self._traits, self._arrays = self._wait._traits, self._wait._arrays

    def _plan(self) -> Plan:
        return self._wait._plan()
