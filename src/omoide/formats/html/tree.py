"""An HTML tree with each element's offsets in the text."""

import html
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from omoide.core.errors import InputError
from omoide.formats.io.text_file import MAX_DEPTH, TextFile, too_deep

TEXT, COMMENT = "#text", "#comment"
INLINE = {
    *(TEXT, COMMENT, "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "br", "cite", "code"),
    *("data", "del", "dfn", "em", "font", "i", "img", "input", "ins", "kbd", "label", "mark"),
    *("math", "nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup"),
    *("svg", "time", "tt", "u", "var", "wbr"),
}
_VOID = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param"),
    *("source", "track", "wbr"),
}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "details", "div", "dl", "fieldset", "figure"),
    *("footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "main", "menu"),
    *("nav", "ol", "p", "pre", "section", "table", "ul"),
}
# A start tag ends the open elements whose end tags may be left out.
_ENDS = {
    **{name: {"p"} for name in _BLOCKS},
    **{name: {"p", "dt", "dd"} for name in ("dt", "dd")},
    **{name: {"p", "td", "th"} for name in ("td", "th")},
    **{name: {"p", "td", "th", "tr", "thead", "tbody"} for name in ("tbody", "tfoot")},
    "tr": {"p", "td", "th", "tr"},
    "li": {"p", "li"},
    "option": {"option"},
    "optgroup": {"option", "optgroup"},
    "body": {"head"},
}
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")


@dataclass(frozen=True, slots=True)
class Attribute:
    value: str
    start: int  # of the value as it is written, with its quotes
    end: int


@dataclass(slots=True, eq=False)
class HtmlElement:
    """`text[start:end]`, with its content from `opened` to `closing`. Text is an element too."""

    name: str
    start: int
    opened: int
    closing: int
    end: int
    attributes: dict[str, Attribute] = field(default_factory=dict)
    children: list["HtmlElement"] = field(default_factory=list)
    has_blocks: bool = False

    @property
    def is_inline(self) -> bool:
        return self.name in INLINE and not self.has_blocks

    def get(self, name: str) -> str:
        return self.attributes[name].value if name in self.attributes else ""


def parse_html(document: TextFile) -> HtmlElement:
    text = document.text
    if endless := re.search(r"&#[0-9]{100}", text):  # `html.unescape` fails on thousands of digits.
        raise InputError(
            f"{document.path} has a character reference of 100 digits or more at line "
            f"{document.line(endless.start())}; write the character itself."
        )
    stack = [HtmlElement("", 0, 0, len(text), len(text))]

    def close(closing: int, end: int) -> None:
        element = stack.pop()
        element.closing, element.end = closing, end
        element.has_blocks &= element.name not in ("svg", "math")
        stack[-1].has_blocks |= not element.is_inline

    tokens = _HtmlTokenizer(document).read()
    ends = [start for _, _, start in tokens[1:]] + [len(text)]
    for (kind, name, start), end in zip(tokens, ends, strict=True):
        if kind == "end" and any(element.name == name for element in stack):
            while stack[-1].name != name:
                close(start, start)
            close(start, end)
            continue
        while kind != "end" and stack[-1].name in _ENDS.get(name, ()):
            close(start, start)
        if kind == "end":  # A stray end tag is kept, and parts sentences as its element would.
            name = COMMENT if name in INLINE else "#stray"
        element = HtmlElement(name, start, end, end, end)
        stack[-1].children.append(element)
        stack.append(element)
        if kind in ("start", "empty"):
            element.attributes = _attributes(text, start + 1 + len(name), end)
        if kind != "start" or name in _VOID:
            close(end, end)
        if len(stack) > MAX_DEPTH:
            raise too_deep(document.path)
    while len(stack) > 1:
        close(len(text), len(text))
    return stack[0]


def _attributes(text: str, start: int, end: int) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    for found in _ATTRIBUTE.finditer(text, start, end):
        if written := found[2]:
            value = html.unescape(written[1:-1] if written[0] in "\"'" else written)
            attributes.setdefault(found[1].lower(), Attribute(value, *found.span(2)))
    return attributes


class _HtmlTokenizer(HTMLParser):
    def __init__(self, document: TextFile) -> None:
        super().__init__()
        self._document = document
        self._lines = [0, *(end.end() for end in re.finditer("\n", document.text))]
        self._tokens: list[tuple[str, str, int]] = []

    def read(self) -> list[tuple[str, str, int]]:
        """The kind, name and start of each token."""
        try:
            # `close` would take an unfinished tag for text, and in quadratic time.
            self.feed(self._document.text)
        except AssertionError:  # how the parser refuses an unknown "<![" section
            raise self._broken() from None
        if self.cdata_elem or re.match(r"<[!/?a-zA-Z]", self.rawdata):
            raise self._broken()
        if self.rawdata:
            self.handle_data(self.rawdata)
        return self._tokens

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._add("start", tag)
        if tag in ("textarea", "title"):  # What looks like a tag in them is text.
            self.set_cdata_mode(tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._add("empty", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        if not self._tokens or self._tokens[-1][1] != TEXT:
            self._add("", TEXT)

    def handle_comment(self, data: str) -> None:
        self._add("", COMMENT)

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def _add(self, kind: str, name: str) -> None:
        line, column = self.getpos()
        self._tokens.append((kind, name, self._lines[line - 1] + column))

    def _broken(self) -> InputError:
        return InputError(
            f"{self._document.path} is cut off or has a tag that does not end, at line "
            f"{self.getpos()[0]}; mend that line."
        )
