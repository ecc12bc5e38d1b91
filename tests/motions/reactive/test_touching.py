import pickle

import numpy as np
import pytest

from shoal import Emit, Fire, MoveBy, Place, Remove, Touching, Wait, WaitUntil, World
from tests.motions.reactive.playing import FRAME_RATES, play, points

TICK = 1 / 60


def hits(world, seconds, fps=60):
    """What each entity that emits "hit" has touched, and where, by its id."""
    found = {}
    for _ in range(max(round(seconds * fps), 1)):
        world.step(seconds / max(round(seconds * fps), 1))
        world._storage.validate()
        hit = world.emitted("hit")
        found |= dict(zip(hit.group.ids.tolist(), zip(hit.other.ids.tolist(), hit.x, hit.y, strict=True), strict=True))
    return found


def on_touching(other):
    return WaitUntil(Touching(other)) + Emit("hit")


@pytest.mark.parametrize("fps", FRAME_RATES)
@pytest.mark.parametrize("by_tag", [False, True])
def test_a_fast_shot_always_hits_a_thin_wall(fps, by_tag):
    world = World()
    wall = world.spawn(x=1000, y=0, radius=1, length=500, angle=90, tags="wall")
    shots = world.spawn(50, x=-np.arange(50.0), y=np.linspace(-200, 200, 50), radius=3)
    shots.do(MoveBy(1, (3000, 0)).until(Touching("wall" if by_tag else wall)) + Emit("hit"))
    found = hits(world, 1, fps)
    assert [found[shot][0] for shot in shots.ids] == [wall.ids[0]] * 50
    assert shots.x == pytest.approx(996, abs=1e-3)


@pytest.mark.parametrize(("head_start", "touches"), [(0, True), (20, False)])
def test_shots_whose_paths_cross_touch_only_if_they_are_there_at_one_time(head_start, touches):
    world = World()
    shots = world.spawn(2, x=[-75 + head_start, 0], y=[0, -75], vx=[3000, 0], vy=[0, 3000], radius=3, tags="shots")
    shots.do(on_touching("shots"))
    found = hits(world, 0.1)
    assert {shot: hit[0] for shot, hit in found.items()} == (dict([shots.ids, shots.ids[::-1]]) if touches else {})


def gap(a, a_half, b, b_half):
    """Between segments, from many points of the first."""
    along = np.linspace(-1, 1, 41)[:, None]
    offsets = (a - b)[..., None, :] + along * a_half[..., None, :]
    half = b_half[..., None, :]
    nearest = np.clip((offsets * half).sum(-1) / np.maximum((half * half).sum(-1), 1e-30), -1, 1)
    return np.linalg.norm(offsets - nearest[..., None] * half, axis=-1).min(-1)


@pytest.mark.parametrize(("seed", "by_tag"), [(0, True), (1, False), (2, True)])
def test_contacts_agree_with_brute_force(seed, by_tag):
    rng, world, n = np.random.default_rng(seed), World(), 40
    place, velocity = rng.uniform(0, 200, (2 * n, 2)), rng.normal(0, 1500, (2 * n, 2))
    radius, length, angle = rng.uniform(1, 4, 2 * n), rng.choice([0, 12, 25], 2 * n), rng.uniform(0, 360, 2 * n)
    everyone = world.spawn(2 * n, position=place, velocity=velocity, radius=radius, length=length, angle=angle)
    shots, fish = everyone[:n], everyone[n:]
    fish.tag("fish")
    shots.do(on_touching("fish" if by_tag else fish))
    found = hits(world, TICK)
    half = 0.5 * length[:, None] * np.column_stack([np.cos(np.radians(angle)), -np.sin(np.radians(angle))])

    def gaps(shot, times):
        at = place + velocity * times[:, None, None]
        return gap(at[:, shot, None], half[shot], at[:, n:], half[n:]) - radius[shot] - radius[n:]

    for shot, entity in enumerate(shots.ids):
        if entity not in found:
            assert gaps(shot, np.linspace(0, TICK, 40)).min() > -1e-3
            continue
        other, x, y = found[entity]
        time = (np.array([x, y]) - place[shot]) @ velocity[shot] / (velocity[shot] @ velocity[shot])
        then = gaps(shot, np.linspace(0, time, 40))
        assert then[-1, list(fish.ids).index(other)] < 0.05
        if time > 1e-7:
            assert then.min() > -1e-3
        else:
            assert other <= fish.ids[np.argmax(then[0] < 0)]
    assert 10 < len(found) < n


