"""Pausing Python's collector, for work that makes many small objects."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def without_collections() -> Iterator[None]:
    """The collector would add a sixth to a compile, and a quarter to a save or a load."""
    with ExitStack() as afterwards:
        if gc.isenabled():
            afterwards.callback(gc.enable)
            gc.disable()
        yield
