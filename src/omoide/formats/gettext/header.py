"""The header of a PO file: its plural rule, and the fields that a template leaves blank."""

import gettext
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from omoide.core.errors import InputError, LanguageError
from omoide.formats.catalogs.plural_forms import SAMPLES
from omoide.formats.gettext.entries import INDENT, declared_charset
from omoide.text.languages import base

BLANK_HEADER = 'msgid ""\nmsgstr ""\n"Content-Transfer-Encoding: 8bit\\n"\n'
_MAX_FORMS = 10
# As msginit writes them. CLDR adds a form for millions, which programs' other catalogs lack.
_MSGINIT_RULES = {
    **dict.fromkeys(["fr", "pt-BR"], "nplurals=2; plural=(n > 1);"),
    **dict.fromkeys(["ca", "es", "it", "pt"], "nplurals=2; plural=(n != 1);"),
}
_SCRIPT_MODIFIERS = {"Latn": "@latin", "Cyrl": "@cyrillic"}


@dataclass(frozen=True)
class PluralRule:
    text: str
    numbers: tuple[tuple[int, ...], ...]  # samples of those that each form is for

    @classmethod
    def of(cls, header: Mapping[str, str], language: str, path: Path) -> "PluralRule":
        text = header["plural-forms"] if _has_rule(header) else _usual_rule(language, path)
        size = re.search(r"nplurals\s*=\s*(\d{1,2})\b", text)
        formula = re.search(r"\bplural\s*=([^;]+)", text)
        try:
            form_for = gettext.c2py(formula[1].strip() if formula else "")
            forms = {number: form_for(number) for number in SAMPLES}
        except (ValueError, SyntaxError, ZeroDivisionError):
            forms = {}
        count = int(size[1]) if size else 0
        if count > _MAX_FORMS:
            raise InputError(
                f"{path} has a Plural-Forms header beyond the limit of {_MAX_FORMS} forms; "
                "mend it, or remove it to get the language's usual one."
            )
        if not forms or not set(forms.values()) <= set(range(count)):
            raise InputError(
                f"{path} has a Plural-Forms header that is not a valid rule; "
                "mend it, or remove it to get the language's usual one."
            )
        return cls(text, tuple(tuple(n for n in forms if forms[n] == i) for i in range(count)))


def open_fields(
    header: Mapping[str, str], language: str, rule: PluralRule | None, is_template: bool
) -> dict[str, str]:
    """Return the fields that a header needs and lacks, with their values."""
    fields = {}
    if header.get("language", "" if is_template else None) in ("", "LANGUAGE", "LL"):
        fields["Language"] = _gettext_code(language)
    charset = (declared_charset(header) or "").upper()
    if not charset or (is_template and charset.endswith("ASCII")):
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    if header.get("content-transfer-encoding") == "ENCODING":
        fields["Content-Transfer-Encoding"] = "8bit"
    if rule and not _has_rule(header):
        fields["Plural-Forms"] = rule.text
    return fields


def with_fields(entry: str, fields: Mapping[str, str], newline: str) -> str:
    start = re.search(rf"{INDENT}msgstr", entry, re.MULTILINE)
    assert start
    comments, strings = entry[: start.start()], entry[start.start() :].rstrip()
    for name, value in fields.items():
        # A field may run over several strings, or share one with others.
        field = re.compile(rf'(?:(?<=")|(?<=\\n)){name}:(?:[^\\]|\\[^n])*?(?:\\n|(?="\Z))', re.I)
        if found := field.search(strings):
            strings = f"{strings[: found.start()]}{name}: {value}\\n{strings[found.end() :]}"
        else:
            ended = strings.endswith(('\\n"', '""'))
            strings = (strings if ended else strings[:-1] + '\\n"') + newline
            strings += f'"{name}: {value}\\n"'
    return comments + strings + entry[len(entry.rstrip()) :]


def _has_rule(header: Mapping[str, str]) -> bool:
    rule = header.get("plural-forms", "")
    return bool(rule) and "INTEGER" not in rule and "EXPRESSION" not in rule


def _usual_rule(language: str, path: Path) -> str:
    if rule := _MSGINIT_RULES.get(language) or _MSGINIT_RULES.get(base(language)):
        return rule
    try:
        return str(get_plural(base(language)))
    except UnknownLocaleError:
        raise LanguageError(
            f"The plural rule of {language} is not known; give {path} a Plural-Forms header."
        ) from None


def _gettext_code(language: str) -> str:
    subtags = language.split("-")
    modifier = "".join(_SCRIPT_MODIFIERS.get(subtag, "") for subtag in subtags)
    return "_".join(subtag for subtag in subtags if subtag not in _SCRIPT_MODIFIERS) + modifier
