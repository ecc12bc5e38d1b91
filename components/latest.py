"""Which run each `Action` had at a snapshot, at no cost for those that never start another."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from shoal.ecs.run import Run
from shoal.motions.motion import Motion

if TYPE_CHECKING:
    from shoal.components.action import Action

Latest = tuple[Motion | None, Run | None]
Saved = tuple["LatestRuns", dict[int, Latest]]


class LatestRuns:
    """The latest runs of the actions that have started one since a world's first snapshot.

    Such an action keeps the one that it had before, which is what every snapshot without an entry for it saw.
    """

    def __init__(self) -> None:
        self.by_row: dict[int, Latest] = {}
        self._is_needed = False

    def note(self, action: "Action", motion: Motion, run: Run) -> None:
        """An action with a row is about to take a new run as its latest."""
        if self._is_needed:
            if action._first is None or action._first[0] != action._id:
                action._first = action._id, (action.motion, action.run)
            self.by_row[action._id] = motion, run

    def forget(self, rows: Iterable[int]) -> None:
        """Some rows have lost their actions."""
        for row in rows if self.by_row else ():
            self.by_row.pop(row, None)

    def save(self) -> Saved:
        """What `go_back` takes."""
        self._is_needed = True
        return self, self.by_row.copy()

    def go_back(self, saved: Saved | None) -> set[int]:
        """Be as at a `save`, if that was of these. Gives the rows whose actions must `recall`."""
        if saved is None or saved[0] is not self:
            return set()
        changed, self.by_row = self.by_row.items() ^ saved[1].items(), saved[1].copy()
        return {row for row, _ in changed}

    def recall(self, action: "Action") -> None:
        """Give an action back the run that is its latest here."""
        first = action._first[1] if action._first and action._first[0] == action._id else None
        if latest := self.by_row.get(action._id, first):
            action._started(*latest, 0)
