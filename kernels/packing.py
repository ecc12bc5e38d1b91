"""Moving the survivors of a thinned world into its first rows, so that a step costs what they cost."""

from shoal.kernels.copies import copy_runs
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import fit, resize
from shoal.kernels.jit.intrinsics import copy, tally, top_bit
from shoal.kernels.jit.structs import address, at
from shoal.kernels.layout import CHUNK_BITS, Cursor, Ride, Run
from shoal.kernels.pools import add_chunks, release_chunk, visit
from shoal.kernels.rows import bucket_of
from shoal.kernels.runs import uses

_RIDE_SIZE = Ride.layout.size


@inline
def is_thin(c: Cursor) -> bool:
    """Whether so many rows are free that packing pays. It then costs less than removing their entities did."""
    return c.state.chunks.count > 2 and 3 * c.state.alive <= (c.state.chunks.count - 1) << CHUNK_BITS


@inline
def _pack_rides(c: Cursor) -> None:
    state, rides, ids, place = c.state, c.state.rides, c.store.ids, 0
    for row in range(state.top):
        rides[row].below = place
        place += ids[row] != 0
    for i in range(state.followers.count):
        ride = rides[state.followers[i]]
        state.followers[i] = ride.below
        if ride.leader:
            ride.leader = rides[ride.leader - 1].below + 1
    for row in range(state.top):
        ride = rides[row]
        if ids[row] and ride.below != row:
            copy(address(rides[ride.below]), address(ride), _RIDE_SIZE)
            ride.leader = ride.leads = ride.listed = 0


@kernel
def pack(c: Cursor) -> None:
    """Slide every entity down to the lowest rows, in order, and rebuild the chunks. Only between steps."""
    state, store, chunks, old = c.state, c.store, c.state.chunks, c.old_chunks
    if state.rides.count:
        _pack_rides(c)
    for index in range(2 * top_bit(store.targets) + 2):
        column, place = store.columns[index], 0
        for row in range(state.top if column.values else 0):
            column.values[place], column.bases[place] = column.values[row], column.bases[row]
            place += store.ids[row] != 0
        column.changed = 1
    old.data, chunks.data = chunks.data, old.data
    old.count, old.capacity, chunks.count, chunks.capacity = chunks.count, chunks.capacity, 0, 0
    top, state.top, place = state.top, state.alive, 0
    add_chunks(c)
    fit(state.free, 0)
    fit(state.moved, 0)
    resize(state.moved, 4 << top_bit(state.alive | 1))
    for row in range(top):
        entity, head, chunk = store.ids[row], store.heads[row], old[row >> CHUNK_BITS]
        if entity:
            store.ids[row] = store.heads[row] = 0
            store.ids[place], bucket = entity, bucket_of(c, entity)
            while state.moved[bucket]:
                bucket = (bucket + 1) & (state.moved.count - 1)
            state.moved[bucket] = place + 1
            if store.marks:
                store.marks[place] = store.marks[row]
            visit(c, place)
            copy_runs(c, chunk, head)
            while head:
                run = at(Run, chunk.runs.bytes.data, head)
                tally(uses(c, run.batch), -1)
                head = run.next
            place += 1
    for index in range(old.count):
        release_chunk(old[index])
    fit(old, 0)
