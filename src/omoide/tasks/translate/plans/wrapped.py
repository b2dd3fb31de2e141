"""Translating a wrapped paragraph as sentences, and wrapping it again."""

from dataclasses import replace
from functools import partial

from omoide.tasks.translate.plans.part import Part
from omoide.tasks.translate.plans.plan import Composite, Plan
from omoide.text.checks.faults import Checked
from omoide.text.segmentation.sentences import rewrap, wrapped_lines


def unwrapped(part: Part) -> Plan | None:
    if not (lines := wrapped_lines(part.text)):
        return None
    line = " ".join(map(str.strip, lines))
    return Composite([part.plan(line)], partial(_wrapped, lines), [line])


def _wrapped(lines: list[str], done: list[Checked]) -> Checked:
    (result,) = done
    return replace(result, output=rewrap(result.output, lines))
