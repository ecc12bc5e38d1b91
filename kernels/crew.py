"""Sharing an errand between threads, a chunk at a time: a step, or placing, starting or removing many entities."""

from shoal.kernels.boundaries import cross_boundaries
from shoal.kernels.compiler import guarded, inline, kernel, parallel_entry, rethrow
from shoal.kernels.drawing import draw_chunk
from shoal.kernels.escorts import list_leaders, locate_leaders, place_escorts
from shoal.kernels.following import place_rest
from shoal.kernels.intrinsics import atomic_add, atomic_get, atomic_set, copy, drop_gil, take_gil
from shoal.kernels.layout import (
    CHUNK_BITS,
    FAILURE,
    LAST,
    LOAD,
    PATIENCE,
    PLACING,
    ROW_MASK,
    STARTING,
    STEPPING_CHUNKS,
    UNCLAIMED,
    UNFINISHED,
    WATCHING,
    Crew,
    Cursor,
    Errand,
    Event,
)
from shoal.kernels.memory import Array, address, at, i64, longs
from shoal.kernels.removals import remove_some
from shoal.kernels.rows import row_of
from shoal.kernels.starts import start_some
from shoal.kernels.vectors import fit, resize

LEAST_SHARED = 6_000
"""Below this many running leaves a step is never shared between threads."""
CROWD = 4_000
"""A command on so many entities is worth waking helpers for."""
_LEAST_SORTED = 64
"""A command on fewer is neither sorted by chunk nor shared with helpers that are awake already."""
_EVENT_SIZE = Event.layout.size
_BOUNDARY_LOAD, _FOLLOWER_LOAD = 30, 8
"""A boundary and a follower cost about as much as this many leaves in the passes."""


@inline
def _counter(crew: Crew, which: int) -> Array[i64]:
    return longs(crew.counters, 8 * which)


@inline
def _command(c: Cursor, errand: Errand, first: int, last: int) -> None:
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
        _command(c, errand, errand.parts[index].first, errand.parts[index].last)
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
def _do_parts(c: Cursor, count: int, shared: bool) -> int:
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


@inline
def _collect_events(c: Cursor, chunk: int) -> None:
    events, theirs = c.log.events, c.state.chunks[chunk].log.events
    if theirs.count:
        before = events.count
        resize(events, before + theirs.count)
        copy(address(events[before]), address(theirs.data), theirs.count * _EVENT_SIZE)
        resize(theirs, 0)


@inline
def step_chunks(c: Cursor, shared: bool) -> None:
    """Step every chunk, and put their events in the world's log."""
    state, c.errand.task, c.load = c.state, STEPPING_CHUNKS, 0
    failure = _do_parts(c, state.chunks.count, shared)
    state.load = c.load + _FOLLOWER_LOAD * state.followers.count
    for chunk in range(state.chunks.count):
        _collect_events(c, chunk)
    if failure:
        rethrow(failure)


@kernel
def place_crowds(c: Cursor, shared: bool) -> None:
    """`place_followers` at the end of a step in which none has lost its leader. It may be `shared`."""
    state, c.errand.task, c.load, placed = c.state, PLACING, 0, 0
    state.stale = 0
    state.stamp += 1
    locate_leaders(c)
    failure = _do_parts(c, state.chunks.count, shared)
    if failure:
        rethrow(failure)
    for chunk in range(state.chunks.count):
        placed += state.chunks[chunk].followers
    if placed != state.followers.count:
        place_rest(c)
    if c.load:
        list_leaders(c)


@inline
def _chunk_of(c: Cursor, entity: int) -> int:
    """The only chunk that an entity can be in; -1 if there is none."""
    row = row_of(c, entity) if c.state.moved.count else entity & ROW_MASK
    return row >> CHUNK_BITS if row < c.state.top else -1


@kernel
def _sort_by_chunk(c: Cursor, errand: Errand, count: int) -> None:
    """Fill in an errand's `order`, and a part for each chunk that it has entities in."""
    resize(errand.parts, c.state.chunks.count)
    parts, total, kept = errand.parts, 0, 0
    ids, order = errand.ids, errand.order.data
    for placing in (False, True):
        current, last = -1, 0  # a part's `last`, while its entities come one after another
        for i in range(count + 1):
            chunk = _chunk_of(c, ids[i]) if i < count else -1
            if chunk != current:
                if current >= 0:
                    parts[current].last = last
                current, last = chunk, parts[chunk].last if chunk >= 0 else 0
            if placing and chunk >= 0:
                order[last] = i
            last += 1
        for chunk in range(0 if placing else parts.count):
            part, size = parts[chunk], parts[chunk].last
            part.first = part.last = total
            total += size
    for chunk in range(parts.count):
        if parts[chunk].last > parts[chunk].first:
            parts[kept].chunk, parts[kept].first, parts[kept].last = chunk, parts[chunk].first, parts[chunk].last
            kept += 1
    parts.count, errand.order.count = kept, total


@inline
def end_errand(c: Cursor) -> None:
    """Let go of a large errand's memory."""
    if c.errand.order.capacity >= CROWD:
        fit(c.errand.order, 0)


@kernel
def run_errand(c: Cursor, task: int, ids: Array[i64], count: int) -> None:
    """Start or remove some entities, as the rest of the cursor's errand says. The caller holds the GIL."""
    errand = c.errand
    errand.task, errand.ids, errand.parts.count = task, ids, 0
    if errand.order.count != count:
        resize(errand.order, count)
    if count < _LEAST_SORTED or 8 * count < c.state.chunks.count:
        for i in range(count):
            errand.order[i] = i
        _command(c, errand, 0, count)
        return
    _sort_by_chunk(c, errand, count)
    shared = errand.parts.count > 1 and (count >= CROWD or at(Crew, c.crew, 0).counters[WATCHING] > 0)
    thread = drop_gil() if shared else 0
    failure = _do_parts(c, errand.parts.count, shared)
    if shared:
        take_gil(thread)
    for index in range(errand.parts.count):
        _collect_events(c, errand.parts[index].chunk)
    if failure:
        rethrow(failure)
