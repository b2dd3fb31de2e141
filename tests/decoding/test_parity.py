"""With `raw` and no memory, our loops write the tokens that transformers' `generate` writes."""

import pytest
from tiny_models import FAMILIES, SENTENCES, generate

from omoide.core.seams import Query
from omoide.decoding.decode import decode
from omoide.decoding.settings import Settings

TEXTS = [*SENTENCES[:5], "Öl {}"]
LENGTH = 14


@pytest.mark.parametrize("beam", [1, 2, 4])
@pytest.mark.parametrize("family", FAMILIES)
def test_tokens_equal_those_of_generate(family, beam, tiny, checkpoint):
    model = tiny(family, "torch")
    queries = [Query(text, model.tokenizer.source(text)[0]) for text in TEXTS]
    ours = decode(model, queries, None, Settings(beam, raw=True, max_length=LENGTH))
    theirs = generate(family, checkpoint(family), TEXTS, beam, LENGTH)
    assert [hypothesis.tokens for hypothesis in ours] == theirs
    assert len({tuple(tokens) for tokens in theirs}) > 1, "the model must heed its source"
