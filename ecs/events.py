"""What kernels report and Python acts on: callbacks, emissions, removals and faults."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.storage import BATCH_WORDS, SERIAL, Ids, Storage
from shoal.kernels import commands, frame, layout
from shoal.kernels.interpreter import MOST_PASSES
from shoal.kernels.jit.compiler import compiled_of
from shoal.motions.instants import tag_number
from shoal.motions.values.checks import Floats

MAX_RESTARTS = 1_000
"""How many times callbacks may start one another at one instant."""
MAX_CALLS = 1_000_000
"""The most callbacks for one entity in one step."""

_TOO_FAR = f"a motion went past {layout.LARGEST:g}, so it was stopped"
_RUNAWAY = (
    f"a loop needed over {MOST_PASSES:,} passes played one by one (an Emit counts as four), "
    "so its entity was stopped; take shorter steps or give the loop a longer duration"
)
_EVENT = np.dtype(layout.Event.layout.ctype)
_SORTS = layout.RELEASED + 1
_NO_EVENTS = bytes(8 * _SORTS)
_focus, _resume = compiled_of(commands.focus), compiled_of(commands.resume)
_take_events = compiled_of(frame.take_events)
Command = Callable[[Ids], int | None]
"""Acts on the living among some ids, and gives the number of events waiting."""


def first_of(errors: Sequence[BaseException]) -> BaseException:
    """The first of some errors, with a note that counts the rest."""
    if len(errors) > 1:
        errors[0].add_note(f"{len(errors) - 1} more went wrong, the last being {errors[-1]!r}")
    return errors[0]


@dataclass(frozen=True)
class Passes:
    """Entities, each with where it was at some moment and the world's time then."""

    ids: Ids
    x: Floats
    y: Floats
    time: Floats
    _rows: Ids = field(repr=False)

    def __len__(self) -> int:
        return len(self.ids)


