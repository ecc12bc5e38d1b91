"""Finding a font for a line of text. Pillow's own has little more than ASCII."""

import functools
import importlib.util
from collections.abc import Iterator
from pathlib import Path

from PIL import ImageFont

from shoal.scenes.terminal import printable

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

SYSTEM_FONTS = (
    *("DejaVuSans.ttf", "NotoSans-Regular.ttf", "NotoSansCJK-Regular.ttc", "wqy-microhei.ttc"),  # Linux
    *("arial.ttf", "msyh.ttc", "malgun.ttf"),  # Windows
    "Arial Unicode.ttf",  # macOS
)
_IN_ARCADE = "resources/system/fonts/ttf/Liberation/Liberation_Sans_Regular.ttf"
_LONGEST_LINE = 200
_IN_NO_FONT = "\U0010ffff"


def lettering(text: str, size: int) -> tuple[str, Font]:
    """The text as one line, and the font that has most of its letters. The rest are spelled out as escapes."""
    line = printable(" ".join(text[:_LONGEST_LINE].split()))
    choices = []
    for font in _fonts(size):
        missing = {letter for letter in line if not _has(font, letter)}
        if not missing:
            return line, font
        choices.append((missing, font))
    missing, font = min(choices, key=lambda choice: len(choice[0]))
    return "".join(ascii(letter)[1:-1] if letter in missing else letter for letter in line), font


def _fonts(size: int) -> Iterator[Font]:
    arcade = importlib.util.find_spec("arcade")
    bundled = [str(Path(arcade.origin).parent / _IN_ARCADE)] if arcade and arcade.origin else []
    return filter(None, (_font(name, size) for name in (None, *SYSTEM_FONTS, *bundled)))


@functools.cache
def _font(name: str | None, size: int) -> Font | None:
    try:
        return ImageFont.truetype(name, size) if name else ImageFont.load_default(size)
    except OSError:  # it is not installed
        return None


@functools.cache
def _has(font: Font, letter: str) -> bool:
    """Whether a font draws something other than its box for a missing letter."""
    return letter.isascii() or bytes(font.getmask(letter)) != bytes(font.getmask(_IN_NO_FONT))
