from omoide.core.entries import Languages, Pair, Skipped
from omoide.formats.pairs import declared_languages, read_pairs


def term(text, status=""):
    return f"<termSec><term>{text}</term>{status}</termSec>"


def note(status):
    return f'<termNote type="administrativeStatus">{status}Term-admn-sts</termNote>'


def test_the_form_of_2019(write):
    translations = [
        term("a", note("admitted")) + term("b") + term("<hi>c</hi>d", note("preferred")),
        term("e", "<m:administrativeStatus>deprecatedTerm</m:administrativeStatus>") + term("f"),
        term("g", note("superseded")),
    ]
    concepts = "".join(
        f'<conceptEntry id="c{number}"><langSec xml:lang="de">{terms}</langSec>'
        f'<langSec xml:lang="en">{term("x")}</langSec></conceptEntry>'
        for number, terms in enumerate(translations)
    )
    path = write(
        "a.tbx",
        '<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:m="http://www.tbxinfo.net/ns/min" '
        f'xml:lang="en"><text><body>{concepts}</body></text></tbx>',
    )
    assert declared_languages(path) == ("en", "de")
    assert list(read_pairs(path, Languages("en", "de"))) == [
        Pair("x", "cd", name="c0", line=1),
        Pair("x", "f", name="c1", line=1),
        Skipped("deprecated"),
    ]
