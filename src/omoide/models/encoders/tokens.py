"""An encoder for late interaction, which gives a text many vectors, each under a key.

Only vectors with equal keys are compared. A projected [CLS] state is cut into pieces as wide as a
token's vector, each under a negative key of its own, so that their products sum to the whole's.
"""

import hashlib
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from omoide.core.errors import ModelError
from omoide.core.workers import model_factory
from omoide.models.checkpoints import Checkpoint, made_once
from omoide.models.encoders.arrays import Floats, Ids, normalised
from omoide.models.encoders.encoder import Encoder
from omoide.models.encoders.heads import HeadWeights, own_head
from omoide.models.encoders.kinds import COLBERT_PROJECTION

PASSAGE_TOKENS = 300  # as in ColBERTv2's runs on BEIR
PROJECTIONS = "1_Projections/model.safetensors"  # in a folder that omoide trained


@dataclass(frozen=True)
class TokenRecipe:
    """How a text becomes vectors. Under one shared key, they have unit length."""

    keys: Literal["shared", "tokens", "routed"]
    passage_tokens: int = PASSAGE_TOKENS
    query_marker: str | None = None  # It follows the first token.
    passage_marker: str | None = None
    query_tokens: int = 0  # A shorter query is padded with masks.
    attends_masks: bool = False
    drops_punctuation: bool = False  # of passages
    query_keys: int = 1  # to which a token is routed
    passage_keys: int = 1
    threshold: float = 0.0  # the least routing weight of a passage's vector


class KeyedVectors(NamedTuple):
    keys: Ids  # [vectors]
    vectors: Floats  # [vectors, dimensions]


class TokenRow(NamedTuple):
    ids: list[int]
    attended: int  # how many of the first tokens
    kept: list[int]  # the places of the tokens that get vectors


class TokenInputs:
    """Tokenises queries and passages by a recipe."""

    def __init__(self, reader: Encoder, recipe: TokenRecipe) -> None:
        self._reader, self._recipe = reader, recipe
        markers = recipe.query_marker, recipe.passage_marker
        self._query_marker, self._passage_marker = ([self._id(m)] if m else [] for m in markers)
        self._masks = [self._id("[MASK]", "<mask>")] if recipe.query_tokens else []
        self._query_tokens = min(recipe.query_tokens, reader.longest)
        reader.cut_at(min(recipe.passage_tokens, reader.longest) - any(markers))
        marks = [*string.punctuation] if recipe.drops_punctuation else []
        encoded = reader.tokenizer.encode_batch(marks, add_special_tokens=False)
        # Only by its spelling is a mark told from the unknown token, or from a word's start.
        spelt = (zip(each.ids, each.tokens, strict=True) for each in encoded)
        self._dropped = {id for each in spelt for id, token in each if token[-1] in marks}
        added = reader.tokenizer.get_added_tokens_decoder()
        self._dropped -= set(added)
        self._special = {id for id, token in added.items() if token.special}

    def rows(self, texts: Sequence[str], are_queries: bool) -> list[TokenRow]:
        marker = self._query_marker if are_queries else self._passage_marker
        rows = []
        for each in self._reader.tokenizer.encode_batch_fast([*map(self._reader.shortened, texts)]):
            ids = each.ids[:1] + marker + each.ids[1:]
            attended = len(ids)
            if are_queries:
                ids += self._masks * (self._query_tokens - len(ids))
            if self._recipe.keys == "shared":
                kept = [p for p, id in enumerate(ids) if are_queries or id not in self._dropped]
            else:
                kept = [p + len(marker) for p, no in enumerate(each.special_tokens_mask) if not no]
            if are_queries and self._recipe.keys == "tokens":  # Two unknown words are no match.
                kept = [p for p in kept if ids[p] not in self._special]
            rows.append(TokenRow(ids, len(ids) if self._recipe.attends_masks else attended, kept))
        return rows

    def _id(self, *spellings: str) -> int:
        for id in map(self._reader.tokenizer.token_to_id, spellings):
            if id is not None:
                return int(id)
        raise ModelError(
            f"{self._reader.checkpoint.name} has no token {spellings[0]}, which its texts need; "
            "choose another ‹retriever›."
        )


