"""A plain evaluator of the rules of motion, for one entity at a time, sharing nothing with Shoal.

A motion is unrolled into pieces, one for each pass through each track. An `Entity` walks from one piece's
beginning or end to the next, adding up differences. An angle that the rules leave open is NaN.
"""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import formulas
import numpy as np

HORIZON = 12.0
"""Endless motions are unrolled this far."""


@dataclass(frozen=True, eq=False)
class Piece:
    column: str  # or "call", "emit", "remove", "show", "blink", "loop"
    shape: object  # the column's value at the beginning -> a curve in u, whose value at 0 is a jump
    end: float = 0.0
    begin: float = 0.0
    progress: object = None  # time -> (u, its rate); None for an instant
    to: bool = False
    path: bool = False
    face: bool = False
    backward: bool = False
    retraces: bool = False  # whether it is on the way back of a yoyo
    key: tuple = ()  # which pass this is; the way back of a yoyo has the same
    ease: object = None  # the outermost ease round it
    axes: str = "xy"  # those of a place that it moves; a map leaves alone a Tween of one
    tween: bool = False
    multiplies: bool = False
    in_yoyo: bool = False
    fixed_goal: bool = True  # whether a To-motion ends on one value wherever it starts
    loop: object = None  # the loop from whose beginning a ScaleBy multiplies it


@dataclass(frozen=True)
class Motion:
    duration: float
    pieces: tuple = ()

    def _within(self, offset, total, tag):
        """The pieces, as part of something longer. Time can overshoot only at that thing's own ends."""
        low = -math.inf if offset < 1e-9 else 0.0
        high = math.inf if offset + self.duration > total - 1e-9 else self.duration

        def clock(t):
            return min(max(t - offset, low), high), float(low <= t - offset < high)

        return [_retimed(p, clock, p.begin + offset, p.end + offset, key=(tag, *p.key)) for p in self.pieces]

    def __add__(self, other):
        return sequence(self, other)

    def __or__(self, other):
        total = max(self.duration, other.duration)
        return Motion(total, (*self._within(0, total, 0), *other._within(0, total, 1)))

    def __mul__(self, times):
        if any(p.multiplies for p in self.pieces) or not any(p.column.startswith("scale") for p in self.pieces):
            return sequence(*[self] * times)
        mark = Motion(0.0, (Piece("loop", loop := object()),))  # at both ends, as it may be reversed
        return sequence(mark, *[self._in_loop(loop)] * times, mark)

    def _in_loop(self, loop):
        return replace(self, pieces=tuple(replace(p, loop=loop) for p in self.pieces if p.column != "loop"))

    def forever(self):
        return replace(self * math.ceil(HORIZON / self.duration), duration=math.inf)

    def reversed(self):
        d = self.duration
        pieces = [
            _retimed(p, lambda t: (d - t, -1.0), d - p.end, d - p.begin, backward=not p.backward) for p in self.pieces
        ]
        return Motion(d, tuple(pieces[::-1]))

    def yoyo(self):
        d = self.duration
        there = Motion(d, tuple(replace(p, in_yoyo=True) for p in self._in_loop(None).pieces))
        back = [replace(p, retraces=True) for p in there.reversed()._within(d, 2 * d, 0)]
        return Motion(2 * d, (*there._within(0, 2 * d, 0), *back))

    def faster(self, k):
        pieces = [_retimed(p, lambda t: (t * k, k), p.begin / k, p.end / k) for p in self.pieces]
        return Motion(self.duration / k, tuple(pieces))

    def eased(self, ease):
        f, d = formulas.EASES.get(ease, ease), self.duration
        if d == 0 or ease == "linear":
            return self

        def clock(t):
            if not 0 < t < d:
                return t, 1.0
            low, high = max(t / d - 1e-8, 0.0), min(t / d + 1e-8, 1.0)
            return d * float(f(t / d)), max(abs(float(f(high) - f(low))) / (high - low), 1e-9)

        def warp(p):
            begin = d * formulas.first_crossing(f, p.begin / d)
            end = d * (1 - formulas.first_crossing(lambda u: 1 - f(1 - u), 1 - p.end / d))
            return _retimed(p, clock, begin, end if p.progress else begin, ease=clock)

        return Motion(d, tuple(map(warp, self._in_loop(None).pieces)))

    def mapped(self, matrix):
        (a, b, x), (c, d, y) = matrix
        det = a * d - b * c

        def linear(z):
            return complex(a, c) * z.real + complex(b, d) * z.imag

        def back(z):
            z -= complex(x, y)
            return (complex(d, -c) * z.real + complex(-b, a) * z.imag) / det

        def through(p):
            if p.tween:
                return p
            if p.column == "place":
                return replace(p, shape=lambda start: _then(p.shape(back(start)), linear))
            if p.column == "angle" and p.to:
                sweep = formulas.heading(linear(np.exp(-1j * np.radians(np.linspace(0, p.shape.target, 99)))))
                return replace(p, shape=_Turn(np.unwrap(sweep, period=360)[-1], p.shape.shortest))
            if p.column == "angle":
                return replace(p, shape=lambda start: _then(p.shape(start), lambda v: v * np.sign(det)))
            return p

        return Motion(self.duration, tuple(map(through, self.pieces)))


