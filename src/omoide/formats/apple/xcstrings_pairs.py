"""Importing the approved translations of a string catalog (.xcstrings)."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from omoide.core.entries import Languages, Pair, Sides, Skipped
from omoide.formats.apple.xcstrings_file import XcstringsFile
from omoide.formats.apple.xcstrings_messages import CatalogMessage
from omoide.formats.bilingual.multilingual import LanguageSurvey, OtherLanguagesError, choose
from omoide.text.languages import recognise


def declared_languages(path: Path, source: str | None, target: str | None) -> Sides:
    return _languages(XcstringsFile(path), source, target)


def read_pairs(path: Path, languages: Languages | None) -> Iterator[Pair | Skipped]:
    file = XcstringsFile(path)
    codes = file.source_code, *file.codes
    positions = choose(codes, _languages(file, *(languages or (None, None))))
    if positions is None or 0 not in positions:
        raise OtherLanguagesError(
            f"{path} translates from {file.source_code}; make that one of ‹from› and ‹to›."
        )
    code, is_reversed = codes[max(positions)], positions[1] == 0
    for key in file.entries:
        if not file.is_translatable(key):
            yield Skipped("not translatable")
        elif code not in file.localizations(key):
            yield Skipped("untranslated")
        elif message := CatalogMessage.of(file, key, code):
            for pair, state in message.pairs(recognise(code) or code):
                if state != "translated":
                    yield Skipped("needs review")
                else:
                    yield (
                        replace(pair, source=pair.target, target=pair.source)
                        if is_reversed
                        else pair
                    )
        else:
            yield Skipped("no source")


def _languages(file: XcstringsFile, source: str | None, target: str | None) -> Languages:
    survey = LanguageSurvey(file.document.path, [(file.source_code, *file.codes)])
    return survey.languages(source, target, recognise(file.source_code))
