"""A tag as a target means its nearest other member, however that is looked up."""

import numpy as np
import pytest

from shoal import Aim, Chase, Fire, Wait, World
from tests.motions.reactive.playing import points


def bearings(askers, members):
    """To the nearest, by brute force."""
    offsets = members[None].astype(float) - askers[:, None]
    squares = (offsets**2).sum(-1)
    nearest = offsets[np.arange(len(askers)), np.where(squares > 0, squares, np.inf).argmin(1)]
    return -np.degrees(np.arctan2(nearest[:, 1], nearest[:, 0]))


def assert_points_along(group, degrees):
    assert abs((group.angle - degrees + 180) % 360 - 180).max() < 0.01


LAYOUTS = {
    "even": lambda rng, n: rng.uniform(0, 1000, (n, 2)),
    "line": lambda rng, n: np.column_stack([rng.uniform(0, 1000, n), np.full(n, 7)]),
    "strays": lambda rng, n: rng.normal(0, 1, (n, 2)) * rng.choice([1, 100, 1e9], (n, 1), p=[0.5, 0.49, 0.01]),
    "ties": lambda rng, n: rng.integers(0, 30, (n, 2)) * 32.0,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [1, 9, 70, 3000])
def test_the_nearest_is_found_at_starts_and_at_ticks(layout, count):
    rng, world = np.random.default_rng(count), World()
    members = world.spawn(count, position=LAYOUTS[layout](rng, count), tags="fish")
    spots = rng.integers(-10, 40, (100, 2)) * 32.0 + 16 if layout == "ties" else rng.normal(0, 40, (100, 2))
    aimers, chasers = world.spawn(100, position=spots), world.spawn(100, position=spots)
    aimers.do(Aim("fish"))
    assert_points_along(aimers, bearings(points(aimers), points(members)))
    chasers.do(Chase("fish", 0))
    members.position = members.position[::-1] * (-1, 1)
    world.step(1 / 60)
    assert_points_along(chasers, bearings(points(chasers), points(members)))


def test_members_find_their_nearest_other():
    world = World()
    fish = world.spawn(500, position=np.random.default_rng(0).uniform(0, 1000, (500, 2)), tags="fish")
    fish.do(Aim("fish"))
    assert_points_along(fish, bearings(points(fish), points(fish)))


@pytest.mark.parametrize("change", ["spawn", "clone", "tag", "untag", "remove", "move", "fire", "restore"])
def test_a_change_between_ticks_is_seen(change):
    rng, world = np.random.default_rng(1), World()
    fish = world.spawn(200, position=rng.uniform(0, 1000, (200, 2)), tags="fish")
    spare, aimers = world.spawn(x=-50, y=-50), world.spawn(60, position=rng.uniform(-100, 500, (60, 2)))
    world.spawn().do(Chase((1e6, 0), 1))
    before = world.snapshot()
    if change == "restore":
        fish.x += 300
    aimers.do(Aim("fish"))
    if change == "spawn":
        world.spawn(x=-50, y=-50, tags="fish")
    elif change == "clone":
        spare.tag("fish")
        twin = spare.clone()
        spare.remove()
        assert twin in world.tagged("fish")
    elif change == "tag":
        spare.tag("fish")
    elif change == "untag":
        fish[:150].untag("fish")
    elif change == "remove":
        fish[:150].remove()
    elif change == "move":
        fish.y -= 400
    elif change == "fire":
        spare.do(Wait(0.001) + Fire(1, tags="fish"))
        world.step(0.002)
    else:
        world.restore(before)
    aimers.do(Aim("fish"))
    assert_points_along(aimers, bearings(points(aimers), points(world.tagged("fish"))))
