import numpy as np
import pytest

from shoal import Chase, Confine, Emit, Face, Fire, MoveBy, MoveTo, Wait, World
from tests.motions.reactive.playing import FRAME_RATES, play, points

BOX = 0, 0, 100, 60


def bouncing(x, v, a, high, restitution, t):
    """A ball between 0 and a height, from one impact to the next. Gives its place and velocity."""
    for _ in range(2000):
        times = [r.real for wall in (0, high) for r in np.roots([a / 2, v, x - wall]) if not r.imag and r.real > 1e-9]
        step = min([*times, t])
        x, v, t = x + v * step + a * step * step / 2, v + a * step, t - step
        if not t:
            return x, v
        x, v = high * round(x / high), -restitution * v
        if abs(v) < 1e-4:
            break
    return x, 0


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_ball_between_two_walls(fps):
    world = World()
    one = world.spawn(x=30, y=5, vx=250)
    one.do(Confine(BOX))
    play(world, 1, fps)
    assert (one.x[0], one.vx[0]) == pytest.approx((80, 250), abs=1e-3)


@pytest.mark.parametrize(("restitution", "gravity"), [(1, 0), (0.8, 0), (0, 0), (1, -400), (0.6, -400)])
def test_flight_is_exact_between_ticks(restitution, gravity):
    world, speeds = World(), [-70, 130, 900] + [23_456] * (not gravity)
    group = world.spawn(len(speeds), x=30, y=20, vy=speeds, ay=gravity)
    group.do(Confine(BOX, restitution=restitution))
    for _ in range(40):
        world.step(0.0371)
        expected = np.array([bouncing(20, v, gravity, 60, restitution, world.time) for v in speeds])
        assert group.y == pytest.approx(expected[:, 0], abs=2e-3)
        assert group.vy == pytest.approx(expected[:, 1], abs=2e-2)
        assert group.world_velocity[:, 1] == pytest.approx(group.vy)


def test_a_ball_comes_to_rest_on_the_floor():
    world = World()
    ball = world.spawn(x=5, y=50, vx=3, ay=-900)
    ball.do(Confine(BOX, restitution=0.7) | Face())
    world.step(3)
    for _ in range(50):
        world.step(0.007)
        assert (ball.y[0], ball.vy[0], ball.angle[0]) == (0, 0, 0)


@pytest.mark.parametrize("mode", ["bounce", "wrap", "clamp"])
def test_it_is_never_seen_outside(mode):
    world, random = World(), np.random.default_rng(1)
    group = world.spawn(40, position=random.uniform(-50, 150, (40, 2)), velocity=random.normal(0, 900, (40, 2)))
    group[:10].do(MoveBy(0.3, (500, -200)).forever())
    group[10:20].do(Chase((900, 900), 700, turn=200))
    group.do(Confine(BOX, mode) | (Wait(0.011) + Emit("here") + Fire(1, tags="marks")).forever())
    riders = world.spawn(40, position=group.position)
    riders.follow(group)
    copies = group.clone()
    for _ in range(30):
        world.step(0.013)
        world._storage.validate()
        here, shown = world.emitted("here"), np.column_stack([world.column("x"), world.column("y")])
        for seen in shown, points(world.everyone), np.column_stack([here.x, here.y]), group.predict(0.37):
            assert (seen > -1e-3).all()
            assert (seen < (100.001, 60.001)).all()
    assert points(riders) == pytest.approx(points(group), abs=1e-3)
    assert points(copies) == pytest.approx(points(group), abs=1e-3)


@pytest.mark.parametrize(("mode", "end"), [("bounce", 20), ("wrap", 80), ("clamp", 100)])
@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_path_is_folded_and_the_next_sets_off_from_where_it_is_shown(mode, end, fps):
    world = World()
    group = world.spawn(2, x=30)
    group.do(Confine(BOX, mode) | MoveBy(1, (150, 0)))
    play(world, 1.5, fps)
    assert group.x == pytest.approx([end, end])
    group[0].do(MoveBy(1, (-10, 0)))
    group[1].do(MoveTo(1, (50, 0)))
    play(world, 0.5, fps)
    assert group.x == pytest.approx([end - 5, (end + 50) / 2])


def test_writes_between_a_bounce_and_the_next_tick_mean_what_they_say():
    world = World(tick=1)
    group = world.spawn(3, x=90, vx=100)
    run = group.do(Confine(BOX))
    world.step(0.3)
    group[0].vx, group[1].x = 10, 50
    run.stop()
    world.step(0.1)
    assert group.x == pytest.approx([81, 40, 70])


def test_a_follower_is_held_inside_and_comes_back_with_its_leader():
    world = World()
    player, camera = world.spawn(x=50), world.spawn(x=50)
    camera.follow(player)
    camera.do(Confine(BOX, "clamp"))
    player.do(MoveBy(1, (200, 0)).yoyo())
    world.step(1)
    assert camera.x[0] == 100
    world.step(0.9)
    assert camera.x[0] == pytest.approx(70)


def test_a_chase_goes_on_the_way_that_it_has_bounced():
    world = World()
    one = world.spawn(x=30, y=5)
    one.do(Chase((500, 5), 250, turn=0) | Confine(BOX))
    world.step(0.51)
    assert (one.x[0], abs(one.angle[0])) == pytest.approx((42.5, 180), abs=1e-3)


@pytest.mark.parametrize("scale", [1, 1000])
def test_steering_turns_smoothly_and_keeps_the_speed(scale):
    world, turns = World(), np.linspace(0, 2 * np.pi, 48, endpoint=False)
    group = world.spawn(48, x=2 * scale, y=1.5 * scale, vx=scale * np.cos(turns), vy=scale * np.sin(turns))
    group.do(Confine(np.multiply((0, 0, 4, 3), scale), "steer"))
    for _ in range(600):
        before = group.velocity
        world.step(1 / 60)
        assert np.hypot(*(group.velocity - before).T).max() < 0.25 * scale
        assert (abs(points(group) / scale - (2, 1.5)) < (2, 1.5)).all()
    assert np.hypot(group.vx, group.vy) == pytest.approx(scale)


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="bounce"):
        Confine(BOX, "bounds")
    with pytest.raises(ValueError, match="restitution must be at most 1"):
        Confine(BOX, restitution=2)


def test_each_member_may_have_its_own_rectangle_and_a_map_moves_them():
    world = World()
    group = world.spawn(2, x=30, vx=250)
    group.do(Confine([BOX, (0, 0, 200, 60)], restitution=[1, 0.5]).mapped([[1, 0, 10], [0, 1, 0]]))
    world.step(1)
    assert group.x == pytest.approx([80, 175])
    with pytest.raises(ValueError, match="right must be at least"):
        Confine([BOX, (5, 0, 4, 1)])
