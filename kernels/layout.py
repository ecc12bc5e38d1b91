"""Every record the kernels share. `docs/architecture.md` explains how they fit together."""

from typing import Annotated

from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, Inline, Struct, Vec, f32, f64, i8, i16, i32, i64
from shoal.kernels.storage.heap import Heap

CHUNK_BITS = 12
CHUNK = 1 << CHUNK_BITS
"""Rows in a chunk: the unit of thread work, small enough that its columns stay in cache."""
BLOCK = 64
"""Leaves that go through the passes together: few enough that the next block can be fetched meanwhile."""
LONG_BLOCK = 256
"""The same in a world of a few chunks, which is in the cache already."""
ROW_BITS = 26
ROW_MASK = (1 << ROW_BITS) - 1
"""An entity's id is a serial number, never reused, above the row that it was spawned in."""
REACHED = 1e-7
"""A boundary this many seconds away counts as reached."""
TIE = 1e-9
"""Moments so close are one instant: each clock rounds in its own way."""
BIGGEST = 1e15
"""No number that is given may be larger than this in size."""
LARGEST = 1e30
"""No column grows past this, so none overflows float32."""

# A target is what a leaf moves: columns 2t and, for some, 2t + 1. Added columns follow these.
POSITION, ANGLE, SCALE, ALPHA, RED_GREEN, BLUE, VISIBLE, FORWARD, FIRST_ADDED = range(9)
TARGETS = 62
NO_TARGET = TARGETS

MAX_OPERANDS = 64
MAX_PLAIN_OPERANDS = 12
MAX_STAGES = 128
MAX_WIDE = MAX_OPERANDS + 4 * MAX_STAGES

# ---- Programs: written by `motions`, never changed by kernels.

END, LEAF, WAIT, FORK, JOIN, LOOP, AGAIN, CALL, EMIT, REMOVE = range(10)

PATH = 1 << 0  # its velocity counts towards facing
FACE = 1 << 1
REVERSED = 1 << 2
LOOPING = 1 << 3  # plays several passes without the interpreter
MULTIPLIES = 1 << 4
ABSOLUTE = 1 << 5  # a To-motion: reads its start and silences older ones
RECALLS = 1 << 6  # a To-motion's way back, which uses the start that its twin read
OVERLAPS = 1 << 7  # under an ease with its siblings, so it does not silence them
BY_LENGTH = 1 << 8  # its duration operand is seconds per unit of length
NUDGED = 1 << 9  # has corners, so progress is pushed just past them
OWN_RULER = 1 << 10  # measured when it starts
CHECKED = 1 << 11  # may give NaN
WIDE_TIME = 1 << 12  # its curve needs progress as float64
MANY_TURNS = 1 << 13  # too many for finite differences
RUNNING = 1 << 14  # only in a survey: some leaf's clock is going
SHORTEST = 1 << 15  # a RotateTo that goes the short way round
MARGINS = 1 << 16  # measured past its ends too, for an ease that overshoots
GAINS = 1 << 17  # a ScaleTo in a yoyo: its count operand says which of the run's `factors` it has to match
PLAIN = 1 << 18  # starting it takes only its curve and the base, so a rank can; see `ranks`
FOLDED = 1 << 19  # each pass goes there and back
COASTS = 1 << 20  # a To-motion that is the whole of an endless loop; see `coasting`
ONE_EASE = 1 << 21  # its progress is one named ease of its time, and float32 will do for that

WINDOW, TABLE, FLIP, FIRST_PENNER = range(4)
"""Stages of a time warp: scale, shift and clamp; a lookup; 1 - u; or one of `eases.PENNER`."""


