"""Draws the pictures in paths.md from that page's own examples: `./run python docs/draw_paths.py`."""

import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from shoal import sample

SIZE, MARGIN, SHARPNESS = np.array([300, 170]), 18, 3
HERE = Path(__file__).parent


def draw(motion) -> Image.Image:
    """The motion's track, with an arrowhead at equal steps of time and a dot at the start."""
    times = np.linspace(0, np.max(motion.duration), 1201)
    samples = sample(motion, times)
    points = np.stack([samples.x, -samples.y], axis=-1).reshape(len(times), -1, 2)
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    scale = min((SIZE - 2 * MARGIN) / np.maximum(high - low, 1))
    points = ((points - (low + high) / 2) * scale + SIZE / 2) * SHARPNESS
    image = Image.new("RGB", tuple(SIZE * SHARPNESS), "#0d2b3e")
    pen = ImageDraw.Draw(image)
    for track, angles in zip(points.swapaxes(0, 1), np.radians(samples.angle).reshape(len(times), -1).T, strict=True):
        pen.line(track.ravel().tolist(), "#5fb8d4", 4)
        for point, angle in zip(track[60::60], angles[60::60], strict=True):
            corners = angle + np.array([0, 2.5, -2.5])
            pen.polygon((point + 15 * np.column_stack([np.cos(corners), np.sin(corners)])).ravel().tolist(), "#ffb454")
        pen.circle(tuple(track[0]), 11, "white")
    return image.resize(tuple(SIZE), Image.Resampling.LANCZOS).quantize(64)


if __name__ == "__main__":
    page, names = (HERE / "paths.md").read_text(encoding="utf-8"), {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    (HERE / "images" / "paths").mkdir(exist_ok=True)
    for name in re.findall(r"images/paths/(\w+)\.png", page):
        draw(names[name]).save(HERE / "images" / "paths" / f"{name}.png", optimize=True)
