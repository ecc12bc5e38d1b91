"""Fire: making entities at an exact moment, where the firer then is."""

from shoal.kernels.dynamics.free import forward_of, restart_free_motion, set_pair, update_free_flag
from shoal.kernels.events.log import log_fault
from shoal.kernels.events.records import OVERFIRED
from shoal.kernels.hierarchy.frames import rotated
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.hierarchy.records import Pose
from shoal.kernels.hierarchy.stage import carried_channels, world_value
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.structs import at, longs
from shoal.kernels.limits import MOST_PASSES
from shoal.kernels.math.elementary import clamp, turned, wrapped
from shoal.kernels.storage.columns import bases_of, show
from shoal.kernels.storage.entities import add_entities, has_room
from shoal.kernels.storage.records import (
    ANGLE,
    FIRST_TAGS,
    FREE_CLOCK,
    ORDERED,
    OWN_CLOCK,
    ROW_MASK,
    SEED,
    VELOCITY,
    Fiber,
)
from shoal.kernels.storage.rows import move_to, rows_in_use
from shoal.kernels.storage.run_lists import count_use
from shoal.kernels.storage.runs import offset_of, run_of
from shoal.kernels.storage.sight import note_birth
from shoal.kernels.timeline.bytecode import FireOp, Setting
from shoal.kernels.timeline.interpreter import advance
from shoal.kernels.timeline.ordering import note_played
from shoal.kernels.timeline.orientation import pointing_of
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.programs import instruction_of, passes_of, value_for
from shoal.kernels.timeline.queue import enqueue
from shoal.kernels.timeline.runs import add_run, clock_for, drop_run, settle
from shoal.kernels.world import Cursor

_FIRE_SIZE = FireOp.layout.size


@inline
def _shuffled(place: int, count: int, seed: int) -> int:
    """Where a place goes in a random permutation of so many: a bijection on a power of two, repeated until it fits."""
    bits = top_bit(count) + 1
    while True:
        key = seed
        for _ in range(4):
            key = (key ^ key >> 29 & 0x7FFFFFFFF) * 0x5851F42D4C957F2D + 0x14057B7EF767814F
            place = (place * (key >> 20 | 1) + (key >> 40)) & (1 << bits) - 1
            place ^= place >> (bits + 1 >> 1)
        if place < count:
            return place


@inline
def _set(c: Cursor, index: int, value: float) -> None:
    column = c.store.columns[index]
    column.bases[c.row] = clamp(value, column.low, column.high)
    show(c, index, column.bases[c.row])


@inline
def _firers_value(c: Cursor, firer: int, index: int) -> float:
    row = c.row
    move_to(c, firer)
    value = world_value(c, world_pose(c) if carried_channels(c) >> (index >> 1) & 1 else at(Pose, 0, 0), index)
    move_to(c, row)
    return value


@kernel
def _give_birth(c: Cursor, op: FireOp, index: int, firer: int, clock: int, x: float, y: float, pointing: float) -> None:
    """Fill in the cursor's new entity with the values at an index. Its firer is at (x, y), pointing some way."""
    settings, tags = at(Setting, op, _FIRE_SIZE), longs(op, _FIRE_SIZE + 16 * op.setting_count)
    for i in range(op.setting_count):
        setting = settings[i]
        value = _firers_value(c, firer, setting.column) if setting.is_inherited else value_for(op, setting.value, index)
        _set(c, setting.column, value)
    for i in range(op.tag_count):
        c.store.words[FIRST_TAGS + (tags[i] >> 6)].values[c.row] |= 1 << (tags[i] & 63)
        c.state.ticks.changed_tags[tags[i] & 63] = 1
    if clock:
        c.store.words[OWN_CLOCK].values[c.row] = c.store.words[FREE_CLOCK].values[c.row] = clock
    dx, dy = value_for(op, op.x, index), value_for(op, op.y, index)
    if dx or dy:
        dx, dy = turned(dx, dy, pointing)
    pointing += value_for(op, op.angle, index)
    _set(c, 0, x + dx)
    _set(c, 1, y + dy)
    _set(c, 2 * ANGLE, wrapped(pointing - forward_of(c)))
    if c.store.channels >> VELOCITY & 1:
        (sin, cos), (own_x, own_y) = turned(0.0, 1.0, pointing), bases_of(c, VELOCITY)
        vx, vy = rotated(value_for(op, op.vx, index), value_for(op, op.vy, index), sin, cos)
        restart_free_motion(c)
        set_pair(c, VELOCITY, own_x + vx, own_y + vy)
        update_free_flag(c)
    note_birth(c, c.row, c.moment)


@inline
def _start_motion(c: Cursor, batch: int, member: int) -> None:
    add_run(c, batch, member, 0.0)
    if c.store.batches[batch].traits & ORDERED:
        settle(c, False)
        enqueue(c, False, 0, MOST_PASSES)
    else:
        advance(c, False)


@kernel
def fire(c: Cursor, fiber: Fiber) -> bool:
    """Carry out the Fire that a fiber is at, and `settle` its entity. False, if the arrays must first be given room."""
    op, run, firer, moment = at(FireOp, instruction_of(c, fiber), 0), run_of(fiber), c.row, c.moment
    count, ticks, ids = int(value_for(op, op.count, run.member)), c.state.ticks, c.reactive.ids
    if rows_in_use(c) + count > ticks.row_limit:
        log_fault(c, run.batch, OVERFIRED)
        drop_run(c, offset_of(c, run))
        count = 0
    elif not has_room(c, count):
        ticks.rows_wanted = count
        settle(c, False)
        return False
    else:
        fiber.pc += op.size
    if not count:
        settle(c, False)
        return True
    fired, clock, batch = passes_of(c, run, op), clock_for(c, run.batch), c.store.batches[run.batch].first_child
    first, fired.played = int(fired.played), fired.played + count
    for _ in range(op.child):
        batch = c.store.batches[batch].next_sibling
    pose = world_pose(c)
    x, y, pointing, seed = pose.x, pose.y, pointing_of(c, pose, op.is_aimed), c.store.words[SEED].values[firer]
    settle(c, False)
    if ids.count < count:
        resize(ids, count)
    add_entities(c, ids.data, count, op.is_brief != 0)
    if op.has_motion:
        count_use(c, batch, count)
    for i in range(count):
        deck, index = divmod(first + i, op.period)
        if op.shuffles:
            index = _shuffled(index, op.period, (seed << 24) + deck)
        visit(c, ids[i] & ROW_MASK, moment)
        _give_birth(c, op, index, firer, clock, x, y, pointing)
        note_played(c)
        if op.has_motion:
            _start_motion(c, batch, index)
    visit(c, firer, moment)
    return True
