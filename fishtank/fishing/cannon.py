"""What a cannon fires: shots that bounce or home in, and the nets that they open."""

from functools import cache

from shoal import Chase, Confine, Face, FadeOut, Fire, Motion, Remove, RotateBy, ScaleTo, Touching
from shoal.fishtank.art.marks import NET_PIXELS
from shoal.fishtank.fishing.art import LOOKS
from shoal.fishtank.fishing.fish import Size

BARREL, SHOT_RADIUS, SHOT_SPEED, SHOT_LIFE = 56.0, 6.0, 640.0, 4.0
RELOAD = 1 / 6
NET_RADIUS = 44.0

_NET_SCALE = 2 * NET_RADIUS / NET_PIXELS
_CAST = RotateBy(0.55, 40).eased("quad_out") | (
    ScaleTo(0.2, 1.15 * _NET_SCALE).eased("quad_out")
    + (ScaleTo(0.35, 0.7 * _NET_SCALE) | FadeOut(0.35)).eased("quad_in")
)
_NET = Fire(1, _CAST + Remove(), tags="new nets", look=LOOKS["net"], scale=_NET_SCALE, radius=NET_PIXELS / 2)

AT_REST = ScaleTo(RELOAD, 1).eased("quad_out")


@cache
def firing(sea: Size, locked: bool) -> Motion:
    """Return the motion of a cannon whose trigger is held.

    A shot opens its net on the first fish that it touches. A locked shot passes all but the one tagged "locked".
    """
    walls = Confine((0, 0, *sea))
    if locked:
        flight = (walls | Chase("locked", SHOT_SPEED, turn=540)).until(Touching("locked")).until(SHOT_LIFE / 2)
    else:
        flight = (walls | Face()).until(Touching("fish")).until(SHOT_LIFE)
    shot = Fire(
        1,
        flight + _NET + Remove(),
        tags="shots",
        look=LOOKS["shot"],
        color="#ff9078" if locked else "#ffe890",
        x=BARREL,
        radius=SHOT_RADIUS,
        velocity=(SHOT_SPEED, 0),
    )
    return (shot + ScaleTo(0, 0.8, 1.1) + AT_REST).forever()
