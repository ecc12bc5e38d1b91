"""Growth to ten million entities. It needs about 5 GB of memory."""

from harness import at_most, count, in_new_process, main, span
from worlds import footprint


def growth(options):
    """Time and memory for each entity as the world grows, against the smallest size."""
    first, *rest = options.each(1_000_000, 3_000_000, 10_000_000)
    size, seconds = in_new_process(footprint, first)
    for n in rest:
        n_size, n_seconds = in_new_process(footprint, n)
        yield at_most(f"{count(n)}: time", n_seconds / seconds, 1.25, f"{span(n_seconds)}, from {span(seconds)}")
        yield at_most(f"{count(n)}: memory", n_size / size, 1.25, f"{n_size:.0f} B, from {size:.0f} B")


if __name__ == "__main__":
    main(growth)
