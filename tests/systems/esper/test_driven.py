from dataclasses import dataclass
from types import SimpleNamespace

import arcade
import esper
import pygame
import pytest

from shoal import (
    Action,
    Aim,
    Call,
    FadeOut,
    MoveBy,
    MoveTo,
    Remove,
    RotateBy,
    SpriteSystem,
    TintTo,
    Transform,
    Tween,
    Wait,
)

RIGHT = MoveBy(1, (100, 0))


@dataclass(slots=True)
class Position:
    x: float
    y: float


class Body(SimpleNamespace):
    pass


@pytest.fixture
def driving(motion):
    motion.drive(Position)


def test_a_motion_moves_the_games_component_and_the_game_still_can(motion, driving):
    position, bystander = Position(10, 20), Position(1, 2)
    esper.create_entity(position, Action(RIGHT))
    esper.create_entity(bystander)
    esper.process(0.5)
    assert position == Position(60, 20)
    position.x += 5
    position.y = -1
    esper.process(0.5)
    assert (position, bystander, len(motion.world)) == (Position(115, -1), Position(1, 2), 1)


def test_entities_older_than_the_call_are_driven_too(motion):
    position = Position(10, 20)
    esper.create_entity(position, Action(RIGHT))
    esper.process(1)
    motion.drive(Position)
    esper.process(0.5)
    assert position == Position(60, 20)


@pytest.mark.parametrize("first", [Position, Action])
def test_the_components_may_come_frames_apart(motion, driving, first):
    parts = {Position: Position(10, 20), Action: Action(RIGHT)}
    entity = esper.create_entity(parts.pop(first))
    esper.process(1)
    esper.add_component(entity, *parts.values())
    esper.process(0.5)
    assert esper.component_for_entity(entity, Position) == Position(60, 20)


def test_replacing_the_component_teleports(motion, driving):
    old, new = Position(10, 20), Position(500, 0)
    entity = esper.create_entity(old, Action(RIGHT))
    esper.process(0.5)
    esper.add_component(entity, new)
    esper.process(0.25)
    assert (old, new) == (Position(60, 20), Position(525, 0))


def test_callbacks_see_and_change_it_at_their_moment(motion, driving):
    position, other, seen = Position(0, 0), Position(0, 0), []

    def bump(_):
        seen.append((position.x, other.x))
        position.y += 1
        other.x += 1

    esper.create_entity(position, Action(RIGHT | (Wait(0.25) + Call(bump)) * 2))
    esper.create_entity(other, Action(RIGHT))
    esper.process(0.75)
    assert (seen, position, other) == ([(25, 75), (50, 76)], Position(75, 2), Position(77, 0))


def test_it_is_left_where_remove_found_it(motion, driving):
    position = Position(0, 0)
    esper.create_entity(position, Action(RIGHT + Remove()))
    esper.process(3)
    assert (position, esper.get_component(Position)) == (Position(100, 0), [])


def test_a_rect_drops_fractions_without_drift(motion):
    motion.drive(Body, x="rect.centerx", y="rect.centery", angle="heading")
    body = Body(rect=pygame.Rect(0, 0, 10, 10), heading=5)
    esper.create_entity(body, Action(MoveBy(1, (10, 0)) | RotateBy(1, 90)))
    for _ in range(60):
        esper.process(1 / 60)
    assert (body.rect.center, body.heading) == ((15, 5), 95)


def test_restore_puts_it_back(motion, driving):
    position = Position(0, 0)
    esper.create_entity(position, Action(RIGHT))
    esper.process(0.25)
    position.y = 3
    snapshot = motion.world.snapshot()
    esper.process(0.5)
    motion.world.restore(snapshot)
    assert position == Position(25, 3)


