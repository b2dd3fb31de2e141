"""M2, the format of the shared tasks in grammar correction.

    S He go to school .
    A 1 2|||R:VERB:SVA|||goes|||REQUIRED|||-NONE-|||0

Each annotator's edits make one pair. Its sentences are tokenised, and are stored as people write.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.core.errors import InputError, LanguageError
from omoide.formats.io.lines import read_document, split_lines
from omoide.text.edits import detokenised
from omoide.text.languages import base

MAX_ANNOTATORS = 100  # of a sentence, which is stored once for each

_EDIT = re.compile(
    r"A\s+(-?\d{1,9})\s+(-?\d{1,9})\|\|\|(.*?)\|\|\|(.*)\|\|\|.*?\|\|\|.*?\|\|\|(.*)"
)
_NO_EDIT = "noop"
_UNCORRECTED = "unk", "um"  # An error was marked, and what was meant is unknown.


class _Annotation(NamedTuple):
    start: int
    end: int
    kind: str
    words: list[str]
    line: int


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    """M2 names no language, but both sides have the same one."""
    if source and target and base(source) != base(target):
        raise LanguageError(
            f"{path} holds corrections within one language, not {source}→{target}; "
            "use a separate memory, with the same code for ‹from› and ‹to›."
        )
    language = source or target or "en"
    return language, language


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    sentence: tuple[list[str], int] | None = None
    edits: dict[str, list[_Annotation]] = {}  # by annotator
    for number, line in enumerate(map(str.strip, split_lines(read_document(path), str(path))), 1):
        if line[:2].strip() == "S":
            yield from _pairs(path, *sentence, edits) if sentence else ()
            sentence, edits = (line.split()[1:], number), {}
        elif sentence and (found := _EDIT.fullmatch(line)):
            start, end, kind, correction, annotator = map(str.strip, found.groups())
            words = [each for each in correction.split("||")[0].split() if each != "-NONE-"]
            edit = _Annotation(int(start), int(end), kind.lower(), words, number)
            edits.setdefault(annotator, []).append(edit)
            if len(edits) > MAX_ANNOTATORS:
                raise InputError(
                    f"{path} is over the limit of {MAX_ANNOTATORS} annotators for a sentence at "
                    f"line {number}; check the last field of its edits."
                )
        elif line:
            raise InputError(
                f"Line {number} of {path} is neither a sentence (S …) nor a whole edit of one "
                "(A start end|||type|||correction|||REQUIRED|||-NONE-|||annotator); correct it."
            )
    yield from _pairs(path, *sentence, edits) if sentence else ()


def _pairs(
    path: Path, words: list[str], line: int, edits: dict[str, list[_Annotation]]
) -> Iterator[Pair | Skipped]:
    # The newest entry wins an exact match, and that should be the first annotator's.
    for its in reversed(edits.values()) if edits else [[]]:
        if any(edit.kind in _UNCORRECTED for edit in its):
            yield Skipped("uncorrected")
            continue
        corrected, done = [], 0
        for edit in sorted((e for e in its if e.kind != _NO_EDIT), key=lambda e: e[:2]):
            if not 0 <= edit.start <= edit.end <= len(words):
                raise InputError(
                    f"The edit in line {edit.line} of {path} lies outside its sentence of "
                    f"{len(words)} tokens; correct its offsets."
                )
            if edit.start < done:
                yield Skipped("overlapping edits")
                break
            corrected += [*words[done : edit.start], *edit.words]
            done = edit.end
        else:
            source, target = (detokenised(" ".join(x)) for x in (words, corrected + words[done:]))
            yield Pair(source, target, line=line)
