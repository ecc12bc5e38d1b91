"""Moving values between transforms and a world's rows, many at a time."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.components.transform import Transform
from shoal.ecs import columns
from shoal.ecs.group import Group
from shoal.ecs.storage import Ids
from shoal.ecs.world import World

Columns = dict[str, NDArray[Any]]
"""By column, a value for each of some entities."""


def write_values(group: Group, transforms: Sequence[Transform], reset: bool = False) -> list[Exception]:
    """Give rows the values that transforms hold, and with `reset` defaults for the rest. Gives the errors."""
    world, others = group.world, [transform._others for transform in transforms]
    storage, errors = world._storage, list[Exception]()
    names = set[str]().union(*filter(None, others), filter(world.has_column, storage.specs) if reset else ())
    named = {"x": [transform._x for transform in transforms], "y": [transform._y for transform in transforms]}
    for name in sorted(names - named.keys()):
        try:
            if name not in storage.specs and any(t._past and name in t._others for t in transforms):
                world.add_column(name)  # it comes from another world
            default = storage.spec(name).default
            named[name] = [values.get(name, default) for values in others]
        except ValueError as error:
            errors.append(error)
    if world._events.stepping:
        for name, values in named.items():
            group._write(name, values)
    else:  # transforms have checked their values
        writes = [(storage.specs[name].place, array("d", values)) for name, values in named.items()]
        with storage.lock:
            columns.write(storage, group._ids, writes)
    return errors


def let_go(world: World, transforms: Sequence[Transform], named: Columns) -> None:
    """Part transforms from their rows, and leave them holding their last values."""
    specs, origin = world._storage.specs, world._origin
    lists = {
        name: (column.clip(specs[name].low, specs[name].high) if specs[name].low == 0 else column).tolist()
        for name, column in named.items()
    }
    xs, ys, others = lists.pop("x"), lists.pop("y"), list[dict[str, float]]({} for _ in transforms)
    for name, column in lists.items():
        for values, value in zip(others, column, strict=True):
            values[name] = value
    for transform, x, y, values in zip(transforms, xs, ys, others, strict=True):
        transform._x, transform._y, transform._others = x, y, values
        transform._past, transform._host, transform._id = (origin, transform._id), None, 0


def living_values(world: World, ids: Sequence[int]) -> Columns:
    """All the values of some entities; defaults for any that are dead."""
    storage, living = world._storage, np.array(ids)
    with storage.lock:
        names = filter(world.has_column, storage.specs)
        named = {name: columns._read_plain(storage, world._events, living, name) for name in names}
    if np.isnan(named["x"]).any():
        return {name: np.nan_to_num(values, nan=storage.specs[name].default) for name, values in named.items()}
    return named


def shown_values(world: World, ids: Ids, arrays: Mapping[Any, NDArray[Any]]) -> Columns:
    """The values of entities in arrays that a `restore` has replaced."""
    specs, order = world._storage.specs.items(), arrays["ids"].argsort(kind="stable")
    rows = order.take(arrays["ids"].searchsorted(ids, sorter=order), mode="clip")
    return {name: arrays[spec.place][rows] for name, spec in specs if spec.place in arrays}


def left_values(world: World, rows: Ids, x: NDArray[Any], y: NDArray[Any]) -> Columns:
    """The values that removed entities left in their rows' bases; defaults where a row is in use again."""
    arrays = world._storage.arrays
    named = {
        name: np.where(arrays["ids"][rows] == 0, arrays[~spec.place][rows], spec.default)
        for name, spec in world._storage.specs.items()
        if spec.place in arrays
    }
    return named | {"x": x, "y": y}
