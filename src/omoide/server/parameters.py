"""Parameters that may come as a JSON object, as form fields or in the query string."""

import json
from collections.abc import AsyncIterator, Mapping
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from omoide.core.errors import InputError
from omoide.server.gatehouse import LARGEST_BODY
from omoide.tasks.serving.translating import MOST_TEXTS
from omoide.text.limits import require_text

_FORMS = "application/x-www-form-urlencoded", "multipart/form-data"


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
    """A name that is repeated gives a list."""
    values = _grouped(request.query_params)
    if request.headers.get("content-type", "").lower().startswith(_FORMS):
        limits = {"max_files": 1, "max_fields": MOST_TEXTS + 20, "max_part_size": LARGEST_BODY}
        async with request.form(**limits) as form:
            yield Parameters(values | _grouped(form))
        return
    body = bytearray()
    async for chunk in request.stream():
        if len(body := body + chunk) > LARGEST_BODY:
            raise InputError("The JSON is too large; send a file as multipart/form-data.")
    try:
        given = json.loads(body or "{}")
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise InputError("The body is not a JSON object; send one, or form fields.")
    yield Parameters(values | given)


def _grouped(fields: Any) -> dict[str, Any]:
    lists = {name: fields.getlist(name) for name in fields}
    return {name: each if len(each) > 1 else each[0] for name, each in lists.items()}


Given = Annotated[Parameters, Depends(_read)]
