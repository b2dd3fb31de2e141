"""Cutting a text into lines, then into sentences, and then cutting off what only adorns those."""

from functools import partial

from omoide.tasks.translate.plans.part import Part, Splitter
from omoide.tasks.translate.plans.plan import Composite, Plan
from omoide.text.segmentation.sentences import split_lines, split_off_edges, split_sentences


def splitters(language: str) -> list[Splitter]:
    return [split_lines, partial(split_sentences, language=language), split_off_edges]


def split(part: Part) -> Plan | None:
    for level, splitter in enumerate(part.splitters):
        if len(texts := splitter(part.text)) > 1:
            finer = part.splitters[level + 1 :]
            plans = [part.planner.plan_text(t, part.context, finer, is_part=True) for t in texts]
            is_one_sentence = splitter is split_off_edges
            return Composite(plans, sources=() if is_one_sentence else texts)
    return None
