"""Which values of a YAML file are messages, by the conventions of Rails."""

import re
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.catalogs.keyed import by_key, key_name
from omoide.formats.catalogs.prose import is_prose
from omoide.formats.io.text_file import TextFile
from omoide.formats.yaml.tree import KeyPath, Node, YamlTree
from omoide.text.languages import recognise
from omoide.text.syntax.plurals import CATEGORIES

_LOCALE = re.compile(r"([a-z]{2,3})(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3}|[a-z]{2}))*")
_TYPED = re.compile(r"true|false|True|False|TRUE|FALSE|:\S+|[-+.\d][\d_.,:eE+-]*|0x[\da-fA-F]+")
_SETTING = re.compile(
    r"date\.order\b.*|(?:date|time)\.formats\..*|i18n\.(?:plural|transliterate)\..*"
    r"|number\.(?:.*\.)?format(?:\..*)?"
)


class YamlMessages(YamlTree):
    """A file whose messages are under `body`, which is its root or its one language's key."""

    def __init__(self, document: TextFile) -> None:
        super().__init__(document)
        members = self.root.children
        locales = [key for key, node in members.items() if self._is_locale(str(key), node)]
        if len(locales) == len(members) > 1 and all(node.children for node in members.values()):
            raise InputError(
                f"{document.path} holds several languages ({locales[0]} and {locales[1]}); "
                "give each its own file."
            )
        self.locale = str(locales[0]) if len(locales) == len(members) == 1 else None
        self.body = members[self.locale] if self.locale else self.root

    @classmethod
    def read(cls, path: Path) -> "YamlMessages":
        return cls(TextFile.read(path))

    def strings(self) -> dict[str, str]:
        found = ((key, node) for key, node in self.body.walk() if _is_string(key, node))
        return by_key(self.document.path, ((key_name(key), node.text) for key, node in found))

    def values(self) -> dict[KeyPath, str]:
        return {key: n.text for key, n in self.body.walk() if not (n.children or n.is_empty)}

    def _is_locale(self, key: str, node: Node) -> bool:
        found = _LOCALE.fullmatch(key)
        if not found or not (node.kind == "mapping" or node.is_empty):
            return False
        # Many words of three letters, such as "new" and "nav", are also the codes of languages.
        is_named = key in (*self.document.path.name.split("."), self.document.path.parent.name)
        return (len(found[1]) == 2 or key == "fil" or is_named) and bool(recognise(key))


def is_message(key: KeyPath, node: Node) -> bool:
    is_switch = not node.style and node.text in ("yes", "no", "on", "off")
    return _is_string(key, node) and not is_switch and is_prose(node.text)


def is_locale_setting(key: KeyPath) -> bool:
    """Whether a key holds one of Rails' settings, such as a date or number format."""
    return bool(_SETTING.fullmatch(key_name(key)))


def plural_texts(key: KeyPath, node: Node) -> dict[str, str] | None:
    """Return a plural's texts by category. A lone "other" without a count is no plural."""
    if "other" not in node.children or not all(
        name in CATEGORIES and _is_string((*key, name), child)
        for name, child in node.children.items()
    ):
        return None
    texts = {str(name): child.text for name, child in node.children.items()}
    return texts if "one" in texts or "%{count}" in texts["other"] else None


def _is_string(key: KeyPath, node: Node) -> bool:
    if node.kind != "scalar" or node.is_empty or is_locale_setting(key):
        return False
    if node.tag:
        return node.tag in ("!", "tag:yaml.org,2002:str")
    return bool(node.style) or not _TYPED.fullmatch(node.text)
