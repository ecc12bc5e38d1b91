"""`Transform`: one entity's columns, as a component."""

from collections.abc import Mapping
from typing import Any, Protocol, final

import numpy as np

from shoal.components.part import Part, call_hosts
from shoal.ecs.group import Group
from shoal.ecs.storage import BUILT_IN, COMPOUND
from shoal.kernels import access
from shoal.kernels.jit.compiler import compiled_of
from shoal.motions.values import checks
from shoal.motions.values.checks import BIGGEST
from shoal.motions.values.spelling import quoted

Color = tuple[float, float, float]
_WHITE = (255, 255, 255)
_PLAIN = float, int, bool
_DIRECT = frozenset({np.float64, np.float32, np.int64, np.int32})
"""Besides float, the types that the kernel can check for itself."""
_HIGHEST = {name: float(spec.high) for name, spec in BUILT_IN.items() if spec.low == 0}
"""The top of each column that is clamped."""
_DEFAULTS: Mapping[str, float] = {}
_read_one, _write_one = compiled_of(access.read_one), compiled_of(access.write_one)
_try_writing = compiled_of(access.try_writing)


def _checked(name: str, value: Any) -> float:
    if type(value) not in _PLAIN or not abs(value) <= BIGGEST:
        value = checks.scalar(name, value)
    return min(max(0.0, float(value)), _HIGHEST[name]) if name in _HIGHEST else float(value)


def _channels(color: Any) -> dict[str, float]:
    values = checks.floats("color", color, "(red, green, blue)")
    if values.shape not in ((3,), (4,)):
        raise ValueError(f"color must be (red, green, blue), not {quoted(color)}")
    return {name: _checked(name, value) for name, value in zip(COMPOUND["color"], values.tolist(), strict=False)}


class _Number(Protocol):
    """How a type checker sees a column."""

    def __get__(self, transform: Any, owner: type | None = None, /) -> float: ...
    def __set__(self, transform: Any, value: float, /) -> None: ...


def _column(name: str, doc: str) -> _Number:
    """A property for a built-in column. x, y and angle always have arrays, so they are written directly."""
    place = BUILT_IN[name].place

    def read(self: "Transform") -> float:
        host = self._host
        if host is not None and not host.events.stepping:
            value: float = _read_one.call(host.cursor, place, self._id)
            if value == value:
                return value
        return self._read(name)

    def write(self: "Transform", value: float) -> None:
        self._write(name, _checked(name, value))

    def write_directly(self: "Transform", value: float) -> None:
        host = self._host
        if not (
            (type(value) is float or type(value) in _DIRECT or (type(value) is int and abs(value) <= BIGGEST))
            and host is not None
            and not host.events.stepping
            and _try_writing.call(host.cursor, place, self._id, value)
        ):
            write(self, value)

    return property(read, write_directly if name in ("x", "y", "angle") else write, doc=doc)


