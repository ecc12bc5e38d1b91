"""Sharing an errand between threads, a chunk at a time: see `errands`."""

from shoal.kernels.boundaries import cross_boundaries
from shoal.kernels.drawing import draw_chunk
from shoal.kernels.escorts import place_escorts
from shoal.kernels.jit.compiler import guarded, inline, kernel, parallel_entry
from shoal.kernels.jit.intrinsics import atomic_add, atomic_get, atomic_set
from shoal.kernels.jit.structs import Array, at, i64, longs
from shoal.kernels.layout import (
    FAILURE,
    LAST,
    LOAD,
    PATIENCE,
    PLACING,
    STARTING,
    UNCLAIMED,
    UNFINISHED,
    WATCHING,
    Crew,
    Cursor,
    Errand,
)
from shoal.kernels.removals import remove_some
from shoal.kernels.starts import start_some

_BOUNDARY_LOAD = 30
"""A boundary costs about as much as this many leaves in the passes."""


@inline
def _counter(crew: Crew, which: int) -> Array[i64]:
    return longs(crew.counters, 8 * which)


@inline
def command_some(c: Cursor, errand: Errand, first: int, last: int) -> None:
    """Start or remove the entities in a stretch of an errand's `order`."""
    if errand.task == STARTING:
        start_some(c, errand, first, last)
    else:
        remove_some(c, errand, first, last)


@guarded
def _do_part(c: Cursor, errand: Errand, index: int) -> None:
    """Do one chunk's part of an errand."""
    c.chunk = c.state.chunks[index if errand.task < STARTING else errand.parts[index].chunk]
    c.log = c.chunk.log
    if errand.task >= STARTING:
        command_some(c, errand, errand.parts[index].first, errand.parts[index].last)
    elif errand.task == PLACING:
        if c.chunk.followers:
            place_escorts(c)
    elif c.chunk.pools.count:
        c.load += _BOUNDARY_LOAD * cross_boundaries(c) + draw_chunk(c)


@parallel_entry
def assist(c: Cursor, crew: Crew) -> None:
    """Do parts from the last down, until the crew's PATIENCE of looks have found none.

    The calling thread works from the first up, so each core keeps its chunks in its own cache. A helper
    that comes late touches nothing but `crew`.
    """
    atomic_add(_counter(crew, WATCHING), 1)
    patience = crew.counters[PATIENCE]
    while patience:
        patience -= 1
        if atomic_get(_counter(crew, UNCLAIMED)) > 0 and atomic_add(_counter(crew, UNCLAIMED), -1) > 0:
            c.state, c.store, c.waits, c.load = crew.state, crew.store, crew.waits, 0
            c.job.finite = c.state.finite
            failure = _do_part(c, crew.errand, atomic_add(_counter(crew, LAST), -1))
            if failure:
                atomic_set(_counter(crew, FAILURE), failure)
            atomic_add(_counter(crew, LOAD), c.load)
            atomic_add(_counter(crew, UNFINISHED), -1)
            patience = crew.counters[PATIENCE]
    atomic_add(_counter(crew, WATCHING), -1)


@kernel
def do_parts(c: Cursor, count: int, shared: bool) -> int:
    """Do all parts of the cursor's errand, even if one fails. Gives that failure, if any, for `rethrow`."""
    crew, index, failure = at(Crew, c.crew, 0), 0, 0
    if shared:
        crew.counters[UNFINISHED], crew.counters[LAST] = count, count - 1
        crew.counters[LOAD] = crew.counters[FAILURE] = 0
        atomic_set(_counter(crew, UNCLAIMED), count)
    while atomic_add(_counter(crew, UNCLAIMED), -1) > 0 if shared else index < count:
        failure = _do_part(c, c.errand, index) or failure
        index += 1
    if shared:
        while atomic_get(_counter(crew, UNFINISHED)) > index:
            pass
        c.load += crew.counters[LOAD]
        failure = failure or crew.counters[FAILURE]
    c.log = c.state.log
    return failure
