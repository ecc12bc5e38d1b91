import numpy as np
import pytest

from shoal.fishtank.art.species import SPECIES


@pytest.mark.parametrize("name", SPECIES)
def test_a_beat_loops_smoothly_and_is_never_cut_off(name):
    art = SPECIES[name]
    alpha = np.array([np.asarray(frame)[..., 3] for frame in art.frames], int)
    assert not alpha[:, [0, -1]].any() and not alpha[:, :, [0, -1]].any()
    assert alpha[0].any(axis=0).sum() / art.detail == pytest.approx(art.length, rel=0.08)
    change = abs(alpha - np.roll(alpha, 1, axis=0)).sum(axis=(1, 2))
    assert 0 < change[0] < 1.5 * np.median(change)


@pytest.mark.parametrize("name", [name for name in SPECIES if not SPECIES[name].flap])
def test_the_tail_swings_further_than_the_head(name):
    alpha = np.array([np.asarray(frame)[..., 3] for frame in SPECIES[name].frames], float)
    rows, columns = alpha.shape[1:]

    def swing(part):
        weights = part.sum(axis=2)
        return np.ptp(weights @ np.arange(rows) / weights.sum(axis=1))

    assert swing(alpha[..., : columns // 5]) > 3 * swing(alpha[..., -columns // 3 :])
