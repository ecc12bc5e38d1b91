"""Proxies: the hidden entities behind `World.tween`, `bind` and `after`.

`Storage.proxies` says what each drives, in values that never change, so a snapshot only copies the dict. All else here
can be worked out again from that.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import embedding
from shoal.ecs.events import first_of
from shoal.ecs.group import Group
from shoal.ecs.objects.fields import Fields
from shoal.ecs.objects.tweens import Tweened, owner_of, tweened
from shoal.ecs.passes import passes_of
from shoal.ecs.run import Run
from shoal.ecs.storage import Ids
from shoal.kernels.commands import entities, watching
from shoal.kernels.commands.refresh import refresh
from shoal.motions.instants import Call, Wait
from shoal.motions.motion import Motion

if TYPE_CHECKING:
    from shoal.ecs.world import World

Method = TypeVar("Method", bound=Callable[..., Any])
Attributes = tuple[tuple[str, str | None], ...]
"""Pairs of a column and the attribute that holds it."""


class Binding(NamedTuple):
    """An object whose attributes are kept equal to an entity's columns."""

    item: object
    attributes: Attributes


class Tweens(NamedTuple):
    """Attributes that go by an entity's x, which runs from 0 to 1. A timer has none."""

    attributes: tuple[Tweened, ...] = ()


@dataclass(frozen=True)
class Alarm:
    """A timer's function, as a `Call` takes it."""

    function: Callable[[], object]

    def __call__(self, _: object) -> None:
        self.function()


def _synced(method: Method) -> Method:
    """Have a method of `Group` see what the game has written to the object, and have the object show the result."""

    @functools.wraps(method)
    def synced(self: Group, *arguments: Any, **keywords: Any) -> Any:
        with self.world._storage.lock:
            proxies = self.world._proxies()
            self._meet()
            proxies.pull(self._ids)
            result = method(self, *arguments, **keywords)
            proxies.push(self._hidden())
        return result

    return cast(Method, synced)


class Proxy(Group):
    """A group that may have hidden entities, as the game holds it."""

    __slots__ = ()
    _read = _synced(Group._read)
    _write = _synced(Group._write)
    _control = _synced(Group._control)
    _follow = _synced(Group._follow)
    add = _synced(Group.add)
    do = _synced(Group.do)
    predict = _synced(Group.predict)
    remove = _synced(Group.remove)

    def _hidden(self) -> Ids:
        return np.fromiter(filter(self.world._storage.proxies.__contains__, self._ids.tolist()), np.int64)

    def _meet(self) -> None:
        """A callback meets it at its own moment, so that a timer that it stops does not ring later in the step."""
        if self.world._events.stepping:
            self.world._storage.call(watching.focus_on, hidden := self._hidden(), len(hidden))


