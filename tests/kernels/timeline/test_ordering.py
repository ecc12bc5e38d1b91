"""What a callback does to any entity happens at its moment, whatever the frame rate."""

import os
import random
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from playing import assert_angle, assert_near, place, started, step_for

from shoal import (
    Call,
    Circle,
    Emit,
    FadeTo,
    MoveBy,
    MoveTo,
    Remove,
    RotateBy,
    Sequence,
    Wait,
    World,
)

ANY_RATE = pytest.mark.parametrize("rate", [0, 7, 60, 240])
CORNER = MoveBy(0.515, (309, 0)) + MoveBy(0.5, (0, 100))
LOOKS = {
    "nothing": lambda other: None,
    "reads": lambda other: other.x,
    "queries": lambda other: other.world.within(0, 0, 1e6),
    "predicts": lambda other: other.predict(0.5),
    "counts": lambda other: len(other.world),
}
LOOKS_AND_ENDS = pytest.mark.parametrize(("look", "end"), list(product(LOOKS, [Wait(0), Remove()])), ids=str)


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

    def meddle(own):
        seen.append(place(own)[0])
        one, other = (choose.choice([own, *choose.sample(members, 2)]) for _ in range(2))
        choose.choice(list(LOOKS.values()))(choose.choice([one, other]))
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
        member.do(choose.choice([motion, motion.forever(), motion + Wait(0.05) + Remove()]))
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


def play_a_meddled_world(seed, rate):
    """What is seen as commands come at random moments: from timers, or with no rate between steps."""
    world, choose, seen, ends = World(), random.Random(seed), [], []
    members, runs = list(world.spawn(6, x=np.arange(6) * 30, vy=[0, 0, 0, 0, 20, 40], tags="all")), []

    def part():
        seconds, point = choose.uniform(0.05, 0.6), (choose.uniform(-90, 90), choose.uniform(-90, 90))
        paths = [kind(seconds, point, face=choose.random() < 0.3) for kind in (MoveBy, MoveTo, Circle)]
        note = Call(lambda own: seen.append([world.time, *own.position[0]]))
        return choose.choice([*paths, RotateBy(seconds, point[0]), FadeTo(seconds, 99), Wait(seconds) + note])

    def start(member):
        motion = Sequence(*[part() for _ in range(3)])
        motion = choose.choice([motion, motion.forever(), motion.forever(), motion * 2 + Wait(0.01) + Remove()])
        run = member.do(motion, clock=choose.choice([None, "game"]), name=choose.choice([None, "own"]))
        if runs and choose.random() < 0.3:  # not one that may be sought past its end and back in one callback
            run.on_done(lambda: ends.append(world.time))
        else:
            runs.append(run)

    def meddle():
        for _ in range(4):
            (one, other), run, number = choose.sample(members, 2), choose.choice(runs), choose.uniform(0, 2)
            seen.append([len(world), len(world.within(0, 0, 150)), one.alive[0]] if number < 0.5 else [0, 0, 0])
            seen.append(np.nan_to_num([*one.position[0], run.time[0]]))
            match choose.choice(["do", "do", "write", "follow", "clone", "seek", "speed", "clock", "group", "run"]):
                case "do":
                    start(one)
                case "write":
                    setattr(one, choose.choice(["position", "velocity"]), np.nan_to_num(other.position) * 0.5 + 5)
                case "follow":
                    with suppress(ValueError):  # a cycle
                        one.follow(other, turn=number < 1)
                case "clone":
                    members.append(one.clone())
                case "seek":
                    run.seek(number)
                case "speed":
                    run.speed = number
                case "clock":
                    world.clock("game").speed = max(number - 0.5, 0)
                case "group":
                    choose.choice([one.pause, one.resume, one.resume, one.stop, one.unfollow, one.remove])()
                case "run":
                    choose.choice([run.pause, run.resume, run.resume, run.stop])()

    for member in members:
        start(member)
    for moment in sorted(choose.uniform(0, 3) for _ in range(12)):
        if rate is None:
            world.step(moment - world.time)
            meddle()
        else:
            world.after(moment, meddle)
    step_for(world, 3 - world.time, rate or 0)
    everyone = world.tagged("all")
    return np.concatenate([*seen, ends, everyone.x, everyone.y, everyone.alpha])


@pytest.mark.parametrize("seed", range(2000 if os.environ.get("SHOAL_LONG") else 60))
def test_a_callback_does_what_the_game_would_between_steps_that_met_at_its_moment(seed):
    expected = play_a_meddled_world(seed, None)
    for rate in 0, 7, 60:
        assert_near(play_a_meddled_world(seed, rate), expected, 0.05)


def test_remove_waits_for_a_newer_runs_instants():
    world, fish, _ = started(Wait(1) + Remove())
    seen = []
    fish.do(Wait(1) + Call(seen.append) + Emit("last"))
    world.step(2)
    assert (len(seen), len(world.emitted("last")), len(world)) == (1, 1, 0)
