"""Quotation marks, apostrophes and the spaces of French punctuation."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from omoide.text.style.address.clauses import Edit
from omoide.text.syntax.placeholders import find_placeholders, quoted_span

_SPACES = " \u00a0\u202f\u2009"
_CLOSING = {'"': '"', "'": "'", "`": "'", "„": '“”"', "“": "”", "‚": "‘’", "‘": "’"}
_CLOSING |= {"«": "»", "»": "«»", "›": "‹", "‹": "›", "”": "”"}


def _quotation(opening: str, closing: str) -> str:
    pad = f"[{_SPACES}]?" if opening in "«‹" else ""
    inside = rf"(?:[^{opening}{closing}\n]|(?<=\w)['’](?=\w)){{1,300}}?"
    return rf"({opening}{pad})(?=\S){inside}(?<=\S)({pad}[{closing}])"


# A quotation stands free, or follows an elided article. After `=` it is code.
_QUOTATION = re.compile(
    r"(?:(?<![^\s(\[/\0])(?<!=\s)|(?<=\w['’])(?![`'’]))"
    rf"(?:{'|'.join(_quotation(*pair) for pair in _CLOSING.items())})(?![\w'\"=])"
)
_APOSTROPHE = re.compile(r"(?<=[^\W\d_])['’](?=[^\W\d_]|[«“\0\1])")
# A mark that ends a word: not the colon of a time, an address, `C:` or `file:line:`.
_HIGH_MARK = re.compile(
    rf"(?<![^\s(«“\"])(?![A-Z]:)(?:[^\s:;!?]*[\w)\]»”\"'’%°.…\0\1]|»)([{_SPACES}]?)([:;]|[!?]+)"
    r"(?=[\s»”\"\0]|(?<!:)\)|$)"
)

Marks = tuple[str, str]  # an opening and a closing mark, each with its inner space
# What a pair shows: a question, such as which apostrophe it has, and the answer.
Observation = tuple[str, object]


@dataclass(frozen=True)
class Typography:
    """The answers to the questions of `observe`. What has none is left as the model wrote it."""

    answers: Mapping[str, object] = field(default_factory=dict)

    def edits(self, source: str, output: str) -> Iterator[Edit]:
        if not self.answers or not re.search("[\"'`:;!?«»‘-„‹›]", output):
            return
        view = _view(output)
        # In Java's and ICU's messages, a straight apostrophe quotes what follows it.
        banned = "'" if re.search("[{}]|''", source) else "\0"
        quotations = list(_QUOTATION.finditer(view))
        marks = self._marks(source)
        if marks and banned not in "".join(marks):
            for found in quotations:
                for span, mark in zip(_spans(found), marks, strict=True):
                    yield *span, mark
        if (apostrophe := self.answers.get("apostrophe", banned)) != banned:
            for found in _APOSTROPHE.finditer(view):
                yield *found.span(), str(apostrophe)
        for found in _HIGH_MARK.finditer(view):
            space = self.answers.get(_space_question(found[2]), self.answers.get("space"))
            if space is not None and not re.search(rf"\s{re.escape(found[2][0])}", source):
                yield *found.span(1), str(space)

    def _marks(self, source: str) -> Marks | None:
        """A memory may keep the single quotes of its sources, and change only the double ones."""
        kind = _kind(source)
        marks = self.answers.get(f"quotes for {kind}")
        if marks is None and kind != "single":
            marks = self.answers.get("quotes")
        return marks if isinstance(marks, tuple) and kind != "both" else None


def observe(source: str, target: str, is_french: bool) -> set[Observation]:
    view = _view(target)
    found: set[Observation] = {("apostrophe", each) for each in _APOSTROPHE.findall(view)}
    for quotation in _QUOTATION.finditer(view):
        marks = tuple(target[start:end] for start, end in _spans(quotation))
        found.add((f"quotes for {_kind(source)}", marks))
        if marks[0] not in "'`‘‚":
            found.add(("quotes", marks))
    for space, mark in _HIGH_MARK.findall(view) if is_french else ():
        found |= {(_space_question(mark), space), ("space", space)}
    return found


def _space_question(mark: str) -> str:
    """Many put a full space before a colon, and a narrow one before the other marks."""
    return "space before :" if mark == ":" else "space before ;!?"


def _kind(source: str) -> str:
    kinds = {
        "single" if found[0][0] in "'`‘‚" else "double"
        for found in _QUOTATION.finditer(_view(source))
    }
    return "both" if len(kinds) > 1 else next(iter(kinds), "none")


def _spans(quotation: re.Match[str]) -> tuple[tuple[int, int], tuple[int, int]]:
    closing = quotation.lastindex or 0
    return quotation.span(closing - 1), quotation.span(closing)


def _view(text: str) -> str:
    """The text with \\0 for each character of a tag, and \\1 for those of other placeholders."""
    view = list(text)
    for found in find_placeholders(text):
        start, end = quoted_span(text, found)
        view[start:end] = ("\0" if found.role in ("open", "close", "void") else "\1") * (
            end - start
        )
    return "".join(view)
