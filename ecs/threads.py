"""The helper threads that share a large step's chunks with the calling thread."""

import os
import threading
from queue import SimpleQueue
from typing import Any

from shoal.kernels import frame
from shoal.kernels.layout import Cursor

LOAD_PER_THREAD = 12_000
"""Leaves that a thread must get before waking it pays."""

_crews: SimpleQueue[Any] = SimpleQueue()
_helpers: list[threading.Thread] = []


def available() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _help(crews: SimpleQueue[Any]) -> None:
    cursor = Cursor.new()
    while True:
        crew = crews.get()
        try:
            frame.work(cursor, crew)
        except Exception:
            frame.abandon_chunk(crew)
            raise


def wake(crew: Any, count: int) -> None:
    """Offer a step to `count` helpers. The step never waits for one that has not turned up."""
    while len(_helpers) < count:
        _helpers.append(threading.Thread(target=_help, args=(_crews,), name="shoal", daemon=True))
        _helpers[-1].start()
    for _ in range(count - _crews.qsize()):
        _crews.put(crew)


def _forget_helpers() -> None:
    global _crews
    _crews = SimpleQueue()
    _helpers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_helpers)
