from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.core.entries import Entry, Origin
from omoide.text.labels import adapted, label_of
from omoide.text.syntax.validity import mismatches


def entry(source, target):
    return Entry(1, source, target, None, None, datetime.now(UTC), Origin(None, None), "m")


@pytest.mark.parametrize(
    ("source", "target", "text", "language", "expected"),
    [
        ("_Paste", "E_infügen", "Paste", "de", "Einfügen"),
        ("_Open...", "Ö_ffnen …", "Open", "de", "Öffnen"),
        ("Open", "Öffnen", "Open…", "de", "Öffnen…"),
        ("_Open", "Ö_ffnen", "&Open", "de", "Ö&ffnen"),
        ("open", "öffnen", "Open:", "de", "Öffnen:"),
        ("File", "Datei", "file", "de", "Datei"),
        ("File", "Fichier", "file", "fr", "fichier"),
        ("PDF file", "PDF joint", "pdf file", "fr", "PDF joint"),
        ("Name", "Nom", "Name:", "fr", "Nom\u00a0:"),
        ("Name:", "名前：", "name:", "ja", "名前："),
        ("Number", "Nr.", "Number:", "de", "Nr.:"),
        ("Number", "Nr.", "Number.", "de", "Nr."),
        ("Delete %s", "%s löschen", "DELETE {name}", "de", "{name} LÖSCHEN"),
        ("%s of %s", "%2$s: %1$s", "{a} of {b}", "de", "{b}: {a}"),
        ("%s of %s", "%2$s: %1$s", "{} of {}", "de", None),
        ("FILE", "DATEI", "File", "de", None),
        ("us", "uns", "US", "de", None),
    ],
)
def test_a_translation_is_presented_like_its_label(source, target, text, language, expected):
    assert label_of(source) == label_of(text)
    assert adapted(entry(source, target), text, language) == expected


@pytest.mark.parametrize(
    ("first", "second"), [("No", "No."), ("Save", "Save?"), ("<b>a</b>", "%sa%s"), ("a b", "ab")]
)
def test_other_differences_make_another_label(first, second):
    assert label_of(first) != label_of(second)


@given(
    st.sampled_from([str, str.lower, str.upper]),
    st.sampled_from(["%s", "%d", "{name}", "{0}", "%(user)s", "{{count}}"]),
    st.sampled_from(["", ":", "…", "...", "."]),
)
def test_no_placeholder_breaks(case, placeholder, ending):
    text = f"{case('Remove')} {placeholder} {case('now')}{ending}"
    result = adapted(entry("_Remove %s now...", "Jetzt %s _entfernen …"), text, "de")
    assert placeholder in result and result.endswith(ending) and not mismatches(text, result)
