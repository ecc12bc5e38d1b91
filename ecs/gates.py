"""Checks that few worlds need on the way in. They take the place of a world's lock, so the others pay nothing."""

from collections.abc import Callable, Container
from typing import Any

from shoal.motions.custom.calling import running

_REENTERED = "a path function must not use a world that plays it; give it what it needs as parameters"


class Gate:
    """A lock with a check before it. `with` runs the lock's own methods, so Ctrl-C cannot leave it held."""

    def __init__(self, lock: Any, check: Callable[[], None]) -> None:
        self._lock, self._check = lock, check

    @property
    def __enter__(self) -> Any:
        self._check()
        return self._lock.__enter__

    @property
    def __exit__(self) -> Any:
        return self._lock.__exit__


def against_paths(lock: Any, paths: Container[object]) -> Gate:
    """Keeps the functions of some paths out of a world, whose kernels will be half way through as they call them."""

    def check() -> None:
        if any(path in paths for path in running.paths):
            raise RuntimeError(_REENTERED)

    return Gate(lock, check)


def closed(lock: Any) -> Gate:
    """Keeps everybody out of a world that an allocation has failed in."""

    def check() -> None:
        raise RuntimeError(
            "this world ran out of memory half way through a change; restore a snapshot, or make another"
        )

    return Gate(lock, check)


def after(lock: Any, work: Callable[[], None]) -> Gate:
    """Does some work on the way in. The work must put another lock in the gate's place."""
    is_working = is_done = False

    def check() -> None:
        nonlocal is_working, is_done
        with lock:
            if is_working:
                raise RuntimeError(_REENTERED)
            if not is_done:
                try:
                    is_working = True
                    work()
                    is_done = True
                finally:
                    is_working = False

    return Gate(lock, check)
