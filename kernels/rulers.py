"""Rulers: tables that turn a share of a curve's length into progress along it.

A ruler is its size in bytes, a shift and an offset, then its `Mark`s, then an index whose entry for a
share's top bits is the offset of a mark at or just before it. Users' eases are stored the same way.
The first and last marks are straight, and serve for overshoot however far it goes.
"""

from shoal.kernels.curves import STEP
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import bits_of, copy, invoke, top_bit
from shoal.kernels.jit.simd import WIDTH, Number
from shoal.kernels.jit.structs import Array, Struct, address, at, f64, i32, ints, longs
from shoal.kernels.layout import MARGINS, POINT, Cursor, Job, Mark
from shoal.kernels.math.elementary import INF, clamp, length, lesser

_SLACK = 1.5e-5
"""The error allowed in a position, as a share of the length."""
_MOST_MARKS = 1 << 20
_MOST_MARGIN = 64
"""Pieces measured past each end."""
_ONE = 0x3FF << 52


class Ruler(Struct):
    size: i32
    shift: i32
    index: i32
    padding: i32  # keeps the marks aligned


_HEAD, _MARK = Ruler.layout.size, Mark.layout.size


@inline
def _index_bits(count: int, shared: bool) -> int:
    """A shared ruler can afford an index so fine that a lookup almost never has to walk."""
    return top_bit(count) + (6 if shared and count < 256 else 4 if shared and count < 2048 else 2)


@inline
def ruler_size(count: int, shared: bool) -> int:
    """Bytes in a ruler of `count` marks."""
    return _HEAD + (count + 1) * _MARK + (4 << _index_bits(count, shared)) + 8


@entry
def write_ruler(ruler: Ruler, marks: Mark, count: int, shared: bool) -> None:
    """Lay out a ruler from marks that cover [0, 1] in order."""
    bits, kept = _index_bits(count, shared), at(Mark, ruler, _HEAD)
    ruler.size, ruler.shift, ruler.index = ruler_size(count, shared), 52 - bits, _HEAD + (count + 1) * _MARK
    copy(address(kept), address(marks), count * _MARK)
    kept[count].start = INF
    mark = 0
    for bucket in range((1 << bits) + 1):
        while bits_of(kept[mark + 1].start) <= _ONE + (bucket << ruler.shift):
            mark += 1
        ints(ruler, ruler.index)[bucket] = _HEAD + mark * _MARK


@inline
def _mark_at(ruler: Ruler, index: Array[i32], shift: int, fixed: int) -> Mark:
    mark = at(Mark, ruler, index[fixed - _ONE >> shift])
    while longs(mark, _MARK)[0] <= fixed:
        mark = mark[1]
    return mark


@inline
def _mark_beyond(ruler: Ruler, share: float) -> Mark:
    """`_mark_at` for a share that the index does not cover."""
    marks, low, high = at(Mark, ruler, _HEAD), 0, (ruler.index - _HEAD) // _MARK - 1
    while high - low > 1:
        middle = low + high >> 1
        low, high = (middle, high) if marks[middle].start <= share else (low, middle)
    return marks[low]


@kernel
def _look_up_in_one(ruler: Ruler, values: Array[f64], count: int) -> None:
    """The usual case of `look_up`: one ruler for all, no weights, and no overshoot."""
    index, shift = ints(ruler, ruler.index), ruler.shift
    for lane in range(count):
        share = values[lane] + 1.0
        mark = _mark_at(ruler, index, shift, bits_of(share))
        past = share - mark.start
        values[lane] = mark.u + (mark.slope + mark.bend * past) * past


@kernel
def look_up(c: Cursor, values: Array[f64], plane: int, weigh: bool, overshoots: bool) -> None:
    """Pass a block's values through each leaf's ruler; if `weigh`, scale its weight by the slope."""
    job = c.job
    stride, own = job.kind.stride, address(c.chunk.rulers.bytes.data)
    places = address(job.wide) + 8 * (plane * WIDTH - job.first)
    if job.count > WIDTH and not weigh and not overshoots:
        first, differs = longs(places, 0)[0], 0
        for tile in range(job.count + WIDTH - 1 >> 3):
            for lane in range(WIDTH):
                differs |= longs(places, tile * stride)[lane] ^ first
        if first > 0 and not differs:
            _look_up_in_one(at(Ruler, first, 0), values, job.count)
            return
    for lane in range(job.first, job.count):
        place = longs(places, (lane >> 3) * stride)[lane & (WIDTH - 1)]
        ruler = at(Ruler, place if place > 0 else own - place, 0)
        share = values[lane] + 1.0
        if 1.0 <= share <= 2.0:
            mark = _mark_at(ruler, ints(ruler, ruler.index), ruler.shift, bits_of(share))
        elif plane == job.kind.ruler:
            mark = _mark_beyond(ruler, share)
        else:
            continue  # outside [0, 1] an ease carries on at slope 1
        past = share - mark.start
        slope = mark.slope + mark.bend * past
        values[lane] = mark.u + slope * past
        if weigh:
            job.weights[lane] *= slope + mark.bend * past


