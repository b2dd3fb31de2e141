"""Finding placeholders, tags and other text that a translation must copy as it is."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from omoide.text.syntax.definitions import icu

# ordered: an argument that is known by its place, such as %s or {}
# argument: one that may move, such as %2$s or {name}
# open, close, void: tags. choice: ICU's plural or select. literal: code, an address, an entity…
Role = Literal["ordered", "argument", "open", "close", "void", "choice", "literal"]

_HTML_VOIDS = "area base br col embed hr img input link meta source track wbr"
_HTML_PAIRS = "a b big div em font g h1 h2 h3 h4 i li ol p pc s small span strong sub sup tt u ul"
_VOIDS, _PAIRS = frozenset(_HTML_VOIDS.split()), frozenset(_HTML_PAIRS.split())

_SIZE = r"(?:\d+|\*(?:\d+\$)?)"
_LENGTH = r"(?:hh?|ll?|[Lzjtw])?"
_DIRECTIVE = rf"(?:[-+#q]|0++)*{_SIZE}?(?:\.{_SIZE})?{_LENGTH}[A-Za-z@]"
_ATTRIBUTES = r"""(?:\s++[\w:.@-]++\s*+=\s*+(?:"[^"]{0,9999}+"|'[^']{0,9999}+'|[^\s<>]+?(?=\s|/?>))
    (?:\s++[\w-]++(?=\s*+(?:/?>|\s\w)))*+)*+\s*+"""


def _inside(opening: str) -> str:
    """Text that stops at the next opening, so that no stretch is searched twice."""
    return rf"(?:(?!{opening}).){{0,9999}}?"


_KEPT = _inside(r"<(?P=kept)\b")

# Earlier lines win. Only the marks in the first line can begin one, which keeps the search quick.
_PATTERN = re.compile(
    rf"""(?=[%{{<$&\[\]`'\\])(?:
      (?P<choice> {icu.HEAD} )
    | (?P<literal>
        %% | %<(?!PRI)(?:[^%]|%[^<>]){{0,999}}+%> | %\{{(?:[^%}}]|%[^{{}}]){{0,999}}+%\}}   # gcc
      | <(?P<frozen>code|kbd|samp)\b{_ATTRIBUTES}>{_inside("<(?P=frozen)")}</(?P=frozen)>
      | <(?P<kept>[\w:-]++)(?=[^<>]{{0,999}}(?:translate=["']?no\b|\bnotranslate\b))
        {_ATTRIBUTES}>{_KEPT}(?:<(?P=kept)\b{_KEPT}</(?P=kept)>{_KEPT}){{0,9}}?</(?P=kept)>
      | <!--{_inside("<!--")}--> | \{{\{{![^{{}}]*+\}}\}} | '[{{}}\#]++'
      | &(?:[A-Za-z][A-Za-z0-9]{{1,30}}+|\#\d{{1,7}}|\#[xX][0-9A-Fa-f]{{1,6}}); | &&
      | `[^`'\n]{{1,200}}+` | \$\d(?![\w]|[.,]\d) | \\[nrt](?![a-z\\])
      )
    | (?P<open> \{{\{{~?\s*[\#^][^{{}}]++\}}\}} | \[(?=[^\[\]]{{1,999}}+\]\([^\s()]++\))
      | <[A-Za-z0-9][\w:.-]*+{_ATTRIBUTES}> )
    | (?P<close> \{{\{{~?\s*/[^{{}}]++\}}\}} | \]\([^\s()]{{1,2000}}+\) | </[\w:.-]++\s*+> )
    | (?P<void> <[A-Za-z0-9][\w:.-]*+{_ATTRIBUTES}/> | \{{%[^{{}}]*%\}} | \{{\{{else\}}\}} )
    | (?P<argument>
        %(?:\d++\$|\([\w.-]++\)){_DIRECTIVE} | %\d++\$<PRI\w++>
      | %[A-Z][A-Z_]{{2}}[A-Z\d_]*+(?:%(?![\w%]))? | %[a-z_]{{3,}}+%(?![\w%<>])  # %PRODUCTNAME
      | %L?[1-9]\d*+(?!\.[\d*]+{_LENGTH}[fgs]|{_LENGTH}[cdfgiosuxX](?![A-Za-z])) # Qt
      | %L?n\b | %m\b | %<\w++>{_DIRECTIVE} | %\#@\w++@
      | \{{\{{\{{[^{{}}]*+\}}\}}\}} | \{{\{{[^{{}}]*+\}}\}}
      | [%$]?\{{\s*+[$\#]?[\w.\[\]-]*+(?<=[\w\]\#])\s*+(?:![rsa])?
        (?:[:,](?:[^{{}}]|\{{\w*+\}}){{0,99}}+)?\}}
      | \$\w*+\([\w.: ,-]++\) | \$[A-Za-z_]\w*+\$? | \[X\d++X\]
      )
    | (?P<ordered>
        %<PRI\w++> | (?<!\d)%{_DIRECTIVE} | %{_DIRECTIVE}(?![^\W\d])    # but not 100%ig
      | \{{(?:![rsa])?(?::(?:[^{{}}]|\{{\w*+\}}){{0,99}}+)?\}}
      )
    )""",
    re.VERBOSE | re.DOTALL,
)
_MARKS = re.compile(r"[%{<$&\[`\\]|'[}#]")
_ADDRESS = re.compile(
    r"""\b(?:[a-z]{2,10}://|www\.|mailto:)[^\s<>"]*[^\s<>".,;:!?)'»«”“]
    | (?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+""",
    re.VERBOSE,
)
_NAME = re.compile(r"[\w:.-]+")


class Placeholder(NamedTuple):
    start: int
    end: int
    text: str
    role: Role

    @property
    def name(self) -> str:
        """What a tag has in common with its partner. Markdown's links have no name."""
        name = None if self.text[0] in "[]" else _NAME.search(self.text)
        return name[0].lower() if name else ""

    def arguments(self) -> list["Placeholder"]:
        """The arguments that it is or holds, as `<a href="%s">` holds one."""
        if self.role in ("ordered", "argument"):
            return [self]
        inner = find_placeholders(self.text[1:], addresses=False) if self.text != "%%" else []
        return [each for each in inner if each.role in ("ordered", "argument")]


def find_placeholders(text: str, addresses: bool = True) -> list[Placeholder]:
    found = _with_known_tags(list(_scan(text))) if _MARKS.search(text) else []
    if addresses and ("://" in text or "@" in text or "www." in text):
        return _with_addresses(text, found)
    return found


def _scan(text: str) -> Iterator[Placeholder]:
    done = 0
    while match := _PATTERN.search(text, done):
        start, done = match.span()
        role: Role = match.lastgroup  # type: ignore[assignment]
        if role == "choice":
            choice = icu.read_choice(text, start)
            if choice is None:
                continue
            done = choice.end
        yield Placeholder(start, done, text[start:done], role)


def _with_known_tags(found: list[Placeholder]) -> list[Placeholder]:
    """`<br>` opens nothing, and neither does a `<filename>` that nothing closes."""
    closed = {each.name for each in found if each.role == "close"}
    for place, each in enumerate(found):
        if each.role == "open" and each.name not in closed and each.name not in _PAIRS:
            if each.name in _VOIDS:
                found[place] = each._replace(role="void")
            elif each.text.lower() == f"<{each.name}>":
                found[place] = each._replace(role="literal")
    return found


def _with_addresses(text: str, found: list[Placeholder]) -> list[Placeholder]:
    """An address may hold arguments and entities, and ends where a tag begins."""
    spans = (match.span() for match in _ADDRESS.finditer(covered(text, _as_in_address, found)))
    addresses = [Placeholder(start, end, text[start:end], "literal") for start, end in spans]
    merged: list[Placeholder] = []
    for each in sorted([*addresses, *found], key=lambda each: (each.start, -each.end)):
        if not merged or each.start >= merged[-1].end:
            merged.append(each)
    return merged


def _as_in_address(found: Placeholder) -> str:
    is_part = found.role in ("ordered", "argument") or found.text[0] == "&"
    return "x" if is_part else " "


def replaced(text: str, found: Sequence[Placeholder], texts: Sequence[str]) -> str:
    parts, done = [], 0
    for each, new in zip(found, texts, strict=True):
        parts += [text[done : each.start], new]
        done = each.end
    return "".join([*parts, text[done:]])


def covered(
    text: str,
    filler: str | Callable[[Placeholder], str],
    found: Sequence[Placeholder] | None = None,
) -> str:
    """The text with a filler over each character of its placeholders, so places still agree."""
    found = find_placeholders(text) if found is None else found
    fillers = [(filler(each) if callable(filler) else filler) * len(each.text) for each in found]
    return replaced(text, found, fillers)


def identities(found: Sequence[Placeholder]) -> list[str]:
    """What each has in common with its translation: `%2$s` is a text's second `%s`."""
    names, count = [], 0
    for each in found:
        inner = each.arguments()
        position = inner and re.match(r"%(\d+)\$", inner[0].text)
        if inner and inner[0].role == "ordered":
            names.append(f"{count + 1}$")
        else:
            names.append(f"{position[1]}$" if position else each.text)
        count += sum(argument.role == "ordered" for argument in inner)
    return names
