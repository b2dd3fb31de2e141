"""Choosing the source and target language, and their variants, in a multilingual file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from omoide.core.entries import Languages, Sides, Skipped
from omoide.core.errors import InputError, LanguageError
from omoide.text.languages import base, compatible, likeliest, recognise

# A survey reads on beyond these only while it has not found the languages that it looks for.
SURVEYED_UNITS = 1000
_QUOTED_CODES = 30

LanguageCodes = tuple[str, ...]  # the language codes of one unit, in order and as written


class OtherLanguagesError(LanguageError):
    """A file is valid, but not in the wanted languages. A folder's import skips it."""


def required_languages(kind: str, sides: Sides) -> Languages:
    """Return both languages for an export whose format must name them, or raise an error."""
    if not (sides[0] and sides[1]):
        raise InputError(
            f"{kind} must name its languages, and this memory has none; pass ‹from› and ‹to›."
        )
    return Languages(sides[0], sides[1])


@lru_cache(maxsize=4096)
def select(codes: LanguageCodes, wanted: Languages, declared: Sides) -> tuple[int, int] | Skipped:
    """Like `choose`, but takes a conflicting variant only where the file has nothing better."""
    positions = choose(codes, wanted)
    if positions is None:
        return Skipped("missing language")
    for position, tag, best in zip(positions, wanted, declared, strict=True):
        if compatible(tag, best or tag) and not compatible(recognise(codes[position]) or "", tag):
            return Skipped("other variant")
    return positions


@lru_cache(maxsize=4096)
def choose(codes: LanguageCodes, languages: Languages) -> tuple[int, int] | None:
    """Return the positions of a unit's best source and target, or None if it lacks either."""
    tags = {position: tag for position, code in enumerate(codes) if (tag := recognise(code))}
    chosen = []
    for wanted in languages:
        candidates = [position for position in tags if base(tags[position]) == base(wanted)]
        if not candidates:
            return None
        best = min(candidates, key=lambda position: _misfit(tags[position], wanted))
        chosen.append(best)
        del tags[best]  # Both sides may be one language.
    return chosen[0], chosen[1]


def _misfit(tag: str, wanted: str) -> tuple[bool, ...]:
    """Return a sort key: "de" before "de-DE" before "de-CH", and conflicting variants last."""
    return (
        tag != wanted,
        not compatible(tag, wanted),
        likeliest(tag) != likeliest(wanted),
        tag != base(wanted),
        likeliest(tag) != likeliest(base(wanted)),
    )


@dataclass(frozen=True, slots=True)
class LanguageSurvey:
    """The combinations of language codes that a file's units have."""

    path: Path
    combinations: Sequence[LanguageCodes]

    @classmethod
    def of(
        cls, path: Path, units: Iterable[LanguageCodes], source: str | None, target: str | None
    ) -> "LanguageSurvey":
        seen: dict[LanguageCodes, None] = {}
        found = False
        for count, codes in enumerate(units, 1):
            if codes not in seen:
                seen[codes] = None
                found = found or _offers(codes, source, target)
            if found and count >= SURVEYED_UNITS:
                break
        return cls(path, list(seen))

    def languages(self, source: str | None, target: str | None, original: str | None) -> Languages:
        """The file's variants of the given languages, inferring any that are not given.

        `original` is the language that the file calls its source, if it names one.
        """
        present = {base(tag) for tag in self._tags()}
        if source is None and original is not None and base(original) in present:
            reversed_by_user = target is not None and base(target) == base(original)
            if not reversed_by_user or len(present) == 1:
                source = original
        if any(given and base(given) not in present for given in (source, target)):
            raise self.lacks(source, target)
        if source is None:
            if target is None:
                raise self._ambiguous("‹from› and ‹to›")
            source = self._other_than(target, "‹from›")
        wanted = Languages(source, target or self._other_than(source, "‹to›"))
        sources, targets = self._variants(wanted)
        return Languages(_summary(sources, wanted.source), _summary(targets, wanted.target))

    def _variants(self, wanted: Languages) -> tuple[list[str], list[str]]:
        """The tags that `choose` picks for each side."""
        sources, targets = [], []
        for codes in self.combinations:
            if positions := choose(codes, wanted):
                sources.append(recognise(codes[positions[0]]) or "")
                targets.append(recognise(codes[positions[1]]) or "")
        if not sources:
            raise self.lacks(*wanted)
        return sources, targets

    def _other_than(self, known: str, option: str) -> str:
        tags = self._tags()
        others = [tag for tag in tags if base(tag) != base(known)]
        if not others:  # a file within one language, such as en-US to en-GB
            own = min(tags, key=lambda tag: _misfit(tag, known))
            others = [tag for tag in tags if tag != own] or [own]
            if all(len(codes) < 2 for codes in self.combinations):
                raise OtherLanguagesError(
                    f"{self.path} has only the language {self._written()}; "
                    "export it again with its translations."
                )
        if len({base(tag) for tag in others}) > 1 or not _agree(others):
            raise self._ambiguous(option)
        return min(others, key=lambda tag: _misfit(tag, base(tag)))

    def _codes(self) -> list[str]:
        return list(dict.fromkeys(code for codes in self.combinations for code in codes))

    def _tags(self) -> list[str]:
        return list(dict.fromkeys(tag for code in self._codes() if (tag := recognise(code))))

    def _written(self) -> str:
        codes = [code for code in self._codes() if code]
        more = ", …" if len(codes) > _QUOTED_CODES else ""
        return ", ".join(codes[:_QUOTED_CODES]) + more or "none"

    def lacks(self, source: str | None, target: str | None) -> LanguageError:
        wanted = " and ".join(tag for tag in (source, target) if tag)
        return OtherLanguagesError(
            f"{self.path} has no unit in {wanted} (its languages are {self._written()}); "
            "check ‹from› and ‹to›, or use another file."
        )

    def _ambiguous(self, options: str) -> LanguageError:
        return LanguageError(
            f"{self.path} does not say which of its languages ({self._written()}) to use; "
            f"pass {options}."
        )


def _offers(codes: LanguageCodes, source: str | None, target: str | None) -> bool:
    tags = [tag for code in codes if (tag := recognise(code))]
    return len(tags) > 1 and all(
        any(compatible(tag, wanted) for tag in tags) for wanted in (source, target) if wanted
    )


def _agree(tags: Iterable[str]) -> bool:
    return all(compatible(a, b) for a, b in combinations(set(tags), 2))


def _summary(tags: Sequence[str], wanted: str) -> str:
    """Return one tag for the variants in use. It conflicts with `wanted` only if they all do."""
    if not _agree(tag for tag in tags if compatible(tag, wanted)):
        return wanted  # No one variant speaks for a mix of de-AT and de-DE.
    return min(tags, key=lambda tag: _misfit(tag, wanted))
