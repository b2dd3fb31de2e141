"""The docs name only what exists: pages, headings, commands, flags, methods and scripts."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from omoide.cli.main import app
from omoide.methods.registry import METHODS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\(([\w./-]*)(?:#([\w-]+))?\)", re.sub(r"`.+?`", "", prose(page))
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_commands_have_the_flags_that_are_shown(page):
    text = page.read_text().replace("\\\n", "")
    for line in re.findall(
        r"(?m)^(?:\$ | *|cat \S+ \| )omoide ([a-z]+ .*)",
        "\n".join(re.findall(r"(?ms)^```(?:sh|console).*?^```", text)),
    ):
        words, command = (
            shlex.split(re.split(r" [>|] | && ", line)[0], comments=True),
            typer.main.get_command(app),
        )
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("omoide", words)
    for script in re.findall(r"benchmarks/[\w/]+\.py", text):
        assert (ROOT / script).exists(), script


def test_the_readme_lists_every_page_and_method():
    readme = PAGES[0].read_text()
    assert not [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme]
    assert not [name for name in METHODS if f"`{name}`" not in readme]
