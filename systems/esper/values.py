"""What only an esper game has, as JSON and back: transforms, actions, prefabs' callbacks, sprites and the like.

Those that have no place among the entities go in a table of *extras*, so that one that is used twice stays one.
"""

import functools
import random
import sys
from collections import defaultdict
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from shoal.components import Action, Prefab, Transform, listing
from shoal.components.copying import loaded
from shoal.components.order import PendingRun, checked_order
from shoal.components.prefab import call_method
from shoal.ecs import embedding
from shoal.ecs.saves.container import SaveError, real, require, whole
from shoal.ecs.saves.values import Decoder, Encoder
from shoal.motions.values.checks import BIGGEST

_PYGAME = "Vector2", "Vector3", "Rect", "FRect", "Color"


class EsperEncoder(Encoder):
    """An `Encoder` for the components of the entities in a world."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.extras: list[Any] = []
        self._extras: dict[int, tuple[int, object]] = {}
        self._makers: dict[int, type | None] = {}
        """By the id of what a factory made, its prefab; None if its instance has been removed."""
        self._orders: dict[int, dict[int, int]] = {}
        """By the ids of a list and a sprite, its place."""
        self._sprites = listing.sprite_classes()
        self._pygame = {kind: name for name in _PYGAME for kind in loaded({"pygame": [name]})}

    def note_native(self, instance: Prefab) -> None:
        """An instance's native object is to be made anew by its factory, unless it can be saved."""
        kind: Any = type(instance)
        if kind.factory is not None and not (self.is_named(instance.native) or self.is_plain(instance.native)):
            self._makers[id(instance.native)] = kind if instance.alive else self._makers.get(id(instance.native))

    def attributes(self, value: Any) -> dict[str, Any]:
        own = super().attributes(value)
        if isinstance(value, Prefab) and "_components" in own:
            own["_components"] = list(own["_components"].values())
        return own

    def existing(self, value: object) -> Any:
        is_extra = id(value) in self._extras or id(value) in self._makers or isinstance(value, Transform)
        return self(value) if is_extra else super().existing(value)

    def _other(self, value: Any, kind: type) -> Any:
        if kind is Transform or kind is Action:
            if value._row and value._world is self.world:
                return {kind.__name__.lower(): value._entity}
            return self._extra(value, self._transform if kind is Transform else self._action)
        if isinstance(value, Prefab):
            self.note_native(value)
            return {"object": self._object(value)}
        if self._makers.get(id(value), kind) is None:
            return None
        if id(value) in self._makers or isinstance(value, self._sprites):
            return self._extra(value, self._made)
        if self.is_named(value):
            return super()._other(value, kind)
        if kind is functools.partial and value.func is call_method:
            return {"prefab_call": value.args[0]}
        if kind is MethodType and _method(value.__self__, value.__name__) == value and self.is_plain(value.__self__):
            return {"method": [self(value.__self__), value.__name__]}
        if kind is random.Random or (kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64):
            return self._extra(value, self._generator)
        if kind is PendingRun:
            return self._pending_run(value)
        if kind in self._pygame:
            return {"pygame": [self._pygame[kind], list(map(self, value))]}
        return super()._other(value, kind)

    def _extra(self, value: object, describe: Callable[[Any], Any]) -> Any:
        if id(value) not in self._extras:
            entry = describe(value)
            self._extras[id(value)] = len(self.extras), value
            self.extras.append(entry)
        return {"extra": self._extras[id(value)][0]}

    def _transform(self, transform: Transform) -> Any:
        origin, row = transform._claim or (None, 0)
        values = {name: sorted(v) if name == "tags" else v for name, v in transform.__getstate__().items()}
        return {"transform": values, "id": row * (origin == embedding.origin(self.world))}

    def _action(self, action: Action) -> Any:
        return {"action": [list(map(self, order)) for order in action.__getstate__()["orders"]]}

    def _generator(self, generator: Any) -> Any:
        if isinstance(generator, random.Random):
            return {"random": self(generator.getstate())}
        return {"pcg64": self(generator.bit_generator.state)}

    def _pending_run(self, run: PendingRun) -> Any:
        if run._run is None and not run.done[0]:
            self.refuse("the run of an Action whose entity has no Transform")
        return self(embedding.run_from_key(self.world.group([0]), (0, 0)) if run._run is None else run._run)

    def _made(self, item: Any) -> Any:
        """Something that is the game's own, or is made anew; and if it is a sprite, its place in each of its lists."""
        lists = listing.lists_of(item) if isinstance(item, self._sprites) else ()
        entry: dict[str, Any]
        if self.is_named(item):
            entry, lists = {"name": self.name(item)}, tuple(filter(self.is_named, lists))
        elif id(item) in self._makers:
            entry = {"factory": self.name(self._makers[id(item)])}
        elif type(item) in loaded({"arcade": ["Sprite"]}):
            pose = [*item.position, item.angle, *item.scale, *item.color, item.visible]
            entry = {"texture": self.name(item.texture), "pose": list(map(float, pose))}
        else:
            self.refuse(f"a sprite of class {type(item).__name__}, which is not in names or from a prefab's factory")
            return None
        for own in lists:
            if id(own) not in self._orders:
                self._orders[id(own)] = {id(sprite): place for place, sprite in enumerate(own)}
        return entry | {"lists": [[self.name(own), self._orders[id(own)][id(item)]] for own in lists]}


