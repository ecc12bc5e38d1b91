"""Runs in a save: each call of `do` that is still going, and how far each entity has got with it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.saves.container import SaveError, require
from shoal.ecs.saves.entities import places
from shoal.ecs.saves.outlines import Field, Outline, outline_of, structure_of
from shoal.ecs.saves.values import Decoder, Encoder
from shoal.ecs.specs import BUILT_IN
from shoal.ecs.storage import Storage
from shoal.kernels.commands import saving
from shoal.kernels.commands.saving import AT_REST, JOINS, PLAYS, TRACK_NUMBERS
from shoal.kernels.storage import records
from shoal.kernels.storage.records import FIRST_NAMED_CLOCK, IDLE, OWN_CLOCKS
from shoal.kernels.timeline import bytecode
from shoal.motions.motion import Motion

_MOST_CROWDING = 10**9
"""Giving an entity n live runs takes about n² operations. A save may need so many, and 1,000 more for each run."""
_BYTES_FOR_A_SLOT, _COPIES = 400, 3
"""What loading takes: for each batch, and of each run's transcript."""


def _check_crowding(rows: NDArray[np.int64], verdict: str) -> None:
    counts = np.bincount(rows)
    if counts @ counts > _MOST_CROWDING + 1000 * counts.sum():
        raise SaveError(f"{verdict}: one entity has {counts.max():,} runs")


def _outlines(storage: Storage, slots: list[int]) -> list[Outline]:
    """Each batch's."""
    known: dict[object, Outline] = {}
    found: dict[Motion, Outline] = {}
    motions = [storage.batches.motions[slot] for slot in slots]
    for motion in dict.fromkeys(motions):
        key = structure_of(motion._code or storage.program(motion)), motion._traits.columns
        if key not in known:
            columns = ((name, spec.place) for name, spec in storage.specs.items() if name in BUILT_IN or name in key[1])
            known[key] = outline_of(key[0], tuple(columns))
        found[motion] = known[key]
    return [found[motion] for motion in motions]


def _numbers(transcripts: NDArray[np.uint8], dtype: Any) -> NDArray[Any]:
    """The transcripts as numbers of some type, of which one starts at every byte."""
    count, size = transcripts.shape
    return np.ndarray((count, size + 1 - np.dtype(dtype).itemsize), dtype, transcripts, strides=(size, 1))


def _take(transcripts: NDArray[np.uint8], field: Field) -> NDArray[Any]:
    return np.ascontiguousarray(_numbers(transcripts, field.dtype)[:, field.offsets])


def _put(transcripts: NDArray[np.uint8], field: Field, values: Any, which: Any = slice(None)) -> None:
    _numbers(transcripts, field.dtype)[which, field.offsets] = values


def _playing(table: dict[str, NDArray[Any]], step: int, branch: int) -> NDArray[np.intp]:
    return np.flatnonzero((table["step"][:, branch] == step) & (table["doing"][:, branch] == PLAYS))


def _write_progress(storage: Storage, encode: Encoder, outline: Outline, rows: Any, offsets: Any) -> dict[str, Any]:
    transcripts, writer = np.zeros((len(rows), outline.size), np.uint8), encode.writer
    writer.budget.count_memory(_COPIES * len(rows) * outline.size)
    saving.read_runs(storage.cursor, rows, offsets, len(rows), outline.width, transcripts)
    table = {name: _take(transcripts, field) for name, field in outline.fields.items()}
    table["halted"] *= table["halted"] < FIRST_NAMED_CLOCK
    table["step"] = np.where(table["step"] == IDLE, -1, outline.places.searchsorted(table["step"])).astype(np.int32)
    for name, (offset, bit) in outline.silenced.items():
        table[f"silenced.{name}"] = (_numbers(transcripts, np.int64)[:, offset] >> bit & 1).astype(np.int8)
    for step, (branch, fields) in outline.states.items():
        playing = _playing(table, step, branch)
        table |= {f"state.{step}.{name}": _take(transcripts, field)[playing] for name, field in fields.items()}
    return {name: writer.table(values) for name, values in table.items()}


