"""Settling the rows that the SIMD stages could not decide.

It is the timeline's work, as a path may have to be stopped.
"""

from shoal.kernels.hierarchy.stage import carried_channels, show_follower
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, resize
from shoal.kernels.jit.structs import octets
from shoal.kernels.storage.records import FOLLOWS, IN_HIERARCHY, POSITION, UNSHOWN
from shoal.kernels.storage.rows import has_flag, rows_in_chunk
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.runs import settle
from shoal.kernels.world import Cursor


@inline
def restore_positions(c: Cursor) -> None:
    """Show the rows that have fallen back on POSITION where they were before."""
    fallbacks, columns = c.evaluate.fallbacks, c.store.columns
    for i in range(fallbacks.count - 1, -1, -1):
        fallback = fallbacks[i]
        if fallback.channel == POSITION:
            columns[0].values[fallback.row], columns[1].values[fallback.row] = fallback.x, fallback.y


@kernel
def settle_fallbacks(c: Cursor) -> None:
    """Those in the hierarchy involve other chunks, and are left for `settle_leftovers`."""
    restore_positions(c)
    for i in range(c.evaluate.fallbacks.count):
        fallback = c.evaluate.fallbacks[i]
        visit(c, fallback.row, c.state.time)
        if has_flag(c, IN_HIERARCHY):
            index = push(c.chunk.leftovers)
            c.chunk.leftovers[index] = c.row
        else:
            c.playhead.dirty = 1 << fallback.channel
            settle(c, True)
    resize(c.evaluate.fallbacks, 0)


@kernel
def settle_leftovers(c: Cursor) -> None:
    """Show the leaders and followers that workers have left, and stop their paths if those have failed."""
    for index in range(c.state.chunks.count):
        leftovers = c.state.chunks[index].leftovers
        for i in range(leftovers.count):
            visit(c, leftovers[i], c.state.time)
            if has_flag(c, FOLLOWS):
                show_follower(c)
            c.playhead.dirty = c.store.channels & ~carried_channels(c)
            settle(c, True)
        leftovers.count = 0


@kernel
def mark_shown(c: Cursor) -> None:
    """Clear the flag UNSHOWN throughout the chunk."""
    flags = octets(c.store.flags, c.chunk.first)
    for row in range(rows_in_chunk(c)):
        flags[row] &= ~UNSHOWN
    c.chunk.unshown = 0
