"""The public names, with their arguments and members."""

import ast
import inspect
import re
import textwrap
from dataclasses import fields, is_dataclass
from functools import cached_property
from typing import get_args, get_type_hints

import omoide
from omoide.core.entries import Hit
from omoide.core.ranking import Ranker
from omoide.core.seams import Prediction, Query, Retriever
from omoide.methods.resources import Resources, TokenMethod
from omoide.methods.retrieval.resources import SearchMethod, Setup
from omoide.search.datastore.key_rows import Keys

# What a user's own method must offer, or is given: only these members of each.
SEAMS = {
    TokenMethod: "mixer",
    Resources: "keys_of memories retriever",
    Retriever: "retrieve",
    Hit: "entry score",
    Keys: "states tokens",
    Query: "opening text tokens",
    Prediction: "log_probs states",
    SearchMethod: "ranker",
    Setup: "device engine retriever",
    Ranker: "prepare rank",
}
# The dataclasses that users make. Of the others, they only read the fields.
MADE = "Cache", "EbGec", "EfficientKnnLM", "KnnLM", "KnnMT", "Neighbours", "Scores"
# Members that omoide's own modules share, and that are not promised. Nor is any `to_json`.
INTERNAL = {
    "Answerer": "memories",
    "Cache": "mixer probabilities thetas",
    "Completer": "memories resources",
    "Corrector": "language memories resources",
    "EbGec": "mixer",
    "EfficientKnnLM": "mixer",
    "Example": "offsets",
    "FillReport": "own_pairs",
    "Inspector": "memory",
    "KnnLM": "cache_options mixer",
    "KnnMT": "mixer remember remembered",
    "Memory": "__init__ changes_since derived entries_before entries_between named require "
    "revision sources_between",
    "Scores": "spare_columns weight",
    "Searcher": "memories stream",
    "Translator": "answer glossary match matches memories resources stream",
}
_SPECIAL = "__init__", "__iter__", "__len__"


def facts():
    roots = [getattr(omoide, name) for name in omoide.__all__]
    waiting, seen = [*roots, *SEAMS], set()
    while waiting:
        if (each := waiting.pop()) in seen:
            continue
        seen.add(each)
        name = each.__name__
        heading = f"python omoide.{name}" if each in roots else f"python {name}, not imported"
        if inspect.isfunction(each):
            yield heading, _signature(each)
            continue
        if issubclass(each, Exception):
            yield heading, f"is an {each.__base__.__name__}"
        internal = {"to_json", *INTERNAL.get(name, "").split()}
        members = _members(each) - internal
        for member in members & set(SEAMS[each].split()) if each in SEAMS else members:
            line, hint = _described(each, member, internal if is_dataclass(each) else ())
            yield heading, line
            waiting += _classes_in(hint)


def _members(cls):
    names = {name for base in cls.__mro__ if _classes_in(base) for name in vars(base)}
    names |= {each.name for each in fields(cls)} if is_dataclass(cls) else set()
    if cls.__name__ not in MADE and (is_dataclass(cls) or getattr(cls, "_is_protocol", False)):
        names.discard("__init__")
    for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(cls)))):
        is_set = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if is_set and ast.unparse(node.value) == "self":
            names.add(node.attr)
    return {name for name in names if name in _SPECIAL or not name.startswith("_")}


def _described(cls, name, left_out):
    """A member's line, and the type that it gives."""
    if (is_dataclass(cls) or issubclass(cls, tuple)) and name in (hints := get_type_hints(cls)):
        return f"{name}: {_type(hints[name])}", hints[name]
    member = getattr(cls, name, None)
    if member is None:
        return name, None
    if isinstance(member, property | cached_property):
        function = member.fget if isinstance(member, property) else member.func
        hint = function.__annotations__["return"]
        return f"{name}: {_type(hint)}", hint
    required = ", required" if getattr(member, "__isabstractmethod__", False) else ""
    return name + _signature(member, left_out) + required, member.__annotations__.get("return")


def _signature(function, left_out=()):
    """Arguments are listed without their types, which may widen."""
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name not in ("self", *left_out)
    ]
    shown = re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(bare)))
    returned = signature.return_annotation
    return shown if returned in (None, signature.empty) else f"{shown} -> {_type(returned)}"


def _type(hint):
    shown = hint if isinstance(hint, str) else inspect.formatannotation(hint)
    shown = re.sub(r"\b(\w+\.)+(?=\w)", "", shown)
    shown = re.sub(r"\b(NDArray|ndarray)\[.*\]", "ndarray", shown)
    return re.sub(r"Optional\[(.*)\]", r"\1 | None", shown)  # as newer Pythons write it


def _classes_in(hint):
    if inspect.isclass(hint) and hint.__module__.startswith("omoide."):
        return [hint]
    return [cls for each in get_args(hint) for cls in _classes_in(each)]
