"""Rulers: tables that turn a share of a curve's length into progress along it.

A ruler is a count n, n + 1 `Mark`s, and an index of BUCKETS * n + 1 int32s that makes a lookup O(1).
Within a mark the curve's speed is taken as linear, which one square root inverts, cusps included.
With no bend it is a plain piecewise-linear table, which is how users' eases are stored.
"""

import math

from shoal.kernels.compiler import entry, inline, kernel
from shoal.kernels.curves import STEP
from shoal.kernels.intrinsics import invoke
from shoal.kernels.lanes import WIDTH
from shoal.kernels.layout import POINT, Cursor, Job, Mark
from shoal.kernels.maths import INF, clamp, greater, length, lesser
from shoal.kernels.memory import Array, address, at, doubles, f64, i64, ints, longs
from shoal.kernels.vectors import resize

BUCKETS = 4
MARK_SIZE = Mark.layout.size
_SLACK = 2e-5
"""The error allowed in a position, as a share of the length."""
_MOST_MARKS = 1 << 20


@inline
def ruler_size(count: int) -> int:
    """Bytes in a ruler of `count` marks."""
    return 8 + (count + 1) * MARK_SIZE + 4 * (BUCKETS * count + 2)


@entry
def write_ruler(ruler: Array[i64], marks: Mark, count: int) -> None:
    """Lay out a ruler from marks that cover [0, 1] in order."""
    ruler[0] = count
    for i in range(count * MARK_SIZE >> 3):
        doubles(ruler, 8)[i] = doubles(marks, 0)[i]
    kept, index = at(Mark, ruler, 8), ints(ruler, 8 + (count + 1) * MARK_SIZE)
    kept[count].start = INF
    mark = 0
    for bucket in range(BUCKETS * count + 1):
        while kept[mark + 1].start * (BUCKETS * count) <= bucket - 1e-6:
            mark += 1
        index[bucket] = mark


@kernel
def look_up(c: Cursor, values: Array[f64], plane: int, weigh: bool) -> None:
    """Pass a block's values through each leaf's ruler; if `weigh`, scale its weight by the slope."""
    job = c.job
    stride, wide, own = job.kind.stride, address(job.wide) - 8 * job.first, address(c.chunk.rulers.bytes.data)
    for lane in range(job.first, job.count):
        ruler = int(doubles(wide, (lane >> 3) * stride)[plane * WIDTH + (lane & (WIDTH - 1))])
        ruler = ruler if ruler > 0 else own - ruler
        count, given = longs(ruler, 0)[0], values[lane]
        share = clamp(given, 0.0, 1.0)
        mark = at(Mark, ruler, 8)[ints(ruler, 8 + (count + 1) * MARK_SIZE)[int(share * (BUCKETS * count))]]
        mark = mark[mark[1].start <= share]
        while mark[1].start <= share:
            mark = mark[1]
        part, slope = (share - mark.start) * mark.scale, mark.span * mark.scale
        beyond = (given - share) * slope
        if mark.bend != 0.0:
            entry_speed = 1.0 - mark.bend
            speed = math.sqrt(greater(entry_speed * entry_speed + 4.0 * mark.bend * part, 1e-18))
            part = 2.0 * part / (entry_speed + speed)
            if weigh:
                slope /= speed
        values[lane] = mark.u + part * mark.span + beyond
        if weigh:
            job.weights[lane] *= slope


@inline
def _speed(job: Job, u: float) -> float:
    job.at = u
    invoke(job.kind.curve, job)
    return clamp(length(job.vx, job.vy), 0.0, 1e30)


@kernel
def measure(c: Cursor) -> float:
    """The length of the leaf just shaped. Its ruler's marks are left in `c.marks`.

    Each piece is walked with a step that halves until five speeds lie near a straight line.
    """
    job, marks = c.job, c.marks
    job.op = POINT
    pieces = int(clamp(job.pieces, 1.0, _MOST_MARKS))
    estimate = 0.0
    for piece in range(2 * pieces):
        estimate += _speed(job, (piece + 0.382) / (2 * pieces)) / (2 * pieces)
    count, total = 0, 0.0
    for piece in range(pieces):
        done, step = 0.0, 1.0
        while done < 1.0:
            u, span = (piece + done) / pieces, step / pieces
            inset = lesser(1.5 * STEP, 0.1 * span)  # keeps differences off the corners
            a, e = _speed(job, u + inset), _speed(job, u + span - inset)
            b, m, d = _speed(job, u + 0.25 * span), _speed(job, u + 0.5 * span), _speed(job, u + 0.75 * span)
            mean = (7.0 * (a + e) + 32.0 * (b + d) + 12.0 * m) / 90.0
            error = abs(a + e - 2.0 * m) / 3.0 + abs(a - e - 2.0 * (b - d)) / 3.0 + abs(b + d - 2.0 * m)
            rough = error > 0.02 * mean + 1e-9 * estimate or 0.06 * error * span > _SLACK * estimate
            if rough and step > 1e-4 and count < _MOST_MARKS:
                step *= 0.5
                continue
            if mean * span > 1e-12 * estimate:
                count += 1
                resize(marks, count)
                mark = marks[count - 1]
                mark.start, mark.scale, mark.u, mark.span = total, mean * span, u, span
                bend = clamp((e - a + 4.0 * (d - b)) / (6.0 * mean), -1.0, 1.0)
                mark.bend = bend if abs(bend) > 1e-7 else 0.0
                total += mean * span
            done += step
            if done % (2.0 * step) == 0.0:
                step *= 2.0
    resize(marks, count or 1)
    for i in range(count):
        marks[i].start /= total
        marks[i].scale = total / marks[i].scale
    if count == 0:
        mark = marks[0]
        mark.start, mark.scale, mark.u, mark.span, mark.bend = 0.0, 1.0, 0.0, 1.0, 0.0
    return total