class TokenEncoder:
    """Without a projection in the checkpoint, a token's vector is its hidden state."""

    def __init__(
        self, name: str, engine: str | None, device: str | None, recipe: TokenRecipe
    ) -> None:
        self.name, self.recipe, self._device = name, recipe, device
        self._reader = reader = Encoder(name, "states", engine, device)
        self.precision = reader.precision
        self._inputs = TokenInputs(reader, recipe)
        self._weights = read_projections(reader.checkpoint)
        if recipe.keys != "shared" and "whole.weight" not in self._weights:
            raise ModelError(f"{name} lacks {PROJECTIONS}; train it again.")
        of_passages = replace(recipe, query_tokens=0, query_keys=1)
        basis = f"token vectors {reader.checkpoint.digest} {self.precision} {of_passages}"
        self.fingerprint = hashlib.sha256(basis.encode()).hexdigest()[:16]
        given = {"engine": engine, "device": device, "recipe": recipe}
        self.factory = model_factory(TokenEncoder, name, self.fingerprint, **given)

    def queries(self, texts: Sequence[str]) -> list[KeyedVectors]:
        return self._encoded(self._inputs.rows(texts, True), self.recipe.query_keys, 0.0)

    def passages(self, texts: Sequence[str]) -> list[KeyedVectors]:
        recipe = self.recipe
        return self._encoded(self._inputs.rows(texts, False), recipe.passage_keys, recipe.threshold)

    def _encoded(self, rows: list[TokenRow], routes: int, least: float) -> list[KeyedVectors]:
        read = self._reader.read_ids([row.ids for row in rows], [row.attended for row in rows])
        made = {place: self._vectors(rows[place], states, routes, least) for place, states in read}
        return [made[place] for place in range(len(rows))]

    def _vectors(self, row: TokenRow, states: Floats, routes: int, least: float) -> KeyedVectors:
        vectors = self._projected("linear", states[row.kept])
        if self.recipe.keys == "shared":
            return KeyedVectors(np.zeros(len(vectors), np.int64), normalised(vectors))
        keys = np.array(row.ids)[row.kept]
        if self.recipe.keys == "routed":
            keys, vectors = routed(vectors, self._router.logits(states[row.kept]), routes, least)
        pieces = self._projected("whole", states[0]).reshape(-1, vectors.shape[1])
        return KeyedVectors(np.r_[-len(pieces) : 0, keys], np.concatenate([pieces, vectors]))

    def _projected(self, layer: str, states: Floats) -> Floats:
        if (weight := self._weights.get(f"{layer}.weight")) is None:
            return states
        return states @ weight.T + self._weights.get(f"{layer}.bias", np.float32(0))

    @cached_property
    def _router(self) -> HeadWeights:
        if (head := own_head(self._reader.checkpoint)[0]) is None:
            raise ModelError(f"{self.name} has no masked-LM head like BERT's; train from another.")
        return head.to(self._device)


def routed(vectors: Floats, logits: Floats, routes: int, least: float) -> KeyedVectors:
    """Each token's vector under each of its best keys, times w = ln(1 + ReLU(logit))."""
    routes = min(routes, logits.shape[1])
    keys = np.argpartition(logits, -routes)[:, -routes:]
    weights = np.log1p(np.take_along_axis(logits, keys, 1).clip(0))
    tokens, _ = kept = np.nonzero((weights > 0) & (weights >= least))
    return KeyedVectors(keys[kept], vectors[tokens] * weights[kept][:, None])


def read_projections(checkpoint: Checkpoint) -> dict[str, Floats]:
    """The weights of `linear` for tokens and of `whole` for [CLS], if the checkpoint has any."""
    try:
        if (own := checkpoint.files / PROJECTIONS).is_file():
            return load_file(own)
        folder = made_once(checkpoint.prepared / "projection", partial(_extract, checkpoint))
        return load_file(folder / "model.safetensors")
    except SafetensorError as error:
        raise ModelError(
            f"The weights of {checkpoint.name} are damaged; download or train it again."
        ) from error


def _extract(checkpoint: Checkpoint, folder: Path) -> None:
    import torch
    from safetensors.torch import save_file

    found = {}
    for path in checkpoint.weights:
        if path.suffix == ".safetensors":
            with safe_open(path, "pt") as file:
                names = file.keys()
                weight = (
                    file.get_tensor(COLBERT_PROJECTION) if COLBERT_PROJECTION in names else None
                )
        else:
            weight = torch.load(path, "cpu", weights_only=True).get(COLBERT_PROJECTION)
        if weight is not None:
            found[COLBERT_PROJECTION] = weight.float().contiguous()
    save_file(found, folder / "model.safetensors")
