"""Jobs, and the counters through which threads share out their parts."""

from typing import Annotated

from shoal.kernels.jit.structs import Array, Inline, Struct, Vec, i32, i64


class Part(Struct):
    """The stretch of a job's `order` that is in one chunk."""

    chunk: i32
    first: i32
    last: i32  # one past it


class Job(Struct):
    """A task to be done on every chunk, or on each of some entities."""

    task: i64  # the address of a kernel that takes a cursor
    arguments: i64  # the address of whatever else the task needs
    every_chunk: i64
    ids: Array[i64]
    order: Vec[i32]  # indexes into `ids`
    parts: Vec[Part]


UNCLAIMED, UNFINISHED, LAST, LOAD, WATCHING, PATIENCE, FAILURE = range(7)
"""Parts that no thread has begun; parts that helpers have not finished; the last part that none has begun; the work
that they have done; helpers that are awake; how often one looks for work before it sleeps; and what one has raised."""


class Worker(Struct):
    """One thread's share of a job."""

    job: Job
    part: Annotated[Part, Inline()]
    load: i64  # the work that it has done, counted in tracks
    pool: i64  # the address of the `WorkerPool` that it may share jobs with


class WorkerPool(Struct):
    counters: Annotated[Array[i64], Inline(8)]  # changed atomically; a cache line of their own
    owner: i64  # the address of the cursor whose job is shared
    job: Annotated[Job, Inline()]
