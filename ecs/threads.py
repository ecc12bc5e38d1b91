"""The helper threads that share the chunks of a large step, start or removal with the calling thread."""

import ctypes
import os
import sys
import threading
import time
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from shoal.kernels.scheduler.jobs import LEAST_SHARED, MANY
from shoal.kernels.scheduler.records import PATIENCE, WATCHING
from shoal.kernels.scheduler.workers import assist
from shoal.kernels.storage.records import CHUNK
from shoal.kernels.world import Cursor

_LOAD_TO_WAKE = 15_000
"""Tracks that a sleeping helper must get for waking it to pay."""
_LOAD_TO_SHARE = 3_000
"""The same when steps come back to back, so that a helper stays awake between them."""
_COMMAND_LOAD = 10
"""Starting or removing an entity is worth at least this many tracks."""
_SHORTEST_WAIT, _LONGEST_WAIT = 1e-4, 1e-3
"""Seconds for which a helper looks for another step before it sleeps: longer if they have been coming quickly."""
_LOOKS_A_SECOND = 1.5e9
_MOST_THREADS = 64

_pools: SimpleQueue[Any] = SimpleQueue()
_helpers: list[threading.Thread] = []
_avoided: tuple[int, int] | None = None
if sys.platform == "linux":
    _current_core = ctypes.PyDLL(None).sched_getcpu


def available() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _help(pools: SimpleQueue[Any]) -> None:
    cursor = Cursor.new()
    while True:
        assist(cursor, pools.get())


def _keep_off_this_core() -> None:
    """Linux tends to wake a helper on the core that woke it, where the two could only take turns."""
    global _avoided
    if sys.platform == "linux" and (place := (_current_core(), len(_helpers))) != _avoided:
        _avoided, cores = place, os.sched_getaffinity(0)
        for helper in _helpers:
            with suppress(OSError):
                os.sched_setaffinity(helper.native_id or -1, cores - {place[0]} or cores)


class Helpers:
    """Decides how many helpers to offer a world's next step. The step never waits for one that is late."""

    def __init__(self, pool: Any, threads: int | None) -> None:
        self._most = min(threads or available(), _MOST_THREADS) - 1
        self._pool, self._counters, self._last = pool, pool.counters, 0.0

    def offer(self, load: int, most: int = _MOST_THREADS) -> None:
        """Wake the helpers that a step of this load can use, up to the `most`."""
        if load < LEAST_SHARED:
            return
        now = time.perf_counter()
        soon = _SHORTEST_WAIT + 1e-8 * load
        hurried, self._last = now - self._last < soon, now
        self._counters[PATIENCE] = int(_LOOKS_A_SECOND * (min(soon, _LONGEST_WAIT) if hurried else _SHORTEST_WAIT))
        wanted = min(self._most, most, load // (_LOAD_TO_SHARE if hurried else _LOAD_TO_WAKE) - 1)
        while len(_helpers) < wanted:
            _helpers.append(threading.Thread(target=_help, args=(_pools,), name="shoal", daemon=True))
            _helpers[-1].start()
            self._counters[WATCHING] = 0  # after a fork it counts threads that are gone
        if wanted > 0:
            _keep_off_this_core()
        for _ in range(wanted - max(self._counters[WATCHING], 0) - _pools.qsize()):
            _pools.put(self._pool)

    def offer_command(self, count: int) -> None:
        """Wake the helpers that starting or removing so many entities can use."""
        if count >= MANY:
            self.offer(_COMMAND_LOAD * count, count // CHUNK)


def _forget_helpers() -> None:
    global _pools, _avoided
    _pools, _avoided = SimpleQueue(), None
    _helpers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_helpers)