def _method(owner: object, name: str) -> MethodType | None:
    """A method that the game has written. Python's own, whose names have double underscores, are not to be had."""
    is_own = not name.endswith("__") and isinstance(getattr(type(owner), name, None), FunctionType)
    return MethodType(getattr(type(owner), name), owner) if is_own else None


class EsperValues:
    """Teaches a `Decoder` what `EsperEncoder` writes.

    Attributes:
        transforms, actions: By esper id, those of the entities that have rows. Fill them before decoding.
        sprites: By id, those that the save has.
    """

    def __init__(self, decode: Decoder, extras: list[Any]) -> None:
        self.transforms: dict[int, Transform] = {}
        self.actions: dict[int, Action] = {}
        self.sprites: dict[int, Any] = {}
        self._decode, self._entries, self._new = decode, extras, list[Any]()
        self._extras: dict[int, Any] = {}
        self._places = defaultdict[str, list[tuple[int, Any]]](list)
        decode.own |= {
            "transform": self.transforms.__getitem__,
            "action": self.actions.__getitem__,
            "extra": self._extra,
            "prefab_call": self._prefab_call,
            "method": self._bound_method,
            "pygame": self._pygame,
        }

    def _prefab_call(self, name: str) -> Any:
        require(not name.endswith("__"), "it calls a method that is Python's own")
        return functools.partial(call_method, name)

    def _bound_method(self, given: Any) -> Any:
        require(given[0].keys() == {"object"}, "it calls a method of something that it does not hold")
        owner, name = self._decode(given[0]), given[1]
        if (method := _method(owner, name)) is None:
            raise SaveError(f"the save calls a method {name!r}, which {type(owner).__name__} no longer has")
        return method

    def _pygame(self, given: Any) -> Any:
        if "pygame" not in sys.modules:
            raise SaveError("the save has pygame's vectors, rectangles or colours, so import pygame before loading it")
        require(given[0] in _PYGAME and all(type(part) in (int, float) for part in given[1]), "a pygame value is bad")
        return getattr(sys.modules["pygame"], given[0])(*given[1])

    def _extra(self, place: int) -> Any:
        if place not in self._extras:
            entry = self._entries[whole(place, 0, len(self._entries))]
            readers = {"transform": self._transform, "action": self._action, "random": self._random, "pcg64": self._pcg}
            self._extras[place] = next((readers[key] for key in entry if key in readers), self._made)(entry)
        return self._extras[place]

    def _transform(self, entry: Any) -> Transform:
        values, row = dict(entry["transform"]), whole(entry["id"], 0, 1 << 62)
        transform = Transform(tags=values.pop("tags", ()), clock=values.pop("clock", None), columns=values)
        transform._claim = (embedding.origin(self._decode.world), row) if row else None
        return transform

    def _action(self, entry: Any) -> Action:
        action = Action()
        action._pending = tuple(checked_order(*order) for order in self._decode(entry["action"]))
        action._latest = action._pending[-1] if action._pending else None
        return action

    def _random(self, entry: Any) -> random.Random:
        (generator := random.Random(0)).setstate(self._decode(entry["random"]))
        return generator

    def _pcg(self, entry: Any) -> np.random.Generator:
        (bits := np.random.PCG64(0)).state = self._decode(entry["pcg64"])
        return np.random.Generator(bits)

    def _made(self, entry: Any) -> Any:
        if "name" in entry:
            item = self._decode.named(entry["name"])
        else:
            self._new.append(item := self._native(entry["factory"]) if "factory" in entry else self._sprite(entry))
        if isinstance(item, listing.sprite_classes()):
            self.sprites[id(item)] = item
        for name, place in entry["lists"]:
            if id(item) not in self.sprites or not listing.can_hold(self._decode.named(name), item):
                raise SaveError(f"the save puts a {type(item).__name__} in {name!r}, which is no list for it")
            self._places[name].append((whole(place, 0, 1 << 40), item))
        return item

    def _native(self, name: str) -> Any:
        factory = self._decode.named_class(name, Prefab).factory
        try:
            return factory()
        except Exception as error:
            raise SaveError(f"the factory of {name!r} could not make an instance's native object: {error!r}") from error

    def _sprite(self, entry: Any) -> Any:
        texture = self._decode.named(entry["texture"])
        if not isinstance(texture, loaded({"arcade": ["Texture"]})):
            raise SaveError(f"names has no arcade texture for {entry['texture']!r}")
        x, y, angle, scale_x, scale_y, *color, visible = (real(part, -BIGGEST, BIGGEST) for part in entry["pose"])
        sprite = sys.modules["arcade"].Sprite(texture, (scale_x, scale_y), x, y, angle)
        sprite.color, sprite.visible = tuple(map(int, color)), bool(visible)
        return sprite

    def list_sprites(self) -> None:
        """Put the sprites in their lists, each at its place. It can be done twice."""
        self.unlist_new_sprites()
        for name, places in self._places.items():
            sprite_list = self._decode.named(name)
            order = [sprite for sprite in sprite_list if id(sprite) not in self.sprites]
            for place, sprite in sorted(places, key=lambda pair: pair[0]):
                listing.set_lists(sprite, [*listing.lists_of(sprite), sprite_list])
                order.insert(place, sprite)
            if hasattr(sprite_list, "sort"):
                listing.set_order(sprite_list, order)

    def unlist_new_sprites(self) -> None:
        """Take the sprites that have been made out of any lists that their factories have put them in."""
        for item in self._new:
            if isinstance(item, listing.sprite_classes()):
                listing.set_lists(item, ())
