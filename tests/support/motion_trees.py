"""Random motions, written as Python text so that Shoal and the reference can each build their own.

`each(a, b, c)` in the text is a per-entity value: member i gets the one at i % KINDS.
"""

import random
import re

import formulas
import numpy as np
import reference

import shoal

KINDS = 3
TO_COLUMNS = frozenset({"place", "angle", "scale", "alpha", "color", "fuel"})
_EASES = [*map(repr, formulas.EASES), "cubic_bezier(0.3, -0.4, 0.6, 1.3)", "smoothstep"]
_BOUNDED = [ease for ease in _EASES if not ease.startswith(("'back", "'elastic", "cubic_bezier"))]


def smoothstep(u):
    return u * u * (3 - 2 * u)


def stairs(u):
    return np.round(u * 5) / 5


def spiral(u):
    return (20 + 60 * u) * np.cos(5 * u), (20 + 60 * u) * np.sin(5 * u)


FUNCTIONS = {"spiral": spiral, "smoothstep": smoothstep, "stairs": stairs}


def for_shoal(text, n, call=None):
    def each(*values):
        return np.array(values)[np.arange(n) % KINDS]

    return eval(text, {**vars(shoal), "each": each, "call": call, **FUNCTIONS})


def for_reference(text, member, call=str):
    names = {"each": lambda *values: values[member % KINDS], "call": call}
    return eval(text, {**reference.MOTIONS, **names, **FUNCTIONS})


class Trees:
    """`to` is the set of columns on which a tree may use To-motions."""

    operators = "++++|||*ryeefm"
    rivalry = 0.3  # how often parallel branches may have To-motions on one column

    def __init__(self, seed, per_entity=0.25, facing=0.3, callbacks=True):
        self.random = random.Random(seed)
        self.per_entity, self.facing, self.callbacks = per_entity, facing, callbacks

    def chance(self, p):
        return self.random.random() < p

    def _each(self, make):
        return f"each({', '.join(make() for _ in range(KINDS))})" if self.chance(self.per_entity) else make()

    def _numbers(self, count, low, high):
        return ", ".join(f"{self.random.uniform(low, high):.4f}" for _ in range(count))

    def number(self, low, high):
        return self._each(lambda: self._numbers(1, low, high))

    def point(self, count=2, low=-200, high=200):
        return self._each(lambda: f"({self._numbers(count, low, high)})")

    def points(self):
        return f"[{', '.join(f'({self._numbers(2, -200, 200)})' for _ in range(self.random.randint(2, 4)))}]"

    def path(self, d, to):
        number, point = self.number, self.point
        absolute = "place" in to and self.chance(0.35)
        world = ", absolute=True" * absolute
        even = ", even=True" * self.chance(0.1)
        call = self.random.choice(
            [
                f"{'MoveTo' if absolute else 'MoveBy'}({d}, {point()}",
                f"{'MoveTo' if absolute else 'MoveBy'}({d}, {point()}",
                f"Circle({d}, {point()}, {number(-2, 2)}{world}",
                f"Ellipse({d}, {point(2, 30, 150)}, {number(-2, 2)}, {number(0, 1)}, {number(-90, 90)}"
                + (f", center={point()}{world}" if absolute else even),
                f"Sine({d}, {point()}, {number(-50, 50)}, {number(0.5, 3)}{world}{even}",
                f"Cycloid({d}, {number(10, 40)}, {number(0.5, 2)}, {number(0, 1)}{even}",
                f"Bezier({d}, {', '.join(point() for _ in range(self.random.choice([2, 3, 6])))}{world}{even}",
                f"Polyline({d}, {self.points()}, {self.chance(0.3)}{world}",
                f"Spline({d}, {self.points()}, {self._numbers(1, 0, 0.5)}, {self.chance(0.3)}{world}{even}",
                f"Svg({d}, '{self._drawing()}'{world}",
                f"Trace({d}, spiral{world}{even}",
            ]
        )
        return call + ", face=True" * self.chance(self.facing) + ")"

    def _drawing(self):
        return f"M {self._numbers(2, -99, 99)} C {self._numbers(6, -99, 99)}".replace(",", "")

    def simple(self, to, timed=False):
        number, point, choice = self.number, self.point, self.random.choice
        d = number(0.2, 1.5)
        if self.chance(0.4):
            return self.path(d, to)
        if not timed and self.chance(0.35):
            instants = ["Show()", "Hide()", f"MoveBy(0, {point()})", "Wait(0)"]
            instants += [f"Place({point()})"] * ("place" in to)
            return choice(instants + [f"Call(call({self.random.randrange(99)}))", "Emit('e')"] * 3 * self.callbacks)
        absolute = {
            "place": f"JumpTo({d}, {point()}, {number(10, 60)}, {choice('123')})",
            "angle": f"RotateTo({d}, {number(-170, 170)}, {self.chance(0.7)})",
            "scale": f"ScaleTo({d}, {number(0.8, 1.5)}, {number(0.8, 1.5)})",
            "alpha": f"FadeTo({d}, {number(90, 160)})",
            "color": f"TintTo({d}, {point(3, 90, 160)})",
            "fuel": f"Tween({d}, 'fuel', to={number(-50, 50)})",
        }
        relative = [
            f"JumpBy({d}, {point()}, {number(10, 60)}, {choice('123')})",
            f"RotateBy({d}, {number(-400, 400)})",
            f"ScaleBy({d}, {number(0.85, 1.15)})",
            f"TintBy({d}, {point(3, -1, 1)})",
            f"Tween({d}, 'fuel', by={number(-50, 50)})",
            f"Blink({d}, {choice('123')})",
            f"Wait({d})",
        ]
        return choice(relative + [absolute[column] for column in sorted(to)])

    def tree(self, depth, to=TO_COLUMNS, timed=False, plain=True):
        """`timed` trees take time. Only `plain` ones, in no ease or yoyo, may have rival To-motions."""
        if depth == 0 or self.chance(0.1):
            return self.simple(to, timed)

        def child(to=to, timed=timed, plain=plain):
            return self.tree(depth - 1, to, timed, plain)

        match self.random.choice(self.operators):
            case "+":
                parts = [child(), *(child(timed=False) for _ in range(self.random.randint(1, 2)))]
                self.random.shuffle(parts)
                return f"({' + '.join(parts)})"
            case "|":
                left = {column for column in sorted(to) if self.chance(0.5)}
                left, right = (to, to) if plain and self.chance(self.rivalry) else (left, to - left)
                return f"({child(left)} | {child(right)})"
            case "*":
                return f"({child()} * {self.random.randint(1, 3)})"
            case "r":
                return f"{child(set(), plain=False)}.reversed()"
            case "y":
                return f"{child(plain=False)}.yoyo()"
            case "e":
                inner = child(plain=False)
                paced = re.search(r"(Ellipse|Sine|Cycloid)\(([^A-Z]|True)*even", inner)  # far out, only roughly even
                return f"{inner}.eased({self.random.choice(_BOUNDED if paced else _EASES)})"
            case "f":
                return f"{child()}.faster({self.number(0.6, 2)})"
        a, b, c, d = self.random.choice([(-1, 0, 0, 1), (0, -1, 1, 0), (1.5, 0.5, 0, 0.75), (-1, 0, 0, -1)])
        return f"{child()}.mapped([[{a}, {b}, 40], [{c}, {d}, -25]])"

    def motion(self, depth=3, to=TO_COLUMNS, removal=0.1):
        if self.chance(0.2):
            return f"({self.simple(to)} + {self.tree(depth - 1, to, timed=True)}.forever())"
        return f"({self.tree(depth, to)}{' + Remove()' * self.chance(removal)})"


