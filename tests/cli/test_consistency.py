"""The same thing looks the same in every command."""

import re
from contextlib import contextmanager

import pytest
import tiny_encoders
from releases.in_process import command, records

from omoide import OmoideError
from omoide.core.option_names import as_flag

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

    monkeypatch.setattr("omoide.cli.output.display.progress", progress)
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


@pytest.mark.parametrize("words", ["translate", "complete", "complete --nbest 2 --beam 2"])
def test_a_line_s_id_comes_back(words, jsonl, checkpoint, memory_of):
    file = jsonl([{"id": 7, "text": "door"}, {"text": "door"}, {"_id": "b", "text": "door"}])
    if words == "translate":
        flags = "-m", memory_of({"door": "Tür"}).path
    else:
        flags = "--model", checkpoint("gpt2"), "--max-length", 1, "--engine", "torch"
    assert [each.get("id") for each in records(*words.split(), "-i", file, *flags)] == [
        7,
        None,
        "b",
    ]


def test_evaluate_takes_a_translation_method_s_options_after_its_name(memory_of, jsonl, checkpoint):
    pairs = {text: f"{text} bitte" for text in TEXTS}
    test = jsonl([(f"{source} now", target) for source, target in pairs.items()])
    flags = "-m", memory_of(pairs).path, "--model", checkpoint("t5"), "--engine", "torch"
    systems = "knn-mt k=1,weight=1, knn-mt weight=0"
    scores = records("evaluate", test, *flags, "--method", systems, "--tau", 5)
    assert [each["system"] for each in scores] == ["knn-mt k=1 weight=1", "knn-mt weight=0"]
    assert scores[0]["chrf"] > scores[1]["chrf"]


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (["knn-mt", "k=4"], "in quotes"),
        (["knn-mt -k 4"], "'-k' of knn-mt is not NAME=VALUE"),
        (["plain k=4"], "plain takes no options"),
    ],
)
def test_a_slip_in_a_system_s_options_is_named(method, cause, memory_of):
    with pytest.raises(OmoideError, match=cause):
        command("evaluate", "-m", memory_of({"door": "Tür"}).path, "--method", *method)


def test_a_correction_s_warning_names_its_input(jsonl, checkpoint, capsys):
    file = jsonl([{"text": ""}, {"text": "Go 12"}])
    command("correct", "-i", file, "--model", checkpoint("t5"), "--engine", "torch")
    assert "warning: input 2: " in capsys.readouterr().err


@pytest.mark.parametrize("words", ["inspect lamp", "train fine-tune -o out", "tune dev.jsonl"])
def test_a_missing_memory_is_one_sentence(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OmoideError) as raised:
        command(*words.split())
    assert re.fullmatch(r"There is no.*; pass --memory\.", raised.value.message.spelt(as_flag))


def test_a_file_given_as_the_text_to_translate_is_pointed_out(file, memory_of, caplog):
    command("translate", file, "-m", memory_of({"door": "Tür"}).path, "--method", "fuzzy")
    assert "pass -i before it" in caplog.text
