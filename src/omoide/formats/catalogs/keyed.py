"""The strings of a file in one language, by key."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.android.resources import Resource, read_resources
from omoide.formats.android.text import read_plain
from omoide.formats.io.files import extension, require_file
from omoide.formats.io.text_file import Document
from omoide.formats.json.tree import Value, parse_json
from omoide.formats.xml.tree import Tree

KeyPath = tuple[str | int, ...]


def has_keys(path: Path) -> bool:
    return extension(path) in (".json", ".arb", ".xml")


def read_strings(path: Path) -> dict[str, str]:
    """The unescaped texts of a JSON, ARB or Android file, under keys such as "menu.tips[0]"."""
    if not has_keys(path):
        require_file(path)
        raise InputError(f"{path} has no keys; give a .json, .arb or Android .xml file.")
    if extension(path) == ".xml":
        tree, resources = read_resources(path)
        return android_strings(tree, resources.values())
    root = parse_json(Document.read(path))
    return json_strings(path, root, is_arb(path, root))


def android_strings(tree: Tree, resources: Iterable[Resource]) -> dict[str, str]:
    texts = ((each, item, node) for each in resources for item, node in each.texts().items())
    found = ((each.key(item), read_plain(tree, node)) for each, item, node in texts)
    return _by_key(tree.document.path, found)


def json_strings(path: Path, root: Value, arb: bool) -> dict[str, str]:
    return _by_key(path, ((key_name(key), text) for key, text in _json_texts(root, arb)))


def _by_key(path: Path, found: Iterable[tuple[str, str]]) -> dict[str, str]:
    strings: dict[str, str] = {}
    for key, text in found:
        if key in strings:
            raise InputError(f"{path} has the key {key[:60]!r} twice; rename one.")
        strings[key] = text
    return strings


def is_arb(path: Path, root: Value) -> bool:
    return extension(path) == ".arb" or "@@locale" in root.children


def is_metadata(key: KeyPath, arb: bool) -> bool:
    return bool(key) and (key[0] == "$schema" or (arb and str(key[0]).startswith("@")))


def key_name(key: KeyPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in key)
    return "".join(steps).removeprefix(".")


def _json_texts(value: Value, arb: bool, key: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    if is_metadata(key, arb):
        return
    if value.text is not None:
        yield key, value.text
    for step, child in value.children.items():
        yield from _json_texts(child, arb, (*key, step))


def shift_warnings(items: int, earlier_items: int) -> tuple[str, ...]:
    """Items that the lock does not know are paired by position, which an insertion would shift."""
    if earlier_items in (0, items):
        return ()
    return (f"The array had {earlier_items} items and its source has {items}; check their order.",)
