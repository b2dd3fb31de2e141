"""Signs and layout whose loss would change what a document says."""

import pytest
from sample_documents import docx, paragraph, run

from omoide.formats.passages import read_documents, read_passages


def tag(name, *inner):
    return f"<w:{name}>{''.join(inner)}</w:{name}>"


def math(name, **parts):
    return tag("oMath", tag(name, *(tag(part, run(text)) for part, text in parts.items())))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (run("2") + math("f", num="1", den="a+b"), "2(1/(a+b))"),
        (math("sSup", e="10", sup="3"), "10^3"),
        (math("rad", deg="", e="9"), "√9"),
        (math("rad", deg="3", e="8"), "8^(1/3)"),
        (math("nary", sub="0", sup="1", e="x"), "∫_0^1 x"),
        (math("d", e="a+b") + run("c"), "(a+b)c"),
        (run("5 ") + tag("r", '<w:sym w:font="Symbol" w:char="F06D"/>') + run("g"), "5 μg"),
        (run("\uf0b3 5 m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "≥ 5 μg"),
        (tag("r", '<w:sym w:font="Wingdings" w:char="F06D"/>'), "\ufffd"),
        (run("Name:") + tag("sdt", tag("sdtPr", "<w:showingPlcHdr/>"), run("Click.")), "Name:"),
    ],
)
def test_word(content, expected, write):
    assert list(read_documents(write("a.docx", docx(paragraph(content))))) == [expected]


def test_a_byline_is_no_title(write):
    style = '<w:style w:styleId="Author"><w:basedOn w:val="Title"/></w:style>'
    body = paragraph("Guide", "Title"), paragraph("Ann", "Author"), paragraph("TOC", "TOCHeading")
    (passage,) = read_passages(write("a.docx", docx(*body, styles=style)))
    assert (passage.title, passage.text) == ("Guide", "Ann")


def test_a_header_of_two_rows(write):
    def row(*cells, marked="<w:tblHeader/>"):
        return tag("tr", tag("trPr", marked), *(tag("tc", paragraph(cell)) for cell in cells))

    table = tag("tbl", row("Hours", "Hours"), row("Min", "Max"), row("3", "8", marked=""))
    (text,) = read_documents(write("a.docx", docx(table)))
    assert text.endswith("\nHours Min: 3; Hours Max: 8")


@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_deleted_text_and_powers(name, write):
    markup = b"Pay <del>30</del><ins>40</ins> for 10<sup>3</sup>."
    assert list(read_documents(write(name, markup))) == ["Pay 40 for 10^3."]


def test_mathml(write):
    markup = b"<math><mfrac><mn>1</mn> <msqrt><mn>2</mn></msqrt></mfrac></math>"
    assert list(read_documents(write("a.html", markup))) == ["(1/(√2))"]
