"""Explicit SIMD for kernels.

A `tracing.traced` function runs once, while numba compiles its caller, with `Lanes` in place of numbers.
Operators and NumPy ufuncs on `Lanes` emit vector instructions, so a formula is vectorised by
construction, and the same formula still runs on plain arrays.

Where float32 meets float64 the result is float32. A formula is thus precise exactly as long as all
its inputs are, which lets a phase be reduced in float64 before the rest goes on in float32.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numpy.lib.mixins import NDArrayOperatorsMixin

from shoal.kernels.jit.adapter import cgutils
from shoal.kernels.jit.structs import WORD

WIDTH = 8
"""Lanes in a vector, and so tracks in a tile."""

Real = Any
"""A number, an array or `Lanes`."""

if TYPE_CHECKING:
    Number: TypeAlias = Any
    Truth: TypeAlias = Any
else:
    Number, Truth = float, bool
"""A float or a bool that comes from a `traced` function, and so is Lanes while that is traced."""

SINGLE, DOUBLE, BIT, INDEX = ir.FloatType(), ir.DoubleType(), ir.IntType(1), ir.IntType(32)
_PRECEDENCE = [SINGLE, DOUBLE, WORD, INDEX, BIT]


@dataclass(frozen=True)
class Mode:
    """Where instructions go, and how exact the transcendental functions are."""

    builder: Any
    single: bool = False
    exact: bool = True
    liberties: tuple[str, ...] = ("contract",)  # LLVM's flags for how it may rearrange arithmetic
    start: Any = None  # the block before the innermost loop
    decide: Callable[["Lanes"], bool] | None = None
    intercept: Callable[..., Real] | None = None  # takes each NumPy function and its arguments, in place of UFUNCS


_modes: list[Mode] = []  # only touched under numba's compiler lock


def mode() -> Mode:
    """The current trace's settings."""
    return _modes[-1]


@contextmanager
def tracing(**changes: Any) -> Iterator[None]:
    """Start a trace on `builder=`, or change the current one's settings for a while."""
    _modes.append(Mode(**changes) if "builder" in changes else replace(mode(), **changes))
    try:
        yield
    finally:
        _modes.pop()


def shaped(element: Any, width: int) -> Any:
    """The LLVM type of `width` elements."""
    return element if width == 1 else ir.VectorType(element, width)


