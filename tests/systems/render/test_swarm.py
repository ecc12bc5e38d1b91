import esper
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import shoal
from shoal import Look, MoveBy, World

pytestmark = pytest.mark.rendering

SIZE = 320, 240
RED, GREEN, BLUE, WHITE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)


@pytest.fixture
def arcade(opengl):
    import arcade

    return arcade


@pytest.fixture
def picture(arcade, opengl):
    """Run a drawing function on black, and return its pixels indexed [x, y], with y up."""
    target = opengl.ctx.framebuffer(color_attachments=[opengl.ctx.texture(SIZE)])

    def take(draw, **camera):
        arcade.Camera2D(render_target=target, **camera).use()
        target.clear()
        draw()
        pixels = np.frombuffer(target.read(components=4), np.uint8).reshape(SIZE[1], SIZE[0], 4)
        return pixels[..., :3].transpose(1, 0, 2).astype(int)

    return take


def square(color, side=10):
    return Image.new("RGB", (side, side), color)


def flag():
    """A picture with no symmetry, and soft, because arcade stretches a sprite's picture by half a pixel."""
    image = Image.new("RGBA", (56, 40), (250, 200, 40, 0))
    draw = ImageDraw.Draw(image)
    draw.polygon([(7, 7), (50, 16), (7, 32)], fill=(250, 200, 40))
    draw.rectangle((8, 10, 18, 18), fill=(40, 90, 250))
    return image.filter(ImageFilter.GaussianBlur(2))


def assert_alike(ours, theirs):
    assert (theirs > 100).any(axis=2).sum() > 300
    assert abs(ours - theirs).max() < 25  # a shift of one pixel gives about 50


@pytest.mark.parametrize("camera", [{}, {"position": (120, 150), "zoom": 1.4, "up": (0.6, 0.8)}])
def test_draws_what_arcade_sprites_draw_through_any_camera(arcade, picture, camera):
    rng = np.random.default_rng(0)
    x, y = np.mgrid[60:300:70, 50:220:70].reshape(2, -1)
    angle, alpha = rng.uniform(-720, 720, len(x)), rng.integers(90, 256, len(x))
    scale, color = rng.uniform(0.9, 1.3, (len(x), 2)), rng.integers(100, 256, (len(x), 3))
    scale[::3, 0] *= -1
    world = World()
    group = world.spawn(len(x), x=x, y=y, angle=angle, alpha=alpha, color=color)
    group.scale_x, group.scale_y = scale.T
    texture, sprites = arcade.Texture(flag()), arcade.SpriteList()
    for i in range(len(x)):
        sprites.append(arcade.Sprite(texture, tuple(scale[i]), x[i], y[i], angle[i]))
        sprites[i].color = (*color[i].tolist(), int(alpha[i]))

    assert_alike(picture(shoal.SwarmRenderer(world, texture).draw, **camera), picture(sprites.draw, **camera))


@pytest.mark.parametrize(
    "change",
    [
        "flip_left_right",
        "flip_top_bottom",
        "rotate_90",
        "rotate_180",
        "rotate_270",
        "transpose",
        "transverse",
    ],
)
def test_flipped_and_turned_textures_stay_so(arcade, picture, change):
    texture = getattr(arcade.Texture(flag()), change)()
    world = World()
    world.spawn(x=100, y=100)
    sprites = arcade.SpriteList()
    sprites.append(arcade.Sprite(texture, 1, 100, 100))
    assert_alike(picture(shoal.SwarmRenderer(world, texture).draw), picture(sprites.draw))


def test_takes_files_and_arcade_resources(picture, tmp_path):
    square(GREEN).convert("P").save(tmp_path / "green.gif")
    world = World()
    world.add_column("look", 0)
    world.spawn(2, x=[50, 200], y=100, look=[0, 1])
    pixels = picture(shoal.SwarmRenderer(world, [tmp_path / "green.gif", ":resources:images/items/star.png"]).draw)
    assert tuple(pixels[50, 100]) == GREEN
    assert pixels[200, 100].any()


