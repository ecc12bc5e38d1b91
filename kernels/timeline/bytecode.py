"""Programs, which `motions.compile` writes and the interpreter plays, and the memory that a run keeps for them.

A field of type `Operand` is a number for all members, or a NaN whose payload is the address of the first member's.
"""

from typing import Annotated

from shoal.kernels.jit.structs import Array, Inline, Struct, f64, i16, i32, i64
from shoal.kernels.storage.records import Kind

Operand = f64

END, TRACK, WAIT, FORK, JOIN, LOOP, AGAIN, RESET_GAIN, CALL, EMIT, REMOVE, REACT, FIRE, CANCEL, ORIENT = range(15)


class Program(Struct):
    """The head of a program. Its instructions follow."""

    channels: i64  # a bit for each that its runs keep `Totals` of
    takes: Annotated[Array[i64], Inline(2)]  # by axis: a bit for each channel on which it has To-motions
    length: i32  # bytes, with this head
    run_size: i32
    fibers: i16
    faces: i16
    may_fail: i32  # whether it has a track that MAY_FAIL
    observes: i16  # whether it has a Call, an Emit or a Remove
    only_takes: i16  # whether it has nothing but To-motions and waits, so that it can be silenced altogether
    # Where the parts of a run's record are, or 0 if it has none:
    silenced: i32  # by axis: a bit for each channel on which its To-motions are silenced
    origin: i32  # an `Origin`
    quiet: i32  # for each fiber: the time until which it looks at nothing
    start_scale: i32  # the scale's bases at its start, if it both multiplies the scale and adds to it
    factors: i32  # the product of its ScaleBys, and then each of its gains, as pairs
    totals: i32
    memory: i32  # what its instructions keep, at their offsets from here


START = Program.layout.size


class Instruction(Struct):
    op: i16
    stride: i16  # how many numbers lie between one member's operand and the next member's
    size: i32


class TrackOp(Instruction):
    """For TRACK; and for REACT, which is a track whose kind has a behaviour."""

    kind: Kind
    table: i64  # the address of the first member's operands, if they lie together; for prefetching
    memory: i32  # a To-motion's `Recall`, or the `Passes` of a track that loops some number of times
    gain: i32  # on the scale: what ScaleBys have multiplied it by, which its way back or a replay must match
    loop_gain: i32  # on the scale: what ScaleBys outside its loop, or since its way out, have multiplied it by
    hands_on_heading: i32  # whether a facing path that is sure to move comes straight after it
    ease: i64  # the number of the ease that it shares with other tracks, which it does not take over from; or 0
    orientation: i64  # for an oriented track: one more than its `OrientOp`'s memory
    duration: Operand  # of a pass
    count: Operand  # passes
    operands: Annotated[Array[Operand], Inline(1)]  # the curve's, then its kind's extras; as many as there are


class WaitOp(Instruction):
    duration: Operand


class ForkOp(Instruction):
    """Start a fiber on the instructions that follow, and jump over them."""

    fiber: i32
    resume: i32


class JoinOp(Instruction):
    """Wait until some fibers are idle."""

    first: i32
    last: i32  # one past it


class EndOp(Instruction):
    parent: i64  # the fiber that may be waiting for this one


class CancelOp(Instruction):
    """One side of a race has ended: stop the other side's fibers."""

    first: i32
    last: i32  # one past it
    parent: i32  # the fiber that plays the first side
    resume: i32  # where that goes on


class OrientOp(Instruction):
    """Note where the entity points, for the oriented tracks that follow."""

    memory: i32  # a `Recall`, whose start is the sine and the cosine
    is_aimed: i32  # as for a `FireOp`


class Setting(Struct):
    """A column that a Fire sets."""

    column: i32
    is_inherited: i32
    value: Operand


class FireOp(Instruction):
    """Its `Setting`s follow it, and then the numbers of its tags.

    `count` is by the firer's member. The other operands are by a new entity's place in the `period`.
    """

    memory: i32  # `Passes`, which counts those that it has fired
    has_motion: i32
    child: i32  # how many of its program's Fires with motions come before it
    shuffles: i32
    setting_count: i32
    tag_count: i32
    is_brief: i32  # whether what it fires is likely to be gone soon
    is_aimed: i32  # whether the entity has been given an angle at this instant, as by an Aim
    period: i64
    count: Operand
    x: Operand
    y: Operand
    angle: Operand
    vx: Operand
    vy: Operand


class LoopOp(Instruction):
    memory: i32  # its `Passes`
    exit: i32
    count: Operand


LEAP_NEVER, LEAP_IF_MUTED, LEAP_ALWAYS = range(3)


class AgainOp(Instruction):
    """The end of a loop's body."""

    memory: i32
    body: i32
    leaps: i32  # when whole passes may be leapt over
    tangled: i32  # whether something in the same run upsets its To-motions
    sets: Annotated[Array[i64], Inline(2)]  # by axis: the channels that each pass sets outright
    clamped: i64  # the channels on which another run would upset its To-motions
    period: Operand  # negative if it is not known
    count: Operand


class ResetGainOp(Instruction):
    gain: i64


class CallOp(Instruction):
    function: i64


class EmitOp(Instruction):
    tag: i64
    column_count: i64
    columns: Annotated[Array[i64], Inline(1)]  # as many as that says


class Totals(Struct):
    """What a run has added to a channel, so that a seek can undo it. Only one that has To-motions keeps the second."""

    relative: Annotated[Array[f64], Inline(2)]
    absolute: Annotated[Array[f64], Inline(2)]


class Origin(Struct):
    """What is added to the goals of a run's To-motions, because they were offsets from a leader that has gone."""

    x: f64
    y: f64
    angle: f64


class Passes(Struct):
    played: f64
    began: f64  # in the run's time: when the loop did, or its last pass if its period is not known


class Recall(Struct):
    """What a To-motion found when it began."""

    start: Annotated[Array[f64], Inline(2)]
    began: f64  # in the run's time
    has_begun: i32
    lost: i32  # a bit for each axis that another To-motion has taken over, so that there is nothing to retrace


class YoyoRecall(Recall):
    inherited: Annotated[Array[f64], Inline(2)]  # how far from home the yoyos that it took over from had left it
    owed: Annotated[Array[f64], Inline(2)]  # how far from home the column will be when the running track has ended


class SpringRecall(YoyoRecall):
    """That of a track that KEEPS_SPEED."""

    tangent: Annotated[Array[f64], Inline(2)]  # the change for each unit of progress at which it set off
