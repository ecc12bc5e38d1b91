"""Small scenes for tests."""

from pathlib import Path

from shoal import World
from shoal.scenes import ScenePlayer, parse_scene

SAMPLES = Path(__file__).parents[1] / "scenes" / "samples"
LAGOON = SAMPLES / "lagoon.toml"

SWIM = '{ type = "move_by", duration = 10, by = [100, 0] }'


def one_wave(keys="", motion=SWIM, top="", after=""):
    wave = f'[[waves]]\nspecies = "cod"\nmotion = {motion}\n{keys}'
    return f"version = 1\n{top}\n[species.cod]\n{wave}\n{after}"


def play(text, **options):
    return ScenePlayer(parse_scene(text, folder=SAMPLES), World(threads=1), **options)


def advance(player, *steps):
    for dt in steps:
        player.update(dt)
        player.world.step(dt)
    return player