class Kind(Struct):
    """All that leaves must have in common to share a pool. Plane numbers are 0 where absent."""

    curve: i64  # the curve's kernel; 0 for a wait
    key: i64  # the same in every process, as its address is not
    target: i64
    flags: i64
    narrows: i64  # float32 planes: Leaf's, the curve's, then a lap's travel
    wides: i64  # float64 planes: RATE and DUE, the curve's, then extras copied from operands
    stride: i64  # bytes in a tile
    operands: i64  # how many the curve takes
    addresses: i64  # how many of those, and of its first wide planes, are addresses
    travel: i64
    extras: i64
    matrix: i64
    lane: i64
    factor: i64
    ruler: i64
    warp: i64
    stage_count: i64
    stages: Annotated[Array[i8], Inline(MAX_STAGES)]


class Instruction(Struct):
    """One step of a program.

    An operand is a number, or a NaN whose payload is the address of the first member's.
    """

    op: i16
    stride: i16  # how many numbers lie between one member's and the next's
    size: i32
    register: i32  # LEAF, LOOP, AGAIN: the first of its registers. FORK, JOIN, END: a fiber
    jump: i32  # FORK, LOOP, AGAIN: where to go. JOIN: one past its last fiber. CALL: which function.
    # LEAF: whether a facing path that moves comes straight after it
    key: i64  # LEAF: its Kind. EMIT: the tag's number. AGAIN: the targets that a pass sets outright
    duration: f64  # AGAIN: of a pass, or -1 if unknown
    count: f64  # LEAF, LOOP, AGAIN: passes. A ScaleTo: which pair of `Program.factors` is its gain, or 0
    operands: Annotated[Array[f64], Inline(1)]  # AGAIN: see below


SKIP, TANGLED, CLAMPED = range(3)
"""An AGAIN's operands: when passes may be leapt over; whether another branch upsets its To-motions; and the targets
on which another run would."""
SKIP_NEVER, SKIP_MUTED, SKIP_ALWAYS = range(3)


class Program(Struct):
    """The head of a program. Offsets are into a run's record, and 0 where absent."""

    targets: i64  # those with an entry in `sums`
    size: i32
    fibers: i32
    faces: i32
    silenced: i32  # the targets on which its To-motions are silenced
    quiet: i32  # per fiber: the time until which it looks at nothing
    factors: i32  # the product of its ScaleBys; then, for each GAINS leaf, that since it began
    sums: i32  # per target, what it has added: by relative motions, then by To-motions if it has any
    registers: i32


START = Program.layout.size

# ---- A world's state.

PAUSED, ZERO_SPEED, WORLD_CLOCK = 1, 2, 4
"""The clocks before the world's never run. A halted run is on the one whose number says why."""


class Run(Struct):
    """One entity playing one program. Its fibers and registers follow it in the chunk's heap."""

    origin: f64  # the clock's reading at its time 0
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

    time: f64  # in the run's time: when its leaf or wait ends
    pc: i32
    slot: i32
    pool: i16
    index: i16


RUN_SIZE, FIBER_SIZE = Run.layout.size, Fiber.layout.size


class Leaf(Struct, spacing=4 * WIDTH):
    """The first planes of a tile, seen from one lane. A leaf shows the base, plus its curve, less `end`."""

    row: i32  # within the chunk
    fiber: i32  # 0 in a hole
    end_x: f32
    end_y: f32
    anchor_x: f32  # less `end`; and for the first of an entity's leaves on a target, plus the base
    anchor_y: f32
    pace: f32  # the size of its tangent, against which a cusp is judged


LEAF_PLANES = len(Leaf.layout.fields)
RATE, DUE, WIDE_PLANES = 0, WIDTH, 2
"""Where a leaf's wide planes start: its passes in a second of its clock, and that clock's reading at its end."""


class Pool(Struct):
    """A chunk's running leaves of one kind on one clock, packed in tiles of WIDTH."""

    kind: Kind
    key: i64  # its kind's, by which an empty pool is known, even after unpickling
    clock: i64
    target: i64
    count: i64
    padded: i64  # whether the last tile's spare lanes repeat a real leaf
    in_order: i64  # whether each leaf's row is one past that of the leaf before
    first_row: i64
    earliest: f64  # no leaf is due before this
    soonest: Vec[f64]  # the same for each tile
    due_tiles: i64  # while boundaries are found: how many of `Cursor.tiles` are its
    tiles: Vec[i8]
    holes: Vec[i32]  # slots that were given up, and may have been taken again
    gaps: i64  # how many have not


