from datetime import UTC, datetime

import pytest

from omoide.core.entries import Languages, Pair
from omoide.core.errors import InputError, LanguageError
from omoide.formats.bilingual import multilingual
from omoide.formats.io import files
from omoide.formats.pairs import declared_languages, read_pairs
from omoide.formats.xml import stream as xml_stream

EN_DE = Languages("en", "de")


def document(*units, srclang="en"):
    body = "".join(units)
    return f'<tmx version="1.4"><header srclang="{srclang}"/><body>\n{body}</body></tmx>'


def tuv(code, text):
    return f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>'


def unit(source, target="b"):
    return f"<tu>\n{tuv('en', source)}{tuv('de', target)}</tu>\n"


def labelled(units, srclang="en"):
    """A file whose texts are their own language codes: "en de|en fr" has two units."""
    variants = ("".join(tuv(code, code) for code in codes.split()) for codes in units.split("|"))
    return document(*(f"<tu>{each}</tu>" for each in variants), srclang=srclang)


def read(path, languages=EN_DE):
    units = read_pairs(path, languages)
    return [(u.source, u.target) if isinstance(u, Pair) else u.reason for u in units]


def test_name_context_time_and_line(write):
    content = document(
        '<tu tuid="7" creationdate="20250101T000000Z" changedate="20240305T091500Z">'
        f'<prop type="x-context">menu</prop>{tuv("en", "a")}'
        '<tuv xml:lang="de" changedate="20240306T101500Z"><seg>b</seg></tuv></tu>\n',
        '<tu creationdate="20200101T000000Z" changedate="never"><prop type="x-Context">0, 0</prop>'
        f"{tuv('en', 'c')}{tuv('de', 'd')}</tu>",
    )
    assert list(read_pairs(write("a.tmx", content), None)) == [
        Pair("a", "b", "menu", "7", datetime(2024, 3, 6, 10, 15, tzinfo=UTC), 2),
        Pair("c", "d", time=datetime(2020, 1, 1, tzinfo=UTC), line=3),
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_lines_are_right_in_long_files(end, write):
    content = document("\n" * 70_000, unit("a"), unit("b")).replace("\n", end)
    assert [pair.line for pair in read_pairs(write("a.tmx", content), None)] == [70_002, 70_004]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("<ph/> a <ph/>", "<ph/><ph/> b", ("{1} a {2}", "{1}{2} b")),
        ('a <ph x="1"/>', '<ph x="9"/> <ph x="1"/>', ("a {1}", "{2} {1}")),
        ("{1} of <ph/>", "{1} von <ph/>", ("{1} of {2}", "{1} von {2}")),
        ('<it pos="begin"/>a', "<hi>b <ph>%d</ph></hi>!", ("a", "b %d!")),
        ("<ph>[alt=<sub>Cat</sub>]</ph>", "b<!-- note -->c<?pi?>d", ("[alt=Cat]", "bcd")),
        ("<![CDATA[<b>&#xB;<i>]]>&#11;.", "&amp;#xB;&#1;&#228;", ("<b>&#xB;<i> .", "&#xB;ä")),
    ],
)
@pytest.mark.parametrize("chunk_bytes", [5, 4096])
def test_inline_content(source, target, expected, chunk_bytes, write, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", chunk_bytes)
    assert read(write("a.tmx", document(unit(source, target)))) == [expected]


@pytest.mark.parametrize(
    ("declared", "actual"),
    [("windows-1252", "cp1252"), ("UTF-16", "utf-8"), ("UTF-8", "utf-16"), ("UTF-16", "utf-16-be")],
)
def test_encodings(declared, actual, write):
    content = f'<?xml version="1.0" encoding="{declared}"?>' + document(unit("€", "ß"))
    assert read(write("a.tmx", content.encode(actual))) == [("€", "ß")]


def test_old_and_namespaced_files(write):
    old = '<!DOCTYPE tmx SYSTEM "tmx11.dtd">' + document(unit("a")).replace("xml:lang", "lang")
    namespaced = document(unit("a")).replace("<tmx", '<tmx xmlns="http://www.lisa.org/tmx14"')
    assert read(write("a.tmx", old)) == read(write("b.tmx", namespaced)) == [("a", "b")]


def test_other_files_are_never_loaded(write):
    private = write("private.txt", "private")
    dtd = write("tmx.dtd", '<!ENTITY e "private">')
    for doctype in (f'[<!ENTITY e SYSTEM "{private}">]', f'SYSTEM "{dtd}"'):
        with pytest.raises(InputError, match="Entity 'e' not defined"):
            read(write("a.tmx", f"<!DOCTYPE tmx {doctype}>" + document(unit("a&e;"))))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<xliff><file><header/></file></xliff>", "<xliff>"),
        ("<resources/>", "<resources>"),
        (document(unit("a & b")), "line 3"),
        (document(unit("a</seg><seg>b")), "several <seg>"),
        (document(unit("a")).removesuffix("</tmx>"), "cut off"),
        (document(unit("a")) * 2, "line 4"),
    ],
)
def test_faults(content, cause, write):
    with pytest.raises(InputError, match=cause):
        read(write("a.tmx", content))


