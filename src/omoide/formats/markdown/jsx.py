"""Finding where MDX's JavaScript ends: expressions, JSX tags, imports and exports."""

import re

_STRINGS = r""" "(?:[^"\\\n]|\\.)*+" | (?<!\w)'(?:[^'\\\n]|\\.)*+' | `(?:[^`\\]|\\.)*+` """
_COMMENTS = r"/\*.*?(?:\*/|\Z) | (?<![:\w])//[^\n]*+"
_SCRIPT = re.compile(rf"{_STRINGS} | {_COMMENTS} | [{{}}] | \n[ \t]*+(?=\n)", re.DOTALL | re.X)
_TAG_START = re.compile(r"</?(?:[^\W\d]|>)")
_IN_TAG = re.compile(r""""[^"]*+"|'[^']*+'|[<>{]""")


class UnclosedError(ValueError):
    """An expression has no closing brace."""


def jsx_end(text: str, start: int) -> int | None:
    """Return the end of the tag or expression that starts at an offset, if one does."""
    if text.startswith("{", start):
        return _expression_end(text, start)
    if not _TAG_START.match(text, start):
        return None
    place = start + 1
    while (found := _IN_TAG.search(text, place)) and found[0] != "<":
        if found[0] == ">":
            return found.end()
        place = _expression_end(text, found.start()) if found[0] == "{" else found.end()
    return None


def statement_end(text: str, start: int) -> int:
    """Return the end of an import or export: the first blank line outside its braces."""
    place = start
    while found := _SCRIPT.search(text, place):
        if found[0].isspace():
            return found.start()
        place = _expression_end(text, found.start()) if found[0] == "{" else found.end()
    return len(text)


def _expression_end(text: str, start: int) -> int:
    depth = 0
    for found in _SCRIPT.finditer(text, start):
        depth += (found[0] == "{") - (found[0] == "}")
        if not depth:
            return found.end()
    raise UnclosedError