class Events:
    """Hears a world's events, and plays its callbacks in order of time."""

    __slots__ = ("__dict__", "__weakref__", "stepping")  # see `gates`

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self.listeners: list[Callable[[Passes], object]] = []
        self.emissions: list[NDArray[Any]] = []
        self.stepping = False
        self.born: list[Ids] | None = None
        """While a callback runs: the entities that go on from its moment."""
        self.overlay: dict[tuple[int, int], float] = {}
        """Values written to waiting entities, by id and column, which they take at the step's end."""
        self._calls: list[tuple[float, int, int, float, int, Any]] = []
        self._deferred: list[tuple[Command, Ids]] = []
        self._removals: list[NDArray[Any]] = []
        self._errors: list[BaseException] = []
        self._restarts: dict[int, tuple[int, float]] = {}
        self._depth = 0
        self._restarted = False

    def _passes(self, parts: list[NDArray[Any]]) -> Passes:
        events = np.concatenate(parts) if len(parts) > 1 else parts[0] if parts else np.empty(0, _EVENT)
        events = events[np.lexsort((events["entity"], -events["ago"].round(9)))]
        now = self._storage.clock_record(layout.WORLD_CLOCK).now
        return Passes(
            events["entity"].copy(), events["x"].copy(), events["y"].copy(), now - events["ago"], events["row"]
        )

    def emitted(self, tag: Hashable) -> Passes:
        """The last step's passes through `Emit(tag)`."""
        number = tag_number(tag)
        return self._passes([events[events["key"] == number] for events in self.emissions])

    def _hear(self, count: int) -> None:
        raw, ends, noted = bytearray(count * _EVENT.itemsize), array("q", _NO_EVENTS), [False] * _SORTS
        try:
            _take_events.call(self._storage.cursor, raw, ends)
            self._note(raw, ends, noted)
        except BaseException:  # Ctrl-C, and the kernels have forgotten these events
            self._note(raw, ends, noted)
            raise

    def _note(self, raw: bytearray, ends: Sequence[int], noted: list[bool]) -> None:
        """Act on each sort of event that is not yet `noted`. Each takes effect in one call, or can be done twice."""
        storage = self._storage
        for what, (first, last) in enumerate(pairwise([0, *ends])):
            if first == last or noted[what] or (what == layout.REMOVED and not self.listeners):
                continue
            these = np.frombuffer(raw, _EVENT, last - first, first * _EVENT.itemsize)
            if what == layout.RELEASED:
                for batch in sorted(these["batch"].tolist()):
                    if storage.started[batch] is not None:
                        storage.started[batch] = None
                        storage.free_batches.append(batch)
            elif what == layout.CALLED:
                calls = []
                for _, batch, entity, _, index, ago, _, _ in these.tolist():
                    depth, moment = self._restarts.get(batch, (0, 0.0))
                    depth *= abs(moment - ago) <= 1e-6
                    function = storage.program(storage.started[batch]).calls[index]
                    calls.append((-round(ago, 9), -depth, entity, ago, batch, function))
                pushes = map(heapq.heappush, repeat(self._calls), calls)
                noted[what] = True
                any(pushes)
            elif what == layout.EMITTED or what == layout.REMOVED:
                noted[what] = True
                (self.emissions if what == layout.EMITTED else self._removals).append(these)
            else:
                errors = self._faults(these) if what == layout.NOT_FINITE else [RuntimeError(_RUNAWAY)]
                noted[what] = True
                self._errors += errors

    def _faults(self, events: NDArray[Any]) -> list[Exception]:
        storage, places = self._storage, set(events[["batch", "key"]].tolist())
        failed = {storage.program(storage.started[batch]).sources.get(pc) for batch, pc in places}
        return [path._failure() if path else ValueError(_TOO_FAR) for path in failed]

    def after_command(self, count: int | None) -> None:
        """Hear what a command reported. Inside a step, listeners and errors wait for its end."""
        if count:
            self._hear(count)
            if not self.stepping:
                self._conclude()

    def command(self, ids: Ids, act: Command) -> None:
        """Act on some entities. Those whose own callbacks are still to come are acted on after them."""
        if self._calls or (self.stepping and self._storage.state.blocks.count):
            waiting = self.waiting(ids)
            if waiting.any():
                self._deferred.append((act, ids * waiting))
                ids = ids * ~waiting
        self.after_command(act(ids))

    def waiting(self, ids: Ids) -> NDArray[np.bool_]:
        """Which entities stand at a callback, their own or a leader's, that has not been run yet."""
        phases = self._storage.arrays["phases"][self._storage.rows(ids)]  # NO_ROW finds the spare row's
        return np.asarray(phases == layout.WAITING)

    def note_start(self, batch: int) -> None:
        """A callback has started or rewound a batch, whose first Calls continue this instant's chain."""
        self._restarts[batch] = self._depth + 1, self._storage.state.focus
        self._restarted = True

    def _run_callbacks(self, deliver: Callable[[Any, int], object]) -> None:
        storage, counts = self._storage, defaultdict[int, int](int)
        restarts = defaultdict[tuple[int, float], int](int)  # a chain that branches grows wide before it grows deep
        most_restarts, most_calls = MAX_RESTARTS, MAX_CALLS
        while self._calls:
            moment, depth, entity, ago, batch, function = heapq.heappop(self._calls)
            self.born, self._restarted = [np.array([entity])], False
            self._depth = max(-depth, restarts[entity, moment]) if depth else 0
            counts[entity] += 1
            try:
                if not _focus.call(storage.cursor, entity, ago):
                    continue
                if self._depth <= most_restarts and counts[entity] <= most_calls:
                    deliver(function, entity)
                    if depth and self._restarted:
                        restarts[entity, moment] += 1
                    continue
                serial = storage.batches[batch * BATCH_WORDS + SERIAL]
                commands.control(storage.cursor, commands.STOP, serial, self.born[0], 1, np.zeros(1), 0)
                if most_calls == MAX_CALLS:
                    most_restarts, most_calls = 8, 1000  # the others are likely to be as endless
                    raise RuntimeError(
                        f"callbacks restarted one another over {MAX_RESTARTS:,} times at one instant; add a Wait"
                        if self._depth > MAX_RESTARTS
                        else f"one entity had over {MAX_CALLS:,} callbacks in one step; take shorter steps"
                    )
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                self._errors.append(error)
            finally:
                ids, self.born = np.concatenate(self.born) if len(self.born) > 1 else self.born[0], None
                self.after_command(_resume.call(storage.cursor, ids, len(ids)))

    def finish_step(self, deliver: Callable[[Any, int], object], interruption: BaseException | None = None) -> None:
        """Do Python's part of a step. After one Ctrl-C it still finishes; after a second it gives up."""
        if interruption is not None:
            self._errors.insert(0, interruption)
        try:
            for last_try in (False, True):
                try:
                    self.after_command(self._storage.state.log.events.count)
                    self._run_callbacks(deliver)
                    while self._deferred:
                        act, ids = self._deferred.pop(0)
                        self.after_command(act(ids))
                    break
                except BaseException as error:
                    self._errors.insert(0, error)
                    if last_try:
                        break
                    self._wake_the_forgotten()
        finally:
            if self._calls or self._errors:  # it may have given up
                self._storage.arrays["phases"][:] = layout.SETTLED
            for pending in (self._calls, self._deferred, self._restarts, self.overlay):
                pending.clear()
            self.stepping, self.born = False, None
        self._conclude()

    def _wake_the_forgotten(self) -> None:
        """Resume entities whose callback an interruption took off the queue."""
        self.born = None
        self.after_command(self._storage.state.log.events.count)
        arrays = self._storage.arrays
        ids = np.setdiff1d(arrays["ids"][arrays["phases"] != layout.SETTLED], [call[2] for call in self._calls])
        commands.resume(self._storage.cursor, ids, len(ids))

    def _conclude(self) -> None:
        """Tell listeners of removals, then raise what has gone wrong."""
        errors, self._errors = self._errors, []
        if self._removals:
            removed, self._removals = self._passes(self._removals), []
            for listener in list(self.listeners):
                try:
                    listener(removed)
                except BaseException as error:
                    errors.append(error)
        if errors:
            raise first_of(sorted(errors, key=lambda error: isinstance(error, Exception)))  # an exit comes first
