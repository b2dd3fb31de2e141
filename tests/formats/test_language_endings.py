import pytest

from omoide.core.errors import InputError
from omoide.formats.passages import read_documents
from omoide.memory.importing.inputs import import_files


@pytest.mark.parametrize("name", ["corpus.en", "news.de-en.de", "a.txt.pt_BR", "a.zh-Hant"])
def test_text_may_end_in_its_language(name, write):
    assert list(read_documents(write(name, b"# One\n\nTwo"))) == ["# One\n\nTwo"]


@pytest.mark.parametrize("name", ["a.ts", "a.ps", "a.py", "a.tex", "a.md.en", "a.json.de", "a.mo"])
def test_other_endings_are_not_taken_for_text(name, write):
    with pytest.raises(InputError, match="not in a format"):
        read_documents(write(name, b"One"))


def test_a_parallel_corpus_is_not_taken_for_prose(write, tmp_path):
    files = [write("c.en", b"Lamp"), write("c.de", b"Lampe")]
    with pytest.raises(InputError, match="add_parallel"):
        import_files(tmp_path / "m", files, (None, None))
    assert import_files(tmp_path / "m", files[:1], (None, None)).added == 1
