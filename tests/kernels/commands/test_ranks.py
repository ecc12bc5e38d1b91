"""Starting many entities at once must give what starting each of them alone does, which takes no rank."""

import numpy as np
import pytest

from shoal import (
    Bezier,
    Blink,
    Circle,
    Emit,
    FadeTo,
    Hide,
    JumpBy,
    MoveBy,
    MoveTo,
    Polyline,
    Remove,
    RotateBy,
    RotateTo,
    ScaleTo,
    Spline,
    TintTo,
    Tween,
    Wait,
    World,
)

N = 150
COLUMNS = "x", "y", "angle", "alpha", "scale_x", "color", "visible", "radius", "length", "depth"
MOTIONS = {
    "line": lambda d, r: MoveBy(d, (30, 40), face=True),
    "move to": lambda d, r: MoveTo(d, (90, -20), face=True) + Emit("there") + Remove(),
    "mapped": lambda d, r: MoveTo(d, (90, -20)).mapped([[0, 2, 5], [1, 0, 7]]),
    "looping": lambda d, r: Circle(d + 0.01, (20, 5), turns=0.3, face=True).forever(),
    "counted": lambda d, r: Bezier(d, (9, 50), (60, 9), (80, 0), lane=r).reversed() * 3 + FadeTo(1, 9),
    "corners": lambda d, r: Polyline(0.25, [(50, 0), (50, 50)], face=True).forever(),
    "absolute spline": lambda d, r: Spline(d, [(5, 5), (90, 9), (20, 70)], absolute=True),
    "loop of two": lambda d, r: (JumpBy(d, (9, 0), r) + Wait(0.1)).forever(),
    "turn": lambda d, r: RotateBy(d, 1000 * r).eased("quad_in"),
    "turn to": lambda d, r: RotateTo(d, 10 * r) * 2,
    "fade": lambda d, r: FadeTo(d, r) + Hide(),
    "pulse": lambda d, r: FadeTo(d, r).yoyo(),
    "scale": lambda d, r: ScaleTo(d, r),
    "tint": lambda d, r: TintTo(d, (9, 90, 200)),
    "blink": lambda d, r: Blink(d + 0.013, 3),
    "one axis": lambda d, r: Tween(d, "y", to=r),
    "radius": lambda d, r: Tween(d, "radius", to=r),
    "added": lambda d, r: Tween(d, "depth", to=r),
}


def crowd():
    """Mostly idle entities on two clocks, listed with some that are busy, removed or there twice."""
    world = World()
    world.add_column("depth", 4)
    world.clock("slow").speed = 0.5
    world.spawn(4000)  # so that the rest lie in two chunks
    for clock in None, "slow":
        world.spawn(N // 2, x=np.arange(N // 2), y=3, angle=20, alpha=200, length=7, clock=clock)
    group = world.everyone[4000:]
    group[10].do(MoveTo(1, (0, 500)))
    group[20].velocity = 5, 5
    group[30].remove()
    return group[np.where(np.arange(N) == 41, 40, np.arange(N))]


@pytest.mark.parametrize("name", MOTIONS)
def test_a_bulk_start_equals_single_starts(name):
    random = np.random.default_rng(3)
    d, r = random.choice([0, 0.25, 0.7, 1.1], N, p=[0.04, 0.32, 0.32, 0.32]), random.uniform(1, 50, N)
    elapsed = random.choice([0, 0.1, 0.25, 4 - 1e-9], N, p=[0.6, 0.3, 0.05, 0.05])
    together, apart = crowd(), crowd()
    run = together.do(MOTIONS[name](d, r), elapsed=elapsed)
    runs = [apart[i].do(MOTIONS[name](d[i], r[i]), elapsed=elapsed[i]) for i in range(N)]
    for dt in 0, 0.07, 0.5, None, 3:
        if dt is None:
            for each in run, *runs:
                each.seek(0.05)
        for group in together, apart:
            group.world.step(dt or 0)
            group.world._storage.validate()
        for column in COLUMNS:
            ours, theirs = (np.delete(getattr(group, column), [40, 41], 0) * 1.0 for group in (together, apart))
            difference = (ours - theirs + 180) % 360 - 180 if column == "angle" else ours - theirs
            assert np.array_equal(np.isnan(ours), np.isnan(theirs)), (column, dt)
            assert not (abs(difference) > 0.01).any(), (column, dt)
