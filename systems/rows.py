"""Moving values between transforms and a world's rows, many at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.components.transform import Transform
from shoal.ecs import columns
from shoal.ecs.group import Group
from shoal.ecs.storage import Ids
from shoal.ecs.world import World
from shoal.kernels.layout import ROW_MASK

Values = dict[str, float]


def write_values(group: Group, transforms: Sequence[Transform], reset: bool = False) -> list[Exception]:
    """Give rows the values that transforms hold, and with `reset` defaults for the rest. Gives the errors."""
    world, held = group.world, [transform._values for transform in transforms]
    storage, names, errors = world._storage, set[str]().union(*held), list[Exception]()
    if reset:
        names.update(filter(world.has_column, storage.specs))
    for name in sorted(names):
        try:
            if name not in storage.specs and any(t._past and name in t._values for t in transforms):
                world.add_column(name)  # it comes from another world
            place, default, _, _ = storage.spec(name)
            column = np.array([values.get(name, default) for values in held], float)
            if world._events.stepping:
                group._write(name, column)
            else:  # transforms have checked their values
                with storage.lock:
                    columns.write(storage, group._ids, [columns.Write(place, column)])
        except ValueError as error:
            errors.append(error)
    return errors


def living_values(world: World, ids: Sequence[int]) -> list[Values]:
    """All the values of some living entities."""
    group, names = Group(world, np.array(ids)), list(filter(world.has_column, world._storage.specs))
    return _values(world, {name: group._read(name).astype(float) for name in names})


def _values(world: World, named: Mapping[str, NDArray[Any]]) -> list[Values]:
    specs = world._storage.specs
    lists = [column.clip(specs[name].low, specs[name].high).tolist() for name, column in named.items()]
    return [dict(zip(named, row, strict=True)) for row in zip(*lists, strict=True)]


def shown_values(world: World, ids: Ids, arrays: Mapping[Any, NDArray[Any]]) -> list[Values]:
    """The values of entities in arrays that a `restore` has replaced."""
    specs = world._storage.specs.items()
    return _values(world, {name: arrays[spec.place][ids & ROW_MASK] for name, spec in specs if spec.place in arrays})


def left_values(world: World, ids: Ids, x: NDArray[Any], y: NDArray[Any]) -> list[Values]:
    """The values that removed entities left in their rows' bases; defaults where a row is in use again."""
    arrays = world._storage.arrays
    rows = np.minimum(ids & ROW_MASK, len(arrays["ids"]) - 1)
    named = {
        name: np.where(arrays["ids"][rows] == 0, arrays[~spec.place][rows], spec.default)
        for name, spec in world._storage.specs.items()
        if spec.place in arrays
    }
    return _values(world, named | {"x": x, "y": y})
