"""`Face`: pointing at a target, or along the way."""

import math

from shoal.kernels.reactive import records
from shoal.kernels.storage.records import ANGLE, FACE, MANY_TURNS, PATH, POSITION
from shoal.motions.compile.lines import Line, Ramp
from shoal.motions.compile.plans import Plan
from shoal.motions.reactive.reaction import Reaction, rate
from shoal.motions.reactive.targets import TargetLike, read_target
from shoal.motions.values import checks
from shoal.motions.values.checks import NumberLike


class Face(Reaction):
    """Point at a target, endlessly, turning at most `turn` degrees a second.

    With no target, point along the travel that paths, free motion and leaders give together. While the entity is
    still, or its target is gone, it keeps its angle.
    """

    _record = records.Face

    def __init__(self, target: TargetLike | None = None, turn: NumberLike = math.inf) -> None:
        limit = rate("turn", turn)
        self._is_path = target is None and checks.for_all(limit == math.inf)
        self._behaviour = records.FACE_TRAVEL if self._is_path else records.TURN
        self._react(
            math.inf,
            {"target": None if target is None else read_target("target", target), "turn": limit},
            {"turn": limit, "has_target": float(target is not None)},
        )

    def _plan(self) -> Plan:
        return self._course(Line, POSITION, PATH | FACE | MANY_TURNS) if self._is_path else self._course(Ramp, ANGLE)
