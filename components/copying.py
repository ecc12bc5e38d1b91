"""Deep copies of a game's components, made by `copy`, that stop at what entities have in common."""

import copy
import gc
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from shoal.components.component import Component
from shoal.ecs import Clock, Group, Run, Snapshot, World
from shoal.motions.motion import Motion

ATOMS = (int, float, complex, str, bytes, type(None), Enum, type, FunctionType, BuiltinFunctionType, Motion)
_HANDLES = (World, Group, Run, Clock, Snapshot, Component, ModuleType)
_RESOURCES = {
    "esper": ("Processor",),
    "arcade": (
        "Texture",
        "SpriteList",
        "Sound",
        "Window",
        "View",
        "PhysicsEngineSimple",
        "PhysicsEnginePlatformer",
        "PymunkPhysicsEngine",
    ),
    "pygame": ("Surface",),
    "pygame.font": ("Font",),
    "pygame.freetype": ("Font",),
    "pygame.mask": ("Mask",),
    "pygame.mixer": ("Sound", "Channel"),
    "pygame.time": ("Clock",),
    "pygame.sprite": ("AbstractGroup",),
    "pyglet.clock": ("Clock",),
    "pyglet.graphics": ("Batch", "Group"),
    "pyglet.image": ("AbstractImage", "Animation"),
    "pyglet.media": ("Source",),
    "pyglet.window": ("BaseWindow",),
}
"""What is shared among the classes of each library that the game has imported."""
_ON_THE_GPU = {
    "arcade": ("Text",),
    "pyglet.shapes": ("ShapeBase",),
    "pyglet.sprite": ("Sprite",),
    "pyglet.text.layout": ("TextLayout",),
}
"""What cannot be copied, and would show two entities in one place if it were shared unasked."""
_REMEDY = "name it in clone's share=[...], or make one for each entity, as a prefab's factory does"


def loaded(classes: Mapping[str, Iterable[str]]) -> tuple[type, ...]:
    """Some libraries' classes, leaving out those that the game has not imported."""
    found = (getattr(sys.modules.get(module), name, None) for module, names in classes.items() for name in names)
    return tuple(kind for kind in found if isinstance(kind, type))


def _reachable(roots: Iterable[object], is_edge: Callable[[object], bool]) -> Iterator[Any]:
    seen, stack = set[int](), list(roots)
    while stack:
        item = stack.pop()
        if id(item) not in seen and not isinstance(item, ATOMS):
            seen.add(id(item))
            yield item
            if not is_edge(item):
                stack += gc.get_referents(item)


def _is_flat(item: object) -> bool:
    """Whether a shallow copy is a deep one."""
    if type(item) in (list, set, tuple):
        return all(isinstance(value, ATOMS) for value in item)  # type: ignore[attr-defined]
    if type(item) is not dict:
        custom = "__deepcopy__", "__copy__", "__slots__", "__setstate__"
        if type(item).__new__ is not object.__new__ or any(hasattr(item, name) for name in custom):
            return False
    values = item if isinstance(item, dict) else getattr(item, "__dict__", {})
    return all(isinstance(value, ATOMS) for pair in values.items() for value in pair)


class Copier:
    """Copies a list of objects together, so that cycles and references among them are kept.

    Handles and resources found inside them are shared, as are instances of the types in `share` and the
    other objects there, and those that `is_foreign`. A sprite's copy joins the same lists or groups.
    """

    def __init__(
        self,
        originals: Sequence[object],
        share: Iterable[object] = (),
        is_foreign: Callable[[object], bool] = lambda _: False,
    ) -> None:
        self._originals, shared = list(originals), list(share)
        kinds = (*_HANDLES, *loaded(_RESOURCES), *(kind for kind in shared if isinstance(kind, type)))
        own, common = {id(item) for item in originals}, {id(item) for item in shared}

        def is_shared(item: object) -> bool:
            if getattr(type(item), "_is_handle", False):
                return id(item) not in own
            return id(item) in common or isinstance(item, kinds) or is_foreign(item)

        refused = loaded(_ON_THE_GPU)
        found = list(_reachable(originals, lambda item: is_shared(item) or isinstance(item, refused)))
        self.shared = {id(item): item for item in found if is_shared(item)}
        """The start of `copy.deepcopy`'s memo."""

        def to_copy(classes: tuple[type, ...]) -> list[Any]:
            return [item for item in found if isinstance(item, classes) and id(item) not in self.shared]

        for item in to_copy(refused):
            raise TypeError(f"a {type(item).__module__}.{type(item).__name__} cannot be copied; {_REMEDY}")
        self._sprites = to_copy(loaded({"arcade": ["BasicSprite"]}))
        self._grouped = to_copy(loaded({"pygame.sprite": ["Sprite"]}))
        self._flat = len(own) == len(originals) and not self.shared and all(map(_is_flat, originals))

    def __call__(self, stand_ins: dict[int, Any] | None = None) -> list[Any]:
        """The copies. `stand_ins` gives, by `id`, objects whose copies have already been made."""
        try:
            if self._flat and not stand_ins:
                return [copy.copy(item) for item in self._originals]
            return self._deep_copies(self.shared | (stand_ins or {}))
        except (TypeError, ValueError, NotImplementedError, copy.Error) as error:
            raise TypeError(f"a component holds something that cannot be copied ({error}); {_REMEDY}") from error

    def _deep_copies(self, memo: dict[int, Any]) -> list[Any]:
        for sprite in self._sprites:  # arcade's refuse `copy`
            memo[id(sprite)] = object.__new__(type(sprite))
            memo[id(sprite.sprite_lists)] = []
            if hasattr(sprite, "physics_engines"):
                memo[id(sprite.physics_engines)] = []
        for sprite in self._sprites:
            state: Any = object.__getstate__(sprite)
            attributes, slots = copy.deepcopy(state, memo)
            for name, value in ((attributes or {}) | slots).items():
                object.__setattr__(memo[id(sprite)], name, value)
        copies = copy.deepcopy(self._originals, memo)
        for sprite in self._sprites:
            for sprite_list in sprite.sprite_lists:
                sprite_list.append(memo[id(sprite)])
        for sprite in self._grouped:
            for group in sprite.groups():
                group.add_internal(memo[id(sprite)])
        return copies
