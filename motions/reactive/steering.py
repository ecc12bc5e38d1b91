"""Flocking, seeking, fleeing and wandering. All that an entity runs of these blend into one smooth velocity."""

import itertools
import math
import zlib
from typing import Any

import numpy as np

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


_FIRST_FLOCK = 1 << 36
"""A flock's number has 37 bits, so it is above any tag's."""
_flocks_made = [itertools.count() for _ in range(4096)]


def _new_flock(numbers: dict[str, Any]) -> int:
    """It depends on the arguments, and on how many such flocks there have been.

    So when a game is run again, its `Flock` is the one in its saves, and newcomers join the loaded members.
    """
    digest = zlib.crc32(repr([checks.sizes(value) for value in numbers.values()]).encode())
    return _FIRST_FLOCK | ((digest << 4) + next(_flocks_made[digest % len(_flocks_made)]) * 0x9E3779B1) % _FIRST_FLOCK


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
        who = {"flock": as_operand(_new_flock(numbers))} if mates is None else {"target_tag": Tag(mates)}
        self._react(math.inf, {**numbers, "mates": mates}, {**numbers, **who})

    @property
    def _number(self) -> int | None:
        """Which flock it is, if it has no tag for mates."""
        return int(np.float64(self._parameters["flock"]).view(np.int64)) if "flock" in self._parameters else None

    @classmethod
    def _numbered(cls, number: int | None, **arguments: Any) -> "Flock":
        """A flock from a save."""
        flock = cls(**arguments)
        if number is not None and "flock" in flock._parameters:
            flock._parameters["flock"] = as_operand(_FIRST_FLOCK | number % _FIRST_FLOCK)
        return flock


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
