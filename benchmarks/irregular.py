"""Workloads that disorder the storage. The peers always keep their entities grouped by kind."""

from functools import partial
from itertools import cycle

import numpy as np
from harness import at_most, check_same, count, lead, listed, main, pose_of, race, span
from peers.arrays import array_peers, check_steps, race_steps
from peers.formulas import TO_HEADING
from peers.tables import table
from peers.with_numpy import evaluate
from worlds import age, cost, started_singly, sum_of_laps, touring

from shoal import Circle, Emit, Wait, World
from shoal.workload import DT, five_curves, populated, time_frames


def shuffled(swarms):
    """The swarms scattered at random through one world, as a group in the swarms' order."""
    n = sum(map(len, swarms))
    everyone = World().spawn(n)[np.random.default_rng(1).permutation(n)]
    start = 0
    for swarm in swarms:
        group, start = everyone[start : start + len(swarm)], start + len(swarm)
        group.x, group.y = swarm.x, swarm.y
        group.do(swarm.path().forever(), elapsed=swarm.elapsed)
    return everyone


def _against_arrays(swarms, group, target, seconds):
    peers = array_peers(swarms)
    check_steps(group, peers)
    return lead(
        f"{count(len(group))}, against the fastest peer",
        race_steps(group.world, peers, seconds),
        target,
        len(group),
    )


def interleaved(options):
    """Kinds interleaved at random."""
    swarms = five_curves(options.one(200_000))
    yield _against_arrays(swarms, shuffled(swarms), 3, options.seconds)


def own(options):
    """Each entity with its own motion object."""
    swarms = five_curves(options.one(20_000))
    yield _against_arrays(swarms, started_singly(swarms).everyone, 3, options.seconds)


def tour_pose(legs, time):
    """Where `touring(legs)` should be at a time, by the peers' formulas."""
    first = legs[0]
    laps, left = np.divmod(time + sum_of_laps(legs) * first.elapsed / first.duration, sum_of_laps(legs))
    x, y, heading = first.x.copy(), first.y.copy(), np.zeros(len(first))
    for kind, leg in enumerate(legs):
        share = np.clip(left / leg.duration, 0, 1)
        leg_x, leg_y, dx, dy = evaluate(np, kind, (0, laps + share), table(leg, np.float64)[1], 0, np.float64)
        x, y = x + leg_x - leg.x, y + leg_y - leg.y
        heading = np.where(left >= 0, np.arctan2(dy, dx) * TO_HEADING, heading)
        left = left - leg.duration
    return x, y, heading


def aged(options):
    """After 30 s of sequences that change curve. The peers are spared the changes, and run the steady mix."""
    n = options.one(1_000_000)
    legs = five_curves(5 * n)
    world = age(touring(legs), 30)
    check_same("the formula", pose_of(world.everyone), tour_pose(legs, world.time))
    times = race_steps(world, array_peers(five_curves(n)), options.seconds)
    yield lead(f"{count(n)}, against the fastest peer", times, 2, n)


class ChurnedWorld:
    """A world with the peers' `replace`, `step` and `pose`."""

    def __init__(self, swarms):
        self.world = World()
        self.step = self.world.step
        self.ids = [swarm.start(self.world).ids.copy() for swarm in swarms]

    def replace(self, slots, swarms):
        self.world.group(np.concatenate([ids[where] for ids, where in zip(self.ids, slots, strict=True)])).remove()
        for ids, where, swarm in zip(self.ids, slots, swarms, strict=True):
            ids[where] = swarm.start(self.world).ids

    def pose(self):
        return pose_of(self.world.group(np.concatenate(self.ids)))


def churn_plan(swarms, frames):
    """For each frame, the random 1% of each kind that goes, and the raw parameters of those that come."""
    random, plan = np.random.default_rng(2), []
    for frame in range(frames):
        fresh = five_curves(max(5, sum(map(len, swarms)) // 100), seed=frame + 1)
        pairs = zip(swarms, fresh, strict=True)
        plan.append(([random.choice(len(old), len(new), replace=False) for old, new in pairs], fresh))
    return plan


def churn_frame(mover, plan):
    mover.replace(*next(plan))
    mover.step(DT)


def churn(options):
    """1% removed and respawned each frame. The peers overwrite those slots."""
    n = options.one(100_000)
    swarms = five_curves(n)
    movers, plan = {"Shoal": ChurnedWorld(swarms), **array_peers(swarms)}, churn_plan(swarms, 300)
    frames = {name: partial(churn_frame, mover, cycle(plan)) for name, mover in movers.items()}
    for name, frame in frames.items():
        for _ in plan:
            frame()
        check_same(name, movers["Shoal"].pose(), movers[name].pose())
    yield lead(f"{count(n)}, against the fastest peer", race(frames, options.seconds), 3, n)


def survivors(options):
    """A step after a million entities are removed, against a world that only ever held the survivors."""
    removed = options.one(1_000_000)
    for kept in 1000, 100_000:
        world = populated(five_curves(removed) + five_curves(kept))
        world.everyone[:removed].remove()
        yield cost(f"{count(kept)} left, the newest", world, 1.5, options.seconds / 2)
        world = populated(five_curves(removed + kept))
        world.everyone[np.random.default_rng(3).permutation(removed + kept)[:removed]].remove()
        yield cost(f"{count(kept)} left, scattered", world, 1.5, options.seconds / 2)


def compaction(options):
    """The frames after three quarters of a million entities are removed at random, against a frame before that."""
    n = options.one(1_000_000)
    world = populated(five_curves(n))
    ordinary = np.median(time_frames(partial(world.step, DT), 0, 20))
    world.everyone[np.random.default_rng(3).permutation(n)[n // 4 :]].remove()
    first, *rest = time_frames(partial(world.step, DT), 0, 100)
    assert len(world.column("x")) == len(world), "the compaction has not finished"
    for name, seconds in ("the first, which also closes the pools' holes", first), ("the longest other", max(rest)):
        yield at_most(f"{count(n)}: {name}", seconds / ordinary, 5, f"{span(seconds)}, from {span(ordinary)}")


def _chain(n, motion):
    world = World()
    links = world.spawn(n, x=np.arange(n))
    links[1:].follow(links[:-1], turn=True)
    links[0].do(Circle(4, (90, 0), face=True).forever())
    links.do(motion)
    return links


def chain(options):
    """A chain of followers that swing round with its head, against one a tenth as long. Linear is 10x."""
    n = options.one(1000)
    emitting, predicting = {}, {}
    for size in n, n // 10:
        moments = np.random.default_rng(4).uniform(0, DT, size)
        links = _chain(size, Wait(moments) + (Emit("link") + Wait(DT)).forever())
        emitting[count(size)] = partial(links.world.step, DT)
        predicting[count(size)] = partial(_chain(size, Wait(0)).predict, 0.5)
    for name, frames in ("an Emit from each at its own moment", emitting), ("one predict", predicting):
        times = race(frames, options.seconds)
        yield at_most(f"{count(n)}: {name}", times[count(n)] / times[count(n // 10)], 15, listed(times))


if __name__ == "__main__":
    main(interleaved, own, aged, churn, survivors, compaction, chain)