def _then(f, g):
    return lambda u: g(f(u))


def _retimed(piece, clock, begin, end, **changes):
    def progress(t):
        inner, rate = clock(t)
        u, inner_rate = piece.progress(inner)
        return u, rate * inner_rate

    return replace(piece, progress=piece.progress and progress, begin=begin, end=end, **changes)


def sequence(*motions):
    total, offset, pieces = sum(m.duration for m in motions), 0.0, []
    for i, motion in enumerate(motions):
        pieces += motion._within(offset, total, i)
        offset += motion.duration
    return Motion(total, tuple(pieces))


def _tracks(d, shapes, **flags):
    progress = (lambda t: (t / d, 1 / d)) if d else None
    return Motion(d, tuple(Piece(c, s, d, 0.0, progress, key=(c,), **flags) for c, s in shapes.items()))


def _by(d, **amounts):
    return _tracks(d, {c: lambda _, v=v: formulas.line(v) for c, v in amounts.items()})


def _to(d, **targets):
    return _tracks(d, {c: lambda start, v=v: formulas.line(v - start) for c, v in targets.items()}, to=True)


def _scale_by(d, x, y=None):
    """A factor of 0 counts as 1e-20, so that it can be undone."""
    factors = {"scale_x": x or 1e-20, "scale_y": (x if y is None else y) or 1e-20}
    return _tracks(d, {c: lambda _, k=k: lambda u: 1 - u + k * u for c, k in factors.items()}, multiplies=True)


def _tween(d, column, to=None, by=None):
    columns = {"scale": ["scale_x", "scale_y"], "x": ["place"], "y": ["place"]}.get(column, [column])
    axes, unit = column if column in ("x", "y") else "xy", 1j if column == "y" else 1

    def shape(start):
        return formulas.line(by * unit if to is None else to * unit - _along(axes, start))

    return _tracks(d, dict.fromkeys(columns, shape), to=by is None, tween=True, axes=axes)


def _along(axes, value):
    return value if axes == "xy" else value.real if axes == "x" else 1j * value.imag if axes == "y" else 0.0


def _path(d, make, periodic=False, face=False, even=False, absolute=False, **flags):
    """`make` is given a function that turns each of the path's points into an offset."""

    def shape(start):
        curve = make(lambda point: complex(*point) - (start if absolute else 0))
        curve = formulas.evened(curve) if even else curve
        return curve if periodic else formulas.straight_on(curve)

    return _tracks(d, {"place": shape}, to=absolute, path=True, face=face, **flags)


def _drawn(d, curve, absolute=False, **options):
    """A curve with a place of its own."""
    if absolute:
        return _path(d, lambda at: _then(curve, lambda z: z + at((0, 0))), absolute=True, **options)
    return _path(d, lambda _: formulas.from_zero(curve), **options)


