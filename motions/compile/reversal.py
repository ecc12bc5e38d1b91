"""Playing a plan backwards, and there and back."""

from typing import Any

from shoal.kernels.storage.records import ABSOLUTE, MIRROR, RETRACES, REVERSED, VISIBLE, WINDOW
from shoal.kernels.timeline.bytecode import ORIENT, WAIT
from shoal.motions.compile.plans import Beat, Chain, Fork, Loop, Plan, Track, chain, rebuilt, window_warp, written_out
from shoal.motions.values.checks import Point


def _backwards(track: Track, retracing: bool) -> Track:
    flags, warps = track.flags ^ REVERSED, track.warps
    if flags & ABSOLUTE:
        if track.channel == VISIBLE and not track.paired:
            return track._replace(operands=(1 - track.operands[0], 0.0))
        flags = flags | RETRACES if retracing or flags & REVERSED else flags & ~RETRACES
    if warps and warps[0][0] == WINDOW:
        window: Any = warps[0][1]
        warps = (window_warp(-window[0], window[0] + window[1], *window[2:]), *warps[1:])
    else:
        warps = warps[1:] if warps and warps[0][0] == MIRROR else ((MIRROR, ()), *warps)
    if track.factor:
        (first_x, first_y, last_x, last_y), (x, y) = track.operands, track.factor
        track = track._replace(operands=(first_x * x, first_y * y, last_x * x, last_y * y), factor=Point(1 / x, 1 / y))
    return track._replace(flags=flags, warps=warps, entry=None)


def reverse(plan: Plan, retracing: bool = False) -> Plan:
    """A plan as f(T - t). If `retracing`, it follows the plan itself, whose To-motions it undoes."""
    if isinstance(plan, Chain) and plan.parts and isinstance(plan.parts[0], Beat) and plan.parts[0].op == ORIENT:
        return Chain([plan.parts[0], reverse(plan.parts[1], retracing)], plan.duration)
    if isinstance(plan, Chain):
        return Chain([reverse(part, retracing) for part in reversed(plan.parts)], plan.duration)
    if isinstance(plan, Fork):
        late = [
            chain([Beat(WAIT, plan.duration - part.duration), reverse(part, retracing)])
            for part in reversed(plan.parts)
        ]
        return Fork(late, plan.duration)
    if isinstance(plan, Loop):
        return plan._replace(body=reverse(plan.body, retracing))
    return _backwards(plan, retracing) if isinstance(plan, Track) else plan


def yoyo(plan: Plan, takes: bool) -> Plan:
    """A plan there and back. `takes` says whether it has To-motions, each pass of which is retraced."""
    there = written_out(plan) if takes else plan
    there = rebuilt(there, lambda leaf: leaf._replace(paired=True) if isinstance(leaf, Track) else leaf)
    return chain([there, reverse(there, retracing=True)])
