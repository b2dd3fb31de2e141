"""What an English source tells of its translation, such as whether "Sie" is you or they."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from omoide.text.style.address.clauses import UnsureError, readable

# The log-probability of each of some translations of a source.
Scorer = Callable[[str, Sequence[str]], Sequence[float]]
LIKELY_MARGIN = 3.0  # nats, by which the model must disagree to overrule a rule

_AUXILIARIES = (
    "am|is|are|was|were|do|does|did|have|has|had|can|cannot|could|may|might|must|shall|should|"
    r"will|would|\w+n['’]t"
)
_PREPOSITIONS = "to|for|with|without|from|by|of|on|in|into|at|about|via|over|under|per"
_CONJUNCTIONS = (
    "if|when|whenever|once|before|after|until|unless|while|because|since|as|that|whether|"
    "although|so|then|and|or|but|what|which|who|whom|where|how|why"
)
_DETERMINERS = "the|an?|your|our|this|these|those|all|each|every|any|some|another|both"
_YOU = re.compile(r"(?:(?<![\w'’])([\w'’]+) +)?\byou\b(?= +(\w+)|(['’])|)", re.I)
_BEFORE_SUBJECT = re.compile(f"{_AUXILIARIES}|{_CONJUNCTIONS}|sure|here|now")
_ENABLING = re.compile("(?:allow|enable|let)s?")  # "This lets you" becomes "Damit können Sie".
_BEFORE_OBJECT = re.compile(rf"{_PREPOSITIONS}|help\w*|makes?|thank")
_AFTER_OBJECT = re.compile(
    f"{_PREPOSITIONS}|{_CONJUNCTIONS}|{_DETERMINERS}|out|up|back|again|here|more|access|"
)
_THIRD_PERSON = re.compile(r"\b(?:they|their|them|these|those|she|her|its?|both|some)\b", re.I)
_OPENING = r"(?:^|[.!?:;(]\s*)\W*"
_CLAUSE = r"(?:^|[,.!?:;(]\s*)\W*(?:(?:then|now|just|first|simply|always|or|and|but)\s+)?"
# A word that is no function word, participle or third person.
_BARE_VERB = (
    rf"(?!(?:{_AUXILIARIES}|{_PREPOSITIONS}|{_CONJUNCTIONS}|{_DETERMINERS}|only|not?|you|we|it)\b)"
    r"[a-z]+\b(?<![a-z]{3}ing)(?<![^e]ed)(?<![^su]s)"
)
_ASKING = r"(?:please|do not|don['’]t|never|be|make sure|try|click|tap|press|wait|go)\b(?! of)"
_AFTER_VERB = rf"(?:{_DETERMINERS}|it|them|us|me|here|until|up|out|off|again|in to)\b"
_SECOND_FINITE = re.compile(
    rf"\b(?:and|or|but) (?:{_AUXILIARIES}|want|wish|need|you)\b",
    re.I,
)


@dataclass(frozen=True)
class English:
    """A source without its placeholders. Each property is false of an empty one."""

    text: str = ""
    scores: Scorer | None = None
    attested: str = ""  # the targets of the entries that its translation draws on

    def likeliest(self, phrases: Sequence[str], margin: float = 0.0) -> int:
        """Which phrase the model would rather write. The first has a lead of `margin` nats."""
        if self.scores is None:
            raise UnsureError
        first, *others = self.scores(readable(self.text), phrases)
        return max(range(len(phrases)), key=[first + margin, *others].__getitem__)

    def is_command(self, written: str, formal: str, *, is_likely: bool) -> bool:
        """Whether a phrase ends in an imperative, which the model would then rather make formal."""
        if not (self.scores and self.may_command):
            return is_likely
        return self.likeliest([formal, written], LIKELY_MARGIN * is_likely) == 0

    def roles(self) -> tuple[int, int]:
        """How often "you" is a subject, and how often an object."""
        are_objects = [
            not (elided or not before or _BEFORE_SUBJECT.fullmatch(before))
            and not _ENABLING.fullmatch(before)
            and bool(_BEFORE_OBJECT.fullmatch(before) or _AFTER_OBJECT.fullmatch(after))
            for before, after, elided in _YOU.findall(self.text.lower())
        ]
        return are_objects.count(False), are_objects.count(True)

    def means_reader(self, pronoun: str, others: str) -> bool:
        """Whether a translation that opens with "Sie" or "Ihr" means `pronoun`, not `others`."""
        if self._has(rf"{_OPENING}(?:{pronoun})\b"):
            return True
        return self._has(rf"\b(?:{pronoun})\b") and not self._has(rf"\b(?:{others})\b")

    @property
    def names_no_other(self) -> bool:
        """Whether it has no pronoun of the third person."""
        return bool(self.text) and not _THIRD_PERSON.search(self.text)

    @property
    def has_command(self) -> bool:
        return self._has(rf"{_CLAUSE}(?:{_ASKING}|{_BARE_VERB} +{_AFTER_VERB})")

    @property
    def may_command(self) -> bool:
        """Whether a clause opens with a word that could be an imperative, or else a noun."""
        return self._has(f"{_CLAUSE}(?:{_ASKING}|{_BARE_VERB})")

    @property
    def opens_with_condition(self) -> bool:
        return self._has(r"^\W*(?:if|when|once|should) you\b")

    @property
    def joins_finite_verbs(self) -> bool:
        """True of "if you need help or want more", and false of "if you want to save or quit"."""
        return bool(_SECOND_FINITE.search(self.text))

    def has_word(self, word: str) -> bool:
        return self._has(rf"\b{re.escape(word)}\b")

    def _has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.I))
