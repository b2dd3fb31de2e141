"""Recognising a column's heading as a language, a role such as "source", or both."""

import re
from dataclasses import dataclass
from functools import lru_cache

from babel import Locale, localedata

from omoide.formats.tables.cells import STATUS_ROLES
from omoide.text.languages import base, recognise

# Codes of Indonesian, Norwegian, Tongan, South Ndebele, Maltese and Ossetian.
EVERYDAY_HEADINGS = {"id", "no", "to", "nr", "mt", "os"}

# Words are compared without the spaces, hyphens and underscores between them.
_ROLES = {
    "source": (
        "source src original msgid sourcephrase quelle ausgangstext quelltext "
        "textesource textooriginal origen оригинал 原文"
    ),
    "target": (
        "target tgt trg translation translations translated msgstr targetphrase "
        "ziel zieltext übersetzung traduction textecible cible traducción traduzione "
        "tradução vertaling перевод 訳文 译文"
    ),
    # The source, where no other column is.
    "term": "term terms text string phrase word value begriff terme término termine",
    "context": "context msgctxt kontext",
    "name": "name id key keyname keyid identifier stringidentifier stringid stringkey schlüssel",
    "note": "note notes comment comments description location kommentar",
    "language": "language lang locale languagecode sprache",
    "source language": "sourcelanguage sourcelang sourcelocale srclang ausgangssprache",
    "target language": "targetlanguage targetlang targetlocale tgtlang trglang zielsprache",
    "status": (
        "status state translationstatus translationstate reviewstatus reviewstate termstatus "
        "approvalstatus administrativestatus normativeauthorization usagestatus statut estado"
    ),
    "fuzzy": (
        "fuzzy isfuzzy needsreview needsediting unverified isunverified draft outdated "
        "machinetranslated"
    ),
    "approved": "approved isapproved reviewed isreviewed verified proofread freigegeben geprüft",
    "forbidden": "forbidden isforbidden deprecated prohibited obsolete donotuse verboten",
    "allowed": "allowed erlaubt",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_NAMING_LANGUAGES = ("en", "de", "fr", "es")
_LONGEST_HEADING = 60
_CODE = re.compile(r"[a-z]{2,3}(?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3})){0,2}")
_QUALIFIED = re.compile(r"(.+?)\s*(?:[(\[](.+)[)\]]|(?::|\s[-–]\s|[\s_])\s*([^\s:]+))")
_REVISED = re.compile(
    r"\b(?:review(?:ed)?|correct(?:ed|ion)|revis(?:ed|ion)|(?:post ?)?edited|proofread|approved"
    r"|final|new|updated|fixed|korrigierte?|korrektur|überarbeitete?|geprüfte?|neue?|corrigée?"
    r"|révisée?|v?\d)\b"
)
_FILLER = re.compile(r"^(?:text|term)[\s_]+|[\s_-]+(?:text|term|string|segment)$")


@dataclass(frozen=True, slots=True)
class Heading:
    role: str | None = None  # a key of _ROLES
    language: str | None = None
    bare_code: bool = False  # It may as well be a word: "Ja", "Hi", "cat".
    annotated: bool = False  # "German (old)" yields to a plain "German".
    about: str | None = None  # the language of the text that a status describes: "Status [de]"


def read_heading(cell: str, wanted: tuple[str, ...]) -> Heading:
    """Interpret a heading. It may also name a language in any of the `wanted` languages."""
    text = " ".join(cell.casefold().split()).rstrip(":*") if len(cell) <= _LONGEST_HEADING else ""
    if heading := _plain(text, wanted):
        return heading
    parts = _QUALIFIED.fullmatch(text)
    first = _plain(parts[1], wanted) if parts else None
    if parts is None or first is None:
        return Heading()
    qualifier = (parts[2] or parts[3]).strip()
    second = _plain(qualifier, wanted) or Heading()
    if first.role in ("source", "target") and (second.language or parts[2]):
        return Heading(first.role, second.language or _any_code(qualifier))
    if first.role == "term" and second.language:
        return Heading(language=second.language)
    for status, other in ((first, second), (second, first)):
        if status.role in STATUS_ROLES and other.language:
            return Heading(status.role, about=other.language)
    if first.language is None:
        return Heading()
    if second.role in ("source", "target"):
        return Heading(second.role, first.language)
    if first.bare_code and not parts[2]:
        return Heading()  # "In use", "Hi there"
    if second.language and base(second.language) == base(first.language):
        return Heading(language=max(second.language, first.language, key=len))
    if subtag := _subtags().get(qualifier):
        return Heading(language=recognise(f"{first.language}-{subtag}"))
    if parts[2] and not first.bare_code:
        return Heading(language=first.language, annotated=True)
    return Heading()


def revised_heading(cell: str, wanted: tuple[str, ...]) -> Heading | None:
    """Read "de (reviewed)" or "Corrected translation" as the heading that it is a version of."""
    words = re.sub(r"[\W_]+", " ", cell[:_LONGEST_HEADING].casefold())
    rest, count = _REVISED.subn("", words)
    if not count or words.strip() in ("review", "revision") or words.strip().isdigit():
        return None
    rest = rest.strip()
    if not rest:
        return Heading("target")
    return _plain(rest.replace(" ", "-"), wanted) or read_heading(rest, wanted)


def _any_code(text: str) -> str | None:
    """Read a code after "source" or "target", where even "id" is one, but "old" (Mochi) is not."""
    tag = recognise(text)
    return tag if tag and base(tag) in Locale("en").languages else None


def _plain(text: str, wanted: tuple[str, ...]) -> Heading | None:
    if (role := _ROLE_OF.get(re.sub(r"[\s_-]", "", text))) == "name" and len(text) > 2:
        return Heading(role)  # "String ID" is no text in Indonesian.
    text = _FILLER.sub("", text)
    if tag := _names(wanted).get(text):
        return Heading(language=tag)
    role = _ROLE_OF.get(re.sub(r"[\s_?-]", "", text))
    tag = recognise(text) if _CODE.fullmatch(text) else None
    is_wanted = tag is not None and base(tag) in wanted
    # "de_note" has no region, and so is no code.
    if (text in EVERYDAY_HEADINGS and not is_wanted) or (len(text) > 3 and "-" not in (tag or "")):
        tag = None
    # Most words of three letters are the code of some rare language.
    if tag and (is_wanted or (len(base(tag)) == 2 and localedata.exists(base(tag)))):
        return Heading(language=tag, bare_code="-" not in tag)
    return Heading(role) if role else None


@lru_cache(maxsize=16)
def _names(wanted: tuple[str, ...]) -> dict[str, str]:
    """Tags by the name of their language."""
    names = {}
    for naming in reversed((*_NAMING_LANGUAGES, *filter(localedata.exists, wanted))):
        for code, name in Locale(naming).languages.items():
            if (len(base(code.replace("_", "-"))) == 2 or code in wanted) and len(name) > 3:
                names[name.casefold()] = recognise(code) or code
    return names


@lru_cache(maxsize=1)
def _subtags() -> dict[str, str]:
    """Regions and scripts, by name and by code."""
    subtags = {"usa": "US", "uk": "GB", "brazilian": "BR", "swiss": "CH"}
    for locale in map(Locale, _NAMING_LANGUAGES):
        for code, name in (*locale.territories.items(), *locale.scripts.items()):
            subtags[name.casefold()] = subtags[code.casefold()] = code
    return subtags
