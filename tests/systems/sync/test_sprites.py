from contextlib import nullcontext
from dataclasses import dataclass
from types import SimpleNamespace

import arcade
import esper
import pytest
from esper_fixtures import action_of, mover, transform_of

from shoal import (
    Action,
    Call,
    FadeTo,
    Hide,
    MoveBy,
    MoveTo,
    Prefab,
    Remove,
    RotateBy,
    ScaleTo,
    SpriteSync,
    SpriteSystem,
    TintTo,
    Transform,
    Wait,
    World,
)

RIGHT = MoveBy(1, (100, 0))


def square(x=0, y=0):
    return arcade.SpriteSolidColor(10, 10, x, y)


def listed(*sprites, **options):
    sprite_list = arcade.SpriteList(lazy=True, **options)
    sprite_list.extend(sprites)
    return sprite_list


def state(sprite):
    return sprite.position, sprite.angle, sprite.scale, tuple(sprite.color), sprite.visible


@pytest.fixture
def sync():
    return SpriteSync(World())


@pytest.fixture
def system(motion):
    esper.add_processor(SpriteSystem(motion))


def test_every_column_reaches_the_sprite(sync):
    sprite = square(1, 2)
    sprite.angle, sprite.scale, sprite.color = 10, (2, 4), (0, 100, 200, 50)
    before = state(sprite)
    group = sync.add(sprite)
    sync.update()
    assert state(sprite) == before
    group.do(RIGHT | RotateBy(1, 90) | ScaleTo(1, 8) | TintTo(1, (100, 0, 0)) | FadeTo(1, 150) | Hide())
    sync.world.step(0.5)
    sync.update()
    assert state(sprite) == ((51, 2), 55, (5, 6), (50, 50, 100, 100), False)
    group.visible, group.alpha, group.y = True, 7, 9
    sync.update()
    assert state(sprite) == ((51, 9), 55, (5, 6), (50, 50, 100, 7), True)


def test_only_what_changed_is_touched(sync):
    writes = []

    class Watched(arcade.Sprite):
        def __setattr__(self, name, value):
            if name in ("position", "angle", "scale", "color", "alpha", "visible"):
                writes.append((self, name))
            super().__setattr__(name, value)

    sprites = [Watched() for _ in range(3)]
    group = sync.add(sprites)
    group[0].do(RIGHT)
    group[1].do(FadeTo(1, 0))
    for expected in [(sprites[0], "position"), (sprites[1], "color")], []:
        writes.clear()
        sync.world.step(1)
        sync.update()
        assert writes == expected


@pytest.mark.parametrize("hashed", [False, True])
def test_collisions_follow_moves_turns_and_scales(sync, hashed):
    bar, probe = arcade.SpriteSolidColor(200, 10), square(1000, 90)
    bars, group = listed(bar, use_spatial_hash=hashed, spatial_hash_cell_size=32), sync.add(bar)
    group.do(MoveTo(1, (1000, 0)) + RotateBy(1, 90) + ScaleTo(1, 0.1))
    hits = []
    for _ in range(3):
        sync.world.step(1)
        sync.update()
        hits.append(arcade.check_for_collision_with_list(probe, bars, method=1 if hashed else 3))
    assert hits == [[], [bar], []]


def test_removal_and_conversion(sync):
    sprites = listed(square(0, 0), square(50, 0), square(100, 0))
    first, second, third = sprites
    group = sync.add(sprites, alpha=[1, 2, 3])
    sync.group([first]).do(Wait(1) + Remove())
    sync.world.step(1)
    sync.update()
    assert (list(sprites), len(sync), third.alpha) == ([second, third], 2, 3)
    assert sync.sprites(group) == [second, third]
    assert sync.sprites(sync.world.within(100, 0, 1)) == [third]


def test_a_basic_sprite_has_no_angle(sync):
    sprite = arcade.BasicSprite(square().texture)
    sync.add(sprite).do(MoveBy(1, (0, 5), face=True))
    sync.world.step(1)
    sync.update()
    assert sprite.position == (0, 5)


def test_bad_sprites_add_nothing(sync):
    sprite = square()
    for sprites, columns in ([sprite, sprite], {}), ([sprite, "fish.png"], {}), ([sprite], {"x": [1, 2]}):
        with pytest.raises((TypeError, ValueError)):
            sync.add(sprites, **columns)
    sync.update()
    assert (len(sync), len(sync.world), len(sync.add(sprite))) == (0, 0, 1)


