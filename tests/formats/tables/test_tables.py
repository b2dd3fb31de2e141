import zipfile

import pytest
from faults import office_files

from omoide.core.entries import Languages, Pair
from omoide.core.errors import InputError
from omoide.formats.io import files
from omoide.formats.io.overrides import override
from omoide.formats.pairs import declared_languages, read_pairs
from omoide.formats.tables import delimited
from omoide.tasks.translate.glossary_file import read_glossary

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
        ("a.tsv", '"Door"\t"Tür"\nTitle'),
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
        ("a.csv", "1,a,b\n2,c,d", "more than two columns at line 1.*columns="),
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

    def workbook(*sheets, titles=(), hidden=()):
        schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        path, names, links = tmp_path / "a.xlsx", "", ""
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for n, sheet in enumerate(sheets):
                cells = "".join(cell(*each) for each in sheet.items())
                content = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
                archive.writestr(f"xl/worksheets/{n}.xml", content)
                title = titles[n] if titles else f"S{n}"
                state = ' state="hidden"' if n in hidden else ""
                names += f'<sheet name="{title}" sheetId="{n + 1}" r:id="r{n}"{state}/>'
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


def outcomes(path, languages=EN_DE):
    return [u.target if isinstance(u, Pair) else u.reason for u in read_pairs(path, languages)]


@pytest.mark.parametrize(
    "content",
    [
        "identifier,source_phrase,translation\nk,Door,Tür",
        "identifier,source_phrase,context,fr,de\nk,Door,,Porte,Tür",
        "String ID,Source String,Translation\nk,Door,Tür",
        "Key,Source string,Translation (de),Developer comment\nk,Door,Tür,",
        "Term,Translation,Notes\nDoor,Tür,x",
        "Begriff;Übersetzung\nDoor;Tür",
        "Term [en],Description [en],Term [de],Status [de]\nDoor,x,Tür,preferred",
        "term;description;casesensitive;forbidden;de;de_description\nDoor;x;no;no;Tür;y",
        "term,pos,comment,translation_fr,translation_de\nDoor,noun,,Porte,Tür",
        "term,en,de\ndoor_key,Door,Tür",
        "key_name,en,de,comment,tags\nk,Door,Tür,,",
        "location,source,target,id,fuzzy,context\na.c:1,Door,Tür,,False,",
        "Key,English,Translation\nk,Door,Tür",
        "Source language,Target language\nDoor,Tür",
        "source_lang,target_lang,text,translation\nen,de,Door,Tür\nen,fr,Door,Porte",
        "locale,source,target\nfr,Door,Porte\nde-DE,Door,Tür\nid,Door,Pintu",
    ],
)
def test_the_headers_of_translation_tools(content, write):
    assert texts(write("a.csv", content)) == DOOR


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("btn_door,Door,Tür", "more than two columns"),
        ("Door\tTür\nGate\tTor\ta note", "more than two columns at line 2"),
        ("Zeile,Vorlage,Fassung\n1,Door,Tür", "more than two columns"),
        ("key,value\ndoor,Tür", "keys and only one text"),
        ("ID,Translation\n1,Tür", "keys and only one text"),
        ("term,fr\nDoor,Porte", "names fr"),
    ],
)
def test_columns_are_never_guessed(content, cause, write):
    with pytest.raises(InputError, match=cause):
        texts(write("a.csv", content))


@pytest.mark.parametrize("columns", ["3,2", "C,b"])
@pytest.mark.parametrize("header", ["", "key,new,old\n", "x,de,en\n", "de,de,en\n"])
def test_the_user_names_the_columns(header, columns, write):
    path = write("a.csv", f"{header}k,Tür,Door")
    with override([path], columns=columns):
        assert texts(path) == DOOR


def test_columns_are_counted_from_the_edge_of_a_sheet(workbook):
    path = workbook({"B2": "k", "C2": "Door", "D2": "Tür"})
    with override([path], columns="C,D"):
        assert texts(path) == DOOR


def test_a_named_column_must_hold_something(write):
    path = write("a.csv", "k,Door,Tür")
    with override([path], columns="2,7"), pytest.raises(InputError, match="columns 2 and 7"):
        texts(path)


@pytest.mark.parametrize("columns", ["", "2", "2,2", "0,1", "1,2,3", "en,de", "²,1"])
def test_columns_must_be_two(columns):
    with pytest.raises(InputError, match="two different columns"), override([], columns=columns):
        pass


