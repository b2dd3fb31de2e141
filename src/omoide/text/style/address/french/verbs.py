"""French conjugation, between the form that goes with vous and those that go with tu."""

import re

from omoide.text.style.address.clauses import UnsureError

# Irregular verbs, with vous and with tu. These take no prefix…
_WHOLE = """
    êtes es, avez as, allez vas, savez sais, pouvez peux, voulez veux, devez dois, valez vaux,
    soyez sois, ayez aies, sachez saches, étiez étais, aviez avais, puissiez puisses,
    fassiez fasses, sachiez saches, alliez ailles, buvez bois, croyez crois, vivez vis, riez ris,
    plaisez plais, asseyez assieds, craignez crains, mourez meurs, fuyez fuis, irez iras
"""
# …and these do, as "permettez" and "obtenez" show.
_ROOTS = """
    faites fais, dites dis, disez dis, prenez prends, mettez mets, battez bats, venez viens,
    tenez tiens, voyez vois, cevez çois, lisez lis, crivez cris, suivez suis, duisez duis,
    struisez struis, cuisez cuis, naissez nais, paraissez parais, partez pars, sortez sors,
    sentez sens, servez sers, dormez dors, courez cours, cluez clus, solvez sous, quérez quiers,
    joignez joins, teignez teins, peignez peins, streignez streins, rompez romps, rendez rends,
    tendez tends, vendez vends, pendez pends, scendez scends, fendez fends, pondez ponds,
    perdez perds, mordez mords, tordez tords, moulez mouds, appelez appelles, jetez jettes,
    nouvelez nouvelles
"""
_PREFIX = re.compile(
    "(?:a[bpt]?|ad|at|com?|con|contre|corres|de|dé|dis|en|entre|ex|é|in|inter|intro|main|ob|o|par|"
    "per|pour|pré|pro|r|re|ré|res|sou|sous|sur|sus|tra|trans|dés|ins|des|sous|ac|aper|appar)*"
)
_REGULAR = re.compile(  # They only look like the verbs above.
    "(?:ré|ob|con|pré)serv|(?:re)?présent|absent|réalis|(?:ré)?édit|médit|accrédit|(?:r|dé)?envoy"
)
_IN_IER = re.compile(  # Their present looks like an imperfect.
    r"(?:fi|copi|bli|pli|udi|[tcp]ri|vari|[^n]ci|nci(?<!anci)(?<!enci)|édi|niti|^(?:re|dé)?li|sci)ez$"
)
_FUTURE = re.compile(
    r"(?:[^é]e|(?<!^t)(?<!ét)(?<!ret)(?<!att)(?<!dés)(?<!adm)(?<!sp)(?<!xp)(?<!^v)(?<!écla)(?<!ch)i"
    r"|[nru]d|tt|ît|mp|clu|(?:de|ce|ui|vi)v|^s?au|(?:pou|ve|cou)r)r(i?)ez$"
)
_IN_IR = re.compile(r"(?<![aeo])(?<!gl)(?<!^pl)(?<!^[vth])(?<!dév)(?<!esqu)issez$")
_NO_VERB = re.compile(r"chez|assez|nez|rez")


def _pairs(table: str) -> list[tuple[str, str]]:
    return re.findall(r"(\w+) (\w+)", table)


_TO_SINGULAR = [dict(_pairs(table)) for table in (_WHOLE, _ROOTS)]
_TO_PLURAL = [{tu: vous for vous, tu in _pairs(table)[::-1]} for table in (_WHOLE, _ROOTS)]


def is_plural(word: str) -> bool:
    """Whether a word in lower case is a verb that goes with vous."""
    return bool(re.fullmatch(r"[^\W\d_]+ez|êtes|(?:re|dé)?faites|dites", word)) and not (
        _NO_VERB.fullmatch(word)
    )


def is_imperative(word: str) -> bool:
    """Whether a word in lower case could be an imperative for tu."""
    others = (
        r"[cdjlmnst]e|une|que|[nv]otre|cette|chaque|toute|aucune|quelle|elle|contre|comme|"
        r"ensuite|encore|même|autre|puis|mais|sous|depuis|lorsque|\w+[ai]ble|\w+(?:[dt]t|nd|ui|ai|cri)re"
    )
    is_verb = word.endswith(("e", "is")) or word == "va" or _irregular(word, _TO_PLURAL)
    return bool(is_verb) and word.isalpha() and not re.fullmatch(others, word)


def singular(plural: str, is_subjunctive: bool = False) -> str:
    """From "cliquez" to "cliques", in the same tense."""
    if known := _irregular(plural, _TO_SINGULAR):
        return known
    future = _FUTURE.search(plural)
    if future and not (future[1] and _IN_IER.search(plural) and not plural.endswith("ttriez")):
        return plural[: future.start(1)] + ("ais" if future[1] else "as")
    if _IN_IR.search(plural):
        return plural[:-3]
    if plural.endswith("iez") and not _IN_IER.search(plural):
        stem = plural[:-3]
        if not is_subjunctive:
            return re.sub("g$", "ge", re.sub("c$", "ç", stem)) + "ais"
        if _irregular(f"{stem}ez", _TO_SINGULAR):
            raise UnsureError
        plural = f"{stem}ez"
    stem = re.sub(r"(?<=[aou])y$", "i", plural[:-2])
    return re.sub(r"e(?=[lmnstv]$)|é(?=(?:[^aeiouéxy]|[bcgt][rl]|ch|g[nu]|qu)$)", "è", stem) + "es"


def imperative(plural: str) -> str:
    """From "cliquez" to "clique"."""
    return re.sub(r"(?<=e)s$|(?<=^va)s$", "", singular(plural))


def plural(singular: str) -> str:
    """From "cliques" or the imperative "clique" to "cliquez", in the same tense."""
    if singular == "suis":
        return "suivez"
    if known := _irregular(singular, _TO_PLURAL) or _irregular(f"{singular}s", _TO_PLURAL):
        return known
    for ending, other in (("ras", "rez"), ("[e]?ais", "iez"), ("is", "issez")):
        if found := re.search(f"{ending}$", singular):
            return re.sub("ç$", "c", singular[: found.start()]) + other
    if not singular.endswith(("e", "es")):
        raise UnsureError
    stem = re.sub(r"(?<=[aou])i$", "y", singular.removesuffix("s")[:-1])
    stem = re.sub(r"è(?=[vnms]$)|(?<=ach)è(?=t$)|(?<=[gp])è(?=l$)", "e", stem)
    return stem.replace("è", "é") + "ez"


def _irregular(word: str, tables: list[dict[str, str]]) -> str | None:
    whole, roots = tables
    if word in whole or _REGULAR.match(word):
        return whole.get(word)
    for cut in range(min(len(word), 12)):
        if word[cut:] in roots and _PREFIX.fullmatch(word[:cut]):
            return word[:cut] + roots[word[cut:]]
    return None
