"""Python's part of a step or a command: callbacks, listeners and errors."""

import weakref
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import watches
from shoal.ecs.interrupts import protected, to_completion
from shoal.ecs.passes import Passes, in_order, records_in
from shoal.ecs.storage import Ids
from shoal.kernels import step
from shoal.kernels.commands import control, reading, starting, watching
from shoal.kernels.events.records import OVERFIRED, RUNAWAY, Ending, Fault, Sighting
from shoal.kernels.jit import containers
from shoal.kernels.limits import LARGEST, MOST_ENTITIES, MOST_PASSES
from shoal.kernels.reactive.records import MOST_BIRTHS, MOST_TICKS
from shoal.kernels.storage.records import FREE_CLOCK, HIDDEN
from shoal.kernels.timeline.records import NO_FUNCTION

if TYPE_CHECKING:
    from shoal.ecs.objects.proxies import Proxies
    from shoal.ecs.world import World

MAX_RESTARTS = 1_000
"""How many times callbacks may start one another at one instant."""
MAX_CALLS = 1_000_000
"""The most callbacks for one entity in one step."""

_TOO_FAR = f"a motion went past {LARGEST:g}, so it was stopped"
_RUNAWAY = (
    f"a loop needed over {MOST_PASSES:,} passes played one by one (an Emit counts as four), "
    "so its entity was stopped; take shorter steps or give the loop a longer duration"
)
_OVERFIRED = (
    f"a Fire would have added over {MOST_BIRTHS:,} entities in one step, or taken the world past {MOST_ENTITIES:,}, "
    "so its run was stopped; fire fewer, have them Remove() themselves, or take shorter steps"
)
_TOO_MANY_TICKS = (
    f"dt is over {MOST_TICKS:,} ticks long while something reacts, so it was not played; take shorter steps"
)

Deliver = Callable[[Any, int], object]
"""Runs a Call's function for the entity with an id."""


def first_of(errors: Sequence[BaseException]) -> BaseException:
    """The first of some errors, with a note that counts the rest."""
    if len(errors) > 1:
        errors[0].add_note(f"{len(errors) - 1} more went wrong, the last being {errors[-1]!r}")
    return errors[0]


