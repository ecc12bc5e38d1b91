"""The text over the tank: figures, help, and notices."""

import math

import arcade

from shoal.fishtank.painter import FONT

HELP = {
    "Click": "cast a net",
    "F": "freeze the swimming",
    "Space": "pause",
    "\N{MINUS SIGN}  +": "slower, faster",
    "Left  Right": "scrub time",
    "Down  Up": "fewer fish, more fish",
    "P": "show paths and tangents",
    "O": "take the opposite seat",
    "N": "next scene",
    "S": "save a screenshot",
    "H": "this help",
    "Esc": "quit",
}

_INK = 226, 244, 250
_ACCENT = 255, 222, 120
_PANEL = 4, 18, 40, 205
_ALARM = 110, 16, 24, 230
_EDGE = 20
_REFRESH = 0.5
_NOTICE_SECONDS = 4.0
_LONGEST_ERROR = 1200


def _text(words: str = "", color: tuple[int, int, int] = _INK, size: int = 11, **layout: object) -> arcade.Text:
    return arcade.Text(words, 0, 0, color, size, font_name=FONT, **layout)  # type: ignore[arg-type]


def _draw_panel(*texts: arcade.Text, color: tuple[int, int, int, int] = _PANEL, pad: int = 8) -> None:
    left, right = min(text.left for text in texts), max(text.right for text in texts)
    bottom, top = min(text.bottom for text in texts), max(text.top for text in texts)
    arcade.draw_lrbt_rectangle_filled(left - pad - 2, right + pad + 2, bottom - pad, top + pad, color)
    for text in texts:
        text.draw()


class Hud:
    """A line of figures, and when they are wanted the help, a notice and an error."""

    def __init__(self) -> None:
        self.helping = False
        self.error = ""
        """Shown until it is set to nothing again."""
        self.timings = ""
        self._frames: list[tuple[float, float, float]] = []
        self._notice_left = 0.0
        self.status, self.figures = _text(color=_ACCENT), _text()
        self._notice = _text(anchor_x="center", anchor_y="top", size=13)
        self._error = _text(size=12, anchor_y="top", multiline=True, width=600)
        self._keys = _text("\n".join(HELP), _ACCENT, 14, anchor_y="center", multiline=True, width=130)
        self._meanings = _text("\n".join(HELP.values()), size=14, anchor_y="center", multiline=True, width=240)

    def notify(self, words: str) -> None:
        """Show `words` for a few seconds."""
        self._notice.text, self._notice_left = words, _NOTICE_SECONDS

    def count_frame(self, seconds: float, simulating: float, drawing: float) -> None:
        """Take in one frame's times. The figures shown are their averages over half a second."""
        self._notice_left -= seconds
        self._frames.append((seconds, simulating, drawing))
        if math.fsum(frame[0] for frame in self._frames) >= _REFRESH:
            seconds, simulating, drawing = (sum(times) / len(times) for times in zip(*self._frames, strict=True))
            self.timings = (
                f"{1 / seconds:.0f} fps    simulation {simulating * 1e3:.2f} ms    drawing {drawing * 1e3:.1f} ms"
            )
            self._frames.clear()

    def draw(self, width: int, height: int, fish: int, status: list[str]) -> None:
        """Draw in a window of this size."""
        self.status.text = "    ".join(status)
        self.figures.text = f"{fish:,} fish    {self.timings}"
        self.status.position, self.figures.position = (_EDGE, _EDGE + 19), (_EDGE, _EDGE)
        _draw_panel(self.status, self.figures)
        if self.error:
            self._error.text = self.error[:_LONGEST_ERROR]
            self._error.width = max(width - 2 * _EDGE, 1)
            self._error.position = _EDGE, height - _EDGE
            _draw_panel(self._error, color=_ALARM)
        elif self._notice_left > 0:
            self._notice.position = width // 2, height - _EDGE
            _draw_panel(self._notice)
        if self.helping:
            self._keys.position = width // 2 - 175, height // 2
            self._meanings.position = width // 2 - 45, height // 2
            _draw_panel(self._keys, self._meanings, pad=24)
