"""Reading a web page's content as passages, without scripts, styles and navigation."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from lxml import etree

from omoide.core.errors import InputError
from omoide.formats.documents.blocks import (
    Block,
    BlockReader,
    TableBudget,
    joined_header,
    row_text,
)
from omoide.formats.documents.formulas import formula_text
from omoide.formats.io.encoding import decode, html_encoding
from omoide.formats.io.files import read_whole, require_text
from omoide.formats.xml.stream import LAST_STORED_LINE, Element

MAX_COLUMNS = 1000

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS,
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "li", "main", "ol", "p", "pre", "section", "summary", "table", "td", "th", "ul"),
}
_UNREAD = {
    *("del", "iframe", "nav", "noscript", "rp", "rt", "script", "select", "style", "svg"),
    *("template", "title"),
}
_NAVIGATION = {  # as a role, an id or a class
    *("breadcrumb", "breadcrumbs", "headerlink", "menubar", "mw-editsection", "nav", "navbar"),
    *("navheader", "navfooter", "navigation", "skip-link"),
}
_UNDISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)
# Browsers read on after these, and libxml2 does not.
_END = re.compile(r"</(?:body|html) *>", re.IGNORECASE)


def html_blocks(markup: str, path: Path, budget: TableBudget) -> Iterator[Block]:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    markup = _END.sub("", markup).replace("\r\n", "\n").replace("\r", "\n")
    root = cast(Element | None, etree.fromstring(markup.encode() or b" ", parser))
    # The parser recovers from anything but its limits, at which it drops the rest.
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise InputError(
            f"{path} is beyond the limit of 256 levels of elements or 10,000,000 bytes in one "
            "text; save it again in a plainer form."
        )
    if root is None:
        return
    if root.find(".//h1") is None:
        yield Block(root.findtext("head/title") or "", level=0)
    if root.xpath("//main | //article | //*[@role='main']"):
        for margin in list(root.iter("header", "footer")):
            if not margin.xpath(
                "ancestor::*[self::main or self::article or self::section or @role='main'] | .//h1"
            ):
                margin.set("hidden", "")
    yield from _flow(root, budget)


def _blocks(path: Path) -> Iterator[Block]:
    data = read_whole(path)
    require_text(path, data)
    markup = "".join(decode(iter([data]), path, html_encoding))
    if "\0" in markup:
        raise InputError(f"{path} holds binary data; save it again as a web page.")
    return html_blocks(markup, path, TableBudget(path))


def _is_unread(element: Element) -> bool:
    if element.tag in _UNREAD or element.get("hidden") not in (None, "until-found"):
        return True
    if _UNDISPLAYED.search(element.get("style", "")):
        return True
    names = " ".join(element.get(name, "") for name in ("role", "class")).lower().split()
    # Generators make a section's id from its heading, which may well be "Navigation".
    if element.tag not in _HEADINGS and not any(child.tag in _HEADINGS for child in element):
        names.append(element.get("id", "").lower())
    return not _NAVIGATION.isdisjoint(names) and not element.xpath(".//main | .//h1")


def _flow(root: Element, budget: TableBudget) -> Iterator[Block]:
    texts: list[str] = []
    line = _line(root)
    marker = ""
    for part in _parts(root, budget):
        if isinstance(part, str):
            texts.append(part)
            continue
        if text := _spaced(texts):
            yield Block(marker + text, line=line)
            marker = ""
        texts = []
        if isinstance(part, Block):
            yield part
        elif part is not None:
            line = _line(part)
            marker = _marker(part) if part.tag == "li" else marker
    if text := _spaced(texts):
        yield Block(marker + text, line=line)


def _parts(parent: Element, budget: TableBudget) -> Iterator[str | Block | Element | None]:
    """Running text, finished blocks, and each element that starts a block; None ends one."""
    yield (parent.text or "").replace("\n", " ")
    for element in parent:
        if _is_unread(element):
            pass
        elif element.tag == "br":
            yield "\n"
        elif element.tag in _HEADINGS and element.find(".//p") is None:
            for inner in list(element.iterdescendants(*_HEADINGS)):
                inner.tag = "div"  # Each would take several frames of the stack.
            yield Block(_text(element, budget), _HEADINGS[element.tag], _line(element))
        elif element.tag == "math":
            yield formula_text(element)
        elif element.tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            yield Block("".join(cast(Iterator[str], element.itertext())), line=_line(element))
        elif element.tag == "table" and _holds_data(element):
            yield from list(_rows(element, budget))  # whole, so that a refusal is quick
        elif element.tag in _BLOCKS:
            yield element
            yield from _parts(element, budget)
            yield None
        else:
            # Set flush, 10<sup>3</sup> would read as 103.
            yield (
                "^" if element.tag == "sup" and (element.text or "").lstrip("-−").isdigit() else ""
            )
            yield from _parts(element, budget)
        yield (element.tail or "").replace("\n", " ")


def _spaced(texts: list[str]) -> str:
    lines = (" ".join(line.split()) for line in "".join(texts).split("\n"))
    return "\n".join(filter(None, lines))


def _text(element: Element, budget: TableBudget) -> str:
    return " ".join(block.text for block in _flow(element, budget))


def _line(element: Element) -> int | None:
    line = cast(int | None, element.sourceline)
    return line if line and line < LAST_STORED_LINE else None


def _marker(item: Element) -> str:
    parent, before = item.getparent(), item.getprevious()
    if not _spaced([*cast(Iterator[str], item.itertext())]):
        return ""
    if parent is None or parent.tag != "ol":
        return "- "
    following = _number(parent, "start") if before is None else _number(before, "value") + 1
    number = _number(item, "value", following)
    item.set("value", str(number))
    return f"{number}. "


def _number(element: Element, name: str, default: int = 1) -> int:
    value = element.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default


def _holds_data(table: Element) -> bool:
    """Tell a table of data from one that an older page uses for its layout."""
    nested = next(table.iterdescendants("table", *_HEADINGS), None)
    return nested is None and bool(table.xpath(".//tr[count(td | th) > 1]"))


def _rows(table: Element, budget: TableBudget) -> Iterator[Block]:
    yield from (Block(_text(each, budget), line=_line(each)) for each in table.iter("caption"))
    header: list[str] = []
    unused: list[Block] = []  # rows of the header, while no other row has repeated them
    spanning: dict[int, tuple[str, int]] = {}  # by column: a text, and the last row that it covers
    for number, row in enumerate(row for row in table.iter("tr") if not _is_unread(row)):
        cells = list(row.iterchildren("td", "th"))
        spanning = {column: span for column, span in spanning.items() if span[1] >= number}
        column = 0
        for cell in cells:
            while column in spanning:
                column += 1
            text = "" if _is_unread(cell) else _text(cell, budget)
            span = text, number + _number(cell, "rowspan") - 1
            end = max(column + 1, min(column + _number(cell, "colspan"), MAX_COLUMNS))
            spanning.update(dict.fromkeys(range(column, end), span))
            column = end
        texts = [spanning.get(at, ("", 0))[0] for at in range(max(spanning, default=-1) + 1)]
        budget.spend_on_row(texts, header)
        if len(cells) == 1 and len(set(texts)) == 1:  # a subheading or a note, across the table
            yield Block(texts[0], line=_line(row))
        elif row.xpath("parent::thead or (th and not(td[normalize-space()]))"):
            if unused and len(header) == len(texts):
                texts = joined_header(header, texts)
            else:
                yield from unused
            header, unused = texts, [Block(row_text(texts), line=_line(row))]
        elif texts:
            if len(header) != len(texts):
                yield from unused
            unused = []
            yield Block(row_text(texts, header), line=_line(row))
    yield from unused


READER = BlockReader(_blocks)