@final
class Transform(Part):
    """Where an entity is and how it looks. Under a `MotionSystem` it is a view of the entity's row.

    Until then, and once its entity is gone, it is a plain holder of its latest values.
    `columns` sets columns that the game has added; read and write those as `transform["name"]`.
    """

    __slots__ = ("_others", "_past", "_x", "_y")
    __iter__ = None
    _x: float
    _y: float
    _others: Mapping[str, float]
    """With `_x` and `_y`, the columns that count while it has no row; those left out are at their defaults."""
    _past: tuple[int, int] | None
    """The world and id that it last had, by which it finds its row again after a `restore`."""

    x = _column("x", "Distance to the right.")
    y = _column("y", "Distance up.")
    angle = _column("angle", "Degrees clockwise from +x.")
    scale_x = _column("scale_x", "Horizontal scale.")
    scale_y = _column("scale_y", "Vertical scale.")
    alpha = _column("alpha", "Opacity, 0 to 255.")
    forward = _column("forward", "The direction in which the art points, in degrees.")

    def __init__(
        self,
        x: float = 0,
        y: float = 0,
        *,
        angle: float = 0,
        scale: float = 1,
        scale_x: float | None = None,
        scale_y: float | None = None,
        alpha: float = 255,
        color: tuple[float, ...] = _WHITE,
        visible: bool = True,
        forward: float = 0,
        columns: Mapping[str, float] | None = None,
    ) -> None:
        self._x = float(x) if type(x) in _PLAIN and abs(x) <= BIGGEST else _checked("x", x)
        self._y = float(y) if type(y) in _PLAIN and abs(y) <= BIGGEST else _checked("y", y)
        values = {}
        if type(angle) is not int or angle:
            values["angle"] = _checked("angle", angle)
        if type(alpha) is not int or alpha != 255:
            values["alpha"] = _checked("alpha", alpha)
        if type(forward) is not int or forward:
            values["forward"] = _checked("forward", forward)
        if type(scale) is not int or scale != 1:
            values["scale_x"] = values["scale_y"] = _checked("scale", scale)
        if scale_x is not None:
            values["scale_x"] = _checked("scale_x", scale_x)
        if scale_y is not None:
            values["scale_y"] = _checked("scale_y", scale_y)
        if color is not _WHITE:
            values |= _channels(color)
        if visible is not True:
            values["visible"] = float(checks.scalar("visible", visible) != 0)
        self._others, self._past = values or _DEFAULTS, None
        Part.__init__(self)
        if columns:
            for name, value in columns.items():
                self[name] = value

    @classmethod
    def _blank(cls) -> "Transform":
        """One that is about to be given a row, which holds its values."""
        transform = cls.__new__(cls)
        transform._host = transform._cohort = transform._past = None
        transform._x, transform._y, transform._others, transform._id = 0.0, 0.0, _DEFAULTS, 0
        return transform

    def _held(self) -> dict[str, float]:
        return {"x": self._x, "y": self._y, **self._others}

    def _hold(self, values: dict[str, float]) -> None:
        self._x, self._y, self._others = values.pop("x"), values.pop("y"), values

    def _has_row(self) -> bool:
        if self._cohort is not None:
            call_hosts()
        if self._host is not None and self._host.events.stepping:
            self._host.note_removals()
        return self._id != 0

    def _row(self) -> Group:
        return Group(self._host.world, np.array([self._id]))

    def _read(self, name: str) -> float:
        if self._has_row():
            return float(self._row()._read(name)[0])
        if name in (values := self._held()):
            return values[name]
        if name not in BUILT_IN:
            raise ValueError(f"this Transform is in no world, and has no value for the column {name!r}")
        return float(BUILT_IN[name].default)

    def _write(self, name: str, value: float) -> None:
        if self._host is None or not self._has_row():
            self._hold(self._held() | {name: value})
        elif name in BUILT_IN and self._host.world.has_column(name) and not self._host.events.stepping:
            _write_one.call(self._host.cursor, BUILT_IN[name].place, self._id, value)
        else:
            self._row()._write(name, value)

    def _all_values(self) -> dict[str, float]:
        if not self._has_row():
            return self._held()
        world = self._host.world
        return {name: self._read(name) for name in world._storage.specs if world.has_column(name)}

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name) if name in (*COMPOUND, "visible") else self._read(name)

    def __setitem__(self, name: str, value: Any) -> None:
        if name in (*COMPOUND, "visible"):
            setattr(self, name, value)
        else:
            self._write(name, _checked(name, value))

    def __getstate__(self) -> dict[str, float]:
        return self._all_values()

    def __setstate__(self, values: dict[str, float]) -> None:
        Transform.__init__(self)
        self._hold(dict(values))

    def __repr__(self) -> str:
        shown = [f"{self.x:g}", f"{self.y:g}"]
        scales = ("scale",) if self.scale_x == self.scale_y else COMPOUND["scale"]
        for name in "angle", *scales, "alpha", "forward":
            if self[name] != BUILT_IN.get(name, BUILT_IN["scale_x"]).default:
                shown.append(f"{name}={self[name]:g}")
        if self.color != _WHITE:
            shown.append("color=({:g}, {:g}, {:g})".format(*self.color))
        if not self.visible:
            shown.append("visible=False")
        if added := {name: value for name, value in self._all_values().items() if name not in BUILT_IN}:
            shown.append(f"columns={added}")
        return f"Transform({', '.join(shown)})"

    @property
    def position(self) -> tuple[float, float]:
        """x and y."""
        return self.x, self.y

    @position.setter
    def position(self, value: tuple[float, float]) -> None:
        x, y = checks.point("position", value)
        self.x, self.y = _checked("position", x), _checked("position", y)

    @property
    def scale(self) -> float:
        """Reads `scale_x`, and writes both scales."""
        return self.scale_x

    @scale.setter
    def scale(self, value: float) -> None:
        self.scale_x = self.scale_y = _checked("scale", value)

    @property
    def color(self) -> Color:
        """The tint: red, green and blue, each 0 to 255. A fourth value is ignored; that is `alpha`."""
        return self._read("red"), self._read("green"), self._read("blue")

    @color.setter
    def color(self, value: tuple[float, ...]) -> None:
        for name, channel in _channels(value).items():
            self._write(name, channel)

    @property
    def visible(self) -> bool:
        """Whether the entity is drawn."""
        return self._read("visible") >= 0.5

    @visible.setter
    def visible(self, value: bool) -> None:
        self._write("visible", float(checks.scalar("visible", value) != 0))

    @property
    def group(self) -> Group:
        """The entity as a group of one, for `follow`, `predict` and the like.

        Raises LookupError if the transform is not on a living entity under a `MotionSystem`.
        """
        if not self._has_row():
            raise LookupError("this Transform is not on a living entity of a world with a MotionSystem")
        return self._row()
