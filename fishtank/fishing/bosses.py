"""The serpent and the crab. Each stays until it is caught."""

from typing import Any, ClassVar

import numpy as np

from shoal import FadeIn, Formula, Prefab, RotateBy, TrailBehind, Wait
from shoal.fishtank.fishing.art import LOOKS
from shoal.fishtank.fishing.effects import bubbles

COILS, COIL_SPACING = 18, 21.0
_ARMOURED = 1e9


class Boss(Prefab):
    """A prize that the tide does not sweep away."""

    tags = ("fish", "prizes")
    clock = "swim"
    columns: ClassVar[dict[str, Any]] = {"alpha": 0}


class Serpent(Boss):
    """Only its head can be hurt, but its coils stop shots, and each pays when the head is caught."""

    columns: ClassVar[dict[str, Any]] = {
        "look": LOOKS["serpent"],
        "radius": 20,
        "length": 30,
        "health": 45,
        "worth": 200,
    }
    motion = (
        FadeIn(1)
        | Formula(
            34, "480*sin(tau*t) + 9*sin(15*tau*t)", "190*sin(2*tau*t) + 15*cos(15*tau*t)", face=True, even=True
        ).forever()
    )

    def on_spawn(self) -> None:
        """Grow a tapering body."""
        head = self.transform.group
        coils = head.world.spawn(
            COILS,
            x=head.x,
            y=head.y,
            tags=("fish", "coils"),
            clock="swim",
            look=LOOKS["coil"],
            z=-np.arange(COILS),
            scale=1 - 0.6 * np.linspace(0, 1, COILS) ** 2,
            alpha=0,
            radius=16,
            health=_ARMOURED,
            worth=10,
        )
        coils.do(TrailBehind(head, COIL_SPACING) | FadeIn(1))


class Crab(Boss):
    """It walks sideways. Its claws can be shot off, and otherwise go when it does."""

    columns: ClassVar[dict[str, Any]] = {"look": LOOKS["crab"], "radius": 36, "forward": 90, "health": 35, "worth": 150}
    motion = (
        FadeIn(1)
        | Formula(44, "-430*sin(tau*t)", "170*(cos(tau*t) - 1)", face=True, even=True).forever()
        | (bubbles(1) + Wait(0.3)).forever()
    )

    def on_spawn(self) -> None:
        """Attach the claws, and have them wave."""
        body = self.transform.group
        claws = body.world.spawn(
            2,
            x=body.x + 34,
            y=body.y + np.array([34, -34]),
            tags=("fish", "claws"),
            clock="swim",
            look=LOOKS["claw"],
            flip_y=[False, True],
            radius=18,
            health=10,
            worth=15,
        )
        claws.follow(body, turn=True, inherit=("scale", "alpha", "life"))
        claws.do(RotateBy([0.5, 0.65], [-28, 28]).eased("sine_in_out").yoyo().forever())