def test_a_group_of_another_world_has_no_sprites_here(sync):
    sync.add(square())
    with pytest.raises(ValueError, match="another world"):
        sync.sprites(World().spawn())


def test_restore_gives_revived_entities_their_sprites_also_from_a_pool(sync):
    sprites = listed(square(0, 1), square(0, 2))
    pooled, other = sprites
    group = sync.add(sprites)
    group.do(RIGHT + Remove())
    sync.world.step(0.25)
    saved = sync.snapshot()
    for _ in range(2):
        sync.world.step(1)
        sync.update()
        sprites.extend([pooled, square()])
        sync.add(sprites, y=9)
        sync.restore(saved)
        assert list(sprites) == sync.sprites(group) == [pooled, other]
        assert [sprite.position for sprite in sprites] == [(25, 1), (25, 2)]
    with pytest.raises(TypeError, match=r"SpriteSync\.snapshot"):
        sync.restore(sync.world.snapshot())


@pytest.mark.parametrize("fields", [{}, {"sprite": "fish.png"}, {"sprite": square(float("nan"))}])
def test_a_bad_sprite_is_named_and_holds_up_no_other(motion, fields):
    esper.add_processor(SpriteSystem(motion, SimpleNamespace))
    good = square(500)
    esper.create_entity(SimpleNamespace(**fields), Action(RIGHT))
    esper.create_entity(SimpleNamespace(sprite=good), Action(RIGHT))
    with pytest.raises((TypeError, ValueError), match="esper entity 1 cannot be driven"):
        esper.process(0.25)
    esper.process(0.25)
    assert good.center_x == 550


def test_a_sprite_component_keeps_its_place_and_looks(motion, system):
    loose, placed, scenery = square(5, 6), square(5, 6), square(7, 7)
    loose.scale = placed.scale = 0.5
    esper.create_entity(loose, Action(RIGHT | ScaleTo(1, 1.5)))
    esper.create_entity(placed, Transform(0, 300, alpha=9))
    esper.create_entity(scenery)
    esper.process(0.5)
    assert (loose.position, loose.scale, len(motion.world)) == ((55, 6), (1, 1), 2)
    assert (placed.position, placed.scale, placed.alpha) == ((0, 300), (0.5, 0.5), 9)
    transform = transform_of(2)
    transform.x, transform.alpha, transform.angle, transform.scale = 1, 2, 3, 4
    esper.process(0)
    assert state(placed) == ((1, 300), 3, (4, 4), (255, 255, 255, 2), True)


@pytest.mark.parametrize(
    "kill",
    [
        lambda entity: action_of(entity).do(Remove()),
        esper.delete_entity,
        lambda entity: esper.delete_entity(entity, immediate=True),
        lambda entity: (esper.clear_database(), mover()),
    ],
)
def test_a_dead_entitys_sprite_leaves_its_lists(motion, system, kill):
    sprites = listed(square())
    entity = esper.create_entity(sprites[0], Action(RIGHT))
    esper.process(0.5)
    kill(entity)
    esper.process(0)
    assert list(sprites) == []


def test_a_sprite_born_and_removed_in_one_step_leaves_too(motion, system):
    sprites = listed(square())
    mover(Call(lambda _: esper.create_entity(sprites[0], Action(Wait(0.1) + Remove()))))
    esper.process(1)
    assert list(sprites) == []


def test_a_sprite_taken_off_a_living_entity_is_left_alone(motion, system):
    sprites = listed(square())
    entity = esper.create_entity(sprites[0], Action(RIGHT))
    esper.process(0.5)
    esper.remove_component(entity, type(sprites[0]))
    esper.process(0.5)
    assert [sprite.position for sprite in sprites] == [(50, 0)]


def test_a_sprite_inside_a_component_is_driven_and_cloned(motion):
    @dataclass
    class Renderable:
        sprite: arcade.Sprite

    esper.add_processor(SpriteSystem(motion, Renderable))
    sprites = listed(square(), use_spatial_hash=True)
    entity = esper.create_entity(Renderable(sprites[0]), Action(RIGHT))
    esper.process(0.25)
    clone = motion.clone(entity)
    action_of(entity).stop()
    esper.process(0.5)
    twin = esper.component_for_entity(clone, Renderable).sprite
    assert [sprite.position for sprite in sprites] == [(25, 0), (75, 0)]
    assert (twin, twin.texture) == (sprites[1], sprites[0].texture)
    assert arcade.get_sprites_at_point((75, 0), sprites) == [twin]


