"""A world as the kernels see it: each stage's records, side by side."""

from typing import Annotated

from shoal.kernels.evaluate import records as evaluate
from shoal.kernels.events.records import Log
from shoal.kernels.hierarchy import records as hierarchy
from shoal.kernels.jit.structs import Inline, Struct, Vec, f64, i64
from shoal.kernels.reactive import records as reactive
from shoal.kernels.scheduler.records import Worker
from shoal.kernels.spatial import records as spatial
from shoal.kernels.storage.records import Chunk, Clock, Kind, Rows, Store
from shoal.kernels.timeline import records as timeline

BETWEEN_STEPS, SEGMENT, QUEUE, VERDICTS, EVENTS = range(5)
"""The phases of a step: what `step.proceed` does next."""


class State(Struct):
    """What the kernels own of a world. With its Vecs and the store's arrays, it is the whole of a snapshot."""

    time: f64  # during a step, the end of its present segment
    end: f64  # of the step
    time_carry: f64  # what rounding has left out of `time`
    finite: i64  # whether tangents are found by differences
    load: i64  # the work in a step, counted in tracks
    steps: i64  # how many have begun
    phase: i64
    has_reduced_angles: i64  # whether any angle has been shown less its whole turns
    clocks: Vec[Clock]
    clocks_changed: i64  # a clock's speed has been set in a callback, and is yet to take effect
    rows: Annotated[Rows, Inline()]
    chunks: Vec[Chunk]
    timeline: Annotated[timeline.Timeline, Inline()]
    hierarchy: Annotated[hierarchy.Hierarchy, Inline()]
    ticks: Annotated[reactive.Ticks, Inline()]
    log: Annotated[Log, Inline()]


class Cursor(Struct):
    """A thread's place in a world: the entity and the moment that it is working on, and its scratch space."""

    block: Annotated[evaluate.Block, Inline()]  # first, as small offsets take fewer instructions
    state: State
    store: Store
    waits: Kind  # the kind of a fiber that only waits
    log: Log
    chunk: Chunk
    row: i64
    moment: f64  # in the world's time
    replayed: i64  # the offset of a run that is being brought up to the moment by itself, or 0
    lag: f64  # how far that run's clock is behind
    fault: i64  # the offset of a fiber whose curve gave no finite point, until the timeline has stopped its run
    playhead: Annotated[timeline.Playhead, Inline()]
    worker: Annotated[Worker, Inline()]
    evaluate: Annotated[evaluate.Scratch, Inline()]
    hierarchy: Annotated[hierarchy.Scratch, Inline()]
    timeline: Annotated[timeline.Scratch, Inline()]
    spatial: Annotated[spatial.Scratch, Inline()]
    reactive: Annotated[reactive.Scratch, Inline()]
    sandbox: i64  # the address of a `commands.sandbox.Sandbox`, once the world has needed one
