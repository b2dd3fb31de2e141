"""Finding the role of Sie or du in a German clause, and the verbs that agree with it.

Word order tells where a subject's verb is: just before it, just after it at the start of a clause,
or at the end of a subordinate clause.
"""

import re
from collections.abc import Callable, Iterator

from omoide.text.style.address.clauses import NOUN, Clause, UnsureError, Word
from omoide.text.style.address.english import English
from omoide.text.style.address.german import verbs

JOINING = {"und", "oder", "aber", "sondern", "denn", "doch", "bzw"}
BEFORE_COMMAND = {*JOINING, "bitte", "dann"}
_SUBORDINATING = re.compile(
    "wenn|falls|dass|daß|ob|bevor|ehe|nachdem|während|bis|sobald|solange|sofern|soweit|seit(?:dem)?|"
    r"weil|da|damit|indem|obwohl|sodass|als|wie|was|wann|warum|we[mn]|wo|wo(?:bei|durch|für|her|hin|mit|von|zu|r[aiuü]\w+)|"
    r"der|die|das|de[mn]|denen|welche[mnrs]?"
)
_ASKING = re.compile(r"welche[mnrs]?|wie|wieviele?|deren|dessen|je")  # "welche Datei Sie öffnen"
_ACCUSATIVE = re.compile(r"den|die|das|(?:k?ein|Ihr|dein|unser)(?:en?)?|diese[ns]?|alles?|etwas")
AFTER_COMMAND = re.compile(
    f"{_ACCUSATIVE.pattern}|dem|einem|es|ihn|sie|uns|mir|mich|dich|dir|{NOUN}+|bitte|nicht|sicher|hier|"
    r"auf|an|in|im|mit|zu[mr]?|nach|bei|für|daran|darauf|jede[ns]?|vorsichtig"
)
_DATIVE_PREPOSITION = re.compile("mit|bei|von|zu|vor|nach|aus|hinter|neben")
# "Merke dir", "sieh dir an", and "bist du dir sicher".
_DATIVE_REFLEXIVE = re.compile(
    r"(?:an|aus)?(?:zu)?(?:merk|notier|überleg|seh|schau|hör|such|hol|nehm|wünsch)en|sicher|bewusst"
)
_NO_SUBJECT = re.compile(
    r"(?:da|hier)\w{0,5}|so|jetzt|nun|dann|mit|i[mn]|a[mn]|auf|zu[mr]?|für|bei"
)
_BEFORE_OBJECT = re.compile("für|an|über|auf|wir|ich|wird|kann|hat|muss|soll")
_SECOND_ADJECTIVE = re.compile(r"(?:,| und| oder) ([a-zäöüß]+en) (?!Sie\b|Ih)[A-ZÄÖÜ]")
_TIME = re.compile(r"nächste|erste|letzte|ganzen?|Mal|Tag|Woche|Moment|Weile")


def is_first(clause: Clause, place: int) -> bool:
    return place == 0 or clause.at(place - 1).lower() in BEFORE_COMMAND


def follows_verb(clause: Clause, place: int, is_verb: Callable[[str], bool]) -> bool:
    before = clause.at(place - 1)
    return is_verb(before.lower() if place == 1 or NOUN in clause.at(place - 2) else before)


def _precedes_verb(clause: Clause, place: int, is_verb: Callable[[str], bool]) -> bool:
    return is_first(clause, place) and is_verb(clause.at(place + 1))


def is_subordinate(clause: Clause, place: int) -> bool:
    before = [word.lower for word in clause.words[max(place - 4, 0) : place]]
    if not before:
        return False
    is_asked = place <= 4 and any(map(_ASKING.fullmatch, before[:2])) and clause.stop != "?"
    return bool(_SUBORDINATING.fullmatch(before[-1])) or (
        is_asked
        and not any(verbs.NO_IMPERATIVE.fullmatch(w) or verbs.is_singular(w) for w in before)
    )


def is_surely_subject(clause: Clause, place: int) -> bool:
    """Whether Sie is the subject of a statement or a question, unless it is an object."""
    if is_subordinate(clause, place):
        return True
    if follows_verb(clause, place, verbs.is_plural):
        is_modal = verbs.NO_IMPERATIVE.fullmatch(clause.at(place - 1).lower())
        return bool(is_modal) or clause.stop == "?"
    return _precedes_verb(clause, place, verbs.is_plural)


def is_object(clause: Clause, place: int, has_object: bool) -> bool:
    if is_subordinate(clause, place):  # "was Sie interessiert"
        return has_object and not _has_own_subject(clause, place)
    if follows_verb(clause, place, verbs.is_plural):
        if is_first(clause, place - 1) and clause.at(place - 2).lower() not in JOINING:
            return clause.at(place + 1) == "Sie"
        is_joined = clause.at(place - 2) in JOINING
        earlier = [word.lower for word in clause.words[:place]]
        has_subject = not (_NO_SUBJECT.fullmatch(earlier[0]) or (is_joined and "sie" in earlier))
        return "wir" in earlier or (has_object and has_subject)
    if _precedes_verb(clause, place, verbs.is_plural):
        return False
    if not has_object and not _BEFORE_OBJECT.fullmatch(clause.at(place - 1)):
        raise UnsureError
    return True


