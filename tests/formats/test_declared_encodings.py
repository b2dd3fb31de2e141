import polib
import pytest

from omoide.core.entries import Languages
from omoide.core.errors import InputError
from omoide.formats.pairs import read_pairs


def compiled(charset):
    catalogue = polib.MOFile()
    catalogue.metadata = {"Content-Type": f"text/plain; charset={charset}"}
    catalogue.append(polib.MOEntry(msgid="Door", msgstr="Tür"))
    return catalogue.to_binary()


FILES = {
    "a.mo": compiled,
    "a.po": 'msgid ""\nmsgstr "Content-Type: charset={}"\nmsgid "Door"\nmsgstr "Tür"'.format,
    "a.tmx": (
        '<?xml version="1.0" encoding="{}"?><tmx><tu><tuv lang="en"><seg>Door</seg></tuv>'
        '<tuv lang="de"><seg>Tür</seg></tuv></tu></tmx>'
    ).format,
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("label", ["idna", "punycode", "unicode_escape", "UTF-7", "hex"])
def test_a_codec_that_is_no_character_set_is_refused(name, label, write):
    with pytest.raises(InputError, match=f"unknown encoding '{label}'"):
        list(read_pairs(write(name, FILES[name](label)), None))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("label", ["UTF-16", "utf16", "utf_32_le"])
def test_a_declaration_that_reads_as_ascii_is_not_in_utf_16(name, label, write):
    (pair,) = read_pairs(write(name, FILES[name](label)), Languages("en", "de"))
    assert pair.target == "Tür"
