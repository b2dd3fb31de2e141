"""Decoding the Symbol font, in which "5 mg" is displayed as five micrograms."""

from string import ascii_letters

_SIGNS = dict(
    zip(
        ascii_letters + '"$-@^~\xa2\xa3\xa5\xab\xac\xad\xae\xaf\xb2\xb3\xb4\xb6\xb7\xb8\xb9\xba\xbb'
        "\xc6\xce\xd2\xd3\xd4\xd5\xd6\xd7\xdb\xde\xe5\xf2",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ∀∃−≅⊥∼′≤∞↔←↑→↓″≥×∂•÷≠≡≈∅∈®©™∏√⋅⇔⇒∑∫",
        strict=True,
    )
)
_UNCHANGED = " \t\n!#%&()+,./0123456789:;<=>?[]_{|}*°±"
_PRIVATE = range(0xF000, 0xF100)  # where Word also keeps these codes
UNKNOWN = "\ufffd"


def from_symbol_font(text: str) -> str:
    codes = (chr(ord(each) & 0xFF) if ord(each) in _PRIVATE else each for each in text)
    return "".join(c if c in _UNCHANGED or c > "\xff" else _SIGNS.get(c, UNKNOWN) for c in codes)
