"""Moving real arcade sprites through their public properties, so that hit boxes and hashes follow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import arcade
import esper
import numpy as np
from numpy.typing import NDArray

from shoal.ecs.group import Group
from shoal.ecs.snapshot import Snapshot
from shoal.ecs.storage import Ids
from shoal.ecs.world import World
from shoal.motions.values.spelling import quoted
from shoal.systems.driven import Driven
from shoal.systems.motion import MotionSystem
from shoal.systems.sync.mirror import Floats, Mirror

_RGBA = ("red", "green", "blue", "alpha")
_NAMES = ("x", "y", "angle", "scale_x", "scale_y", *_RGBA, "visible")


class _Sprites(Mirror):
    def __init__(self, world: World) -> None:
        super().__init__(world, _NAMES)

    def read(self, objects: Sequence[Any]) -> Floats:
        for sprite in objects:
            if not isinstance(sprite, arcade.BasicSprite):
                raise TypeError(f"sprites must be arcade sprites, not {quoted(sprite)}")
        values = [(*s.position, getattr(s, "angle", 0), *s.scale, *s.color, s.visible) for s in objects]
        return np.array(values, float).reshape(-1, len(_NAMES)).T

    def rounded(self, name: str, values: Floats) -> Floats:
        return np.floor(values + 0.5) if name in (*_RGBA, "visible") else values

    def _due(self, changed: Mapping[str, NDArray[np.bool_]], part: slice, *names: str) -> Iterable[Any]:
        """Each sprite for which one of some columns has changed, with the tuple of their values."""
        masks = [changed[name] for name in names if name in changed]
        if not masks:
            return ()
        which, first = np.logical_or.reduce(masks), _NAMES.index(names[0])
        values = self.shown[first : first + len(names), part][:, which]
        lists = (values.astype(int) if names == _RGBA else values).tolist()
        sprites = compress(self.objects[part], which.tolist())
        return zip(sprites, zip(*lists, strict=True) if len(names) > 1 else lists[0], strict=True)

    def write(self, changed: Mapping[str, NDArray[np.bool_]], part: slice) -> None:
        for sprite, position in self._due(changed, part, "x", "y"):
            sprite.position = position
        turns = arcade.Sprite
        for sprite, angle in self._due(changed, part, "angle"):
            if isinstance(sprite, turns):
                sprite.angle = angle
        for sprite, scale in self._due(changed, part, "scale_x", "scale_y"):
            sprite.scale = scale
        for sprite, color in self._due(changed, part, *_RGBA):
            sprite.color = color
        for sprite, visible in self._due(changed, part, "visible"):
            sprite.visible = bool(visible)


def _remove(sprite: arcade.BasicSprite) -> None:
    sprite.remove_from_sprite_lists()


@dataclass(frozen=True, repr=False)
class _Saved:
    """A world's snapshot, with each sprite's entity and sprite lists."""

    world: Snapshot
    sprites: dict[arcade.BasicSprite, tuple[int, tuple[Any, ...]]]


class SpriteSync:
    """Keeps arcade sprites in step with entities of a `World`, in a game without esper.

    Position, angle, scale, colour, alpha and visibility go from the entity to the sprite when they change.
    A removed entity's sprite leaves its sprite lists.
    """

    def __init__(self, world: World) -> None:
        if not isinstance(world, World):
            raise TypeError(f"world must be a shoal.World, not {quoted(world)}")
        self.world = world
        self._mirror = _Sprites(world)
        self._ids: dict[arcade.BasicSprite, int] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"<SpriteSync of {len(self)}>"

    def add(self, sprites: arcade.BasicSprite | Iterable[arcade.BasicSprite], **columns: Any) -> Group:
        """Spawn an entity for each sprite, where it is and as it looks. Keywords are `World.spawn`'s."""
        new = _listed(sprites)
        own = self._mirror.checked(new)
        self._forget_the_dead()
        if len(set(new)) < len(new) or not self._ids.keys().isdisjoint(new):
            raise ValueError("sprites has one that is there twice or was added before; a sprite has one entity")
        group = self.world.spawn(len(new))
        try:
            self._mirror.adopt(group._ids, own)
            for name in sorted(columns):
                group._write(name, columns[name])
        except BaseException:
            group.remove()
            raise
        self._link(group._ids, new, own)
        return group

    def _link(self, ids: Ids, sprites: list[arcade.BasicSprite], own: Floats) -> None:
        self._ids.update(zip(sprites, ids.tolist(), strict=True))
        self._mirror.add(ids, sprites, own)

    def _forget_the_dead(self) -> None:
        if (dead := ~Group(self.world, self._mirror.ids).alive).any():
            for sprite in compress(self._mirror.objects, dead.tolist()):
                self._ids.pop(sprite, 0)
                _remove(sprite)
            self._mirror.discard(dead)

    def update(self) -> None:
        """Bring the sprites up to date. Call it after `World.step`."""
        self._forget_the_dead()
        self._mirror.push()

    def snapshot(self) -> object:
        """`World.snapshot` for `restore`. It also holds on to the sprites, and notes their lists."""
        self._forget_the_dead()
        sprites = {sprite: (row, tuple(sprite.sprite_lists)) for sprite, row in self._ids.items()}
        return _Saved(self.world.snapshot(), sprites)

    def restore(self, snapshot: object) -> None:
        """`World.restore`, after which revived entities have their sprites again, at the end of their lists."""
        if not isinstance(snapshot, _Saved):
            raise TypeError(f"snapshot must come from SpriteSync.snapshot, not {quoted(snapshot)}")
        self._forget_the_dead()
        self.world.restore(snapshot.world)
        self.update()
        revived = [sprite for sprite in snapshot.sprites if sprite not in self._ids]
        ids = np.array([snapshot.sprites[sprite][0] for sprite in revived], np.int64)
        self._link(ids, revived, self._mirror.checked(revived))
        for sprite in revived:
            for sprite_list in snapshot.sprites[sprite][1]:
                if sprite not in sprite_list:
                    sprite_list.append(sprite)

    def group(self, sprites: arcade.BasicSprite | Iterable[arcade.BasicSprite]) -> Group:
        """The entities of some sprites, such as those a collision found. One without is a removed member."""
        return Group(self.world, np.array([self._ids.get(sprite, 0) for sprite in _listed(sprites)], np.int64))

    def sprites(self, group: Group) -> list[arcade.BasicSprite]:
        """The sprites of a group's members, leaving out those that have none."""
        self.world._check_group("group", group)
        places = map(self._mirror.place, group.ids.tolist())
        return [self._mirror.objects[place.start] for place in places if place is not None]


def _listed(sprites: arcade.BasicSprite | Iterable[arcade.BasicSprite]) -> list[arcade.BasicSprite]:
    return list(sprites) if isinstance(sprites, Iterable) else [sprites]


class SpriteSystem(esper.Processor):
    """`SpriteSync` for esper: drives each sprite whose entity has a `Transform` or an `Action`.

    The sprite is itself a component, of any sprite class; or give the type of the `component` that
    holds it, and the name of its `attribute`.
    """

    def __init__(self, motion: MotionSystem, component: type = arcade.BasicSprite, attribute: str = "sprite") -> None:
        if not isinstance(motion, MotionSystem):
            raise TypeError(f"motion must be a MotionSystem, not {quoted(motion)}")
        if not isinstance(component, type):
            raise TypeError(f"component must be a class, not {quoted(component)}")
        self.motion = motion
        inside = None if issubclass(component, arcade.BasicSprite) else attribute
        self._driven = Driven(_Sprites(motion.world), component, inside, _remove)
        motion._roster.drive(self._driven)

    def process(self, *args: Any, **kwargs: Any) -> None:
        """Show what processors that ran after the `MotionSystem` have changed."""
        self._driven.look_inside()
        self.motion.sync()
        self._driven.mirror.push()
