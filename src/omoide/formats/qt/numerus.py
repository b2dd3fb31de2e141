"""The number and order of Qt's plural forms, which are its own and not CLDR's or gettext's."""

from omoide.text.languages import base

# A count that selects each form, in Qt's order.
_LANGUAGES: dict[tuple[int, ...], str] = {
    (3,): "bi bo dz fa fj gn hu id ja jv ko ms my na om su th tr tt vi yo za zh",
    (1, 3, 0): "lv",
    (1, 2, 5): "dv ga gv ik iu mi mk sa se sm",
    (1, 2, 3, 20): "gd",
    (1, 3, 5): "be bs cs hr pl ru sk sr uk",
    (1, 3, 10): "lt",
    (1, 3, 20): "ro",
    (1, 2, 3, 5): "sl",
    (1, 3, 11, 20): "mt",
    (0, 1, 3, 6, 7): "cy",
    (0, 1, 2, 3, 11, 100): "ar",
}
_COUNTS = {code: counts for counts, codes in _LANGUAGES.items() for code in codes.split()}


def sample_counts(language: str) -> tuple[int, ...]:
    """Return a count for each numerus form. Most languages have a singular and a plural."""
    return _COUNTS.get(base(language), (1, 3))
