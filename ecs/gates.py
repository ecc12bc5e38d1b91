"""Checks that few worlds need on the way in. They take the place of a world's lock, so the others pay nothing."""

from collections.abc import Callable, Container, Iterable
from functools import partial
from typing import Any

from shoal.ecs.events import Events
from shoal.ecs.storage import Storage
from shoal.motions.custom.calling import running

_REENTERED = "a path function must not use a world that plays it; give it what it needs as parameters"


class _Gate:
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


def _is_inside(paths: Container[object]) -> bool:
    return any(path in paths for path in running.paths)


def _refuse_inside(paths: Container[object]) -> None:
    if _is_inside(paths):
        raise RuntimeError(_REENTERED)


_flag = vars(Events)["stepping"]


def _seems_to_step(events: Events) -> bool:
    return _flag.__get__(events) or _is_inside(events._storage.python_paths)


class _GuardedEvents(Events):
    """Components skip the lock unless their world is `stepping`, so to a path function it always is."""

    __slots__ = ()
    stepping: Any = property(_seems_to_step, _flag.__set__)  # Ctrl-C could cut a setter written in Python short


def guard(events: Events, paths: Iterable[object]) -> None:
    """Keep the functions of some paths out of a world, whose kernels will be half way through as they call them."""
    storage = events._storage
    storage.python_paths.update(paths)
    gate = _Gate(storage.plain_lock, partial(_refuse_inside, storage.python_paths))
    storage.lock, events.__class__ = gate, _GuardedEvents


def link_on_first_use(storage: Storage) -> None:
    """Put off linking an unpickled world. In a cycle, its motions and their functions' objects may still be empty."""
    linking = False

    def link() -> None:
        nonlocal linking
        with storage.plain_lock:
            if linking:
                raise RuntimeError(_REENTERED)
            if storage.lock is gate:
                try:
                    linking = True
                    paths = storage.link()
                finally:
                    linking = False
                if paths:
                    storage.guard(paths)
                else:
                    storage.lock = storage.plain_lock

    storage.lock = gate = _Gate(storage.plain_lock, link)
