"""Translating wrapped paragraphs as sentences, and wrapping them again."""

import re
from dataclasses import replace
from functools import partial

from omoide.tasks.translate.plans.part import Part
from omoide.tasks.translate.plans.plan import Composite, Plan
from omoide.text.checks.faults import Checked
from omoide.text.segmentation.sentences import split_lines
from omoide.text.segmentation.wrapping import rewrap, unwrap, wrapped_spans

MOST_LINES = 4  # that are joined only to look for an entry


def unwrapped(part: Part) -> Plan | None:
    text, planner = part.text, part.planner
    sources, plans, done = list[str](), list[Plan](), 0

    def add_lines(stretch: str) -> None:
        for line in filter(None, split_lines(stretch)):
            sources.append(line)
            plans.append(planner.plan_text(line, part.context, part.splitters, is_part=True))

    for start, end in _paragraph_spans(part):
        paragraph = text[start:end]
        # An entry for the paragraph has its own breaks, and those for its lines show them apart.
        if part.has_entry(paragraph) or not all(map(part.has_entry, paragraph.splitlines())):
            add_lines(text[done:start])
            sources.append(paragraph)
            plans.append(_paragraph(part, paragraph))
            done = end
    if not done:
        return None
    add_lines(text[done:])
    return Composite(plans, sources=sources)


def _paragraph_spans(part: Part) -> list[tuple[int, int]]:
    """The lines that look wrapped, and those whose joined text is an entry."""
    text = part.text
    spans = wrapped_spans(text, part.planner.languages[0] or "en")
    lines = [line.span() for line in re.finditer(r"\S(?:.*\S)?", text)]
    done = 0
    for first, (start, _) in enumerate(lines):
        for _, end in reversed(lines[first + 1 : first + MOST_LINES]):
            window = text[start:end]
            if start < done or not (_is_paragraph(window) and part.has_entry(unwrap(window))):
                continue
            # An entry for part of a wrapped sentence must not cut it.
            if not any(a < cut < b for a, b in spans for cut in (start, end)):
                spans = [*((a, b) for a, b in spans if not start <= a < end), (start, end)]
                done = end
    return sorted(spans)


def _is_paragraph(lines: str) -> bool:
    """Whether no line is blank, and no break lies within a placeholder."""
    return not re.search(r"\n\s*\n", lines) and "\n" not in unwrap(lines)


def _paragraph(part: Part, paragraph: str) -> Plan:
    if part.has_entry(paragraph):
        return part.plan(paragraph)
    line = unwrap(paragraph)
    return Composite([part.plan_variant(line)], partial(_rewrapped, paragraph), [line])


def _rewrapped(paragraph: str, done: list[Checked]) -> Checked:
    (result,) = done
    return replace(result, output=rewrap(result.output, paragraph))
