"""Reading the messages of a Qt .ts file, and escaping a text for one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from omoide.core.entries import Sides
from omoide.core.errors import InputError
from omoide.formats.io.files import EmptyFileError, read_chunks
from omoide.formats.xml.tree import Node, Tree
from omoide.text.languages import recognise

VARIANT_SEPARATOR = "\x9c"  # Qt's own, between the length variants of a translation

_CONTROL = re.compile("[\0-\x08\x0b-\x1f]")


@dataclass(frozen=True, slots=True, eq=False)
class QtMessage:
    node: Node
    context: str  # usually a class's name
    source: str
    disambiguation: str
    is_numerus: bool
    state: str  # "", "unfinished", "vanished" or "obsolete"
    texts: tuple[str, ...]  # the translation, or its numerus forms

    @property
    def is_live(self) -> bool:
        return self.state not in ("vanished", "obsolete")

    @property
    def identity(self) -> tuple[str, ...]:
        """What Qt looks the message up by."""
        own_id = self.node.get("id")
        return (own_id,) if own_id else (self.context, self.source, self.disambiguation)

    def memory_context(self, form: int) -> str:
        """Name a form's place. Numerus forms share their source, so only this tells them apart."""
        place = "|".join(filter(None, (self.context, self.node.get("id"), self.disambiguation)))
        return f"{place}[{form}]" if self.is_numerus else place

    def key(self, form: int) -> str:
        return f"{self.memory_context(form)}|{self.source}"


class QtFile:
    def __init__(self, path: Path) -> None:
        if not _starts_with_tag(path):
            raise InputError(
                f"{path} is not XML, so it is TypeScript or another kind of .ts file than Qt "
                "Linguist's; give a file that lupdate wrote, or export the texts as JSON."
            )
        self.tree = Tree(path, "TS")
        self.contexts: dict[str, Node] = {}
        self.messages = list(self._messages())

    @property
    def languages(self) -> Sides:
        root = self.tree.root
        return recognise(root.get("sourcelanguage")), recognise(root.get("language"))

    def _messages(self) -> Iterator[QtMessage]:
        for stray in self.tree.root.children("message"):
            raise self._error(stray, "a message outside any <context>")
        for context in self.tree.root.children("context"):
            name = self._text(context.child("name"))
            self.contexts[name] = context
            for node in context.children("message"):
                translation, is_numerus = node.child("translation"), node.get("numerus") == "yes"
                if len(node.children("translation")) > 1 or len(node.children("source")) > 1:
                    raise self._error(node, "a message with two sources or translations")
                yield QtMessage(
                    node,
                    name,
                    self._text(node.child("source")),
                    self._text(node.child("comment")),
                    is_numerus,
                    translation.get("type") if translation else "",
                    self._texts(translation, is_numerus) if translation else (),
                )

    def _texts(self, translation: Node, is_numerus: bool) -> tuple[str, ...]:
        if not is_numerus:
            return (self._text(translation),)
        if any(isinstance(part, str) and part.strip() for part in translation.content):
            raise self._error(translation, "a plural's text outside any <numerusform>")
        return tuple(map(self._text, translation.children("numerusform")))

    def _text(self, node: Node | None) -> str:
        if node is None:
            return ""
        if variants := node.children("lengthvariant"):
            return VARIANT_SEPARATOR.join(filter(None, map(self._text, variants)))
        return "".join(
            self._byte(part)
            if isinstance(part, Node)
            else part
            if isinstance(part, str)
            else part.text()
            for part in node.content
        )

    def _byte(self, node: Node) -> str:
        value = re.fullmatch(r"x([\da-fA-F]{1,4})|(\d{1,5})", node.get("value"))
        code = (int(value[1], 16) if value[1] else int(value[2])) if value else None
        if node.name != "byte" or code is None or 0xD800 <= code <= 0xDFFF:
            raise self._error(node, f"a <{node.name}> that Qt cannot read within a text")
        return chr(code)

    def _error(self, node: Node, cause: str) -> InputError:
        path, line = self.tree.document.path, self.tree.line(node)
        return InputError(f"{path} has {cause} at line {line}; mend that line.")


def is_xml(path: Path) -> bool:
    """Tell Qt's files from TypeScript and video, whose names end in .ts too."""
    try:
        return _starts_with_tag(path)
    except EmptyFileError:
        return False
    except InputError:
        return True  # Parsing it reports the cause.


def _starts_with_tag(path: Path) -> bool:
    head = next(read_chunks(path))
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def escaped(text: str, newline: str) -> str:
    """Escape as Qt does, so that lupdate has nothing to rewrite."""
    markup = escape(text, {'"': "&quot;", "'": "&apos;"})
    markup = _CONTROL.sub(lambda found: f'<byte value="x{ord(found[0]):x}"/>', markup)
    return markup.replace("\n", newline)
