import numpy as np
import pytest
from PIL import Image, ImageDraw

from shoal.systems.render.atlas import outline


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def inside(points, triangle):
    sides = np.array([cross(b - a, points - a) for a, b in zip(triangle, np.roll(triangle, -1, 0), strict=True)])
    return (sides > 0).all(axis=0) | (sides < 0).all(axis=0)


@pytest.mark.parametrize("seed", range(20))
def test_outline_holds_every_visible_pixel(seed):
    rng = np.random.default_rng(seed)
    image = Image.new("RGBA", rng.integers(8, 160, 2).tolist())
    ImageDraw.Draw(image).polygon((rng.random((rng.integers(3, 9), 2)) * image.size).ravel().tolist(), "white")
    pixels = np.argwhere(np.asarray(image)[..., 3].T)
    corners = np.concatenate([pixels + corner for corner in [(0, 0.01), (1, 0.02), (0.03, 1), (1, 0.96)]])
    strip = outline(image)
    assert (inside(corners, strip[:3]) | inside(corners, strip[1:] - 1e-9)).all()


def test_a_wedge_gets_one_tight_triangle_and_a_square_its_box():
    wedge = Image.new("RGBA", (100, 100))
    ImageDraw.Draw(wedge).polygon([(10, 10), (90, 50), (10, 90)], "white")
    a, b, c, d = outline(wedge)
    assert (c == d).all()
    assert abs(cross(b - a, c - a)) / 2 < 1.3 * 3200
    assert outline(Image.new("RGBA", (30, 30), "white")).tolist() == [[-1, -1], [31, -1], [-1, 31], [31, 31]]


def test_an_empty_frame_has_an_outline():
    assert np.isfinite(outline(Image.new("RGBA", (30, 30)))).all()
