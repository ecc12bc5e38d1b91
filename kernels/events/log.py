"""Writing to a log, and gathering the workers' logs into the world's."""

from typing import Any

from shoal.kernels.events.records import Ending, Log, Recording, Sighting, Verdict
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, resize
from shoal.kernels.jit.intrinsics import copy
from shoal.kernels.jit.structs import Vec, address
from shoal.kernels.storage.records import OTHER
from shoal.kernels.storage.rows import free_row, word_of
from shoal.kernels.world import Cursor

_SIGHTING, _RECORDING, _VERDICT, _ENDING = (record.layout.size for record in (Sighting, Recording, Verdict, Ending))


@inline
def log_sighting(c: Cursor, sightings: Vec[Sighting], tag: int, x: float, y: float, angle: float) -> None:
    """Note the cursor's entity as it is at the cursor's moment."""
    index = push(sightings)
    seen = sightings[index]
    seen.entity, seen.row, seen.tag, seen.moment = c.store.ids[c.row], c.row, tag, c.moment
    seen.x, seen.y, seen.angle, seen.other = x, y, angle, word_of(c, OTHER, c.row)
    seen.flags = c.store.flags[c.row]


@inline
def log_recording(c: Cursor, column: int, value: float) -> None:
    """Add a column's value to the last emission."""
    index = push(c.log.recordings)
    recording = c.log.recordings[index]
    recording.emission, recording.column, recording.value = c.log.emitted.count - 1, column, value


@inline
def log_fault(c: Cursor, batch: int, pc: int) -> None:
    index = push(c.log.faults)
    c.log.faults[index].batch, c.log.faults[index].pc = batch, pc


@inline
def _move_all(to: "Vec[Any]", source: "Vec[Any]", size: int) -> None:
    if source.count:
        before = to.count
        resize(to, before + source.count)
        copy(address(to.data) + before * size, address(source.data), source.count * size)
        resize(source, 0)


@kernel
def gather_log(log: Log, theirs: Log) -> None:
    """Move all that is in a chunk's log to the end of the world's."""
    for i in range(theirs.recordings.count):
        theirs.recordings[i].emission += log.emitted.count
    _move_all(log.emitted, theirs.emitted, _SIGHTING)
    _move_all(log.recordings, theirs.recordings, _RECORDING)
    _move_all(log.removed, theirs.removed, _SIGHTING)
    _move_all(log.vacated, theirs.vacated, 4)
    _move_all(log.faults, theirs.faults, 8)
    _move_all(log.released, theirs.released, 4)
    _move_all(log.ended, theirs.ended, _ENDING)
    _move_all(log.verdicts, theirs.verdicts, _VERDICT)


@inline
def is_empty(log: Log) -> bool:
    about_runs = log.faults.count | log.released.count | log.ended.count | log.verdicts.count
    return log.emitted.count | log.vacated.count | about_runs == 0


@kernel
def free_vacated_rows(c: Cursor) -> None:
    """Let the rows of removed entities be used again."""
    vacated = c.state.log.vacated
    for i in range(vacated.count):
        free_row(c, vacated[i])
    resize(vacated, 0)


@inline
def has_news(c: Cursor) -> bool:
    """Whether the world's log has anything that Python must act on. Emissions wait until they are asked for."""
    log = c.state.log
    return log.removed.count | log.faults.count | log.released.count | log.ended.count != 0
