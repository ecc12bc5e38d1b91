"""Groups as values, and as arguments."""

import pytest
from playing import assert_near

from shoal import Call, MoveBy, World


def test_groups_with_the_same_members_are_equal():
    world, hits = World(), []
    fish = world.spawn(3, x=[0, 10, 20])
    player = fish[1]
    assert fish[0] == fish[0] != fish[1] and fish[0] in fish and fish[:2] != fish[1::-1]
    assert player in world.within(10, 0, 1) and player not in world.within(0, 0, 1)
    assert {player: "found"}[fish[1]] == "found" and fish[0] != World().spawn()
    fish.do(Call(lambda entity: hits.append(entity == player)))
    world.step(0)
    assert hits == [False, True, False]


@pytest.mark.parametrize(
    ("stagger", "x"), [([0.2, 0.1, 0, 0.1, 0.2], [30, 40, 50, 40, 30]), (0.1, [50, 40, 30, 20, 10])]
)
def test_an_array_stagger_is_each_members_delay_and_a_number_is_multiplied_by_its_index(stagger, x):
    world = World()
    fish = world.spawn(5)
    fish.do(MoveBy(1, (100, 0)), stagger=stagger)
    world.step(0.5)
    assert_near(fish.x, x)
