"""Reactive motions that meet restarts, jumps, writes, maps, facing, and their own entity as a target."""

import numpy as np
import pytest

from shoal import (
    Aim,
    Call,
    Chase,
    Confine,
    Emit,
    Face,
    Fire,
    Flee,
    MoveBy,
    Outside,
    Place,
    RotateBy,
    RotateTo,
    Seek,
    Touching,
    TrailBehind,
    Wait,
    WaitUntil,
    World,
)
from tests.motions.reactive.playing import FRAME_RATES, play

BOX = -100, -100, 100, 100


@pytest.mark.parametrize("fps", [7, 60, 144, 240])
def test_a_chase_that_is_given_a_target_in_each_frame_keeps_its_limits(fps):
    world = World()
    turner, arriver = world.spawn(), world.spawn()
    for _ in range(2 * fps):
        turner.do(Chase((-1000, 1), 10, turn=60), name="hunt")
        arriver.do(Chase((100, 0), 100, reach=5), name="hunt")
        world.step(1 / fps)
    assert abs(turner.angle[0]) == pytest.approx(120, abs=1.01)
    assert 95 - 1e-3 <= arriver.x[0] <= 95 + 100 / 60


def test_a_chase_that_starts_at_its_target_does_not_twitch():
    world = World()
    one = world.spawn(x=10)
    one.do(Chase((10, 0), 600).forever())
    for _ in range(20):
        world.step(0.007)
        assert one.x[0] == 10


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_jump_before_a_chases_first_tick_is_no_arrival(fps):
    world = World()
    placed, wrapped = world.spawn(), world.spawn(x=99.5)
    placed.do(Wait(0.003) + (Chase((500, 0), 100) | Wait(0.004) + Place((1000, 0))) + Emit("arrived"))
    wrapped.do(Confine(BOX, "wrap") | Wait(0.003) + Chase((0, 0), 100, turn=1, reach=5) + Emit("arrived"))
    assert not play(world, 0.2, fps, "arrived")


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_an_entity_neither_flees_nor_trails_itself(fps):
    world = World()
    crowd, snake = world.spawn(2, x=[0, 10]), world.spawn(3, vx=[100, 0, 0])
    crowd.do(Flee(crowd[0], 50, 100))
    snake.do(TrailBehind(snake[0], 10))
    play(world, 1, fps)
    assert crowd.x[0] == 0 and crowd.x[1] > 50
    assert snake.x == pytest.approx([100, 80, 70], abs=1e-3)


@pytest.mark.parametrize(("restitution", "expected"), [(1, 15), (0.5, 52.5), (0, 100)])
def test_a_write_shifts_a_mirrored_path_and_does_not_turn_it_round(restitution, expected):
    world = World()
    one = world.spawn()
    one.do(Confine(BOX, restitution=restitution) | MoveBy(3, (300, 0)))
    play(world, 1.5, 60)
    one.position += (-10, 1)
    play(world, 0.25, 60)
    assert one.position[0] == pytest.approx((expected, 1), abs=1e-3)


@pytest.mark.parametrize(
    "make",
    [
        lambda prey: Chase(prey, 100, turn=120, reach=20),
        lambda prey: Seek(prey, 80),
        lambda prey: Flee(prey, 190, 80),
        lambda prey: TrailBehind(prey, 10),
        lambda prey: Aim(prey, lead=200) + Fire(1, vx=200),
    ],
)
def test_a_zoomed_reaction_is_the_image_of_the_plain_one(make):
    places = []
    for zoom in 1, 4:
        world = World()
        prey = world.spawn(x=150 * zoom, y=80 * zoom, vy=-30 * zoom)
        world.spawn().do(make(prey).mapped([[zoom, 0, 0], [0, zoom, 0]]))
        play(world, 2, 60)
        places.append(world.everyone.position / zoom)
    assert np.allclose(*places, atol=0.01)


@pytest.mark.parametrize("fps", FRAME_RATES)
@pytest.mark.parametrize("x", [0, 1e5])
def test_an_entity_can_back_off_from_what_it_has_touched_but_not_go_on_through_it(fps, x):
    world, wall = World(), Touching("walls")
    world.spawn(2, x=[x + 50, x - 50], radius=5, length=900, angle=90, tags="walls")
    guard, ball, pusher = (world.spawn(x=x, radius=5) for _ in range(3))
    guard.do(MoveBy(1, (100, 0)).forever().until(wall) + MoveBy(1, (-100, 0)).forever().until(wall))
    pusher.do((MoveBy(1, (9000, 0)).until(wall) + Wait(0.05)) * 9)
    ball.velocity = 100, 30
    ball.do((WaitUntil(wall) + Emit("bounce") + Call(lambda one: setattr(one, "vx", -one.vx))).forever())
    assert play(world, 3, fps, "bounce") == pytest.approx([0.4, 1.2, 2.0, 2.8], abs=4.1 / 60)
    assert [guard.x[0] - x, pusher.x[0] - x] == pytest.approx([-40, 40], abs=0.1)


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_new_walls_take_an_entity_from_where_the_old_ones_showed_it(fps):
    world = World()
    both = world.spawn(2, x=-0.2)
    both.do(Confine(BOX), name="walls")
    both[0].vx = 100
    both[1].do(MoveBy(3, (300, 0)))
    play(world, 1.012, fps)
    both.do(Confine((-200, -100, 200, 100)), name="walls")
    assert both.x == pytest.approx([99, 99], abs=1e-3)
    play(world, 0.5, fps)
    assert both.x[0] == pytest.approx(49, abs=1e-3)


def test_an_entity_that_is_held_on_a_side_is_not_outside():
    world, box = World(), (-10.1, -10.1, 10.1, 10.1)
    run = world.spawn(2, velocity=[(900, 900), (-900, -900)]).do(Confine(box, "clamp").until(Outside(box)))
    play(world, 1, 60)
    assert not run.done.any()


SHOT = Fire(1, vx=10, tags="shots")


@pytest.mark.parametrize("fps", FRAME_RATES)
@pytest.mark.parametrize("facing", [MoveBy(2, (0, 10), face=True), MoveBy(2, (0, 10)) | Face()])
@pytest.mark.parametrize(
    ("firing", "velocities"),
    [
        (Aim((-1e9, 0)) + SHOT + Emit("bang") + SHOT + Wait(0.01) + SHOT, [(-10, 0), (-10, 0), (0, 10)]),
        (Aim((-1e9, 0)) + RotateBy(0, 180) + (SHOT | SHOT), [(10, 0), (10, 0)]),
        (RotateTo(0, 90) + SHOT, [(0, -10)]),
        (Aim("nobody") + SHOT, [(0, 10)]),
    ],
)
def test_an_entity_that_faces_its_travel_fires_where_it_aims(fps, facing, firing, velocities):
    world = World()
    gun = world.spawn()
    gun.do(facing | Wait(0.105) + firing)
    play(world, 1, fps)
    assert np.allclose(world.tagged("shots").velocity, velocities, atol=1e-4)
    assert gun.angle[0] == pytest.approx(-90)


def test_an_entity_that_faces_its_travel_dashes_where_it_aims():
    world = World()
    one = world.spawn(vy=10)
    one.do(Face() | Wait(0.5) + Aim((-1e9, 0)) + MoveBy(1, (100, 0)).oriented().until(0.5))
    play(world, 1, 60)
    assert one.position[0] == pytest.approx((-50, 10), abs=1e-3)
