import copy

import numpy as np
import pytest

from shoal import Call, MoveBy, Wait, World


def segments(group):
    """Each member's two ends as complex numbers, and its radius."""
    art = group.length / 2 * np.exp(-1j * np.radians(group.forward))
    x_sign, y_sign = np.where(group.flip_x, -1, 1), np.where(group.flip_y, -1, 1)
    half = (art.real * group.scale_x * x_sign + 1j * art.imag * group.scale_y * y_sign) * np.exp(
        -1j * np.radians(group.angle)
    )
    centre = group.x + 1j * group.y
    return centre - half, centre + half, group.radius * np.maximum(abs(group.scale_x), abs(group.scale_y))


def gaps(a, b):
    """The distance between each shape of a and each of b."""
    (p, q, radius), (r, s, other_radius) = (part[:, None] for part in segments(a)), segments(b)

    def to_segment(point, start, end):
        along = ((point - start) * np.conj(end - start)).real / np.maximum(abs(end - start) ** 2, 1e-300)
        return abs(point - start - np.clip(along, 0, 1) * (end - start))

    def straddles(start, end, one, other):
        return ((one - start) * np.conj(end - start)).imag * ((other - start) * np.conj(end - start)).imag < 0

    apart = np.min([to_segment(p, r, s), to_segment(q, r, s), to_segment(r, p, q), to_segment(s, p, q)], axis=0)
    return np.where(straddles(p, q, r, s) & straddles(r, s, p, q), 0, apart) - radius - other_radius


def pairs(found):
    return list(zip(found[0].ids.tolist(), found[1].ids.tolist(), strict=True))


def by_brute_force(a, b=None):
    if b is None:
        a = a[np.sort(np.unique(a.ids, return_index=True)[1])]
        i, j = np.nonzero(np.triu(gaps(a, a) <= 0, 1))
        return pairs((a[i], a[j]))
    i, j = np.nonzero((gaps(a, b) <= 0) & (a.ids[:, None] != b.ids))
    return pairs((a[i], b[j]))


def scattered(world, rng, n, side=300, **columns):
    x, y = rng.uniform(-side, side, (2, n)).astype(np.float32)
    return world.spawn(n, **{"x": x, "y": y, "radius": rng.uniform(2, 9, n)} | columns)


def churned(rng):
    """A world whose next entities take scattered rows, in two runs."""
    world = World()
    old = world.spawn(1500, x=5, radius=50)
    old[rng.random(1500) < 0.5].remove()
    world.step(0)
    return world, old


def capsules(rng, n):
    return {
        "length": rng.uniform(0, 60, n) * (rng.random(n) < 0.8),
        "radius": rng.uniform(0, 4, n) * (rng.random(n) < 0.8),
        "angle": rng.uniform(-720, 720, n),
        "forward": rng.uniform(-180, 180, n) * (rng.random(n) < 0.7),
        "scale_x": rng.uniform(-2, 2, n),
        "scale_y": rng.uniform(-2, 2, n),
        "flip_x": rng.random(n) < 0.5,
        "flip_y": rng.random(n) < 0.5,
    }


