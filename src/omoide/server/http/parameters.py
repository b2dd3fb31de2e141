"""Parameters that may come as a JSON object, as form fields or in the query string."""

import json
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from omoide.core.errors import InputError
from omoide.server.http.admission import LARGEST_BODY
from omoide.server.services.translation import MOST_TEXTS
from omoide.text.limits import require_text

_MOST_FIELDS = MOST_TEXTS + 20


class Parameters:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def optional(self, name: str) -> str | None:
        value = self._values.get(name)
        if isinstance(value, bool) or not isinstance(value, str | int | None):
            raise InputError(f"The parameter {name} is not one text; send it once, as a string.")
        return None if value in (None, "") else require_text(str(value))

    def required(self, name: str) -> str:
        if (value := self.optional(name)) is None:
            raise InputError(f"The parameter {name} is missing or empty; send it.")
        return value

    def number(self, name: str, default: int) -> int:
        return default if (value := self.optional(name)) is None else whole_number(value, name)

    def is_list(self, name: str) -> bool:
        return isinstance(self._values.get(name), list)

    def items(self, name: str) -> list[Any]:
        value = self._values.get(name)
        return value if isinstance(value, list) else [] if value in (None, "") else [value]

    def texts(self, name: str) -> list[str]:
        texts = (
            self.items(name) if self.is_list(name) and self.items(name) else [self.required(name)]
        )
        return [require_text(each) for each in texts]

    def file(self, name: str) -> UploadFile | None:
        return value if isinstance(value := self._values.get(name), UploadFile) else None


def whole_number(text: str, name: str) -> int:
    if not (text.strip().isdecimal() and len(text) < 16):
        raise InputError(f"The parameter {name} is not a whole number; send one such as 3.")
    return int(text)


async def _read(request: Request) -> AsyncIterator[Parameters]:
    values = _fields(request.scope["query_string"])
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith("multipart/form-data"):
        limits = {"max_files": 1, "max_fields": _MOST_FIELDS, "max_part_size": LARGEST_BODY}
        async with request.form(**limits) as form:
            yield Parameters(values | _grouped(form.multi_items()))
        return
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise InputError("The body is too large; send a file as multipart/form-data.")
    # curl calls any body a form.
    is_form = kind.startswith("application/x-www-form-urlencoded") and body[:1] != b"{"
    yield Parameters(values | (_fields(body) if is_form else _object(body)))


def _object(body: bytearray) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(given := json.loads(body or "{}"), dict):
            return given
    raise InputError("The body is not a JSON object; send one, or form fields.")


def _fields(encoded: bytes | bytearray) -> dict[str, Any]:
    """Parse a query string. Starlette would read raw UTF-8 as Latin-1, and hide invalid bytes."""
    try:
        return _grouped(
            parse_qsl(encoded.decode(), True, errors="strict", max_num_fields=_MOST_FIELDS)
        )
    except UnicodeDecodeError:
        raise InputError("A parameter is not valid Unicode; send it as UTF-8.") from None
    except ValueError:
        raise InputError(f"There are too many fields; send at most {MOST_TEXTS:,} texts.") from None


def _grouped(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Collect the values of a repeated name into a list."""
    lists: dict[str, list[Any]] = {}
    for name, value in fields:
        lists.setdefault(name, []).append(value)
    return {name: each if len(each) > 1 else each[0] for name, each in lists.items()}


Params = Annotated[Parameters, Depends(_read)]
