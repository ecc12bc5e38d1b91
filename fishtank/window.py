"""The tank's window: its loop, mouse and keys."""

import sys
import time
from collections.abc import Callable

import arcade
import esper
from arcade import key

from shoal.fishtank.catalog import BUILT_IN, SceneFile
from shoal.fishtank.hud import Hud
from shoal.fishtank.painter import Painter
from shoal.fishtank.pictures import unused_name
from shoal.fishtank.tank import Tank
from shoal.scenes.pictures import save_picture

_SLOWEST, _FASTEST = 1 / 16, 16.0
_SCRUB_SECONDS = 1.0
_LONGEST_FRAME = 1.0
_WATCH_SECONDS = 0.25


class TankView(arcade.View):
    """Shows `tank`, and after it the built-in scenes."""

    def __init__(self, tank: Tank) -> None:
        super().__init__()
        self.painter = Painter(tank)
        self.hud = Hud()
        self.paused = False
        self.speed = 1.0
        self._files = [
            tank.file,
            *(SceneFile(name) for name, path in BUILT_IN.items() if path != tank.file.path),
        ]
        self._last_frame = time.perf_counter()
        self._screenshot_wanted = False
        self._longest_step = tank.world.tick
        self._mouse: tuple[int, int] | None = None
        self._keys: dict[int, Callable[[], None]] = {
            key.F: self._freeze,
            key.SPACE: lambda: setattr(self, "paused", not self.paused),
            key.DOWN: lambda: self.tank.multiply(0.5),
            key.UP: lambda: self.tank.multiply(2),
            key.P: lambda: setattr(self.painter, "paths", not self.painter.paths),
            key.O: self.painter.flip,
            key.N: self._next_scene,
            key.S: lambda: setattr(self, "_screenshot_wanted", True),
            key.H: lambda: setattr(self.hud, "helping", not self.hud.helping),
            key.ESCAPE: self.window.close,
        }
        arcade.schedule(self._reload_if_saved, _WATCH_SECONDS)

    @property
    def tank(self) -> Tank:
        """The tank on show."""
        return self.painter.tank

    def on_draw(self) -> None:
        """Advance the tank by the time since the last frame, and draw it."""
        painter, tank, began = self.painter, self.tank, time.perf_counter()
        seconds, self._last_frame = began - self._last_frame, began
        painter.overlay.world.step(seconds)
        painter.frost += (tank.clock.paused - painter.frost) * min(8 * seconds, 1)
        pointer = None if self._mouse is None else painter.camera.unproject(self._mouse)
        tank.point_at(None if pointer is None else (pointer.x, pointer.y))
        dt = 0.0 if self.paused else min(min(seconds, _LONGEST_FRAME) * self.speed, self._longest_step)
        self._try(lambda: esper.process(dt))
        self._longest_step = tank.affordable_step(dt, painter.began_drawing - began)
        if self._screenshot_wanted:
            self._screenshot_wanted = False
            self._save_screenshot()
        self.hud.draw(self.window.width, self.window.height, tank.population, self._status())
        self.window.ctx.finish()
        self.hud.count_frame(seconds, painter.began_drawing - began, time.perf_counter() - painter.began_drawing)

    def on_resize(self, width: int, height: int) -> None:
        """Fit the stage to the window."""
        self.painter.fit(max(width, 1), max(height, 1))

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        """Move the pointer. arcade calls this for a drag too."""
        self._mouse = x, y

    def on_mouse_leave(self, x: int, y: int) -> None:
        """Take the pointer out of the water."""
        self._mouse = None

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        """Cast a net."""
        at = self.painter.camera.unproject((x, y))
        self.painter.overlay.throw_net(at.x, at.y)
        self.tank.cast(at.x, at.y)

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        """Act on a key that is in the same place on every keyboard."""
        if symbol in self._keys:
            self._try(self._keys[symbol])

    def on_text(self, text: str) -> None:
        """Change speed. Keyboards differ in which keys type these signs."""
        if text in ("-", "+", "="):
            self.speed = min(max(self.speed * (0.5 if text == "-" else 2), _SLOWEST), _FASTEST)

    def on_text_motion(self, motion: int) -> None:
        """Scrub time, for as long as the key repeats."""
        if motion in (key.MOTION_LEFT, key.MOTION_RIGHT):
            jump = _SCRUB_SECONDS if motion == key.MOTION_RIGHT else -_SCRUB_SECONDS
            self._try(lambda: self.tank.seek(self.tank.player.time + jump))

    def _status(self) -> list[str]:
        tank = self.tank
        states = {
            f"{self.speed:g}x speed": self.speed != 1,
            "paused": self.paused,
            "frozen": tank.clock.paused,
            f"{tank.caught:,} caught": tank.caught,
            "H for help": not self.hud.helping,
        }
        return [tank.scene.title, f"{tank.player.time:.1f} s", *(state for state in states if states[state])]

    def _try(self, action: Callable[[], None]) -> None:
        """Run `action`. A mistake in a scene is shown instead of raised."""
        try:
            action()
        except (ValueError, OSError) as error:
            if self.hud.error != str(error):
                self.hud.error = str(error)
                print(f"shoal: {error}", file=sys.stderr)

    def _freeze(self) -> None:
        clock = self.tank.clock
        clock.resume() if clock.paused else clock.pause()

    def _show(self, tank: Tank) -> None:
        self.painter.show(tank)
        self.hud.error = ""

    def _next_scene(self) -> None:
        self._files.append(self._files.pop(0))
        self._show(Tank(self._files[0], seed=self.tank.seed))

    def _reload_if_saved(self, _: float) -> None:
        if self._files[0].saved:
            self._try(self._reload)

    def _reload(self) -> None:
        old, paths = self.tank, self.painter.paths
        self._show(Tank(self._files[0], old.fish, old.seed, old.player.time))
        self.tank.caught = old.caught
        self.painter.paths |= paths
        if old.clock.paused:
            self._freeze()
        self.hud.notify(f"Reloaded {self.tank.file.path.name}")

    def _save_screenshot(self) -> None:
        path = unused_name()
        try:
            save_picture(arcade.get_image().convert("RGB"), path)
            self.hud.notify(f"Saved {path}")
        except OSError as error:
            self.hud.notify(f"Could not save a screenshot: {error}")
