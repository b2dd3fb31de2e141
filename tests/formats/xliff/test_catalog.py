import pytest

from omoide.core.entries import Pair
from omoide.core.errors import InputError, LanguageError
from omoide.formats.pairs import read_pairs

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
SUGGESTED = 'state="initial" subState="omoide:mt-suggestion"'


def version_1(*units, languages='source-language="en" target-language="de"'):
    return (
        '<?xml version="1.0"?>\n<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"'
        f' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">\n<file {languages}><body><!-- ä -->\n'
        + "\n".join(units)
        + "\n</body></file></xliff>\n"
    )


def version_2(*segments, languages='srcLang="en" trgLang="de"', data=""):
    return (
        f'<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" {languages}>'
        f'<file id="f"><unit id="u">{data}{"".join(segments)}</unit></file></xliff>'
    )


def unit(source, target="", attributes="id='1'"):
    rest = f"\n  {target}" if target else ""
    return f"<trans-unit {attributes}>\n  <source>{source}</source>{rest}\n</trans-unit>"


def marks(*texts):
    return " ".join(f'<mrk mtype="seg" mid="{i}">{text}</mrk>' for i, text in enumerate(texts, 1))


def imported(path):
    return [(each.source, each.target) for each in read_pairs(path, None) if isinstance(each, Pair)]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_version_1_fills_only_what_is_open(fill, tmp_path, encoding, newline):
    untouched = (
        unit("Size", "<target>Größe</target>"),
        unit("Draft", '<target state="needs-review-translation">Entwurf?</target>'),
        unit("Acme", attributes='id="2" translate="no"'),
        f'<group translate="no">{unit("Acme")}</group>',
        unit("Shut", attributes='id="3" sdl:locked="true"'),
    )
    before = (
        unit("Size"),
        unit("A &amp; B", "<target/>"),
        unit("Draft", "<target state='new'>Draft</target>"),
    )
    after = (
        unit("Size", '<target state="translated">Größe</target>'),
        unit("A &amp; B", f"<target {REVIEW}>*A &amp; B</target>"),
        unit(
            "Draft",
            "<target state='needs-review-translation' state-qualifier=\"mt-suggestion\">"
            "*Draft</target>",
        ),
    )
    source, expected = (
        version_1(*untouched, *units).replace("\n", newline).encode(encoding)
        for units in (before, after)
    )
    assert fill("a.xlf", source, to=None) == expected
    assert fill("a.xlf", expected) == expected
    assert set(imported(tmp_path / "a.xlf")) == {("Size", "Größe")}


def test_inline_elements_move_with_the_translation(fill, model):
    bold, page, count = '<g id="1">{}</g>', '<x id="2" ctype="x-ref"/>', '<ph id="3">%d</ph>'
    link = '<bpt id="4">&lt;a&gt;</bpt>{}<ept id="4">&lt;/a&gt;</ept>'
    source = f"{bold.format('See')} {page} for {count} {link.format('tips')} &lt;3"
    target = f"{count} {link.format('Tipps')} &lt;3 {bold.format(f'auf {page}')}"
    model["<g1>See</g1> {1} for %d <a>tips</a> <3"] = "%d <a>Tipps</a> <3 <g1>auf {1}</g1>"
    filled = fill("a.xlf", version_1(unit(source)))
    assert filled == version_1(unit(source, f"<target {REVIEW}>{target}</target>"))


@pytest.mark.parametrize("wrong", ["A {1}", "</g1>A<g1> {1}", "<g1>A</g1> {1} {1}", "<g1>A</g1>"])
def test_a_broken_code_leaves_the_unit_open(fill, model, wrong):
    model["<g1>A</g1> {1}"] = wrong
    catalog = version_1(unit('<g id="1">A</g> <x id="2"/>'))
    assert fill("a.xlf", catalog) == catalog
    assert [(each.place, each.action) for each in fill.report.warned] == [("line 4 (1)", "skipped")]


def test_segments_are_filled_one_by_one(fill):
    source = f"<seg-source>{marks('One.', 'Two.')}</seg-source>"
    before = (
        unit("One. Two.", source),
        unit("One. Two.", f"{source}<target>{marks('Eins.', '')}</target>"),
    )
    target = f"<target {REVIEW}>{marks('Eins.', '*Two.')}</target>"
    after = unit("One. Two.", f"{source}\n  {target}"), unit("One. Two.", source + target)
    assert fill("a.xlf", version_1(*before)) == version_1(*after)