class Events:
    """Runs a world's callbacks, and acts on what its kernels have logged."""

    def __init__(self, world: "World") -> None:
        self._world, self._storage, self._helpers = weakref.ref(world), world._storage, world._helpers
        self.listeners: list[Callable[[Passes], object]] = []
        self.tick_listeners: list[Callable[[float], object]] = []
        self.proxies: Proxies | None = None
        """They are made on first use."""
        self.stepping = False
        self.overlay: dict[tuple[int, int], float] = {}
        """Values written to waiting entities, by id and column, which they take at the step's end."""
        self.removals: list[NDArray[Any]] = []
        """The `Sighting`s that listeners have yet to hear of.

        The list grows until they are told, and is then replaced.
        """
        self._ended: dict[int, list[int]] = {}
        """By serial number, the batches whose watches are to be looked at, with the entities whose runs have ended."""
        self._deferred: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self._errors: list[BaseException] = []
        self._restarts: dict[int, tuple[int, float]] = {}
        """For each batch that a callback has started: how many callbacks led to that at one instant, and the instant.
        """
        self._depth = self._urgency = 0

    def read_log(self) -> None:
        """Take what the kernels have logged for Python. It can be done twice."""
        storage, log = self._storage, self._storage.state.log
        if log.faults.count:
            errors = [self._fault(*fault) for fault in dict.fromkeys(records_in(log.faults, Fault).tolist())]
            self._errors, log.faults.count = self._errors + errors, 0
        if log.removed.count:
            seen = records_in(log.removed, Sighting)
            if self.proxies and (is_hidden := seen["flags"] & HIDDEN != 0).any():
                self.proxies.note_removed(seen[is_hidden])
                seen = seen[~is_hidden]
            removed = [seen] if len(seen) else []
            self.removals += removed
            log.removed.count = 0
        if log.ended.count:
            for serial, entity in records_in(log.ended, Ending).tolist():
                self._ended.setdefault(serial, []).append(entity)
            log.ended.count = 0
        if log.released.count:
            storage.batches.close(memoryview(containers.contents(log.released, 4)).cast("i"))
            log.released.count = 0

    def _fault(self, batch: int, pc: int) -> Exception:
        if pc == RUNAWAY:
            return RuntimeError(_RUNAWAY)
        if pc == OVERFIRED:
            return ValueError(_OVERFIRED)
        path = self._storage.program(self._storage.batches.motions[batch]).sources.get(pc)
        return path._failure() if path else ValueError(_TOO_FAR)

    def after_command(self, has_news: object) -> None:
        """Act on what a command has logged. Inside a step, listeners and errors wait for its end."""
        if has_news:
            to_completion(self.read_log)
            if not self.stepping:
                self._conclude()

    def waiting(self, ids: Ids) -> NDArray[np.bool_] | None:
        """In a callback: which entities cannot be brought to the step's end yet. None if there are none."""
        waiting = np.empty(len(ids), bool)
        return waiting if reading.find_waiting(self._storage.cursor, ids, len(ids), waiting) else None

    def command(self, kernel: Callable[..., Any], *arguments: Any) -> None:
        """Call a kernel whose last argument is ids. Any that are `waiting` are left to the step's end."""
        waiting = self.waiting(arguments[-1]) if self.stepping else None
        if waiting is not None:
            *others, ids = arguments
            self._deferred.append((kernel, (*others, ids * waiting)))
            arguments = (*others, ids * ~waiting)
        self.after_command(self._storage.call(kernel, *arguments))

    def control(self, ids: Ids, op: int, serial: int, name: int, values: Any, stride: int, before: int = 0) -> None:
        """`control.control` the runs from `before` some batch, or else all that have been started so far."""
        halts_driver = op in (control.HALT, control.SET_SPEED) and self._storage.state.ticks.ever
        if halts_driver or (op == control.HALT and serial == name == control.ANY):
            self._storage.word(FREE_CLOCK)
        before = before or self._storage.batches.serial + 1
        self.command(control.control, op, serial, name, before, values, stride, len(ids), ids)

    def watch(self, slot: int, serial: int, ids: Ids, function: Callable[[], object] | None) -> None:
        """Call a function once some entities' runs from a batch have all ended."""
        watches.add(self._storage, slot, serial, ids, function)
        self._ended.setdefault(serial, [])
        self.after_command(True)

    def _call_watches(self) -> bool:
        """Call the functions whose runs have ended, and give whether any batch was looked at.

        One that some members have yet to start is left to the step's end.
        """
        batches = self._storage.batches
        unstarted = {batches.serial_in(given[0]) for kernel, given in self._deferred if kernel is starting.start}
        serials = [serial for serial in self._ended if serial not in unstarted]
        for serial in serials:
            for watch in watches.due(self._storage, serial, self._ended.pop(serial, ())):
                if watch.function is None:
                    self.attempt(cast("Proxies", self.proxies).expire, watch.ids)
                else:
                    self._storage.call(watching.focus_on, watch.ids, len(watch.ids))
                    self._call_back(watch.function, watch.ids)
        return bool(serials)

    def _call_back(self, function: Callable[..., object], ids: Ids, *arguments: Any) -> None:
        """`attempt` a function on behalf of some entities. An object that one drives is brought up to date."""
        is_proxy = len(ids) == 1 and ids[0] in self._storage.proxies
        if self.proxies:
            self.attempt(self.proxies.leave)
            if is_proxy:
                self.attempt(self.proxies.push, ids)
        self._call_game(ids, function, *arguments)
        if self.proxies and is_proxy:
            self.attempt(self.proxies.pull, ids)

    def _call_game(self, members: Ids, function: Callable[..., object], *arguments: Any) -> None:
        """`attempt` a function that is no entity's `Call`. In a step, that goes through the world's host."""
        if (host := cast("World", self._world()).host) is not None and self.stepping:
            function, arguments = host.call, (members, function, *arguments)
        elif host is not None:  # a stop has ended their run
            self.attempt(host.pull, members)
            self.attempt(host.push, members)
        self.attempt(function, *arguments)

    def note_start(self, batch: int) -> None:
        """A callback has started or rewound a batch, whose first Calls continue this instant's chain."""
        self._urgency = self._depth + 1
        self._restarts[batch] = self._urgency, self._storage.state.timeline.call.moment

    def _run_callbacks(self, deliver: Deliver) -> int:
        """Run callbacks for as long as the step stops for them, and give the reason for its next stop."""
        storage, call, counts = self._storage, self._storage.state.timeline.call, defaultdict[int, int](int)
        status = step.AT_PAUSE
        restarts = defaultdict[tuple[int, float], int](int)  # a chain that branches grows wide before it grows deep
        most_restarts, most_calls = MAX_RESTARTS, MAX_CALLS
        storage.need_sandbox()
        while entity := call.entity:
            if call.function == NO_FUNCTION:
                self._depth = self._urgency = 0
                self._end_call()
                continue
            depth, moment = self._restarts.get(call.batch, (0, 0.0))
            is_restarted = depth and abs(moment - call.moment) <= 1e-6
            self._depth, self._urgency = max(depth, restarts[entity, moment]) if is_restarted else 0, 0
            counts[entity] += 1
            if self._depth <= most_restarts and counts[entity] <= most_calls:
                function = storage.program(storage.batches.motions[call.batch]).calls[call.function]
                if entity in storage.proxies:  # which has no id of the host's
                    ids = np.array([entity])
                    self._call_back(function, ids, cast("Proxies", self.proxies).group(ids))
                else:
                    self.attempt(deliver, function, entity)
                if is_restarted and self._urgency:
                    restarts[entity, moment] += 1
            else:
                self._stop_endless_calls(most_calls == MAX_CALLS)
                most_restarts, most_calls = 8, 1000  # the others are likely to be as endless
            status = self._end_call()
        return status

    def _end_call(self) -> int:
        """Call what waits for the runs that have ended at this moment, and go on to the next callback."""
        storage = self._storage
        if storage.watches:
            self.read_log()
            while self._ended and self._call_watches():
                pass
        with storage.lock:  # which is closed if the callback has broken the world
            return storage.call(step.next_call, self._urgency)

    def attempt(self, function: Callable[..., object], *arguments: Any) -> None:
        """Run the game's code. What it raises, short of Ctrl-C, is kept for the step's end."""
        try:
            function(*arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self._errors.append(error)

    def _stop_endless_calls(self, is_first: bool) -> None:
        call, batches = self._storage.state.timeline.call, self._storage.batches
        self.control(np.array([call.entity]), control.STOP, batches.serial_in(call.batch), control.ANY, bytes(8), 0)
        if is_first:
            self._errors.append(
                RuntimeError(
                    f"callbacks restarted one another over {MAX_RESTARTS:,} times at one instant; add a Wait"
                    if self._depth > MAX_RESTARTS
                    else f"one entity had over {MAX_CALLS:,} callbacks in one step; take shorter steps"
                )
            )

    def _catch_up(self) -> None:
        """Carry out the commands that have waited for the world to reach this time, and read the log."""
        while self._deferred:
            kernel, arguments = self._deferred.pop(0)
            self._storage.call(kernel, *arguments)
        self.overlay = {}
        self.read_log()
        if self.proxies:
            self.attempt(self.proxies.sync)

    def _at_tick(self) -> None:
        """Listeners hear of removals now, since the rows are about to be used again."""
        self._catch_up()
        self._tell_listeners()
        for listener in list(self.tick_listeners):
            self._call_game(np.empty(0, np.int64), listener, self._storage.state.ticks.length)
        if self.proxies and self.tick_listeners:
            self.attempt(self.proxies.pull)
        if (host := cast("World", self._world()).host) is not None:
            self.attempt(host.ticked)
        self._tell_listeners()

    def finish_step(self, deliver: Deliver, status: int) -> None:
        """Do all that is left of a step, once its kernel has returned for some reason."""
        storage = self._storage
        while status not in (step.DONE, step.HAS_NEWS, step.TOO_MANY_TICKS):
            if status == step.AT_CALL:
                status = self._run_callbacks(deliver)
            if status == step.NEEDS_ROOM:
                storage.make_room(storage.state.ticks.rows_wanted)
            elif status == step.AT_TICK:
                self._at_tick()
            self._helpers.offer(storage.state.load)
            with storage.lock:
                status = storage.call(step.proceed)
        if status == step.TOO_MANY_TICKS:
            self._errors.append(ValueError(_TOO_MANY_TICKS))
        self._catch_up()
        self._end_step()
        self._conclude()

    def recover(self, deliver: Deliver, error: BaseException) -> None:
        """After Ctrl-C, finish the step less the callback that was cut short.

        After a second, give up on the callbacks.
        """
        storage = self._storage

        def go_on() -> None:
            self._errors.insert(0, error)
            status = step.AT_PAUSE if storage.state.phase else step.DONE
            self.finish_step(deliver, storage.call(step.next_call, 0) if storage.state.timeline.call.entity else status)

        def give_up(_: BaseException) -> None:
            self._end_step()
            if storage.state.phase and not storage.is_broken:
                storage.call(step.abandon_step)

        if storage.is_broken:
            self._end_step()
        elif self.stepping:
            protected(go_on, give_up)

    def _end_step(self) -> None:
        self._deferred, self._restarts, self.overlay, self.stepping = [], {}, {}, False

    def _tell_listeners(self) -> None:
        if self.removals and not self.listeners:
            self.removals = []
        elif self.removals:
            seen = np.concatenate(self.removals) if len(self.removals) > 1 else self.removals[0]  # joining is slow
            removed, self.removals = in_order(cast("World", self._world()), seen), []
            for listener in list(self.listeners):
                self.attempt(listener, removed)
        if self.proxies:
            self.attempt(self.proxies.leave)
        if self._ended and not ((host := cast("World", self._world()).host) is not None and host.is_busy()):
            self._call_watches()

    def _conclude(self) -> None:
        """Tell listeners of removals, then raise what has gone wrong."""
        self._tell_listeners()
        errors, self._errors = self._errors, []
        if errors:
            raise first_of(sorted(errors, key=lambda error: isinstance(error, Exception)))  # an exit comes first
