"""One step of a world: clocks, then each chunk by whichever thread claims it, then the bookkeeping."""

from shoal.kernels.compiler import entry, inline, kernel, parallel_entry
from shoal.kernels.following import leader_of, locate, place_followers, turn_of
from shoal.kernels.interpreter import advance, tidy
from shoal.kernels.intrinsics import atomic_add, atomic_get, atomic_set, copy, top_bit, warm
from shoal.kernels.lanes import WIDTH
from shoal.kernels.layout import (
    ANGLE,
    CHUNK,
    DUE,
    EMITTED,
    FACE,
    LAST,
    LOAD,
    MULTIPLIES,
    NO_TARGET,
    POSITION,
    REACHED,
    RELEASED,
    REMOVED,
    RUNNING,
    SUM_ROWS,
    UNCLAIMED,
    UNFINISHED,
    WAITING,
    WATCHING,
    WORLD_CLOCK,
    Crew,
    Cursor,
    Event,
    Leaf,
    Pool,
)
from shoal.kernels.maths import INF, lesser, turned
from shoal.kernels.memory import Array, Vec, address, at, i32, i64, ints, longs
from shoal.kernels.packing import is_thin, pack
from shoal.kernels.passes import GIVES, SUMS, TAKES, block_size, draw_pool, mark_changed, place_doubts
from shoal.kernels.pools import close_holes, leaf_at, visit
from shoal.kernels.ranks import cross_in_ranks
from shoal.kernels.rows import free_row
from shoal.kernels.stacks import stack_height
from shoal.kernels.sums import store_sums, tells_followers
from shoal.kernels.vectors import resize
from shoal.kernels.warming import warm_entity

_PATIENCE = 150_000
"""How many times an idle helper looks for another step before it sleeps: about a tenth of a millisecond."""
LEAST_SHARED = 6_000
"""Below this many running leaves a step is never shared between threads."""
_EVENT_SIZE = Event.layout.size
_CROWD = 32
"""So many leaves of one pool that are due at once are worth trying in ranks."""
_BOUNDARY_LOAD = 30
"""A boundary costs about as much as this many leaves in the passes."""


@inline
def _find_due_tiles(c: Cursor, pool: Pool, now: float, listed: int) -> int:
    """Put in `c.tiles`, after so many others, a pool's tiles that may have a leaf due. Gives the new total."""
    soonest, count, found = pool.soonest.data, pool.soonest.count, listed
    if c.tiles.count <= listed + count:
        resize(c.tiles, listed + count + 1)
    tiles = c.tiles.data
    for tile in range(count):  # without branches, which would be mispredicted
        tiles[found] = tile
        found += soonest[tile] <= now
    if found == listed:
        earliest = INF
        for tile in range(count):
            earliest = lesser(earliest, soonest[tile])
        pool.earliest = earliest
    for i in range(listed, found):
        leaf, wide = leaf_at(pool, WIDTH * tiles[i])
        for place in (address(leaf), address(leaf) + 56, address(wide) + 8 * DUE, address(wide) + 8 * DUE + 56):
            warm(place)
    pool.due_tiles = found - listed
    return found


@inline
def _list_due(c: Cursor, pool: Pool, now: float, tiles: Array[i32]) -> int:
    """Put after `c.listed` the slots of the due leaves in some of a pool's tiles, and give their count."""
    rows, soonest, count = c.rows, pool.soonest.data, pool.count
    if rows.count <= c.listed + WIDTH * pool.due_tiles:
        resize(rows, c.listed + WIDTH * pool.due_tiles + 1)
    listed, slots = c.listed, rows.data
    for i in range(pool.due_tiles):
        first = WIDTH * tiles[i]
        if first < count:  # a pool that had only holes may have been given to another kind since
            (leaf, wide), rest = leaf_at(pool, first), INF
            for lane in range(WIDTH):
                slots[listed] = first + lane
                listed += (wide[DUE + lane] <= now) & (first + lane < count) & (at(Leaf, leaf, 4 * lane).fiber != 0)
                rest = lesser(rest, wide[DUE + lane] if wide[DUE + lane] > now else INF)
            soonest[tiles[i]] = rest
    return listed - c.listed


