"""Splitting a text into its exact matches and the sentences that the backend must translate."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import accumulate, pairwise

from rapidfuzz.distance import Indel

from omoide.core.entries import Entry, Hit, Sides
from omoide.core.results import DoubtfulWord, Request, Segment
from omoide.memory.memory import Memory
from omoide.search.lexical.fuzzy import FuzzyRetriever
from omoide.text.checks.doubts import locate
from omoide.text.checks.faults import Checked
from omoide.text.segmentation import sentences
from omoide.text.syntax import icu_branches as choices
from omoide.text.syntax.accelerators import Accelerator, find_accelerator, insertion
from omoide.text.syntax.base import Placeholder
from omoide.text.syntax.definitions.icu import read_choice
from omoide.text.syntax.placeholders import find_placeholders, replaced
from omoide.text.syntax.plurals import count_placeholder
from omoide.text.syntax.respelling import respelt
from omoide.text.syntax.validity import mismatches
from omoide.text.traced import Traced

RESPELLING_SCORE = 0.6  # Below it, no entry differs from a text in its placeholders alone.


@dataclass(frozen=True)
class Composite:
    """A text whose translation is made by combining those of its parts."""

    parts: Sequence["Plan"]
    combine: Callable[[list[Checked]], Checked] = Checked.join
    # The parts' sources, if the output is their translations in order, but for line breaks.
    sources: Sequence[str] = ()


# A finished translation, a sentence for the backend, or a combination of plans.
Plan = Checked | str | Composite
Splitter = Callable[[str], list[str]]


def sentences_of(plan: Plan) -> Iterator[str]:
    if isinstance(plan, str):
        yield plan
    elif isinstance(plan, Composite):
        for part in plan.parts:
            yield from sentences_of(part)


def carry_out(plan: Plan, done: Mapping[str, Checked]) -> Checked:
    """Put a plan's translation together from those of its sentences."""
    if isinstance(plan, Composite):
        return plan.combine([carry_out(part, done) for part in plan.parts])
    return done[plan] if isinstance(plan, str) else plan


def segments_of(text: str, plan: Plan, done: Mapping[str, Checked], output: str) -> list[Segment]:
    """A text's lines and sentences, each with its part of the plan's `output`."""
    sources, parts = _parts(text, plan)
    if len(parts) < 2:
        return [Segment(text, output)]
    cuts = _cuts(output, [carry_out(part, done).output.text for part in parts])
    return [Segment(source, output[a:b]) for source, (a, b) in zip(sources, cuts, strict=True)]


def doubts_of(
    text: str, plan: Plan, done: Mapping[str, Checked], output: str
) -> Iterator[DoubtfulWord]:
    """The doubtful words of the text and of the plan's `output`, each within its own segment."""
    sources, parts = _parts(text, plan)
    results = [carry_out(part, done) for part in parts]
    for result, cut in zip(results, _cuts(text, sources), strict=False):
        yield from locate(result.doubts, "source", text, *cut)
    outputs = [result.output.text for result in results]
    for result, cut in zip(results, _cuts(output, outputs), strict=False):
        yield from locate(result.doubts, "target", output, *cut)


def _parts(text: str, plan: Plan) -> tuple[list[str], list[Plan]]:
    """The sources and plans of a text's segments."""
    sources, parts = list[str](), list[Plan]()
    for source, part in _leaves(text, plan):
        if source.strip():
            sources.append(source)
            parts.append(part)
        elif sources:
            sources[-1] += source
    return sources, parts