def test_points_cross_bare_segments():
    world = World()
    world.spawn(x=10, y=0, length=8, angle=60, tags="wire")
    shot = world.spawn(x=0, y=0, vx=5000)
    shot.do(on_touching("wire"))
    assert hits(world, TICK)[shot.ids[0]][1:] == pytest.approx((10, 0), abs=1e-4)


def test_the_first_touched_wins_and_then_the_older():
    world = World()
    _, older, _ = world.spawn(3, x=[30, 20, 20], y=[0, 1, -1], radius=2, tags="fish")
    shot = world.spawn(x=0, y=0, vx=3000, radius=1)
    shot.do(on_touching("fish"))
    assert hits(world, TICK)[shot.ids[0]][0] == older.ids[0]


def test_an_entity_never_touches_itself_nor_the_dead_nor_an_empty_group():
    world = World()
    one, dead, gone = world.spawn(3, radius=5, tags="all")
    for other in ("all", one, one | dead, dead, dead | gone, one - one, "nobody"):
        one.do(on_touching(other))
    (dead | gone).remove()
    assert not hits(world, 0.1)


def test_touching_at_the_start_counts():
    world = World()
    world.spawn(x=0, y=0, radius=5, tags="fish")
    world.step(0.004)
    shot = world.spawn(x=3, y=0, radius=1)
    shot.do(MoveBy(1, (3000, 0)).until(Touching("fish")))
    play(world, 0.1, 60)
    assert points(shot) == pytest.approx(np.array([[3, 0]]), abs=1e-4)


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_wait_is_swept_only_from_its_start(fps):
    world = World()
    world.spawn(x=10, y=0, radius=1, tags="post")
    late, early = world.spawn(2, vx=3000)
    late.do(Wait(0.005) + on_touching("post"))
    early.do(Wait(0.002) + on_touching("post"))
    assert list(hits(world, 0.1, fps)) == list(early.ids)


@pytest.mark.parametrize("fps", FRAME_RATES)
@pytest.mark.parametrize(("birth", "touches"), [(0.002, True), (0.005, False)])
def test_what_is_born_between_ticks_is_swept_from_its_birth(fps, birth, touches):
    world = World()
    world.spawn(vx=3000).do(on_touching("post"))
    world.spawn(x=10, y=0).do(Wait(birth) + Fire(1, radius=1, tags="post"))
    assert len(hits(world, 0.1, fps)) == touches


@pytest.mark.parametrize("fps", FRAME_RATES)
@pytest.mark.parametrize("seconds", [0.01, TICK, 0.04])
@pytest.mark.parametrize("by_tag", [False, True])
def test_a_flight_that_ends_between_ticks_is_swept_to_its_end(fps, seconds, by_tag):
    world = World()
    walls = world.spawn(2, x=[290 + 400 * seconds, 2000], vx=-400, radius=1, length=900, angle=90, tags="walls")
    shots, until = world.spawn(60, y=np.linspace(-400, 400, 60), radius=2), Touching("walls" if by_tag else walls[0])
    shots[:20].do(MoveBy(seconds, (300, 0)).until(until) + Emit("hit"))
    shots[20:40].do((MoveBy(2 * seconds, (600, 0)).until(until) + Emit("hit")).until(seconds))
    shots[40:].do(MoveBy(seconds, (286, 0)).until(until) + Emit("hit"))
    found = hits(world, 0.1, fps)
    assert [found[shot][0] for shot in shots.ids[:40]] == [walls.ids[0]] * 40
    assert not {found[shot][0] for shot in shots.ids[40:]} & set(walls.ids)
    assert shots.x == pytest.approx([300 * (287 + 400 * seconds) / (300 + 400 * seconds)] * 40 + [286] * 20, abs=1e-3)


@pytest.mark.parametrize("fps", FRAME_RATES)
@pytest.mark.parametrize("seconds", [0.004, 0.04, 0.05])
@pytest.mark.parametrize("times", [1, np.inf])
def test_a_wait_beside_a_flight_is_swept_up_to_its_remove(fps, seconds, times):
    world, hits = World(), []
    wall = world.spawn(x=990, radius=1, length=100, angle=90, tags="walls")
    wait = WaitUntil(Touching("walls")) + Emit("struck")
    shots = world.spawn(2, y=[0, 200], radius=3)
    shots.do((MoveBy(seconds, (1000, 0)) + Remove()) | (wait if times == 1 else wait.forever()))
    for _ in range(fps):
        world.step(1 / fps)
        struck = world.emitted("struck")
        hits += [
            (entity, round(x, 2), other) for entity, x, other in zip(struck.group, struck.x, struck.other, strict=True)
        ]
    assert hits == [(shots[0], 986, wall)] and not shots.alive.any()


