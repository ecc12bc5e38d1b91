"""A save's container: an uncompressed `.npz` that holds a JSON document, and one flat array for each type of number."""

import io
import json
import math
import os
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shoal.kernels.files import replacing
from shoal.motions.motion import Motion
from shoal.motions.traits import MAX_STEPS
from shoal.motions.values.spelling import quoted

File: TypeAlias = str | os.PathLike[str] | BinaryIO

FORMAT, VERSION = "shoal-save", 1
MOST_BYTES = 16 << 30
MOST_TEXT = 256 << 20
"""Bytes in the document."""
MOST_GROWTH, LEAST_ALLOWANCE = 500, 256 << 20
"""A loaded world may take so many times the bytes of its file, plus so many."""
_LEAST_STEPS, _BYTES_FOR_A_STEP = 2 * MAX_STEPS, 4
_DOCUMENT, _MAGIC = "save.json", b"PK\x03\x04"
_TYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in ("bool", "float16", "float32", "float64", *(f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)))
}


class SaveError(ValueError):
    """A world cannot be saved, or a file cannot be loaded. Neither the world nor any file has changed."""


def require(holds: object, what: str) -> None:
    """Refuse a file unless something holds. `what` says what is wrong otherwise."""
    if not holds:
        raise SaveError(f"the save is damaged: {what}")


@contextmanager
def refusing_nonsense() -> Iterator[None]:
    """Whatever goes wrong while a document is being made sense of is that document's fault."""
    try:
        yield
    except SaveError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise SaveError(f"the save is damaged: {cause}") from error


def is_storable(array: NDArray[Any] | np.generic) -> bool:
    return array.dtype.name in _TYPES


def number_type(name: str) -> Any:
    """NumPy's scalar type, for one that `is_storable`."""
    return _TYPES[name].type


