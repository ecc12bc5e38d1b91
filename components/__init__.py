"""Views of one entity, for games that keep their entities in esper, and prefabs."""

from shoal.components.action import Action
from shoal.components.prefab import Prefab
from shoal.components.transform import Transform

__all__ = ["Action", "Prefab", "Transform"]
