"""Rendering HTML pages from Jinja templates, with every text escaped."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import omoide
from omoide.formats.io.files import atomic_output

# HTML has no way to write most control characters, so their pictures stand in.
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}


def filled(template: str, functions: Mapping[str, Callable[..., Any]], **values: object) -> str:
    """`functions` may be called, or used as filters."""
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= functions
    templates.globals |= functions
    page = templates.get_template(template).render(version=omoide.__version__, **values)
    return page.translate(_CONTROL_PICTURES)


def write_page(path: Path, page: str) -> None:
    with atomic_output(path) as stream:
        stream.write(page.encode(errors="replace"))
