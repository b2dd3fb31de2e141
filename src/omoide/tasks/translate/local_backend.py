"""The backend that decodes with a local model, into which a method mixes the memory."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from omoide.core.entries import Sides
from omoide.core.errors import InputError
from omoide.core.seams import Augmenter, Mixer, Network, Query
from omoide.decoding.decode import DecodingLoop, decode, output_limit
from omoide.decoding.hypothesis import Hypothesis
from omoide.decoding.settings import Settings
from omoide.methods.resources import (
    InputMethod,
    NetworkMethod,
    Resources,
    TokenMethod,
    WritingMethod,
)
from omoide.methods.translation.backend import Effort, Generated, MaskedSegment
from omoide.methods.translation.prompt import example_turns
from omoide.methods.validation import mixer_of
from omoide.models.model import ChatModel, Model
from omoide.search.alignment.attention import token_links
from omoide.search.alignment.projection import Aligner
from omoide.text.checks.faults import Attempt
from omoide.text.checks.masking import Masked
from omoide.text.traced import Traced

LOWEST_SCORE = -1e9  # JSON has no infinity.


@dataclass(frozen=True)
class LocalBackend:
    """A model with the parts that its method adds, each of which retrieves its own entries."""

    model: Model
    settings: Settings
    mixer: Mixer | None = None
    augmenter: Augmenter | None = None
    network: Network | None = None
    writer: DecodingLoop | None = None
    writes_text = True

    @classmethod
    def of(
        cls, resources: Resources, method: object, settings: Settings, examples: int | None
    ) -> "LocalBackend":
        """`method` is a method's options. Without a memory, only its own decoder is used."""
        if settings.beam > 1 and isinstance(method, WritingMethod):
            logging.getLogger(__name__).warning("This method has no beam, and writes one output.")
        turns = example_turns(resources, examples, settings.raw)
        used = method if resources.has_memory else None
        return cls(
            resources.model,
            settings,
            mixer_of(used, resources) if isinstance(used, TokenMethod) else None,
            used.augmenter(resources) if isinstance(used, InputMethod) else turns,
            used.network(resources) if isinstance(used, NetworkMethod) else None,
            method.writer(resources) if isinstance(method, WritingMethod) else None,
        )

    @property
    def uses_memory(self) -> bool:
        return bool(self.mixer or self.augmenter)

    @property
    def languages(self) -> Sides:
        return self.model.languages

    @property
    def aligner(self) -> Aligner | None:
        """A causal model has no cross-attention, and a method's own decoder may not use it."""
        return None if self.model.info.causal or self.writer else partial(token_links, self.model)

    def can_write(self, text: str) -> bool:
        return self.model.tokenizer.writes(text)

    def fits(self, masked: str, most_tokens: int) -> bool:
        length = len(self.model.tokenizer.source(masked)[0])
        return length <= min(most_tokens, self.model.longest_source // 2)

    def index(self) -> int:
        return self.mixer.prepare() if self.mixer else 0

    def scores(self, source: str, prefixes: Sequence[str]) -> list[float]:
        """By the model alone, without the memory."""
        model = self.model
        tokens = model.tokenizer.source(source)[0][: model.longest_source]
        targets = [
            model.known([*model.info.target_prefix, *model.tokenizer.target(each)])[
                : model.longest_output
            ]
            for each in prefixes
        ]
        with model.running():
            log_probs = model.force([tokens] * len(targets), targets).log_probs
            return [
                float(rows[range(len(target)), target].sum())
                for rows, target in zip(log_probs, targets, strict=True)
            ]

    def generate(self, segments: Sequence[MaskedSegment], effort: Effort) -> list[list[Generated]]:
        beam = max(self.settings.beam, effort.least_beam, effort.count)
        backend = replace(self, settings=replace(self.settings, beam=beam))
        if not effort.uses_memory:
            backend = replace(backend, mixer=None, augmenter=None, network=None)
        return backend._decode(segments, effort.count)

    def _decode(self, segments: Sequence[MaskedSegment], count: int) -> list[list[Generated]]:
        tokenizer = self.model.tokenizer
        respelt = str if self.settings.raw else tokenizer.missing_letters.avoided_in
        sources = [tokenizer.source(respelt(each.masked.text)) for each in segments]
        queries = [
            Query(each.text, tokens, each.constraints.cost if each.constraints else None)
            for each, (tokens, _) in zip(segments, sources, strict=True)
        ]
        longest = max((len(query.tokens) for query in queries), default=0)
        if longest > self.model.longest_source:
            raise InputError(
                f"An input has {longest} tokens, and {self.model.name} reads at most "
                f"{self.model.longest_source}; shorten it, or leave out ‹raw› so that it is split."
            )
        if self.augmenter:
            room = self.model.source_room
            queries = [self.augmenter.augment(each, room(self._limit(each))) for each in queries]
        found = decode(self.model, queries, self.mixer, self.settings, self.network, self.writer)
        return [
            [
                Generated(
                    self._detokenise(query, segment.masked, unknown, each),
                    _score(query, each),
                    details=each.details,
                )
                for each in [best, *best.alternatives][:count]
            ]
            for segment, query, (_, unknown), best in zip(
                segments, queries, sources, found, strict=True
            )
        ]

    def _limit(self, query: Query) -> int:
        return output_limit(self.model, len(query.tokens), self.settings)

    def _detokenise(
        self, query: Query, masked: Masked, unknown: list[str], found: Hypothesis
    ) -> Attempt:
        entries = filter(None, dict.fromkeys([*found.entries, *query.examples]))
        spellings = " ".join(entry.target or entry.text for entry in entries)
        pieces, guessed = self.model.tokenizer.spell(found.tokens, unknown, spellings, masked.text)
        output = Traced.join(map(Traced.of, pieces, found.entries))
        # A chat model stops at a line break, but that token may have further text after the break.
        if isinstance(self.model, ChatModel) and not self.settings.raw:
            output = output.sub(r"(?s)[\r\n].*", "")
        if not self.settings.raw:  # A sentence is one line, however its entries were wrapped.
            output = output.sub(r" ?[\t\r\n]\s*", " ")
        if not (self.mixer or self.writer):  # Then nothing tells which tokens the examples gave.
            output = output.credited(query.examples)
        if self.settings.raw:
            output = output.strip().by_words()
        lengths, ran_out = (len(query.tokens), len(pieces)), len(pieces) >= self._limit(query)
        return Attempt(masked, output, unknown, guessed, *lengths, ran_out, query.examples)


def _score(query: Query, found: Hypothesis) -> float:
    """The score without the rewards for meeting constraints, which its tokens' scores include."""
    rewards = query.cost("", False) if query.cost else 0.0
    return max(LOWEST_SCORE, found.score - rewards / len(found.tokens))