@pytest.mark.parametrize("by_tag", [False, True])
def test_a_few_find_among_many_just_what_each_finds_in_a_crowd(by_tag):
    def run(bystanders):
        rng, world = np.random.default_rng(0), World()
        spread = {"position": rng.uniform(0, 3000, (4000, 2)), "velocity": rng.normal(0, 900, (4000, 2))}
        everyone = world.spawn(4000, radius=rng.choice([2, 60], 4000, p=[0.99, 0.01]), length=10, **spread)
        everyone[200:].tag("fish")
        wait = on_touching("fish" if by_tag else everyone[200:])
        everyone[:200].do(wait)
        world.spawn(bystanders, x=1e6).do(wait)
        return hits(world, 0.1)

    assert len(run(1)) > 50
    assert run(1) == run(2000)


def test_jumps_are_not_swept():
    world = World()
    post = world.spawn(x=50, y=0, radius=5, tags="post")
    placed, written = world.spawn(2, radius=1)
    placed.do((Wait(0.02) + Place((100, 0))) | on_touching("post"))
    written.do(on_touching("post"))
    world.step(0.025)
    written.x = 100
    assert not hits(world, 0.1)
    post.x = 150
    assert not hits(world, 0.1)


def test_two_that_remove_each_other_both_hit():
    world = World()
    pair = world.spawn(2, x=[-20, 20], vx=[2000, -2000], radius=1, tags="pair")
    pair.do(on_touching("pair") + Remove())
    assert len(hits(world, 0.1)) == 2
    assert not len(world)


def test_a_wait_for_a_group_survives_pickling():
    world = World()
    posts = world.spawn(30, x=np.arange(30) * 100 + 500, radius=1)
    world.spawn(vx=1000).do(on_touching(posts))
    world.step(0.1)
    copy = pickle.loads(pickle.dumps(world))
    del world
    assert [hit[0] for hit in hits(copy, 1).values()] == [posts.ids[0]]


def test_everybody_on_one_spot_touches_the_oldest_other():
    world = World()
    crowd = world.spawn(30_000, radius=2, tags="crowd")
    crowd.do(on_touching("crowd"))
    found = hits(world, TICK)
    assert [found[one][0] for one in crowd.ids] == [crowd.ids[1]] + [crowd.ids[0]] * 29_999


def test_only_groups_and_tags_can_be_touched():
    with pytest.raises(TypeError, match="group or a tag"):
        Touching((1, 2))
    with pytest.raises(ValueError, match="world"):
        World().spawn().do(on_touching(World().spawn(2)))


@pytest.mark.parametrize("crowding", [1, 400])
@pytest.mark.parametrize("by_tag", [False, True])
def test_a_few_shots_in_a_great_crowd_touch_what_they_would_one_pair_at_a_time(by_tag, crowding):
    """Some fish are giants, and some cross many cells in a tick."""
    rng, world, n, few = np.random.default_rng(3), World(), 6000, 300
    side = 6000 / crowding**0.5
    place, radius = rng.uniform(0, side, (n, 2)), rng.choice([3, 8, 150], n, p=[0.6, 0.398, 0.002])
    velocity = rng.normal(0, 1, (n, 2)) * rng.choice([60, 900, 30_000], (n, 1), p=[0.6, 0.39, 0.01])
    everyone = world.spawn(n, position=place, velocity=velocity, radius=radius)
    shots, fish = everyone[:few], everyone[few:-500]
    fish.tag("fish")
    shots.do(on_touching("fish" if by_tag else fish))
    found = hits(world, TICK)

    p, w = (values[:few, None] - values[few:-500] for values in (place, velocity * TICK))
    closing, gaps, speeds = (
        (p * w).sum(2),
        (p * p).sum(2) - (radius[:few, None] + radius[few:-500]) ** 2,
        (w * w).sum(2),
    )
    roots = closing**2 - speeds * gaps
    shares = np.where(gaps <= 0, 0, np.where((roots >= 0) & (closing < 0), (-closing - abs(roots) ** 0.5) / speeds, 2))
    expected = {shots.ids[i]: fish.ids[shares[i].argmin()] for i in np.flatnonzero(shares.min(axis=1) <= 1)}
    assert len(expected) > 20 and {shot: hit[0] for shot, hit in found.items()} == expected
