"""`TrailBehind`: riding along the track that a leader has taken."""

import math

from shoal.kernels.reactive import records
from shoal.kernels.storage.records import ANGLE, MANY_TURNS, PATH, POSITION
from shoal.motions.compile import plans
from shoal.motions.compile.lines import Line, Ramp
from shoal.motions.reactive.reaction import Reaction
from shoal.motions.reactive.targets import Entities, is_group, read_target
from shoal.motions.values import checks
from shoal.motions.values.checks import NumberLike
from shoal.motions.values.spelling import quoted


class TrailBehind(Reaction):
    """Member i rides (i + 1)·`spacing` back along the leader's real track, facing along it, endlessly.

    Until that track is long enough, a member makes its way from where it is to the track's start. A tag stands for its
    member that is nearest when this begins. If the leader is removed, the members stay where they are.
    """

    _behaviour, _record = records.TRAIL, records.Rider

    def __init__(self, leader: Entities | str, spacing: NumberLike) -> None:
        if not (is_group(leader) or isinstance(leader, str)):
            raise TypeError(f"leader must be a group or a tag, not {quoted(leader)}")
        gap = checks.number("spacing", spacing, 0)
        self._react(math.inf, {"leader": read_target("leader", leader), "spacing": gap}, {"spacing": gap})

    def _plan(self) -> plans.Plan:
        return plans.fork([self._course(Line, POSITION, PATH | MANY_TURNS), self._course(Ramp, ANGLE)])
