"""Followers against closed forms, and queries against NumPy."""

import formulas
import numpy as np
import pytest
from playing import assert_angle, assert_near, place, started

from shoal import Call, Circle, MoveBy, MoveTo, Remove, RotateBy, Sine, Wait, World

RIGHT = MoveBy(1, (100, 0))


@pytest.mark.parametrize("tangents", ["exact", "finite"])
@pytest.mark.parametrize("turn", [False, True])
def test_a_ring_orbits_a_swimming_leader_and_faces_its_true_direction(turn, tangents):
    world, leader, _ = started(Sine(4, (400, 0), 60, face=True), world=World(tangents=tangents), x=10, y=20)
    spokes, swim = 40 * np.exp(2j * np.pi * np.arange(12) / 12), formulas.sine(400, 60)
    ring = world.spawn(12, x=10 + spokes.real, y=20 + spokes.imag)
    ring.follow(leader, turn=turn)
    ring.do(Circle(4, -np.column_stack([spokes.real, spokes.imag]), 3, face=True))

    def orbit(u):
        bearing = (400 + 120j * np.pi * np.cos(2 * np.pi * u)) / (400 + 120j * np.pi)
        return 10 + 20j + swim(u) + spokes * np.exp(6j * np.pi * u) * (bearing / abs(bearing) if turn else 1)

    for _ in range(9):
        world.step(0.4)
        assert_near(place(ring), orbit(world.time / 4))
        assert_angle(ring.angle, formulas.heading(formulas.tangent(orbit, world.time / 4)), 0.05)


def test_chains_work_whatever_the_spawn_order():
    world = World()
    links = world.spawn(200, x=np.arange(200))
    links[:-1].follow(links[1:], turn=True)
    links[-1].do(RIGHT | RotateBy(1, 180))
    world.step(0.5)
    assert_near(place(links), 249 + 1j * (199 - np.arange(200)))
    assert_near(links.angle, 90)


def test_cycles_are_refused_and_change_nothing():
    world = World()
    fish = world.spawn(3)
    fish[1:].follow(fish[:-1])
    for followers, leaders in (fish[0], fish[2]), (fish[0], fish[0]), (fish, fish[[1, 2, 0]]):
        with pytest.raises(ValueError, match="cycle"):
            followers.follow(leaders)
    fish[0].x = 5
    assert (fish.x == 5).all()


@pytest.mark.parametrize("steps", [[3], [1, 2], [0.3] * 10], ids=len)
@pytest.mark.parametrize("end", [Remove(), Call(lambda e: e.remove())], ids=["Remove", "Call"])
def test_removing_a_leader_leaves_its_followers_where_they_are(steps, end):
    world, leader, _ = started((RIGHT * 2 | RotateBy(2, 180)) | Wait(1) + end)
    follower = world.spawn(x=10)
    follower.follow(leader, turn=True)
    for dt in steps:
        world.step(dt)
    world.spawn(x=999)
    assert_near(place(follower), 100 - 10j)
    assert_near(follower.angle, 90)


@pytest.mark.parametrize("steps", [[3], [0.3] * 10], ids=len)
def test_a_follower_goes_on_the_same_way_after_its_leader_is_removed(steps):
    world, leader, _ = started(RotateBy(0.5, 90) + Wait(0.5) + Remove())
    _, follower, _ = started(Wait(0.5) + RIGHT * 9, world=world)
    follower.follow(leader, turn=True)
    for dt in steps:
        world.step(dt)
    assert_near(place(follower), 200 - 50j)


def test_a_followers_writes_are_in_the_world_and_its_to_motions_are_offsets():
    world, leader, _ = started(RIGHT | RotateBy(1, 90), x=500)
    follower = world.spawn(2)
    follower.follow(leader, turn=True)
    world.step(1)
    follower[0].x, follower[0].y, follower[0].angle = 7, 8, 9
    follower[1].do(MoveTo(1, (30, 0)))
    world.step(1)
    assert_near(place(follower), [7 + 8j, 600 - 30j])
    assert_near(follower.angle, [9, 90])
    follower.unfollow()
    leader.x = 0
    assert_near(place(follower), [7 + 8j, 600 - 30j])


@pytest.mark.parametrize("steps", [[2], [0.25] * 8], ids=len)
def test_following_can_begin_in_a_callback(steps):
    world, leader, _ = started(RIGHT * 5)
    _, follower, _ = started(Wait(1) + Call(lambda e: e.follow(leader)), world=world)
    for dt in steps:
        world.step(dt)
    assert_near(follower.x, 100)


def test_predict_is_what_then_happens_and_changes_nothing():
    world, leader, run = started((Circle(1.3, (50, 0), face=True) + RIGHT).forever(), n=2)
    run.speed = [1, 0.5]
    _, followers, _ = started(Sine(9, (0, 90), 20) | Wait([9, 1]) + Remove(), n=2, world=world, x=30)
    followers.follow(leader, turn=True)
    world.step(0.4)
    fish = world.everyone
    now, later = place(fish), fish.predict(2.5)
    assert (place(fish) == now).all()
    world.step(2.5)
    assert_near(later[:3] @ [1, 1j], place(fish[:3]))
    assert np.isnan(later[3]).all()


@pytest.fixture(scope="module")
def crowd():
    random, world = np.random.default_rng(1), World()
    for _ in range(2):
        fish = world.spawn(6000, x=random.uniform(0, 1000, 6000), y=random.uniform(0, 1000, 6000))
        fish.do(Circle(1, random.uniform(-9, 9, (6000, 2))))
        fish[::3].remove()
    fish[1:99].follow(fish[100])
    world.step(0.3)
    return world.everyone


@pytest.mark.parametrize("asked", ["world", "group"])
def test_queries(crowd, asked):
    source, distances = crowd.world if asked == "world" else crowd, abs(place(crowd) - (400 + 600j))
    for r in 0, 25, 300, 1e9:
        assert source.within(400, 600, r).ids.tolist() == crowd.ids[distances <= r].tolist()
    for k in 0, 1, 17, 10**6:
        assert source.nearest(400, 600, k).ids.tolist() == crowd.ids[np.argsort(distances)[:k]].tolist()
    beyond = (abs(crowd.x - 500) > 400) | (abs(crowd.y - 300) > 250)
    assert source.outside(100, 50, 900, 550).ids.tolist() == crowd.ids[beyond].tolist()


def test_queries_of_an_empty_world():
    world = World()
    assert len(world.within(0, 0, 9)) == len(world.nearest(0, 0)) == len(world.outside(0, 0, 1, 1)) == 0


@pytest.mark.parametrize("steps", [1, 120])
@pytest.mark.parametrize("leader_lasts", [0.3, 0.7])
def test_one_that_unfollows_itself_goes_to_a_world_point_even_if_its_leader_went_first(steps, leader_lasts):
    world = World()
    leader, escort = world.spawn(2, x=[100, 110])
    escort.follow(leader)
    leader.do(MoveBy(leader_lasts, (70, 0)) + Remove())
    escort.do(Wait(0.5) + Call(lambda entity: entity.unfollow()) + MoveTo(1, (5, 6)))
    for _ in range(steps):
        world.step(2 / steps)
    assert_near(place(escort), 5 + 6j)
