from collections import Counter

import pytest

from omoide.core.entries import Pair
from omoide.core.errors import InputError
from omoide.formats.importing.folders import choose_files
from omoide.formats.pairs import read_pairs
from omoide.formats.qt.parser import QtFile

OPEN = '<translation type="unfinished"></translation>'


def message(source, translation=OPEN, attributes="", comment=""):
    comment = comment and f"<comment>{comment}</comment>"
    return (
        f"    <message{attributes}>\n        <source>{source}</source>{comment}\n"
        f"        {translation}\n    </message>\n"
    )


def said(text, state=""):
    mark = state and f' type="{state}"'
    return f"<translation{mark}>{text}</translation>"


def plural(*forms, state="unfinished"):
    content = "".join(f"<numerusform>{each}</numerusform>" for each in forms)
    return message("%n file(s)", said(content, state), ' numerus="yes"')


def ts(language="de", **contexts):
    body = "".join(f"<context>\n    <name>{n}</name>\n{m}</context>\n" for n, m in contexts.items())
    stated = language and f' language="{language}"'
    return f'<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS version="2.1"{stated}>\n{body}</TS>\n'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_matches_are_finished_and_machine_text_is_not(fill, model, newline):
    model["Quit"] = "<'a' & \x1b\nb"
    kept = message("Save", said("Sichern")) + message("Old", said("", "vanished"))
    kept += message("Draft", said("Entwurf", "unfinished"))
    before = ts(A=kept, B=message("Save") + message("Quit"))
    machine = said('&lt;&apos;a&apos; &amp; <byte value="x1b"/>\nb', "unfinished")
    after = ts(A=kept, B=message("Save", said("Sichern")) + message("Quit", machine))
    assert fill("a.ts", before.replace("\n", newline)) == after.replace("\n", newline)
    assert (fill("a.ts", None), fill.report.units) == (after.replace("\n", newline), ())


def test_a_match_of_another_meaning_awaits_review(fill):
    fill("a.ts", ts(A=message("Open", said("Offen"), comment="state") + message("Open")))
    assert fill.actions == {"Open": "review"}


@pytest.mark.parametrize(
    ("language", "counts"),
    [("tr", [""]), ("fr", ["", ""]), ("lv", [" for 1", " for 3", " for 0"])],
)
def test_numerus_forms_are_qts(fill, language, counts):
    filled = fill("app.ts", ts("", A=plural("", "")), "out.ts", to=language)
    assert filled == ts(language, A=plural(*(f"*%n file(s){each}" for each in counts)))


def test_a_persons_forms_stay(fill):
    assert fill("a.ts", ts(A=plural("%n Datei", ""))).count("<numerusform>%n Datei<") >= 1
    surplus = ts(A=plural("", "%n b", "%n c"))
    assert fill("b.ts", surplus) == surplus


def test_the_english_file_is_a_template(fill):
    english = ts("en_US", A=plural("%n file", "%n files", state=""))
    assert fill("app_en.ts", english, "app_de.ts", to=None) == ts(A=plural(*["*%n file(s)"] * 2))


def test_a_template_is_merged_into_the_earlier_output(fill):
    template = ts("", A=message("Back") + message("New"), B=message("Save"))
    gone = message("Save", said("Sichern"))
    earlier = ts(A=gone + message("Back", said("Zurück", "vanished")))
    revived = message("Back", said("Zurück", "unfinished"))
    expected = ts(A=gone + revived + message("New", said("*New", "unfinished")), B=gone)
    assert fill("app.ts", template, "de.ts", earlier) == expected
    assert fill("app.ts", None, "de.ts") == expected


def test_only_finished_messages_are_imported(write):
    variants = "<lengthvariant>Lang</lengthvariant> <lengthvariant>L.</lengthvariant>"
    content = message("Long", said(variants)) + plural("%n a", "%n b", state="")
    content += message("x", said("y", "unfinished")) + message("x", said("y", "obsolete"))
    found = read_pairs(write("a.ts", ts(A=content)), None)
    assert [(p.target, p.context) if isinstance(p, Pair) else p.reason for p in found] == [
        *(("Lang", None), ("%n a", "A[0]"), ("%n b", "A[1]"), "needs review", "obsolete")
    ]


def test_typescript_is_refused_alone_and_passed_over_in_a_folder(write, tmp_path, caplog):
    with pytest.raises(InputError, match="TypeScript"):
        QtFile(write("main.ts", "export const a = '<TS>';\n"))
    write("empty.ts", "")
    path = write("app_de.ts", ts(A=message("Save", said("Sichern"))))
    assert list(choose_files(tmp_path, (None, None), Counter())) == [path]
    assert not caplog.text


def test_markup_within_a_text_names_its_line(write):
    with pytest.raises(InputError, match=r"<b> .* line 7"):
        QtFile(write("a.ts", ts(A=message("a <b>b</b>"))))
