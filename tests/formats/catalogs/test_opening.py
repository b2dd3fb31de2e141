import gzip
import json
from pathlib import Path

import pytest

from omoide.core.errors import InputError, LanguageError
from omoide.formats.catalogs.names import named_language
from omoide.formats.io import text_file as document


@pytest.mark.parametrize(
    ("name", "language"),
    [
        ("de.json", "de"),
        ("pt_BR.po", "pt-BR"),
        ("zh-Hant.json.gz", "zh-Hant"),
        ("app_pt_BR.arb", "pt-BR"),
        ("my_app_de.arb", "de"),
        ("messages.fr.xlf", "fr"),
        ("locales/de/app.json", "de"),
        ("de/LC_MESSAGES/app.po", "de"),
        ("values-pt-rBR/strings.xml", "pt-BR"),
        ("values-de-land/strings.xml", "de"),
        ("values-b+sr+Latn/strings.xml", "sr-Latn"),
        *((name, None) for name in ("app.json", "out.po", "ui.json", "how_to.html", "it/a.json")),
        *((f"values{each}/strings.xml", None) for each in ("", "-night", "-v21", "-car")),
    ],
)
def test_the_language_of_a_name(name, language):
    assert named_language(Path(name)) == language


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_plain_text_keeps_its_lines_and_encoding(fill, model, encoding):
    model["Two"] = "Zwei\nZeilen"
    filled = fill("a.txt", " Café \r\n\r\n \nTwo".encode(encoding), "b.txt")
    assert filled == " *Café \r\n\r\n \nZwei Zeilen".encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le", "utf-32-be"])
def test_an_encoding_that_only_the_first_letter_told_gets_its_mark(fill, model, encoding):
    model["Two"] = "二つ"
    filled = fill("a.txt", "Two\n".encode(encoding), "b.txt")
    assert filled.decode(json.detect_encoding(filled)) == "二つ\n"


def test_a_gzipped_file(fill):
    filled = fill("en.json.gz", gzip.compress(b'{"a": "A"}'), "de.json.gz")
    assert gzip.decompress(filled) == b'{"a": "*A"}'


@pytest.mark.parametrize(
    ("name", "output", "to", "error", "cause"),
    [
        ("a.json", "b.po", "de", InputError, r"end its name in \.json"),
        ("a.pot", "b.pot", "de", InputError, r"end its name in \.po\."),
        ("a.toml", "b.toml", "de", InputError, "does not fill"),
        ("a.json", "b.json", None, LanguageError, "pass languages"),
        ("a.json", "fr.json", "de", LanguageError, "but fr according to the name of"),
        ("de.json", "b.json", "de", LanguageError, "is in de according to its name"),
    ],
)
def test_faults_write_nothing(fill, tmp_path, name, output, to, error, cause):
    with pytest.raises(error, match=cause):
        fill(name, '{"a": "A"}', output, to=to)
    assert {path.name for path in tmp_path.iterdir()} == {name, "memory"}


def test_a_file_past_the_limit_is_refused(fill, monkeypatch):
    monkeypatch.setattr(document, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        fill("a.txt", "a" * (2 << 20))
