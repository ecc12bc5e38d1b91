"""Writing a file whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(file: str | os.PathLike[str], *, sync: bool = True) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `file` when the block ends. If anything raises, the old file stays as it was.

    Links are followed and permissions are kept. `sync` waits for the disk, so that a power cut cannot spoil the file.
    """
    if Path(file).exists() and not Path(file).is_file():  # a device or a pipe, which has no old bytes to keep
        with open(file, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(file))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(file))
    draft = target.with_name(f".shoal-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(file)) from None
        raise
    finally:
        if draft.exists():
            draft.unlink()
