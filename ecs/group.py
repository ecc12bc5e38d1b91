"""`Group`: a fixed, ordered list of a world's entities."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import columns, order, queries
from shoal.ecs.batches import Hold
from shoal.ecs.run import Run
from shoal.ecs.storage import Ids
from shoal.kernels.commands import control, entities, following, listing, prediction, starting
from shoal.kernels.hierarchy.records import LIFE, OPACITY, SIZE, TURN, VISIBILITY
from shoal.kernels.storage.records import ALPHA, NODE, OWN_CLOCKS, PAUSED, SCALE, VISIBLE
from shoal.kernels.timeline.records import JOINING_LATE
from shoal.motions.instants import tag_number
from shoal.motions.motion import Motion, need_a_future, need_a_motion
from shoal.motions.values import checks
from shoal.motions.values.checks import LONGEST, ColumnLike, Floats, NumberLike, RectangleLike
from shoal.motions.values.columns import COMPOUND
from shoal.motions.values.spelling import nearest_name, quoted, unknown_name

if TYPE_CHECKING:
    from shoal.ecs.world import World

_INHERITED = {
    "scale": (SIZE, 1 << SCALE),
    "alpha": (OPACITY, 1 << ALPHA),
    "visible": (VISIBILITY, 1 << VISIBLE),
    "life": (LIFE, 0),
}
"""What a follower can inherit, and the channels that each needs."""


def _number_of(name: str | None) -> int:
    """The number by which kernels know a run's name."""
    if name is not None and not isinstance(name, str):
        raise TypeError(f"a run's name must be a string, not {quoted(name)}")
    return control.ANY if name is None else tag_number(name)


