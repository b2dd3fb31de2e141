"""s_t, the vector that lexical enrichment adds for a token."""

import logging
from collections.abc import Callable

import numpy as np

from omoide.core.errors import ModelError
from omoide.memory.derived.folder import Derived
from omoide.memory.derived.key_log import KeyLog, LogRows
from omoide.methods.retrieval.resources import Setup
from omoide.models.encoders.arrays import Floats, Ids
from omoide.models.encoders.heads import MaskedLmHead, input_embeddings, load_head
from omoide.models.encoders.sentences import SentenceEncoder

TokenVectors = Callable[[Ids], Floats]

_BATCH = 256  # tokens that are optimised and saved together
_GPU_BATCH = 2048


def static_vectors(encoder: SentenceEncoder) -> TokenVectors:
    table = input_embeddings(encoder.checkpoint)
    if table.shape[1] != encoder.tokens_alone([0]).shape[1]:
        raise ModelError(
            f"The input embeddings of {encoder.name} differ in width from its vectors; "
            "leave static unset."
        )
    return lambda tokens: table[tokens]


def head_vectors(encoder: SentenceEncoder, name: str | None, setup: Setup) -> TokenVectors:
    head = load_head(encoder, name, setup.progress)
    if isinstance(head, MaskedLmHead):
        return lambda tokens: optimised(head, tokens, setup)
    return lambda tokens: head.alone[tokens]  # what an approximate head is made from


def optimised(head: MaskedLmHead, tokens: Ids, setup: Setup) -> Floats:
    """Find s_t by inverting the head. Results are cached beside the head, for all memories."""
    log = KeyLog(Derived(head.checkpoint.prepared), "inverted-head")
    missing = np.setdiff1d(tokens, log.read().rows["digest"])
    if len(missing):
        from omoide.methods.retrieval.vocabulary_projection.inversion import Inverter

        inverter = Inverter(head.weights, setup.device)
        size = _BATCH if setup.device in (None, "cpu") else _GPU_BATCH
        with setup.progress("Finding token vectors", len(missing)) as advance:
            for batch in np.split(missing, range(size, len(missing), size)):
                found = zip(batch, *inverter.invert(batch), strict=True)
                rows = [LogRows.of(token, [int(done)], s[None]) for token, s, done in found]
                log.append(rows, {"model": head.checkpoint.name})
                advance(len(batch))
    logged = log.read()
    order = logged.rows["digest"].argsort()
    places = order[logged.rows["digest"].searchsorted(tokens, sorter=order)]
    if len(missing) and (failed := np.count_nonzero(logged.rows["token"][places] == 0)):
        logging.getLogger(__name__).warning(
            f"The vectors of {failed:,} of {len(tokens):,} tokens did not converge; "
            "each is used as its last step left it."
        )
    return logged.states[places].astype(np.float32)
