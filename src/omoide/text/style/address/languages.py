"""The languages that have a formal and an informal address, and what omoide can do in each."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from omoide.text.style.address.clauses import Clause, Edit, Word
from omoide.text.style.address.english import English
from omoide.text.style.address.french import rules as french
from omoide.text.style.address.german import rules as german

Formality = Literal["formal", "informal"]
Finder = Callable[[English, Sequence[Clause]], list[Word]]
Rewriter = Callable[[English, Sequence[Clause]], Iterable[Edit]]


@dataclass(frozen=True)
class Address:
    """How one language addresses its reader.

    Attributes:
        words: For each form, finds the words that surely have it.
        commands: Finds the informal imperatives, which other forms may look like.
        rewriters: For each form, the edits that give it to a sentence.
        mend: Corrects the common slips in a sentence that is informal already.
        without_verb: Finds the informal subjects that no verb agrees with.
        commands_tell: Whether informal imperatives show a memory's form even with no pronoun.
    """

    words: Mapping[Formality, Finder]
    commands: Finder = lambda source, clauses: []
    rewriters: Mapping[Formality, Rewriter] = field(default_factory=dict)
    mend: Rewriter = lambda source, clauses: []
    without_verb: Finder = lambda source, clauses: []
    commands_tell: bool = False


def _by_pronouns(formal: str, informal: str, possessives: str = "") -> Address:
    """The formal `possessives` are also those of the third person, so the source must tell."""

    def finder(pronouns: str, ambiguous: str = "") -> Finder:
        def find(source: English, clauses: Sequence[Clause]) -> list[Word]:
            is_reader = source.has_word("your") and source.names_no_other
            pattern = f"{pronouns}|{ambiguous}" if is_reader else pronouns
            words = (word for clause in clauses for word in clause.words)
            found = (word for word in words if re.fullmatch(pattern, word.lower))
            return [w for w in found if not (w.text[1:].isupper() or source.has_word(w.text))]

        return find

    return Address({"formal": finder(formal, possessives), "informal": finder(informal)})


ADDRESSES: dict[str, Address] = {
    "de": Address(
        {"formal": german.formal_words, "informal": german.informal_words},
        german.commands,
        {"formal": german.to_formal, "informal": german.to_informal},
        german.mend,
        german.without_verb,
        commands_tell=True,
    ),
    "fr": Address(
        {"formal": french.formal_words, "informal": french.informal_words},
        french.commands,
        {"formal": french.to_formal, "informal": french.to_informal},
        french.mend,
        french.without_verb,
    ),
    "es": _by_pronouns("usted", "tú|tus?|ti|te|contigo|tuy[oa]s?", "sus?"),
    "it": _by_pronouns("voi|vostr[oaie]", "tu|tu[oae]|tuoi|ti", "su[oae]|suoi"),
    "nl": _by_pronouns("u|uw|uzelf", "je|jij|jouw?|jezelf"),
    "ro": _by_pronouns("dumneavoastră|dvs|vă", "tu|tău|ta|tăi|tale|te|tine|î[țţ]i"),
    "ru": _by_pronouns(
        "вы|вас|вами?|ваш(?:[аеиу]|е[йм]|его|ему|и[мх]|ими)?",
        "ты|теб[яе]|тобой|тво(?:[йяёеию]|[её][йм]|его|ему|и[мх]|ими)",
    ),
}
