"""What the kernels report to Python."""

from shoal.kernels.jit.structs import Struct, Vec, f64, i32, i64


class Sighting(Struct):
    """An entity as it was when it passed an Emit or was removed."""

    entity: i64
    row: i64
    tag: i64  # an Emit's
    moment: f64
    x: f64
    y: f64
    angle: f64
    other: i64
    flags: i64  # its row's


class Recording(Struct):
    """The value of a column that an Emit names."""

    emission: i64  # its index in `Log.emitted`
    column: i64
    value: f64


RUNAWAY, OVERFIRED = -1, -2
"""In place of a fault's pc: the entity had too many loop passes to play; it fired more than there is room for."""


class Fault(Struct):
    """A run that had to be stopped."""

    batch: i32
    pc: i32  # of the track that gave no finite point


class Verdict(Struct):
    """A reaction that a tick has found to be over. Only the kernels read it."""

    row: i32
    fiber: i32
    moment: f64  # at which it came about, since the tick before
    x: f64  # where the entity is to be left; NaN to leave it where it is
    y: f64
    other: i64  # the id of what it touched or reached, or 0


class Ending(Struct):
    """A watched run that may have ended."""

    serial: i64  # its batch's
    entity: i64


class Log(Struct):
    emitted: Vec[Sighting]
    recordings: Vec[Recording]
    removed: Vec[Sighting]  # only if the store `reports_removals`
    vacated: Vec[i32]  # the rows of removed entities, which are yet to be freed
    faults: Vec[Fault]
    released: Vec[i32]  # batches that no run uses any more
    ended: Vec[Ending]
    verdicts: Vec[Verdict]
