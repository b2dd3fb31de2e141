"""The features that change at each decoding step. features.py says what each one means."""

from dataclasses import dataclass

import torch
from torch import Tensor

from omoide.core.seams import Neighbours
from omoide.methods.translation.gated.coverage import coverage_features
from omoide.methods.translation.gated.datastore import BEFORE_START, CONTEXT, NEIGHBOURS, FoundKeys
from omoide.methods.translation.gated.features import LOG_PROB_FLOOR, LOG_PROB_SCALE, STEP_FEATURES
from omoide.models.model import Model
from omoide.models.tensors import best_columns, stack_features


@dataclass(frozen=True)
class NeighbourFeatures:
    neighbours: Neighbours
    features: Tensor  # [rows, n, k, FEATURES]
    present: Tensor  # [rows, n, k], false where the keys ran out
    ranks: Tensor  # [rows, n, k], of each neighbour's memory


class FeatureExtractor:
    """It runs inside a CUDA graph, so no shape may depend on a value, and no value may be read."""

    def __init__(self, model: Model) -> None:
        self._readable, self._end = model.readable, model.info.end
        numerals = model.tokenizer.numerals or [model.info.end]
        self._numerals = torch.tensor(numerals, device=model.engine.device)

    def extract(self, log_probs: Tensor, output: Tensor, found: FoundKeys) -> NeighbourFeatures:
        keys, present = found.attributes(), found.distances < torch.inf
        # An entry says where a number stands, and the model says which.
        likeliest = self._numerals[best_columns(log_probs.index_select(-1, self._numerals))]
        tokens = likeliest[..., None].where(keys.is_numeral > 0, keys.token)
        values = {
            **_distance_features(found, tokens, present),
            **_model_features(found, log_probs, self._readable(tokens), keys.top_token),
            "end_log_prob": _scaled(log_probs[..., self._end, None]),
            **_output_features(found, output, tokens, keys.context),
            **coverage_features(found.output_anchors, keys.anchor, found.sources),
        }
        step_features = stack_features(*(values[name] for name in STEP_FEATURES))
        features = torch.cat([found.key_features, step_features], dim=-1)
        neighbours = Neighbours(found.places, tokens, found.distances)
        return NeighbourFeatures(neighbours, features, present, keys.rank)


def _distance_features(found: FoundKeys, tokens: Tensor, present: Tensor) -> dict[str, Tensor]:
    relative = (found.distances / found.mean_distance).clamp(max=2)
    logs = (relative + 0.003).log() / 2
    nearest = logs[..., :1]
    alike = ((tokens[..., :, None] == tokens[..., None, :]) & present[..., None, :]).float()
    fuzzy_scores = found.feature("fuzzy_score") * present
    return {
        "distance": relative,
        "log_distance": logs,
        "nearest_log_distance": nearest,
        "log_distance_gap": logs - nearest,
        "agreement": alike.mean(-1),
        "weighted_agreement": (alike * (-6 * logs).softmax(-1)[..., None, :]).sum(-1),
        "best_neighbour_fuzzy_score": fuzzy_scores.amax(-1, keepdim=True),
    }


def _model_features(
    found: FoundKeys, log_probs: Tensor, tokens: Tensor, old_tops: Tensor
) -> dict[str, Tensor]:
    """The model's prediction at this step, compared with the one stored with each neighbour.

    A token that it doubts in both places is the memory's own choice of words. One that it
    expected there and doubts here translates something that this input does not have.
    """
    top = best_columns(log_probs)[..., None]
    columns = torch.cat([top, tokens, old_tops], dim=-1)
    scaled = _scaled(log_probs.gather(-1, columns))
    of_top, of_token, of_old_top = scaled.split([1, NEIGHBOURS, NEIGHBOURS], -1)
    change = of_token - found.feature("stored_log_prob")
    return {
        "log_prob": of_token,
        "prob": (LOG_PROB_SCALE * of_token).exp(),
        "top_log_prob": of_top,
        "top_prob": (LOG_PROB_SCALE * of_top).exp(),
        "old_top_log_prob": of_old_top,
        "log_prob_change": change,
        "abs_log_prob_change": change.abs(),
        "is_top": tokens == top,
        "top_is_unchanged": old_tops == top,
        "was_top": old_tops == tokens,
        "top_is_in_input": (top == found.sources[:, None]).any(-1, keepdim=True),
    }


def _scaled(log_probs: Tensor) -> Tensor:
    return log_probs.clamp(min=LOG_PROB_FLOOR) / LOG_PROB_SCALE


def _output_features(
    found: FoundKeys, output: Tensor, tokens: Tensor, contexts: Tensor
) -> dict[str, Tensor]:
    """Whether a neighbour continues the output so far, repeats it, or is due by now."""
    length, n = output.shape[1], tokens.shape[1]
    ends = torch.arange(length - n + 1, length + 1, device=output.device)  # at each position
    extended = torch.nn.functional.pad(output, (CONTEXT, 0), value=BEFORE_START)
    recent = extended.unfold(1, CONTEXT, 1)[:, -n:].flip(-1)  # [rows, n, CONTEXT], latest first
    continues = (contexts == recent[:, :, None]).cumprod(-1)

    written = torch.arange(length, device=output.device) < ends[:, None]  # [n, length]
    before = (tokens[..., None] == output[:, None, None]) & written[:, None]
    after_the_same = extended[:, None, CONTEXT - 1 : -1] == recent[..., :1]  # [rows, n, length]
    in_output = before.sum(-1)
    in_input = (tokens[..., None] == found.sources[:, None, None]).sum(-1)
    lengths = ends - (output < 0).sum(1, keepdim=True)  # without the padding on the left
    progress = lengths[..., None] / ((found.sources >= 0).sum(-1)[:, None, None] + 3)
    return {
        **{f"continues_{count}": continues[..., count - 1] for count in (1, 2, 3)},
        "continued_length": continues.sum(-1) / CONTEXT,
        "times_written": in_output.clamp(max=3) / 2,
        "copies_due": (in_input - in_output).clamp(-1, 1),
        "repeats_bigram": (before & after_the_same[:, :, None]).any(-1),
        "progress": progress.clamp(max=3),
        "progress_gap": (progress - found.feature("stored_progress")).abs().clamp(max=2),
    }
