"""Planning a sentence that has ICU plurals or selects.

With one, the whole sentence is translated once for each branch. With several, they are masked in
the sentence and translated separately.
"""

from dataclasses import replace
from functools import partial

from omoide.core.results import Request
from omoide.tasks.translate.plans.part import Part
from omoide.tasks.translate.plans.plan import Composite, Plan
from omoide.text.checks.faults import Checked
from omoide.text.syntax import icu_branches
from omoide.text.syntax.base import Placeholder
from omoide.text.syntax.definitions.icu import read_choice
from omoide.text.syntax.placeholders import find_placeholders
from omoide.text.traced import Traced


def by_branch(part: Part) -> Plan | None:
    text = part.text
    if not (found := [each for each in find_placeholders(text) if each.role == "choice"]):
        return None
    before, after = text[: found[0].start], text[found[0].end :]
    if len(found) == 1 and "#" not in before + after:
        return _choice(part, found[0], before, after)
    inner = [_choice(part, each) for each in found]
    return Composite([text, *inner], partial(_with_choices, found))


def _choice(part: Part, found: Placeholder, before: str = "", after: str = "") -> Plan:
    choice, planner = read_choice(found.text), part.planner
    assert choice is not None
    variants = icu_branches.variants(choice, planner.languages[1] or "de", before, after)

    def assemble(done: list[Checked]) -> Checked:
        branches, outputs = [v.branch for v in variants], [each.output for each in done]
        output = icu_branches.assemble(choice, branches, outputs, share=bool(before or after))
        return replace(Checked.join(done), output=output)

    requests = (Request(each.text, part.context, each.count, each.sample) for each in variants)
    return Composite([*map(planner.plan, requests)], assemble)


def _with_choices(found: list[Placeholder], done: list[Checked]) -> Checked:
    output, *inner = (each.output for each in done)
    translated = {each.text: its for each, its in zip(found, inner, strict=True)}
    for each in reversed(find_placeholders(output.text)):
        if each.text in translated:
            output = Traced.join([output[: each.start], translated[each.text], output[each.end :]])
    return replace(Checked.join(done), output=output)
