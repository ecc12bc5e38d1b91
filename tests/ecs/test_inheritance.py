"""`follow(inherit=)`."""

import pickle

import pytest
from numpy.testing import assert_allclose

from shoal import Blink, FadeOut, MoveBy, Remove, ScaleTo, Wait, World


@pytest.mark.parametrize("n", [1, 300])
def test_scale_multiplies_size_and_offset_down_a_chain(n):
    world = World()
    ship, turret, barrels = world.spawn(x=100), world.spawn(x=110, scale=0.5), world.spawn(n, x=110, y=4, scale=3)
    turret.follow(ship, inherit="scale")
    barrels.follow(turret, inherit="scale")
    ship.do(ScaleTo(1, 3))
    world.step(0.5)
    assert_allclose([*turret.position[0], *turret.scale], [120, 0, 1])
    assert_allclose([*barrels.position[-1], barrels.scale_y[-1]], [120, 8, 6])
    turret.unfollow()
    world.step(0.5)
    assert_allclose([*barrels.position[-1], barrels.scale_y[-1]], [120, 8, 6])


def test_alpha_and_visibility_multiply_and_only_for_those_who_ask():
    world = World()
    leader, riders = world.spawn(), world.spawn(2, alpha=100)
    riders[0].follow(leader, inherit=("alpha", "visible"))
    riders[1].follow(leader)
    leader.do(FadeOut(1) | Blink(1, 1))
    world.step(0.75)
    assert_allclose(riders.alpha, [25, 100])
    assert riders.visible.tolist() == [False, True]
    assert world.column("visible")[riders.rows].tolist() == [0, 1]
    leader.stop()
    leader.alpha, leader.visible = 255, True
    assert (riders.alpha.tolist(), riders.visible.tolist()) == ([100, 100], [True, True])


def test_a_write_to_a_followers_scale_reads_back():
    world = World()
    leader, rider = world.spawn(2)
    rider.follow(leader, inherit="scale")
    leader.scale = 4
    rider.scale = 2
    world.step(0.1)
    assert_allclose(rider.scale, 2)


def test_life_removes_followers_at_their_leaders_moment():
    world, heard = World(), []
    world.on_removed(heard.append)
    leader, bar, label, survivor = everyone = world.spawn(4)
    bar.follow(leader, inherit="life")
    label.follow(bar, inherit="life")
    survivor.follow(bar)
    leader.do(MoveBy(1, (100, 0)) | Wait(0.25) + Remove())
    world.step(1)
    assert world.everyone == survivor
    assert heard[0].group == everyone[:3]
    assert_allclose([heard[0].x, heard[0].time], [[25] * 3, [0.25] * 3])


def test_life_with_a_leader_that_is_gone_already_removes_the_follower():
    world = World()
    leaders, bars = world.spawn(2), world.spawn(2)
    leaders[0].remove()
    bars.follow(leaders, inherit="life")
    assert bars.alive.tolist() == [False, True]


def test_clones_and_pickles_inherit_too():
    world = World()
    leader, rider = world.spawn(), world.spawn(x=10)
    rider.follow(leader, inherit=["scale", "life"])
    leader, riders = pickle.loads(pickle.dumps((leader, rider | rider.clone())))
    leader.scale = 2
    assert_allclose(riders.x, 20)
    leader.remove()
    assert len(leader.world) == 0


def test_an_unknown_inheritance_is_refused_with_a_hint():
    leader, rider = World().spawn(2)
    with pytest.raises(ValueError, match="scale"):
        rider.follow(leader, inherit=("alpha", "scael"))
    leader.x = 5
    assert rider.x[0] == 0


def test_a_write_to_a_followers_alpha_reads_back_so_that_changes_do_not_compound():
    leader, rider = World().spawn(2)
    rider.follow(leader, inherit="alpha")
    leader.alpha = 51
    rider.alpha -= 10
    rider.add("alpha", -1)
    assert_allclose(rider.alpha, 40)
    leader.alpha = 255
    assert_allclose(rider.alpha, 200)
    leader.alpha = 0
    rider.alpha = 70
    leader.alpha = 255
    assert_allclose(rider.alpha, 70)
