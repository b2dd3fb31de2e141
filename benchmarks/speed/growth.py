"""Each main command at a usual size and at ten times that: CPU seconds and peak memory.

Starting up is measured on a job of next to nothing, and taken off both. What remains should
grow tenfold at most. The exit status is 1 if anything clearly grows faster.
"""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

from benchmarks.data import corpora
from benchmarks.speed.footprint import CORPUS, usage
from omoide.formats.passages import read_passages
from omoide.formats.questions import read_questions

FACTOR = 10
TOLERATED = 2 * FACTOR  # Sorting, indexes and the processor's caches add a little.
NOISE_SECONDS = 0.5  # Shorter times are too noisy to divide by.
HIDDEN = 0.3  # of the idle peak: what a job may use unseen, where starting up has freed as much
LEAST = 1  # the size of a job that only starts up

Command = Sequence[object]


def distinct(texts: Sequence[str], count: int) -> Iterator[str]:
    """The texts over and over, with a number from the second time on."""
    for place, text in enumerate(islice(cycle(texts), count)):
        yield f"{text} {place}" if place >= len(texts) else text


@dataclass
class Jobs:
    """Each job prepares its files for a size, and gives the command to measure."""

    folder: Path
    run: Callable[..., object]
    pairs: Sequence[tuple[str, str]]  # for memories
    tests: Sequence[tuple[str, str]]  # that no memory holds
    passages: Sequence[str]
    questions: Sequence[str]
    held: int  # entries of a memory that does not grow…
    asked: int  # …and inputs, where the memory does
    translator: Command = ()  # flags that name other models than the defaults
    retriever: Command = ()
    reader: Command = ()
    completer: Command = ()
    _indexed: dict[Command, Path] = field(default_factory=dict)

    def add_pairs(self, size: int) -> Command:
        return "add", self._new(), self._pairs(self.pairs, size), "--to", "de"

    def add_contexts(self, size: int) -> Command:
        """Add one source under many catalog keys, which the memory already translates otherwise."""
        self.run("add", memory := self._new(), self._keyed("Stornieren", size), "--to", "de")
        return "add", memory, self._keyed("Abbrechen", size)

    def add_documents(self, size: int) -> Command:
        (folder := self._new()).mkdir()
        for number, text in enumerate(distinct(self.passages, size)):
            (folder / f"{number}.md").write_text(f"# Part {number}\n\n{text}\n", "utf-8")
        return "add", self._new(), folder

    def add_documents_again(self, size: int) -> Command:
        self.run(*(command := self.add_documents(size)))
        return command

    def export(self, size: int) -> Command:
        return "export", self._of_pairs(size), "-o", self._new("all.tmx")

    def remove_ids(self, size: int) -> Command:
        return "remove", self._of_pairs(size), *range(1, size + 1, 10)

    def remove_folder(self, size: int) -> Command:
        _, memory, folder = self.add_documents_again(size)
        return "remove", memory, "--origin", folder

    def index_pairs(self, size: int) -> Command:
        return "index", self._of_pairs(size), *self.translator

    def index_passages(self, size: int) -> Command:
        return "index", self._of_passages(size), *self.retriever

    def translate(self, size: int) -> Command:
        return "translate", "-i", self._pairs(self.tests, size), *self._translating()

    def translate_by_memory(self, size: int) -> Command:
        """The same few sentences, from a memory in which nothing is indexed yet."""
        file, memory = self._pairs(self.tests, self.asked), self._of_pairs(size)
        return "translate", "-i", file, "-m", memory, *self.translator

    def fill(self, size: int) -> Command:
        sources = distinct([source for source, _ in self.tests], size)
        units = (f'msgid {json.dumps(each, ensure_ascii=False)}\nmsgstr ""\n\n' for each in sources)
        (file := self._new("app.pot")).write_text("".join(units), "utf-8")
        return "translate", "-i", file, "-o", self._new("de.po"), *self._translating()

    def fill_contexts(self, size: int) -> Command:
        """Fill one source under many catalog keys. The file and the memory each have a third."""
        keys = [f"key{number}" for number in range(3 * size)]
        (file := self._new("en.json")).write_text(json.dumps(dict.fromkeys(keys, "Cancel")))
        output = file.with_name("de.json")
        output.write_text(json.dumps(dict.fromkeys(keys[-size:], "Abbrechen")))
        self.run("add", memory := self._new(), self._keyed("Abbrechen", size), "--to", "de")
        return "translate", "-i", file, "-o", output, "-m", memory, *self.translator

    def evaluate(self, size: int) -> Command:
        return "evaluate", self._pairs(self.tests, size), *self._translating()

    def search(self, size: int) -> Command:
        return "search", "-i", self._texts(self.questions, size), *self._searching()

    def search_by_memory(self, size: int) -> Command:
        file = self._texts(self.questions, self.asked)
        return "search", "-i", file, "-m", self._of_passages(size), "--method", "bm25"

    def ask(self, size: int) -> Command:
        return "ask", "-i", self._texts(self.questions, size), *self._searching(), *self.reader

    def perplexity(self, size: int) -> Command:
        """Score one long text."""
        text = "\n\n".join(distinct(self.passages[::-1], size))
        (file := self._new("text.txt")).write_text(text, "utf-8")
        memory = self._kept(self._of_passages, self.held // 10, *self.completer)
        return "perplexity", file, "-m", memory, *self.completer

    def ngram_build(self, size: int) -> Command:
        return "ngram", "build", self._texts(self.passages, size), "-o", self._new("model.arpa")

    def _new(self, name: str = "folder") -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder), name)

    def _records(self, records: Iterator[dict[str, str]]) -> Path:
        with (file := self._new("input.jsonl")).open("w") as lines:
            lines.writelines(json.dumps(each) + "\n" for each in records)
        return file

    def _pairs(self, pairs: Sequence[tuple[str, str]], size: int) -> Path:
        sides = (distinct(side, size) for side in zip(*pairs, strict=True))
        return self._records({"source": s, "target": t} for s, t in zip(*sides, strict=True))

    def _keyed(self, target: str, size: int) -> Path:
        pair = {"source": "Cancel", "target": target}
        return self._records(pair | {"context": f"key{number}"} for number in range(size))

    def _texts(self, texts: Sequence[str], size: int) -> Path:
        return self._records({"text": each} for each in distinct(texts, size))

    def _of_pairs(self, size: int) -> Path:
        self.run(*(command := self.add_pairs(size)))
        return Path(str(command[1]))

    def _of_passages(self, size: int) -> Path:
        self.run("add", memory := self._new(), self._texts(self.passages, size))
        return memory

    def _kept(self, make: Callable[[int], Path], size: int, *flags: object) -> Path:
        if (key := (make, *flags)) not in self._indexed:
            self._indexed[key] = make(size)
            self.run("index", self._indexed[key], *flags)
        return self._indexed[key]

    def _translating(self) -> Command:
        return "-m", self._kept(self._of_pairs, self.held, *self.translator), *self.translator

    def _searching(self) -> Command:
        return "-m", self._kept(self._of_passages, self.held // 4, *self.retriever), *self.retriever


USUAL = {
    "add_pairs": (20_000, "pairs"),
    "add_contexts": (10_000, "keys"),
    "add_documents": (600, "files"),
    "add_documents_again": (600, "files"),
    "export": (20_000, "pairs"),
    "remove_ids": (20_000, "pairs"),
    "remove_folder": (600, "files"),
    "index_pairs": (300, "pairs"),
    "index_passages": (60, "passages"),
    "translate": (60, "sentences"),
    "translate_by_memory": (20_000, "pairs"),
    "fill": (50, "units"),
    "fill_contexts": (2000, "keys"),
    "evaluate": (30, "sentences"),
    "search": (400, "queries"),
    "search_by_memory": (2000, "passages"),
    "ask": (4, "questions"),
    "perplexity": (6, "passages"),
    "ngram_build": (500, "passages"),
}


def growth(size: int, costs: Sequence[float], noise: float) -> float:
    """The factor by which a cost grows with ten times the job, less the cost of starting up."""
    idle, usual, large = costs
    linear = (FACTOR * size - LEAST) / (size - LEAST)
    return FACTOR * max(large - idle, 0) / max(usual - idle, noise) / linear


def real_jobs(data: Path, folder: Path) -> Jobs:
    def sides(*splits: str) -> list[tuple[str, str]]:
        return [(p.source, p.target) for each in splits for p in corpora.pairs(data, CORPUS, each)]

    passages = [each.text for each in read_passages(data / "squad/passages.jsonl.gz")]
    questions = [each.text for each in read_questions(data / "squad/dev.jsonl.gz")]
    causal = "--model", "distilbert/distilgpt2"
    held = sides("train"), sides("test", "dev"), passages, questions
    return Jobs(folder, usage, *held, held=1000, asked=10, completer=causal)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=USUAL, default=USUAL, metavar="JOB")
    parser.add_argument("--scale", type=float, default=1, help="of the usual sizes")
    arguments = parser.parse_args()
    print("| Job | Usual size | CPU seconds: idle, usual, ×10 | Growth | Peak MB | Growth |")
    print("| --- " * 6 + "|")
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        jobs = real_jobs(arguments.data, Path(folder))
        for name in arguments.jobs:
            usual, unit = USUAL[name]
            usual = max(LEAST + 1, round(arguments.scale * usual))
            # The first run may convert a model.
            sizes = LEAST, LEAST, usual, FACTOR * usual
            _, *runs = (usage(*getattr(jobs, name)(size)) for size in sizes)
            seconds, peaks = [each.cpu_seconds for each in runs], [each.megabytes for each in runs]
            grown = growth(usual, seconds, NOISE_SECONDS), growth(usual, peaks, peaks[0] * HIDDEN)
            print(
                f"| {name} | {usual:,} {unit} | {', '.join(f'{x:.1f}' for x in seconds)} "
                f"| {grown[0]:.1f} | {', '.join(f'{x:.0f}' for x in peaks)} | {grown[1]:.1f} |",
                flush=True,
            )
            faults += [name] * (max(grown) > TOLERATED)
    if faults:
        raise SystemExit(f"These grow faster than their job: {', '.join(faults)}.")


if __name__ == "__main__":
    main()
