"""`Fire`: making entities from a motion."""

from collections.abc import Iterable
from typing import Any

from shoal.kernels.timeline import bytecode
from shoal.motions.changes import NEVER_NEGATIVE
from shoal.motions.compile.plans import Beat, Volley
from shoal.motions.motion import Motion, show
from shoal.motions.traits import Traits
from shoal.motions.values import checks
from shoal.motions.values.checks import ColumnLike, NumberLike
from shoal.motions.values.columns import BOOLEANS, COMPOUND, split
from shoal.motions.values.spelling import quoted

MOST_FIRED = 1_000_000
"""By one entity at one time."""
_VECTORS = "x", "y", "vx", "vy", "ax", "ay"
"""A map may turn a value of one of these into a value of its partner."""


class Fire(Motion):
    """Make n entities at this exact moment, where the firing entity then is, and start `motion` on them.

    Keywords set their columns. `x`, `y` and `angle` are relative to the firer's pose, and `velocity` to the new
    entity's own, so (300, 0) is straight ahead. `inherit` names columns to copy from the firer. The arrays in the
    columns and in `motion` share any one length m: the k-th entity that this fires for a firer gets value k mod m, or
    with `shuffle`, each m of them get all the values in a random order. Late join and seek skip it.
    """

    def __init__(
        self,
        n: NumberLike,
        motion: Motion | None = None,
        *,
        tags: str | Iterable[str] = (),
        inherit: str | Iterable[str] = (),
        shuffle: bool = False,
        **columns: ColumnLike,
    ) -> None:
        if not isinstance(motion, Motion | None):
            raise TypeError(f"motion must be a Motion or None, not {quoted(motion)}")
        if isinstance(n, Motion):
            raise TypeError("Fire takes how many to make and then their motion, as in Fire(1, motion)")
        if isinstance(columns.get("clock"), str):
            raise TypeError("Fire takes no clock: what it makes is on the clock of the run that fires")
        count, tags, inherit = (
            checks.whole("n", n, MOST_FIRED),
            tuple(checks.names("tags", tags)),
            checks.names("inherit", inherit),
        )
        inherited = tuple(part for name in inherit for part in COMPOUND.get(name, (name,)))
        if posed := {"x", "y", "angle"}.intersection(inherited):
            raise ValueError(f"inherit cannot name {min(posed)}: a new entity always starts from the firer's pose")
        values: dict[str, Any] = {
            part: checks.number(name, value, 0 if part in NEVER_NEGATIVE else -checks.BIGGEST)
            for name in sorted(columns, key=lambda name: name not in COMPOUND)  # scale before scale_x
            for part, value in split(name, columns[name]).items()
        }
        values |= {name: checks.frozen(values[name] != 0) for name in BOOLEANS if name in values}
        period, _ = checks.agree(checks.members(values), motion._arrays if motion else None) or (1, "")
        if not period:
            raise ValueError("the arrays of a Fire are empty; give at least one value")
        self._volley = Volley(count, motion, period, values, inherited, tags, checks.flag("shuffle", shuffle), object())
        self._keep(0.0, n=count)
        child = motion._traits if motion else Traits()
        self._traits = Traits(
            steps=child.steps + 1,
            depth=child.depth + 1,
            columns=child.columns.union(values, inherited, _VECTORS),
            tags=child.tags.union(tags),
            worlds=child.worlds,
        )

    def _plan(self) -> Beat:
        return Beat(bytecode.FIRE, payload=self._volley)

    def __repr__(self) -> str:
        volley = self._volley
        options = {"tags": volley.tags, "inherit": volley.inherited, "shuffle": volley.shuffles}
        parts = [show(volley.number), *([repr(volley.motion)] if volley.motion else [])]
        parts += [f"{name}={value!r}" for name, value in options.items() if value]
        return f"Fire({', '.join(parts + [f'{name}={show(value)}' for name, value in volley.values.items()])})"
