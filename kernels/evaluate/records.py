"""A thread's scratch space for evaluating tracks."""

from typing import Annotated

from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, Inline, Struct, Vec, f32, f64, i8, i32, i64
from shoal.kernels.math.lookup import Knot
from shoal.kernels.storage.records import CHUNK, MAX_OPERANDS, Kind, Track

BLOCK = 64
"""Tracks that go through the SIMD stages together: few enough that the next block can be fetched meanwhile."""
LONG_BLOCK = 256
"""The same in a world of a few chunks, which is in the cache already."""

SHAPE, POINT, NARROW, MIXED, DIFFERENCES = range(5)
"""What a curve's kernel can do: start one track, evaluate one, or evaluate a block in float32, in float32 from float64
progress, or twice in float64."""


class Start(Struct):
    """What SHAPE is given."""

    x: f64  # where the entity is, if the track is absolute
    y: f64
    vx: f64  # the tangent at which it sets off, if it KEEPS_SPEED
    vy: f64
    member: i64
    operands: Annotated[Array[f64], Inline(MAX_OPERANDS)]


class Outline(Struct):
    """What SHAPE gives; see `curves.Shape`."""

    last_x: f64  # the curve's point at u = 1
    last_y: f64
    home_x: f64
    home_y: f64
    goal_x: f64
    goal_y: f64
    pace: f64
    pieces: f64


class Point(Struct):
    """POINT is given `u`, and gives the rest."""

    u: f64
    x: f64
    y: f64
    vx: f64
    vy: f64


_Wide = Annotated[Array[f64], Inline(LONG_BLOCK)]
_Narrow = Annotated[Array[f32], Inline(LONG_BLOCK)]


class Block(Struct):
    """The tracks that are being evaluated, and what each SIMD stage hands to the next. A curve's kernel takes one."""

    u: _Wide  # progress
    later_u: _Wide  # progress an instant later, for an ease's slope
    overshoot: _Wide  # the part of progress that is outside [0, 1], while an ease is applied to the rest
    xs: _Narrow
    ys: _Narrow
    vxs: _Narrow
    vys: _Narrow
    narrow_u: _Narrow
    passes: _Narrow  # minus the number that a LOOPING track has yet to play after this one
    weights: _Narrow  # progress a second
    addend: Annotated[Array[f64], Inline(WIDTH)]  # a constant that is quicker to load than to keep in a register
    stale: Annotated[Array[i32], Inline(LONG_BLOCK)]  # which lanes have left their `CurrentKnot`
    op: i64
    kind: Kind
    track: Track  # the first, or the only one
    wide: Array[f64]  # its wide planes
    first: i64  # the lanes that matter are first to count
    count: i64
    first_row: i64  # if the block's rows are neighbours, the first; else -1
    ahead: i64  # the address of the next block, which the stages take turns to prefetch
    ahead_step: i64  # how many of its bytes a stage prefetches for each tile
    finite: i64  # whether tangents are found by differences
    point: Annotated[Point, Inline()]
    outline: Annotated[Outline, Inline()]
    start: Annotated[Start, Inline()]


SUM_ROWS = CHUNK + 2 * WIDTH
_Plane = Annotated[Array[f32], Inline(SUM_ROWS)]

PRESENT, RUNNING = 1 << 29, 1 << 30
"""Among the flags in `Sums`: something has been added to the row, and something of that is on a running clock."""


class Sums(Struct):
    """For each row of a chunk, the total of all that moves one channel. Between uses it holds the totals of nothing."""

    x: _Plane
    y: _Plane
    vx: _Plane
    vy: _Plane
    pace: _Plane
    factor_x: _Plane
    factor_y: _Plane
    flags: Annotated[Array[i32], Inline(SUM_ROWS)]  # those of its tracks' kinds, and the two above


class Fallback(Struct):
    """A row that float32 could not decide, and the position that it had before."""

    row: i32
    channel: i32
    x: f64
    y: f64


class Scratch(Struct):
    sums: Vec[Sums]  # one, once a chunk has needed it
    fallbacks: Vec[Fallback]
    has_angle_tracks: i64  # whether the chunk that is being evaluated has any, running or not
    order: Vec[i32]  # the pools of the channel that is being evaluated
    knots: Vec[Knot]  # of the curve last measured
    loose_tile: Vec[i8]  # for a track that is in no pool
