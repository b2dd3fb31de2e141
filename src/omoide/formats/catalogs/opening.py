"""The catalog that an input and an output make."""

from collections.abc import Callable
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.android.catalog import AndroidCatalog
from omoide.formats.catalogs.catalog import Catalog
from omoide.formats.catalogs.keyed import has_keys, read_strings
from omoide.formats.catalogs.lock_records import FileRecord, digest
from omoide.formats.catalogs.running_text import RunningTextCatalog, Text
from omoide.formats.gettext.catalog import PoCatalog
from omoide.formats.html.catalog import HtmlPage
from omoide.formats.inputs import CATALOGS, catalog_format
from omoide.formats.io.files import extension, is_same_file, read_whole, require_file
from omoide.formats.json.catalog import JsonCatalog
from omoide.formats.plain_text.catalog import PlainText
from omoide.formats.xliff.catalog import XliffCatalog


def require_fillable(path: Path, output: Path | None) -> None:
    require_file(path)
    kind = catalog_format(path)
    if kind is None:
        raise InputError(
            f"{path} is a {extension(path)} file, which omoide does not fill; "
            f"give plain text or one of {', '.join(CATALOGS)}."
        )
    wanted = {"PO": ".po", "text": ".txt"}.get(kind, extension(path))
    if output and catalog_format(output) != kind:
        raise InputError(f"{output} is not in the format of {path}; end its name in {wanted}.")
    if output and extension(output) == ".pot" and not is_same_file(path, output):
        raise InputError(f"{output} would be a template; end its name in .po.")


def open_catalog(path: Path, output: Path | None, recorded: FileRecord | None = None) -> Catalog:
    """`recorded` is what the lock knows of the output."""
    require_fillable(path, output)
    in_place = is_same_file(path, output)
    has_work = output and not in_place and output.is_file() and output.stat().st_size
    earlier = output if has_work else None
    keys = {record.key for record in recorded.records} if recorded else set()
    kind = catalog_format(path)
    if kind == "PO":
        return PoCatalog(path, earlier)
    if kind in ("XLIFF", "SDLXLIFF"):
        return XliffCatalog(path, earlier)
    if earlier and _is_copy(path, earlier, recorded):
        earlier = None
    if kind in ("JSON", "ARB"):
        return JsonCatalog(path, earlier, keys)
    if kind == "Android":
        return AndroidCatalog(path, earlier, keys, in_place)
    return RunningTextCatalog(_reader(path), path, earlier, recorded)


def has_marks(path: Path) -> bool:
    """Whether a file's format holds each source, and marks what awaits review."""
    return catalog_format(path) in ("PO", "XLIFF", "SDLXLIFF")


def holds_translations(path: Path, recorded: FileRecord) -> bool:
    """Whether a file without marks still has any translation that the lock recorded of it."""
    return any(
        r.source != text for text in texts_in(path) for r in recorded.with_digest(digest(text))
    )


def _reader(path: Path) -> Callable[[Path], Text]:
    return HtmlPage if catalog_format(path) == "HTML" else PlainText


def texts_in(path: Path) -> list[str]:
    """Those of a file without marks, as the lock records them."""
    if has_keys(path):
        return list(read_strings(path).values())
    text = _reader(path)(path)
    return [text.plain(text.document.text[start:end]) for start, end in text.blocks()]


def _is_copy(path: Path, output: Path, recorded: FileRecord | None) -> bool:
    """A new language often starts as a copy of the source, which holds no translation."""
    read = read_strings if has_keys(path) else read_whole
    if not (content := read(output)) or content != read(path):
        return False
    # In a tiny file, a person may have decided that the translation equals its source.
    return not recorded or sum(not recorded.with_digest(digest(t)) for t in texts_in(output)) > 1
