import pytest

from omoide import Memory, Translator, fill
from omoide.core.errors import InputError
from omoide.memory.stack import open_stack


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    contents = {
        "table.txt": "Door\tTür\nKey\tSchlüssel\n",
        "pairs.jsonl": '{"source": "a", "target": "b"}',
        "terms.csv": "en,de\nDoor,Tür",
        "app.po": 'msgid "Save"\nmsgstr ""\n',
        "docs/a.txt": "One.\n\nTwo.\n\nOne.",
        "docs/empty.txt": "",
        "docs/logo.png": "",
        "docs/more/b.jsonl": '{"id": "d1", "title": "T", "text": "Three."}',
    }
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")


pytestmark = pytest.mark.usefixtures("files")


@pytest.fixture
def memory(tmp_path):
    return Memory.open(tmp_path / "m", create=True)


@pytest.mark.parametrize(
    ("path", "languages", "kind"),
    [
        ("table.txt", None, "passages"),
        ("table.txt", ("en", "de"), "pairs"),
        ("pairs.jsonl", None, "pairs"),
        ("terms.csv", None, "pairs"),
        ("docs/more/b.jsonl", None, "passages"),
        ("docs", None, "passages"),
    ],
)
def test_the_first_addition_settles_the_kind(path, languages, kind, memory):
    assert memory.kind is None
    memory.require("pairs")
    memory.require("passages")
    assert memory.add_file(path, languages).kind == memory.kind == kind


def test_a_folder_of_texts(memory, tmp_path, caplog):
    memory.add_text(" Zero. ", name="first")
    (tmp_path / "terms.csv").rename("docs/terms.csv")
    report = memory.add_file("docs")
    assert report.skipped == dict.fromkeys(
        ("duplicate", "empty file", "unknown file", "bilingual file"), 1
    )
    assert "as holding pairs: 'terms.csv'" in caplog.text
    assert [(e.text, e.target, e.context, e.name) for e in memory] == [
        (" Zero. ", "", None, "first"),
        ("One.", "", None, None),
        ("Two.", "", None, None),
        ("Three.", "", "T", "d1"),
    ]
    assert list(memory.sources_between(2, 4)) == [[(3, "Two."), (4, "Three.")]]
    assert memory.add_text("Two.").id == 3
    assert memory.remove_origin("docs") == 2


@pytest.mark.parametrize(
    "use",
    [
        lambda memory: memory.add("a", "b"),
        lambda memory: memory.add_file("terms.csv"),
        lambda memory: memory.add_file("pairs.jsonl"),
        lambda memory: memory.add_file("table.txt", ("en", "de")),
        lambda memory: memory.add_parallel("table.txt", "docs/a.txt"),
        lambda memory: Memory.open(memory.path, kind="pairs"),
        lambda memory: Translator(memory, languages=("en", "de")),
        lambda memory: fill("app.po", "out.po", memory.path, languages=("en", "de")),
    ],
)
def test_passages_are_not_pairs(use, memory):
    memory.add_text("One.")
    revision = memory.revision()
    with pytest.raises(InputError, match=r"holds passages, but .*pairs"):
        use(memory)
    assert memory.revision() == revision


@pytest.mark.parametrize(
    "use",
    [
        lambda memory: memory.add_text("One."),
        lambda memory: memory.add_file("docs/more/b.jsonl"),
        lambda memory: open_stack(memory, "passages"),
        lambda memory: open_stack("terms.csv", "passages"),
        lambda memory: open_stack("pairs.jsonl", "passages"),
    ],
)
def test_pairs_are_not_passages(use, memory):
    memory.add("a", "b")
    revision = memory.revision()
    with pytest.raises(InputError, match=r"holds pairs, but .*passages"):
        use(memory)
    assert memory.revision() == revision


def test_one_text_file_serves_as_either_kind(memory, caplog):
    prose, table = (Memory.open("table.txt", kind=kind) for kind in ("passages", "pairs"))
    assert [entry.text for entry in prose] == ["Door\tTür\nKey\tSchlüssel"]
    assert [entry.target for entry in table] == ["Tür", "Schlüssel"]
    assert Translator("table.txt").translate("Door").text == "Tür"
    memory.add("a", "b")
    assert memory.add_file("table.txt").added == 2
    assert not caplog.records


def test_a_stack_keeps_its_order(memory):
    assert open_stack(None, "passages") == []
    first, second = open_stack(["docs/a.txt", memory], "passages")
    assert (len(first), second) == (2, memory)


@pytest.mark.parametrize(("other", "kind"), [("README.md", "pairs"), ("notes.md", "passages")])
def test_a_table_does_not_outweigh_a_folders_prose(other, kind, memory, tmp_path):
    (tmp_path / "mixed").mkdir()
    (tmp_path / "terms.csv").rename("mixed/terms.csv")
    (tmp_path / "mixed" / other).write_text("Some words.")
    assert memory.add_file("mixed").kind == kind
