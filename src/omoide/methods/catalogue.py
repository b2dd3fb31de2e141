"""The methods, by name. A method's module loads only when it is used."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from omoide.core.errors import InputError


@dataclass(frozen=True)
class Listing:
    name: str
    paper: str | None
    task: str
    needs_training: bool
    summary: str
    options: str  # its class, as module:name


METHODS = {
    listing.name: listing
    for listing in (
        Listing(
            "gated",
            None,
            "translate",
            False,
            "The default: a learned gate weighs the nearest tokens of a few dozen entries.",
            "omoide.methods.tokens.gated.method:Gated",
        ),
        Listing(
            "knn-mt",
            "Khandelwal et al. (2021), Nearest Neighbor Machine Translation",
            "translate",
            False,
            "The nearest tokens of the whole memory, mixed in with a fixed weight.",
            "omoide.methods.tokens.knn_mt:KnnMT",
        ),
        Listing(
            "fuzzy",
            None,
            "translate",
            False,
            "The closest entry's target, as a CAT tool offers it. No model runs.",
            "omoide.methods.sentences.fuzzy:Fuzzy",
        ),
    )
}
DEFAULT_METHOD = "gated"


def find_method(name: str) -> Listing:
    if name not in METHODS:
        raise InputError(f"There is no method named {name!r}; choose from {', '.join(METHODS)}.")
    return METHODS[name]


def default_options(name: str) -> Any:
    return resolve_name(find_method(name).options)()
