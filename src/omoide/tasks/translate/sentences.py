"""Translating sentences with the model: set aside, decode, check, and retry what failed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from omoide.core.errors import InputError
from omoide.core.seams import Augmenter, Mixer, Network, Query
from omoide.decoding.decode import Writer, decode, output_limit
from omoide.decoding.hypothesis import Hypothesis
from omoide.decoding.settings import Settings
from omoide.models.model import Model
from omoide.tasks.translate.nbest import combined
from omoide.text.checks.constraints import Demands
from omoide.text.checks.faults import Attempt, Checked, check, with_terms_checked
from omoide.text.checks.glossary import Glossary
from omoide.text.checks.masking import Masked, has_words, mask
from omoide.text.checks.negation import Polarity
from omoide.text.checks.placeholder_order import restore
from omoide.text.checks.retry_masking import Guard, guarded
from omoide.text.segmentation.sentences import edges, halve, split_at_stops
from omoide.text.traced import Traced

LONGEST_SENTENCE = 128  # tokens; small models drop parts of longer ones
LONGEST_PART = 64  # of a sentence that has to be cut
RETRY_BEAM = 4
LOWEST_SCORE = -1e9  # JSON has no infinity.

Judge = Callable[[Attempt], Checked]


@dataclass(frozen=True)
class SentenceTranslator:
    model: Model
    mixer: Mixer | None
    settings: Settings
    glossary: Glossary | None = None
    augmenter: Augmenter | None = None
    network: Network | None = None
    writer: Writer | None = None
    count: int = 1  # of the translations wanted for a sentence; all but the best are its rivals
    may_end_sentences: bool = False  # with a stop that their source lacks

    def listing(self, count: int) -> "SentenceTranslator":
        beam = max(self.settings.beam, count)
        return replace(self, count=count, settings=replace(self.settings, beam=beam))

    @property
    def _remembers(self) -> bool:
        return bool(self.mixer or self.augmenter)

    def translate(self, sentences: Sequence[str]) -> list[Checked]:
        if self.settings.raw:
            masks = {each: Masked(each) for each in sentences}
            done = self._attempt(masks, lambda each: Checked(each.output.strip().by_words()))
            return [done[each] for each in sentences]
        return self._by_parts([self._short_enough(each) for each in sentences])

    def _by_parts(self, sentences: Sequence[list[str]]) -> list[Checked]:
        """Translate the parts of all sentences together, and rejoin them with their whitespace."""
        texts = list(dict.fromkeys(part.strip() for parts in sentences for part in parts))
        done = dict(zip(texts, self._with_retries(texts) if texts else [], strict=True))

        def spaced(part: str) -> list[Checked]:
            before, text, after = edges(part)
            return [Checked(Traced.of(before)), done[text], Checked(Traced.of(after))]

        return [
            combined([each for part in parts for each in spaced(part)], Checked.join, self.count)
            for parts in sentences
        ]

    def _short_enough(self, text: str, longest: int = LONGEST_SENTENCE) -> list[str]:
        tokenizer = self.model.tokenizer
        length = len(tokenizer.source(mask(text, tokenizer.writes).text)[0])
        if len(text) < 2 or length <= min(longest, self.model.longest_source // 2):
            return [text]
        return [part for half in halve(text) for part in self._short_enough(half, LONGEST_PART)]

    def _with_retries(self, texts: Sequence[str]) -> list[Checked]:
        """Where a check fails, try stricter ways in turn, and keep whichever loses least."""
        results = self._checked(dict.fromkeys(texts, ()), Guard.NONE)

        def keep_better(places: Sequence[int], others: Sequence[Checked]) -> None:
            for place, other in zip(places, others, strict=True):
                # The same words around arguments in another order have another meaning.
                if not (
                    results[place].has("order") and other.output.text == results[place].output.text
                ):
                    results[place] = min(results[place], other, key=_losses)

        def retry(translator: SentenceTranslator, guard: Guard) -> None:
            # An entry would insist on its own order of arguments, and have them swap their roles.
            failed = [
                place
                for place, result in enumerate(results)
                if _losses(result) and not (translator._remembers and result.has("order"))
            ]
            lost = {texts[p]: [f.lost for f in results[p].faults if f.lost] for p in failed}
            keep_better(failed, translator._checked(lost, guard))

        beam = max(self.settings.beam, RETRY_BEAM)
        careful = replace(self, settings=replace(self.settings, beam=beam))
        retry(careful, Guard.DEMANDS)
        parts = {p: its for p, r in enumerate(results) if (its := _smaller_parts(texts[p], r))}
        keep_better([*parts], self._by_parts([*parts.values()]))
        retry(careful, Guard.STAND_INS)
        if self._remembers:  # It may be the memory that led astray.
            retry(replace(careful, mixer=None, augmenter=None, network=None), Guard.STAND_INS)
        return results

    def _checked(self, lost: Mapping[str, Sequence[str]], guard: Guard) -> list[Checked]:
        """Translate texts, each with what its last attempt lost."""
        glossary, writes = self.glossary, self.model.tokenizer.writes
        polarity = Polarity.of(self.model.languages)
        masks = {text: guarded(text, writes, guard, lost[text], glossary) for text in lost}
        results = {t: Checked(restore(m, Traced.of(m.text))[0]) for t, m in masks.items()}
        masks = {text: masked for text, masked in masks.items() if has_words(masked.text)}
        demands = None
        if guard is not Guard.NONE:
            terms = {text: glossary.terms_in(text) if glossary else [] for text in masks}
            demands = [
                Demands(masked, [term for term in terms[text] if term.is_in(masked.text)], polarity)
                for text, masked in masks.items()
            ]
        judge = partial(check, polarity=polarity, may_end=self.may_end_sentences)
        results |= self._attempt(masks, judge, demands)
        return [with_terms_checked(glossary, text, results[text]) for text in lost]

    def _attempt(
        self, masks: Mapping[str, Masked], judge: Judge, demands: Sequence[Demands] | None = None
    ) -> dict[str, Checked]:
        sources = [self.model.tokenizer.source(masked.text) for masked in masks.values()]
        queries = [
            Query(text, tokens, demands[place].cost if demands else None)
            for place, (text, (tokens, _)) in enumerate(zip(masks, sources, strict=True))
        ]
        longest = max((len(query.tokens) for query in queries), default=0)
        if longest > self.model.longest_source:
            raise InputError(
                f"An input has {longest} tokens, and {self.model.name} reads at most "
                f"{self.model.longest_source}; shorten it, or leave out --raw so that it is split."
            )
        if self.augmenter:
            room = self.model.source_room
            queries = [self.augmenter.augment(each, room(self._limit(each))) for each in queries]
        hypotheses = decode(
            self.model, queries, self.mixer, self.settings, self.network, self.writer
        )
        results = {}
        for query, (_, unknown), found in zip(queries, sources, hypotheses, strict=True):
            best, *rivals = (
                replace(
                    judge(self._read(query, masks[query.text], unknown, each)),
                    score=_score(query, each),
                    rounds=each.rounds,
                )
                for each in [found, *found.rivals][: self.count]
            )
            results[query.text] = replace(best, rivals=tuple(rivals))
        return results

    def _limit(self, query: Query) -> int:
        return output_limit(self.model, len(query.tokens), self.settings)

    def _read(self, query: Query, masked: Masked, unknown: list[str], found: Hypothesis) -> Attempt:
        lenders = filter(None, dict.fromkeys([*found.entries, *query.examples]))
        lent = " ".join(entry.target or entry.text for entry in lenders)
        pieces, guessed = self.model.tokenizer.spell(found.tokens, unknown, lent)
        output = Traced.join(map(Traced.of, pieces, found.entries))
        if self.model.turns and not self.settings.raw:  # The break's token may hold more.
            output = output.sub(r"(?s)[\r\n].*", "")
        if not self.settings.raw:  # A sentence is one line, however its entries were wrapped.
            output = output.sub(r" ?[\t\r\n]\s*", " ")
        if not (self.mixer or self.writer):  # Then nothing tells which tokens the examples gave.
            output = output.credited(query.examples)
        lengths, ran_out = (len(query.tokens), len(pieces)), len(pieces) >= self._limit(query)
        return Attempt(masked, unknown, output, guessed, *lengths, ran_out, query.examples)


def _score(query: Query, found: Hypothesis) -> float:
    """Without the rewards for meeting demands, which are a part of its tokens' scores."""
    rewards = query.cost("", False) if query.cost else 0.0
    return max(LOWEST_SCORE, found.score - rewards / len(found.tokens))


def _smaller_parts(text: str, result: Checked) -> list[str]:
    if not _losses(result):
        return []
    if len(parts := split_at_stops(text)) > 1:
        return parts
    shortest = 12 if result.has("dropped", "loop") else 30  # words
    return halve(text) if len(text.split()) >= shortest else []


def _losses(result: Checked) -> int:
    """Lost text weighs more than a misplaced word. No retry is surer of a guess or a copy."""
    weights = {"guess": 0, "copy": 0, "dropped": 3, "loop": 3, "number": 2}
    return sum(weights.get(fault.kind, 1) for fault in result.faults)
