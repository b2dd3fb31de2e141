"""Translating sentences with the model: set aside, decode, check, and retry what failed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from omoide.core.errors import InputError
from omoide.core.seams import Mixer, Query
from omoide.decoding.decode import decode, output_limit
from omoide.decoding.settings import Settings
from omoide.models.model import Model
from omoide.text.checks import Attempt, Checked, Kind, check
from omoide.text.masking import Masked, has_words, mask
from omoide.text.sentences import edges, halve, split_at_stops
from omoide.text.traced import Traced

LONGEST_SENTENCE = 128  # tokens; small models drop parts of longer ones
LONGEST_PART = 64  # of a sentence that has to be cut

Translate = Callable[[Sequence[str]], list[Checked]]

_LOSSES: tuple[Kind, ...] = ("character", "number", "dropped", "loop")


@dataclass(frozen=True)
class SentenceTranslator:
    model: Model
    mixer: Mixer | None
    settings: Settings

    def translate(self, sentences: Sequence[str]) -> list[Checked]:
        if self.settings.raw:
            attempts = self._attempt(sentences, [Masked(each) for each in sentences], self.mixer)
            return [Checked(attempt.output.strip().by_words()) for attempt in attempts]
        return _by_parts([self._short_enough(each) for each in sentences], self._with_retries)

    def _short_enough(self, text: str, longest: int = LONGEST_SENTENCE) -> list[str]:
        tokenizer = self.model.tokenizer
        length = len(tokenizer.source(mask(text, tokenizer.writes).text)[0])
        if len(text) < 2 or length <= min(longest, self.model.longest_source // 2):
            return [text]
        return [part for half in halve(text) for part in self._short_enough(half, LONGEST_PART)]

    def _with_retries(self, texts: Sequence[str]) -> list[Checked]:
        """Where text was lost, try other ways in turn, and keep whichever loses less."""
        results = self._checked(texts, self.mixer)

        def retry(translate: Translate, parts_of: Callable[[str, Checked], list[str]]) -> None:
            failed = (place for place, result in enumerate(results) if result.has(*_LOSSES))
            parts = {p: its for p in failed if (its := parts_of(texts[p], results[p]))}
            for place, result in zip(parts, _by_parts([*parts.values()], translate), strict=True):
                results[place] = min(results[place], result, key=_losses)

        guarded = partial(self._checked, unwritable_words=True)
        retry(partial(guarded, mixer=self.mixer), lambda text, was: [text] * was.has("character"))
        retry(self._with_retries, _smaller_parts)
        if self.mixer:  # It may be the memory that led astray.
            retry(partial(guarded, mixer=None), lambda text, _: [text])
        return results

    def _checked(
        self, texts: Sequence[str], mixer: Mixer | None, unwritable_words: bool = False
    ) -> list[Checked]:
        masks = {text: mask(text, self.model.tokenizer.writes, unwritable_words) for text in texts}
        masks = {text: masked for text, masked in masks.items() if has_words(masked.text)}
        attempts = self._attempt(list(masks), list(masks.values()), mixer)
        checked = dict(zip(masks, map(check, attempts), strict=True))
        return [checked.get(text) or Checked(Traced.of(text)) for text in texts]

    def _attempt(
        self, texts: Sequence[str], masks: Sequence[Masked], mixer: Mixer | None
    ) -> list[Attempt]:
        tokenizer = self.model.tokenizer
        sources = [tokenizer.source(masked.text) for masked in masks]
        queries = [Query(text, tokens) for text, (tokens, _) in zip(texts, sources, strict=True)]
        longest = max((len(query.tokens) for query in queries), default=0)
        if longest > self.model.longest_source:
            raise InputError(
                f"An input has {longest} tokens, and {self.model.name} reads at most "
                f"{self.model.longest_source}; shorten it, or leave out --raw so that it is split."
            )
        hypotheses = decode(self.model, queries, mixer, self.settings)
        attempts = []
        for masked, (tokens, unknown), result in zip(masks, sources, hypotheses, strict=True):
            pieces, guessed = tokenizer.spell(result.tokens, unknown)
            output = Traced.join(map(Traced.of, pieces, result.entries))
            ran_out = len(result.tokens) >= output_limit(self.model, len(tokens), self.settings)
            attempts.append(
                Attempt(masked, unknown, output, guessed, len(tokens), len(pieces), ran_out)
            )
        return attempts


def _by_parts(sentences: Sequence[list[str]], translate: Translate) -> list[Checked]:
    """Translate the parts of all sentences together, and rejoin them with their whitespace."""
    texts = list(dict.fromkeys(part.strip() for parts in sentences for part in parts))
    done = dict(zip(texts, translate(texts) if texts else [], strict=True))

    def spaced(part: str) -> list[Checked]:
        before, text, after = edges(part)
        return [Checked(Traced.of(before)), done[text], Checked(Traced.of(after))]

    return [Checked.join([each for part in parts for each in spaced(part)]) for parts in sentences]


def _smaller_parts(text: str, failed: Checked) -> list[str]:
    if len(parts := split_at_stops(text)) > 1:
        return parts
    # A number may be missing for a good reason ("ten"), so that alone cuts only long sentences.
    shortest = 12 if failed.has("dropped", "loop") else 30
    return halve(text) if len(text.split()) >= shortest else []


def _losses(result: Checked) -> int:
    return sum(fault.kind in _LOSSES for fault in result.faults)
