"""A translator outlives its memory, whose place another takes."""

import shutil

import pytest

import omoide
from omoide.core.errors import InputError


@pytest.mark.parametrize("call", ["translate", "match", "matches"])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "en,fr\nSave,Enregistrer\n", "en→fr, not en→de"),
        ("a.txt", "Save", "holds passages"),
    ],
)
def test_a_folder_of_another_pair_or_kind_is_refused(call, name, content, cause, memory_of):
    path = memory_of({"Save": "Sichern"}).path
    translator = omoide.Translator(path, method="fuzzy")
    assert translator.translate("Save").text == "Sichern"
    shutil.rmtree(path)
    (file := path.with_name(name)).write_text(content)
    omoide.Memory.open(path, create=True).add_file(file)
    with pytest.raises(InputError, match=cause):
        getattr(translator, call)("Save")
    shutil.rmtree(path)
    memory_of({"Save": "Speichern"})
    assert translator.translate("Save").text == "Speichern"


def test_a_file_of_another_pair_is_refused(tmp_path):
    (file := tmp_path / "a.csv").write_text("en,de\nSave,Sichern\n")
    translator = omoide.Translator(file, method="fuzzy")
    file.write_text("en,fr\nSave,Enregistrer\n")
    with pytest.raises(InputError, match="fr"):
        translator.translate("Save")