def test_an_endless_unit_is_refused(write, monkeypatch):
    monkeypatch.setattr(xml_stream, "MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(InputError, match="over 1,000 characters"):
        read(write("a.tmx", "<tmx><body><tu>" + "<note/>" * 1000))


@pytest.mark.parametrize(
    ("units", "wanted", "expected"),
    [
        ("en de-CH de-DE de", "de", ["de"]),
        ("en de-CH de-AT", "de", ["de-CH"]),
        ("en de de-DE de-AT", "de-AT", ["de-AT"]),
        ("en de-DE de", "de-AT", ["de"]),
        ("en zh zh-CN zh-TW", "zh-Hant", ["zh-TW"]),
        ("en pt-PT", "pt-BR", ["pt-PT"]),
        (
            "en pt-PT|en pt-PT|en pt-BR|en fr",
            "pt-BR",
            [*["other variant"] * 2, "pt-BR", "missing language"],
        ),
    ],
)
def test_the_variant_that_is_read(units, wanted, expected, write, monkeypatch):
    monkeypatch.setattr(multilingual, "SURVEYED_UNITS", 1)
    found = read(write("a.tmx", labelled(units)), Languages("en", wanted))
    assert [each if isinstance(each, str) else each[1] for each in found] == expected


@pytest.mark.parametrize(
    ("units", "srclang", "given", "expected"),
    [
        ("DE-de EN-us", "EN-US", (None, None), ("en-US", "de-DE")),
        ("en-US pt-PT", "en-US", ("en", "pt-BR"), ("en-US", "pt-PT")),
        ("en de", "en", ("de", None), ("de", "en")),
        ("en de", "en", (None, "en"), ("de", "en")),
        ("en de", "*all*", (None, "de"), ("en", "de")),
        ("en de fr", "en", (None, "fr"), ("en", "fr")),
        ("en de-AT|en de-DE", "en", ("en", "de"), ("en", "de")),
        ("en-GB en-US", "en-US", (None, None), ("en-US", "en-GB")),
        ("en en", "en", (None, None), ("en", "en")),
    ],
)
def test_declared_languages(units, srclang, given, expected, write):
    assert declared_languages(write("a.tmx", labelled(units, srclang)), *given) == expected


@pytest.mark.parametrize(
    ("units", "srclang", "given", "message"),
    [
        ("en de FR", "en", (None, None), r"\(en, de, FR\).*pass languages\[1\]"),
        ("en de", "*all*", (None, None), r"\(en, de\).*pass languages\[0\] and languages\[1\]"),
        ("en de fr", "*all*", (None, "de"), r"pass languages\[0\]"),
        ("en pt-BR|en pt-PT", "en", (None, None), r"pass languages\[1\]"),
        ("EN fr_ca", "en", ("en", "de"), "EN, fr_ca"),
        ("English German", "English", ("en", "de"), "English, German"),
        ("en", "en", (None, None), "only the language en"),
    ],
)
def test_languages_that_cannot_be_settled(units, srclang, given, message, write):
    with pytest.raises(LanguageError, match=message):
        declared_languages(write("a.tmx", labelled(units, srclang)), *given)


def test_declaring_languages_reads_only_the_first_units(write):
    cut_off = document(unit("a") * 10_000)[:-50]
    assert declared_languages(write("a.tmx", cut_off)) == ("en", "de")
