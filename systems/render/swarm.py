"""Draws every entity of a world in one instanced call, straight from its columns."""

import ctypes
import math
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

import esper
import numpy as np
from numpy.typing import NDArray

from shoal.ecs import World
from shoal.systems.render.atlas import MIP_LEVELS, pack
from shoal.systems.render.looks import Look, Picture
from shoal.systems.render.odometer import Column, Odometer

if TYPE_CHECKING:
    from arcade.camera import Projector

_DEFAULTS = {
    **dict.fromkeys(["x", "y", "angle", "look", "frame", "flash"], 0),
    **dict.fromkeys(["scale_x", "scale_y", "visible"], 1),
    **dict.fromkeys(["red", "green", "blue", "alpha"], 255),
}
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
_TIME_WRAP = 3600.0  # keeps the shader's float32 time exact to a quarter of a millisecond


class SwarmRenderer:
    """Draws a world's entities in the open arcade window, through whichever camera is in use.

    It reads position, angle, scale, colour, alpha and visibility. If the world has a column `frame`, that is
    added to the frame shown; if it has a column `flash`, that brightens the entity, from 0 to 1.

    Args:
        world: The entities to draw.
        looks: A `Look` or a picture, or a list of them.
        column: The column with each entity's index in `looks`. All have the first if there is no such column.
        clock: The name of the clock that `Look.fps` runs on, instead of the world's time.
        pixelated: Enlarge pixels as squares.

    Raises:
        ValueError: There are no looks, or they do not fit in one texture.
    """

    def __init__(
        self,
        world: World,
        looks: "Look | Picture | Sequence[Look | Picture]",
        *,
        column: str = "look",
        clock: str | None = None,
        pixelated: bool = False,
    ) -> None:
        import arcade
        from arcade.gl import BufferDescription

        listed = looks if isinstance(looks, Sequence) and not isinstance(looks, str) else [looks]
        if not listed:
            raise ValueError("looks is empty; give at least one Look or picture")
        self.world = world
        self.looks = tuple(look if isinstance(look, Look) else Look(look) for look in listed)
        self._clock = world if clock is None else world.clock(clock)
        self._sources = {name: name for name in _DEFAULTS} | {"look": column}
        self._layer_of_look = np.unique([look.layer for look in self.looks], return_inverse=True)[1].astype(np.int16)
        self._odometer = Odometer()
        self._strides = any(look.stride < math.inf for look in self.looks)
        self._uploaded: dict[str, int | None] = {}
        self._rows = 0
        self._order: NDArray[np.intp] | None = None

        ctx = self._ctx = arcade.get_window().ctx
        image, table = pack(self.looks, ctx.info.MAX_TEXTURE_SIZE)
        self._atlas = ctx.texture(image.size, data=image.tobytes(), wrap_x=ctx.CLAMP_TO_EDGE, wrap_y=ctx.CLAMP_TO_EDGE)
        self._atlas.build_mipmaps(max_level=MIP_LEVELS)
        self._atlas.filter = ctx.LINEAR_MIPMAP_NEAREST, ctx.NEAREST if pixelated else ctx.LINEAR
        self._table = ctx.texture((4, len(table)), dtype="f4", data=table.tobytes(), filter=(ctx.NEAREST,) * 2)
        shaders = files(__package__)
        self._program = ctx.program(
            vertex_shader=shaders.joinpath("swarm_vertex.glsl").read_text(encoding="utf-8"),
            fragment_shader=shaders.joinpath("swarm_fragment.glsl").read_text(encoding="utf-8"),
        )
        self._program["table"] = 1
        self._buffers = {name: ctx.buffer(reserve=4, usage="stream") for name in [*_DEFAULTS, "travel", "offset"]}
        self._geometry = ctx.geometry(
            [BufferDescription(buffer, "f", [f"in_{name}"], instanced=True) for name, buffer in self._buffers.items()],
            mode=ctx.TRIANGLE_STRIP,
        )

    def upload(self) -> None:
        """Send the columns that have changed to OpenGL. `draw` does this itself.

        Raises:
            ValueError: An entity's look is not an index in `looks`.
        """
        world = self.world
        x = world.column("x")
        if not len(x):
            self._rows = 0
            return
        versions = {
            name: world.version(source) if world.has_column(source) else None for name, source in self._sources.items()
        }
        if len(x) != self._rows or versions["look"] != self._uploaded["look"]:
            self._arrange(x)
        stale = [name for name, version in versions.items() if version != self._uploaded.get(name, -1)]
        for name in stale:
            if versions[name] is None:
                self._write(name, np.full(len(x), _DEFAULTS[name], np.float32))
            else:
                self._write(name, world.column(self._sources[name]))
        if self._strides and ("x" in stale or "y" in stale):
            scale = None if versions["scale_x"] is None else world.column("scale_x")
            self._write("travel", self._odometer.measure(x, world.column("y"), scale))
        self._uploaded = versions

    def draw(self) -> None:
        """Draw every living, visible entity."""
        self.upload()
        ctx = self._ctx
        self._program["time"] = self._clock.time % _TIME_WRAP
        # arcade gives a window's viewport in points, and any other framebuffer's in pixels.
        ratio = ctx.window.get_pixel_ratio() if ctx.active_framebuffer.is_default else 1
        self._program["viewport"] = [side * ratio for side in ctx.viewport[2:]]
        self._table.use(1)
        self._atlas.use(0)
        blend_func, ctx.blend_func = ctx.blend_func, (ctx.ONE, ctx.ONE_MINUS_SRC_ALPHA)
        with ctx.enabled(ctx.BLEND):
            self._geometry.render(self._program, vertices=4, instances=self._rows)
        ctx.blend_func = blend_func

    def _arrange(self, x: Column) -> None:
        """Check the looks and put the rows in drawing order, after rows or their looks have changed."""
        order = None
        name = self._sources["look"]
        if self.world.has_column(name):
            looks = np.where(np.isnan(x), 0, self.world.column(name))
            for look in looks.min(), looks.max():
                if not 0 <= look < len(self.looks):
                    raise ValueError(f"an entity has {name} = {look:g}; looks go from 0 to {len(self.looks) - 1}")
            if self._layer_of_look.any():
                order = np.argsort(self._layer_of_look[looks.astype(np.intp)], kind="stable")
        if order is None and self._order is None and len(x) == self._rows:
            return
        self._rows, self._order, self._uploaded = len(x), order, {}
        for buffer in self._buffers.values():
            if buffer.size < x.nbytes:
                buffer.orphan(size=2 * x.nbytes)
        offset = np.arange(len(x)) * _GOLDEN_RATIO
        self._write("offset", (offset - np.floor(offset)).astype(np.float32))
        self._write("travel", self._odometer.travel(len(x)))

    def _write(self, name: str, column: Column) -> None:
        column = np.ascontiguousarray(column) if self._order is None else column.take(self._order)
        # arcade takes only writable memory, so it gets an alias of the read-only column, not a copy.
        self._buffers[name].write((ctypes.c_byte * column.nbytes).from_address(column.ctypes.data))


class SwarmSystem(esper.Processor):
    """An esper processor that draws with `renderer`, through `camera` if one is given."""

    def __init__(self, renderer: SwarmRenderer, camera: "Projector | None" = None) -> None:
        self.renderer = renderer
        self.camera = camera

    def process(self, *args: object, **kwargs: object) -> None:
        """Draw the swarm. The arguments of `esper.process` are ignored."""
        if self.camera is None:
            self.renderer.draw()
        else:
            with self.camera.activate():
                self.renderer.draw()