class Proxies:
    """Keeps the objects of a world's hidden entities in step with them."""

    def __init__(self, world: "World") -> None:
        self._world = world
        self._mirrors: dict[Attributes, Fields] = {}
        self._progress: dict[int, float] = {}
        """By entity: the progress that its tweened attributes show."""
        self._removed: list[tuple[int, Binding, dict[str, Any]]] = []
        """Bound entities that are gone, with the last values that their objects are yet to be given."""
        self._index: dict[tuple[int, object], int] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_index": None}

    @property
    def _records(self) -> dict[int, Binding | Tweens]:
        return self._world._storage.proxies

    @property
    def _entities(self) -> dict[tuple[int, object], int]:
        """Which entity drives what, by the keys that `_keys` gives."""
        if self._index is None:
            self._index = {key: entity for entity, record in self._records.items() for key in _keys(record)}
        return self._index

    def group(self, ids: Ids) -> Group:
        """Some hidden entities."""
        return Proxy(self._world, ids)

    def _spawn(self, record: Binding | Tweens, clock: str | None) -> Group:
        ids = self._world.spawn(clock=clock)._ids
        self._world._storage.call(entities.hide, entity := int(ids[0]))
        self._entities.update(dict.fromkeys(_keys(record), entity))
        self._records[entity] = record
        return self.group(ids)

    def _forget(self, entity: int) -> Binding | Tweens | None:
        for key in _keys(self._records[entity]) if entity in self._records else ():
            self._entities.pop(key, None)
        self._progress.pop(entity, None)
        return self._records.pop(entity, None)

    def _play(self, record: Tweens, motion: Motion, clock: str | None) -> Run:
        """Start a motion on an entity that lasts only as long as it does."""
        run = self._spawn(record, clock).do(motion)
        self._world._events.watch(run._hold.slot, run._hold.serial, run.group._ids, None)
        return run

    def after(self, seconds: float, function: Callable[[], object], clock: str | None) -> Run:
        """Start a timer."""
        return self._play(Tweens(), Wait(seconds) + Call(Alarm(function)), clock)

    def tween(self, item: object, progress: Motion, targets: Mapping[str, Any], clock: str | None) -> Run:
        """Start a tween, which takes its attributes over from any older one."""
        places = [owner_of(item, path) for path in targets]
        keys = {(id(owner), attribute) for owner, attribute in places}
        older = np.array(sorted({self._entities[key] for key in keys if key in self._entities}), np.int64)
        self.push(older)  # in a callback, that brings them to its moment
        record = Tweens(tuple(tweened(*place, goal) for place, goal in zip(places, targets.values(), strict=True)))
        if clock is not None:
            self._world._storage.clock(clock)
        for entity in older.tolist():
            attributes = cast(Tweens, self._records[entity]).attributes
            self._records[entity] = Tweens(tuple(a for a in attributes if (id(a.owner), a.attribute) not in keys))
        return self._play(record, progress, clock)

    def _mirror(self, attributes: Attributes) -> Fields:
        if attributes not in self._mirrors:
            self._mirrors[attributes] = Fields(self._world, dict(attributes))
        return self._mirrors[attributes]

    def bind(self, item: object, attributes: Mapping[str, str | None], clock: str | None) -> Group:
        """The entity that drives some attributes of an object; a new one, unless there is one for just those."""
        Fields(self._world, attributes).checked([item])
        record = Binding(item, tuple(sorted(attributes.items())))
        if (entity := self._entities.get(_keys(record)[0])) is not None:
            return self.group(np.array([entity]))
        mirror, group = self._mirror(record.attributes), self._spawn(record, clock)
        own = mirror.read([item])
        mirror.adopt(group._ids, own, True)
        mirror.add(group._ids, [item], own)
        return group

    def _parts(self, ids: Ids) -> list[tuple[Fields, slice]]:
        return [(mirror, part) for mirror in self._mirrors.values() for part in mirror.parts(ids)]

    def pull(self, ids: Ids | None = None) -> None:
        """Take what the game has written to bound objects: those of some entities, or all."""
        if ids is None:
            _each(Fields.pull, [mirror for mirror in self._mirrors.values() if mirror.places])
        else:
            for mirror, part in self._parts(ids):
                mirror.pull(part)

    def push(self, ids: Ids) -> None:
        """Have the objects of some entities show them."""
        for mirror, part in self._parts(ids):
            mirror.push(part)
        self._push_tweens(ids)

    def _push_tweens(self, ids: Ids) -> None:
        storage, progress = self._world._storage, np.empty(len(ids))
        storage.call(watching.read_progress, ids, len(ids), progress)
        _each(self._show, zip(ids.tolist(), progress.tolist(), strict=True))

    def _show(self, entry: tuple[int, float]) -> None:
        entity, progress = entry
        record = self._records.get(entity)
        if isinstance(record, Tweens) and progress == progress and progress != self._progress.get(entity, 0.0):
            self._progress[entity] = progress
            for attribute in record.attributes:
                setattr(attribute.owner, attribute.attribute, attribute.value_at(progress))

    def sync(self) -> None:
        """After the world has moved on: take what callbacks have written to objects, and bring them all up to date."""
        _each(lambda work: work(), [self.leave, self.pull, self._push_all])

    def _push_all(self) -> None:
        self._world._storage.call(refresh)  # which forgets the hidden entities that are gone
        tweens = [entity for entity, record in self._records.items() if type(record) is Tweens and record.attributes]
        work = [functools.partial(self._push_tweens, np.array(tweens, np.int64))]
        _each(lambda push: push(), [*work, *(mirror.push for mirror in self._mirrors.values() if mirror.objects)])

    def expire(self, ids: Ids) -> None:
        """The run of a tween or a timer is over."""
        try:
            self._push_tweens(ids)
        finally:
            storage = self._world._storage
            self._forget(int(ids[0]))
            storage.call(entities.remove, ids, 1)
            self._world._events.read_log()

    def note_removed(self, sightings: NDArray[Any]) -> None:
        """Some hidden entities have just been removed, and their rows still hold their last values."""
        records = [self._forget(entity) for entity in sightings["entity"].tolist()]
        if any(isinstance(record, Binding) for record in records):
            values = embedding.values_at_removal(self._world, passes_of(self._world, sightings))
            for index, (entity, record) in enumerate(zip(sightings["entity"].tolist(), records, strict=True)):
                if isinstance(record, Binding):
                    self._removed.append((entity, record, {name: column[[index]] for name, column in values.items()}))
        if not (self._records or self._world._events.stepping):
            self._world._storage.call(refresh)  # since no step will now have to

    def leave(self) -> None:
        """Give the objects of removed entities their last values, and let go of them."""
        removed, self._removed = self._removed, []
        _each(self._leave, removed)

    def _leave(self, entry: tuple[int, Binding, dict[str, Any]]) -> None:
        entity, record, values = entry
        mirror = self._mirrors[record.attributes]
        try:
            mirror.leave_with(np.array([entity]), values)
        finally:
            mirror.discard([entity])

    def restored(self) -> None:
        """The world has gone back to a snapshot, so the objects that were being driven then go back too."""
        self._mirrors, self._removed, self._index = {}, [], None
        self._progress = dict.fromkeys(self._records, np.nan)
        bound: dict[Attributes, dict[int, object]] = {}
        for entity, record in self._records.items():
            if isinstance(record, Binding):
                bound.setdefault(record.attributes, {})[entity] = record.item
        for attributes, items in bound.items():
            mirror, objects = self._mirror(attributes), list(items.values())
            mirror.add(np.array(list(items)), objects, mirror.read(objects))
        self._push_all()


def _keys(record: Binding | Tweens) -> list[tuple[int, object]]:
    """What no two entities drive: one attribute of an object by a tween, or one set of them by a binding."""
    if isinstance(record, Binding):
        return [(id(record.item), record.attributes)]
    return [(id(attribute.owner), attribute.attribute) for attribute in record.attributes]


def _each(work: Callable[[Any], object], items: Iterable[Any]) -> None:
    """Do some work on each item. One that raises does not hold up the others."""
    errors = []
    for item in items:
        try:
            work(item)
        except Exception as error:
            errors.append(error)
    if errors:
        raise first_of(errors)
