"""All that decoding must know of a model, so that a warm start need not ask transformers."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

LANGUAGE = -1  # stands for a language's token in a template
# In a trained folder, how it is to be used. It is no part of a checkpoint's digest, so that a model
# which training left as it was keeps its graphs and keys.
METHOD_FILE = "omoide.json"
ADAPTIVE_FAMILY = "omoide-adaptive"  # the one architecture of our own, in word_network.py


@dataclass(frozen=True)
class Habits:
    """The checkpoint's own settings for `generate`."""

    banned: list[int]
    forces_end: bool
    min_length: int
    max_length: int | None  # with the start token, like min_length
    no_repeat_ngram: int
    length_penalty: float
    early_stopping: bool | str
    renormalises: bool


@dataclass(frozen=True)
class Chat:
    """What a chat template puts around the texts of a conversation."""

    opening: list[int]  # before the first question, with any default system message
    after_question: list[int]
    after_answer: list[int]
    cue: list[int]  # after the last question
    end: int  # of a turn
    specials: list[int]


@dataclass(frozen=True)
class Card:
    family: str
    causal: bool
    convertible: bool
    tokenizer: Literal["tokenizers", "sentencepiece", "transformers"]
    vocabulary: int  # the width of the logits
    longest: int  # positions, on either side
    end: int
    unknown: int | None
    specials: list[int]
    source_prefix: list[int]
    source_suffix: list[int]
    decoder_start: list[int]
    target_prefix: list[int]  # what the model writes by itself before any text
    language_tokens: dict[str, int]
    prompts: dict[str, str]  # T5's, by pairs such as "en_to_de"
    source_language: str | None  # of a model for one pair of languages
    target_language: str | None
    habits: Habits
    chat: Chat | None = None

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, path: Path) -> "Card":
        fields = json.loads(path.read_text())
        chat = fields.get("chat") and Chat(**fields["chat"])
        return cls(**fields | {"habits": Habits(**fields["habits"]), "chat": chat})
