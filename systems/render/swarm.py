"""Draws every entity of a world in one instanced call, straight from its columns."""

import ctypes
import math
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

import esper
import numpy as np

from shoal.ecs import World
from shoal.motions.values import checks
from shoal.motions.values.spelling import quoted
from shoal.systems.flips import FLIP_OF, flipped
from shoal.systems.render.atlas import MIP_LEVELS, pack
from shoal.systems.render.looks import Look, Picture
from shoal.systems.render.odometer import Column, Odometer
from shoal.systems.render.order import Rows, drawing_order, tagged_rows

if TYPE_CHECKING:
    from arcade.camera import Projector

_DEFAULTS = {
    **dict.fromkeys(["x", "y", "angle", "forward", "frame", "flash"], 0),
    **dict.fromkeys(["scale_x", "scale_y", "visible"], 1),
    **dict.fromkeys(["red", "green", "blue", "alpha"], 255),
}
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
_MOST_PHASE = 0.995  # short of 1 by more than float32 rounds when a look's index is added
_TIME_WRAP = 3600.0  # keeps the shader's float32 time exact to a quarter of a millisecond


def _is_same(rows: Rows | None, others: Rows | None) -> bool:
    return rows is others if rows is None or others is None else np.array_equal(rows, others)


class SwarmRenderer:
    """Draws a world's entities in the open arcade window, through whichever camera is in use.

    It reads position, angle, scale, flips, colour, alpha and visibility. It uses three more columns if the world
    has them: `frame` is added to the frame shown, `flash` brightens the entity, from 0 to 1, and within a layer a
    higher `z` is drawn over a lower.

    Args:
        world: The entities to draw.
        looks: A `Look` or a picture, or a list of them.
        column: The column with each entity's index in `looks`. All have the first if there is no such column.
        clock: The name of the clock that `Look.fps` runs on, instead of the world's time.
        pixelated: Enlarge pixels as squares.
        upright: Mirror side-on art when it would be upside down.
        tag: Draw only the entities that have this tag.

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
        upright: bool = False,
        tag: str | None = None,
    ) -> None:
        import arcade
        from arcade.gl import BufferDescription

        listed = looks if isinstance(looks, Sequence) and not isinstance(looks, str) else [looks]
        if not listed:
            raise ValueError("looks is empty; give at least one Look or picture")
        if not (tag is None or isinstance(tag, str)):
            raise TypeError(f"tag must be a string, not {quoted(tag)}")
        upright = checks.flag("upright", upright)
        self.world = world
        self.looks = tuple(look if isinstance(look, Look) else Look(look) for look in listed)
        self._clock = world if clock is None else world.clock(clock)
        self._look_column, self._tag = column, tag
        self._layer_of_look = np.unique([look.layer for look in self.looks], return_inverse=True)[1].astype(np.int16)
        self._odometer = Odometer()
        self._strides = any(look.stride < math.inf for look in self.looks)
        self._uploaded: dict[str, object] = {}
        self._arranged: object = None
        self._chosen: Rows | None = None
        """The rows that have the tag."""
        self._order: Rows | None = None
        """The rows that are drawn, in order; None for all of them, as they come."""
        self._rows = self._drawn = 0
        self._phases: Column = np.zeros(0, np.float32)
        """By row, the share of an animation by which it is out of step."""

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
        self._program["table"], self._program["upright"] = 1, upright
        self._buffers = {name: ctx.buffer(reserve=4, usage="stream") for name in [*_DEFAULTS, "travel", "look"]}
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
            self._drawn, self._arranged = 0, None
            return
        chosen = None if self._tag is None else tagged_rows(world, self._tag)
        arrangement = len(x), self._version(self._look_column), self._version("z")
        if arrangement != self._arranged or not _is_same(chosen, self._chosen):
            self._arrange(x, chosen)
            self._arranged, self._chosen = arrangement, chosen
        versions = {name: (self._version(name), name in FLIP_OF and self._version(FLIP_OF[name])) for name in _DEFAULTS}
        stale = [name for name, version in versions.items() if version != self._uploaded.get(name)]
        for name in stale:
            values = world.column(name) if world.has_column(name) else np.full(len(x), _DEFAULTS[name], np.float32)
            if name in FLIP_OF and world.has_column(FLIP_OF[name]):
                values = flipped(values, world.column(FLIP_OF[name]))
            self._write(name, values)
        if self._strides and ("x" in stale or "y" in stale):
            scale = world.column("scale_x") if world.has_column("scale_x") else None
            self._write("travel", self._odometer.measure(x, world.column("y"), scale))
        self._uploaded = dict(versions)

    def draw(self) -> None:
        """Draw every living, visible entity, or every one that has the tag."""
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
            self._geometry.render(self._program, vertices=4, instances=self._drawn)
        ctx.blend_func = blend_func

    def _version(self, name: str) -> int | None:
        return self.world.version(name) if self.world.has_column(name) else None

    def _checked_looks(self, x: Column, chosen: Rows | None) -> Column:
        """Each row's index in `looks`; 0 if it is not drawn."""
        name, looks = self._look_column, np.zeros(len(x), np.float32)
        if self.world.has_column(name):
            rows = slice(None) if chosen is None else chosen
            looks[rows] = np.where(np.isnan(x[rows]), 0, self.world.column(name)[rows])
            for look in looks.min(), looks.max():
                if not 0 <= look < len(self.looks):
                    raise ValueError(f"an entity has {name} = {look:g}; looks go from 0 to {len(self.looks) - 1}")
        return np.floor(looks, out=looks)

    def _arrange(self, x: Column, chosen: Rows | None) -> None:
        """Put the rows in drawing order and send their looks, after a change of rows, looks, z or the tag."""
        looks = self._checked_looks(x, chosen)
        layers = self._layer_of_look[looks.astype(np.intp)] if self._layer_of_look.any() else None
        order = drawing_order(chosen, layers, self.world.column("z") if self.world.has_column("z") else None)
        if len(x) != self._rows or not _is_same(order, self._order):
            self._rows, self._order, self._uploaded = len(x), order, {}
            for buffer in self._buffers.values():
                if buffer.size < x.nbytes:
                    buffer.orphan(size=2 * x.nbytes)
            self._write("travel", self._odometer.travel(len(x)))
        if len(self._phases) < len(x):
            self._phases = (np.arange(2 * len(x)) * _GOLDEN_RATIO % 1 * _MOST_PHASE).astype(np.float32)
        self._write("look", looks + self._phases[: len(x)])
        self._drawn = len(x if order is None else order)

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
