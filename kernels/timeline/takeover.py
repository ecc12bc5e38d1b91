"""A To-motion taking a channel over: it silences those of older runs for good, and those that its own run has going.

A yoyo that is taken over never gets home. How far from home it leaves the channel is its *debt*, which a yoyo that
takes over from it makes good.
"""

from shoal.kernels.evaluate.scalar import evaluate_track
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import address, at
from shoal.kernels.math.elementary import INF
from shoal.kernels.storage.records import ABSOLUTE, BOTH_AXES, IN_YOYO, SEPARABLE, Fiber, Kind, Run
from shoal.kernels.storage.run_lists import newest_retired, retired_at
from shoal.kernels.storage.runs import channel_of, first_fiber, next_fiber, pool_of, run_of
from shoal.kernels.storage.seats import park
from shoal.kernels.timeline.bases import stretch
from shoal.kernels.timeline.bytecode import START, TRACK, TrackOp
from shoal.kernels.timeline.endings import cut_short, take_back, unit_of
from shoal.kernels.timeline.programs import program_of, recall_of, silenced_of, totals_of, track_op_of
from shoal.kernels.world import Cursor


@inline
def silenced_axes(c: Cursor, run: Run, channel: int) -> int:
    """A bit for each axis of a channel on which a run that has To-motions has been silenced."""
    silenced = silenced_of(c, run)
    return silenced[0] >> channel & 1 | (silenced[1] >> channel & 1) << 1


@inline
def axes_left(kind: Kind, lost: int) -> int:
    """The axes that a track of some kind still moves when others have been taken from it."""
    return kind.axes & ~lost if kind.flags & SEPARABLE or not kind.axes & lost else 0


@kernel
def silence(c: Cursor, run: Run, channel: int, axes: int) -> None:
    """Note that a run's To-motions on some axes of a channel do nothing from now on, and cannot be undone."""
    if program_of(c, run).silenced:
        totals = totals_of(c, run, channel)
        for axis in range(2):
            if axes >> axis & 1:
                silenced_of(c, run)[axis] |= 1 << channel
                if totals:
                    totals.absolute[axis] = 0.0


@kernel
def _collect_debt(c: Cursor, run: Run, op: TrackOp, axes: int) -> tuple[float, float]:
    """What a To-motion owes on some axes, in units of the base. It then owes nothing there."""
    if not op.kind.flags & IN_YOYO:
        return 0.0, 0.0
    owed, x, y = recall_of(c, run, op).owed, 0.0, 0.0
    if axes & 1:
        x, owed[0] = owed[0] * unit_of(c, run, op, 0), 0.0
    if axes & 2:
        y, owed[1] = owed[1] * unit_of(c, run, op, 1), 0.0
    return x, y


@kernel
def _overtake(c: Cursor, fiber: Fiber, axes: int) -> None:
    """Stop a running To-motion on some axes, or altogether if it cannot go on without them."""
    op = track_op_of(c, fiber)
    recall = recall_of(c, run_of(fiber), op)
    recall.lost |= axes
    if axes_left(op.kind, recall.lost):
        own = evaluate_track(c, fiber)
        stretch(c.block.track, 1.0 - (axes & 1), 1.0 - (axes >> 1))
        take_back(c, fiber, own.x if axes & 1 else 0.0, own.y if axes & 2 else 0.0)
    else:
        cut_short(c, fiber)
        recall.lost = BOTH_AXES
        fiber.pc, fiber.time = fiber.pc + op.size, INF if op.kind.behaviour else fiber.time
        park(c, fiber)


@inline
def _silence_retired(c: Cursor, serial: int, channel: int, axes: int) -> None:
    offset = newest_retired(c.chunk, c.row)
    while offset and retired_at(c, offset).serial > serial:
        offset = retired_at(c, offset).older
    if offset:
        for axis in range(2):
            retired_at(c, offset).silenced[axis] |= (axes >> axis & 1) << channel


@kernel
def take_over(c: Cursor, newer: Run, op: TrackOp, axes: int) -> tuple[float, float]:
    """Have a run's To-motion take some axes of its channel. Gives the debt of the yoyos that had them."""
    channel, debt_x, debt_y = op.kind.channel, 0.0, 0.0
    fiber = first_fiber(c)
    while fiber:
        run = run_of(fiber)
        is_older = address(run) != address(newer)
        if channel_of(c, fiber) == channel:
            rival, overtaken = pool_of(c, fiber).kind, track_op_of(c, fiber)
            if rival.flags & ABSOLUTE and rival.axes & axes and (is_older or not 0 < op.ease == overtaken.ease):
                _overtake(c, fiber, axes)
                x, y = _collect_debt(c, run, overtaken, axes)
                debt_x, debt_y = debt_x + x, debt_y + y
        if fiber.index == run.fibers - 1:
            if not is_older:
                break
            program = program_of(c, run)
            if program.silenced and axes & ~silenced_axes(c, run, channel):
                silence(c, run, channel, axes)
                c.playhead.has_spent_runs |= program.only_takes
                pc = START
                while pc < program.length:  # a yoyo may be between its way out and its way back
                    other = at(TrackOp, program, pc)
                    if other.op == TRACK and other.kind.channel == channel:
                        x, y = _collect_debt(c, run, other, axes)
                        debt_x, debt_y = debt_x + x, debt_y + y
                    pc += other.size
        fiber = next_fiber(c, fiber)
    if not recall_of(c, newer, op).has_begun:
        _silence_retired(c, c.store.batches[newer.batch].serial, channel, axes)
    return debt_x, debt_y
