import json
import subprocess
import sys
from pathlib import Path

import polib
from lxml import etree

import omoide

EXAMPLE = Path(__file__).parents[2] / "examples/espresso.tmx"
HOT, EMPTY = "The steam wand is hot.", "The water tank is empty."


def template(*sources):
    return "".join(f'#, c-format\nmsgid "{source}"\nmsgstr ""\n\n' for source in sources)


def test_a_dry_run_counts_by_band_without_a_model(tmp_path):
    (tmp_path / "a.pot").write_text(template(HOT, EMPTY, "The steam wand is cold.", "Xyzzy"))
    command = ["-m", "omoide", "translate", "-i", "a.pot", "-o", "de.po", "--dry-run"]

    def dry_run(*options):
        result = subprocess.run(
            [sys.executable, "-X", "importtime", *command, *options],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
        assert not {"torch", "onnxruntime"} & set(result.stderr.split())
        return [line.split() for line in result.stdout.splitlines()[2:]]

    assert dry_run("-m", EXAMPLE) == [
        ["100%", "2", "10"],
        ["80-89%", "1", "5"],
        ["0-49%", "1", "1"],
        ["total", "4", "16"],
    ]
    assert dry_run() == [["0-49%", "4", "16"], ["total", "4", "16"]]
    assert [path.name for path in tmp_path.iterdir()] == ["a.pot"]


def test_strict_fails_after_writing(run, tmp_path, memory_of):
    memory = memory_of({"Save": "Sichern", "Copy %s": "Kopieren"}).path
    (tmp_path / "a.pot").write_text(template("Save", "Copy %s"))
    options = "-i", "a.pot", "-o", "de.po", "-m", memory, "--method", "fuzzy"
    result = run("translate", *options, "--strict", ok=False)
    assert result.returncode == 1
    assert result.stdout == (
        "Filled 1 unit in de.po: 1 exact match, 0 to review. Left 1 untranslated.\n"
    )
    assert result.stderr.startswith("warning: a.pot, line 6: The placeholder %s is missing")
    assert [each.msgstr for each in polib.pofile(tmp_path / "de.po")] == ["Sichern", ""]
    (unit,) = map(json.loads, run("translate", *options, "--json").stdout.splitlines())
    assert (unit["source"], unit["line"], unit["action"]) == ("Copy %s", 6, "skipped")

    lines = "translate", "-m", memory, "--method", "fuzzy", "--strict"
    assert run(*lines, stdin="Save\n").stdout == "Sichern\n"
    assert run(*lines, stdin="Xyzzy\n", ok=False).stdout == "Xyzzy\n"


def test_a_catalog_needs_an_output(run, tmp_path):
    (tmp_path / "a.pot").write_text(template(HOT))
    assert "pass -o" in run("translate", "-i", "a.pot", "-m", EXAMPLE, ok=False).stderr


def test_a_real_model_fills_files_that_build(tmp_path):
    plural = 'msgid "%d cup"\nmsgid_plural "%d cups"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    (tmp_path / "a.pot").write_text(template(HOT, "Cannot open %s: %d errors\\n") + plural)
    report = omoide.fill(tmp_path / "a.pot", tmp_path / "de.po", EXAMPLE)
    assert [unit.action for unit in report.units] == ["approved", "review", "review"]
    subprocess.run(["msgfmt", "-c", "--use-fuzzy", "de.po"], cwd=tmp_path, check=True)

    (tmp_path / "a.xlf").write_text(
        '<xliff version="1.2"><file source-language="en"><body><trans-unit id="1"><source>'
        'Clean the <g id="1">portafilter</g> on page <x id="2"/>.</source></trans-unit>'
        "</body></file></xliff>"
    )
    omoide.fill(tmp_path / "a.xlf", tmp_path / "a.xlf", EXAMPLE)
    target = etree.parse(tmp_path / "a.xlf").find(".//target")
    assert sorted(child.tag for child in target) == ["g", "x"]
    assert "Seite" in "".join(target.itertext())


def test_only_a_new_languages_folder_is_made(run, memory_of, tmp_path):
    (tmp_path / "en.html").write_text('<input type="submit" value="Send"><input value="Send">')
    command = "translate", "-i", "en.html", "-m", memory_of({"Send": "Senden"}).path, "-o"
    assert "does not exist" in run(*command, "slip/a.html", ok=False).stderr
    run(*command, "de/a.html")
    filled = (tmp_path / "de/a.html").read_text()
    assert filled == '<input type="submit" value="Senden"><input value="Send">'


def test_the_check_for_ci_fails_until_everything_is_approved(run, tmp_path):
    def check(entry, ok):
        (tmp_path / "de.po").write_text(f'msgid "Quit"\nmsgstr "Ende"\n\n{entry}')
        return run("translate", "-i", "de.po", "--dry-run", "--require-approved", ok=ok).stdout

    assert "1 earlier unit awaits review" in check('#, fuzzy\nmsgid "Hi"\nmsgstr "Hallo"', False)
    assert "Would fill 1 unit" in check('msgid "Hi"\nmsgstr ""', False)
    check('msgid "Hi %s"\nmsgstr "Hallo"', False)
    check('msgid "Hi"\nmsgstr "Hallo"', True)


def test_a_changed_source_fails_strict_and_is_approved_by_command(run, tmp_path, memory_of):
    memory = memory_of({"Delete all the files": "Alle Dateien löschen"}).path
    command = "translate", "-i", "en.json", "-o", "de.json", "-m", memory, "--method", "fuzzy"
    (tmp_path / "en.json").write_text('{"a": "Keep everything"}')
    (tmp_path / "de.json").write_text('{"a": "Alles behalten"}')
    run(*command, "--strict")
    (tmp_path / "en.json").write_text('{"a": "Delete all files"}')
    assert "“Alles behalten”" in run(*command, "--strict", ok=False).stderr
    run(*command, "--require-approved", ok=False)
    assert run("approve", "de.json").stdout == "Approved 1 text of de.json.\n"
    run(*command, "--require-approved")
