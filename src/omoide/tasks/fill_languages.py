"""The languages in which a file is filled, when options, files and names all have a say."""

from collections.abc import Mapping

from omoide.core.entries import Sides
from omoide.core.errors import LanguageError
from omoide.text.languages import base, compatible, normalise


def settle(given: Sides, stated: Mapping[str, Sides]) -> Sides:
    """The fullest tag for each side. Only the target's script and region must agree."""
    sides = []
    for side, (option, role) in enumerate((("--from", "source"), ("--to", "target"))):
        code = given[side]
        chosen, chooser = code and normalise(code), option
        for speaker, languages in stated.items():
            tag = languages[side]
            if (
                tag
                and chosen
                and not (compatible(tag, chosen) if side else base(tag) == base(chosen))
            ):
                raise LanguageError(
                    f"The {role} language is {chosen} according to {chooser}, but {tag} according "
                    f"to {speaker}; correct one of the two."
                )
            if tag and len(tag) > len(chosen or ""):
                chosen, chooser = tag, speaker
        sides.append(chosen or None)
    return sides[0], sides[1]
