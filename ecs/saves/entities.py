"""Entities in a save: their ids, columns, tags, clocks and leaders.

They are listed in drawing order, with gaps, and the other tables refer to them by *place* in that list.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.passes import records_in
from shoal.ecs.saves.container import Reader, SaveError, Writer, real, require
from shoal.ecs.specs import BUILT_IN, MAX_ADDED_COLUMNS, added_column
from shoal.ecs.storage import Storage
from shoal.kernels.commands import saving
from shoal.kernels.hierarchy import records as hierarchy
from shoal.kernels.jit import containers
from shoal.kernels.limits import BIGGEST, LARGEST, MOST_ENTITIES
from shoal.kernels.storage import records
from shoal.kernels.storage.columns import MANY_DEGREES
from shoal.kernels.storage.records import FIRST_NAMED_CLOCK, FIRST_TAGS, ROW_BITS, ROW_MASK

LATEST = 1e30
"""No time or clock reading is larger."""
_HUGE = 2.0**127
_MOST_ID = (1 << 62) - 1
_WORDS: dict[str, tuple[int, Any, float, float]] = {
    "free_since": (records.EPOCH, np.float64, -LATEST, LATEST),
    "free_clock": (records.FREE_CLOCK, np.int64, 0, np.inf),
    "clock": (records.OWN_CLOCK, np.int64, 0, np.inf),
    "fallback_clock": (records.FALLBACK_CLOCK, np.int64, 0, np.inf),
    "other": (records.OTHER, np.int64, 0, _MOST_ID),
    "seed": (records.SEED, np.int64, 0, _MOST_ID),
    "seen": (records.SEEN, np.float32, -_HUGE, _HUGE),
    "seen_before": (records.BEFORE, np.float32, -_HUGE, _HUGE),
    "born": (records.BORN, np.float64, -LATEST, LATEST),
}
"""By name: a word, the type of the numbers in it, and their range."""
_REST = "rest_angle", "rest_sin", "rest_cos", "rest_scale_x", "rest_scale_y"
_INHERITED_COLUMNS = {
    hierarchy.SIZE: records.SCALE,
    hierarchy.OPACITY: records.ALPHA,
    hierarchy.VISIBILITY: records.VISIBLE,
}
_BYTES_FOR_A_VALUE = 48
"""In memory, with its channel's other column and room to grow."""


def _living(ids: NDArray[Any]) -> Any:
    """An index that takes the gaps out of a list."""
    return slice(len(ids)) if ids.all() else np.flatnonzero(ids)


def _by_row(word: NDArray[Any], dtype: Any) -> NDArray[Any]:
    numbers: NDArray[Any] = word.view(dtype)
    return numbers.reshape(-1, 2) if numbers.itemsize == 4 else numbers


