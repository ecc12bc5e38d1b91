"""Motion trees as a scene file writes them. A type is the snake case of the class that it builds."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, TypeAdapter, ValidationInfo, create_model, field_validator, model_validator

from shoal.motions.values.spelling import quoted
from shoal.scenes.columns import Entities, Names
from shoal.scenes.tables import Count, Name, Number, Positive, Table, Whole, exactly, typed_table
from shoal.scenes.values import Color, Point, Value, ValueOrPair

MAX_POINTS = 10_000
MAX_PERIOD = 10_000

_BEZIER_EASE: TypeAdapter[list[float]] = TypeAdapter(list[Number])
_COUNT: TypeAdapter[int] = TypeAdapter(Count)


def _ease(value: Any) -> str | list[float]:
    if isinstance(value, list) and len(value) == 4:
        return _BEZIER_EASE.validate_python(value, strict=True)
    if not isinstance(value, str):
        raise ValueError(f'expected a name such as "quad_in", or [x1, y1, x2, y2], not {quoted(value)}')
    return value


def _repeat(value: Any) -> Any:
    if isinstance(value, str | bool) and value != "forever":
        raise ValueError(f'expected a count or "forever", not {quoted(value)}')
    return value if value == "forever" else _COUNT.validate_python(value, strict=True)


_Row = Annotated[tuple[Number, Number, Number], exactly(3, "a row of three numbers")]
_Rectangle = Annotated[tuple[Value, Value, Value, Value], exactly(4, "a rectangle, [left, bottom, right, top]")]
_VALUE_OR_PAIR: TypeAdapter[Any] = TypeAdapter(ValueOrPair)
_COLOR: TypeAdapter[Any] = TypeAdapter(Color)


class TagName(str):
    """A tag that a motion reacts to."""

    __slots__ = ()


def _tag(value: Any) -> TagName:
    if not isinstance(value, str):
        raise ValueError(f"expected a species or another tag, not {quoted(value)}")
    return TagName(value)


def _target(value: Any) -> Any:
    if not isinstance(value, str | list):
        raise ValueError(f"expected a tag or a point, [x, y], not {quoted(value)}")
    return _tag(value) if isinstance(value, str) else _VALUE_OR_PAIR.validate_python(value)


_Tag = Annotated[str, PlainValidator(_tag)]
_Target = Annotated[str | tuple[Value, Value], PlainValidator(_target)]


class Condition(Table):
    """What `until` and `wait_until` wait for."""

    outside: _Rectangle | None = None
    touching: _Tag | None = None

    @model_validator(mode="after")
    def _check_condition(self) -> Self:
        if (self.outside is None) == (self.touching is None):
            raise ValueError("give outside or touching, and not both")
        return self


def _until(value: Any) -> Any:
    if isinstance(value, dict) and not value.keys() & {"min", "max", "choose", "from", "to"}:
        return Condition.model_validate(value)
    if isinstance(value, list | bool):
        raise ValueError(f'expected seconds, {{ outside = [...] }} or {{ touching = "tag" }}, not {quoted(value)}')
    return _VALUE_OR_PAIR.validate_python(value)


class MotionTable(Table):
    """The keys that every motion takes."""

    type: str
    ease: Annotated[str | list[float], PlainValidator(_ease)] | None = None
    reversed: bool = False
    yoyo: bool = False
    faster: Value | None = None
    mapped: Annotated[tuple[_Row, _Row], exactly(2, "two rows, [[a, b, x], [c, d, y]]")] | None = None
    repeat: Annotated[int | Literal["forever"], PlainValidator(_repeat)] | None = None
    oriented: bool = False
    until: Annotated[Value | Condition, PlainValidator(_until)] | None = None

    @classmethod
    def why_unknown(cls, key: str) -> str:
        """A path's key on another motion is not a misspelling."""
        if key in PathTable.model_fields and key != "duration":
            return f"only a path takes {key}; put it on each path that needs it"
        return super().why_unknown(key)

    def arguments(self) -> dict[str, Any]:
        """The keys given that belong to this type of motion."""
        own = self.model_fields_set - MotionTable.model_fields.keys()
        return {name: getattr(self, name) for name in type(self).model_fields if name in own}


def _motion(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return _MOTIONS.validate_python(value)
    return typed_table("motion", value, MOTION_TYPES)


MotionTree = Annotated[MotionTable | str | list[Any], PlainValidator(_motion)]
"""A table, the name of a motion, or a list that is a sequence."""

_Motions = Annotated[list[MotionTree], Field(min_length=1, fail_fast=True)]
_MOTIONS: TypeAdapter[list[MotionTree]] = TypeAdapter(_Motions)


class Combination(MotionTable):
    """A sequence or a parallel."""

    of: _Motions


class _Timed(MotionTable):
    duration: Value


class PathTable(MotionTable):
    """The keys that every path takes."""

    duration: Value | None = None
    speed: Value | None = None
    face: bool = False
    even: bool = False
    absolute: bool = False
    lane: Value | None = None

    @model_validator(mode="after")
    def _check_timing(self) -> Self:
        if (self.duration is None) == (self.speed is None):
            raise ValueError("a path takes a duration or a speed, and not both")
        return self


class _Svg(PathTable):
    data: str | None = None
    file: str | None = None
    id: str | None = None

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.data is None) == (self.file is None) or (self.id is not None and self.file is None):
            raise ValueError("an svg path takes data, or a file with an optional id")
        return self


