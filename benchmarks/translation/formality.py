"""How many outputs address the reader in the wrong form, or in both, and what typography adds.

The sentences and the informal memory of 20 entries are model-written. Each sentence is translated
as the memory has it, and with --formality formal. A form is counted by patterns that are simpler
than the product's and share nothing with them. With --typography, the catalogs are scored instead.
"""

import re
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from sacrebleu import sentence_chrf

from benchmarks.data import corpora
from omoide import Memory, Translation, Translator
from omoide.tasks.translate.memory_style import MemoryStyle
from omoide.text.checks.faults import Checked
from omoide.text.style.style import Style
from omoide.text.traced import Traced

_FORMS = {
    "de": {
        "formal": r"[\w,] (?:Sie|Ihnen)\b|\bIhre?[mnrs]?\b|^Sie (?!werden \w+ (?:dein|Ihr))",
        "informal": r"(?i:\b(?:du|dich|dir|deine?[mnrs]?)\b)|^(?:Gib|Nimm|Lies|Hilf|Sei)\b"
        r"|(?:^|, |und |Bitte )(?!Die|Sie|die|sie|eine|Eine|Diese|Ihre|deine|Deine|Danke|Bitte)"
        r"(?:(?<=^)[A-ZÄÖÜ]|[a-zäöü])\w+e (?:den|die|das|eine?n?|es|ihn|uns|auf|sicher)\b",
    },
    "fr": {
        "formal": r"(?i)\b(?:vous|votre|vos|(?!chez|assez)\w+ez)\b",
        "informal": r"(?i)\b(?:tu|te|toi|ton|ta|tes|t(?=['’]))\b"
        r"|(?:^|, |et |puis )(?!une|que|cette|votre)\w+(?:[^r]e|is) (?:l[ea’']s?|une?|sur)\b",
    },
}


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--to", nargs="+", default=["de", "fr"])
    parser.add_argument("--typography", type=int, metavar="N", help="pairs of each catalog's dev")
    parser.add_argument("--show", action="store_true", help="print each output")
    arguments = parser.parse_args()
    for language in arguments.to:
        if arguments.typography:
            typography(arguments.data, language, arguments.typography)
        else:
            address(language, arguments.split, arguments.show)


def address(language: str, split: str, show: bool) -> None:
    sources = _lines(f"formality.{split}.txt")
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory.open(folder, create=True)
        for source, german, french in (row.split("\t") for row in _lines("formality.memory.tsv")):
            memory.add(source, german if language == "de" else french, languages=("en", language))
        plain = _unstyled(Translator(memory), sources)
        for form, formality in (("informal", None), ("formal", "formal")):
            styled = Translator(memory, formality=formality).translate_many(sources)
            for name, results in (("without", plain), ("with", styled)):
                counts = Counter(_verdict(language, form, each) for each in results)
                print(f"{language}, {form}, {name} the style:", dict(sorted(counts.items())))
            for each in styled if show else ():
                print("   ", _verdict(language, form, each), each.text, *each.warnings, sep=" | ")


def typography(data: Path, language: str, count: int) -> None:
    for name in corpora.CATALOGS:
        corpus = f"catalogs/{name}-en-{language}"
        pairs = corpora.pairs(data, corpus, "dev")[:count]
        translator = Translator(corpora.memory(data, corpus), fast=True)
        results = _unstyled(translator, [pair.source for pair in pairs])
        style = MemoryStyle(translator.memories, translator.options)(None)
        marks_only = Style(style.languages, typography=style.typography)
        before = [each.text for each in results]
        after = [
            marks_only.apply(t.source, Checked(Traced.of(t.text))).output.text for t in results
        ]
        scores = (
            mean(sentence_chrf(t, [p.target]).score for t, p in zip(texts, pairs, strict=True))
            for texts in (before, after)
        )
        changed = sum(map(str.__ne__, before, after))
        print(corpus, "chrF {:.2f} → {:.2f},".format(*scores), f"{changed} of {len(pairs)} changed")


def _unstyled(translator: Translator, sources: list[str]) -> list[Translation]:
    with patch.object(Style, "apply", lambda self, source, result, scores=None: result):
        return translator.translate_many(sources)


def _verdict(language: str, wanted: str, result: Translation) -> str:
    found = {form for form, pattern in _FORMS[language].items() if re.search(pattern, result.text)}
    verdict = "mixed" if len(found) > 1 else "wrong" if found - {wanted} else "right"
    is_warned = any("the address should be" in each for each in result.warnings)
    return verdict + " and warned" * is_warned


def _lines(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    main()
