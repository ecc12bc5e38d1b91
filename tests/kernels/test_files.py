import errno
import os
import stat

import pytest

from shoal.kernels.files import replacing


def test_a_file_is_replaced_only_when_the_block_ends(tmp_path):
    file = tmp_path / "plot.png"
    file.write_bytes(b"old")
    with replacing(file) as stream:
        stream.write(b"new")
        stream.flush()
        assert file.read_bytes() == b"old"
    assert file.read_bytes() == b"new" and os.listdir(tmp_path) == ["plot.png"]


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt(), ValueError()])
@pytest.mark.parametrize("old", [{}, {"plot.png": b"old"}])
def test_a_failure_leaves_the_folder_as_it_was(tmp_path, error, old):
    for name, data in old.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(type(error)), replacing(tmp_path / "plot.png") as stream:
        stream.write(b"half")
        raise error
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == old


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"plot\.png"), replacing(tmp_path / "missing" / "plot.png"):
        pass


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_links_and_permissions_survive(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    with replacing(link) as stream:
        stream.write(b"new")
    assert link.is_symlink() and file.read_bytes() == b"new" and stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with replacing(tmp_path / "pipe") as stream:
        stream.write(b"new")
    assert os.read(reader, 9) == b"new"
    os.close(reader)
