import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.core.errors import InputError, LanguageError
from omoide.formats.gettext.entries import with_targets

TEMPLATE = r"""# SOME DESCRIPTIVE TITLE.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: PACKAGE VERSION\n"
"PO-Revision-Date: YEAR-MO-DA HO:MI+ZONE\n"
"Last-Translator: FULL NAME <EMAIL@ADDRESS>\n"
"Language-Team: LANGUAGE <LL@li.org>\n"
"Language: \n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=CHARSET\n"
"Content-Transfer-Encoding: 8bit\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"
"""
FILES = """
#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"""


def header(language="de", charset="UTF-8", rule="nplurals=2; plural=(n != 1);"):
    return (
        f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n'
        f'"Content-Type: text/plain; charset={charset}\\n"\n"Plural-Forms: {rule}\\n"\n'
    )


def entry(source, target="", before=""):
    return f'\n{before}msgid "{source}"\nmsgstr "{target}"\n'


@pytest.mark.parametrize(
    ("charset", "encoding", "newline"),
    [("UTF-8", "utf-8", "\n"), ("ISO-8859-1", "latin-1", "\r\n"), ("UTF-8", "utf-8-sig", "\n")],
)
def test_only_untranslated_entries_change(fill, charset, encoding, newline):
    def catalog(menu, flags, copy):
        text = header(charset=charset) + (
            '\n# Größe\nmsgid ""\n"Si"\n   "ze"\nmsgstr  "Größe"\n\n\n'
            + entry("Draft", "Entwurf?", "#, fuzzy\n")
            + entry("Size", menu, '#: a.c:1\nmsgctxt "menu"\n')
            + entry("Copy %s\\n", copy, f'#, {flags}\n#| msgid "Cop"\n')
            + '\n#~ msgid "Old"\n#~ msgstr ""\n#~ "Alt"\n# the end'
        )
        return text.replace("\n", newline).encode(encoding)

    filled = fill("a.po", catalog("", "c-format", ""), to=None)
    assert filled == catalog("Größe", "fuzzy, c-format", "*Copy %s\\n")
    assert [unit.action for unit in fill.report.units] == ["approved", "review"]
    assert fill.report.units[0].translations[0].match.memory.endswith("a.po")
    assert (fill("a.po", filled), fill.report.units, len(fill.memory)) == (filled, (), 0)


def test_a_match_for_another_context_or_a_fuzzy_entry_is_not_approved(fill):
    fill.memory.add("Open", "Offen", context="state")
    fill.memory.add("Open", "Öffnen", context="verb")
    kept = entry("Shut", "Zu", "#, fuzzy\n")
    state, other = 'msgctxt "state"\n', 'msgctxt "other"\n'
    before = entry("Open", "", state) + entry("Open", "", other) + entry("Shut", "", other)
    assert fill("a.po", header() + kept + before) == header() + kept + (
        entry("Open", "Offen", state)
        + entry("Open", "Öffnen", f"#, fuzzy\n{other}")
        + entry("Shut", "*Shut", f"#, fuzzy\n{other}")
    )


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", ["*%d file", "*%d files"]),
        ("de_AT", ["*%d file", "*%d files"]),
        ("ja", ["*%d file"]),
        ("ru", ["*%d file", "*%d files for 3", "*%d files for 5"]),
        ("ar", ["*%d files for 0", "*%d file", *(f"*%d files for {n}" for n in (2, 3, 11, 100))]),
    ],
)
def test_a_template_gets_its_header_and_every_form(fill, msgfmt, language, forms):
    catalog = polib.pofile(fill("a.pot", TEMPLATE + FILES, f"{language}.po", to=None))
    assert list(catalog[0].msgstr_plural.values()) == forms
    assert catalog[0].flags == ["fuzzy", "c-format"]
    assert not catalog.metadata_is_fuzzy
    assert catalog.metadata["Language"] == language
    assert catalog.metadata["Content-Type"] == "text/plain; charset=UTF-8"
    msgfmt(f"{language}.po")


@pytest.mark.parametrize("language", ["de", "fr", "ru", "ja"])
@pytest.mark.parametrize(
    ("flag", "singular", "plural"),
    [
        ("c-format", "One file", "%d files"),
        ("c-format", "One file in %s", "%d files in %s"),
        ("c-format", "%s has one file", "%s has %d files"),
        ("python-format", "One file in %(dir)s", "%(n)d files in %(dir)s"),
        ("python-format", "One file", "%d files"),
        ("python-brace-format", "One file in {dir}", "{n} files in {dir}"),
    ],
)
def test_a_singular_without_its_number_still_builds(fill, msgfmt, language, flag, singular, plural):
    unit = f'\n#, {flag}\nmsgid "{singular}"\nmsgid_plural "{plural}"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    first = polib.pofile(fill("a.pot", TEMPLATE + unit, "a.po", to=language))[0].msgstr_plural[0]
    msgfmt("a.po")
    if language in ("ru", "ja"):  # The first form is for 21 too.
        assert first.startswith(f"*{plural}")
    elif language == "fr":  # It is for 0 too.
        assert first == "*" + plural.replace("files", "file")
    elif "dir" in singular or (flag, singular) == ("c-format", "One file"):
        assert first == f"*{singular}"


