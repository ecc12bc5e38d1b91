"""What is drawn over the fish: nets in flight, and paths with their tangents. Both are Shoal entities too."""

from collections import Counter

import numpy as np

from shoal import FadeOut, Look, Remove, RotateBy, ScaleTo, SwarmRenderer, Wait, World
from shoal.fishtank.art import marks
from shoal.fishtank.tank import NET_RADIUS
from shoal.scenes import Cohort, ScenePlayer, Trail

_NET, _DASH, _ARROW = range(3)
_THROW = (ScaleTo(0.25, 1).eased("back_out") | RotateBy(0.6, 30).eased("quad_out")) + Wait(0.1)
_HAUL = (ScaleTo(0.35, 0.6).eased("quad_in") | FadeOut(0.35)) + Remove()
_SAMPLES = 400
_TRAILS_PER_WAVE = 2
_MOST_MARKS = 600


class Overlay:
    """Nets and paths, in a small world of their own that runs in real time."""

    def __init__(self) -> None:
        self.world = World(threads=1)
        self.world.add_column("look", _NET)
        looks = [
            Look(marks.net(), scale=2 * NET_RADIUS / marks.NET_PIXELS),
            Look(marks.dash(), scale=0.25),
            Look(marks.arrow(), scale=0.25),
        ]
        self.renderer = SwarmRenderer(self.world, looks)
        self._traced: list[Cohort] = []

    def throw_net(self, x: float, y: float) -> None:
        """Open a net at a point, then haul it in."""
        self.world.spawn(x=x, y=y, scale=0.2).do(_THROW + _HAUL)

    def trace(self, player: ScenePlayer | None) -> None:
        """Show the paths of the waves that `player` has alive, or with None, no paths."""
        cohorts = list(player.cohorts) if player else []
        if list(map(id, cohorts)) == list(map(id, self._traced)):
            return
        self._traced = cohorts
        everyone = self.world.everyone
        everyone[everyone.look != _NET].remove()
        shown: Counter[str] = Counter()
        for trail in player.trails(members=1, points=_SAMPLES) if player else []:
            shown[trail.name] += 1
            if shown[trail.name] <= _TRAILS_PER_WAVE:
                self._mark(trail, _DASH, spacing=11)
                self._mark(trail, _ARROW, spacing=88)

    def _mark(self, trail: Trail, look: int, spacing: float) -> None:
        """Put marks at even distances along a trail, each turned to its tangent."""
        along = np.r_[0, np.hypot(*np.diff(trail.points, axis=0).T).cumsum()]
        stops = np.linspace(0, along[-1], int(min(along[-1] / spacing, _MOST_MARKS)), endpoint=False)
        x, y, dx, dy = (np.interp(stops, along, values) for values in (*trail.points.T, *trail.tangents.T))
        self.world.spawn(len(stops), x=x, y=y, angle=-np.degrees(np.arctan2(dy, dx)), look=look)
