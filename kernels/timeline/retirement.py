"""Runs that have nothing more to do: they have finished, or all their To-motions have been silenced.

Such a run is freed, unless the game holds its handle and so may yet seek in it. It is then moved to the entity's list
of `Retired`, newest first, where nothing visits it. What would change every older run in that list is noted on one
record, and handed down only when somebody passes.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.storage.heap import allocate, free
from shoal.kernels.storage.records import IDLE, Run
from shoal.kernels.storage.run_lists import (
    RETIRED_SIZE,
    free_run,
    link_retired,
    link_run,
    newest_retired,
    retired_at,
    unlink_run,
)
from shoal.kernels.storage.runs import fibers_of, run_at
from shoal.kernels.storage.seats import release_slot
from shoal.kernels.timeline.bases import multiply_memory, multiply_pair
from shoal.kernels.timeline.programs import program_of, silenced_of
from shoal.kernels.timeline.takeover import silence
from shoal.kernels.world import Cursor


@inline
def is_finished(run: Run) -> bool:
    return fibers_of(run).pc == IDLE


@inline
def _is_silenced_altogether(c: Cursor, run: Run) -> bool:
    program = program_of(c, run)
    if not program.only_takes or c.store.batches[run.batch].watched:
        return False
    silenced = silenced_of(c, run)
    return program.takes[0] & ~silenced[0] | program.takes[1] & ~silenced[1] == 0


@kernel
def hand_down(c: Cursor, offset: int) -> None:
    """Apply what is noted on a record to its own run, and note it on the next older one."""
    retired = retired_at(c, offset)
    run, older, factors = run_at(c, retired.run), retired_at(c, retired.older), retired.factors
    multiply_memory(c, run, factors[0], factors[1])
    if retired.older:
        multiply_pair(older.factors, factors[0], factors[1])
    for axis in range(2):
        if retired.older:
            older.silenced[axis] |= retired.silenced[axis]
        while retired.silenced[axis]:
            channel = top_bit(retired.silenced[axis])
            retired.silenced[axis] ^= 1 << channel
            silence(c, run, channel, 1 << axis)
        factors[axis] = 1.0


@kernel
def _place_for(c: Cursor, serial: int) -> tuple[int, int]:
    """The last record that is newer than a batch, and the one after it; either may be 0.

    Nothing is noted on the newer.
    """
    newer, older = 0, newest_retired(c.chunk, c.row)
    while older and retired_at(c, older).serial > serial:
        hand_down(c, older)
        newer, older = older, retired_at(c, older).older
    return newer, older


@inline
def retire(c: Cursor, run: int) -> None:
    """Keep a run that is in no list and no pool among the entity's retired ones."""
    batch = c.store.batches[run_at(c, run).batch]
    offset, (newer, older) = allocate(c.chunk.runs, RETIRED_SIZE), _place_for(c, batch.serial)
    retired = retired_at(c, offset)
    retired.older, retired.run, retired.serial = older, run, batch.serial
    retired.factors[0] = retired.factors[1] = 1.0
    link_retired(c, newer, offset)
    if not batch.has_retired:
        batch.has_retired = 1
    if not is_finished(run_at(c, run)):
        batch.has_dormant = 1


@kernel
def retire_spent_runs(c: Cursor) -> None:
    """Take the entity's spent runs out of its list. Pointers to the chunk's runs go stale."""
    offset, c.playhead.has_spent_runs = c.store.heads[c.row], 0
    while offset:
        run = run_at(c, offset)
        after = run.next
        if is_finished(run) or _is_silenced_altogether(c, run):
            for index in range(run.fibers):
                if fibers_of(run)[index].pool >= 0:
                    release_slot(c, fibers_of(run)[index])
            unlink_run(c, offset)
            if c.store.batches[run.batch].held:
                retire(c, offset)
            else:
                free_run(c, offset)
        offset = after


@inline
def _take_out(c: Cursor, newer: int, offset: int) -> int:
    """Free the record that comes after a newer one, and give its run."""
    hand_down(c, offset)
    run = retired_at(c, offset).run
    link_retired(c, newer, retired_at(c, offset).older)
    free(c.chunk.runs, offset, RETIRED_SIZE)
    return run


@inline
def find_retired(c: Cursor, serial: int) -> int:
    """The offset of the entity's retired run from a batch; 0 if it has none."""
    offset = newest_retired(c.chunk, c.row)
    while offset and retired_at(c, offset).serial > serial:
        offset = retired_at(c, offset).older
    return retired_at(c, offset).run if offset and retired_at(c, offset).serial == serial else 0


@kernel
def revive(c: Cursor, serial: int) -> int:
    """Put the run that `find_retired` finds back in the entity's list, and give its offset.

    Its fibers are in no pool.
    """
    newer, offset = _place_for(c, serial)
    run = _take_out(c, newer, offset)
    link_run(c, run)
    c.playhead.has_spent_runs = 1
    return run


@kernel
def forget_retired(c: Cursor, even_if_held: bool) -> int:
    """Free the entity's retired runs whose handles have gone, or all. Gives how many are left."""
    newer, offset, left = 0, newest_retired(c.chunk, c.row), 0
    while offset:
        older = retired_at(c, offset).older
        if even_if_held or not c.store.batches[run_at(c, retired_at(c, offset).run).batch].held:
            free_run(c, _take_out(c, newer, offset))
        else:
            newer, left = offset, left + 1
        offset = older
    return left
