import numpy as np
import pytest
from numpy.testing import assert_allclose
from scene_texts import SWIM, advance, one_wave, play
from scipy import stats

RANDOM = "{ min = 10, max = 30 }"


def spawned(keys, **options):
    return play(one_wave(keys), **options).cohorts[0].group


def test_ranges_are_uniform_and_independent():
    group = spawned(f"count = 5000\nat = [{RANDOM}, {RANDOM}]")
    assert stats.kstest(group.x, stats.uniform(10, 20).cdf).pvalue > 0.001
    assert abs(np.corrcoef(group.x, group.y)[0, 1]) < 0.05
    assert abs(np.corrcoef(group.x[1:], group.x[:-1])[0, 1]) < 0.05


def test_a_value_per_wave_is_shared_by_members_and_new_for_each_pass():
    player = play(one_wave('count = 3\nevery = 1\nat = [0, { min = 0, max = 99, per = "wave" }]'), time=2)
    heights = [set(cohort.group.y) for cohort in player.cohorts]
    assert [len(each) for each in heights] == [1, 1, 1]
    assert len(set.union(*heights)) == 3


def test_choices_spreads_and_colours():
    colors = '{ choose = ["#102030", "#f00", [1, 2, "1 + 2"]] }'
    group = spawned(f"count = 101\nat = [{{ choose = [1, 5] }}, {{ from = 0, to = 50 }}]\ncolor = {colors}")
    assert set(group.x) == {1, 5}
    assert_allclose(group.y, np.arange(101) / 2)
    assert set(map(tuple, group.color)) == {(16, 32, 48), (255, 0, 0), (1, 2, 3)}


def test_formulas_share_variables():
    keys = f'count = 8\nvars = {{ r = {RANDOM}, a = "tau * i / n" }}\n'
    group = spawned(keys + 'at = ["r * cos(a)", "r * sin(a)"]\nscale = "r"')
    assert_allclose((group.x + 1j * group.y) / group.scale, np.exp(2j * np.pi * np.arange(8) / 8), atol=1e-6)


def test_formations_use_variables_and_give_their_offsets():
    keys = 'count = 4\nat = ["width", "height"]\nvars = { r = 5, out = "fx" }\nangle = "out"\n'
    group = spawned(keys + 'formation = { type = "ring", radius = "2 * r" }')
    assert_allclose(group.x, [1290, 1280, 1270, 1280])
    assert_allclose(group.y, [720, 730, 720, 710])
    assert_allclose(group.angle, [10, 0, -10, 0], atol=1e-6)


def test_the_seed_decides_and_edits_elsewhere_do_not():
    keys = f"count = 5\nat = [{RANDOM}, 0]"
    xs = spawned(keys).x
    assert not np.array_equal(xs, spawned(keys, seed=1).x)
    assert np.array_equal(xs, spawned(f"scale = {RANDOM}\n" + keys.replace("5", "9")).x[:5])
    other_first = one_wave(keys, top=f'[[waves]]\nname = "new"\nspecies = "cod"\nmotion = {SWIM}')
    assert np.array_equal(xs, play(other_first).cohorts[1].group.x)


def test_a_wave_overrides_its_species():
    text = one_wave("scale = 3\ncolumns.depth = 0.5").replace(
        "[species.cod]",
        "[species.eel]\n[species.cod]\nscale = 2\nalpha = 9\ncolumns = { depth = 1, fins = 7 }",
    )
    group = advance(play(text), 0).cohorts[0].group
    values = [getattr(group, name)[0] for name in ("scale", "alpha", "depth", "fins", "species")]
    assert values == pytest.approx([3, 9, 0.5, 7, 1])
