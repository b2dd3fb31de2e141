"""The same thing looks the same in every command."""

from contextlib import contextmanager

import pytest
import tiny_encoders
from releases.in_process import command

from omoide import OmoideError

TEXTS = "Open the door", "Close the window", "Save the draft"


@pytest.fixture
def file(jsonl):
    return jsonl([{"text": each} for each in TEXTS])


@pytest.mark.parametrize("name", ["ask", "complete", "correct"])
def test_a_file_of_inputs_shows_its_progress(name, file, checkpoint, tmp_path, monkeypatch):
    bars = {}

    @contextmanager
    def progress(description, total):
        yield bars.setdefault(description, [total]).append

    monkeypatch.setattr(f"omoide.cli.{name}.progress", progress)
    if name == "ask":
        reader = tiny_encoders.build("bert", tmp_path / "reader", spans=True)
        flags = "--model", reader, "-m", file, "--search", "bm25", "--no-rerank"
    elif name == "complete":
        flags = "--model", checkpoint("gpt2"), "--max-length", 1
    else:
        flags = "--model", checkpoint("t5"), "-m", tmp_path / "known"
        for text in TEXTS:
            command("add", flags[-1], "--source", text, "--target", text, "--to", "en")
    command(name, "-i", file, "--engine", "torch", *flags)
    assert [3, 1, 1, 1] in bars.values()


def test_a_correction_s_warning_names_its_input(jsonl, checkpoint, capsys):
    file = jsonl([{"text": ""}, {"text": "Go 12"}])
    command("correct", "-i", file, "--model", checkpoint("t5"), "--engine", "torch")
    assert "warning: input 2: " in capsys.readouterr().err


@pytest.mark.parametrize("words", ["inspect lamp", "train fine-tune -o out", "tune dev.jsonl"])
def test_a_missing_memory_is_one_sentence(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OmoideError, match=r"^There is no.*; pass --memory\.$"):
        command(*words.split())


def test_a_file_given_as_the_text_to_translate_is_pointed_out(file, memory_of, caplog):
    command("translate", file, "-m", memory_of({"door": "Tür"}).path, "--method", "fuzzy")
    assert "pass -i before it" in caplog.text
