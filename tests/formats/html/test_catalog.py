import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import html

from omoide.core.errors import InputError

PAGE = """<!DOCTYPE html>
<html lang="{lang}"><head><title>{s}A shop</title>
<meta name="description" content='{s}Good things'><meta name="author" content="Jo Doe">
<style>p::before {{ content: "Text" }}</style><script>let a = "<p>Text</p>";</script>
<body>
<nav><a href="/">{s}Home</a> | <a href="/a" title="{s}More">{s}About</a></nav>
<p>
  {s}Run <code>ls -l</code> or <a href="?a=1&amp;b=2" title="{s}Tip">read <b>this</b></a>.
<p translate="no">Acme Cloud<div class="x notranslate">Acme <p translate="yes">{s}Yes</p></div>
<p><img src=a.png alt="{s}A cat"> {s}Tom &amp; Jerry&nbsp;&copy; <!-- a note --></p>
<ul><li>{s}One<li>{s}Two<br>lines</ul><pre>Some text</pre><p>2024</p><p lang="fr">Bonjour</p>
<input placeholder="{s}Name" aria-label="{s}Your name" value="Jo">
"""


def sources(report):
    return [unit.translations[0].source for unit in report.units]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_page(fill, newline):
    before, after = PAGE.format(lang="en", s=""), PAGE.format(lang="de", s="*")
    assert fill("a.html", before.replace("\n", newline), "b.html") == after.replace("\n", newline)
    sentence = 'Run {1} or <a href="?a=1&amp;b=2" title="Tip">read <b>this</b></a>.'
    assert sentence in sources(fill.report)


def test_wrapped_text_is_one_sentence_and_tags_may_move(fill, model):
    model["The <b>red</b> <i>car</i>"] = "La <i>voiture</i> <b>rouge</b>"
    filled = fill("a.html", "<html><p> The\n <b>red</b>\n <i>car</i> </p></html>", to="fr")
    assert filled == '<html lang="fr"><p> La <i>voiture</i> <b>rouge</b> </p></html>'


def test_a_broken_sentence_keeps_its_source(fill, model):
    model |= {"A <b>b</b>": "A b", "C": "<script>x</script>"}
    page = "<p>A <b>b</b></p>\n<p>C</p>"
    assert fill("a.html", page) == page
    assert [unit.line for unit in fill.report.warned] == [1, 2]


def test_a_legacy_charset_is_kept(fill, model):
    model["Café"] = "Café ☕"
    page = '<meta charset="windows-1252"><p>Café{}</p>'
    filled = fill("a.html", page.format("").encode("cp1252"))
    assert filled == page.format(" &#9749;").encode("cp1252")


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ("<p>A</p>\n<a href='x", "does not end, at line 2"),
        ("<p>A</p><script>a", "cut off"),
        ("<div>" * 200, "100 levels"),
    ],
    ids=range(3),
)
def test_faults(fill, page, cause):
    with pytest.raises(InputError, match=cause):
        fill("a.html", page)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("<>&\"'=1 ", max_size=12))
def test_any_output_stays_text(fill, model, text):
    model["Word"] = f"ä {text} z"
    element = html.fromstring(fill("a.html", "<p title=Word>Word</p>"))
    expected = "Word" if fill.report.warned else model["Word"]
    assert (element.text, element.attrib, len(element)) == (expected, {"title": expected}, 0)


def test_a_reference_of_thousands_of_digits_is_refused(fill):
    with pytest.raises(InputError, match="100 digits or more at line 2"):
        fill("a.html", f"<p>A\n&#{'9' * 5000};</p>")