def test_trados_segments_get_their_own_status(fill, tmp_path):
    def catalog(targets, *states):
        definitions = "".join(f'<sdl:seg id="{i}"{s}/>' for i, s in enumerate(states, 1))
        return version_1(
            unit(
                "One. Two. Three.",
                f"<seg-source>{marks('One.', 'Two.', 'Three.')}</seg-source>"
                f"<target>{marks(*targets)}</target><sdl:seg-defs>{definitions}</sdl:seg-defs>",
            )
        )

    fill.memory.add("One.", "Eins.")
    assert fill("a.sdlxliff", catalog(["", "", ""], "", "", ' locked="true"')) == catalog(
        ["Eins.", "*Two.", ""],
        ' conf="Translated" origin="tm" origin-system="omoide" percent="100"',
        ' conf="Draft" origin="mt" origin-system="omoide"',
        ' locked="true"',
    )
    assert imported(tmp_path / "a.sdlxliff") == [("One.", "Eins.")]


def test_version_2_output_is_neither_memory_nor_filled_again(fill, tmp_path):
    data = '<originalData><data id="d">%s</data></originalData>'
    text = '<pc id="1">Hi</pc> <ph id="2" dataRef="d"/>'
    fill.memory.add("Size", "Größe")
    before = version_2(
        f"<segment><source>{text}</source></segment><ignorable><source> </source></ignorable>",
        '<segment state="initial"><source>Size</source><target>Size</target></segment>',
        languages='srcLang="en"',
        data=data,
    )
    after = version_2(
        f"<segment {SUGGESTED}><source>{text}</source><target>*{text}</target></segment>"
        "<ignorable><source> </source></ignorable>",
        '<segment state="translated"><source>Size</source><target>Größe</target></segment>',
        data=data,
    )
    assert fill("a.xlf", before) == after
    assert (fill("a.xlf", after), fill.report.units) == (after, ())
    assert imported(tmp_path / "a.xlf") == [("Size", "Größe")]


def test_characters_that_the_encoding_lacks_become_references(fill, model):
    model["Cost"] = "5 € ä\x0b"
    catalog = version_1(unit("Cost")).replace("?>", ' encoding="ISO-8859-1"?>')
    assert b">5 &#8364; \xe4 </target>" in fill("a.xlf", catalog.encode("latin-1"))


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (version_1(unit("A"))[:-30], InputError, "cut off"),
        ("<!DOCTYPE html><html>", InputError, "an HTML page"),
        ("<tmx/>", InputError, "of the kind <tmx>"),
        ("<xliff>" + "<g>" * 200, InputError, "100 levels"),
        ('<!DOCTYPE x [<!ENTITY a "a"><!ENTITY b "&a;&a;">]><xliff/>', InputError, "entity 'b'"),
        ('<!DOCTYPE x [<!ENTITY a SYSTEM "other.xml">]><xliff/>', InputError, "entity 'a'"),
        (
            '<xliff><file target-language="de"/><file target-language="fr"/></xliff>',
            LanguageError,
            "both de and fr",
        ),
    ],
)
def test_faults(fill, content, error, cause):
    with pytest.raises(error, match=cause):
        fill("a.xlf", content)


def in_file(body):
    return f'<xliff version="1.2"><file source-language="en">{body}</file></xliff>'


def test_a_unit_within_a_unit_is_refused(fill):
    inner = '<trans-unit id="2"><source>B</source></trans-unit>'
    with pytest.raises(InputError, match="a unit within another at line 2"):
        fill("a.xlf", in_file(f'<trans-unit id="1"><source>A</source>\n{inner}</trans-unit>'))


def test_a_file_that_is_not_under_the_root_is_left_alone(fill):
    text = in_file('<trans-unit id="1"><source>A</source></trans-unit>')
    text = text.replace("<file", "<group><file").replace("</file>", "</file></group>")
    assert fill("a.xlf", text) == text


def test_a_segment_within_a_segment_is_part_of_it(fill):
    marks = '<mrk mtype="seg" mid="1">{}A <mrk mtype="seg" mid="2">b</mrk></mrk>'
    unit = f'<trans-unit id="1"><seg-source>{marks.format("")}</seg-source></trans-unit>'
    assert marks.format("*") + "</target>" in fill("a.xlf", in_file(unit))