CALLED, EMITTED, REMOVED, NOT_FINITE, RUNAWAY, RELEASED = range(6)
"""In the order Python hears them: a released batch's program is needed for the others."""


class Event(Struct):
    """Something Python has to hear of."""

    what: i32
    batch: i32
    entity: i64
    row: i64
    key: i64
    ago: f64
    x: f64
    y: f64


class Log(Struct):
    events: Vec[Event]


class Chunk(Struct):
    """The motions of CHUNK neighbouring rows."""

    first: i64
    followers: i64  # how many it had when they were last placed
    runs: Annotated[Heap, Inline()]
    rulers: Annotated[Heap, Inline()]
    pools: Vec[Pool]
    riders: Vec[i32]  # the rows of those that are due
    log: Annotated[Log, Inline()]
    overlaps: Annotated[Array[i32], Inline(TARGETS + 2)]  # per target: leaves beyond each entity's first


class Clock(Struct):
    now: f64
    carry: f64  # what rounding has left out of `now`
    rate: f64  # during the current step
    next_rate: f64
    speed: f64  # as the game set these two
    paused: i64


class Batch(Struct):
    """One call of `do`."""

    live: i64  # runs that use it; first, so that it is aligned for atomics
    program: Program
    serial: i64
    clock: i64
    held: i64  # a Run handle exists, so finished runs are kept for `seek`
    size: i64  # its program's, which freeing a run would otherwise have to fetch


class Column(Struct):
    """`values` is what is shown. `bases` is where it will rest when its running leaves have ended."""

    values: Array[f32]
    bases: Array[f64]
    default: f64
    low: f64
    high: f64
    changed: i64


class Pose(Struct):
    x: f64
    y: f64
    angle: f64
    vx: f64
    vy: f64
    sin: f64  # of a leader's angle
    cos: f64


class Ride(Struct):
    """A row's part in following."""

    leader: i64  # one more than its leader's row
    rest: f64  # the leader's angle when following began
    rest_sin: f64
    rest_cos: f64
    gone: f64  # once removed: how long before the step's end that was
    crossed: f64  # the moment to which it has been played
    stamp: i64  # the pass in which `poses` were found
    below: i32  # scratch: the next row down the chain being resolved, or where packing puts this one
    wanted: i32  # scratch, left at 0: one more than the row of a proposed leader, or of the next down a chain
    turns: i8
    leads: i8
    listed: i8
    due: i8  # it has a boundary that `riders` is to play
    ran_out: i8  # it led until its motion removed it, and its row is held until the next step
    blocked: i8  # it waits for a leader's Call, and not for its own
    blocker: i32  # scratch: one more than the row, up its chain, of the one whose Call comes first
    blocks: i32  # one more than the index of the first Block that its Call makes
    past: i32  # one more than the index of its newest Past
    own_x: f64  # its last offset from the leader
    own_y: f64
    drawn: i64  # the `State.drawing` in which the passes found that offset, and these; negated by `riders`
    own_vx: f32
    own_vy: f32
    own_pace: f32
    own_flags: i32
    spin: f64  # a leader's rate of turn, in radians a second
    poses: Annotated[Pose, Inline(2)]  # now, and for a leader an instant later


class Past(Struct):
    """A rider as it was at a moment; see `pasts`."""

    since: f64
    x: f64  # its bases
    y: f64
    angle: f64
    pose: Annotated[Pose, Inline()]  # its leader's, for a heading that it is about to keep
    spin: f64
    row: i32
    leader: i32
    head: i32  # its oldest run, in `State.archive`
    earlier: i32  # one more than the index of the rider's Past before this


class Block(Struct):
    """A follower that waits for the Call of one of its leaders."""

    row: i32
    blocker: i32
    next: i32


