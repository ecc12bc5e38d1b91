import numpy as np
import pytest

from shoal import Call, MoveBy, Wait, World


@pytest.fixture(params=["world", "group", "few"])
def searched(request):
    """What is searched, and its members in the order that results keep. Rows are shuffled, and some are free."""
    rng, world = np.random.default_rng(0), World()
    for _ in range(6):
        x, y = rng.integers(-30, 30, (2, 301))
        world.spawn(301, x=x, y=y)[::2].do(MoveBy(9, (9, 18)))
        world.everyone[rng.random(len(world)) < 0.3].remove()
        world.step(0.25)
    if request.param == "world":
        return world, world.everyone
    group = world.everyone[rng.integers(0, len(world), 500 if request.param == "group" else 13)]
    group[::7].remove()
    return group, group


@pytest.mark.parametrize("r", [0, 5, 25, 1e9])
def test_within_includes_the_edge(searched, r):
    source, members = searched
    assert source.within(3, -4, r) == members[np.hypot(members.x - 3, members.y + 4) <= r]


@pytest.mark.parametrize("k", [0, 1, 2, 9, 100, 10**30])
def test_nearest_breaks_ties_by_order(searched, k):
    source, members = searched
    living = members[members.alive]
    order = np.argsort((living.x - 3) ** 2 + (living.y + 4) ** 2, kind="stable")
    assert source.nearest(3, -4, k) == living[order[: min(k, len(order))]]


@pytest.mark.parametrize("sides", [(-20, -10, 15, 25), (0, 0, 0, 0), (-99, -99, 99, 99)])
def test_outside_leaves_out_the_edge(searched, sides):
    (source, members), (left, bottom, right, top) = searched, sides
    x, y = members.x, members.y
    assert source.outside(sides) == members[(x < left) | (x > right) | (y < bottom) | (y > top)]


def test_entities_at_rest_are_told_apart_more_finely_than_float32():
    world = World()
    row = world.spawn(3, x=1e9 + np.arange(3))
    for source in world, row:
        assert source.within(1e9 + 1, 0, 0.5) == source.nearest(1e9 + 1.2, 0) == row[1]
        assert source.outside(0, -1, 1e9 + 1, 1) == row[2]


def test_a_callback_finds_its_entity_where_it_is_at_that_moment():
    world, seen = World(), []
    world.spawn().do(MoveBy(1, (100, 0)) | Wait(0.5) + Call(lambda me: seen.append(len(me.within(50, 0, 1)))))
    world.step(1)
    assert seen == [1]
