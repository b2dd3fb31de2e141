"""N-gram models of words, in the ARPA format of KenLM and SRILM."""

import logging
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from omoide.core.errors import InputError
from omoide.formats.io.files import atomic_output
from omoide.formats.io.lines import read_document, split_lines
from omoide.methods.ngrams.backoff import ABSENT, Level, NgramModel
from omoide.methods.ngrams.kneser_ney import HIGHEST_ORDER

UNKNOWN, END, START = "<unk>", "</s>", "<s>"
UNLISTED = -100.0  # the log-probability of <unk> where a file has none, as in KenLM

WORD = re.compile(r"[^ \t\r\n\f\v]+")  # A no-break space is a part of a word to other toolkits.
_COUNT = re.compile(r"ngram\s+(\d{1,2})\s*=\s*(\d{1,18})")
_ROWS_A_WRITE = 50_000


@dataclass(frozen=True)
class WordModel:
    model: NgramModel
    words: Sequence[str]  # by id; the last is <s>


def write_arpa(path: Path, saved: WordModel) -> None:
    levels, width = saved.model.levels, saved.model.width
    words = np.array(saved.words, object)
    with atomic_output(path) as file:
        counts = "".join(f"ngram {n}={len(level.keys)}\n" for n, level in enumerate(levels, 1))
        file.write(f"\\data\\\n{counts}".encode())
        for n, level in enumerate(levels, 1):
            file.write(f"\n\\{n}-grams:\n".encode())
            row = "{:.7g}\t{}\t{:.7g}\n" if n < len(levels) else "{:.7g}\t{}\n"
            for first in range(0, len(level.keys), _ROWS_A_WRITE):
                rows = contexts = np.arange(first, min(first + _ROWS_A_WRITE, len(level.keys)))
                columns = []
                for lower in reversed(levels[:n]):
                    contexts, tokens = np.divmod(lower.keys[contexts], width)
                    columns.append(words[tokens])
                texts = map(" ".join, zip(*reversed(columns), strict=True))
                numbers = level.log_probs[rows].tolist(), level.backoffs[rows].tolist()
                file.write("".join(map(row.format, numbers[0], texts, numbers[1])).encode())
        file.write(b"\n\\end\\\n")


def read_arpa(path: Path) -> WordModel:
    return _ArpaParser(path).read()


class _ArpaParser:
    def __init__(self, path: Path) -> None:
        self._path, self._number, self._line = path, 0, ""
        self._lines = enumerate(split_lines(read_document(path), str(path)), 1)

    def read(self) -> WordModel:
        counts = self._header()
        unigrams = list(self._rows(1, counts[0]))
        ids = {
            word: id for id, word in enumerate(self._vocabulary([g[0] for _, g, _, _ in unigrams]))
        }
        log_probs, backoffs = np.full(len(ids), UNLISTED), np.zeros(len(ids))
        listed = [ids[gram[0]] for _, gram, _, _ in unigrams]
        log_probs[listed], backoffs[listed] = np.array([row[2:] for row in unigrams]).T
        levels = [Level(np.arange(len(ids)), log_probs, backoffs)]
        for n, count in enumerate(counts[1:], 2):
            levels.append(self._level(n, count, ids, NgramModel(levels)))
        self._expect("\\end\\")
        return WordModel(NgramModel(levels), list(ids))

    def _header(self) -> list[int]:
        while self._advance() != "\\data\\":  # Some tools begin with a comment.
            if not self._line:
                raise InputError(f"{self._path} has no \\data\\ line; name an ARPA file.")
        counts: list[int] = []
        while (count := _COUNT.fullmatch(self._advance())) and int(count[1]) == len(counts) + 1:
            counts.append(int(count[2]))
        if not 1 <= len(counts) <= HIGHEST_ORDER:
            raise self._error(f"lists {len(counts)} orders, not 1 to {HIGHEST_ORDER},")
        return counts

    def _vocabulary(self, listed: list[str]) -> list[str]:
        if not {START, END} <= set(listed):
            raise self._error(f"lacks {START} or {END} among the 1-grams that end")
        if len(set(listed)) < len(listed):
            raise self._error("has a word twice among the 1-grams that end")
        if UNKNOWN not in listed:
            notice = "%s has no <unk>, so an unknown word gets a log-probability of %d."
            logging.getLogger(__name__).warning(notice, self._path, UNLISTED)
        return [*dict.fromkeys([UNKNOWN, *(word for word in listed if word != START)]), START]

    def _level(self, n: int, count: int, ids: dict[str, int], lower: NgramModel) -> Level:
        tokens, lines, numbers = array("q"), array("q"), array("d")
        for line, gram, log_prob, backoff in self._rows(n, count):
            try:
                tokens.extend([ids[word] for word in gram])
            except KeyError as error:
                raise self._error(f"has the word {error}, which is no 1-gram,") from None
            lines.append(line)
            numbers.extend((log_prob, backoff))
        grams = np.array(tokens).reshape(-1, n)
        contexts = lower.rows_of(grams[:, :-1])
        if (contexts == ABSENT).any():
            line = lines[(contexts == ABSENT).argmax()]
            raise self._error(f"has a {n}-gram whose context is not listed", line)
        keys = contexts * lower.width + grams[:, -1]
        order = keys.argsort(kind="stable")
        if len(repeats := order[1:][np.diff(keys[order]) == 0]):
            raise self._error(f"repeats a {n}-gram", lines[repeats[0]])
        return Level(keys[order], *np.array(numbers).reshape(-1, 2)[order].T)

    def _rows(self, n: int, count: int) -> Iterator[tuple[int, list[str], float, float]]:
        self._expect(f"\\{n}-grams:")
        for found in range(count):
            fields = WORD.findall(self._advance())
            if not fields or fields[0].startswith("\\"):
                raise self._error(f"ends its {n}-grams after {found:,} of {count:,}")
            try:
                (backoff,) = fields[n + 1 :] or ["0"]
                numbers = float(fields[0]), float(backoff)
            except ValueError:
                numbers = math.nan, math.nan
            if len(fields) <= n or not (numbers[0] <= 0 and numbers[1] < math.inf):
                raise self._error(
                    f"needs a log-probability of 0 or less, a {n}-gram and at most a back-off"
                )
            yield self._number, fields[1 : n + 1], *numbers
        self._advance()

    def _advance(self) -> str:
        """The next line that is not blank, or nothing at the end."""
        self._line = ""
        while not self._line and (numbered := next(self._lines, None)):
            self._number, self._line = numbered[0], numbered[1].strip(" \t\r")
        return self._line

    def _expect(self, marker: str) -> None:
        if self._line != marker:
            raise self._error(f"has {self._line[:40]!r} in place of {marker}")

    def _error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(
            f"{self._path} {cause} at line {line or self._number}; mend it or build it again."
        )
