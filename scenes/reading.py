"""From a scene's bytes to its checked tables."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from shoal.motions.values.spelling import quoted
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
        raise ValueError(f"not valid TOML: {error}{_quoted_line(text, str(error))}") from None
    try:
        return SceneFile.model_validate(_tidied(tables))
    except ValidationError as error:
        raise located(error) from None


def _quoted_line(text: str, message: str) -> str:
    """The line that tomllib's message points at. Its repr shows a no-break space for what it is."""
    place = re.search(r"at line (\d+), column (\d+)", message)
    if place is None:
        return ""
    line = text.split("\n")[int(place[1]) - 1].rstrip("\r")
    return f": {quoted(line[max(int(place[2]) - 30, 0) :])}"


def _tidied(value: Any, depth: int = 0) -> Any:
    """The value with its sizes checked, and accents composed so that names that look alike are alike."""
    if depth > MAX_NESTING:
        raise ValueError(_TOO_DEEP)
    match value:
        case int() if value.bit_length() > 64:
            raise ValueError("a whole number is too large for TOML's 64 bits")
        case str():
            return unicodedata.normalize("NFC", value)
        case list():
            return [_tidied(item, depth + 1) for item in value]
        case dict() if len(value) > MAX_KEYS:
            raise ValueError(f"a table has more than {MAX_KEYS:,} keys")
        case dict():
            return {
                _tidied(key): item if key == "file" and isinstance(item, str) else _tidied(item, depth + 1)
                for key, item in value.items()
            }
    return value