SETTLED, IN_FOCUS, WAITING = range(3)
"""During callbacks, an entity is at the step's end, at the current callback's moment, or at its own."""


class Store(Struct):
    """Where a world's NumPy arrays are. Each has one spare row, at `capacity`, for looking ahead."""

    capacity: i64
    targets: i64  # those whose columns exist
    ids: Array[i64]  # 0 in a free row
    heads: Array[i32]  # the oldest run
    phases: Array[i8]
    marks: Array[i64]  # a host's, if any, which go with their entities
    batches: Batch
    columns: Annotated[Column, Inline(2 * TARGETS)]


class State(Struct):
    """What kernels own of a world. With its Vecs and the arrays, it is the whole of a snapshot."""

    top: i64  # one past the last row in use
    lowest: i64  # no word of `free` before this has a bit set
    alive: i64
    serial: i64
    reused: i64  # whether rows may be out of spawn order
    finite: i64  # tangents by differences
    load: i64  # running leaves, roughly
    focus: f64  # how long before the step's end the current callback's moment is
    stale: i64  # followers need placing
    stamp: i64  # changes when riders' poses go out of date
    posed: f64  # the moment of those that have it
    drawing: i64  # changes as a step begins and ends
    swept: i64  # events whose rows are already freed
    placed: i64  # events whose points are in the world, though their entities may follow
    foreseen: i64  # while predicting: one more than the index of the first Past that is a future
    runaway: i64
    chunks: Vec[Chunk]
    spare: Annotated[Chunk, Inline()]
    clocks: Vec[Clock]
    free: Vec[i64]  # a bit for each row
    moved: Vec[i32]  # see `rows`
    rides: Vec[Ride]
    followers: Vec[i32]
    leaders: Vec[i32]  # see `escorts`
    held: Vec[i32]  # the rows of leaders that have run out, which still count as `alive`
    riders: Vec[i32]  # the rows that `riders` is to play
    blocks: Vec[Block]
    pasts: Vec[Past]
    archive: Annotated[Chunk, Inline()]
    log: Annotated[Log, Inline()]


# ---- One thread's scratch space.

SHAPE, SHAPES, POINT, QUICK, MIXED, DIFFERENCES = range(6)
"""What a curve's kernel can do: start a leaf or a block of them, evaluate one, or evaluate a block in float32, in
float32 from float64 progress, or twice in float64."""


_Wide = Annotated[Array[f64], Inline(LONG_BLOCK)]
_Narrow = Annotated[Array[f32], Inline(LONG_BLOCK)]


class Job(Struct):
    """A request to a curve's kernel, for one leaf or for a block of them, and its answer."""

    u: _Wide  # SHAPES: with `later`, each start; then each goal or last point
    later: _Wide
    beyond: _Wide
    xs: _Narrow
    ys: _Narrow
    vxs: _Narrow
    vys: _Narrow
    narrow_u: _Narrow
    laps: _Narrow
    weights: _Narrow
    carried_x: _Narrow  # the totals of the pools below this one in a stack; see `stacks`
    carried_y: _Narrow
    carried_vx: _Narrow
    carried_vy: _Narrow
    carried_pace: _Narrow
    members: Annotated[Array[i32], Inline(BLOCK)]
    op: i64
    kind: Kind
    leaf: Leaf
    wide: Array[f64]
    first: i64  # the lanes that matter are first to count
    count: i64
    first_row: i64  # if the block's rows are neighbours, the first; else -1
    cold: i64  # the next block, which the passes take turns to fetch ahead
    cold_step: i64  # how many of its bytes a pass fetches for each tile
    paces: Array[f32]  # where the first tile's paces are, and the bytes from those to the next's
    pace_step: i64
    finite: i64
    member: i64
    at: f64  # POINT: the progress; then the point and the tangent there
    x: f64  # SHAPE: where the entity is; then the curve's last point
    y: f64
    vx: f64
    vy: f64
    home_x: f64
    home_y: f64
    goal_x: f64  # where an absolute curve ends
    goal_y: f64
    pace: f64
    pieces: f64
    operands: Annotated[Array[f64], Inline(MAX_PLAIN_OPERANDS * BLOCK)]  # SHAPES: a block of each


