"""Waves of entities described in TOML files."""

from shoal.motions.values.spelling import unknown_name
from shoal.scenes.cohorts import Cohort
from shoal.scenes.columns import Species
from shoal.scenes.errors import SceneError
from shoal.scenes.player import ScenePlayer
from shoal.scenes.scene import Scene, load_scene, parse_scene
from shoal.scenes.schema import Label
from shoal.scenes.trails import Trail

__all__ = [
    "Cohort",
    "Label",
    "Scene",
    "SceneError",
    "ScenePlayer",
    "Species",
    "Trail",
    "load_scene",
    "parse_scene",
    "unknown_name",
]
