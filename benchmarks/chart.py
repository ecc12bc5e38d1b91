"""The throughput chart, from the recorded five-curve comparisons."""

from harness import count, figure
from matplotlib.figure import Figure

COLORS = {"Shoal": "#0b7fab", "numba": "#e08a1e", "JAX": "#8a63b8", "NumPy": "#4f9d69"}
ENGINES = "#8b949e"


def _rates(records, case):
    """Millions of entities a second on all cores, by contender and then by size."""
    rates = {}
    for record in records:
        if record["case"] == case and not record["pinned"]:
            for row in record["rows"]:
                for name, seconds in row.data["times"].items():
                    rates.setdefault(name, {})[row.data["n"]] = row.data["n"] / seconds / 1e6
    return rates


def _bars(axes, places, rates, width, **style):
    bars = axes.bar(places, rates, width * 0.92, **style)
    axes.bar_label(bars, [figure(float(f"{rate:.2g}" if rate < 100 else rate)) for rate in rates], padding=2, size=9)


def draw(records, file):
    """Save the chart, and say whether the records held what it needs."""
    arrays, engines = _rates(records, "mix"), _rates(records, "engines")
    if not arrays or not engines:
        return False
    picture = Figure((10, 4.4), dpi=130, layout="constrained")
    axes, sizes, width = picture.subplots(), list(arrays["Shoal"]), 0.2
    for index, (name, color) in enumerate(COLORS.items()):
        places = [group + (index - 1.5) * width for group in range(len(sizes))]
        _bars(axes, places, list(arrays[name].values()), width, color=color, label=name)
    ticks = {group: f"{count(n)} entities" for group, n in enumerate(sizes)}
    del engines["Shoal"]
    for index, (name, by_size) in enumerate(engines.items()):
        ((n, rate),) = by_size.items()
        place = len(sizes) - 0.2 + 0.55 * index
        _bars(axes, [place], [rate], width, color=ENGINES)
        ticks[place] = f"{name}\n{count(n)}"
    axes.set_xticks(list(ticks), list(ticks.values()), size=9)
    axes.tick_params(axis="x", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_ylabel("Million entities a second")
    axes.set_title("Position and heading on an even mix of five curves", loc="left", weight="bold")
    axes.legend(frameon=False, loc="upper right")
    file.parent.mkdir(parents=True, exist_ok=True)
    picture.savefig(file)
    return True
