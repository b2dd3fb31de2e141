import pytest

from omoide.core.errors import InputError
from omoide.formats.catalogs.opening import read_strings

OTHERS = [
    '<data name="icon" type="System.Resources.ResXFileRef, System"><value>a.ico</value></data>',
    '<data name="blob" mimetype="application/x"><value>AAEC</value></data>',
    '<data name="&gt;&gt;ok.Name"><value>ok</value></data>',
]


def data(name, value, more=""):
    return f'<data name="{name}" xml:space="preserve"><value>{value}</value>{more}</data>'


def resx(*members):
    header = '<resheader name="version"><value>2.0</value></resheader>'
    return "\r\n  ".join(["<root>", header, *members]) + "\r\n</root>"


@pytest.mark.parametrize("ending", ["resx", "resw"])
def test_a_new_file_has_only_the_translated_strings(fill, model, ending):
    model["Save & go"] = "Sichern & los\n1 < 2"
    note, locked = "<comment>A button</comment>", data("b", "Acme", "<comment>{Locked}</comment>")
    source = resx(data("a", "Save &amp; go", note), *OTHERS, locked, data("c.Width", "Auto"))
    expected = resx(data("a", "Sichern &amp; los\r\n1 &lt; 2", note))
    assert fill(f"a.{ending}", source, f"b.{ending}") == expected
    assert fill(f"a.{ending}", None, f"b.{ending}") == expected


def test_new_strings_follow_their_predecessors_with_their_comments(fill):
    source = resx(
        data("z", "Top"), data("a", "Save"), "<!-- B -->", data("b", "Save"), data("c", "End")
    )
    earlier = resx(data("a", "Sichern"), OTHERS[0], '<data name="c"/>')
    assert fill("a.resx", source, "b.resx", earlier) == resx(
        *(data("z", "*Top"), data("a", "Sichern"), "<!-- B -->", data("b", "Sichern"), OTHERS[0]),
        '<data name="c"><value>*End</value></data>',
    )


def test_an_empty_root_is_filled(fill):
    fill("a.resx", resx(data("a", "Save")), "b.resx", "<root/>")
    assert read_strings(fill.save("b.resx", None)) == {"a": "*Save"}


def test_only_strings_are_imported(write):
    assert read_strings(write("a.resx", resx(data("a", " A "), *OTHERS))) == {"a": " A "}


def test_a_repeated_name_is_refused(write):
    with pytest.raises(InputError, match="twice, at line 4"):
        read_strings(write("a.resx", resx(data("a", "A"), data("a", "B"))))
