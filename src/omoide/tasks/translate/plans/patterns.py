"""Planning a text whose structure a program reads: a date pattern, or a list of plural forms."""

import re
from dataclasses import replace
from functools import partial

from omoide.tasks.translate.plans.part import Part
from omoide.tasks.translate.plans.plan import Composite, Plan, fixed
from omoide.text.checks.faults import Checked, Fault
from omoide.text.syntax.date_patterns import is_date_pattern
from omoide.text.syntax.definitions import java
from omoide.text.syntax.pipe_forms import pipe_forms
from omoide.text.traced import Traced

_DATE = Fault("copy", "This looks like a date pattern, and was copied; check its order.")
_APART = Fault("agreement", "The branches of a choice were translated apart from their sentence.")
_LIMIT = re.compile(r"((?:^[^,]*+,[^,]*+,|\|)\s*+-?[\d.∞]++\s*+[#<≤]|\}\Z)")


def date_pattern(part: Part) -> Plan | None:
    return fixed(part.text).with_faults([_DATE]) if is_date_pattern(part.text) else None


def by_form(part: Part) -> Plan | None:
    """Translate each of the forms in `one car | {n} cars` alone."""
    plans: list[Plan] = []
    for mark, form in pipe_forms(part.text):
        plans += [fixed(mark), _planned(part, form)]
    return Composite(plans) if plans else None


def java_choices(part: Part) -> Plan | None:
    """Translate a sentence with its `{0,choice,…}` masked, and then each branch."""
    choices = list(dict.fromkeys(re.findall(java.CHOICE, part.text)))
    if not choices:
        return None
    inner = [_choice(part, each) if _LIMIT.match(each) else fixed(each) for each in choices]
    return Composite([part.text, *inner], partial(_with_choices, choices))


def _choice(part: Part, choice: str) -> Plan:
    plans: list[Plan] = [
        fixed(piece) if place % 2 else Composite([_planned(part, piece)], _as_branch)
        for place, piece in enumerate(_LIMIT.split(choice))
    ]
    return Composite(plans)


def _planned(part: Part, text: str) -> Plan:
    return part.planner.plan_text(text, part.context, part.splitters, is_part=True)


def _as_branch(done: list[Checked]) -> Checked:
    """A branch is unquoted once or twice, depending on its text. A curly apostrophe is safe."""
    (branch,) = done
    return replace(branch, output=branch.output.sub("'+", "’"))


def _with_choices(choices: list[str], done: list[Checked]) -> Checked:
    output, *inner = (each.output for each in done)
    translated = dict(zip(choices, inner, strict=True))
    for found in reversed(list(re.finditer(java.CHOICE, output.text))):
        if found[0] in translated:
            before, after = output[: found.start()], output[found.end() :]
            output = Traced.join([before, translated[found[0]], after])
    return replace(Checked.join(done), output=output).with_faults([_APART])
