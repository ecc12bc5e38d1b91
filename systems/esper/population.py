"""The living prefab instances of one esper world, and their hooks."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any
from weakref import ref

from shoal.components.prefab import Prefab, hooks
from shoal.systems.esper.errors import DeferredErrors
from shoal.systems.esper.tables import Table

HookCall = tuple[Callable[[Any], object], Prefab]


def _calls(name: str, instances: list[Prefab], order: int) -> list[list[HookCall]]:
    """Each instance's calls of a hook: base first, or with an `order` of -1 derived first."""
    chains = {kind: hooks(kind, name)[::order] for kind in set(map(type, instances))}
    return [[(hook, instance) for hook in chains[type(instance)]] for instance in instances]


def _call_all(calls: deque[HookCall], errors: DeferredErrors) -> None:
    while calls:
        hook, instance = calls[0]
        del calls[0]
        errors.attempt(hook, instance)


class Population:
    """Runs each hook once, however an entity dies. One that raises does not hold up the others.

    It outlives a deleted esper world until the hooks have run, so it keeps alive only the instances that have any.
    """

    def __init__(self) -> None:
        self.members: dict[int, tuple[ref[Prefab], list[HookCall]]] = {}
        """By esper id, an instance and its calls of `on_remove`."""
        self.due: deque[HookCall] = deque()
        """The calls of `on_remove` that are still to be made."""
        self._is_in_hook = False

    def add(self, instances: list[Prefab]) -> None:
        """Count new instances among the living."""
        for instance, calls in zip(instances, _calls("on_remove", instances, -1), strict=True):
            self.members[instance.entity], instance.alive = (ref(instance), calls), True

    def replace(self, instances: list[Prefab]) -> None:
        """Have just these instances among the living, with no hook due for the others."""
        for reference, _ in self.members.values():
            if (instance := reference()) is not None:
                instance.alive = False
        self.members = {}
        self.add(instances)

    def update(self, tables: Mapping[int, Table]) -> None:
        """Note which of some entities have lost their instances. `run_due` then runs their hooks."""
        for entity in sorted(tables.keys() & self.members.keys()):
            reference, calls = self.members[entity]
            if (instance := reference()) is None or tables[entity].get(Prefab) is not instance:
                del self.members[entity]
                self.due += calls
                if instance is not None:
                    instance.alive = False

    def welcome(self, instances: list[Prefab], hook: str, errors: DeferredErrors) -> None:
        """Run `on_spawn`, `on_clone` or `on_restore`."""
        self._run(deque(call for calls in _calls(hook, instances, 1) for call in calls), errors)

    def run_due(self, errors: DeferredErrors) -> bool:
        """Run the `on_remove` hooks that are due, but never inside another hook. Gives whether any ran."""
        if not self.due or self._is_in_hook:
            return False
        self._run(self.due, errors)
        return True

    def _run(self, calls: deque[HookCall], errors: DeferredErrors) -> None:
        was_in_hook, self._is_in_hook = self._is_in_hook, True
        try:
            _call_all(calls, errors)
        finally:
            self._is_in_hook = was_in_hook