class Budget:
    """What loading a save takes. A file must be large enough to answer for that, so a small one can do no harm."""

    def __init__(self, size: float = math.inf) -> None:
        self._size, self._memory, self._steps = size, -LEAST_ALLOWANCE, -_LEAST_STEPS

    @property
    def least_size(self) -> int:
        """In bytes, for what has been counted."""
        return max(self._memory // MOST_GROWTH + 1, self._steps * _BYTES_FOR_A_STEP)

    def count_memory(self, size: int) -> None:
        self._memory += size
        if self.least_size > self._size:
            raise SaveError(f"the save is oversized: it asks for over {MOST_GROWTH} times its own size in memory")

    def count_shape(self, shape: Sequence[int]) -> None:
        """An empty array takes no room in a file, however many rows it has."""
        if 0 in shape:
            self.count_memory(math.prod(filter(None, shape)))

    def count_steps(self, motion: Motion) -> None:
        """For a motion that is planned, with all that it shares written out."""
        self._steps += int(motion._traits.steps)
        if self.least_size > self._size:
            raise SaveError("the save is oversized: its motions have far more steps than a file of its size can hold")


class Writer:
    """Gathers a save's arrays, and then writes it. Count in its `budget` all that a `Reader`'s will count."""

    def __init__(self) -> None:
        self.budget = Budget()
        self._parts: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self._counts: dict[str, int] = defaultdict(int)

    def array(self, array: NDArray[Any]) -> dict[str, Any]:
        """What stands for an array in the document. The array must not change before `write`."""
        name = array.dtype.name
        self.budget.count_shape(array.shape)
        self._parts[name].append(np.ascontiguousarray(array, _TYPES[name]).ravel())
        self._counts[name] += array.size
        return {"type": name, "shape": array.shape, "start": self._counts[name] - array.size}

    def table(self, array: NDArray[Any]) -> Any:
        """`array`, for one whose shape the reader knows. If its numbers are all one, it is that number."""
        if not array.size:
            return 0
        bits, first = array.view(f"u{array.itemsize}"), array.flat[0].item()
        is_uniform = bits.flat[0] == bits.flat[-1] and math.isfinite(first) and (bits == bits.flat[0]).all()
        return first if is_uniform else self.array(array)

    def write(self, file: File, document: dict[str, Any]) -> None:
        """A named file is replaced whole or not at all."""
        text = json.dumps({"format": FORMAT, "version": VERSION, **document}, allow_nan=False, separators=(",", ":"))
        size = sum(_TYPES[name].itemsize * count for name, count in self._counts.items())
        padding = max(self.budget.least_size - size - len(text), 0)
        if len(text) > MOST_TEXT or size + padding > MOST_BYTES:
            raise SaveError(f"a save holds at most {MOST_BYTES >> 30} GiB, of which {MOST_TEXT >> 20} MiB is text")
        if padding:
            self.array(np.zeros(padding, np.uint8))
        opened = (
            replacing(file) if isinstance(file, str | os.PathLike) else nullcontext(_Onwards(_stream(file, "write")))
        )
        with opened as stream, zipfile.ZipFile(stream, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)
            for name, parts in self._parts.items():
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    header = {"descr": _TYPES[name].str, "fortran_order": False, "shape": (self._counts[name],)}
                    np.lib.format.write_array_header_1_0(member, header)
                    for part in parts:
                        member.write(part.view(np.uint8).data)


class _Onwards(io.RawIOBase):
    """A game's stream, kept from seeking, which a compressed one would refuse and an appending one ignore."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        while rest:  # an unbuffered stream may take only a part
            taken = self._stream.write(rest)
            rest = rest[len(rest) if taken is None else taken :]
        return len(data)


def _seekable(stream: BinaryIO) -> BinaryIO:
    """A pipe or a download is read to its end, unless it is plainly no save."""
    if hasattr(stream, "seekable") and stream.seekable():
        return stream
    copy, head = io.BytesIO(), b""
    while _MAGIC.startswith(head) and copy.tell() <= MOST_BYTES + MOST_TEXT and (part := stream.read(1 << 20)):
        head += part[: len(_MAGIC) - len(head)]
        copy.write(part)
    return copy


def _stream(file: Any, method: str) -> BinaryIO:
    if isinstance(file, io.IOBase) and not (file.readable() if method == "read" else file.writable()):
        raise ValueError(f"file is not open to {method}")
    if not hasattr(file, method) or isinstance(file, io.TextIOBase):
        raise TypeError(f"file must be a path or a binary file, such as an io.BytesIO, not {quoted(file)}")
    stream: BinaryIO = file
    return stream


def _members(stream: BinaryIO) -> dict[str, bytes]:
    """The document and the arrays, with their checksums checked."""
    start, size = stream.tell(), stream.seek(0, os.SEEK_END)
    stream.seek(start if start < size else 0)  # one that has just been written is at its end
    head = stream.read(4)
    if size > MOST_BYTES + MOST_TEXT:
        raise SaveError(f"the file is larger than the {MOST_BYTES >> 30} GiB that a save may be")
    if head != _MAGIC:
        raise SaveError("the file is not a Shoal save" if head else "the file is empty, so it is not a Shoal save")
    try:
        with zipfile.ZipFile(stream) as archive:
            if _DOCUMENT not in archive.namelist():
                raise SaveError("the file is an archive, but not a Shoal save")
            wanted = {_DOCUMENT, *(f"{name}.npy" for name in _TYPES)}
            entries = [archive.getinfo(name) for name in wanted.intersection(archive.namelist())]
            require(not any(entry.compress_type for entry in entries), "it has been compressed")
            require(sum(entry.file_size for entry in entries) <= size, "it claims to hold more than it does")
            require(archive.getinfo(_DOCUMENT).file_size <= MOST_TEXT, f"it has over {MOST_TEXT >> 20} MiB of text")
            return {entry.filename: archive.read(entry) for entry in entries}
    except (zipfile.BadZipFile, EOFError, RuntimeError, OSError) as error:
        raise SaveError(f"the save is cut short or damaged: {error}") from error


class Reader:
    """A save's `document`, and checked arrays from it. Use it within `refusing_nonsense`."""

    def __init__(self, file: File) -> None:
        with (
            open(file, "rb") if isinstance(file, str | os.PathLike) else nullcontext(_stream(file, "read")) as stream,
            refusing_nonsense(),
        ):
            members = _members(_seekable(stream))
        self.size = sum(map(len, members.values()))
        self.budget, self._unread = Budget(self.size), self.size
        with refusing_nonsense():
            self.document = json.loads(members.pop(_DOCUMENT))
            if not isinstance(self.document, dict) or self.document.get("format") != FORMAT:
                raise SaveError("the file is not a Shoal save")
            if (version := whole(self.document["version"], 1, 1 << 60)) > VERSION:
                raise SaveError(f"the save is of version {version}, from a newer Shoal; this one reads up to {VERSION}")
            self._arrays = {name[:-4]: _numbers(data, _TYPES[name[:-4]]) for name, data in members.items()}

    def array(self, given: Any) -> NDArray[Any]:
        """A read-only array from `Writer.array`."""
        numbers, shape = self._arrays[given["type"]], [whole(length, 0, 1 << 60) for length in given["shape"][:65]]
        self.budget.count_shape(shape)
        start, count = whole(given["start"], 0, self.size), math.prod(shape)
        self._unread -= count * numbers.itemsize
        require(self._unread >= 0, "its arrays overlap")
        return numbers[start : start + count].reshape(shape)

    def table(
        self, given: Any, what: str, dtype: DTypeLike, shape: tuple[int, ...], low: float, high: float
    ) -> NDArray[Any]:
        """A read-only array from `Writer.table`, whose numbers are between two others."""
        if isinstance(given, dict):
            array = numbers = self.array(given)
            require(array.shape == shape and array.dtype == dtype, f"the array of {what} has the wrong shape or type")
        else:
            number = (real if np.dtype(dtype).kind == "f" else whole)(given, low, high) if math.prod(shape) else 0
            array, numbers = np.broadcast_to(np.array(number, dtype), shape), np.empty(0)
        is_within = not numbers.size or low <= numbers.min().item() <= numbers.max().item() <= high
        require(is_within, f"a value of {what} is out of range")
        return array


def _numbers(data: bytes, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A `.npy` file's numbers. Its name gives their type, so its header is only stepped over."""
    require(data[:8] == b"\x93NUMPY\x01\x00", "one of its arrays is not in NumPy's format")
    numbers = np.frombuffer(data, dtype, offset=10 + int.from_bytes(data[8:10], "little"))
    return numbers.view(np.uint8) != 0 if dtype.kind == "b" else np.require(numbers, requirements="A")


def whole(value: Any, low: float, high: float) -> int:
    """A checked integer from a document."""
    require(isinstance(value, int) and low <= value <= high, "one of its whole numbers is out of range")
    return int(value)


def real(value: Any, low: float, high: float) -> float:
    """A checked number from a document."""
    require(isinstance(value, int | float) and low <= value <= high, "one of its numbers is out of range")
    return float(value)