def test_a_plural_keeps_its_forms_and_is_approved_only_with_two(fill, msgfmt):
    partly = FILES.replace('[0] ""', '[0] "%d Datei"')
    fill.memory.add("%d files", "%d Dateien")
    assert fill("a.po", header() + partly) == header() + partly.replace('""', '"%d Dateien"')
    rule = "nplurals=3; plural=(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2;"
    (unit,) = polib.pofile(fill("b.po", header("cs", rule=rule) + partly, to=None))
    assert list(unit.msgstr_plural.values()) == ["%d Datei", "*%d files for 3", "*%d files for 5"]
    assert unit.fuzzy
    msgfmt("b.po")


def test_a_form_for_millions_is_the_plain_plural(fill):
    fill.memory.add("%d file", "%d fichier")
    fill.memory.add("%d files", "%d fichiers")
    rule = "nplurals=3; plural=n < 2 ? 0 : n % 1000000 == 0 ? 1 : 2;"
    (unit,) = polib.pofile(fill("a.po", header("fr", rule=rule) + FILES, to=None))
    assert list(unit.msgstr_plural.values()) == ["%d fichier", "%d fichiers", "%d fichiers"]
    assert unit.fuzzy


def test_what_would_not_build_is_left_empty(fill, model, msgfmt):
    model |= {"Copy %s": "Kopieren", "%d files": "Dateien", "Cost": "5 €", "Hi %s": "%s o % o"}
    units = entry("Copy %s") + FILES + entry("Cost") + entry("Hi %s", "", "#, c-format\n")
    catalog = header(charset="ISO-8859-1") + units
    assert fill("a.po", catalog) == catalog
    assert [(unit.line, unit.action) for unit in fill.report.warned] == [
        (line, "skipped") for line in (7, 11, 16, 20)
    ]
    assert "msgconv" in fill.report.units[2].warnings[0]
    msgfmt("a.po")


def test_edge_newlines_follow_the_source(fill, msgfmt):
    fill.memory.add("Done\n", "\nFertig")
    assert fill("a.po", header() + entry("Done\\n")) == header() + entry("Done\\n", "Fertig\\n")
    msgfmt("a.po")


@pytest.mark.parametrize("start", ["", TEMPLATE.replace("CHARSET", "ASCII")])
def test_a_file_without_a_header_or_in_ascii_becomes_utf8(fill, model, msgfmt, start):
    model["Size"] = "Größe"
    catalog = polib.pofile(fill("a.pot", start + entry("Size") + FILES, "de.po"))
    assert (catalog[0].msgstr, catalog.metadata["Language"]) == ("Größe", "de")
    msgfmt("de.po")


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (header("fr") + entry("A"), LanguageError, r"de according to languages\[1\], but fr"),
        (header(rule="nplurals=2; plural=n;") + FILES, InputError, "not a valid rule"),
        (header() + '\nmsgid "A"\n', InputError, "cut off"),
        ("# Only this\n", InputError, "only comments"),
    ],
)
def test_faults(fill, content, error, cause):
    with pytest.raises(error, match=cause):
        fill("a.po", content)


@given(st.text(' \t\n\\"aä%-', min_size=1, max_size=40), st.integers(1, 9))
def test_any_text_is_escaped_and_wrapped_to_itself(text, repeats):
    block = with_targets(entry("A"), {"": text * repeats}, None, "\n")
    assert polib.pofile(block)[0].msgstr == text * repeats


@pytest.mark.parametrize("indent", ["\xa0", "\f", "\t "])
def test_lines_may_be_indented_by_any_space(indent, fill):
    lines = 'msgid ""', 'msgstr "Language: de\\n"', 'msgid "Save"', 'msgstr ""'
    filled = fill("de.po", "".join(f"{indent}{line}\n" for line in lines))
    assert filled.endswith(f'#, fuzzy\n{indent}msgid "Save"\nmsgstr "*Save"\n')


def test_a_stray_carriage_return_is_not_taken_for_the_line_end(fill, msgfmt):
    filled = fill("a.po", "\r# Remark\n" + entry("Open"))
    assert filled.endswith(entry("Open", "*Open", "#, fuzzy\n"))
    msgfmt("a.po")


def test_the_charset_is_found_after_any_space(fill):
    text = "\xa0" + header(charset="ISO-8859-1") + entry("Größe")
    assert "*Größe".encode("latin-1") in fill("a.po", text.encode("latin-1"))
