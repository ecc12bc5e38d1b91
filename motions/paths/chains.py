"""Paths made of cubic pieces: Beziers, polylines, splines and SVG."""

import os
from collections.abc import Iterable
from typing import Any, Self, Unpack

import numpy as np

from shoal.kernels.curves import PIECE_SIZE, Curve, Fields, Pair, Shape, cubics_at, like, register
from shoal.kernels.jit.simd import Real
from shoal.motions.compile import plans
from shoal.motions.paths.path import Path, PathOptions
from shoal.motions.values import checks
from shoal.motions.values.checks import Floats, NumberLike, PointLike
from shoal.motions.values.spelling import quoted
from shoal.motions.values.tables import Table, fit_equal_pieces

MAX_POINTS = 300_000
"""The most points in a path."""
_MAX_TABLE_BYTES = 4 << 30
_NAME = "points[{}]".format
_FIRST_NAMES = list(map(_NAME, range(16)))
_BEZIER_TO_POWERS = np.array([[1, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]], float)


@register
class CubicCurve(Curve):
    """One Bezier from (0, 0). Bernstein's form keeps a handle that lies on its anchor exactly there."""

    narrow = ("x1", "y1", "x2", "y2", "x3", "y3")

    @staticmethod
    def shape(start: Fields, x1: Real, y1: Real, x2: Real, y2: Real, x3: Real, y3: Real, reach: Real) -> Shape:
        """`reach` is 1 for a cubic, or 2/3 to raise a quadratic whose one handle is given twice."""
        end_x, end_y = x3 - start.x, y3 - start.y
        p = Fields(
            x1=(x1 - start.x) * reach,
            y1=(y1 - start.y) * reach,
            x2=end_x + (x2 - x3) * reach,
            y2=end_y + (y2 - y3) * reach,
            x3=end_x,
            y3=end_y,
        )
        return Shape(p, pace=sum(map(abs, vars(p).values())), goal=(x3, y3), pieces=4.0)

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        u, v = like(u, p.x1), like(1 - u, p.x1)
        both = 3 * u * v
        a, b, c = both * v, both * u, u * u * u
        return a * p.x1 + b * p.x2 + c * p.x3, a * p.y1 + b * p.y2 + c * p.y3

    @staticmethod
    def tangent(u: Real, p: Fields) -> Pair:
        u, v = like(u, p.x1), like(1 - u, p.x1)
        a, b, c = 3 * v * v, 2 * (3 * u * v), 3 * u * u
        return a * p.x1 + b * (p.x2 - p.x1) + c * (p.x3 - p.x2), a * p.y1 + b * (p.y2 - p.y1) + c * (p.y3 - p.y2)


def _look_up(table: Real, count: Real, u: Real) -> list[Real]:
    """x, y and their derivatives from a table of pieces that each take an equal share of u."""
    return cubics_at(table, u * count)


@register
class ChainCurve(Curve):
    wide, addresses, smooth = ("table", "count"), 1, False

    @staticmethod
    def shape(start: Fields, table: Real, count: Real, pace: Real, x0: Real, y0: Real, x: Real, y: Real) -> Shape:
        return Shape(Fields(table=table, count=count), pace, goal=(x, y), home=(x0, y0), pieces=count)

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        x, y, _, _ = _look_up(p.table, p.count, u)
        return x, y

    @staticmethod
    def tangent(u: Real, p: Fields) -> Pair:
        _, _, vx, vy = _look_up(p.table, p.count, u)
        return vx, vy


