"""What each target of the fuzzer starts from: the project's samples, and what they lack."""

import struct
from pathlib import Path

import polib
from faults.fuzz_catalog_seeds import BILINGUAL, MONOLINGUAL
from faults.fuzz_targets import SEAM
from faults.office_files import workbook
from sample_documents import PICTURE, WORD, docx, lines, paragraph, pdf, run

_ROOT = Path(__file__).parents[2]
_FOLDERS = _ROOT / "tests" / "formats" / "cases", _ROOT / "examples"


def _files(*endings):
    paths = (path for folder in _FOLDERS for path in sorted(folder.iterdir()))
    return [data for path in paths if path.suffix in endings and (data := path.read_bytes())]


def _parts(*texts):
    return SEAM.join(text.encode() for text in texts)


_TBX = """<tbx xml:lang="en"><conceptEntry id="1"><langSec xml:lang="en"><termSec><term>cup</term>
<termNote type="usageStatus">preferred</termNote></termSec></langSec><langSec xml:lang="de">
<termSec><term>Tasse</term><administrativeStatus>admitted</administrativeStatus></termSec>
</langSec></conceptEntry></tbx>"""
_XLIFF = """<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE xliff [<!ENTITY app "Acme">]>
<xliff version="1.2" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"><file source-language="en">
<header><internal-file>QQ==</internal-file></header><body><group>
<trans-unit id="1" approved="yes"><source>Open <g id="1">&app;</g> <x id="2"/>&#11;</source>{}
</trans-unit></group><trans-unit id="2"><source>A. B.</source><seg-source>
<mrk mtype="seg" mid="1">A <bpt id="1">&lt;b></bpt>a<ept id="1">&lt;/b></ept>.</mrk>
<mrk mtype="seg" mid="2"><![CDATA[B.]]></mrk></seg-source><target><mrk mtype="seg" mid="1"/>
</target><sdl:seg-defs><sdl:seg id="1" conf="Draft"/></sdl:seg-defs></trans-unit></body></file>
</xliff>"""
_XLIFF_2 = """<xliff version="2.0" srcLang="en"><file id="f"><unit id="1"><originalData>
<data id="d">%s</data></originalData><segment state="initial"><source>A <ph id="1" dataRef="d"/>
<pc id="2">b</pc><cp hex="1"/><sc id="3"/>c<ec startRef="3"/></source><target/></segment>
<ignorable><source> </source></ignorable></unit></file></xliff>"""
_POT = r"""#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: a.c:1
#, c-format
#| msgid "old"
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

msgctxt "menu[omoide 1 source-end]"
msgid "Open\x41\n"
msgstr ""

#~ msgid "Gone"
#~ msgstr "Weg"
"""
_JSON = """{"$schema": "s", "title": "Open {{name}}", "tips": ["One", "", 3, {"a": "Two"}],
  "file_one": "One file", "file_other": "{{count}} files", "place_ordinal_other": "{{count}}th",
  "menu": {"quit": "Quit \\u00e4", "empty": {}, "none": null}}"""