def _has_own_subject(clause: Clause, place: int) -> bool:
    """A conjunction, unlike a relative pronoun, cannot be the subject itself."""
    is_pronoun = re.fullmatch("der|die|das|was|welche[rs]?", clause.at(place - 1))
    return not is_pronoun and verbs.is_plural(clause.words[-1].text)


def finite_verbs(
    source: English, clause: Clause, place: int, is_verb: Callable[[str], bool]
) -> list[Word]:
    """The verbs of the subject at `place`."""
    if is_subordinate(clause, place):
        return _final_verbs(source, clause, place, is_verb)
    if follows_verb(clause, place, is_verb):
        verb = clause.words[place - 1]
    elif is_verb(clause.at(place + 1)):
        verb = clause.words[place + 1]
    else:
        raise UnsureError
    return [verb, *joined_verbs(clause, place + 1, verb, is_verb)]


def joined_verbs(
    clause: Clause, start: int, first: Word, is_verb: Callable[[str], bool]
) -> Iterator[Word]:
    """The verbs after "und" that share a main clause's subject."""
    has_infinitives = is_verb is verbs.is_plural and verbs.NO_IMPERATIVE.fullmatch(first.lower)
    for place in range(start + 1, len(clause.words)):
        word, after = clause.words[place], clause.at(place + 1)
        if word.text in ("um", "Sie", "du"):
            return
        if clause.at(place - 1) not in JOINING or not is_verb(word.text) or after in ("Sie", "du"):
            continue
        if verbs.NO_IMPERATIVE.fullmatch(word.text) and after:
            yield word
        elif has_infinitives and not AFTER_COMMAND.fullmatch(after):
            continue
        elif after[:1].isupper() and not AFTER_COMMAND.fullmatch(after):
            if not clause.at(place - 2).endswith("en") or clause.at(place - 2)[0].isupper():
                raise UnsureError  # It may be an adjective: "mit Milch und frischen Eiern".
        elif after or is_verb is verbs.is_plural:
            yield word


def _final_verbs(
    source: English, clause: Clause, place: int, is_verb: Callable[[str], bool]
) -> list[Word]:
    """A subordinate clause has its verb at the end, and one more before each "und"."""
    ends = []
    for index in range(place + 1, len(clause.words)):
        after = [clause.at(index + step) for step in (1, 2, 3)]
        if is_verb(clause.at(index)) and after[0] in ("", "um", *JOINING):
            ends.append(index)
            if after[0] == "um" or {"Sie", "du"} & {*after[1:]}:
                break
    found = [clause.words[index] for index in ends]
    if not found or any(clause.at(index - 1) == "zu" for index in ends):
        raise UnsureError
    if any(_is_adjective(clause, index) for index in ends):
        raise UnsureError
    if is_verb is not verbs.is_plural:  # "…, wenn du es angepasst oder gelöscht hast"
        return [w for w in found if w is found[-1] or not re.search("(?:ss|z|ß|x|ös)t$", w.text)]
    if found[1:] and found[-1].text in ("sind", "werden", "wurden"):
        raise UnsureError  # The last one may have a subject of its own.
    if verbs.NO_IMPERATIVE.fullmatch(found[-1].text) and not source.joins_finite_verbs:
        return [word for word in found if verbs.NO_IMPERATIVE.fullmatch(word.text)]
    return found


def _is_adjective(clause: Clause, place: int) -> bool:
    """As the first one in "die alten, leeren Ordner", which looks like a verb at a clause's end."""
    second = _SECOND_ADJECTIVE.match(clause.view, clause.words[place].end)
    if not second or verbs.NO_IMPERATIVE.fullmatch(second[1]) or not verbs.is_plural(second[1]):
        return False
    return clause.at(place - 1).islower()


def is_dative(clause: Clause, place: int) -> bool:
    """A reflexive is in the dative where the verb has another object."""
    if _DATIVE_PREPOSITION.fullmatch(clause.at(place - 1)):
        return True
    rest = [word.text for word in clause.words[place + 1 :]]
    while rest and rest[0] in ("bitte", "jetzt", "auch", "nun", "noch", "zuerst", "hier"):
        del rest[0]
    if rest and _ACCUSATIVE.fullmatch(rest[0]) and rest[1:]:
        return not _TIME.fullmatch(rest[1])
    return any(_DATIVE_REFLEXIVE.fullmatch(word.lower) for word in clause.words)
