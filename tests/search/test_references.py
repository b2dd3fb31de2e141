import json
import logging
import shutil

import pytest

from omoide.core.cache import cache_root
from omoide.core.entries import Languages
from omoide.core.errors import InputError, StorageError
from omoide.memory.references import merged
from omoide.memory.references.catalogs import distance
from omoide.memory.references.merged import open_references
from omoide.search.lexical.fuzzy import FuzzyRetriever
from omoide.search.references import References


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OMOIDE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(merged, "RECHECK_SECONDS", -1)


@pytest.fixture
def tree(tmp_path):
    return tmp_path / "locale"


@pytest.fixture
def catalog(tree):
    def write(name, pairs, locale="de", project=None, path=None):
        path = tree / (path or f"{locale}/LC_MESSAGES/{name}.po")
        path.parent.mkdir(parents=True, exist_ok=True)
        header = f"Project-Id-Version: {project or name} 1.0\nLanguage: {locale[:2]}\n"
        units = {"": header + "Content-Type: text/plain; charset=UTF-8\n", **pairs}
        quoted = [[json.dumps(t, ensure_ascii=False) for t in unit] for unit in units.items()]
        path.write_text("".join(f"msgid {s}\nmsgstr {t}\n\n" for s, t in quoted), "utf-8")
        return path

    return write


def opened(*paths, to="de"):
    return open_references(paths, Languages("en", to))


def offered(memory, text, own=None):
    return [(p.text, p.votes, p.total) for p in References(memory, own).proposals(text)]


def cached_bytes():
    return b"".join(path.read_bytes() for path in cache_root().rglob("*") if path.is_file())


def test_each_project_has_one_vote_however_it_spells_a_label(tree, catalog):
    for name in "psql", "initdb", "pg_dump":
        catalog(name, {"Paste": "Kleister"}, project=f"{name} (PostgreSQL)")
    catalog("gedit", {"_Paste": "E_infügen"})
    source = catalog("tar", {"paste:": "einfügen:"}, project="GNU tar")
    memory = opened(tree)
    assert offered(memory, "Paste…") == [("Einfügen…", 2, 3), ("Kleister…", 1, 3)]
    assert [entry.target for entry in memory] == ["E_infügen"]
    best, other = References(memory).proposals("paste")
    assert (best.text, best.entry.origin.file) == ("einfügen", str(source))
    assert best.entry.is_reference and other.confidence < best.confidence < 1


@pytest.mark.parametrize(
    ("tag", "wanted", "expected"),
    [
        ("de", "de-DE", 0),
        ("de-DE", "de", 0),
        ("de", "de-AT", 1),
        ("de-CH", "de", None),
        ("pt", "pt-BR", None),
        ("pt-BR", "pt", None),
        ("pt", "pt-PT", 0),
        ("zh-CN", "zh-Hans", 0),
        ("zh-CN", "zh-TW", None),
        ("zh", "zh-TW", None),
        ("sr", "sr-Latn", None),
    ],
)
def test_variants_of_a_language_are_not_mixed_up(tag, wanted, expected):
    assert distance(tag, wanted) == expected


def test_only_the_catalogs_of_the_language_are_read(tree, catalog):
    catalog("a", {"File": "Ficheiro"}, "pt")
    catalog("a", {"File": "Arquivo"}, "pt_BR")
    catalog("b", {"Screen": "Tela"}, "pt_BR", path="b/po/pt_BR.po")
    catalog("a", {"January": "Januar", "File": "Datei"})
    catalog("b", {"January": "Januar"})
    catalog("a", {"January": "Jänner"}, "de_AT")
    assert [entry.target for entry in opened(tree, to="pt")] == ["Ficheiro"]
    assert {entry.target for entry in opened(tree, to="pt-BR")} == {"Arquivo", "Tela"}
    assert {entry.target for entry in opened(tree, to="de-AT")} == {"Jänner", "Datei"}
    assert not len(open_references([tree], Languages("fr", "de")))


def test_a_folder_name_may_tell_the_project_and_the_languages(tree, jsonl):
    files = {"a-en-de/train": "Kleben", "a-en-de/dev": "Kleben", "a-en-fr/dev": "Coller", "x": "?"}
    for name, target in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        jsonl([("Paste", target)], f"locale/{name}.jsonl")
    assert offered(opened(tree), "Paste") == [("Kleben", 1, 1)]


