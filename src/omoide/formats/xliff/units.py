"""The rules for a unit's states, context and inline codes, which importing and filling share."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain

from omoide.formats.bilingual.inline_codes import StandaloneCode
from omoide.formats.bilingual.statuses import is_finished, unusable
from omoide.formats.io.files import ExpansionBudget
from omoide.formats.xml.stream import Element, local_name

_SDL = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MEMOQ = "{MQXliff}"
_PHRASE = "{http://www.memsource.com/mxlf/2.0}"
_MEMOQ_DRAFTS = {
    *("NotStarted", "Edited", "PartiallyEdited", "PreTranslated"),
    *("AssembledFromFragments", "MachineTranslated", "Rejected"),
}
_DATA_REFERENCES = "dataRef", "dataRefStart", "dataRefEnd"
_STANDALONE_CODES = {"ph", "x"}


def translatable(element: Element) -> bool:
    """Whether the nearest `translate`, on the element or around it, allows translation."""
    for each in chain([element], element.iterancestors()):
        if value := each.get("translate"):
            return value.strip().lower() != "no"
    return True


def unfinished(
    state: str | None, qualifier: str | None = None, approved: str | None = None
) -> str | None:
    """Why a target is not approved, "untranslated" or "needs review"; None if it is approved.

    `qualifier` is 1.2's `state-qualifier` or 2.x's `subState`, and `approved` is the attribute of
    a 1.2 unit.
    """
    state, qualifier, approved = ((each or "").strip() for each in (state, qualifier, approved))
    if state.lower() in ("new", "initial", "needs-translation"):
        return "untranslated"
    if state and not is_finished(state):  # Of a tool's own state, nothing is assumed.
        return "needs review"
    if state.lower() in ("final", "signed-off", "reviewed"):
        return None
    if "reject" in qualifier.lower():
        return "needs review"
    # Editors leave the origin of a suggestion in place when a person confirms it.
    if approved.lower() == "yes" or (state and re.search("suggestion|match", qualifier)):
        return None
    # Beside state="translated", approved="no" only says that no reviewer has seen it.
    doubtful = unusable(qualifier) or qualifier == "id-match"
    return "needs review" if doubtful or (approved.lower() == "no" and not state) else None


def is_draft(unit: Element) -> bool:
    """Whether memoQ or Phrase marks a unit as unconfirmed."""
    return unit.get(f"{_MEMOQ}status") in _MEMOQ_DRAFTS or unit.get(f"{_PHRASE}confirmed") == "0"


def draft_segments(unit: Element) -> set[str]:
    """The `mid` of each segment that Trados marks as a draft, rejected or unconfirmed."""
    return {
        segment.get("id", "").replace(" ", "_x0020_")  # The halves of a split one are "1 a", "1 b".
        for segment in unit.iterfind(f"{_SDL}seg-defs/{_SDL}seg")
        if segment.get("conf", "").startswith(("Draft", "Rejected"))
        or ("conf" not in segment.attrib and unusable(segment.get("origin", "")))
    }


def marked_segments(element: Element | None) -> dict[str, Element]:
    """The segments of a 1.2 `seg-source` or `target`, by `mid`."""
    marks = () if element is None else element.iter("{*}mrk")
    return {mark.get("mid", ""): mark for mark in marks if mark.get("mtype") == "seg"}


def unit_context(unit: Element) -> str | None:
    """Return gettext's `msgctxt` if the unit has one, and else the name of its resource."""
    for context in unit.iterfind("{*}context-group/{*}context"):
        if context.get("context-type", "").endswith("msgctxt") and context.text:
            return context.text
    return unit.get("resname") or unit.get("name") or None


code_budget = partial(ExpansionBudget, repeated="the original data of its codes")


def original_data(unit: Element, budget: ExpansionBudget) -> dict[str, str]:
    """The native text of a 2.0 unit's codes, by id."""
    texts = {
        data.get("id", ""): "".join(
            part for part in inline_parts(data, {}) if isinstance(part, str)
        )
        for data in unit.iterfind("{*}originalData/{*}data")
    }
    for code in unit.iter() if texts else ():
        budget.spend(sum(len(texts.get(code.get(name, ""), "")) for name in _DATA_REFERENCES))
    return texts


def inline_parts(element: Element, data: Mapping[str, str]) -> Iterator[str | StandaloneCode]:
    """Yield a segment's text, with the native text of codes, and the codes that have no text."""
    yield element.text or ""
    for child in element:
        if not _is_deleted(child):
            yield from _code_parts(child, data)
        yield child.tail or ""


def _code_parts(code: Element, data: Mapping[str, str]) -> Iterator[str | StandaloneCode]:
    name = local_name(code)
    if name == "cp":
        yield _character(code.get("hex", ""))
    elif name in ("g", "pc", "mrk") or code.text or len(code):
        yield data.get(code.get("dataRefStart", ""), "")
        yield from inline_parts(code, data)
        yield data.get(code.get("dataRefEnd", ""), "")
    elif native := data.get(code.get("dataRef", "")) or code.get("equiv-text"):
        yield native
    elif name in _STANDALONE_CODES:
        yield StandaloneCode(code.get("id"))


def _is_deleted(element: Element) -> bool:
    """Tell whether an element is a tracked deletion."""
    return element.get(f"{_MEMOQ}tctype") == "del" or element.get("mtype") in (
        "x-sdl-deleted",
        "x-sdl-feedback-deleted",
    )


def _character(hexadecimal: str) -> str:
    try:
        return chr(int(hexadecimal, 16)).encode().decode()  # Encoding refuses a surrogate.
    except (ValueError, OverflowError):
        return "\ufffd"