def test_follows_motion_writes_removal_and_growth(picture):
    world = World()
    renderer = shoal.SwarmRenderer(world, square(WHITE))
    assert not picture(renderer.draw).any()

    first = world.spawn(3, x=20, y=[20, 60, 100])
    first.do(MoveBy(1, (100, 0)))
    assert (picture(renderer.draw)[20, [20, 60, 100]] == WHITE).all()

    world.step(0.5)
    first[0].color = RED
    first[1].visible = False
    first[2].remove()
    pixels = picture(renderer.draw)
    assert tuple(pixels[70, 20]) == RED
    assert pixels.any(axis=2).sum() == 100

    crowd = world.spawn(40_000, x=-100, y=0)
    crowd[-1].x, crowd[-1].y = 300, 200
    pixels = picture(renderer.draw)
    assert (tuple(pixels[300, 200]), tuple(pixels[70, 20])) == (WHITE, RED)

    snapshot = world.snapshot()
    world.everyone.remove()
    assert not picture(renderer.draw).any()
    world.restore(snapshot)
    assert (picture(renderer.draw) == pixels).all()


def test_layers_decide_what_is_on_top_whatever_the_spawn_order(picture):
    world = World()
    world.add_column("kind", 0)
    looks = [Look(square(RED), layer=5), Look(square(BLUE, 20), layer=-1)]
    renderer = shoal.SwarmRenderer(world, looks, column="kind")
    group = world.spawn(4, x=[50, 50, 150, 150], y=50, kind=[0, 1, 1, 0])
    pixels = picture(renderer.draw)
    assert (pixels[[50, 150], 50] == RED).all()
    assert (pixels[[57, 157], 50] == BLUE).all()

    group.kind = [1, 1, 0, 0]
    assert picture(renderer.draw)[[50, 150], 50].tolist() == [[*BLUE], [*RED]]


def frames_shown(picture, renderer, group):
    pixels = picture(renderer.draw)
    return pixels[group.x.astype(int), group.y.astype(int)].argmax(axis=1)


def test_animation_plays_at_its_rate_on_its_clock_with_members_out_of_step(picture):
    world = World()
    group = world.spawn(12, x=np.arange(12) * 20 + 20, y=50)
    renderer = shoal.SwarmRenderer(world, Look(map(square, [RED, GREEN, BLUE]), fps=4), clock="swim")
    first = frames_shown(picture, renderer, group)
    assert set(first) == {0, 1, 2}
    world.step(0.25)
    assert (frames_shown(picture, renderer, group) == (first + 1) % 3).all()
    world.clock("swim").pause()
    world.step(0.25)
    assert (frames_shown(picture, renderer, group) == (first + 1) % 3).all()


def test_animation_keeps_pace_with_distance_and_size(picture):
    world = World()
    group = world.spawn(4, x=20, y=[20, 60, 100, 180], scale=[1, 1, 1, 2])
    renderer = shoal.SwarmRenderer(world, Look(map(square, [RED, GREEN, BLUE]), stride=30))
    first = frames_shown(picture, renderer, group)
    group.do(MoveBy(1, [(0, 0), (6.06, 8.08), (20.2, 0), (20.2, 0)]))
    world.step(1)
    assert ((frames_shown(picture, renderer, group) - first) % 3).tolist() == [0, 1, 2, 1]


@pytest.mark.parametrize("layer", [0, 1])
def test_a_large_swarm_keeps_pace_too(picture, layer):
    world = World()
    crowd = world.spawn(100_000, x=-500, y=0)
    world.add_column("look", 0)
    watched = crowd[5::11_111]
    watched.x, watched.y = 20, np.arange(len(watched)) * 20 + 20
    looks = [Look(map(square, [RED, GREEN, BLUE]), stride=120), Look(square(WHITE), layer=layer)]
    renderer = shoal.SwarmRenderer(world, looks)
    crowd.do(MoveBy(100, (1000, 0)))

    def four_frames_later():
        for _ in range(4):
            world.step(1)
            renderer.upload()
        return frames_shown(picture, renderer, watched)

    first = four_frames_later()
    assert (four_frames_later() == (first + 1) % 3).all()


def test_frame_and_flash_columns(picture):
    world = World()
    world.add_column("frame", 0)
    world.add_column("flash", 0)
    group = world.spawn(4, x=[20, 40, 60, 80], y=50, frame=[0, 1.9, 2, 3])
    renderer = shoal.SwarmRenderer(world, Look(square(c) for c in [(90, 60, 60), GREEN, BLUE]))
    assert frames_shown(picture, renderer, group).tolist() == [0, 1, 2, 0]
    group[0].flash = 1
    assert tuple(picture(renderer.draw)[20, 50]) == WHITE


