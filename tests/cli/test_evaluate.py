import json

import pytest

PAIRS = {f"Open file {n} now": f"Datei {n} jetzt öffnen" for n in range(20)}
FUZZY = ("--method", "fuzzy")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_without_a_test_file_entries_are_held_out(run, memory_of, tmp_path):
    memory = memory_of(PAIRS | {f"{source}.": target for source, target in PAIRS.items()})
    before = contents(memory.path)
    table = run("evaluate", "-m", "memory", *FUZZY, "--report", "proof.html").stdout
    assert "Held out 4 of 40 entries: a sample of 2 (seed 0) and its duplicates." in table
    assert "4 of 40 entries were held out" in (tmp_path / "proof.html").read_text(encoding="utf-8")

    printed = run("evaluate", "-m", "memory", *FUZZY, "--sample", 5, "--seed", 7, "--json").stdout
    record = json.loads(printed)
    assert record["held_out"] == {"sample": 5, "entries": 10, "total": 40, "seed": 7}
    assert (record["sentences"], record["in_memory"], record["identical"]) == (5, 0, 0)
    assert contents(memory.path) == before


def test_a_glossary_s_notice_comes_once(run, jsonl):
    terms = jsonl([("file", "Datei"), ("now", "")], "terms.jsonl")
    arguments = "-m", jsonl(PAIRS.items()), "--to", "de", "--glossary", terms
    assert run("evaluate", *arguments, *FUZZY).stderr.count("lack a translation") == 1


def test_the_table_has_terms_and_significance(run, jsonl):
    terms = jsonl([("file", "Datei")], "terms.jsonl")
    arguments = "-m", jsonl(PAIRS.items()), "--to", "de", "--glossary", terms
    lines = [line.split() for line in run("evaluate", *arguments, *FUZZY).stdout.splitlines()]
    assert ["hit", "rate", "of", "2", "terms", "100.0%", "100.0%"] in lines
    assert ["fuzzy+glossary", "against", "fuzzy", *["+0.0", "1.000"] * 2, "too", "few"] in lines


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--report", "missing/proof.html"], "does not exist"),
        (["--report", "."], "is a folder"),
        (["--report", "proof.pdf"], ".html"),
        (["--report", "memory/proof.html"], "is inside the memory"),
        (["-m", "pairs.jsonl", "--report", "./pairs.jsonl"], "is the memory"),
        (["pairs.jsonl", "--report", "link.html"], "is the test file"),
        (["pairs.jsonl", "--sample", "3"], "leave them out"),
        (["--sample", "20", "--report", "proof.html"], "too small"),
    ],
)
def test_a_mistake_is_refused_before_any_work(run, memory_of, jsonl, tmp_path, arguments, cause):
    memory_of(PAIRS)
    (tmp_path / "link.html").symlink_to(jsonl(PAIRS.items()))
    before = contents(tmp_path)
    result = run("evaluate", "-m", "memory", "--model", "./no model", *arguments, ok=False)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert cause in result.stderr
    assert contents(tmp_path) == before
