"""Draws the tank into pictures instead of a window."""

import arcade
import esper
from PIL import Image

from shoal.fishtank.painter import Painter
from shoal.fishtank.tank import Tank


class Offscreen:
    """Takes pictures of `tank` with the OpenGL context of the open window, which may be hidden."""

    def __init__(self, tank: Tank, size: tuple[int, int]) -> None:
        ctx = arcade.get_window().ctx
        self._target = ctx.framebuffer(color_attachments=[ctx.texture(size)])
        self.painter = Painter(tank, self._target)

    def frame(self, dt: float = 0.0) -> Image.Image:
        """Advance the tank by `dt` seconds and return its picture."""
        esper.process(dt)
        pixels = self._target.read(components=4)
        return Image.frombytes("RGB", self._target.size, pixels, "raw", "RGBX", 0, -1)
