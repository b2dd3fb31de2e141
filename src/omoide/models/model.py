"""A translation model, ready to run: its tokenizer, its prompt and an engine."""

import functools
import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import torch
from torch import Tensor

from omoide.core.cache import replacing
from omoide.core.entries import Languages, Sides
from omoide.core.seams import CHARACTERS, Decoder, Engine, Prediction
from omoide.models.card import Card
from omoide.models.checkpoints import Checkpoint, find_checkpoint
from omoide.models.defaults import check_engine, complete_languages, default_model
from omoide.models.prompts import Prompt, make_prompt
from omoide.models.splitters import (
    FastSplitter,
    SentencePieceSplitter,
    Splitter,
    TransformersSplitter,
)
from omoide.models.tensors import padded
from omoide.models.tokenizer import Tokenizer
from omoide.text.languages import base

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    name: str
    languages: Languages
    card: Card
    tokenizer: Tokenizer
    prompt: Prompt
    engine: Engine
    fingerprint: str  # of all that a key depends on

    @property
    def longest_source(self) -> int:
        return self.card.longest - len(self.prompt.source_prefix + self.prompt.source_suffix)

    @property
    def longest_output(self) -> int:
        return self.card.longest - len(self.prompt.decoder_start)

    def encode(self, sources: Sequence[Sequence[int]]) -> Decoder:
        prefix, suffix = self.prompt.source_prefix, self.prompt.source_suffix
        unknown = self.card.unknown or 0
        return self.engine.encode(
            [[*prefix, *(t if t < CHARACTERS else unknown for t in s), *suffix] for s in sources]
        )

    def readable(self, tokens: Tensor) -> Tensor:
        """Tokens as the model can read them: the unknown one for any beyond its vocabulary."""
        return tokens.where(tokens < CHARACTERS, self.card.unknown or 0)

    def force(
        self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]
    ) -> Prediction:
        """Predict each token of the targets from those before it. Short rows end in padding."""
        start = self.prompt.decoder_start
        inputs = padded([[*start, *target[:-1]] for target in targets], self.card.end)
        whole = self.encode(sources).step(self.readable(inputs).to(self.engine.device))
        return Prediction(whole.log_probs[:, len(start) - 1 :], whole.states[:, len(start) - 1 :])

    @contextmanager
    def running(self) -> Iterator[None]:
        """Leave the cores to the engine: torch's idle workers spin, and would starve ONNX's."""
        with torch.inference_mode(), torch_threads(1 if self.engine.name == "onnx" else None):
            yield


@contextmanager
def torch_threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def load_model(
    name: str | None, sides: Sides, engine: str | None = None, device: str | None = None
) -> Model:
    """Load a model. With no engine named, a CPU gets ONNX Runtime and other devices PyTorch."""
    on_cpu = device in (None, "cpu")
    check_engine(engine, device)
    if name is None:
        sides = complete_languages(sides)
        name = default_model(sides)
    checkpoint = find_checkpoint(name)

    @functools.cache
    def network() -> Any:
        from omoide.models.pretrained import load_network

        return load_network(checkpoint)

    def describe(folder: Path) -> None:
        from omoide.models import pretrained

        pretrained.describe(checkpoint, network(), folder)

    def convert(folder: Path) -> None:
        from omoide.models import blueprint, conversion

        logger.info("Converting %s to int8; this happens once.", name)
        conversion.convert(blueprint.read_blueprint(network()), folder)

    described = _made_once(checkpoint.prepared / "text", describe)
    card = Card.load(described / "card.json")
    languages = complete_languages(sides, (card.source_language, card.target_language))
    tokenizer = Tokenizer(_splitter(checkpoint, card, described), card, base(languages.target))
    prompt = make_prompt(name, card, tokenizer, languages)

    wants_onnx = on_cpu and engine != "torch"
    runner: Engine
    if wants_onnx and card.convertible:
        from omoide.models.onnx_engine import OnnxEngine

        graphs = _made_once(checkpoint.prepared / "int8", convert)
        runner = OnnxEngine(graphs, torch.get_num_threads())
    else:
        from omoide.models.torch_engine import TorchEngine

        if wants_onnx:
            logger.warning(
                "The int8 engine does not cover this %s model, so %s runs on PyTorch.",
                card.family,
                name,
            )
        runner = TorchEngine(network(), device or "cpu")
    fingerprint = hashlib.sha256(f"{checkpoint.digest} {prompt} {runner.precision}".encode())
    return Model(name, languages, card, tokenizer, prompt, runner, fingerprint.hexdigest()[:16])


def _made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    if not folder.is_dir():
        with filelock.FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                with replacing(folder) as partial:
                    partial.mkdir()
                    make(partial)
    return folder


def _splitter(checkpoint: Checkpoint, card: Card, folder: Path) -> Splitter:
    if card.tokenizer == "tokenizers":
        return FastSplitter(folder, card.unknown)
    if card.tokenizer == "sentencepiece":
        return SentencePieceSplitter(folder)
    from omoide.models.pretrained import load_tokenizer

    return TransformersSplitter(load_tokenizer(checkpoint))
