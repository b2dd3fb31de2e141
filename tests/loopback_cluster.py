"""A Ray head and two worker nodes on loopback, from which the driver's folder is hidden."""

import os
import secrets
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from omoide.cluster.connection import ON_LOOPBACK

ENVIRONMENT = ON_LOOPBACK | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(16)}
_UNSHARE = ["unshare", "--map-root-user", "--mount"]


def can_hide():
    with suppress(FileNotFoundError):
        probe = subprocess.run([*_UNSHARE, "mount", "-t", "tmpfs", "none", "/mnt"])
        return probe.returncode == 0
    return False


@dataclass
class Cluster:
    address: str
    folder: Path  # It holds each node's cache.
    host: subprocess.Popen

    def kill_a_node(self):
        print(file=self.host.stdin, flush=True)
        self.host.stdout.readline()


@contextmanager
def running(hidden):
    # Ray's sockets need a short path.
    with TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        command = [sys.executable, __file__]
        if can_hide():
            hide = f"mount -t tmpfs none {shlex.quote(str(hidden))}"
            command = [*_UNSHARE, "sh", "-c", f'{hide} && exec "$@"', "-", *command]
        places = {"PYTHONPATH": str(Path(__file__).parent), "RAY_TMPDIR": folder}
        environment = os.environ | ENVIRONMENT | places
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as host:
            address = next(line for line in host.stdout if line.startswith("127.0.0.1:"))
            yield Cluster(address.strip(), Path(folder), host)


def _host():
    """Each line of input kills a node, and its end stops the rest."""
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    for name, cores in {"head": 0, "first": 1, "second": 1}.items():
        os.environ["OMOIDE_CACHE"] = str(Path.cwd() / name)
        first = {"include_dashboard": False} if not cores else {}
        node = cluster.add_node(num_cpus=cores, **first)
    print(cluster.address, flush=True)
    for _ in sys.stdin:
        cluster.remove_node(node, allow_graceful=False)
        print(flush=True)
    cluster.shutdown()


@dataclass(frozen=True)
class Watched:
    """`gated`, which writes down each sentence that it gets, and dies once at the fatal one."""

    log: Path
    fatal: str | None = None

    def mixer(self, resources):
        from omoide.methods.registry import default_options

        return _Watching(self, default_options("gated", "translate").mixer(resources))

    def seen(self):
        return [line for line in self.log.read_text().splitlines() if "warms" not in line]


@dataclass
class _Watching:
    options: Watched
    inner: object

    def start(self, queries):
        log, texts = self.options.log, [query.text for query in queries]
        with log.open("a") as file:
            file.write("".join(f"{text}\n" for text in texts))
        if self.options.fatal in texts and not log.with_suffix(".died").exists():
            log.with_suffix(".died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return self.inner.start(queries)


def process_of(_):
    return os.getpid()


def sees(_, path):
    return Path(path).exists()


if __name__ == "__main__":
    _host()
