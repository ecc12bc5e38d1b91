"""`shoal tank`. The tank's modules are imported when it runs, so that other commands start quickly."""

import math
import re
from pathlib import Path
from typing import Annotated

import typer

from shoal.fishtank import MOST_FISH

_SIDES = range(16, 8193)
_MOST_RECORDED_PIXELS = 400_000_000


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})\s*[x\u00d7]\s*(\d{1,9})", text.strip().lower())
    if not match or any(int(side) not in _SIDES for side in match.groups()):
        raise typer.BadParameter(
            f"give WIDTHxHEIGHT, such as 1280x720, each from {_SIDES[0]} to {_SIDES[-1]}", param_hint="--size"
        )
    return int(match[1]), int(match[2])


def _finite(seconds: float) -> float:
    if not math.isfinite(seconds):
        raise typer.BadParameter(f"{seconds} is not a number of seconds")
    return seconds


def _check_output(path: Path | None, option: str, *suffixes: str) -> None:
    if path and path.suffix.lower() not in suffixes:
        raise typer.BadParameter(f"the name must end in {' or '.join(suffixes)}", param_hint=option)
    if path and not path.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {path.parent}", param_hint=option)


def tank(
    scene: Annotated[
        str,
        typer.Argument(help="reef, gallery, stress, flock, the game fishing, or a scene file, reloaded when saved."),
    ] = "reef",
    fish: Annotated[
        int | None, typer.Option(min=1, max=MOST_FISH, metavar="N", help="About how many fish to have.")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, metavar="S", help="Seed for the random values, in place of the scene's."),
    ] = None,
    at: Annotated[
        float, typer.Option(min=0, max=1e7, callback=_finite, metavar="SECONDS", help="Begin at this time.")
    ] = 0.0,
    screenshot: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Save a PNG or JPEG picture and exit. Needs no display."),
    ] = None,
    record: Annotated[Path | None, typer.Option(dir_okay=False, help="Save a GIF and exit. Needs no display.")] = None,
    seconds: Annotated[
        float, typer.Option(min=0.04, callback=_finite, metavar="SECONDS", help="Length of the recording.")
    ] = 5.0,
    size: Annotated[
        str | None,
        typer.Option(metavar="WxH", help="Size in pixels.", show_default="1280x720; 640x360 for a GIF"),
    ] = None,
) -> None:
    """Watch fish swim. Click to cast a net, and press H for the keys.

    With no display, this reports the simulation's speed and saves a picture.
    """
    from shoal.fishtank import launch
    from shoal.fishtank.catalog import SceneFile
    from shoal.fishtank.pictures import GIF_FPS
    from shoal.fishtank.tank import Tank

    pixels = _size(size or ("640x360" if record else "1280x720"))
    _check_output(screenshot, "--screenshot", ".png", ".jpg", ".jpeg")
    _check_output(record, "--record", ".gif")
    if screenshot and record:
        raise typer.BadParameter("give --screenshot or --record, not both")
    longest = _MOST_RECORDED_PIXELS // (math.prod(pixels) * GIF_FPS)
    if record and seconds > longest:
        raise typer.BadParameter(f"at this size a recording is at most {longest} s", param_hint="--seconds")

    if scene == "fishing":
        from shoal.fishtank.fishing.launch import run

        return run(fish, seed, at, pixels, screenshot, record, seconds)
    playing = Tank(SceneFile(scene), fish, seed, at)
    if screenshot:
        launch.screenshot(playing, pixels, screenshot)
    elif record:
        launch.record(playing, pixels, record, seconds)
    else:
        launch.play(playing, pixels)