_ARB = """{"@@locale": "en", "n": "{n, plural, one {# cup} other {# cups}}", "@n": {"a": "b"}}"""
_ANDROID = r"""<?xml version="1.0" encoding="utf-8"?><!DOCTYPE resources [<!ENTITY app "Acme">]>
<resources xmlns:xliff="x" xmlns:tools="t" tools:locale="en">
  <string name="a">Don\'t <b>go</b> " &app; " <xliff:g id="n">%1$s</xliff:g>\u00e4<br/></string>
  <string name="b" translatable="false">B</string> <!-- c -->
  <string name="c" product="tv"><![CDATA[<i>C</i>]]></string>
  <string-array name="d"><item>D</item><item>@string/a</item><item>E</item></string-array>
  <plurals name="e"><item quantity="one">A cup</item><item quantity="other">%d cups</item></plurals>
</resources>"""
_ANDROID_DE = """<resources><string name="c" product="tv"/>
<string-array name="d"><item>D</item></string-array>
<plurals name="e"><item quantity="one">Eine Tasse</item></plurals></resources>"""
_PAGE = """<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Cups</title>
<meta name="description" content='All cups'><style>p {}</style></head><body><nav>Home</nav><main>
<h1 id="a">Cups</h1><p title=Cup>A <a href="b">cup</a>&nbsp;holds<br>10<sup>3</sup> <img alt="Cup">
<code>x</code> drops.<!-- c --><ol start="3"><li value="5">One<li lang="fr">Deux</ol>
<pre>a<br>b</pre>
<textarea placeholder="Note"></textarea><input type="submit" value="Go"></main><footer>F</footer>"""
_PAGE_TABLE = """<table><caption>Sizes</caption><thead><tr><th colspan="2">Cup</th></tr>
<tr><th>A</th><th>B</th></tr></thead><tr><td rowspan="2">1</td><td>2</td></tr><tr><td>3</td></tr>
</table><math><mfrac><mi>a</mi><msqrt><mn>2</mn></msqrt></mfrac><mroot><mi>b</mi><mn>3</mn></mroot>
<mfenced open="["><mi>c</mi></mfenced></math><svg><title>S</title></svg>"""
_MARKDOWN = """---\ntitle: "Cups"\n---\n# Cups {#a}\n\nA *cup*<br>holds 10<sup>3</sup> <del>ml</del>
[drops](b) ![c](d) `e`.\n\n1. One\n   - Two\n\n> Three\n\n| A | B |\n| - | - |\n| 1 | 2 |\n
```c\nx\n```\n\n<div><p>Four</p></div>\n\n[f]: g\n"""
_CELL = "<w:tc><w:tcPr>{}</w:tcPr>" + paragraph(run("Cup", "<w:b/>")) + "</w:tc>"
_BODY = (
    paragraph("Cups", "H")
    + paragraph(
        run("2", '<w:vertAlign w:val="superscript"/><w:rFonts w:ascii="Symbol"/>')
        + '<w:r><w:tab/><w:sym w:font="Symbol" w:char="F061"/><w:footnoteReference w:id="1"/>'
        + f"<w:txbxContent>{paragraph('Box')}</w:txbxContent></w:r><w:del>{run('No')}</w:del>",
        properties='<w:numPr><w:numId w:val="1"/></w:numPr><w:outlineLvl w:val="9"/>',
    )
    + paragraph(
        '<oMath><nary><naryPr><chr val="+"/></naryPr><sub/><sup/><e><f><num><t>1</t></num>'
        "<den><d><e><t>a</t></e></d></den></f></e></nary></oMath>"
    )
    + "<w:tbl><w:tr><w:trPr><w:tblHeader/></w:trPr>"
    + _CELL.format('<w:gridSpan w:val="2"/>')
    + _CELL.format("")
    + '</w:tr><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>'
    + _CELL.format("<w:vMerge/>") * 2
    + "</w:tr></w:tbl>"
)
_WORD_PARTS = {
    "document": f"<w:body>{_BODY}</w:body>",
    "styles": '<w:style w:styleId="H"><w:name w:val="heading 1"/><w:basedOn w:val="T"/></w:style>',
    "footnotes": f'<w:footnote w:id="1">{paragraph("Note")}</w:footnote>',
}
_SHEET = """<worksheet><dimension ref="A1:B4"/><sheetData>
<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c></row>
<row r="2"><c r="A2" t="inlineStr"><is><t>Cup</t></is></c><c r="B2" t="str"><v>Tasse</v></c></row>
<row r="3"><c r="A3"><v>1.5</v></c><c r="B3" t="b"><v>1</v></c></row>
<row><c s="1"><v>45000</v></c><c t="d"><v>2024-03-05</v></c><c t="e"><v>#N/A</v></c></row>
</sheetData></worksheet>"""
_STRINGS = '<sst uniqueCount="2"><si><t>{}</t></si><si><r><t>{}</t></r></si></sst>'
_STYLES = '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>'
_PDF_PAGES = [
    lines(f"Manual {number}", top=770)
    + lines("A cup holds the pre-", "and postwar wa-", "ter.", "", "1. A      B      C")
    + lines(numeral, top=30, size=8)
    for number, numeral in enumerate(("i", "ii", "iii"), 1)
]
_ARPA = """\\data\\\nngram 1=4\nngram 2=2\nngram 3=1\n
\\1-grams:\n-2\t<unk>\n-99\t<s>\t-0.5\n-1\t</s>\n-0.5\tcup\t-0.2\n
\\2-grams:\n-0.3\t<s> cup\t-0.1\n-0.4\tcup </s>\n\n\\3-grams:\n-0.1\t<s> cup </s>\n\n\\end\\\n"""
_MESSAGES = [
    ("&Open %s of %2$d in %(a)s, {0:>4} or {}.", "Ö&ffne %s von %2$d in %(a)s, {0:>4} oder {}."),
    ('<a href="%s">Go</a> to <code>x</code><br/>&amp; [b](c). Then `d`!', "<a>Geh</a> %1 %2."),
    (
        "Has {n, plural, offset:1 =1 {a cup} other {# of {g, select, a {'{'b} other {c}}}} now",
        "Hat {n, plural, one {eine Tasse} other {# von {g, select, other {c}}}}",
    ),
    ("See https://example.org/%d, a@b.c, C:\\a b\\c or %<x%> at 3:30 PM 😀", "Um 15:30 1.000,5"),
    ("{{#s}}The line is long enough to wrap here,\nand goes on{{/s}} $x %PRODUCT…", "%1 ja " * 5),
]


