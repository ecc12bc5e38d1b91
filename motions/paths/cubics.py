"""The curves that are made of cubic pieces, and the tables that hold the pieces."""

from typing import Any

import numpy as np

from shoal.kernels.evaluate.curves import PIECE_SIZE, Curve, Fields, Pair, Shape, cubics_at, like, register
from shoal.kernels.jit.simd import Real
from shoal.motions.values import checks
from shoal.motions.values.checks import Floats, Number
from shoal.motions.values.tables import Table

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


@register
class ChainCurve(Curve):
    """A table of `count` pieces that each take an equal share of u."""

    wide, addresses, smooth = ("table", "count"), 1, False

    @staticmethod
    def shape(start: Fields, table: Real, count: Real, pace: Real, x0: Real, y0: Real, x: Real, y: Real) -> Shape:
        return Shape(Fields(table=table, count=count), pace, goal=(x, y), home=(x0, y0), pieces=count)

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        x, y, _, _ = cubics_at(p.table, u * p.count)
        return x, y

    @staticmethod
    def tangent(u: Real, p: Fields) -> Pair:
        _, _, vx, vy = cubics_at(p.table, u * p.count)
        return vx, vy


def spline_handles(before: Pair, after: Pair, tension: Real, alpha: Real) -> tuple[Pair, Pair]:
    """At a point between two chords of a spline: from its incoming handle to it, and from it to its outgoing handle.

    This is Catmull-Rom with knots a chord's length to the power `alpha` apart. An end has a chord of (0, 0).
    """
    a, b = np.hypot(*before), np.hypot(*after)
    a, b = (np.power(np.fmax(np.where(own > 0, own, other), 1e-100), alpha) for own, other in ((a, b), (b, a)))
    share = (1 - tension) / (3 * (a + b))
    behind, ahead = share * b / a, share * a / b
    x, y = behind * before[0] + ahead * after[0], behind * before[1] + ahead * after[1]
    return (a * x, a * y), (b * x, b * y)


class _LeadInCurve(Curve):
    """A cubic from the entity to a first world point, and then a table of `count` pieces that starts there.

    The cubic is kept as `CubicCurve` keeps it, and takes `lead` times as long as a piece. It may need the first
    piece's first handle moved, by (bend_x, bend_y).
    """

    narrow = (*CubicCurve.narrow, "bend_x", "bend_y")
    wide, addresses, smooth = ("table", "count", "lead"), 1, False

    @staticmethod
    def _locate(u: Real, p: Fields) -> tuple[Real, Real, Real]:
        """Whether u is on the cubic, its progress along that, and its place in the table, counted in pieces."""
        gone = u * (p.count + p.lead)
        return (gone < p.lead) | (p.count == 0), gone / np.fmax(p.lead, 1e-9), np.fmax(gone - p.lead, 0.0)

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        is_leading, along, place = _LeadInCurve._locate(u, p)
        (lead_x, lead_y), (x, y, _, _) = CubicCurve.point(along, p), cubics_at(p.table, place)
        t = like(np.fmin(place, 1.0), p.x3)
        bend = 3 * t * (1 - t) * (1 - t)
        x, y = p.x3 + x + bend * p.bend_x, p.y3 + y + bend * p.bend_y
        return np.where(is_leading, lead_x, x), np.where(is_leading, lead_y, y)

    @staticmethod
    def tangent(u: Real, p: Fields) -> Pair:
        is_leading, along, place = _LeadInCurve._locate(u, p)
        (lead_x, lead_y), (_, _, x, y) = CubicCurve.tangent(along, p), cubics_at(p.table, place)
        t = like(np.fmin(place, 1.0), p.x3)
        count, lead = like(p.count, t), like(p.lead, t)
        bend = 3 * (1 - t) * (1 - 3 * t) * count  # the table's tangents are for all its pieces in one unit of u
        rate = (count + lead) / np.where(is_leading, lead, count)
        x, y = x + bend * p.bend_x, y + bend * p.bend_y
        return rate * np.where(is_leading, lead_x, x), rate * np.where(is_leading, lead_y, y)

    @staticmethod
    def _shape_of(p: Fields, pace: Real, goal: Pair) -> Shape:
        return Shape(p, pace + 0.2 * (abs(p.x3) + abs(p.y3)), goal=goal, pieces=np.ceil(p.count + p.lead))


