"""What a machine may do to a process. Each condition is entered in a child, and ends with it."""

import ctypes
import json
import os
import shutil
import signal
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

from faults.children import Refusal

from omoide.memory.derived.folder import Derived

_NEW_MOUNTS, _NEW_USER = 0x20000, 0x10000000  # for unshare(2)
_ALL_PRIVATE = 0x4000 | 0x40000  # MS_REC | MS_PRIVATE
_CAPABILITIES_VERSION = 0x20080522
_CHANGES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "sqlite3.connect"}


@contextmanager
def constants(values):
    with ExitStack() as stack:
        for name, value in values.items():
            stack.enter_context(mock.patch(f"omoide.{name}", value))
        yield


@contextmanager
def killed_before_change(number, tally):
    """SIGKILL just before the nth change to a file or folder. A survivor writes their count."""
    count = 0

    def watch(event, arguments):
        nonlocal count
        if event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            count += 1
            if count == number:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    yield
    number = None
    tally.write_text(str(count))


@contextmanager
def noting_used(file):
    """Writes the paths of the derived files that were declared as used."""
    made, initialise = {}, Derived.__init__

    def note(self, memory):
        initialise(self, memory)
        made[self] = memory.absolute() / "derived"

    with mock.patch.object(Derived, "__init__", note):
        yield
    file.write_text(json.dumps([str(made[each] / name) for each in made for name in each.used]))


@contextmanager
def read_only(*names):
    """Permissions bind root too, once it has dropped its capabilities."""
    paths = [path for name in names for path in (Path(name), *Path(name).rglob("*"))]
    modes = {path: path.stat().st_mode for path in paths}
    if os.geteuid() == 0:
        header = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0)
        _call("capset", header, (ctypes.c_uint32 * 6)())
    try:
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        if any(os.access(path, os.W_OK) for path in paths):
            raise Refusal("Permissions do not bind here.")
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@contextmanager
def disk_with(room):
    """The working folder lies on a tmpfs with so many bytes free, which no other process sees."""
    home, user, group = Path.cwd(), os.geteuid(), os.getegid()
    _call("unshare", _NEW_MOUNTS | (_NEW_USER if user else 0))
    try:
        if user:
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    except OSError as error:
        raise Refusal(f"This system allows no user namespace ({error.strerror}).") from None
    _call("mount", None, b"/", None, ctypes.c_ulong(_ALL_PRIVATE), None)
    size = 2 * sum(path.stat().st_size + 4096 for path in home.rglob("*")) + room + 4096
    _call("mount", b"tmpfs", bytes(home), b"tmpfs", ctypes.c_ulong(0), f"size={size}".encode())
    beneath = Path(f"/proc/self/fd/{os.open('.', os.O_RDONLY)}")
    shutil.copytree(beneath, home, dirs_exist_ok=True)
    os.chdir(home)
    (home / "ballast").write_bytes(bytes(shutil.disk_usage(home).free - room))
    yield
    (home / "ballast").unlink()
    for path in beneath.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(home, beneath, dirs_exist_ok=True)


@contextmanager
def hub_at(port, cache, patience):
    """Hugging Face's client reads its settings as it is imported."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "huggingface_hub"]:
        del sys.modules[name]
    for name in [n for n in os.environ if n.startswith("HF_") or n.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ.update(
        HF_ENDPOINT=f"http://127.0.0.1:{port}",
        HF_HOME=str(cache),
        HF_HUB_ETAG_TIMEOUT=str(patience),
        HF_HUB_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_XET="1",
    )
    yield


def _call(name, *arguments):
    if sys.platform != "linux":
        raise Refusal(f"Only Linux has {name}.")
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise Refusal(f"This system refuses {name} ({os.strerror(ctypes.get_errno())}).")
