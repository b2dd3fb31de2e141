"""The time and peak memory of whole commands, each in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.data import corpora

CORPUS = "postgres-en-de"


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak; on Linux, never less than this process's own


def usage(*arguments: object) -> Usage:
    start = time.perf_counter()
    command = [sys.executable, "-m", "omoide", *map(str, arguments)]
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, used = os.wait4(process.pid, 0)
        errors.seek(0)
        assert status == 0, (command[:12], errors.read().decode())
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Usage(time.perf_counter() - start, used.ru_utime + used.ru_stime, megabytes)


def measure(title: str, *arguments: object) -> None:
    used = usage(*arguments)
    print(f"{title:52}{used.seconds:7.2f} s {used.megabytes:7,.0f} MB", flush=True)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--large", type=int, default=400_000, help="pairs in the large import")
    arguments = parser.parse_args()
    memory = corpora.memory(arguments.data, CORPUS)
    test = arguments.data / CORPUS / "test.jsonl.gz"
    sentence = corpora.pairs(arguments.data, CORPUS, "test")[0].source

    measure("--help", "--help")
    measure("index, or check that it is done", "index", memory.path)
    measure("translate an exact match", "translate", next(iter(memory)).source, "-m", memory.path)
    measure("translate one sentence", "translate", sentence, "-m", memory.path)
    measure("translate 500 sentences", "translate", "-i", test, "-m", memory.path)
    measure(
        "translate 500 sentences, beam 4", "translate", "-i", test, "-m", memory.path, "--beam", 4
    )
    with tempfile.TemporaryDirectory() as folder:
        # The corpus over and over, with a number that makes each pair distinct.
        file, large = Path(folder, "large.jsonl"), Path(folder, "large")
        pairs = islice(cycle(corpora.pairs(arguments.data, CORPUS, "train")), arguments.large)
        with file.open("w") as lines:
            for n, pair in enumerate(pairs):
                print(
                    json.dumps({"source": f"{pair.source} {n}", "target": f"{pair.target} {n}"}),
                    file=lines,
                )
        measure(f"add {arguments.large:,} pairs", "add", large, file, "--to", "de")
        measure(
            "translate its first sentence, with nothing indexed", "translate", sentence, "-m", large
        )
        measure("translate that sentence again", "translate", sentence, "-m", large)


if __name__ == "__main__":
    main()