def _ellipse(d, radii, turns=1, phase=0, tilt=0, center=(0, 0), **options):
    curve = _then(formulas.ellipse(*radii, turns, phase, tilt), lambda z: z + complex(*center))
    return _drawn(d, curve, periodic=True, **options)


def _polyline(d, points, closed=False, **options):
    if closed and options.get("absolute"):
        points, closed = [*points, points[0]], False
    return _path(d, lambda at: formulas.polyline([*map(at, points)], closed), **options)


def _spline(d, points, tension=0, closed=False, alpha=0, **options):
    if closed and options.get("absolute"):
        return _path(d, lambda at: formulas.spline_loop([*map(at, points)], tension, alpha), **options)
    return _path(d, lambda at: formulas.spline([*map(at, points)], tension, closed, alpha), **options)


def _svg(d, path_data, **options):
    """Only "M x y C ..."."""
    numbers = [float(word) for word in path_data.split() if not word.isalpha()]
    first, *rest = (complex(x, -y) for x, y in zip(numbers[::2], numbers[1::2], strict=True))
    curve = _then(formulas.bezier(*(point - first for point in rest)), lambda z: z + first)
    return _drawn(d, curve, even=True, **options)


@dataclass
class _Turn:
    target: float
    shortest: bool

    def __call__(self, start):
        turn = formulas.wrapped(self.target - start) if self.shortest else self.target - start
        return lambda u: self.target - start - turn * (1 - u)


def _pair(f):
    return lambda u: f(u)[0] + 1j * f(u)[1]


def _colors(color):
    return dict(zip(("red", "green", "blue"), color, strict=True))


MOTIONS = {
    "MoveBy": lambda d, by, **o: _path(d, lambda at: formulas.line(at(by)), **o),
    "MoveTo": lambda d, to, **o: _path(d, lambda at: formulas.line(at(to)), absolute=True, **o),
    "Circle": lambda d, center, turns=1, **o: _path(
        d, lambda at: formulas.circle(at(center), turns), True, fixed_goal=False, **o
    ),
    "Ellipse": _ellipse,
    "Sine": lambda d, by, *a, **o: _path(d, lambda at: formulas.sine(at(by), *a), True, fixed_goal=False, **o),
    "Cycloid": lambda d, *a, **o: _path(d, lambda _: formulas.cycloid(*a), True, **o),
    "Bezier": lambda d, *points, **o: _path(d, lambda at: formulas.bezier(*map(at, points)), **o),
    "Polyline": _polyline,
    "Spline": _spline,
    "Svg": _svg,
    "Trace": lambda d, f, **o: _drawn(d, _pair(f), **o),
    "JumpBy": lambda d, by, *a: _tracks(d, {"place": lambda _: formulas.jump(complex(*by), *a)}),
    "JumpTo": lambda d, to, *a: _tracks(d, {"place": lambda z: formulas.jump(complex(*to) - z, *a)}, to=True),
    "Place": lambda at: _to(0, place=complex(*at)),
    "RotateBy": lambda d, degrees: _by(d, angle=degrees),
    "RotateTo": lambda d, degrees, shortest=True: _tracks(d, {"angle": _Turn(degrees, shortest)}, to=True),
    "ScaleBy": _scale_by,
    "ScaleTo": lambda d, x, y=None: _to(d, scale_x=x, scale_y=x if y is None else y),
    "FadeTo": lambda d, alpha: _to(d, alpha=alpha),
    "TintBy": lambda d, color: _by(d, **_colors(color)),
    "TintTo": lambda d, color: _to(d, **_colors(color)),
    "Tween": _tween,
    "Blink": lambda d, times: _tracks(d, {"blink": times}),
    "Wait": Motion,
    "Show": lambda: _tracks(0, {"show": True}),
    "Hide": lambda: _tracks(0, {"show": False}),
    "Call": lambda fn: _tracks(0, {"call": fn}),
    "Emit": lambda tag: _tracks(0, {"emit": tag}),
    "Remove": lambda: _tracks(0, {"remove": None}),
    "cubic_bezier": formulas.cubic_bezier,
}


