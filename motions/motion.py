"""`Motion`, and the ways of combining motions."""

import inspect
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from shoal.kernels.limits import REACHED
from shoal.kernels.timeline.bytecode import WAIT
from shoal.motions.compile import easing, maps, plans, reversal
from shoal.motions.compile.assembler import Columns
from shoal.motions.compile.plans import Plan
from shoal.motions.compile.programs import Program
from shoal.motions.traits import Traits, joined_traits, wrapped_traits
from shoal.motions.values import checks
from shoal.motions.values.checks import Members, Number, NumberLike
from shoal.motions.values.ease_names import EaseName
from shoal.motions.values.eases import Ease, as_ease
from shoal.motions.values.spelling import quoted

_MOST_CACHED = 16
"""The most parts for which joined traits are remembered."""


def show(value: Any) -> str:
    """An argument as it would be written."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, tuple):
        if all(isinstance(part, np.ndarray) for part in value):
            return show(np.column_stack(np.broadcast_arrays(*value)))
        return f"({', '.join(map(show, value))})"
    if isinstance(value, np.ndarray):
        return " ".join(np.array_repr(value).split())
    return getattr(value, "__name__", None) or repr(value)


class Motion:
    """Something an entity can do over time. Motions are immutable, and can be started any number of times.

    Any number in one may be an (n,) array and any point an (n, 2) array: member i gets value i.
    """

    __array_ufunc__ = None  # so that `counts * motion` reaches __rmul__
    _traits = Traits()
    _binding = 3  # how tightly its repr holds together: | is 0, + is 1, * is 2
    _code: Program | None = None  # if it names no columns and no tags
    _duration: Number
    _arrays: Members  # the length of its arrays
    _arguments: dict[str, Any]

    def _keep(self, duration: Number, **arguments: Any) -> None:
        """Record checked arguments under their parameters' names."""
        self._duration, self._arguments, self._arrays = duration, arguments, checks.members(arguments)

    @property
    def _members(self) -> Members:
        """How many members a group must have to play it; None if any number will do."""
        return None if self._arrays and self._arrays[0] == 1 else self._arrays

    def _plan(self) -> Plan:
        raise NotImplementedError

    def _program(self, columns: Columns) -> Program:
        """The motion's code, for a world that has the columns and tags that it names in these places.

        It lives as long as the motion.
        """
        key, own = f"_code {sorted(columns.items(), key=str)}" if columns else "_code", self.__dict__
        program: Program = own.get(key) or own.setdefault(key, Program(self._plan(), columns))
        return program

    @property
    def duration(self) -> Any:
        """Seconds: a float, an array of them, `inf` if endless, or None if it depends on the entity's place."""
        return checks.frozen(self._duration) if isinstance(self._duration, np.ndarray) else self._duration

    def __add__(self, other: "Motion") -> "Motion":
        return Sequence(self, other) if isinstance(other, Motion) else NotImplemented

    def __or__(self, other: "Motion") -> "Motion":
        return Parallel(self, other) if isinstance(other, Motion) else NotImplemented

    def __mul__(self, times: NumberLike) -> "Motion":
        return Repeat(self, times)

    __rmul__ = __mul__

    if TYPE_CHECKING:  # so that `m += FadeOut(1)` is accepted whichever motion `m` began as

        def __iadd__(self, other: "Motion") -> Self: ...
        def __ior__(self, other: "Motion") -> Self: ...
        def __imul__(self, times: NumberLike) -> Self: ...

    def forever(self) -> "Motion":
        """This motion over and over, each pass from where the last ended."""
        return Forever(self)

    def reversed(self) -> "Motion":
        """This motion backwards, eases included, played from where the entity is. To-motions refuse."""
        return Reversed(self)

    def yoyo(self) -> "Motion":
        """This motion there and back once."""
        return Yoyo(self)

    def eased(self, ease: EaseName | Ease | Callable[[float], float]) -> "Motion":
        """This motion on eased time: a name from `EASES`, a `cubic_bezier`, or a function from 0..1 to 0..1."""
        return Eased(self, ease)

    def faster(self, k: NumberLike) -> "Motion":
        """This motion `k` times as fast."""
        return Faster(self, k)

    def mapped(self, matrix: ArrayLike) -> "Motion":
        """This motion through a 2x3 affine matrix, whose translation moves world points only."""
        return Mapped(self, matrix)

    def until(self, x: "Condition | NumberLike") -> "Motion":
        """This motion, ended early where it is: after some seconds, or once `Outside` or `Touching` holds."""
        return Until(self, x)

    def oriented(self) -> "Motion":
        """This motion turned so that +x is where the entity points as it begins. World points stay where they are."""
        return Oriented(self)

    def __repr__(self) -> str:
        parts, given = [], dict(self._arguments)
        parameters: dict[str, inspect.Parameter] = {}
        for owner in type(self).__mro__[-2::-1]:
            parameters.update(inspect.signature(owner).parameters)
        for name, parameter in inspect.signature(type(self)).parameters.items():
            items = [show(given.pop(key)) for key in list(given) if key.startswith(f"{name}[")]
            if items:
                parts += items if parameter.kind is parameter.VAR_POSITIONAL else [f"[{', '.join(items)}]"]
            elif parameter.default is parameter.empty and name in given:
                parts.append(show(given.pop(name)))
        for name, value in given.items():
            default = parameters[name].default if name in parameters else inspect.Parameter.empty
            if isinstance(value, np.ndarray | tuple) or value != default:
                parts.append(f"{name}={show(value)}")
        return f"{type(self).__name__}({', '.join(parts)})"

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_code")}


