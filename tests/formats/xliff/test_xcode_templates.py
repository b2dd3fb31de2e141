import pytest

from omoide.core.errors import LanguageError


def exported(*units):
    body = "".join(
        f'<trans-unit id="u{place}"><source>{source}</source>{target}</trans-unit>'
        for place, (source, target) in enumerate(units)
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file original="a" source-language="en" target-language="en"><body>{body}</body></file>'
        "</xliff>"
    )


@pytest.mark.parametrize("target", ["", '<target state="translated">Open</target>'])
def test_a_template_is_filled_and_relabelled(fill, target):
    written = fill("en.xliff", exported(("Open", target)), "de.xliff")
    assert 'target-language="de"' in written
    assert ">*Open</target>" in written
    assert fill("en.xliff", exported(("Open", target)), "de.xliff") == written


def test_a_copy_that_is_not_filled_passes_for_no_translation(fill, model):
    model["Lost %@"] = "Weg"
    template = exported(("Lost %@", "<target>Lost %@</target>"))
    written = fill("en.xliff", template, "de.xliff")
    assert '<target state="new">Lost %@</target>' in written
    assert fill("en.xliff", template, "de.xliff") == written


def test_edited_english_is_no_template(fill):
    with pytest.raises(LanguageError):
        fill("en.xliff", exported(("Open", "<target>Open it</target>")), "de.xliff")
