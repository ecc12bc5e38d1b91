"""The living prefab instances of one esper world, and their hooks."""

from collections import deque
from collections.abc import Callable
from typing import Any

from shoal.components.prefab import Prefab, hooks
from shoal.systems.esper_world import EsperWorld

HookCall = tuple[Callable[[Any], object], Prefab]


class Tether:
    """A component that only esper holds, so that it dies with its entity whatever the game keeps."""

    __slots__ = ("_entity", "_population", "instance")

    def __init__(self, population: "Population", instance: Prefab) -> None:
        self._population, self._entity, self.instance = population, instance.entity, instance

    def __del__(self) -> None:
        try:
            self._population.suspects.append(self._entity)
        except AttributeError:  # its making was interrupted
            return

    def __repr__(self) -> str:
        return f"<Tether of {type(self.instance).__name__} {self._entity}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return object, ()


def _calls(name: str, instances: list[Prefab], order: int) -> deque[HookCall]:
    chains = {kind: hooks(kind, name)[::order] for kind in set(map(type, instances))}
    return deque([(hook, instance) for instance in instances for hook in chains[type(instance)]])


class Population:
    """Runs each hook once, however an entity dies. One that raises does not hold up the others."""

    def __init__(self) -> None:
        self.instances: dict[int, Prefab] = {}
        self.suspects: list[int] = []
        """Entities that may have died."""
        self._dead: list[Prefab] = []
        self._farewells: deque[HookCall] = deque()
        """The `on_remove` hooks still to run, which outlast an interruption."""
        self._held = False

    def _run(self, calls: deque[HookCall], errors: list[Exception]) -> None:
        """Run hooks. `on_remove` hooks wait meanwhile, so that they never run inside another hook."""
        was_held, self._held = self._held, True
        try:
            while calls:
                hook, instance = calls[0]
                del calls[0]  # Ctrl-C could come between `popleft` and the hook
                try:
                    hook(instance)
                except Exception as error:
                    errors.append(error)
        finally:
            self._held = was_held

    def welcome(self, instances: list[Prefab], hook: str, errors: list[Exception]) -> None:
        """Count new instances among the living and run a hook on them."""
        for instance in instances:
            self.instances[instance.entity], instance.alive = instance, True
        self._run(_calls(hook, instances, 1), errors)

    def is_due(self) -> bool:
        """Whether `bury` has something to do."""
        return bool(self.suspects or ((self._dead or self._farewells) and not self._held))

    def bury(self, home: EsperWorld, errors: list[Exception]) -> None:
        """Run `on_remove` for the suspects that are dead, and for those that their hooks kill."""
        deleted = bool(self.suspects) and home.is_deleted()
        while self.is_due():
            suspects, self.suspects = self.suspects, []
            for entity in sorted(self.instances.keys() & suspects):
                instance, tether = self.instances[entity], home.entities.get(entity, {}).get(Tether)
                if deleted or entity in home.doomed or tether is None or tether.instance is not instance:
                    del self.instances[entity]
                    instance.alive = False
                    self._dead.append(instance)
            if (self._dead or self._farewells) and not self._held:
                self._farewells, self._dead = self._farewells + _calls("on_remove", self._dead, -1), []
                with home.entered():
                    self._run(self._farewells, errors)
