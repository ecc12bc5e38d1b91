"""Moving real arcade sprites through their public properties, so that hit boxes and hashes follow."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakMethod, ref

import arcade
import numpy as np
from numpy.typing import NDArray

from shoal.ecs import Group, Snapshot, World, embedding
from shoal.ecs.interrupts import to_completion
from shoal.ecs.labels import LABELS, labels_of
from shoal.ecs.objects.mirror import Changes, Floats, Mirror
from shoal.motions.values import checks
from shoal.motions.values.checks import BIGGEST
from shoal.motions.values.columns import COMPOUND
from shoal.motions.values.spelling import quoted
from shoal.systems.flips import FLIP_OF, flipped, righting

Sprite = TypeVar("Sprite", bound=arcade.BasicSprite)
_RGBA = ("red", "green", "blue", "alpha")
_NAMES = ("x", "y", "angle", "scale_x", "scale_y", *_RGBA, "visible")
_POSE = ("angle", "scale_x", "scale_y", "forward")
"""What decides whether a sprite is upside down, with the flips."""
_MIRRORING = slice(_NAMES.index("angle"), _NAMES.index("scale_y") + 1)
_mirrored = WeakKeyDictionary[arcade.BasicSprite, tuple[list[float], list[float]]]()
"""For a sprite that is shown flipped or righted: the angle and scale that it was given, and its entity's own."""


class SpriteMirror(Mirror):
    """Arcade sprites that show their entities."""

    def __init__(self, world: World, upright: bool) -> None:
        super().__init__(world, _NAMES)
        self._upright = checks.flag("upright", upright)

    def _is_righted(self, name: str) -> bool:
        return self._upright and name in ("angle", "scale_y")

    def version(self, name: str) -> object:
        sources = _POSE if self._is_righted(name) else (name,)
        return [self.world.version(source) for source in (*sources, *(FLIP_OF[s] for s in sources if s in FLIP_OF))]

    def _with_flip(self, name: str, part: slice) -> Floats:
        values = super().values(name, part)
        if name in FLIP_OF and self.world.has_column(FLIP_OF[name]):
            return flipped(values, super().values(FLIP_OF[name], part))
        return values

    def values(self, name: str, part: slice) -> Floats:
        if not self._is_righted(name):
            return self._with_flip(name, part)
        angle, scale_x, scale_y, forward = (self._with_flip(source, part) for source in _POSE)
        is_over, turn = righting(angle, scale_x, scale_y, forward)
        turns = [isinstance(sprite, arcade.Sprite) for sprite in compress(self.objects[part], is_over.tolist())]
        is_over[is_over.copy()] = turns  # a BasicSprite has no angle, so it is never upside down
        return np.where(is_over, angle + turn, angle) if name == "angle" else np.where(is_over, -scale_y, scale_y)

    def read(self, objects: Sequence[Any]) -> Floats:
        for sprite in objects:
            if not isinstance(sprite, arcade.BasicSprite):
                raise TypeError(f"sprites must be arcade sprites, not {quoted(sprite)}")
        values = [(*s.position, getattr(s, "angle", 0), *s.scale, *s.color, s.visible) for s in objects]
        own = np.array(values, float).reshape(-1, len(_NAMES)).T
        return np.where(abs(own) <= BIGGEST, own, np.inf)

    def as_given(self, objects: Sequence[Any], own: Floats) -> Floats:
        given = own.copy()
        for index, sprite in enumerate(objects if _mirrored else ()):
            if sprite in _mirrored:  # as when it comes from a pool
                shown, plain = _mirrored[sprite]
                given[_MIRRORING, index] = np.where(own[_MIRRORING, index] == shown, plain, own[_MIRRORING, index])
        return given

    def _note_mirroring(self, which: NDArray[np.bool_], part: slice) -> None:
        """Keep the entities' own angles and scales for some sprites, which have just been given theirs."""
        shown = self.shown[_MIRRORING, part][:, which].T
        ids = self.ids[part][which]
        plain = np.column_stack([embedding.read(self.world, ids, name) for name in _NAMES[_MIRRORING]])
        sprites = compress(self.objects[part], which.tolist())
        for sprite, given, own in zip(sprites, shown.tolist(), plain.tolist(), strict=True):
            if given != own:
                _mirrored[sprite] = given, own
            elif _mirrored:
                _mirrored.pop(sprite, None)

    def rounded(self, name: str, values: Floats) -> Floats:
        return np.floor(values + 0.5) if name in (*_RGBA, "visible") else values

    def _due(self, changed: Changes, part: slice, *names: str) -> Iterable[Any]:
        """Each sprite for which one of some columns has changed, with the tuple of their values."""
        masks = [changed[name] for name in names if name in changed]
        if not masks:
            return ()
        which, first = np.logical_or.reduce(masks), _NAMES.index(names[0])
        values = self.shown[first : first + len(names), part][:, which]
        lists = (values.astype(int) if names == _RGBA else values).tolist()
        sprites = compress(self.objects[part], which.tolist())
        return zip(sprites, zip(*lists, strict=True) if len(names) > 1 else lists[0], strict=True)

    def write(self, changed: Changes, part: slice) -> None:
        for sprite, position in self._due(changed, part, "x", "y"):
            sprite.position = position
        turns = arcade.Sprite
        for sprite, angle in self._due(changed, part, "angle"):
            if isinstance(sprite, turns):
                sprite.angle = angle
        for sprite, scale in self._due(changed, part, "scale_x", "scale_y"):
            sprite.scale = scale
        masks = [changed[name] for name in FLIP_OF if name in changed]
        if self._upright and "angle" in changed:  # only art that points off its x axis is turned to right it
            masks.append(changed["angle"] & (super().values("forward", part) % 180 != 0))
        if masks and (self._upright or any(map(self.world.has_column, FLIP_OF.values()))):
            self._note_mirroring(np.logical_or.reduce(masks), part)
        for sprite, color in self._due(changed, part, *_RGBA):
            sprite.color = color
        for sprite, visible in self._due(changed, part, "visible"):
            sprite.visible = bool(visible)


