"""The values and tags that a scene's entities start with."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from shoal.scenes.errors import mistake
from shoal.scenes.tables import Name, Table, refusal
from shoal.scenes.values import Color, Flag, Point, Value

SPECIES_COLUMN = "species"
GIVEN_VARIABLES = ("i", "n", "cycle", "width", "height", "fx", "fy")

_NOT_STARTING_COLUMNS = {"x": "set x with at", "y": "set y with at", "self": "a column cannot be called self"}
_TAKEN_NAMES = frozenset(
    {"position", "velocity", "vx", "vy", "acceleration", "ax", "ay", "drag", "world_velocity", "tags", "clock"}
    | {"living", "add", "tag", "untag", "touching", "pause", "resume", "radius", "length", "flip_x", "flip_y"}
)
"""A scene may give these names to columns of its own, though they mean something else to a `Group`."""
SIZES = "radius", "length"
"""Own columns of these names also set the shape, so a game can read them without the underscore."""


def own_column(name: str) -> str:
    """What the world calls a column that a scene sets under `columns`, or tweens."""
    return f"{name}_" if name.rstrip("_") in _TAKEN_NAMES else name


def _check_variables(variables: dict[str, Value]) -> dict[str, Value]:
    if bad := [name for name in variables if name in (*GIVEN_VARIABLES, "t") or not name.isidentifier()]:
        taken = ", ".join(GIVEN_VARIABLES)
        raise refusal({bad[0]: f"a variable's name is letters, digits and _, and not {taken} or t"})
    return variables


def listed(value: Any) -> Any:
    """One name, as a list of one."""
    return [value] if isinstance(value, str) else value


Names = Annotated[list[Name], Field(max_length=64), BeforeValidator(listed)]
Variables = Annotated[dict[str, Value], Field(max_length=64), AfterValidator(_check_variables)]


def with_sizes(columns: dict[str, Any]) -> dict[str, Any]:
    """Starting values, with a shape that is not given taken from own columns. A negative size is none."""
    return {name: np.maximum(columns[own], 0) for name in SIZES if (own := own_column(name)) in columns} | columns


class Columns(Table):
    """The values that members start with, and the tags that they have besides their species."""

    scale: Value | None = None
    angle: Value | None = None
    alpha: Value | None = None
    forward: Value | None = None
    color: Color | None = None
    velocity: Point | None = None
    acceleration: Point | None = None
    drag: Value | None = None
    radius: Value | None = None
    length: Value | None = None
    flip_x: Flag | None = None
    flip_y: Flag | None = None
    columns: dict[str, Value] = Field(default_factory=dict, max_length=64)
    tags: Names = Field(default_factory=list)


class Species(Columns):
    """A kind of entity. `look` is whatever the file says, for the game to read."""

    look: dict[str, Any] = Field(default_factory=dict)


class Entities(Columns):
    """What waves, followers and shots have in common."""

    species: str
    at: Point = (0, 0)
    keep: bool = False
    vars: Variables = Field(default_factory=dict)

    def all_tags(self, species: Mapping[str, Species]) -> tuple[str, ...]:
        """Their species, its tags and their own."""
        return tuple(dict.fromkeys([self.species, *species[self.species].tags, *self.tags]))

    def starting_values(self, species: Mapping[str, Species], key: str) -> dict[str, tuple[Any, str]]:
        """By column, the value as written and its key. Their own replace their species'."""
        values: dict[str, tuple[Any, str]] = {}
        for source, prefix in ((species[self.species], f"species > species.{self.species}."), (self, "")):
            given = source.model_fields_set & Columns.model_fields.keys() - {"columns", "tags"}
            values |= {name: (getattr(source, name), prefix + name) for name in sorted(given)}
            values |= {own_column(name): (value, f"{prefix}columns.{name}") for name, value in source.columns.items()}
        for name, cause in _NOT_STARTING_COLUMNS.items():
            if name in values:
                raise mistake(f"{key}.{values[name][1]}", cause)
        return values | {SPECIES_COLUMN: (list(species).index(self.species), "species")}