@register
class BezierLeadInCurve(_LeadInCurve):
    @staticmethod
    def shape(
        start: Fields,
        table: Real,
        count: Real,
        pace: Real,
        end_x: Real,
        end_y: Real,
        x: Real,
        y: Real,
        x1: Real,
        y1: Real,
        x2: Real,
        y2: Real,
        straight: Real,
    ) -> Shape:
        """(x, y) is the first point. The way there has the two handles given, unless it is `straight`."""
        p = Fields(table=table, count=count, lead=1.0, x3=x - start.x, y3=y - start.y, bend_x=0.0, bend_y=0.0)
        p.x1, p.y1 = np.where(straight > 0, p.x3 / 3, x1 - start.x), np.where(straight > 0, p.y3 / 3, y1 - start.y)
        p.x2, p.y2 = np.where(straight > 0, 2 * p.x1, x2 - start.x), np.where(straight > 0, 2 * p.y1, y2 - start.y)
        return _LeadInCurve._shape_of(p, pace, (end_x, end_y))


@register
class SplineLeadInCurve(_LeadInCurve):
    @staticmethod
    def shape(
        start: Fields,
        table: Real,
        count: Real,
        pace: Real,
        end_x: Real,
        end_y: Real,
        x: Real,
        y: Real,
        chord_x: Real,
        chord_y: Real,
        handle_x: Real,
        handle_y: Real,
        tension: Real,
        alpha: Real,
        closed: Real,
    ) -> Shape:
        """(x, y) is the first point, from which the table's first piece has its chord and its first handle.

        An open spline has the entity as one more point. A loop keeps its shape, and the entity merges into it.
        """
        way = x - start.x, y - start.y
        distance, chord = np.hypot(*way), np.hypot(chord_x, chord_y)
        is_there = (distance <= 4e-6 * (np.hypot(x, y) + chord)) & (count > 0)  # to the accuracy of a position
        is_loop = (closed > 0) & (count > 0)
        lead = np.where(is_there, 0.0, np.where(is_loop, np.fmin(distance / chord, 1.0), 1.0))
        _, (x1, y1) = spline_handles((0.0, 0.0), way, tension, 0.0)
        (in_x, in_y), (out_x, out_y) = spline_handles(way, (chord_x, chord_y), tension, alpha)
        p = Fields(table=table, count=count, lead=lead, x1=x1, y1=y1, x3=way[0], y3=way[1])
        p.x2, p.y2 = p.x3 - np.where(is_loop, lead * handle_x, in_x), p.y3 - np.where(is_loop, lead * handle_y, in_y)
        p.bend_x = np.where(is_there | is_loop, 0.0, out_x - handle_x)
        p.bend_y = np.where(is_there | is_loop, 0.0, out_y - handle_y)
        return _LeadInCurve._shape_of(p, pace, (end_x, end_y))


def powers_of(controls: Floats) -> Floats:
    """Coefficients of 1, t, t² and t³ from Bezier control points, both as (..., pieces, 4, 2)."""
    first = controls[..., :1, :]
    powers: Floats = _BEZIER_TO_POWERS @ (controls - first)
    powers[..., :1, :] = first
    return powers


def table_of(powers: Floats, tangents: Floats | None = None, count: Number = None) -> Table:
    """The table for (pieces, 4, 2) coefficients, or for those of each member. Tangents default to their derivative.

    `count` is how many of the pieces are used, if not all.
    """
    *each, pieces = powers.shape[:-2]
    counts = np.full(each, pieces if count is None else count, int)
    table = np.zeros((*each, pieces + 1, PIECE_SIZE // 8))
    wide = table[..., :16].reshape(*each, pieces + 1, 4, 4)
    wide[..., :-1, :, :2] = powers
    if tangents is None:
        wide[..., :-1, :3, 2:] = powers[..., 1:, :] * (np.arange(1, 4)[:, None] * counts[..., None, None, None])
    else:
        wide[..., :-1, :, 2:] = tangents
    members: list[Any] = [np.arange(size) for size in each]
    end = wide[*members, np.maximum(counts - 1, 0)].sum(axis=-2)
    wide[*members, counts] = 0
    wide[*members, counts, 0] = end  # u = 1 falls in a piece of its own
    with np.errstate(over="ignore"):
        table[..., 16:].view(np.float32)[:] = table[..., :16]
    return Table(table, each=bool(each))


def pace_of(powers: Floats) -> Any:
    """A chain's pace. It is set low, as a short piece's tangent is as exact as a long one's. NaN counts as 0."""
    return checks.frozen(0.2 * np.fmax(abs(powers[..., 1:, :]), 0).sum(axis=(-3, -2, -1)) + 1e-20)
