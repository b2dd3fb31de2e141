import re
from functools import cache
from itertools import compress

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_pairs import PAIRS, memory_in

from omoide import OmoideError, Translator
from omoide.cli.output.explanation import explain
from omoide.methods.training.data import ScratchData
from omoide.methods.translation.neighbor_edit.editor import (
    Editor,
    EditState,
    EditToken,
    Oracle,
    Policies,
    read,
    with_gaps,
)
from omoide.methods.translation.neighbor_edit.method import NeighborEdit
from omoide.methods.translation.neighbor_edit.training import NeighborEditTraining
from omoide.models.torch.training.scratch import EncodedSources, Shape, new_translator
from omoide.tasks.train import train

SIZES = {"layers": 1, "width": 48, "heads": 2, "merges": 200, "dropout": 0.0}
TOKENS = st.lists(st.integers(4, 8), max_size=9).map(tuple)


@cache
def distance(a, b):
    if not (a and b):
        return len(a) + len(b)
    if a[0] == b[0]:
        return distance(a[1:], b[1:])
    return 1 + min(distance(a[1:], b), distance(a, b[1:]))


@given(TOKENS, TOKENS)
def test_the_oracle_reaches_the_reference_in_one_round_by_the_fewest_edits(current, reference):
    oracle = Oracle.of(current, reference)
    gapped, fills = (
        with_gaps([*compress(current, oracle.keeps)], oracle.counts, 0),
        iter(oracle.fills),
    )
    assert tuple(token or next(fills) for token in gapped) == reference
    assert oracle.keeps.count(False) + sum(oracle.counts) == distance(current, reference)


def test_the_oracle_leaves_the_reference_alone_and_substitutes_nothing():
    assert Oracle.of([5, 6], [5, 6]) == Oracle([True, True], [0, 0, 0], [])
    swapped = Oracle([True, False, True, True, True], [0, 1, 0, 0, 0], [9])
    assert Oracle.of([4, 5, 6, 7, 8], [4, 9, 6, 7, 8]) == swapped


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return new_translator(Shape(1, 16, 2, 16, 0.0, 64), 20, ("en", "de")).eval()


def test_the_decoder_reads_both_ways_and_not_its_padding(network):
    encoded = EncodedSources.of(network, [[5], [5], [5, 6, 7]])
    first, changed, _ = read(encoded, [[7, 8], [7, 9], [4] * 9])
    assert not torch.allclose(first[1], changed[1])
    torch.testing.assert_close(first, read(EncodedSources.of(network, [[5]]), [[7, 8]])[0])


@pytest.mark.parametrize("keep", [0, 1])
def test_edits_that_cycle_or_grow_come_to_an_end(network, keep):
    policies = Policies(16)
    with torch.no_grad():
        policies.keep.bias[keep] = policies.count.bias[3] = 100
    draft = EditState(0, [EditToken(5)], 12)
    Editor(network, policies, str, 10, 0.0).edit([[5]], [draft])
    assert len(draft.tokens) == (12 if keep else 3)
    assert len(draft.rounds) <= 3


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    return memory_in(tmp_path_factory.mktemp("pairs"))


@pytest.mark.parametrize("threshold", [0, 1])
def test_the_threshold_chooses_the_scheme_and_no_pair_is_its_own_neighbour(memory, threshold):
    options = NeighborEditTraining(**SIZES, threshold=threshold)
    objective = options.from_scratch(ScratchData([memory], ("en", "de")))
    for row in objective.rows:
        target = objective.vocabulary.bpe().encode(row.target, add_special_tokens=False).ids
        nearest, partial = objective.start(row, target)
        assert nearest == (None if threshold else objective.neighbour(row)) != target
        assert all(Oracle.of(partial, target).keeps)


@pytest.fixture(scope="module")
def folder(memory, tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    report = train(
        NeighborEditTraining(**SIZES), memory, folder, steps=160, batch_size=12, dev=memory
    )
    assert report.after.value > report.before.value + 15
    return folder


def test_kept_words_point_to_their_entry_and_the_rounds_add_up(folder, memory_of, capsys):
    source, target = list(PAIRS.items())[1]
    others = memory_of({x: y for x, y in PAIRS.items() if x != source})
    result = Translator(others, model=folder).translate(source)
    assert result.text == target
    (entry,) = result.entries

    def without(fate, each):
        return "".join(text for its, text in each.record["parts"] if its != fate)

    befores, afters = ([without(f, r) for r in result.details] for f in ("inserted", "deleted"))
    assert befores == [entry.target, *afters[:-1]]
    assert afters[-1] == target
    assert all(0 <= each.record["passes"] <= 3 for each in result.details)
    lent = {word for s in result.spans if s.entry for word in target[s.start : s.end].split()}
    assert lent == set(target.split()) & set(entry.target.split())

    explain(result, stacked=False)
    assert re.search(r"round 1: .*\[-.+-\]\{\+.+\+\}", capsys.readouterr().out)
    assert result.to_json()["rounds"][0]["number"] == 1
    copying = Translator(others, model=folder, method=NeighborEdit(rounds=0))
    assert copying.translate(source).text == entry.target


def test_it_starts_empty_without_a_memory_and_serves_no_other_method(folder, memory, checkpoint):
    result = Translator(model=folder).translate("Open the 語 door")
    assert {fate for fate, _ in result.details[0].record["parts"]} <= {"inserted"}
    with pytest.raises(OmoideError, match="works with neighbor-edit alone"):
        Translator(memory, model=folder, method="gated")
    with pytest.raises(OmoideError, match="not trained with neighbor-edit"):
        Translator(memory, model=checkpoint("marian"), method="neighbor-edit").translate("A door")
