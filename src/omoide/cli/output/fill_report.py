"""What `translate` prints after filling a file."""

import re
from itertools import count
from pathlib import Path

from omoide.cli.output.display import VISIBLE, counted, print_table, to_json, warn
from omoide.core.confidence import shown
from omoide.tasks.fill.report import FillReport
from omoide.text.syntax.placeholders import find_placeholders

EXCERPT = 100  # characters of a unit's text


def print_report(
    report: FillReport, output: Path | None, as_json: bool, explain: bool, stacked: bool
) -> None:
    if as_json:
        for unit in report.units:
            print(to_json(unit.to_json()))
        return
    if explain and report.output:
        from omoide.cli.output.explanation import explain as print_explanation

        for translation in (each for unit in report.units for each in unit.translations):
            print_explanation(translation, stacked=stacked)
    for unit in report.warned:
        outcome = {"skipped": " It is left untranslated.", "kept": " The translation is kept."}
        message = f"{report.input}, {unit.place}: {' '.join(unit.warnings)}"
        warn(f"{message}{outcome.get(unit.action, '')}")
    if report.count("kept") == len(report.units):
        print(f"{output or report.input} has nothing to fill.")
    elif report.output:
        _print_summary(report)
    else:
        _print_bands(report)
    if report.awaiting_review:
        awaits = counted(report.awaiting_review, "earlier unit awaits", "earlier units await")
        print(f"{awaits} review.")


def _print_summary(report: FillReport) -> None:
    approved, review = report.count("approved"), report.count("review")
    skipped, withheld = report.count("skipped"), len(report.withheld)
    share = "" if withheld == skipped else f", {withheld:,} of them"
    cause = f"{share} for low confidence" if withheld else ""
    print(
        f"Filled {counted(approved + review, 'unit')} in {report.output}: "
        f"{counted(approved, 'exact match', 'exact matches')}, {review:,} to review."
        + (f" Left {skipped:,} untranslated{cause}." if skipped else "")
    )
    _print_least_confident(report)


def _print_least_confident(report: FillReport) -> None:
    if units := report.least_confident():
        print("Read these first, which have the lowest confidence:")
    for unit in units:
        print(f"  {shown(unit.confidence or 0)}  {_excerpt(unit.place)}")
        source, text = _in_one_notation(unit.weakest.source, unit.weakest.text)
        print(f"        {_excerpt(source)}\n      → {_excerpt(text)}")


def _in_one_notation(source: str, text: str) -> tuple[str, str]:
    """Number each end tag whose start tag the catalog shows as a number, as in `{1}terms</a>`."""
    found = find_placeholders(source)
    opened = {each.name for each in found if each.role == "open"}
    lone = [each.text for each in found if each.role == "close" and each.name not in opened]
    taken = re.findall(r"\{\d+\}", source)
    fresh = (mark for number in count(1) if (mark := f"{{{number}}}") not in taken)
    for tag, mark in zip(lone if taken else (), fresh, strict=False):
        source, text = source.replace(tag, mark, 1), text.replace(tag, mark, 1)
    return source, text


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    return (line if len(line) <= EXCERPT else line[: EXCERPT - 1] + "…").translate(VISIBLE)


def _print_bands(report: FillReport) -> None:
    bands, planned = report.bands, report.count("planned")
    print(f"Would fill {counted(planned, 'unit')} of {report.input}.")
    print_table(
        [
            ("match", "units", "words"),
            *((f"{each.band}%", f"{each.units:,}", f"{each.words:,}") for each in bands),
            ("total", f"{planned:,}", f"{sum(each.words for each in bands):,}"),
        ],
        numbers=True,
    )
