"""The kinds of track: what the tracks of one pool have in common."""

import functools
import zlib
from typing import Any, NamedTuple

from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.storage import records
from shoal.kernels.storage.records import LOOPING, REVERSED, TABLE, WINDOW


class Extras(NamedTuple):
    """Which operands a track has besides its curve's."""

    matrix: bool = False
    lateral: bool = False
    factor: bool = False
    table: bool = False


_EXTRA_PLANES = 6, 1, 2, 1


@functools.cache
def kind_of(
    curve: Any,
    channel: int,
    axes: int,
    flags: int,
    extras: Extras,
    warps: tuple[int, ...],
    behaviour: int = 0,
    parameters: int = 0,
) -> Any:
    """The one `records.Kind` for these. A behaviour has some number of parameters."""
    kind = records.Kind.new(
        channel=channel, axes=axes, flags=flags, narrows=records.TRACK_PLANES, wides=records.WIDE_PLANES
    )
    if curve:
        kind.curve, kind.operands, kind.addresses = curve.code.address, curve.operand_count(), curve.addresses
        kind.narrows += len(curve.narrow) + len(curve.turns)
        kind.flags |= records.WIDE_TIME * bool(curve.wide)
        kind.wides += len(curve.wide) + len(curve.turns)
    if flags & LOOPING and (flags & REVERSED or extras.lateral):
        kind.travel = kind.narrows
        kind.narrows += 2
    elif flags & LOOPING:  # every curve starts at (0, 0), so its end is its travel
        kind.travel = list(records.Track.layout.fields).index("end_x")
    kind.extras = kind.wides
    for name, planes, present in zip(Extras._fields, _EXTRA_PLANES, extras, strict=True):
        if present:
            setattr(kind, name, kind.wides)
            kind.wides += planes
    kind.wides += records.KNOT_PLANES if flags & records.OWN_TABLE else 0  # they follow the table's plane
    kind.warp_operands, kind.warp_count, kind.warps[: len(warps)] = kind.wides, len(warps), warps
    kind.wides += 4 * warps.count(WINDOW) + warps.count(TABLE)
    if behaviour:
        kind.behaviour, kind.parameters = behaviour, kind.wides
        kind.wides += parameters
    kind.stride = WIDTH * (4 * kind.narrows + 8 * kind.wides)
    label = zlib.crc32(curve.__name__.encode()) if curve else 0
    kind.key = hash((label, behaviour, channel, axes, kind.flags, extras, warps, kind.narrows, kind.wides))
    return kind


WAITS = kind_of(None, records.NO_CHANNEL, 0, 0, Extras(), ())
"""The kind of a fiber that only waits."""