@pytest.mark.parametrize(
    "row", ["Open, then close,Öffnen", "Yes,Ja, Herr", "1,000 files,1.000 Dateien"]
)
def test_a_row_that_seems_split_at_a_comma_is_named(row, write, caplog):
    path = write("a.csv", f"en,de,notes\nDoor,Tür,menu\n{row}")
    assert outcomes(path) == ["Tür", "doubtful"]
    assert "line 3" in caplog.text


@pytest.mark.parametrize(
    "row", ['k,"Door"," Tür"', "k, and, und", "k, Gate ,Tor", "k,Error 404,404 Fehler"]
)
def test_rows_that_are_not_in_doubt(row, write):
    assert len(texts(write("a.csv", f"key,en,de\nk,Door,Tür\n{row}"))) == 2


@pytest.mark.parametrize(
    "error",
    [
        "#N/A",
        "#NAME?",
        "#NV",
        "#DIV/0!",
        "#BEZUG!",
        "#¡VALOR!",
        "#¿NOMBRE?",
        "#Н/Д",
        "#ЗНАЧ!",
        "#SAKNAS",
        "#ERROR!",
        "Err:502",
    ],
)
def test_a_formula_s_error_is_no_text(error, write):
    path = write("a.csv", f"en,de\nDoor,{error}\n{error},Tür\n{error},{error}")
    assert outcomes(path) == ["formula error"] * 3


@pytest.mark.parametrize("row", ["#VALUE!,#WERT!", "#sale!,#sale!", "No. 1,#1", "Red,#FF0000"])
def test_what_only_resembles_an_error(row, write):
    assert texts(write("a.csv", f"en,de\n{row}")) == [tuple(row.split(","))]


@pytest.mark.parametrize(
    ("heading", "bad", "good", "reason"),
    [
        ("fuzzy", "True", "False", "needs review"),
        ("Needs review", "x", "", "needs review"),
        ("Approved", "no", "yes", "needs review"),
        ("State", "needs-review-translation", "final", "needs review"),
        ("Status", "Not reviewed", "Reviewed", "needs review"),
        ("Status", "MT", "", "needs review"),
        ("de_status", "Entwurf", "freigegeben", "needs review"),
        ("status", "forbidden", "preferred", "deprecated"),
        ("Status [de]", "NOT_RECOMMENDED", "ADMITTED", "deprecated"),
        ("Forbidden", "WAHR", "FALSCH", "deprecated"),
    ],
)
def test_a_column_of_states(heading, bad, good, reason, write):
    path = write("a.csv", f"en,de,{heading}\nDoor,Tor,{bad}\nDoor,Tür,{good}")
    assert outcomes(path) == [reason, "Tür"]


@pytest.mark.parametrize(
    "content",
    [
        "en,de,fr,Status (fr)\nDoor,Tür,Huis,obsolete",
        "en,forbidden,fr,forbidden,de,forbidden\nDoor,false,Huis,true,Tür,false",
    ],
)
def test_the_state_of_another_language_does_not_count(content, write):
    assert texts(write("a.csv", content)) == DOOR
    assert outcomes(write("a.csv", content), Languages("en", "fr")) == ["deprecated"]


def test_a_forbidden_term_is_never_required(write, caplog):
    path = write("a.csv", "en,de,status\ncircuit breaker,Sicherung,forbidden")
    assert read_glossary(path, EN_DE).pairs == []
    assert "forbidden or not approved are ignored (1)" in caplog.text


def sheet(target, header=("source", "target")):
    rows = [header, ("Door", target)] if header else [("Door", target)]
    return {f"{'AB'[c]}{r}": cell for r, row in enumerate(rows, 1) for c, cell in enumerate(row)}


def test_a_hidden_sheet_is_counted(workbook):
    assert outcomes(workbook(sheet("Tür"), sheet("Tor"), hidden=[1])) == ["hidden sheet", "Tür"]
    with pytest.raises(InputError, match="unhide"):
        texts(workbook(sheet("Tür"), hidden=[0]))


@pytest.mark.parametrize("header", [("source", "target"), None])
@pytest.mark.parametrize(
    "titles",
    [
        ("de", "fr"),
        ("German", "French"),
        ("Deutsch", "Français"),
        ("de-DE", "fr_FR"),
        ("EN-DE", "EN-FR"),
        ("Strings (de)", "Strings (fr)"),
        ("Strings", "French"),
        ("de", "de-CH"),
    ],
)
def test_sheets_that_are_named_after_languages(titles, header, workbook):
    path = workbook(sheet("Tür", header), sheet("Porte", header), titles=titles)
    assert outcomes(path) == ["Tür", "sheet in another language"]


