"""Whether a translation's placeholders and tags would serve the program as its source's do."""

import re
import string
from collections import Counter
from collections.abc import Sequence

from omoide.text.syntax.definitions.icu import DEEPEST, Choice, has_unreadable_choice, read_choice
from omoide.text.syntax.placeholders import Placeholder, find_placeholders, replaced

_POSITION = re.compile(r"%(\d{1,9})\$")
_TYPE = re.compile(r"%(?:\d+\$)?(\([^)]*\))?[^A-Za-z@*]*q?(.*)")
_ALIKE = str.maketrans("ioxXeg", "duuuff", "0123456789.+#$")
_ID = re.compile(r"""\sid\s*=\s*["']?([^\s"'>]*)""")

_C_CONVERSION = r"<PRI\w+>|[hlLqjzt]*[diouxXeEfFgGaAcspnmCS@]"
_C = rf"%(?:%|(?:\d+\$)?[-+ #0'I]*+[\d*$]*+(?:\.[\d*$]*)?(?:{_C_CONVERSION}))"
_GCC = r"%(?:[%<>'{}]|(?:\d+\$)?[q+#]*(?:\.[\d*$]+)?[lw]*[A-Za-z@])"
_PERCENT_SYNTAXES = {
    "c-format": _C,
    "objc-format": _C,
    "python-format": r"%(?:\([^)]*\))?[-+ #0]*+[\d*]*+(?:\.[\d*]*)?[hlL]?[%diouxXeEfFgGcrsa]",
    "gcc-internal-format": _GCC,
    "gfc-internal-format": _GCC,
}


def mismatches(source: str, target: str, syntax: str | None = None) -> list[str]:
    """What is wrong with a target. `syntax` is a PO format flag, under which no % is prose."""
    if source == target:
        return []
    if has_unreadable_choice(source) or has_unreadable_choice(target):
        return [f"A plural or select is not valid ICU, or is nested over {DEEPEST} deep."]
    problems = _compare(source, target)
    if not problems and syntax in _PERCENT_SYNTAXES:
        directive = re.compile(f"{_PERCENT_SYNTAXES[syntax]}|%")
        wanted, written = (
            Counter(_type(d) for d in directive.findall(t) if d[1:] not in list("%<>'{}"))
            for t in (source, target)
        )
        if wanted.keys() != written.keys():
            problems.append(f"The translation's % signs are not valid as {syntax}.")
    if not problems and syntax == "python-brace-format" and _fields(source) != _fields(target):
        problems.append(f"The translation's braces are not valid as {syntax}.")
    return problems


def is_balanced(text: str) -> bool:
    """Whether each tag of a text has its partner in it."""
    return not _unpaired([p for p in find_placeholders(text) if p.role in ("open", "close")])


def _fields(text: str) -> set[str] | None:
    try:
        return {name for _, name, _, _ in string.Formatter().parse(text) if name is not None}
    except ValueError:
        return None


def _compare(source: str, target: str, counts: frozenset[str] = frozenset()) -> list[str]:
    wanted, written = find_placeholders(source), find_placeholders(target)
    if choices := [*_choices(wanted).values(), *_choices(written).values()]:
        for choice in _choices(written).values():
            if not re.search(rf"\{{\s*{choice.argument}\b", source):
                return [f"The translation chooses by {choice.argument}, which its source lacks."]
        counts |= {f"{{{choice.argument}}}" for choice in choices}  # the same as #
        selectors = [b.selector for c in _choices(written).values() for b in c.branches]
        variants = {
            (_chosen(source, wanted, each), _chosen(target, written, each)): None
            for each in dict.fromkeys([*selectors, "other"])
        }
        return list(dict.fromkeys(p for each in variants for p in _compare(*each, counts)))
    given, taken = (
        [a for each in found for a in each.arguments() if a.text not in counts]
        for found in (wanted, written)
    )
    return _argument_problems(given, taken) + _tag_problems(wanted, written)


def _choices(found: Sequence[Placeholder]) -> dict[Placeholder, Choice]:
    return {p: choice for p in found if p.role == "choice" and (choice := read_choice(p.text))}


def _chosen(text: str, found: Sequence[Placeholder], selector: str) -> str:
    choices = _choices(found)
    return replaced(text, [*choices], [c.branch(selector).body for c in choices.values()])


def _type(directive: str) -> str:
    """What a directive asks of its argument: `%-8x` and `%u` are alike."""
    parts = _TYPE.fullmatch(directive)
    return directive if parts is None else (parts[1] or "") + parts[2].translate(_ALIKE)


def _slots(arguments: Sequence[Placeholder]) -> dict[tuple[object, str], str]:
    """Each argument's text, by its position or name and its type."""
    slots: dict[tuple[object, str], str] = {}
    counts: Counter[str] = Counter()
    for each in arguments:
        text, family = each.text, each.text[0]
        if each.role == "ordered":
            counts[family] += 1 + (family == "%") * text.count("*")  # A * takes an argument.
            slots[(family, counts[family]), _type(text) if family == "%" else ""] = text
        elif position := _POSITION.match(text):
            slots[("%", int(position[1])), _type(text)] = text
        elif position := re.fullmatch(r"\{(\d{1,9})([!:,].*)?\}", text):
            slots[("{", int(position[1]) + 1), ""] = text
        else:
            slots[_type(text) if text.startswith("%(") else text.replace(" ", ""), ""] = text
    return slots


def _argument_problems(given: Sequence[Placeholder], taken: Sequence[Placeholder]) -> list[str]:
    def mixes(arguments: Sequence[Placeholder]) -> bool:
        unnumbered = {each.text[0] for each in arguments if each.role == "ordered"}
        numbered = {e.text[0] for e in arguments if re.match(r"%\d+\$|\{\d", e.text)}
        return bool(unnumbered & numbered)

    wanted, written = _slots(given), _slots(taken)
    if mixes(taken) and not mixes(given):
        return ["The translation mixes numbered and unnumbered placeholders."]
    if wanted.keys() == written.keys():
        return []
    return _differences("placeholder", Counter(wanted.values()), Counter(written.values())) or [
        "The translation's unnumbered placeholders are out of order."
    ]


def _tag_problems(wanted: Sequence[Placeholder], written: Sequence[Placeholder]) -> list[str]:
    """Attributes may be translated, so a tag counts by its name and id."""
    given, taken = (
        [each for each in found if each.role in ("open", "close", "void")]
        for found in (wanted, written)
    )
    if not (given or taken):
        return []
    texts = {_tag_key(tag): tag.text for tag in (*taken, *given)}
    counted = (Counter(texts[_tag_key(tag)] for tag in tags) for tags in (given, taken))
    if differences := _differences("tag", *counted):
        return differences
    nested_alike = _unpaired(given) == _unpaired(taken)
    return [] if nested_alike else ["The translation's tags are not nested as its source's are."]


def _tag_key(tag: Placeholder) -> tuple[str, ...]:
    return tag.role, tag.name, *_ID.findall(tag.text)


def _unpaired(tags: Sequence[Placeholder]) -> list[tuple[str, str]]:
    left: list[tuple[str, str]] = []
    for tag in tags:
        if tag.role == "close" and left[-1:] == [("open", tag.name)]:
            left.pop()
        elif tag.role != "void":
            left.append((tag.role, tag.name))
    return left


def _differences(noun: str, wanted: Counter[str], written: Counter[str]) -> list[str]:
    return [
        *(f"The {noun} {text} is missing from the translation." for text in wanted - written),
        *(f"The translation has a {text} that its source does not." for text in written - wanted),
    ]
