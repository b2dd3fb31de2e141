import subprocess

import pytest

from omoide.core.entries import Languages, Pair
from omoide.core.errors import InputError, LanguageError
from omoide.formats.pairs import declared_languages, read_pairs

CATALOGUE = r"""msgid ""
msgstr "Language: de\nContent-Type: text/plain; charset=%s\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"

msgctxt "shop"
msgid "A size"
msgid_plural "Sizes"
msgstr[0] "Eine Größe"
msgstr[1] "Größen"

#, c-format
msgid "%%<PRIu64> rows"
msgstr "%%<PRIu64> Zeilen"
"""


@pytest.fixture
def compiled(write):
    def compiled(charset="UTF-8", order="little"):
        path = write("de.po", (CATALOGUE % charset).encode(charset))
        output = path.with_suffix(".mo")
        subprocess.run(["msgfmt", f"--endianness={order}", "-o", output, path], check=True)
        return output

    return compiled


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("charset", ["UTF-8", "ISO-8859-1"])
def test_contexts_plurals_and_macros(charset, order, compiled):
    path = compiled(charset, order)
    assert declared_languages(path) == (None, "de")
    assert list(read_pairs(path, Languages("en", "de"))) == [
        Pair("A size", "Eine Größe", "shop"),
        Pair("Sizes", "Größen", "shop"),
        Pair("%<PRIu64> rows", "%<PRIu64> Zeilen"),
    ]


def test_another_language(compiled):
    with pytest.raises(LanguageError, match="Language: de"):
        list(read_pairs(compiled(), Languages("en", "fr")))


def test_a_file_cut_off_anywhere_is_refused(compiled, write):
    data = compiled().read_bytes()
    for length in range(4, len(data) - 1, 7):
        with pytest.raises(InputError, match="cut off"):
            list(read_pairs(write("cut.mo", data[:length]), None))


def test_a_web_page(write):
    with pytest.raises(InputError, match="an HTML page"):
        list(read_pairs(write("a.mo", "<!DOCTYPE html><html></html>"), None))
