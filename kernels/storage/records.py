"""The records that hold entities and their running motions."""

from typing import Annotated

from shoal.kernels.events.records import Log
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, Inline, Struct, Vec, f32, f64, i8, i16, i32, i64
from shoal.kernels.storage.heap import Heap

CHUNK_BITS = 12
CHUNK = 1 << CHUNK_BITS
"""Rows in a chunk: the unit of thread work, small enough that its columns stay in cache."""
ROW_BITS = 26
ROW_MASK = (1 << ROW_BITS) - 1
"""An entity's id is a serial number, never reused, above the row that it was spawned in."""
NO_ROW = -1

# A channel is what a track moves: columns 2c and 2c + 1, which are its two axes. Many have only the first.
POSITION, ANGLE, SCALE, ALPHA, RED_GREEN, BLUE, VISIBLE, FORWARD, SHAPE, FLIP = range(10)
VELOCITY, ACCELERATION, DRAG, FIRST_ADDED = range(10, 14)
CHANNELS = 62
NO_CHANNEL = CHANNELS
BOTH_AXES = 0b11

# A row's flags.
FREE = 1 << 0  # it has free motion
FOLLOWS = 1 << 1
LEADS = 1 << 2
QUEUED = 1 << 3  # it is in the timeline's queue
UNSHOWN = 1 << 4  # it has begun a track since its values were last worked out
HIDDEN = 1 << 5  # it only drives an object of the game's, so queries and renderers leave it out
CONFINED = 1 << 6  # it has a track whose behaviour is CONFINE
IN_HIERARCHY = FOLLOWS | LEADS

# A word is an integer for each row. Its array exists only once something needs it, and 0 is its default.
MARK, NODE, EPOCH, FREE_CLOCK, OWN_CLOCK, FALLBACK_CLOCK, OTHER, SEEN, BEFORE, BORN, SEED, FIRST_TAGS = range(12)
"""The host's mark; a `hierarchy.records.Node`; the bits of the clock reading from which free motion is reckoned; the
clock that free motion is on; the entity's default clock; the clock for its free motion if it has no default; the id of
what it last touched; three that `sight` describes; a number for its random choices, which unlike its id is the same in
a replay; and a bit for each tag."""
WORDS = FIRST_TAGS + 16


class Column(Struct):
    """`values` is what is shown. `bases` is where it will rest when its running tracks have ended."""

    values: Array[f32]
    bases: Array[f64]
    default: f64
    low: f64
    high: f64
    changed: i64


class Word(Struct):
    values: Array[i64]


EVERY_MEMBER = -1


class Batch(Struct):
    """One call of `do`."""

    live: i64  # runs that use it; first, so that it is aligned for atomics
    program: i64  # the address of a `timeline.bytecode.Program`
    run_size: i64  # its program's, which freeing a run would otherwise have to fetch
    serial: i64
    clock: i64  # or OWN_CLOCKS
    name: i64  # 0 for none
    traits: i64  # of the pools that its tracks are in
    held: i64  # a Run handle exists, so finished runs are kept for `seek`
    has_retired: i64  # some of its runs have been kept in that way
    has_dormant: i64  # some of those had not finished, but were silenced altogether
    watched: i64  # the id of the entity whose run is logged when it ends; or EVERY_MEMBER, or 0 for none
    first_child: i64  # the batch of the motion of its program's first Fire, of which it holds one use; or -1
    next_sibling: i64  # that of its parent's next Fire; or -1


class Store(Struct):
    """Where a world's NumPy arrays are, and what else Python decides. A snapshot does not hold it."""

    capacity: i64
    channels: i64  # a bit for each whose columns exist
    word_count: i64  # no word from this one on exists
    reports_removals: i64
    reports_ticks: i64
    ids: Array[i64]  # 0 in a free row
    heads: Array[i32]  # the offset of the oldest run, or 0
    flags: Array[i8]
    batches: Batch
    words: Annotated[Word, Inline(WORDS)]
    columns: Annotated[Column, Inline(2 * CHANNELS)]


class Compaction(Struct):
    """A slide of the survivors into the lowest rows, a stretch in each step."""

    next_row: i64  # the first that has not been looked at
    end: i64  # 0 unless one is under way
    newest: i64  # the serial number of the newest entity that it moves


