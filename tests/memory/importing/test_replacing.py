import json

import pytest
from sample_documents import PICTURE, lines, pdf

from omoide import Memory
from omoide.core.errors import InputError, StorageError
from omoide.memory.importing.inputs import import_files


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "a.txt").write_text("Shared.\n\nKept.\n\nOld.")
    (folder / "b.txt").write_text("Shared.\n\nOwn.")
    (folder / "c.pdf").write_bytes(pdf("", lines("Printed."), title="Leaflet"))
    return folder


@pytest.fixture
def memory(tmp_path, docs):
    memory = Memory.open(tmp_path / "m", create=True)
    memory.add_file(docs)
    return memory


def ids(memory):
    return {entry.text: entry.id for entry in memory}


def test_only_what_changed_is_replaced(memory, docs):
    before, revision = ids(memory), memory.revision()
    report = memory.add_file(docs)
    assert (report.added, report.removed, ids(memory)) == (0, 0, before)
    (docs / "a.txt").write_text("New.\n\nMore.\n\nKept.")
    report = memory.add_file(docs)
    assert (report.added, report.removed) == (2, 1)
    assert memory.removed_since(revision) == [before.pop("Old.")]
    assert ids(memory) == before | {"New.": 6, "More.": 7}
    assert memory.lookup("Kept.").origin.line == 5
    assert memory.remove_origin(docs / "b.txt") == 2


def test_deleted_emptied_and_renamed_files(memory, docs, tmp_path):
    (tmp_path / "docs2").mkdir()
    (tmp_path / "docs2/d.txt").write_text("Elsewhere.")
    memory.add_file(tmp_path / "docs2")
    memory.add_text("Old.")
    before = ids(memory)
    (tmp_path / "docs2/d.txt").unlink()
    (docs / "a.txt").unlink()
    (docs / "b.txt").write_text("")
    (docs / "c.pdf").rename(docs / "e.pdf")
    assert memory.add_file(docs).removed == 3
    assert ids(memory) == {text: before[text] for text in ("Old.", "Printed.", "Elsewhere.")}
    assert str(memory.lookup("Printed.").origin) == f"{docs / 'e.pdf'}, page 2"
    assert len(memory.origins()) == 3


@pytest.mark.parametrize("content", [b"", b"%PDF-1.4", pdf(PICTURE)], ids=["empty", "cut", "scan"])
def test_an_unreadable_file_keeps_its_passages_and_stops_nothing(content, memory, docs):
    (docs / "c.pdf").write_bytes(content)
    (docs / "d.jsonl").write_text('{"text": "Half."}\n{"text": ')
    (docs / "e.jsonl").write_text("{")
    (docs / "f.md").write_text("Last.")
    report = memory.add_file(docs)
    assert (report.added, report.removed, report.skipped["unreadable file"]) == (1, 0, 3)
    assert set(report.failed) == {str(docs / name) for name in ("c.pdf", "d.jsonl", "e.jsonl")}
    with pytest.raises(InputError, match=r"c\.pdf"):
        memory.add_file(docs / "c.pdf")
    assert {"Printed.", "Last."} <= ids(memory).keys()


def test_a_damaged_file_among_named_ones_says_that_nothing_was_added(memory, docs):
    revision = memory.revision()
    (docs / "a.txt").write_text("New.")
    (docs / "c.pdf").write_bytes(b"%PDF-1.4")
    with pytest.raises(InputError, match=r"c\.pdf is cut off.*nothing was added; name the folder"):
        import_files(memory.path, sorted(docs.iterdir()), (None, None))
    assert memory.revision() == revision


def test_a_memory_inside_a_folder_is_passed_over(memory, tmp_path, caplog):
    (memory.path / "derived").mkdir(exist_ok=True)
    (memory.path / "derived/log.json").write_text("{}")
    report = Memory.open(tmp_path / "inner", create=True).add_file(tmp_path)
    assert report.added == len(memory)
    assert report.skipped["memory folder"] >= 1
    assert "unknown file" not in report.skipped
    assert not caplog.text


def test_a_folder_of_documents_is_not_taken_for_a_memory(docs):
    with pytest.raises(StorageError, match="import this folder's files into a new one with"):
        Memory.open(docs)


def test_a_folder_with_nothing_readable_changes_nothing(memory, docs):
    revision = memory.revision()
    for path in docs.iterdir():
        path.unlink()
    with pytest.raises(InputError, match="it is empty"):
        memory.add_file(docs)
    (docs / "c.pdf").write_bytes(pdf(PICTURE))
    with pytest.raises(InputError, match="unreadable file: 1"):
        memory.add_file(docs)
    assert memory.revision() == revision


def test_a_moved_folder_loses_nothing_and_says_how_to_drop_the_old(memory, docs, tmp_path, caplog):
    (tmp_path / "once.txt").write_text("Unrelated.")
    memory.add_file(tmp_path / "once.txt")
    (tmp_path / "once.txt").unlink()
    moved = docs.rename(tmp_path / "moved")
    (moved / "a.txt").write_text("Kept.")
    (moved / "c.pdf").unlink()
    assert memory.add_file(moved).removed == 0
    (notice,) = caplog.messages
    assert f"`omoide remove {memory.path} --origin {docs}`" in notice
    assert "removes the 2 passages" in notice
    assert memory.remove_origin(docs) == 2
    memory.add_file(moved)
    assert caplog.messages == [notice]


def test_unknown_files_are_named(run, docs):
    for number in range(7):
        (docs / f"{number}.doc").touch()
    result = run("add", "notes", "docs")
    assert "skipped 7 unknown files, 1 duplicate." in result.stdout
    assert "'0.doc', '1.doc', '2.doc', '3.doc', '4.doc' and 2 more." in result.stderr


def test_pairs_only_accumulate(tmp_path):
    memory = Memory.open(tmp_path / "pairs", create=True)
    for target in "bc":
        (tmp_path / "a.jsonl").write_text(json.dumps({"source": "a", "target": target}))
        assert memory.add_file(tmp_path / "a.jsonl").removed == 0
    assert len(memory) == 2


def test_the_command(run, docs):
    (docs / "0.txt").write_bytes(b"\xc3\xa4 caf\xe9 noir")
    result = run("add", "notes", "docs")
    assert "a memory of passages" in result.stdout
    assert "0.txt is not valid UTF-8" in result.stderr
    (docs / "b.txt").unlink()
    assert "Removed 1 passage of changed or deleted files." in run("add", "notes", "docs").stdout
    assert 'c.pdf, page 2"' in run("export", "notes").stdout
