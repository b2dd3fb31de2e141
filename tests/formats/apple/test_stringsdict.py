import plistlib

import pytest

from omoide.core.errors import InputError
from omoide.formats.importing.parallel import read_parallel

SOURCE, GERMAN = "en.lproj/Localizable.stringsdict", "de.lproj/Localizable.stringsdict"


def plural(format="%#@n@", **forms):
    rule = {
        "NSStringFormatSpecTypeKey": "NSStringPluralRuleType",
        "NSStringFormatValueTypeKey": "d",
    }
    return {"NSStringLocalizedFormatKey": format, "n": rule | forms}


def plist(**messages):
    return plistlib.dumps(messages, sort_keys=False)


FILES = plural(zero="No files", one="%d file", other="%d files")


def test_a_new_file_gets_the_forms_of_its_language(fill):
    source = plist(a=FILES, w={"NSStringVariableWidthRuleType": {"1": "Hi", "20": "You & me"}})
    russian = plural(
        zero="*No files",
        one="*%d file",
        few="*%d files for 3",
        many="*%d files for 5",
        other="*%d files",
    )
    expected = plist(
        a=russian, w={"NSStringVariableWidthRuleType": {"1": "*Hi", "20": "*You & me"}}
    )
    for _ in range(2):
        assert fill(SOURCE, source, "ru.lproj/Localizable.stringsdict", to="ru") == expected


def test_a_language_with_one_form(fill):
    source = plist(a=plural("Found %#@n@", one="%d file", other="%d files"))
    written = fill(SOURCE, source, "ja.lproj/Localizable.stringsdict", to="ja")
    assert written == plist(a=plural("*Found %#@n@", other="*%d files"))


def test_earlier_work_is_completed_and_imported(fill, tmp_path):
    own = {"NSStringLocalizedFormatKey": "Dateien: %d"}
    earlier = plist(a=plural(other="%d Dateien"), c=own)
    source = plist(a=FILES, b=plural(one="%d day", other="%d days"), c=FILES)
    assert fill(SOURCE, source, GERMAN, earlier) == plist(
        a=plural(one="*%d file", other="%d Dateien"),
        b=plural(one="*%d day", other="*%d days"),
        c=own,
    )
    pairs = read_parallel(tmp_path / SOURCE, tmp_path / GERMAN)
    targets = {getattr(pair, "target", None) for pair in pairs}
    assert "%d Dateien" in targets
    assert "*%d days" not in targets


def test_an_empty_output_is_filled(fill):
    source = plist(b=plural(one="%d day", other="%d days"))
    assert fill(SOURCE, source, GERMAN, plist()) == plist(b=plural(one="*%d day", other="*%d days"))


def test_a_plural_without_other_is_refused(fill):
    with pytest.raises(InputError, match="without the form 'other' at line 10"):
        fill(SOURCE, plist(a=plural(one="%d day")), GERMAN)
