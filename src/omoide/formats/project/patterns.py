"""Patterns of paths with `{lang}`, `*` and `**`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

LANG = "{lang}"

_TOKEN = re.compile(r"(\{lang\}|\*\*/|\*)")
_EXPRESSIONS = {"**/": "((?:[^/]+/)*)", "*": "([^/]*)"}
_SPELLING = r"(?P<lang>b\+[\w+]+|[a-z]{2,3}(?:[-_@][A-Za-z0-9]{2,8}){0,2})"
_VENDORED = {
    *("node_modules", "bower_components", "vendor", "vendored", "third_party", "third-party"),
    *("Pods", "Carthage", "DerivedData", "site-packages", "venv", "__pycache__"),
    *("build", "dist", "target", "obj"),
}


class Found(NamedTuple):
    """A file that matches a pattern."""

    name: str  # relative to the project
    spelling: str | None  # what stands for {lang}
    parts: tuple[str, ...]  # what stands for each wildcard


def is_skipped(name: str) -> bool:
    """Tell whether a folder is hidden, or holds other people's code or a build's output."""
    return name.startswith(".") or name in _VENDORED


def wildcards(pattern: str) -> list[str]:
    return [token for token in _TOKEN.findall(pattern) if token != LANG]


def expanded(pattern: str, spelling: str, parts: Sequence[str] = ()) -> str:
    rest = iter(parts)
    return _TOKEN.sub(lambda token: spelling if token[0] == LANG else next(rest), pattern)


def find(root: Path, pattern: str) -> list[Found]:
    """List the files that match, in order. `**` enters no skipped folder and follows no link."""
    expression, found = _compiled(pattern), []
    language = expression.groupindex.get("lang")
    for name in sorted(set(_walk(root, "", pattern.split("/")))):
        if match := expression.fullmatch(name):
            parts = tuple(part for i, part in enumerate(match.groups(), 1) if i != language)
            found.append(Found(name, match["lang"] if language else None, parts))
    return found


def _compiled(pattern: str) -> re.Pattern[str]:
    spellings = iter([_SPELLING])
    pieces = (
        next(spellings, "(?P=lang)") if each == LANG else _EXPRESSIONS.get(each, re.escape(each))
        for each in _TOKEN.split(pattern)
    )
    return re.compile("".join(pieces))


def _walk(root: Path, prefix: str, steps: Sequence[str]) -> Iterator[str]:
    step, rest, folder = steps[0], steps[1:], root / prefix
    if not os.path.isdir(folder):  # noqa: PTH112
        return
    if step == "**":
        yield from _walk(root, prefix, rest)
        for each in folder.iterdir():
            if not (is_skipped(each.name) or each.is_symlink()):
                yield from _walk(root, f"{prefix}{each.name}/", steps)
        return
    names = [step]
    if _TOKEN.search(step):
        fits = _compiled(step).fullmatch
        names = [e.name for e in folder.iterdir() if fits(e.name) and not e.name.startswith(".")]
    for name in names:
        if rest:
            yield from _walk(root, f"{prefix}{name}/", rest)
        elif (folder / name).is_file():
            yield prefix + name
