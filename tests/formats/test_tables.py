import zipfile

import pytest
from faults import office_files

from omoide.core.entries import Languages, Pair
from omoide.core.errors import InputError
from omoide.formats import delimited, files
from omoide.formats.pairs import declared_languages, read_pairs

EN_DE = Languages("en", "de")
DOOR = [("Door", "Tür")]


def texts(path, languages=EN_DE):
    return [(u.source, u.target) for u in read_pairs(path, languages) if isinstance(u, Pair)]


@pytest.mark.parametrize(
    "header",
    [
        "en,de",
        "ENG,ger",
        "English (US),de-DE",
        "Englisch,Deutsch",
        "English (United States),German (Germany)",
        "English [en_GB],Deutsch (Schweiz)",
        "Source,Target",
        "Source (en),Target: German",
        "source_text,Translation",
        "Title\n\n,\nEnglish text,text_de",
        "sep=,\nen,de",
    ],
)
def test_headers(header, write):
    assert texts(write("a.csv", f"{header}\nDoor,Tür\n")) == DOOR


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "German (old);Deutsch;fr;en\nTor;Tür;Porte;Door"),
        ("a.csv", "de-CH|de|en\nTüre|Tür|Door"),
        ("a.csv", 'en, de\n"Door", "Tür"'),
        ("a.csv", "en,de\rDoor,Tür\ren,de\r"),
        ("a.csv", "en,de\nDoor,Tür,,\n"),
        ("a.csv", "sep=:\r\nDoor:Tür"),
        ("a.csv", ",Door,Tür"),
        ("a.csv", "Door\tTür"),
        ("a.tsv", "Door;Tür"),
        ("a.tsv", '"Door"\t"Tür"\tnote\nTitle'),
        ("a.txt", "English\tGerman\r\nDoor\tTür\r\n".encode("utf-16")),
        ("a.csv", "Door;Tür".encode("cp1252")),
        ("a.csv", "Door,Tür".encode("utf-8-sig")),
    ],
)
def test_ways_of_saving(name, content, write):
    assert texts(write(name, content)) == DOOR


@pytest.mark.parametrize(
    "row", ["Yes,Ja", "No,Nein", "Hi,Hallo", "English,Englisch", "None,N/A", "'=A1,'-1", " a ,b "]
)
def test_a_first_row_of_text_is_kept_as_it_is(row, write):
    assert texts(write("a.csv", f"{row}\nDoor,Tür")) == [tuple(row.split(",")), *DOOR]


@pytest.mark.parametrize("first", ["id", "no", "to", "Nr.", "ID"])
def test_an_everyday_heading_is_no_language(first, write):
    path = write("a.csv", f"{first},en,de\n1,Door,Tür")
    assert declared_languages(path) == ("en", "de")
    assert texts(path) == DOOR
    with pytest.raises(InputError, match="names en, de"):
        texts(path, Languages("en", "id"))


@pytest.mark.parametrize("header", ["ID,en,id", "id,English,Indonesian", "key,en,id"])
def test_indonesian(header, write):
    path = write("a.csv", f"{header}\n1,Door,Pintu")
    assert texts(path, Languages("en", "id")) == [("Door", "Pintu")]


def test_regions_contexts_names_and_empty_targets(write):
    path = write("a.csv", 'Key,Portuguese (Brazil),English,Context\nk,"a\nb",c,menu\n,,d,')
    assert declared_languages(path, None, "pt") == ("en", "pt-BR")
    assert list(delimited.read_pairs(path, Languages("en", "pt"))) == [
        Pair("c", "a\nb", "menu", "k", line=2),
        Pair("d", "", line=4),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "Title\nFrench;Spanish\na;b", "line 2 that names French, Spanish"),
        ("a.csv", "en,fr\na,b", "line 1 that names en, fr"),
        ("a.csv", "English,Notes\na,b", "line 1 that names English, not en and de"),
        ("a.csv", "key,fr\na,b", "line 1 that names fr"),
        ("a.csv", "Source (en),Target (fr)\na,b", "line 1 that names"),
        ("a.csv", "en,de,German\na,b,c", "several columns for de at line 1"),
        ("a.csv", "1,a,b\n2,c,d", "numbers in its first column"),
        ("a.csv", "Yes, sir;Ja, Herr", "unclear separator .* line 1"),
        ("a.csv", 'en,de\na,b\n"c,d\ne,f', "unclosed quote at line 3"),
        ("a.csv", '"c,d\ne,f', "unclosed quote at line 1"),
        ("a.tsv", 'a\tb\n"c\td\n3"\tf', "unclosed quote at line 2"),
        ("a.csv", "en,de\na,b\nYes, sir,Ja", "3 cells instead of 2 at line 3"),
        ("a.csv", "en,de,note\na,b,\nYes, sir,Ja,", "4 cells instead of 3 at line 3"),
        ("a.csv", "a,b\nYes, sir,Ja", "3 cells instead of 2 at line 2"),
        ("a.txt", "Dear team,\nhere, at last, it is.", "not a table.* line 1"),
        ("a.csv", "en,de\nDoor,Tür\nFoot,Fu".encode() + b"\xdf\n", "not valid UTF-8 at line 3"),
        ("a.csv", "<html><body>Sign in, please</body></html>", "an HTML page"),
        ("a.csv", '{"source": "a", "target": "b"}', "JSON"),
        ("a.csv", b"PK\x03\x04", "a zip archive"),
        ("a.csv", " \n", "empty"),
        ("a.xlsx", "en,de", "not an Excel workbook"),
        ("a.xlsx", b"PK\x03\x04\x14", "cut off"),
    ],
)
def test_what_could_be_misread_is_refused(name, content, cause, write):
    with pytest.raises(InputError, match=cause):
        texts(write(name, content))


