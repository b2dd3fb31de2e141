import polib
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from omoide.core.entries import Languages, Pair, Skipped
from omoide.core.errors import InputError, LanguageError
from omoide.formats.pairs import declared_languages, read_pairs

TWO_FORMS = "Plural-Forms: nplurals=2; plural=(n != 1);"


def header(*fields):
    return 'msgid ""\nmsgstr "' + "".join(field + "\\n" for field in fields) + '"\n\n'


def read(path, languages=None):
    units = read_pairs(path, languages)
    return [(u.source, u.target) if isinstance(u, Pair) else u.reason for u in units]


def test_context_lines_and_reasons(write):
    body = (
        '#comment\nmsgctxt "verb"\nmsgid "Order"\nmsgstr "Bestellen"\n'
        '#,fuzzy\n#~ msgid "Fax"\n#~ msgstr "Fax"\n'
        'msgid "Open"\nmsgstr "Öffnen"\n'
        '#,c-format,fuzzy\nmsgid "Lock"\nmsgstr "Entsperren"\n'
        'msgid "Print"\nmsgstr ""\n'
        'msgid "Space"\nmsgstr " "\n#:\n'
    )
    assert list(read_pairs(write("a.po", "#, fuzzy\n" + header("Language: de") + body), None)) == [
        Pair("Order", "Bestellen", context="verb", line=7),
        Skipped("obsolete"),
        Pair("Open", "Öffnen", line=12),
        Skipped("fuzzy"),
        Skipped("untranslated"),
        Skipped("blank"),
    ]


def test_a_long_catalogue_keeps_its_entries_with_their_lines(write):
    entries = (f'#~ msgid "x"\n#~ msgstr "y"\nmsgid "s{i}"\nmsgstr "t{i}"\n' for i in range(250))
    units = list(read_pairs(write("a.po", header() + "".join(entries)), None))
    assert units[1::2] == [Pair(f"s{i}", f"t{i}", line=6 + 4 * i) for i in range(250)]


@pytest.mark.parametrize(
    ("charset", "encoding", "text"),
    [
        ("ISO-8859-1", "latin-1", "Größe"),
        ("CP1251", "cp1251", "Памылка"),
        ("Shift_JIS", "shift_jis", "表"),  # Its second byte is a backslash.
        ("CHARSET", "utf-8", "Größe"),
        ("ISO-8859-1", "utf-8-sig", "Größe"),
        ("UTF-8", "utf-16", "Größe"),
    ],
)
def test_encodings(charset, encoding, text, write):
    content = header(f"Content-Type: text/plain; charset={charset}") + f'msgid "a"\nmsgstr "{text}"'
    assert read(write("a.po", content.encode(encoding))) == [("a", text)]


def test_an_unknown_charset_is_named(write):
    with pytest.raises(InputError, match="unknown encoding 'base64'"):
        read(write("a.po", header("Content-Type: text/plain; charset=base64")))


def test_a_file_that_stops_in_its_opening_comments(write):
    with pytest.raises(InputError, match="only comments"):
        read(write("a.po", "# German translation\n# Copyr"))


def test_escapes(write):
    content = 'msgid "\\a\\\\a\\\\101"\nmsgstr "\\303\\244\\x41\\042\u2028\x85."'
    assert read(write("a.po", content)) == [("\a\\a\\101", 'äA"\u2028\x85.')]


@pytest.mark.parametrize(
    ("rule", "count", "expected"),
    [
        ("nplurals=3; plural=n==1 ? 0 : n<5 ? 1 : 2;", 3, [("one", "0"), ("many", "1")]),
        ("nplurals=1; plural=0;", 1, [("one", "0"), "no plural form"]),
        (
            "nplurals=4; plural=n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : 3;",
            4,
            [("one", "1"), ("many", "3")],
        ),
        ("nplurals=INTEGER; plural=EXPRESSION;", 2, [("one", "0"), ("many", "1")]),
    ],
)
def test_plural_forms(rule, count, expected, write):
    forms = "".join(f'msgstr[{i}] "{i}"\n' for i in range(count))
    content = header(f"Plural-Forms: {rule}") + 'msgid "one"\nmsgid_plural "many"\n' + forms
    assert read(write("a.po", content)) == expected


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ('msgid "a"\nmsgstr "b', 5),
        ('msgid "a"\nmsgstr "b\\"', 5),
        ('msgid "a"\nmsgstr "b "c" d"', 5),
        ('msgid "a"\nmsgstr', 5),
        ('msgid "a"\n', 4),
        ('msgctxt "a"\n', 4),
        ('msgid "a"\n# comment\nmsgid "b"\nmsgstr "c"', 6),
        ('msgid "a"\nmsgstr "b"\nmsgstr "c"', 4),
        ('msgid "a"\nmsgstr[0] "b"', 4),
        ('msgid "a"\nmsgctxt "c"\nmsgstr "b"', 4),
        ('msgid "a"\nmsgid_plural "b"\nmsgstr[0] "c"\n', 4),
        ('msgid "a"\nmsgstr "\\344"', 5),
        ('<<<<<<< HEAD\nmsgid "a"\nmsgstr "b"', 4),
    ],
)
def test_a_fault_names_its_line(body, line, write):
    with pytest.raises(InputError, match=f"at line {line};"):
        read(write("a.po", header(TWO_FORMS) + body))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (["Language: pt_BR", "X-Source-Language: en_US"], ("en-US", "pt-BR")),
        (["language: sr@latin", "X-Source-Language: C"], (None, "sr-Latn")),
        (["Language: "], (None, None)),
    ],
)
def test_declared_languages(fields, expected, write):
    assert declared_languages(write("a.pot", header(*fields)), "en", "de") == expected


@pytest.mark.parametrize("field", ["Language: fr_CA", "Language: en", "X-Source-Language: fr"])
def test_other_languages_are_quoted(field, write):
    with pytest.raises(LanguageError, match=field):
        read(write("a.po", header(field)), Languages("en", "de"))


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0")).filter(str.strip)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(source=TEXT, target=TEXT)
def test_any_escaped_text_is_read_back(source, target, write):
    content = header() + f'msgid "{polib.escape(source)}"\nmsgstr "{polib.escape(target)}"\n'
    assert read(write("a.po", content)) == [(source, target)]


@pytest.mark.parametrize(
    "entry", ['# A comment\n"c"\nmsgid "d"\nmsgstr "e"', 'msgid "c"\n#~ msgstr ""\nmsgstr "d"']
)
def test_a_string_outside_an_entry_and_a_half_obsolete_entry_are_refused(entry, write):
    with pytest.raises(InputError, match=r"out of order at line [34];"):
        read(write("a.po", f'msgid "a"\nmsgstr "b"\n{entry}\n'))


def test_stray_obsolete_lines_leave_the_next_entry_fuzzy(write):
    content = '#, fuzzy\n#~ msgstr "x"\nmsgid "a"\nmsgstr "b"\n'
    assert read(write("a.po", content)) == ["obsolete", "fuzzy"]
