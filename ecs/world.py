"""`World`: entities, their columns and their running motions."""

import keyword
import secrets
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shoal.ecs import columns, gates, order, passes, queries
from shoal.ecs.clock import Clock
from shoal.ecs.events import Events
from shoal.ecs.group import Group
from shoal.ecs.host import Host, OwnListener
from shoal.ecs.objects.proxies import Proxies
from shoal.ecs.passes import Passes
from shoal.ecs.run import Run
from shoal.ecs.saves.container import File
from shoal.ecs.saves.values import Names
from shoal.ecs.saves.worlds import Loading, Saving
from shoal.ecs.snapshot import Snapshot
from shoal.ecs.specs import BUILT_IN, MAX_ADDED_COLUMNS, added_column
from shoal.ecs.storage import Ids, Storage
from shoal.ecs.threads import Helpers
from shoal.kernels import step
from shoal.kernels.commands import entities, listing
from shoal.kernels.commands.refresh import refresh
from shoal.kernels.jit.collector import without_collections
from shoal.kernels.jit.compiler import compiled_of
from shoal.kernels.storage.records import CHUNK, FREE_CLOCK, OWN_CLOCK, ROW_BITS, ROW_MASK, VELOCITY
from shoal.motions import Ease, EaseName, MoveBy
from shoal.motions.instants import tag_number
from shoal.motions.values import checks
from shoal.motions.values.checks import LONGEST, ColumnLike, NumberLike, RectangleLike
from shoal.motions.values.columns import COMPOUND
from shoal.motions.values.spelling import quoted

_step = compiled_of(step.step)


