"""Incremental detokenization: turning a continuation into words while it is being decoded."""

from collections.abc import Iterator, Sequence

from omoide.core.entries import Entry
from omoide.models.tokenization.tokenizer import Tokenizer
from omoide.text.segmentation.words import WORD
from omoide.text.traced import Traced

CONTEXT = 4  # tokens that may bear on the spelling of the next
LONGEST_CHARACTER = 4  # bytes, and so tokens


class Detokenizer:
    def __init__(self, tokenizer: Tokenizer, prompt: str, opening: Sequence[int]) -> None:
        self._tokenizer = tokenizer
        self._decoded, self._waiting = list(opening[-CONTEXT:]), list[int]()
        self._has_space = prompt.endswith(" ")  # which the model did not read, and will write
        self._given: list[Traced] = []
        self._rest: list[Traced] = []
        self.count = 0

    def add(self, token: int, entry: Entry | None) -> None:
        self.count += 1
        self._waiting.append(token)
        text = self._tokenizer.addition(self._decoded, self._waiting)
        if text.endswith("\ufffd") and len(self._waiting) < 2 * LONGEST_CHARACTER:
            return
        self._decoded, self._waiting = [*self._decoded[-CONTEXT:], *self._waiting], []
        text, self._has_space = text.removeprefix(" " * self._has_space), False
        self._rest.append(Traced.of(text, entry))

    def new_words(self, is_whole: bool = False) -> Iterator[tuple[str, Entry | None]]:
        """Yield the new words, each with its leading space. The last is held until it is whole."""
        whole = Traced.join(self._rest)
        rest, done = whole.by_words(), 0
        ends = [word.end() for word in WORD.finditer(rest.text)]
        for end in sorted({*ends, len(rest.text)} - {0}) if is_whole else ends[:-1]:
            yield rest.text[done:end], rest.origins[end - 1]
            done = end
        self._given.append(whole[:done])
        self._rest = [whole[done:]]

    def whole(self) -> Traced:
        """Return all the text so far, without a character that the length limit cut short."""
        return Traced.join([*self._given, *self._rest]).by_words()
