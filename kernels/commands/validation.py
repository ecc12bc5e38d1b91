"""The whole-world validator. It checks something only in a checked build, and only between steps."""

from shoal.kernels.hierarchy.nodes import follower_of, leader_in, node_of
from shoal.kernels.jit.checks import CHECKED_BUILD, check
from shoal.kernels.jit.compiler import entry, inline
from shoal.kernels.jit.structs import Array, i64
from shoal.kernels.storage.pools import is_hole, track_at
from shoal.kernels.storage.records import (
    CHANNELS,
    DUE,
    FOLLOWS,
    FREE,
    IDLE,
    IN_HIERARCHY,
    JOINING,
    LEADS,
    LOCAL,
    NO_ROW,
    ORDERED,
    POSITION,
    QUEUED,
    UNSHOWN,
)
from shoal.kernels.storage.rows import has_flag, move_to, row_of, rows_in_chunk
from shoal.kernels.storage.run_lists import newest_retired, retired_at
from shoal.kernels.storage.runs import fiber_at, first_fiber, next_fiber, offset_of, pool_of, run_at, run_of, tracks_on
from shoal.kernels.storage.seats import due_of
from shoal.kernels.world import Cursor


@inline
def _validate_pools(c: Cursor) -> None:
    for index in range(c.chunk.pools.count):
        pool, holes = c.chunk.pools[index], 0
        if pool.count == pool.hole_count:
            continue
        for slot in range(pool.count):
            holes += is_hole(pool, slot)
            if not is_hole(pool, slot):
                track, wide = track_at(pool, slot)
                check(
                    fiber_at(c, track.fiber).pool == index and fiber_at(c, track.fiber).slot == slot,
                    "a track has lost its fiber",
                )
                check(
                    pool.earliest <= wide[DUE] and pool.soonest[slot >> 3] <= wide[DUE], "a pool would miss a boundary"
                )
                check(
                    not pool.in_order or track.row == pool.first_row + slot, "a pool is not in the order that it claims"
                )
        check(holes == pool.hole_count, "a pool has miscounted its holes")


@inline
def _validate_runs(c: Cursor, uses: Array[i64]) -> int:
    """Gives how many blocks of the heap they take."""
    blocks, fiber = 0, first_fiber(c)
    while fiber:
        run = run_of(fiber)
        if fiber.index == 0:
            uses[run.batch], blocks = uses[run.batch] + 1, blocks + 1
            check(fiber.pc != IDLE, "a finished run has not been retired")
        check(fiber.pool >= 0 or fiber.pc == IDLE or fiber.pool == JOINING, "a ready fiber is in no pool")
        if fiber.pool >= 0:
            pool = pool_of(c, fiber)
            track, wide = track_at(pool, fiber.slot)
            check(
                track.fiber == offset_of(c, fiber) and track.row == c.row - c.chunk.first, "a fiber has lost its track"
            )
            check(
                pool.clock == run.clock and wide[DUE] == due_of(run, fiber.time), "a track is not due when its fiber is"
            )
            check((pool.traits & LOCAL != 0) == has_flag(c, FOLLOWS), "only followers' tracks are LOCAL")
            check(pool.traits & ORDERED or not has_flag(c, IN_HIERARCHY), "the hierarchy's tracks are ORDERED")
        fiber = next_fiber(c, fiber)
    offset = newest_retired(c.chunk, c.row)
    while offset:
        retired = retired_at(c, offset)
        check(
            not retired.older or retired_at(c, retired.older).serial <= retired.serial, "retired runs are out of order"
        )
        uses[run_at(c, retired.run).batch] += 1
        offset, blocks = retired.older, blocks + 2
    return blocks


@inline
def _validate_node(c: Cursor) -> None:
    if has_flag(c, FOLLOWS):
        leader = leader_in(c, follower_of(c, c.row).leader)
        check(follower_of(c, c.row).row == c.row, "a follower has lost its row")
        check(leader.row != NO_ROW and c.store.flags[leader.row] & LEADS, "a follower's leader does not lead")
    if has_flag(c, LEADS):
        slot = node_of(c, c.row).leader
        check(leader_in(c, slot).row == c.row, "a leader has lost its row")
        check(c.state.hierarchy.followers[leader_in(c, slot).first_follower].leader == slot, "a leader has no follower")


@inline
def _validate_chunk(c: Cursor, uses: Array[i64]) -> int:
    """Gives how many of its rows below the top are empty."""
    chunk, rows = c.chunk, c.state.rows
    blocks = empty = free_movers = followers = unshown = 0
    for row in range(chunk.first, chunk.first + rows_in_chunk(c)):
        move_to(c, row)
        is_free = row >> 6 < rows.free.count and rows.free[row >> 6] >> (row & 63) & 1 != 0
        is_empty = c.store.ids[row] == 0
        check(is_empty or not is_free, "a free row has an entity")
        check(not is_empty or not (c.store.heads[row] or c.store.flags[row]), "an empty row has runs or flags")
        check(is_empty or row_of(c, c.store.ids[row]) == row, "an id does not lead to its row")
        check(not has_flag(c, QUEUED), "an entity is queued between steps")
        blocks += _validate_runs(c, uses)
        _validate_node(c)
        empty, free_movers = empty + is_empty, free_movers + has_flag(c, FREE)
        followers, unshown = followers + has_flag(c, FOLLOWS), unshown + has_flag(c, UNSHOWN)
    check(blocks == chunk.runs.live, "a chunk's heap holds something that no entity has")
    check(
        free_movers == chunk.free_movers and followers == chunk.followers and unshown == chunk.unshown,
        "miscounted flags",
    )
    for channel in range(CHANNELS):
        overlaps = 0
        if c.store.channels >> channel & 1:
            for row in range(chunk.first, chunk.first + rows_in_chunk(c)):
                move_to(c, row)
                overlaps += max(tracks_on(c, channel)[0] + (channel == POSITION and has_flag(c, FREE)) - 1, 0)
        check(overlaps == chunk.overlaps[channel], "a chunk has miscounted its overlaps")
    _validate_pools(c)
    return empty


def _validate(c: Cursor, uses: Array[i64], batches: int) -> None:
    """Raise AssertionError if any two of a world's records disagree. `uses` has a zero for each batch."""
    empty = followers = 0
    for index in range(c.state.chunks.count):
        c.chunk = c.state.chunks[index]
        empty += _validate_chunk(c, uses)
        followers += c.chunk.followers
    check(empty == c.state.rows.free_count + c.state.log.vacated.count, "an empty row is neither free nor vacated")
    check(followers == c.state.hierarchy.follower_count, "the followers have been miscounted")
    check(c.state.timeline.queue.count == 0 and c.state.timeline.observers == 0, "the queue is not empty between steps")
    for batch in range(batches):
        check(uses[batch] == c.store.batches[batch].live, "a batch has miscounted its runs")


validate = entry(_validate) if CHECKED_BUILD else None