def test_a_callback_sees_its_sprite_at_its_moment(motion, system):
    sprite, seen = square(), []
    esper.create_entity(sprite, Action(RIGHT | Wait(0.25) + Call(lambda _: seen.append(sprite.center_x))))
    esper.process(1)
    assert (seen, sprite.center_x) == ([25], 100)


def test_a_prefab_wraps_a_sprite(motion, system):
    class Fish(Prefab):
        shoal = listed()
        factory = square
        motion = RIGHT + Remove()

        def on_spawn(self):
            self.shoal.append(self.native)

    motion.spawn(Fish, 2, y=[1, 2])
    esper.process(0.5)
    assert [sprite.position for sprite in Fish.shoal] == [(50, 1), (50, 2)]
    esper.process(0.5)
    assert list(Fish.shoal) == []


@pytest.mark.rendering
def test_sprites_are_drawn_where_they_were_moved(sync, opengl):
    sprites = arcade.SpriteList()
    sprites.append(square(20, 20))
    sync.add(sprites).do(RIGHT | TintTo(1, (255, 0, 0)))
    sync.world.step(1)
    sync.update()
    opengl.default_camera.use()
    opengl.clear(color=(0, 0, 0, 255))
    sprites.draw()
    assert [tuple(arcade.get_pixel(x, 20))[:3] for x in (20, 120)] == [(0, 0, 0), (255, 0, 0)]


@pytest.mark.parametrize("before", [square(), None, "fish.png"])
def test_a_sprite_assigned_to_a_component_shows_its_entity(motion, before):
    esper.add_processor(SpriteSystem(motion, SimpleNamespace))
    esper.create_entity(look := SimpleNamespace(sprite=before), Transform(300, 0, scale=2), Action(RIGHT))
    with pytest.raises(TypeError, match="fish") if isinstance(before, str) else nullcontext():
        esper.process(0.25)
    look.sprite = square()
    esper.process(0.25)
    assert (look.sprite.position, look.sprite.scale) == ((350, 0), (2, 2))


def test_restore_relists_a_sprite_killed_since_the_last_update():
    sync, sprite = SpriteSync(World()), square()
    drawn, fish, saved = listed(sprite), sync.add(sprite), sync.snapshot()
    sprite.kill()
    fish.remove()
    sync.restore(saved)
    assert list(drawn) == [sprite]


@pytest.mark.parametrize("kill", [lambda drawn: drawn[0].kill(), arcade.SpriteList.clear, arcade.SpriteList.pop])
def test_a_killed_sprite_pauses_at_once_and_goes_on_when_it_is_listed_again(sync, kill):
    shots, drawn = [], listed(enemy := square())
    group = sync.add(enemy)
    group.do(MoveBy(4, (400, 0)) | (Wait(0.5) + Call(shots.append)).forever())
    sync.world.step(0.75)
    sync.update()
    kill(drawn)
    for _ in range(2):
        sync.world.step(1)
        sync.update()
    assert (len(shots), group.x[0], sync.sprites(group)) == (1, 75, [enemy])
    group.y = 9
    drawn.append(enemy)
    sync.world.step(0.5)
    sync.update()
    assert (len(shots), enemy.position) == (2, (125, 9))


def test_a_killed_sprites_entity_goes_when_the_game_drops_the_sprite(sync):
    drawn = listed(square(), square())
    group = sync.add(drawn)
    drawn[0].kill()
    sync.update()
    assert (group.alive.tolist(), len(sync), len(sync.world)) == ([False, True], 1, 1)


def test_a_sprite_goes_on_while_it_has_a_list_or_has_never_had_one(sync):
    sprites = [square(), square()]
    first, _ = listed(sprites[0]), listed(sprites[0])
    sync.add(sprites).do(RIGHT)
    first.remove(sprites[0])
    sync.world.step(1)
    sync.update()
    assert [sprite.center_x for sprite in sprites] == [100, 100]


def test_restore_undoes_a_kill_and_a_revival(sync):
    drawn = listed(square(), square())
    early, late = drawn
    group = sync.add(drawn)
    group.do(RIGHT)
    early.kill()
    saved = sync.snapshot()
    late.kill()
    drawn.append(early)
    sync.world.step(0.5)
    sync.update()
    sync.restore(saved)
    sync.world.step(0.25)
    sync.update()
    assert (list(drawn), group.x.tolist(), early.center_x, late.center_x) == ([late], [0, 25], 0, 25)


