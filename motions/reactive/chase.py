"""Aiming at a target, and going after it."""

import math

from shoal.kernels.reactive import records
from shoal.kernels.storage.records import DRIVES, INSTANT
from shoal.motions.reactive.reaction import Reaction, rate
from shoal.motions.reactive.targets import TargetLike, read_target
from shoal.motions.values import checks
from shoal.motions.values.checks import NumberLike


class Aim(Reaction):
    """Point at a target, at once. With `lead`, a shot's speed, point to where that shot would meet the target."""

    _behaviour, _record, _flags = records.AIM, records.Aim, INSTANT

    def __init__(self, target: TargetLike, lead: NumberLike | None = None) -> None:
        speed = None if lead is None else checks.positive("lead", lead)
        self._react(
            0.0, {"target": read_target("target", target), "lead": speed}, {} if speed is None else {"lead": speed}
        )


class Chase(Reaction):
    """Fly at a target, facing that way, and end at rest on coming within `reach`.

    It sets off as it points, and turns at most `turn` degrees a second. With `lead` it makes for where it can meet the
    target. It never orbits. If the target is gone, it flies straight on.
    """

    _behaviour, _record, _flags = records.CHASE, records.Chase, DRIVES

    def __init__(
        self,
        target: TargetLike,
        speed: NumberLike,
        turn: NumberLike = math.inf,
        reach: NumberLike = 0,
        lead: bool = False,
    ) -> None:
        numbers = {
            "speed": checks.number("speed", speed, 0),
            "turn": rate("turn", turn),
            "reach": checks.number("reach", reach, 0),
        }
        leads = checks.flag("lead", lead)
        self._react(
            None,
            {"target": read_target("target", target), **numbers, "lead": leads},
            {**numbers, "leads": float(leads)},
        )
