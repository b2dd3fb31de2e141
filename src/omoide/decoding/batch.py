"""The unfinished rows of a batch. Each step runs its decoder, its mixer and its constraints."""

from collections.abc import Sequence

import torch
from torch import Tensor

from omoide.core.seams import Constraint, Mixer, Network, Prediction, Query, Scores
from omoide.decoding.hypothesis import TokenChoice, read_choices
from omoide.models.model import Model
from omoide.models.tensors import best_columns, padded


class Batch:
    def __init__(
        self,
        model: Model,
        queries: Sequence[Query],
        mixer: Mixer | None = None,
        constraints: Sequence[Constraint] = (),
        traced: bool = False,
        network: Network | None = None,
    ) -> None:
        self.model = model
        self.mixing = mixer.start(queries) if mixer else None
        self.inputs = list(range(len(queries)))  # the input of each row
        self._constraints = constraints
        self._traced = traced
        self._openings = [query.opening for query in queries]
        self._decoder = (network or model).decoder(queries)
        self._device = model.engine.device
        self._output = torch.empty(len(queries), 0, dtype=torch.int64, device=self._device)

    def prefill(self) -> Scores:
        """Read each row's prompt, or the decoder's start tokens, and score its first token."""
        if not any(self._openings):
            start = padded([self.model.prompt.decoder_start] * len(self.inputs), 0, self._device)
            whole = self._decoder.step(start)
            return self._score(Prediction(whole.log_probs[:, -1:], whole.states[:, -1:]))
        prompts = padded(self._openings, 0, self._device)
        self._output = prompts[:, 1:]
        if prompts.shape[1] > 1:
            states = self._decoder.read(prompts[:, :-1])
            if self.mixing is not None:
                self.mixing.read(states)
        return self._score(self._decoder.step(prompts[:, -1:]))

    def decode_step(self, tokens: Sequence[Sequence[int]]) -> Scores:
        """Append the same number of tokens to each row, and score what follows each of them."""
        added = padded(tokens, 0, self._device)
        self._output = torch.cat([self._output, added], dim=1)
        return self._score(self._decoder.step(self.model.readable(added)))

    def draft_with_model(self, token: int, most: int) -> tuple[list[int], Scores]:
        """Append a token to the only row, and let the model alone draft up to `most` more.

        Returns the draft and the scores after each appended token, which are mixed in one step.
        """
        tokens, predictions = [token], []
        while True:
            last = self.model.readable(padded([tokens[-1:]], 0, self._device))
            predictions.append(self._decoder.step(last))
            likeliest = int(best_columns(predictions[-1].log_probs))
            if len(tokens) > most or likeliest == self.model.info.end:
                break
            tokens.append(likeliest)
        self._output = torch.cat([self._output, padded([tokens], 0, self._device)], dim=1)
        log_probs = torch.cat([each.log_probs for each in predictions], dim=1)
        states = torch.cat([each.states for each in predictions], dim=1)
        return tokens[1:], self._score(Prediction(log_probs, states))

    def _score(self, prediction: Prediction) -> Scores:
        if self.mixing is None:
            scores = Scores(prediction.log_probs)
        else:
            scores = self.mixing.step(prediction, self._output)
        for constraint in self._constraints:  # After mixing, or a neighbour could undo them.
            constraint(scores, self._output, self.inputs)
        return scores

    def choose(self, scores: Scores, positions: Tensor, columns: Tensor) -> list[TokenChoice]:
        return read_choices(scores, positions, columns, self._traced)

    def reorder(self, parents: Sequence[int], width: int) -> None:
        self._decoder.reorder(parents, width)
        if self.mixing is not None:
            self.mixing.reorder(parents, width)
        self._output = self._output[list(parents)]
        self.inputs = [self.inputs[parent] for parent in parents]

    def rewind(self, positions: int) -> None:
        self._decoder.rewind(positions)
        if self.mixing is not None and positions:  # A mixer's `[:-0]` would forget everything.
            self.mixing.rewind(positions)
        self._output = self._output[:, : self._output.shape[1] - positions]

    def arange(self, count: int) -> Tensor:
        return torch.arange(count, device=self._device)


def compacted(survivors: Sequence[int]) -> list[int]:
    """Order the surviving rows so that most keep their place, and their KV cache stays put."""
    alive = set(survivors)
    movers = (survivor for survivor in survivors if survivor >= len(survivors))
    return [place if place in alive else next(movers) for place in range(len(survivors))]
