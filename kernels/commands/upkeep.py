"""Commands on a world as a whole, and measuring curves outside any."""

from shoal.kernels.commands.present import in_callback
from shoal.kernels.commands.refresh import refresh
from shoal.kernels.evaluate.arclength import measure
from shoal.kernels.evaluate.scalar import select_track
from shoal.kernels.jit.compiler import entry
from shoal.kernels.jit.containers import push
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, at, f64
from shoal.kernels.math.elementary import INF
from shoal.kernels.storage.clocks import apply_speeds
from shoal.kernels.storage.records import FIRST_NAMED_CLOCK, NO_CHANNEL, OWN_TABLE, WIDE_PLANES, WORLD_CLOCK
from shoal.kernels.storage.rows import move_to
from shoal.kernels.storage.runs import channel_of, first_fiber, next_fiber, pool_of, run_of
from shoal.kernels.timeline.bytecode import Recall, TrackOp
from shoal.kernels.timeline.programs import track_op_of, value_for
from shoal.kernels.timeline.shaping import fill_extra, loose_seat, shape_track
from shoal.kernels.world import Cursor


@entry
def add_clocks(c: Cursor, count: int) -> None:
    """Have at least `count` clocks. New ones read 0 now, and run at the world's rate."""
    clocks = c.state.clocks
    while clocks.count < count:
        index = push(clocks)
        clocks[index].rate = clocks[index].speed = index == WORLD_CLOCK or index >= FIRST_NAMED_CLOCK
        clocks[index].since = c.state.time


@entry
def set_clock(c: Cursor, index: int, speed: float, paused: bool) -> None:
    """Set a named clock's speed. In a callback, that takes effect at the step's end."""
    clock = c.state.clocks[index]
    if clock.speed == speed and (clock.paused != 0) == paused:
        return
    clock.speed, clock.paused = speed, paused
    if in_callback(c):
        c.state.clocks_changed = 1
    else:
        if c.state.rows.has_unshown:  # a step does not show what is on a stopped clock
            refresh(c)
        apply_speeds(c, index, index + 1)


@entry
def relink(c: Cursor) -> None:
    """Point pools and tracks at this process's kinds and tables, after unpickling."""
    for index in range(c.state.chunks.count):
        pools = c.state.chunks[index].pools
        for i in range(pools.count):
            pools[i].kind, pools[i].padded = c.waits, 0
            if pools[i].count == pools[i].hole_count:  # nothing may look at its tiles until `pool_for` gives it a kind
                pools[i].earliest = INF
    for row in range(c.state.rows.top):
        move_to(c, row)
        fiber = first_fiber(c)
        while fiber:
            if channel_of(c, fiber) != NO_CHANNEL or (fiber.pool >= 0 and pool_of(c, fiber).behaviour):
                op, member = track_op_of(c, fiber), run_of(fiber).member
                kind = pool_of(c, fiber).kind = op.kind
                select_track(c, fiber)
                for i in range(kind.addresses):
                    c.block.wide[(WIDE_PLANES + i) * WIDTH] = value_for(op, op.operands[i], member)
                for plane in range(kind.table or kind.warp_operands, kind.parameters or kind.wides):
                    if plane != kind.table or not kind.flags & OWN_TABLE:
                        fill_extra(c.block.wide, op, plane, member)
            fiber = next_fiber(c, fiber)


@entry
def measure_lengths(c: Cursor, op: TrackOp, count: int, uniform: bool, lengths: Array[f64]) -> None:
    """Each member's length of a relative track. The last one's knots are left in the cursor's scratch space."""
    for member in range(count):
        shape_track(c, loose_seat(c, op.kind), op, member, 0.0, 0.0, at(Recall, 0, 0))
        lengths[member] = c.block.outline.pace if uniform else measure(c.block, c.evaluate.knots)
