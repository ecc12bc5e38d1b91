"""Copying runs out of a world and into one, for saves.

A run travels as a *transcript*: its record, and then for each fiber `width` numbers about the track that it is playing.
"""

from shoal.kernels.hierarchy.nodes import add_follower, make_leader
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.containers import push, resize
from shoal.kernels.jit.intrinsics import bits_of, copy, top_bit
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, address, at, doubles, f64, floats, i8, i64, longs
from shoal.kernels.reactive.records import CONFINE
from shoal.kernels.storage.clocks import set_time
from shoal.kernels.storage.entities import count_row
from shoal.kernels.storage.pools import track_at
from shoal.kernels.storage.records import (
    CHUNK_BITS,
    CONFINED,
    HIDDEN,
    JOINING,
    MULTIPLIES,
    NO_CHANNEL,
    RATE,
    READY,
    ROW_MASK,
    SCALE,
    SEPARABLE,
    TRACK_PLANES,
    Fiber,
    Kind,
    Run,
)
from shoal.kernels.storage.rows import free_row, move_to, note_moved
from shoal.kernels.storage.run_lists import count_use, link_run, new_run, newest_retired, retired_at
from shoal.kernels.storage.runs import fibers_of, pool_of, run_at
from shoal.kernels.storage.seats import park, update_biases
from shoal.kernels.timeline.bases import slopes_of
from shoal.kernels.timeline.beginnings import resume_track
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.retirement import hand_down, retire
from shoal.kernels.timeline.runs import clock_for
from shoal.kernels.world import Cursor

AT_REST, JOINS, WAITS, PLAYS = range(4)
"""In a transcript, in place of a fiber's pool."""
TRACK_NUMBERS = 5
"""A track's rate; a ramp's end and its change, on each axis. A behaviour's parameters follow, and then, if
it shapes a curve, that curve's pace and fields."""


_PACE = TRACK_PLANES - 1


@inline
def _course_planes(kind: Kind) -> int:
    return kind.narrows - _PACE if kind.behaviour and kind.curve else 0


@inline
def _is_stretched(kind: Kind) -> bool:
    """Whether a track is a ramp that other motions may have changed since it began, or a behaviour's curve."""
    return (
        kind.flags & SEPARABLE != 0
        or _course_planes(kind) != 0
        or (kind.channel == SCALE and not kind.flags & MULTIPLIES)
    )


@inline
def _list(c: Cursor, offset: int, is_retired: int, listing: Array[i64], count: int, room: int) -> None:
    if count < room:
        listing[count], listing[room + count] = c.row, offset
        listing[2 * room + count], listing[3 * room + count] = run_at(c, offset).batch, is_retired


@entry
def list_runs(c: Cursor, listing: Array[i64], room: int) -> int:
    """How many runs there are. Four rows of some length get each one's row, offset and batch, and if it is retired."""
    count = 0
    for row in range(c.state.rows.top):
        move_to(c, row)
        offset = c.store.heads[row]
        while offset:
            _list(c, offset, 0, listing, count, room)
            offset, count = run_at(c, offset).next, count + 1
        offset = newest_retired(c.chunk, row)
        while offset:
            hand_down(c, offset)
            if c.store.batches[run_at(c, retired_at(c, offset).run).batch].held:
                _list(c, retired_at(c, offset).run, 1, listing, count, room)
                count += 1
            offset = retired_at(c, offset).older
    return count


@inline
def _describe(c: Cursor, fiber: Fiber, numbers: Array[f64]) -> int:
    if fiber.pool < 0:
        return JOINS if fiber.pool == JOINING else AT_REST
    kind, (track, wide) = pool_of(c, fiber).kind, track_at(pool_of(c, fiber), fiber.slot)
    if kind.channel == NO_CHANNEL and not kind.behaviour:
        return WAITS
    numbers[0] = wide[RATE]
    if _is_stretched(kind):
        numbers[1], numbers[2] = track.end_x, track.end_y
        numbers[3], numbers[4] = slopes_of(track)[0], slopes_of(track)[WIDTH]
    for plane in range(kind.parameters or kind.wides, kind.wides):
        numbers[TRACK_NUMBERS + plane - kind.parameters] = wide[plane * WIDTH]
    for i in range(_course_planes(kind)):
        numbers[TRACK_NUMBERS + kind.wides - kind.parameters + i] = floats(track, 0)[(_PACE + i) * WIDTH]
    return PLAYS


@entry
def read_runs(c: Cursor, rows: Array[i64], offsets: Array[i64], count: int, width: int, transcripts: Array[i8]) -> None:
    """Fill in zeroed transcripts of one size."""
    place = address(transcripts)
    for i in range(count):
        move_to(c, rows[i])
        run, size = run_at(c, offsets[i]), c.store.batches[run_at(c, offsets[i]).batch].run_size
        copy(place, address(run), size)
        for index in range(run.fibers):
            numbers = doubles(place, size + 8 * width * index)
            fibers_of(at(Run, place, 0))[index].pool = _describe(c, fibers_of(run)[index], numbers)
        place += size + 8 * width * run.fibers


