import json

import pytest

import omoide
from omoide import Memory
from omoide.core.errors import InputError


def po(language, target):
    return f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "Save"\nmsgstr "{target}"\n'


def pairs(memory):
    return [(entry.source, entry.target, entry.context) for entry in memory]


@pytest.fixture
def tree(tmp_path):
    def tree(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")

    return tree


@pytest.fixture
def memory(tmp_path):
    return Memory.open(tmp_path / "m", create=True)


def test_a_tree_of_many_languages(run, tree, tmp_path):
    tree(
        {
            "locale/de/app.po": po("de", "Speichern"),
            "locale/de_CH/app.po": po("de_CH", "Sichern"),
            "locale/fr/app.po": po("fr", "Enregistrer"),
            "locale/es/silent.po": po("", "Guardar"),
            "locale/app_it.po": po("", "Salva"),
            "locale/unnamed.po": po("", "Stoor"),
            "locale/french.csv": "en,fr\nDoor,Porte",
            "locale/terms.txt": "Door\tTür",
            "locale/README.txt": "Please, read this.",
            "locale/logo.png": "",
            "locale/.git/old.po": "broken",
            "locale/~$terms.xlsx": "broken",
        }
    )
    (tmp_path / "locale/loop").symlink_to(tmp_path / "locale")
    assert "pass --to" in run("add", "m", "locale", ok=False).stderr
    report = json.loads(run("add", "m", "locale/", "--to", "de", "--json").stdout)
    assert report["skipped"] == {
        "file in another language": 4,
        "file of unstated language": 1,
        "unknown file": 2,
        "hidden file": 1,
        "lock file": 1,
    }
    memory = Memory.open(tmp_path / "m")
    assert [entry.target for entry in memory] == ["Sichern", "Speichern", "Tür"]
    assert (memory.languages, memory.lookup("Save").target) == (("en", "de"), "Speichern")
    assert run("remove", "m", "--origin", "locale/de").stdout == "Removed 1 pair.\n"
    run("remove", "m", "--origin", "", ok=False)
    assert memory.remove_origin(tmp_path / "locale") == 2


@pytest.mark.parametrize(("wanted", "target"), [("zh", "a"), ("zh-Hant", "b"), ("pt-BR", "d")])
def test_a_folder_keeps_scripts_and_regions_apart(wanted, target, memory, tree, tmp_path):
    targets = {"zh_CN": "a", "zh_TW": "b", "pt_PT": "c", "pt_BR": "d"}
    tree({f"po/{code}.po": po(code, text) for code, text in targets.items()})
    memory.add_file(tmp_path / "po", ("en", wanted))
    assert pairs(memory) == [("Save", target, None)]


def test_a_folder_is_all_or_nothing(memory, tree, tmp_path):
    tree({"in/a.po": po("de", "Sichern"), "in/b.csv": 'en,de\n"a,b'})
    with pytest.raises(InputError, match=r"b\.csv has an unclosed quote at line 2"):
        memory.add_file(tmp_path / "in")
    with pytest.raises(InputError, match="no file to import"):
        memory.add_file(tmp_path / "in", ("en", "fr"))
    assert len(memory) == 0


def test_parallel_lines(run, tree, tmp_path):
    tree({"a.en": "One\n\nA\u2028B \n", "a.de": "Eins\r\n\r\nC ", "b.de": "Eins\n"})
    assert "(3 and 1)" in run("add", "m", "--parallel", "a.en", "b.de", ok=False).stderr
    assert "two files" in run("add", "m", "--parallel", "a.en", ok=False).stderr
    assert not (tmp_path / "m").exists()
    run("add", "m", "--parallel", "a.en", "a.de", "--to", "de")
    memory = Memory.open(tmp_path / "m")
    assert pairs(memory) == [("One", "Eins", None), ("A\u2028B ", "C ", None)]
    assert memory.lookup("One").origin.file.endswith("a.de")


def test_parallel_keys(memory, tree, tmp_path):
    tree(
        {
            "en.json": '{"menu": {"save": "Save", "new": "New"}}',
            "de.json": '{"old": "Alt", "menu": {"save": "Sichern"}}',
            "en.xml": r'<resources><string name="go">Let\'s go</string></resources>',
            "de.xml": '<resources><string name="go">Los</string></resources>',
        }
    )
    report = memory.add_parallel(tmp_path / "en.json", tmp_path / "de.json", ("en", "de"))
    assert report.skipped == {"untranslated": 1, "no source": 1}
    memory.add_parallel(tmp_path / "en.xml", tmp_path / "de.xml")
    assert pairs(memory) == [("Save", "Sichern", "menu.save"), ("Let's go", "Los", "go")]
    assert [entry.name for entry in memory] == ["menu.save", "go"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (("a.json", "b.txt"), "one kind"),
        (("a.toml", "b.toml"), "does not pair"),
        (("a.txt", "a.txt"), "twice"),
        (("a.json", "b.json"), "no key in common"),
    ],
)
def test_files_that_do_not_pair(names, cause, memory, tree, tmp_path):
    tree({name: json.dumps({name: "text"}) for name in names})
    with pytest.raises(InputError, match=cause):
        memory.add_parallel(*(tmp_path / name for name in names))


