"""Laravel's placeholders: `:name`, and `:Name` and `:NAME`, which change the value's case."""

from omoide.text.syntax.base import Argument, Placeholder, Syntax


def _read_argument(found: Placeholder) -> Argument | None:
    return Argument(found.text.lower(), may_be_prose=True) if found.text[0] == ":" else None


SYNTAX = Syntax(
    starts=":",
    patterns={
        # It begins a word or follows an unspaced script, unlike `host[:port]` and `[:alpha:]`.
        "argument": r"""
            (?<![^\s(\["'“‘«„’>|$\#/\-\u2e80-\ud7ff\uff00-\uffef]) (?<!\S\[) (?<!</\w>)
            (?<![\w.]["')’]) :[A-Za-z][A-Za-z0-9_]++ (?!:\])
            | (?<=\b[cdjlmnstDL]['’]) :[A-Za-z][A-Za-z0-9_]++  # after an elision
        """
    },
    read_argument=_read_argument,
)
