"""Translating a plural form with a number in place of its count."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from omoide.core.results import Request
from omoide.tasks.translate.plans.plan import Composite, Plan
from omoide.text.checks.faults import Checked
from omoide.text.syntax.base import Placeholder
from omoide.text.syntax.placeholders import replaced
from omoide.text.syntax.plurals import count_placeholder
from omoide.text.syntax.validity import mismatches


def with_count(plan: Callable[[Request], Plan], request: Request, general: Plan) -> Plan:
    """A model can choose the plural form for "5 files", but not for "%d files"."""
    shown = request.count is not None and count_placeholder(request.text)
    if not shown:
        return general
    number = str(request.count)
    concrete = plan(Request(replaced(request.text, [shown], [number])))
    return Composite([concrete, general], partial(_with_placeholder, request.text, shown, number))


def _with_placeholder(source: str, shown: Placeholder, number: str, done: list[Checked]) -> Checked:
    concrete, general = done
    places = list(re.finditer(rf"(?<![\w%.,]){number}(?![\w$]|[.,]\d)", concrete.output.text))
    if len(places) != 1 or concrete.faults:
        return general
    output = concrete.output.replace(*places[0].span(), shown.text)
    return general if mismatches(source, output.text) else replace(concrete, output=output)
