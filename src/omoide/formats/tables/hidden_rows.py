"""Finding the rows that were hidden by hand in a workbook, which calamine does not report."""

import re
import zipfile
from html import unescape

from omoide.formats.io.archives import read_member

_ATTRIBUTE = re.compile(rb"""\s(?:\w+:)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_HIDDEN = re.compile(rb"""hidden\s*=\s*["'](?:1|true)""")
_FILTER = re.compile(rb"""<(?:\w+:)?filterColumn\b[^<>]*(?<!/)>|filterMode=["'](?:1|true)""")


def hidden_rows(archive: zipfile.ZipFile) -> dict[str, set[int]]:
    """Map sheets to their hidden rows. Filtered rows and collapsed groups are ordinary data."""
    members = {each.filename: each for each in archive.infolist()}

    def part(name: str) -> bytes:
        return read_member(archive, members[name]) if name in members else b""

    links = _elements(part("xl/_rels/workbook.xml.rels"), b"Relationship")
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    tables = any(_FILTER.search(part(name)) for name in members if name.startswith("xl/tables/"))
    found = {}
    for sheet in _elements(part("xl/workbook.xml"), b"sheet"):
        target = targets.pop(sheet.get("id"), "")
        content = part(target[1:] if target.startswith("/") else f"xl/{target}")
        if not _HIDDEN.search(content) or _FILTER.search(content):
            continue
        if not (tables and b"tablePart" in content):
            found[sheet.get("name", "")] = {
                int(row["r"])
                for row in _elements(content, rb"row(?=[^<>]*hidden)")
                if row.get("hidden") in ("1", "true")
                and row.get("outlineLevel", "0") == "0"
                and re.fullmatch(r"[0-9]{1,9}", row.get("r", ""))
            }
    return found


def _elements(content: bytes, name: bytes) -> list[dict[str, str]]:
    """Return the attributes of each element of this name."""
    return [
        {
            key.decode(): unescape((double or single).decode(errors="replace"))
            for key, double, single in _ATTRIBUTE.findall(attributes)
        }
        for attributes in re.findall(rb"""<(?:\w+:)?%b(\s(?:[^<>"]|"[^<"]*")*+)>""" % name, content)
    ]
