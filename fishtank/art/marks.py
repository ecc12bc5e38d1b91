"""Small pictures that are not fish: the cast net, and the dashes and arrows that show paths."""

import numpy as np
from PIL import Image, ImageDraw

from shoal.fishtank.art.brush import ramp

NET_PIXELS = 256


def net() -> Image.Image:
    """Return a round cast net with a weighted rim."""
    y, x = (np.mgrid[:NET_PIXELS, :NET_PIXELS] + 0.5) * 2 / NET_PIXELS - 1
    turn = np.arctan2(y, x) * 8
    out = np.hypot(x, y) * (1.04 + 0.035 * abs(np.sin(turn)))
    twist = 17 * np.sqrt(out)
    mesh = np.minimum(abs(np.sin(turn + twist)), abs(np.sin(turn - twist))) * out
    cords = np.maximum(0.12 + 0.7 * ramp(mesh, 0.15, 0.03), ramp(out, 0.965, 0.98)) * ramp(out, 1.01, 0.995)
    weights = ramp(np.hypot(np.hypot(x, y) - 0.96, np.sin(turn) / 8), 0.04, 0.028)
    image = Image.new("RGBA", cords.shape, "#fff4d8")
    image.putalpha(Image.fromarray((np.maximum(cords, weights) * 255).astype(np.uint8)))
    return image


def dash() -> Image.Image:
    """Return a stroke along the x axis."""
    image = Image.new("RGBA", (26, 12), "#ffffff00")
    ImageDraw.Draw(image).rectangle((0, 3, 26, 8), fill="#ffffffa0")
    return image


def arrow() -> Image.Image:
    """Return an arrow from the picture's centre to the right."""
    image = Image.new("RGBA", (192, 32), "#ffe07000")
    head = [(96, 13), (164, 13), (160, 2), (191, 15.5), (160, 29), (164, 18), (96, 18)]
    ImageDraw.Draw(image).polygon(head, fill="#ffe070")
    return image
