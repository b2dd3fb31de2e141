import pkgutil
import shutil
import subprocess
from importlib import import_module

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omoide.text.syntax import definitions, placeholders
from omoide.text.syntax.placeholders import find_placeholders, identities
from omoide.text.syntax.plurals import categories, count_placeholder
from omoide.text.syntax.registry import SYNTAXES
from omoide.text.syntax.validity import mismatches

ROLES = {
    "ordered": "%s %-8.2f %lld %@ %#08x %.*s %10s %03d %qD %q+D %wu %<PRIu64> {} {:>8} {!r}",
    "argument": "%2$s %(name)s %(n).1f %m %1 %10 %L2 %n {0} {name!r:>8} {a.b[0]} {x:%Y} {{x}} "
    "{{{x}}} %{owner} ${DIR} $HOME $name$ $(ARG1) $t(key) %PRODUCTNAME %PATH% [X11X] {d,date,long} "
    "%<n>d %#@files@",
    "literal": "%% %<a%s%> &nbsp; &#160; && `x` <code>a</code> <None> '{' <!--a--> $1 "
    "https://a.example/?b=%20&amp;c={d} a.b@c.example",
    "void": "<br> <br/> <x/> {{else}}",
    "open": "<b> {{#s}} {{^s}}",
    "close": "</b> </0> {{/s}}",
    "choice": "{n,plural,one{#'{'}other{{a}}} {g,select,other{{n,plural,other{#}}}}",
}


def texts(text):
    return [each.text for each in find_placeholders(text)]


def test_the_table_lists_every_definition_once():
    names = [each.name for each in pkgutil.iter_modules(definitions.__path__)]
    defined = [import_module(f"{definitions.__name__}.{name}").SYNTAX for name in names]
    assert sorted(map(id, defined)) == sorted(map(id, SYNTAXES))


@pytest.mark.parametrize(("role", "text"), [(r, t) for r in ROLES for t in ROLES[r].split()])
def test_each_syntax_has_its_role(role, text):
    assert [(p.text, p.role) for p in find_placeholders(f"see {text}, then")] == [(text, role)]


@pytest.mark.parametrize(
    "text",
    ["20% off", "50%-off", "100%ig", "a < b > c", "A & B", "R&D", "costs $25", "{a b}", "[1]"],
)
def test_prose_is_no_placeholder(text):
    assert texts(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<a href="x>y" hidden>it</a>', ['<a href="x>y" hidden>', "</a>"]),
        (
            '<i translate="no">a <i>b</i> c</i> <i>d</i>',
            ['<i translate="no">a <i>b</i> c</i>', "<i>", "</i>"],
        ),
        ("[the guide](a.md)", ["[", "](a.md)"]),
        ("<b>http://a.example</b>", ["<b>", "http://a.example", "</b>"]),
        ("%1px of %d%%", ["%1", "%d", "%%"]),
    ],
)
def test_where_placeholders_end(text, expected):
    assert texts(text) == expected


@given(st.lists(st.sampled_from([*" ".join(ROLES.values()).split(), "a", " "])).map("".join))
def test_the_shortcut_misses_nothing(text):
    found = find_placeholders(text, addresses=False)
    assert [each[:3] for each in found] == [each[:3] for each in placeholders._scan(text)]


def test_an_argument_is_known_by_its_position():
    assert identities(find_placeholders("%s %<%d%> {a} %2$d")) == ["1$", "2$", "{a}", "2$"]


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("%s has %d", "%2$d hat %1$s", None),
        ("%-8x of %<%s%>", "%u von %qs", None),
        ("{a} {b} {a}", "{b} {a}", None),
        ("{} {}", "{1} {0}", None),
        ('<a title="x">a</a> <b>c</b>', '<b>c</b> <a title="y">a</a>', None),
        ("<None> &amp; 20% off", "<Keine> und 20 % Rabatt", None),
        (
            "{n, plural, one {# a} other {# b}}",
            "{n, plural, one {ein a} few {{n}} other {#}}",
            None,
        ),
        ("%s has %d", "%d hat %s", "out of order"),
        ("%s has %d", "%s hat %2$d", "mixes"),
        ("%s has %s", "%s hat", "%s is missing"),
        ("%ld", "%d", "%ld is missing"),
        ("{name}", "{Name}", "{name} is missing"),
        ("a", "%s", "has a %s"),
        ('<a href="%s">a</a>', '<a href="">a</a>', "%s is missing"),
        ("<b>a</b>", "</b>a<b>", "not nested"),
        ("<b><i>a</i></b>", "<b><i>a</b></i>", "not nested"),
        ('<x id="1"/>', '<x id="2"/>', "is missing"),
        ("{g, select, f {{a}} other {{a}}}", "{g, select, f {b} other {{a}}}", "{a} is missing"),
        ("{n, plural, other {#}}", "{n, plural, other {#}", "not valid ICU"),
        ("{n, plural, other {#}}", "{n, plural, andere {#}}", "not valid ICU"),
        ("{n, plural, other {#}}", "{m, plural, other {#}}", "chooses by m"),
        ("{a, select, other {" * 5 + "x" + "}}" * 5, "y", "nested over 4"),
    ],
)
def test_mismatches(source, target, cause):
    problems = mismatches(source, target)
    assert cause in problems[0] if cause else problems == []


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize(
    ("syntax", "source", "target"),
    [
        ("c-format", "%d%% off", "%d %% Rabatt"),
        ("c-format", "%d percent off", "%d % Rabatt"),
        ("c-format", "20% off", "20 % Rabatt"),
        ("c-format", "%s of %d", "%2$d von %1$s"),
        ("c-format", "%s percent", "%s %"),
        ("python-format", "%(n)d percent", "%(n)d %."),
        ("python-format", "%(n)d of %(m)s", "%(m)s: %(n)d"),
        ("python-brace-format", "{a} b", "{a} {"),
        ("python-brace-format", "{a} {{", "{{ {a}"),
        ("gcc-internal-format", "%<%s%> at %qD", "%qs bei %qD"),
        ("gcc-internal-format", "%qD percent", "%qD % mehr"),
    ],
)
def test_a_flag_brings_msgfmts_verdict(tmp_path, syntax, source, target):
    catalog = polib.POFile()
    catalog.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    catalog.append(polib.POEntry(msgid=source, msgstr=target, flags=[syntax]))
    catalog.save(tmp_path / "a.po")
    built = subprocess.run(["msgfmt", "--check-format", "a.po"], cwd=tmp_path, capture_output=True)
    assert bool(mismatches(source, target, syntax)) == bool(built.returncode)


def test_plural_categories_have_samples():
    assert categories("ro") == {"one": 1, "few": 3, "other": 20}
    assert categories("ru") == {"one": 1, "few": 3, "many": 5, "other": None}
    assert list(categories("ja")) == ["other"]


@pytest.mark.parametrize(
    ("text", "count"),
    [("%s has %lu", "%lu"), ("{{a}} {{count}}", "{{count}}"), ("{x}", "{x}"), ("{x} {y}", None)],
)
def test_the_argument_that_shows_the_count(text, count):
    found = count_placeholder(text)
    assert (found and found.text) == count


@pytest.mark.parametrize("argument", ["%{}$s", "{{{}}}"])
def test_a_position_of_thousands_of_digits_is_only_a_name(argument):
    text = argument.format("9" * 5000)
    assert mismatches(f"Open {text}", f"{text} öffnen") == []
