"""Runs a mixer inside transformers' `generate`.

That loop does not report when it reorders beams or rejects a draft, so both are inferred by
comparing each forward pass's tokens with those of the pass before.
"""

import logging
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from omoide.core.errors import InputError, ModelError
from omoide.core.seams import Mixing, Prediction, Query, Scores
from omoide.models.model import Model
from omoide.models.torch.external import ExternalModel
from omoide.models.torch.generation import ForwardPass, GenerateInputs

# The log of the weight that the model keeps even at λ = 1, so that a ban never leaves no token.
FLOOR = -50.0

Start = Callable[[Sequence[Query]], Mixing | None]

logger = logging.getLogger(__name__)


class GenerateRescorer:
    """Mixes the memory into the logits of each forward pass of one call of `generate`."""

    def __init__(
        self, model: Model, external: ExternalModel, start: Start, inputs: GenerateInputs
    ) -> None:
        self._model, self._external, self._start, self._inputs = model, external, start, inputs
        self._is_causal = model.info.causal
        self._count, prompt = (1, 1) if inputs.tokens is None else inputs.tokens.shape
        self._lead = 1 if self._is_causal else len(model.prompt.decoder_start)  # not output
        self._given = prompt if self._is_causal else self._lead  # tokens that are not chosen
        self._mixing: Mixing | None = None
        self._seen: Tensor | None = None  # the tokens of the mixing's rows
        self._padding = torch.zeros(self._count, dtype=torch.int64)
        self._has_warned = False

    def __call__(self, step: ForwardPass) -> Tensor | None:
        if step.tokens.shape[1] < self._lead:  # A language's token is yet to be forced.
            return None
        with self._model.running(), torch.autocast(step.states.device.type, enabled=False):
            logits = (
                self._prefill(step) if self._seen is None else self._decode_step(step, self._seen)
            )
        if logits is None:
            return None
        # The copy also leaves inference mode, so that logits processors may write to it.
        return logits.repeat_interleave(len(step.tokens) // len(logits), 0)

    def _prefill(self, step: ForwardPass) -> Tensor | None:
        """An input's rows are all equal at first, so only one of them is mixed."""
        width = len(step.tokens) // self._count
        tokens, states = step.tokens[::width], step.states[::width]
        # Drafts may follow the prompt.
        n = min(max(1, tokens.shape[1] - self._given + 1), step.logits.shape[1])
        if self._is_causal:
            if step.mask is not None:
                self._padding = _left_padding(step.mask[::width])
            queries = self._openings(tokens[:, : tokens.shape[1] - n + 1])
        else:
            queries = self._sources()
            self._require_decoder_start(step.tokens)
        self._mixing, self._seen = self._start(queries), tokens.clone()
        if self._mixing is None:
            return None
        if self._is_causal and states.shape[1] > n:
            self._mixing.read(states[:, :-n])
        return self._mix(self._mixing, tokens, states[:, -n:], step.logits[::width, -n:])

    def _decode_step(self, step: ForwardPass, seen: Tensor) -> Tensor | None:
        if self._mixing is None:
            return None
        rows, length = step.tokens.shape
        n = step.states.shape[1] if step.states.shape[1] < length else 1  # or there is no cache
        kept = step.tokens[:, :-n]
        if rejected := seen.shape[1] - kept.shape[1]:
            self._mixing.rewind(rejected)
            seen = seen[:, : kept.shape[1]]
        if not torch.equal(seen, kept):
            self._mixing.reorder(parents_of(kept, seen, self._count), rows // self._count)
        self._seen = step.tokens.clone()
        return self._mix(self._mixing, step.tokens, step.states[:, -n:], step.logits[:, -n:])

    def _mix(self, mixing: Mixing, tokens: Tensor, states: Tensor, logits: Tensor) -> Tensor:
        output = tokens[:, self._lead :]
        padding = self._padding.to(output.device).repeat_interleave(len(output) // self._count)
        follows_padding = torch.arange(output.shape[1], device=output.device) < padding[:, None]
        logits = logits.float()
        scores = mixing.step(
            Prediction(logits.log_softmax(-1), states), output.masked_fill(follows_padding, -1)
        )
        # At the model's own level, since a repetition penalty goes by a logit's sign.
        mixed = _writable(scores, self._model.info.unknown) + logits.logsumexp(-1, keepdim=True)
        return mixed.maximum(logits + FLOOR)

    def _openings(self, prompts: Tensor) -> list[Query]:
        rows = zip(prompts.tolist(), self._padding.tolist(), strict=True)
        openings = [row[padding:] for row, padding in rows]
        return [Query(self._external.text(each), (), opening=each) for each in openings]

    def _sources(self) -> list[Query]:
        tokens, mask = self._inputs.tokens, self._inputs.mask
        assert tokens is not None
        if mask is None:
            pad = self._external.network.config.pad_token_id
            mask = tokens != (-1 if pad is None else pad)
        rows = zip(tokens, mask.bool(), strict=True)
        sources = [self._without_prompt(row[is_real].tolist()) for row, is_real in rows]
        return [Query(self._external.text(source), source) for source in sources]

    def _without_prompt(self, whole: list[int]) -> list[int]:
        info, prompt = self._model.info, self._model.prompt
        source = whole[len(prompt.source_prefix) : len(whole) - len(prompt.source_suffix)]
        if whole == [*prompt.source_prefix, *source, *prompt.source_suffix]:
            return source
        if not self._has_warned:  # A tuned model may well have a prompt of its own.
            self._has_warned = True
            logger.warning(
                "An input does not have the form %r, in which the keys for %s are made, "
                "so the memory may help less.",
                " … ".join(map(self._shown, (prompt.source_prefix, prompt.source_suffix))).strip(),
                self._model.languages,
            )
        return [token for token in whole if token == info.unknown or token not in info.specials]

    def _require_decoder_start(self, tokens: Tensor) -> None:
        start = self._model.prompt.decoder_start
        if (tokens[:, : len(start)] != tokens.new_tensor(start)).any():
            option = "forced_bos_token_id" if len(start) > 1 else "decoder_start_token_id"
            raise InputError(
                f"The output does not begin with {self._shown(start)!r}, as those of a memory for "
                f"{self._model.languages} do; pass {option}={start[-1]}."
            )

    def _shown(self, tokens: Sequence[int]) -> str:
        return self._external.text(tokens, specials=True)


def parents_of(rows: Tensor, before: Tensor, inputs: int) -> list[int]:
    """For each row, find a row of the pass before that has the same input and tokens."""
    if rows.shape[1] == before.shape[1]:
        length, width = rows.shape[1], len(before) // inputs
        same = (rows.reshape(inputs, -1, 1, length) == before.reshape(inputs, 1, -1, length)).all(3)
        if same.any(2).all():  # [inputs, rows of each, earlier rows of each]
            firsts = torch.arange(inputs, device=rows.device)[:, None] * width
            return (firsts + same.byte().argmax(2)).flatten().tolist()
    raise ModelError(
        "The memory cannot follow this way of decoding; use greedy search, sampling or beams."
    )


def _left_padding(mask: Tensor) -> Tensor:
    is_padding = mask == 0
    if (is_padding[:, 1:] & ~is_padding[:, :-1]).any():
        raise InputError(
            "A prompt has padding after a token; tokenise the batch with padding_side='left'."
        )
    return is_padding.sum(1)


def _writable(scores: Scores, unknown: int | None) -> Tensor:
    """Drop the columns beyond the vocabulary, and add their mass to the unknown token."""
    vocabulary = scores.log_probs.shape[-1] - scores.spare_columns
    within, beyond = scores.log_probs[..., :vocabulary], scores.log_probs[..., vocabulary:]
    if scores.spare_columns and unknown is not None:
        within[..., unknown] = within[..., unknown].logaddexp(beyond.logsumexp(-1))
    return within
