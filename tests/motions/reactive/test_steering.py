import pickle

import numpy as np
import pytest

from shoal import Aim, Chase, Circle, Emit, Face, Fire, Flee, Flock, Remove, Seek, Touching, Wait, Wander, World
from tests.motions.reactive.playing import FRAME_RATES, play, points


def scatter(world, count, side, seed=0, **columns):
    return world.spawn(count, position=np.random.default_rng(seed).uniform(0, side, (count, 2)), **columns)


def speeds(group):
    return np.hypot(group.vx, group.vy)


def distances(group):
    """Between every two members; infinite from one to itself."""
    found = np.linalg.norm(points(group)[None] - points(group)[:, None], axis=-1)
    return found + np.diag(np.full(len(group), np.inf))


def record(world, group, ticks):
    """Positions and velocities at each tick."""
    rows = [(world.step(1 / 60), points(group), np.column_stack([group.vx, group.vy]))[1:] for _ in range(ticks)]
    return np.array(rows, float).swapaxes(0, 1)


@pytest.mark.parametrize("fps", FRAME_RATES)
@pytest.mark.parametrize("delay", [0, 0.007])
def test_seek_arrives(fps, delay):
    world = World()
    one = world.spawn()
    one.do(Wait(delay) + Seek((300, 400), 250))
    play(world, 1, fps)
    assert speeds(one) == pytest.approx(250, rel=1e-3)
    play(world, 4, fps)
    assert points(one) == pytest.approx(np.array([[300, 400]]), abs=1e-3)


@pytest.mark.parametrize("tick", [1 / 240, 1 / 60, 1 / 5])
@pytest.mark.parametrize("goal", [0.3, 40.1, 1000.7])
def test_seek_never_overshoots_and_comes_to_rest(tick, goal):
    world = World(tick=tick)
    one = world.spawn()
    one.do(Seek((goal, 0), 600))
    places, velocities = record(world, one, 900)
    assert velocities[:, 0, 0].min() == 0 == velocities[-1, 0, 0]
    assert places[:, 0, 0].max() == pytest.approx(goal, abs=1e-3)


def test_a_seek_sets_off_as_it_starts_and_stops_when_its_target_is_gone():
    world = World()
    world.step(0.005)
    bait, one = world.spawn(x=0, y=900), world.spawn()
    one.do(Seek(bait, 100))
    assert one.vx[0] == 0 < one.vy[0]
    play(world, 1, 60)
    bait.remove()
    play(world, 3, 60)
    assert speeds(one) == 0


def test_weights_set_the_blend():
    world = World()
    ones = world.spawn(3)
    ones.do(Seek((1e7, 0), 100, weight=[1, 3, 0]) | Seek((0, 1e7), 100))
    play(world, 2, 60)
    assert np.column_stack([ones.vx, ones.vy]) == pytest.approx(np.array([[50, 50], [75, 25], [0, 100]]), abs=0.01)


def test_flee_leaves_the_radius_and_rests():
    world = World()
    world.spawn(tags="shark")
    near, far, on_it = fish = world.spawn(3, x=[10, 81, 0])
    fish.do(Flee("shark", 80, 200))
    _, velocities = record(world, fish, 180)
    assert 190 < velocities[:, 0, 0].max() <= 200
    assert 79 < near.x[0] < 110
    assert (near.y[0], far.x[0], speeds(near)[0]) == (0, 81, 0)
    assert np.hypot(on_it.x, on_it.y) > 79


def test_wanderers_take_their_own_courses_whatever_the_tick():
    def ends(tick, seed=0):
        world = World(tick=tick)
        ones = world.spawn(300)
        ones.do(Wander(100, seed))
        play(world, 10, 1)
        assert speeds(ones) == pytest.approx(100, rel=1e-3)
        return points(ones)

    usual = ends(1 / 60)
    spread = usual.std()
    assert 200 < spread < 650
    assert abs(usual.mean(0)).max() < spread / 4
    assert np.linalg.norm(ends(1 / 60, seed=1) - usual, axis=1).mean() > spread
    for tick in 1 / 15, 1 / 240:
        assert np.linalg.norm(ends(tick) - usual, axis=1).mean() < spread / 10


