"""The sea floor and the net of sunlight that plays on it."""

import numpy as np
from PIL import Image, ImageFilter

from shoal.fishtank.art.brush import Field, mix, ramp, rgb

_WIDTH, _HEIGHT = 960, 540
_CORALS = ["#ff7890", "#ff9c60", "#d880e8", "#f0d070", "#70d0a0", "#ff6c6c", "#90a0f0", "#b8d070"]


def _noise(rng: np.random.Generator, size: float, octaves: int = 1) -> Field:
    """Return smooth noise of about unit strength, whose largest features are `size` pixels wide."""
    grid = rng.standard_normal((int(_HEIGHT / size) + 2, int(_WIDTH / size) + 2), np.float32)
    noise = np.asarray(Image.fromarray(grid).resize((_WIDTH, _HEIGHT), Image.Resampling.BICUBIC))
    return noise if octaves == 1 else noise + _noise(rng, size / 2, octaves - 1) / 2


def _blurred(field: Field, radius: float) -> Field:
    """Blur a field of numbers from 0 to 1."""
    image = Image.fromarray((np.clip(field, 0, 1) * 255).astype(np.uint8))
    return np.asarray(image.filter(ImageFilter.GaussianBlur(radius)), np.float32) / 255


def _grow_corals(rng: np.random.Generator, reef: Field, height: Field, color: Field) -> None:
    """Scatter boulders, then brain, table and star corals, where `reef` is high."""
    wrinkles = _noise(rng, 5)
    polyps = _noise(rng, 2.2)
    ground = height.copy()
    spots = rng.choice(reef.size, 620, p=reef.ravel().astype(float) / reef.sum(dtype=float))
    for number, (row, column) in enumerate(zip(*np.unravel_index(spots, reef.shape), strict=True)):
        radius = (5 + 21 * rng.random() ** 2.5) * (0.45 + 0.55 * reef[row, column])
        reach = int(radius * 1.3) + 1
        patch = np.s_[max(row - reach, 0) : row + reach, max(column - reach, 0) : column + reach]
        y, x = np.indices(height[patch].shape)
        y, x = y + patch[0].start - row, x + patch[1].start - column
        turn = np.arctan2(y, x) + rng.uniform(0, 7)
        out = np.hypot(x, y) / radius * (1 + 0.07 * np.sin(3 * turn) + 0.05 * np.sin(5 * turn + number))
        tint, kind = rgb(rng.choice(_CORALS)), number % 4
        if kind == 0:
            tint, relief = rgb("#788878"), 0.25 * wrinkles[patch]
        elif kind == 1:
            relief = 0.6 * np.cos(wrinkles[patch] * 3.2)
        elif kind == 2:
            relief = 0.4 * polyps[patch] + 1.6 * out**4 - 0.6
        else:
            relief = np.cos(turn * int(6 + radius * 0.7) + 0.9 * wrinkles[patch]) * out
            out = out * (1 - 0.13 * relief)
        top = ground[row, column] + radius * 0.6 * np.sqrt(np.clip(1 - out**2, 0, 1)) + 0.5 * relief + 2
        cover = ramp(out, 1, 1 - 1.5 / radius) * ramp(top - height[patch], -0.7, 0.7)
        height[patch] += (top - height[patch]) * cover
        color[patch] = mix(color[patch], tint * (0.85 + 0.16 * relief[..., None]), cover)


def seabed() -> Image.Image:
    """Return a sandy channel between reefs, seen through the water. Alpha is the sun's strength there."""
    rng = np.random.default_rng(11)
    y, x = np.mgrid[:_HEIGHT, :_WIDTH].astype(np.float32) / _HEIGHT
    bank = np.hypot((x - 1.02) * 0.62, y - 0.52 + 0.22 * (x - 0.9)) + 0.035 * _noise(rng, 170, 4)
    reef = ramp(bank + 0.05 * _noise(rng, 90, 2), 0.5, 0.68)

    ripples = np.sin((x * 0.5 + y) * 250 + 5 * _noise(rng, 60, 2)) * ramp(_noise(rng, 130), -1.2, 1)
    height = 0.32 * ripples * (1 - reef) + reef * (5 + 1.6 * _noise(rng, 16, 3))
    sand = rgb("#e8e0c0") * (1 + 0.025 * _noise(rng, 50, 5))[..., None]
    color = mix(sand, rgb("#486860"), ramp(reef + 0.08 * _noise(rng, 12, 2), 0.3, 0.6))
    _grow_corals(rng, reef**1.5 + 0.004 * ramp(bank, 0.3, 0.45), height, color)

    down, right = np.gradient(height)
    sun = (0.8 + 0.42 * down + 0.42 * right) / np.sqrt(1 + down**2 + right**2)
    above = np.pad(_blurred(height / 40, 4), (4, 0), mode="edge")[:-4, :-4] * 40
    open_sky = ramp(above - height, 7, -1.5)
    color = color * ((0.42 + 0.72 * np.clip(sun, 0, 1)) * (0.35 + 0.65 * open_sky))[..., None]

    depth = np.clip(1.12 - ramp(bank, -0.05, 0.8) * 0.78 - height * 0.006 + 0.1 * (x - 0.9), 0.1, 2)
    clear = np.exp(-depth[..., None] * np.array([3.0, 1.5, 1.3]) - depth[..., None] ** 2 * 1.1)
    water = mix(rgb("#087c98"), rgb("#04285c"), ramp(depth, 0.25, 1.15))
    seen = color * clear + water * (1 - clear[..., 1:2])
    sunlit = np.exp(-2.2 * (depth - 0.3).clip(0)) * (0.3 + 0.7 * open_sky)
    pixels = np.dstack([seen, sunlit]) * 255 + rng.random((_HEIGHT, _WIDTH, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def caustics(size: int = 256) -> Image.Image:
    """Return a tile of the light that a rippled surface focuses on the floor, found by tracing rays."""
    rng = np.random.default_rng(5)
    rays = 3 * size
    ky, kx = np.fft.fftfreq(rays, 1 / rays)[:, None], np.fft.rfftfreq(rays, 1 / rays)
    wavenumber = np.hypot(kx, ky)
    waves = np.exp(-(((wavenumber - 4.5) / 2.4) ** 2) + 2j * np.pi * rng.random(wavenumber.shape))
    slopes = np.array([np.fft.irfft2(waves * 1j * k) for k in (ky, kx)])
    landing = np.indices((rays, rays)) / 3 + slopes / slopes.std() * size * 0.027
    row, column = np.floor(landing).astype(int) % size
    light = np.bincount((row * size + column).ravel(), minlength=size * size).reshape(size, size) / 9
    tiled = _blurred(np.tile(light / 6, (3, 3)), 0.8)[size : 2 * size, size : 2 * size]
    return Image.fromarray((tiled * 255).astype(np.uint8))
