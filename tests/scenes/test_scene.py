import pickle
import re
import shutil
from pathlib import Path

import pytest
from scene_texts import LAGOON, SAMPLES, SWIM, one_wave

from shoal.scenes import SceneError, load_scene, parse_scene
from shoal.scenes.motion_schema import MOTION_TYPES

MANUAL = (Path(__file__).parents[2] / "docs" / "scenes.md").read_text(encoding="utf-8")


def test_a_loaded_scene_describes_itself():
    scene = load_scene(LAGOON)
    assert (scene.size, scene.seed, scene.clock) == ((1000, 600), 3, "swim")
    assert list(scene.species) == ["sardine", "mérou"]
    assert scene.species["sardine"].look == {"art": "slim"}
    assert scene.files == (LAGOON, SAMPLES / "route.svg")


def test_the_manuals_scenes_load_and_it_lists_every_motion():
    scenes = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    assert len(scenes) >= 2
    assert all(parse_scene(text).population > 0 for text in scenes)
    assert [name for name in MOTION_TYPES if f"`{name}`" not in MANUAL] == []


def test_a_file_saved_on_windows_in_a_folder_with_accents(tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "Mes scènes")
    text = LAGOON.read_text(encoding="utf-8").replace('"route.svg"', r"'.\route.svg'")
    (folder / "récif.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    saved, clean = load_scene(folder / "récif.toml"), load_scene(LAGOON)
    assert (saved.title, saved.species, saved.population) == (clean.title, clean.species, clean.population)


def test_accents_match_however_they_are_composed():
    text = LAGOON.read_text(encoding="utf-8").replace('"mérou"]', '"me\u0301rou"]')
    scene = parse_scene(text.replace("détour", "de\u0301tour"), folder=SAMPLES)
    assert list(scene.species) == ["sardine", "mérou"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_with_the_remedy(tmp_path, encoding):
    (tmp_path / "a.toml").write_text('version = 1\ntitle = "été"', encoding=encoding)
    with pytest.raises(SceneError, match=r"a\.toml: line \d is not UTF-8.*save the file as UTF-8"):
        load_scene(tmp_path / "a.toml")


def test_a_missing_file_is_a_scene_error_and_errors_pickle(tmp_path):
    with pytest.raises(SceneError, match=r"gone\.toml: .*No such file") as caught:
        load_scene(tmp_path / "gone.toml")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("keys", "population"),
    [
        ("count = 7", 7),
        ("count = 7\nevery = 2", 35),
        ("count = 7\nevery = 2\ntimes = 2", 14),
        ("count = 1e6", 10**6),
    ],
)
def test_population(keys, population):
    assert parse_scene(one_wave(keys)).population == population


def test_waves_that_never_meet_do_not_add_up():
    later = f'[[waves]]\nspecies = "cod"\ncount = 9e6\nstart = 60\nmotion = {SWIM}'
    assert parse_scene(one_wave("count = 8e6", after=later)).population == 9_000_000


def test_density_for_leaves_out_fixed_counts():
    fixed = f'[[waves]]\nspecies = "cod"\ncount = 10\nfixed = true\nmotion = {SWIM}'
    assert parse_scene(one_wave("count = 100", after=fixed)).density_for(310) == 3


def motion(table):
    return one_wave(motion=f"{{ {table} }}")


FOREVER = '{ type = "rotate_by", duration = 1, degrees = 90, repeat = "forever" }'
DOUBLING = "[motions]\nm0 = { type = 'show' }\n" + "".join(f"m{k + 1} = ['m{k}', 'm{k}']\n" for k in range(15))
OWN_SPLINES = '{ type = "spline", duration = 1, points = [["i", 0]' + ", [1, 1]" * 99 + "] }"
FOLLOWER = f'[[waves.followers]]\nspecies = "cod"\nmotion = {SWIM}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "version: this key is required"),
        ("version = 2\nnew = 1", "version: this Shoal reads version 1, not 2$"),
        ("version = 1\ntitle = reef", "not valid TOML.*line 2"),
        ("version =\N{NO-BREAK SPACE}1", r"not valid TOML.*'version =\\xa01'"),
        ("version = 1\n[[wave]]", "wave: unknown key 'wave'; did you mean 'waves'"),
        ("version = 1\n[waves]", r"waves: .*\[\[double brackets\]\]"),
        (one_wave(top="size = [1]"), r"size: expected \[width, height\]"),
        (one_wave("cuont = 3"), r"waves\[0\].cuont: .*did you mean 'count'"),
        (one_wave('count = "3"'), r"waves\[0\].count: should be a valid integer, not '3'"),
        (one_wave().replace('"cod"', '"Cod"'), r"waves\[0\].species: .*did you mean 'cod'"),
        (one_wave("at = [0, nan]"), r"waves\[0\].at\[1\]: a number must be finite"),
        (one_wave("at = [0, true]"), r"waves\[0\].at\[1\]: expected a number"),
        (one_wave("scale = { min = 2, max = 1 }"), r"waves\[0\].scale: min \(2\) is more than max"),
        (one_wave('scale = "widht"'), r"waves\[0\].scale: .*did you mean 'width'"),
        (one_wave('scale = "t"'), r"waves\[0\].scale: t is known only"),
        (one_wave('scale = "1 / i"'), r"waves\[0\].scale: .*NaN or infinity"),
        (one_wave("scale = \"__import__('os')\""), r"waves\[0\].scale: .*not allowed"),
        (one_wave('color = "teal"'), r"waves\[0\].color: expected a colour"),
        (one_wave("vars = { n = 1 }"), r"waves\[0\].vars.n: a variable's name"),
        (one_wave("columns.x = 1"), r"waves\[0\].columns.x: set x with at"),
        (one_wave("columns.self = 1"), r"waves\[0\].columns.self: a column cannot"),
        (one_wave("stagger = -1"), r"waves\[0\].stagger: must be 0 or more"),
        (one_wave("times = 3"), r"waves\[0\].every: a wave with steady or times needs"),
        (one_wave('formation = { type = "rnig" }'), r"waves\[0\].formation.type: .*did you mean 'ring'"),
        (one_wave('formation = { type = "school", aspect = 0 }'), r"waves\[0\].formation: aspect"),
        (one_wave("count = 2", after=FOLLOWER), r"waves\[0\].count: a leader"),
        (one_wave("every = 1", FOREVER), r"waves\[0\].lifetime: a wave that repeats for ever"),
        (one_wave("every = 1\nkeep = true"), r"waves\[0\].lifetime: a wave that repeats for ever"),
        (one_wave(motion=f"[{FOREVER}, {SWIM}]"), r"waves\[0\].motion: .*(endless|never ends)"),
        (motion('type = "besier"'), r"waves\[0\].motion.type: .*did you mean 'bezier'"),
        (motion('type = "aim", target = "cdo"'), r"waves\[0\].motion.target: unknown tag 'cdo'.*in targets"),
        (motion('type = "aim", target = 3'), r"waves\[0\].motion.target: expected a tag or a point"),
        (motion('type = "show", until = { touching = "x" }'), r"waves\[0\].motion.until.touching: unknown tag"),
        (motion('type = "show", until = { outsde = 1 }'), r"waves\[0\].motion.until.outsde: .*mean 'outside'"),
        (motion('type = "wait_until"'), r"waves\[0\].motion: give outside or touching"),
        (motion('type = "wait_until", outside = [0, 0]'), r"waves\[0\].motion.outside: expected a rectangle"),
        (motion('type = "confine", mode = "bonce"'), r"waves\[0\].motion: .*did you mean 'bounce'"),
        (motion('type = "wander", speed = 1, yoyo = true'), r"waves\[0\].motion.yoyo: .*it is reactive"),
        (motion('type = "fire", species = "cod"'), r"waves\[0\].motion.lifetime: shots whose motion never ends"),
        (motion('type = "fire", species = "cdo"'), r"waves\[0\].motion.species: unknown species"),
        (one_wave("every = 1", '{ type = "wander", speed = 1 }'), r"waves\[0\].lifetime: a wave that repeats"),
        (one_wave(after=FOLLOWER + '\ninherit = "size"'), r"waves\[0\].followers\[0\].inherit\[0\]: .*'scale'"),
        (motion('type = "call"'), r"waves\[0\].motion.type: unknown motion type 'call'"),
        (motion('type = "show", face = true'), r"waves\[0\].motion.face: only a path takes face"),
        (motion("duration = 1"), r"waves\[0\].motion: a motion is a table with a type"),
        (motion('type = "move_by", duration = 1'), r"waves\[0\].motion.by: this key is required"),
        (motion('type = "move_by", by = [1, 1]'), r"waves\[0\].motion: .*a duration or a speed"),
        (motion('type = "wait", duration = { min = -1e-9, max = 9 }'), r"waves\[0\].motion: .*duration"),
        (motion('type = "wait", duration = 1, ease = "quad_inn"'), r"waves\[0\].motion.ease: .*quad_in"),
        (motion('type = "wait", duration = 1, repeat = true'), r'waves\[0\].motion.repeat: .*"forever"'),
        (motion('type = "fade_in", duration = 1, reversed = true'), r"waves\[0\].motion.reversed: "),
        (motion('type = "svg", duration = 1, data = "M0 0 X"'), r"waves\[0\].motion.data: path data"),
        (motion('type = "svg", duration = 1, file = "no.svg"'), r"waves\[0\].motion.file: there is no file"),
        (motion('type = "formula", duration = 1, x = "t", y = "sine(t)"'), r"waves\[0\].motion: .*'sin'"),
        (motion('type = "path", duration = 1, name = "nowhere"'), r"waves\[0\].motion: .*nowhere"),
        (
            one_wave(motion='"swin"', top=f"motions.swim = {SWIM}"),
            r"waves\[0\].motion: .*did you mean 'swim'",
        ),
        (one_wave(motion='"a"', top="motions.a = ['a']"), r"waves\[0\].motion > motions.a\[0\]: .*itself"),
        (one_wave(motion='"m15"', top=DOUBLING), ".*larger than 20,000 motions"),
        (one_wave(motion="[" * 40 + SWIM + "]" * 40), ".*nested more than 32 deep"),
        (one_wave(motion="[" * 5000 + "]" * 5000), ".*nested more than 80 deep"),
        ("a." * 400_000 + "a = 1", ".*nested more than 80 deep"),
        ("#" * 1_000_001, "the scene is larger than 1 MB"),
        (one_wave("count = 1e12"), r"waves\[0\].count: .*limit of 10,000,000"),
        (one_wave("count = 0x" + "f" * 9000), "a whole number is too large"),
        (one_wave("count = 1e6", OWN_SPLINES), "waves: .* numbers that differ between members"),
        (one_wave("count = 2e6\nevery = 1"), "waves: there would be 20,000,000 entities"),
        (one_wave("every = 0.001", SWIM.replace("10,", "99,")), "waves: there would be 99,000 passes"),
    ],
    ids=lambda value: re.sub(r"\W+", " ", value[-30:]),
)
def test_an_error_names_the_file_the_key_and_the_cause(text, message):
    with pytest.raises(SceneError, match=rf"^reef\.toml: {message}"):
        parse_scene(text, "reef.toml")


def test_mistakes_in_several_waves_are_reported_together():
    second = f'[[waves]]\nspecies = "cod"\nevry = 1\nmotion = {SWIM}'
    with pytest.raises(SceneError) as caught:
        parse_scene(one_wave("count = 0", after=second))
    assert [key for key, _ in caught.value.problems] == ["waves[0].count", "waves[1].evry"]


def test_dots_in_text_are_not_taken_for_nesting():
    packed = "M0 0l" + ".5" * 200
    assert parse_scene(motion(f'type = "svg", duration = 1, data = "{packed}"') + "#" + "." * 200).population == 1
