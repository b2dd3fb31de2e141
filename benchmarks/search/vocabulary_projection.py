"""The analyses of Ram et al. (2023) on SQuAD `dev`: overlap, query prediction, expansion, amnesia.

The collection is the `dev` passages. A passage's tokens are those that the encoder reads. Amnesia
takes the questions for which one of BM25's top five holds an answer, and the first that does.
"""

import random
from pathlib import Path

import numpy as np

import omoide
from benchmarks.data import corpora, squad
from omoide.cli.output.display import print_table, progress
from omoide.memory.derived.key_log import KeyLog, LogRows
from omoide.methods.retrieval.dense import Dense
from omoide.methods.retrieval.resources import Setup
from omoide.methods.retrieval.vocabulary_projection import projection
from omoide.methods.retrieval.vocabulary_projection.projection import (
    Amnesia,
    Projected,
    amnesia,
    ranks_of,
)
from omoide.models.encoders.arrays import normalised
from omoide.models.encoders.heads import Head, load_head
from omoide.models.encoders.sentences import SentenceEncoder
from omoide.search.datastore.logged_texts import LoggedTexts
from omoide.search.lexical.documents import document, documents
from omoide.text.answers import holds_answer
from omoide.text.segmentation.stop_words import stop_words

KS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
BOUNDS = [1, 5, 20, 100]
GROUPS = ["1", "2–5", "6–20", "21–100", "over 100"]
BATCH = 128  # questions


class RawVectors(LoggedTexts):
    """Passage vectors before normalisation, which a head needs and search does not store."""

    description = "Encoding passages"

    def __init__(self, memory: omoide.Memory, encoder: SentenceEncoder) -> None:
        label = {"model": encoder.name, "precision": encoder.precision}
        super().__init__(KeyLog(memory.derived, f"raw-{encoder.fingerprint}"), label)
        self._memory, self._encoder = memory, encoder

    def texts(self):
        return documents(self._memory)

    def make(self, texts: dict[int, str]) -> list[LogRows]:
        vectors = self._encoder.passages(list(texts.values()), raw=True).astype(np.float16)
        return [LogRows.of(digest, [0], v[None]) for digest, v in zip(texts, vectors, strict=True)]


def project(
    memory: omoide.Memory, questions: list[dict], encoder: SentenceEncoder, head: Head
) -> tuple[list[Projected], list[tuple[Projected, int]]]:
    """Project each question with its own passage, and with the correct one that BM25 finds."""
    logged, owners = RawVectors(memory, encoder).complete(progress)
    raw, rows = logged.states.astype(np.float32), {id: row for row, id in enumerate(owners)}
    keys = normalised(raw) if encoder.recipe.is_cosine else raw
    named, bm25 = {entry.name: entry for entry in memory}, omoide.Searcher(memory, method="bm25")
    content = encoder.vocabulary.content(stop_words("en"))

    def tokens(text: str, prefix: str) -> set[int]:
        return {piece.id for piece in encoder.reading(text, prefix)[0] if content[piece.id]}

    def right(question: dict, hits) -> omoide.Entry | None:
        entries = (hit.entry for hit in hits)
        return next((e for e in entries if holds_answer(document(e), question["answers"])), None)

    own, found = [], []
    questions = sorted(questions, key=lambda each: each["passage_id"])
    with progress("Projecting", len(questions)) as advance:
        for first in range(0, len(questions), BATCH):
            batch = questions[first : first + BATCH]
            texts = [each["question"] for each in batch]
            golds = [named[each["passage_id"]] for each in batch]
            results = zip(batch, bm25.search_many(texts, 5), strict=True)
            rights = [right(question, result.hits) for question, result in results]
            entries = list({*golds, *filter(None, rights)})
            by_passage = map(ranks_of, head.logits(raw[[rows[each.id] for each in entries]]))
            passages = {
                entry: (tokens(document(entry), encoder.recipe.passage_prefix), ranks)
                for entry, ranks in zip(entries, by_passage, strict=True)
            }
            vectors = encoder.queries(texts, raw=True)
            asked = texts, map(ranks_of, head.logits(vectors)), vectors @ keys.T, golds, rights
            for text, by_query, scores, gold, hit in zip(*asked, strict=True):
                words = tokens(text, encoder.recipe.query_prefix)
                own.append(Projected.of(words, passages[gold][0], by_query, passages[gold][1]))
                if hit:
                    pair = Projected.of(words, passages[hit][0], by_query, passages[hit][1])
                    found.append((pair, 1 + int((scores > scores[rows[hit.id]]).sum())))
            advance(len(batch))
    return own, found


