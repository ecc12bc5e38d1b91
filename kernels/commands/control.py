"""Acting on runs that have been started, and asking about them."""

from shoal.kernels.commands.present import conclude, enter, enter_shown
from shoal.kernels.commands.reading import COARSE
from shoal.kernels.dynamics.free import (
    free_clock,
    less_forward,
    local_heading,
    local_sum,
    local_values,
    set_free_clock,
    stop_free_motion,
    usual_free_clock,
)
from shoal.kernels.hierarchy.poses import PLACE
from shoal.kernels.hierarchy.stage import carried_channels, note_change
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.structs import Array, f64, i64
from shoal.kernels.limits import TIE
from shoal.kernels.math.elementary import NAN, greater
from shoal.kernels.storage.clocks import halt_of, is_still
from shoal.kernels.storage.columns import MANY_DEGREES, show
from shoal.kernels.storage.records import ANGLE, FACE, FOLLOWS, FREE, PAUSED, POSITION, ZERO_SPEED, Run
from shoal.kernels.storage.rows import has_flag, move_to
from shoal.kernels.storage.run_lists import newest_retired, retired_at
from shoal.kernels.storage.runs import moved_channels, run_at, tracks_on
from shoal.kernels.timeline.interpreter import advance
from shoal.kernels.timeline.records import REWINDING, SEEKING
from shoal.kernels.timeline.retirement import find_retired, forget_retired, is_finished, revive
from shoal.kernels.timeline.runs import drop_run, note_jump_from, retime, settle, time_of, undo
from shoal.kernels.world import Cursor

STOP, HALT, RELEASE, SET_SPEED, SEEK = range(5)
"""The value that goes with HALT and RELEASE is the reason: PAUSED or SUSPENDED."""
TIME, SPEED, DONE = range(3)
ANY = 0
"""In place of a batch's serial number, or of its name."""


@kernel
def _replay(c: Cursor, offset: int, mode: int) -> None:
    """Bring one run up to the cursor's moment, firing nothing. It may be retired by that."""
    c.replayed, c.playhead.mode, c.playhead.heading_kept = offset, mode, NAN
    c.playhead.dirty |= moved_channels(c)
    advance(c, True)


@inline
def _rest_as_shown(c: Cursor, channels: int) -> None:
    """Have those of some channels that nothing moves any more rest on exactly what they show."""
    channels &= ~(moved_channels(c) | carried_channels(c))
    while channels:
        channel = top_bit(channels)
        channels ^= 1 << channel
        for index in range(2 * channel, 2 * channel + 2):
            column = c.store.columns[index]
            if column.values and abs(column.values[c.row]) < (MANY_DEGREES if channel == ANGLE else COARSE):
                shown = column.values[c.row]
                column.bases[c.row] = shown if abs(column.bases[c.row] - shown) < 0.02 else column.bases[c.row]


@inline
def _reweigh(c: Cursor) -> None:
    """Turn an entity after one of the several things that move it has changed pace, leaving its position as shown."""
    count, flags = tracks_on(c, POSITION)
    if flags & FACE and count + has_flag(c, FREE) > 1 and not has_flag(c, FOLLOWS):
        travel = local_heading(c, local_sum(c, POSITION))
        if travel == travel:
            show(c, 2 * ANGLE, less_forward(c, travel))
    note_change(c, PLACE)


@inline
def _halted(halt: int, op: int, reason: float) -> int:
    return halt | int(reason) if op == HALT else halt & ~int(reason)


@inline
def _change_pace(c: Cursor, run: Run, op: int, value: float) -> None:
    halt, speed = halt_of(run.clock), run.speed
    if op == SET_SPEED:
        halt, speed = (halt | ZERO_SPEED, 1.0) if is_still(value) else (halt & ~ZERO_SPEED, value)
    else:
        halt = _halted(halt, op, value)
    retime(c, run, time_of(c, run), speed, halt)


@inline
def _seek(c: Cursor, offset: int, time: float) -> None:
    run = run_at(c, offset)
    now, (x, y) = time_of(c, run), local_values(c, POSITION) if c.state.ticks.is_ticking else (0.0, 0.0)
    if time < now - TIE:
        c.playhead.mode = REWINDING
        undo(c, run)
        c.fault = 0
    elif time <= now or is_finished(run):
        return
    retime(c, run, time, run.speed, halt_of(run.clock))
    _replay(c, offset, REWINDING if time < now - TIE else SEEKING)
    note_jump_from(c, x, y)


