"""Ticks, and the parameters that each behaviour keeps in its track."""

from typing import Annotated

from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, Inline, Struct, Vec, f32, f64, i8, i32, i64
from shoal.kernels.spatial.records import Circle, Entry, Grid, Node
from shoal.kernels.storage.records import CHUNK, FIRST_TAGS, WORDS
from shoal.kernels.timeline.records import Playhead

AIM, CHASE, OUTSIDE = range(1, 4)
FLOCK, SEEK, FLEE, WANDER, TOUCH = range(4, 9)
CONFINE, SPRING, TRAIL, STEER_CLEAR, FACE_TRAVEL, TURN = range(9, 15)
"""The behaviours, in the order in which they decide at a tick; but the four from FLOCK on steer first, together.

A kind that has none has 0.
"""

MOST_TICKS = 250_000
"""In one step."""
MOST_BIRTHS = 4_000_000
"""How many more rows firing may take in one step."""

MOST_FOOTPRINTS = 8192
"""About the most that a trail keeps, however slowly its leader goes."""
HORIZON = 65536.0
"""The seconds that the track of a behaviour with a curve lasts; see `courses`."""

MOST_TAGS = 64 * (WORDS - FIRST_TAGS)
GROUP_KEY = 1 << 62
"""This is greater than any id."""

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
    has_rivals: i64  # whether the entity has had another Chase beside it
    # What it has last decided:
    heading_x: f64  # a unit vector; or 0, while a newer Chase decides
    heading_y: f64
    since: f64  # the moment
    from_x: f64  # if that was between ticks: how far it had come since the last
    from_y: f64
    quarry: i64  # the id of the entity that it went for, or 0


class Steering(Targeted, spacing=PLANE):
    """The parameters that begin those of every steering behaviour. They are all of a Seek's."""

    speed: f64
    weight: f64
    number: i64  # from `Ticks.steerings`. Noise depends on this, as ids are not the same after a restore


class Flock(Steering, spacing=PLANE):
    """Its mates are those with its `target_tag`; or if it has none, all whose tracks have its `flock`."""

    radius: f64
    separation: f64
    alignment: f64
    cohesion: f64
    flock: i64
    place: i64  # in `Flocks.neighbours`; each tick sets it before it is read
    # While a threat that it flees is near, and for a while after:
    detour: f64  # how much further it will swim before it forgets its course; or 0
    course_x: f64  # a unit vector: the way that it was going
    course_y: f64
    leeway: f64  # how far it is to the left of that line
    lag: f64  # how far behind where it would have been


class Flee(Steering, spacing=PLANE):
    radius: f64


class Wander(Steering, spacing=PLANE):
    seed: f64


class Touch(Struct, spacing=PLANE):
    """A wait for an entity, a tag or a group."""

    key: i64  # one more than the number of a tag; an entity's id; a hash of a group's ids, with GROUP_KEY; or 0
    ids: i64  # 0; but its operand is the address of a group's ids, which end with a 0
    # Its start:
    since: f64  # the moment
    offset_x: f64  # from where the entity had last been seen
    offset_y: f64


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
    x: f64  # where it was last put; for a follower, the offset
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
    sight_version: i64  # it changes whenever everybody is seen afresh, or rows move
    changed_tags: Annotated[Array[i8], Inline(64)]  # by tag mod 64: whether a member has come, gone or jumped since
    steerings: i64  # how many steering tracks have been started or cloned
    rows_wanted: i64  # how many a Fire is waiting for
    row_limit: i64  # no Fire may take the rows in use past this, in this step
    trails: Vec[Trail]


class Tree(Struct):
    nodes: Vec[Node]


class Index(Struct):
    """The members of a tag or a group, by where they are seen; see `indexes`."""

    version: i64
    key: i64  # as a `Touch`'s
    ids: Array[i64]  # a group's
    searches: i64  # how often the nearest has been asked for
    sweepers: Vec[Circle]  # if it is a crowd: round the travel of each that waits to touch a member; keyed by row
    ranges_searched: i64  # how many last sweeps there have been
    built: i64  # a bit for each of the trees
    trees: Annotated[Tree, Inline(3)]


class Indexes(Struct):
    restores: i64  # how often the world has been given another state
    tags: Vec[Index]  # by number
    groups: Vec[Index]  # those that are up to date come first
    rows: Vec[i32]  # of the members in hand
    members: Vec[Entry]  # each value is one of those
    may_touch: Vec[i8]  # by row, at a tick
    may_be_touched: Vec[i8]


class Sweep(Struct):
    """An entity's straight travel up to a moment."""

    row: i64
    since: f64
    x: f64
    y: f64
    dx: f64
    dy: f64
    radius: f64  # of the circle round its shape


class Neighbours(Struct):
    """Sums over the mates of one member of a flock. Each weighs 1 - (distance / radius)²."""

    weight: f32
    x: f32  # of weighted offsets
    y: f32
    vx: f32  # of weighted velocities, less the member's own
    vy: f32
    push_x: f32  # of offsets, weighted steeply towards the nearest
    push_y: f32
    stacked: f32  # about how many are on the member's own spot


MOST_IN_A_PASS = 256
"""With so many candidates or more, a member of a flock takes them in passes, each spread over them all."""
_Copied = Annotated[Array[f32], Inline(MOST_IN_A_PASS + 4 * WIDTH)]


class Surroundings(Struct):
    """The mates in the nine cells round a member, side by side. The other members in its cell use them again."""

    xs: _Copied
    ys: _Copied
    vxs: _Copied
    vys: _Copied
    count: i64
    stretches: Annotated[Array[i32], Inline(6)]  # of the grid: where each of the three rows begins and ends


class Flocks(Struct):
    tracks: Vec[Entry]  # each key ends in a row, and each value is the address of a `Flock`
    neighbours: Vec[Neighbours]  # one for each of those
    # The flock in hand:
    first: i64  # its place among them
    has_tag: i64  # if not, its members are its mates
    members: Vec[Circle]
    narrowest: f64  # the radii of the band in hand are above this
    widest: f64
    tagged: Vec[Entry]
    mates: Vec[Circle]
    velocities: Vec[Seen]  # the members'
    mate_velocities: Vec[Seen]
    grid: Annotated[Grid, Inline()]
    vxs: Vec[f32]  # the same by the grid's slots
    vys: Vec[f32]


class Scratch(Struct):
    indexes: Annotated[Indexes, Inline()]
    flocks: Annotated[Flocks, Inline()]
    surroundings: Annotated[Surroundings, Inline()]
    steered: Annotated[Array[i8], Inline(CHUNK)]  # by row of the chunk
    sweep: Annotated[Sweep, Inline()]  # of the entity that waits to touch
    other_sweep: Annotated[Sweep, Inline()]
    playhead: Annotated[Playhead, Inline()]  # of the entity that is starting, while its target is played
    angles_rest: i64  # whether it is known that no track in the chunk moves an angle
    earliest: Vec[f64]  # by row, while verdicts are applied: the moment of its earliest
    ids: Vec[i64]  # of the entities being fired
