"""`Transform`: one entity's columns, as a component."""

from collections.abc import Iterable, Mapping
from itertools import compress
from operator import attrgetter, is_not
from typing import Any, Protocol, TypeVar, final

import numpy as np

from shoal.components import component
from shoal.components.component import Component, catch_up, checked_name
from shoal.ecs import embedding
from shoal.ecs.embedding import READ_ONE, WRITE_ONE, read_one, write_one
from shoal.ecs.group import Group
from shoal.ecs.labels import LABELS, labels_of
from shoal.ecs.specs import BUILT_IN
from shoal.ecs.storage import Ids
from shoal.kernels.storage.records import ANGLE, POSITION
from shoal.motions.values import checks
from shoal.motions.values.checks import BIGGEST, ColorLike, PointLike
from shoal.motions.values.columns import BOOLEANS, COMPOUND, PAIRS

Read = TypeVar("Read", covariant=True)
Written = TypeVar("Written", contravariant=True)
Color = tuple[float, float, float]
_WHITE, _ZERO = (255, 255, 255), (0, 0)
_KEYWORDS = {
    **{"angle": 0, "scale": 1, "scale_x": None, "scale_y": None, "alpha": 255, "color": _WHITE, "visible": True},
    **{"forward": 0, "velocity": _ZERO, "acceleration": _ZERO, "drag": 0, "radius": 0, "length": 0},
    **{"flip_x": False, "flip_y": False, "tags": (), "clock": None},
}
"""Each keyword's default."""
_PLACES, _DEFAULTS = tuple(enumerate(_KEYWORDS)), tuple(_KEYWORDS.values())
NO_VALUES: Mapping[str, Any] = {}


class _Attribute(Protocol[Read, Written]):
    """How a type checker sees a column."""

    def __get__(self, transform: Any, owner: type | None = None, /) -> Read: ...
    def __set__(self, transform: Any, value: Written, /) -> None: ...


def _column(name: str, doc: str, low: float = -BIGGEST) -> _Attribute[float, float]:
    """A property for a built-in column.

    Games use these for each entity in each frame, so between steps a bound one calls the kernel itself.
    """
    place = BUILT_IN[name].place
    always_exists = place >> 1 in (POSITION, ANGLE)

    def read(self: "Transform") -> float:
        if self._row and not self._world._events.stepping:
            with (storage := self._world._storage).lock:
                value: float = READ_ONE.call(storage.cursor, place, self._row)
            if value == value:  # NaN once it is removed
                return value
        return self._read(name)

    def write(self: "Transform", value: float) -> None:
        if type(value) is not float or not low <= value <= BIGGEST:
            value = checks.scalar(name, value, low)
        if always_exists and self._row and not self._world._events.stepping:
            with (storage := self._world._storage).lock:
                WRITE_ONE.call(storage.cursor, place, self._row, value)
        elif self._row:
            write_one(self._world, self._row, name, value)
        else:
            self._write(name, value)

    return property(read, write, doc=doc)


def _pair(name: str, doc: str) -> _Attribute[tuple[float, float], PointLike]:
    first, second = PAIRS[name]

    def write(self: "Transform", value: PointLike) -> None:
        x, y = (checks.scalar(name, part) for part in checks.point(name, value))
        setattr(self, first, x)
        setattr(self, second, y)

    return property(attrgetter(first, second), write, doc=doc)


def _flag(name: str, doc: str) -> _Attribute[bool, bool]:
    def write(self: "Transform", value: bool) -> None:
        self._write(name, float(checks.scalar(name, value) != 0))

    return property(lambda self: self._read(name) >= 0.5, write, doc=doc)


