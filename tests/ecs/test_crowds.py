"""Large groups take other routes than single entities do (sums, holes, compaction), and must end up alike."""

import pickle

import numpy as np
import pytest
from playing import assert_angle, assert_near, place

from shoal import (
    Bezier,
    Call,
    Circle,
    Cycloid,
    Ellipse,
    Emit,
    FadeTo,
    JumpBy,
    MoveBy,
    MoveTo,
    Remove,
    RotateBy,
    RotateTo,
    Run,
    ScaleTo,
    Sine,
    Spline,
    Wait,
    World,
    sample,
)

N = 300


def bend(d, k):
    return Bezier(d, (40, k), (90, -30), (120 + k, 10), face=True)


MOTIONS = {
    "looping": lambda d, k: bend(d, k).forever(),
    "many laps": lambda d, k: Sine(d / 40, (3, 0), k / 9, face=True).forever(),
    "a cusp first": lambda d, k: Cycloid(d, k, 2, face=True),
    "one kind": lambda d, k: (bend(d, k) + bend(d / 2, -k)).forever(),
    "changing kinds": lambda d, k: (bend(d, k) + Circle(d, (k, 5), face=True).eased("back_out")).forever(),
    "waits": lambda d, k: Wait(d) + Ellipse(d, (k, 9), phase=0.3) + Wait(0.1) + JumpBy(d, (k, 0), 30, 2),
    "waypoints": lambda d, k: (MoveTo(d, (k, 0)) + MoveTo(d, (0, k), face=True)) * 3,
    "no time": lambda d, k: MoveBy(d * (k > 40), (k, 0)) + MoveBy(d * (k < 30), (0, k), face=True) + bend(d, k),
    "even": lambda d, k: Spline(d, [(50, 9), (70, -40), (9, 9)], even=True, face=True) + bend(d, k),
    "other columns": lambda d, k: RotateTo(d, 9 * k) + RotateBy(d, k) + FadeTo(d, k) + FadeTo(d, 200).yoyo(),
    "scale": lambda d, k: ScaleTo(d, k / 20).yoyo() + ScaleTo(d, 2),
}


def assert_alike(found, expected):
    assert (found.alive == expected.alive).all()
    found, expected = found[found.alive], expected[expected.alive]
    assert_near(place(found), place(expected), 0.02)
    assert_angle(found.angle, expected.angle, 0.05)
    for name in "alpha", "scale_x":
        assert_near(getattr(found, name), getattr(expected, name))


@pytest.mark.parametrize("in_step", [True, False])
@pytest.mark.parametrize("name", MOTIONS)
def test_a_crowd_does_what_its_members_would_do_alone(name, in_step):
    random = np.random.default_rng(0)
    d, k, x = np.full(N, 0.5) if in_step else random.uniform(0.4, 0.7, N), *random.uniform(10, 60, (2, N))
    elapsed = np.zeros(N) if in_step else random.uniform(0, 0.8, N)
    crowd, loners = (World().spawn(N, x=x, forward=30) for _ in range(2))
    runs = [crowd.do(MOTIONS[name](d, k), elapsed=elapsed)]
    runs += [loners[i].do(MOTIONS[name](d[i], k[i]), elapsed=elapsed[i]) for i in range(N)]
    loners.do(Wait(1e6))  # so that no run is alone on its entity
    for dt in 0.013, 0.21, 0.31, 0.47, 0.13, 1.7, 0.29:
        for group in crowd, loners:
            group.world.step(dt)
        assert_alike(crowd, loners)
    for run in runs:
        run.seek(0.83)
    assert_alike(crowd, loners)


STACKS = {
    "a wiggle": lambda d, k: (bend(d, k) | Sine(d, (0, 0), k / 9, waves=8)).forever(),
    "three, one reversed": lambda d, k: Circle(9 * d, (k, 5)) | bend(9 * d, k).reversed() | MoveBy(9, (0, 400)),
    "not a path": lambda d, k: JumpBy(9 * d, (k, 0), 30, 2) | bend(9 * d, k).eased("sine_in_out"),
    "none facing": lambda d, k: MoveBy(9 * d, (k, 3)) | Circle(9 * d, (k, 5)).eased("back_out"),
    "arc-length tables": lambda d, k: (
        Spline(9 * d, [(50, 9), (70, -40)], even=True) | Ellipse(9, (k, 9), even=True, face=True)
    ),
    "turns": lambda d, k: RotateBy(9 * d, k) | RotateBy(9 * d, 3 * k).eased("quad_in"),
    "restarting": lambda d, k: (Wait(d) + (bend(d, k) | Circle(d, (k / 9, 1)))).forever(),
}