class _HeardLists(list[Any]):
    """Stands in for a sprite's `sprite_lists`, and tells a listener when that becomes empty or stops being so."""

    __slots__ = ("entity", "listener")
    entity: int
    listener: Callable[[], Callable[[int, bool], None] | None]

    def append(self, sprite_list: Any) -> None:
        super().append(sprite_list)
        if len(self) == 1 and (listener := self.listener()) is not None:
            listener(self.entity, False)

    def remove(self, sprite_list: Any) -> None:
        super().remove(sprite_list)
        if not self and (listener := self.listener()) is not None:
            listener(self.entity, True)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


@dataclass(frozen=True, repr=False)
class _Saved:
    """A world's snapshot, with each sprite's entity and sprite lists, and the killed sprites' tags."""

    world: Snapshot
    sprites: dict[arcade.BasicSprite, tuple[int, tuple[Any, ...]]]
    killed: dict[int, frozenset[str]]


class SpriteSync:
    """Keeps arcade sprites in step with entities of a `World`, in a game without esper.

    Position, angle, scale, colour, alpha and visibility go from the entity to the sprite when they change.
    A flip negates the sprite's scale. `upright` mirrors side-on art when it would be upside down.
    A removed entity's sprite leaves its sprite lists. A sprite that leaves its last list, as by `kill()`, has its
    motions paused and its tags set aside until it joins another. Its entity is removed once the game has dropped it.
    """

    def __init__(self, world: World, *, upright: bool = False) -> None:
        if not isinstance(world, World):
            raise TypeError(f"world must be a shoal.World, not {quoted(world)}")
        self.world = world
        self._mirror = SpriteMirror(world, upright)
        """It holds every sprite that was not killed at the last update."""
        self._ids = WeakKeyDictionary[arcade.BasicSprite, int]()
        self._sprites: dict[int, ref[arcade.BasicSprite]] = {}
        self._killed: dict[int, frozenset[str]] = {}
        """The entities whose sprites have left their last list, and the tags that they had."""
        self._listener = WeakMethod(self._on_listing)

    def __len__(self) -> int:
        return len(self._sprites)

    def __repr__(self) -> str:
        return f"<SpriteSync of {len(self)}>"

    def add(self, sprites: arcade.BasicSprite | Iterable[arcade.BasicSprite], **columns: Any) -> Group:
        """Spawn an entity for each sprite, where it is and as it looks. Keywords are `World.spawn`'s."""
        new = _listed(sprites)
        own, labels = self._checked_new(new), {name: columns.pop(name) for name in LABELS if name in columns}

        def spawn() -> Group:
            group = self.world.spawn(len(new), **labels)
            self._mirror.adopt(group.ids, self._mirror.as_given(new, own))
            for name in sorted(columns, key=lambda name: name not in COMPOUND):  # scale before scale_x
                group._write(name, columns[name])
            return group

        group = embedding.spawn_all_or_none(self.world, spawn)
        self._take_in(group, new, own)
        return group

    def adopt(self, group: Group | str, make: Callable[[], Sprite]) -> list[Sprite]:
        """Give a sprite from `make()` to each member of a group or tag that has none, such as those that `Fire` made.

        Gives the new sprites, in spawn order, for the game to add to its lists.
        """
        group = self.world.tagged(group) if isinstance(group, str) else group
        self.world._check_group("group, if it is not a tag,", group)
        checks.function("make", make)
        group = self.world.group(sorted(set(group.ids.tolist()).difference(self._sprites))).living
        new = [make() for _ in range(len(group))]
        own = self._checked_new(new)
        self._mirror.adopt(group.ids, self._mirror.as_given(new, own))
        self._take_in(group, new, own)
        return new

    def _checked_new(self, sprites: Sequence[arcade.BasicSprite]) -> Floats:
        own = self._mirror.checked(sprites)
        if len(set(sprites)) < len(sprites) or self.group(sprites).alive.any():
            raise ValueError("sprites has one that is there twice or was added before; a sprite has one entity")
        return own

    def _take_in(self, group: Group, sprites: Sequence[arcade.BasicSprite], own: Floats) -> None:
        self._forget([self._ids[sprite] for sprite in sprites if sprite in self._ids])
        to_completion(self._link, group.ids.tolist(), list(sprites), own)

    def _link(self, entities: list[int], sprites: list[arcade.BasicSprite], own: Floats) -> None:
        for entity, sprite in zip(entities, sprites, strict=True):
            lists = _HeardLists(sprite.sprite_lists)
            lists.entity, lists.listener = entity, self._listener
            sprite.sprite_lists, self._ids[sprite], self._sprites[entity] = lists, entity, ref(sprite)
        if entities:
            self._mirror.add(np.array(entities), sprites, own)
            self._mirror.push(slice(-len(entities), None))

    def _forget(self, entities: list[int], unlist: bool = False) -> None:
        """Part some entities from their sprites."""
        for sprite in self._sprites_of(entities):
            sprite.sprite_lists = list(sprite.sprite_lists)
            self._ids.pop(sprite, 0)
            if unlist:
                sprite.remove_from_sprite_lists()
        for entity in entities:
            self._killed.pop(entity, None)
            self._sprites.pop(entity, None)
        self._mirror.discard(entities)

    def _sprites_of(self, entities: Iterable[int]) -> list[arcade.BasicSprite]:
        found = (self._sprites[entity]() for entity in entities if entity in self._sprites)
        return [sprite for sprite in found if sprite is not None]

    def _on_listing(self, entity: int, is_killed: bool) -> None:
        if is_killed == (entity in self._killed):
            return
        group = self.world.group([entity])
        if is_killed:
            self._killed[entity] = labels_of(group).get("tags", [LABELS["tags"]])[0]
            group.untag(self._killed[entity])
        else:
            group.tag(self._killed.pop(entity))
        embedding.suspend(group, is_killed)
        if not is_killed and entity not in self._mirror.places:
            sprites = self._sprites_of([entity])
            self._mirror.add(np.array([entity]), sprites, self._mirror.read(sprites))

    def _forget_the_dead(self) -> None:
        """Remove the entities of killed sprites that the game has dropped, and unlist the sprites of the removed."""
        self._mirror.discard(self._killed)
        self._mirror.compact()
        ids = self._mirror.ids
        if self._killed:
            killed = self.world.group(sorted(self._killed))
            embedding.suspend(killed, True)  # they may have been given motions since
            killed[np.array([self._sprites[entity]() is None for entity in killed.ids.tolist()])].remove()
            ids = np.append(ids, killed.ids)
        if (dead := ~Group(self.world, ids).alive).any():
            to_completion(self._forget, ids[dead].tolist(), True)

    def update(self) -> None:
        """Bring the sprites up to date. Call it after `World.step`."""
        self._forget_the_dead()
        self._mirror.push()

    def snapshot(self) -> object:
        """`World.snapshot` for `restore`. It also holds on to the sprites, and notes their lists."""
        self._forget_the_dead()
        sprites = {sprite: (entity, tuple(sprite.sprite_lists)) for sprite, entity in self._ids.items()}
        return _Saved(self.world.snapshot(), sprites, dict(self._killed))

    def restore(self, snapshot: object) -> None:
        """`World.restore`, after which revived entities have their sprites again, at the end of their lists."""
        if not isinstance(snapshot, _Saved):
            raise TypeError(f"snapshot must come from SpriteSync.snapshot, not {quoted(snapshot)}")
        self._forget_the_dead()
        self.world.restore(snapshot.world)
        self._forget(list((self._killed.keys() ^ snapshot.killed) & self._sprites.keys()))  # to be linked anew below
        self.update()
        revived = {sprite: saved for sprite, saved in snapshot.sprites.items() if sprite not in self._ids}
        for sprite, (entity, sprite_lists) in revived.items():
            if entity in snapshot.killed:
                sprite.remove_from_sprite_lists()
            for sprite_list in sprite_lists:
                if sprite not in sprite_list:
                    sprite_list.append(sprite)
        self._link([entity for entity, _ in revived.values()], list(revived), self._mirror.checked(list(revived)))
        self._killed = dict(snapshot.killed)

    def group(self, sprites: arcade.BasicSprite | Iterable[arcade.BasicSprite]) -> Group:
        """The entities of some sprites, such as those a collision found. One without is a removed member."""
        return Group(self.world, np.array([self._ids.get(sprite, 0) for sprite in _listed(sprites)], np.int64))

    def sprites(self, group: Group) -> list[arcade.BasicSprite]:
        """The sprites of a group's members, leaving out those that have none."""
        self.world._check_group("group", group)
        return self._sprites_of(group.ids.tolist())


def _listed(sprites: arcade.BasicSprite | Iterable[arcade.BasicSprite]) -> list[arcade.BasicSprite]:
    return list(sprites) if isinstance(sprites, Iterable) else [sprites]
