"""Turning a scene's values into numbers for the members of one cycle."""

import functools
import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.motions.custom.expressions import Expression
from shoal.scenes.errors import blame
from shoal.scenes.values import Choice, ColorChoice, Computed, Random, Range, Spread

Numbers = float | NDArray[np.float64]

_parse_once = functools.lru_cache(maxsize=4096)(Expression)


@dataclass
class RandomStream:
    """Seeded values for one cycle of one wave.

    A random number is a hash of the stream's name, the value's key and the member's index. So any cycle, or a few
    of its members, can be drawn without drawing the rest, and no value depends on another.

    Attributes:
        name: Tells this scene seed, wave and cycle from any other.
        key: The wave's key in the file, for errors.
        count: Members in the whole cycle.
        members: The indices of those being drawn. Past `count` they go round again, with other random values.
        variables: What formulas may use.
        quantile: If set, every random value lies this far (0 or 1) along its range, to try the extremes.
        varying: How many values drawn so far were not plain constants, and numbers derived from them.
    """

    name: str
    key: str
    count: int
    members: NDArray[np.int64]
    variables: dict[str, Numbers] = field(default_factory=dict)
    quantile: float | None = None
    varying: int = 0

    def evaluate(self, value: Any, key: str) -> Any:
        """Numbers for a value, or for each in a point, list or table. Anything else is returned as it is.

        A number becomes a float or an `(n,)` array; a point, a pair or an `(n, 2)` array.
        """
        match value:
            case tuple():
                parts = [self.evaluate(part, f"{key}[{k}]") for k, part in enumerate(value)]
                return np.column_stack(np.broadcast_arrays(*parts)) if any(map(np.ndim, parts)) else tuple(parts)
            case list():
                return [self.evaluate(item, f"{key}[{k}]") for k, item in enumerate(value)]
            case dict():
                return {name: self.evaluate(item, f"{key}.{name}") for name, item in value.items()}
            case Random() | Spread() | Computed():
                self.varying += 1
                return self._varying(value, key)
        return value

    def seed(self, key: str) -> int:
        """A 64-bit number for this cycle and key."""
        digest = hashlib.blake2b(f"{self.name} {key}".encode(), digest_size=8).digest()
        return int.from_bytes(digest, "little")

    def _varying(self, value: Random | Spread | Computed, key: str) -> Any:
        if isinstance(value, Computed):
            with blame(f"{self.key}.{key}"):
                return self._compute(value.text)
        if isinstance(value, Spread):
            return value.first + (value.to - value.first) * (self.members % self.count) / max(self.count - 1, 1)
        share = self._uniform(key, value.per)
        if isinstance(value, Range):
            return value.min + (value.max - value.min) * share
        assert isinstance(value, Choice | ColorChoice)
        index = np.minimum(np.multiply(share, len(value.choose)).astype(int), len(value.choose) - 1)
        options = self.evaluate(value.choose, f"{key}.choose")
        if index.ndim == 0:
            return options[index]
        if isinstance(value, Choice):
            return np.array(options)[index]
        colors = np.empty((len(index), 3))
        for k, option in enumerate(options):
            np.copyto(colors, option, where=(index == k)[:, None])
        return colors

    def _compute(self, text: str) -> Numbers:
        formula = _parse_once(text, tuple(self.variables))
        if "t" in formula.uses:
            raise ValueError(
                't is known only to the x and y of a motion of type "formula"; i / n runs along the members'
            )
        result = formula(0, **self.variables)
        if not np.isfinite(result).all():
            raise ValueError(f"the formula {text!r} gives NaN or infinity")
        return result if np.ndim(result) else float(result)

    def _uniform(self, key: str, per: str) -> Numbers:
        if per == "wave":
            return self.seed(key) / 2**64 if self.quantile is None else self.quantile
        if self.quantile is not None:
            return np.full(len(self.members), self.quantile)
        # SplitMix64, at each member's place in the sequence.
        bits = self.members.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(self.seed(key))
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        shares: Numbers = ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
        return shares
