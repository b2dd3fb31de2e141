"""A method's options: reading them from texts, and checking their values."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, fields
from typing import Any, get_args, get_type_hints

from omoide.core.errors import InputError

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "a name"}
_TRUTHS = {"true": True, "false": False}


def parse_settings(method: str, options: Any, settings: Sequence[str]) -> dict[str, object]:
    """Values for the fields of a class of options, from texts such as "k=8"."""
    hints = get_type_hints(options)
    kinds = {f.name: (get_args(hints[f.name]) or [hints[f.name]])[0] for f in fields(options)}
    kinds = {field: kind for field, kind in kinds.items() if kind in _KINDS}
    values: dict[str, object] = {}
    for setting in settings:
        field, equals, text = (part.strip() for part in setting.partition("="))
        offer = f"choose from {', '.join(kinds)}" if kinds else "it takes none"
        if not equals:
            raise InputError(f"The option {field!r} of {method} is not NAME=VALUE; {offer}.")
        if (field := field.replace("-", "_")) not in kinds:
            raise InputError(f"{method} has no option {field!r}; {offer}.")
        try:
            values[field] = _TRUTHS[text.lower()] if kinds[field] is bool else kinds[field](text)
        except (ValueError, KeyError):
            wanted = _KINDS[kinds[field]]
            raise InputError(f"The option {field} is {text!r}; set it to {wanted}.") from None
    return values


def given_options(options: Any) -> dict[str, Any]:
    """The options that are not None, by name."""
    return {name: value for name, value in asdict(options).items() if value is not None}


def at_least(lowest: float, **options: float) -> None:
    for name, value in options.items():
        if not lowest <= value < math.inf:
            raise InputError(f"The option {name} is {value}; choose {lowest:g} or more.")


def between(lowest: float, highest: float, **options: float) -> None:
    for name, value in options.items():
        if not lowest <= value <= highest:
            raise InputError(f"The option {name} is {value}; choose from {lowest} to {highest}.")


def one_of(choices: Collection[object], **options: object) -> None:
    for name, value in options.items():
        if value not in choices:
            listed = ", ".join(map(str, choices))
            raise InputError(f"The option {name} is {value!r}; choose from {listed}.")
