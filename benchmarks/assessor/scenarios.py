"""The sentences that the assessor is trained on, and the memories that they are translated with."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from benchmarks.data import corpora
from benchmarks.harness.runs import memory_of
from benchmarks.meaning import perturbations, twins
from omoide import Translator
from omoide.core.entries import Pair
from omoide.memory.holdout import Remainder
from omoide.memory.memory import Memory
from omoide.search.lexical.fuzzy import FuzzyRetriever
from omoide.text.segmentation.sentences import split_sentences
from omoide.text.syntax.accelerators import pair_without_accelerators

APPLICATIONS = ("gimp", "gnucash", "vlc")  # Their catalogs have many short labels.
SMALL = 1500  # entries of a young project's memory
TINY = 60
FEW_SENTENCES = (
    *[1] * 16,
    *[4] * 6,
    *[1] * 6,
    *[10] * 3,
)  # that share a memory: twins, then others


@dataclass(frozen=True)
class Scenario:
    name: str
    corpus: str
    pairs: Sequence[Pair]  # A pair without a target has no reference translation.
    memory: Memory | None
    references: Sequence[Path] = ()

    def translator(self) -> Translator:
        languages = corpora.languages(self.corpus)
        return Translator(self.memory, languages=languages, references=self.references)


def scenarios(data: Path) -> Iterator[Scenario]:
    for corpus in corpora.catalogs(*corpora.CATALOGS):
        yield from _of_catalog(data, corpus)
    for corpus, count in (("postgres-en-de", 150), ("medical-en-de", 80)):
        dev = _usable(corpora.pairs(data, corpus, "dev"))[-count:]
        yield Scenario("own", corpus, dev, corpora.memory(data, corpus))
    news = _usable(corpora.pairs(data, "ntrex", "dev"))
    yield Scenario("other", "ntrex", news[:70], corpora.memory(data, "postgres-en-de"))
    yield Scenario("none", "ntrex", news[70:140], None)


def _of_catalog(data: Path, corpus: str) -> Iterator[Scenario]:
    memory, train = corpora.memory(data, corpus), corpora.pairs(data, corpus, "train")
    dev, rng = _usable(corpora.pairs(data, corpus, "dev")), random.Random(corpus)
    shuffled = rng.sample(train, len(train))
    yield Scenario("own", corpus, dev[40:220], memory)
    yield Scenario("none", corpus, dev[:20], None)
    yield Scenario("tiny", corpus, dev[20:40], _without(memory, shuffled[TINY:]))

    mined = twins.mine(train, [], 40)
    hidden = [Pair(source, "") for source in twins.held_out(mined, train)]
    clauses = perturbations.cases_of("clause", data, corpus, 1000)[0][-15:]
    changed = _usable([each.pair for each in mined] + [Pair(case.text, "") for case in clauses])
    yield Scenario("changed", corpus, changed, _without(memory, hidden))
    yield from _of_few_entries(corpus, memory, mined, dev[220:])

    if any(name in corpus for name in APPLICATIONS):
        small, unseen = _without(memory, shuffled[SMALL:]), _usable(shuffled[SMALL:])
        yield Scenario("small", corpus, unseen[:200], small)
        references = [
            path
            for path in corpora.references(data, corpus)
            if corpora.HELD_OUT_CATALOG not in path.parent.name
        ]
        scenario = Scenario("referenced", corpus, (), small, references)
        propose = scenario.translator().references.proposals
        proposed = [pair for pair in unseen[260:1500] if propose(pair.source)][:80]
        yield Scenario("referenced", corpus, unseen[200:260] + proposed, small, references)


def _of_few_entries(
    corpus: str, memory: Memory, mined: Sequence[twins.Twin], dev: Sequence[Pair]
) -> Iterator[Scenario]:
    """Memories of a few close entries, as a user's first corrections are, with a poor lexicon."""
    retrieve = FuzzyRetriever([memory]).retrieve
    close = (
        (pair, [Pair(hit.entry.source, hit.entry.target) for hit in hits[:3]])
        for pair in dev
        if (hits := retrieve(pair.source)) and hits[0].score >= 0.5
    )
    cases = chain(((each.pair, [each.entry]) for each in mined), close)
    for number, size in enumerate(FEW_SENTENCES):
        group = [*islice(cases, size)]
        entries = [(each.source, each.target) for _, its in group for each in its]
        if pairs := _usable([pair for pair, _ in group]):
            name = f"assessor-{Path(corpus).name}-{number}"
            few = memory_of(name, corpora.languages(corpus), entries.copy)
            yield Scenario(f"few-{number}", corpus, pairs, few)


def _without(memory: Memory, pairs: Collection[Pair]) -> Memory:
    sources = {pair.source for pair in pairs}
    hidden = [entry.id for entry in memory if entry.source in sources]
    return Remainder(memory, hidden, memory.revision().last_id)


def _usable(pairs: Sequence[Pair]) -> list[Pair]:
    """Single sentences and labels, as they would reach a backend."""
    bare = (pair_without_accelerators(pair.source, pair.target) for pair in pairs)
    distinct = {source.strip(): Pair(source.strip(), target.strip()) for source, target in bare}
    return [
        pair
        for source, pair in distinct.items()
        if "\n" not in source + pair.target
        and "  " not in source
        and any(map(str.islower, source))
        and len(source.split()) <= 35
        and len(split_sentences(source, "en")) == 1
    ]