@final
class Transform(Component):
    """Where an entity is and how it looks. Under a `MotionSystem` it is a view of the entity's row.

    Until then, and once its entity is gone, it is a plain holder of its latest values.
    `columns` sets columns that the game has added; read and write those as `transform["name"]`.
    """

    __slots__ = ("_claim", "_values")
    __iter__ = None
    _values: Mapping[str, Any]
    """Its columns, "tags" and "clock" while it is not bound; those left out are at their defaults."""
    _claim: tuple[int, int] | None
    """A world's origin and a row that it takes if that is alive and free: the row it had, or one made for it."""

    x = _column("x", "Distance to the right.")
    y = _column("y", "Distance up.")
    angle = _column("angle", "Degrees clockwise from +x.")
    scale_x = _column("scale_x", "Horizontal scale.")
    scale_y = _column("scale_y", "Vertical scale.")
    alpha = _column("alpha", "Opacity, 0 to 255.")
    forward = _column("forward", "The direction in which the art points, in degrees.")
    vx = _column("vx", "Velocity to the right.")
    vy = _column("vy", "Velocity up.")
    ax = _column("ax", "Acceleration to the right.")
    ay = _column("ay", "Acceleration up.")
    drag = _column("drag", "How fast the velocity decays, per second.", 0.0)
    radius = _column("radius", "The thickness of the entity's shape, for `touching`.", 0.0)
    length = _column("length", "The length of that shape's segment, along where the art points.", 0.0)
    position = _pair("position", "x and y.")
    velocity = _pair("velocity", "vx and vy.")
    acceleration = _pair("acceleration", "ax and ay.")
    visible = _flag("visible", "Whether the entity is drawn.")
    flip_x = _flag("flip_x", "Whether the art is mirrored from left to right.")
    flip_y = _flag("flip_y", "Whether the art is mirrored from top to bottom.")

    def __init__(
        self,
        x: float = 0,
        y: float = 0,
        *,
        angle: float = 0,
        scale: float | PointLike = 1,
        scale_x: float | None = None,
        scale_y: float | None = None,
        alpha: float = 255,
        color: ColorLike = _WHITE,
        visible: bool = True,
        forward: float = 0,
        position: PointLike | None = None,
        velocity: PointLike = _ZERO,
        acceleration: PointLike = _ZERO,
        drag: float = 0,
        radius: float = 0,
        length: float = 0,
        flip_x: bool = False,
        flip_y: bool = False,
        tags: str | Iterable[str] = (),
        clock: str | None = None,
        columns: Mapping[str, Any] | None = None,
    ) -> None:
        self._row, self._claim = 0, None
        self._values = {"x": checks.scalar("x", x), "y": checks.scalar("y", y)}
        if position is not None:
            if x or y:
                raise ValueError("give position, or x and y, but not both")
            self.position = position
        given = (
            angle, scale, scale_x, scale_y, alpha, color, visible, forward,
            velocity, acceleration, drag, radius, length, flip_x, flip_y, tags, clock,
        )  # fmt: skip
        for place, name in compress(_PLACES, map(is_not, given, _DEFAULTS)):
            self._begin_with(name, given[place])
        if columns:
            for name, value in columns.items():
                self[name] = value

    def _begin_with(self, name: str, value: Any) -> None:
        if name in ("angle", "forward"):
            self._values = {**self._values, name: checks.scalar(name, value)}
        elif name == "tags":
            self._values = {**self._values, name: frozenset(checks.names(name, value))}
        elif name == "clock":
            self._values = {**self._values, name: checked_name("a clock", value)}
        else:
            setattr(self, name, value)

    @classmethod
    def _for_row(cls, origin: int, row: int) -> "Transform":
        """One for a row that exists already and holds its values."""
        transform = cls.__new__(cls)
        transform._row, transform._values, transform._claim = 0, NO_VALUES, (origin, row)
        return transform

    def _is_bound(self) -> bool:
        if not self._row:
            catch_up()
        elif (sync := self._sync()) is not None:
            sync.note_removals()
        return self._row != 0

    def _read(self, name: str) -> float:
        if self._is_bound():
            embedding.spec(self._world, name)
            value = read_one(self._world, self._row, name)
            if value == value or self._is_bound():  # a callback's read may be what finds it removed
                return value
        if name in self._values:
            return float(self._values[name])
        if name not in BUILT_IN:
            raise ValueError(f"this Transform is in no world, and has no value for the column {name!r}")
        return float(BUILT_IN[name].default)

    def _write(self, name: str, value: float) -> None:
        if self._row and self._is_bound():
            embedding.spec(self._world, name)
            write_one(self._world, self._row, name, value)
        else:
            spec = BUILT_IN.get(name)
            self._values = {**self._values, name: float(min(max(value, spec.low), spec.high)) if spec else value}

    def _all_values(self) -> dict[str, Any]:
        if not self._is_bound():
            return dict(self._values)
        return {name: values.item() for name, values in embedding.current_values(self._world, self.group.ids).items()}

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name) if name in (*COMPOUND, *BOOLEANS, *LABELS, "world_velocity") else self._read(name)

    def __setitem__(self, name: str, value: Any) -> None:
        if name in BUILT_IN.keys() - COMPOUND["color"] or name in (*COMPOUND, *LABELS, "world_velocity"):
            setattr(self, name, value)
        else:
            self._write(name, checks.scalar(name, value))

    def __getstate__(self) -> dict[str, Any]:
        return {"x": 0.0, "y": 0.0} | self._all_values()

    def __setstate__(self, values: dict[str, Any]) -> None:
        self._row, self._values, self._claim = 0, values, None

    def __repr__(self) -> str:
        shown = [f"{self.x:g}", f"{self.y:g}"]
        scales = ("scale",) if self.scale_x == self.scale_y else COMPOUND["scale"]
        for name in "angle", *scales, "alpha", "forward", "drag", "radius", "length":
            if self[name] != BUILT_IN.get(name, BUILT_IN["scale_x"]).default:
                shown.append(f"{name}={self[name]:g}")
        if self.color != _WHITE:
            shown.append("color=({:g}, {:g}, {:g})".format(*self.color))
        for name in "velocity", "acceleration":
            if self[name] != _ZERO:
                shown.append("{}=({:g}, {:g})".format(name, *self[name]))
        shown += [f"{name}={self[name]!r}" for name in (*BOOLEANS, "clock") if self[name] != _KEYWORDS[name]]
        if self.tags:
            shown.append(f"tags={sorted(self.tags)}")
        if added := {name: value for name, value in self._all_values().items() if name not in (*BUILT_IN, *LABELS)}:
            shown.append(f"columns={added}")
        return f"Transform({', '.join(shown)})"

    @property
    def scale(self) -> float:
        """Reads `scale_x`, and writes both scales, from a number or a pair."""
        return self.scale_x

    @scale.setter
    def scale(self, value: float | PointLike) -> None:
        self.scale_x, self.scale_y = (checks.scalar("scale", part) for part in checks.axes("scale", value))

    @property
    def color(self) -> Color:
        """The tint: red, green and blue, each 0 to 255. A fourth value is ignored; that is `alpha`."""
        return self._read("red"), self._read("green"), self._read("blue")

    @color.setter
    def color(self, value: ColorLike) -> None:
        channels = [checks.scalar("color", channel) for channel in checks.color("color", value, -BIGGEST, BIGGEST)]
        for name, channel in zip(COMPOUND["color"], channels, strict=True):
            self._write(name, channel)

    @property
    def world_velocity(self) -> tuple[float, float]:
        """How fast the entity is moving: its paths, free motion and leaders together."""
        return tuple(self.group.world_velocity[0].tolist()) if self._is_bound() else self.velocity

    def _label(self, name: str) -> Any:
        if self._is_bound():
            return labels_of(self.group).get(name, [LABELS[name]])[0]
        return self._values.get(name, LABELS[name])

    @property
    def tags(self) -> frozenset[str]:
        """The entity's tags. Change them with `tag` and `untag`."""
        return self._label("tags")  # type: ignore[no-any-return]

    @property
    def clock(self) -> str | None:
        """The name of the clock of its free motion, which is also the default for its motions."""
        return self._label("clock")  # type: ignore[no-any-return]

    def tag(self, name: str | Iterable[str]) -> None:
        """Give the entity a tag or several, by which `World.tagged` and reactive motions find it."""
        if self._is_bound():
            self.group.tag(name)
        else:
            self._values = {**self._values, "tags": self.tags.union(checks.names("a tag", name))}

    def untag(self, name: str | Iterable[str]) -> None:
        """Take a tag or several from the entity, if it has them."""
        if self._is_bound():
            self.group.untag(name)
        else:
            self._values = {**self._values, "tags": self.tags.difference(checks.names("a tag", name))}

    def _as_target(self) -> tuple[int, Ids]:
        """Its row; the row that it had, once its entity is gone; or one that is kept for it until the next frame."""
        if self._is_bound():
            return self.group._as_target()
        if self._claim is None:
            if (sync := component.find_sync()) is None:
                raise LookupError("a Transform can be a target only once its esper world has a MotionSystem")
            self._claim = sync.map.reserve(self)
        return self._claim[0], np.array([self._claim[1]])

    @property
    def group(self) -> Group:
        """The entity as a group of one, for `follow`, `predict` and the like.

        Raises LookupError if the transform is not on a living entity under a `MotionSystem`.
        """
        if not self._is_bound():
            raise LookupError("this Transform is not on a living entity of a world with a MotionSystem")
        return self._world.group([self._row])
