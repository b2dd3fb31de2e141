"""The search methods side by side on SQuAD's `dev` questions, over all its passages.

A question has a rare name if a capitalised word, other than its first, stands in one to three
passages. Indexing starts from nothing; `enriched` and `hybrid` include what they build on.
"""

import re
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

import omoide
from benchmarks.data import corpora, squad
from benchmarks.search.retrieval import latency
from omoide.cli.output.display import print_table, progress
from omoide.search.lexical.documents import document
from omoide.text.answers import holds_answer

RARE = range(1, 4)  # passages
BUILDS_ON = {"bm25": [], "dense": [], "enriched": ["dense"], "hybrid": ["bm25", "dense"]}


def with_rare_names(questions: list[dict], memory: omoide.Memory) -> np.ndarray:
    counts = Counter(w for entry in memory for w in {*re.findall(r"\w+", document(entry).lower())})
    later_words = (re.findall(r"\w+", each["question"])[1:] for each in questions)
    return np.array(
        [any(w.istitle() and counts[w.lower()] in RARE for w in ws) for ws in later_words]
    )


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--questions", type=int, help="a seeded sample of this many")
    args = parser.parse_args()
    questions = squad.questions(args.data, "all", args.questions)
    texts = [each["question"] for each in questions]
    with tempfile.TemporaryDirectory() as folder:
        memory = omoide.Memory.open(folder, create=True)
        memory.add_file(args.data / "squad/passages.jsonl.gz")
        is_rare = with_rare_names(questions, memory)
        heads = [f"top-{k}{of}" for of in ("", ", rare") for k in (1, 5)]
        title = f"{len(questions):,} questions, {is_rare.sum():,} rare"
        rows, costs = [[title, *heads, "median ms", "95% ms", "index s", "index MB"]], {}
        for method, bases in BUILDS_ON.items():
            searcher = omoide.Searcher(memory, method=method, progress=progress)
            size, start = bytes_in(Path(folder)), time.perf_counter()
            searcher.index()
            costs[method] = np.array([time.perf_counter() - start, bytes_in(Path(folder)) - size])
            seconds, size = sum(costs[each] for each in [method, *bases])
            holding = np.zeros((len(questions), 5), bool)
            for row, result in enumerate(searcher.search_many(texts, 5)):
                for rank, hit in enumerate(result.hits):
                    holding[row, rank] = holds_answer(
                        document(hit.entry), questions[row]["answers"]
                    )
            shares = [
                part[:, :k].any(1).mean() for part in (holding, holding[is_rare]) for k in (1, 5)
            ]
            cells = [f"{100 * each:.1f}" for each in shares] + latency(searcher, texts[:300])
            rows.append([method, *cells, f"{seconds:.1f}", f"{size / 1e6:.1f}"])
    print_table(rows, numbers=True)


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


if __name__ == "__main__":
    main()
