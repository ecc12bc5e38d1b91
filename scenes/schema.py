"""The tables of a scene file, version 1."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, create_model, model_validator

from shoal.motions.values.spelling import quoted
from shoal.scenes.columns import Entities, Names, Species, listed
from shoal.scenes.motion_schema import MotionTree
from shoal.scenes.tables import Count, Name, Number, Positive, Table, Whole, exactly, refusal, typed_table
from shoal.scenes.values import Value

VERSION = 1
MAX_ENTITIES = 10_000_000
MAX_WAVES = 1_000


def _check_count(count: int) -> int:
    if count > MAX_ENTITIES:
        raise ValueError(f"{count:,} is more than the limit of {MAX_ENTITIES:,} entities")
    return count


class Formation(Table):
    """A call of the function in `shoal.formations` that `type` names."""

    type: str


_FORMATION_TYPES: dict[str, type[Formation]] = {
    name: create_model(name, __base__=Formation, **dict.fromkeys(keys, (Value, None)))  # type: ignore[call-overload]
    for name, keys in {
        "school": ("spacing", "aspect", "angle"),
        "line": ("spacing", "angle"),
        "ring": ("radius", "phase"),
        "grid": ("spacing", "columns", "angle"),
        "wedge": ("spacing", "spread", "angle"),
    }.items()
}
globals().update(_FORMATION_TYPES)  # pickle looks for a class under its name


def _formation(value: Any) -> Formation:
    return typed_table("formation", value, _FORMATION_TYPES)


class Members(Entities):
    """What waves and followers have in common: who they are and how they move."""

    motion: MotionTree
    name: Name | None = None
    count: Annotated[Count, AfterValidator(_check_count)] = 1
    fixed: bool = False
    formation: Annotated[Formation, PlainValidator(_formation)] | None = None
    stagger: Value = 0
    phase: Value = 0
    lifetime: Positive | None = None
    followers: list["Followers"] = Field(default_factory=list, fail_fast=True)

    @property
    def scales(self) -> bool:
        """Whether a player's density changes the count."""
        return self.count > 1 and not self.fixed

    @model_validator(mode="after")
    def _check_leader(self) -> Self:
        if self.followers and self.count != 1:
            raise refusal({"count": "a leader of followers must have a count of 1"})
        return self


class Followers(Members):
    """Members that are carried by a leader."""

    turn: bool = False
    inherit: Annotated[list[Literal["scale", "alpha", "visible", "life"]], BeforeValidator(listed)] = []  # noqa: RUF012


class Wave(Members):
    """Members that enter on a timetable."""

    start: Number = 0
    every: Annotated[Positive, Field(ge=0.001)] | None = None
    times: Count | None = None
    steady: bool = False
    clock: Name | None = None

    @model_validator(mode="after")
    def _check_timetable(self) -> Self:
        if self.every is None and (self.steady or (self.times or 1) > 1):
            raise refusal({"every": "a wave with steady or times needs this key: the seconds between passes"})
        if self.steady and self.times is not None:
            raise refusal({"times": "a steady wave has no first or last pass; drop times or steady"})
        return self


class Label(Table):
    """Text for a renderer to show at a point."""

    text: str
    at: Annotated[tuple[Number, Number], exactly(2, "a point, [x, y]")]
    size: Annotated[Positive, Field(le=1000)] = 14


class SceneFile(Table):
    """The whole file."""

    version: int
    title: str | None = None
    size: Annotated[tuple[Positive, Positive], exactly(2, "[width, height]")] = (1280, 720)
    seed: Whole = 0
    clock: Name | None = None
    targets: Names = Field(default_factory=list)
    look: dict[str, Any] = Field(default_factory=dict)
    species: dict[str, Species] = Field(default_factory=dict)
    motions: dict[str, MotionTree] = Field(default_factory=dict)
    waves: list[Wave] = Field(default_factory=list, max_length=MAX_WAVES)
    labels: list[Label] = Field(default_factory=list, max_length=1000)

    @model_validator(mode="before")
    @classmethod
    def _check_version(cls, table: dict[str, Any]) -> dict[str, Any]:
        """This comes first, since another version's keys would only give a list of false errors."""
        if "version" not in table:
            raise refusal({"version": f"this key is required; start the file with version = {VERSION}"})
        if table["version"] != VERSION:
            raise refusal({"version": f"this Shoal reads version {VERSION}, not {quoted(table['version'])}"})
        return table
