"""Draws the water: the sea floor, the light on it, and the shadows of the fish.

They are drawn small and then enlarged. That puts the floor out of focus behind the fish, and costs a
software rasteriser a fraction of the time.
"""

from pathlib import Path

import arcade
from arcade.gl import Framebuffer, Program, geometry
from pyglet.math import Vec3

from shoal import SwarmRenderer
from shoal.fishtank.art.seabed import caustics, seabed

_PERIOD = 600.0
_SHADOW_OFFSET = Vec3(16, -26, 0)
_MOST_SHADOWS = 20_000


class Water:
    """The backdrop of every scene."""

    def __init__(self) -> None:
        ctx = self._ctx = arcade.get_window().ctx
        floor, light = seabed(), caustics()
        mirrored = ctx.MIRRORED_REPEAT
        self._seabed = ctx.texture(floor.size, data=floor.tobytes(), wrap_x=mirrored, wrap_y=mirrored)
        self._caustics = ctx.texture(light.size, components=1, data=light.tobytes())
        self._quad = geometry.quad_2d_fs()
        self._paint, self._enlarge = self._program("water"), self._program("enlarge")
        self._paint["caustics"], self._paint["shadows"] = 1, 2
        self._layers: dict[str, Framebuffer] = {}

    def draw(self, fish: SwarmRenderer, stage: tuple[float, float], time: float, dusk: float, frost: float) -> None:
        """Draw the water at `time`, darkened by `dusk` and iced by `frost`, each 0 to 1."""
        ctx = self._ctx
        shadows, water = self._layer("shadows", 200), self._layer("water", 640)
        with shadows.activate():
            shadows.clear()
            if len(fish.world) <= _MOST_SHADOWS:
                view = ctx.view_matrix
                ctx.view_matrix = view.translate(_SHADOW_OFFSET)
                fish.draw()
                ctx.view_matrix = view
        self._paint["stage"], self._paint["dusk"] = stage, dusk
        self._paint["turns"], self._paint["frost"] = time / _PERIOD % 1, frost
        with ctx.enabled_only():
            with water.activate():
                for unit, texture in enumerate([self._seabed, self._caustics, shadows.color_attachments[0]]):
                    texture.use(unit)
                self._quad.render(self._paint)
            water.color_attachments[0].use(0)
            self._quad.render(self._enlarge)

    def _program(self, name: str) -> Program:
        folder = Path(__file__).parent
        return self._ctx.load_program(
            vertex_shader=folder / "water_vertex.glsl", fragment_shader=folder / f"{name}_fragment.glsl"
        )

    def _layer(self, name: str, longest_side: int) -> Framebuffer:
        """Return a framebuffer with the viewport's shape."""
        ctx = self._ctx
        width, height = (max(side * longest_side // max(ctx.viewport[2:]), 1) for side in ctx.viewport[2:])
        if name not in self._layers or self._layers[name].size != (width, height):
            texture = ctx.texture((width, height), wrap_x=ctx.CLAMP_TO_EDGE, wrap_y=ctx.CLAMP_TO_EDGE)
            self._layers[name] = ctx.framebuffer(color_attachments=[texture])
        return self._layers[name]
