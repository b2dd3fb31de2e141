import gzip
import os
from pathlib import Path

import pytest

from omoide.core.errors import InputError
from omoide.formats.io.files import atomic_output


def save(path, content=b"new"):
    with atomic_output(path) as stream:
        stream.write(content)


def test_gzip_follows_the_name(tmp_path):
    save(tmp_path / "a.txt.gz")
    assert gzip.decompress((tmp_path / "a.txt.gz").read_bytes()) == b"new"


@pytest.mark.parametrize("failure", [KeyboardInterrupt, FileNotFoundError])
def test_a_failure_passes_through_and_leaves_the_old_file(failure, write, tmp_path):
    path = write("a.txt", "old")
    with pytest.raises(failure), atomic_output(path) as stream:
        stream.write(b"new")
        raise failure
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_permissions_are_the_usual_ones_or_the_old_ones(write, tmp_path):
    old = write("old.txt", "old")
    save(tmp_path / "new.txt")
    assert (tmp_path / "new.txt").stat().st_mode == old.stat().st_mode
    old.chmod(0o600)
    save(old)
    assert old.stat().st_mode & 0o777 == 0o600


def test_a_link_stays_a_link(write, tmp_path):
    real = write("real.txt", "old")
    (tmp_path / "link.txt").symlink_to(real)
    save(tmp_path / "link.txt")
    assert real.read_text() == "new"


def test_places_that_cannot_be_written(write, tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        save(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        save(tmp_path / "missing" / "a.txt")
    with pytest.raises(InputError, match="cannot be written"):
        save(write("file", "") / "a.txt")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk():
    with pytest.raises(InputError, match="No space left"):
        save(Path("/dev/full"))


def test_redirected_standard_output_is_appended_to(write):
    log = write("log.txt", "old ")
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND)
    save(Path(f"/dev/fd/{descriptor}"))
    os.close(descriptor)
    assert log.read_text() == "old new"
