"""A tick: everybody is seen, every behaviour decides, and the reactions that have ended are handed to the timeline."""

from shoal.kernels.hierarchy.jumps import note_jump
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.hierarchy.stage import find_leader_poses
from shoal.kernels.jit.compiler import address_of, inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import low_bit
from shoal.kernels.limits import REACHED, TIE
from shoal.kernels.math.elementary import INF, floor, lesser
from shoal.kernels.reactive.behaviours import tick_pool
from shoal.kernels.reactive.reactions import put_back
from shoal.kernels.reactive.sensing import sense
from shoal.kernels.reactive.steering import steer_chunk
from shoal.kernels.reactive.trails import extend_trails, see_riders
from shoal.kernels.scheduler.jobs import for_each_chunk
from shoal.kernels.storage.records import ANGLE, NO_ROW, OTHER, REACTIVE
from shoal.kernels.storage.rows import row_of, rows_in_chunk
from shoal.kernels.storage.runs import fiber_at, run_of
from shoal.kernels.storage.seats import schedule
from shoal.kernels.storage.sight import seen_at, seen_before
from shoal.kernels.timeline.interpreter import full_budget
from shoal.kernels.timeline.ordering import note_played
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.queue import enqueue_afresh
from shoal.kernels.timeline.runs import settle, time_of
from shoal.kernels.world import Cursor

_DECISION_LOAD = 8
"""A decision costs about as much as evaluating this many tracks."""


@kernel
def needs_ticks(c: Cursor) -> bool:
    """Whether the game listens to ticks, or any entity is playing a reactive motion on a running clock."""
    if c.state.ticks.ever and not c.store.reports_ticks:
        for index in range(c.state.chunks.count):
            pools = c.state.chunks[index].pools
            for i in range(pools.count):
                pool = pools[i]
                if pool.traits & REACTIVE and pool.count > pool.hole_count and c.state.clocks[pool.clock].rate > 0.0:
                    return True
    return c.store.reports_ticks != 0


@inline
def tick_after(c: Cursor, moment: float) -> float:
    """The moment of the first tick that another has not reached."""
    return float(floor((moment + REACHED) / c.state.ticks.length) + 1.0) * c.state.ticks.length


@kernel
def see_chunk(c: Cursor) -> None:
    """Note the positions that the chunk's rows show as SEEN, and those that were as BEFORE."""
    xs, ys, first = c.store.columns[0].values, c.store.columns[1].values, c.chunk.first
    seen, before = seen_at(c, first), seen_before(c, first)
    for i in range(rows_in_chunk(c)):
        before[i].x, before[i].y = seen[i].x, seen[i].y
        seen[i].x, seen[i].y = xs[first + i], ys[first + i]


@kernel
def finish_seeing(c: Cursor) -> None:
    """After `see_chunk` for every chunk: see those whose values were not ready for it, and note the time."""
    ticks, hidden = c.state.ticks, c.state.rows.hidden
    for i in range(hidden.count):
        row = row_of(c, hidden[i])
        if row != NO_ROW:
            visit(c, row, c.state.time)
            pose, seen = world_pose(c), seen_at(c, row)
            seen.x, seen.y = pose.x, pose.y
    ticks.previous, ticks.latest, ticks.next = ticks.latest, c.state.time, tick_after(c, c.state.time)
    ticks.sight_version += 1


@kernel
def _decide_chunk(c: Cursor) -> None:
    pools = c.chunk.pools
    visit(c, c.chunk.first, c.state.time)
    c.reactive.angles_rest, behaviours = 1, 0
    for index in range(pools.count):
        c.reactive.angles_rest &= pools[index].channel != ANGLE or pools[index].count == pools[index].hole_count
        behaviours |= 1 << pools[index].behaviour & ~1
    steer_chunk(c)
    while behaviours:  # in order of their numbers, as that of the pools depends on the frames
        behaviour = low_bit(behaviours)
        behaviours ^= 1 << behaviour
        for index in range(pools.count):
            pool = pools[index]
            if pool.behaviour == behaviour and pool.count > pool.hole_count and c.state.clocks[pool.clock].rate > 0.0:
                tick_pool(c, pool)
                c.worker.load += _DECISION_LOAD * pool.count
    c.reactive.angles_rest = 0


@inline
def _apply_verdicts(c: Cursor) -> None:
    """An entity is left where the earliest of its verdicts found it. Any later one has then not happened."""
    verdicts, earliest = c.state.log.verdicts, c.reactive.earliest
    if earliest.count < c.state.rows.top:
        resize(earliest, c.state.rows.top)
    for i in range(verdicts.count):
        earliest[verdicts[i].row] = INF
    for i in range(verdicts.count):
        earliest[verdicts[i].row] = lesser(earliest[verdicts[i].row], verdicts[i].moment)
    for i in range(verdicts.count):
        verdict = verdicts[i]
        if verdict.moment <= earliest[verdict.row] + TIE:
            visit(c, verdict.row, c.state.time)
            note_played(c)
            if verdict.x == verdict.x and put_back(c, verdict.x, verdict.y):
                seen = seen_at(c, c.row)
                note_jump(c, c.row, verdict.x - seen.x, verdict.y - seen.y)
                seen.x, seen.y = verdict.x, verdict.y
            if verdict.other:
                c.store.words[OTHER].values[c.row] = verdict.other
            fiber = fiber_at(c, verdict.fiber)
            fiber.time = time_of(c, run_of(fiber))
            schedule(c, fiber)
            settle(c, False)
            enqueue_afresh(c, full_budget(c))
    verdicts.count = 0


@kernel
def decide(c: Cursor) -> None:
    """The world has been shown and seen at a tick. Afterwards the queue has the entities whose reactions have ended."""
    state = c.state
    find_leader_poses(c)
    if state.ticks.trails.count:
        extend_trails(c)
    sense(c)
    for_each_chunk(c, address_of(_decide_chunk))
    state.load += c.worker.load
    if state.ticks.trails.count:
        see_riders(c)
    state.hierarchy.version += state.hierarchy.stale
    state.timeline.previewed = 1
    if state.log.verdicts.count:
        _apply_verdicts(c)
