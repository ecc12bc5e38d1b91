"""Draws the tank into pictures instead of a window."""

import arcade
import esper
from arcade.gl import Framebuffer
from PIL import Image

from shoal.fishtank.painter import Painter
from shoal.fishtank.tank import Tank


def picture_of(target: Framebuffer) -> Image.Image:
    """Return what has been drawn in a framebuffer."""
    return Image.frombytes("RGB", target.size, target.read(components=4), "raw", "RGBX", 0, -1)


class Offscreen:
    """Takes pictures of `tank` with the OpenGL context of the open window, which may be hidden."""

    def __init__(self, tank: Tank, size: tuple[int, int]) -> None:
        ctx = arcade.get_window().ctx
        self._target = ctx.framebuffer(color_attachments=[ctx.texture(size)])
        self.painter = Painter(tank, self._target)

    def frame(self, dt: float = 0.0) -> Image.Image:
        """Advance the tank by `dt` seconds and return its picture."""
        esper.process(dt)
        return picture_of(self._target)
