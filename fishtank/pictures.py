"""Pictures of the tank that need no OpenGL: naming them, a plain still, and GIF files."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from shoal.fishtank.art.seabed import seabed
from shoal.fishtank.tank import Tank
from shoal.scenes.pictures import save_picture

GIF_FPS = 25

_MOST_SKETCHED = 50_000
_UNSEEN_CHANGE = 13


def unused_name() -> Path:
    """Return the name of a PNG file that is not yet in the current folder."""
    return next(path for number in count(1) if not (path := Path(f"shoal-{number}.png")).exists())


def sketch(tank: Tank, size: tuple[int, int]) -> Image.Image:
    """Return the fish over the sea floor, without light, tints or fades. A crowd is thinned."""
    picture = ImageOps.fit(seabed().convert("RGB"), size)
    stage_width, stage_height = tank.scene.size
    zoom = max(size[0] / stage_width, size[1] / stage_height)
    fish = tank.world.everyone
    fish = fish[fish.visible & (fish.alpha > 0)][:: len(fish) // _MOST_SKETCHED + 1]
    x, y = size[0] / 2 + (fish.x - stage_width / 2) * zoom, size[1] / 2 - (fish.y - stage_height / 2) * zoom
    arts = [tank.look.art[int(index)] for index in fish.species]
    members = zip(arts, x, y, fish.angle, abs(fish.scale) * zoom, strict=True)
    for art, at_x, at_y, angle, scale in sorted(members, key=lambda member: member[0].layer):
        frame = art.frames[0]
        shown = np.ceil(np.array(frame.size) * scale / art.detail).clip(1, 2 * max(size)).astype(int)
        frame = frame.resize(shown.tolist()).rotate(-angle, Image.Resampling.BILINEAR, expand=True)
        if abs(at_x) + abs(at_y) < 1e6:
            picture.paste(frame, (round(at_x - frame.width / 2), round(at_y - frame.height / 2)), frame)
    return picture


def _steadied(frames: Iterable[Image.Image], palette: Image.Image) -> Iterator[Image.Image]:
    """Yield frames in `palette`, with each pixel kept as it was until it has changed visibly.

    A GIF stores only the pixels that change, and in moving water that would be all of them.
    """
    shown = None
    for frame in frames:
        pixels = np.asarray(frame, np.int16)
        if shown is not None:
            pixels = np.where(abs(pixels - shown).max(axis=2, keepdims=True) > _UNSEEN_CHANGE, pixels, shown)
        shown = pixels
        yield Image.fromarray(pixels.astype(np.uint8)).quantize(palette=palette, dither=Image.Dither.NONE)


def save_gif(frames: list[Image.Image], path: Path) -> None:
    """Save `frames` as a looping GIF."""
    samples = np.concatenate([np.asarray(frame)[::2, ::2] for frame in frames[:: len(frames) // 6 + 1]])
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = _steadied(frames, palette)
    save_picture(first, path, save_all=True, append_images=rest, duration=1000 // GIF_FPS, loop=0)