@pytest.mark.parametrize("bad", [float("nan"), "left"])
def test_a_bad_write_is_named_and_set_back(motion, driving, bad):
    position = Position(1, 2)
    esper.create_entity(position, Action(RIGHT))
    esper.process(0)
    position.y = bad
    with pytest.raises(ValueError, match=r"entity 1: Position\.y must be a finite number"):
        esper.process(0)
    esper.process(1)
    assert position == Position(101, 2)


@pytest.mark.parametrize("bad", [float("nan"), 1e300, None, "left"])
def test_a_bad_newcomer_is_named_and_waits_while_the_others_go_on(motion, driving, bad):
    good, position = Position(500, 500), Position(bad, 7)
    esper.create_entity(good, Action(RIGHT))
    esper.create_entity(position, Action(RIGHT))
    with pytest.raises(ValueError, match=r"esper entity 2 .* Position\.x must be a finite number"):
        esper.process(0.25)
    esper.process(0.25)
    assert (good, position.y) == (Position(550, 500), 7)
    position.x = 1000
    esper.process(0.25)
    assert position == Position(1025, 7)


def test_a_missing_field_holds_up_no_other_component(motion):
    motion.drive(Body)
    good = Body(x=500, y=0)
    for body in Body(x=1), good:
        esper.create_entity(body, Action(RIGHT))
    with pytest.raises(TypeError, match=r"Body of esper entity 1 .* 'y'"):
        esper.process(0.5)
    assert good.x == 550


def test_a_component_that_cannot_be_written_holds_up_no_other(motion):
    class Fixed(Body):
        def __setattr__(self, name, value):
            raise AttributeError("it is fixed")

    motion.drive(Body)
    motion.drive(Position)
    good = [Body(x=500, y=0), Position(500, 0)]
    for component in Fixed(x=1, y=1), *good:
        esper.create_entity(component, Action(RIGHT))
    with pytest.raises(AttributeError, match="it is fixed"):
        esper.process(0.5)
    assert [component.x for component in good] == [550, 550]


def test_bad_fields_are_refused(motion):
    with pytest.raises(ValueError, match="angle"):
        motion.drive(Position, angel="heading")
    with pytest.raises(TypeError, match="must be a class"):
        motion.drive(Position(0, 0))


@pytest.mark.parametrize("broken", [None, SimpleNamespace(x=float("nan"), y=0)])
def test_a_component_that_breaks_later_is_named_and_costs_the_others_no_time(motion, broken):
    motion.drive(Body, x="rect.x", y="rect.y")
    bad, good = (Body(rect=SimpleNamespace(x=0, y=0)) for _ in range(2))
    entity, _ = (esper.create_entity(body, Action(RIGHT)) for body in (bad, good))
    esper.process(0.25)
    bad.rect = broken
    with pytest.raises((TypeError, ValueError), match=f"esper entity {entity}"):
        esper.process(0.25)
    bad.rect = SimpleNamespace(x=1000, y=0)
    esper.process(0.25)
    assert (bad.rect.x, good.rect.x) == (1025, 75)


def test_whole_numbers_stay_whole_and_positions_keep_their_fractions(motion):
    @dataclass
    class Enemy:
        x: float
        y: float
        points: int

    motion.world.add_column("health")
    motion.drive(Enemy, health="points", alpha="opacity")
    enemy = Enemy(0, 0, 10)
    enemy.opacity = 255
    esper.create_entity(enemy, Action(MoveBy(1, (1, 0)) | Tween(1, "health", to=0) | FadeOut(1)))
    for _ in range(13):
        esper.process(1 / 64)
    assert repr((enemy.x, enemy.points, enemy.opacity)) == "(0.203125, 8, 203)"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((255, 0, 0), (128, 0, 50)),
        ([255, 0, 0, 7], [128, 0, 50, 7]),
        ((255.0, 0.0, 0.0), (127.5, 0.0, 50.0)),
        (pygame.Color(255, 0, 0, 7), pygame.Color(128, 0, 50, 7)),
        (arcade.types.Color(255, 0, 0, 7), arcade.types.Color(128, 0, 50, 7)),
        ("#ff0000", "#800032"),
    ],
)
def test_a_colour_is_one_field_and_keeps_its_type_and_alpha(motion, before, after):
    motion.drive(Body, color="tint")
    entity = esper.create_entity(body := Body(tint=before), Action(TintTo(1, (0, 0, 100))))
    esper.process(0.5)
    assert repr(body) == repr(Body(tint=after))
    esper.process(1)
    body.tint = "#010203"
    esper.process(0)
    assert motion.group(entity).color.tolist() == [[1, 2, 3]]
    body.tint = None
    with pytest.raises(ValueError, match=r"Body\.tint must be a colour"):
        esper.process(0)
    assert body.tint == (1, 2, 3)


