"""`Reaction`: what all motions with a behaviour share."""

import math
from typing import Any, ClassVar

from shoal.kernels.jit.structs import Struct
from shoal.kernels.reactive.records import HORIZON
from shoal.kernels.storage.records import NO_CHANNEL, SEARCHES
from shoal.motions.compile.plans import Plan, Tag, Track
from shoal.motions.motion import Motion
from shoal.motions.reactive.targets import Target
from shoal.motions.traits import Traits
from shoal.motions.values import checks
from shoal.motions.values.checks import Number, NumberLike


def rate(name: str, value: NumberLike) -> Number:
    """A limit on how fast something changes, which may be infinite."""
    return checks.number(name, value, 0, math.inf)


class Reaction(Motion):
    """A motion that is one track with a behaviour; see `kernels.reactive`."""

    _behaviour: int
    _record: type[Struct]
    """Its parameters. Those that it is not given start at 0."""
    _flags: ClassVar[int] = 0

    def _react(self, duration: Number, arguments: dict[str, Any], parameters: dict[str, Any]) -> None:
        """Record checked arguments, any `Target`s among them, and the other parameters.

        The duration is 0, `inf` for an endless motion, or None for one that ends by itself.
        """
        targets = [value for value in arguments.values() if isinstance(value, Target)]
        self._keep(duration, **{name: v.shown if isinstance(v, Target) else v for name, v in arguments.items()})
        self._arrays = checks.members({name: v for name, v in arguments.items() if not isinstance(v, Target)})
        self._parameters = dict(parameters)
        for target in targets:
            self._arrays = checks.agree(self._arrays, target.members)
            self._parameters |= target.parameters
        self._traits = Traits(
            endless=duration == math.inf,
            reacts=type(self).__name__,
            tags=frozenset(value.name for value in self._parameters.values() if isinstance(value, Tag)),
            worlds=frozenset().union(*(target.worlds for target in targets)),
        )

    def _course(self, curve: Any, channel: int, flags: int = 0, operands: tuple[Number, ...] = (0.0, 0.0)) -> Track:
        """Its track, if the behaviour shapes a curve; see `kernels.reactive.courses`."""
        track = self._track()
        track = track._replace(curve=curve, channel=channel, flags=flags | track.flags & SEARCHES, operands=operands)
        return track._replace(seconds=HORIZON, memory=object())

    def _plan(self) -> Plan:
        return self._track()

    def _track(self) -> Track:
        parameters = {name: self._parameters.get(name, 0.0) for name in self._record.layout.fields}
        flags = self._flags | SEARCHES * ("target_tag" in self._parameters)
        return Track(None, NO_CHANNEL, flags, self._duration, 1.0, (), behaviour=self._behaviour, parameters=parameters)
