"""How a scene writes numbers, points and colours that may differ between members."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, TypeAdapter, model_validator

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


def _hex_color(value: Any) -> tuple[int, ...]:
    digits = re.fullmatch(r"#?([0-9a-fA-F]{6})|#([0-9a-fA-F]{3})", value) if isinstance(value, str) else None
    if digits is None:
        raise ValueError(f'expected a colour, "#rrggbb" or [red, green, blue], not {quoted(value)}')
    return tuple(bytes.fromhex(digits[1] or "".join(digit * 2 for digit in digits[2])))


def _plain_color(value: Any) -> tuple[Value, ...]:
    if isinstance(value, list) and len(value) == 3:
        return tuple(_VALUES.validate_python(value))
    return _hex_color(value)


class ColorChoice(Random):
    """One of some colours."""

    choose: list[Annotated[tuple[Value, ...], PlainValidator(_plain_color)]] = Field(min_length=1, max_length=256)


def _color(value: Any) -> Any:
    return ColorChoice.model_validate(value) if isinstance(value, dict) else _plain_color(value)


Point = Annotated[tuple[Value, Value], exactly(2, "a point, [x, y]")]
Color = Annotated[tuple[Value, ...] | ColorChoice, PlainValidator(_color)]
