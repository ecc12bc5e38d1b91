"""The ways to run a tank: in a window, into a picture or a recording, or with no graphics at all."""

import os
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.progress import track

from shoal.fishtank.pictures import GIF_FPS, save_gif, sketch, unused_name
from shoal.fishtank.tank import Tank
from shoal.scenes.pictures import save_picture

Size = tuple[int, int]

_MEASURED_STEPS = 600
_MEASURED_SECONDS = 2.0
_NEEDS_DESKTOP = "run shoal on a desktop, with DISPLAY naming its screen"
_NEEDS_ARCADE = 'install Shoal with its tank extra: pip install ".[tank]" in its folder'
_NEEDS_OPENGL = {
    "linux": "install OpenGL 3.3, which Mesa gives (on Debian: libegl1 libgl1 libglu1-mesa libgl1-mesa-dri)",
    "win32": "install your graphics card's driver, which gives OpenGL 3.3",
    "darwin": "run shoal from the Mac's own desktop, where it has OpenGL 3.3",
}


class NoGraphicsError(OSError):
    """arcade cannot draw here. `remedy` says what would let it."""

    def __init__(self, remedy: str) -> None:
        super().__init__(f"cannot draw; {remedy}")
        self.remedy = remedy


def open_window(size: Size, *, visible: bool) -> None:
    """Open arcade's window, or raise `NoGraphicsError`. A hidden one needs no display."""
    if not visible and sys.platform == "linux":
        os.environ["ARCADE_HEADLESS"] = "1"
    try:
        with redirect_stdout(None), warnings.catch_warnings(action="ignore"):  # arcade 4 prints notes of its own
            import arcade

            arcade.Window(*size, "Shoal", resizable=True, antialiasing=False, vsync=visible, visible=visible)
    except Exception as error:  # pyglet fails in a different way for each missing library and driver
        if isinstance(error, ModuleNotFoundError) and error.name == "arcade":
            raise NoGraphicsError(_NEEDS_ARCADE) from error
        if type(error).__name__ == "NoSuchDisplayException":
            raise NoGraphicsError(_NEEDS_DESKTOP) from error
        remedy = _NEEDS_OPENGL.get(sys.platform, "install OpenGL 3.3")
        raise NoGraphicsError(f"{remedy} [{' '.join(repr(error).split())}]") from error


def _still(tank: Tank, size: Size) -> tuple[Image.Image, str | None]:
    """Return the best picture that can be had, and what a better one would need."""
    try:
        open_window(size, visible=False)
    except NoGraphicsError as error:
        return sketch(tank, size), error.remedy
    from shoal.fishtank.offscreen import Offscreen

    return Offscreen(tank, size).frame(), None


def _throughput(tank: Tank) -> str:
    began = time.perf_counter()
    steps = moved = 0
    while steps < _MEASURED_STEPS and time.perf_counter() - began < _MEASURED_SECONDS:
        tank.player.update(1 / 60)
        tank.world.step(1 / 60)
        steps, moved = steps + 1, moved + len(tank.world)
    seconds = time.perf_counter() - began
    return (
        f"{tank.scene.title}: {steps} frames of {moved // steps:,} fish "
        f"at {seconds / steps * 1e3:.3f} ms a frame, "
        f"{moved / seconds / 1e6:,.1f} million fish moved a second."
    )


def has_display() -> bool:
    """Whether there seems to be a screen for a window."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") and not os.environ.get("ARCADE_HEADLESS"))


def play(tank: Tank, size: Size) -> None:
    """Open the window. Where there can be none, report the simulation's speed and save a picture."""
    if not has_display():
        picture, lacking = _still(tank, size)
        remedy = _NEEDS_DESKTOP if lacking is None else f"{_NEEDS_DESKTOP}, and {lacking}"
    else:
        try:
            open_window(size, visible=True)
        except NoGraphicsError as error:
            picture, remedy = sketch(tank, size), error.remedy
        else:
            from shoal.fishtank.window import TankView

            view = TankView(tank)
            view.window.run(view)
            return
    print(_throughput(tank))
    path = unused_name()
    try:
        save_picture(picture, path)
        print(f"Saved a picture as {path}.")
    except OSError as error:
        print(f"Could not save a picture: {error}")
    print(f"For the window, {remedy}.")


def screenshot(tank: Tank, size: Size, path: Path) -> None:
    """Save a picture of the tank as it is now."""
    picture, lacking = _still(tank, size)
    save_picture(picture, path)
    print(f"Saved {path}." if lacking is None else f"Saved {path}, as a plain sketch. For light and shade, {lacking}.")


def record(tank: Tank, size: Size, path: Path, seconds: float) -> None:
    """Save the next `seconds` of the tank as a GIF.

    Raises:
        NoGraphicsError: There is no OpenGL or no arcade.
    """
    open_window(size, visible=False)
    from shoal.fishtank.offscreen import Offscreen

    record_frames(Offscreen(tank, size).frame, path, seconds)


def record_frames(frame: Callable[[float], Image.Image], path: Path, seconds: float) -> None:
    """Save a GIF of the pictures that `frame(dt)` gives."""
    steps = [0.0] + [1 / GIF_FPS] * (round(seconds * GIF_FPS) - 1)
    console = Console(stderr=True)
    frames = [frame(dt) for dt in track(steps, "Recording", console=console)]
    with console.status("Compressing"):
        save_gif(frames, path)
    print(f"Saved {path}: {len(frames)} frames, {path.stat().st_size / 1e6:.1f} MB.")