def test_x_and_y_are_driven_only_where_a_component_has_them(motion):
    motion.drive(Body, angle="heading")
    bodies = [Body(heading=0), Body(heading=0, x=5), Body(heading=0, x=5, y=6)]
    for body in bodies:
        esper.create_entity(body, Action((MoveBy(1, (10, 10)) | RotateBy(1, 90)) + Remove()))
    esper.process(0.5)
    assert bodies == [Body(heading=45), Body(heading=45, x=10), Body(heading=45, x=10, y=11)]
    esper.process(1)
    assert [sorted(vars(body)) for body in bodies] == [["heading"], ["heading", "x"], ["heading", "x", "y"]]


def test_none_leaves_a_field_alone(motion):
    motion.drive(Position, y=None)
    esper.create_entity(position := Position(1, 2), Action(MoveBy(1, (10, 10))))
    esper.process(1)
    assert position == Position(11, 2)


def test_a_subclass_that_first_appears_later_is_driven(motion):
    class Ship(Body):
        pass

    motion.drive(Body)
    entity = esper.create_entity(Transform(), Action(RIGHT))
    esper.process(0.5)
    esper.add_component(entity, ship := Ship(x=0, y=0))
    esper.process(0.25)
    assert ship.x == 75


@pytest.mark.rendering
def test_pyglet_sprites_and_arcade_text_are_driven(motion):
    import pyglet.sprite

    motion.drive(pyglet.sprite.Sprite, alpha="opacity", angle="rotation", scale="scale", color="color")
    motion.drive(arcade.Text, color="color")
    sprite, text = pyglet.sprite.Sprite(pyglet.image.create(2, 2)), arcade.Text("hit", 3, 4, (255, 255, 255, 9))
    for thing in sprite, text:
        esper.create_entity(thing, Action(MoveBy(1, (1, 0)) | FadeOut(1) | TintTo(1, (55, 255, 0))))
    esper.process(0.25)
    assert (sprite.x, sprite.opacity, tuple(sprite.color)[:3]) == (0.25, 191, (205, 255, 191))
    assert (text.x, text.color) == (3.25, (205, 255, 191, 9))


@pytest.mark.parametrize("crowd", [0, 200])
@pytest.mark.parametrize("when", ["between frames", "in a Call", "in on_done", "in a timer"])
@pytest.mark.parametrize("through", ["action", "new action", "group"])
def test_a_write_comes_before_a_motion_that_starts_after_it(motion, driving, through, when, crowd):
    entity = esper.create_entity(position := Position(0, 0), action := Action())
    motion.create_entities(crowd, Position(1, 1))
    group, home = motion.query(Position), MoveTo(1, (100, 0))

    def respawn(*_):
        position.x = 50
        if through == "new action":
            esper.add_component(entity, Action(home))
        else:
            (action if through == "action" else group).do(home)

    if when == "between frames":
        respawn()
    elif when == "in a Call":
        action.do(Wait(0.5) + Call(respawn))
    elif when == "in on_done":
        action.do(Wait(0.5)).on_done(respawn)
    else:
        motion.world.after(0.5, respawn)
    esper.process(1)
    esper.process(1)
    assert position.x == 100


