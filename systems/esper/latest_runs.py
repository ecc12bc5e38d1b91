"""Which run each `Action` had at a snapshot, at no cost for those that never start another."""

from collections.abc import Iterable, Mapping
from typing import Any

from shoal.components.action import Action
from shoal.components.order import Order
from shoal.ecs import World, embedding


class _SavedOrders(dict[int, Order]):
    """Orders by row. In a pickle each becomes its run's key, so that the world does not go along."""

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ({row: embedding.run_key(order.run()) for row, order in self.items()},)


class LatestRuns:
    """The latest orders of the actions that have started one since a world's first snapshot.

    Such an action also keeps the order that it had before, which is what every snapshot without an entry for it saw.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._orders: dict[int, Order] = {}
        self._has_snapshots = False

    def note(self, action: Action, order: Order) -> None:
        """A bound action is about to take a new order as its latest."""
        if self._has_snapshots:
            if action._original is None or action._original[0] != action._row:
                action._original = action._row, action._latest
            self._orders[action._row] = order

    def forget(self, rows: Iterable[int]) -> None:
        """Some rows have lost their actions."""
        for row in rows if self._orders else ():
            self._orders.pop(row, None)

    def save(self) -> Mapping[int, Any]:
        """What `restore` takes."""
        self._has_snapshots = True
        return _SavedOrders(self._orders)

    def restore(self, saved: Mapping[int, Any]) -> list[int]:
        """Be as at a `save`. Gives the rows whose actions must `recall`."""
        before = self._orders
        self._orders = {row: self._order(row, entry, before.get(row)) for row, entry in saved.items()}
        return [row for row in before.keys() | saved.keys() if before.get(row) is not self._orders.get(row)]

    def _order(self, row: int, entry: Any, current: Order | None) -> Order:
        if isinstance(entry, Order):
            return entry
        if current is not None and embedding.run_key(current.run()) == entry:
            return current
        run = embedding.run_from_key(self._world.group([row]), entry)
        return Order(embedding.motion_from_key(self._world, entry)).start(run, row)

    def recall(self, action: Action) -> None:
        """Give a bound action the order that is its latest here."""
        if action._row in self._orders:
            action._latest = self._orders[action._row]
        elif action._original is not None and action._original[0] == action._row:
            action._latest = action._original[1]
