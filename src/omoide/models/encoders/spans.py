"""An extractive reader: how well each token of a text would start, or end, a question's answer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from omoide.models.encoders.reader import Floats, Ids, Reader

WINDOW = 384  # tokens, as readers of SQuAD are trained
MOST_WINDOWS = 8  # of one text


@dataclass(frozen=True)
class Window:
    """A stretch of a text. It holds no token of the question."""

    text: int  # the text's place among those read
    offsets: Ids  # [tokens, 2], in characters
    logits: Floats  # [tokens, 2], as a start and as an end
    no_answer: float  # the first token's two logits, where a reader points if it finds none


class SpanReader:
    def __init__(self, name: str, engine: str | None, device: str | None) -> None:
        self._reader = reader = Reader(name, "spans", engine, device)
        width = min(WINDOW, reader.longest)
        self._longest_question = width // 4
        reader.tokenizer.enable_truncation(width, stride=width // 3, strategy="only_second")

    def read(self, question: str, texts: Sequence[str]) -> list[Window]:
        """The overlapping windows of each text, in order."""
        question = self._shortened(question)
        cut = [(n, each) for n, text in enumerate(texts) for each in self._windows(question, text)]
        windows: dict[int, Window] = {}
        for places, logits, _ in self._reader.read_encoded([encoding for _, encoding in cut]):
            for place, row in zip(places, logits, strict=True):
                text, encoding = cut[place]
                own = _side(encoding, 1)
                offsets = np.array(encoding.offsets)[own]
                windows[place] = Window(text, offsets, row[own], float(row[0].sum()))
        return [windows[place] for place in range(len(cut))]

    def _shortened(self, question: str) -> str:
        asked = self._reader.tokenizer.encode(
            "", self._reader.shortened(question), add_special_tokens=False
        )
        if len(asked) <= self._longest_question:
            return question
        end: int = asked.offsets[self._longest_question][0]
        logging.getLogger(__name__).warning(
            "Only the first %d characters of a question are read.", end
        )
        return question[:end]

    def _windows(self, question: str, text: str) -> list[Any]:
        """Of a very long text, those that have most of the question's tokens."""
        first = self._reader.tokenizer.encode(question, text)
        windows, wanted = [first, *first.overflowing], _tokens(first, 0)
        if len(windows) > MOST_WINDOWS:
            windows.sort(key=lambda window: -len(wanted & _tokens(window, 1)))
        return [window for window in windows[:MOST_WINDOWS] if _side(window, 1)]


def _tokens(encoding: Any, side: int) -> set[int]:
    return set(np.array(encoding.ids)[_side(encoding, side)].tolist())


def _side(encoding: Any, side: int) -> list[int]:
    return [place for place, each in enumerate(encoding.sequence_ids) if each == side]
