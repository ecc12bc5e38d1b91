"""A fresh esper world for a test, and shorthands for its entities."""

import esper
import pytest

from shoal import Action, MotionSystem, Transform


@pytest.fixture
def fresh_esper():
    before = set(esper.list_worlds())
    esper.switch_world("test")
    yield
    esper.switch_world("default")
    for name in set(esper.list_worlds()) - before:
        esper.delete_world(name)


@pytest.fixture
def motion(fresh_esper):
    system = MotionSystem()
    esper.add_processor(system)
    return system


def transform_of(entity):
    return esper.component_for_entity(entity, Transform)


def action_of(entity):
    return esper.component_for_entity(entity, Action)


def mover(motion=None, x=0, y=0, *others):
    return esper.create_entity(Transform(x, y), Action(motion), *others)
