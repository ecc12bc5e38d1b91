import numpy as np
import pytest

from shoal.systems.render.order import drawing_order


@pytest.mark.parametrize("rows", [None, np.arange(0, 500, 3)])
def test_rows_go_by_layer_then_z_then_row(rows):
    rng = np.random.default_rng(0)
    layers = rng.integers(0, 3, 500).astype(np.int16)
    z = rng.choice([-1e30, -2.5, -1, -0.0, 0.0, 1e-30, 1, 7], 500).astype(np.float32)
    expected = sorted(range(500) if rows is None else rows, key=lambda row: (layers[row], z[row], row))
    assert drawing_order(rows, layers, z).tolist() == expected