def test_the_names_of_sheets_tell_the_language_or_ask_for_it(workbook):
    assert declared_languages(workbook(sheet("Tür"), titles=["German"])) == (None, "de")
    path = workbook(sheet("Tür"), sheet("Porte"), titles=["de", "fr"])
    with pytest.raises(InputError, match="sheets in de, fr; pass languages"):
        declared_languages(path)
    with pytest.raises(InputError, match="no sheet in es"):
        texts(path, Languages("en", "es"))


def test_a_department_is_no_language(workbook):
    path = workbook(sheet("Tür"), sheet("Tor"), titles=["Sales", "IT"])
    assert outcomes(path) == ["Tür", "Tor"]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Door,Tür,EN,DE\nTor,Gate,DE,EN\nDoor,Porte,EN,FR", "1,2"),
        ("English,German,Door,Tür\nGerman,English,Tor,Gate\nEnglish,French,Door,Porte", "3,4"),
        (
            "source_lang,target_lang,source,target\nen,de,Door,Tür\nde,en,Tor,Gate\nfr,de,Mur,Wand",
            "3,4",
        ),
    ],
)
def test_rows_that_name_their_languages(content, columns, write):
    path = write("a.csv", content)
    assert outcomes(path) == ["Tür", "missing language", "missing language"]
    with override([path], columns=columns):
        assert outcomes(path) == ["Tür", "missing language", "missing language"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Door,Tür\n" * 30 + "English,Deutsch\nGate,Tor", "pairs above .* line 31"),
        ("en,de,de (reviewed)\nDoor,Tor,Tür", 'columns="1,2" or columns="1,3"'),
        ("Source,Translation,Corrected translation\nDoor,Tor,Tür", "two columns"),
        ("Source,Target,Translation\nDoor,Tor,Tür", "two columns"),
        ("en,de\nDoor,Tür\nen,fr\nDoor,Porte", "other languages or columns at line 3"),
        ("en,de\nDoor,Tür\n\ufeffde,en\nTor,Gate", "other languages or columns at line 3"),
    ],
)
def test_an_ambiguous_table_is_refused(content, cause, write):
    with pytest.raises(InputError, match=cause):
        texts(write("a.csv", content))


@pytest.mark.parametrize("header", ["\ufeffen,de", '\ufeff"en","de"', "EN,DE", "Source,Target"])
def test_joined_tables(header, write):
    path = write("a.csv", f"en,de\nDoor,Tür\n{header}\nIt,Es")
    assert outcomes(path) == ["Tür", "repeated header", "Es"]


@pytest.mark.parametrize("more", ["", '"\t\tCurve:\t%s\n","\t\tKurve:\t%s\n"\n'])
def test_texts_that_start_with_tabs(more, write):
    assert texts(write("a.csv", f"\tDoor,\tTür\n{more}"))[0] == ("\tDoor", "\tTür")


@pytest.mark.parametrize("heading", ["Approved", "de (reviewed)"])
def test_a_blank_is_no_approval_where_others_have_one(heading, write):
    start = f"en,de,{heading}\nDoor,Tor,\nDoor,Tür,"
    assert outcomes(write("a.csv", f"{start}x")) == ["needs review", "Tür"]
    assert outcomes(write("a.csv", start)) == ["Tor", "Tür"]


@pytest.mark.parametrize("row", ["Price 1,000,Preis 1.000", "1.5 kg,1,5 kg"])
def test_a_number_that_is_split_at_its_comma(row, write):
    path = write("a.csv", f"en,de,note\nPage 1,Seite 1,120\n{row}")
    assert outcomes(path) == ["Seite 1", "doubtful"]


@pytest.mark.parametrize(
    ("group", "after", "outcome"),
    [
        ("", "", "hidden row"),
        (' outlineLevel="1"', "", "Tor"),
        ("", '<autoFilter><filterColumn colId="0"><filters/></filterColumn></autoFilter>', "Tor"),
    ],
)
def test_only_a_row_hidden_by_hand_is_skipped(group, after, outcome, write):
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    rows = f'<row r="2">{cell("Door")}{cell("Tür")}</row>'
    rows += f'<row r="3" hidden="1"{group}>{cell("Door")}{cell("Tor")}</row>'
    content = f"<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>"
    path = write("a.xlsx", office_files.workbook(content, "<sst/>", "<styleSheet/>"))
    assert outcomes(path) == ["Tür", outcome]
