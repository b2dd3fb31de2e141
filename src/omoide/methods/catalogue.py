"""The methods, by name. A method's module loads only when it is used."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from omoide.core.errors import InputError

Task = Literal["translate", "complete", "train"]  # `complete` stands for `perplexity` too.


@dataclass(frozen=True)
class Listing:
    name: str
    paper: str | None
    summary: str
    options: Mapping[Task, str]  # its class for each task, as module:name within this package

    @property
    def task(self) -> str:
        return ", ".join(task for task in self.options if task != "train") or "train"

    @property
    def needs_training(self) -> bool:
        return "train" in self.options


METHODS = {
    listing.name: listing
    for listing in (
        Listing(
            "gated",
            None,
            "The default: a learned gate weighs the memory's nearest tokens.",
            {
                "translate": "tokens.gated.method:Gated",
                "complete": "tokens.gated_lm.method:GatedLM",
            },
        ),
        Listing(
            "knn-mt",
            "Khandelwal et al. (2021), Nearest Neighbor Machine Translation",
            "The nearest tokens of the whole memory, mixed in with a fixed weight.",
            {"translate": "tokens.knn_mt:KnnMT"},
        ),
        Listing(
            "fuzzy",
            None,
            "The closest entry's target, as a CAT tool offers it. No model runs.",
            {"translate": "sentences.fuzzy:Fuzzy"},
        ),
        Listing(
            "cache",
            "Grave et al. (2017), Improving Neural Language Models with a Continuous Cache",
            "Earlier tokens of the text itself, weighed by their states. It needs no memory.",
            {"complete": "tokens.cache:Cache"},
        ),
        Listing(
            "knn-lm",
            "Khandelwal et al. (2020), Generalization through Memorization",
            "The nearest tokens of all passages, with a fixed weight; --cache adds the cache.",
            {"complete": "tokens.knn_lm:KnnLM"},
        ),
        Listing(
            "efficient-knn-lm",
            "He et al. (2021), Efficient Nearest Neighbor Language Models",
            "knn-lm with fewer and shorter keys, which skips the searches that would not help.",
            {"complete": "tokens.efficient_knn_lm.method:EfficientKnnLM"},
        ),
    )
}
DEFAULT_METHOD = "gated"


def find_method(name: str, task: Task) -> Listing:
    if name in METHODS and task in METHODS[name].options:
        return METHODS[name]
    choices = ", ".join(each.name for each in METHODS.values() if task in each.options)
    problem = f"{name} is no method for `{task}`" if name in METHODS else ""
    raise InputError(f"{problem or f'There is no method named {name!r}'}; choose from {choices}.")


def options_class(name: str, task: Task) -> Any:
    return resolve_name(f"omoide.methods.{find_method(name, task).options[task]}")


def default_options(name: str, task: Task) -> Any:
    return options_class(name, task)()
