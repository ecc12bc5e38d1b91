"""Draws a tank, in a window or off screen."""

import time

import arcade
import esper
from arcade.gl import Framebuffer

from shoal import Look, SwarmRenderer, SwarmSystem
from shoal.fishtank.art.species import Species
from shoal.fishtank.overlay import Overlay
from shoal.fishtank.tank import Tank, install
from shoal.fishtank.water import Water

FONT = "Liberation Sans"


def look_of(art: Species) -> Look:
    """Return the look of a species. Its tail beats with its speed, and gently when it rests."""
    resting_fps = art.steps * 10 / art.length
    stride = art.stride * art.length
    return Look(art.frames, scale=1 / art.detail, fps=resting_fps, stride=stride, layer=art.layer)


class Painter:
    """Installs the processors that draw a tank, so that `esper.process(dt)` is a whole frame.

    Args:
        tank: The tank to show first.
        target: Where to draw, if not in the window.
    """

    def __init__(self, tank: Tank, target: Framebuffer | None = None) -> None:
        arcade.resources.load_liberation_fonts()
        self.camera = arcade.Camera2D(render_target=target)
        self.screen = arcade.Camera2D(render_target=target)
        """The camera whose units are pixels."""
        self.water = Water()
        self.overlay = Overlay()
        self.flipped = False
        self.frost = 0.0
        self.began_drawing = 0.0
        """The `time.perf_counter` at which the last frame's simulation ended."""
        self._size = (target or arcade.get_window()).size
        self.show(tank)

    def show(self, tank: Tank) -> None:
        """Draw `tank` from now on."""
        self.tank = tank
        self.paths = tank.look.paths
        looks = [look_of(art) for art in tank.look.art]
        self.fish = SwarmRenderer(tank.world, looks, column="species", clock=tank.player.clock)
        install(WaterSystem(self), SwarmSystem(self.fish), OverlaySystem(self), priority=100)
        self.fit(*self._size)

    def fit(self, width: int, height: int) -> None:
        """Fill an area of this size with the stage.

        The stage is cropped, so that fish still come and go out of sight, unless it has labels to be read.
        """
        self._size = width, height
        scene, area = self.tank.scene, arcade.LBWH(0, 0, width, height)
        for camera in self.camera, self.screen:
            camera.update_values(area, position=True)
        self.camera.position = scene.size[0] / 2, scene.size[1] / 2
        self.camera.zoom = (min if scene.labels else max)(width / scene.size[0], height / scene.size[1])
        self.camera.angle = 180 * self.flipped
        self.labels = [
            arcade.Text(
                label.text,
                round(self.camera.project(label.at).x),
                round(self.camera.project(label.at).y),
                font_name=FONT,
                font_size=max(label.size * self.camera.zoom, 1),
                anchor_x="center",
                anchor_y="center",
            )
            for label in scene.labels
        ]

    def flip(self) -> None:
        """Move to the opposite seat."""
        self.flipped = not self.flipped
        self.fit(*self._size)


class WaterSystem(esper.Processor):
    """Begins a frame with the water."""

    def __init__(self, painter: Painter) -> None:
        self.painter = painter

    def process(self, *args: object, **kwargs: object) -> None:
        """Draw the water, and leave the painter's camera in use."""
        painter = self.painter
        painter.began_drawing = time.perf_counter()
        painter.camera.use()
        tank = painter.tank
        painter.water.draw(painter.fish, tank.scene.size, tank.player.time, tank.look.dusk, painter.frost)


class OverlaySystem(esper.Processor):
    """Ends a frame with nets, paths and labels."""

    def __init__(self, painter: Painter) -> None:
        self.painter = painter

    def process(self, *args: object, **kwargs: object) -> None:
        """Draw the overlay, and leave the camera whose units are pixels in use."""
        painter = self.painter
        painter.overlay.trace(painter.tank.player if painter.paths else None)
        painter.overlay.renderer.draw()
        painter.screen.use()
        for label in painter.labels:
            label.draw()