@kernel
def _cross_boundaries(c: Cursor) -> int:
    """Play every entity of the chunk that has a leaf or a wait due. Gives how many were."""
    pools, chunk, found = c.chunk.pools, c.chunk, 0
    c.listed = load = seen = 0
    for index in range(pools.count):
        warm(address(pools[index].soonest.data))
    for index in range(pools.count):
        pool, clock = pools[index], c.state.clocks[pools[index].clock]
        pool.due_tiles = 0
        if pool.earliest <= clock.now + REACHED and clock.rate > 0.0:
            found = _find_due_tiles(c, pool, clock.now + REACHED, found)
    for index in range(pools.count if found else 0):
        pool = pools[index]
        if pool.due_tiles:
            count = _list_due(c, pool, c.state.clocks[pool.clock].now + REACHED, ints(c.tiles.data, 4 * seen))
            slots, load, seen = ints(c.rows.data, 4 * c.listed), load + count, seen + pool.due_tiles
            if count >= _CROWD:
                count = cross_in_ranks(c, index, slots, count)
            else:
                for i in range(count):
                    slots[i] = leaf_at(pool, slots[i])[0].row
                    warm(address(c.store.heads) + 4 * (chunk.first + slots[i]))
            c.listed += count
    sparse = c.listed < CHUNK // 4  # then each entity's data is out of the cache, and worth fetching ahead
    for i in range(-3 if sparse else 0, c.listed):
        for stage in range(3 if sparse else 0):
            if 0 <= i + 3 - stage < c.listed:
                warm_entity(c, chunk.first + c.rows[i + 3 - stage], stage)
        row = chunk.first + c.rows[i] if i >= 0 else -1
        if row >= 0 and c.store.phases[row] != WAITING and c.store.heads[row]:
            visit(c, row)
            advance(c)
            tidy(c, False)
    return load


@inline
def _pool_after(pools: Vec[Pool], index: int) -> Pool:
    """The pool that is likely to be drawn after another. Targets are drawn from the highest down."""
    target, best, nearest = pools[index].target, index, -1
    for other in range(pools.count if pools.count < 64 else 0):
        theirs = pools[other].target
        if pools[other].count and nearest < theirs < target + (other > index):
            best, nearest = other, theirs
    return pools[best]


@inline
def _draw_stack(c: Cursor, target: int, height: int, count: int, faces: int) -> None:
    pools, size = c.chunk.pools, block_size(c)
    for start in range(0, count, size):
        level = 0
        for index in range(pools.count):
            pool = pools[index]
            if pool.count and pool.target == target:
                level += 1
                role = faces | TAKES * (level > 1) | GIVES * (level < height)
                draw_pool(c, pool, pool, start, start + size if start + size < count else count, role)


