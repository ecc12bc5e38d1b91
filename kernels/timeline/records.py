"""The timeline's queue, and a thread's place in the entity that it is playing."""

from typing import Annotated

from shoal.kernels.jit.structs import Array, Inline, Struct, Vec, f64, i32, i64

STEPPING, PREDICTING, JOINING_LATE, SEEKING, REWINDING, SAMPLING = range(6)
"""Why the interpreter runs. From JOINING_LATE on it replays one run while the others stand still."""


class Playhead(Struct):
    """How the cursor's entity is being played."""

    mode: i64
    until: f64  # the moment to play to
    leap_until: f64  # the moment up to which passes of a loop may be leapt over, as nobody will ask about them
    budget: i64  # loop passes left before the entity counts as a runaway
    dirty: i64  # a bit for each channel whose values may be out of date
    has_spent_runs: i64  # whether a run has finished or been silenced, and is yet to be retired
    has_new_driver: i64  # whether a track that DRIVES has begun, ended or changed its clock
    heading_kept: f64  # the instant at which the heading was last kept, or NaN


class Turn(Struct):
    """An entity's place in the queue. The fields that order turns come first."""

    moment: f64
    leaves: i32  # whether it has only a Remove left at that moment
    urgency: i32  # how many callbacks have restarted one another to bring it about
    depth: i32  # how many leaders it has above it
    observes: i32  # whether it may ask where other entities are
    entity: i64
    budget: i64
    serial: i64


NO_FUNCTION = -1
"""In place of a callback's function: the step has stopped because a watched run has ended."""


class Call(Struct):
    """The callback at which a step has stopped."""

    entity: i64  # 0 if there is none
    batch: i64
    function: i64  # its index among its program's
    moment: f64
    newest: i64  # the serial number of the newest entity that is older than the callback
    turn: Annotated[Turn, Inline()]


class Timeline(Struct):
    mode: i64  # STEPPING; or PREDICTING, in a sandbox
    has_ordered: i64  # whether any pool has ever been ORDERED
    queue: Vec[Turn]  # a binary heap
    observers: i64  # how many turns in it observe
    shared_budget: i64  # loop passes left in this step for all that are played from the queue
    granted: i64  # the budget with which the present turn began
    has_called: i64  # there has been a callback since the last tick
    has_runaway: i64  # an entity has used up its budget in this step
    call: Annotated[Call, Inline()]
    focused: Vec[i64]  # the ids of the others that are in that callback's focus
    previewed: i64  # the values of all entities but those in `played` show the step's end; see `commands.preview`
    played: Vec[i32]


class DueTile(Struct):
    """A tile in which a track may be due."""

    pool: i32
    tile: i32


class DueTrack(Struct):
    row: i32  # within the chunk
    fiber: i32


class Starting(Struct):
    """The arguments of a job that starts a batch. Entity i is member i mod `members`, and is `times[i * stride]` in."""

    batch: i64
    members: i64
    times: Array[f64]
    stride: i64
    mode: i64
    shows: i64  # whether their values are worked out at once


RANK_SIZE = 64


class Standing(Struct):
    """What callbacks have done with a row; see `focus`."""

    focused: i64  # the serial number of the last callback that took it into focus
    ahead: i64  # that of the last segment in which one brought it to the end


class Scratch(Struct):
    rank: Annotated[Array[i32], Inline(RANK_SIZE)]  # its rows; see `commands.ranks`
    starting: Annotated[Starting, Inline()]
    tiles: Vec[DueTile]
    tracks: Vec[DueTrack]
    serial: i64  # the latest; segments, turns and callbacks each take one
    segment: i64
    callback: i64
    standings: Vec[Standing]  # by row
    leaving: Vec[i32]  # rows that are being removed with their leaders
