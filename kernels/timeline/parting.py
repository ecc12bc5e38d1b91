"""Leaving a leader, and leaving the world."""

from shoal.kernels.dynamics.free import local_sum, local_values, restart_free_motion
from shoal.kernels.events.log import log_sighting
from shoal.kernels.hierarchy.frames import growth_of, to_world, turn_of
from shoal.kernels.hierarchy.nodes import drop_follower, leader_in, node_of
from shoal.kernels.hierarchy.poses import PLACE, frame_of, world_pose
from shoal.kernels.hierarchy.records import LIFE, SIZE
from shoal.kernels.hierarchy.stage import carried_channels, show_follower, world_value
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.structs import at
from shoal.kernels.reactive.records import TRAIL, Rider
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.entities import empty_row
from shoal.kernels.storage.pools import parameters_in
from shoal.kernels.storage.records import ALPHA, ANGLE, FOLLOWS, FREE, HIDDEN, LEADS, POSITION, VISIBLE, Run
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import behaviour_of, first_fiber, moved_channels, next_fiber, pool_of, run_of
from shoal.kernels.storage.seats import reseat_all
from shoal.kernels.timeline.bases import multiply
from shoal.kernels.timeline.bytecode import Origin
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.programs import program_of
from shoal.kernels.timeline.runs import settle
from shoal.kernels.world import Cursor


@kernel
def set_origins(c: Cursor, x: float, y: float, angle: float) -> None:
    """Set what is added to the goals of the entity's To-motions that are yet to begin."""
    fiber = first_fiber(c)
    while fiber:
        offset = program_of(c, run_of(fiber)).origin
        if offset:
            origin = at(Origin, run_of(fiber), offset)
            origin.x, origin.y, origin.angle = x, y, angle
        fiber = next_fiber(c, fiber)


@kernel
def shift_frame(c: Cursor, x: float, y: float) -> None:
    """Give the entity's position new bases, as it takes or leaves a leader. Where it rides on a trail goes along."""
    (old_x, old_y), fiber = bases_of(c, POSITION), first_fiber(c)
    c.store.columns[0].bases[c.row], c.store.columns[1].bases[c.row] = x, y
    while fiber:
        if behaviour_of(c, fiber) == TRAIL:
            rider = at(Rider, parameters_in(pool_of(c, fiber), fiber.slot), 0)
            rider.x, rider.y = rider.x + (x - old_x), rider.y + (y - old_y)
        fiber = next_fiber(c, fiber)


@kernel
def detach(c: Cursor, keeps_origin: bool) -> None:
    """End the entity's following, leaving it where it is.

    Its runs may go on taking offsets from where the leader is.
    """
    (follower, leader), own, (x, y) = frame_of(c), local_sum(c, POSITION), bases_of(c, POSITION)
    columns, turn, (across, up) = c.store.columns, turn_of(follower, leader), growth_of(follower, leader)
    c.playhead.dirty |= carried_channels(c)
    show_follower(c)  # which is where it stays if its path fails
    x, y, _, _ = to_world(follower, leader, x + own.x, y + own.y, 0.0, 0.0)
    shift_frame(c, x - own.x, y - own.y)
    columns[2 * ANGLE].bases[c.row] += turn
    if follower.inherits & SIZE:
        multiply(c, at(Run, 0, 0), across, up)
    if keeps_origin:
        set_origins(c, leader.x, leader.y, turn)
    drop_follower(c, c.row)
    reseat_all(c)
    settle(c, True)


@kernel
def _report_removal(c: Cursor, is_shown: bool) -> None:
    """Log the entity's last place, and leave its last values in its bases for the world's host."""
    columns, channels = c.store.columns, moved_channels(c)
    carried, pose = carried_channels(c), c.hierarchy.pose
    if not is_shown:
        pose = world_pose(c)
        x, y, angle = pose.x, pose.y, pose.angle
    elif channels & PLACE:
        x, y, angle = columns[0].values[c.row], columns[1].values[c.row], columns[2 * ANGLE].values[c.row]
    else:
        (x, y), angle = bases_of(c, POSITION), bases_of(c, ANGLE)[0]
    channels = (channels | carried) & ~PLACE
    while channels:
        channel = top_bit(channels)
        channels ^= 1 << channel
        first, second = local_values(c, channel)
        if carried >> channel & 1:
            first, second = world_value(c, pose, 2 * channel), pose.scale_y  # only the scale has a second column
        columns[2 * channel].bases[c.row] = first
        if columns[2 * channel + 1].bases:
            columns[2 * channel + 1].bases[c.row] = second
    if has_flag(c, FREE):
        restart_free_motion(c)
    columns[0].bases[c.row], columns[1].bases[c.row], columns[2 * ANGLE].bases[c.row] = x, y, angle
    log_sighting(c, c.log.removed, 0, x, y, angle)


@kernel
def _keep_inherited(c: Cursor, channel: int) -> None:
    """Have a follower that is about to go with its leader end with the alpha or visibility that it shows."""
    if carried_channels(c) >> channel & 1:
        shown = world_value(c, world_pose(c), 2 * channel)
        c.store.columns[2 * channel].bases[c.row] += shown - local_values(c, channel)[0]


@inline
def _release_followers(c: Cursor) -> None:
    """Detach the entity's followers. Those that share its life are listed in `leaving`."""
    row, moment, leaving = c.row, c.moment, c.timeline.leaving
    while c.store.flags[row] & LEADS:
        follower = c.state.hierarchy.followers[leader_in(c, node_of(c, row).leader).first_follower]
        visit(c, follower.row, moment)
        if follower.inherits & LIFE:
            index = push(leaving)
            leaving[index] = follower.row
            _keep_inherited(c, ALPHA)
            _keep_inherited(c, VISIBLE)
        detach(c, True)
    visit(c, row, moment)


@kernel
def remove_entity(c: Cursor, is_shown: bool) -> None:
    """Remove the entity at the cursor's moment, whose values may be `is_shown` already. Its row is logged as vacated.

    One that is in the hierarchy can be removed only by the calling thread.
    """
    leaving, row = c.timeline.leaving, c.row
    while True:
        if has_flag(c, LEADS):
            _release_followers(c)
        if c.store.reports_removals or has_flag(c, HIDDEN):
            _report_removal(c, is_shown and not has_flag(c, FOLLOWS))
        if has_flag(c, FOLLOWS):
            drop_follower(c, c.row)
        empty_row(c)
        index = push(c.log.vacated)
        c.log.vacated[index] = c.row
        if not leaving.count:
            break
        visit(c, leaving[leaving.count - 1], c.moment)
        leaving.count -= 1
    visit(c, row, c.moment)
