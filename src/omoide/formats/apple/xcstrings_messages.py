"""A string catalog's entry as a source message and its translation into one language."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from omoide.core.entries import Pair
from omoide.formats.apple.variations import Branch, Message, Variation, variations
from omoide.formats.apple.xcstrings_file import Localization, StringUnit, XcstringsFile
from omoide.formats.bilingual.message_keys import look_like_keys

_ARGUMENT = "%arg"  # within a substitution, the number that chooses its form


@dataclass(frozen=True)
class CatalogMessage:
    """Its texts have a printf directive in the place of `%arg`, as in Xcode's own exports."""

    file: XcstringsFile
    key: str
    source: Message  # in the shape of the translation, if there is one
    held: Localization
    directives: dict[Branch, str]  # that stand for %arg

    @classmethod
    def of(cls, file: XcstringsFile, key: str, code: str) -> "CatalogMessage | None":
        """Return None if the entry has no source text, or a translation that does not follow it."""
        own, held = file.localization(key, file.source_code), file.localization(key, code)
        if file.has_string_set(key) or (not own and look_like_keys([(key, "")])):
            return None
        own = own or {(): {"": StringUnit(key, "new")}}
        source = {b: {c: unit.text for c, unit in units.items()} for b, units in own.items()}
        directives = {}
        for branch, texts in source.items():
            if branch[:1] == ("substitutions",):
                fields = file.substitution(key, file.source_code, branch[1])
                is_alone = not any("%" in text.replace(_ARGUMENT, "") for text in texts.values())
                position = "" if is_alone else f"{fields.get('argNum', 1)}$"
                directive = directives[branch] = f"%{position}{fields.get('formatSpecifier', 'd')}"
                source[branch] = {c: t.replace(_ARGUMENT, directive) for c, t in texts.items()}
        shaped = _in_shape_of(source, held)
        return cls(file, key, shaped, held, directives) if shaped else None

    def variations(self, language: str) -> list[Variation]:
        held = {b: {c: unit.text for c, unit in units.items()} for b, units in self.held.items()}
        return list(variations(self.key, self.source, held, language))

    def translation(self, variation: Variation) -> StringUnit | None:
        unit = self.held.get(variation.branch, {}).get(variation.category)
        if unit is None:
            return None
        text = unit.text.replace(_ARGUMENT, self.directives.get(variation.branch, _ARGUMENT))
        # A person may have approved an empty text, or typed one without changing its state.
        is_empty = not text and unit.state != "translated"
        is_copy = unit.state == "new" and text == variation.source
        return None if is_empty or is_copy else StringUnit(text, unit.state)

    def pairs(self, language: str) -> Iterator[tuple[Pair, str]]:
        """Yield each translated text, with its state."""
        line = self.file.document.line(self.file.entries[self.key].key_start)
        for each in self.variations(language):
            if not each.is_copied and (unit := self.translation(each)):
                yield Pair(each.request.text, unit.text, each.key, each.key, line=line), unit.state

    def patch(self, texts: dict[Variation, StringUnit]) -> dict[str, Any]:
        """Return the members that a localization needs in order to hold some texts."""
        patch: dict[str, Any] = {}
        for variation, unit in texts.items():
            branch, text, holder = variation.branch, unit.text, patch
            for step in (*branch, variation.category) if variation.category else branch:
                holder = holder.setdefault(step, {})
            if branch in self.directives:
                text = text.replace(self.directives[branch], _ARGUMENT)
                if branch not in self.held:
                    fields = self.file.substitution(self.key, self.file.source_code, branch[1])
                    patch["substitutions"][branch[1]] |= fields
            held = self.translation(variation)
            value = {} if held and held.text == unit.text else {"value": text}
            holder["stringUnit"] = {"state": unit.state, **value}
        return patch


def _in_shape_of(source: Message, held: Localization) -> Message | None:
    """Give a source the branches of its translation, since each language chooses its own."""
    if not held or held.keys() == source.keys():
        return source
    if any("substitutions" in branch for branch in (*source, *held)):
        is_begun = any(unit.text for units in held.values() for unit in units.values())
        return source if held.keys() < source.keys() and not is_begun else None
    general = source.get(()) or source.get(("variations", "plural"))
    shaped = {}
    for branch, units in held.items():
        texts = source.get(branch) or general
        if not texts or not (text := texts.get("", texts.get("other"))):
            return None
        shaped[branch] = {"": text} if "" in units else {"other": text} if "" in texts else texts
    return shaped
