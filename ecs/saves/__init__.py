"""Saves: a world's entities, motions and progress in a file that any later release opens. See `docs/saves.md`."""

from shoal.ecs.saves.container import SaveError

__all__ = ["SaveError"]
