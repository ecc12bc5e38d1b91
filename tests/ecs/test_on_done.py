"""`Run.on_done`."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playing import assert_near, step_for

from shoal import Call, FadeTo, MoveBy, Remove, Wait, World


class Counter:
    count = 0

    def __call__(self):
        self.count += 1


@pytest.fixture
def world():
    return World()


@pytest.mark.parametrize("frames", [1, 7, 60])
@pytest.mark.parametrize("ending", [Wait(0), Remove(), Call(lambda _: None)], ids=["end", "remove", "call"])
def test_it_fires_once_at_the_moment_when_the_last_member_ends(world, frames, ending):
    born, durations = [], np.random.default_rng(0).uniform(0.1, 0.6, 50)
    run = world.spawn(50).do(MoveBy(durations, (10, 0)) + ending)
    run.on_done(lambda: born.append(world.spawn(velocity=(100, 0))))
    del run
    for _ in range(frames):
        world.step(1 / frames)
    assert len(born) == 1
    assert_allclose(born[0].x, 100 * (1 - durations.max()), atol=1e-3)
    assert not world._storage.watches


def test_a_chain_of_runs_loses_no_time(world):
    fish = world.spawn()

    def go():
        fish.do(MoveBy(0.3, (30, 0))).on_done(go)

    go()
    world.step(1)
    assert_allclose(fish.x, 100)


@pytest.mark.parametrize(
    "end",
    [
        lambda run: run.stop(),
        lambda run: run.group.stop(),
        lambda run: run.group.remove(),
        lambda run: run.group.do(Wait(9), name="swim"),
        lambda run: run.seek(5),
    ],
)
def test_it_fires_at_once_on_a_stop(world, end):
    fired = Counter()
    run = world.spawn(2).do(MoveBy(1, (10, 0)), name="swim").on_done(fired)
    end(run[1])
    assert fired.count == 0
    end(run[0])
    assert fired.count == 1
    run.seek(0)
    world.step(2)
    assert fired.count == 1


def test_it_fires_at_once_if_the_run_is_over(world):
    fired = Counter()
    run = world.spawn().do(Wait(1))
    world.step(2)
    run.on_done(fired)
    world.spawn(0).do(Wait(1)).on_done(fired)
    assert fired.count == 2


def test_parts_of_a_run_have_their_own(world):
    order = []
    run = world.spawn(3).do(Wait([0.3, 0.1, 0.2]))
    for i in range(3):
        run[i].on_done(lambda i=i: order.append(i))
    run.on_done(lambda: order.append("all"))
    world.step(1)
    assert order == [1, 2, 0, "all"]


def test_each_of_thousands_of_members_may_have_its_own(world):
    seconds, heard = np.random.default_rng(0).uniform(0, 1, 3000), []
    run = world.spawn(3000).do(Wait(seconds))
    for i in range(3000):
        run[i : i + 2].on_done(lambda i=i: heard.append(i))
    world.step(0.5)
    halfway, count = world.snapshot(), len(heard)
    world.step(1)
    ends = np.maximum(seconds, np.append(seconds[1:], 0))
    assert sorted(heard) == list(range(3000)) and (np.diff(ends[heard]) >= 0).all()
    world.restore(halfway)
    world.step(1)
    assert heard[3000:] == heard[count:3000]


def test_it_follows_pauses_speeds_and_seeks(world):
    fired = Counter()
    run = world.spawn(2).do(Wait([2, 1])).on_done(fired)
    world.step(1.5)
    run[1].seek(0)
    run[1].pause()
    world.step(5)
    run.resume()
    run.speed = 2
    world.step(0.49)
    assert fired.count == 0
    world.step(0.02)
    assert fired.count == 1


@pytest.mark.parametrize("is_late", [False, True])
def test_a_run_that_is_taken_over_ends_when_its_time_is_up(world, is_late):
    fish, fired = world.spawn(), Counter()
    run = fish.do(FadeTo(1, 0))
    if not is_late:
        run.on_done(fired)
    fish.do(FadeTo(5, 100))
    if is_late:
        run.on_done(fired)
    world.step(0.9)
    assert fired.count == 0
    world.step(0.2)
    assert fired.count == 1


def test_it_fires_when_another_run_or_a_leader_removes_the_entity(world):
    leader, rider, loner = world.spawn(3)
    rider.follow(leader, inherit="life")
    fired = Counter()
    for entity in (rider, loner):
        entity.do(Wait(1).forever()).on_done(fired)
    (leader | loner).do(Wait(0.5) + Remove())
    world.step(0.6)
    assert fired.count == 2


@pytest.mark.parametrize("removal_first", [False, True])
def test_a_run_that_another_runs_remove_ends_is_done_at_that_moment(world, removal_first):
    fish = world.spawn()
    starts = [
        lambda: fish.do(Wait(9)).on_done(lambda: world.spawn().do(MoveBy(2, (200, 0)))),
        lambda: fish.do(Wait(0.5) + Remove()),
    ]
    for start in starts[::-1] if removal_first else starts:
        start()
    world.step(2)
    assert world.everyone.x.tolist() == pytest.approx([150])


@pytest.mark.parametrize("rate", [0, 7, 60])
@pytest.mark.parametrize("seconds", [0.31, [0.31, 0.1, 0.2]], ids=str)
@pytest.mark.parametrize("has_calls", [False, True])
def test_a_chain_of_them_on_a_group_loses_no_time(world, has_calls, seconds, rate):
    fish, seen, calls = world.spawn(3), [], []

    def lap():
        seen.append([*fish.x, len(world.within(fish.x[0], 0, 0.01))])
        fish.do(MoveBy(seconds, (31, 0)) | Wait(0.01) + Call(calls.append)).on_done(lap)

    lap()
    if has_calls:
        fish.do((Wait(0.47) + Call(calls.append)).forever())
    step_for(world, 3, rate)
    assert_near(seen, [[31 * k, 31 * k, 31 * k, 3] for k in range(10)])
    assert_near(fish.x, 279 + 31 * np.minimum(0.21 / np.array(seconds), 1) * np.ones(3))
    assert len(calls) == 30 + 18 * has_calls


def test_members_that_a_callback_has_stopped_go_on_from_the_steps_end(world):
    fish = world.spawn(2)
    run = fish.do(MoveBy(9, (900, 0))).on_done(lambda: fish.do(MoveBy(9, (0, 900))))
    world.after(0.5, run.stop)
    world.step(1)
    world.step(1)
    assert_near(fish.position, [[100, 100]] * 2)


def test_a_run_that_a_callback_starts_on_a_waiting_entity_is_not_done_yet(world):
    first, second = world.spawn(2)
    fired = Counter()
    first.do(Wait(0.2) + Call(lambda _: second.do(Wait(1)).on_done(fired)))
    second.do(Wait(0.6) + Call(lambda _: None))
    world.step(1)
    world.step(0.9)
    assert fired.count == 0
    world.step(0.2)
    assert fired.count == 1


def test_it_goes_back_with_a_snapshot_and_into_a_pickle(world):
    early, late = Counter(), Counter()
    run = world.spawn().do(Wait(1)).on_done(early)
    snapshot = world.snapshot()
    copy, copied = pickle.loads(pickle.dumps((world, early)))
    run.on_done(late)
    world.step(2)
    world.restore(snapshot)
    world.step(2)
    copy.step(2)
    assert (early.count, late.count, copied.count) == (2, 1, 1)


def test_an_error_is_raised_after_the_step_and_the_others_still_fire(world):
    fish, fired = world.spawn(velocity=(1, 0)), Counter()
    fish.do(Wait(0.5)).on_done(lambda: 1 / 0).on_done(fired)
    with pytest.raises(ZeroDivisionError):
        world.step(1)
    assert (fired.count, fish.x[0]) == (1, 1)
    with pytest.raises(TypeError, match="fn must be a function"):
        fish.do(Wait(1)).on_done(5)
