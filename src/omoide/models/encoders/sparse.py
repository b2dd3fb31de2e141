"""A sparse encoder, which weighs its vocabulary's terms for a text through a masked-LM head."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from omoide.core.errors import ModelError
from omoide.core.workers import model_factory
from omoide.models.checkpoints import Checkpoint, made_once
from omoide.models.defaults import DEFAULT_MASKED_LM
from omoide.models.encoders.arrays import Floats, Ids
from omoide.models.encoders.encoder import Encoder
from omoide.models.encoders.heads import own_head

LONGEST = 256  # tokens, unless the checkpoint has its own limit
UNTRAINED_TERMS = 128
# Nothing in a plain masked-LM folder says whether it is SPLADE, so the head is tried on a text.
_PROBE = (
    "The river rises in the northern hills and flows through three provinces. In 1921, engineers "
    "built a dam near the old town, which now supplies water and electricity to most of the farms."
)
_SPARSE_SHARE = 0.02  # of the vocabulary, at most, to which SPLADE gives that text weights
_SMALLEST = 1e-4  # A weight is stored in float16.
_POOLING = "1_SpladePooling"


class SparseVector(NamedTuple):
    terms: Ids  # rising
    weights: Floats  # above 0


@dataclass(frozen=True)
class SparseConfig:
    """The settings of sentence-transformers' SparseEncoder. The defaults are a plain folder's."""

    sums: bool = False  # over the positions, as the first SPLADE does, in place of the maximum
    logarithms: int = 1
    query_prefix: str = ""
    passage_prefix: str = ""
    longest: int = LONGEST
    lower_case: bool = False
    is_declared: bool = False  # whether the checkpoint says that it is SPLADE

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "SparseConfig":
        try:
            return cls._read(checkpoint.files)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(
                f"The sentence-transformers files of {checkpoint.name} are damaged, or are not "
                f"those of SPLADE ({error}); choose another ‹retriever›, or another ‹method›."
            ) from error

    @classmethod
    def _read(cls, folder: Path) -> "SparseConfig":
        if not (modules := _json(folder / "modules.json")):
            return cls()
        kinds = [each["type"].rpartition(".")[2] for each in modules]
        if kinds not in (["MLMTransformer", "SpladePooling"], ["Transformer", "SpladePooling"]):
            raise ValueError(", ".join(kinds))
        pooling = json.loads((folder / modules[1]["path"] / "config.json").read_text("utf-8"))
        whole = _json(folder / "config_sentence_transformers.json")
        body, prompts = _json(folder / "sentence_bert_config.json"), whole.get("prompts") or {}
        default = prompts.get(whole.get("default_prompt_name"), "")
        named = (prompts.get(name) for name in ("document", "passage", "corpus"))
        return cls(
            sums={"max": False, "sum": True}[pooling.get("pooling_strategy", "max")],
            logarithms={"relu": 1, "log1p_relu": 2}[pooling.get("activation_function", "relu")],
            query_prefix=prompts.get("query") or default,
            passage_prefix=next(filter(None, named), default),
            longest=body.get("max_seq_length") or LONGEST,
            lower_case=body.get("do_lower_case", False),
            is_declared=True,
        )

    def write(self, folder: Path) -> None:
        modules = [("", "MLMTransformer"), (_POOLING, "SpladePooling")]
        files = {
            "modules.json": [
                {
                    "idx": place,
                    "name": str(place),
                    "path": path,
                    "type": f"sentence_transformers.sparse_encoder.models.{kind}",
                }
                for place, (path, kind) in enumerate(modules)
            ],
            f"{_POOLING}/config.json": {
                "pooling_strategy": "sum" if self.sums else "max",
                "activation_function": "relu" if self.logarithms == 1 else "log1p_relu",
            },
            "sentence_bert_config.json": {
                "max_seq_length": self.longest,
                "do_lower_case": self.lower_case,
            },
            "config_sentence_transformers.json": {
                "model_type": "SparseEncoder",
                "prompts": {"query": self.query_prefix, "document": self.passage_prefix},
                "similarity_fn_name": "dot",
            },
        }
        (folder / _POOLING).mkdir()
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content, indent=2) + "\n")


class SparseEncoder:
    """It keeps a text's largest `terms` weights. By default only an untrained head is pruned."""

    def __init__(
        self, name: str, engine: str | None, device: str | None, terms: int | None = None
    ) -> None:
        self.name = name
        self.reader = reader = Encoder(name, "states", engine, device)
        self.recipe = SparseConfig.of(reader.checkpoint)
        reader.cut_at(self.recipe.longest)
        head, about = own_head(reader.checkpoint)
        if head is None:
            raise ModelError(
                f"{name} {about['problem']}; choose a SPLADE checkpoint, or a masked language "
                f"model such as {DEFAULT_MASKED_LM}."
            )
        self._head, self.vocabulary = head.to(device), len(head.bias)
        self.is_trained = self.recipe.is_declared or self._is_sparse()
        self.terms = terms or (None if self.is_trained else UNTRAINED_TERMS)
        basis = reader.checkpoint.digest, reader.precision, self.recipe, self.terms
        self.fingerprint = hashlib.sha256(f"sparse {basis}".encode()).hexdigest()[:16]
        given = {"engine": engine, "device": device, "terms": terms}
        self.factory = model_factory(SparseEncoder, name, self.fingerprint, **given)

    def queries(self, texts: Sequence[str]) -> list[SparseVector]:
        return self._vectors(self.recipe.query_prefix, texts, self.terms)

    def passages(self, texts: Sequence[str]) -> list[SparseVector]:
        return self._vectors(self.recipe.passage_prefix, texts, self.terms)

    def tokenised(self, prefix: str, texts: Sequence[str]) -> list[Any]:
        given = [self.reader.shortened(prefix + text) for text in texts]
        cased = [text.lower() for text in given] if self.recipe.lower_case else given
        return list(self.reader.tokenizer.encode_batch_fast(cased))

    def _vectors(self, prefix: str, texts: Sequence[str], most: int | None) -> list[SparseVector]:
        found: dict[int, SparseVector] = {}
        for places, states, mask in self.reader.read_encoded(self.tokenised(prefix, texts)):
            # A text at a time, since a batch's logits would take hundreds of megabytes.
            for place, own, is_read in zip(places, states, mask > 0, strict=True):
                found[place] = _largest(self._weights(own[is_read]), most)
        return [found[place] for place in range(len(texts))]

    def _weights(self, states: Floats) -> Floats:
        """[tokens, width] → [vocabulary]"""
        if not len(states):
            return np.zeros(self.vocabulary, np.float32)
        logits = self._head.logits(states)
        # The activation never falls, so it can follow the maximum, but not the sum.
        weights = (logits if self.recipe.sums else logits.max(0, keepdims=True)).clip(0)
        for _ in range(self.recipe.logarithms):
            np.log1p(weights, out=weights)
        return np.asarray(weights.sum(0), np.float32)

    def _is_sparse(self) -> bool:
        def probe(folder: Path) -> None:
            (vector,) = self._vectors("", [_PROBE], None)
            (folder / "nonzero.json").write_text(str(len(vector.terms)))

        folder = made_once(self.reader.checkpoint.prepared / "sparsity", probe)
        return bool(_json(folder / "nonzero.json") <= _SPARSE_SHARE * self.vocabulary)


def has_sparse_head(checkpoint: Checkpoint, engine: str | None, device: str | None) -> bool:
    """Whether a plain masked language model behaves as SPLADE."""
    is_masked_lm = "ForMaskedLM" in str(checkpoint.config.get("architectures"))
    if not is_masked_lm or own_head(checkpoint)[0] is None:
        return False
    return SparseEncoder(checkpoint.name, engine, device).is_trained


def _largest(weights: Floats, most: int | None) -> SparseVector:
    terms = np.flatnonzero(weights >= _SMALLEST)
    if most and len(terms) > most:
        terms = np.sort(terms[np.argsort(-weights[terms], kind="stable")[:most]])
    return SparseVector(terms, weights[terms])


def _json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8")) if path.is_file() else {}
