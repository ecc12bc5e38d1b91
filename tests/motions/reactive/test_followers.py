"""Reactive motions on followers. The oracle is a formula, or the same motion on an entity that follows nobody."""

import pytest

from shoal import (
    Chase,
    Confine,
    Emit,
    Face,
    Fire,
    Flee,
    MoveBy,
    Place,
    RotateBy,
    Seek,
    Spring,
    Touching,
    TrailBehind,
    Wait,
    WaitUntil,
    World,
)
from tests.motions.reactive.playing import FRAME_RATES, play

BOX = -20, -20, 40, 50
WIDE = -100, -100, 100, 100
REACTIONS = {
    "chase": lambda prey: Chase(prey, 100, turn=120),
    "seek": lambda prey: Seek(prey, 80),
    "flee": lambda prey: Flee(prey, 400, 80),
    "spring": lambda prey: Spring(1.5, prey, bounce=0.4),
    "trail": lambda prey: TrailBehind(prey, 10),
    "bouncing chase": lambda prey: Confine(BOX) | Chase((-100, 100), 90, turn=40),
    "steered chase": lambda prey: Confine((-60, -60, 80, 90), "steer") | Chase((-100, 100), 90, turn=20),
}


@pytest.mark.parametrize("name", REACTIONS)
@pytest.mark.parametrize(("angle", "scale"), [(0, (1, 1)), (70, (1, 1)), (0, (-1, 1)), (200, (3, -0.5))])
def test_a_leaders_turn_and_scale_make_no_difference(name, angle, scale):
    world = World()
    prey, leader, both = world.spawn(x=150, y=80, vy=-30), world.spawn(), world.spawn(2)
    both[0].follow(leader, turn=True, inherit="scale")
    leader.angle, leader.scale, both.angle = angle, scale, 30
    for one in both[0], both[1]:
        one.do(REACTIONS[name](prey))
    for _ in range(12):
        play(world, 0.13, 60)
        assert both.position[0] == pytest.approx(both.position[1], abs=0.02)


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_body_that_shares_its_heads_life_rides_the_track_before_during_and_after(fps):
    world = World()
    head, body = world.spawn(x=500, vx=100), world.spawn(3, x=500)
    body.do(TrailBehind(head, 10))
    for change in lambda: body.follow(head, inherit="life"), body.unfollow, lambda: None:
        play(world, 1.004, fps)
        assert body.x == pytest.approx(head.x - [10, 20, 30], abs=1e-3)
        change()


def test_a_turret_and_a_rider_are_steady_between_ticks_on_a_hull_that_spins():
    world = World()
    hull, head, both = world.spawn(), world.spawn(vy=100), world.spawn(2)
    both.follow(hull, turn=True)
    hull.do(RotateBy(1, 90).forever())
    both[0].do(Face((0, 100), turn=720))
    both[1].do(TrailBehind(head, 10))
    play(world, 1.01, 60)
    assert both.angle == pytest.approx([-90, -90], abs=0.01)
    assert both.position[1] == pytest.approx((0, 91), abs=0.05)


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_followers_free_motion_meets_its_walls(fps):
    world = World()
    leader, balls = world.spawn(x=7), world.spawn(2, velocity=(70, 45), ay=-200)
    slider = world.spawn(vx=100)
    (balls[0] | slider).follow(leader)
    balls.do(Confine(BOX, restitution=0.7))
    slider.do(Confine(WIDE, "clamp"))
    play(world, 2, fps)
    assert balls.position[0] == pytest.approx(balls.position[1], abs=1e-3)
    slider.vx = -100
    play(world, 0.5, fps)
    assert slider.x[0] == pytest.approx(50)


JUMPS = {
    "write": lambda leader, everyone: setattr(leader, "x", -90),
    "write to all": lambda leader, everyone: everyone.add("x", -180),
    "place": lambda leader, everyone: leader.do(Wait(0.004) + Place((-90, 0))),
    "wrap": lambda leader, everyone: leader.do(Confine(WIDE, "wrap") | MoveBy(0.2, (20, 0))),
}


@pytest.mark.parametrize("name", JUMPS)
def test_a_leaders_jump_is_not_swept_for_those_below_it(name):
    world = World()
    world.spawn(2, x=[0, 200], radius=1, tags="mines")
    family = world.spawn(4, x=90, radius=1)
    family[1:].follow(family[[0, 0, 1]])
    run = family.do(WaitUntil(Touching("mines")))
    play(world, 0.105, 60)
    JUMPS[name](family[0], family)
    play(world, 0.3, 60)
    assert family.x == pytest.approx([-90] * 4, abs=1e-3)
    assert not run.done.any()


def test_a_turned_followers_own_jump_is_not_swept():
    world = World()
    world.spawn(y=-50, radius=1, tags="mines")
    world.spawn(x=50, y=-50, radius=1, tags="mines")
    leader, one = world.spawn(), world.spawn(radius=1)
    one.follow(leader, turn=True)
    leader.angle = 90
    run = one.do(WaitUntil(Touching("mines")))
    one.do(Wait(0.104) + Place((100, 0)))
    play(world, 0.3, 60)
    assert one.position[0] == pytest.approx((0, -100), abs=1e-3) and not run.done[0]


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_hit_box_keeps_its_seat(fps):
    world = World()
    world.spawn(3, x=[205, 510, 820], radius=1, tags="mines")
    ship, box = world.spawn(vx=1000), world.spawn(x=3, radius=1)
    box.follow(ship)
    box.do((WaitUntil(Touching("mines")) + Emit("hit") + Wait(0.1)).forever())
    assert len(play(world, 1, fps, "hit")) == 3
    assert box.x - ship.x == pytest.approx(3, abs=1e-3)


def test_a_shot_inherits_what_its_firer_shows():
    world = World()
    ship, gun = world.spawn(), world.spawn()
    gun.follow(ship, inherit=("scale", "alpha", "visible"))
    ship.scale, ship.alpha, ship.visible = (2, 3), 51, False
    gun.do(Fire(2, MoveBy(1, (1, 0)), tags="shots", inherit=("scale", "alpha", "visible")))
    world.step(0.1)
    shot = world.tagged("shots")[1]
    assert (shot.scale_x[0], shot.scale_y[0], shot.alpha[0], shot.visible[0]) == (2, 3, 51, False)