CROWDS = {
    "circles": lambda rng, n: {},
    "capsules": capsules,
    "one giant": lambda rng, n: {"radius": np.where(np.arange(n) == n // 2, 250, 3)},
    "every size": lambda rng, n: {"radius": 10 ** rng.uniform(-6, 2, n)},
    "strays": lambda rng, n: {"x": np.where(rng.random(n) < 0.1, rng.choice([-1, 1], n) * 2.0**49, np.arange(n) % 97)},
    "a row": lambda rng, n: {"y": 0},
    "a column": lambda rng, n: {"x": 0},
    "points": lambda rng, n: {"x": rng.integers(-9, 9, n), "y": rng.integers(-9, 9, n), "radius": 0},
    "one spot": lambda rng, n: {"x": 7, "y": -7},
}


@pytest.mark.parametrize("sizes", [(1, 300), (30, 400), (200, 250), (400, 12)])
@pytest.mark.parametrize("crowd", CROWDS)
def test_the_pairs_and_their_order_are_those_of_brute_force(crowd, sizes):
    rng = np.random.default_rng(sum(sizes))
    world, old = churned(rng)
    a = scattered(world, rng, sizes[0], **CROWDS[crowd](rng, sizes[0]))
    old.remove()
    world.step(0)
    b = scattered(world, rng, sizes[1], **CROWDS[crowd](rng, sizes[1]))
    b = b[rng.permutation(len(b))]
    assert pairs(a.touching(b)) == by_brute_force(a, b)
    assert pairs(b.touching()) == by_brute_force(b)
    assert pairs(b.touching(b)) == by_brute_force(b, b)


def test_repeated_members_pair_at_each_place_and_removed_ones_never():
    rng, world = np.random.default_rng(1), World()
    crowd = scattered(world, rng, 200, side=80)
    a, b = crowd[rng.integers(0, 200, 150)], crowd[rng.integers(0, 200, 300)]
    crowd[::3].remove()
    scattered(world, rng, 70, side=80)
    assert pairs(a.touching(b)) == by_brute_force(a, b) != []
    assert pairs(a.touching()) == by_brute_force(a) != []


def test_a_tag_stands_for_its_living_members_in_spawn_order():
    rng = np.random.default_rng(2)
    world, old = churned(rng)
    shots = scattered(world, rng, 40, radius=30, tags="shots")
    fish = [scattered(world, rng, 300, tags="fish")]
    old.remove()
    world.step(0)
    fish.append(scattered(world, rng, 300, tags="fish"))
    fish[0][::5].remove()
    everyone = world.group(np.concatenate([part.ids for part in fish]))
    assert pairs(shots.touching("fish")) == by_brute_force(shots, everyone) != []
    assert pairs(shots.touching("shots")) == by_brute_force(shots, shots)
    assert pairs(shots.touching("never used")) == []


def test_empty_groups_touch_nothing():
    world = World()
    assert pairs(world.everyone.touching()) == pairs(world.everyone.touching("fish")) == []
    some = world.spawn(3, radius=1)
    assert pairs(some.touching(some[:0])) == pairs(some[:0].touching(some)) == pairs(some[0].touching()) == []


@pytest.mark.parametrize(
    ("shape", "reached", "missed"),
    [
        ({"radius": 5}, (3, 4), (3, 4.01)),
        ({"radius": 1, "length": 20}, (11, 0), (0, 1.01)),
        ({"radius": 1, "length": 20, "angle": 90}, (0, 11), (1.01, 0)),
        ({"radius": 1, "length": 20, "forward": -90}, (0, 11), (1.01, 0)),
        ({"radius": 1, "length": 20, "angle": 45}, (7, -7), (7, 7)),
        ({"radius": 1, "length": 20, "forward": 45, "flip_y": True}, (7, 7), (7, -7)),
        ({"radius": 1, "length": 20, "scale": 2}, (22, 0), (22.01, 0)),
    ],
)
def test_a_shape_reaches_exactly_to_its_edge(shape, reached, missed):
    world = World()
    points = world.spawn(2, x=[missed[0], reached[0]], y=[missed[1], reached[1]])
    assert world.spawn(**shape).touching(points)[1] == points[1]


@pytest.mark.parametrize("angle", [0, 30, 45, 77])
def test_segments_on_one_line_touch_only_if_they_overlap(angle):
    along = np.array([0, 11, 30])
    x, y = along * np.cos(np.radians(angle)), -along * np.sin(np.radians(angle))
    rods = World().spawn(3, x=x, y=y, length=[20, 4, 30], radius=0.01, angle=angle)
    assert pairs(rods.touching()) == pairs((rods[0], rods[1]))


def test_shapes_are_where_they_are_shown_after_a_start_on_a_leader_and_in_a_callback():
    world, seen = World(), []
    wall, boat = world.spawn(x=100, radius=5), world.spawn()
    rider = world.spawn(x=50, radius=1)
    rider.follow(boat)
    boat.do(MoveBy(1, (100, 0)), elapsed=0.5)
    assert wall.touching(rider)[1] == rider
    shot = world.spawn(radius=1)
    shot.do(MoveBy(1, (200, 0)) | Wait(0.5) + Call(lambda me: seen.append(len(me.touching(wall)[0]))))
    world.step(1)
    assert seen == [1]
    assert len(shot.touching(wall)[0]) == 0


def test_a_copy_and_a_restored_world_give_the_same_pairs():
    world = World()
    crowd = scattered(world, np.random.default_rng(3), 300, side=100)
    before, snapshot = pairs(crowd.touching()), world.snapshot()
    assert pairs(copy.deepcopy(crowd).touching()) == before
    crowd[::2].remove()
    world.restore(snapshot)
    assert pairs(crowd.touching()) == before


def test_a_crowd_on_one_spot_is_refused_past_the_limit_and_the_world_goes_on():
    crowd = World().spawn(200_000, radius=1)
    with pytest.raises(ValueError, match="at most 20,000,000 pairs"):
        crowd.touching()
    assert len(crowd[:100].touching()[0]) == 100 * 99 // 2


def test_two_crowds_that_just_miss_each_other_are_refused_too():
    world = World()
    with pytest.raises(ValueError, match="tests of near pairs"):
        world.spawn(300_000, radius=1).touching(world.spawn(300_000, x=2.1, radius=1))


def test_the_other_must_be_a_tag_or_a_group_of_the_same_world():
    one = World().spawn()
    with pytest.raises(TypeError, match="must be a Group"):
        one.touching(3)
    with pytest.raises(ValueError, match="another world"):
        one.touching(World().spawn())


@pytest.mark.parametrize("crowd", CROWDS)
def test_a_few_among_most_of_the_world_miss_nothing_even_after_compaction(crowd):
    rng, world = np.random.default_rng(4), World()
    doomed = world.spawn(20_000)
    many = scattered(world, rng, 2001, tags="many", **CROWDS[crowd](rng, 2001))
    few, shuffled = many[rng.integers(0, 2001, 12)], many[rng.integers(0, 2001, 1500)]
    doomed.remove()
    for _ in range(2):
        many[rng.random(2001) < 0.1].remove()
        for _ in range(3):
            assert pairs(few.touching("many")) == by_brute_force(few, many)
            assert pairs(few.touching(shuffled)) == by_brute_force(few, shuffled)
            assert pairs(shuffled.touching(few)) == by_brute_force(shuffled, few)
            world.step(0)
    assert many.rows.max() < 2001


def test_a_giant_meets_a_great_many_in_order():
    world = World()
    many = scattered(world, np.random.default_rng(5), 30_000, tags="many")
    giant = world.spawn(radius=1000)
    assert giant.touching("many")[1] == many
    assert giant.touching(many[::-1])[1] == many[::-1]
