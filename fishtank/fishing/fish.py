"""The fish: their kinds, and the motions by which they come, swim, are hit and go."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shoal import (
    Aim,
    Circle,
    FadeIn,
    FadeOut,
    Fire,
    Motion,
    MoveBy,
    Remove,
    RotateBy,
    ScaleBy,
    Sine,
    Tween,
    Wait,
    World,
)
from shoal.fishtank.art.species import SPECIES
from shoal.fishtank.fishing.art import LOOKS
from shoal.fishtank.fishing.effects import bubbles, coins

Size = tuple[float, float]

LIFE = 16.0
"""Seconds from when a fish rises from the deep until it has dived again."""
FADE = 1.2
PRIZE = 20
"""A fish that is worth this much can be locked on to, and pays a bonus."""


class Kind(NamedTuple):
    """A species, as the game has it."""

    art: str
    share: float
    """Of all the fish in the sea."""
    school: int
    speed: float
    health: int
    worth: int
    scale: float

    @property
    def columns(self) -> dict[str, float]:
        """Those that all its members start with."""
        length = SPECIES[self.art].length
        shape = {"scale": self.scale, "radius": 0.14 * length, "length": 0.6 * length}
        return {"look": LOOKS[self.art], "health": self.health, "worth": self.worth, **shape}

    @property
    def tags(self) -> list[str]:
        """Those that all its members have."""
        return ["fish", "prizes"] if self.worth >= PRIZE else ["fish"]


KINDS = {
    kind.art: kind
    for kind in [
        Kind("sardine", share=0.44, school=22, speed=75, health=1, worth=1, scale=1.5),
        Kind("anthias", share=0.2, school=10, speed=62, health=2, worth=2, scale=1.5),
        Kind("fusilier", share=0.16, school=8, speed=85, health=2, worth=3, scale=1.4),
        Kind("tang", share=0.09, school=4, speed=55, health=3, worth=5, scale=1.3),
        Kind("clownfish", share=0.07, school=3, speed=45, health=4, worth=8, scale=1.3),
        Kind("lionfish", share=0.025, school=1, speed=32, health=7, worth=20, scale=1.1),
        Kind("shark", share=0.01, school=1, speed=70, health=14, worth=60, scale=1.1),
        Kind("manta", share=0.005, school=1, speed=50, health=20, worth=100, scale=0.9),
    ]
}

FLASH = Tween(0.07, "flash", to=0.3).yoyo()
CAUGHT = (
    bubbles(2)
    + (Tween(0, "flash", to=0.4) + Tween(0.4, "flash", to=0) | RotateBy(0.4, 360).eased("quad_out"))
    + coins(1, inherit="worth")
    + (ScaleBy(0.2, 0.3) | FadeOut(0.2))
    + Remove()
)
BONUS = Wait(0.4) + coins(10, worth=5)
SWEPT = Wait(0.3) + FadeOut(0.6) + Remove()


class Deck(NamedTuple):
    """The fish of one kind that will rise, in order. It is dealt again when it runs out."""

    starts: NDArray[np.float64]
    goals: NDArray[np.float64]
    """What each heads for."""
    sways: NDArray[np.float64]
    interval: float
    """Seconds from one school to the next."""


def shuffle(kind: Kind, fish: int, sea: Size, random: np.random.Generator) -> Deck:
    """Return a kind's deck, for a sea that holds about this many fish if none are caught."""
    schools_at_once = fish * kind.share / kind.school
    schools = int(2 * schools_at_once) + 40
    starts, goals, sways = (
        random.uniform(low, high, (schools, len(low))).repeat(kind.school, axis=0)
        for low, high in [((0, 0), sea), (np.multiply(sea, 0.3), np.multiply(sea, 0.7)), ((-70,), (70,))]
    )
    scatter = random.normal(0, 10 * kind.school**0.4, starts.shape)
    sways = sways[:, 0] + random.normal(0, 7, len(sways))
    return Deck(starts + scatter, goals + scatter, sways, LIFE / schools_at_once)


def restocking(kind: Kind, deck: Deck) -> Motion:
    """Return the motion of an entity at the origin that makes a kind's schools rise, for ever."""
    route = Sine(LIFE, (kind.speed * LIFE, 0), deck.sways, waves=2.5, face=True).oriented()
    swim = Aim(deck.goals) + (route | FadeIn(FADE) + Wait(LIFE - 2 * FADE) + FadeOut(FADE)) + Remove()
    columns = {"position": deck.starts, "alpha": 0, **kind.columns}
    school = Fire(kind.school, swim, tags=[*kind.tags, "schools"], **columns)  # type: ignore[arg-type]
    return (school + Wait(deck.interval)).forever()


def parade(world: World, sea: Size) -> None:
    """Send in a manta from the right, inside wheeling rings of fish."""
    crossing = MoveBy(20, (-sea[0] - 700, 0), face=True) + Remove()
    for art, count, radius in ("manta", 1, 0), ("clownfish", 12, 140), ("tang", 20, 195), ("anthias", 36, 245):
        kind, angles = KINDS[art], np.linspace(0, 360, count, endpoint=False)
        ring = world.spawn(
            count, x=sea[0] + 350, y=sea[1] / 2, angle=angles, tags=kind.tags, clock="swim", **kind.columns
        )
        wheel = MoveBy(0, (radius, 0)) + Circle(9, center=(-radius, 0), face=True).forever()
        ring.do(wheel.oriented())  # first, while they still point all round
        ring.do(crossing)
