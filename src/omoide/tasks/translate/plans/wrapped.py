"""Translating wrapped paragraphs as sentences, and wrapping them again."""

from dataclasses import replace
from functools import partial

from omoide.tasks.translate.plans.part import Part
from omoide.tasks.translate.plans.plan import Composite, Plan
from omoide.text.checks.faults import Checked
from omoide.text.segmentation.sentences import split_lines
from omoide.text.segmentation.wrapping import rewrap, unwrap, wrapped_spans


def unwrapped(part: Part) -> Plan | None:
    text, planner = part.text, part.planner
    sources, plans, done = list[str](), list[Plan](), 0

    def add_lines(stretch: str) -> None:
        for line in filter(None, split_lines(stretch)):
            sources.append(line)
            plans.append(planner.plan_text(line, part.context, part.splitters, is_part=True))

    for start, end in wrapped_spans(text, planner.languages[0] or "en"):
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


def _paragraph(part: Part, paragraph: str) -> Plan:
    if part.has_entry(paragraph):
        return part.plan(paragraph)
    line = unwrap(paragraph)
    return Composite([part.plan(line)], partial(_rewrapped, paragraph), [line])


def _rewrapped(paragraph: str, done: list[Checked]) -> Checked:
    (result,) = done
    return replace(result, output=rewrap(result.output, paragraph))
