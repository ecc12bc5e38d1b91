"""The features that the wide sweep times: motions in Python and in a scene file, and commands on a group."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from shoal import (
    Bezier,
    Blink,
    Call,
    Circle,
    Cycloid,
    Ellipse,
    Emit,
    FadeTo,
    Formula,
    JumpBy,
    Motion,
    MoveBy,
    MoveTo,
    Place,
    Polyline,
    RotateBy,
    ScaleTo,
    Shake,
    Sine,
    Spline,
    Svg,
    TintTo,
    Trace,
    Tween,
    Wait,
    cubic_bezier,
    sample,
)
from shoal.workload import DT

COLUMN = "depth"
POINTS = [[90, 140], [260, -30], [410, 95], [330, 280], [120, 310], [-70, 160]]
DRAWING = "M0 0C40 -90 160 -90 200 0A80 50 0 0 1 90 70L20 110Q-60 60 0 0"


class Feature(NamedTuple):
    """A motion, from each entity's duration d, distance r and point p; and the same as a scene's table."""

    motion: Callable[[np.ndarray, np.ndarray, np.ndarray], Motion]
    table: str | None


def _spiral(u, r):
    return r * u * math.cos(19 * u), r * u * math.sin(19 * u)


def table_of(kind, keys="", face=False):
    parts = f'type = "{kind}"', 'duration = "d"', keys, "face = true" * face
    return "{ " + ", ".join(filter(None, parts)) + " }"


def combined(kind, *tables):
    return f'{{ type = "{kind}", of = [{", ".join(tables)}] }}'


def _bezier(d, p, **options):
    return Bezier(d, p, (200, -120), (380, 40), face=True, **options)


_P = '["r", "r / 2"]'
_BEZIER = f"points = [{_P}, [200, -120], [380, 40]]"
_LINE = table_of("move_by", f"by = {_P}", True)
_FADE = table_of("fade_to", "alpha = 40, yoyo = true")


def _path(kind, keys):
    return table_of(kind, keys, True)


MOTIONS = {
    "line": Feature(lambda d, r, p: MoveBy(d, p, face=True), _LINE),
    "move to, yoyo": Feature(
        lambda d, r, p: MoveTo(d, p, face=True).yoyo(), _path("move_to", f"to = {_P}, yoyo = true")
    ),
    "circle": Feature(lambda d, r, p: Circle(d, p, face=True), _path("circle", f"center = {_P}")),
    "ellipse": Feature(lambda d, r, p: Ellipse(d, p, face=True), _path("ellipse", f"radii = {_P}")),
    "sine": Feature(
        lambda d, r, p: Sine(d, p, r, 3, face=True), _path("sine", f'by = {_P}, amplitude = "r", waves = 3')
    ),
    "cycloid with cusps": Feature(lambda d, r, p: Cycloid(d, r, face=True), _path("cycloid", 'radius = "r"')),
    "bezier": Feature(lambda d, r, p: _bezier(d, p), _path("bezier", _BEZIER)),
    "bezier, even": Feature(lambda d, r, p: _bezier(d, p, even=True), _path("bezier", _BEZIER + ", even = true")),
    "bezier in lanes": Feature(lambda d, r, p: _bezier(d, p, lane=r), _path("bezier", _BEZIER + ', lane = "r"')),
    "bezier, elastic ease": Feature(
        lambda d, r, p: _bezier(d, p).eased("elastic_out"),
        _path("bezier", _BEZIER + ', ease = "elastic_out"'),
    ),
    "bezier, CSS ease": Feature(
        lambda d, r, p: _bezier(d, p).eased(cubic_bezier(0.3, 0, 0.2, 1)),
        _path("bezier", _BEZIER + ", ease = [0.3, 0, 0.2, 1]"),
    ),
    "bezier, reversed and mapped": Feature(
        lambda d, r, p: _bezier(d, p).reversed().mapped([[0, 2, 0], [1, 0, 0]]),
        _path("bezier", _BEZIER + ", reversed = true, mapped = [[0, 2, 0], [1, 0, 0]]"),
    ),
    "polyline": Feature(lambda d, r, p: Polyline(d, POINTS, face=True), _path("polyline", f"points = {POINTS}")),
    "spline": Feature(lambda d, r, p: Spline(d, POINTS, face=True), _path("spline", f"points = {POINTS}")),
    "spline, own points": Feature(
        lambda d, r, p: Spline(d, [p, *POINTS[1:3]], face=True),
        _path("spline", f"points = [{_P}, {POINTS[1]}, {POINTS[2]}]"),
    ),
    "svg": Feature(lambda d, r, p: Svg(d, DRAWING, face=True), _path("svg", f'data = "{DRAWING}"')),
    "trace": Feature(lambda d, r, p: Trace(d, _spiral, r=r, face=True), None),
    "formula": Feature(
        lambda d, r, p: Formula(d, "300*t", "a*sin(tau*t)^3", a=r, face=True),
        _path("formula", 'x = "300*t", y = "a*sin(tau*t)^3", params = { a = "r" }'),
    ),
    "jump": Feature(lambda d, r, p: JumpBy(d, p, r, 3), table_of("jump_by", f'by = {_P}, height = "r", jumps = 3')),
    "shake": Feature(lambda d, r, p: Shake(d, r), table_of("shake", 'amplitude = "r"')),
    "rotate": Feature(lambda d, r, p: RotateBy(d, r), table_of("rotate_by", 'degrees = "r"')),
    "scale": Feature(lambda d, r, p: ScaleTo(d, 2).yoyo(), table_of("scale_to", "scale = 2, yoyo = true")),
    "fade": Feature(lambda d, r, p: FadeTo(d, 40).yoyo(), _FADE),
    "tint": Feature(
        lambda d, r, p: TintTo(d, (200, 60, 20)).yoyo(),
        table_of("tint_to", "color = [200, 60, 20], yoyo = true"),
    ),
    "blink": Feature(lambda d, r, p: Blink(d, 4), table_of("blink", "times = 4")),
    "tween": Feature(lambda d, r, p: Tween(d, COLUMN, by=r), table_of("tween", f'column = "{COLUMN}", by = "r"')),
    "sequence": Feature(
        lambda d, r, p: _bezier(d, p) + Wait(d) + MoveBy(d, p, face=True) + Place((0, 0)),
        combined("sequence", _path("bezier", _BEZIER), table_of("wait"), _LINE, '{ type = "place", at = [0, 0] }'),
    ),
    "eased sequence": Feature(
        lambda d, r, p: (_bezier(d, p) + MoveBy(d, p, face=True)).eased("sine_in_out"),
        combined("sequence", _path("bezier", _BEZIER), _LINE).replace("of =", 'ease = "sine_in_out", of =', 1),
    ),
    "parallel": Feature(
        lambda d, r, p: _bezier(d, p) | MoveBy(d, p, face=True) | FadeTo(d, 40).yoyo(),
        combined("parallel", _path("bezier", _BEZIER), _LINE, _FADE),
    ),
    "emit": Feature(
        lambda d, r, p: MoveBy(d, p, face=True) + Emit("lap"),
        combined("sequence", _LINE, '{ type = "emit", tag = "lap" }'),
    ),
    "call": Feature(lambda d, r, p: MoveBy(d, p, face=True) + Call(id), None),
}


def _shift(group, run):
    group.x += 1


def _follow(group, run):
    leaders = max(1, len(group) // 100)
    group[leaders:].follow(group[np.arange(len(group) - leaders) % leaders], turn=True)


def _pause_and_resume(group, run):
    run.pause()
    run.resume()


ONCE = {"following": _follow}
"""Commands given once, to a group that is on Beziers."""

EACH_FRAME = {
    "read x": lambda group, run: group.x,
    "write x": _shift,
    "within": lambda group, run: group.world.within(640, 360, 100),
    "nearest": lambda group, run: group.world.nearest(640, 360, 5),
    "outside": lambda group, run: group.world.outside(0, 0, 1280, 720),
    "predict 1%": lambda group, run: group[::100].predict(0.5),
    "seek 1%": lambda group, run: run[::100].seek(1.0),
    "pause and resume 1%": lambda group, run: _pause_and_resume(group, run[::100]),
    "clone and remove 1%": lambda group, run: group[::100].clone().remove(),
    "snapshot": lambda group, run: group.world.snapshot(),
}
"""Commands given before every step."""


@cache
def numbers(n):
    """x, y, elapsed, d and r for each entity, from the same ranges as `wide.SCENE`."""
    return np.random.default_rng(7).uniform((0, 0, 0, 1, 20), (1280, 720, 20, 7, 200), (n, 5)).T.copy()


def _motion(name, n):
    *_, d, r = numbers(n)
    return MOTIONS[name].motion(d, r, np.column_stack([r, r / 2])).forever()


def reset(group):
    if not group.world.has_column(COLUMN):
        group.world.add_column(COLUMN)
    group.stop()
    group.unfollow()


def frame_of(name, group, step, once=ONCE, each_frame=EACH_FRAME):
    """Set a group doing one feature, in place of whatever it was doing, and give its frame."""
    reset(group)
    group.x, group.y, elapsed, *_ = numbers(len(group))
    run = group.do(_motion(name if name in MOTIONS else "bezier", len(group)), elapsed=elapsed)
    if name in once:
        once[name](group, run)
    if name in each_frame:
        return lambda: (each_frame[name](group, run), step(DT))
    return partial(step, DT)


def sample_frame(name, n):
    motion = MOTIONS[name].motion(3.0, 100.0, (100, 50)).forever()
    return partial(sample, motion, np.linspace(0, 20, n))