def _bracketed(motion: Motion, binding: int) -> str:
    return f"({motion!r})" if motion._binding < binding else repr(motion)


class _Series(Motion):
    """Several motions. `a + b + c` keeps its operands as given, so building a long one is linear."""

    _symbol: str

    def __init__(self, *motions: Motion) -> None:
        name = type(self).__name__
        if not motions:
            raise ValueError(f"{name} needs at least one motion")
        self._operands, self._arrays, parts, durations = motions, None, [], []
        for motion in motions:
            if not isinstance(motion, Motion):
                raise TypeError(f"{name} takes motions, one to an argument, not {quoted(motion)}")
            self._arrays = checks.agree(self._arrays, motion._arrays)
            parts.append((motion._traits, type(motion) is type(self)))
            durations.append(motion._duration)
        in_turn = isinstance(self, Sequence)
        self._traits = (joined_traits if len(parts) <= _MOST_CACHED else joined_traits.__wrapped__)(in_turn, *parts)
        self._duration = math.inf if self._traits.endless else (plans.total if in_turn else plans.longest)(durations)

    def _parts(self) -> list[Motion]:
        parts, stack = [], list(reversed(self._operands))
        while stack:
            motion = stack.pop()
            if isinstance(motion, _Series) and type(motion) is type(self):
                stack += reversed(motion._operands)
            else:
                parts.append(motion)
        return parts

    def __repr__(self) -> str:
        return self._symbol.join(_bracketed(part, self._binding) for part in self._parts())

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_operands": tuple(self._parts())}  # a long one nests too deeply to pickle


class Sequence(_Series):
    """Motions one after another: `a + b`. Leftover time carries across each boundary."""

    _symbol, _binding = " + ", 1

    def _plan(self) -> Plan:
        return plans.chain([part._plan() for part in self._parts()])


class Parallel(_Series):
    """Motions side by side: `a | b`. It ends when the longest does."""

    _symbol, _binding = " | ", 0

    def _plan(self) -> Plan:
        return plans.fork([part._plan() for part in self._parts()])


class _Wrapper(Motion):
    """One motion, changed. It prints as the method call that makes it."""

    def _wrap(self, motion: Motion, duration: Number, arguments: dict[str, Any], **changes: Any) -> None:
        self._motion, self._duration, self._arguments = motion, duration, arguments
        self._arrays = checks.agree(motion._arrays, checks.members(arguments)) if arguments else motion._arrays
        self._traits = wrapped_traits(motion._traits, **changes)

    def __repr__(self) -> str:
        arguments = ", ".join(map(show, self._arguments.values()))
        return f"{_bracketed(self._motion, 3)}.{type(self).__name__.lower()}({arguments})"


def _need_an_end(motion: Motion, use: str, known: bool = True) -> None:
    if motion._traits.endless:
        raise ValueError(f"an endless motion cannot be {use}; do that first and call .forever() last")
    if known and motion._duration is None:
        raise ValueError(
            f"a motion cannot be {use} when its duration depends on where the entity is; "
            "give its paths a duration in place of speed="
        )


def need_a_future(motion: Motion, use: str) -> None:
    """Refuse a reactive motion for some use that needs to know what a motion will do."""
    if motion._traits.reacts:
        raise ValueError(
            f"a motion with {motion._traits.reacts} cannot be {use}: it is reactive, "
            "so its future is not known until it has been played"
        )


def _need_a_whole_course(motion: Motion, use: str) -> None:
    need_a_future(motion, use)
    if motion._traits.races:
        raise ValueError(
            f"a motion with until() cannot be {use}, as it is cut short; do that first and call .until() last"
        )


