"""Handing the angle over from a facing path to what comes after it."""

from shoal.kernels.bases import bases_of, rebase
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.simd import WIDTH, Number
from shoal.kernels.jit.structs import address, floats
from shoal.kernels.layout import (
    ABSOLUTE,
    ANGLE,
    FACE,
    LEAF_PLANES,
    POSITION,
    RATE,
    REACHED,
    REVERSED,
    SHORTEST,
    TIE,
    Cursor,
    Run,
)
from shoal.kernels.math.elementary import direction, floor, wrapped
from shoal.kernels.pools import first_fiber, moment, next_fiber, program_of, run_of, select_leaf, target_of
from shoal.kernels.probes import CUSP, facing, leaf_offset, leaf_times, probe, travel_direction
from shoal.kernels.rides import carried, leader_of, turn_of


@kernel
def _turn_afresh(c: Cursor, heading: float) -> bool:
    """After a probe of ANGLE: start a RotateTo again from a heading, in the time it has left. False if none has any."""
    fiber = first_fiber(c)
    while fiber:
        if target_of(c, fiber) == ANGLE and c.chunk.pools[fiber.pool].kind.flags & ABSOLUTE:
            now, due = leaf_times(c, fiber)
            if due - now > REACHED:
                away = heading - bases_of(c, ANGLE)[0] - c.x + leaf_offset(c, fiber)[0]
                job, flags = c.job, c.job.kind.flags
                away = wrapped(away) if flags & SHORTEST else away
                floats(job.leaf, 4 * WIDTH * LEAF_PLANES)[0] = away if flags & REVERSED else -away
                job.leaf.end_x, job.wide[RATE] = 0.0 if flags & REVERSED else -away, 1.0 / (due - now)
                c.dirty |= 1 << ANGLE
                return True
        fiber = next_fiber(c, fiber)
    return False


@inline
def _own_heading(c: Cursor) -> Number:
    """After a probe of POSITION: the angle that the entity faces at, less any turn that its located leader adds."""
    if not leader_of(c, c.row):
        return facing(c, travel_direction(c))
    ride, (x, y) = c.state.rides[c.row], bases_of(c, POSITION)
    leader = c.state.rides[ride.leader - 1]
    turn, (_, _, vx, vy) = turn_of(ride, leader, 0), carried(ride, leader, 0, x + c.x, y + c.y, c.vx, c.vy)
    return facing(c, direction(vx, vy) if abs(vx) + abs(vy) > CUSP * c.pace else travel_direction(c) + turn) - turn


@kernel
def keep_heading(c: Cursor, run: Run) -> None:
    """Have the angle go on from the present heading, once a moment, before any path is taken away."""
    if not abs(moment(c) - c.pinned) < TIE:
        c.pinned = moment(c)
        probe(c, POSITION)
        angle = _own_heading(c)
        if angle == angle:
            probe(c, ANGLE)
            if _turn_afresh(c, angle):
                pass
            elif program_of(c, run).faces:
                rebase(c, run, ANGLE, angle - c.x, 0.0, False)
            else:
                c.store.columns[2 * ANGLE].bases[c.row] = angle - c.x
                c.dirty |= 1 << ANGLE


@inline
def has_been_facing(c: Cursor, run: Run) -> bool:
    """Whether a path is facing, other than one that this run is just beginning: `a | b` must equal `b | a`."""
    fiber = first_fiber(c)
    while fiber:
        if fiber.pool >= 0 and c.chunk.pools[fiber.pool].kind.flags & FACE:
            select_leaf(c, fiber)
            now, due = leaf_times(c, fiber)
            passes = (due - now) * c.job.wide[RATE]
            if address(run_of(fiber)) != address(run) or abs(passes - floor(passes + 0.5)) > REACHED:
                return True
        fiber = next_fiber(c, fiber)
    return False