@pytest.mark.parametrize(("radius", "speed"), [(1, 2), (1, 10), (40, 90), (40, 400), (500, 1000), (500, 150)])
def test_a_flock_forms_smooth_schools(radius, speed):
    world = World()
    fish = scatter(world, 150, 5 * radius)
    fish.do(Flock(radius, speed))
    world.step(max(20 * radius / speed, 8))
    _, velocities = record(world, fish, 60)
    apart, headings = distances(fish) / radius, velocities / np.linalg.norm(velocities, axis=-1, keepdims=True)
    assert 0.2 < np.median(apart.min(1)) < 0.6
    assert apart.min() > 0.1
    assert 6 < (apart < 1).sum(1).mean() < 40
    assert (headings[-1] @ headings[-1].T)[apart < 1].mean() > 0.95
    assert 0.85 * speed < speeds(fish).mean() <= speed * 1.000001
    assert np.degrees(abs(np.diff(headings, 2, axis=0))).mean() < 0.1


def test_the_blend_is_smooth_and_no_faster_than_the_greatest_speed():
    world = World()
    fish = scatter(world, 200, 200)
    world.spawn(x=100, y=-100, tags="shark").do(Circle(3, (0, 120)).forever())
    fish.do(Flock(40, 90) | Flee("shark", 80, 200))
    fish.do(Wander(50) | Seek((100, 100), 60, weight=0.5))
    _, velocities = record(world, fish, 300)
    assert 120 < np.linalg.norm(velocities, axis=-1).max() <= 200
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=-1).max() < 60


@pytest.mark.parametrize("radius", [1, 40, 500])
def test_a_school_flows_round_a_predator_and_closes_behind_it(radius):
    world = World()
    fish = scatter(world, 300, 7 * radius, vx=2 * radius)
    fish.do(Flock(radius, 2 * radius) | Flee("shark", 2 * radius, 5 * radius))
    world.step(10)
    x, y = points(fish).mean(0)
    shark, width = world.spawn(x=x + 7 * radius, y=y, tags="shark"), fish.y.std()
    places, _ = record(world, fish, 720)
    assert np.linalg.norm(places - points(shark), axis=-1).min() > radius
    assert 0.25 < (places[300, :, 1] > y).mean() < 0.75
    assert fish.x.min() > shark.x[0]
    assert np.diff(np.sort(fish.y)).max() < radius
    assert fish.y.std() < 1.5 * width


def test_a_clone_wanders_its_own_way():
    world = World()
    one = world.spawn()
    one.do(Wander(100))
    twin = one.clone()
    play(world, 3, 60)
    assert np.linalg.norm(points(one) - points(twin)) > 10


def test_mates_are_those_who_run_one_flock_or_have_its_tag():
    def turn(first, second):
        world = World()
        one, other = world.spawn(2, y=[0, 30], vx=50, tags="fish")
        one.do(first)
        other.do(second)
        play(world, 0.3, 60)
        return one.y[0]

    flock = Flock(40, 50)
    assert turn(flock, flock) > 0.5
    assert turn(flock, Flock(40, 50)) == 0
    assert turn(Flock(40, 50, mates="fish"), Wait(1)) > 0.5
    assert turn(Flock(40, 50, mates="nobody"), flock) == 0
    assert turn(Flock(29, 50, mates="fish"), Wait(1)) == 0


def test_a_member_feels_every_mate_within_its_radius_and_no_other():
    def first_velocity(members):
        world = World()
        fish = world.spawn(len(members), position=members)
        fish.do(Flock(10, 5))
        world.step(1 / 60)
        return fish.vx[0], fish.vy[0]

    rng = np.random.default_rng(0)
    near, angles = np.vstack([[0, 0], rng.uniform(-7, 7, (63, 2))]), rng.uniform(0, 7, 3000)
    ring = 10.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert first_velocity(np.vstack([near, ring])) == pytest.approx(first_velocity(near), rel=1e-4)
    assert first_velocity(near[:-1]) != pytest.approx(first_velocity(near), rel=1e-4)