def test_damaged_and_foreign_files_are_skipped_and_counted(tree, catalog, caplog):
    good = catalog("a", {"Paste": "Einfügen"})
    good.with_name("b.mo").write_bytes(b"\xde\x12\x04\x95 cut off")
    late = catalog("c", {f"Word {n}": f"Wort {n}" for n in range(500)})
    late.write_text(late.read_text() + 'msgid "cut')
    catalog("d", {"Paste": "Coller"}, "fr", path="de/LC_MESSAGES/d.po")
    (tree / "loop").symlink_to(tree)
    with caplog.at_level(logging.INFO):
        assert [entry.target for entry in opened(tree)] == ["Einfügen"]
    assert "1 in another language, 1 read, 2 unreadable" in caplog.text
    with pytest.raises(InputError, match="no reference at"):
        opened(tree / "missing")


def test_what_is_no_translation_is_left_out(tree, catalog):
    catalog("iso_639-3", {"Even": "Ewenisch", "Male": "Male", "German": "Deutsch"})
    catalog("towns", {f"Town {n}": f"Town {n}" for n in range(150)} | {"Nice": "Nizza"})
    left = {"translator-credits": "Erika", "default:LTR": "default:LTR", "Open %s": "Öffnen"}
    catalog("a", left | {"Nobody has translated this": "Nobody has translated this"})
    catalog("b", {"OK": "OK", "keyboard label|Space": "Leertaste"})
    assert {entry.source for entry in opened(tree)} == {"German", "OK", "Space"}


def test_it_is_rebuilt_only_when_its_catalogs_change(tree, catalog):
    catalog("a", {"Paste": "Einfügen", "Secret": "Geheimwort"})
    revision = (memory := opened(tree)).revision()
    catalog("a", {"Paste": "Coller"}, "fr")
    assert opened(tree).revision() == revision
    catalog("a", {"Paste": "Einsetzen"})
    assert offered(memory, "Paste") == [("Einsetzen", 1, 1)]
    assert b"Geheimwort" not in cached_bytes()


def test_the_copy_is_private_and_goes_with_any_of_its_sources(tree, catalog, jsonl):
    catalog("a", {"Secret": "Geheimwort"})
    other = jsonl([("Cut", "Ausschneiden")])
    with pytest.raises(StorageError):
        opened(tree, other).add("a", "b")
    assert all(not each.stat().st_mode & 0o077 for each in (cache_root() / "references").iterdir())
    assert b"Geheimwort" in cached_bytes()
    shutil.rmtree(tree)
    opened(other)
    assert b"Geheimwort" not in cached_bytes()


def test_a_memory_is_only_read_and_its_removals_are_erased(memory_of):
    source = memory_of({"Secret": "Geheimwort", "Paste": "Kleister"})
    source.add("Paste", "Einfügen")
    before = {path: path.read_bytes() for path in source.path.rglob("*")}
    references = References(opened(source.path))
    assert [hit.entry.target for hit in references.retrieve("Paste")] == ["Einfügen"]
    assert before == {path: path.read_bytes() for path in source.path.rglob("*")}
    source.remove(1)
    assert b"Geheimwort" not in cached_bytes()
    assert (references.proposals("Secret"), len(references.proposals("Paste"))) == ([], 1)


def test_references_stay_behind_the_users_entries(tree, catalog, memory_of):
    many = {f"Open the door {n}": f"Tür {n} öffnen" for n in range(99)}
    catalog("a", many | {"Open the door": "Tür auf", "_Checks": "_Schecks"})
    own = FuzzyRetriever([memory_of({"checks:": "Prüfungen:", "Open it": "Öffne es"})])
    references = References(opened(tree), own, rank=1)
    first, *rest = references.retrieve("Open the door")
    assert (first.entry.target, first.is_reference) == ("Öffne es", False)
    assert rest[0].entry.target == "Tür auf" and len(rest) <= 24
    assert all(hit.is_reference and hit.score < 1 and hit.rank == 1 for hit in rest)
    assert [hit.entry.target for hit in references.retrieve("Checks")] == ["Prüfungen:"]
    assert references.proposals("Checks") == []


def test_a_reference_must_add_something(tree, catalog, memory_of):
    catalog("a", {"The item": "Der Punkt", "Visibility": "Sichtbarkeit"})
    own = FuzzyRetriever([memory_of({"Item name": "Objektname"})])
    hits = References(opened(tree), own).retrieve("Item visibility")
    assert [hit.entry.target for hit in hits] == ["Objektname", "Sichtbarkeit"]