class Lanes(NDArrayOperatorsMixin):
    """One number, or a vector of them, in the code being compiled."""

    narrow: "Lanes | None" = None
    """The same as float32, if that is at hand without converting."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.width: int = getattr(value.type, "count", 1)
        self.element = getattr(value.type, "element", value.type)

    def to(self, element: Any) -> "Lanes":
        """The same numbers as another element type."""
        if element == self.element:
            return self
        if element == SINGLE and self.narrow is not None:
            return self.narrow
        builder, floating = mode().builder, (SINGLE, DOUBLE)
        if element == BIT:
            return cast(Lanes, self != 0)
        if self.element == BIT:
            convert = builder.uitofp if element in floating else builder.zext
        elif self.element in floating:
            convert = {SINGLE: builder.fptrunc, DOUBLE: builder.fpext}.get(element, builder.fptosi)
        else:
            convert = {WORD: builder.sext, INDEX: builder.trunc}.get(element, builder.sitofp)
        return Lanes(convert(self.value, shaped(element, self.width)))

    def bits(self, element: Any) -> Real:
        """The same bits as another element type of the same size."""
        return Lanes(mode().builder.bitcast(self.value, shaped(element, self.width)))

    def spread(self, width: int) -> "Lanes":
        """One number repeated across `width` lanes."""
        if width == self.width:
            return self
        builder, blank = mode().builder, shaped(self.element, width)(ir.Undefined)
        first = builder.insert_element(blank, self.value, INDEX(0))
        return Lanes(builder.shuffle_vector(first, blank, shaped(INDEX, width)([0] * width)))

    def split(self) -> list["Lanes"]:
        """Each lane by itself."""
        if self.width == 1:
            return [self]
        return [Lanes(mode().builder.extract_element(self.value, INDEX(i))) for i in range(self.width)]

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or ufunc not in UFUNCS or set(options) - {"out"}:
            return NotImplemented
        if any(isinstance(out, np.ndarray) for out in options.get("out", ())):
            return NotImplemented
        if any(isinstance(given, np.ndarray) and given.ndim for given in inputs):  # as in r * np.array([x, y])
            return np.frompyfunc(ufunc, len(inputs), 1)(*(np.array(given, object) for given in inputs))
        return _apply(ufunc, *inputs)

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        return _apply(function, *arguments, **keywords) if function in UFUNCS else NotImplemented

    def __bool__(self) -> bool:
        decide = mode().decide
        if decide is None:
            raise TypeError("a formula cannot branch on Lanes; use np.where")
        return decide(self.to(BIT))


def _apply(function: Any, *arguments: Real, **keywords: Real) -> Real:
    intercept = mode().intercept
    return intercept(function, *arguments, **keywords) if intercept else UFUNCS[function](*arguments, **keywords)


def joined(parts: list[Lanes]) -> Lanes:
    """Single numbers side by side as one vector."""
    if len(parts) == 1:
        return parts[0]
    value = shaped(parts[0].element, len(parts))(ir.Undefined)
    for i, part in enumerate(parts):
        value = mode().builder.insert_element(value, part.value, INDEX(i))
    return Lanes(value)


def transposed(rows: list[Lanes]) -> list[Lanes]:
    """Four vectors across all lanes, from one vector of four for each lane."""
    if len(rows) == 1:
        return rows[0].split()

    def pick(a: Lanes, b: Lanes, *order: int) -> Lanes:
        return Lanes(mode().builder.shuffle_vector(a.value, b.value, shaped(INDEX, len(order))(list(order))))

    def square(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> list[Lanes]:
        pairs = [(pick(a, b, *order), pick(c, d, *order)) for order in ((0, 4, 1, 5), (2, 6, 3, 7))]
        return [pick(*pair, *order) for pair in pairs for order in ((0, 1, 4, 5), (2, 3, 6, 7))]

    return [pick(*halves, *range(WIDTH)) for halves in zip(square(*rows[:4]), square(*rows[4:]), strict=True)]


def totals(vectors: list[Lanes]) -> Real:
    """One vector of the sums of WIDTH vectors' lanes."""

    def pairs(a: Lanes, b: Lanes) -> Real:
        evens, odds = (shaped(INDEX, WIDTH)(list(range(first, 2 * WIDTH, 2))) for first in (0, 1))
        shuffle = mode().builder.shuffle_vector
        return Lanes(shuffle(a.value, b.value, evens)) + Lanes(shuffle(a.value, b.value, odds))

    while len(vectors) > 1:
        vectors = [pairs(a, b) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
    return vectors[0]


def constant(number: Any, element: Any = DOUBLE) -> Lanes:
    """A Python number as Lanes."""
    return Lanes(element(float(number) if element in (SINGLE, DOUBLE) else int(number)))


def alike(*operands: Real, numeric: bool = True) -> list[Lanes]:
    """Operands brought to one element type and width."""
    traced = [operand for operand in operands if isinstance(operand, Lanes)]
    element = min((operand.element for operand in traced), key=_PRECEDENCE.index, default=DOUBLE)
    if (element == BIT and numeric) or (element != SINGLE and any(isinstance(o, float) for o in operands)):
        element = DOUBLE
    width = max((operand.width for operand in traced), default=1)
    return [(o.to(element) if isinstance(o, Lanes) else constant(o, element)).spread(width) for o in operands]


def call(name: str, result: Any, *arguments: Lanes) -> Lanes:
    """Call an LLVM intrinsic or a C function."""
    builder, values = mode().builder, [argument.value for argument in arguments]
    function_type = ir.FunctionType(result, [value.type for value in values])
    return Lanes(builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), values))


def _intrinsic(name: str) -> Callable[..., Lanes]:
    def emit(*operands: Real) -> Lanes:
        first, *rest = alike(*operands)
        suffix = (f"v{first.width}" if first.width > 1 else "") + first.element.intrinsic_name
        return call(f"llvm.{name}.{suffix}", first.value.type, first, *rest)

    return emit


fused = _intrinsic("fma")
"""a·b + c with a single rounding."""


def _arithmetic(name: str) -> Callable[..., Lanes]:
    def emit(*operands: Real) -> Lanes:
        a, b = alike(*operands)
        if isinstance(a.element, ir.IntType):
            return Lanes(getattr(mode().builder, name)(a.value, b.value))
        return Lanes(getattr(mode().builder, f"f{name}")(a.value, b.value, flags=mode().liberties))

    return emit


def _comparison(symbol: str) -> Callable[..., Lanes]:
    def emit(*operands: Real) -> Lanes:
        a, b = alike(*operands)
        builder = mode().builder
        floating = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        compare = builder.icmp_signed if isinstance(a.element, ir.IntType) else floating
        return Lanes(compare(symbol, a.value, b.value))

    return emit


