"""Printing an inspection: a labelled table of tokens for the query and for each passage."""

from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from omoide.cli.output.display import VISIBLE
from omoide.core.inspection import InspectedPassage, Inspection, Token, Word
from omoide.tasks.inspect import findings

EXCERPT = 160  # characters of a passage

Row = tuple[str, str, str]  # a label, a text and its style


def print_inspection(inspection: Inspection, top: int) -> None:
    console, vector = Console(highlight=False), inspection.vector
    for sentence in findings.findings(inspection):
        console.print(_text(sentence, "bold"), soft_wrap=True)
    console.print()
    console.print(_text(f"Query: {_shortened(inspection.query)}", "bold"))
    _print_rows(
        console,
        ("holds", _tokens(token for token in vector.holds if token.in_text), ""),
        ("adds", _tokens(inspection.adds), "cyan"),
        ("forgot", _losses(vector.forgot[:top]), "red"),
        ("unread", findings.unread(vector) or "", "yellow"),
    )
    for passage in inspection.passages:
        _print_passage(console, passage, top)
    console.print(_text(findings.method(inspection), "dim"))


def _print_passage(console: Console, passage: InspectedPassage, top: int) -> None:
    entry, vector = passage.hit.entry, passage.vector
    title = f"  {_shortened(entry.context)}" if entry.context else ""
    console.print(_text(f"#{entry.id}{title}  ({findings.standing(passage)})", "bold"))
    others = [word.word for word in vector.forgot if not word.asked]
    more = f" and {len(others) - top} more" * (len(others) > top)
    _print_rows(
        console,
        ("from", str(entry.origin), "dim"),
        ("text", _shortened(entry.text), "dim"),
        ("asked, but lost", _losses(passage.missed), "bold red"),
        ("holds", _tokens(vector.holds), ""),
        ("shares", _tokens(passage.shared) or "nothing", "green"),
        ("the query adds", _tokens(passage.expanded), "cyan"),
        ("also forgot" if passage.missed else "forgot", ", ".join(others[:top]) + more, "red"),
        ("unread", findings.unread(vector) or "", "yellow"),
    )


def _print_rows(console: Console, *rows: Row) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(width=17, justify="right", style="dim")
    table.add_column(overflow="fold")
    for label, text, style in rows:
        if text:
            table.add_row(label, _text(text, style))
    console.print(table)
    console.print()


def _tokens(tokens: Iterable[Token]) -> str:
    return ", ".join(token.word for token in tokens)


def _losses(words: Iterable[Word]) -> str:
    return ", ".join(f"{word.word} ({findings.loss(word)})" for word in words)


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= EXCERPT else f"{text[:EXCERPT]}…"


def _text(text: str, style: str) -> Text:
    return Text(text.translate(VISIBLE), style)