def _compiled():
    catalogue = polib.MOFile()
    catalogue.metadata = {
        "Language": "de",
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": "nplurals=2; plural=n != 1;",
    }
    catalogue.append(polib.MOEntry(msgid="Open", msgstr="Öffnen", msgctxt="menu"))
    catalogue.append(polib.MOEntry(msgid="a", msgid_plural="b", msgstr_plural={0: "c", 1: "d"}))
    return catalogue.to_binary()


def _compiled_with_macro():
    """One string, "%<PRIu64>", which is its own translation."""
    header = 0x950412DE, 1, 0, 48, 48, 0, 48, 1, 48, 1, 56, 56
    return struct.pack("<20I", *header, 7, 80, 60, 87, 1, 0, 1, 2**32 - 1) + b"PRIu64\0%\0"


SEEDS = {
    "tmx": _files(".tmx"),
    "xliff": [
        *_files(".xlf", ".xliff", ".sdlxliff"),
        _parts(_XLIFF.format(""), _XLIFF.format('<target state="final">Auf</target>')),
        _parts(_XLIFF_2),
    ],
    "tbx": [*_files(".tbx"), _parts(_TBX)],
    "po": [*_files(".po"), _parts(_POT), *(_POT.encode() + SEAM + po for po in _files(".po"))],
    "mo": [_compiled(), _compiled_with_macro()],
    "table": [
        *_files(".csv", ".tsv"),
        b'sep=;\nID;English (US);target (de);context\n1;"A ""b""";C;d\n',
        b'en,de,time,omoide id\n"\'=A",B,2024-03-05T09:15:00Z,1\n',
        b"question, answer, passage_id\nWho?, Ada, 1\n",
    ],
    "jsonl": [
        b'{"source": "A", "target": "B\\u00e4", "context": null, "time": "2024-03-05T09:15Z"}\n',
        b'{"id": 1.0, "title": 1984, "text": "A cup."}\n{"_id": "b", "text": "A mug."}\n',
        b'{"question": "Who?", "answers": {"text": ["Ada", 2]}, "passage_id": 1}\n',
    ],
    "m2": _files(".m2"),
    "lines": [*_files(".txt"), _parts("A\r\n\r\nB\tC", "D\n\nE"), "Ä\n字。".encode("utf-16")],
    "markdown": [_parts(_MARKDOWN)],
    "html": [_parts(_PAGE), _parts(_PAGE_TABLE)],
    "docx": [
        _parts(*(f'<w:{n} xmlns:w="{WORD}">{xml}</w:{n}>' for n, xml in _WORD_PARTS.items())),
        docx(_BODY),
    ],
    "xlsx": [
        _parts(_SHEET, _STRINGS.format("en", "de"), _STYLES),
        _parts(_SHEET, _STRINGS.format("question", "answer"), _STYLES),
        workbook(_SHEET, _STRINGS.format("en", "de")),
    ],
    "pdf": [_parts(*_PDF_PAGES, PICTURE), pdf(*_PDF_PAGES[:2])],
    "json": [
        _parts(_JSON),
        _parts(_JSON, '{\n\t"tips": ["Eins"],\n\t"file_one": "Datei",\n\t"menu": {}\n}'),
        _parts(_ARB, '{"@@locale": "de"}'),
    ],
    "android": [_parts(_ANDROID), _parts(_ANDROID, _ANDROID_DE), _parts(_ANDROID, "<resources/>")],
    **{key: [_parts(its[0]), _parts(*its)] for key, its in (BILINGUAL | MONOLINGUAL).items()},
    "arpa": [_parts(_ARPA)],
    "message": [_parts(*pair) for pair in _MESSAGES],
}
