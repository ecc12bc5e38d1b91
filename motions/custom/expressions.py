"""Formulas as text. Python's parser reads them; the tree becomes nested closures and is never executed.

The closures apply NumPy ufuncs and never branch on a value, so they take floats, arrays, or any
object with `__array_ufunc__`.
"""

import ast
import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from shoal.motions.values.spelling import quoted, unknown_name

MAX_LENGTH = 2_000
MAX_DEPTH = 100

CONSTANTS = {"pi": math.pi, "tau": math.tau, "e": math.e}


def _clamp(x: Any, low: Any, high: Any) -> Any:
    return np.minimum(np.maximum(x, low), high)


def _lerp(a: Any, b: Any, share: Any) -> Any:
    return np.add(a, np.multiply(np.subtract(b, a), share))


FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "sin": (1, np.sin),
    "cos": (1, np.cos),
    "tan": (1, np.tan),
    "asin": (1, np.arcsin),
    "acos": (1, np.arccos),
    "atan": (1, np.arctan),
    "atan2": (2, np.arctan2),
    "sinh": (1, np.sinh),
    "cosh": (1, np.cosh),
    "tanh": (1, np.tanh),
    "exp": (1, np.exp),
    "log": (1, np.log),
    "log2": (1, np.log2),
    "log10": (1, np.log10),
    "sqrt": (1, np.sqrt),
    "hypot": (2, np.hypot),
    "pow": (2, np.power),
    "abs": (1, np.absolute),
    "sign": (1, np.sign),
    "floor": (1, np.floor),
    "ceil": (1, np.ceil),
    "round": (1, lambda x: np.floor(np.add(x, 0.5))),
    "min": (2, np.minimum),
    "max": (2, np.maximum),
    "clamp": (3, _clamp),
    "lerp": (3, _lerp),
    "radians": (1, np.radians),
    "degrees": (1, np.degrees),
}
"""Each function's number of arguments and its meaning."""

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.remainder,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}

# `^` is swapped before parsing because Python ranks it below `+`. The rest come with pasted formulas.
_SPELLINGS = str.maketrans(
    {
        "^": "**",
        "\N{SUPERSCRIPT TWO}": "**2",
        "\N{SUPERSCRIPT THREE}": "**3",
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "\N{MULTIPLICATION SIGN}": "*",
        "\N{MIDDLE DOT}": "*",
        "\N{DOT OPERATOR}": "*",
        "\N{DIVISION SIGN}": "/",
    }
)
_GREEK_CONSTANTS = {"\N{GREEK SMALL LETTER PI}": "pi", "\N{GREEK SMALL LETTER TAU}": "tau"}
_FOREIGN_CHARACTER = re.compile(r"[^\w .,()+\-*/%]")
_WRITE_PRODUCTS = "write products with *, as in 2*t"

_Closure = Callable[[Mapping[str, Any]], Any]


