"""The outlines of SVG's basic shapes, as path data."""

from xml.etree.ElementTree import Element

from shoal.motions.svg.lengths import Units

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")


def outline(node: Element, units: Units) -> str:
    """A shape as path data, starting where the SVG standard starts it and running the same way."""

    def lengths(*names: str) -> list[float]:
        return [units.length(node, name) for name in names]

    if node.tag == "path":
        data = node.get("d", "")
        return "" if data.strip() == "none" else data
    if node.tag == "line":
        return "M {} {} L {} {}".format(*lengths("x1", "y1", "x2", "y2"))
    if node.tag in ("polyline", "polygon"):
        points = node.get("points", "").strip()
        return points and f"M {points} {'Z' * (node.tag == 'polygon')}"
    rx, ry = lengths("r", "r") if node.tag == "circle" else _radii(node, units)
    if node.tag == "rect":
        x, y, width, height = lengths("x", "y", "width", "height")
        return _rounded_box(x, y, width, height, min(rx, width / 2), min(ry, height / 2))
    if min(rx, ry) <= 0:
        return ""
    x, y = lengths("cx", "cy")
    quarters = [(x, y + ry), (x - rx, y), (x, y - ry), (x + rx, y)]
    return f"M {x + rx} {y} " + " ".join(f"A {rx} {ry} 0 0 1 {a} {b}" for a, b in quarters)


def _radii(node: Element, units: Units) -> tuple[float, float]:
    """A radius that is missing or negative is the same as the other."""
    rx, ry = (units.length(node, name, default=-1) for name in ("rx", "ry"))
    return rx if rx >= 0 else ry, ry if ry >= 0 else rx


def _rounded_box(x: float, y: float, width: float, height: float, rx: float, ry: float) -> str:
    if min(width, height) <= 0:
        return ""
    if min(rx, ry) <= 0:
        return f"M {x} {y} h {width} v {height} H {x} Z"
    across, down = width - 2 * rx, height - 2 * ry
    sides = [("h", across, rx, ry), ("v", down, -rx, ry), ("h", -across, -rx, -ry), ("v", -down, rx, -ry)]
    edges = [f"{line} {run} " * bool(run) + f"a {rx} {ry} 0 0 1 {dx} {dy}" for line, run, dx, dy in sides]
    return f"M {x + rx} {y} " + " ".join(edges)
