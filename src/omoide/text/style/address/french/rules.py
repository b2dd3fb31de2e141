"""Finding tu and vous, and turning the one into the other."""

import re
from collections.abc import Iterator, Sequence

from omoide.text.style.address.clauses import NOUN, Clause, Edit, UnsureError, Word, readable
from omoide.text.style.address.english import English
from omoide.text.style.address.french import verbs

_FORMAL = re.compile(r"(?:\w+-)*vous(?:-mêmes?|-en)?|votre|vos|vôtres?")
_INFORMAL = re.compile(r"(?:\w+-)*(?:tu|toi)(?:-même)?|te|t'|ton|ta|tes")
_CLITICS = {"ne", "n'", "le", "la", "les", "l'", "lui", "leur", "y", "en", "me", "m'", "nous"}
_CLITICS |= {"vous", "te", "t'"}
_JOINING = {"et", "ou", "puis", "mais", "alors", "sinon"}
_BEFORE_STRESSED = re.compile("à|de|pour|avec|sans|chez|par|sur|vers|selon|que|comme|est|et|ou")
_INFINITIVE = re.compile(r"\w+(?:er|ir|re)(?<![nv]otre)")
_SUBJUNCTIVE = re.compile("avant|pour|afin|bien|sans|faut|moins|à ce|condition|possible|peut")
_DETERMINER = re.compile(r"l'|le|la|les|une?|des|du|ce|cet|cette|ces|ton|ta|tes|tous|toutes|chaque")
# Not "du" or "des", as in "Liste des fichiers".
_AFTER_COMMAND = re.compile(
    f"(?!du|des)(?:{_DETERMINER.pattern}|sur|ici|pas|jamais|que|qu'|{NOUN}+)"
)
_VOWEL = re.compile(r"[aeiouàâéèêîôœ]|y$|h(?!aut|ât|ach|ash|ors|ont|iérarch)")
_EITHER = re.compile(r"(?:propre|même|seconde?)\b")  # adjectives that do not show it
GENDER_MARGIN = 1.0  # nats, by which the model must prefer another gender than the written one
_BEING = re.compile("êtes|soyez|serez|étiez|seriez|été|être|restez")
_ADVERB = re.compile(r"pas|plus|déjà|bien|très|\w+ment|maintenant|toujours")


def formal_words(source: English, clauses: Sequence[Clause]) -> list[Word]:
    return [
        word
        for clause in clauses
        for place, word in enumerate(clause.words)
        if _is_formal(source, clause, place)
    ]


def informal_words(source: English, clauses: Sequence[Clause]) -> list[Word]:
    return [
        word
        for clause in clauses
        for place, word in enumerate(clause.words)
        if _INFORMAL.fullmatch(word.lower)
        and not (word.text[1:].isupper() or source.has_word(word.lower.rstrip("'")))
        # "Ton" is also a noun, the tone.
        and (word.lower != "ton" or (source.has_word("your") and not source.has_word("tone")))
    ]


def commands(source: English, clauses: Sequence[Clause]) -> list[Word]:
    """The imperatives for tu. Most are also the third person, which describes what a thing does."""
    return [word for clause in clauses for word in _imperatives(source, clause)]


def _is_formal(source: English, clause: Clause, place: int) -> bool:
    word = clause.words[place]
    if word.lower == "rendez-vous":  # It is also a noun, the appointment.
        return not place and clause.at(1) in ("sur", "dans", "à") and source.has_command
    verb = _split(word)[0].rpartition("-")[2]
    if verb.endswith("ites") and place and clause.at(place - 1).lower() not in _CLITICS | _JOINING:
        return False  # "les modifications faites"
    is_name = (place and word.text[0].isupper() and source.has_word(verb)) or word.text.isupper()
    return not is_name and bool(_FORMAL.fullmatch(word.lower) or verbs.is_plural(verb))