class Expression:
    """A formula in `t` and the parameters `names`, which may hide the constants. Call it as `f(t, **params)`.

    It may use numbers, `+ - * / %`, `^` or `**` for powers, `CONSTANTS` and `FUNCTIONS`. Out of its domain it
    gives NaN or infinity.

    Attributes:
        text: The formula as written.
        uses: The variables that it mentions, `t` included.

    Raises:
        ValueError: It has anything else, or is past `MAX_LENGTH` or `MAX_DEPTH`.
    """

    def __init__(self, text: str, names: Iterable[str] = ()) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a formula must be text, such as '100*sin(tau*t)', not {quoted(text)}")
        if "t" in (names := list(names)):
            raise ValueError("a parameter cannot be called 't'")
        self.text = text
        self.uses: set[str] = set()
        # Python's parser gives identifiers in this normal form.
        self._names = {unicodedata.normalize("NFKC", name): name for name in ("t", *names)}
        try:
            self._closure = self._close(_parse(text), depth=0)
        except ValueError as error:
            raise ValueError(f"formula {quoted(text)}: {error}") from None

    def __call__(self, t: Any, /, **params: Any) -> Any:
        """The formula's value. Parameters that it does not use are ignored."""
        given = {"t": t, **params}
        if missing := self.uses - given.keys():
            raise TypeError(f"formula {quoted(self.text)} needs a value for {', '.join(sorted(missing))}")
        with np.errstate(all="ignore"):
            return self._closure({name: _as_floats(given[name]) for name in self.uses})

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self.text, tuple(name for name in self._names.values() if name != "t"))

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"

    def _close(self, node: ast.expr, depth: int) -> _Closure:
        if depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return _constant(number)
            case ast.Name(id=name):
                return self._variable(name)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                function, operands = _OPERATORS[type(op)], [operand]
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                function, operands = _OPERATORS[type(op)], [left, right]
            case ast.Call(ast.Name(id=name), operands, []):
                function = self._function(name, len(operands))
            case _:
                raise ValueError(_why_refused(node))
        parts = [self._close(operand, depth + 1) for operand in operands]
        return lambda values: function(*[part(values) for part in parts])

    def _variable(self, name: str) -> _Closure:
        if name in self._names:
            key = self._names[name]
            self.uses.add(key)
            return lambda values: values[key]
        name = _GREEK_CONSTANTS.get(name, name)
        if name in CONSTANTS:
            return _constant(CONSTANTS[name])
        if name in FUNCTIONS:
            raise ValueError(f"{name} is a function; write {name}(...)")
        raise ValueError(unknown_name("name", name, [*self._names, *CONSTANTS]))

    def _function(self, name: str, given: int) -> Callable[..., Any]:
        if name not in FUNCTIONS:
            if name in self._names or name in CONSTANTS:
                raise ValueError(f"{name} is not a function; {_WRITE_PRODUCTS}")
            raise ValueError(unknown_name("function", name, FUNCTIONS))
        wanted, function = FUNCTIONS[name]
        if given != wanted:
            raise ValueError(f"{name} takes {wanted} argument{'s' * (wanted > 1)}, not {given}")
        return function


def _parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    source = " ".join(text.translate(_SPELLINGS).split())
    if not source:
        raise ValueError("it is empty")
    if foreign := _FOREIGN_CHARACTER.search(source):
        raise ValueError(f"{foreign[0]!r} is not allowed; the operators are + - * / % ^ and ( )")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, mode="eval").body
    except SyntaxError as error:
        if re.search(r"\b\d+(?!e[-+]?\d) ?[^\W\d]|[\w)] \w|\)\w", source):
            raise ValueError(f"an operator is missing; {_WRITE_PRODUCTS}") from None
        raise ValueError(error.msg.partition(";")[0]) from None
    except (RecursionError, MemoryError):
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep") from None


def _why_refused(node: ast.expr) -> str:
    match node:
        case ast.Tuple(elts=[_, *_]):
            return "a comma only separates a function's arguments; write decimals with a point"
        case ast.Attribute(attr=name) | ast.Call(func=ast.Attribute(attr=name)) if (
            name in FUNCTIONS or name in CONSTANTS
        ):
            return f"write {name} without a prefix"
        case ast.Call(func=ast.Constant() | ast.BinOp() | ast.Call()):
            return f"an operator is missing; {_WRITE_PRODUCTS}"
        case ast.BinOp(op=ast.FloorDiv()):
            return "write floor(a / b) for a // b"
    return "only arithmetic and the maths functions are allowed"


def _constant(number: float) -> _Closure:
    if number > float(np.finfo(np.float64).max):
        raise ValueError("a number in it is too large")
    value = np.float64(number)
    return lambda values: value


def _as_floats(value: Any) -> Any:
    """Numbers and arrays as float64, so that no power is an integer's. Other objects pass through."""
    if isinstance(value, int | float | np.generic | np.ndarray):
        return np.asarray(value, dtype=np.float64)[()]
    return value
