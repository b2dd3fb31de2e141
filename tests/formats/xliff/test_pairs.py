import pytest

from omoide.core.entries import Languages, Pair
from omoide.core.errors import InputError, LanguageError
from omoide.formats.io import files
from omoide.formats.pairs import declared_languages, read_pairs
from omoide.formats.xml import stream as xml_stream

EN_DE = Languages("en", "de")
UNIT = '<trans-unit id="7"><source>Save</source><target>Sichern</target></trans-unit>'


def file(body, languages='source-language="en" target-language="de"', header=""):
    return f"<file {languages}><header>{header}</header><body>{body}</body></file>"


def xliff(*parts):
    return (
        '<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns:mq="MQXliff" '
        f'xmlns:m="http://www.memsource.com/mxlf/2.0">{"".join(parts)}</xliff>'
    )


def units(path, languages=EN_DE):
    found = read_pairs(path, languages)
    return [(u.source, u.target) if isinstance(u, Pair) else u.reason for u in found]


def test_names_and_contexts(write):
    named = UNIT.replace('id="7"', 'id="8" resname="menu.save"')
    group = (
        '<context-group><context context-type="x-gettext-msgctxt">verb</context></context-group>'
    )
    path = write(
        "a.xlf", xliff(file(UNIT + named + named.replace("</target>", "</target>" + group)))
    )
    found = [(pair.name, pair.context) for pair in read_pairs(path, EN_DE)]
    assert found == [("7", None), ("8", "menu.save"), ("8", "verb")]


def test_each_file_has_its_own_languages_and_direction(write):
    path = write(
        "a.xlf",
        xliff(
            file(UNIT, 'source-language="en" target-language="fr"'),
            file(UNIT),
            file(UNIT, 'source-language="de-DE" target-language="en-US"'),
        ),
    )
    assert units(path) == ["missing language", ("Save", "Sichern"), ("Sichern", "Save")]
    with pytest.raises(LanguageError, match="pass languages"):
        declared_languages(path)
    with pytest.raises(LanguageError, match="en, fr, de, de-DE, en-US"):
        units(path, Languages("en", "es"))


def test_a_file_that_names_no_target_language(write):
    path = write("a.xlf", xliff(file(UNIT, 'source-language="en"')))
    assert declared_languages(path) == ("en", None)
    assert units(path) == units(path, None) == [("Save", "Sichern")]
    assert units(path, Languages("de", "en")) == [("Sichern", "Save")]
    with pytest.raises(LanguageError, match="no unit in fr and de"):
        units(path, Languages("fr", "de"))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f'<group translate="no">{UNIT}{UNIT}</group>', ["not translatable"] * 2),
        (UNIT.replace("<target", '<target state="needs-l10n"'), ["needs review"]),
        (UNIT.replace("id=", 'mq:status="PreTranslated" id='), ["draft"]),
        (UNIT.replace("id=", 'mq:status="ManuallyConfirmed" id='), [("Save", "Sichern")]),
        (UNIT.replace("id=", 'm:confirmed="0" id='), ["draft"]),
    ],
)
def test_states(body, expected, write):
    assert units(write("a.mqxliff", xliff(file(body)))) == expected


def test_trados_segments_pair_by_id_and_lose_struck_out_words(write):
    body = """<trans-unit id="1"><source>A B C</source><seg-source><g id="1">
        <mrk mtype="seg" mid="1">A</mrk><mrk mtype="seg" mid="2_x0020_a">B</mrk></g>
        <mrk mtype="seg" mid="3">C</mrk></seg-source>
        <target><mrk mtype="seg" mid="3">c</mrk><mrk mtype="seg" mid="2_x0020_a">b</mrk>
        <mrk mtype="seg" mid="1"><mrk mtype="x-sdl-deleted">old</mrk>a</mrk></target>
        <sdl:seg-defs><sdl:seg id="2 a" conf="RejectedTranslation"/></sdl:seg-defs></trans-unit>"""
    assert units(write("a.sdlxliff", xliff(file(body)))) == [("A", "a"), "draft", ("C", "c")]


