"""An inspection's findings as sentences, for the terminal, the HTML page and the API."""

from collections.abc import Sequence

from omoide.core.inspection import InspectedPassage, Inspection, Projection, Word

REMEDY = "`omoide search --method hybrid` or `--method enriched` also counts the words themselves."
_NAMED = 8  # words in one sentence
_LOSSES = {
    "forgotten": "its vector forgot",
    "unread": "the encoder stopped reading before",
    "unknown": "the encoder has no token for",
}


def findings(inspection: Inspection) -> list[str]:
    """Explain why dense search ranked a passage lower than expected, if it did."""
    if not inspection.passages:
        return ["The memory is empty."]
    said = []
    shown = [each for each in inspection.passages if each.reason != "dense"]
    for passage in shown:
        label = f"#{passage.hit.entry.id}"
        label = f"{label}, the best by words," if passage.bm25_rank == 1 else label
        said.append(f"By meaning, {label} ranks {place(passage.dense_rank, inspection.depth)}.")
        said[-1] += f" {_cause(passage, inspection)}"
    if not shown:
        best = next((each for each in inspection.passages if each.bm25_rank == 1), None)
        said.append(
            f"By meaning, #{best.hit.entry.id}, the best by words, ranks {best.dense_rank}."
            if best
            else "No passage has a word of the query, so these are only the nearest by meaning."
        )
    if any(each.bm25_rank and each.bm25_rank < (each.dense_rank or 1e9) for each in shown):
        said.append(REMEDY)
    return said


def _cause(passage: InspectedPassage, inspection: Inspection) -> str:
    if passage.missed:
        return f"It has words of the query, but {_losses(passage.missed)}."
    if not any(word.asked for word in passage.vector.words):
        return "It has no word of the query."
    held = "Its vector holds each word that it shares with the query."
    forgot = inspection.vector.forgot
    return f"{held} As for the query, {_losses(forgot)}." if forgot else held


def _losses(words: Sequence[Word]) -> str:
    clauses = []
    for fate, loss in _LOSSES.items():
        if lost := [f"“{each.word}”" for each in words if each.fate == fate]:
            more = f" and {len(lost) - _NAMED} more" * (len(lost) > _NAMED)
            clauses.append(f"{loss} {', '.join(lost[:_NAMED])}{more}")
    return ", and ".join(clauses)


def place(rank: int | None, depth: int) -> str:
    return f"{rank:,}" if rank else f"outside the best {depth:,}"


def standing(passage: InspectedPassage) -> str:
    ranks = {"dense": passage.dense_rank, "bm25": passage.bm25_rank}
    return ", ".join(f"{m} rank {r:,}" if r else f"not found by {m}" for m, r in ranks.items())


def loss(word: Word) -> str:
    return f"rank {word.rank:,}" if word.fate == "forgotten" else word.fate


def unread(vector: Projection) -> str | None:
    if vector.read == len(vector.text):
        return None
    return f"The encoder read only the first {vector.read:,} of {len(vector.text):,} characters."


def method(inspection: Inspection) -> str:
    head = (
        f"the true head of {inspection.head_model}"
        if inspection.head == "true"
        else "an approximate head, made from its own vector of each token"
    )
    return (
        f"The vectors of {inspection.retriever}, read through {head}. A word is forgotten if none "
        f"of its tokens ranks in the best {inspection.threshold:,} of {inspection.vocabulary:,}."
    )
