"""The model-labelled minimal pairs, which measure how often a fuzzy match leaks."""

import csv
import re
from collections import Counter
from pathlib import Path

import pytest
from rapidfuzz.distance import Levenshtein

BENCHMARKS = Path(__file__).parents[1] / "benchmarks/translation"
SIZES = {"test": 200, "dev": 120}
KINDS = ("number", "name", "negation", "opposite")


def read(part):
    with (BENCHMARKS / f"minimal_pairs.{part}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def words(text):
    return text.lower().split()


@pytest.mark.parametrize("part", SIZES)
def test_the_kinds_have_equal_shares(part):
    rows = read(part)
    assert all(list(row) == ["kind", "source", "target", "input", "old", "new"] for row in rows)
    assert Counter(row["kind"] for row in rows) == dict.fromkeys(KINDS, SIZES[part] // 4)
    assert len({row["source"] for row in rows}) == len(rows)


@pytest.mark.parametrize("part", SIZES)
def test_an_input_differs_little_from_its_entry(part):
    for row in read(part):
        assert 4 <= len(words(row["source"])) <= 25, row
        assert 1 <= Levenshtein.distance(words(row["source"]), words(row["input"])) <= 3, row


@pytest.mark.parametrize("part", SIZES)
def test_the_entry_has_the_old_content_and_not_the_new(part):
    for row in read(part):
        assert re.search(row["old"], row["target"], re.IGNORECASE), row
        assert not re.search(row["new"], row["target"], re.IGNORECASE), row


@pytest.mark.parametrize("part", SIZES)
def test_negations_are_added_and_removed_equally_often(part):
    negations = [row for row in read(part) if row["kind"] == "negation"]
    added = sum(row["old"].startswith("^(?!") for row in negations)
    removed = sum(row["new"].startswith("^(?!") for row in negations)
    assert added + removed == len(negations)
    assert abs(added - removed) <= 2


def test_the_two_sets_share_no_sentence_frame():
    tuning = [words(row["source"]) for row in read("dev")]
    for row in read("test"):
        source = words(row["source"])
        assert max(Levenshtein.normalized_similarity(source, each) for each in tuning) <= 0.6, row