def plot(path: Path, title: str, curves: dict, predicted: dict, lost: Amnesia) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6.4), layout="constrained")
    figure.suptitle(title)
    (shared, prediction), (expansion, forgetting) = figure.subplots(2, 2)
    for (name, shares), marker in zip(curves.items(), "os^o", strict=True):
        axes = expansion if name == "expansion" else shared
        axes.plot(KS, 100 * np.array(shares), marker=marker, markersize=4, label=name)
        axes.set(xscale="log", ylim=(0, 100), xlabel="k")
    shared.set(title="Shared tokens in the top k", ylabel="% of tokens")
    shared.legend(frameon=False)
    expansion.set(title="Q adds a token of the passage", ylabel="% of questions")
    bars = prediction.bar(list(predicted), [100 * each for each in predicted.values()])
    prediction.bar_label(bars, fmt="%.1f")
    prediction.margins(y=0.1)
    prediction.set(title="How P ranks the tokens of", ylabel="mean reciprocal rank × 100")
    for name, groups, marker in ("P", lost.by_passage, "s"), ("Q", lost.by_query, "o"):
        low, median, high = np.array([quartiles(each) for each in groups]).T
        places = np.arange(len(GROUPS)) + (0.06 if name == "Q" else -0.06)
        spread, colour = [median - low, high - median], "C1" if name == "P" else "C0"
        forgetting.errorbar(places, median, spread, marker=marker, color=colour, label=name)
    forgetting.set_xticks(range(len(GROUPS)), GROUPS)
    forgetting.set(title="Token amnesia", xlabel="dense rank of BM25's right passage")
    forgetting.set(yscale="log", ylabel="worst shared rank, quartiles", xlim=(-0.5, 4.5))
    forgetting.legend(frameon=False)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "omoide"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def quartiles(ranks: list[int]) -> np.ndarray:
    return np.percentile(ranks, [25, 50, 75]) if ranks else np.full(3, np.nan)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--retriever")
    parser.add_argument("--head")
    parser.add_argument("--engine")
    parser.add_argument("--device")
    parser.add_argument("--questions", type=int, metavar="N", help="a seeded sample")
    parser.add_argument("--passages", type=int, metavar="N", help="a seeded sample, for a trial")
    parser.add_argument("--plots", type=Path, metavar="FOLDER")
    parser.add_argument("--format", choices=["svg", "png"], default="svg")
    args = parser.parse_args()

    memory = squad.memory_of_split(args.data, "dev", args.passages)
    names = {entry.name for entry in memory}
    questions = [
        each for each in squad.records(args.data, "squad/dev") if each["passage_id"] in names
    ]
    random.Random(0).shuffle(questions)
    encoder = Dense().encoder(Setup(args.retriever, args.engine, args.device))
    head = load_head(encoder, args.head, progress)
    own, found = project(memory, questions[: args.questions], encoder, head)
    curves = projection.overlap(own, KS) | {"expansion": projection.expansion(own, KS)}
    predicted, lost = projection.query_prediction(own), amnesia(found, BOUNDS)

    title = f"{Path(encoder.name).name}, {head.kind} head"
    print(f"{title}, {encoder.precision}: {len(own):,} questions, {len(memory):,} passages\n")
    by_k = [["% in the top k", *map(str, KS)]]
    by_k += [[name, *(f"{100 * x:.1f}" for x in shares)] for name, shares in curves.items()]
    by_set = [["tokens of", *predicted]]
    by_set += [["MRR in P × 100", *(f"{100 * each:.1f}" for each in predicted.values())]]
    by_group = [["dense rank", *GROUPS], ["questions", *(f"{len(g):,}" for g in lost.by_query)]]
    for name, groups in ("P", lost.by_passage), ("Q", lost.by_query):
        medians = (f"{np.median(each):,.0f}" if each else "-" for each in groups)
        by_group.append([f"median worst rank in {name}", *medians])
    for table in by_k, by_set, by_group:
        print_table(table, numbers=True)
        print()
    print(f"Amnesia leaves out {len(own) - len(found):,} questions that BM25 misses, ", end="")
    print(f"and {lost.skipped:,} that share no token with their passage.")
    if args.plots:
        args.plots.mkdir(parents=True, exist_ok=True)
        path = args.plots / f"projection-{Path(encoder.name).name}.{args.format}"
        plot(path, title, curves, predicted, lost)


if __name__ == "__main__":
    main()
