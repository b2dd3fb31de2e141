from dataclasses import replace

import pytest

from omoide import Translator
from omoide.core.seams import Query
from omoide.decoding.decode import decode
from omoide.decoding.settings import Settings

PAIRS = {"Open the red file now": "Öffne die rote Datei jetzt", "Close the door": "Tür zu"}
TEXTS = ["Open the red file", "Close it", "The door of the house is open and red"]
SETTINGS = Settings(raw=True, max_length=20)  # longer than two steps of forced decoding


def queries_of(model):
    return [Query(text, model.tokenizer.source(text)[0]) for text in TEXTS]


@pytest.mark.parametrize(
    ("family", "method"),
    [
        *(("marian", each) for each in ("gated", "knn-mt", "sk-mt", "fast-knn-mt", "pieces")),
        ("t5", "gated"),
        ("llama", "gated"),
    ],
)
def test_forcing_an_output_gives_the_scores_of_generating_it(checkpoint, memory_of, family, method):
    backend = Translator(memory_of(PAIRS), model=checkpoint(family), method=method).backend
    queries = queries_of(backend.model)
    generated = decode(backend.model, queries, backend.mixer, SETTINGS)
    # Rows of several lengths, without the last token, which the length limit forces.
    given = [
        each.tokens[: max(1, len(each.tokens) - 1 - 5 * n)] for n, each in enumerate(generated)
    ]
    queries = [replace(query, output=tokens) for query, tokens in zip(queries, given, strict=True)]
    forced = decode(backend.model, queries, backend.mixer, SETTINGS)
    assert [each.tokens for each in forced] == given
    for own, other in zip(generated, forced, strict=True):
        wanted = [choice.log_prob for choice in own.choices[: len(other.tokens)]]
        assert [choice.log_prob for choice in other.choices] == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("length", [1, 2])
def test_a_banned_run_is_not_written_and_other_inputs_are_left_alone(tiny, beam, length):
    queries, settings = queries_of(tiny()), replace(SETTINGS, beam=beam)
    before = decode(tiny(), queries, None, settings)
    run = before[1].tokens[1 : 1 + length]
    queries[1] = replace(queries[1], banned=[run])
    after = decode(tiny(), queries, None, settings)
    written = after[1].tokens
    assert len(run) == length
    assert run not in (written[start : start + length] for start in range(len(written)))
    assert [each.tokens for each in after[::2]] == [each.tokens for each in before[::2]]
