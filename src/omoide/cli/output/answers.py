"""Printing an answer in its passage. Brackets mark it too, for terminals without colour."""

import re

from rich.console import Console
from rich.text import Text

from omoide.cli.output.display import VISIBLE
from omoide.core.entries import Entry
from omoide.core.results import Answer

AROUND = 300  # characters of the passage, on either side


def show_answer(answer: Answer, with_question: bool) -> None:
    score = (f"  (score {int(100 * answer.score) / 100:.2f})", "dim")
    if with_question:
        _line((answer.question, "bold"))
    if answer.text is None:
        _line(("The documents do not say.", "bold"), score)
        if answer.hits:
            _line(("  The closest passage: ", "dim"), *_place(answer.hits[0].entry))
    else:
        _line((answer.text, "bold green"), score)
    if passage := answer.passage:
        before, after = passage.text[: answer.start], passage.text[answer.end :]
        before = f"…{before[-AROUND:].split(' ', 1)[-1]}" if len(before) > AROUND else before
        after = f"{after[:AROUND].rsplit(' ', 1)[0]}…" if len(after) > AROUND else after
        _line(("  ", ""), *_place(passage))
        _line(("  ", ""), (before, ""), (f"[{answer.text}]", "green"), (after, ""))
    elif answer.text is not None and answer.hits:
        _line(("  No passage holds these words.", "dim"))
    if with_question:
        _line()


def _place(entry: Entry) -> list[tuple[str, str]]:
    label = f"#{entry.id}, {entry.name}" if entry.name else f"#{entry.id}"
    title = f"  {entry.context}" if entry.context else ""
    return [(str(entry.origin), "cyan"), (title, "bold"), (f"  ({label})", "dim")]


def _line(*parts: tuple[str, str]) -> None:
    """A passage's own line breaks, as in a table, stay."""
    shown = (
        ("\n  ".join(line.translate(VISIBLE) for line in re.split(r"[\r\n]+", text)), style)
        for text, style in parts
    )
    Console(soft_wrap=True, highlight=False).print(Text.assemble(*shown))