def _turn_of(piece, ends):
    """At one moment, pieces end before any begins, and Remove goes last."""
    return 0 if ends else 2 if piece.column == "remove" else 1


DEFAULTS = {"place": 0j, "angle": 0.0, "scale_x": 1.0, "scale_y": 1.0, "alpha": 255.0, "forward": 0.0}
DEFAULTS |= {"red": 255.0, "green": 255.0, "blue": 255.0, "fuel": 0.0}


@dataclass(eq=False)
class Run:
    motion: Motion
    events: list  # (time, piece, whether it is the end), in order
    time: float = 0.0
    speed: float = 1.0
    paused: bool = False
    clock: object = None
    running: dict = field(default_factory=dict)  # piece -> its curve
    curves: dict = field(default_factory=dict)  # key -> the curve that a To-motion found on its way out
    applied: dict = field(default_factory=dict)  # piece -> the progress up to which its curve has been applied
    gains: dict = field(default_factory=dict)  # key or (loop, column) -> what ScaleBy has since multiplied it by
    debts: dict = field(default_factory=dict)  # key -> how far from home a yoyo's To-motion is going to be
    token: object = field(default_factory=object)  # shared with its copies
    silenced: set = field(default_factory=set)  # (column, axis) pairs, and the keys of passes that were taken over

    def rate(self):
        return 0.0 if self.paused else self.speed * (self.clock.speed if self.clock else 1.0)

    def progress(self, piece, shift=0.0):
        return piece.progress(min(max(self.time + shift, piece.begin + 1e-13), piece.end - 1e-13))