@pytest.mark.parametrize("mates", [None, "fish"])
def test_each_member_feels_what_it_would_if_all_had_its_radius(mates):
    def first_velocities(radius):
        world = World()
        fish = world.spawn(60, position=np.random.default_rng(0).uniform(0, 100, (60, 2)), tags="fish")
        fish.do(Flock(radius, 5, mates=mates))
        world.step(1 / 60)
        return fish.velocity

    radii = np.resize([3, 10, 20, 21, 40, 5000], 60)
    mixed = first_velocities(radii)
    for radius in set(radii):
        assert mixed[radii == radius] == pytest.approx(first_velocities(radius)[radii == radius], rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("count", [2, 20_000])
def test_a_flock_on_one_spot_spreads(count):
    world = World()
    fish = world.spawn(count, x=5, y=5, vx=10, tags="fish")
    fish.do(Flock(40, 90) | Flee("fish", 1, 10, weight=1e-3))
    play(world, 0.5, 60)
    assert np.isfinite(points(fish)).all()
    assert np.ptp(points(fish), axis=0).max() > (5 if count == 2 else 40)


def test_steering_follows_its_clock_and_rests_when_paused_or_stopped():
    def run(seconds, speed):
        world = World()
        world.clock("sea").speed = speed
        fish = world.spawn(2, x=[0, 20], clock="sea")
        fish.do(Wander(80) | Flock(40, 80))
        play(world, seconds, 60)
        return world, fish

    (_, usual), (world, slow) = run(1, 1), run(2, 0.5)
    assert points(slow) == pytest.approx(points(usual), abs=2)
    slow[0].pause()
    slow[1].stop()
    before = points(slow)
    play(world, 0.5, 60)
    assert points(slow) == pytest.approx(before)


def tank(threads=1):
    world = World(threads=threads)
    fish = scatter(world, 9000, 1500, radius=4, length=10, tags="fish")
    school = Flock(40, 90)
    fish[:6000].do(school | Flee("shots", 80, 200) | Wander(60, weight=0.3))
    fish[6000:].do(Flock(np.linspace(20, 50, 3000), 70, mates="fish") | Seek("shots", 50) | Flee((700, 700), 300, 99))
    fish[::7].do(Wait(np.linspace(0, 0.3, len(fish[::7]))) + Remove())
    shot = Seek("fish", 600).until(Touching("fish")) + Emit("hit") + school
    scatter(world, 5, 1500, 1).do((Fire(2, shot, x=[0, 30], radius=3, tags="shots") + Wait(0.013)).forever())
    return world


def state(world):
    everyone = world.tagged("fish") | world.tagged("shots")
    return np.array([everyone.x, everyone.y, everyone.vx, everyone.vy]).tobytes()


def test_the_same_bits_in_any_frames_on_any_threads_and_after_restore():
    plain, split = tank(), tank(threads=3)
    plain.step(0.4)
    for seconds in np.diff([0, *np.sort(np.random.default_rng(0).uniform(0, 0.21, 30)), 0.21]):
        split.step(seconds)
    saved, copy = split.snapshot(), pickle.loads(pickle.dumps(split))
    split.step(0.1)
    split.restore(saved)
    for world in split, copy:
        world.step(0.4 - world.time)
        assert state(world) == state(plain)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Flock(0, 1), "radius"),
        (lambda: Flock(1, 1, separation=-1), "separation"),
        (lambda: Flock(1, 1, mates=3), "mates"),
        (lambda: Seek((0, 0), float("nan")), "speed"),
        (lambda: Flee("shark", 1, 1, weight=-1), "weight"),
        (lambda: Wander(1, seed=0.5), "seed"),
        (lambda: Wander(1).reversed(), "Wander"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_they_print_as_written():
    assert repr(Flock(40, 90, mates="fish") | Flee("shark", 80, 200, weight=2) | Wander(5)) == (
        "Flock(40, 90, mates='fish') | Flee('shark', 80, 200, weight=2) | Wander(5)"
    )


def test_a_game_of_fish_and_homing_shots():
    world = World()
    world.add_column("health", 3)
    xs, ys = np.random.default_rng(0).uniform(0, 4000, (2, 50_000))
    fish = world.spawn(50_000, x=xs, y=ys, radius=6, length=20, tags="fish")
    fish.do(Flock(40, 90) | Flee("shots", 80, 200) | Face())

    shot = Chase("fish", speed=600, turn=360).until(Touching("fish")) + Emit("hit") + Remove()
    gun = world.spawn(x=2000, y=0)
    gun.do((Aim("fish") + Fire(3, shot, angle=[-10, 0, 10], radius=3, tags="shots") + Wait(0.2)).forever())

    for _ in range(10):
        world.step(1 / 60)
        world.emitted("hit").other.add("health", -1)
    assert (3 - fish.health).sum() == 3
    assert not len(world.tagged("shots"))
    assert abs((fish.angle + np.degrees(np.arctan2(fish.vy, fish.vx)) + 180) % 360 - 180).max() < 0.01
