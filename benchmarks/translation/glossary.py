"""The term hit rate and BLEU with and without a glossary, and with and without a memory.

The glossary is mined from the corpus's `train` split alone: each English noun with the German one
that nearly always accompanies it, and seldom occurs without it.
"""

import csv
import re
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import sacrebleu

from benchmarks.data import corpora
from omoide import Translator
from omoide.core.entries import Pair

FEWEST = 8  # pairs that have both words
LEAST_DICE = 0.7


def mine(pairs: list[Pair]) -> dict[str, str]:
    sources, targets, both = Counter(), Counter(), Counter()
    for pair in pairs:
        words = set(re.findall(r"\b[a-z]{4,}\b", pair.source))
        nouns = set(re.findall(r"(?<=[a-zäöüß] )[A-ZÄÖÜ][a-zäöüß]{3,}\b", pair.target))
        sources.update(words)
        targets.update(set(re.findall(r"\w+", pair.target)))
        both.update(product(words, nouns))
    text = "\n".join(pair.source for pair in pairs)
    english_nouns = set(re.findall(r"\b(?:an?|the) ([a-z]+)\b(?! [a-z]{4})", text))
    dice = {
        (word, noun): 2 * count / (sources[word] + targets[noun])
        for (word, noun), count in both.items()
        if count >= FEWEST and word in english_nouns and word != noun.lower()
    }
    terms: dict[str, str] = {}
    for word, noun in sorted(dice, key=lambda pair: (-dice[pair], pair)):
        if dice[word, noun] >= LEAST_DICE and word not in terms and noun not in terms.values():
            terms[word] = noun
    return {
        word: noun
        for word, noun in terms.items()
        if word.removesuffix("s") not in terms.keys() - {word}
    }


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--corpus", default="postgres-en-de")
    parser.add_argument("--split", default="test")
    parser.add_argument("--show", action="store_true", help="print what the glossary changed")
    arguments = parser.parse_args()
    terms = mine(corpora.pairs(arguments.data, arguments.corpus, "train"))
    pairs = corpora.pairs(arguments.data, arguments.corpus, arguments.split)
    sources, references = [p.source for p in pairs], [p.target for p in pairs]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "terms.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([corpora.LANGUAGES, *terms.items()])
        for memory in (None, corpora.memory(arguments.data, arguments.corpus)):
            without = Translator(memory, languages=corpora.LANGUAGES)
            bound = Translator(memory, languages=corpora.LANGUAGES, glossary=path)
            wanted = sum(len(bound.glossary.terms_in(source)) for source in sources)
            systems = {
                "references": references,
                "no glossary": [each.text for each in without.translate_many(sources)],
                "glossary": [each.text for each in bound.translate_many(sources)],
            }
            print(f"{'memory' if memory else 'no memory'}: {len(terms)} terms, {wanted} uses")
            for name, outputs in systems.items():
                missed = sum(map(len, map(bound.glossary.misses, sources, outputs)))
                bleu = sacrebleu.corpus_bleu(outputs, [references]).score
                print(f"  {name:12} hit rate {1 - missed / wanted:6.1%}  BLEU {bleu:5.1f}")
            for source, _, old, new in zip(sources, *systems.values(), strict=True):
                if arguments.show and old != new:
                    print(source, old, new, sep=" | ")


if __name__ == "__main__":
    main()
