"""`Confine`: keeping entities in a rectangle."""

import math
from typing import Literal

from shoal.kernels.reactive import records
from shoal.motions.reactive.conditions import read_rectangle
from shoal.motions.reactive.reaction import Reaction
from shoal.motions.values import checks
from shoal.motions.values.checks import NumberLike, RectangleLike
from shoal.motions.values.spelling import unknown_name

_MODES = "bounce", "wrap", "clamp", "steer"


class Confine(Reaction):
    """Keep the entity's centre in a rectangle, endlessly. An (n, 4) array gives each member its own.

    At a side it will "bounce", keeping the share `restitution` of its speed towards that side; or "wrap" round to the
    other; or "clamp", and slide along. With "steer", its free velocity turns away as it comes near, and it may stray.
    """

    def __init__(
        self,
        rect: RectangleLike,
        mode: Literal["bounce", "wrap", "clamp", "steer"] = "bounce",
        restitution: NumberLike = 1,
    ) -> None:
        if not isinstance(mode, str) or mode not in _MODES:
            raise ValueError(unknown_name("mode", str(mode), list(_MODES)))
        (shown, sides), kept = read_rectangle(rect), checks.number("restitution", restitution, 0, 1)
        self._behaviour = records.STEER_CLEAR if mode == "steer" else records.CONFINE
        self._record = records.Bounded if mode == "steer" else records.Walls
        self._react(
            math.inf,
            {"rect": shown, "mode": mode, "restitution": kept},
            {**sides, "restitution": kept if mode == "bounce" else 0.0, "wraps": float(mode == "wrap")},
        )