@entry
def take_rows(c: Cursor, top: int, moved: int, vacated: Array[i64], count: int) -> None:
    """Have an empty world take the ids and flags in its arrays, so many of which are not in the rows that they name.

    The `vacated` rows, in rising order, are not to be used again before the next tick.
    """
    rows, chunks, passed = c.state.rows, c.state.chunks, 0
    set_time(c, c.state.time)
    while chunks.count << CHUNK_BITS < top:
        index = push(chunks)
        chunks[index].first = index << CHUNK_BITS
    rows.top = top
    resize(rows.moved, 4 << top_bit(moved) if moved else 0)
    for row in range(top):
        entity = c.store.ids[row]
        move_to(c, row)
        count_row(c, 1)
        if passed < count and vacated[passed] == row:
            index, passed = push(c.state.log.vacated), passed + 1
            c.state.log.vacated[index] = row
        elif not entity:
            free_row(c, row)
        elif entity & ROW_MASK != row:
            note_moved(rows.moved, entity, row)
        if c.store.flags[row] & HIDDEN:
            index = push(rows.hidden)
            rows.hidden[index] = entity


@entry
def add_followers(
    c: Cursor, rows: Array[i64], leaders: Array[i64], inherits: Array[i64], rests: Array[f64], count: int
) -> None:
    """Put rows that have no runs on the rows of their leaders. Each has five numbers in `rests`."""
    for i in range(count):
        follower, rest = add_follower(c, rows[i], make_leader(c, leaders[i]), inherits[i]), doubles(rests, 40 * i)
        follower.rest_angle, follower.rest_sin, follower.rest_cos = rest[0], rest[1], rest[2]
        follower.rest_scale_x, follower.rest_scale_y = rest[3], rest[4]
        c.state.hierarchy.inherited |= inherits[i]
    c.state.hierarchy.stale = 0


@entry
def add_trail(c: Cursor, leader: int, numbers: Array[f64], footprints: Array[f64], count: int) -> None:
    """Add a trail, given the numbers that follow its leader in its record, and three for each footprint."""
    index = push(c.state.ticks.trails)
    trail = c.state.ticks.trails[index]
    trail.leader, trail.reach, trail.moment = leader, numbers[0], numbers[1]
    trail.x, trail.y, trail.vx, trail.vy = numbers[2], numbers[3], numbers[4], numbers[5]
    resize(trail.footprints, count)
    copy(address(trail.footprints.data), address(footprints), 24 * count)


@kernel
def _take_up(c: Cursor, fiber: Fiber, numbers: Array[f64]) -> bool:
    """A behaviour keeps its own parameters where the numbers are NaN."""
    if not resume_track(c, fiber, numbers[0]):
        return False
    kind, (track, wide) = pool_of(c, fiber).kind, track_at(pool_of(c, fiber), fiber.slot)
    if _is_stretched(kind):
        track.end_x, track.end_y = numbers[1], numbers[2]
        slopes_of(track)[0], slopes_of(track)[WIDTH] = numbers[3], numbers[4]
    for plane in range(kind.parameters or kind.wides, kind.wides):
        value = numbers[TRACK_NUMBERS + plane - kind.parameters]
        if value == value:
            longs(wide, 0)[plane * WIDTH] = bits_of(value)
    for i in range(_course_planes(kind)):
        floats(track, 0)[(_PACE + i) * WIDTH] = numbers[TRACK_NUMBERS + kind.wides - kind.parameters + i]
    if kind.behaviour == CONFINE:
        c.store.flags[c.row] |= CONFINED
    return True


@entry
def write_runs(
    c: Cursor, rows: Array[i64], retired: Array[i64], count: int, width: int, transcripts: Array[i8]
) -> bool:
    """Give rows the runs in some checked transcripts, whose clocks say only why they are halted.

    False if a track cannot be where its transcript says. The world is then fit only to be thrown away.
    """
    place = address(transcripts)
    for i in range(count):
        visit(c, rows[i], c.state.time)
        given = at(Run, place, 0)
        offset, size = new_run(c, given.batch), c.store.batches[given.batch].run_size
        run = run_at(c, offset)
        copy(address(run), place, size)
        count_use(c, run.batch, 1)
        run.clock = run.clock or clock_for(c, run.batch)
        for index in range(run.fibers):
            fibers_of(run)[index].pool = JOINING if fibers_of(given)[index].pool == JOINS else READY
        if retired[i]:
            retire(c, offset)
        else:
            link_run(c, offset)
            for index in range(run.fibers):
                fiber, doing = fibers_of(run)[index], fibers_of(given)[index].pool
                if doing == WAITS:
                    park(c, fiber)
                elif doing == PLAYS and not _take_up(c, fiber, doubles(place, size + 8 * width * index)):
                    return False
            update_biases(c, (1 << NO_CHANNEL) - 1)
        place += size + 8 * width * given.fibers
    return True
