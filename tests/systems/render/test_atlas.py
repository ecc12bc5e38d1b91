import numpy as np
from PIL import Image

from shoal.systems.render.atlas import outline


def test_an_outline_is_a_pixel_outside_what_is_visible():
    image = Image.new("RGBA", (100, 100), (255, 0, 0, 0))
    image.paste("white", (10, 20, 40, 60))
    assert outline(image).tolist() == [[9, 19], [41, 19], [9, 61], [41, 61]]


def test_an_empty_frame_has_an_outline():
    assert np.isfinite(outline(Image.new("RGBA", (30, 30)))).all()
