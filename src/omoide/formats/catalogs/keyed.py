"""The strings of a file in one language, by key."""

from collections.abc import Iterator
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.catalogs.android_resources import read_resources
from omoide.formats.catalogs.android_text import read_plain
from omoide.formats.catalogs.document import Document
from omoide.formats.catalogs.json_tree import Value, parse_json
from omoide.formats.files import extension, require_file

KeyPath = tuple[str | int, ...]


def read_strings(path: Path) -> dict[str, str]:
    """The unescaped texts of a JSON, ARB or Android file, under keys such as "menu.tips[0]"."""
    kind = extension(path)
    if kind == ".xml":
        tree, resources = read_resources(path)
        found = [
            (resource.key(item), read_plain(tree, node))
            for resource in resources.values()
            for item, node in resource.texts().items()
        ]
    elif kind in (".json", ".arb"):
        root = parse_json(Document.read(path))
        found = [(key_name(key), text) for key, text in json_strings(root, is_arb(path, root))]
    else:
        require_file(path)
        raise InputError(f"{path} has no keys; give a .json, .arb or Android .xml file.")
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


def json_strings(value: Value, arb: bool, key: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    if is_metadata(key, arb):
        return
    if value.text is not None:
        yield key, value.text
    for step, child in value.children.items():
        yield from json_strings(child, arb, (*key, step))


def shift_warnings(items: int, earlier_items: int) -> tuple[str, ...]:
    """An array's items are paired by position, which an insertion in the source would shift."""
    if earlier_items in (0, items):
        return ()
    return (f"The array had {earlier_items} items and its source has {items}; check their order.",)