@pytest.mark.parametrize("name", ["a.po", "a.xlf", "a.csv"])
def test_a_correction_survives_an_export(name, run, memory, tmp_path):
    for target in ("Sichern", "Retten", "Sichern"):
        memory.add("Save", target, languages=("en", "de"))
    run("export", "m", "-o", name)
    copy = Memory.open(tmp_path / "copy", create=True)
    assert copy.add_file(tmp_path / name).added == 2
    assert (copy.languages, copy.lookup("Save").target) == (("en", "de"), "Sichern")


@pytest.mark.parametrize("path", ["fr/app.po", "fr"])
def test_a_path_that_suggests_another_language_needs_a_word(run, memory_of, tmp_path, path):
    memory = memory_of({"a": "b"})
    (tmp_path / "fr").mkdir()
    (tmp_path / "fr/app.po").write_text('msgid "Open"\nmsgstr "Ouvrir"\n')
    assert "suggests fr" in run("add", memory.path, path, ok=False).stderr
    assert "Added 1 pair" in run("add", memory.path, path, "--to", "de").stdout


def test_a_memory_of_passages(run, tree, tmp_path):
    tree({"a.txt": "One,\ntwo.\n\nThree.", "b.jsonl": '{"id": 7, "title": "T", "text": " Four"}'})
    made = run("add", "m", "a.txt", "b.jsonl")
    assert (made.stdout, made.stderr) == ("Made m, a memory of passages.\nAdded 3 passages.\n", "")
    assert json.loads(run("add", "m", "--text", "Five.", "--json").stdout)["kind"] == "passages"
    assert run("remove", "m", 2).stdout == "Removed 1 passage.\n"
    assert run("info", "m").stdout.startswith("m: 3 entries (passages)\n")
    assert "end its name in .jsonl" in run("export", "m", "-o", "m.tmx", ok=False).stderr
    run("export", "m", "-o", "m.jsonl")
    first, second, _ = map(json.loads, (tmp_path / "m.jsonl").read_text().splitlines())
    assert list(first) == ["id", "text", "name", "origin"]
    assert (second["title"], second["name"]) == ("T", "7")
    old, new = (
        [(e.text, e.context, e.name) for e in Memory.open(tmp_path / n)] for n in ("m", "m.jsonl")
    )
    assert old == new


def test_a_table_that_is_read_as_prose_gets_a_notice(run, tree, tmp_path):
    tree({"a.txt": "Door\tTür\nKey\tSchlüssel", "b.csv": "en,de\nDoor,Tür"})
    assert "b.csv holds pairs" in run("add", "m", "a.txt", "b.csv", ok=False).stderr
    assert not (tmp_path / "m").exists()
    assert "with --to" in run("add", "m", "a.txt").stderr


def test_add_shows_a_table_s_columns_and_refuses_keys(run, tree):
    keyed = 'msgid "gate.open"\nmsgstr "Öffne das Tor."\n'
    tree({"a.csv": "key,de,en\nk,Tür,Door", "app.de.po": keyed})
    assert "as in 'Door' → 'Tür'" in run("add", "m", "a.csv", "--to", "de").stderr
    assert "--parallel" in run("add", "m", "app.de.po", ok=False).stderr


def test_the_encoding_and_the_columns_can_be_stated(run, tmp_path):
    (tmp_path / "a.csv").write_bytes("x1,Yes,Да\n".encode("koi8-r"))
    run("add", "m", "a.csv", "--to", "ru", "--encoding", "koi8-r", "--columns", "2,3")
    other = omoide.Memory.open(tmp_path / "other", create=True)
    other.add_file(tmp_path / "a.csv", ("en", "ru"), encoding="koi8-r", columns="B,C")
    for memory in omoide.Memory.open(tmp_path / "m"), other:
        assert [(entry.source, entry.target) for entry in memory] == [("Yes", "Да")]
