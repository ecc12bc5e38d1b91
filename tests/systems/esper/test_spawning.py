import threading
from dataclasses import dataclass, field
from types import SimpleNamespace

import esper
import pygame
import pytest
from esper_fixtures import action_of, mover, transform_of

from shoal import Call, MoveBy, Remove, Wait

RIGHT = MoveBy(1, (100, 0))


@dataclass
class Bag:
    items: list = field(default_factory=list)


class BigBag(Bag):
    pass


class Brain(SimpleNamespace):
    pass


def test_a_clone_flies_on_from_where_its_source_is(motion):
    calls = []
    source = mover(RIGHT + Call(calls.append) + Remove(), 0, 7)
    esper.process(0.25)
    transform_of(source).alpha = 9
    clone = motion.clone(source)
    action_of(source).run.pause()
    esper.process(0.25)
    assert (repr(transform_of(clone)), transform_of(source).x) == ("Transform(50, 7, alpha=9)", 25)
    assert action_of(clone).run.time[0] == 0.5
    esper.process(1)
    assert (calls, list(esper.get_entities())) == ([clone], [source])


def test_cycles_shared_references_types_and_aliases_are_kept(motion):
    bag, brain = BigBag([{"pearls": 1}]), Brain()
    bag.items.append(brain)
    source, player = mover(RIGHT, 0, 0, brain), mover()
    esper.add_component(source, bag, Bag)
    brain.bag, brain.loot, brain.system = bag, bag.items[0], motion
    brain.me, brain.target = transform_of(source), transform_of(player)
    brain.row, brain.run = motion.group(source), action_of(source).run
    clone = motion.clone(source)
    new_bag, new_brain = (esper.component_for_entity(clone, kind) for kind in (Bag, Brain))
    assert type(new_bag) is BigBag
    assert new_bag is new_brain.bag is not bag
    assert new_bag.items[1] is new_brain
    assert new_bag.items[0] is new_brain.loot is not brain.loot
    assert (new_brain.me, new_brain.target, new_brain.system) == (transform_of(clone), brain.target, motion)
    assert motion.entities(new_brain.row) == [clone]
    new_brain.run.stop()
    esper.process(1)
    assert motion.group([source, clone]).x.tolist() == [100, 0]


def test_cloning_a_group_clones_its_esper_entities(motion):
    common = []
    entities = [mover(RIGHT, 0, y, Bag(common)) for y in (1, 2)]
    motion.sync()
    motion.world.spawn(y=3)
    clones = motion.world.everyone[[0, 1, 2, 0]].clone()
    esper.process(0.5)
    first, second, again = (esper.component_for_entity(e, Bag).items for e in motion.entities(clones))
    assert first is second is not common
    assert again is not first
    assert [transform_of(e).position for e in motion.entities(clones)] == [(50, 1), (50, 2), (50, 1)]
    assert (len(motion.world), len(list(esper.get_entities()))) == (7, len(entities) + 3)


def test_a_clone_made_in_a_callback_goes_on_from_that_moment(motion):
    clones = []
    mover(RIGHT | Wait(0.25) + Call(lambda entity: clones.append(motion.clone(entity))))
    esper.process(0.5)
    assert [transform_of(clone).x for clone in clones] == [50]


def test_what_cannot_be_copied_can_be_shared(motion):
    lock = threading.Lock()
    source = mover(None, 0, 0, Bag([lock]))
    with pytest.raises(TypeError, match=r"lock.*share="):
        motion.clone(source)
    assert (len(motion.world), list(esper.get_entities())) == (1, [source])
    for share in [lock], [type(lock)]:
        assert esper.component_for_entity(motion.clone(source, share), Bag).items == [lock]


def test_cloning_the_dead_is_refused(motion):
    entity = mover()
    esper.delete_entity(entity)
    with pytest.raises(KeyError, match="not a living entity"):
        motion.clone(entity)


def test_another_entitys_driven_component_is_shared(motion):
    motion.drive(Brain)
    prey = Brain(x=0, y=0)
    mover(RIGHT, 0, 0, prey)
    hunter = mover(None, 0, 0, Bag([prey]))
    assert esper.component_for_entity(motion.clone(hunter), Bag).items[0] is prey


def test_a_pygame_sprite_joins_its_sources_groups(motion):
    drawn = pygame.sprite.Group()
    sprite = pygame.sprite.Sprite(drawn)
    sprite.image, sprite.rect = pygame.Surface((2, 2)), pygame.Rect(0, 0, 2, 2)
    twin = esper.component_for_entity(motion.clone(mover(None, 0, 0, sprite)), pygame.sprite.Sprite)
    assert (drawn.sprites(), twin.image) == ([sprite, twin], sprite.image)
    assert twin.rect is not sprite.rect
    twin.kill()
    assert drawn.sprites() == [sprite]


def test_pygames_fonts_masks_and_clocks_are_shared(motion):
    pygame.font.init()
    things = [pygame.font.Font(None, 12), pygame.mask.Mask((4, 4)), pygame.time.Clock()]
    twin = esper.component_for_entity(motion.clone(mover(None, 0, 0, Bag(things))), Bag)
    assert twin.items is not things
    assert list(map(id, twin.items)) == list(map(id, things))


@pytest.mark.rendering
@pytest.mark.parametrize("kind", ["sprite", "shape", "text"])
def test_what_lives_on_the_gpu_is_refused_by_name_unless_it_is_shared(motion, kind):
    import arcade
    import pyglet.shapes
    import pyglet.sprite

    thing = {
        "sprite": lambda: pyglet.sprite.Sprite(pyglet.image.create(2, 2)),
        "shape": lambda: pyglet.shapes.Circle(0, 0, 5),
        "text": lambda: arcade.Text("hit", 0, 0),
    }[kind]()
    source = mover(None, 0, 0, Bag([thing]))
    with pytest.raises(TypeError, match=f"{type(thing).__name__} cannot be copied.*share="):
        motion.clone(source)
    assert (len(motion.world), list(esper.get_entities())) == (1, [source])
    assert esper.component_for_entity(motion.clone(source, share=[type(thing)]), Bag).items == [thing]
