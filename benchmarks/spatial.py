"""Hits and queries, in worlds whose rows have been shuffled by churn."""

from functools import partial

import numpy as np
from harness import at_least, at_most, count, lead, listed, main, race
from peers import contacts
from worlds import churned

from shoal.workload import DT, five_curves, populated

AREA_EACH = 1600
"""Square units for each fish: 50,000 have a sea 8,944 wide."""


def scatter(group, side, radii):
    """Place a group at random, and give its rows of x, y and radius. Whole numbers leave no doubt about a contact."""
    rng = np.random.default_rng(len(group))
    circles = np.vstack([rng.integers(0, side, (2, len(group))), rng.choice(radii, len(group))]).astype(float)
    group.x, group.y, group.radius = circles
    return circles


def check_pairs(name, ours, a, b, theirs):
    """Stop unless a peer's indexes are Shoal's pairs."""
    i, j = (np.asarray(indexes, np.int64) for indexes in theirs)
    if a is b:
        i, j = np.minimum(i, j), np.maximum(i, j)
    order = np.lexsort((j, i))
    if (a[i[order]], b[j[order]]) != ours:
        raise AssertionError(f"{name} finds {len(i)} pairs that are not Shoal's {len(ours[0])}")


def hits(options):
    """Shots touching fish of mixed radii."""
    for n in options.each(3_000, 50_000, 500_000):
        side, shot_count = int((AREA_EACH * n) ** 0.5), max(n // 25, 300)
        world = churned(n + shot_count)
        is_shot = np.random.default_rng(1).permutation(len(world)) < shot_count
        shots, fish = world.everyone[is_shot], world.everyone[~is_shot]
        fish.tag("fish")
        a, b = scatter(shots, side, range(2, 5)), scatter(fish, side, range(4, 17))
        peers = {"cKDTree": partial(contacts.with_trees, a, b), "numba grid": contacts.grid_finder(a, b, side)}
        for name, peer in peers.items():
            check_pairs(name, shots.touching(fish), shots, fish, peer())
        ours = {"group": partial(shots.touching, fish), "tag": partial(shots.touching, "fish")}
        times = race(ours | peers, options.seconds)
        slower, sizes = max(times[name] for name in ours), f"{count(shot_count)} by {count(n)}"
        yield at_least(f"{sizes}, against cKDTree", times["cKDTree"] / slower, 20 if n > 3_000 else 10, listed(times))
        yield at_least(f"{sizes}, against a numba grid", times["numba grid"] / slower, 1 if n > 3_000 else None)


def pairs(options):
    """All pairs in a crowd with ten neighbours each."""
    n, reach = options.one(100_000), 20.5
    side, crowd = int(reach * (np.pi * n / 10) ** 0.5), churned(n).everyone
    peers = contacts.all_pair_finders(scatter(crowd, side, [reach / 2])[:2].T.copy(), reach, side)
    for name, peer in peers.items():
        check_pairs(name, crowd.touching(), crowd, crowd, peer())
    yield lead(f"{count(n)}, against the fastest", race({"Shoal": crowd.touching} | peers, options.seconds), 2, n)


def queries(options):
    """Searches on one thread, in steps of as many entities."""
    n = options.one(50_000)
    world, side = churned(n, threads=1), int((AREA_EACH * n) ** 0.5)
    group = world.everyone
    scatter(group, side, [0])
    frames = {"step": partial(populated(five_curves(n), threads=1).step, DT)}
    for name, source in {"world": world, "group": group}.items():
        frames[f"{name}.within"] = partial(source.within, side / 2, side / 2, side / 20)
        frames[f"{name}.nearest"] = partial(source.nearest, side / 2, side / 2, 5)
        frames[f"{name}.outside"] = partial(source.outside, side / 100, side / 100, side, side)
    times = race(frames, options.seconds)
    step = times.pop("step")
    for name, seconds in times.items():
        yield at_most(name, seconds / step, 1, listed({"this": seconds, "a step": step}))


if __name__ == "__main__":
    main(hits, pairs, queries)