def test_pixelated_and_scaled_looks(picture):
    image = square(RED, 2)
    image.putpixel((1, 0), BLUE)
    world = World()
    world.spawn(x=100, y=100)
    pixels = picture(shoal.SwarmRenderer(world, Look(image, scale=20), pixelated=True).draw)
    assert (pixels[100:120, 100:120] == BLUE).all()
    assert (pixels[80:100, 80:120] == RED).all()
    assert pixels.any(axis=2).sum() == 1600


def test_shrunken_detail_is_averaged_and_does_not_shimmer(picture):
    checks = Image.fromarray((np.indices((128, 128)).sum(axis=0) % 2 * 255).astype(np.uint8))
    world = World()
    world.spawn(x=100.3, y=100.1, scale=0.13)
    assert abs(picture(shoal.SwarmRenderer(world, checks).draw)[96:104, 96:104] - 127).max() <= 2


@pytest.mark.usefixtures("own_esper_world")
def test_system_draws_under_esper_and_leaves_the_games_state_alone(arcade, opengl, picture):
    motion = shoal.MotionSystem()
    esper.add_processor(motion, priority=1)
    esper.create_entity(shoal.Transform(1000, 1000), shoal.Action(MoveBy(1, (40, 0))))
    system = shoal.SwarmSystem(shoal.SwarmRenderer(motion.world, square(GREEN)))
    esper.add_processor(system)

    def frame():
        before = opengl.current_camera, opengl.ctx.blend_func, opengl.ctx.is_enabled(opengl.ctx.BLEND)
        system.camera = arcade.Camera2D(position=(1000, 1000), render_target=opengl.ctx.fbo)
        esper.process(0.5)
        assert before == (
            opengl.current_camera,
            opengl.ctx.blend_func,
            opengl.ctx.is_enabled(opengl.ctx.BLEND),
        )

    assert tuple(picture(frame)[180, 120]) == GREEN


def test_mistakes_are_named(opengl):
    world = World()
    world.add_column("look", 0)
    renderer = shoal.SwarmRenderer(world, [square(RED), square(BLUE)])
    stray = world.spawn(look=2)
    with pytest.raises(ValueError, match="look = 2; looks go from 0 to 1"):
        renderer.draw()
    stray.remove()
    renderer.draw()
    with pytest.raises(ValueError, match="looks is empty"):
        shoal.SwarmRenderer(world, [])
    with pytest.raises(ValueError, match="fewer or smaller"):
        shoal.SwarmRenderer(world, Image.new("RGB", (opengl.ctx.info.MAX_TEXTURE_SIZE + 1, 1)))
    with pytest.raises(TypeError, match="frames must be"):
        Look(3)
    with pytest.raises(ValueError, match="frames is empty"):
        Look([])
    for name, value in ("scale", 0), ("fps", -1), ("fps", np.nan), ("stride", 0):
        with pytest.raises(ValueError, match=name):
            Look(square(RED), **{name: value})