class Effects(Trees):
    """Trees on one column, so that they often meet: yoyos, loops, single axes, stepped eases and extreme factors."""

    operators = "++|||**yyyref"
    rivalry = 0.8

    def __init__(self, seed, **options):
        super().__init__(seed, **options)
        self.column = self.random.choice(["scale", "scale", "place", "place", "color", "angle"])
        self.is_extreme = self.chance(0.4)

    def factor(self):
        factors = [0, 1e-3, 1e-6, 0.5, 2, 1000] if self.is_extreme else [0.5, 0.8, 1.25, 2]
        return self._each(lambda: repr(self.random.choice(factors)))

    def simple(self, to, timed=False):
        number, point, choice = self.number, self.point, self.random.choice
        d = number(0.2, 1.5)
        if self.chance(0.2):
            instants = [f"Call(call({self.random.randrange(99)}))"] * (self.callbacks and not timed)
            return choice([f"Wait({d})", *instants])
        parts, low, high, step = {
            "scale": (["scale", "scale_x", "scale_y"], 0.5, 2, 0.3),
            "place": (["x", "y"], -200, 200, 100),
            "color": (["red", "green", "blue"], 90, 160, 1),
            "angle": (["angle"], -170, 170, 100),
        }[self.column]
        relative, absolute, instant = {
            "scale": (
                f"ScaleBy({d}, {self.factor()})",
                f"ScaleTo({d}, {number(low, high)}, {number(low, high)})",
                "ScaleBy(0, 1, -1)",
            ),
            "place": (f"MoveBy({d}, {point()})", f"MoveTo({d}, {point()})", f"Place({point()})"),
            "color": (f"TintBy({d}, {point(3, -1, 1)})", f"TintTo({d}, {point(3, low, high)})", "Wait(0)"),
            "angle": (f"RotateBy({d}, {number(low, high)})", f"RotateTo({d}, {number(low, high)})", "Wait(0)"),
        }[self.column]
        options = [relative, f"Tween({d}, {choice(parts)!r}, by={number(-step, step)})"]
        if self.column in to:
            if not timed and self.chance(0.15):
                return instant
            options += [absolute, absolute, f"Tween({d}, {choice(parts)!r}, to={number(low, high)})"]
        return choice(options) + ".eased(stairs)" * (not self.is_extreme and self.chance(0.1))