class Rows(Struct):
    """Which rows are in use."""

    top: i64  # one past the last
    serial: i64  # of the newest entity
    seeds: i64  # the last word SEED that was given out
    free_count: i64
    lowest_free: i64  # no word of `free` before this has a bit set
    highest_free: i64  # nor any after this
    free: Vec[i64]  # a bit for each row
    moved: Vec[i32]  # a hash table from the id of an entity that has been moved to one more than its row
    moved_before: Vec[i32]  # the last compaction's, while another is under way
    compaction: Annotated[Compaction, Inline()]
    has_unshown: i64  # whether any row may have the flag UNSHOWN
    hidden: Vec[i64]  # the ids of those that have the flag HIDDEN, or have had it


WORLD_CLOCK, PAUSED, ZERO_SPEED, SUSPENDED = 0, 1, 2, 4
FIRST_NAMED_CLOCK = 8
"""Clocks 1 to 7 never run. A halted run is on the one whose bits say why. It is the world's host that suspends."""
OWN_CLOCKS = -1
"""In place of a batch's clock: each entity's own."""


class Clock(Struct):
    """At a moment t of the world's time, it reads start + rate·(t - since)."""

    start: f64
    since: f64
    rate: f64
    now: f64  # its reading at `State.time`
    speed: f64  # as the game set these two
    paused: i64


class Run(Struct):
    """One entity playing one program. Its fibers and its memory follow it in the chunk's heap."""

    epoch: f64  # its clock's reading at its time 0
    speed: f64  # above 0; a halted run is put on a still clock instead
    next: i32  # the entity's next newer run
    batch: i32
    member: i32
    fibers: i16
    clock: i16


IDLE = -1  # a fiber's pc
READY, JOINING = -1, -2  # a fiber's pool


class Fiber(Struct):
    """One branch of a run. Outside the interpreter it is idle, joining, or has a slot in a pool."""

    time: f64  # in the run's time: when its track or wait ends
    pc: i32
    slot: i32
    pool: i16
    index: i16


RUN_SIZE, FIBER_SIZE = Run.layout.size, Fiber.layout.size


class Retired(Struct):
    """A run that has nothing more to do, and is kept only for its handle; see `timeline.retirement`."""

    older: i32
    run: i32
    serial: i64  # its batch's
    # What has happened since to this run and to every older one, and is yet to be applied to them:
    silenced: Annotated[Array[i64], Inline(2)]
    factors: Annotated[Array[f64], Inline(2)]


# A kind's flags.
PATH = 1 << 0  # its velocity counts towards facing
FACE = 1 << 1
REVERSED = 1 << 2
LOOPING = 1 << 3  # it plays several passes without the interpreter
MULTIPLIES = 1 << 4  # its curve gives a factor, which ends at 1, and not an offset
ABSOLUTE = 1 << 5  # a To-motion: it reads its start and silences older ones
RETRACES = 1 << 6  # a To-motion in a yoyo, after the first way out: it uses the start that was read then
IN_YOYO = 1 << 7
KEEPS_SPEED = 1 << 8  # a To-motion that sets off at the speed of what it takes over
BY_LENGTH = 1 << 9  # its duration operand is seconds for each unit of length
NUDGED = 1 << 10  # it has corners, so progress is pushed just past them
OWN_TABLE = 1 << 11  # its arc length is measured when it starts
MARGINS = 1 << 12  # it is measured past its ends too, for an ease that overshoots
MAY_FAIL = 1 << 13  # its curve may give NaN
WIDE_TIME = 1 << 14  # its curve needs progress as float64
MANY_TURNS = 1 << 15  # too many for finite differences
SHORTEST = 1 << 16  # a RotateTo that goes the short way round
SEPARABLE = 1 << 17  # a ramp, of which one axis can be stopped while the other goes on
FIXED_GOAL = 1 << 18  # a To-motion that ends on one value wherever it starts
DRIVES = 1 << 19  # its behaviour sets the free velocity, which is on its clock and ends with it
INSTANT = 1 << 20  # its behaviour is over as soon as it has started
SEARCHES = 1 << 21  # its behaviour has a tag for a target