@inline
def _speed(job: Job, u: float) -> Number:
    job.at = u
    invoke(job.kind.curve, job)
    return clamp(length(job.vx, job.vy), 0.0, 1e30)


@kernel
def measure(c: Cursor) -> float:
    """The length of the leaf just shaped. Its ruler's marks are left in `c.marks`.

    Each piece is walked with a step that halves until five speeds lie near a level line.
    """
    job, marks = c.job, c.marks
    job.op = POINT
    pieces = int(clamp(job.pieces, 1.0, _MOST_MARKS))
    estimate = 0.0
    for piece in range(2 * pieces):
        estimate += _speed(job, (piece + 0.382) / (2 * pieces)) / (2 * pieces)
    margin = int(lesser(pieces, _MOST_MARGIN)) if job.kind.flags & MARGINS else 0
    count, total, before, size = 1, 0.0, 0.0, 0.0
    for piece in range(-margin, pieces + margin):
        done, step = 0.0, 1.0
        while done < 1.0:
            u, span = (piece + done) / pieces, step / pieces
            inset = lesser(1.5 * STEP, 0.1 * span)  # keeps differences off the corners
            a = _speed(job, u + inset)
            vx, vy = job.vx, job.vy
            e = _speed(job, u + span - inset)
            turn = abs(vx * job.vy - vy * job.vx) / (a * e + 1e-300) + (vx * job.vx + vy * job.vy < 0.0)
            b, m, d = _speed(job, u + 0.25 * span), _speed(job, u + 0.5 * span), _speed(job, u + 0.75 * span)
            mean = (7.0 * (a + e) + 32.0 * (b + d) + 12.0 * m) / 90.0 + 1e-300
            gain = clamp((e - a + 4.0 * (d - b)) / (6.0 * mean), -1.0, 1.0)
            crooked = (abs(a + e - 2.0 * m) + abs(a - e - 2.0 * (b - d))) / 3.0 + abs(b + d - 2.0 * m)
            error = 0.06 * crooked / mean + 0.25 * gain * gain  # in position, as a share of this stretch
            rough = error * mean * span > _SLACK * estimate or error * (turn + 0.03) > 1.5e-3
            if rough and step > 1e-4 and mean > 1e-9 * estimate and count < _MOST_MARKS:
                step *= 0.5
                continue
            if mean * span > 1e-12 * estimate + 1e-200:
                count += 1
                resize(marks, count)
                mark = marks[count - 1]
                mark.start, mark.u, mark.slope, mark.bend = (
                    total,
                    u,
                    (1.0 + gain) / mean,
                    -gain / (mean * mean * span),
                )
                total += mean * span
            done += step
            if done % (2.0 * step) == 0.0:
                step *= 2.0
        if piece < 0:
            before = total
        elif piece < pieces:
            size = total - before
    if size == 0.0:
        resize(marks, 1)
        mark = marks[0]
        mark.start, mark.u, mark.slope, mark.bend = 1.0, 0.0, 1.0, 0.0
        return 0.0
    resize(marks, count + 1)
    for side in range(2):
        mark, u = marks[side * count], side + (2 * side - 1) * margin / pieces
        speed = 0.0 if margin else _speed(job, u)  # with no end tangent to follow, the mean speed serves
        mark.start, mark.u, mark.slope, mark.bend = side * total, u, 1.0 / (speed if speed > 1e-4 * size else size), 0.0
    for i in range(count + 1):
        mark = marks[i]
        mark.start, mark.slope, mark.bend = (
            1.0 + (mark.start - before) / size,
            mark.slope * size,
            mark.bend * size * size,
        )
    return size
