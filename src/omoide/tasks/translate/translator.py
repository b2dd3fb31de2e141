"""Translating text with a stack of memories."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from omoide.core.entries import Hit, Sides
from omoide.core.errors import InputError
from omoide.core.progress import Progress, silent
from omoide.core.results import Candidate, Match, Request, Translation
from omoide.core.workers import Order, batched, current_workers
from omoide.decoding.settings import Settings, Trace, check_nbest
from omoide.memory.memory import Memory, StrPath, keeping_connections
from omoide.memory.stack import Current, Memories, kind_held, listed, open_stack, shared_languages
from omoide.methods.registry import find_method
from omoide.methods.trained import (
    Trained,
    check_use,
    own_method,
    own_options,
    translates_from_passages,
    warn_if_misused,
)
from omoide.methods.translation.fuzzy import Fuzzy
from omoide.models.defaults import check_engine
from omoide.search.lexical.fuzzy import FuzzyRetriever
from omoide.tasks.translate.glossary_file import read_glossary
from omoide.tasks.translate.nbest import combined
from omoide.tasks.translate.plans import (
    Plan,
    Planner,
    carry_out,
    exact_match,
    segments_of,
    sentences_of,
)
from omoide.text.checks.faults import Checked, with_terms_checked
from omoide.text.checks.glossary import Glossary
from omoide.text.limits import require_text
from omoide.text.syntax.validity import mismatches

if TYPE_CHECKING:
    from omoide.methods.resources import Resources, TranslationMethod
    from omoide.models.model import Model
    from omoide.tasks.translate.sentences import SentenceTranslator

CHUNK = 512  # texts sorted by length together
WARMING = "This sentence only warms the model up."
_WORKERS_CHUNK = 128  # so that the workers finish together

Item = TypeVar("Item")


class Translator:
    """Translates with the help of memories, of which the first has priority.

    Languages default to the memories', and the model to the languages'. With a memory, the model
    loads when a sentence first needs it.
    """

    def __init__(
        self,
        memory: Memories = None,
        *,
        languages: Sides | None = None,
        model: StrPath | None = None,
        method: "str | TranslationMethod | Fuzzy | None" = None,
        beam: int = 1,
        engine: str | None = None,
        device: str | None = None,
        key: str | None = None,
        examples: int | None = None,
        raw: bool = False,
        drafts: bool = True,
        max_length: int | None = None,
        glossary: StrPath | None = None,
        trace: Trace | None = None,
        progress: Progress = silent,
    ) -> None:
        self._settings = Settings(beam, drafts, raw, max_length, trace=trace)
        check_engine(engine, device, key)
        if examples is not None and examples < 0:
            raise InputError(f"The number of examples is {examples}; choose 0 or more.")
        self._examples = examples
        method = own_method(model) if method is None else method
        if isinstance(method, str):
            find_method(method, "translate")
        elif not isinstance(method, Fuzzy):
            from omoide.methods.resources import TranslationMethod
            from omoide.methods.validation import require_instance

            require_instance(method)
            if not isinstance(method, TranslationMethod):
                raise InputError(
                    f"{type(method).__name__} is no method for translating; "
                    "pass a method's name, or an object with `mixer(resources)`."
                )
        self._method = Fuzzy() if method == "fuzzy" else method
        given = languages or (None, None)
        if isinstance(given, str) or len(given) != 2:
            raise InputError(f"The languages are {given!r}; pass two, such as ('en', 'de').")
        self.memories, self._passages = open_memories(memory, model, given, progress)
        check_use(model, "translate", method)
        warn_if_misused(model, method, bool(self.memories or self._passages))
        self.languages = shared_languages(self.memories, given)
        # A memory may be replaced by one of other languages, or of passages, while it is in use.
        self._check_memories = Current(
            self.memories, partial(open_stack, self.memories, "pairs", self.languages)
        )
        self.glossary = read_glossary(Path(glossary), self.languages) if glossary else None
        self._terms = os.fspath(glossary) if glossary else None
        self._retriever = FuzzyRetriever(self.memories)
        self._planner = Planner(
            self.memories,
            self._retriever,
            self.languages,
            lambda word: self.resources.model.tokenizer.is_word(word),
            splits=not isinstance(self._method, Fuzzy),
        )
        self._name = None if model is None else os.fspath(model)
        self._engine, self._device, self._key = engine, device, key
        self._progress = progress
        if not self.memories:
            if isinstance(self._method, Fuzzy):
                raise InputError("The fuzzy method needs a memory; pass --memory.")
            _ = self._sentences

    def translate(self, text: str, context: str | None = None) -> Translation:
        """Translate one text, of any length. `context` chooses among exact matches."""
        return self.answer([Request(text, context)])[0]

    def translate_many(
        self, texts: Iterable[str], contexts: Iterable[str | None] | None = None
    ) -> list[Translation]:
        """Translate in batches. The results are those of `translate`, in order."""
        if isinstance(texts, str):
            raise InputError("translate_many takes several texts; use translate for one.")
        texts = list(texts)
        contexts = [None] * len(texts) if contexts is None else list(contexts)
        if len(contexts) != len(texts):
            raise InputError("The texts and contexts differ in number; pass one for each text.")
        return self.answer(list(map(Request, texts, contexts)))

    def nbest(self, text: str, count: int, context: str | None = None) -> list[Candidate]:
        """Up to `count` distinct translations, best first, from a beam at least that wide."""
        return list(self.answer([Request(text, context)], count)[0].nbest)

    def answer(
        self,
        requests: Sequence[Request],
        nbest: int | None = None,
        glossary: Glossary | None = None,
    ) -> list[Translation]:
        """A `glossary` stands in for the translator's own."""
        if nbest is not None:
            check_nbest(nbest)
        parts = (
            self._translate(each, nbest, glossary or self.glossary) for each in chunked(requests)
        )
        with keeping_connections():
            return [translation for part in parts for translation in part]

    def stream(
        self, requests: Iterable[Request], nbest: int | None = None
    ) -> Iterator[Translation]:
        """As `answer`, for more than fit in memory. A cluster's workers may do it."""
        work = partial(Translator.answer, nbest=nbest)
        if workers := current_workers():
            batches = batched(requests, _WORKERS_CHUNK)
            return workers.answer(self._order(), work, batches, Translation, self._progress)
        return chain.from_iterable(work(self, chunk) for chunk in chunked(requests))

    def _order(self) -> "Order[Translator]":
        settings = self._settings
        if settings.trace:
            raise InputError("--trace follows one process; leave out --ray.")
        arguments = {
            "memory": [*self.memories, *self._passages],
            "languages": self.languages,
            "method": self._method,
            **{"engine": self._engine, "device": self._device, "key": self._key},
            **{"beam": settings.beam, "raw": settings.raw, "drafts": settings.drafts},
            **{"examples": self._examples, "max_length": settings.max_length},
        }
        return Order(Translator._warm, arguments, {"model": self._name, "glossary": self._terms})

    @classmethod
    def _warm(cls, **options: Any) -> "Translator":
        translator = cls(**options)
        translator._retriever.prepare()
        if not isinstance(translator._method, Fuzzy):
            translator._sentences.translate([WARMING])
        return translator

    def matches(self, text: str) -> list[Hit]:
        """The entries that bear on a text, closest first."""
        self._check_memories()
        return list(self._retriever.retrieve(text.strip()))

    def match(self, text: str, context: str | None = None) -> Match | None:
        """The closest entry, or None if no entry has a word in common with the text."""
        self._check_memories()
        exact = exact_match(self.memories, text, context)
        hits = [Hit(exact, 1.0)] if exact else self.matches(text)
        if not hits or hits[0].score == 0:
            return None
        entry = hits[0].entry
        return Match(entry.id, entry.source, entry.target, round(hits[0].score, 4), entry.memory)

    def index(self) -> int:
        """Make ahead of time all that translating needs. Returns how many entries were new."""
        self._retriever.prepare()
        if isinstance(self._method, Fuzzy):
            return 0
        return self._sentences.mixer.prepare() if self._sentences.mixer else 0

    @cached_property
    def resources(self) -> "Resources":
        from omoide.methods.resources import NetworkMethod, Resources, WritingMethod

        trained, engine = Trained.of(self._name), self._engine
        if (
            trained
            and trained.needs_torch
            and isinstance(self._options, NetworkMethod | WritingMethod)
        ):
            engine = engine or "torch"
        model = self._load(self.languages, self._name, engine, self._device, self._key)
        raw = self._settings.raw
        return Resources(model, self.memories, self._retriever, raw, self._progress, self._passages)

    @staticmethod
    def _load(
        languages: Sides, name: str | None, engine: str | None, device: str | None, key: str | None
    ) -> "Model":
        from omoide.models.loading import load_model

        return load_model(name, languages, engine, device, key, shared=True)

    @cached_property
    def _options(self) -> object:
        method = self._method
        return own_options(method, "translate", self._name) if isinstance(method, str) else method

    @cached_property
    def _sentences(self) -> "SentenceTranslator":
        from omoide.methods.resources import InputMethod, NetworkMethod, TokenMethod, WritingMethod
        from omoide.methods.translation.prompt import example_turns
        from omoide.methods.validation import mixer_of
        from omoide.tasks.translate.sentences import SentenceTranslator

        resources, settings, options = self.resources, self._settings, self._options
        method = options if self.memories or self._passages else None
        if settings.beam > 1 and isinstance(options, WritingMethod):
            logging.getLogger(__name__).warning("This method has no beam, and writes one output.")
        turns = example_turns(resources, self._examples, settings.raw)
        return SentenceTranslator(
            resources.model,
            mixer_of(method, resources) if isinstance(method, TokenMethod) else None,
            settings,
            self.glossary,
            method.augmenter(resources) if isinstance(method, InputMethod) else turns,
            method.network(resources) if isinstance(method, NetworkMethod) else None,
            options.writer(resources) if isinstance(options, WritingMethod) else None,
        )

    def _translate(
        self, requests: Sequence[Request], nbest: int | None, glossary: Glossary | None
    ) -> list[Translation]:
        for request in requests:
            require_text(request.text)
        self._check_memories()
        plans = [self._plan(request) for request in requests]
        sentences = list(dict.fromkeys(each for plan in plans for each in sentences_of(plan)))
        if isinstance(self._method, Fuzzy):
            outputs = [self._method.offer(s, self._retriever.retrieve(s)) for s in sentences]
        elif sentences:
            translator = replace(self._sentences.listing(nbest or 1), glossary=glossary)
            outputs = translator.translate(sentences)
        else:
            outputs = []
        done = dict(zip(sentences, outputs, strict=True))
        results = []
        for request, plan in zip(requests, plans, strict=True):
            whole = _carried_out(plan, done, nbest or 1)
            result = self._result(request, whole, glossary, listed=nbest is not None)
            segments = segments_of(request.text, plan, done, result.text)
            results.append(replace(result, segments=tuple(segments)))
        return results

    def _plan(self, request: Request) -> Plan:
        if self._settings.raw and request.text.strip():
            return request.text
        return self._planner.plan(request)

    def _result(
        self, request: Request, whole: Checked, glossary: Glossary | None, listed: bool
    ) -> Translation:
        text, output = request.text, whole.output
        candidates = [self._candidate(text, each, glossary) for each in (whole, *whole.rivals)]
        best, match = candidates[0], self.match(text, request.context)
        nbest = tuple(candidates) if listed else ()
        return Translation(
            text, best.text, best.spans, match, best.warnings, output.entries(), nbest, whole.rounds
        )

    def _candidate(self, text: str, whole: Checked, glossary: Glossary | None) -> Candidate:
        output = whole.output
        warnings = [fault.message for fault in whole.faults]
        if not self._settings.raw:  # What the memory holds may be wrong too.
            warnings = [f.message for f in with_terms_checked(glossary, text, whole).faults]
            warnings += [each for each in mismatches(text, output.text) if each not in warnings]
        return Candidate(output.text, whole.score, output.spans(), tuple(warnings))


def open_memories(
    memory: Memories, model: StrPath | None, languages: Sides, progress: Progress = silent
) -> tuple[list[Memory], list[Memory]]:
    """Those of pairs, and those of passages, which only one method can translate from."""
    given = listed(memory)
    takes_passages = translates_from_passages(model)
    passages = [each for each in given if takes_passages and kind_held(each) == "passages"]
    return (
        open_stack([each for each in given if each not in passages], "pairs", languages, progress),
        open_stack(passages, "passages", progress=progress),
    )


def _carried_out(plan: Plan, done: Mapping[str, Checked], count: int) -> Checked:
    sentences = list(dict.fromkeys(sentences_of(plan)))
    return combined(
        [done[each] for each in sentences],
        lambda chosen: carry_out(plan, dict(zip(sentences, chosen, strict=True))),
        count,
    )


def chunked(items: Iterable[Item]) -> Iterator[list[Item]]:
    return batched(items, CHUNK)
