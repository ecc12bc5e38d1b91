"""The pydantic base of every table in a scene file, and the plain types that tables share."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from shoal.motions.values.spelling import quoted, unknown_name
from shoal.scenes.errors import SceneError

LARGEST = 10**15
_MOST_UNKNOWN_KEYS = 10


class Table(BaseModel):
    """A TOML table with fixed keys. Types are strict, so `"3"` and `true` are not numbers."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @classmethod
    def file_keys(cls) -> list[str]:
        """The keys as a file spells them."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def why_unknown(cls, key: str) -> str:
        """The message for a key that this table does not take."""
        return unknown_name("key", key, cls.file_keys())

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        """A misspelt key is reported alone, without the missing key that it also causes."""
        if not isinstance(table, dict):
            raise ValueError(f"expected a table, not {quoted(table)}")
        known = cls.file_keys()
        if unknown := [key for key in table if key not in known][:_MOST_UNKNOWN_KEYS]:
            raise refusal({key: cls.why_unknown(key) for key in unknown})
        return table


def refusal(causes: Mapping[str, str]) -> ValidationError:
    """An error for a validator to raise about keys inside the table that it is checking."""
    details = [
        InitErrorDetails(type="value_error", loc=(key,), input=None, ctx={"error": ValueError(cause)})
        for key, cause in causes.items()
    ]
    return ValidationError.from_exception_data("scene", details)


AnyTable = TypeVar("AnyTable", bound=Table)


def typed_table(kind: str, table: Any, models: Mapping[str, type[AnyTable]]) -> AnyTable:
    """Check a table against the model that its `type` key names."""
    if not isinstance(table, dict) or "type" not in table:
        raise ValueError(f'a {kind} is a table with a type, such as {{ type = "{next(iter(models))}", ... }}')
    name = table["type"]
    if not isinstance(name, str) or name not in models:
        raise refusal({"type": unknown_name(f"{kind} type", str(name), models)})
    return models[name].model_validate(table)


def located(error: ValidationError) -> SceneError:
    """pydantic's report in TOML's words."""
    problems = []
    for detail in error.errors(include_url=False):
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"])
        if detail["type"] == "value_error":
            cause = str(detail["ctx"]["error"])
        elif detail["type"] == "missing":
            cause = "this key is required"
        elif detail["type"] == "list_type" and isinstance(detail["input"], dict):
            cause = "expected a list; head each of its tables with [[double brackets]]"
        else:
            wanted = detail["msg"].replace("Input should", "should").replace("a valid dictionary", "a table")
            cause = wanted if detail["type"].startswith("too_") else f"{wanted}, not {quoted(detail['input'])}"
        problems.append((key.removeprefix("."), cause))
    return SceneError(problems)


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def exactly(count: int, form: str) -> BeforeValidator:
    """Marks a tuple, which TOML gives as a list of `count` items. `form` shows it in errors."""

    def as_tuple(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list) or len(value) != count:
            raise ValueError(f"expected {form}, not {quoted(value)}")
        return tuple(value)

    return BeforeValidator(as_tuple)


Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Positive = Annotated[float, Field(gt=0, le=LARGEST)]
Whole = Annotated[int, Field(ge=0, le=LARGEST), BeforeValidator(_whole)]
Count = Annotated[int, Field(ge=1, le=LARGEST), BeforeValidator(_whole)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
