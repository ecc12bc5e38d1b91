"""`prepare`: compiling ahead, so that no frame has to wait."""

from collections.abc import Callable

from shoal.kernels.jit import compiler
from shoal.motions.custom.trace import Trace
from shoal.motions.motion import Motion
from shoal.motions.values.spelling import quoted


def prepare(*motions: Motion | Callable[[], object] | None, announce: Callable[[], object] | None = None) -> None:
    """Load the kernels, compiling them unless they were shipped or are cached, and compile some motions' functions.

    The first `World`, or motion with arrays, loads the kernels, so a game needs this only to choose the moment.
    A `Trace` or `Formula` is compiled when it is first given arrays; one example of it here, with any values, does that
    ahead. `announce`, which may also come first, is called once, beforehand, if there are kernels to wait for.
    Without it, a terminal gets a line.
    """
    if motions and (motions[0] is None or callable(motions[0])) and not isinstance(motions[0], type):
        announce, motions = motions[0] or announce, motions[1:]
    for motion in motions:
        if not isinstance(motion, Motion):
            raise TypeError(f"prepare takes motions, one to an argument, not {quoted(motion)}")
    compiler.prepare(announce)
    unseen: list[object] = list(motions)
    seen = set()
    while unseen:
        part = unseen.pop()
        if isinstance(part, tuple | list):
            unseen += part
        elif isinstance(part, Motion) and id(part) not in seen:
            seen.add(id(part))
            unseen += [*vars(part).values(), *vars(part).get("_arguments", {}).values()]
            if isinstance(part, Trace):
                part._compile_ahead()
