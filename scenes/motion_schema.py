"""Motion trees as a scene file writes them. A type is the snake case of the class that it builds."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, TypeAdapter, create_model, model_validator

from shoal.motions.values.spelling import quoted
from shoal.scenes.tables import Count, Name, Number, Table, Whole, exactly, typed_table
from shoal.scenes.values import Color, Point, Value, ValueOrPair

MAX_POINTS = 10_000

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


class MotionTable(Table):
    """The keys that every motion takes."""

    type: str
    ease: Annotated[str | list[float], PlainValidator(_ease)] | None = None
    reversed: bool = False
    yoyo: bool = False
    faster: Value | None = None
    mapped: Annotated[tuple[_Row, _Row], exactly(2, "two rows, [[a, b, x], [c, d, y]]")] | None = None
    repeat: Annotated[int | Literal["forever"], PlainValidator(_repeat)] | None = None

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


def _optional(kind: Any) -> tuple[Any, None]:
    return kind, None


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
    "emit": (MotionTable, {"tag": Name}),
    "remove": (MotionTable, {}),
    "sequence": (Combination, {}),
    "parallel": (Combination, {}),
}

MOTION_TYPES: dict[str, type[MotionTable]] = {
    name: create_model(name, __base__=base, **keys) for name, (base, keys) in _KEYS.items()
}
globals().update(MOTION_TYPES)  # pickle looks for a class under its name
