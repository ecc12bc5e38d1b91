"""`Transform`: one entity's columns, as a component."""

from collections.abc import Mapping
from operator import is_not
from typing import Any, Protocol, final

from shoal.components.component import Component, catch_up
from shoal.ecs import embedding
from shoal.ecs.embedding import read_one, write_one
from shoal.ecs.group import Group
from shoal.ecs.specs import BUILT_IN
from shoal.motions.values import checks
from shoal.motions.values.checks import BIGGEST, ColorLike, PointLike
from shoal.motions.values.columns import COMPOUND

Color = tuple[float, float, float]
_WHITE = (255, 255, 255)
_KEYWORDS = "angle", "scale", "scale_x", "scale_y", "alpha", "color", "visible", "forward"
_KEYWORD_DEFAULTS = 0, 1, None, None, 255, _WHITE, True, 0
NO_VALUES: Mapping[str, float] = {}


class _Number(Protocol):
    """How a type checker sees a column."""

    def __get__(self, transform: Any, owner: type | None = None, /) -> float: ...
    def __set__(self, transform: Any, value: float, /) -> None: ...


def _column(name: str, doc: str) -> _Number:
    """A property for a built-in column. Games use these for each entity in each frame, so a bound one is direct."""

    def read(self: "Transform") -> float:
        if self._row and (value := read_one(self._world, self._row, name)) == value:  # NaN once it is removed
            return value
        return self._read(name)

    def write(self: "Transform", value: float) -> None:
        if self._row and type(value) is float and abs(value) <= BIGGEST:
            write_one(self._world, self._row, name, value)
        elif self._row:
            write_one(self._world, self._row, name, checks.scalar(name, value))
        else:
            self._write(name, checks.scalar(name, value))

    return property(read, write, doc=doc)


@final
class Transform(Component):
    """Where an entity is and how it looks. Under a `MotionSystem` it is a view of the entity's row.

    Until then, and once its entity is gone, it is a plain holder of its latest values.
    `columns` sets columns that the game has added; read and write those as `transform["name"]`.
    """

    __slots__ = ("_claim", "_values")
    __iter__ = None
    _values: Mapping[str, float]
    """Its columns while it is not bound; those left out are at their defaults."""
    _claim: tuple[int, int] | None
    """A world's origin and a row that it takes if that is alive and free: the row it had, or one made for it."""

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
        scale: float | PointLike = 1,
        scale_x: float | None = None,
        scale_y: float | None = None,
        alpha: float = 255,
        color: ColorLike = _WHITE,
        visible: bool = True,
        forward: float = 0,
        columns: Mapping[str, float] | None = None,
    ) -> None:
        self._row, self._claim = 0, None
        self._values = {"x": checks.scalar("x", x), "y": checks.scalar("y", y)}
        given = angle, scale, scale_x, scale_y, alpha, color, visible, forward
        if columns or any(map(is_not, given, _KEYWORD_DEFAULTS)):
            for name, value, default in zip(_KEYWORDS, given, _KEYWORD_DEFAULTS, strict=True):
                if value is not default:
                    setattr(self, name, value)
            for name, value in (columns or {}).items():
                self[name] = value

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
            return read_one(self._world, self._row, name)
        if name in self._values:
            return self._values[name]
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

    def _all_values(self) -> dict[str, float]:
        if not self._is_bound():
            return dict(self._values)
        return {name: self._read(name) for name in embedding.specs(self._world) if self._world.has_column(name)}

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name) if name in (*COMPOUND, "visible") else self._read(name)

    def __setitem__(self, name: str, value: Any) -> None:
        if name in (*COMPOUND, "visible"):
            setattr(self, name, value)
        else:
            self._write(name, checks.scalar(name, value))

    def __getstate__(self) -> dict[str, float]:
        return {"x": 0.0, "y": 0.0} | self._all_values()

    def __setstate__(self, values: dict[str, float]) -> None:
        self._row, self._values, self._claim = 0, values, None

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
    def position(self, value: PointLike) -> None:
        self.x, self.y = (checks.scalar("position", part) for part in checks.point("position", value))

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
        if not self._is_bound():
            raise LookupError("this Transform is not on a living entity of a world with a MotionSystem")
        return self._world.group([self._row])
