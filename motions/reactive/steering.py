"""Flocking, seeking, fleeing and wandering. All that an entity runs of these blend into one smooth velocity."""

import math
import os
from typing import Any

from shoal.kernels.reactive import records
from shoal.kernels.storage.records import DRIVES
from shoal.motions.compile.plans import Tag
from shoal.motions.reactive.reaction import Reaction
from shoal.motions.reactive.targets import TargetLike, read_target
from shoal.motions.values import checks
from shoal.motions.values.checks import NumberLike
from shoal.motions.values.spelling import quoted
from shoal.motions.values.tables import as_operand


def _amounts(**given: NumberLike) -> dict[str, Any]:
    return {name: checks.number(name, value, 0) for name, value in given.items()}


def _new_flock() -> int:
    """A number for one flock, of 37 bits and above any tag's. It is random, so that a loaded world's do not clash."""
    return 1 << 36 | int.from_bytes(os.urandom(5), "little") >> 4


class Flock(Reaction):
    """Swim at `speed` with the mates within `radius`: keep apart, match their velocity, and stay together.

    `mates` is a tag; by default they are all who run this `Flock` object. Past 64 neighbours it may sample them.
    It is endless, and blends with `Seek`, `Flee` and `Wander` by `weight`.
    """

    _behaviour, _record, _flags = records.FLOCK, records.Flock, DRIVES

    def __init__(
        self,
        radius: NumberLike,
        speed: NumberLike,
        separation: NumberLike = 1,
        alignment: NumberLike = 1,
        cohesion: NumberLike = 1,
        mates: str | None = None,
        weight: NumberLike = 1,
    ) -> None:
        if not isinstance(mates, str | None):
            raise TypeError(f"mates must be a tag or None, not {quoted(mates)}")
        numbers = {"radius": checks.positive("radius", radius)}
        numbers |= _amounts(speed=speed, separation=separation, alignment=alignment, cohesion=cohesion, weight=weight)
        who = {"flock": as_operand(_new_flock())} if mates is None else {"target_tag": Tag(mates)}
        self._react(math.inf, {**numbers, "mates": mates}, {**numbers, **who})


class Seek(Reaction):
    """Make for a target at up to `speed`, and slow down to settle on it.

    It is endless, and blends with `Flock`, `Flee` and `Wander` by `weight`.
    """

    _behaviour, _record, _flags = records.SEEK, records.Steering, DRIVES

    def __init__(self, target: TargetLike, speed: NumberLike, weight: NumberLike = 1) -> None:
        numbers = _amounts(speed=speed, weight=weight)
        self._react(math.inf, {"target": read_target("target", target), **numbers}, numbers)


class Flee(Reaction):
    """Make off at up to `speed` from a threat that is within `radius`. The nearer it is, the more that counts.

    It is endless, and blends with `Flock`, `Seek` and `Wander` by `weight`.
    """

    _behaviour, _record, _flags = records.FLEE, records.Flee, DRIVES

    def __init__(self, threat: TargetLike, radius: NumberLike, speed: NumberLike, weight: NumberLike = 1) -> None:
        numbers = _amounts(radius=radius, speed=speed, weight=weight)
        self._react(math.inf, {"threat": read_target("threat", threat), **numbers}, numbers)


class Wander(Reaction):
    """Roam at `speed`, turning smoothly at random. Each entity takes its own course, which the `seed` decides.

    It is endless, and blends with `Flock`, `Seek` and `Flee` by `weight`.
    """

    _behaviour, _record, _flags = records.WANDER, records.Wander, DRIVES

    def __init__(self, speed: NumberLike, seed: NumberLike = 0, weight: NumberLike = 1) -> None:
        numbers = {**_amounts(speed=speed), "seed": checks.whole("seed", seed), **_amounts(weight=weight)}
        self._react(math.inf, numbers, numbers)
