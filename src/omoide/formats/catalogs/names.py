"""Finding a file's language in its name or its folder."""

import re
from pathlib import Path

from babel.localedata import exists

from omoide.text.languages import base, recognise

# Nearly any three letters are some language's code, "app" and "out" among them.
_CODE = r"(?:[a-z]{2}|fil|haw|ckb|yue)(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|\d{3}))?(?:@latin)?"
_PATTERNS = (
    r"values-(?:b\+([\w+]+)|([a-z]{2}|fil)(-r[A-Z]{2})?)(?:-[^/]*)?/[^/]+",
    rf"({_CODE}|[a-z]{{3}}(?:-\w+)*)\.lproj/[^/]+",
    rf"({_CODE})/LC_MESSAGES/[^/]+",
    rf"(?:_?locales?|i18n|l10n|lang|translations)/({_CODE})/[^/]+",
    rf"({_CODE})\.[^./]+",
    rf"[^/]+?_({_CODE})\.(?:arb|properties|ts)",
    rf"[^/]+\.({_CODE})\.[^./]+",
)


def named_language(path: Path) -> str | None:
    """Return "de" for de.json, app_de.ts, Name.de.resx, values-de/, de.lproj/ and locales/de/."""
    name = path.absolute().as_posix().removesuffix(".gz")
    for pattern in _PATTERNS:
        if found := re.search(rf"/{pattern}\Z", name):
            tag = recognise("".join(found.groups("")).replace("-r", "-").replace("+", "-"))
            if tag and exists(base(tag)):
                return tag
    return None


def folder_language(folder: Path) -> str | None:
    """Return the language that a folder is named after, as `de/` is."""
    return named_language(Path(f"{folder}.txt"))