@kernel
def _draw_target(c: Cursor, target: int, summing: bool, faces: int, rotating: bool) -> int:
    """Bring a target's values up to date. If anything is `rotating`, even a frozen path faces, to override it."""
    height = stack_height(c, target) if summing and not tells_followers(c, target) else 0
    pools, shown, load = c.chunk.pools, False, 0
    c.sum_plane = 4 * SUM_ROWS
    for index in range(pools.count):
        pool = pools[index]
        if pool.count and pool.target == target:
            moves = c.state.clocks[pool.clock].rate > 0.0 or (pool.kind.flags & FACE != 0 and rotating)
            if (moves or summing) and not height:
                role = SUMS | faces | RUNNING * moves if summing else 0
                draw_pool(c, pool, _pool_after(pools, index), 0, pool.count, role)
            if moves:
                mark_changed(c, pool)
            shown, load = shown or moves, load + pool.count * (moves or summing)
    if height and shown:
        _draw_stack(c, target, height, load // height, faces)
    elif summing and not height:
        store_sums(c, target, CHUNK if c.state.top - c.chunk.first > CHUNK else c.state.top - c.chunk.first)
    return load


@kernel
def _draw_chunk(c: Cursor) -> int:
    """Bring the values of every running leaf's target up to date. Gives how many leaves that took."""
    chunk, clocks, pools = c.chunk, c.state.clocks, c.chunk.pools
    running = multiplied = faces = load = 0
    for index in range(pools.count):
        pool = pools[index]
        if pool.gaps:
            close_holes(c, pool)
        if pool.count and pool.target != NO_TARGET:
            running |= (clocks[pool.clock].rate > 0.0) << pool.target
            multiplied |= (pool.kind.flags & MULTIPLIES != 0) << pool.target
            faces |= pool.kind.flags & FACE
    rotating = running >> ANGLE & 1
    running |= rotating << POSITION
    while running:
        target = top_bit(running)
        running ^= 1 << target
        summing = chunk.overlaps[target] > 0 or multiplied >> target & 1 != 0 or tells_followers(c, target)
        load += _draw_target(c, target, summing, faces if target == POSITION else 0, rotating != 0)
    place_doubts(c)
    return load


@inline
def _counter(crew: Crew, which: int) -> Array[i64]:
    return longs(crew.counters, 8 * which)


@kernel
def _step_chunk(c: Cursor, index: int) -> int:
    c.chunk = c.state.chunks[index]
    c.log = c.chunk.log
    return _BOUNDARY_LOAD * _cross_boundaries(c) + _draw_chunk(c)


@parallel_entry
def assist(c: Cursor, crew: Crew) -> None:
    """Step chunks from the last down, until no step has come for a moment.

    The stepping thread works from the first up, so each core keeps its chunks in its own cache. A helper
    that comes late touches nothing but `crew`.
    """
    atomic_add(_counter(crew, WATCHING), 1)
    patience = _PATIENCE
    while patience:
        patience -= 1
        if atomic_get(_counter(crew, UNCLAIMED)) > 0 and atomic_add(_counter(crew, UNCLAIMED), -1) > 0:
            c.state, c.store, c.waits = crew.state, crew.store, crew.waits
            c.job.finite = c.state.finite
            atomic_add(_counter(crew, LOAD), _step_chunk(c, atomic_add(_counter(crew, LAST), -1)))
            atomic_add(_counter(crew, UNFINISHED), -1)
            patience = _PATIENCE
    atomic_add(_counter(crew, WATCHING), -1)


@entry
def abandon_chunk(crew: Crew) -> None:
    """Count the chunk of a helper that ran out of memory as finished, so that the step can end."""
    atomic_add(_counter(crew, UNFINISHED), -1)


@inline
def _step_chunks(c: Cursor, crew: Crew) -> int:
    count, load, index = c.state.chunks.count, 0, 0
    if count == 1 or c.state.load < LEAST_SHARED:
        for index in range(count):
            if c.state.chunks[index].pools.count:
                load += _step_chunk(c, index)
        return load
    crew.counters[UNFINISHED], crew.counters[LAST], crew.counters[LOAD] = count, count - 1, 0
    atomic_set(_counter(crew, UNCLAIMED), count)
    while atomic_add(_counter(crew, UNCLAIMED), -1) > 0:
        load += _step_chunk(c, index)
        index += 1
    while atomic_get(_counter(crew, UNFINISHED)) > index:
        pass
    return load + crew.counters[LOAD]


@kernel
def sweep(c: Cursor, moved: bool) -> int:
    """After a step or a command: place followers, free the rows of the removed, and count the events."""
    state, events = c.state, c.state.log.events
    if state.followers.count:
        for i in range(state.swept, events.count):
            event = events[i]
            row = event.row
            if event.what == EMITTED or event.what == REMOVED:
                moved |= event.what == REMOVED and (state.rides[row].leads or state.rides[row].listed) != 0
                if leader_of(c, row):
                    state.stamp += 1
                    leader = locate(c, leader_of(c, row) - 1, event.ago)
                    x, y = turned(event.x, event.y, turn_of(c, state.rides[row], 0))
                    event.x, event.y = leader.x + x, leader.y + y
        if moved:
            place_followers(c)
    for i in range(state.swept, events.count):
        if events[i].what == REMOVED:
            row = events[i].row
            free_row(c, row)
            c.store.phases[row] = 0
            if state.rides.count:
                state.rides[row].leader = state.rides[row].leads = state.rides[row].faced = 0
    state.swept = events.count
    return events.count


@entry
def step(c: Cursor, crew: Crew, dt: float) -> int:
    """Advance a world. Gives the number of events."""
    state = c.state
    if is_thin(c):
        pack(c)
    for i in range(WORLD_CLOCK, state.clocks.count):
        clock = state.clocks[i]
        clock.rate = clock.next_rate
        if clock.rate > 0.0:
            gain = dt * clock.rate + clock.carry
            now = clock.now + gain
            clock.now, clock.carry = now, gain - (now - clock.now)
    state.runaway = 0
    state.drawing += 1
    state.load = _step_chunks(c, crew)
    c.log, events = state.log, state.log.events
    for i in range(state.chunks.count):
        theirs, before = state.chunks[i].log.events, events.count
        if theirs.count:
            resize(events, before + theirs.count)
            copy(address(events[before]), address(theirs.data), theirs.count * _EVENT_SIZE)
            resize(theirs, 0)
    heard = sweep(c, True)
    state.drawing += 1
    return heard


@parallel_entry
def step_in_company(c: Cursor, crew: Crew, dt: float) -> int:
    """`step`, letting other threads run, and `assist`. For a short step, getting the GIL back could take longer."""
    return step(c, crew, dt)


@entry
def take_events(c: Cursor, events: Event, ends: Array[i64]) -> None:
    """Move the world's events into a buffer, sorted by what they are. `ends`, all 0, gets where each sort ends."""
    log, total = c.state.log.events, 0
    for i in range(log.count):
        ends[log[i].what] += 1
    for what in range(RELEASED + 1):
        total, ends[what] = total + ends[what], total
    for i in range(log.count):
        copy(address(events[ends[log[i].what]]), address(log[i]), _EVENT_SIZE)
        ends[log[i].what] += 1
    resize(log, 0)
    c.state.swept = 0