def test_a_legacy_encoding_is_detected(write):
    path = write("a.csv", "Door;Дверь\n".encode("cp1251"))
    assert texts(path, Languages("en", "ru")) == [("Door", "Дверь")]


@pytest.fixture
def workbook(tmp_path):
    """Makes a workbook of sheets, each a dict from a cell's address to its value."""

    def cell(address, value):
        if isinstance(value, str):
            return f'<row><c r="{address}" t="inlineStr"><is><t>{value}</t></is></c></row>'
        return f'<row><c r="{address}"><v>{value}</v></c></row>'

    def workbook(*sheets):
        schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        path, names, links = tmp_path / "a.xlsx", "", ""
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for n, sheet in enumerate(sheets):
                cells = "".join(cell(*each) for each in sheet.items())
                content = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
                archive.writestr(f"xl/worksheets/{n}.xml", content)
                names += f'<sheet name="S{n}" sheetId="{n + 1}" r:id="r{n}"/>'
                links += f'<Relationship Id="r{n}" Type="{schema}/worksheet" '
                links += f'Target="worksheets/{n}.xml"/>'
            book = f'<workbook xmlns:r="{schema}"><sheets>{names}</sheets></workbook>'
            archive.writestr("xl/workbook.xml", book)
            archive.writestr(
                "xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>"
            )
            root = f'<Relationship Id="r" Type="{schema}/officeDocument" Target="xl/workbook.xml"/>'
            archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        return path

    return workbook


def test_every_sheet_has_its_own_header(workbook):
    path = workbook(
        {"A1": "Author", "B1": "Ann"},
        {},
        {"B3": "de", "C3": "en", "B4": "Tür", "C4": "Door", "B5": 0.5, "C5": 0.5},
        {"A1": "English", "B1": "German", "A2": 404, "B2": "a_x000D_b"},
    )
    units = read_pairs(path, EN_DE)
    found = [(u.source, u.target, u.line) if isinstance(u, Pair) else u.reason for u in units]
    assert found == ["other sheet", ("Door", "Tür", 4), "not text", ("404", "a\rb", 2)]


def test_a_sheet_without_a_header(workbook):
    assert texts(workbook({"B2": "Door", "C2": "Tür"})) == DOOR


def test_the_limits_of_a_workbook(workbook, monkeypatch):
    with pytest.raises(InputError, match="limit of 10,000,000 cells"):
        texts(workbook({"A1": "en", "ZZ20000": "far"}))
    monkeypatch.setattr(files, "FREELY_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(InputError, match="unpacks beyond the limit of 1 MiB"):
        texts(workbook({"A1": "a" * 2_000_000}))
    path = workbook()
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'a' * 20_000}</t></si></sst>")
        archive.writestr("xl/worksheets/0.xml", '<c r="A1" t="s"><v>0</v></c>' * 100)
    with pytest.raises(InputError, match="unpacks beyond the limit of 1 MiB"):
        texts(path)


def test_a_duration_out_of_range_names_its_row(write):
    rows = '<row><c><v>1</v></c></row><row><c s="0"><v>1e300</v></c></row>'
    styles = '<styleSheet><cellXfs><xf numFmtId="46"/></cellXfs></styleSheet>'
    sheet = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    with pytest.raises(InputError, match="out of range in row 2"):
        texts(write("a.xlsx", office_files.workbook(sheet, "<sst/>", styles)))


def test_a_workbook_that_lacks_some_bytes_is_damaged(workbook, write):
    data = workbook({"A1": "Door", "B1": "Tür"}).read_bytes()
    with pytest.raises(InputError, match="damaged"):
        texts(write("b.xlsx", data[:100] + data[200:]))
