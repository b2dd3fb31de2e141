"""Masking, checks, retries and selection work in front of any backend."""

from omoide import Translator
from omoide.methods.translation.backend import Generated
from omoide.text.checks.faults import Attempt
from omoide.text.traced import Traced


class Scripted:
    """Gives its answers in turn, and keeps what it was asked."""

    writes_text = uses_memory = True
    languages = "en", "de"

    def __init__(self, *answers):
        self.answers, self.asked = iter(answers), []

    def generate(self, segments, effort):
        self.asked += [(each, effort) for each in segments]
        return [[Generated(Attempt(s.masked, Traced.of(next(self.answers))))] for s in segments]

    def can_write(self, text):
        return True

    def fits(self, masked, most_tokens):
        return True

    def index(self):
        return 0


def translated(backend, memory_of):
    memory = memory_of({"Open {folder}": "{folder} öffnen"})
    return Translator(memory, method=backend, fast=True).translate("Open {file} now")


def test_a_backend_gets_masked_text_and_its_entries(memory_of):
    result = translated(backend := Scripted("Öffne %1 jetzt"), memory_of)
    ((segment, _),) = backend.asked
    assert (segment.masked.text, segment.constraints) == ("Open %1 now", None)
    assert [hit.entry.target for hit in segment.hits()] == ["{folder} öffnen"]
    assert (result.text, result.warnings) == ("Öffne {file} jetzt", ())


def test_retries_end_at_the_first_sound_candidate(memory_of):
    backend = Scripted("Öffne jetzt", "Öffne nun", "Öffne gleich", "Öffne %1 jetzt")
    assert translated(backend, memory_of).text == "Öffne {file} jetzt"
    assert [effort.uses_memory for _, effort in backend.asked] == [True, True, True, False]
    assert [bool(each.constraints) for each, _ in backend.asked] == [False, True, True, True]


def test_one_of_equally_faulty_candidates_is_kept_with_a_warning(memory_of):
    result = translated(Scripted("Öffne jetzt", *["Öffne nun"] * 3), memory_of)
    assert "{file}" in result.text and "{file}" in result.warnings[0]