class World:
    """Holds entities and moves them through time.

    `threads` caps the cores that a large step, start or removal uses; the default is all that the process may run on.
    Results do not depend on it. `tangents="finite"` finds every heading by finite differences. Reactive motions
    decide every `tick` seconds.
    """

    def __init__(
        self, threads: int | None = None, tangents: Literal["exact", "finite"] = "exact", tick: float = 1 / 60
    ) -> None:
        if not isinstance(tangents, str) or tangents not in ("exact", "finite"):
            raise ValueError(f"tangents must be 'exact' or 'finite', not {quoted(tangents)}")
        self._threads = None if threads is None else checks.integer("threads", threads, 1)
        self._set_up(tangents == "finite", checks.scalar("tick", tick, 1e-5, LONGEST))

    def _set_up(self, finite: bool, tick: float) -> None:
        self._storage = Storage.empty(finite, tick)
        self._helpers = Helpers(self._storage.workers, self._threads)
        self._events = Events(self)
        self._origin = secrets.randbits(63)
        self._versions: dict[int, int] = {}
        self.dispatch: Callable[[Callable[[Any], object], int], object] | None = None
        """If set, a `Call` runs `dispatch(fn, id)` in place of `fn(group of one)`."""
        self.host: Host | None = None

    def __len__(self) -> int:
        state = self._storage.state
        if self._events.stepping or state.rows.hidden.count:
            with self._storage.lock:
                self._refresh()  # which lets go of those that will be gone by the step's end
        return int(state.rows.top - state.rows.free_count - state.log.vacated.count - state.rows.hidden.count)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<World of {len(self)} at {self.time:g} s>"

    @property
    def time(self) -> float:
        """Seconds stepped so far."""
        with self._storage.lock:
            return float(self._storage.state.time)

    @property
    def tick(self) -> float:
        """Seconds from one tick to the next."""
        return float(self._storage.state.ticks.length)

    def spawn(
        self,
        n: int = 1,
        *,
        x: NumberLike = 0.0,
        y: NumberLike = 0.0,
        tags: str | Iterable[str] = (),
        clock: str | None = None,
        **values: ColumnLike,
    ) -> Group:
        """Add n entities. Each further keyword sets a column, to one value or to one for each entity.

        `tags` is a name or several, for `tagged`. `clock` names the `World.clock` of their free motion, which is also
        the default for their `do`.
        """
        storage, count = self._storage, checks.integer("n", n, 0)
        xs, ys = checks.each("x", x, count), checks.each("y", y, count)
        if "position" in values and (np.any(xs) or np.any(ys)):
            raise ValueError("give position, or x and y, but not both")
        with storage.lock:
            writes = columns.check_all(storage, values, count) if values else None
            if count > storage.capacity:
                storage.make_room(count)
            numbers = () if type(tags) is tuple and not tags else storage.tag_numbers(checks.names("tags", tags))
            own_clock = None if clock is None else storage.clock(clock)
            ids = np.empty(count, np.int64)
            if not storage.call(entities.spawn, ids, count, *columns.strided(xs), *columns.strided(ys)):
                storage.make_room(count)
                storage.call(entities.spawn, ids, count, *columns.strided(xs), *columns.strided(ys))
            for number in numbers:
                listing.set_tag(storage.cursor, number, True, ids, count)
            if own_clock is not None:
                for word in (OWN_CLOCK, FREE_CLOCK):
                    storage.word(word)[ids & ROW_MASK] = own_clock
            if writes:
                columns.write(storage, self._events, ids, writes)
        return Group(self, ids)

    def step(self, dt: float) -> None:
        """Advance by dt seconds, running callbacks at their moments.

        If a callback raises, the step is finished first and then the exception is raised here.
        """
        if type(dt) is not float or not 0.0 <= dt <= LONGEST:
            dt = checks.scalar("dt", dt, 0, LONGEST)
        storage, events = self._storage, self._events
        with storage.lock:
            if events.stepping:
                raise RuntimeError("step was called inside a callback; a step cannot be nested")
            if storage.capacity > CHUNK:
                self._helpers.offer(storage.state.load)
            try:  # `interrupts.protected`, written out, as the call would add a twentieth to a small world's step
                events.stepping = True
                if storage.proxies:
                    events.attempt(self._proxies().pull)
                if (status := _step.call(storage.cursor, dt)) or storage.proxies:
                    events.finish_step(self.dispatch or self._call, status)
                events.stepping = False
            except BaseException as error:
                if events.stepping and not storage.state.timeline.call.entity:
                    storage.note_failure(error)
                events.recover(self.dispatch or self._call, error)
                raise

    def _call(self, function: Callable[[Any], object], entity: int) -> None:
        function(Group(self, np.array([entity])))

    def clock(self, name: str) -> Clock:
        """The clock with this name, made on first use."""
        with self._storage.lock:
            self._storage.clock(name)
        return Clock(self, name)

    def emitted(self, tag: Hashable) -> Passes:
        """One entry for each pass through `Emit(tag)` in the last step, in order of time."""
        with self._storage.lock:
            return passes.emitted(self, tag_number(tag))

    def on_removed(self, listener: Callable[[Passes], object]) -> None:
        """Have `listener` told, in bulk, of entities once they are removed, and where they were."""
        checks.function("listener", listener)
        self._storage.reports_removals = self._storage.store.reports_removals = True
        self._events.listeners.append(listener)

    def on_tick(self, fn: Callable[[float], object]) -> None:
        """Call `fn(seconds)` at every tick, with the tick's length, for a game's own rules.

        The world is then at the tick's time, and its reactive motions have decided.
        """
        checks.function("fn", fn)
        storage = self._storage
        with storage.plain_lock:
            storage.need_ticks()
            storage.reports_ticks = storage.store.reports_ticks = True
            self._events.tick_listeners.append(fn)

    def _proxies(self) -> Proxies:
        if self._events.proxies is None:
            self._events.proxies = Proxies(self)
        return self._events.proxies

    def tween(
        self,
        obj: object,
        d: float,
        ease: EaseName | Ease | Callable[[float], float] = "linear",
        *,
        clock: str | None = None,
        **targets: Any,
    ) -> Run:
        """Move attributes of any object from their present values to `targets`, in d seconds.

        Numbers, pairs, vectors and colours keep their types. It takes an attribute over from any older tween.
        """
        if not targets:
            raise ValueError("tween needs an attribute and its target, as in tween(obj, 1, x=100)")
        progress = MoveBy(checks.scalar("the duration d", d, 0), (1, 0)).eased(ease)
        with self._storage.lock:
            return self._proxies().tween(obj, progress, targets, clock)

    def bind(self, obj: object, *, clock: str | None = None, **fields: str | None) -> Group:
        """A group of one whose columns are kept equal to an object's attributes, both ways, until it is removed.

        Keywords pair columns with attributes: `bind(sprite, x="center_x", y="center_y", angle="angle")`. x and y are
        paired by default. Binding the same attributes again gives the same entity.
        """
        with self._storage.lock:
            return self._proxies().bind(obj, fields, clock)

    def after(self, t: float, fn: Callable[[], object], clock: str | None = None) -> Run:
        """Call `fn()` in t seconds, at its moment in the step. Stop the run to cancel it."""
        checks.function("fn", fn)
        with self._storage.lock:
            return self._proxies().after(checks.scalar("t", t, 0), fn, clock)

    def group(self, ids: ArrayLike) -> Group:
        """The group with these ids."""
        array = np.array(ids, ndmin=1)
        if array.ndim > 1 or (array.size and array.dtype.kind not in "iu") or checks.is_masked(ids):
            raise TypeError(f"ids must be a flat list of entity ids, not {quoted(ids)}")
        return Group(self, array.astype(np.int64, copy=False))

    def _born_since(self, serial: int) -> Group:
        """The living entities spawned since the state had this serial, for work that lost their group to Ctrl-C."""
        ids = self._ids()
        return Group(self, ids[ids >> ROW_BITS > serial])

    def _check_group(self, name: str, group: object) -> None:
        """Refuse anything but a group of this world."""
        if not isinstance(group, Group):
            raise TypeError(f"{name} must be a Group, not {quoted(group)}")
        if group.world is not self:
            raise ValueError(f"{name} belongs to another world")

    def _refresh(self) -> None:
        self._storage.call(refresh)

    def _ids(self) -> Ids:
        return self._storage.arrays["ids"][: self._storage.state.rows.top]

    @property
    def everyone(self) -> Group:
        """All living entities, in spawn order."""
        with self._storage.lock:
            self._refresh()
            return Group(self, order.everyone(self._storage))

    def tagged(self, name: str) -> Group:
        """The living entities that have a tag, in spawn order."""
        if not isinstance(name, str):
            raise TypeError(f"a tag must be a string, not {quoted(name)}; for several, join their groups with | or &")
        with self._storage.lock:
            self._refresh()
            return Group(self, order.tagged(self._storage, name))

    def within(self, x: NumberLike, y: NumberLike, r: NumberLike) -> Group:
        """The entities no further than r from a point, in spawn order."""
        return Group(self, queries.within(self._storage, None, x, y, r))

    def nearest(self, x: NumberLike, y: NumberLike, k: int = 1) -> Group:
        """The k entities nearest a point, nearest first; fewer if there are not that many."""
        return Group(self, queries.nearest(self._storage, None, x, y, k))

    def outside(
        self,
        left: NumberLike | RectangleLike,
        bottom: NumberLike | None = None,
        right: NumberLike | None = None,
        top: NumberLike | None = None,
    ) -> Group:
        """The entities outside a rectangle, given whole or as its four sides, in spawn order."""
        return Group(self, queries.outside(self._storage, None, left, bottom, right, top))

    def add_column(self, name: str, default: float = 0) -> None:
        """Give every entity another number, which groups read and write by name and `Tween` can move."""
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
            raise ValueError(f"name must be an identifier that does not start with _, not {quoted(name)}")
        value, storage = checks.scalar("default", default), self._storage
        with storage.lock:
            specs = storage.specs
            if name in BUILT_IN or name in COMPOUND or name in ("n", "tags", "clock") or hasattr(Group, name):
                raise ValueError(f"name {name!r} is already taken: it is built in")
            if name in specs:
                raise ValueError(f"name {name!r} is already taken")
            added = len(specs) - len(BUILT_IN)
            if added >= MAX_ADDED_COLUMNS:
                raise ValueError(f"a world has at most {MAX_ADDED_COLUMNS} added columns")
            storage.use(storage.channels, specs | {name: added_column(added, value)})

    def has_column(self, name: str) -> bool:
        """Whether the game has added this column, or has used this built-in one."""
        spec = self._storage.specs.get(name)
        return spec is not None and (name not in BUILT_IN or spec.place in self._storage.arrays)

    def _place(self, name: str) -> int:
        if name in COMPOUND:
            raise ValueError(f"{name!r} is several columns; ask for one of {', '.join(COMPOUND[name])}")
        self._refresh()
        return self._storage.spec(name).place

    def column(self, name: str) -> NDArray[np.float32]:
        """A column by row, read-only and not copied, for renderers. Fetch it anew each frame.

        Colour is `red`, `green` and `blue`. A free row has NaN for x and y, and is not `visible`.
        """
        storage = self._storage
        with storage.lock:
            place = self._place(name)
            if place not in storage.arrays:
                storage.use(1 << (place >> 1))
            view = storage.arrays[place][: storage.state.rows.top]
            if place >> 1 == VELOCITY:  # the array holds the velocities that free motion is reckoned from
                view = np.nan_to_num(columns.read_plain(storage, self._events, self._ids(), name)).astype(np.float32)
        view.flags.writeable = False
        return view

    def version(self, name: str) -> int:
        """A number that changes whenever a column may have, so that a renderer can skip the others."""
        with self._storage.lock:
            place = self._place(name)
            column = self._storage.store.columns[place]
            self._versions[place] = self._versions.get(place, 0) + (place >> 1 == VELOCITY or column.changed)
            column.changed = 0
            return self._versions[place]

    def _between_steps(self, action: str) -> None:
        if self._events.stepping:
            raise RuntimeError(f"a world cannot be {action} inside a callback; do it between steps")

    def _settle(self) -> None:
        if self.host is not None:
            self.host.settle()
        if self._storage.proxies and not self._events.stepping:
            self._proxies().pull()

    def _pull(self, ids: Ids) -> None:
        """Take what the game has written to some entities' objects, so that it comes before a command on them."""
        if self.host is not None:
            self.host.pull(ids)
        if self._storage.proxies:
            self._proxies().pull(ids)

    def snapshot(self) -> Snapshot:
        """A copy of the world's state, from which `restore` replays bit for bit."""
        with self._storage.lock:
            self._between_steps("copied")
            self._settle()
            return Snapshot(self._storage, self._origin, self.host and self.host.saved_state())

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot. Handles older than it work again; newer ones stay dead.

        A snapshot of another world can be restored only into one that has never spawned.
        """
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"snapshot must come from World.snapshot, not {quoted(snapshot)}")
        with self._storage.plain_lock if self._storage.is_broken else self._storage.lock:
            self._between_steps("restored")
            if not self._storage.is_broken:
                self._settle()
            if snapshot.origin != self._origin and self._storage.state.rows.serial:
                raise ValueError("snapshot is of another world; restore it into a new World()")
            old_arrays, self._origin = self._storage.arrays, snapshot.origin
            snapshot.apply(self._storage)
            if self._storage.proxies or self._events.proxies:
                self._proxies().restored()
            if self.host is not None:
                self.host.restored(old_arrays, snapshot.host_state)

    def save(self, file: File, names: Names | None = None) -> None:
        """Write all that decides the world's future to a path or a binary file, for `load` on any machine.

        `names` is a dict from text to each callback, path function, enum and object that the world uses. If something
        cannot be saved, a `SaveError` names it and nothing is written. A failed write leaves the old file whole.
        """
        with self._storage.lock, without_collections():
            self._between_steps("saved")
            self._settle()
            Saving(self, names).write(file)

    def load(self, file: File, names: Names | None = None) -> None:
        """Replace the world's state by that of a save, keeping the save's ids and tags. Listeners stay.

        `names` is as for `save`. A file that is refused raises `SaveError`, and changes nothing.
        """
        with self._storage.plain_lock if self._storage.is_broken else self._storage.lock, without_collections():
            self._between_steps("loaded")
            if not self._storage.is_broken:
                self._settle()
            loading = Loading(self, file, names)
            loading.read()
            loading.apply()

    def __getstate__(self) -> tuple[Any, ...]:
        listeners = [own for own in self._events.listeners if getattr(own, "__self__", own) is not self.host]
        return (
            self._threads,
            self.snapshot(),
            None if self.host else self.dispatch,
            listeners,
            [fn for fn in self._events.tick_listeners if not isinstance(fn, OwnListener)],
            self._events.proxies,
        )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._threads, snapshot, dispatch, listeners, tick_listeners, proxies = state
        self._set_up(False, 1.0)
        snapshot.apply(self._storage, link=False)
        self._origin, self.dispatch, self._events.proxies = snapshot.origin, dispatch, proxies
        for listener in listeners:
            self.on_removed(listener)
        for fn in tick_listeners:
            self.on_tick(fn)
        for hold, slot, serial in vars(self).pop("_early_holds", ()):
            hold.__init__(self, slot, serial)
        storage = weakref.proxy(self._storage)

        def link() -> None:  # not yet, since in a cycle its motions and their functions' objects may still be empty
            storage.link()
            storage.guard(())

        storage.lock = gates.after(storage.plain_lock, link)
