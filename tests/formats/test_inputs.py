import gzip
import io
import os

import pytest

from omoide.core.errors import InputError
from omoide.formats.catalogs.opening import open_catalog
from omoide.formats.inputs import is_filled, read_inputs, read_lines, read_queries, read_texts
from omoide.formats.io import lines


def texts(path):
    return [request.text for request in read_inputs(path)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"a\n\n b \r\nc", ["a", "", " b ", "c"]),
        (b"\n", [""]),
        ("a\u2028b\x85c\fd\re\n".encode(), ["a\u2028b\x85c\fd\re"]),
        ("ä\r\nb\r\n".encode("utf-8-sig"), ["ä", "b"]),
        ("ä\r\nb\r\n".encode("utf-16"), ["ä", "b"]),
        (b"<html> starts a page.\n", ["<html> starts a page."]),
    ],
)
def test_lines(content, expected, write):
    assert texts(write("a.txt", content)) == expected
    assert texts(write("news.en.gz", gzip.compress(content))) == expected
    assert list(read_lines(io.BytesIO(content))) == expected


def test_json_lines(write):
    content = '{"text": "x", "source": "a"}\n\n{"Question": "b"}\n{"text": "c\\nd"}\n{"text": null}'
    assert texts(write("a.jsonl", content)) == ["a", "b", "c\nd", ""]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "is empty"),
        ("a.txt", "ä\nGr".encode() + b"\xf6n\n", "not valid UTF-8 at line 2"),
        ("a.txt", "ä\nä".encode()[:-1], "cut off at line 2"),
        ("a.txt", b"text\n\0\0\0", "binary data at line 2"),
        ("a.txt", b"%PDF-1.7", "a PDF document"),
        ("a.txt", b"one\rtwo\r", "CR alone"),
        ("a.jsonl", b'{"en": "a"}', '"source" or "question" or "text" at line 1'),
        ("a.po", b'msgid "a"', "input= does not take"),
        ("a.CSV.gz", b"a,b", "input= does not take"),
    ],
)
def test_faults(name, content, cause, write):
    with pytest.raises(InputError, match=cause):
        list(read_inputs(write(name, content)))


@pytest.mark.parametrize(("line", "is_json"), [('{"text": "a"}', True), ("{name}: a", False)])
def test_json_lines_that_are_read_as_text_get_a_notice(line, is_json, caplog):
    assert list(read_lines(io.BytesIO(f"{line}\n{line}".encode()))) == [line, line]
    assert caplog.text.count("Standard input is read as plain text") == is_json


def test_a_language_model_gets_the_text_or_the_prompt(write):
    content = '{"source": "Wikipedia", "text": "a"}\n{"prompt": "b"}'
    assert [each.text for each in read_texts(write("a.jsonl", content))] == ["a", "b"]
    with pytest.raises(InputError, match=r'with the field "text"\.$'):
        read_texts(write("a.po", 'msgid "a"'))


def test_a_querys_id_keeps_its_type(write):
    content = "".join(f'{{"id": {id}, "query": "a"}}\n' for id in ("1.0", '"1"', "1.5", "null"))
    assert [each.id for each in read_queries(write("a.jsonl", content))] == [1, "1", "1.5", None]


def test_an_endless_line_is_refused_before_its_end(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARACTERS", 1000)
    stream = io.BytesIO(b"a\n" + b"b" * 1_000_000)
    with pytest.raises(InputError, match="over 1,000 characters in line 2"):
        list(read_lines(stream))
    assert stream.tell() < 1_000_000


def test_empty_standard_input_has_no_lines():
    assert list(read_lines(io.BytesIO())) == []


def test_a_line_is_yielded_before_the_next_arrives():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)  # so that reading ahead fails instead of hanging
    with os.fdopen(reader, "rb") as stream, os.fdopen(writer, "wb", buffering=0) as feed:
        arriving = read_lines(stream)
        for text in ("a", "ä"):
            feed.write(text.encode() + b"\n")
            assert next(arriving) == text


@pytest.mark.parametrize(
    "ending",
    [
        "plist",
        "xib",
        "rst",
        "adoc",
        "tex",
        "jsonc",
        "json5",
        "php",
        "js",
    ],
)
def test_a_file_with_syntax_of_its_own_is_not_translated_as_lines(ending, write):
    path = write(f"a.{ending}", "text\n")
    assert not is_filled(path, path)
    with pytest.raises(InputError, match=r"\.txt file"):
        read_inputs(path)
    with pytest.raises(InputError, match="does not fill"):
        open_catalog(path, path)


def test_a_language_model_may_read_the_lines_of_markdown(write):
    assert [each.text for each in read_texts(write("a.md", "# Title\n"))] == ["# Title"]
