"""HTML and XML: tags, entities, comments, and elements whose content is not translated."""

from omoide.text.syntax.base import Placeholder, Syntax

LINE_BREAKS = r"(?:</?(?:br|p|li|div|h[1-6]|t[dhr])\b[^<>]*>\s*)+"

_HTML_VOIDS = "area base br col embed hr img input link meta source track wbr"
_HTML_PAIRS = "a b big div em font g h1 h2 h3 h4 i li ol p pc s small span strong sub sup tt u ul"
_HTML_BLOCKS = """address article aside blockquote body caption dd details div dl dt fieldset figure
    footer form h1 h2 h3 h4 h5 h6 head header html li main nav ol option p pre script section select
    style table tbody td tfoot th thead title tr ul"""
_BLOCKS = frozenset(_HTML_BLOCKS.split())
_BARE_VOIDS = "br", "hr", "wbr"  # With no attribute, <input> or <source> is a metavariable.
_VOIDS, _PAIRS = frozenset(_HTML_VOIDS.split()), frozenset(_HTML_PAIRS.split())
_ATTRIBUTE = r"[*\#\[(]{0,2}+[\w:.@-]++[\])]{0,2}+"  # also Angular's *ngIf, [href] and (click)
_VALUE = r"""(?:"[^"]{0,9999}+"|'[^']{0,9999}+'|[^\s<>]+?(?=\s|/?>))"""
_ATTRIBUTES = rf"""(?:\s++{_ATTRIBUTE}\s*+=\s*+{_VALUE}
    (?:\s++[\w-]++(?=\s*+(?:/?>|\s\w)))*+)*+\s*+"""


def is_block(tag: Placeholder) -> bool:
    return tag.name in _BLOCKS


def _inside(opening: str) -> str:
    """A pattern for content that stops at the next opening, so that no text is searched twice."""
    return rf"(?:(?!{opening}).){{0,9999}}?"


def _refine(found: list[Placeholder]) -> list[Placeholder]:
    """`<br>` opens nothing, and neither does a `<filename>` that nothing closes."""
    closed = {each.name for each in found if each.role == "close"}
    for place, each in enumerate(found):
        if each.role == "open" and each.name not in closed and each.name not in _PAIRS:
            if each.text.lower() == f"<{each.name}>" and each.name not in _BARE_VOIDS:
                found[place] = each._replace(role="literal")
            elif each.name in _VOIDS:
                found[place] = each._replace(role="void")
    return found


_KEPT = _inside(r"<(?P=kept)\b")

SYNTAX = Syntax(
    starts="<&",
    patterns={
        "literal": rf"""
              <(?P<code>code|kbd|samp)\b{_ATTRIBUTES}>{_inside("<(?P=code)")}</(?P=code)>
            | <(?P<kept>[\w:-]++)(?=[^<>]{{0,999}}(?:translate=["']?no\b|\bnotranslate\b))
              {_ATTRIBUTES}>{_KEPT}(?:<(?P=kept)\b{_KEPT}</(?P=kept)>{_KEPT}){{0,9}}?</(?P=kept)>
            | <!--{_inside("<!--")}-->
            | &(?:[A-Za-z][A-Za-z0-9]{{1,30}}+|\#\d{{1,7}}|\#[xX][0-9A-Fa-f]{{1,6}});
        """,
        "open": rf"<[A-Za-z0-9][\w:.-]*+{_ATTRIBUTES}>",
        "close": r"</[\w:.-]++\s*+>",
        "void": rf"<[A-Za-z0-9][\w:.-]*+{_ATTRIBUTES}/>",
    },
    refine=_refine,
)
