"""What reactive motions have decided, in a save: the state of each behaviour, and leaders' trails."""

from typing import Any

import numpy as np

from shoal.ecs.passes import records_in
from shoal.ecs.saves.container import Reader, Writer, real, require, whole
from shoal.ecs.storage import Storage
from shoal.kernels.commands import saving
from shoal.kernels.jit import containers
from shoal.kernels.reactive import records
from shoal.kernels.reactive.records import Footprint, Trail

_ANY, _SIZE, _UNIT, _COUNT = (-3e38, 3e38), (0, 3e38), (-1.001, 1.001), (0, 1 << 62)
STATES: dict[int, tuple[Any, dict[str, tuple[float, float]]]] = {
    records.CHASE: (
        records.Chase,
        {"heading_x": _UNIT, "heading_y": _UNIT, "since": _SIZE, "from_x": _ANY, "from_y": _ANY, "quarry": _COUNT}
        | {"has_rivals": _COUNT},
    ),
    records.FLOCK: (
        records.Flock,
        {"number": _COUNT, "detour": _ANY, "course_x": _UNIT, "course_y": _UNIT, "leeway": _ANY, "lag": _ANY},
    ),
    **dict.fromkeys((records.SEEK, records.FLEE, records.WANDER), (records.Steering, {"number": _COUNT})),
    records.TOUCH: (records.Touch, {"since": _SIZE, "offset_x": _ANY, "offset_y": _ANY}),
    records.SPRING: (records.Spring, {"anchor_x": _ANY, "anchor_y": _ANY}),
    records.TRAIL: (
        records.Rider,
        {"back": _SIZE, "trail": _COUNT, "x": _ANY, "y": _ANY, "home_x": _ANY, "home_y": _ANY, "lead_in": _ANY},
    ),
}
"""For each behaviour that changes some of its parameters: its record, and the range of each of those."""
_TRAIL_NUMBERS = "reach", "moment", "x", "y", "vx", "vy"


def write_trails(storage: Storage, writer: Writer) -> list[Any]:
    """Each trail, or None for a free slot."""
    trails = storage.state.ticks.trails
    return [
        {
            "leader": trail.leader,
            **{name: getattr(trail, name) for name in _TRAIL_NUMBERS},
            "footprints": writer.array(records_in(trail.footprints, Footprint).view(np.float64).reshape(-1, 3)),
        }
        if trail.leader
        else None
        for trail in (Trail.layout.ctype * trails.count).from_buffer_copy(
            containers.contents(trails, Trail.layout.size)
        )
    ]


def read_trails(draft: Storage, reader: Reader, saved: list[Any]) -> list[int]:
    """Gives the numbers that a rider's trail may have."""
    for trail in saved:
        if trail is None:
            draft.call(saving.add_trail, 0, np.zeros(len(_TRAIL_NUMBERS)), np.zeros(0), 0)
            continue
        count = whole(trail["footprints"]["shape"][0], 1, 100 * records.MOST_FOOTPRINTS)
        footprints = reader.table(trail["footprints"], "footprints", np.float64, (count, 3), *_ANY)
        require((np.diff(footprints[:, 2]) >= 0).all(), "a trail runs backwards")
        numbers = np.array([real(trail[name], *_ANY) for name in _TRAIL_NUMBERS])
        draft.call(saving.add_trail, whole(trail["leader"], 1, 1 << 62), numbers, footprints.copy(), count)
    return [0, *(number for number, trail in enumerate(saved, 1) if trail is not None)]
