"""Which lists or groups draw a sprite, for arcade's sprites and pygame's alike."""

from collections.abc import Iterable, Sequence
from typing import Any

from shoal.components.copying import loaded


def sprite_classes() -> tuple[type, ...]:
    """The base classes of sprites, in the libraries that the game has imported."""
    return loaded({"arcade": ["BasicSprite"], "pygame.sprite": ["Sprite"]})


def lists_of(sprite: Any) -> tuple[Any, ...]:
    """The sprite lists, or groups, that a sprite is in."""
    return tuple(sprite.sprite_lists if hasattr(sprite, "sprite_lists") else sprite.groups())


def can_hold(sprite_list: object, sprite: object) -> bool:
    """Whether something is a list, or group, of a sprite's library."""
    kinds = {"arcade": ["SpriteList"]} if hasattr(sprite, "sprite_lists") else {"pygame.sprite": ["AbstractGroup"]}
    return isinstance(sprite_list, loaded(kinds))


def set_lists(sprite: Any, lists: Sequence[Any]) -> None:
    """Have a sprite in just these lists. It joins any new one at the end."""
    present = lists_of(sprite)
    for leaving in (own for own in present if own not in lists):
        leaving.remove(sprite)
    for joining in dict.fromkeys(own for own in lists if own not in present):
        (joining.append if hasattr(joining, "append") else joining.add)(sprite)


def set_order(sprite_list: Any, sprites: Iterable[object]) -> None:
    """Put an arcade list's sprites in some order, followed by any others."""
    places = {id(sprite): place for place, sprite in enumerate(sprites)}
    present = [places.get(id(sprite), len(places)) for sprite in sprite_list]
    if present != sorted(present):
        sprite_list.sort(key=lambda sprite: places.get(id(sprite), len(places)))
