"""How an English text uses a word, as far as the function words around it tell."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from string import ascii_lowercase, ascii_uppercase

REACH = 200  # characters on either side of a word that count

_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)  # `lower` may change a text's length.
_ARTICLE = r"(?:an?|the|your|my|our|its|their|his)"
_OBJECT = rf"(?:{_ARTICLE}|all|any|this|these|those|it|them)\b"
_PREPOSITION = r"(?:of|in|on|at|by|for|from|with|without|into|after|before|during|to)\b"
_SUBORDINATOR = r"(?:if|when|whenever|whether|because|unless|while|although|that|which|who|once)\b"
_AUXILIARY = r"(?:is|are|was|were|be|been|being|has|have|had)"
_MODAL = r"(?:cannot|(?:can|could|will|would|shall|should|must|might)(?: not)?|\w+n['’]t|does not)"
_SUBJECT = rf"(?:\b(?:it|this|that|which|who|and|(?:{_ARTICLE}|this)(?: \w+){{1,2}})|\0)"
_START = r"(?:^\W*|[.!?:;] )"
_CLAUSE_END = re.compile(
    rf"\s*(?:[.;:!?…]+(?:\s|$)|\(|$)|, (?:and|or|so|please|\w+ {_OBJECT})"
    rf"|,? (?:{_SUBORDINATOR}|(?:but|then)\b"
    rf"|(?:before|after|until) (?:you|it|\w+ing)\b|(?:and|or|to) (?:then|try|\w+ {_OBJECT}))"
)


class Use(Enum):
    UNKNOWN = auto()
    NOUN = auto()
    LABEL = auto()  # It opens a text, before a bare noun, and may be either: "Filter rows".
    CITATION = auto()  # It stands alone, or names a button.
    IMPERATIVE = auto()
    PROHIBITION = auto()  # after "do not"
    INFINITIVE = auto()  # after a modal verb
    TO_INFINITIVE = auto()
    PLURAL = auto()  # after "you", "we" or "they"
    SINGULAR = auto()  # with -s
    PARTICIPLE = auto()
    GERUND = auto()

    @property
    def is_verb(self) -> bool:
        return self not in (Use.UNKNOWN, Use.NOUN, Use.LABEL, Use.CITATION)


# For each ending, in order: what must come before the word, what after it, and its use then.
_DETERMINER = rf"\b(?:{_ARTICLE}|each|every|no|new) "
_AFTER_NOUN = rf"[^\w -]|$| (?:{_PREPOSITION}|{_SUBORDINATOR}|(?:{_AUXILIARY}|and|or)\b)"
_PREDICATE = r" (?:(?:is|are|was|were|has|have)\b|\w+ed(?:[.!:,]|$))"
_NOUNS = (
    (_DETERMINER, _AFTER_NOUN, Use.NOUN),
    (r"\bpress ", "", Use.NOUN),  # a key
    (r"\w-", "", Use.NOUN),  # In a compound, a verb's form is free.
    ("", r"-\w", Use.NOUN),
)
_RULES = {
    "": (
        *_NOUNS,
        (rf"(?:{_START}|, |please )(?:do not|don['’]t) ", "", Use.PROHIBITION),
        (rf"\w {_MODAL} |{_START}(?:cannot|could not|\w+n['’]t) ", "", Use.INFINITIVE),
        (r"\b(?:unable|able|failed|want|wish|need|try|how) to ", "", Use.TO_INFINITIVE),
        (r"\bto ", f" {_OBJECT}", Use.TO_INFINITIVE),
        (rf"\b(?:{_MODAL}|do) (?:you|we|they|i) ", "", Use.INFINITIVE),
        (r"\b(?:you|we|they) ", f" {_OBJECT}", Use.PLURAL),
        (r"\bplease,? ", "", Use.IMPERATIVE),
        (rf"{_START}|, |\b(?:and|or|then) ", f" {_OBJECT}", Use.IMPERATIVE),
        (_START, rf" (?!{_PREPOSITION}|{_AUXILIARY}\b|\w+(?:ed|ing)\W*$)[\w\0]", Use.LABEL),
        (rf"{_START}|[\"'“‘]", rf"[^\w ]|$| {_PREPOSITION}", Use.CITATION),
        (r"\b(?:click|tap)(?: on)? ", "", Use.CITATION),
        ("", r" button\b", Use.CITATION),
        (rf"\b(?:{_ARTICLE}|every) ", "", Use.NOUN),
        (rf"{_START}|\b(?:this|each|no|{_ARTICLE} \w+) ", _PREDICATE, Use.NOUN),
    ),
    "s": (
        *_NOUNS,
        (rf"{_START}|{_SUBJECT} ", f" {_OBJECT}", Use.SINGULAR),
        (rf"\b(?:{_ARTICLE}|no|all) ", "", Use.NOUN),
        (rf"{_START}|\b(?:these|those|both|some|{_ARTICLE} \w+) ", _PREDICATE, Use.NOUN),
    ),
    "ed": (
        (rf"\b{_AUXILIARY} (?:not |\w+ly )?", "", Use.PARTICIPLE),
        (r"[\w\0] ", r"[.!:,]|$| by\b", Use.PARTICIPLE),
    ),
    "ing": ((rf"{_START}|\b(?:while|when|{_PREPOSITION}) ", f" {_OBJECT}", Use.GERUND),),
}


@dataclass(frozen=True, slots=True)
class Clause:
    """The text around a word."""

    before: str
    after: str

    @classmethod
    def around(cls, text: str, start: int, end: int) -> "Clause":
        sides = text[max(start - REACH, 0) : start], text[end : end + REACH]
        return cls(*(side.translate(_LOWER) for side in sides))

    def use(self, ending: str) -> Use:
        """`ending` is the word's inflection: none, "s", "ed" or "ing"."""
        for before, after, use in _RULES[ending]:
            if re.match(after, self.after) and re.search(f"(?:{before})$", self.before):
                return use
        return Use.UNKNOWN

    @property
    def rest(self) -> int:
        """How many characters the clause has after the word."""
        return next(_CLAUSE_END.finditer(self.after)).start()

    @property
    def is_subordinate(self) -> bool:
        return bool(re.search(rf"\b{_SUBORDINATOR}[^,.;:]*$", self.before))

    @property
    def is_in_sentence(self) -> bool:
        """Whether the text goes on to a stop or another clause, as a label does not."""
        return bool(re.search(r"\w", self.before + self.after[self.rest :])) or (
            self.after[self.rest :].strip() in (".", "!")
        )


def lemmas(word: str) -> list[tuple[str, str]]:
    """The words of which this may be a regular form, each with the inflection."""
    found = [(word, "")]
    for old, new, ending in (
        *(("s", "", "s"), ("es", "", "s"), ("ies", "y", "s")),
        *(("ed", "", "ed"), ("ed", "e", "ed"), ("ied", "y", "ed")),
        *(("ing", "", "ing"), ("ing", "e", "ing")),
    ):
        if word.endswith(old):
            found.append((word.removesuffix(old) + new, ending))
    if doubled := re.fullmatch(r"(.+(.))\2(ed|ing)", word):
        found.append((doubled[1], doubled[3]))
    return found
