"""Ticks, and the parameters that each behaviour keeps in its track."""

from typing import Annotated

from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Inline, Struct, Vec, f32, f64, i64
from shoal.kernels.timeline.records import Playhead

AIM, CHASE, OUTSIDE = range(1, 4)
CONFINE, SPRING, TRAIL, STEER_CLEAR, FACE_TRAVEL, TURN = range(9, 15)
"""The behaviours, in the order in which they decide at a tick. A kind that has none has 0."""

MOST_TICKS = 250_000
"""In one step."""
MOST_BIRTHS = 4_000_000
"""How many more rows firing may take in one step."""

MOST_FOOTPRINTS = 8192
"""About the most that a trail keeps, however slowly its leader goes."""
HORIZON = 65536.0
"""The seconds that the track of a behaviour with a curve lasts; see `courses`."""

PLANE = 8 * WIDTH
"""The spacing of a record that is a view of a track's wide planes."""


class Targeted(Struct, spacing=PLANE):
    """The parameters that begin those of every behaviour with a target."""

    target_x: f64  # if it is a point
    target_y: f64
    target: i64  # the id of an entity, or 0; -1 for a removed one
    target_tag: i64  # one more than the number of a tag, or 0


class Aim(Targeted, spacing=PLANE):
    lead: f64  # the speed of a shot, or 0


class Chase(Targeted, spacing=PLANE):
    speed: f64
    turn: f64
    reach: f64
    leads: f64
    # What it has last decided:
    heading_x: f64  # a unit vector
    heading_y: f64
    since: f64  # the moment
    from_x: f64  # where it was
    from_y: f64
    quarry: i64  # the id of the entity that it went for, or 0


class Bounded(Struct, spacing=PLANE):
    """The parameters that begin those of every behaviour with a rectangle."""

    left: f64
    bottom: f64
    right: f64
    top: f64


class Walls(Bounded, spacing=PLANE):
    restitution: f64  # 0 to clamp
    wraps: f64


class Face(Targeted, spacing=PLANE):
    turn: f64
    has_target: f64


class Spring(Targeted, spacing=PLANE):
    frequency: f64  # in radians for a HORIZON
    damping: f64
    anchor_x: f64  # where its target was last seen
    anchor_y: f64


class Rider(Targeted, spacing=PLANE):
    """The parameters of TrailBehind."""

    spacing: f64
    back: f64  # how far behind the leader it rides
    trail: i64  # one more than its index in `Ticks.trails`, or 0
    x: f64  # where it was last put
    y: f64
    home_x: f64  # where it began
    home_y: f64
    lead_in: f64  # the leader's travel over which it goes from there to the trail's start


class Footprint(Struct):
    x: f64  # as though its leader had never wrapped
    y: f64
    distance: f64  # along the trail


class Trail(Struct):
    """The track that a leader has lately taken."""

    leader: i64  # its id; 0 in a free slot
    reach: f64  # how far back it is needed
    moment: f64  # of the leader's last place and velocity:
    x: f64
    y: f64
    vx: f64
    vy: f64
    footprints: Vec[Footprint]  # the oldest first


class Seen(Struct):
    """A row's word SEEN or BEFORE."""

    x: f32
    y: f32


class Ticks(Struct):
    length: f64
    ever: i64  # whether any batch has ever been REACTIVE
    is_ticking: i64  # whether steps stop at ticks. If so, the words SEEN and BORN are kept up
    is_seeing: i64  # whether the chunks that are being stepped are also to be seen
    previous: f64  # the moment of the positions in BEFORE
    latest: f64  # that of the positions in SEEN
    next: f64  # that of the next tick
    sight_version: i64  # it changes whenever SEEN or a tag does
    rows_wanted: i64  # how many a Fire is waiting for
    row_limit: i64  # no Fire may take the rows in use past this, in this step
    trails: Vec[Trail]


class Scratch(Struct):
    playhead: Annotated[Playhead, Inline()]  # of the entity that is starting, while its target is played
    angles_rest: i64  # whether it is known that no track in the chunk moves an angle
    earliest: Vec[f64]  # by row, while verdicts are applied: the moment of its earliest
    ids: Vec[i64]  # of the entities being fired
