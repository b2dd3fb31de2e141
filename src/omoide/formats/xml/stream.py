"""Streaming XML an element at a time, in constant memory and without fetching anything."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias, cast

from lxml import etree

from omoide.core.errors import InputError
from omoide.formats.io.encoding import xml_encoding
from omoide.formats.io.files import wrong_kind
from omoide.formats.io.lines import MAX_LINE_CHARACTERS, read_document

Element: TypeAlias = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

LAST_STORED_LINE = 65535  # by libxml2
# libxml2 enforces these limits, and is known here by the words of its complaints.
_LIMITS = {
    "Excessive depth": "nests elements beyond the limit of 256 levels",
    "amplification": "has entities that expand beyond the limit of 5 times its size",
    "entity nesting": "nests entities beyond the limit of 19 levels",
    "Text node too long": "has a text beyond the limit of 10,000,000 bytes",
}
# Trados embeds the whole original document in an XLIFF file, in base64.
_EMBEDDED_FILE = re.compile(r"<(?:\w+:)?internal-file\b[^>]*(?<!/)>")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# CDATA is matched so as to be left alone: what looks like a reference in there is text.
_REFERENCE = re.compile(r"<!\[CDATA\[.*?(?:]]>|\Z)|&#(?:x([0-9a-fA-F]{1,8})|(\d{1,8}));", re.DOTALL)


def legal_text(text: str) -> str:
    """Remove the characters that XML forbids. Word's line and page breaks become spaces."""
    return _FORBIDDEN.sub(lambda match: " " if match[0] in "\v\f" else "", text)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def language_codes(elements: Iterable[Element]) -> tuple[str, ...]:
    return tuple(each.get(XML_LANG) or each.get("lang", "") for each in elements)


def line_of(element: Element) -> int:
    line = cast(int, element.sourceline)
    if line < LAST_STORED_LINE:
        return line
    # From here on, libxml2 reports where the element's first text ends.
    indent = cast(str, next(element.itertext(), ""))
    return line - indent.count("\n") if indent.isspace() else line


def read_elements(
    path: Path, root: str | tuple[str, ...], names: Iterable[str]
) -> Iterator[Element]:
    """Yield the elements of these names, in any namespace. Each is cleared before the next."""
    parser = etree.XMLPullParser(
        events=["end"],
        tag=[f"{{*}}{name}" for name in names],
        encoding="utf-8",
        resolve_entities="internal",  # type: ignore[arg-type]  # The stubs predate lxml 5.
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    unreleased = 0
    try:
        for text in _legal_pieces(path):
            unreleased += len(text)
            parser.feed(text.encode())
            for _, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                _check_root(element.getroottree().getroot(), root, path)
                yield element
                _release(element)
                unreleased = 0
            if unreleased > MAX_LINE_CHARACTERS:
                raise _too_long(path)
        _check_root(parser.close(), root, path)
    except etree.XMLSyntaxError as error:
        check_limits(path, error)
        cause = re.sub(r",? line \d+.*", "", error.msg.partition("\n")[0])
        raise InputError(
            f"{path} is cut off or is not well-formed XML at line {error.lineno or 1} ({cause}); "
            "mend that line or export it again."
        ) from None


def check_limits(path: Path, error: etree.XMLSyntaxError) -> None:
    """Raise an error that names the parser's limit, if a limit is what stopped it."""
    for complaint, limit in _LIMITS.items():
        if complaint in error.msg:
            raise InputError(f"{path} {limit}; export it again in a plainer form.") from None


def _check_root(element: Element, expected: str | tuple[str, ...], path: Path) -> None:
    found = local_name(element)
    if found not in ((expected,) if isinstance(expected, str) else expected):
        raise wrong_kind(path, "an HTML page" if found == "html" else f"XML of the kind <{found}>")


def _release(element: Element) -> None:
    element.clear()
    for parent in element.iterancestors():  # Each unit may have a group to itself.
        while element.getprevious() is not None:
            del parent[0]
        element = parent


def _too_long(path: Path) -> InputError:
    return InputError(
        f"{path} runs for over {MAX_LINE_CHARACTERS:,} characters without the end of a unit; "
        "check that it is what its name says."
    )


def _legal_pieces(path: Path) -> Iterator[str]:
    """The document without forbidden characters, whether raw or written as references."""
    held = ""
    for piece in read_document(path, xml_encoding):
        held += legal_text(piece)
        cut = _safe_cut(held)
        yield _REFERENCE.sub(_legal_reference, held[:cut]).replace("\r\n", "\n")
        held = held[cut:]
        if embedded := _EMBEDDED_FILE.match(held):
            held = embedded[0] + "\n" * held.count("\n", embedded.end())
        if len(held) > MAX_LINE_CHARACTERS:
            raise _too_long(path)
    yield _REFERENCE.sub(_legal_reference, held)


def _safe_cut(text: str) -> int:
    """The last position that is inside neither a reference nor a CDATA section."""
    last_tag = max(text.rfind("<"), 0)
    open_section = text.find("<![CDATA[", text.rfind("]]>", 0, last_tag) + 1)
    return last_tag if open_section < 0 else open_section


def _legal_reference(match: re.Match[str]) -> str:
    if match[1] or match[2]:
        code = int(match[1], 16) if match[1] else int(match[2])
        if code <= 0xFFFF and _FORBIDDEN.match(chr(code)):
            return legal_text(chr(code))
    return match[0]
