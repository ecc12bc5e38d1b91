"""More features for the wide sweep. They are apart from `features`, which `revisions.py` also runs on older code."""

import io

import features
from features import Feature, combined, table_of

from shoal import (
    Chase,
    Confine,
    Face,
    Fire,
    Flee,
    Flock,
    MoveBy,
    Remove,
    Seek,
    Spring,
    Touching,
    TrailBehind,
    Wait,
    Wander,
)

LEADER, SIDE = "leader", 1000
"""Reactive motions have one entity with this tag as their target. Their world is SIDE wide for each 4,000 entities."""
_AFTER = f'target = "{LEADER}", speed = "r"'
REACTIONS = {
    "chase": Feature(lambda d, r, p: (Chase(LEADER, r, turn=180) + Wait(d)).forever(), None),
    "seek and flee": Feature(
        lambda d, r, p: Seek(LEADER, r) | Flee(LEADER, 100, r),
        combined(
            "parallel",
            f'{{ type = "seek", {_AFTER} }}',
            f'{{ type = "flee", threat = "{LEADER}", radius = 100, speed = "r" }}',
        ),
    ),
    "wander and face": Feature(
        lambda d, r, p: Wander(r) | Face(),
        combined("parallel", '{ type = "wander", speed = "r" }', '{ type = "face" }'),
    ),
    "flock": Feature(lambda d, r, p: Flock(40, 60), '{ type = "flock", radius = 40, speed = 60 }'),
    "face a target": Feature(
        lambda d, r, p: Face(LEADER, 180), f'{{ type = "face", target = "{LEADER}", turn = 180 }}'
    ),
    "spring after": Feature(lambda d, r, p: Spring(d, LEADER), table_of("spring", f'to = "{LEADER}"')),
    "trail behind": Feature(
        lambda d, r, p: TrailBehind(LEADER, 0.01), f'{{ type = "trail_behind", leader = "{LEADER}", spacing = 0.01 }}'
    ),
    "bounce": Feature(lambda d, r, p: MoveBy(d, p).forever() | Confine((0, 0, 1e4, 1e4)), None),
    "until touching": Feature(lambda d, r, p: (MoveBy(d, p).until(Touching(LEADER)) + Wait(0.1)).forever(), None),
    "fire": Feature(lambda d, r, p: (Wait(d) + Fire(1, Wait(0.5) + Remove(), vx=100)).forever(), None),
}
"""Endless motions that cannot be joined late."""

ONCE = features.ONCE | {"free motion and a path": lambda group, run: setattr(group, "velocity", (3, 4))}
EACH_FRAME = features.EACH_FRAME | {
    "touching 1%": lambda group, run: group[::100].touching(group),
    "save": lambda group, run: group.world.save(io.BytesIO()),
}