def test_a_velocity_written_before_a_stop_is_stopped_and_one_written_after_holds(motion):
    motion.drive(Body, velocity="velocity")
    body, action = Body(x=0.0, y=0.0, velocity=(10.0, 0.0)), Action()
    esper.create_entity(body, action)
    esper.process(1)
    body.velocity = 10.0, 5.0
    action.stop()
    body.velocity = 10.0, body.velocity[1]
    esper.process(1)
    assert (body.x, body.y) == (20, 0)


def test_an_aim_sees_a_write_to_its_target(motion, driving):
    target = esper.create_entity(position := Position(10, 0), Action())
    group, gun = motion.group(target), motion.world.spawn()
    position.y = 10
    gun.do(Aim(group))
    assert gun.angle[0] == -45


def test_the_systems_methods_see_a_write(motion, driving):
    entity = esper.create_entity(position := Position(0, 0), Action())
    motion.sync()
    position.x = 1
    motion.group(entity).x += 10
    esper.process(0)
    position.x += 100
    motion.query(Position).x += 1000
    position.y = 5
    motion.sync()
    assert motion.world.everyone.position.tolist() == [[1111, 5]]


def test_on_done_meets_its_members_components_at_its_moment(motion):
    motion.drive(Body, velocity="velocity")
    bodies, seen = [Body(x=0.0, y=0.0, velocity=(10.0, 0.0)) for _ in range(2)], []
    for body, moment in zip(bodies, (0.25, 0.5), strict=True):
        esper.create_entity(body, action := Action(Wait(moment)))
        action.run.on_done(lambda body=body: (seen.append(body.x), setattr(body, "velocity", (0.0, 0.0))))
    esper.process(1)
    assert seen == [body.x for body in bodies] == [2.5, 5]


def test_a_removed_entitys_component_has_all_its_last_values(motion):
    motion.drive(Body, angle="heading", alpha="opacity")
    body = Body(heading=0.0, opacity=255)
    esper.create_entity(body, Action((FadeOut(1) | RotateBy(1, 90)) + Remove()))
    esper.process(0.5)
    esper.process(1)
    assert body == Body(heading=90, opacity=0)


def test_a_tween_of_a_component_shows_in_the_same_frame(motion, driving):
    entity = esper.create_entity(position := Position(0, 0), Action())
    motion.world.tween(position, 1, x=100)
    for x in 50, 100:
        esper.process(0.5)
        assert esper.component_for_entity(entity, Transform).x == x


@pytest.mark.parametrize("immediate", [False, True])
@pytest.mark.parametrize("kind", [Transform, Action])
def test_a_sprite_whose_entity_is_deleted_before_its_first_frame_leaves_its_lists(motion, kind, immediate):
    esper.add_processor(SpriteSystem(motion))
    drawn = arcade.SpriteList(lazy=True)
    drawn.extend([arcade.SpriteSolidColor(4, 4) for _ in range(3)])
    dead, reused, scenery = drawn
    for components in (dead, kind()), (reused, kind()), (scenery,):
        esper.delete_entity(esper.create_entity(*components), immediate)
    esper.create_entity(reused, kind())
    esper.process(0)
    assert list(drawn) == [reused, scenery]


def test_on_done_can_reuse_the_components_of_the_entity_that_its_run_removed(motion, driving):
    esper.add_processor(SpriteSystem(motion))
    drawn, sprite = arcade.SpriteList(lazy=True), arcade.SpriteSolidColor(4, 4)
    position, action, transform = Position(0, 0), Action(RIGHT + Remove()), Transform()

    def launch():
        drawn.append(sprite)
        esper.create_entity(position, action, transform, sprite)

    def relaunch():
        assert position.x == sprite.center_x == 100
        action.do(RIGHT)
        launch()

    launch()
    action.run.on_done(relaunch)
    esper.process(1.5)
    assert (position.x, sprite.center_x, list(drawn), len(motion.world)) == (150, 150, [sprite], 1)
