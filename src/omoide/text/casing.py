"""Changing a text's case as its language does, without touching its placeholders."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

from omoide.core.entries import Entry
from omoide.text.checks.literals import identifier_spans
from omoide.text.languages import base
from omoide.text.syntax.placeholders import covered
from omoide.text.traced import Traced

_DOTTED_I = ("tr", "az")
_CAPITALISES_NOUNS = ("de", "lb", "gsw", "nds")
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[a-z])")
WORD = re.compile(r"\w+(?:['’]\w+)?")
_SYMBOL = r"""(?:[nµμmcdhkMGT]?(?:[glLmsVAWJ]|Hz|Pa|Wh|Ah|bar|bps|bit)|[kKMGT]i?[Bb]
    |[hdx]|min|sec|hrs?|oz|lbs?|ft|psi|rpm|ppm|mph|fps|dpi|px|pt|dB|pH|k?cal|Nm)[²³]?"""
# A symbol after a number, a placeholder, a bracket or IN; or any short suffix of a number.
_UNIT = re.compile(
    rf"""(?:(?<=[\d\0(])|(?<=[\d\0]\s)|(?<=\bIN\s)){_SYMBOL}(?:/{_SYMBOL})*(?!\w)
    | (?<=\d)(?:[a-z]{{1,3}}(?!\w)|x(?=\d)) | \bx(?=\d+\b)""",
    re.VERBOSE,
)
_GREEK_ACCENT = re.compile("(?<=[Α-Ω\u0308])\u0301")


def prose(text: str, is_code: Callable[[str], bool] = lambda _: False) -> str:
    """The text with NULs for its placeholders, its escapes, and the identifiers that are code."""
    view = list(_ESCAPE.sub(lambda escape: "\0" * len(escape[0]), covered(text, "\0")))
    for start, end in identifier_spans("".join(view)):
        if is_code(text[start:end]):
            view[start:end] = "\0" * (end - start)
    return "".join(view)


def without_units(text: str, is_code: Callable[[str], bool]) -> str:
    """As `prose`, with NULs also for units such as the "mL" of "5 mL", whose case is their own."""
    view = list(prose(text, is_code))
    for unit in _units(text):
        view[unit.start() : unit.end()] = "\0" * len(unit[0])
    return "".join(view)


def _units(text: str) -> list[re.Match[str]]:
    return [unit for unit in _UNIT.finditer(prose(text)) if not unit[0].isupper()]


def is_in_capitals(text: str) -> bool:
    """Whether all of a text's own words but its units are, and one has more than a letter."""
    if not any(map(str.isupper, re.findall(r"[^\W\d_]{2}", text))):
        return False
    if re.match(r"--?[a-z]", text):  # An option's metavariable must agree with its description.
        return False
    view = without_units(text, lambda name: not name.isupper()).replace("ß", "SS")
    is_upper = all(letter.isupper() for letter in view if letter.isalpha())
    return is_upper and bool(re.search(r"[^\W\d_]{2}", view))


def in_capitals(output: Traced, language: str | None, source: str = "") -> Traced:
    """Upper-case all but placeholders, and the identifiers and units that the source has."""
    names = {source[start:end] for start, end in identifier_spans(prose(source))}
    view = prose(output.text, names.__contains__)
    letters = [
        own if seen == "\0" else _upper(own, language)
        for own, seen in zip(output.text, view, strict=True)
    ]
    units = [unit[0] for unit in _units(source)]
    spellings = {unit.lower(): unit for unit in units} | {unit: unit for unit in units}
    for found in _UNIT.finditer(prose(output.text)) if units else ():
        # A model may write "ml" for "mL", but the source's own "MW" is not its "mW".
        is_own = found[0].isupper() and found[0] in WORD.findall(source)
        if not is_own and (unit := spellings.get(found[0]) or spellings.get(found[0].lower())):
            letters[found.start() : found.end()] = unit
    origins = [entry for each, entry in zip(letters, output.origins, strict=True) for _ in each]
    return Traced("".join(letters), origins)


def _upper(letter: str, language: str | None) -> str:
    if letter == "µ":  # The micro sign would become a Greek M.
        return letter
    if letter == "i" and base(language or "") in _DOTTED_I:
        return "İ"
    if "Ά" <= letter <= "ώ":  # Greek capitals take no accents.
        bare = _GREEK_ACCENT.sub("", unicodedata.normalize("NFD", letter.upper()))
        return unicodedata.normalize("NFC", bare)
    return letter.upper()


def lower(word: str, language: str | None) -> str:
    is_dotted = base(language or "") in _DOTTED_I
    return (word.replace("I", "ı") if is_dotted else word).replace("İ", "i").lower()


def differ_in_initials(first: str, second: str) -> bool:
    """Whether texts that are equal but for case differ only as "Open File" and "open file" do.

    Capitals elsewhere carry meaning, as in "US", "-A" or the metavariable "FILE".
    """
    views = prose(first), prose(second)
    names = [[view[start:end] for start, end in identifier_spans(view)] for view in views]
    return names[0] == names[1] and all(
        a == b or (a[1:] == b[1:] and (a[1:].islower() or a.lower() == "a"))
        for a, b in zip(*map(WORD.findall, views), strict=False)
    )


def with_initial_of(
    text: str, entry: Entry, target: str, language: str | None, others: Iterable[str]
) -> str:
    """An entry's target, with its first letter changed as `text` changes that of its source.

    `others` are targets that show which words have a capital wherever they stand.
    """
    new, old, own = (WORD.search(prose(each)) for each in (text, entry.source, target))
    # A word after an argument does not begin the sentence.
    if not (new and old and own) or re.search(r"\0.*\s", own.string[: own.start()]):
        return target
    word, is_upper = own[0], new[0][0].isupper()
    is_plain = word.replace("'", "").replace("’", "").isalpha() and word[1:] == word[1:].lower()
    is_option = target[: own.start()].endswith("-")
    if is_upper == old[0].lstrip("_")[:1].isupper() or not is_plain or is_option:
        return target
    if is_upper:
        initial = _upper(word[0], language) if word[0] in "iµ" else word[0].title()
    else:
        initial = lower(word[0], language)
        inner = Counter(w for other in others for w in _inner_words(other))
        lead = inner[initial + word[1:]] - inner[word]
        if lead < 0 or (lead == 0 and base(language or "") in _CAPITALISES_NOUNS):
            return target
    return target[: own.start()] + initial + target[own.start() + 1 :]


def _inner_words(text: str) -> list[str]:
    """The words whose case is their own, and not that of a sentence's start."""
    return re.findall(r"(?<=[\w,] )\w+(?:['’]\w+)?", text)


def fold(text: str) -> str:
    """A text without its case, in any language."""
    return text.replace("İ", "i").replace("ı", "i").casefold()
