"""Bubbles and coins."""

from typing import Any

import numpy as np

from shoal import Emit, FadeOut, Fire, JumpBy, Motion, MoveTo, Remove, ScaleBy, Wait
from shoal.fishtank.fishing.art import LOOKS

PURSE = 52.0, 46.0
"""Where coins fly to."""

_TURNS = np.arange(21) * 137.5
"""Directions of which any few in a row are well spread."""


def bubbles(n: int) -> Motion:
    """Return an instant that lets go n bubbles, which scatter and rise."""
    rise = (ScaleBy(1.2, 1.8) | FadeOut(1.2).eased("quad_in")) + Remove()
    sizes = np.linspace(0.3, 0.8, len(_TURNS))
    return Fire(n, rise, shuffle=True, look=LOOKS["bubble"], angle=_TURNS, scale=sizes, velocity=(70, 0), drag=2)


def coins(n: int, **columns: Any) -> Motion:
    """Return an instant that throws up n coins. Each flies to the purse, and emits "paid" with its `worth`."""
    hop = JumpBy(0.45, (0, 0), height=36) + JumpBy(0.2, (0, 0), height=9) + Wait(0.1)
    flight = hop + MoveTo(0.6, PURSE).eased("quad_in") + Emit("paid", "worth") + Remove()
    burst: dict[str, Any] = {"angle": _TURNS, "velocity": (260, 0), "drag": 4} if n > 1 else {}
    return Fire(n, flight, tags="coins", look=LOOKS["coin"], **burst, **columns)
