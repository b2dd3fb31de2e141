"""What a placeholder is, and what the definition of a message syntax supplies."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

# Where patterns of two roles match at one place, the earlier role wins.
Role = Literal[
    "choice",  # an ICU plural or select
    "literal",  # text to copy, such as code, an address or an entity
    "open",  # an opening tag
    "close",
    "void",  # a tag that has no partner
    "argument",  # a named or numbered argument, which may move, such as {name} or %2$s
    "ordered",  # an argument that only its order identifies, such as {} or %s
]

_TAG_NAME = re.compile(r"[\w:.-]+")


class Placeholder(NamedTuple):
    start: int
    end: int
    text: str
    role: Role

    @property
    def is_argument(self) -> bool:
        return self.role in ("ordered", "argument")

    @property
    def name(self) -> str:
        """The name that a tag shares with its partner. Markdown's links have none."""
        name = None if self.text[0] in "[]" else _TAG_NAME.search(self.text)
        return name[0].lower() if name else ""


class Argument(NamedTuple):
    """The value that a placeholder asks the program for."""

    name: str | int | None  # a name, a position from 1, or None for the next in order
    type: str = ""
    is_numbered: bool = False  # Numbered arguments may not be mixed with ordered ones.
    values: int = 1  # how many it consumes; %*d takes two
    may_be_prose: bool = False  # Then a translation may have one that its source lacks.


@dataclass(frozen=True)
class Syntax:
    """One message syntax. `registry.py` lists them all.

    Attributes:
        starts: The characters that its placeholders can begin with.
        patterns: A verbose regular expression for each role that it has.
        marks: A text is scanned only if it contains one of these strings. By default, they are the
            characters of `starts`.
        refine: Revises the list of a text's placeholders, where one's meaning depends on the rest.
        read_argument: Tells what one of its arguments asks for, and gives None for those of other
            syntaxes. By default, two arguments are the same if they are spelt alike.
        flags: For each PO format flag, a function of (source, target, flag) that lists problems.
        flag_escapes: For each PO format flag, a function of (source, target) that escapes text.
        quoted_span: Widens a placeholder's span in a text over the characters that quote it.
        escape: Rewrites the text before a placeholder, where it would change the latter's meaning.
    """

    starts: str
    patterns: Mapping[Role, str]
    marks: Sequence[str] = ()
    refine: Callable[[list[Placeholder]], list[Placeholder]] | None = None
    read_argument: Callable[[Placeholder], Argument | None] | None = None
    flags: Mapping[str, Callable[[str, str, str], list[str]]] = field(default_factory=dict)
    flag_escapes: Mapping[str, Callable[[str, str], str]] = field(default_factory=dict)
    quoted_span: Callable[[str, Placeholder], tuple[int, int] | None] | None = None
    escape: Callable[[str, str], str] | None = None