def test_a_window_of_pixel_ratio_two_shows_every_texel(arcade, opengl, monkeypatch):
    stripes = Image.fromarray(np.tile(np.uint8([0, 255]), (64, 32)))
    world = World()
    world.spawn(x=40, y=30, scale=0.5)
    renderer = shoal.SwarmRenderer(world, stripes)
    with monkeypatch.context() as patch:
        patch.setattr(opengl, "get_pixel_ratio", lambda: 2.0)
        arcade.Camera2D(viewport=arcade.LBWH(0, 0, SIZE[0] // 2, SIZE[1] // 2)).use()
        opengl.clear()
        renderer.draw()
    opengl.default_camera.use()
    row = np.asarray(arcade.get_image(60, 60, 40, 1), int)[0, :, 0]
    assert abs(np.diff(row)).min() > 200


def fish():
    """Pointing right, with a red nose, a green back and a blue belly."""
    image = Image.new("RGB", (40, 20), GREEN)
    image.paste(BLUE, (0, 10, 40, 20))
    image.paste(RED, (30, 0, 40, 20))
    return image


def middle_of(pixels, color):
    return np.argwhere((abs(pixels - color) < 40).all(axis=2)).mean(axis=0) + 0.5


def test_flips_mirror_the_art_and_follow_writes(picture):
    world = World()
    one, renderer = world.spawn(x=100, y=100), shoal.SwarmRenderer(world, fish())
    for flip_x, flip_y in (False, False), (True, False), (True, True), (False, True):
        one.flip_x, one.flip_y = flip_x, flip_y
        pixels = picture(renderer.draw)
        assert (middle_of(pixels, RED)[0] < 100, middle_of(pixels, GREEN)[1] < 100) == (flip_x, flip_y)


@pytest.mark.parametrize("forward", [0, 180, -30, 150])
@pytest.mark.parametrize("heading", [0, 60, 120, 180, -120, -60])
def test_upright_art_heads_the_same_way_with_its_back_up(picture, forward, heading):
    art = fish().convert("RGBA")
    art = (art.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if abs(forward) > 90 else art).rotate(-forward, expand=True)
    world = World()
    world.spawn(x=100, y=100, forward=forward, angle=heading - forward)
    pixels = picture(shoal.SwarmRenderer(world, art, upright=True).draw)
    nose = 100 + 15 * np.array([np.cos(np.radians(heading)), -np.sin(np.radians(heading))])
    assert middle_of(pixels, RED) == pytest.approx(nose, abs=1.5)
    assert middle_of(pixels, GREEN)[1] > middle_of(pixels, BLUE)[1] + 3


@pytest.mark.parametrize("upright", [False, True])
def test_synced_sprites_show_flips_and_upright_as_the_swarm_does(arcade, picture, upright):
    rng, world, texture, sprites = np.random.default_rng(1), World(), arcade.Texture(flag()), arcade.SpriteList()
    x, y = np.mgrid[50:300:70, 50:220:70].reshape(2, -1)
    sprites.extend(arcade.Sprite(texture) for _ in x)
    sync, renderer = shoal.SpriteSync(world, upright=upright), shoal.SwarmRenderer(world, texture, upright=upright)
    group = sync.add(sprites, x=x, y=y, scale_y=rng.choice([-1.2, 1], len(x)))
    for name, choices in {
        "angle": np.arange(-360, 360, 15),
        "flip_x": [0, 1],
        "forward": [0, 180, 90, -90, 40],
        "flip_y": [0, 1],
    }.items():
        setattr(group, name, rng.choice(choices, len(x)))
        sync.update()
        assert_alike(picture(renderer.draw), picture(sprites.draw))


def test_the_anchor_is_at_the_entity_and_the_art_turns_about_it(picture):
    world = World()
    one, renderer = world.spawn(x=100, y=100), shoal.SwarmRenderer(world, Look(square(WHITE), anchor=(0.5, 0), scale=2))
    assert middle_of(picture(renderer.draw), WHITE) == pytest.approx((100, 110), abs=0.5)
    one.angle = 90
    assert middle_of(picture(renderer.draw), WHITE) == pytest.approx((110, 100), abs=0.5)


@pytest.mark.parametrize("anchor", [0.5, (0, np.nan), (1, 2, 3), "top", ([0, 1], 0)])
def test_an_anchor_is_one_finite_point(anchor):
    with pytest.raises((TypeError, ValueError), match="anchor"):
        Look(square(WHITE), anchor=anchor)


def test_z_orders_entities_within_a_layer(picture):
    world = World()
    world.add_column("look")
    renderer = shoal.SwarmRenderer(world, [square(WHITE), Look(square(WHITE), layer=-1)])
    three = world.spawn(3, x=50, y=50, color=np.array([RED, GREEN, BLUE]), look=[0, 0, 1])
    assert tuple(picture(renderer.draw)[50, 50]) == GREEN
    world.add_column("z")
    for z, top in ([1, 0, 9], RED), ([-2, -1, 9], GREEN), ([0.5, -1, 0], RED):
        three.z = z
        assert tuple(picture(renderer.draw)[50, 50]) == top


def test_draws_only_a_tag_as_its_members_change(picture):
    world = World()
    world.add_column("look")
    row = world.spawn(4, x=[20, 60, 100, 140], y=50, look=[0, 0, 0, 7])
    renderer = shoal.SwarmRenderer(world, square(WHITE), tag="near")

    def shown():
        return picture(renderer.draw)[20:180:40, 50].any(axis=1).tolist()

    assert shown() == [False] * 4
    row[:2].tag("near")
    assert shown() == [True, True, False, False]
    row[0].untag("near")
    row[2].tag("near")
    assert shown() == [False, True, True, False]
    row[1:3].remove()
    assert shown() == [False] * 4
