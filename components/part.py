"""What `Transform` and `Action` share: being part of an entity, or waiting to be."""

import itertools
import weakref
from collections.abc import Callable
from typing import Any

hosts: list[Any] = []
"""A weak reference to every host, for parts that have not been found yet."""


def call_hosts() -> None:
    """Have parts that were just given to an entity found now, not at the next frame."""
    for reference in hosts:
        if (host := reference()) is not None:
            host.look_around()


class Cohort:
    """The parts made between two searches. Only they hold it, so it lives while one of them is unfound."""

    __slots__ = ("__weakref__",)


class _Cohorts:
    def __init__(self) -> None:
        self.current: Callable[[], Cohort | None] = type(None)
        self._serials = itertools.count(1)
        self._living: dict[weakref.ref[Cohort], int] = {}

    def open(self) -> Cohort:
        """Begin the cohort that new parts join."""
        cohort, serial = Cohort(), next(self._serials)
        self.current = reference = weakref.ref(cohort, self._living.pop)
        self._living[reference] = serial
        return cohort

    def close(self) -> None:
        """Have the parts made from now on join a newer cohort."""
        self.current = type(None)

    def newest(self) -> int:
        """The serial of the newest cohort with an unfound part; 0 if there is none."""
        return next(reversed(self._living.values()), 0)


cohorts = _Cohorts()


class Part:
    """A component that tells its host when it is dropped, as esper tells nobody."""

    __slots__ = ("__weakref__", "_cohort", "_entity", "_host", "_id")
    _cohort: Cohort | None
    """None once it has been found on an entity, until it is a spare again."""
    _host: Any
    """The roster that links its entity to a row; systems are above components, so it has no type here."""
    _entity: int
    """Its esper id, while it has a host."""
    _id: int
    """Its entity's id in the host's world; 0 while there is no row."""

    def __init_subclass__(cls) -> None:
        if cls.__base__ is not Part:
            raise TypeError(
                f"{cls.__name__} would never move, as esper matches types exactly; "
                "keep the game's own data in another component"
            )

    def __init__(self) -> None:
        self._host, self._id, self._cohort = None, 0, cohorts.current() or cohorts.open()

    def __del__(self) -> None:
        try:
            if self._host is not None:
                self._host.suspects.append(self._entity)
        except AttributeError:  # its arguments were refused
            return
