"""Changes to an input that mostly keep its syntax, where changing bytes would mostly break it."""

import re

_WORD = re.compile(rb"[\w.-]+")
_TOKEN = re.compile(rb"[\w.-]+|\s+|.", re.DOTALL)
_WHOLES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"<([\w:-]+)[^<>]*>.{0,999}?</\1>|<[^<>]*/>",
        rb'\s[\w:-]+="[^"]*"',
        rb"[^\n]*\n",
        rb'"[^"]*": [^,{}]*,|\{[^{}]*\}',
    )
]
_TAG_PAIR = re.compile(rb"(<([\w:-]+)[^<>]*>).{0,999}?(</\2>)", re.DOTALL)
_AWKWARD = [
    *(b"", b"0", b"-1", b"1e999", b"nan", b"999999999", b"9" * 5000, b"\xff\xff\xff\xff"),
    *(b"\0", b"\r", b"\n", b"\x0b", b"\x1c", b"\\", b'"', b"\\ud800", b"&#xD800;", b"&#11;"),
    *(b"utf-7", b"utf-16", b"idna", b"punycode", b"unicode_escape", b"hex", b"shift_jis"),
    *(b"en", b"de-CH", b"zh-Hant", b"x-a", b"i-klingon", b"en-u-co", b"{1}", b"%1", b"<b>"),
    *(text.encode() for text in ("²", "٣", "İ", "ſ", "\x85", "\xa0", "\u2028", "\ufeff", "😀")),
]


def mutated(data, seeds, random):
    """`data` with one change, which may take its material from the seeds."""

    def span(pattern, text):
        found = pattern.search(text, random.randrange(len(text) + 1)) or pattern.search(text)
        return found.span() if found else (0, 0)

    def some(pattern):
        seed = random.choice(seeds)
        return seed[slice(*span(pattern, seed))]

    pattern = random.choice([_WORD, _WORD, _TOKEN, _TOKEN, *_WHOLES])
    start, end = span(pattern, data)
    old = data[start:end]
    match random.randrange(8):
        case 0:
            new = b""
        case 1:
            new = old * random.choice([2, 2, 3, 1100 if len(old) < 8 else 5])
        case 2:
            new = some(pattern)
        case 3:
            new = old + some(random.choice([pattern, *_WHOLES]))
        case 4:
            new = random.choice(_AWKWARD) + random.choice([b"", old])
        case 5:  # everywhere, so that both tags of an element change
            return data.replace(old, some(_WORD), 20) if old else data
        case 6 if pair := _TAG_PAIR.search(data, start):
            depth = random.choice([1, 1, 1, 90, 245])
            (start, end), new = pair.span(), pair[1] * depth + pair[0] + pair[3] * depth
        case _:
            end, new = start + 1, random.randbytes(1)
    return data[:start] + new + data[end:]
