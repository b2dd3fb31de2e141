"""Translating sentences with the model: set aside, decode, check, and retry what failed."""

from collections.abc import Sequence
from dataclasses import dataclass

from omoide.core.errors import InputError
from omoide.core.seams import Mixer, Query
from omoide.decoding.decode import decode, output_limit
from omoide.decoding.settings import Settings
from omoide.models.model import Model
from omoide.text.checks import Attempt, Checked, Kind, check
from omoide.text.placeholders import Masked, has_words, mask
from omoide.text.sentences import edges, halve, split_at_stops
from omoide.text.traced import Traced

LONGEST_SENTENCE = 128  # tokens; small models drop parts of longer ones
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
        results = self._in_parts([self._short_enough(each) for each in sentences], self.mixer)
        # The last resort first leaves the memory out, in case it was the one that led astray.
        for cut, mixer in [(True, self.mixer), (False, None)][: 2 if self.mixer else 1]:
            retries = {
                place: parts
                for place, sentence in enumerate(sentences)
                if results[place].has(*_LOSSES)
                and (parts := self._retry_parts(sentence, results[place], cut))
            }
            retried = self._in_parts(list(retries.values()), mixer, unwritable_words=True)
            for place, result in zip(retries, retried, strict=True):
                if _losses(result) < _losses(results[place]):
                    results[place] = result
        return results

    def _retry_parts(self, sentence: str, failed: Checked, cut: bool) -> list[str]:
        """The parts for another attempt, or none where it would only repeat the first."""
        parts = self._short_enough(sentence)
        if not cut:
            return parts
        smaller = [piece for part in parts for piece in split_at_stops(part)]
        if smaller == parts and failed.has("dropped", "loop") and len(sentence.split()) >= 12:
            smaller = [piece for part in parts for piece in halve(part)]
        return smaller if smaller != parts or failed.has("character") else []

    def _short_enough(self, text: str) -> list[str]:
        longest = min(LONGEST_SENTENCE, self.model.longest_source // 2)
        tokenizer = self.model.tokenizer
        if len(text) < 2 or len(tokenizer.source(mask(text, tokenizer.writes).text)[0]) <= longest:
            return [text]
        return [part for half in halve(text) for part in self._short_enough(half)]

    def _in_parts(
        self, sentences: Sequence[list[str]], mixer: Mixer | None, unwritable_words: bool = False
    ) -> list[Checked]:
        masks = {
            text: mask(text, self.model.tokenizer.writes, unwritable_words)
            for parts in sentences
            for text in map(str.strip, parts)
        }
        masks = {text: masked for text, masked in masks.items() if has_words(masked.text)}
        attempts = self._attempt(list(masks), list(masks.values()), mixer)
        checked = dict(zip(masks, map(check, attempts), strict=True))

        def pieces(part: str) -> list[Checked]:
            before, text, after = (checked.get(e) or Checked(Traced.of(e)) for e in edges(part))
            return [before, text, after]

        return [Checked.join([p for part in parts for p in pieces(part)]) for parts in sentences]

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


def _losses(result: Checked) -> int:
    return sum(fault.kind in _LOSSES for fault in result.faults)