class _Column:
    """A column of every group: it reads as a read-only array, and takes a number or an array."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, group: "Group | None", owner: type) -> NDArray[Any]:
        return cast(NDArray[Any], self) if group is None else group._read(self._name)

    def __set__(self, group: "Group", value: ColumnLike) -> None:
        group._write(self._name, value)


class Group:
    """Entities of one world, indexed like a NumPy array. An integer gives a group of one.

    Its length and order never change, and two groups are equal if they list the same members.
    A removed member reads NaN, and ignores commands and values.
    Columns are attributes, those that the game has added too. `position`, `velocity` and `acceleration` are (n, 2).
    `a | b`, `a & b` and `a - b` give living members, once each, in spawn order.
    """

    __slots__ = ("_ids", "world")
    world: "World"
    _ids: Ids

    x = _Column()
    y = _Column()
    angle = _Column()
    scale = _Column()
    scale_x = _Column()
    scale_y = _Column()
    alpha = _Column()
    visible = _Column()
    color = _Column()
    forward = _Column()
    position = _Column()
    velocity = _Column()
    acceleration = _Column()
    drag = _Column()
    radius = _Column()
    length = _Column()
    flip_x = _Column()
    flip_y = _Column()

    def __init__(self, world: "World", ids: Ids) -> None:
        _set_world(self, world)
        _set_ids(self, ids)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.world, self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Group):
            return NotImplemented
        return self.world is other.world and np.array_equal(self._ids, other._ids)

    def __hash__(self) -> int:
        return hash(self._ids.tobytes())

    def __contains__(self, part: object) -> bool:
        if not isinstance(part, Group):
            raise TypeError(f"only a group can be in a group, not {quoted(part)}; for an id, use `in group.ids`")
        if part.world is not self.world or not len(part):
            return False
        return bool((self._ids == part._ids).any() if len(part) == 1 else np.isin(part._ids, self._ids).all())

    def _merged(self, other: "Group", wanted: int) -> "Group":
        if not isinstance(other, Group):
            return NotImplemented
        self.world._check_group("the other group", other)
        kind = type(other) if type(self) is Group else type(self)
        return kind(self.world, order.merged(self._ids, other._ids, wanted)).living

    def __or__(self, other: "Group") -> "Group":
        return self._merged(other, listing.ONLY_FIRST | listing.ONLY_SECOND | listing.BOTH)

    def __and__(self, other: "Group") -> "Group":
        return self._merged(other, listing.BOTH)

    def __sub__(self, other: "Group") -> "Group":
        return self._merged(other, listing.ONLY_FIRST)

    def __getitem__(self, index: Any) -> "Group":
        ids = self._ids[index]
        if ids.ndim > 1:
            raise IndexError("a group has one axis; index it with an integer, a slice, a mask or a flat list")
        return type(self)(self.world, np.array(ids, ndmin=1))

    def __iter__(self) -> Iterator["Group"]:
        return (self[i] for i in range(len(self)))

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a Group is not an array of numbers; use its ids, a mask, or a column such as x")

    def __repr__(self) -> str:
        return f"<Group of {len(self)}, {int(self.alive.sum())} alive>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "world":
            raise AttributeError(name)
        return self._read(self._column(name))

    def __setattr__(self, name: str, value: Any) -> None:
        self._write(self._column(name), value)

    def _column(self, name: str) -> str:
        specs = self.world._storage.specs
        if name in specs or name in COMPOUND:
            return name
        own = [*specs, *COMPOUND, *(known for known in dir(Group) if not known.startswith("_"))]
        meant = nearest_name(name, [*own, *(known for known in dir(Run) if not known.startswith("_"))])
        if meant == name and name in own:
            raise AttributeError(f"a group's {name} is not a column, and cannot be set")
        if meant and meant not in own:
            raise AttributeError(f"a group has no {name}, but its run has {meant}: run = group.do(motion); run.{meant}")
        raise AttributeError(unknown_name("column or method", name, own))

    def _read(self, name: str) -> NDArray[Any]:
        storage = self.world._storage
        with storage.lock:
            return columns.read(storage, self.world._events, self._ids, name)

    def _write(self, name: str, value: Any) -> None:
        storage, events, ids = self.world._storage, self.world._events, self._ids
        with storage.lock:
            columns.write(storage, events, ids, columns.check(storage, name, value, len(ids), ids))

    def _each(self, name: str, value: object, high: float = LONGEST) -> checks.Number:
        """A checked number from 0 up, or one for each member."""
        return checks.each(name, value, len(self._ids), 0, high)

    @property
    def ids(self) -> Ids:
        """Each member's id. Ids grow in spawn order and are never reused."""
        ids = self._ids.view()
        ids.flags.writeable = False
        return ids

    @property
    def rows(self) -> Ids:
        """Each member's index into `World.column`'s arrays, until the next step; -1 if removed."""
        with self.world._storage.lock:
            return self.world._storage.rows(self._ids)

    @property
    def alive(self) -> NDArray[np.bool_]:
        """Which members have not been removed."""
        with self.world._storage.lock:
            return self.world._storage.alive(self._ids)

    @property
    def living(self) -> "Group":
        """The members that have not been removed, in the same order."""
        return type(self)(self.world, self._ids[self.alive])

    @property
    def world_velocity(self) -> Floats:
        """How fast the members are moving, as (n, 2): their paths, free motion and leaders together."""
        return self._read("world_velocity")

    def add(self, column: str, values: ColumnLike) -> None:
        """Add to a column, once for each time that a member is listed."""
        storage = self.world._storage
        with storage.lock:
            columns.add(storage, self.world._events, self._ids, column, values)

    def tag(self, name: str | Iterable[str]) -> None:
        """Give the members a tag or several, by which `World.tagged` finds them."""
        storage, names = self.world._storage, checks.names("a tag", name)
        with storage.lock:
            for number in storage.tag_numbers(names):
                listing.set_tag(storage.cursor, number, True, self._ids, len(self._ids))

    def untag(self, name: str | Iterable[str]) -> None:
        """Take a tag or several from the members that have them."""
        storage, names = self.world._storage, checks.names("a tag", name)
        with storage.lock:
            for number in storage.tag_numbers(list(filter(storage.tags.__contains__, names))):
                listing.set_tag(storage.cursor, number, False, self._ids, len(self._ids))

    def do(
        self,
        motion: Motion,
        elapsed: NumberLike = 0,
        stagger: NumberLike = 0,
        clock: str | None = None,
        name: str | None = None,
    ) -> Run:
        """Start a motion on every member, alongside whatever they are already doing.

        `elapsed` joins it that many seconds in, skipping earlier Calls and Emits. A number as `stagger` delays member
        i by i times that, and an array gives each member its own delay. `clock` names the `World.clock` it runs on,
        in place of each member's own. With a `name`, it replaces the member's run of that name.
        """
        need_a_motion(motion)
        time = checks.each("elapsed", elapsed, len(self._ids), 0, LONGEST)
        if motion._traits.reacts and np.any(time):
            need_a_future(motion, "started with elapsed")
        return self._start(motion, time, stagger, clock, name)

    def _start(
        self, motion: Motion, time: checks.Number, stagger: NumberLike, clock: str | None, name: str | None
    ) -> Run:
        ids, world = self._ids, self.world
        count, storage, events = len(ids), world._storage, world._events
        if (members := motion._members) and members[0] != count:
            raise ValueError(f"{members[1]} has {members[0]} values, but the group has {count} members")
        number = _number_of(name)
        if motion._traits.worlds and motion._traits.worlds - {world._origin}:
            raise ValueError("the motion's target belongs to another world")
        if type(stagger) not in checks.SCALARS or stagger:
            delay = self._each("stagger", stagger)
            time = time - (delay * np.arange(count) if isinstance(delay, float) else delay)
        if name is not None:
            ids = order.last_listings(ids)
        with storage.lock:
            if motion._traits.reacts and world.host is not None:
                world.host.take_changes()
            world._pull(ids)
            slot = storage.open_batch(motion, OWN_CLOCKS if clock is None else storage.clock(clock), number)
            serial = storage.batches.serial
            run = Run(self, Hold(world, slot, serial))
            world._helpers.offer_command(count)
            if events.stepping:
                events.note_start(slot)
                if events.waiting(ids) is not None:
                    storage.batches.count_use(slot)  # for the part that is left to the step's end
            events.command(starting.start, slot, count, count, *columns.strided(time), JOINING_LATE, ids)
            if number != control.ANY:  # afterwards, so that a yoyo that takes over from the old run still goes home
                events.control(ids, control.STOP, control.ANY, number, bytes(8), 0, serial)
        return run

    def _meet(self) -> None:
        """Get the members ready to be asked about. Only those that drive a game's objects need it."""

    def _as_target(self) -> tuple[int, Ids]:
        with self.world._storage.lock:
            self.world._pull(self._ids)
        return self.world._origin, self._ids

    def _control(self, op: int, serial: int, value: checks.Number = 0.0, name: int = control.ANY) -> None:
        with self.world._storage.lock:
            self.world._pull(self._ids)
            self.world._events.control(self._ids, op, serial, name, *columns.strided(value))
            if op == control.STOP and self.world.host is not None:
                self.world.host.push(self._ids)

    def stop(self, name: str | None = None) -> None:
        """Stop the members' runs of some name, leaving them where they are.

        With no name it stops all their runs, and zeroes their velocity and acceleration.
        """
        self._control(control.STOP, control.ANY, name=_number_of(name))

    def pause(self, name: str | None = None) -> None:
        """Hold still the members' runs of some name until `resume`; with no name, all their runs and free motion."""
        self._control(control.HALT, control.ANY, PAUSED, _number_of(name))

    def resume(self, name: str | None = None) -> None:
        """Let the members' runs of some name go on; with no name, all their runs and free motion."""
        self._control(control.RELEASE, control.ANY, PAUSED, _number_of(name))

    def remove(self) -> None:
        """Remove the members from the world, at once."""
        world, ids = self.world, self._ids
        with world._storage.lock:
            world._helpers.offer_command(len(ids))
            world._events.after_command(world._storage.call(entities.remove, ids, len(ids)))

    def clone(self) -> "Group":
        """New entities with the members' columns, leaders and motions in flight. A removed member stays so."""
        storage = self.world._storage
        with storage.lock:
            self.world._settle()
            alive = np.empty(len(self), bool)
            storage.call(entities.find_living, self._ids, len(self), alive)
            sources, ids = self._ids[alive], np.zeros(len(self), np.int64)
            ids[alive] = clones = self.world.spawn(len(sources))._ids
            storage.call(entities.clone, sources, len(sources), clones)
            if self.world.host is not None:
                self.world.host.cloned(sources, clones)
        return Group(self.world, ids)

    def _follow(self, leaders: Ids, inherits: int, channels: int = 0) -> None:
        storage = self.world._storage
        with storage.lock:
            self.world._pull(self._ids)
            self.world._pull(leaders)
            storage.word(NODE)
            if channels & ~storage.channels:
                storage.use(channels)
            if not storage.call(
                following.follow, self._ids.copy(), len(self), leaders.copy(), len(leaders) > 1, inherits
            ):
                raise ValueError("leader would make a cycle: an entity cannot follow itself or its own followers")

    def follow(self, leader: "Group", turn: bool = False, inherit: str | Iterable[str] = ()) -> None:
        """Ride on a leader, or each member on its own, from where the members now are.

        With `turn` they also swing round it as it turns. While following, a member's To-motions take
        offsets from the leader. If the leader is removed, or was already, its followers stay where they are.
        `inherit` names any of "scale", which multiplies their size and offset; "alpha"; "visible"; and "life", with
        which they are removed when the leader is.
        """
        self.world._check_group("leader", leader)
        if len(leader) not in (1, len(self)):
            raise ValueError(f"leader has {len(leader)} members; give one leader, or one for each of {len(self)}")
        inherits, channels = TURN * checks.flag("turn", turn), 0
        for name in checks.names("inherit", inherit):
            if name not in _INHERITED:
                raise ValueError(unknown_name("thing to inherit", name, _INHERITED))
            inherits, channels = inherits | _INHERITED[name][0], channels | _INHERITED[name][1]
        with self.world._storage.lock:
            self._follow(leader._ids, inherits, channels)
            if inherits & LIFE:
                self[np.broadcast_to(~leader.alive, len(self))].remove()

    def unfollow(self) -> None:
        """Stop following, and stay where they are."""
        self._follow(np.zeros(1, np.int64), 0)

    def predict(self, t: NumberLike) -> Floats:
        """Where the members will be in t seconds, as (n, 2), if no callback intervenes. NaN once removed."""
        storage, points = self.world._storage, np.empty((len(self), 2))
        seconds = np.full(len(self), self._each("t", t))
        with storage.lock:
            storage.need_sandbox()
            storage.call(prediction.predict, self._ids, len(self), seconds, seconds.argsort(kind="stable"), points)
        return points

    def touching(self, other: "Group | str | None" = None) -> tuple["Group", "Group"]:
        """Every pair of a member and one of a group or tag whose shapes meet now, as two groups of equal length.

        Pairs are ordered by place in this group, then in the other. With no other, each pair of members comes once.
        """
        if not (other is None or isinstance(other, str)):
            self.world._check_group("other, if it is not a tag,", other)
        firsts, seconds = queries.touching(
            self.world._storage, self._ids, other._ids if isinstance(other, Group) else other
        )
        return Group(self.world, firsts), Group(self.world, seconds)

    def within(self, x: NumberLike, y: NumberLike, r: NumberLike) -> "Group":
        """The members no further than r from a point."""
        return Group(self.world, queries.within(self.world._storage, self._ids, x, y, r))

    def nearest(self, x: NumberLike, y: NumberLike, k: int = 1) -> "Group":
        """The k living members nearest a point, nearest first; fewer if there are not that many."""
        return Group(self.world, queries.nearest(self.world._storage, self._ids, x, y, k))

    def outside(
        self,
        left: NumberLike | RectangleLike,
        bottom: NumberLike | None = None,
        right: NumberLike | None = None,
        top: NumberLike | None = None,
    ) -> "Group":
        """The living members that are outside a rectangle, given whole or as its four sides."""
        return Group(self.world, queries.outside(self.world._storage, self._ids, left, bottom, right, top))


_set_world, _set_ids = vars(Group)["world"].__set__, vars(Group)["_ids"].__set__
