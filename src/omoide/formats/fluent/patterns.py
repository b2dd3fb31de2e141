"""Fluent's patterns as trees of whole texts, and those trees as Fluent source.

The text around a select expression is moved into each of its variants, so that a sentence is
translated whole. A text shows its other placeables as Fluent writes them: "Hello, { $name }".
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from fluent.syntax import ast
from fluent.syntax.serializer import serialize_expression

MAX_VARIANTS = 1000
INDENT = "    "

_STRING = r'"(?:[^"\\\n]|\\["\\]|\\u[\da-fA-F]{4}|\\U[\da-fA-F]{6})*+"'
_LITERAL = re.compile(rf"\{{ *+{_STRING} *+\}}")
_PLACEABLE = re.compile(rf'\{{(?:[^{{}}"\n]|{_STRING})*+\}}')
_SPECIAL = re.compile(rf"{_PLACEABLE.pattern}|[{{}}]")
_LINE_START = re.compile(r"(?m)^( *+)([.*\[])")  # would start an attribute or a variant

VariantPath = tuple[str, ...]  # the key that is taken at each select


class TooManyVariantsError(ValueError):
    """Selects in a row multiply."""


@dataclass(frozen=True, slots=True)
class Select:
    selector: str
    variants: Mapping[str, "Pattern"]
    default: str


Pattern = str | Select


def read_pattern(node: ast.Pattern) -> Pattern:
    room = MAX_VARIANTS

    def read(before: str, elements: Sequence[ast.SyntaxNode]) -> Pattern:
        nonlocal room
        pieces = [before]
        for place, element in enumerate(elements):
            while isinstance(element, ast.Placeable):
                element = element.expression
            if isinstance(element, ast.TextElement):
                pieces.append(element.value)
            elif isinstance(element, ast.SelectExpression):
                if (room := room - len(element.variants)) < 0:
                    raise TooManyVariantsError
                variants: dict[str, Pattern] = {}
                for each in element.variants:  # Of two with one key, Fluent takes the first.
                    rest = [*each.value.elements, *elements[place + 1 :]]
                    variants.setdefault(_key(each), read("".join(pieces), rest))
                default = next(_key(each) for each in element.variants if each.default)
                return Select(serialize_expression(element.selector), variants, default)
            else:
                assert isinstance(element, ast.Expression)
                pieces.append(f"{{ {serialize_expression(element)} }}")
        return "".join(pieces)

    return read("", node.elements)


def leaves(pattern: Pattern, path: VariantPath = ()) -> Iterator[tuple[VariantPath, str]]:
    if isinstance(pattern, str):
        yield path, pattern
    else:
        for key, variant in pattern.variants.items():
            yield from leaves(variant, (*path, key))


def resolved(pattern: Pattern, path: VariantPath = ()) -> str:
    """Return the text that Fluent shows for some keys, with the default for one that is missing."""
    if isinstance(pattern, str):
        return pattern
    key = path[0] if path and path[0] in pattern.variants else pattern.default
    return resolved(pattern.variants[key], path[1:])


def select_alike(one: Pattern, other: Pattern) -> bool:
    """Tell whether two patterns select by the same values, whichever variants they have."""
    if isinstance(one, str) or isinstance(other, str):
        return isinstance(one, str) and isinstance(other, str)
    shared = one.variants.keys() & other.variants.keys()
    return one.selector == other.selector and all(
        select_alike(one.variants[key], other.variants[key]) for key in shared
    )


def with_text(pattern: Pattern, path: VariantPath, text: str, model: Pattern) -> Pattern:
    """Set a text. A variant that is missing goes before the default, shaped as in `model`."""
    if isinstance(pattern, str) or isinstance(model, str):
        return text
    key, variants = path[0], dict(pattern.variants)
    if key not in variants:
        default = variants.pop(pattern.default)
        fallback = default if select_alike(default, model.variants[key]) else model.variants[key]
        variants |= {key: fallback, pattern.default: default}
    variants[key] = with_text(variants[key], path[1:], text, model.variants[key])
    return replace(pattern, variants=variants)


def placeables(text: str) -> set[str]:
    """Return a text's variables, references and calls."""
    return {each for each in _PLACEABLE.findall(text) if not _LITERAL.fullmatch(each)}


def prose(text: str) -> str:
    return _PLACEABLE.sub("", text)


def escaped(translation: str, source: str) -> str:
    """Quote the braces of a translation, except those of its source's placeables."""
    known = placeables(source)

    def quoted(found: re.Match[str]) -> str:
        if found[0] in known or _LITERAL.fullmatch(found[0]):
            return found[0]
        return re.sub("[{}]", r'{ "\g<0>" }', found[0])

    return _SPECIAL.sub(quoted, re.sub(r"\r\n?", "\n", translation))


def written(pattern: Pattern, indent: str, is_block: bool = False) -> str:
    """Write what follows an equals sign or a variant's key. `indent` is that of further lines."""
    if isinstance(pattern, Select):
        lines = [f"\n{indent}{{ {pattern.selector} ->"]
        for key, variant in pattern.variants.items():
            mark = "*" if key == pattern.default else " "
            lines.append(f"{indent}   {mark}[{key}]{written(variant, indent + 2 * INDENT)}")
        return "\n".join([*lines, f"{indent}}}"])
    text = pattern.strip(" \n") or '{ "" }'
    if "\n" not in text and not is_block:
        return f" {text}"
    lines = _LINE_START.sub(r'\1{ "\2" }', text).split("\n")
    return "".join(f"\n{indent}{line}" if line.strip(" ") else "\n" for line in lines)


def _key(variant: ast.Variant) -> str:
    return variant.key.name if isinstance(variant.key, ast.Identifier) else variant.key.value
