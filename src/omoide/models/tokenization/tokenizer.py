"""Text to tokens and back, with nothing lost.

A character that the vocabulary lacks gets the id `CHARACTERS + its code point`. The model reads
such an id as its unknown token, but the memory can store and suggest it like any other.
"""

import functools
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from omoide.core.seams import CHARACTERS
from omoide.models.specs.info import ModelInfo
from omoide.models.tokenization.letters import Gap, Letter, MissingLetters
from omoide.models.tokenization.subwords import SubwordSplitter
from omoide.text.checks.faults import UNREADABLE

_PROBE = "\ue000"  # private use, so no vocabulary has it and no normaliser touches it
_NUMERAL = re.compile(r"[\WĠ]*[0-9][\W0-9]*")
_BREAK = re.compile(r"[\n\rĊč]|<0x0[AD]>")


class Spelling(NamedTuple):
    texts: list[str]  # what each token adds to the output
    guessed: list[str]  # words with a letter that the vocabulary lacks, and that had to be guessed


class Tokenizer:
    def __init__(self, splitter: SubwordSplitter, info: ModelInfo, language: str) -> None:
        self._splitter = splitter
        self._unknown = info.unknown
        self._skipped = frozenset(info.specials) - {info.unknown}
        self._reports_unknown = _PROBE in splitter.split(f"a{_PROBE}a", "target")
        self.writes = functools.cache(self._writes)
        self.text_of = functools.cache(self._text_of)
        self._vocabulary = info.vocabulary
        self.missing_letters = MissingLetters(language, self.writes, lambda: self._pieces)

    def _writes(self, character: str) -> bool:
        """Whether the model can write this very character, not just one like it."""
        probe = f"a{character}a"
        tokens = [t for t in self._splitter.split(probe, "target") if isinstance(t, int)]
        return self._splitter.join([self._splitter.piece(token) for token in tokens]) == probe

    def _text_of(self, token: int) -> str:
        """The text of a token, with any leading space. `spell` is more exact, but slower."""
        if token >= CHARACTERS:
            return chr(token - CHARACTERS)
        if token in self._skipped or token == self._unknown:
            return ""
        return self._splitter.join(["a", self._splitter.piece(token)])[1:]

    @functools.cached_property
    def numerals(self) -> list[int]:
        """The tokens that have a digit and no letter."""
        return [token for token, piece in enumerate(self._pieces) if _NUMERAL.fullmatch(piece)]

    @functools.cached_property
    def percent_signs(self) -> list[int]:
        """The tokens that may begin a mask token."""
        return [token for token, piece in enumerate(self._pieces) if piece.endswith("%")]

    @functools.cached_property
    def line_breaks(self) -> list[int]:
        """The tokens with a line break: literal, in GPT-2's byte alphabet, or a byte token."""
        likely = (token for token, piece in enumerate(self._pieces) if _BREAK.search(piece))
        return [token for token in likely if {"\n", "\r"} & set(self.text_of(token))]

    @functools.cached_property
    def _pieces(self) -> list[str]:
        return list(map(self._splitter.piece, range(self._vocabulary)))

    def is_word(self, text: str) -> bool:
        """Whether a text is common enough to have a token of its own."""
        return (
            len(self._splitter.split(f"a {text}", "source"))
            == len(self._splitter.split("a", "source")) + 1
        )

    def source(self, text: str) -> tuple[list[int], list[str]]:
        """A source's tokens, and the text of each that the vocabulary lacks."""
        parts = self._splitter.split(text, "source")
        tokens = [t if isinstance(t, int) else _character_id(t.strip()[:1] or " ") for t in parts]
        return tokens, [part for part in parts if isinstance(part, str)]

    def plain(self, text: str) -> list[int]:
        """A text's tokens, with the unknown one for whatever the vocabulary lacks."""
        parts = self._splitter.split(text, "source")
        return [part if isinstance(part, int) else self._unknown or 0 for part in parts]

    def target(self, text: str) -> list[int]:
        """Tokenise a target without loss, even where the tokenizer would drop or rewrite it."""
        # Some characters that have no token of their own still occur inside longer ones.
        lacking = {c for c in set(text) if self._reports_unknown and self._is_rewritten(c)} | {
            _PROBE
        }
        hidden = iter([c for c in text if c in lacking])
        tokens: list[int] = []
        for part in self._splitter.split(
            text.translate({ord(c): _PROBE for c in lacking}), "target"
        ):
            if part in self._skipped:  # The text spells a special token, which would end or vanish.
                tokens += map(_character_id, self._splitter.piece(int(part)))
            elif isinstance(part, int):
                tokens.append(part)
            else:
                tokens += [_character_id(next(hidden, c) if c == _PROBE else c) for c in part]
        return tokens

    def _is_rewritten(self, character: str) -> bool:
        return not self.writes(character) and (
            character not in self._splitter.split(f"a{character}a", "target")
        )

    def spell(
        self,
        tokens: Sequence[int],
        unknown: Iterable[str] = (),
        entry_text: str = "",
        source: str = "",
    ) -> Spelling:
        """Detokenise an output, and fill in its unknown tokens.

        `unknown` holds the texts of the `source` that have no id, which are copied in order.
        `entry_text` is the text of the entries that the output draws on.
        """
        unspelt = [i for i, t in enumerate(tokens) if t >= CHARACTERS or t == self._unknown]
        pieces = [
            "" if t in self._skipped or t >= CHARACTERS else self._splitter.piece(t) for t in tokens
        ]
        for place in unspelt:
            pieces[place] = "a"  # one character that every decoder leaves alone

        def joined(count: int) -> str:
            return self._splitter.join([piece for piece in pieces[:count] if piece])

        # A piece's text depends on its neighbours: it may be a part of a character's bytes.
        whole = joined(len(pieces))
        ends = [Prefix.similarity(joined(count), whole) for count in range(len(pieces) + 1)]
        texts = [whole[start:end] for start, end in pairwise(ends)]

        uncopied, unfilled = list(unknown), sum(token == self._unknown for token in tokens)
        guessed = []
        for place in unspelt:
            if tokens[place] >= CHARACTERS:
                filling = chr(tokens[place] - CHARACTERS)
            else:
                before = "".join(texts[: place + 1])[:-1]
                gap = Gap(before, whole[ends[place + 1] :])
                has_spare = unfilled > len(uncopied)
                filling, is_sure = self._filling(gap, uncopied, has_spare, entry_text, source)
                guessed += [] if is_sure else [gap.left + filling + gap.right]
                unfilled -= 1
            if same := [text for text in uncopied if filling in (text, text.strip()[:1])]:
                uncopied.remove(same[0])
            texts[place] = texts[place][:-1] + filling
        return Spelling(texts, guessed)

    def addition(self, before: Sequence[int], tokens: Sequence[int]) -> str:
        """What tokens add to a text. It ends in U+FFFD while a character lacks some bytes."""

        def joined(each: Iterable[int]) -> str:
            return self._splitter.join(
                [self._splitter.piece(t) for t in each if t not in self._skipped]
            )

        start, whole = joined(before), joined([*before, *tokens])
        return whole[Prefix.similarity(start, whole) :]

    def _filling(
        self, gap: Gap, uncopied: Sequence[str], has_spare: bool, entry_text: str, source: str
    ) -> Letter:
        """What an unknown token stands for. With `has_spare`, they outnumber the texts to copy."""
        is_in_word = bool(gap.left or gap.right)
        for text in uncopied if is_in_word else ():
            if gap.filling_in(source, re.escape(text)):
                return Letter(text, True)
        letter = self.missing_letters.find(gap, entry_text)
        if letter and (has_spare or (is_in_word and letter.is_sure)):
            return letter
        # The model gives a name the accent that the source left out, as in Citroen.
        if len(gap.left + gap.right) > 2 and (plain := gap.filling_in(source, r"[^\W\d_]")):
            return Letter(plain, True)
        return Letter(uncopied[0] if uncopied else UNREADABLE, True)


def _character_id(character: str) -> int:
    return CHARACTERS + ord(character)
