"""The state of a game's components at one time, to be put back into the very same objects."""

import dataclasses
import random
from collections import deque
from collections.abc import Callable, Collection, Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from shoal.components import listing
from shoal.components.copying import ATOMS, loaded
from shoal.components.prefab import Prefab
from shoal.components.transform import Transform
from shoal.ecs.saves.values import slot_names

_LIBRARIES = {"builtins", "shoal", "esper", "arcade", "pyglet", "pygame", "pymunk"}
"""Their objects have state elsewhere, as on the GPU, so their attributes cannot simply be put back."""
_PLAIN = {int, float, bool, str, type(None)}


class _Aspect(NamedTuple):
    """One side of an object's state: how to take a shallow copy, how to put it back, and the objects in it."""

    take: Callable[[Any], Any]
    put: Callable[[Any, Any], object]
    parts: Callable[[Any], Collection[object]] = lambda _: ()


def _put_mapping(mapping: Any, state: Any) -> None:
    mapping.clear()
    mapping.update(state)


def _put_sequence(sequence: Any, state: Any) -> None:
    sequence.clear()
    sequence.extend(state)


def _put_array(array: Any, state: Any) -> None:
    if array.flags.writeable:
        array[...] = state


def _put_last_values(transform: Transform, state: Any) -> None:
    if state is not None:
        transform._row, (transform._values, transform._claim) = 0, state


def _slots(names: list[str]) -> _Aspect:
    def put(item: object, state: dict[str, Any]) -> None:
        for name in names:
            if name in state:
                object.__setattr__(item, name, state[name])
            elif hasattr(item, name):
                object.__delattr__(item, name)

    return _Aspect(lambda item: {name: getattr(item, name) for name in names if hasattr(item, name)}, put, dict.values)


_ATTRIBUTES = _Aspect(lambda item: vars(item).copy(), lambda item, state: _put_mapping(vars(item), state), dict.values)
_CONTENTS: dict[type | tuple[type, ...], _Aspect] = {
    (tuple, frozenset): _Aspect(tuple, lambda *_: None, tuple),
    (list, deque, bytearray): _Aspect(tuple, _put_sequence, tuple),
    set: _Aspect(tuple, _put_mapping, tuple),
    dict: _Aspect(dict, _put_mapping, dict.values),
    np.ndarray: _Aspect(np.copy, _put_array),
    np.random.Generator: _Aspect(lambda g: g.bit_generator.state, lambda g, s: setattr(g.bit_generator, "state", s)),
    random.SystemRandom: _Aspect(id, lambda *_: None),
    random.Random: _Aspect(random.Random.getstate, random.Random.setstate),
}
_LAST_VALUES = _Aspect(lambda t: None if t._row else (t._values, t._claim), _put_last_values)
"""Of a transform whose entity is gone."""
_NUMBERS = _Aspect(tuple, lambda item, state: item.update(*state))
_LISTS = _Aspect(listing.lists_of, listing.set_lists)


def _aspects(kind: type, is_component: bool) -> list[_Aspect]:
    """What is kept of a class's instances. Of the game's other classes, only components themselves are looked into."""
    if issubclass(kind, ATOMS):
        return []
    if kind is Transform and not is_component:
        return [_LAST_VALUES]
    if issubclass(kind, listing.sprite_classes()):
        return [_LISTS, _ATTRIBUTES] if kind.__dictoffset__ else [_LISTS]
    if issubclass(kind, loaded({"pygame": ["Vector2", "Vector3", "Rect", "FRect", "Color"]})):
        return [_NUMBERS]
    aspects = [aspect for base, aspect in _CONTENTS.items() if issubclass(kind, base)][:1]
    is_the_games = _LIBRARIES.isdisjoint(base.__module__.partition(".")[0] for base in kind.__mro__[:-1])
    is_record = dataclasses.is_dataclass(kind) or issubclass(kind, SimpleNamespace)
    if issubclass(kind, Prefab) or (is_the_games and (is_component or is_record)):
        aspects += [_ATTRIBUTES] if kind.__dictoffset__ else []
        aspects += [_slots(names)] if (names := slot_names(kind)) else []
    return aspects


class Memento:
    """It goes into components, dataclasses and containers. Anything else that they refer to is left as it is."""

    def __init__(self, components: Iterable[object]) -> None:
        self._states: list[tuple[Callable[[Any, Any], object], object, Any]] = []
        self._seen: dict[int, object] = {}
        found = self._take(components, True)
        while found:
            found = self._take(found, False)
        lists = {id(own): own for put, _, state in self._states if put is _LISTS.put for own in state}
        self._orders = [(own, tuple(own)) for own in lists.values() if hasattr(own, "sort")]

    def _take(self, items: Iterable[object], are_components: bool) -> list[object]:
        """Keep the state of those that are new, and give the objects in it."""
        found, seen, states = list[object](), self._seen, self._states
        aspects: dict[type, list[_Aspect]] = {}
        for item in items:
            if (kind := type(item)) not in aspects:
                aspects[kind] = _aspects(kind, are_components)
            if aspects[kind] and id(item) not in seen:
                seen[id(item)] = item
                for take, put, parts in aspects[kind]:
                    states.append((put, item, state := take(item)))
                    if not _PLAIN.issuperset(map(type, inside := parts(state))):
                        found += inside
        return found

    def __contains__(self, item: object) -> bool:
        return id(item) in self._seen

    def restore(self) -> None:
        """Put it all back, with each sprite in the lists that it was in, at its place."""
        for put, item, state in self._states:
            put(item, state)
        for sprite_list, sprites in self._orders:
            listing.set_order(sprite_list, sprites)
