import pickle

import polib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omoide.core.entries import Languages
from omoide.core.errors import InputError
from omoide.formats.catalogs.catalog import Fill
from omoide.formats.catalogs.opening import open_catalog
from omoide.formats.html.catalog import HtmlPage
from omoide.formats.io.encoding import decode
from omoide.formats.io.lines import read_document
from omoide.formats.io.overrides import STANDARD_INPUT, current_overrides, override, use_overrides
from omoide.formats.io.text_file import TextEdit, TextFile
from omoide.formats.pairs import read_pairs
from omoide.formats.passages import read_documents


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


RUSSIAN = "Where is the office?\tгде находится офис?\n"
FRENCH = "Le café est fermé en été.\nOpen the door.\n"


def decoded(*chunks, path=STANDARD_INPUT):
    return "".join(decode(iter(chunks), path))


def read(path):
    return "".join(read_document(path))


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)), st.integers(1, 9))
@settings(derandomize=True)
def test_utf_8_is_never_misread_wherever_its_chunks_end(text, size):
    data = f"text{text}".encode()
    assert decoded(*(data[at : at + size] for at in range(0, len(data), size))) == f"text{text}"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (RUSSIAN, "cp1251"),
        (FRENCH, "cp1252"),
        ("City,Città", "cp1252"),
        ("en,de\nDelete file,Datei löschen\nSize,Größe\n", "mac-roman"),
        ("Delete file,Usuń plik\nClose window,Zamknąć okno\n", "cp1250"),
        ("Save,保存する\n", "cp932"),
    ],
)
@pytest.mark.parametrize("lead", [0, 20_000])
def test_a_legacy_encoding_is_detected_and_told_once(text, encoding, lead, write, caplog):
    text = "a line of plain text\n" * lead + text
    path = write("a.txt", text.encode(encoding))
    assert read(path) == read(path) == text
    assert caplog.text.count("encoding=") == 1


@pytest.mark.parametrize("data", [b"Fu\xdf\nT\xc3\xbcr\n", b"T\xc3\xbcr \xc3\xa4\nFu\xdf\n"])
def test_a_stray_byte_does_not_garble_a_utf_8_file(data):
    with pytest.raises(InputError, match=r"not valid UTF-8 at line \d.*encoding="):
        decoded(data)


@pytest.mark.parametrize("line", [b"one\n", "Tür\n".encode(), RUSSIAN.encode("cp1251")])
def test_a_line_does_not_wait_for_the_next(line):
    chunks = iter([line, b"unread"])
    assert next(decode(chunks, STANDARD_INPUT)).endswith("\n")
    assert list(chunks) == [b"unread"]


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_became_utf_8_and_kept_its_declaration(name, write):
    (pair,) = read_pairs(write(name, FILES[name]("ISO-8859-1")), Languages("en", "de"))
    assert pair.target == "Tür"


def test_an_override_holds_for_its_file_and_its_block_alone(write, caplog):
    named, other = (write(name, RUSSIAN.encode("cp1251")) for name in ("a.txt", "b.txt"))
    with override([named], encoding="latin1"):
        assert read(named) == RUSSIAN.encode("cp1251").decode("latin-1")
        assert not caplog.text
        assert read(other) == RUSSIAN
        handed = pickle.dumps(current_overrides())
    assert read(named) == RUSSIAN
    with use_overrides(pickle.loads(handed)):
        assert read(named) != RUSSIAN


def test_an_override_outranks_a_declaration_but_not_a_mark(write):
    wrong = write("a.tmx", FILES["a.tmx"]("UTF-8").encode("cp850"))
    marked = write("b.tmx", FILES["a.tmx"]("UTF-8").encode("utf-16"))
    with override([wrong, marked], encoding="cp850"):
        for path in (wrong, marked):
            assert [pair.target for pair in read_pairs(path, Languages("en", "de"))] == ["Tür"]


def test_the_override_of_a_folder_leaves_its_utf_8_files_alone(write, tmp_path):
    paths = write("a.txt", "Aħ".encode("iso8859-3")), write("b.txt", "Aħ")
    with override([tmp_path], encoding="iso-8859-3"):
        assert [*map(read, paths)] == ["Aħ", "Aħ"]


@pytest.mark.parametrize("label", ["", "klingon", "hex", "a\0"])
def test_an_override_must_name_an_encoding(label):
    with pytest.raises(InputError, match="not a known encoding"), override([], encoding=label):
        pass


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("", "cp1252"),
        ("<meta charset=iso-8859-1>", "cp1252"),
        ("<meta charset=iso-8859-1>", "utf-8"),
        ("<!-- <meta charset=koi8-r> -->", "utf-8"),
    ],
)
def test_a_page_reads_the_same_as_a_document_and_as_a_catalog(head, encoding, write):
    text = "Le “café” est fermé en été."
    path = write("a.html", f"{head}<p>{text}</p>".encode(encoding))
    assert [unit.forms[0].request.text for unit in HtmlPage(path).units("de")] == [text]
    assert list(read_documents(path)) == [text]


@pytest.mark.parametrize(
    ("added", "encoding"), [("Ouvrez la porte, Hélène.", "cp1252"), ("Откройте дверь.", "utf-8")]
)
def test_a_detected_encoding_is_kept_while_it_holds_the_text(added, encoding, write):
    document = TextFile.read(write("a.txt", FRENCH.encode("cp1252")))
    edit = TextEdit(len(FRENCH), len(FRENCH), added)
    assert document.edited([edit]) == (FRENCH + added).encode(encoding)


def test_a_legacy_template_becomes_the_utf_8_that_its_new_header_declares(write):
    template = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=CHARSET\\n"\n\n'
    template += 'msgid "Le café est fermé en été."\nmsgstr ""\n'
    catalog = open_catalog(write("a.pot", template.encode("cp1252")), None)
    (unit,) = catalog.units("de")
    filled = catalog.render({unit: Fill({"": "Das Café ist zu."}, approved=True)}).decode()
    assert "charset=UTF-8" in filled
    assert "fermé" in filled
