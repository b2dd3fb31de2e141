"""Keep what this version stores as VERSION.zip, which every later one must open.

Run it once for a release, and never change its archive afterwards:

    PYTHONPATH=tests python -m releases.store
"""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import sample_documents
from releases.in_process import records, served

import omoide

EN_DE = "en", "de"
UNSEEN = "Close the sluice first"
MENUS = """<tmx version="1.4"><header srclang="en"/><body>
<tu tuid="menu.open" changedate="20200102T030405Z"><prop type="x-context">verb</prop>
<tuv xml:lang="en"><seg>Open</seg></tuv><tuv xml:lang="de"><seg>Öffnen</seg></tuv></tu>
<tu tuid="state.open" changedate="20200102T030406Z"><prop type="x-context">state</prop>
<tuv xml:lang="en"><seg>Open</seg></tuv><tuv xml:lang="de"><seg>Geöffnet</seg></tuv></tu>
<tu tuid="sluice" changedate="20200102T030407Z">
<tuv xml:lang="en"><seg>Open the sluice</seg></tuv>
<tuv xml:lang="de"><seg>Schleuse öffnen</seg></tuv></tu>
</body></tmx>"""
MANUAL = [
    {"source": "Open the sluice", "target": "Schleuse öffnen", "time": "2021-06-07T08:09:10Z"},
    {"source": " %d sacks 🌾\n", "target": " %d Säcke 🌾\n", "name": "sacks"},
    {"source": "Stop the wheel", "target": "Rad stoppen", "time": "2021-06-07T08:09:11Z"},
]
GUIDE = "# The mill\n\n## Stones\n\nThe stones are dressed every spring.\n"
PAGES = "The wheel turns nine times a minute.", "Flour is sold on Fridays."
TINY = "layers=1", "width=8", "heads=1", "feed_forward=8", "merges=10"
TRAINING = "-m", "pairs", "--dev", "pairs", "--steps", 30
RUNS = {
    "model": ("transformer", *TRAINING, *(f"--set={each}" for each in TINY)),
    "adapted": ("adaptive-knn-mt", *TRAINING, "--model", "model", "--set", "k=4"),
}


def contents(memory):
    def fields(entry):
        origin = entry.origin
        texts = [entry.source, entry.target, entry.context, entry.name]
        return [entry.id, *texts, entry.time.isoformat(), origin.file, origin.line, origin.page]

    return {
        "kind": memory.kind,
        "languages": list(memory.languages),
        "origins": [list(each) for each in memory.origins().items()],
        "entries": [fields(entry) for entry in memory],
    }


def first_step(model):
    """It depends on all of a trained folder: the tokenizer, the weights and the method's layers."""
    steps = []
    options = {"engine": "torch", "raw": True, "max_length": 2, "trace": steps.append}
    omoide.Translator("pairs", model=model, **options).translate(UNSEEN)
    return {name: steps[0][name] for name in ("token", "log_prob", "weight")}


def _write_memories(files):
    (files / "menus.tmx").write_text(MENUS, "utf-8")
    (files / "manual.jsonl").write_text("\n".join(map(json.dumps, MANUAL)))
    (files / "guide.md").write_text(GUIDE)
    (files / "leaflet.pdf").write_bytes(sample_documents.pdf(*map(sample_documents.lines, PAGES)))

    pairs = omoide.Memory.open("pairs", create=True)
    pairs.add_file(files / "menus.tmx", EN_DE)
    pairs.add_file(files / "manual.jsonl")
    pairs.add("Stop the wheel", "Mühlrad anhalten")
    mistake = pairs.add("Grease the axle", "Achsel fetten")
    omoide.Searcher(pairs).index()  # So what is derived lags behind the removal.
    omoide.Translator(pairs, method="fuzzy").index()
    pairs.remove(mistake.id)
    with served(Path("pairs")) as http:
        http.post("memories", json={"name": "Bakery", "description": "Für Brot"})
        pair = {"source": "en", "target": "de", "sentence": "Rye", "translation": "Roggen"}
        http.post("memories/1001/content", json=pair | {"tuid": "rye"})
        terms = [{"language": "en", "term": "bran"}, {"language": "de", "term": "Kleie"}]
        http.post("memories/1001/glossary", json={"terms": terms})
        http.post("memories", json={"name": "Deleted"})
        http.delete("memories/1002")

    passages = omoide.Memory.open("passages", create=True)
    passages.add_file(files / "guide.md")
    passages.add_file(files / "leaflet.pdf")
    passages.add_text("The miller lives upstairs.", title="People", name="miller")
    omoide.Searcher(passages, method="bm25").index()


def main():
    archive = Path(__file__).with_name(f"{omoide.__version__}.zip").resolve()
    if archive.exists():
        raise SystemExit(f"{archive.name} exists; remove it only if its version is unreleased.")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as files:
        with chdir(folder):
            # Origins are absolute paths, which would be this machine's.
            with patch(
                "omoide.memory.importing.inputs.origin_name", lambda path: f"/mill/{path.name}"
            ):
                _write_memories(Path(files))
            memories = (path.parent for path in sorted(Path().rglob("entries.sqlite")))
            expected = {
                "memories": {p.as_posix(): contents(omoide.Memory.open(p)) for p in memories},
                "runs": {name: records("train", *its, "-o", name) for name, its in RUNS.items()},
                "first steps": {name: first_step(name) for name in RUNS},
            }
            Path("expected.json").write_text(json.dumps(expected, indent=1))
        for file in filter(Path.is_file, Path(folder).rglob("*")):
            for place in folder, files, Path.cwd(), Path.home():
                assert str(place).encode() not in file.read_bytes(), (file, place)
        shutil.make_archive(archive.with_suffix(""), "zip", folder)


if __name__ == "__main__":
    main()
