"""The positions that reactive motions see: each row's at the last tick, and at the one before.

Contacts are swept from the one to the other; see also `hierarchy.jumps`.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import low_bit
from shoal.kernels.jit.structs import at, doubles
from shoal.kernels.reactive.records import Seen
from shoal.kernels.storage.records import BEFORE, BORN, FIRST_TAGS, SEEN
from shoal.kernels.storage.rows import word_of
from shoal.kernels.world import Cursor


@inline
def seen_at(c: Cursor, row: int) -> Seen:
    """Where a row was at the last tick; or at its birth, if that came later."""
    return at(Seen, c.store.words[SEEN].values, 8 * row)


@inline
def seen_before(c: Cursor, row: int) -> Seen:
    """At a tick: where a row was at the moment `seen_since`."""
    return at(Seen, c.store.words[BEFORE].values, 8 * row)


@inline
def born_at(c: Cursor, row: int) -> float:
    """The moment of a row's birth; or 0, if there were no ticks then."""
    return doubles(c.store.words[BORN].values, 0)[row]


@inline
def seen_since(c: Cursor, row: int) -> float:
    """At a tick: the moment of the tick before, or of the row's birth if that came later."""
    return max(c.state.ticks.previous, born_at(c, row))


@kernel
def note_tags_changed(c: Cursor, row: int) -> None:
    """A row has jumped or been given its tags, so any index of those is out of date."""
    for word in range(FIRST_TAGS, c.store.word_count):
        tags = word_of(c, word, row)
        while tags:
            c.state.ticks.changed_tags[low_bit(tags)] = 1
            tags &= tags - 1


@inline
def note_birth(c: Cursor, row: int, moment: float) -> None:
    """A row has been given a new entity, and its position."""
    if c.state.ticks.is_ticking:
        seen, doubles(c.store.words[BORN].values, 0)[row] = seen_at(c, row), moment
        seen.x, seen.y = c.store.columns[0].values[row], c.store.columns[1].values[row]
        seen_before(c, row).x, seen_before(c, row).y = seen.x, seen.y
