"""Taking a plan through an affine map, or turning it the way that its entity points."""

from typing import Any

import numpy as np

from shoal.kernels.storage.records import ABSOLUTE, ANGLE, POSITION
from shoal.kernels.timeline.bytecode import FIRE, ORIENT
from shoal.motions.compile.plans import Beat, Matrix, Plan, Track, Volley, chain, rebuilt
from shoal.motions.values.checks import BIGGEST, Number

_LENGTHS = "speed", "lead", "reach", "radius", "spacing"
"""The parameters of reactive motions that grow with a map's zoom."""


def _compose(outer: Matrix, inner: Matrix) -> Matrix:
    (a, b, c, d, x, y), (e, f, g, h, u, v) = outer, inner
    return a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h, a * u + b * v + x, c * u + d * v + y


def _image(matrix: Matrix, x: Number, y: Number, weight: float = 1.0) -> tuple[Number, Number]:
    """A mapped point; or with no weight, a mapped vector."""
    a, b, c, d, dx, dy = matrix
    return a * x + b * y + weight * dx, c * x + d * y + weight * dy


def _unturned(matrix: Matrix) -> Matrix:
    """A map as it is seen along an entity's own axes, which have been through it already."""
    angle = np.arctan2(matrix[2], matrix[0])
    cos, sin = np.round(np.cos(angle), 15), np.round(np.sin(angle), 15)
    return _compose((cos, sin, -sin, cos, 0.0, 0.0), matrix)


def _mapped_parameters(given: dict[str, Any], matrix: Matrix) -> dict[str, Any]:
    found, zoom = dict(given), np.sqrt(np.abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]))
    if np.any(np.abs(zoom - 1) > 1e-12):
        zoom = np.where(zoom > 0, zoom, 1.0)
        found |= {name: np.fmin(given[name] * zoom, BIGGEST) for name in _LENGTHS if name in given}
    if "target_x" in given:
        found["target_x"], found["target_y"] = _image(matrix, given["target_x"], given["target_y"])
    if "left" in given:
        a, b, c, d = map(abs, matrix[:4])
        if np.any(np.minimum(a + d, b + c) > 1e-9 * (a + b + c + d)):
            raise ValueError("a motion with a rectangle can be mapped only by a matrix that keeps its sides level")
        (x, y), (u, v) = _image(matrix, given["left"], given["bottom"]), _image(matrix, given["right"], given["top"])
        found |= {"left": np.fmin(x, u), "bottom": np.fmin(y, v), "right": np.fmax(x, u), "top": np.fmax(y, v)}
    return found


def _mapped_volley(volley: Volley, matrix: Matrix, sense: Number) -> Volley:
    if any(np.size(entry) > 1 for entry in matrix):
        raise ValueError("a motion with a Fire can be mapped only by one matrix for all members")
    values, (a, b, c, d, dx, dy) = dict(volley.values), (np.asarray(entry).item() for entry in matrix)
    for x, y, own in ("x", "y", _unturned(matrix)), ("vx", "vy", _unturned(matrix)), ("ax", "ay", matrix):
        if x in values or y in values:
            values[x], values[y] = _image(own, values.get(x, 0.0), values.get(y, 0.0), 0.0)
    if "angle" in values:
        values["angle"] = sense * values["angle"]
    return volley._replace(values=values, motion=volley.motion and volley.motion.mapped([[a, b, dx], [c, d, dy]]))


def oriented(plan: Plan) -> Plan:
    """A plan whose relative paths are turned by where the entity points as it begins."""
    key = object()

    def change(leaf: Track | Beat) -> Plan:
        if isinstance(leaf, Beat) or leaf.channel != POSITION or leaf.flags & ABSOLUTE:
            return leaf
        if leaf.orientation or leaf.behaviour:
            return leaf
        return leaf._replace(orientation=key, matrix=leaf.matrix or (1.0, 0.0, 0.0, 1.0, 0.0, 0.0))

    return chain([Beat(ORIENT, payload=key), rebuilt(plan, change)])


def mapped(plan: Plan, matrix: Matrix) -> Plan:
    """A plan whose points and directions go through an affine map."""
    a, b, c, d = matrix[:4]
    sense = np.where(a * d < b * c, -1.0, 1.0)

    def image(degrees: Number) -> Number:
        """The mapped direction, keeping whole turns, so that RotateTo(720) still spins twice."""
        x, y = np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))
        zero = -np.degrees(np.arctan2(c + 0.0, a)) + sense * degrees  # -0.0 would wind the other way
        found = -np.degrees(np.arctan2(c * x + d * y, a * x + b * y))
        return zero + np.round((found - zero + 180) % 360 - 180, 10)

    def change(leaf: Track | Beat) -> Plan:
        if isinstance(leaf, Beat):
            return leaf._replace(payload=_mapped_volley(leaf.payload, matrix, sense)) if leaf.op == FIRE else leaf
        if leaf.parameters is not None:
            return leaf._replace(parameters=_mapped_parameters(leaf.parameters, matrix))
        if leaf.channel == POSITION:
            own = _unturned(matrix) if leaf.orientation else matrix
            return leaf._replace(matrix=_compose(own, leaf.matrix) if leaf.matrix else own)
        if leaf.channel == ANGLE:
            degrees, *rest = leaf.operands
            return leaf._replace(operands=(image(degrees) if leaf.flags & ABSOLUTE else sense * degrees, *rest))
        return leaf

    return rebuilt(plan, change)