def to_informal(source: English, clauses: Sequence[Clause]) -> Iterator[Edit]:
    for clause in clauses:
        subject = None  # the place of the last "vous" that is one
        for place, word in enumerate(clause.words):
            if word.lower == "tu":
                subject = place
            if not _is_formal(source, clause, place):
                continue
            verb, attached = _split(word)
            after = clause.at(place + 1).lower()
            if verb == "vous":
                own = _pronoun(clause, place)
                subject = place if own == "tu" else subject
                yield _elided(clause, place, own + "-même" * bool(attached))
            elif verb == "votre":
                yield word.becomes(_possessive(source, clause, place))
            elif verb == "vos":
                yield word.becomes("tes")
            elif word.lower == "veuillez":
                yield _elided(clause, place, "merci de")
            elif verb.startswith("vôtre"):
                articles = {"le": "tien", "du": "tien", "au": "tien", "la": "tienne"}
                if (own := articles.get(clause.at(place - 1).lower(), "")) == "":
                    raise UnsureError
                yield word.becomes(own)
            elif "-" in verb and subject is None and not attached:  # "cliquez-glissez"
                parts = (verbs.imperative(p) if verbs.is_plural(p) else p for p in verb.split("-"))
                yield word.becomes("-".join(parts))
            elif verb == "veuillez" or not verbs.is_plural(verb):
                raise UnsureError
            else:
                is_asked = attached == "vous" and clause.stop == "?"
                if is_asked or (subject is not None and not attached and _shares(clause, place)):
                    own = verbs.singular(verb, _is_subjunctive(clause, subject))
                    subject = place if is_asked else subject
                elif attached in ("en", "y"):
                    own = verbs.singular(verb)
                else:
                    own = verbs.imperative(verb)
                if attached == "vous-en":
                    raise UnsureError
                rest = word.text[len(verb) :].replace("vous", "tu" if is_asked else "toi")
                yield word.becomes(own + rest)
                if own in ("vas", "va") and clause.at(place - 1).lower() in ("n'", "n’"):
                    yield clause.words[place - 1].becomes("ne ")
            if _BEING.fullmatch(verb) or after in ("été", "être"):
                yield from _singular_adjective(clause, place + 1 + (after in ("été", "être")))


def to_formal(source: English, clauses: Sequence[Clause]) -> Iterator[Edit]:
    informal = set(informal_words(source, clauses))
    for clause in clauses:
        finite = {*_imperatives(source, clause)}
        for place, word in enumerate(clause.words):
            verb, _, attached = word.lower.partition("-")
            if word.lower == "tu" and word in informal:
                finite |= {*_verbs_of_tu(source, clause, place)}
            if word in finite or (word in informal and attached and verb != "toi"):
                own = verbs.plural(verb)
                rest = re.sub(r"\b(?:tu|toi)\b", "vous", word.text[len(verb) :])
                yield word.becomes(own + rest)
                if own == "allez" and clause.at(place - 1).lower() == "ne":
                    before = clause.words[place - 1]
                    yield before.start + 1, before.end + 1, "'"
            elif word in informal:
                own = {"ton": "votre", "ta": "votre", "tes": "vos", "t'": "vous "}.get(verb, "vous")
                yield word.becomes(own + word.text[len(verb) :])


def _split(word: Word) -> tuple[str, str]:
    """A word without the pronouns that hyphens attach to it, and those."""
    found = re.fullmatch(r"(.+-\w+ez|[^-]*)-?(.*)", word.lower)
    assert found
    return found[1], found[2]


def _pronoun(clause: Clause, place: int) -> str:
    """What "vous" is for tu: the subject, the object before a verb, or the stressed form."""
    before, verb = clause.at(place - 1).lower().replace("’", "'"), _verb_after(clause, place)
    if "-" in clause.at(place) or not verb:
        return "toi"
    if verbs.is_plural(verb):
        return "te" if before in ("vous", "ne", "tu") or _is_inverted(clause, place) else "tu"
    if _BEFORE_STRESSED.fullmatch(before) and not _INFINITIVE.fullmatch(verb):
        if before in ("que", "et", "ou"):  # "et vous permet", or a verb that does not agree
            if before == "que" or not re.search("(?:e|t|ent|ra|ront|ons)$", verb):
                raise UnsureError
            return "te"
        return "toi"
    if not place and not _INFINITIVE.fullmatch(verb):
        raise UnsureError
    return "te"


def _verb_after(clause: Clause, place: int) -> str:
    following = (word.lower for word in clause.words[place + 1 : place + 6])
    return next((word for word in following if word not in _CLITICS), "").partition("-")[0]


def _is_inverted(clause: Clause, place: int) -> bool:
    """As in "Vous souvenez-vous ?"."""
    return clause.at(place + 1).endswith("-vous")


def _shares(clause: Clause, place: int) -> bool:
    """Whether a verb has the clause's subject. After "puis", a new command is likelier."""
    return clause.at(place - 1) not in ("puis", "alors", "sinon")


def _is_subjunctive(clause: Clause, subject: int | None) -> bool:
    if subject is None or clause.at(subject - 1) != "que":
        return False
    before = f"{clause.at(subject - 3)} {clause.at(subject - 2)}".lower()
    return bool(re.search(rf"\b(?:{_SUBJUNCTIVE.pattern})$", before))


def _elided(clause: Clause, place: int, text: str) -> Edit:
    """Write "te" and "de" as "t'" and "d'" before a vowel."""
    start, end, own = clause.words[place].becomes(text)
    if text.endswith(("te", "de")) and _VOWEL.match(clause.at(place + 1).lower()):
        return start, end + (clause.words[place + 1].start > end), f"{own[:-1]}'"
    return start, end, own


