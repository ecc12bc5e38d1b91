"""The work that is done chunk by chunk: a step, and placing, starting or removing many entities."""

from shoal.kernels.crew import command_some, do_parts
from shoal.kernels.escorts import list_leaders, locate_leaders
from shoal.kernels.following import place_rest
from shoal.kernels.jit.compiler import inline, kernel, rethrow
from shoal.kernels.jit.containers import fit, resize
from shoal.kernels.jit.intrinsics import copy, drop_gil, take_gil
from shoal.kernels.jit.structs import Array, address, at, i64
from shoal.kernels.layout import (
    CHUNK_BITS,
    PLACING,
    ROW_MASK,
    STEPPING_CHUNKS,
    WATCHING,
    Crew,
    Cursor,
    Errand,
    Event,
)
from shoal.kernels.rides import list_rider
from shoal.kernels.rows import row_of

LEAST_SHARED = 6_000
"""Below this many running leaves a step is never shared between threads."""
CROWD = 4_000
"""A command on so many entities is worth waking helpers for."""
_LEAST_SORTED = 64
"""A command on fewer is neither sorted by chunk nor shared with helpers that are awake already."""
_EVENT_SIZE = Event.layout.size
_FOLLOWER_LOAD = 8
"""A follower costs about as much as this many leaves in the passes."""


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
    """Step every chunk, and put their events and due riders in the world's lists."""
    state, c.errand.task, c.load = c.state, STEPPING_CHUNKS, 0
    failure = do_parts(c, state.chunks.count, shared)
    state.load = c.load + _FOLLOWER_LOAD * state.followers.count
    for chunk in range(state.chunks.count):
        _collect_events(c, chunk)
        riders = state.chunks[chunk].riders
        for i in range(riders.count):
            list_rider(c, state.riders, riders[i])
        riders.count = 0
    if failure:
        rethrow(failure)


@kernel
def place_crowds(c: Cursor, shared: bool) -> None:
    """`place_followers` at the end of a step in which none has lost its leader. It may be `shared`."""
    state, c.errand.task, c.load, placed = c.state, PLACING, 0, 0
    state.stale = 0
    state.stamp += 1
    locate_leaders(c)
    failure = do_parts(c, state.chunks.count, shared)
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
        command_some(c, errand, 0, count)
        return
    _sort_by_chunk(c, errand, count)
    shared = errand.parts.count > 1 and (count >= CROWD or at(Crew, c.crew, 0).counters[WATCHING] > 0)
    thread = drop_gil() if shared else 0
    failure = do_parts(c, errand.parts.count, shared)
    if shared:
        take_gil(thread)
    for index in range(errand.parts.count):
        _collect_events(c, errand.parts[index].chunk)
    if failure:
        rethrow(failure)
