"""Formulas on one line, from Word's markup or MathML. Their bare text would read ½ as 12."""

import re

from omoide.formats.xml.stream import Element, local_name

_LAYOUTS = {
    **dict.fromkeys(("f", "mfrac"), ("", "/")),
    **dict.fromkeys(("sSup", "limUpp", "msup", "mover"), ("", "^")),
    **dict.fromkeys(("sSub", "limLow", "msub", "munder"), ("", "_")),
    **dict.fromkeys(("sSubSup", "msubsup", "munderover"), ("", "_", "^")),
    "sPre": ("_", "^", " "),
}
_SEPARATORS = {"m": "; ", "eqArr": "; ", "mtable": "; ", "mr": ", ", "mtr": ", ", "func": " "}
_TOKENS = {"t", "mi", "mn", "mo", "ms", "mtext"}
_UNREAD = {"del", "moveFrom", "annotation", "annotation-xml", "mphantom"}
_ATOM = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d]+|.|\([^()]*\)|")
_INVISIBLE_OPERATORS = {0x2061: " ", 0x2062: "", 0x2063: ",", 0x2064: "+"}


def formula_text(element: Element) -> str:
    name = local_name(element)
    if name in _TOKENS:
        return (element.text or "").translate(_INVISIBLE_OPERATORS)
    children = (c for c in element if not local_name(c).endswith("Pr"))
    parts = [formula_text(child) for child in children if local_name(child) not in _UNREAD]
    match name, parts:
        case _ if len(signs := _LAYOUTS.get(name, ())) == len(parts):
            text = _laid_out(signs, parts)
            # Unfenced, 2½ would read as 21/2.
            return f"({text})" if "/" in signs else text
        case "msqrt", _:
            return "√" + _grouped("".join(parts))
        case ("rad", [degree, base]) | ("mroot", [base, degree]):
            return f"{_grouped(base)}^(1/{_grouped(degree)})" if degree else f"√{_grouped(base)}"
        case "nary", [*limits, body] if len(limits) == 2:
            return f"{_sign(element, 'chr', '∫')}{_laid_out(('_', '^'), limits)} {body}"
        case "d", _:
            inner = _sign(element, "sepChr", "|").join(parts)
            return _sign(element, "begChr", "(") + inner + _sign(element, "endChr", ")")
        case "mfenced", _:
            return element.get("open", "(") + ",".join(parts) + element.get("close", ")")
    return _SEPARATORS.get(name, "").join(parts)


def _laid_out(signs: tuple[str, ...], parts: list[str]) -> str:
    return "".join(sign + _grouped(part) for sign, part in zip(signs, parts, strict=True) if part)


def _grouped(text: str) -> str:
    return text if _ATOM.fullmatch(text) else f"({text})"


def _sign(element: Element, name: str, default: str) -> str:
    found = element.find(f"{{*}}{local_name(element)}Pr/{{*}}{name}")
    return default if found is None else str(next(iter(found.attrib.values()), default))[:1]