@pytest.mark.parametrize("n", [3, 299, 17_000])
@pytest.mark.parametrize("name", STACKS)
def test_a_crowds_parallel_motions_add_up_as_samples_of_them_do(name, n):
    random = np.random.default_rng(1)
    motion = STACKS[name](random.uniform(0.4, 0.7, n), random.uniform(10, 60, n))
    crowd = World().spawn(n, forward=30)
    crowd.do(motion)
    for dt in 0.113, 0.61, 0.93, 1.7:
        crowd.world.step(dt)
        expected = sample(motion, crowd.world.time, forward=30)
        assert_near(place(crowd), place(expected), 0.02)
        assert_angle(crowd.angle, expected.angle, 0.05)


@pytest.mark.parametrize("turn", [True, False])
@pytest.mark.parametrize("name", ["looping", "a cusp first", "waits", "waypoints", "other columns"])
def test_a_crowd_of_followers_does_what_smaller_ones_would(name, turn):
    d, k = np.random.default_rng(2).uniform((0.4, 10), (0.7, 60), (N, 2)).T

    def school(part):
        world = World()
        leaders, followers = world.spawn(2), world.spawn(len(d[part]), x=k[part])
        leaders[0].do(Circle(2.9, (80, 0), face=True).forever())
        followers.follow(leaders[np.arange(len(followers)) % 2], turn=turn)
        followers.do(MOTIONS[name](d[part], k[part]))
        return followers

    parts = slice(0, N // 2), slice(N // 2, N)
    crowd, *halves = map(school, (slice(0, N), *parts))
    for dt in 0.013, 0.21, 0.31, 0.47, 0.13, 1.7:
        for group in crowd, *halves:
            group.world.step(dt)
        for part, half in zip(parts, halves, strict=True):
            assert_alike(crowd[part], half)


def test_a_great_many_followers_are_placed_as_a_read_would_place_them():
    """A write that changes nothing has every follower placed afresh, one by one."""
    world, random = World(threads=2), np.random.default_rng(3)
    fish = world.spawn(13_000, x=random.uniform(0, 99, 13_000))
    d, k = random.uniform((0.4, 10), (0.7, 60), (len(fish), 2)).T
    run = fish[::2].do(bend(d[::2], k[::2]) * 4 + Call(id) + Circle(1, (9, 0), face=True).forever())
    fish[10:99].follow(fish[random.integers(10, size=89)], turn=True)
    fish[99:9000].follow(fish[random.integers(99, size=8901)], turn=True)
    changes = [
        lambda: None,
        lambda: fish[9000:].follow(fish[3]),
        lambda: fish[200:300].follow(fish[12_000], turn=True),
        lambda: fish[400:500].unfollow(),
        lambda: setattr(fish[::3], "x", 7),
        lambda: setattr(fish[::5], "angle", 7),
        lambda: run[::3].seek(0.2),
        lambda: run[::4].pause(),
        lambda: fish[::7].do(MoveTo(0.3, (9, 9)) | RotateBy(1, 40), clock="slow"),
        lambda: world.clock("slow").pause(),
        lambda: run[::5].stop(),
        lambda: fish[11].do(Wait(0.1) + Remove()),
        lambda: fish[600:700].remove(),
        lambda: fish[700:720].clone(),
        lambda: fish[4200:].remove(),
    ]
    for change in changes:
        change()
        for _ in range(3):
            world.step(0.13)
            twin = pickle.loads(pickle.dumps(world.everyone))
            twin[0].angle = twin[0].angle
            np.testing.assert_allclose(place(world.everyone), place(twin), atol=0.02)
            assert_angle(world.everyone.angle, twin.angle, 0.05)


def test_a_crowd_may_hold_the_dead_the_busy_and_the_same_entity_twice():
    fish = World().spawn(100)
    fish[10:13].remove()
    fish[40].do(MoveBy(1, (0, 10)))
    fish[np.r_[:60, 55:100]].do(MoveBy(1, (100, 0)), stagger=0.001)
    fish.world.step(2)
    expected = np.full(100, 100 + 0j)
    expected[40], expected[55:60] = 100 + 10j, 200
    assert_near(place(fish)[fish.alive], expected[fish.alive])


def test_newcomers_fill_the_lowest_rows():
    fish = World().spawn(9000)
    fish[np.random.default_rng(1).permutation(9000)[:700]].remove()
    free = np.flatnonzero(~fish.alive)
    assert [*fish.world.spawn(300).rows, *fish.world.spawn(402).rows] == [*free, 9000, 9001]


STEADY = [
    lambda v: MoveBy(1, (v, 0)).forever(),
    lambda v: MoveBy(0.01, (v / 100, 0)).forever(),
    lambda v: (MoveBy(0.3, (0.3 * v, 0)) + Sine(0.2, (0.2 * v, 0), 0)).forever(),
    lambda v: (MoveBy(0.3, (0.3 * v, 0)) + MoveBy(0.1, (0.1 * v, 0))).forever(),
    lambda v: MoveBy(50, (20 * v, 0)) | Sine(50, (30 * v, 0), 0),
]
"""Ways of going right at v units a second."""


@pytest.mark.parametrize("seed", range(40))
def test_crowds_that_come_and_go_keep_their_pace(seed):
    world, random = World(), np.random.default_rng(seed)
    most, ways = (9000, 60, 300, 20)[seed % 4], random.choice(STEADY, random.integers(1, 4))
    fish, x, v, moving, runs = world.spawn(0), np.zeros(0), np.zeros(0), np.zeros(0, bool), []
    for _ in range(60):
        first, last = np.sort(random.integers(len(fish) + 1, size=2))
        some = np.arange(first, last) if random.random() < 0.5 else np.flatnonzero(random.random(len(fish)) < 0.4)
        action = random.choice(["spawn", "spawn", "remove", "remove", "stop", "pause", "step", "step"])
        if action == "spawn":
            speeds, late = random.uniform(1, 9, random.integers(most)), random.choice([0, 0.05, 0.7])
            runs.append(world.spawn(len(speeds)).do(random.choice(ways)(speeds), elapsed=late))
            fish = world.group([*fish.ids, *runs[-1].group.ids])
            x, v, moving = np.r_[x, late * speeds], np.r_[v, speeds], np.r_[moving, speeds > 0]
        elif action == "remove":
            fish[some].remove()
            fish, x, v, moving = (part[fish.alive] for part in (fish, x, v, moving))
        elif action == "stop":
            fish[some].stop()
            v[some] = 0
        elif action == "pause":
            moving[some] = go = random.random() < 0.6
            for run in runs:
                (Run.resume if go else Run.pause)(run.on(fish[some]))
        else:
            world.step(dt := random.uniform(0, 0.4))
            x += dt * v * moving
        assert_near(fish.x, x, 0.01)


HEARD = []


def note(entity):
    HEARD.append(entity.x[0])


def busy(fish):
    """Start a little of everything on a group, and give the run."""
    k = np.linspace(10, 60, len(fish))
    fish.x, fish.alpha, fish.fuel = k, 100 + k, k
    fish[::2].do(Bezier(3, (9, k[::2]), (50, 0), (90, 9), even=True) | FadeTo(2, 0), clock="slow")
    fish[1::7].follow(fish[0], turn=True)
    fish[3::5].do(Wait(1.5) + Call(note) + Emit("gone") + Remove())
    return fish.do(Circle(k / 20, (k, 0), face=True).forever())


@pytest.fixture
def pair():
    """The scattered survivors of a large world, and the same entities in a world of their own."""
    thinned, fresh = World(), World()
    for world in thinned, fresh:
        world.add_column("fuel")
        world.clock("slow").speed = 0.5
    everyone, kept = thinned.spawn(40_000), np.arange(40_000) % 97 == 5
    everyone[~kept].do(Circle(1, (9, 0)).forever())
    groups = everyone[kept], fresh.spawn(kept.sum())
    runs = [busy(group) for group in groups]
    for world in thinned, fresh:
        world.step(0.4)
    everyone[~kept].remove()
    return *groups, runs, everyone[~kept]


def test_survivors_are_compacted_and_their_handles_go_on_working(pair):
    survivors, fresh, runs, dead = pair
    world = survivors.world
    for dt in 0.3, 0.5, 0.6, 1.0:
        heard = []
        for group, run in zip((survivors, fresh), runs, strict=True):
            HEARD.clear()
            group.world.step(dt)
            heard.append([*HEARD, *group.world.emitted("gone").x])
            run[::3].speed = 1 + dt
            run[5:9].seek(dt)
            group[2::11].y += 4
        assert_near(*heard, 0.02)
        assert_alike(survivors, fresh)
        assert len(world.column("x")) <= len(survivors)
        living = survivors[survivors.alive]
        assert_near(world.column("x")[living.rows], living.x)
        assert (world.everyone.ids == living.ids).all() and (living.fuel == fresh[fresh.alive].fuel).all()
    newcomers = world.spawn(30_000, x=7)
    dead.remove()
    assert not dead.alive.any() and (newcomers.x == 7).all()
    assert_alike(survivors, fresh)


def test_compacting_again_finds_those_moved_before(pair):
    survivors, fresh, _, _ = pair
    for group in survivors, fresh:
        group.world.step(0.1)
    wave = survivors.world.spawn(30_000, x=np.arange(30_000))
    wave[np.arange(30_000) % 50 > 0].remove()
    for group in survivors, fresh:
        group.world.step(0.1)
    assert (wave[::50].x == np.arange(0, 30_000, 50)).all() and wave[::50].rows.max() < 1100
    assert_alike(survivors, fresh)


def test_snapshots_and_pickles_cross_a_compaction_bit_for_bit(pair):
    survivors, world = pair[0], pair[0].world
    snapshots, ends = [], []
    for _ in range(2):
        snapshots.append(world.snapshot())
        world.step(0.25)
    ends.append(place(survivors))
    for steps, snapshot in zip((2, 1), snapshots, strict=True):
        world.restore(snapshot)
        for group in pickle.loads(pickle.dumps(survivors)), survivors:
            for _ in range(steps):
                group.world.step(0.25)
            ends.append(place(group))
    assert (np.array(ends) == ends[0]).all()