@register
class PulledChainCurve(Curve):
    """A chain from the entity through world points. `pull` is how the curve depends on the entity's place."""

    wide, addresses, smooth = ("table", "pull", "count", "x", "y"), 2, False

    @staticmethod
    def shape(start: Fields, table: Real, pull: Real, count: Real, pace: Real, x: Real, y: Real, closed: Real) -> Shape:
        fields = Fields(table=table, pull=pull, count=count, x=start.x, y=start.y)
        return Shape(fields, pace, goal=(x + closed * start.x, y + closed * start.y), pieces=count)

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        (x, y, _, _), (pull, _, _, _) = _look_up(p.table, p.count, u), _look_up(p.pull, p.count, u)
        return x + pull * p.x, y + pull * p.y

    @staticmethod
    def tangent(u: Real, p: Fields) -> Pair:
        (_, _, vx, vy), (_, _, pull, _) = _look_up(p.table, p.count, u), _look_up(p.pull, p.count, u)
        return vx + pull * p.x, vy + pull * p.y


def table_of(powers: Floats, tangents: Floats | None = None) -> Table:
    """The table for (..., pieces, 4, 2) coefficients of 1, t, t² and t³. Tangents default to their derivative."""
    *each, count = powers.shape[:-2]
    table = np.zeros((*each, count + 1, PIECE_SIZE // 8))
    wide = table[..., :16].reshape(*each, count + 1, 4, 4)
    wide[..., :-1, :, :2] = powers
    if tangents is None:
        wide[..., :-1, :3, 2:] = powers[..., 1:, :] * np.arange(1, 4)[:, None] * count
    else:
        wide[..., :-1, :, 2:] = tangents
    wide[..., -1, 0, :] = wide[..., -2, :, :].sum(axis=-2)  # u = 1 falls in a piece of its own
    with np.errstate(over="ignore"):
        table[..., 16:].view(np.float32)[:] = table[..., :16]
    return Table(table, each=bool(each))


def pace_of(powers: Floats) -> Any:
    """A chain's pace. It is set low, as a short piece's tangent is as exact as a long one's."""
    return checks.frozen(0.2 * np.nansum(abs(powers[..., 1:, :]), axis=(-3, -2, -1)) + 1e-20)


def _powers(controls: Floats) -> Floats:
    first = controls[..., :1, :]
    powers: Floats = _BEZIER_TO_POWERS @ (controls - first)
    powers[..., :1, :] = first
    return powers


def _points(given: Any) -> dict[str, Any]:
    """A list of points, as arguments: one shared (k, 2) array, or each point by itself."""
    if type(given) is not tuple and (isinstance(given, str | bytes) or not np.iterable(given)):
        raise TypeError(f"points must be a list of points, not {quoted(given)}")
    if not hasattr(given, "__len__"):
        given = [point for _, point in zip(range(MAX_POINTS + 1), given, strict=False)]
    if not 1 <= len(given) <= MAX_POINTS:
        raise ValueError(f"points must hold from 1 to {MAX_POINTS:,} points, not {len(given):,}")
    names = _FIRST_NAMES if len(given) <= len(_FIRST_NAMES) else list(map(_NAME, range(len(given))))
    return dict(zip(names, map(checks.point, names, given), strict=False))


class Tabled(Path):
    """A path whose curve may be a `ChainCurve`."""

    def _evened(self, marks: Floats, length: float) -> tuple[Table | None, tuple[Any, ...]]:
        """A chain with no corners or tight turns is cut afresh into equal lengths, and needs no ruler."""
        if self._curve is not ChainCurve or not length > 0:
            return super()._evened(marks, length)
        table, count, _, *ends = self._operands
        pieces, tolerance = table.array[:, :16].reshape(-1, 4, 4), length * np.array([2e-5, 2e-5, 1e-3, 1e-3])

        leaving, arriving = (t[:, 2] + 1j * t[:, 3] for t in (pieces[1:, 0], pieces[:-1].sum(axis=1)))
        if (abs(np.angle(leaving * arriving.conj())) > 1e-3).any():
            return super()._evened(marks, length)

        def evaluate(shares: Floats) -> Floats:
            start, u, slope, bend = marks[np.searchsorted(marks[:, 0], 1 + shares, "right") - 1].T
            past = 1 + shares - start
            place = np.clip(u + (slope + bend * past) * past, 1e-12, 1 - 1e-12) * count
            values: Floats = np.einsum("np,npk->nk", np.vander(place % 1, 4, True), pieces[place.astype(int)])
            with np.errstate(all="ignore"):
                values[:, 2:] *= length / np.hypot(values[:, 2:3], values[:, 3:])
            return values

        for fineness in (256, 1024):
            powers = fit_equal_pieces(evaluate, tolerance, fineness) if count < fineness else None
            if powers is not None:
                return None, (table_of(powers[..., :2], powers[..., 2:]), float(fineness), length, *ends)
        return super()._evened(marks, length)


class _Through(Tabled):
    """A path from the entity through points, whose cubic pieces are linear in those points."""

    def _controls(self, points: Floats, **settings: Any) -> Floats:
        """(..., pieces, 4, 2) Bezier controls from (..., k + 1, 2) points, the start included."""
        raise NotImplementedError

    def _build(self, arguments: dict[str, Any]) -> None:
        given = [(0.0, 0.0)] + [arguments.pop(name) for name in list(arguments) if name.startswith("points[")]
        each = checks.members({"": tuple(value for point in given for value in point), **arguments})
        if each and each[0] * len(given) * PIECE_SIZE > _MAX_TABLE_BYTES:
            raise ValueError(f"{len(given) - 1:,} points for each of {each[0]:,} members would need over 4 GiB")
        points = np.empty((*(each[:1] if each else ()), len(given), 2))
        for i, (x, y) in enumerate(given):
            points[..., i, 0], points[..., i, 1] = x, y
        controls = self._controls(points, **arguments)
        powers, count = _powers(controls), float(controls.shape[-3])
        end = [checks.frozen(controls[..., -1, 3, axis]) for axis in range(2)]
        if self._absolute:
            start = np.zeros_like(points)
            start[..., 0, :] = 1
            pull = table_of(_powers(self._controls(start, **arguments) - 1))
            closed = bool(arguments.get("closed"))
            self._curve, self._outcome = PulledChainCurve, plans.RETURNS if closed else plans.SETS
            self._operands = (table_of(powers), pull, count, pace_of(powers), *end, float(closed))
        else:
            self._curve, self._operands = (ChainCurve, (table_of(powers), count, pace_of(powers), 0.0, 0.0, *end))


class Bezier(_Through):
    """A Bezier curve that starts at the entity: two points make a quadratic, and three a cubic.

    Each further three add another cubic, and the cubics share the time equally.
    """

    def __init__(self, d: NumberLike | None, *points: PointLike, **options: Unpack[PathOptions]) -> None:
        if len(points) != 2 and (not points or len(points) % 3):
            raise ValueError(
                f"Bezier takes 2 points, 3 points or a multiple of 3, not {len(points)}; "
                "it starts at the entity, which is not one of them"
            )
        super().__init__(d, _points(points), **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        points = list(arguments.values())
        if len(points) > 3:
            super()._build(arguments)
        else:
            reach = 1.0 if len(points) == 3 else 2 / 3
            self._curve, self._operands = CubicCurve, (*points[0], *points[-2], *points[-1], reach)

    def _controls(self, points: Floats, **settings: Any) -> Floats:
        return np.stack([points[..., :-1:3, :], *(points[..., i::3, :] for i in (1, 2, 3))], axis=-2)


class Polyline(_Through):
    """Straight lines from the entity through the points, at constant speed. If `closed`, back again too."""

    _always_even = True

    def __init__(
        self, d: NumberLike | None, points: Iterable[PointLike], closed: bool = False, **options: Unpack[PathOptions]
    ) -> None:
        super().__init__(d, {**_points(points), "closed": checks.flag("closed", closed)}, **options)

    def _controls(self, points: Floats, **settings: Any) -> Floats:
        ends = np.roll(points, -1, axis=-2)
        controls = np.stack([points, points + (ends - points) / 3, ends - (ends - points) / 3, ends], axis=-2)
        return controls if settings["closed"] else controls[..., :-1, :, :]


class Spline(_Through):
    """A smooth curve from the entity through the points, each stretch taking equal time unless `even`.

    `tension` 0 is Catmull-Rom and 1 gives straight lines. If `closed`, it comes smoothly back to its start.
    """

    def __init__(
        self,
        d: NumberLike | None,
        points: Iterable[PointLike],
        tension: NumberLike = 0,
        closed: bool = False,
        **options: Unpack[PathOptions],
    ) -> None:
        settings = {"tension": checks.number("tension", tension, -1e3, 1e3), "closed": checks.flag("closed", closed)}
        super().__init__(d, {**_points(points), **settings}, **options)

    def _controls(self, points: Floats, **settings: Any) -> Floats:
        count, closed = points.shape[-2], settings["closed"]
        pieces = np.arange(count if closed else count - 1)
        before, start, end, after = (
            np.take(points, pieces + i, axis=-2, mode="wrap" if closed else "clip") for i in (-1, 0, 1, 2)
        )
        reach = np.asarray((1 - settings["tension"]) / 6)[..., None, None]
        return np.stack([start, start + reach * (end - before), end - reach * (after - start), end], axis=-2)


class Svg(Tabled):
    """SVG path data, less its first point, at constant speed. y is flipped to point up; a moveto takes no time.

    With `absolute=True` the entity is put on the drawn path itself.
    """

    _always_even = _anchored = True
    _text = ""

    def __init__(self, d: NumberLike | None, path_data: str, **options: Unpack[PathOptions]) -> None:
        from shoal.motions.svg.reading import read_path_data

        if not isinstance(path_data, str):
            raise TypeError(f"path_data must be text, not {quoted(path_data)}; for a file, use Svg.from_file")
        self._pieces = read_path_data(path_data)
        super().__init__(d, {"path_data": path_data}, **options)

    @classmethod
    def from_file(
        cls, d: NumberLike | None, file: str | os.PathLike[str], id: str | None = None, **options: Unpack[PathOptions]
    ) -> Self:
        """What an SVG file draws, or only the element with this `id`, with its transforms and viewBox applied."""
        from shoal.motions.svg.reading import read_svg_file

        pieces = read_svg_file(file, id)
        return cls._made("from_file", d, pieces, {"path_data": os.fspath(file)} | ({"id": id} if id else {}), options)

    @classmethod
    def from_pieces(cls, d: NumberLike | None, pieces: Floats, **options: Unpack[PathOptions]) -> Self:
        """From cubic Beziers in SVG's coordinates, as a (pieces, 4, 2) array. A gap between two is a moveto."""
        array = checks.floats("pieces", pieces, "a (pieces, 4, 2) array")
        if array.shape[1:] != (4, 2) or not len(array):
            raise ValueError(f"pieces must be a (pieces, 4, 2) array, not one of shape {array.shape}")
        return cls._made("from_pieces", d, array, {"path_data": array.tolist()}, options)

    @classmethod
    def _made(cls, how: str, d: NumberLike | None, pieces: Floats, shown: dict[str, Any], options: PathOptions) -> Self:
        path = cls.__new__(cls)
        path._pieces, path._text = pieces, f".{how}"
        Path.__init__(path, d, shown, **options)
        return path

    def _build(self, arguments: dict[str, Any]) -> None:
        controls = checks.in_range("a coordinate in the SVG", self._pieces) * (1, -1) + 0.0
        del self._pieces
        first, last = controls[0, 0], controls[-1, 3]
        powers = _powers(controls - first)
        ends = [*first, *last] if self._absolute else [0.0, 0.0, *(last - first)]
        self._curve = ChainCurve
        self._operands = (table_of(powers), float(len(powers)), pace_of(powers), *map(float, ends))

    def __repr__(self) -> str:
        return super().__repr__().replace("(", f"{self._text}(", 1)
