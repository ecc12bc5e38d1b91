"""How a scene writes numbers, points and colours that may differ between members."""

import contextlib
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, TypeAdapter, model_validator

from shoal.motions.values import checks
from shoal.motions.values.spelling import quoted
from shoal.scenes.tables import LARGEST, Number, Table, exactly


class Random(Table):
    """A value drawn for each member, or once for each pass of the wave."""

    per: Literal["member", "wave"] = "member"


class Range(Random):
    """Uniform between two numbers."""

    min: Number
    max: Number

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is more than max ({self.max:g})")
        return self


class Choice(Random):
    """One of some numbers."""

    choose: list[Number] = Field(min_length=1, max_length=1000)


class Spread(Table):
    """Evenly spaced from the first member to the last."""

    first: Number = Field(alias="from")
    to: Number


@dataclass(frozen=True)
class Computed:
    """A formula. It is parsed when drawn, since the names it may use depend on the wave."""

    text: str


def _value(value: Any) -> Any:
    match value:
        case int() | float() if not isinstance(value, bool):
            if not abs(value) <= LARGEST:
                raise ValueError(f"a number must be finite, and within {LARGEST:.0e} of zero")
            return value
        case str():
            return Computed(value)
        case {"choose": _}:
            return Choice.model_validate(value)
        case {"from": _} | {"to": _}:
            return Spread.model_validate(value)
        case dict():
            return Range.model_validate(value)
    raise ValueError(f"expected a number, a formula or a table such as {{ min = 1, max = 2 }}, not {quoted(value)}")


Value = Annotated[float | Range | Choice | Spread | Computed, PlainValidator(_value)]

_VALUES: TypeAdapter[list[Value]] = TypeAdapter(list[Value])


def _plain_color(value: Any) -> tuple[Value, ...]:
    if isinstance(value, list) and len(value) in (3, 4):
        return tuple(_VALUES.validate_python(value)[:3])
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            return tuple(checks.channels("color", value))
    raise ValueError(f'expected a colour, "#rrggbb" or [red, green, blue], not {quoted(value)}')


class ColorChoice(Random):
    """One of some colours."""

    choose: list[Annotated[tuple[Value, ...], PlainValidator(_plain_color)]] = Field(min_length=1, max_length=256)


def _color(value: Any) -> Any:
    return ColorChoice.model_validate(value) if isinstance(value, dict) else _plain_color(value)


Point = Annotated[tuple[Value, Value], exactly(2, "a point, [x, y]")]
_POINT: TypeAdapter[tuple[Value, Value]] = TypeAdapter(Point)


def _value_or_pair(value: Any) -> Any:
    return _POINT.validate_python(value) if isinstance(value, list) else _value(value)


def _flag(value: Any) -> Any:
    return int(value) if isinstance(value, bool) else _value(value)


Flag = Annotated[Value, PlainValidator(_flag)]
"""True or false, or a value that is false where it is 0."""
ValueOrPair = Annotated[Value | tuple[Value, Value], PlainValidator(_value_or_pair)]
"""One value for both axes, or [x, y]."""
Color = Annotated[tuple[Value, ...] | ColorChoice, PlainValidator(_color)]
