"""Taking an esper world back to a snapshot, together with its `World`."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from shoal.components import Action, Prefab, listing
from shoal.components.memento import Memento
from shoal.systems.esper.sync import EsperSync
from shoal.systems.esper.tables import NO_COMPONENTS

_MOST_ROUNDS = 8
"""How often the instances that `on_remove` hooks spawn have their own hooks run, as hooks may do that for ever."""


class SystemSnapshot:
    """A world's snapshot, with esper's entities and the state of their components; see `MotionSystem.snapshot`."""

    def __init__(self, sync: EsperSync) -> None:
        """The sync's esper world must be current, as for the other methods."""
        assert sync.tables is not None
        self.world, self.entity_map = sync.world.snapshot(), sync.map
        self._database, self._rows = sync.tables.copy(), dict(sync.map.rows)
        self._departed = dict(sync.map.departed())
        tables = self._database.entities
        self._memento = Memento([component for table in tables.values() for component in table.values()])
        actions = [table[Action] for table in tables.values() if Action in table]
        self._orders = {action: (action._latest, action._pending) for action in actions}
        self._waiting = {order: order.state() for action in actions for order in action._pending}
        self.instances = {entity: tables[entity][Prefab] for entity in sync.population.members}

    def __getstate__(self) -> NoReturn:
        raise TypeError("a MotionSystem's snapshot refers to the game's own objects; to keep a game, use its save()")

    def put_back(self, sync: EsperSync, old_arrays: Mapping[Any, Any]) -> None:
        """Follow the world, which had these arrays, back to the snapshot. It can be done twice."""
        unlist_sprites(sync, is_spared=self._memento.__contains__)
        self._memento.restore()
        sync.replace_entities(self._database, self._rows, old_arrays, list(self.instances.values()))
        sync.map.departed().update(self._departed)
        for action, orders in self._orders.items():
            action._latest, action._pending = orders
        for order, state in self._waiting.items():
            order.put_back(state)


def dismiss_instances(sync: EsperSync, spared: Mapping[int, Prefab]) -> None:
    """Run `on_remove` for the instances that are about to go. It comes first, so that what it does is undone too."""
    for _ in range(_MOST_ROUNDS):
        members = sync.population.members
        if not (leaving := [entity for entity in members if members[entity][0]() is not spared.get(entity)]):
            return
        sync.population.update(dict.fromkeys(leaving, NO_COMPONENTS))
        sync.catch_up()


def unlist_sprites(sync: EsperSync, is_spared: Callable[[object], bool]) -> None:
    """Take out of their lists the sprites that are components, or are driven."""
    assert sync.tables is not None
    if classes := listing.sprite_classes():
        driven = (item for driven in sync.driven for item in driven.mirror.objects)
        for item in *sync.tables.components(classes), *driven:
            if not is_spared(item) and isinstance(item, classes):
                listing.set_lists(item, ())
