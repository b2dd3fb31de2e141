import re
from pathlib import Path

import pytest
from releases import surface
from releases.command_surface import commands

import omoide

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    return surface.current(tmp_path_factory.mktemp("surface"))


def shown(facts):
    return "".join(f"\n  {heading}: {line}" for heading, line in sorted(facts))


def test_nothing_that_was_offered_is_removed_or_changed(current):
    gone = surface.listed() - current
    assert not gone, f"Programs may rely on these:{shown(gone)}"


def test_all_that_is_offered_is_listed(current):
    new = current - surface.listed()
    assert not new, f"Make these private, or run `{surface.REWRITE}`:{shown(new)}"


def test_the_pages_import_only_public_names():
    pages = "".join(p.read_text("utf-8") for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    named = set(re.findall(r"\bomoide\.(\w+)", pages)) - {
        "__all__",
        "__version__",
        "json",
        "lock",
        "toml",
    }
    assert "Translator" in named
    assert named <= set(omoide.__all__)


def test_every_value_of_a_command_has_a_name_in_its_help():
    values = [(name, p) for name, its in commands() for p in its.params]
    bare = [(n, p.name) for n, p in values if not (p.metavar or getattr(p, "is_flag", False))]
    assert bare == []
