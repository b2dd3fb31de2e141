"""Pairs from a few templates, so that each has close neighbours."""

from omoide import Memory

_NOUNS = {"door": "Tür", "window": "Fenster", "house": "Haus", "cable": "Kabel", "draft": "Entwurf"}
_FORMS = {
    "Open the {} first": "zuerst {} öffnen",
    "Close the {} today": "{} heute schließen",
    "The {} is loose": "{} ist lose",
    "Save the {} again": "{} wieder speichern",
}
PAIRS = {
    source.format(noun): target.format(word)
    for source, target in _FORMS.items()
    for noun, word in _NOUNS.items()
}
NEW = ["Open the battery first", "The door is full", "Close the house and the window today", "zzz"]


def memory_in(folder):
    memory = Memory.open(folder, create=True)
    for pair in PAIRS.items():
        memory.add(*pair, languages=("en", "de"))
    return memory


def texts(translator, sources=NEW):
    return [result.text for result in translator.translate_many(sources)]
