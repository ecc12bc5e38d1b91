"""What a callback does to who follows whom happens at its moment, whatever the frame rate."""

import os
import random
from contextlib import suppress

import numpy as np
import pytest
from playing import assert_angle, assert_near, place, started, step_for

from shoal import Call, Circle, Emit, MoveBy, MoveTo, Remove, RotateBy, Sequence, Wait, World

ANY_RATE = pytest.mark.parametrize("rate", [0, 7, 60, 240])
CORNER = MoveBy(0.515, (309, 0)) + MoveBy(0.5, (0, 100))
LOOKS = {
    "nothing": lambda other: None,
    "reads": lambda other: other.x,
    "queries": lambda other: other.world.within(0, 0, 1e6),
    "predicts": lambda other: other.predict(0.5),
    "counts": lambda other: len(other.world),
}
LOOKS_AND_ENDS = pytest.mark.parametrize(
    ("look", "end"), [*((look, Wait(0)) for look in LOOKS), ("nothing", Remove())], ids=str
)
"""An entity that a callback has seen as gone by the step's end stays gone, so those that look meet no Remove."""


@ANY_RATE
@LOOKS_AND_ENDS
@pytest.mark.parametrize("caller", ["leader", "follower", "bystander"])
def test_following_from_a_callback_starts_at_that_moment(caller, look, end, rate):
    world = World()
    cast = dict(zip(["leader", "follower", "bystander"], world.spawn(3), strict=True))
    leader, follower = cast["leader"], cast["follower"]
    leader.do(CORNER + end)
    follower.do(MoveBy(0.51, (0, 10)) + MoveBy(0.2, (0, 10)))

    def join(_):
        LOOKS[look](leader)
        LOOKS[look](follower)
        follower.follow(leader)

    cast[caller].do(Wait(0.501) + Call(join))
    step_for(world, 2, rate)
    assert_near(place(follower), 8.4 + 120j)


@ANY_RATE
@LOOKS_AND_ENDS
def test_a_callback_removes_and_clones_others_at_its_moment(look, end, rate):
    world, fish, _ = started(CORNER + end)
    last, clones = [], []
    world.on_removed(lambda gone: last.extend(place(gone)))

    def act(_):
        LOOKS[look](fish)
        clones.append(fish.clone())
        clones[0].stop()
        fish.remove()

    world.spawn().do(Wait(0.501) + Call(act))
    step_for(world, 2, rate)
    assert_near([*last, *place(clones[0])], [300.6, 300.6])


@ANY_RATE
@pytest.mark.parametrize("parting", ["Remove", "remove", "unfollow", "leader's callback", "own callback"])
def test_a_to_motion_takes_offsets_from_where_the_leader_was_left(parting, rate):
    world = World()
    leader, follower = world.spawn(2, x=[590, 620], y=500)
    follower.follow(leader)
    leader.do(MoveBy(0.1, (10, 0)) + {"Remove": Remove()}.get(parting, Wait(0)))
    follower.do(Wait(0.2) + MoveTo(1, (0, 0)))
    if parting.endswith("callback"):
        (follower if parting == "own callback" else leader).do(Wait(0.1) + Call(lambda _: follower.unfollow()))
    elif parting != "Remove":
        step_for(world, 0.1, rate)
        leader.remove() if parting == "remove" else follower.unfollow()
    step_for(world, 2, rate)
    assert_near(place(follower), 0 if parting == "own callback" else 600 + 500j)
    follower.do(MoveTo(1, (5, 5)))
    world.step(1)
    assert_near(place(follower), 5 + 5j)


def play_a_shifting_family(seed, rate):
    """Callbacks look about, then follow, unfollow, clone and remove at random. Gives the members and what they saw."""
    world, choose, seen = World(), random.Random(seed), []
    members = list(world.spawn(8, x=np.arange(8) * 30))
    looks, end = (list(LOOKS.values()), Wait(0)) if seed % 2 else ([LOOKS["predicts"]], Remove())

    def meddle(own):
        seen.append(place(own)[0])
        one, other = (choose.choice([own, *choose.sample(members, 2)]) for _ in range(2))
        choose.choice(looks)(choose.choice([one, other]))
        match choose.choice(["follow"] * 4 + ["unfollow", "unfollow", "clone", "remove"]):
            case "follow":
                with suppress(ValueError):  # a cycle
                    one.follow(other, turn=choose.random() < 0.5)
            case "clone" if len(members) < 12:
                members.append(one.clone())
            case "unfollow" | "remove" as action:
                getattr(one, action)()

    def part():
        seconds, point = choose.uniform(0.1, 0.9), (choose.uniform(-90, 90), choose.uniform(-90, 90))
        paths = [kind(seconds, point, face=choose.random() < 0.3) for kind in (MoveBy, MoveTo, Circle)]
        return choose.choice([*paths, RotateBy(seconds, point[0]), *[Wait(seconds) + Call(meddle)] * 2])

    for member in members:
        motion = Sequence(*[part() for _ in range(3)])
        member.do(choose.choice([motion, motion.forever(), motion + Wait(0.05) + end]))
    step_for(world, 3, rate)
    return world.group([member.ids[0] for member in members]), seen


@pytest.mark.parametrize("seed", range(2000 if os.environ.get("SHOAL_LONG") else 60))
def test_a_family_that_callbacks_rearrange_does_the_same_in_any_steps(seed):
    slow, expected = play_a_shifting_family(seed, 100)
    for rate in 0, 3:
        members, seen = play_a_shifting_family(seed, rate)
        assert_near(seen, expected, 0.05)
        assert members.alive.tolist() == slow.alive.tolist()
        assert_near(place(members)[slow.alive], place(slow)[slow.alive], 0.05)
        assert_angle(members.angle[slow.alive], slow.angle[slow.alive], 0.05)


@pytest.mark.parametrize("steps", [[3], [1.5, 1.5], [1, 2]], ids=str)
def test_a_boundary_at_a_callbacks_moment_has_been_crossed_whatever_calls_are_to_come(steps):
    world, clones = World(), []
    world.after(1, lambda: (clones.append(fish.clone()), clones[0].stop()))
    _, fish, _ = started(MoveBy(1, (100, 0)) + MoveBy(0, (5, 0)), world=world)
    fish.do(Wait(2) + Call(len))
    for dt in steps:
        world.step(dt)
    assert_near(clones[0].x, 105)


@ANY_RATE
def test_a_leader_does_not_leap_past_an_on_done_that_follows_it(rate):
    world, leader, _ = started((MoveBy(0.1, (10, 0)) + MoveBy(0.1, (0, 10))).forever())
    first, second, timer = world.spawn(3)
    first.follow(leader)
    timer.do(Wait(2.05)).on_done(lambda: second.follow(leader))
    step_for(world, 4, rate)
    assert_near(place(second), 95 + 100j)


def test_remove_waits_for_a_newer_runs_instants():
    world, fish, _ = started(Wait(1) + Remove())
    seen = []
    fish.do(Wait(1) + Call(seen.append) + Emit("last"))
    world.step(2)
    assert (len(seen), len(world.emitted("last")), len(world)) == (1, 1, 0)