def _need_a_way_back(motion: Motion, use: str) -> None:
    _need_a_whole_course(motion, use)
    _need_an_end(motion, use)
    if motion._traits.removes:
        raise ValueError(f"a motion with Remove() cannot be {use}: add Remove() afterwards")


def _written_out(motion: Motion, use: str) -> float:
    if motion._traits.written_out == math.inf:
        raise ValueError(f"a repeat whose count differs between members cannot be {use}")
    return motion._traits.written_out


class Repeat(_Wrapper):
    """`motion * times`."""

    _binding = 2

    def __init__(self, motion: Motion, times: NumberLike) -> None:
        count = checks.whole("the count of a repeat", times)
        _need_an_end(motion, "repeated", known=False)
        checks.agree(motion._arrays, checks.members({"the count of a repeat": count}))
        self._count = count if isinstance(count, float) or len(count) != 1 else count.item()
        written = motion._traits.written_out * (max(self._count, 1) if isinstance(self._count, float) else math.inf)
        duration = None if motion._duration is None else motion._duration * count
        if duration is not None:
            checks.number("the duration of a repeat", duration, 0, 1e100)
        self._wrap(motion, duration, {"times": count}, written_out=written)

    def _plan(self) -> Plan:
        plan = plans.loop(self._motion._plan(), self._count)
        # A seek tells a To-motion's passes apart by their times, so passes at one instant are kept apart.
        instant = self._traits.takes and self._traits.written_out <= 100 and checks.for_all(self._duration == 0)
        return plans.written_out(plan) if instant else plan

    def __repr__(self) -> str:
        return f"{_bracketed(self._motion, 2)} * {show(self._arguments['times'])}"


class Forever(_Wrapper):
    """`motion.forever()`."""

    def __init__(self, motion: Motion) -> None:
        _need_an_end(motion, "repeated", known=False)
        _need_time(motion._duration)
        self._wrap(motion, math.inf, {}, endless=True)

    def _plan(self) -> Plan:
        return plans.loop(self._motion._plan(), math.inf)


def _need_time(period: Number) -> None:
    if period is not None and checks.sizes(period)[0] <= REACHED:
        raise ValueError(
            f"an endless loop needs a duration above zero (more than {REACHED:g} s); add a Wait, or repeat with *"
        )


class Reversed(_Wrapper):
    """`motion.reversed()`."""

    def __init__(self, motion: Motion) -> None:
        _need_a_way_back(motion, "reversed")
        if motion._traits.one_way:
            raise ValueError(
                f"{motion._traits.one_way} cannot be reversed: where it starts is not known until it runs. "
                "Use .yoyo() to go there and back, or a relative motion"
            )
        self._wrap(motion, motion._duration, {})

    def _plan(self) -> Plan:
        return reversal.reverse(self._motion._plan())


class Yoyo(_Wrapper):
    """`motion.yoyo()`."""

    def __init__(self, motion: Motion) -> None:
        _need_a_way_back(motion, "played back by yoyo")
        traits = motion._traits
        steps = _written_out(motion, "in a yoyo with To-motions") if traits.takes else traits.steps
        self._wrap(motion, 2 * motion._duration, {}, steps=2 * steps, written_out=2 * traits.written_out, one_way="")

    def _plan(self) -> Plan:
        return reversal.yoyo(self._motion._plan(), self._motion._traits.takes)


class Eased(_Wrapper):
    """`motion.eased(ease)`."""

    def __init__(self, motion: Motion, ease: object) -> None:
        checked = as_ease(ease)
        _need_a_whole_course(motion, "eased")
        _need_an_end(motion, "eased", known=not _is_one_track(motion))
        steps = _written_out(motion, "eased")
        changes = {"steps": steps, "branches": steps + (steps > 1), "eases": motion._traits.eases + 1}
        self._wrap(motion, motion._duration, {"ease": checked}, **changes)

    def _plan(self) -> Plan:
        return easing.eased(self._motion._plan(), self._arguments["ease"])


def _is_one_track(motion: Motion) -> bool:
    while isinstance(motion, Eased | Faster | Mapped):
        motion = motion._motion
    return not isinstance(motion, _Series | _Wrapper)


class Faster(_Wrapper):
    """`motion.faster(k)`."""

    def __init__(self, motion: Motion, k: NumberLike) -> None:
        rate = checks.positive("k", k)
        checks.agree(motion._arrays, checks.members({"k": rate}))
        duration = motion._duration if motion._duration is None or motion._traits.endless else motion._duration / rate
        self._wrap(motion, duration, {"k": rate})
        if self._traits.endless or self._traits.races:
            for period in plans.endless_periods(self._plan()):
                _need_time(period)
        if not self._traits.endless and duration is not None:
            checks.number("the duration after faster(k)", duration, 0, 1e100)

    def _plan(self) -> Plan:
        return plans.faster(self._motion._plan(), self._arguments["k"])


