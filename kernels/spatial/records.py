"""The scratch space of searches by place. It is empty until a world asks for one."""

from typing import Annotated

from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, Inline, Struct, Vec, f32, f64, i8, i32, i64


class Circle(Struct):
    """A bounding circle. None of its numbers is NaN or infinite."""

    x: f32
    y: f32
    radius: f32
    key: i32  # the caller's name for it


class Side(Struct):
    """One of the two lists of entities between which pairs are sought."""

    rows: Vec[i32]  # NO_ROW for a member that takes no part
    circles: Vec[Circle]  # each key is an index into `rows`
    has_length: i64  # whether any shape is other than its circle


class Grid(Struct):
    """Circles sorted by the bucket of the square cell that holds their centre; see `grid`."""

    density: f64  # cells in a unit of length
    size: i64  # buckets; a power of two
    starts: Vec[i32]  # where each bucket's circles begin
    xs: Vec[f32]
    ys: Vec[f32]
    radii: Vec[f32]
    keys: Vec[i32]
    buckets: Vec[i32]  # of the circles as they were given


class Candidates(Struct):
    """A batch of pairs of circles that meet, by their keys."""

    count: i64
    firsts: Vec[i32]
    seconds: Vec[i32]
    task: i64  # the address of the kernel that takes each batch
    allowance: i64  # how much more work may be done; the search stops once this is negative


class Pair(Struct):
    first: i32
    second: i32


class Entry(Struct):
    key: i64
    value: i64


class Sorter(Struct):
    spare: Vec[Entry]
    places: Vec[i32]  # by digit
    pending: Vec[Pair]  # stretches that are yet to be sorted


class Node(Struct):
    """Up to WIDTH boxes of a `tree`."""

    lefts: Annotated[Array[f32], Inline(WIDTH)]
    bottoms: Annotated[Array[f32], Inline(WIDTH)]
    rights: Annotated[Array[f32], Inline(WIDTH)]
    tops: Annotated[Array[f32], Inline(WIDTH)]
    count: i64
    children: Annotated[Array[i32], Inline(WIDTH)]  # the index of a node, or ~row
    oldest: Annotated[Array[i64], Inline(WIDTH)]  # the least id in each


class Box(Struct):
    """A lane of a node, which a search has yet to look into."""

    child: i32
    rank: f32
    oldest: i64


class Search(Struct):
    nodes: Node
    x: f32
    y: f32
    rank: f32  # of the best member so far
    reach: f32  # a sweep's radius
    per_x: f32  # one over its travel
    per_y: f32
    is_sweep: i64
    oldest: i64  # the id of the best member so far
    ranks: Annotated[Array[f32], Inline(WIDTH)]  # of the boxes of the node in hand
    depth: i64
    stack: Annotated[Box, Inline(10 * WIDTH)]  # enough for ten levels


class Scratch(Struct):
    sorter: Annotated[Sorter, Inline()]
    search: Annotated[Search, Inline()]
    first: Annotated[Side, Inline()]
    second: Annotated[Side, Inline()]
    grid: Annotated[Grid, Inline()]
    candidates: Annotated[Candidates, Inline()]
    occupied: Vec[i64]  # a bit for each bucket that is near a circle of the shorter list
    nearby: Vec[Circle]  # the circles of the longer list that are in those
    set_lanes: Vec[i32]  # for each byte, a vector that starts with the places of its set bits
    contacts: Vec[Pair]  # indexes into the two sides' rows
    is_one_sided: i64  # whether the contacts are within the first side
    is_near: Vec[i8]  # by row
    ends: Vec[i32]  # where each place's contacts end, after a sort by place
    xs: Vec[f32]  # the positions of a group's members
    ys: Vec[f32]