@kernel
def wake_dormant(c: Cursor, serial: int) -> None:
    """Bring a run that was retired unfinished up to date."""
    offset = find_retired(c, serial)
    if offset and not is_finished(run_at(c, offset)):
        _replay(c, revive(c, serial), SEEKING)


@inline
def _control_free_motion(c: Cursor, op: int, value: float) -> None:
    if op == STOP:
        c.playhead.dirty |= 1 << POSITION if has_flag(c, FREE) else 0
        stop_free_motion(c)
    halt = _halted(halt_of(free_clock(c)), op, PAUSED if op == STOP else value)
    set_free_clock(c, halt or usual_free_clock(c))


@kernel
def _control_entity(c: Cursor, op: int, serial: int, name: int, before: int, value: float) -> None:
    if serial != ANY and newest_retired(c.chunk, c.row):
        wake_dormant(c, serial)
        while find_retired(c, serial):
            revive(c, serial)
    offset = c.store.heads[c.row]
    while offset:
        run = run_at(c, offset)
        after, batch = run.next, c.store.batches[run.batch]
        if serial in (ANY, batch.serial) and name in (ANY, batch.name) and batch.serial < before:
            if op == STOP:
                drop_run(c, offset)
            elif op == SEEK:
                _seek(c, offset, value)
                break
            else:
                _change_pace(c, run, op, value)
        offset = after
    if serial == ANY and name == ANY and not (op == STOP and value):
        _control_free_motion(c, op, value)
    if op == STOP:
        if serial == ANY and name == ANY:
            forget_retired(c, True)
        if not c.fault:
            _rest_as_shown(c, c.playhead.dirty)
        c.fault = 0
    elif op != SEEK:
        _reweigh(c)
    settle(c, True)


@inline
def _newest_dormant(c: Cursor, name: int, before: int) -> int:
    """The serial number of the entity's newest run of some name, from before a batch, that was retired unfinished."""
    offset = newest_retired(c.chunk, c.row)
    while offset:
        retired = retired_at(c, offset)
        run = run_at(c, retired.run)
        if retired.serial < before and name in (ANY, c.store.batches[run.batch].name) and not is_finished(run):
            return retired.serial
        offset = retired.older
    return 0


@entry
def control(
    c: Cursor,
    op: int,
    serial: int,
    name: int,
    before: int,
    values: Array[f64],
    stride: int,
    count: int,
    ids: Array[i64],
) -> bool:
    """Act on each entity's runs that have some batch and name, and are from `before` another batch.

    With neither a batch nor a name, it acts on free motion too, except for a STOP whose value is not 0. The word
    FREE_CLOCK must exist to halt that.
    """
    for i in range(count):
        if enter_shown(c, ids[i]):
            dormant = _newest_dormant(c, name, before) if serial == ANY and (op != STOP or name != ANY) else 0
            while dormant:
                _control_entity(c, op, dormant, name, before, values[i * stride])
                dormant = _newest_dormant(c, name, dormant)
            _control_entity(c, op, serial, name, before, values[i * stride])
    return conclude(c)


@inline
def _find_run(c: Cursor, batch: int, serial: int, question: int) -> int:
    """The offset of the entity's run from a batch, or 0. A finished run is done without being looked for."""
    offset, record = c.store.heads[c.row], c.store.batches[batch]
    while offset and run_at(c, offset).batch != batch:
        offset = run_at(c, offset).next
    if offset or not (record.has_dormant or (record.has_retired and question != DONE)):
        return offset
    wake_dormant(c, serial)
    return find_retired(c, serial)


@entry
def ask(c: Cursor, question: int, batch: int, serial: int, ids: Array[i64], count: int, answers: Array[f64]) -> None:
    """Replace the answer for each entity that has a run from a batch, which must still have that serial number."""
    for i in range(count):
        offset = _find_run(c, batch, serial, question) if enter(c, ids[i]) else 0
        if offset:
            run = run_at(c, offset)
            if question == TIME:
                answers[i] = greater(time_of(c, run), 0.0)
            elif question == SPEED:
                answers[i] = 0.0 if halt_of(run.clock) & ZERO_SPEED else run.speed
            else:
                answers[i] = is_finished(run)


@entry
def collect_garbage(c: Cursor) -> int:
    """Free the retired runs whose handles have gone. Gives how many are left."""
    left = 0
    for index in range(c.state.chunks.count):
        chunk = c.state.chunks[index]
        for place in range(chunk.retired.count):
            if chunk.retired[place]:
                move_to(c, chunk.first + place)
                left += forget_retired(c, False)
    return left
