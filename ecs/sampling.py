"""`sample`: what a motion does at given times, with no world to keep."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shoal.ecs.group import Group
from shoal.ecs.specs import BUILT_IN
from shoal.ecs.world import World
from shoal.kernels.commands import starting
from shoal.kernels.storage.records import EPOCH
from shoal.kernels.timeline.records import SAMPLING
from shoal.motions.motion import Motion, need_a_future, need_a_motion
from shoal.motions.values import checks
from shoal.motions.values.checks import ColumnLike, NumberLike
from shoal.motions.values.columns import COMPOUND, split

_NAMES: tuple[str, ...] = ("x", "y", "angle", "scale", "scale_x", "scale_y", "alpha", "visible", "color", "forward")
_NAMES += ("position", "velocity", "radius", "length", "flip_x", "flip_y")


class Samples(SimpleNamespace):
    """Columns at some times, as attributes (`samples.x`) or by name (`samples["x"]`)."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


def sample(motion: Motion, times: ArrayLike, x: NumberLike = 0, y: NumberLike = 0, **columns: ColumnLike) -> Samples:
    """The columns of an entity that starts at (x, y) and does a motion, at each of some times.

    Each result has the shape of `times`, and a further axis of n if the motion or the start is for n
    members. Other keywords set other starting columns. Call, Emit, Fire and Remove do nothing.
    """
    need_a_motion(motion)
    need_a_future(motion, "sampled")
    moments = checks.in_range("times", checks.floats("times", times, "numbers"), 0, checks.LONGEST)
    start = {
        column: checks.number(name, part)
        for name, value in [("x", x), ("y", y), *sorted(columns.items(), key=lambda item: item[0] not in COMPOUND)]
        for column, part in split(name, value).items()
    }
    each = checks.agree(motion._arrays, checks.members(start))
    count, shape = (each[0], (*moments.shape, each[0])) if each else (1, moments.shape)
    world, added = World(), sorted(motion._traits.columns - {*BUILT_IN, *COMPOUND})
    for name in added:
        world.add_column(name)
    storage = world._storage
    storage.make_room(moments.size * count)
    tiled = {name: value if np.size(value) == 1 else np.tile(value, moments.size) for name, value in start.items()}
    group = world.spawn(moments.size * count, tags=(), clock=None, **tiled)
    slot, elapsed = storage.open_batch(motion), np.repeat(moments, count)
    if world.has_column("vx"):  # they set off that long ago
        storage.word(EPOCH).view(np.float64)[: len(group)] = -elapsed
    if not storage.python_paths:  # which might need a lock that this thread holds
        world._helpers.offer_command(len(group))
    world._events.command(starting.start, slot, len(group), count, elapsed, 1, SAMPLING, group._ids)
    if world.has_column("vx"):  # a start shows only the columns that its motion moves
        world.step(0.0)
    return Samples(**{name: _read(group, name, shape) for name in (*_NAMES, *added)})


def _read(group: Group, name: str, shape: tuple[int, ...]) -> Any:
    parts = COMPOUND.get(name, (name,))
    if len(group) > 1 and not any(map(group.world.has_column, parts)):  # so all are at the default
        values = getattr(group[0], name)[0]
        size = shape + values.shape
        return np.full(size, values) if values.any() else np.zeros(size, values.dtype)  # which touches no memory
    values = getattr(group, name).view(np.ndarray)
    values.flags.writeable = True
    return values.reshape(shape + values.shape[1:])
