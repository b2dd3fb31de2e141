"""Are placeholders ever broken, and does a filled catalog build?

Each corpus's `test` sources become a POT, with the format flag of its project wherever the
reference passes `msgfmt` with it. The real command fills it, and `msgfmt` judges the result.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import polib

from benchmarks.data import corpora
from omoide.text.syntax.validity import mismatches

FLAGS = {
    "postgres-en-de": ["c-format"],
    "gcc-en-de": ["gcc-internal-format"],
    "libreoffice-en-de": [],
}


def save(path: Path, entries: list[polib.POEntry]) -> Path:
    catalog = polib.POFile()
    catalog.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    catalog.extend(entries)
    catalog.save(str(path))
    return path


def builds(path: Path, *options: str) -> bool:
    command = ["msgfmt", "--use-fuzzy", *options, "-o", path.with_suffix(".mo"), path]
    return subprocess.run(command, capture_output=True).returncode == 0


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    for corpus, flags in FLAGS.items():
        with tempfile.TemporaryDirectory() as name:
            folder, entries = Path(name), []
            for pair in corpora.pairs(arguments.data, corpus, arguments.split):
                reference = polib.POEntry(msgid=pair.source, msgstr=pair.target, flags=flags)
                passes = builds(save(folder / "one.po", [reference]), "--check-format")
                entries.append(polib.POEntry(msgid=pair.source, flags=flags * passes))
            command = [sys.executable, "-m", "omoide", "translate", "--json"]
            command += ["-i", save(folder / "app.pot", entries), "-o", folder / "de.po"]
            command += ["-m", corpora.memory(arguments.data, corpus).path]
            units = list(map(json.loads, subprocess.check_output(command).splitlines()))
            broken = [unit for unit in units if mismatches(unit["source"], unit["text"])]
            filled = polib.pofile(str(folder / "de.po"))
            print(
                f"{corpus:18}{len(entries)} units, {sum(bool(e.flags) for e in entries)} flagged: "
                f"{len(broken)} broken, {sum(not u['warnings'] for u in broken)} of them silently; "
                f"{sum(bool(unit['warnings']) for unit in units)} with any warning; "
                f"{sum(not entry.msgstr for entry in filled)} left empty; "
                f"msgfmt -c {'passes' if builds(folder / 'de.po', '-c') else 'FAILS'}",
                flush=True,
            )


if __name__ == "__main__":
    main()
