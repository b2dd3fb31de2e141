"""The catalog that an input and an output make."""

from pathlib import Path

from omoide.core.entries import Sides
from omoide.core.errors import InputError
from omoide.formats.catalogs.android import AndroidCatalog
from omoide.formats.catalogs.catalog import Catalog
from omoide.formats.catalogs.html_page import HtmlCatalog
from omoide.formats.catalogs.names import named_language
from omoide.formats.catalogs.nested_json import JsonCatalog
from omoide.formats.catalogs.plain import PlainCatalog
from omoide.formats.catalogs.po import PoCatalog
from omoide.formats.catalogs.xliff import XliffCatalog
from omoide.formats.files import extension, require_file
from omoide.formats.inputs import CATALOGS, catalog_format


def open_catalog(path: Path, output: Path | None) -> Catalog:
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
    in_place = is_same_file(path, output)
    has_work = output and not in_place and output.is_file() and output.stat().st_size
    earlier = output if has_work else None
    match kind:
        case "PO":
            return PoCatalog(path, earlier)
        case "XLIFF" | "SDLXLIFF":
            return XliffCatalog(path, earlier)
        case "JSON" | "ARB":
            return JsonCatalog(path, earlier)
        case "Android":
            return AndroidCatalog(path, earlier, in_place)
        case "HTML":
            return HtmlCatalog(path)
        case _:
            return PlainCatalog(path)


def stated_languages(catalog: Catalog, path: Path, output: Path | None) -> dict[str, Sides]:
    """What the files and their names say of the languages, by who says it."""
    own, earlier = catalog.languages()
    stated = {str(path): own} | ({str(output): earlier} if any(earlier) else {})
    if catalog_format(path) not in ("PO", "XLIFF", "SDLXLIFF") and not is_same_file(path, output):
        stated[f"the name of {path}"] = named_language(path), None
    elif not output or is_same_file(path, output):
        # Such a name may be the source's too, as a copy of en.json or messages.en.xlf has it.
        if (named := named_language(path)) != (own[0] or "en"):
            stated[f"the name of {path}"] = None, named
        return stated
    if output:
        stated[f"the name of {output}"] = None, named_language(output)
    return stated


def is_same_file(path: Path, other: Path | None) -> bool:
    return other is not None and other.exists() and path.samefile(other)