class _WaitUntil(MotionTable, Condition):
    pass


class _Spring(_Timed):
    column: Name = "position"
    to: Any
    bounce: Value = 0

    @field_validator("to")
    @classmethod
    def _read_goal(cls, to: Any, given: ValidationInfo) -> Any:
        """Text is a tag for the position, a colour for the colour, and otherwise a formula."""
        column = given.data.get("column")
        return (
            _target(to)
            if column == "position"
            else (_COLOR if column == "color" else _VALUE_OR_PAIR).validate_python(to)
        )


class Volley(MotionTable, Entities):
    """A fire: who is fired, and how they move."""

    count: Count = 1
    period: Annotated[Count, Field(le=MAX_PERIOD)] | None = None
    motion: MotionTree | None = None
    lifetime: Positive | None = None
    inherit: Names = Field(default_factory=list)
    shuffle: bool = False


def _optional(kind: Any) -> tuple[Any, None]:
    return kind | None, None  # with a bare `kind`, pydantic 2.11 writes the default into a Field that others share


_POINTS = Annotated[list[Point], Field(min_length=1, max_length=MAX_POINTS, fail_fast=True)]
_VALUE, _POINT, _FLAG = _optional(Value), _optional(Point), _optional(bool)
_PARAMS = _optional(dict[str, Value])

# An optional key left out is not passed on, so the defaults are the motions' own.
_KEYS: dict[str, tuple[type[MotionTable], dict[str, Any]]] = {
    "move_by": (PathTable, {"by": Point}),
    "move_to": (PathTable, {"to": Point}),
    "circle": (PathTable, {"center": _POINT, "opposite": _POINT, "turns": _VALUE}),
    "ellipse": (
        PathTable,
        {"radii": Point, "turns": _VALUE, "phase": _VALUE, "tilt": _VALUE, "center": _POINT},
    ),
    "sine": (PathTable, {"by": Point, "amplitude": Value, "waves": _VALUE}),
    "bezier": (PathTable, {"points": _POINTS}),
    "cycloid": (PathTable, {"radius": Value, "rolls": _VALUE, "phase": _VALUE, "by": _POINT}),
    "polyline": (PathTable, {"points": _POINTS, "closed": _FLAG}),
    "spline": (PathTable, {"points": _POINTS, "closed": _FLAG, "tension": _VALUE, "alpha": _VALUE}),
    "svg": (_Svg, {}),
    "formula": (PathTable, {"x": str, "y": str, "params": _PARAMS}),
    "path": (PathTable, {"name": Name, "params": _PARAMS}),
    "rotate_by": (_Timed, {"degrees": Value}),
    "rotate_to": (_Timed, {"degrees": Value, "shortest": _FLAG}),
    "scale_by": (_Timed, {"factor": ValueOrPair, "y": _VALUE}),
    "scale_to": (_Timed, {"scale": ValueOrPair, "y": _VALUE}),
    "fade_to": (_Timed, {"alpha": Value}),
    "fade_in": (_Timed, {}),
    "fade_out": (_Timed, {}),
    "tint_to": (_Timed, {"color": Color}),
    "tint_by": (_Timed, {"color": Color}),
    "jump_by": (_Timed, {"by": Point, "height": Value, "jumps": _VALUE}),
    "jump_to": (_Timed, {"to": Point, "height": Value, "jumps": _VALUE}),
    "blink": (_Timed, {"times": Value}),
    "shake": (_Timed, {"amplitude": ValueOrPair, "shakes": _VALUE, "seed": _optional(Whole)}),
    "tween": (_Timed, {"column": Name, "to": _VALUE, "by": _VALUE}),
    "wait": (_Timed, {}),
    "place": (MotionTable, {"at": Point}),
    "show": (MotionTable, {}),
    "hide": (MotionTable, {}),
    "emit": (MotionTable, {"tag": Name, "columns": _optional(Names)}),
    "remove": (MotionTable, {}),
    "fire": (Volley, {}),
    "wait_until": (_WaitUntil, {}),
    "confine": (
        MotionTable,
        {"rect": _optional(_Rectangle), "mode": _optional(str), "restitution": _VALUE},
    ),
    "face": (MotionTable, {"target": _optional(_Target), "turn": _VALUE}),
    "aim": (MotionTable, {"target": _Target, "lead": _VALUE}),
    "chase": (MotionTable, {"target": _Target, "speed": Value, "turn": _VALUE, "reach": _VALUE, "lead": _FLAG}),
    "spring": (_Spring, {}),
    "flock": (
        MotionTable,
        {"radius": Value, "speed": Value, "mates": _optional(_Tag)}
        | dict.fromkeys(("separation", "alignment", "cohesion", "weight"), _VALUE),
    ),
    "seek": (MotionTable, {"target": _Target, "speed": Value, "weight": _VALUE}),
    "flee": (MotionTable, {"threat": _Target, "radius": Value, "speed": Value, "weight": _VALUE}),
    "wander": (MotionTable, {"speed": Value, "seed": _optional(Whole), "weight": _VALUE}),
    "trail_behind": (MotionTable, {"leader": _Tag, "spacing": Value}),
    "sequence": (Combination, {}),
    "parallel": (Combination, {}),
}

MOTION_TYPES: dict[str, type[MotionTable]] = {
    name: create_model(name, __base__=base, **keys) for name, (base, keys) in _KEYS.items()
}
globals().update(MOTION_TYPES)  # pickle looks for a class under its name