class Mapped(_Wrapper):
    """`motion.mapped(matrix)`."""

    def __init__(self, motion: Motion, matrix: ArrayLike) -> None:
        wanted = "a 2x3 affine matrix [[a, b, x], [c, d, y]]"
        array = checks.in_range("matrix", checks.floats("matrix", matrix, wanted).copy())
        if array.ndim not in (2, 3) or array.shape[-2:] != (2, 3):
            raise ValueError(f"matrix must be {wanted}, or one for each member, not an array of shape {array.shape}")
        (a, b, x), (c, d, y) = ([checks.frozen(array[..., i, j]) for j in range(3)] for i in range(2))
        if motion._traits.placed and np.any(abs(a * d - b * c) <= 1e-12 * (abs(a * d) + abs(b * c))):
            raise ValueError("matrix flattens the plane, so a motion to world points cannot go through it")
        self._matrix = a, b, c, d, x, y
        self._wrap(motion, motion._duration, {"matrix": self._matrix})
        self._arguments = {"matrix": ((a, b, x), (c, d, y)) if array.ndim == 2 else array}
        if self._traits.reacts or self._traits.columns:
            self._plan()  # which refuses what cannot go through this matrix

    def _plan(self) -> Plan:
        return maps.mapped(self._motion._plan(), self._matrix)


class Oriented(_Wrapper):
    """`motion.oriented()`."""

    def __init__(self, motion: Motion) -> None:
        self._wrap(motion, motion._duration, {}, takes=True)  # like a To-motion, it remembers how each pass began

    def _plan(self) -> Plan:
        return maps.oriented(self._motion._plan())


class Condition:
    """Something that `Motion.until` and `WaitUntil` can wait for."""

    def __init__(self, wait: Motion, shown: Any) -> None:
        self._wait, self._shown = wait, shown

    def __repr__(self) -> str:
        return f"{type(self).__name__}({show(self._shown)})"

    def _refuse_to_combine(self, other: object) -> NoReturn:
        if isinstance(other, Condition):
            raise TypeError(f"conditions do not combine; to end on either, write m.until({self!r}).until({other!r})")
        raise TypeError(f"only motions combine; {_wait_for(self)}")

    __add__ = __radd__ = __or__ = __ror__ = _refuse_to_combine


def _wait_for(condition: Condition) -> str:
    return f"to wait for a condition, write WaitUntil({condition!r}) or m.until({condition!r})"


def need_a_motion(motion: object) -> None:
    """Refuse anything else, and say how to make a motion of it."""
    if isinstance(motion, Motion):
        return
    advice = ""
    if isinstance(motion, Condition):
        advice = f"; {_wait_for(motion)}"
    elif isinstance(motion, list | tuple):
        advice = "; join motions with + to play them in turn, or with | to play them together"
    elif isinstance(motion, type) and issubclass(motion, Motion):
        advice = f"; make one with {motion.__name__}(...)"
    raise TypeError(f"motion must be a Motion, not {quoted(motion)}{advice}")


class _Seconds(Motion):
    def __init__(self, x: Number) -> None:
        self._keep(x, x=x)

    def _plan(self) -> Plan:
        return plans.Beat(WAIT, self._duration)


def waiting_for(x: Condition | NumberLike) -> tuple[Motion, Any]:
    """A motion that only waits, for a condition or for some seconds; and the checked argument."""
    if isinstance(x, Condition):
        return x._wait, x
    if isinstance(x, Motion | str) or callable(x):
        raise TypeError(f"x must be seconds, Outside(rect) or Touching(group or tag), not {quoted(x)}")
    seconds = checks.number("x", x, 0)
    return _Seconds(seconds), seconds


class Until(_Wrapper):
    """`motion.until(x)`."""

    def __init__(self, motion: Motion, x: Condition | NumberLike) -> None:
        self._wait, shown = waiting_for(x)
        self._motion, self._arguments = motion, {"x": shown}
        self._arrays = checks.agree(motion._arrays, self._wait._arrays)
        self._duration = plans.sooner(motion._duration, self._wait._duration)
        both = joined_traits(False, (motion._traits, False), (self._wait._traits, False))
        self._traits = both._replace(endless=False, races=True)

    def _plan(self) -> Plan:
        return plans.race(self._motion._plan(), self._wait._plan())