def write_runs(storage: Storage, encode: Encoder) -> dict[str, Any]:
    """The batches, and a table of runs for each outline."""
    batches, writer, table = storage.batches, encode.writer, storage.batches.table()
    slots = [slot for slot, motion in enumerate(batches.motions) if motion is not None]
    parents = np.full(len(table), -1)
    for slot in np.flatnonzero(table["first_child"] >= 0).tolist():
        parents[list(batches.children(slot))] = slot
    writer.budget.count_memory(_BYTES_FOR_A_SLOT * max(slots, default=0))
    for motion in {batches.motions[slot] for slot in slots if parents[slot] < 0}:
        writer.budget.count_steps(motion)
    listing = np.empty((4, int(table["live"][slots].sum())), np.int64)
    listing = listing[:, : saving.list_runs(storage.cursor, listing, listing.shape[1])]
    _check_crowding(listing[0][listing[3] == 0], "nothing was saved")
    numbers: dict[Outline, int] = {}
    by_slot = np.zeros(len(table), np.int64)
    by_slot[slots] = [numbers.setdefault(outline, len(numbers)) for outline in _outlines(storage, slots)]
    sorts = by_slot[listing[2]]
    ends = np.bincount(sorts, minlength=len(numbers)).cumsum()
    parts = np.split(listing[:, sorts.argsort(kind="stable")], ends[:-1], axis=1) if len(numbers) > 1 else [listing]
    return {
        "batches": {
            "numbers": writer.array(np.array(slots, np.int64)),
            "motions": [None if parents[slot] >= 0 else encode(batches.motions[slot]) for slot in slots],
            "fires": {str(slot): list(batches.children(slot)) for slot in np.unique(parents[parents >= 0]).tolist()},
            **{name: writer.table(table[name][slots]) for name in ("serial", "clock", "name")},
        },
        "runs": [
            {
                "steps": len(outline.places),
                "places": writer.array(part[0].astype(np.int32)),
                "batch": writer.table(part[2].astype(np.int32)),
                "retired": writer.table(part[3].astype(np.int8)),
                **_write_progress(storage, encode, outline, part[0].copy(), part[1].copy()),
            }
            for outline, part in zip(numbers, parts, strict=False)
            if part.size
        ],
    }


def _opening_order(slot: int, fires: dict[int, list[int]], unseen: set[int]) -> Iterator[int]:
    """A batch's children are opened before it."""
    unseen.remove(slot)
    for child in fires.get(slot, ()):
        yield from _opening_order(child, fires, unseen)
    yield slot


def read_batches(draft: Storage, decode: Decoder, saved: dict[str, Any], clocks: NDArray[Any]) -> list[int]:
    """Open the batches under their own numbers. Gives those that have no parent, which have one use too many."""
    reader, batches = decode.reader, draft.batches
    slots = reader.array(saved["numbers"])
    require(
        slots.ndim == 1 and slots.dtype == np.int64 and (np.diff(slots, prepend=-1) > 0).all(), "its batches repeat"
    )
    serials = reader.table(saved["serial"], "serial", np.int64, slots.shape, 1, batches.serial)
    names = reader.table(saved["name"], "name", np.int64, slots.shape, 0, 1 << 62)
    given = reader.table(saved["clock"], "clock", np.int64, slots.shape, OWN_CLOCKS, len(clocks) - 1)
    require(len(np.unique(serials)) == len(slots), "its batches repeat")
    require(not ((given > 0) & (given < FIRST_NAMED_CLOCK)).any(), "a clock does not exist")
    reader.budget.count_memory(_BYTES_FOR_A_SLOT * int(slots.max(initial=0)))
    while len(batches.motions) <= slots.max(initial=-1):
        batches.grow(draft.store)
    fires, unseen = {int(slot): children for slot, children in saved["fires"].items()}, set(slots.tolist())
    roots, counted, newest = [], set(), batches.serial
    own_clocks = np.where(given < 0, given, clocks[given]).tolist()
    for slot, entry, clock, name in zip(slots.tolist(), saved["motions"], own_clocks, names.tolist(), strict=True):
        if entry is not None:
            motion = decode(entry)
            require(isinstance(motion, Motion), "a batch has no motion")
            if motion not in counted:
                counted.add(motion)
                reader.budget.count_steps(motion)
            order = list(_opening_order(slot, fires, unseen))
            batches.free = order[::-1]
            require(draft.open_batch(motion, clock, name) == slot, "a batch does not match its motion's Fires")
            if len(order) > 1:
                are_right = all(list(batches.children(each)) == fires.get(each, []) for each in order)
                require(are_right, "a batch does not match its motion's Fires")
            roots.append(slot)
    require(not unseen, "a batch has no motion")
    batches.table()["serial"][slots], batches.serial = serials, newest
    batches.free = [slot for slot in range(len(batches.motions) - 1, -1, -1) if batches.motions[slot] is None]
    return roots


def _check_branches(outline: Outline, table: dict[str, NDArray[Any]], retired: NDArray[Any]) -> None:
    """Refuse any state that the interpreter could not have reached."""
    steps, doing = table["step"], table["doing"]
    is_active, ops = steps >= 0, outline.ops[steps]
    is_kept = (retired != 0)[:, None]
    is_sound = np.where(is_kept | ~is_active, doing <= JOINS * is_active, doing != AT_REST)
    is_sound &= (doing != JOINS) | (ops == bytecode.JOIN)
    is_sound &= (doing != PLAYS) | (ops == bytecode.REACT) | (ops == bytecode.TRACK)
    is_sound &= (table["until"] < np.inf) | (doing != AT_REST) | ~is_active
    require(is_sound.all() and (is_kept[:, 0] | is_active[:, 0]).all(), "a run is doing what its motion does not")
    if outline.branches > 1:
        branch, parent, first, last = (column[steps] for column in outline.rules.T)
        above = np.take_along_axis(steps, parent.clip(0), axis=1)
        is_sound = (branch == np.arange(outline.branches)) & ((parent < 0) | ((first <= above) & (above <= last)))
        require((is_sound | ~is_active).all(), "a run's branches are not where its motion can have them")


