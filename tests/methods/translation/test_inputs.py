"""fuzzy-repair and similar-translations."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from omoide.core.seams import Query
from omoide.methods.translation.fuzzy_repair import FuzzyRepair
from omoide.methods.translation.shared.appended_targets import RELATED, AppendedTarget, appended
from omoide.methods.translation.shared.objective import entry_of, queries_of
from omoide.methods.translation.shared.related_tokens import AlignedPair, common_subsequence
from omoide.methods.translation.similar_translations import (
    SimilarTranslations,
    marked,
    shared_ngram,
)


def test_a_threshold_above_one_leaves_the_data_unchanged(objective):
    made = objective(FuzzyRepair(threshold=1.1))
    batch = made.batch(0, 0)
    assert all(made.matches.rows(query, 99) == [query] for query in queries_of(batch))
    assert torch.allclose(made.losses(batch), made.plain_losses(batch), atol=1e-4)


@pytest.mark.parametrize(
    ("format", "shown"), [("concatenated", [3, 0]), ("separate", [1, 1, 1, 0])]
)
def test_rows_have_the_input_whole_and_then_other_entries(objective, format, shown):
    made = objective(FuzzyRepair(format, matches=3))
    batch, end = made.batch(0, 0), made.model.info.end
    held_out = set(map(entry_of, made.dev))
    for example, query in zip(batch, queries_of(batch), strict=True):
        rows = made.matches.rows(query, 200)
        assert [len(row.examples) for row in rows] == shown
        for row in rows:
            assert not {entry_of(example), *held_out} & set(row.examples)
            targets = [token for entry in row.examples for token in made.entries[entry].target]
            assert [*row.input, end] == [*example.text.source, end, *targets]


def test_a_duplicate_is_no_match_in_training(objective, pairs):
    made = objective(FuzzyRepair())
    entry = next(iter(made.entries))
    assert entry in {hit.entry for hit in made.resources.retriever.retrieve(f"{entry.source} now")}
    assert entry not in {
        hit.entry for hit in made.resources.retriever.retrieve(f"{entry.source.upper()}!")
    }


@given(st.lists(st.integers(0, 6), max_size=3), st.integers(0, 20))
def test_it_is_the_matches_that_are_cut(lengths, room):
    shown = [
        AppendedTarget(n, [7] * length, [RELATED] * length) for n, length in enumerate(lengths)
    ]
    row = appended(Query("", [1, 2, 3]), shown, 0, room)
    assert row.input[:3] == [1, 2, 3]
    assert len(row.tags) == len(row.input) <= max(room, 3)
    assert [tag == RELATED for tag in row.tags] == [token == 7 for token in row.input]
    assert row.input.count(0) == len(row.examples)


def inputs(model, links, matched):
    """With words for tokens."""
    end, x = model.info.end, ["the", "red", "door", "is", "open"]
    pair = AlignedPair(
        ["the", "blue", "door", "is", "open"],
        [*["die", "blaue", "Tür", "ist", "offen"], end],
        links,
    )
    matched = common_subsequence(x, pair.source) if matched is None else matched
    kinds = "tagged", "related"
    return [appended(Query("", x), [marked(None, model, pair, matched, k)], end, 99) for k in kinds]


def test_the_inputs_of_the_door(tiny):
    tagged, related = inputs(tiny(), [{place} for place in range(6)], None)

    def spelt(query):
        return " ".join("‖" if each == tiny().info.end else each for each in query.input)

    assert spelt(tagged) == "the red door is open ‖ die blaue Tür ist offen"
    assert " ".join("STRE"[tag] for tag in tagged.tags) == "S S S S S R T R T T T"
    assert spelt(related) == "the red door is open ‖ die ‖ Tür ist offen"


@given(
    st.lists(st.sets(st.integers(0, 4), max_size=2), min_size=6, max_size=6),
    st.sets(st.integers(0, 4)),
)
def test_the_retained_words_are_those_tagged_as_related(tiny, links, matched):
    tagged, related = inputs(tiny(), links, matched)
    kept = [word for word in related.input[5:] if word != tiny().info.end]
    assert kept == [w for w, tag in zip(tagged.input, tagged.tags, strict=True) if tag == RELATED]
    assert len(kept) == sum(bool(its) and its <= matched for its in links[:5])


def test_zero_tags_equal_the_whole_target(objective):
    whole, tagged = (objective(SimilarTranslations(each)) for each in ("whole", "tagged"))
    batch = whole.batch(0, 0)
    assert torch.allclose(tagged.losses(batch), whole.losses(batch))
    assert not torch.allclose(whole.losses(batch), whole.plain_losses(batch))
    tagged.tags.embeddings.weight.data[1:] = 1
    assert not torch.allclose(tagged.losses(batch), whole.losses(batch))


def test_each_retrieval_has_its_own_measure_and_the_first_to_find_counts(objective, encoder):
    assert shared_ngram(["a", "b", "c", "d", "e"], ["c", "d", "e", "x", "a", "b"]).size == 3
    similar = objective(SimilarTranslations(retrieval="fm,nm,em", retriever=encoder)).similar
    text = "Please do not Close the house today or else"
    query = Query(text, similar.resources.model.tokenizer.source(text)[0])

    def shown(**thresholds):
        return replace(similar, options=replace(similar.options, **thresholds)).augment(query, 200)

    assert shown(em=1.1) == query
    assert [entry.source for entry in shown(nm=4).examples] == ["Close the house today"]
    assert "E" not in {"STRE"[tag] for tag in shown(nm=4).tags}
    assert {"STRE"[tag] for tag in shown(em=0).tags} == {"S", "R", "E"}
