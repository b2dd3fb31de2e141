import pytest


@pytest.fixture
def write(tmp_path):
    """Makes a file of the given text (as UTF-8) or bytes, and returns its path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