def _bitwise(name: str) -> Callable[..., Lanes]:
    def emit(*operands: Real) -> Lanes:
        given = alike(*operands, numeric=False)
        if not isinstance(given[0].element, ir.IntType):
            raise TypeError("bitwise operators take Lanes of integers or truths")
        return Lanes(getattr(mode().builder, name)(*(operand.value for operand in given)))

    return emit


def _where(condition: Real, *choices: Real) -> Real:
    if not isinstance(condition, Lanes):
        return choices[0] if condition else choices[1]
    yes, no = alike(*choices)
    width = max(condition.width, yes.width)
    values = [lanes.spread(width).value for lanes in (condition.to(BIT), yes, no)]
    return Lanes(mode().builder.select(*values))


UFUNCS: dict[Any, Callable[..., Real]] = {
    np.add: _arithmetic("add"),
    np.subtract: _arithmetic("sub"),
    np.multiply: _arithmetic("mul"),
    np.divide: _arithmetic("div"),
    np.negative: lambda a: Lanes(mode().builder.fneg(alike(a)[0].value)),
    np.positive: lambda a: a,
    np.absolute: _intrinsic("fabs"),
    np.fabs: _intrinsic("fabs"),
    np.sqrt: _intrinsic("sqrt"),
    np.floor: _intrinsic("floor"),
    np.ceil: _intrinsic("ceil"),
    np.trunc: _intrinsic("trunc"),
    np.rint: _intrinsic("rint"),
    np.copysign: _intrinsic("copysign"),
    np.fmin: _intrinsic("minnum"),
    np.fmax: _intrinsic("maxnum"),
    np.minimum: _intrinsic("minimum"),
    np.maximum: _intrinsic("maximum"),
    np.less: _comparison("<"),
    np.less_equal: _comparison("<="),
    np.greater: _comparison(">"),
    np.greater_equal: _comparison(">="),
    np.equal: _comparison("=="),
    np.not_equal: _comparison("!="),
    np.bitwise_and: _bitwise("and_"),
    np.bitwise_or: _bitwise("or_"),
    np.bitwise_xor: _bitwise("xor"),
    np.left_shift: _bitwise("shl"),
    np.right_shift: _bitwise("lshr"),
    np.invert: _bitwise("not_"),
    np.where: _where,
}
"""What NumPy's functions do on Lanes. `math.elementary` adds the transcendental ones."""


def fetched(numbers: list[float], like: Real) -> Iterator[Real]:
    """Constants, loaded each time they are used.

    NEON's multiply-add overwrites its addend. Copying a constant there takes a vector unit; a load does not.
    """
    if getattr(like, "width", 1) == 1:
        yield from numbers
        return
    builder, vector = mode().builder, like.value.type
    table = ir.ArrayType(vector, len(numbers))([vector([number] * like.width) for number in numbers])
    place = cgutils.global_constant(builder.module, builder.module.get_unique_name("constants"), table)
    if mode().start:  # hide the address, so that LLVM cannot keep the constants in registers
        known = vars(mode().start).setdefault("tables", {})  # one for each loop, so that repeats are merged
        if str(table) not in known:
            with builder.goto_block(mode().start):
                known[str(table)] = _load_volatile(_pointer_to(place))
        place = known[str(table)]
    for index in range(len(numbers)):
        yield Lanes(builder.load(builder.gep(place, [INDEX(0), INDEX(index)])))


def _pointer_to(place: Any) -> Any:
    module = mode().builder.module
    return cgutils.global_constant(module, module.get_unique_name("place"), place)


class _VolatileLoad(ir.LoadInstr):  # type: ignore[misc]
    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("load", "load volatile", 1)


def _load_volatile(place: Any) -> Any:
    load = _VolatileLoad(mode().builder.block, place)
    mode().builder._insert(load)
    return load


def every(mask: Real) -> Real:
    """Whether all lanes are true."""
    return call(f"llvm.vector.reduce.and.v{mask.width}i1", BIT, mask)


def as_mask(truth: Lanes, element: Any) -> Real:
    """Integers with every bit set where something holds, and none elsewhere."""
    return Lanes(mode().builder.sext(truth.value, shaped(element, truth.width)))


def as_bits(mask: Real) -> Lanes:
    """WIDTH truths as the low bits of one integer."""
    builder = mode().builder
    return Lanes(builder.zext(builder.bitcast(mask.value, ir.IntType(WIDTH)), WORD))


def least(values: Real) -> Real:
    """The smallest of float64 lanes."""
    return call(f"llvm.vector.reduce.fmin.v{values.width}f64", DOUBLE, values)


def counting() -> Lanes:
    """0, 1, 2 and so on across the lanes."""
    return Lanes(shaped(INDEX, WIDTH)(list(range(WIDTH))))