def write_entities(storage: Storage, writer: Writer) -> dict[str, Any]:
    """The world must have been refreshed."""
    arrays, top = storage.arrays, storage.state.rows.top
    ids = arrays["ids"][:top]
    living, hidden = _living(ids), (arrays["flags"][:top] & records.HIDDEN).nonzero()[0]
    columns: dict[str, Any] = {}
    for name, spec in storage.specs.items():
        columns[name] = {} if name in BUILT_IN else {"default": spec.default}
        if spec.place in arrays:
            writer.budget.count_memory(_BYTES_FOR_A_VALUE * top)
            rest, shown = arrays[~spec.place][living], arrays[spec.place][living]
            columns[name]["rest"] = writer.table(rest)
            if (shown != rest.astype(np.float32)).any():
                columns[name]["shown"] = writer.table(np.nan_to_num(shown) if len(hidden) else shown)
    tags = {
        name: writer.array(np.packbits(word[living] & np.int64(1) << number % 64 != 0))
        for name, number in storage.tags.items()
        if (word := arrays.get(("word", FIRST_TAGS + number // 64))) is not None
    }
    words = {
        name: _by_row(arrays["word", index], dtype)[living]
        for name, (index, dtype, _, _) in _WORDS.items()
        if ("word", index) in arrays
    }
    return {
        "ids": writer.array(ids),
        "hidden": writer.array(hidden),
        "vacated": writer.array(np.sort(np.frombuffer(containers.contents(storage.state.log.vacated, 4), np.int32))),
        "columns": {name: column for name, column in columns.items() if column},
        "tags": tags,
        **{
            name: writer.table(np.nan_to_num(word).clip(-_HUGE, _HUGE) if word.ndim == 2 else word)
            for name, word in words.items()
        },
        "followers": _write_followers(storage, writer),
    }


def _write_followers(storage: Storage, writer: Writer) -> dict[str, Any]:
    tree = storage.state.hierarchy
    followers = records_in(tree.followers, hierarchy.Follower)[1:]
    followers = np.sort(followers[followers["row"] != records.NO_ROW], order="row")
    return {
        "places": writer.array(followers["row"]),
        "leaders": writer.table(records_in(tree.leaders, hierarchy.Leader)["row"][followers["leader"]]),
        "inherits": writer.table(followers["inherits"]),
        **{name: writer.table(followers[name]) for name in _REST},
    }


def places(reader: Reader, given: Any, ids: NDArray[Any], what: str, living: bool = True) -> NDArray[np.int64]:
    """A checked list of the places of entities, or of gaps."""
    found = reader.array(given)
    require(found.ndim == 1 and found.dtype.kind == "i", f"the {what} are not a list of places")
    require((found >= 0).all() and ((ids[found] != 0) == living).all(), f"the {what} are not all in the world")
    return found.astype(np.int64)


def _read_ids(reader: Reader, given: Any, newest: int) -> NDArray[np.int64]:
    ids = reader.array(given)
    require(ids.ndim == 1 and ids.dtype == np.int64, "its ids are not a list of whole numbers")
    if len(ids) > MOST_ENTITIES:
        raise SaveError(f"the save is oversized: a world holds at most {MOST_ENTITIES:,} entities")
    serials = ids[_living(ids)] >> ROW_BITS
    if (serials[1:] <= serials[:-1]).any():
        serials.sort()
    are_sound = not len(serials) or (serials[0] > 0 and serials[-1] <= newest and (serials[1:] > serials[:-1]).all())
    require(are_sound, "its ids repeat or are out of range")
    return ids


def _read_columns(draft: Storage, reader: Reader, columns: dict[str, Any], living: Any, count: int, top: int) -> None:
    specs = dict(draft.specs)
    for name, column in columns.items():
        if name not in BUILT_IN:
            require(name.isidentifier(), "a column has a name that no column can have")
            index = [known for known in (*specs, name) if known not in BUILT_IN].index(name)
            if index >= MAX_ADDED_COLUMNS:
                raise SaveError(f"with those of the save, the world would have over {MAX_ADDED_COLUMNS} added columns")
            specs[name] = added_column(index, real(column["default"], -BIGGEST, BIGGEST))
    filled = {name: column for name, column in columns.items() if "rest" in column}
    reader.budget.count_memory(_BYTES_FOR_A_VALUE * top * len(filled))
    draft.use(draft.channels | sum({1 << (specs[name].place >> 1) for name in filled}), specs)
    for name, column in filled.items():
        place, _, low, high = specs[name]
        rest = shown = reader.table(column["rest"], name, np.float64, (count,), -1e100, 1e100)
        if "shown" in column:
            shown = reader.table(column["shown"], name, np.float32, (count,), -_HUGE, _HUGE)
        is_free_motion = records.VELOCITY <= place >> 1 <= records.DRAG
        draft.arrays[~place][living] = rest.clip(low, high) if is_free_motion else rest
        draft.arrays[place][living] = shown.clip(low, high)


def _read_words(
    draft: Storage, reader: Reader, saved: dict[str, Any], clocks: NDArray[Any], living: Any, count: int
) -> None:
    for name, (index, dtype, low, high) in _WORDS.items():
        if name in saved:
            word, is_clock = _by_row(draft.word(index), dtype), name.endswith("clock")
            values = reader.table(
                saved[name], name, dtype, (count, *word.shape[1:]), low, len(clocks) - 1 if is_clock else high
            )
            if name in ("clock", "fallback_clock"):
                require(not ((values > 0) & (values < FIRST_NAMED_CLOCK)).any(), "a clock does not exist")
            word[living] = clocks[values] if is_clock else values
    if "clock" in saved or "fallback_clock" in saved:
        draft.word(records.FREE_CLOCK)
    for name, given in saved["tags"].items():
        bits, number = reader.table(given, "a tag", np.uint8, (count + 7 >> 3,), 0, 255), draft.tag(name)
        draft.word(FIRST_TAGS + number // 64)[living] |= (
            np.unpackbits(bits, count=count).astype(np.int64) << number % 64
        )


def _read_followers(draft: Storage, reader: Reader, saved: dict[str, Any], ids: NDArray[Any]) -> None:
    rows = places(reader, saved["places"], ids, "followers")
    if not len(rows):
        return
    leaders = reader.table(saved["leaders"], "leaders", np.int32, rows.shape, 0, len(ids) - 1).astype(np.int64)
    inherits = reader.table(saved["inherits"], "inherits", np.int32, rows.shape, 0, 31).astype(np.int64)
    rests = np.column_stack(
        [reader.table(saved[name], name, np.float64, rows.shape, -LARGEST, LARGEST) for name in _REST]
    )
    require((rows[1:] > rows[:-1]).all() and ids[leaders].all(), "a follower has no leader, or two")
    require(
        (abs(rests[:, 1:3]) < 1.001).all() and (abs(rests[:, 3:]) >= 1e-15).all(), "a follower's rest is impossible"
    )
    above = np.full(len(ids) + 1, -1)
    above[rows] = leaders
    for _ in range(len(rows).bit_length()):  # each round doubles how far up the chain it looks
        above[rows] = above[above[rows]]
    require((above < 0).all(), "its followers follow one another in a circle")
    inherited = np.bitwise_or.reduce(inherits)
    draft.use(draft.channels | sum(1 << channel for bit, channel in _INHERITED_COLUMNS.items() if inherited & bit))
    draft.word(records.NODE)
    draft.call(saving.add_followers, rows, leaders, inherits, rests, len(rows))


def read_entities(draft: Storage, reader: Reader, saved: dict[str, Any], clocks: NDArray[Any]) -> NDArray[np.int64]:
    """Fill a world that has no entities, and give the list of ids. `clocks` has its number for each of the save's."""
    ids = _read_ids(reader, saved["ids"], draft.state.rows.serial)
    top, living, count = len(ids), _living(ids), int(np.count_nonzero(ids))
    draft.make_room(top)
    draft.arrays["ids"][:top] = ids
    _read_columns(draft, reader, saved["columns"], living, count, top)
    _read_words(draft, reader, saved, clocks, living, count)
    arrays, flags = draft.arrays, draft.arrays["flags"]
    flags[places(reader, saved["hidden"], ids, "hidden entities")] = records.HIDDEN
    if count < top:
        arrays[0][:top][ids == 0] = arrays[1][:top][ids == 0] = np.nan
    if 2 * records.VELOCITY in arrays:
        vx, vy, ax, ay = (arrays[~place][:top] != 0 for place in range(2 * records.VELOCITY, 2 * records.DRAG))
        flags[:top] |= (vx | vy | ax | ay).view(np.int8) * records.FREE
    draft.state.has_reduced_angles = bool((abs(arrays[~(2 * records.ANGLE)][:top]) >= MANY_DEGREES).any())
    vacated = np.unique(places(reader, saved["vacated"], ids, "vacated places", living=False))
    moved = int(np.count_nonzero((ids & ROW_MASK != np.arange(top)) & (ids != 0)))
    draft.call(saving.take_rows, top, moved, vacated, len(vacated))
    _read_followers(draft, reader, saved["followers"], ids)
    return ids
