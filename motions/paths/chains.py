"""Paths made of cubic pieces: Beziers, polylines, splines and SVG."""

import os
from collections.abc import Iterable
from typing import Any, Self, Unpack

import numpy as np

from shoal.kernels.evaluate.curves import PIECE_SIZE
from shoal.motions.paths.cubics import (
    BezierLeadInCurve,
    ChainCurve,
    CubicCurve,
    SplineLeadInCurve,
    pace_of,
    powers_of,
    spline_handles,
    table_of,
)
from shoal.motions.paths.path import Path, PathOptions
from shoal.motions.values import checks
from shoal.motions.values.checks import Floats, Number, NumberLike, PointLike
from shoal.motions.values.spelling import quoted
from shoal.motions.values.tables import Table, fit_equal_pieces

MAX_POINTS = 300_000
"""The most points in a path."""
_MAX_TABLE_BYTES = 4 << 30
_AXES_HINT = "points, read as (waypoints, members, 2) (for (members, waypoints, 2), write points.swapaxes(0, 1)),"
"""Stands for the argument's name in an error about the number of members."""


def _points(given: Any) -> dict[str, Any]:
    """A list of points, as one checked argument for each."""
    if isinstance(given, str | bytes) or not np.iterable(given):
        raise TypeError(f"points must be a list of points, not {quoted(given)}")
    if not hasattr(given, "__len__"):
        given = [point for _, point in zip(range(MAX_POINTS + 1), given, strict=False)]
    if not 1 <= len(given) <= MAX_POINTS:
        raise ValueError(f"points must hold from 1 to {MAX_POINTS:,} points, not {len(given):,}")
    return {(name := f"points[{i}]"): checks.point(name, point) for i, point in enumerate(given)}


def _parts(points: Floats) -> tuple[Number, ...]:
    """The x and y of a point, or of one for each member, as operands."""
    return checks.frozen(points[..., 0]), checks.frozen(points[..., 1])


class Tabled(Path):
    """A path whose curve may be a `ChainCurve`."""

    def _evened(self, knots: Floats, length: float) -> tuple[Table | None, tuple[Any, ...]]:
        """A chain with no corners or tight turns is cut afresh into equal lengths, and needs no table."""
        if self._curve is not ChainCurve or not length > 0:
            return super()._evened(knots, length)
        table, count, _, *ends = self._operands
        pieces, tolerance = table.array[:, :16].reshape(-1, 4, 4), length * np.array([2e-5, 2e-5, 1e-3, 1e-3])

        leaving, arriving = (t[:, 2] + 1j * t[:, 3] for t in (pieces[1:, 0], pieces[:-1].sum(axis=1)))
        if (abs(np.angle(leaving * arriving.conj())) > 1e-3).any():
            return super()._evened(knots, length)

        def evaluate(shares: Floats) -> Floats:
            start, u, slope, bend = knots[np.searchsorted(knots[:, 0], 1 + shares, "right") - 1].T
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
        return super()._evened(knots, length)


class _Through(Tabled):
    """A path from the entity through points.

    A relative one is a table that starts at (0, 0). An absolute one is a table that starts at a world point, with a
    lead-in from wherever the entity is.
    """

    def _stacked(self, arguments: dict[str, Any]) -> Floats:
        """The points as (points, 2), or as (members, points, 2). A relative path's begin with (0, 0)."""
        listed = {name: point for name, point in arguments.items() if name.startswith("points[")}
        given = [*[(0.0, 0.0)] * (not self._absolute), *listed.values()]
        each = checks.members(arguments)
        if each and each[0] * len(given) * PIECE_SIZE > _MAX_TABLE_BYTES:
            raise ValueError(f"{len(listed):,} points for each of {each[0]:,} members would need over 4 GiB")
        if self._arrays and self._arrays[1] in listed and not isinstance(self, Bezier):
            self._arrays = self._arrays[0], _AXES_HINT
        points = np.empty((*(each[:1] if each else ()), len(given), 2))
        for i, (x, y) in enumerate(given):
            points[..., i, 0], points[..., i, 1] = x, y
        return points

    def _tabulate(self, controls: Floats, count: Number, closed: bool = False) -> None:
        """Set the curve from (..., pieces, 4, 2) Bezier controls, of which the first `count` are used.

        An absolute path has then to choose its lead-in, and add the operands of that.
        """
        first = controls[..., 0, 0, :]
        end = first if closed else controls[..., -1, 3, :]
        powers = powers_of(controls - first[..., None, None, :])
        table = table_of(powers, count=count), count, pace_of(powers)
        self._curve = ChainCurve
        self._operands = (*table, *_parts(end), *_parts(first)) if self._absolute else (*table, 0.0, 0.0, *_parts(end))


