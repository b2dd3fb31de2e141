"""Writing a text as a YAML scalar that parsers of both YAML 1.1 and 1.2 read as that string."""

import json
import re

_UNPRINTABLE = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Numbers, dates, Ruby's symbols and YAML's indicators all start with something other than a letter.
_PLAIN = re.compile(r"[^\W\d_](?:(?!: | #).)*+(?<![:\s])")
_KEYWORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


def inline_scalar(text: str, style: str = "") -> str:
    """Write a text on one line: plain or in single quotes if `style` asks and the text allows."""
    if "\n" not in text and not _UNPRINTABLE.search(text):
        if style == "'":
            return "'" + text.replace("'", "''") + "'"
        if not style and _PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS:
            return text
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04X}", quoted)


def block_scalar(text: str, style: str) -> tuple[str, list[str]] | None:
    """Return the header and the lines of a "|" or ">" scalar, or None if it cannot hold a text."""
    body = text.removesuffix("\n")
    if not body or body[0].isspace() or body.endswith("\n") or _UNPRINTABLE.search(body):
        return None
    if style == ">" and "\n " in body:  # An indented line is not folded.
        style = "|"
    if style == ">":
        body = re.sub(r"\n+", "\\g<0>\n", body)
    return style + ("" if text.endswith("\n") else "-"), body.split("\n")
