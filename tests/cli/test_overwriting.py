"""No output takes the place of a run's own input, and no option silently replaces another."""

import os

import pytest
from typer.testing import CliRunner

import omoide
from omoide.cli.main import app
from omoide.core.errors import InputError


@pytest.fixture
def refusal(tmp_path, memory_of, monkeypatch):
    """The error of a command, which must leave every file as it was."""
    monkeypatch.chdir(tmp_path)
    memory_of({"Save": "Sichern"}, "m")
    (tmp_path / "a.txt").write_text("Save\n")
    (tmp_path / "a.jsonl").write_text('{"source": "Save", "target": "Sichern"}\n')
    (tmp_path / "terms.txt").write_text("en\tde\nSave\tSichern\n")
    os.link(tmp_path / "terms.txt", tmp_path / "hard.txt")
    (tmp_path / "soft.txt").symlink_to("m/entries.sqlite")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def run(command):
        before = contents()
        error = CliRunner().invoke(app, command.split()).exception
        assert isinstance(error, InputError) and contents() == before
        return str(error)

    return run


@pytest.mark.parametrize(
    "command",
    [
        "translate -i a.txt -m m -o m/entries.sqlite",
        "translate -i a.txt --to de -o m/entries.sqlite",
        "translate Save -m m -o soft.txt",
        "translate -i a.txt -m m --glossary terms.txt -o terms.txt",
        "translate Save -m m --glossary terms.txt -o hard.txt",
        "translate -i a.txt -m terms.txt -o hard.txt",
        "translate -i a.jsonl -m m -o a.jsonl",
        "translate -i a.txt -m m -o omoide.lock",
        "translate -i a.txt -m m -o b.txt --trace b.txt",
        "export a.jsonl -o a.jsonl",
        "export m -o soft.txt",
        "complete Save --trace m/entries.sqlite",
        "ngram build a.txt -o ./a.txt",
    ],
)
def test_an_input_is_never_overwritten(refusal, command):
    assert refusal(command).endswith("write to another file.")


@pytest.mark.parametrize("given", ["Save", "-i a.jsonl"])
def test_bare_results_do_not_replace_a_filled_file(refusal, tmp_path, given):
    omoide.fill("a.txt", "b.txt", "m")
    (tmp_path / "b.txt").write_text("Speichern\n")
    assert "may hold a person's edits" in refusal(f"translate {given} -m m -o b.txt")


@pytest.mark.parametrize(
    "command",
    [
        "translate -i a.txt --input a.jsonl -m m",
        "translate Save -m m --to de --to=fr",
        "add m a.jsonl --from en --from fr",
        "ngram build a.txt -o a.arpa -o b.arpa",
    ],
)
def test_a_repeated_option_is_refused(refusal, command):
    assert "is given 2 times" in refusal(command)
