"""Who follows whom. Followers and leaders are known by their slots, of which 0 is never used."""

from typing import Annotated

from shoal.kernels.jit.structs import Inline, Struct, Vec, f64, i32, i64

# What a follower inherits from its leader, besides its position.
TURN, SIZE, OPACITY, VISIBILITY, LIFE = (1 << bit for bit in range(5))
LOOKS = SIZE | OPACITY | VISIBILITY


class Node(Struct):
    """A row's word NODE: its slots, if it has them."""

    follower: i32
    leader: i32


class Follower(Struct):
    row: i32
    leader: i32
    inherits: i32
    next: i32  # among its leader's followers; in a free slot, among those
    previous: i32
    # The leader's angle and scale when following began, from which turning and scaling are reckoned:
    rest_sin: f64
    rest_cos: f64
    rest_angle: f64
    rest_scale_x: f64
    rest_scale_y: f64


class Pose(Struct):
    """An entity in the world at one moment."""

    x: f64
    y: f64
    vx: f64
    vy: f64
    angle: f64
    sin: f64  # of the angle; only a leader's pose has these three
    cos: f64
    spin: f64  # its rate of turn, in radians a second
    scale_x: f64  # these four are found only if some follower inherits LOOKS
    scale_y: f64
    alpha: f64
    visible: f64


class Link(Struct):
    """A leader's pose in terms of that of the nearest one above it that is not rigid; see `poses`."""

    root: i64  # 0 if the leader itself is not rigid
    turning_x: f64  # the part of its offset that turns with the root, as it is at angle 0
    turning_y: f64
    fixed_x: f64
    fixed_y: f64
    angle: f64
    turns: i64  # whether the root's angle is added to that


class Leader(Struct):
    row: i32  # NO_ROW in a free slot
    first_follower: i32
    next_free: i32
    depth: i32  # how many leaders are above it
    depth_version: i64  # the `Hierarchy.shape_version` for which that holds
    link_version: i64  # the `Hierarchy.version` for which `link` holds
    pose_version: i64  # and that for which `poses` do
    moment: f64  # of the first of `poses`
    poses: Annotated[Pose, Inline(2)]  # the second is an instant later, and gives rates of turn
    link: Annotated[Link, Inline()]


class Hierarchy(Struct):
    follower_count: i64
    version: i64  # it changes whenever a leader's pose at a given moment may have
    shape_version: i64  # it changes whenever who follows whom does
    inherited: i64  # all that any follower has ever inherited
    stale: i64  # a command may have moved a follower since it was last shown
    free_follower: i64
    free_leader: i64
    followers: Vec[Follower]
    leaders: Vec[Leader]


class Visit(Struct):
    """A row's part in the search for a cycle."""

    walk: i64  # the last that came by
    wanted: i64  # one more than the row of the leader that it is about to be given, or -1 for none; else 0


class Scratch(Struct):
    walks: i64  # how many there have been
    visits: Vec[Visit]
    chain: Vec[i32]  # the leaders that are being worked through, nearest first
    pose: Annotated[Pose, Inline()]  # the result of `poses.world_pose`