def _transcripts(
    decode: Decoder, outline: Outline, saved: dict[str, Any], slots: Any, retired: Any, trails: list[int]
) -> NDArray[Any]:
    reader, count = decode.reader, len(slots)

    def read(name: str, field: Field, runs: int = count) -> NDArray[Any]:
        return reader.table(saved[name], name, field.dtype, (runs, *field.offsets.shape), field.low, field.high)

    reader.budget.count_memory(_COPIES * count * outline.size)
    table = {name: read(name, field) for name, field in outline.fields.items()}
    _check_branches(outline, table, retired)
    transcripts = np.zeros((count, outline.size), np.uint8)
    for name, field in outline.fields.items():
        if saved[name] != 0 or name == "step":
            values = table[name]
            _put(transcripts, field, np.where(values < 0, IDLE, outline.places[values]) if name == "step" else values)
    for name, (offset, bit) in outline.silenced.items():
        flags = reader.table(saved[f"silenced.{name}"], "silenced", np.int8, (count,), 0, 1)
        _numbers(transcripts, np.int64)[:, offset] |= flags.astype(np.int64) << bit
    _numbers(transcripts, np.float64)[:, outline.tracks[:, None] + 8 * np.arange(TRACK_NUMBERS, outline.width)] = np.nan
    for step, (branch, fields) in outline.states.items():
        playing = _playing(table, step, branch)
        for name, field in fields.items():
            values = read(f"state.{step}.{name}", field, len(playing))
            require(name != "trail" or np.isin(values, trails).all(), "a rider has no trail")
            _put(transcripts, field, values, playing.reshape(-1, *[1] * field.offsets.ndim))
    head = transcripts[:, : records.RUN_SIZE].view(records.Run.dtype())[:, 0]
    head["batch"], head["fibers"] = slots, outline.branches
    index = records.Fiber.layout.fields["index"].offset
    _numbers(transcripts, np.int16)[:, outline.fibers + index] = np.arange(outline.branches)
    return transcripts


def _give_runs(draft: Storage, rows: NDArray[Any], width: int, transcripts: NDArray[Any], is_retired: bool) -> None:
    retired = np.full(len(rows), is_retired, np.int64)
    is_sound = draft.call(saving.write_runs, rows, retired, len(rows), width, transcripts)
    require(is_sound, "a run is at a time at which its motion cannot be")


def read_runs(draft: Storage, decode: Decoder, tables: list[Any], ids: NDArray[Any], trails: list[int]) -> None:
    """Give the entities their runs. Their leaders, and the batches and their traits, must be in place."""
    reader, motions = decode.reader, draft.batches.motions
    slots = [slot for slot, motion in enumerate(motions) if motion is not None]
    numbers: dict[Outline, int] = defaultdict(lambda: len(numbers))
    sorts, members = np.full(len(motions), -1), np.zeros(len(motions), np.int64)
    sorts[slots] = [numbers[outline] for outline in _outlines(draft, slots)]
    members[slots] = [(motions[slot]._members or (1 << 31,))[0] for slot in slots]
    outlines, listed = list(numbers), [places(reader, saved["places"], ids, "entities with runs") for saved in tables]
    flags = [
        reader.table(saved["retired"], "retired", np.int8, rows.shape, 0, 1).astype(np.int64)
        for saved, rows in zip(tables, listed, strict=True)
    ]
    running = [rows[retired == 0] for rows, retired in zip(listed, flags, strict=True)]
    _check_crowding(np.concatenate([np.zeros(0, np.int64), *running]), "the save is oversized")
    kept: list[tuple[int, NDArray[Any], int, NDArray[Any]]] = []
    for saved, rows, retired in zip(tables, listed, flags, strict=True):
        batch = reader.table(saved["batch"], "batch", np.int32, rows.shape, 0, len(motions) - 1)
        own = sorts[batch]
        require(own[0] >= 0 and (own == own[0]).all(), "a run does not match its batch")
        outline = outlines[own[0]]
        require(len(outline.places) == saved["steps"], "a run does not match its motion")
        transcripts = _transcripts(decode, outline, saved, batch, retired, trails)
        require((_take(transcripts, outline.fields["member"]) < members[batch]).all(), "a run is of no member")
        if retired.any():
            which = np.flatnonzero(retired)[batch[retired != 0].argsort(kind="stable")]
            for part in np.split(which, np.flatnonzero(np.diff(batch[which])) + 1):
                kept.append(
                    (draft.batches.serial_in(int(batch[part[0]])), rows[part], outline.width, transcripts[part])
                )
            rows, transcripts = rows[retired == 0], transcripts[retired == 0]
        _give_runs(draft, rows, outline.width, transcripts, is_retired=False)
    # Oldest first, so that each goes in at the head of its entity's list.
    for _, rows, width, transcripts in sorted(kept, key=lambda entry: entry[0]):
        _give_runs(draft, rows, width, transcripts, is_retired=True)
