"""The kinds of leaf: what the leaves of one pool have in common."""

import functools
import zlib
from typing import Any

from shoal.kernels import layout
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.layout import LOOPING, OWN_RULER
from shoal.kernels.math.easing import OVERSHOOTING, PENNER

_NOT_PLAIN = (
    layout.GAINS | layout.REVERSED | layout.RECALLS | layout.MULTIPLIES | layout.BY_LENGTH | OWN_RULER | layout.CHECKED
)
_NOT_ONE_EASE = LOOPING | layout.COASTS | layout.FOLDED | layout.WIDE_TIME


@functools.cache
def kind_of(curve: Any, target: int, flags: int, extras: tuple[bool, ...] = (), stages: tuple[int, ...] = ()) -> Any:
    """The one `layout.Kind` for these; `extras` says which of matrix, lane, factor and ruler it has."""
    kind = layout.Kind.new(target=target, flags=flags, narrows=layout.LEAF_PLANES, wides=layout.WIDE_PLANES)
    if curve:
        kind.curve, kind.operands, kind.addresses = curve.code.address, curve.operand_count(), curve.addresses
        kind.narrows += len(curve.narrow) + len(curve.turns)
        kind.flags |= layout.WIDE_TIME * bool(curve.wide)
        kind.wides += len(curve.wide) + len(curve.turns)
        kind.flags |= layout.PLAIN * (curve.is_plain and not flags & _NOT_PLAIN and not any(extras[:3]))
    if len(stages) == 1 and stages[0] >= layout.FIRST_PENNER and not kind.flags & _NOT_ONE_EASE:
        overshoots = list(PENNER)[stages[0] - layout.FIRST_PENNER].startswith(OVERSHOOTING)
        kind.flags |= layout.ONE_EASE * (curve.periodic or not overshoots)
    if flags & LOOPING and (flags & layout.REVERSED or extras[1]):
        kind.travel = kind.narrows
        kind.narrows += 2
    elif flags & LOOPING:  # every curve starts at (0, 0), so its end is its travel
        kind.travel = list(layout.Leaf.layout.fields).index("end_x")
    kind.extras = kind.wides
    for name, planes, present in zip(("matrix", "lane", "factor", "ruler"), (6, 1, 2, 1), extras, strict=False):
        if present:
            setattr(kind, name, kind.wides)
            kind.wides += planes
    kind.warp, kind.stage_count, kind.stages[: len(stages)] = kind.wides, len(stages), stages
    kind.wides += 4 * stages.count(layout.WINDOW) + stages.count(layout.TABLE)
    kind.stride = WIDTH * (4 * kind.narrows + 8 * kind.wides)
    label = zlib.crc32(curve.__name__.encode()) if curve else 0
    kind.key = hash((label, target, kind.flags, extras, stages, kind.narrows, kind.wides))
    return kind


WAITS = kind_of(None, layout.NO_TARGET, 0)
"""The kind of a fiber that only waits."""
