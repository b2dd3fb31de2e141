"""German conjugation, between the form that goes with Sie and those that go with du."""

import re

# The irregular verbs: with Sie, with du, and the imperative where it is not the regular one.
_TABLE = """
    sind bist sei, seien seist sei, haben hast, werden wirst, wissen weißt, tun tust tu,
    können kannst, müssen musst, dürfen darfst, wollen willst, mögen magst, lassen lässt lass,
    geben gibst gib, nehmen nimmst nimm, lesen liest lies, sehen siehst sieh, helfen hilfst hilf,
    vergessen vergisst vergiss, messen misst miss, essen isst iss, werfen wirfst wirf,
    treffen triffst triff, sprechen sprichst sprich, brechen brichst brich, stechen stichst stich,
    treten trittst tritt, empfehlen empfiehlst empfiehl, befehlen befiehlst befiehl,
    stehlen stiehlst stiehl, werben wirbst wirb, sterben stirbst stirb, bergen birgst birg,
    schmelzen schmilzt schmilz, gelten giltst gilt, fahren fährst, fallen fällst, fangen fängst,
    halten hältst, laden lädst, laufen läufst, raten rätst, braten brätst, schlafen schläfst,
    schlagen schlägst, tragen trägst, waschen wäschst, wachsen wächst, graben gräbst,
    blasen bläst, stoßen stößt
"""
_ROWS = [row.split() for row in _TABLE.split(",")]
_PRESENT = {row[0]: row[1] for row in _ROWS}
_IMPERATIVE = {row[0]: row[2] for row in _ROWS if row[2:]}
_FROM_PRESENT = {du: sie for sie, du in _PRESENT.items()}
_FROM_IMPERATIVE = {du: sie for sie, du in _IMPERATIVE.items()}
_PREFIXES = re.compile(
    "(?:ab|an|auf|aus|be|bei|dar|durch|ein|emp|ent|er|fern|fest|fort|frei|her|heran|heraus|"
    "herunter|hin|hinter|hinzu|hoch|los|miss|mit|nach|runter|statt|teil|über|um|unter|ver|vor|"
    "wahr|weg|weiter|wider|wieder|zer|zu|zurück|zusammen)*"
)
_WEAK = re.compile("beauftrag|veranlass|veranschlag")  # They only look like strong verbs.
_NEEDS_E = re.compile(r"(?:[dt]|(?:[^aeiouäöülrmnh]|ch)[mn])$")  # arbeitest, öffnest
_UNSTRESSED = re.compile(r"[aeiouäöüy].*(?<![aeiou])e[lr]$|[aeä]uer$|eier$")  # änder, sammel
_STEM_IN_S = re.compile(
    r"(?:ss|ß|z|x|weis|reis|speis|preis|lös|brems|brows|pars|fräs|(?<!h)niess?)t$"
)
_PLURAL = re.compile(r"[a-zäöüß]{2,}e[lr]?n|sind|tun")
_NO_VERB = re.compile(
    r"""(?:[dkms]?ein|ihr|unser|eur|dies|jen|jed|all|welch|solch|manch|ander|beid|viel|einig|ihn
        |mehrer|der|den|dess|ob|unt|neb|zwisch|inn|auß|hint|morg|selt|off|zusamm|ansonst|eb)en
    | \w*(?:gegen|wegen|dessen|sofern|wiefern)(?<!legen)(?<!bewegen) | sondern | gestern | gern
    | (?:in|ex)tern | einzeln""",
    re.VERBOSE,
)
# Auxiliaries that an infinitive follows, and others that have no imperative.
MODAL = re.compile("(?:könn|konn|müss|muss|dürf|durf|soll|woll)t?en|möchten|werden|würden")
NO_IMPERATIVE = re.compile(f"{MODAL.pattern}|sind|haben|hatten|hätten|waren|wären|wurden|wissen")


def is_plural(word: str) -> bool:
    """Whether a word in lower case could be a verb that goes with Sie."""
    return bool(_PLURAL.fullmatch(word)) and not _NO_VERB.fullmatch(word)


def is_singular(word: str) -> bool:
    """Whether a word in lower case could be a verb that goes with du."""
    others = r"selbst|(?:zu)?erst|sonst|fast|fest|ist|\w*meist|zunächst|möglichst|jetzt|zuletzt"
    return (
        word.islower()
        and word.endswith(("st", "ßt", "zt", "xt"))
        and not re.fullmatch(others, word)
    )


def is_imperative(word: str) -> bool:
    """Whether a word in lower case could be an imperative for du."""
    others = (
        r"[dsw]ie|(?:[dkms]?ein|ihr|unser|dies|jen|jed|all|welch|solch|manch|ander|beid|viel)e|"
        r"\w{4,}weise|\w*klusive|respektive|insbesondere|sowie|je|lange|"
        r"bitte|danke|heute|gerade|ohne|gerne|solange|(?:k[oö]nn|m[uü]ss|soll|möch|hat)te|w[uü]rde"
    )
    return bool(_irregular(word, _FROM_IMPERATIVE)) or (
        word.endswith("e") and word.isalpha() and not re.fullmatch(others, word)
    )


def present(plural: str) -> str:
    """From "klicken" to "klickst"."""
    if known := _irregular(plural, _PRESENT):
        return known
    stem = plural.removesuffix("n").removesuffix("e")
    return stem + ("est" if _NEEDS_E.search(stem) else "t" if stem[-1] in "sßzx" else "st")


def imperative(plural: str) -> str:
    """From "klicken" to "klicke"."""
    if known := _irregular(plural, _IMPERATIVE):
        return known
    if plural.endswith("eln"):
        return f"{plural[:-3]}le"
    return plural[:-1] if plural.endswith("en") else f"{plural[:-1]}e"


def strong_imperative(weak: str) -> str | None:
    """From "lese", which is wrong as an imperative, to "lies"."""
    strong = _irregular(f"{weak}n", _IMPERATIVE)
    return strong if strong and strong != weak[:-1] else None


def from_present(singular: str) -> str:
    """From "klickst" to "klicken"."""
    if known := _irregular(singular, _FROM_PRESENT):
        return known
    ending = "t" if _STEM_IN_S.search(singular) else "e?st"
    return _plural(re.sub(f"{ending}$", "", singular))


def from_imperative(singular: str) -> str:
    """From "klicke" to "klicken"."""
    if known := _irregular(singular, _FROM_IMPERATIVE):
        return known
    return _plural(re.sub(r"(?<=[^aeiouäöülhr])le$", "el", singular).removesuffix("e"))


def _plural(stem: str) -> str:
    is_stressed = re.search(r"(?:besch|ersch|überqu|durchqu|schw)er$", stem)
    return stem + ("n" if _UNSTRESSED.search(stem) and not is_stressed else "en")


def _irregular(word: str, forms: dict[str, str]) -> str | None:
    """Look a verb up without its prefixes, as "eingeben" under "geben"."""
    for cut in range(min(len(word), 16)):
        if word[cut:] in forms and _PREFIXES.fullmatch(word[:cut]) and not _WEAK.match(word):
            return word[:cut] + forms[word[cut:]]
    return None