def test_an_embedded_original_is_not_held(write, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 100)
    monkeypatch.setattr(xml_stream, "MAX_LINE_CHARACTERS", 2000)
    header = '<internal-file form="base64">' + ("QUJD" * 19 + "\r\n") * 200 + "</internal-file>"
    (pair,) = read_pairs(write("a.sdlxliff", xliff(file(UNIT, header=header))), EN_DE)
    assert (pair.target, pair.line) == ("Sichern", 201)


def test_codes_of_version_2(write):
    path = write(
        "a.xlf",
        """<xliff version="2.1" srcLang="en" trgLang="de"><file><unit id="u" name="key">
        <originalData><data id="d">[<cp hex="1B"/>]</data></originalData><segment>
        <source><sc id="1" dataRef="d"/>a<ec startRef="1"/><ph id="2"/><ph id="3"/></source>
        <target><ph id="3"/><sm id="m"/>b<em startRef="m"/><ph id="2"/></target>
        </segment></unit></file></xliff>""",
    )
    assert list(read_pairs(path, None)) == [Pair("[\x1b]a{1}{2}", "{2}b{1}", "key", "u", line=1)]


def test_another_kind_of_xml(write):
    with pytest.raises(InputError, match="<resources>"):
        units(write("a.xlf", "<resources/>"))


@pytest.mark.parametrize(
    ("unit", "target", "is_approved"),
    [
        ("", "", True),
        ("", 'state-qualifier="mt-suggestion"', False),
        ("", 'state-qualifier="fuzzy-match"', False),
        ("", 'state-qualifier="id-match"', False),
        ("", 'state-qualifier="exact-match"', True),
        ("", 'state="translated" state-qualifier="rejected-inaccurate"', False),
        ("", 'state="translated" state-qualifier="leveraged-mt"', False),
        ("", 'state="translated" state-qualifier="mt-suggestion"', True),
        ("", 'state="signed-off" state-qualifier="leveraged-mt"', True),
        ("", 'state="x-rejected"', False),
        ("", 'state="x-machine-translated"', False),
        ("", 'state="x-not-approved"', False),
        ("", 'state="x-stage-2"', False),
        ("", 'state="x-approved"', True),
        ('approved="no"', "", False),
        ('approved="no"', 'state="translated"', True),
        ('approved="yes"', 'state-qualifier="mt-suggestion"', True),
        ('approved="yes"', 'state="needs-review-translation"', False),
    ],
)
def test_only_an_approved_target_is_read(unit, target, is_approved, write):
    content = (
        f'<xliff version="1.2"><file><body><trans-unit id="1" {unit}><source>a</source>'
        f"<target {target}>b</target></trans-unit></body></file></xliff>"
    )
    (found,) = read_pairs(write("a.xlf", content), None)
    assert isinstance(found, Pair) == is_approved


@pytest.mark.parametrize(
    ("segment", "is_approved"),
    [
        ('state="translated" subState="acme:mt"', False),
        ('state="translated" subState="acme:needsReview"', False),
        ('state="translated" subState="acme:rejected"', False),
        ('subState="omoide:mt-suggestion"', False),
        ('state="translated" subState="omoide:mt-suggestion"', True),
        ('state="translated" subState="acme:edited"', True),
        ('state="reviewed" subState="acme:mt"', True),
    ],
)
def test_the_sub_state_of_version_2(segment, is_approved, write):
    content = (
        f'<xliff version="2.0" srcLang="en"><file><unit id="1"><segment {segment}>'
        "<source>a</source><target>b</target></segment></unit></file></xliff>"
    )
    (found,) = read_pairs(write("a.xlf", content), None)
    assert isinstance(found, Pair) == is_approved
