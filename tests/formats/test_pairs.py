import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from omoide.core.entries import Languages, Pair
from omoide.core.errors import InputError
from omoide.formats.io import files
from omoide.formats.pairs import read_pairs

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
PUBLIC = Path(__file__).parents[3] / "shared" / "cases" / "public"
EN_DE = Languages("en", "de")
LINE = b'{"source": "a", "target": "b"}\n'


def texts(path, languages=EN_DE):
    return [[u.source, u.target] for u in read_pairs(path, languages) if isinstance(u, Pair)]


@pytest.mark.parametrize("form", ["plain", "gzipped", "in small chunks"])
@pytest.mark.parametrize("name", EXPECTED)
def test_cases(name, form, write, monkeypatch):
    path, expected = CASES / name, EXPECTED[name]
    if form == "gzipped":
        path = write(name.upper() + ".GZ", gzip.compress(path.read_bytes()))
    if form == "in small chunks":
        monkeypatch.setattr(files, "CHUNK_BYTES", 7)
    if isinstance(expected, dict):
        with pytest.raises(InputError, match=expected["error"]):
            texts(path)
    else:
        assert [list(pair) for pair in dict.fromkeys(map(tuple, texts(path)))] == expected


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="other projects' files are not in this repository")
@pytest.mark.parametrize(
    ("name", "target", "count"),
    [
        ("okapi_Paragraph_TM.tmx", "de", 7),
        ("okapi_html_test.tmx", "fr", 11),
        ("omegat_ImportTest2A.tmx", "fr", 7),
        ("omegat_test-match-stat-en-ca.tmx", "ca", 259),
        ("omegat_test-multiple-tuv14.tmx", "es", 2),
        ("omegat_file-POFilter-be.po", "be", 885),
        ("toolkit_af-pootle.po", "af", 288 + 4),  # with the plural forms
        ("okapi_JMP-11-Test01.xlf", "fr", 9),
        ("okapi_SF-12-Test02.xlf", "es", 90 - 1),  # One needs review.
        ("okapi_Typo3Draft.xlf", "de", 4),
        ("okapi_test.txt_en-US_fr-FR.sdlxliff", "fr", 5 - 1),  # One is a draft.
        ("okapi_test02.xlf", "fr", 2),
    ],
)
def test_real_exports(name, target, count):
    assert len(texts(PUBLIC / name, Languages("en", target))) == count


@pytest.mark.parametrize("extension", [".jsonl", ".po", ".tmx"])
@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("", b"", "is empty"),
        ("", b"\xef\xbb\xbf \r\n", "is empty"),
        ("", b"\n<!DOCTYPE html>\n<html><body>Sign in<br></body></html>", "an HTML page"),
        ("", b"PK\x03\x04\x14\x00", "a zip archive"),
        ("", gzip.compress(LINE, mtime=0), "a gzip archive"),
        ("", b"\xef\xbb\xbf\n\n\xe4 \n", "not valid UTF-8 at line 3"),
        ("", b"Dear team,\nhere is the memory.\n", "at line 1"),
        (".gz", b"", "is empty"),
        (".gz", LINE, "not a gzip archive"),
        (".gz", gzip.compress(LINE, mtime=0)[:-5], "cut off"),
        (".gz", gzip.compress(LINE, mtime=0)[:-8] + bytes(8), "damaged"),
    ],
)
def test_broken_files(extension, suffix, content, cause, write):
    path = write(f"acme{extension}{suffix}", content)
    with pytest.raises(InputError, match=cause) as caught:
        texts(path)
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["acme.tmx", "acme"])
def test_missing_files_and_folders(name, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        texts(tmp_path / name)
    (tmp_path / name).mkdir()
    with pytest.raises(InputError, match="is a folder"):
        texts(tmp_path / name)


def test_an_unknown_extension_lists_the_formats(write):
    with pytest.raises(InputError, match=r"\.jsonl.*\.po.*\.tmx"):
        texts(write("acme.doc", "text"))


def test_an_archive_that_unpacks_without_bounds_is_refused(write, monkeypatch):
    monkeypatch.setattr(files, "FREELY_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="times its size"):
        texts(write("a.jsonl.gz", gzip.compress(b"\n" * 1_000_000)))


def test_only_the_parser_in_use_is_loaded(write):
    program = (
        "import sys, pathlib, omoide.formats.export, omoide.formats.inputs\n"
        "from omoide.formats.pairs import read_pairs\n"
        "list(read_pairs(pathlib.Path(sys.argv[1]), None))\n"
        "print([name for name in ('lxml', 'polib', 'langcodes') if name in sys.modules])"
    )
    command = [sys.executable, "-c", program, write("a.jsonl", LINE)]
    assert subprocess.check_output(command, text=True).strip() == "[]"
