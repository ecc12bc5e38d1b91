"""Comparing Shoal's columns with the reference's."""

import formulas
import numpy as np

COLUMNS = ("x", "y", "angle", "scale_x", "scale_y", "alpha", "red", "green", "blue", "visible", "fuel")


def columns_of(source):
    """A group's or a sample's columns by name."""
    columns = dict(zip(("red", "green", "blue"), np.moveaxis(source.color, -1, 0), strict=True))
    names = [name for name in COLUMNS if name not in columns and hasattr(source, name)]
    return columns | {name: np.array(getattr(source, name), float) for name in names}


def assert_agree(found, expected, coarse, context):
    """Both are columns by name. An expected NaN is left open by the rules; `coarse` allows for `even`."""
    for name, values in found.items():
        wanted = np.asarray(expected[name], float)
        error = formulas.wrapped(values - wanted) if name == "angle" else values - wanted
        reach = np.hypot(expected["x"], expected["y"]) + 2000
        limits = {"x": reach * (2e-4 if coarse else 8e-6), "angle": 2.0 if coarse else 0.1}
        size = np.fmax(abs(wanted), expected.get("peak", 0) if name.startswith("scale") else 0)
        limit = limits.get("x" if name == "y" else name, 2e-3 + 1e-5 * size)
        wanted = np.where(size < 1e12, wanted, np.nan)  # a scale that has been bound for its limit is left open
        wrong = np.flatnonzero(~(abs(error) <= limit) & ~np.isnan(wanted) | np.isnan(values))
        assert not len(wrong), f"{name}[{wrong[0]}] is {values.flat[wrong[0]]}, not {wanted.flat[wrong[0]]}; {context}"


def is_coarse(text):
    return any(word in text for word in ("even", "Svg", "Polyline"))