class Bezier(_Through):
    """A Bezier curve that starts at the entity: two points make a quadratic, and three a cubic.

    Each further three add another cubic, and the cubics share the time equally.
    """

    def __init__(self, d: NumberLike | None, *points: PointLike, **options: Unpack[PathOptions]) -> None:
        if len(points) != 2 and (not points or len(points) % 3):
            hint = "it starts at the entity, which is not one of them"
            if len(points) == 1:
                hint = "write *points for a list of them, or *points.swapaxes(0, 1) for a (members, points, 2) array"
            raise ValueError(f"Bezier takes 2 points, 3 points or a multiple of 3, not {len(points)}; {hint}")
        super().__init__(d, _points(points), **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        given = list(arguments.values())
        if len(given) <= 3:
            reach = 1.0 if len(given) == 3 else 2 / 3
            self._curve, self._operands = CubicCurve, (*given[0], *given[-2], *given[-1], reach)
            return
        points = self._stacked(arguments)[..., 2 if self._absolute else 0 :, :]
        controls = np.stack([points[..., :-1:3, :], *(points[..., i::3, :] for i in (1, 2, 3))], axis=-2)
        self._tabulate(controls, float(controls.shape[-3]))
        if self._absolute:
            self._curve, self._operands = BezierLeadInCurve, (*self._operands, *given[0], *given[1], 0.0)


class Polyline(_Through):
    """Straight lines from the entity through the points, at constant speed.

    If `closed`, it comes back to where it began; or, if also `absolute`, to its first point.
    """

    _always_even = True

    def __init__(
        self, d: NumberLike | None, points: Iterable[PointLike], closed: bool = False, **options: Unpack[PathOptions]
    ) -> None:
        super().__init__(d, {**_points(points), "closed": checks.flag("closed", closed)}, **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        points = self._stacked(arguments)
        count = points.shape[-2] - (not arguments["closed"])
        starts, ends = (corners[..., : max(count, 1), :] for corners in (points, np.roll(points, -1, axis=-2)))
        third = (ends - starts) / 3
        self._tabulate(np.stack([starts, starts + third, ends - third, ends], axis=-2), float(count))
        if self._absolute:
            self._curve, self._operands = BezierLeadInCurve, (*self._operands, 0.0, 0.0, 0.0, 0.0, 1.0)


def _without_repeats(points: Floats, closed: bool) -> tuple[Floats, Any]:
    """Points with those that lie on the one before moved to the back, and how many others there are.

    Of a run of such points the last is kept, so that the path ends exactly. The very first is kept too.
    """
    chords = abs(np.concatenate([points[..., 1:, :], points[..., :1, :]], axis=-2) - points).sum(axis=-1)
    kept = chords > 1e-6 * chords.max(axis=-1, keepdims=True)
    kept[..., -1] |= ~kept.any(axis=-1) if closed else True
    if kept.all():
        return points, kept.sum(axis=-1)
    distinct = _picked(points, np.argsort(~kept, axis=-1, kind="stable"))
    distinct[..., 0, :] = points[..., 0, :]
    return distinct, kept.sum(axis=-1)


def _picked(points: Floats, index: Any) -> Floats:
    """The points at some indexes. Where each member has its own points, it has its own indexes."""
    picked: Floats = points[index] if points.ndim == 2 else points[np.arange(len(points))[:, None], index]
    return picked


class Spline(_Through):
    """A smooth curve from the entity through the points, each stretch taking equal time unless `even`.

    `tension` 0 is Catmull-Rom and 1 gives straight lines. `alpha` 0.5 is centripetal, which does not double back
    between close points; 1 is chordal. A point on the one before it adds no stretch. If `closed`, it comes smoothly
    back to where it began; or, if also `absolute`, to its first point.
    """

    def __init__(
        self,
        d: NumberLike | None,
        points: Iterable[PointLike],
        tension: NumberLike = 0,
        closed: bool = False,
        alpha: NumberLike = 0,
        **options: Unpack[PathOptions],
    ) -> None:
        settings = {
            "tension": checks.number("tension", tension, -1e3, 1e3),
            "closed": checks.flag("closed", closed),
            "alpha": checks.number("alpha", alpha, 0, 1),
        }
        super().__init__(d, {**_points(points), **settings}, **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        tension, closed, alpha = arguments["tension"], arguments["closed"], arguments["alpha"]
        points, size = _without_repeats(self._stacked(arguments), closed)
        count = (size - (not closed)) * (size > 1)
        # The points with a neighbour at each end. A member with fewer than another has pieces that it never uses.
        index, size = np.arange(-1, count.max(initial=1) + 2), size[..., None]
        window = _picked(points, index % size if closed else np.minimum(np.maximum(index, 0), size - 1))
        chords = window[..., 1:, :] - window[..., :-1, :]
        before, after = (chords[..., :-1, 0], chords[..., :-1, 1]), (chords[..., 1:, 0], chords[..., 1:, 1])
        incoming, outgoing = spline_handles(before, after, np.asarray(tension)[..., None], np.asarray(alpha)[..., None])
        controls = np.empty((*chords.shape[:-2], len(index) - 3, 4, 2))
        controls[..., :2, :], controls[..., 2:, :] = window[..., 1:-2, None, :], window[..., 2:-1, None, :]
        for axis in range(2):
            controls[..., 1, axis] += outgoing[axis][..., :-1]
            controls[..., 2, axis] -= incoming[axis][..., 1:]
        self._tabulate(controls, checks.frozen(count), closed)
        if self._absolute:
            first_piece = *_parts(chords[..., 1, :]), *(checks.frozen(part[..., 0]) for part in outgoing)
            self._curve = SplineLeadInCurve
            self._operands = (*self._operands, *first_piece, tension, alpha, float(closed))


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
        powers = powers_of(controls - first)
        ends = [*first, *last] if self._absolute else [0.0, 0.0, *(last - first)]
        self._curve = ChainCurve
        self._operands = (table_of(powers), float(len(powers)), pace_of(powers), *map(float, ends))

    def __repr__(self) -> str:
        return super().__repr__().replace("(", f"{self._text}(", 1)