def _possessive(source: English, clause: Clause, place: int) -> str:
    """Unlike "votre", "ton" and "ta" show the noun's gender, which an entry or the model tells."""
    noun = readable(" ".join(word.lower for word in clause.words[place + 1 : place + 3]))
    if not noun or _VOWEL.match(noun):
        return "ton"
    article = rf"\b(?:(le|un|ton|du|ce|au)|la|une|ta|cette) {re.escape(clause.at(place + 1))}\b"
    if (known := re.search(article, source.attested, re.I)) and not _EITHER.match(noun):
        return "ton" if known[1] else "ta"
    options = ("ta", "ton") if clause.at(place).lower() == "ta" else ("ton", "ta")
    phrases = [f"{'le' if each == 'ton' else 'la'} {noun}" for each in options]
    return options[source.likeliest(phrases, GENDER_MARGIN * (clause.at(place).lower() in options))]


def _singular_adjective(clause: Clause, place: int) -> Iterator[Edit]:
    """Models often write "vous êtes prêts" to one reader."""
    while _ADVERB.fullmatch(clause.at(place)):
        place += 1
    if re.fullmatch(r"\w+(?:ée?|[^m]i|[^lo]u|ûr|êt|ain|ble|ent|bre|rit)s", clause.at(place)):
        word = clause.words[place]
        if not re.search("(?:pr|qu|ss|cl)[iu]s$", word.text):
            yield word.end - 1, word.end, ""


def _imperatives(source: English, clause: Clause) -> list[Word]:
    """Nouns and adjectives end in -e too. What the next word leaves open, the model decides."""
    found: list[Word] = []
    is_command = source.has_command and clause.stop in (".", "!")
    for place, word in enumerate(clause.words):
        before = [each.lower for each in clause.words[max(place - 3, 0) : place]]
        is_negated = bool({"ne", "n'"} & {*before})
        while is_negated and before and before[-1] in _CLITICS:
            del before[-1]
        verb, _, attached = word.lower.partition("-")
        if (before and before[-1] not in _JOINING) or not verbs.is_imperative(verb):
            continue
        if verb in _CLITICS or attached == "tu" or clause.stop == "?":
            continue
        after = clause.words[place + 1].lower if clause.at(place + 1) else ""
        is_sure = attached in _CLITICS or _AFTER_COMMAND.fullmatch(after)
        if attached == "toi" or (is_sure and found):
            found.append(word)
        elif is_sure or not attached:
            phrases = clause.with_each(
                place, [word.text, verbs.plural(verb) + word.text[len(verb) :]]
            )
            if source.is_command(*phrases, is_likely=bool(is_command and is_sure and place < 3)):
                found.append(word)
    return found


def mend(source: English, clauses: Sequence[Clause]) -> Iterator[Edit]:
    """Correct the slips of a model that a memory has led into tu, which it hardly knows."""
    informal = set(informal_words(source, clauses))
    for clause in clauses:
        for place, word in enumerate(clause.words):
            if word in informal and word.lower in ("ton", "ta") and source.scores:
                yield word.becomes(_possessive(source, clause, place))
            elif re.fullmatch(r"\w{2,}[ou]yes?", word.text) and not source.has_word(word.text):
                yield word.becomes(re.sub("y(?=es?$)", "i", word.lower))  # "appuye"
            elif word in informal and word.lower == "tu" and (verb := _slip(clause, place)):
                if verb.text == "ai":
                    yield verb.becomes("as")
                elif verb.text.endswith(("e", "ra")):
                    yield verb.becomes(f"{verb.text}s")


def without_verb(source: English, clauses: Sequence[Clause]) -> list[Word]:
    """Each tu that no verb agrees with."""
    return [
        word
        for clause in clauses
        for place, word in enumerate(clause.words)
        if word.text in ("tu", "Tu") and _slip(clause, place)
    ]


def _slip(clause: Clause, place: int) -> Word | None:
    """The verb after tu, if it lacks the ending that each such verb has."""
    rest = [word for word in clause.words[place + 1 : place + 6] if word.lower not in _CLITICS]
    return rest[0] if rest and not rest[0].lower.endswith(("s", "x")) else None


def _verbs_of_tu(source: English, clause: Clause, place: int) -> Iterator[Word]:
    rest = [word for word in clause.words[place + 1 : place + 6] if word.lower not in _CLITICS]
    if not rest or _slip(clause, place):
        raise UnsureError
    yield rest[0]
    for index in range(place + 2, len(clause.words)):
        word = clause.words[index]
        if clause.at(index - 1) not in _JOINING or _DETERMINER.fullmatch(word.text):
            continue
        if word.text in ("as", "es", "veux", "peux", "dois", "vas") or (
            re.fullmatch(r"[^\W\d_]+es", word.text)  # It may be a noun's plural.
            and source.likeliest(clause.with_each(index, [word.text, verbs.plural(word.lower)]))
        ):
            yield word
