"""Pairs that gettext would refuse, in a form that it takes and that reading undoes.

A catalogue has one translation for a source and context, and both sides must agree in whether
they start and end with a newline. A mark at the end of the context makes a further translation
distinct, and lists the newlines that were added: "menu[omoide 17 target-end]".
"""

import re
from dataclasses import replace

from omoide.core.entries import Entry, Pair

_MARK = re.compile(r"\[omoide \d+((?: (?:source|target)-(?:start|end))*)\]\Z")


def marked(entry: Entry, outdated: bool) -> Pair:
    texts = {"source": entry.source, "target": entry.target}
    added = ""
    for side, other in (("source", entry.target), ("target", entry.source)):
        if other.startswith("\n") and not texts[side].startswith("\n"):
            texts[side] = "\n" + texts[side]
            added += f" {side}-start"
        if other.endswith("\n") and not texts[side].endswith("\n"):
            texts[side] += "\n"
            added += f" {side}-end"
    context = entry.context or ""
    if outdated or added or _MARK.search(context):
        context += f"[omoide {entry.id}{added}]"
    return Pair(texts["source"], texts["target"], context or None)


def unmarked(pair: Pair) -> Pair:
    mark = _MARK.search(pair.context or "")
    if mark is None:
        return pair
    texts = {"source": pair.source, "target": pair.target}
    for added in mark[1].split():
        side, edge = added.split("-")
        text = texts[side]
        texts[side] = text.removeprefix("\n") if edge == "start" else text.removesuffix("\n")
    context = mark.string[: mark.start()] or None
    return replace(pair, source=texts["source"], target=texts["target"], context=context)