def _cuts(text: str, parts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where each part lies in a text that is the parts in order, but for whitespace."""
    # Rewrapping moves only spaces, so the other characters tell where each part starts.
    starts = [match.start() for match in re.finditer(r"\S", text)] + [len(text)]
    counts = accumulate(len("".join(part.split())) for part in parts[:-1])
    return pairwise([0, *(starts[min(count, len(starts) - 1)] for count in counts), len(text)])


def _leaves(text: str, plan: Plan) -> Iterator[tuple[str, Plan]]:
    if isinstance(plan, Composite) and plan.sources:
        for source, part in zip(plan.sources, plan.parts, strict=True):
            yield from _leaves(source, part)
    else:
        yield text, plan


def exact_match(memories: Sequence[Memory], text: str, context: str | None) -> Entry | None:
    """The exact match of the first memory that has one, preferring those that fit the context."""
    found = [entry for memory in memories if (entry := memory.lookup(text, context))]
    return min(
        found, key=lambda e: bool(context) and e.context not in (None, context), default=None
    )


@dataclass(frozen=True)
class Planner:
    """Decides, for each part of a text, whether an entry or the backend translates it."""

    memories: Sequence[Memory]
    retriever: FuzzyRetriever
    languages: Sides
    is_word: Callable[[str], bool]  # tells "_File", a label with an access key, from an identifier
    splits: bool  # False for a backend that only looks entries up, and takes each text whole

    def plan(self, request: Request) -> Plan:
        language = self.languages[0] or "en"
        splitters: list[Splitter] = [
            sentences.split_lines,
            partial(sentences.split_sentences, language=language),
            sentences.split_off_edges,
        ]
        plan = self._plan(request.text, request.context, splitters * self.splits)
        shown = request.count is not None and count_placeholder(request.text)
        if not (shown and self.splits):
            return plan
        # A model can choose the plural form for "5 files", but not for "%d files".
        number = str(request.count)
        concrete = self.plan(Request(replaced(request.text, [shown], [number])))
        return Composite([concrete, plan], partial(_with_count, request.text, shown, number))

    def _plan(
        self, text: str, context: str | None, splitters: Sequence[Splitter], is_part: bool = False
    ) -> Plan:
        """Take the longest matches: of the whole text, else its lines, else its sentences."""
        before, core, after = sentences.edges(text)
        if not core:
            return _fixed(text)
        entry = exact_match(self.memories, text, context)
        # The space between the parts of a text is the input's, whatever an entry has there.
        if entry and entry.source == text and not is_part:
            return _fixed(entry.target, entry)
        inner = (
            _fixed(entry.target.strip(), entry) if entry else self._new(core, context, splitters)
        )
        return Composite([_fixed(before), inner, _fixed(after)], sources=[before, core, after])

    def _new(self, text: str, context: str | None, splitters: Sequence[Splitter]) -> Plan:
        if accelerator := find_accelerator(text, self.is_word if self.splits else None):
            label = self._plan(accelerator.removed(text), context, splitters)
            return Composite([label], partial(_with_accelerator, accelerator))
        if self.splits and (lines := sentences.wrapped_lines(text)):
            line = " ".join(map(str.strip, lines))
            unwrapped = self._plan(line, context, splitters)
            return Composite([unwrapped], lambda done: _wrapped(lines, *done), [line])
        if known := self._respelt(text, context):
            return known
        for level, split in enumerate(splitters):
            if len(parts := split(text)) > 1:
                finer = splitters[level + 1 :]
                plans = [self._plan(part, context, finer, is_part=True) for part in parts]
                is_one_sentence = split is sentences.split_off_edges
                return Composite(plans, sources=() if is_one_sentence else parts)
        found = [each for each in find_placeholders(text) if each.role == "choice"]
        return self._choices(text, found, context) if found and self.splits else text

    def _respelt(self, text: str, context: str | None) -> Checked | None:
        if len(text) > sentences.LONGEST_ENTRY or not self.retriever.has_words_of(text):
            return None
        hits = [hit for hit in self.retriever.retrieve(text) if hit.score >= RESPELLING_SCORE]

        def fitness(hit: Hit) -> tuple[int, bool, float, datetime]:
            likeness = Indel.normalized_similarity(hit.entry.source, text)
            return -hit.rank, hit.entry.context == context, likeness, hit.entry.time

        for hit in sorted(hits, key=fitness, reverse=True):
            if (target := respelt(hit.entry, text)) is not None:
                return _fixed(target, hit.entry)
        return None

    def _choices(self, text: str, found: list[Placeholder], context: str | None) -> Plan:
        """Plan a sentence that has ICU plurals or selects.

        With one, the whole sentence is translated once for each branch. With several, they are
        masked in the sentence and translated separately.
        """
        before, after = text[: found[0].start], text[found[0].end :]
        if len(found) == 1 and "#" not in before + after:
            return self._choice(found[0], context, before, after)
        inner = [self._choice(each, context) for each in found]
        return Composite([text, *inner], partial(_with_choices, found))

    def _choice(
        self, found: Placeholder, context: str | None, before: str = "", after: str = ""
    ) -> Plan:
        choice = read_choice(found.text)
        assert choice is not None
        variants = choices.variants(choice, self.languages[1] or "de", before, after)

        def assemble(done: list[Checked]) -> Checked:
            branches, outputs = [v.branch for v in variants], [each.output for each in done]
            output = choices.assemble(choice, branches, outputs, share=bool(before or after))
            return replace(Checked.join(done), output=output)

        return Composite([self.plan(Request(v.text, context, v.count)) for v in variants], assemble)


def _fixed(text: str, entry: Entry | None = None) -> Checked:
    return Checked(Traced.of(text, entry))


def _with_accelerator(accelerator: Accelerator, done: list[Checked]) -> Checked:
    (label,) = done
    output = label.output
    examples = [entry.target for entry in output.entries()]
    place, text = insertion(output.text, accelerator, examples)
    entry = output.origins[place] if place < len(output.text) else None
    output = Traced.join([output[:place], Traced.of(text, entry), output[place:]])
    return replace(label, output=output)


def _with_count(source: str, shown: Placeholder, number: str, done: list[Checked]) -> Checked:
    concrete, general = done
    places = list(re.finditer(rf"(?<![\w%.,]){number}(?![\w$]|[.,]\d)", concrete.output.text))
    if len(places) != 1 or concrete.faults:
        return general
    output = concrete.output.replace(*places[0].span(), shown.text)
    return general if mismatches(source, output.text) else replace(concrete, output=output)


def _with_choices(found: list[Placeholder], done: list[Checked]) -> Checked:
    output, *inner = (each.output for each in done)
    translated = {each.text: its for each, its in zip(found, inner, strict=True)}
    for each in reversed(find_placeholders(output.text)):
        if each.text in translated:
            output = Traced.join([output[: each.start], translated[each.text], output[each.end :]])
    return replace(Checked.join(done), output=output)


def _wrapped(lines: list[str], result: Checked) -> Checked:
    return replace(result, output=sentences.rewrap(result.output, lines))
