"""Recognising a text that is a date pattern of letters, such as `MMMM d, yyyy` or `F j, Y`."""

import re

LONGEST = 80

# Unicode's LDML, which Java, .NET, Qt and Day.js follow closely. Quoted words are literal.
_LDML_FIELD = (
    r"yyyy|yy|YYYY|YY|y|M{1,5}|L{3,4}|[dD]{1,4}|Do|E{1,5}|HH?|hh?|mm?|ss?|S{1,3}|tt|AP|[aAzZ]"
)
_LDML = re.compile(rf"(?:(?:{_LDML_FIELD})(?:[-\s,./:]++|(?='|\Z))|'[^']*+'[\s,]*+)++")
_LDML_SIGN = re.compile(r"yy|YY|MMM|EEE|[Hh]:mm|mm:ss|MM?[-/.]dd?|dd?[-/.]MM?")
# PHP's and Django's have one letter for each field.
_PHP = re.compile(r"(?:(?:jS|[dDjlNFmMnYygGhHisaAP])(?:[-\s,./:]++|\Z)){2,}+")
_PHP_SIGN = re.compile(r"[FMN] (?:[jdY])|[jd]\.? [FMN]|[gGhH]:i|Y[-/.]m|[mdj][-/.]Y")


def is_date_pattern(text: str) -> bool:
    if len(text) > LONGEST:
        return False
    unquoted = re.sub(r"'[^']*'", " ", text)
    is_ldml = _LDML.fullmatch(text) and _LDML_SIGN.search(unquoted)
    return bool(is_ldml or (_PHP.fullmatch(text) and _PHP_SIGN.search(text)))
