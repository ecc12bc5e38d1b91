"""Finding the tracks and waits of a chunk that are due, and playing their entities on."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import reserve
from shoal.kernels.jit.intrinsics import prefetch_address, touch
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import address, at
from shoal.kernels.limits import REACHED
from shoal.kernels.math.elementary import INF, lesser
from shoal.kernels.storage.pools import track_at
from shoal.kernels.storage.records import CHUNK, DUE, LOOPING, NO_CHANNEL, ORDERED, RUN_SIZE, Pool, Track
from shoal.kernels.storage.runs import fiber_at, pool_of, run_at, run_of
from shoal.kernels.timeline.bytecode import AGAIN, TRACK, AgainOp, Instruction, TrackOp
from shoal.kernels.timeline.interpreter import advance, advance_alone
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.programs import instruction_of, program_of
from shoal.kernels.timeline.records import DueTrack
from shoal.kernels.world import Cursor


@inline
def _list_due_tiles(c: Cursor, index: int, pool: Pool, now: float) -> None:
    tiles, soonest, count = c.timeline.tiles, pool.soonest.data, pool.soonest.count
    if tiles.capacity <= tiles.count + count:
        reserve(tiles, tiles.count + count + 1)
    listed, found = tiles.data, tiles.count
    for tile in range(count):  # without branches, which would be mispredicted
        listed[found].tile = tile
        found += soonest[tile] <= now
    if found == tiles.count:
        pool.earliest = INF
        for tile in range(count):
            pool.earliest = lesser(pool.earliest, soonest[tile])
    for i in range(tiles.count, found):
        (track, wide), listed[i].pool = track_at(pool, WIDTH * listed[i].tile), index
        for place in (address(track), address(track) + 56, address(wide) + 8 * DUE, address(wide) + 8 * DUE + 56):
            prefetch_address(place)
    tiles.count = found


@kernel
def list_due_tracks(c: Cursor, ordered: bool) -> None:
    """Fill the cursor's `timeline.tracks` with those that are due in the chunk's pools that are `ordered`, or are not.

    Their pools forget that they are due, so the caller must have them played or scheduled again.
    """
    pools, clocks, tiles, tracks = c.chunk.pools, c.state.clocks, c.timeline.tiles, c.timeline.tracks
    tiles.count = tracks.count = 0
    for index in range(pools.count):
        pool, clock = pools[index], clocks[pools[index].clock]
        if pool.earliest <= clock.now + REACHED and clock.rate > 0.0 and (pool.traits & ORDERED != 0) == ordered:
            _list_due_tiles(c, index, pool, clock.now + REACHED)
    if not tiles.count:
        return
    reserve(tracks, WIDTH * tiles.count + 1)
    listed, found = tracks.data, 0
    for i in range(tiles.count):
        pool, first = pools[tiles[i].pool], WIDTH * tiles[i].tile
        (planes, wide), now, rest = track_at(pool, first), clocks[pool.clock].now + REACHED, INF
        for lane in range(WIDTH):
            track, due = at(Track, planes, 4 * lane), wide[DUE + lane]
            listed[found].row, listed[found].fiber = track.row, track.fiber
            found += (due <= now) & (first + lane < pool.count) & (track.fiber != 0)
            rest = lesser(rest, due if due > now else INF)
        pool.soonest[tiles[i].tile] = rest
    tracks.count = found


@inline
def _touch_run(c: Cursor, due: DueTrack) -> None:
    row = c.chunk.first + due.row
    prefetch_address(address(c.store.heads) + 4 * row)
    prefetch_address(address(c.store.flags) + row)
    touch(address(fiber_at(c, due.fiber)))
    for line in (-RUN_SIZE, 64, 128):
        prefetch_address(address(fiber_at(c, due.fiber)) + line)


@inline
def _prefetch_next_track(c: Cursor, due: DueTrack) -> None:
    """The fiber must still be in its pool."""
    fiber, row = fiber_at(c, due.fiber), c.chunk.first + due.row
    kind, instruction = pool_of(c, fiber).kind, instruction_of(c, fiber)
    if kind.channel != NO_CHANNEL and not kind.flags & LOOPING:
        instruction = at(Instruction, instruction, instruction.size)
    if instruction.op == AGAIN:
        instruction = at(Instruction, program_of(c, run_of(fiber)), at(AgainOp, instruction, 0).body)
    if instruction.op == TRACK:
        op = at(TrackOp, instruction, 0)
        operands, columns = op.table + 8 * op.stride * run_of(fiber).member, c.store.columns[2 * op.kind.channel]
        for place in (
            operands,
            operands + 8 * op.stride - 1,
            address(columns.bases) + 8 * row,
            address(columns[1].bases) + 8 * row,
        ):
            prefetch_address(place)


@kernel
def cross_boundaries(c: Cursor) -> int:
    """Play on every entity of the chunk that has a boundary due, which the queue has not. Gives how many were due."""
    list_due_tracks(c, False)
    tracks, first = c.timeline.tracks, c.chunk.first
    if tracks.count < CHUNK // 4:  # then each entity's data is out of the cache, and is worth fetching ahead
        for i in range(tracks.count):
            _touch_run(c, tracks[i])
        for i in range(tracks.count):
            _prefetch_next_track(c, tracks[i])
    for i in range(tracks.count):
        head = c.store.heads[first + tracks[i].row]
        if head:
            visit(c, first + tracks[i].row, c.state.time)
            if not advance_alone(c, run_at(c, head)):
                advance(c, False)
    return tracks.count
