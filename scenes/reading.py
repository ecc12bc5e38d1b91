"""From a scene's bytes to its checked tables."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from shoal.scenes.schema import SceneFile
from shoal.scenes.tables import located

MAX_BYTES = 1_000_000
MAX_NESTING = 80
MAX_KEYS = 1_000

_TOO_LARGE = f"the scene is larger than {MAX_BYTES // 10**6} MB"
_TOO_DEEP = f"tables and lists are nested more than {MAX_NESTING} deep"
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]|\\.?|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.?)*+"?|'{3}.*?(?:'{3,5}|\Z)|'[^'\n]*+'?|#[^\n]*+''',
    re.DOTALL,
)


def read_text(file: Path) -> str:
    """A scene file's text. Raises `ValueError` if it is too large or not UTF-8."""
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(_TOO_LARGE)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8, which TOML requires; save the file as UTF-8") from None


def read_tables(text: str) -> SceneFile:
    """Parse and check a scene's text. Raises `ValueError`, which is a `SceneError` if a key is to blame."""
    if len(text) > MAX_BYTES:
        raise ValueError(_TOO_LARGE)
    # tomllib's time and memory grow with the square of a dotted key's length.
    if any(part.count(".") > MAX_NESTING for part in re.split("[=,\n]", _STRING_OR_COMMENT.sub("", text))):
        raise ValueError(_TOO_DEEP)
    try:
        tables = tomllib.loads(text.removeprefix("\N{BYTE ORDER MARK}"))
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError as error:
        raise ValueError(f"not valid TOML: {error}") from None
    _check_sizes(tables, MAX_NESTING)
    try:
        return SceneFile.model_validate(tables)
    except ValidationError as error:
        raise located(error) from None


def _check_sizes(value: Any, allowed: int) -> None:
    if isinstance(value, int) and value.bit_length() > 64:
        raise ValueError("a whole number is too large for TOML's 64 bits")
    if isinstance(value, dict) and len(value) > MAX_KEYS:
        raise ValueError(f"a table has more than {MAX_KEYS:,} keys")
    if isinstance(value, dict | list):
        if allowed == 0:
            raise ValueError(_TOO_DEEP)
        for item in value.values() if isinstance(value, dict) else value:
            _check_sizes(item, allowed - 1)