class Mark(Struct):
    """A stretch of a ruler. At d past its start it gives u + slope·d + bend·d²."""

    start: f64  # plus one, so that its bits are a fixed-point number
    u: f64
    slope: f64
    bend: f64


class Doubt(Struct):
    """A row that the passes could not place, and where it last was."""

    row: i64
    x: f64
    y: f64


STEPPING, PEEKING, JOINING_LATE, SEEKING, REWINDING, SAMPLING = range(6)
"""Why the interpreter runs. From JOINING_LATE on it plays one run while the others stand still."""

STEPPING_CHUNKS, PLACING, STARTING, REMOVING = range(4)


class Part(Struct):
    """The stretch of an errand's `order` that is in one chunk."""

    chunk: i32
    first: i32
    last: i32


class Errand(Struct):
    """Work that threads can share. The first two tasks take every chunk, and need no other field."""

    task: i64
    ids: Array[i64]
    order: Vec[i32]  # indexes into `ids`
    parts: Vec[Part]  # none if `order` has not been sorted by chunk
    heard: i64  # REMOVING: whether Python wants to hear of each entity
    batch: i64  # STARTING: entity i is member i mod `members`, and `times[i * stride]` seconds in
    members: i64
    times: Array[f64]
    stride: i64
    purpose: i64


SUM_PLANES, SUM_ROWS = 6, CHUNK + 2 * WIDTH


class Cursor(Struct):
    """A thread's place in a world: the entity and the moment it is working on."""

    job: Annotated[Job, Inline()]  # first, as small offsets take fewer instructions
    state: State
    store: Store
    waits: Kind
    crew: i64  # the address of its world's, unless it is a helper's
    load: i64  # how much work it has found in this step
    sum_plane: i64  # bytes in each; a constant would cost the passes more instructions
    chunk: Chunk
    log: Log
    row: i64
    ago: f64  # the moment, in seconds before the clocks' readings
    until: f64  # the moment to advance to
    purpose: i64
    only: i64  # the run being replayed
    behind: f64  # how far that run's clock is behind the moment
    budget: i64  # passes left before the entity counts as a runaway
    played: i64  # boundaries, since the entity was visited
    located: f64  # a follower's leader has been located at this moment; NaN if the interpreter need not ask for that
    dirty: i64  # targets whose values may be out of date
    pinned: f64  # the moment at which the heading was last kept
    fault: i64  # a fiber whose curve gave no finite point
    # The last probe: the offset, factor, velocity and pace of a target's leaves together.
    x: f64
    y: f64
    factor_x: f64
    factor_y: f64
    vx: f64
    vy: f64
    pace: f64
    heaviest: f64
    ending: i64
    flags: i64
    errand: Annotated[Errand, Inline()]
    rank: Annotated[Pool, Inline()]
    rank_rows: Annotated[Array[i32], Inline(BLOCK)]
    rank_runs: Annotated[Array[i32], Inline(BLOCK)]
    tiles: Vec[i32]
    rows: Vec[i32]
    listed: i64  # how many of `rows` are in use
    doubts: Vec[Doubt]
    old_chunks: Vec[Chunk]  # while packing
    marks: Vec[Mark]
    narrow: Annotated[Array[f32], Inline(WIDTH * (MAX_OPERANDS + 8))]  # a leaf that is in no pool
    wide: Annotated[Array[f64], Inline(WIDTH * MAX_WIDE)]
    sums: Annotated[Array[f32], Inline(SUM_PLANES * SUM_ROWS)]


UNCLAIMED, UNFINISHED, LAST, LOAD, WATCHING, PATIENCE, FAILURE = range(7)


class Crew(Struct):
    """How threads share out the parts of an errand."""

    counters: Annotated[Array[i64], Inline(8)]  # changed atomically; a cache line of their own
    state: State
    store: Store
    waits: Kind
    errand: Errand
