"""One interface to the three libraries that may split a model's subwords."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

from omoide.models.specs.info import ModelInfo

Side = Literal["source", "target"]


class SubwordSplitter(Protocol):
    def split(self, text: str, side: Side) -> Sequence[int | str]:
        """The ids of a text's subwords, and the text itself of those that have none."""

    def piece(self, token: int) -> str:
        """How the vocabulary spells a target token."""

    def join(self, pieces: list[str]) -> str: ...


class FastSplitter:
    def __init__(self, folder: Path, unknown: int | None, is_causal: bool) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # Where prompt and text share one sequence, a text must not be able to end its turn.
        self._tokenizer.encode_special_tokens = is_causal
        self._unknown = unknown

    def split(self, text: str, side: Side) -> Sequence[int | str]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return [
            text[start:end].strip(" ") if token == self._unknown else token
            for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
        ]

    def piece(self, token: int) -> str:
        return self._tokenizer.id_to_token(token) or ""

    def join(self, pieces: list[str]) -> str:
        decoder = self._tokenizer.decoder
        return " ".join(pieces) if decoder is None else str(decoder.decode(pieces))


class SentencePieceSplitter:
    """For Marian and M2M100, which split with SentencePiece but have their own table of ids."""

    def __init__(self, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        sides = ("source", "target")
        self._models = {
            side: SentencePieceProcessor(model_proto=(folder / f"{side}.spm").read_bytes())
            for side in sides
        }
        self._ids = {side: json.loads((folder / f"{side}.json").read_text()) for side in sides}
        self._pieces: dict[int, str] = {i: piece for piece, i in self._ids["target"].items()}

    def split(self, text: str, side: Side) -> Sequence[int | str]:
        pieces = self._models[side].encode(text, out_type=str)
        return [self._ids[side].get(piece, piece.replace("▁", " ")) for piece in pieces]

    def piece(self, token: int) -> str:
        return self._pieces.get(token, "")

    def join(self, pieces: list[str]) -> str:
        return "".join(pieces).replace("▁", " ").removeprefix(" ")


class TransformersSplitter:
    """Any other tokenizer. It does not tell the text of its unknown tokens."""

    def __init__(self, tokenizer: Any, is_causal: bool) -> None:
        self._tokenizer = tokenizer
        self._options = {"add_special_tokens": False, "split_special_tokens": is_causal}

    def split(self, text: str, side: Side) -> Sequence[int | str]:
        argument = "text" if side == "source" else "text_target"
        return list(self._tokenizer(**{argument: text}, **self._options)["input_ids"])

    def piece(self, token: int) -> str:
        known = token < len(self._tokenizer)
        return str(self._tokenizer.convert_ids_to_tokens(token)) if known else ""

    def join(self, pieces: list[str]) -> str:
        return str(self._tokenizer.convert_tokens_to_string(pieces))


def splitter_of(info: ModelInfo, folder: Path, tokenizer: Callable[[], Any]) -> SubwordSplitter:
    """Load a splitter from the files in `folder`, or else wrap transformers' tokenizer."""
    if info.tokenizer == "tokenizers":
        return FastSplitter(folder, info.unknown, info.causal)
    if info.tokenizer == "sentencepiece":
        return SentencePieceSplitter(folder)
    return TransformersSplitter(tokenizer(), info.causal)
