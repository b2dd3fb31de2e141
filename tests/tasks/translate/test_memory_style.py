"""A translator follows its memories' style, whatever the backend."""

from pathlib import Path

import pytest

from omoide import Translator
from omoide.core.errors import InputError
from omoide.core.results import Request
from omoide.methods.translation.backend import Generated
from omoide.tasks.translate import memory_style
from omoide.text.checks.faults import Attempt
from omoide.text.traced import Traced

DU = {"Your name": "Dein Name", "Your file": "Deine Datei"}
TEXT, FORMAL, INFORMAL = "You can go.", "Sie können gehen.", "Du kannst gehen."


class Formal:
    """Always gives the same, formal answer."""

    writes_text = uses_memory = True
    languages = "en", "de"

    def generate(self, segments, effort):
        return [[Generated(Attempt(each.masked, Traced.of(FORMAL)))] for each in segments]

    def can_write(self, text):
        return True

    def fits(self, masked, most_tokens):
        return True

    def index(self):
        return 0


def test_the_form_follows_the_memory_as_it_changes(memory_of):
    memory = memory_of({"Name": "Der Name"})
    translator = Translator(memory, method=Formal())
    assert translator.translate(TEXT).text == FORMAL
    added = [memory.add(*pair).id for pair in DU.items()]
    assert translator.translate(TEXT).text == INFORMAL
    memory.remove(*added)
    assert translator.translate(TEXT).text == FORMAL


def test_formality_overrides_the_memory_but_not_an_exact_match(memory_of):
    translator = Translator(memory_of(DU), method=Formal(), formality="formal")
    assert [t.text for t in translator.translate_many([TEXT, "Your name"])] == [FORMAL, "Dein Name"]
    assert translator.answer([Request(TEXT)], formality="informal")[0].text == INFORMAL


def test_a_formality_that_can_do_nothing_says_so(memory_of, caplog):
    Translator(memory_of(DU), method="fuzzy", formality="formal")
    assert "has no effect" in caplog.text
    with pytest.raises(InputError, match="formal or informal"):
        Translator(memory_of(DU), formality="polite")


def test_a_large_memory_is_sampled_from_end_to_end(memory_of, monkeypatch):
    monkeypatch.setattr(memory_style, "RUNS", 4)
    monkeypatch.setattr(memory_style, "RUN_LENGTH", 2)
    memory = memory_of({f"a {n}": f"b {n}" for n in range(50)})
    ids = sorted(entry.id for entry in memory_style._sample(memory))
    assert ids == [15, 16, 31, 32, 47, 48, 49, 50]


def test_the_real_model_follows_the_example_memory():
    translator = Translator(Path(__file__).parents[3] / "examples/espresso.tmx")
    words = translator.translate("Make sure that you have saved your work.").text.split()
    assert "du" in words and not {"Sie", "Ihre"} & {*words}
