"""The edits that delete keys from a YAML file, with the collections that this empties."""

import re
from collections.abc import Container, Iterator

from omoide.formats.catalogs.keyed import key_name
from omoide.formats.io.text_file import TextEdit
from omoide.formats.yaml.messages import YamlMessages
from omoide.formats.yaml.tree import Node

_LINE_END = re.compile(r"\r\n|\r|\n")


def removal_edits(tree: YamlMessages, keys: Container[str]) -> list[TextEdit]:
    """A value that an alias refers to stays, since the file would not load without it."""
    body, gone = tree.body, set()
    aliased = {node.target for _, node in tree.root.walk()}
    for key, node in reversed(list(body.walk())):  # children before their parent
        members = node.children.values()
        is_gone = all(each in gone for each in members) if members else key_name(key) in keys
        if is_gone and node not in aliased:
            gone.add(node)
    if body in gone and (body.is_flow or not tree.locale):
        start = body.start if body.is_flow else next(iter(body.children.values())).entry
        return [TextEdit(start, body.end, "{}")]
    return list(_edits(tree, body, gone))


def _edits(tree: YamlMessages, parent: Node, gone: Container[Node]) -> Iterator[TextEdit]:
    members = list(parent.children.values())
    first_kept = next((n for n, each in enumerate(members) if each not in gone), 0)
    start = 0
    if first_kept and not tree.starts_line(members[0]):  # It follows a bracket or a dash.
        start = first_kept
        end = tree.comments_start(members[start], members[start - 1].end)
        yield TextEdit(members[0].entry, end, "")
    for place, node in enumerate(members[start:], start):
        if node not in gone:
            yield from _edits(tree, node, gone)
        elif node.in_flow:
            yield TextEdit(members[place - 1].end if place else node.entry, node.end, "")
        else:
            end = tree.line_end(node)
            newline = _LINE_END.match(tree.text, end)
            yield TextEdit(tree.line_start(node.entry), newline.end() if newline else end, "")