@pytest.mark.parametrize("end", [esper.delete_entity, lambda entity: esper.clear_database()])
def test_a_sprite_that_is_given_to_a_new_entity_keeps_its_lists(motion, system, end):
    drawn = listed(player := square())
    entity = esper.create_entity(player, Action(RIGHT))
    esper.process(0.5)
    end(entity)
    assert transform_of(mover()).x == 0
    esper.create_entity(player, Action(RIGHT))
    esper.process(0.25)
    assert [sprite.center_x for sprite in drawn] == [75]


def test_a_flip_negates_the_sprites_scale_and_leaves_the_entitys(sync):
    sprite = square()
    one = sync.add(sprite, flip_x=True)
    assert sprite.scale == (-1, 1)
    one.do(ScaleTo(1, 3))
    sync.world.step(1)
    sync.update()
    assert (sprite.scale, one.scale_x[0]) == ((-3, 3), 3)
    one.flip_x, one.flip_y = False, True
    sync.update()
    assert sprite.scale == (3, -3)


@pytest.mark.parametrize(
    ("forward", "angle", "shown"),
    [(0, 80, (80, 1)), (0, 170, (170, -1)), (180, 10, (10, 1)), (180, -170, (-170, -1)), (-90, -90, (90, -1))],
)
def test_an_upright_sprite_is_mirrored_when_it_points_to_the_other_side(forward, angle, shown):
    sprite, unturned = square(), arcade.BasicSprite(square().texture)
    SpriteSync(World(), upright=True).add([sprite, unturned], forward=forward, angle=angle)
    assert (sprite.angle, sprite.scale_y) == shown
    assert unturned.scale == (1, 1)


def test_sprites_stay_upright_under_esper(motion):
    esper.add_processor(SpriteSystem(motion, upright=True))
    sprite = square()
    esper.create_entity(sprite, Action(MoveBy(1, (-100, 0), face=True) + MoveBy(1, (100, 0), face=True)))
    esper.process(0.5)
    assert sprite.scale == (1, -1)
    esper.process(1)
    assert sprite.scale == (1, 1)


def test_a_killed_sprite_is_not_hit_or_found_by_its_tags_until_it_is_listed_again(sync):
    world, enemy = sync.world, square()
    enemies, shot = listed(enemy), world.spawn(radius=1)
    body = sync.add(enemy, tags=["enemy", "red"])
    alive = sync.snapshot()
    enemy.kill()
    assert not shot.touching("enemy")[0] and not world.tagged("red")
    killed = sync.snapshot()
    sync.restore(alive)
    assert world.tagged("enemy") == body
    sync.restore(killed)
    assert not world.tagged("enemy")
    enemies.append(enemy)
    assert shot.touching("enemy")[1] == world.tagged("red") == body


@pytest.mark.parametrize("columns", [{"flip_x": True}, {"flip_y": True}, {"angle": 180}])
def test_a_pooled_sprite_does_not_bring_its_mirroring_to_its_next_entity(columns):
    sync, fish = SpriteSync(World(), upright=True), square()
    sync.add(fish, scale=2, **columns).remove()
    sync.update()
    assert sorted(fish.scale) == [-2, 2]
    again = sync.add(fish, angle=0)
    assert (fish.scale, again.scale_x[0], again.scale_y[0]) == ((2, 2), 2, 2)


def test_a_pooled_sprite_does_not_bring_the_turn_that_righted_it():
    sync, fish = SpriteSync(World(), upright=True), square()
    group = sync.add(fish, angle=160, forward=30)
    sync.update()
    group.angle = 170
    sync.update()
    assert fish.angle == pytest.approx(230)
    group.remove()
    assert sync.add(fish, forward=30).angle[0] == pytest.approx(170)


def test_a_mirrored_sprite_looks_the_same_cloned_or_put_back(motion):
    esper.add_processor(SpriteSystem(motion, upright=True))
    fish = square()
    entity = esper.create_entity(fish, Transform(flip_x=True, angle=170))
    esper.process(0)
    twin = motion.clone(entity)
    esper.remove_component(entity, type(fish))
    esper.process(0)
    esper.add_component(entity, fish)
    esper.process(0)
    assert fish.scale == esper.component_for_entity(twin, type(fish)).scale == (-1, -1)
    assert motion.group([entity, twin]).scale_y.tolist() == [1, 1]
