"""Q in the decoding loop: each row's history, from what the loop has written."""

from collections.abc import Callable, Sequence

import numpy as np
from torch import Tensor

from omoide.core.seams import Mixing, Prediction, Query, Scores
from omoide.methods.ngrams.backoff import ABSENT, NgramModel
from omoide.methods.ngrams.token_model import log_q
from omoide.models.model import LanguageModel, Model

Combine = Callable[[Tensor, Tensor, float], Tensor]  # log p_net, log Q and a weight, to one


class NgramMixing(Mixing):
    def __init__(
        self,
        model: Model,
        ngrams: NgramModel,
        queries: Sequence[Query],
        combine: Combine,
        weight: float,
    ) -> None:
        self._model, self._ngrams, self._combine = model, ngrams, combine
        self._weight = weight
        continues = isinstance(model, LanguageModel)
        self._starts = [model.card.end, *(model.prompt.decoder_start if continues else ())]
        # The output lacks a text's first token, which is a word unless the tokenizer adds one.
        if continues and not model.prompt.decoder_start:
            firsts = [query.opening[0] if query.opening else ABSENT for query in queries]
        else:
            firsts = [ngrams.vocabulary] * len(queries)
            self._starts.append(ABSENT)
        self._firsts = np.array(firsts, np.int64)

    def step(self, prediction: Prediction, output: Tensor) -> Scores:
        log_probs, positions = prediction.log_probs, prediction.log_probs.shape[1]
        recent = self._model.readable(output[:, -(positions + len(self._ngrams.levels)) :])
        tokens = np.column_stack([self._firsts, recent.cpu().numpy()])
        tokens[np.isin(tokens, self._starts)] = self._ngrams.vocabulary
        from_ngrams = log_q(self._ngrams, tokens, positions).to(log_probs.device)
        return Scores(self._combine(log_probs, from_ngrams, self._weight), weight=self._weight)

    def reorder(self, parents: Sequence[int], width: int) -> None:
        self._firsts = self._firsts[list(parents)]

    def read(self, states: Tensor) -> None:
        """Earlier states are of no use."""

    def rewind(self, positions: int) -> None:
        """No step depends on an earlier one."""
