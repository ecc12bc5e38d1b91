"""The world, its columns and the handles into it."""

from shoal.ecs.clock import Clock
from shoal.ecs.group import Group
from shoal.ecs.passes import Passes
from shoal.ecs.run import Run
from shoal.ecs.sampling import Samples, sample
from shoal.ecs.saves import SaveError
from shoal.ecs.snapshot import Snapshot
from shoal.ecs.world import World

__all__ = ["Clock", "Group", "Passes", "Run", "Samples", "SaveError", "Snapshot", "World", "sample"]
