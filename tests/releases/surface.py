"""All that a program may rely on, as `surface.txt` lists it. To rewrite that file:

PYTHONPATH=tests python -m releases.surface
"""

import json
import os
import tempfile
from collections import defaultdict
from contextlib import chdir
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import tiny_causal
import tiny_encoders
import tiny_masked
import tiny_models
from releases import command_surface, python_surface, route_surface
from releases.shapes import without_empty
from tiny_pairs import PAIRS

FILE = Path(__file__).resolve().with_name("surface.txt")
REWRITE = "PYTHONPATH=tests python -m releases.surface"
PREFACE = f"""\
# omoide's public surface. A released line is a promise: it stays, or becomes one that asks no more.
# To list what you have added, run: {REWRITE}
# A field of JSON may also be null or absent. One that is `empty` had no value in any sample.
"""


def current(folder):
    """Each fact under its heading. Samples are made in the folder."""
    sections = defaultdict(set)
    with chdir(folder):
        samples = _samples()
        for heading, line in chain(
            python_surface.facts(),
            command_surface.flags(),
            command_surface.methods(),
            command_surface.outputs(samples),
            route_surface.facts(samples),
        ):
            sections[heading].add(line)
    return {(heading, line) for heading, its in sections.items() for line in without_empty(its)}


def listed():
    facts = set()
    for section in FILE.read_text("utf-8").split("\n\n")[1:]:
        heading, *lines = section.splitlines()
        facts |= {(heading, line.strip()) for line in lines}
    return facts


def _samples():
    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")

    def write_records(name, *records):
        write(name, "".join(json.dumps(each) + "\n" for each in records))

    source, other, *_ = PAIRS
    pairs = [{"source": s, "target": t, "name": s} for s, t in PAIRS.items()]
    pairs.append({"source": "Open", "target": "Offen", "context": "state"})
    passages = [
        {"id": f"p{number}", "title": "House", "text": text}
        for number, text in enumerate(tiny_models.SENTENCES[:2])
    ]
    write_records("pairs.jsonl", *pairs)
    write_records("dev.jsonl", {"source": "Open it", "target": "öffnen"})
    write_records("corrections.jsonl", {"source": "We is here.", "target": "We are here."})
    write_records("mistakes.jsonl", {"id": "m", "text": "We is here."})
    for name in "passages.jsonl", "documents/passages.jsonl", "beir/corpus.jsonl":
        write_records(name, *passages)
    for name in "queries.jsonl", "beir/queries.jsonl":
        write_records(name, {"id": "q", "text": "Open the door"})
    write("beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\nq\tp1\t1\n")
    write("documents/damaged.pdf", "%PDF")
    write("terms.csv", "en,de\nthe,das\n")
    write(
        "app.po",
        'msgid ""\nmsgstr "Language: de\\nPlural-Forms: nplurals=2; plural=n != 1;\\n"\n\n'
        'msgctxt "state"\nmsgid "Open"\nmsgstr ""\n\n'
        f'msgid "{source}"\nmsgid_plural "{other}"\nmsgstr[0] ""\nmsgstr[1] ""\n',
    )
    here = Path.cwd()
    return SimpleNamespace(
        source=source,
        translator=str(tiny_models.build("marian", here / "translator")),
        completer=str(tiny_causal.build("gpt2", here / "completer")),
        retriever=tiny_masked.build("distilbert", here / "retriever"),
        reader=str(tiny_encoders.build("bert", here / "reader", spans=True)),
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["OMOIDE_CACHE"] = str(Path(folder, "cache"))
        facts = current(folder)
    gone = listed() - facts if FILE.exists() else ()
    sections = defaultdict(list)
    for heading, line in sorted(facts):
        sections[heading].append(f"    {line}\n")
    text = "".join(f"\n{heading}\n{''.join(lines)}" for heading, lines in sections.items())
    FILE.write_text(PREFACE + text, "utf-8")
    for heading, line in sorted(gone):
        print(f"Removed or changed: {heading}: {line}")


if __name__ == "__main__":
    main()
