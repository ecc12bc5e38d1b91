"""Shows a game: in a window with its mouse and keys, or in pictures."""

import time
from pathlib import Path

import arcade
import esper
from arcade import key
from arcade.gl import Framebuffer
from PIL import Image

from shoal import Look, SwarmRenderer
from shoal.fishtank.art.species import SPECIES
from shoal.fishtank.fishing.art import PROPS
from shoal.fishtank.fishing.effects import PURSE
from shoal.fishtank.fishing.game import Game
from shoal.fishtank.offscreen import picture_of
from shoal.fishtank.painter import FONT, look_of
from shoal.fishtank.water import Water

QUICK_SAVE = Path("shoal-fishing.save")

_INVITATION = "Click to play"
_HELP = "Hold to fire     Right click: lock on     F: freeze     F5: save     F9: load     Esc: quit"
_LONGEST_FRAME = 0.25
_NOTICE_SECONDS = 2.5
_SHADE = 4, 18, 40, 170


class Painter:
    """Draws the whole of a game's sea, as large as fits in the window or in `target`."""

    def __init__(self, game: Game, target: Framebuffer | None = None) -> None:
        arcade.resources.load_liberation_fonts()
        self.game, self.notice = game, ""
        looks = [*map(look_of, SPECIES.values()), *(Look(paint(), **options) for paint, options in PROPS.values())]
        self._renderer, self._water = SwarmRenderer(game.world, looks), Water()
        self.camera, self._screen = arcade.Camera2D(render_target=target), arcade.Camera2D(render_target=target)
        self.fit(*(target or arcade.get_window()).size)

    def fit(self, width: int, height: int) -> None:
        """Fit the sea to an area of this size."""
        sea_width, sea_height = self.game.sea
        zoom = min(width / sea_width, height / sea_height)
        wide, high = max(round(sea_width * zoom), 1), max(round(sea_height * zoom), 1)
        for camera in self.camera, self._screen:
            camera.update_values(arcade.LBWH((width - wide) // 2, (height - high) // 2, wide, high))
        self.camera.position, self.camera.zoom = (sea_width / 2, sea_height / 2), zoom
        self._screen.position = wide / 2, high / 2

        def text(x: float, y: float, size: float, color: tuple[int, int, int], anchor: str) -> arcade.Text:
            at = round(x * zoom), round(y * zoom)
            points = max(size * zoom, 1)
            return arcade.Text("", *at, color, points, font_name=FONT, bold=True, anchor_x=anchor, anchor_y="center")

        self._score = text(PURSE[0] + 40, PURSE[1], 28, (255, 222, 120), "left")
        self._hint = text(sea_width / 2, sea_height - 28, 14, (226, 244, 250), "center")

    def draw(self) -> None:
        """Draw the game as it is now."""
        game, table = self.game, self.game.table
        self.camera.use()
        self._water.draw(self._renderer, game.sea, game.swim.time, 0.15, float(table.purse.frost[0]))
        self._renderer.draw()
        self._screen.use()
        self._score.text = f"{table.shown:,.0f}"
        self._hint.text = self.notice or (_INVITATION if table.is_demo else _HELP)
        for text in self._score, self._hint:
            pad = 8 * self.camera.zoom
            arcade.draw_lrbt_rectangle_filled(
                text.left - pad, text.right + pad, text.bottom - pad / 2, text.top + pad / 2, _SHADE
            )
            text.draw()


class Offscreen:
    """Takes pictures of a game with the OpenGL context of the open window, which may be hidden."""

    def __init__(self, game: Game, size: tuple[int, int]) -> None:
        ctx = arcade.get_window().ctx
        self._target = ctx.framebuffer(color_attachments=[ctx.texture(size)])
        self._painter = Painter(game, self._target)

    def frame(self, dt: float = 0.0) -> Image.Image:
        """Advance the game by `dt` seconds and return its picture."""
        esper.process(dt)
        self._painter.draw()
        return picture_of(self._target)


class FishingView(arcade.View):
    """A game in the window."""

    def __init__(self, game: Game) -> None:
        super().__init__()
        self.game, self.painter = game, Painter(game)
        self._last_frame = self._notice_ends = time.perf_counter()
        self._keys = {key.F: game.freeze, key.F5: self._save, key.F9: self._load, key.ESCAPE: self.window.close}

    def on_draw(self) -> None:
        """Advance the game by the time since the last frame, and draw it."""
        now = time.perf_counter()
        seconds, self._last_frame = now - self._last_frame, now
        esper.process(min(seconds, _LONGEST_FRAME))
        if now > self._notice_ends:
            self.painter.notice = ""
        self.clear()
        self.painter.draw()

    def on_resize(self, width: int, height: int) -> None:
        """Fit the sea to the window."""
        self.painter.fit(max(width, 1), max(height, 1))

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        """Aim."""
        self.game.point(*self.painter.camera.unproject((x, y)).xy)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        """Take over the game, and fire or lock on."""
        self.game.take_over()
        self.on_mouse_motion(x, y, 0, 0)
        if button == arcade.MOUSE_BUTTON_LEFT:
            self.game.hold_trigger(True)
        else:
            self.game.lock()

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        """Stop firing."""
        if button == arcade.MOUSE_BUTTON_LEFT:
            self.game.hold_trigger(False)

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        """Act on a key. A file that cannot be written or loaded is reported, and the game goes on."""
        try:
            if symbol in self._keys:
                self._keys[symbol]()
        except (ValueError, OSError) as error:
            self._notify(str(error))

    def _notify(self, words: str) -> None:
        self.painter.notice, self._notice_ends = words, time.perf_counter() + _NOTICE_SECONDS

    def _save(self) -> None:
        self.game.save(QUICK_SAVE)
        self._notify(f"Saved {QUICK_SAVE}")

    def _load(self) -> None:
        if not QUICK_SAVE.exists():
            self._notify("Nothing is saved yet: press F5")
            return
        self.game.load(QUICK_SAVE)
        if not self.game.table.is_demo:
            self.game.hold_trigger(False)
        self._notify(f"Loaded {QUICK_SAVE}")
