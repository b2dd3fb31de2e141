"""The XML parts of a Word document, unpacked within limits."""

import posixpath
import zipfile
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from omoide.core.errors import InputError
from omoide.formats.io import files
from omoide.formats.io.archives import opened_zip, read_member
from omoide.formats.xml.stream import Element, check_limits, local_name

# A part is parsed whole, into about ten times its size.
MAX_PART_BYTES = 128 * 1024 * 1024


@dataclass(frozen=True)
class Package:
    document: Element
    related: dict[str, Element]  # "styles", "footnotes" and "endnotes", where it has them


def read_package(path: Path) -> Package:
    try:
        data = files.read_whole(path)
    except files.EmptyFileError as error:  # Word writes no empty file, so this is damage.
        raise InputError(str(error)) from None
    files.require_office_zip(path, data, "a Word document", ".docx")
    damaged = InputError(
        f"{path} is cut off, damaged or not a Word document; save it again from Word."
    )
    with opened_zip(data, damaged) as archive:
        try:
            return _package(archive, min(files.unpacked_limit(len(data)), MAX_PART_BYTES), path)
        except etree.XMLSyntaxError as error:
            check_limits(path, error)
            raise damaged from None


def _package(archive: zipfile.ZipFile, budget: int, path: Path) -> Package:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )

    def part(name: str) -> Element:
        nonlocal budget
        member = archive.getinfo(name)
        if member.file_size > budget:
            raise InputError(
                f"{path} unpacks beyond the limit for a Word document of its size "
                f"({files.MAX_UNPACKED_RATIO} times that, and {MAX_PART_BYTES >> 20} MiB at most); "
                "split it, or save it as text."
            )
        budget -= member.file_size
        root = etree.fromstring(read_member(archive, member), parser)
        if next(root.iter(etree.Entity), None) is not None:
            raise zipfile.BadZipFile
        return root

    def targets(source: str) -> dict[str, str]:
        folder, name = posixpath.split(source)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.get("Type", "").rpartition("/")[2]: posixpath.normpath(
                posixpath.join(folder, link.get("Target", ""))
            ).lstrip("/")
            for link in (part(listing) if listing in archive.namelist() else ())
        }

    main = targets("").get("officeDocument", "word/document.xml")
    document = part(main)
    if local_name(document) != "document":
        raise files.wrong_kind(path, "another kind of Office document")
    linked = targets(main)
    names = {
        kind: linked.get(kind, f"word/{kind}.xml") for kind in ("styles", "footnotes", "endnotes")
    }
    return Package(
        document, {kind: part(name) for kind, name in names.items() if name in archive.namelist()}
    )