class Entity:
    def __init__(self, **columns):
        self.columns = {**DEFAULTS, **columns}
        self.shown, self.alive, self.heading_kept, self.runs, self.emitted = 1, True, False, [], []
        self.peak = 1.0  # the largest scale so far, which sets the size of rounding errors

    def do(self, motion, elapsed=0.0, clock=None):
        events = [(p.begin, i, p, False) for i, p in enumerate(motion.pieces)]
        events += [(p.end, i, p, True) for i, p in enumerate(motion.pieces) if p.progress]
        events.sort(key=lambda event: (round(event[0], 9), _turn_of(*event[2:]), event[1]))
        run = Run(motion, [(t, p, ends) for t, _, p, ends in events], min(elapsed, 0.0), clock=clock)
        self.runs.append(run)
        while self.alive and run.events and run.events[0][0] <= elapsed + 1e-7:
            time, piece, _ = run.events[0]
            if piece.column in ("call", "emit") and time >= elapsed - 1e-7:
                break
            self._move(run, time)
            self._happen(run, quiet=True)
        self._move(run, elapsed)
        return run

    def stop(self, run):
        for piece in list(run.running):
            self._end(run, piece)
        self.runs.remove(run)

    def seek(self, run, time):
        """For relative motions: apply m(time) - m(now)."""
        now, then = Entity(), Entity()
        now.do(run.motion, run.time)
        replayed = then.do(run.motion, time)
        for name, value in then.columns.items():
            if name.startswith("scale"):
                self._multiply(name, value / now.columns[name])
            else:
                self.columns[name] += value - now.columns[name]
        for name in "time", "events", "running", "applied", "gains":
            setattr(run, name, getattr(replayed, name))

    def step(self, dt):
        while self.alive:
            waits = [
                ((run.events[0][0] - run.time) / run.rate(), _turn_of(*run.events[0][1:]), i)
                for i, run in enumerate(self.runs)
                if run.events and run.rate()
            ]
            wait, _, i = min(waits, key=lambda w: (round(w[0], 9), w[1:]), default=(math.inf, 0, 0))
            for run in self.runs:
                self._move(run, run.time + run.rate() * min(wait, dt))
            if wait > dt + 1e-7:
                return
            dt = max(dt - wait, 0.0)
            self._happen(self.runs[i])

    def _multiply(self, column, factor):
        self.columns[column] *= factor
        for run in self.runs:
            run.gains = {key: gain * factor if key[-1] == column else gain for key, gain in run.gains.items()}

    def _apply(self, run, piece, curve, before, after):
        if piece.multiplies:
            self._multiply(piece.column, curve(after) / curve(before))
        else:
            self.columns[piece.column] += (curve(after) - curve(before)) * run.gains[piece.key]
        run.applied[piece] = after
        self.peak = max(self.peak, abs(self.columns["scale_x"]), abs(self.columns["scale_y"]))

    def _move(self, run, time):
        self.heading_kept &= abs(time - run.time) < 1e-9
        run.time = time
        for piece, curve in run.running.items():
            if piece.column != "blink":
                is_at_an_end = not piece.begin + 1e-12 < time < piece.end - 1e-12
                last = float((time - piece.begin > piece.end - time) != piece.backward)
                self._apply(run, piece, curve, run.applied[piece], last if is_at_an_end else run.progress(piece)[0])

    def _happen(self, run, quiet=False):
        _, piece, ends = run.events.pop(0)
        if ends:
            if piece in run.running:
                self._end(run, piece)
        elif piece.column == "loop":
            run.gains |= {(piece.shape, column): 1.0 for column in ("scale_x", "scale_y")}
        elif piece.column == "remove":
            self.alive = False
        elif piece.column == "show" and piece.key in run.curves:  # a yoyo undoes the change it made, if any
            run.curves[piece.key] *= -1
            self.shown += run.curves[piece.key]
        elif piece.column == "show":
            shown = int(piece.shape != piece.backward)
            self.shown, run.curves[piece.key] = shown, shown - (self.shown > 0)
        elif piece.column == "blink":
            run.running[piece] = piece.shape
        elif piece.column in ("call", "emit"):
            if not quiet:
                self._fire(piece)
        elif axes := self._axes_left(run, piece):
            self._begin(run, piece, axes)

    def _axes_left(self, run, piece):
        """Only a Place can do without one of its two axes."""
        left = "".join(
            axis for axis in piece.axes if not (piece.to and {(piece.column, axis), piece.key} & run.silenced)
        )
        return left if left == piece.axes or not piece.progress else ""

    def _end(self, run, piece):
        """Paths that end together leave the entity with the heading that they gave it together."""
        if piece.path and not self.heading_kept and any(p.face for r in self.runs for p in r.running):
            self._turn_from(self.angle(-1e-10))
        del run.running[piece]

    def _turn_from(self, heading):
        """A RotateTo goes on from there to its target. Its course is left open if it is eased."""
        for run in self.runs:
            for piece, curve in run.running.items():
                if piece.to and piece.column == "angle" and piece.end > run.time + 1e-7:
                    u, last = run.progress(piece)[0], float(not piece.backward)
                    target = math.nan if piece.ease else self.columns["angle"] + curve(last) - curve(u)
                    turn = formulas.wrapped(target - heading) if piece.shape.shortest else target - heading
                    run.running[piece], heading = formulas.line(turn / (last - u)), target - turn
        self.columns["angle"], self.heading_kept = heading, True

    def _fire(self, piece):
        if piece.column == "call":
            self.heading_kept = False  # a stop keeps the heading that the callback sees
            piece.shape(self)
        else:
            self.emitted.append((piece.shape, self.columns["place"]))

    def _begin(self, run, piece, axes):
        column, key, first = piece.column, piece.key, float(piece.backward)
        gain = run.gains.setdefault(key, run.gains.get((piece.loop, column), 1.0))
        if piece.to and piece.retraces:
            curve = _then(run.curves[key], partial(_along, axes))
        elif piece.to:
            debt = self._take_over(run, piece, axes) / gain
            if column == "angle" and not self.heading_kept and self._was_facing(run):
                self.columns["angle"] = self.angle(1e-10)
            start, run.debts[key] = self.columns[column] / gain, debt if piece.in_yoyo and piece.fixed_goal else 0.0
            curve, run.curves[key] = (
                _then(piece.shape(start), partial(_along, axes)),
                piece.shape(start - run.debts[key]),
            )
            self.columns[column] += curve(0.0) * gain
        else:
            curve = piece.shape(self.columns[column])
        if piece.multiplies and abs(self.columns[column] * curve(1 - first) / curve(first)) > 1e12:
            self.peak = math.inf
        if piece.to and piece.in_yoyo:
            run.debts[key] += curve(1 - first) - curve(first)
        if piece.progress:
            run.running[piece], run.applied[piece] = curve, first
        else:
            self._apply(run, piece, curve, first, 1 - first)

    def _was_facing(self, run):
        """Paths that a run is only now beginning do not count."""
        return any(p.face and (r is not run or p.begin < run.time - 1e-7) for r in self.runs for p in r.running)

    def _take_over(self, run, piece, axes):
        """Gives how far from home the yoyos that lose the axes have left them."""
        debt = 0.0
        for other in self.runs[: self.runs.index(run) + 1]:
            losers = []
            if other is not run and other.time < other.motion.duration:
                losers = [key for key in other.debts if key[-1] == piece.column]
            if other is not run:
                other.silenced |= {(piece.column, axis) for axis in axes}
            for rival, curve in list(other.running.items()):
                together = other is run and piece.ease and rival.ease is piece.ease
                if rival.to and rival.column == piece.column and set(rival.axes) & set(axes) and not together:
                    if rival.in_yoyo:
                        other.debts[rival.key] -= curve(float(not rival.backward)) - curve(other.applied[rival])
                    self._end(other, rival)
                    other.silenced.add(rival.key)  # so a yoyo does not retrace it
                    losers.append(rival.key)
            for key in losers:
                owed = _along(axes, other.debts[key])
                other.debts[key] -= owed
                debt += owed * other.gains[key]
        return debt

    def angle(self, shift=1e-7):
        """The heading just after now, or just before, while a path is facing; else the column."""
        paths = [(run, p, curve) for run in self.runs for p, curve in run.running.items() if p.path]
        if not any(piece.face for _, piece, _ in paths):
            return self.columns["angle"]
        facing, velocities = False, []
        for run, piece, curve in paths:
            u, rate = run.progress(piece, shift)
            ahead, behind = (formulas.tangent(curve, u + h, h / 10) for h in (1e-4, -1e-4))
            if rate and 1e-3 < abs(u - 0.5) < 0.499 and not abs(ahead - behind) < 0.03 * abs(ahead):
                return math.nan  # at a corner or near a cusp
            direction = formulas.tangent(curve, u)
            if rate and abs(direction) < 3:
                return math.nan
            facing |= piece.face and rate != 0
            velocities += [direction * rate * run.rate()] if rate else []
        total, most = sum(velocities), max(map(abs, velocities), default=0)
        if not facing or abs(total) <= 0.2 * most or (len(velocities) > 1 and most < 0.1):
            return math.nan
        return formulas.wrapped(formulas.heading(total) - self.columns["forward"])

    def visible(self):
        for run in self.runs:
            for piece, times in run.running.items():
                if piece.column == "blink":
                    u, rate = run.progress(piece, 1e-9)
                    u = np.clip(u, 1e-9, 1 - 1e-9) if abs(u - 0.5) < 0.500001 else u
                    if rate and u * times % 1 >= 0.5:
                        return False
        return self.shown > 0

    def read(self):
        """The columns under Shoal's names."""
        columns = {**self.columns, "angle": self.angle(), "visible": float(self.visible())}
        place = complex(columns.pop("place"))
        clamped = {name: min(max(columns[name], 0), 255) for name in ("alpha", "red", "green", "blue")}
        return {"x": place.real, "y": place.imag, **columns, **clamped, "peak": self.peak}