MAX_OPERANDS = 64
MAX_WARPS = 128
WINDOW, TABLE, MIRROR, FIRST_PENNER = range(4)
"""The warps of progress: scale, shift and clamp; a lookup table; 1 - u; or one of `easing.PENNER`."""


class Kind(Struct):
    """All that tracks must have in common to share a pool."""

    curve: i64  # the address of the curve's kernel; 0 for a wait
    key: i64  # the same in every process, as its address is not
    channel: i64
    axes: i64  # a bit for each that it moves
    flags: i64
    behaviour: i64  # see `kernels.reactive`; or 0
    narrows: i64  # float32 planes: Track's, the curve's, then a pass's travel
    wides: i64  # float64 planes: RATE and DUE, the curve's, then extras copied from operands
    stride: i64  # bytes in a tile
    operands: i64  # how many the curve takes
    addresses: i64  # how many of those, and of its first wide planes, are addresses
    # Where some planes start, or 0 if it has none:
    travel: i64
    extras: i64
    matrix: i64
    lateral: i64  # how far to the left of the curve the entity rides
    factor: i64
    table: i64  # the address of a shared lookup table, or an `OwnTable`
    warp_operands: i64
    parameters: i64  # its behaviour's, which are the last
    warp_count: i64
    warps: Annotated[Array[i8], Inline(MAX_WARPS)]


class Track(Struct, spacing=4 * WIDTH):
    """The first planes of a tile, seen from one lane. A track shows the base, plus its curve, less `end`."""

    row: i32  # within the chunk
    fiber: i32  # 0 in a hole
    end_x: f32
    end_y: f32
    bias_x: f32  # minus `end`; plus the base, if this is the track that carries it
    bias_y: f32
    pace: f32  # the size of its tangent, against which a cusp is judged


class OwnTable(Struct):
    """What the plane `Kind.table` holds for a track that has a lookup table to itself."""

    offset: i32  # in `Chunk.tables`
    knot: i32  # the one last used, where the next search starts


class CurrentKnot(Struct, spacing=8 * WIDTH):
    """The wide planes after an `OwnTable`: a copy of the `lookup.Knot` last used, so that most steps need no other."""

    start: f64
    value: f64
    slope: f64
    bend: f64
    end: f64  # the next one's start


KNOT_PLANES = len(CurrentKnot.layout.fields)
TRACK_PLANES = len(Track.layout.fields)
RATE, DUE, WIDE_PLANES = 0, WIDTH, 2
"""Where a track's wide planes start: its passes in a second of its clock, and that clock's reading at its end."""

# A pool's traits.
ORDERED = 1 << 0  # its entities' boundaries are played in order of time; see `timeline.ordering`
LOCAL = 1 << 1  # its entities are followers, whose tracks give offsets from their leaders
REACTIVE = 1 << 2  # its runs have behaviours, or fire entities that do, so steps stop at ticks


class Pool(Struct):
    """A chunk's running tracks of one kind, on one clock and with the same traits, packed in tiles of WIDTH."""

    kind: Kind
    key: i64  # its kind's, by which an empty pool is known, even after unpickling
    clock: i64
    traits: i64
    channel: i64
    behaviour: i64
    count: i64  # slots, holes included
    hole_count: i64
    padded: i64  # whether the last tile's spare lanes repeat a real track
    in_order: i64  # whether each track's row is one past that of the track before
    first_row: i64
    earliest: f64  # no track is due before this
    soonest: Vec[f64]  # the same for each tile
    tiles: Vec[i8]
    holes: Vec[i32]  # slots that were given up, and may have been taken again


class Chunk(Struct):
    """The motions of CHUNK neighbouring rows."""

    first: i64
    free_movers: i64  # rows that are FREE
    followers: i64
    unshown: i64
    stale_biases: i64  # its bases of POSITION have been written since its tracks copied them
    runs: Annotated[Heap, Inline()]
    tables: Annotated[Heap, Inline()]
    pools: Vec[Pool]
    retired: Vec[i32]  # by row, if it is long enough: the offset of the newest `Retired`, or 0
    log: Annotated[Log, Inline()]  # what a worker has logged in this chunk
    leftovers: Vec[i32]  # rows that a worker has left for the calling thread
    overlaps: Annotated[Array[i32], Inline(CHANNELS + 2)]  # by channel: tracks that do not carry a base
