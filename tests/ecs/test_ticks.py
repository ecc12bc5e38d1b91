import numpy as np
import pytest

from shoal import Chase, Circle, MoveBy, World


@pytest.mark.parametrize("frames", [1, 7, 50, 333])
def test_tick_k_is_at_k_ticks(frames):
    world, seen = World(tick=0.02), []
    one = world.spawn()
    one.do(MoveBy(1, (100, 0)))
    world.on_tick(lambda seconds: seen.append((world.time, seconds, one.x[0])))
    for _ in range(frames):
        world.step(1 / frames)
    times, lengths, xs = zip(*seen, strict=True)
    assert list(times) == [k * 0.02 for k in range(1, 51)]
    assert set(lengths) == {0.02}
    assert xs == pytest.approx(100 * np.array(times), abs=1e-4)


def test_a_rule_may_change_the_world_and_its_error_waits_for_the_end():
    world = World(tick=0.25)

    def rule(_):
        world.spawn(vx=4)
        raise KeyError("rule")

    world.on_tick(rule)
    with pytest.raises(KeyError):
        world.step(1)
    assert world.everyone.x == pytest.approx([3, 2, 1, 0])


def test_too_many_ticks_are_refused_only_while_something_reacts():
    world = World()
    one = world.spawn()
    run = one.do(Chase((1e9, 0), 1))
    with pytest.raises(ValueError, match="250,000 ticks"):
        world.step(1e6)
    assert (world.time, one.x[0]) == (0, 0)
    run.stop()
    one.do(Circle(1, (5, 0)).forever())
    world.step(1e6)
    assert world.time == 1e6


@pytest.mark.parametrize("tick", [0, -1, float("nan"), "1"])
def test_a_bad_tick(tick):
    with pytest.raises((TypeError, ValueError), match="tick"):
        World(tick=tick)
