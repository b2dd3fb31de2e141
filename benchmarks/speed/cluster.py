"""Whole commands with `--ray local`, over the same commands without, on the same cores.

The runs are timed, so run nothing beside this. They take turns, and must give the same output.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.data import corpora
from omoide import Memory
from omoide.cli.output.display import print_table

RAY = "--ray", "local"


def timed(*arguments: object) -> tuple[float, list[bytes]]:
    start, command = time.perf_counter(), [sys.executable, "-m", "omoide", *map(str, arguments)]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return time.perf_counter() - start, output.splitlines()


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--jobs", nargs="+", default=["start", "index", "translate", "search"])
    parser.add_argument("--lines", type=int, default=5000, help="to translate")
    args = parser.parse_args()
    table = [["", "Items", "Local, s", "Ray, s", "Ratio", "Lines that differ"]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pairs, passages = folder / "pairs", folder / "passages"
        memory = Memory.open(pairs, create=True)
        for corpus in "postgres-en-de", "libreoffice-en-de":
            memory.add_file(args.data / corpus / "train.jsonl.gz", corpora.LANGUAGES)
        Memory.open(passages, create=True).add_file(args.data / "squad/passages.jsonl.gz")
        unseen = corpora.pairs(args.data, "gcc-en-de", "train")
        lines = [each.source for each in unseen if "\n" not in each.source][: args.lines]
        (folder / "lines.txt").write_text("\n".join(lines))
        questions = args.data / "squad/dev.jsonl.gz"
        jobs = {
            "start": ("translate", "-i", folder / "line.txt", "-m", pairs),
            "index": ("index", pairs, "--json"),
            "translate": ("translate", "-i", folder / "lines.txt", "-m", pairs),
            "search": ("search", "-i", questions, "-m", passages, "--json"),
        }
        (folder / "line.txt").write_text(lines[0])
        timed(*jobs["start"])  # converts the model
        for job in args.jobs:
            if job in ("translate", "search"):
                timed("index", pairs if job == "translate" else passages)
            runs = []
            for flags in (), RAY:
                if job == "index":
                    shutil.rmtree(pairs / "derived")
                runs.append(timed(*jobs[job], *flags))
            (local, expected), (spread, output) = runs
            differing = sum(a != b for a, b in zip(expected, output, strict=True))
            items = len(memory) if job == "index" else len(output)
            cells = f"{items:,}", f"{local:.1f}", f"{spread:.1f}", f"{spread / local:.2f}"
            table.append([job, *cells, str(differing)])
            print(*table[-1], file=sys.stderr)
    print_table(table, numbers=True)


if __name__ == "__main__":
    main()
