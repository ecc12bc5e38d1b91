"""A mistake that a new user is likely to make gets a message that says what to write."""

import re

import pytest

from shoal import Action, Emit, Face, Fire, MoveBy, Outside, Remove, Touching, Wait, World, sample

SCREEN = (0, 0, 100, 100)


@pytest.mark.parametrize(
    ("mistake", "error", "advice"),
    [
        (lambda world: world.spawn(health=2), ValueError, "world.add_column('health')"),
        (lambda world: world.spawn().do(Fire(1, worth=2)), ValueError, "world.add_column('worth')"),
        (lambda world: world.spawn(radios=2), ValueError, "did you mean 'radius'?"),
        (lambda world: world.spawn(tag="fish"), ValueError, "tags="),
        (lambda world: world.spawn().do(Face), TypeError, "Face(...)"),
        (lambda world: world.spawn().do([Wait(1), Remove()]), TypeError, "with + to play them in turn"),
        (lambda world: Action(Touching("fish")), TypeError, "WaitUntil(Touching('fish'))"),
        (lambda world: sample(Touching("fish"), 0), TypeError, "WaitUntil(Touching('fish'))"),
        (lambda world: Touching("fish") + Remove(), TypeError, "WaitUntil(Touching('fish'))"),
        (lambda world: Wait(1) | Touching("fish"), TypeError, "m.until(Touching('fish'))"),
        (lambda world: Touching("fish") | Outside(SCREEN), TypeError, "m.until(Touching('fish')).until(Outside("),
        (lambda world: Fire(Wait(1)), TypeError, "Fire(1, motion)"),
        (lambda world: Fire(1, clock="swim"), TypeError, "the clock of the run that fires"),
        (lambda world: world.emitted("hit").remove(), AttributeError, ".group.remove"),
    ],
)
def test_the_message_says_what_to_write(mistake, error, advice):
    with pytest.raises(error, match=re.escape(advice)):
        mistake(World())


def test_two_untils_end_on_either_condition():
    world = World()
    world.spawn(x=50, y=10, radius=5, tags="fish")
    shots = world.spawn(2, x=1, y=[10, 90])
    shots.do(MoveBy(4, (400, 0)).until(Touching("fish")).until(Outside(SCREEN)) + Emit("over"))
    world.step(3)
    assert world.emitted("over").x == pytest.approx([45, 101], abs=1.7)  # a tick's travel
