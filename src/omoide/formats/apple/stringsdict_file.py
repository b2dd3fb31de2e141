"""Parsing a .stringsdict file, which is an XML property list of messages with plural rules."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from omoide.core.errors import InputError
from omoide.formats.apple.variations import Branch, Message
from omoide.formats.xml.tree import Node, Tree
from omoide.text.syntax.plurals import CATEGORIES

_RULE_TYPE = "NSStringFormatSpecTypeKey"
_VALUE_TYPE = "NSStringFormatValueTypeKey"


class Member(NamedTuple):
    """A <key> of a <dict>, and the element that follows it."""

    key: Node
    value: Node


class StringsdictFile:
    def __init__(self, path: Path) -> None:
        self.tree = Tree(path, "plist")
        if not (top := self.tree.root.child("dict")):
            raise self._malformed(self.tree.root, "lacks a <dict>")
        self.top = top
        self.entries = self.members(top)
        # By message, branch and plural category.
        self.strings = {key: dict(self._branches(m.value, ())) for key, m in self.entries.items()}

    def message(self, key: str) -> Message:
        return {
            branch: {category: member.value.text() for category, member in members.items()}
            for branch, members in self.strings.get(key, {}).items()
        }

    def members(self, node: Node) -> dict[str, Member]:
        if node.name != "dict":
            raise self._malformed(node, f"has <{node.name}> in the place of a <dict>")
        children, members = node.children(), {}
        for place in range(0, len(children), 2):
            key, *value = children[place : place + 2]
            if key.name != "key" or not value or value[0].name == "key":
                raise self._malformed(key, "has a key without a value, or a value without a key,")
            if key.text() in members:
                raise self._malformed(key, f"has the key {key.text()[:60]!r} a second time")
            if value[0].name == "string" and value[0].children():
                raise self._malformed(value[0], "has an element within a <string>")
            members[key.text()] = Member(key, value[0])
        return members

    def _branches(self, node: Node, branch: Branch) -> Iterator[tuple[Branch, dict[str, Member]]]:
        members = self.members(node)
        rule = members.pop(_RULE_TYPE, None)
        members.pop(_VALUE_TYPE, None)
        if rule and rule.value.text() == "NSStringPluralRuleType":
            if "other" not in members:
                raise self._malformed(node, "has a plural without the form 'other'")
            forms = {name: member for name, member in members.items() if name in CATEGORIES}
            if wrong := [m.value for m in forms.values() if m.value.name != "string"]:
                raise self._malformed(wrong[0], "has a plural form that is no <string>")
            yield branch, forms
            return
        for name, member in members.items():
            if member.value.name == "string":
                yield (*branch, name), {"": member}
            elif member.value.name == "dict":
                yield from self._branches(member.value, (*branch, name))

    def _malformed(self, node: Node, cause: str) -> InputError:
        path, line = self.tree.document.path, self.tree.line(node)
        return InputError(f"{path} {cause} at line {line}; mend that line.")
