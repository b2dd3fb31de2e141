"""Scoring systems on a test set, overall and by how close the memory comes to each sentence."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from omoide.core.entries import Languages, Pair, Sides
from omoide.core.errors import InputError
from omoide.core.progress import Progress, silent
from omoide.formats.pairs import declared_languages, read_pairs
from omoide.tasks.translate import Translator, chunked
from omoide.text.languages import base

PLAIN = "plain"  # the model without a memory
BAND_FLOORS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
BAND_NAMES = ("0-49", "50-59", "60-69", "70-79", "80-89", "90-99", "100")
# sacrebleu's Japanese and Korean tokenizers need MeCab, so those count characters.
_TOKENIZERS = {"zh": "zh", **dict.fromkeys(("ja", "ko", "th", "km", "lo", "my"), "char")}


@dataclass(frozen=True)
class BandScore:
    band: str  # of the best fuzzy score, in percent
    sentences: int
    bleu: float
    chrf: float


@dataclass(frozen=True)
class Evaluation:
    system: str
    sentences: int
    in_memory: float  # the share of test sources that the memory holds
    bleu: float
    chrf: float
    warned: int  # sentences with a warning
    bands: list[BandScore]
    signature: str
    chrf_signature: str


def read_references(path: Path, languages: Sides) -> list[Pair]:
    its_own = declared_languages(path, *languages)
    source, target = languages[0] or its_own[0] or "en", languages[1] or its_own[1]
    units = read_pairs(path, Languages(source, target) if target else None)
    pairs = [unit for unit in units if isinstance(unit, Pair)]
    if not pairs:
        raise InputError(f"{path} holds no translated pair; give a file with sources and targets.")
    return pairs


class Evaluator:
    """`remembering` is any translator with the memories, which decide each sentence's band."""

    def __init__(self, pairs: Sequence[Pair], remembering: Translator, progress: Progress = silent):
        self._pairs = pairs
        self._progress = progress
        matches = [remembering.match(pair.source) for pair in pairs]
        self._bands = [bisect.bisect(BAND_FLOORS, m.score if m else 0) - 1 for m in matches]
        tokenizer = _TOKENIZERS.get(base(remembering.languages[1] or ""), "13a")
        self._bleu, self._chrf = BLEU(tokenize=tokenizer, force=True), CHRF()

    def evaluate(self, system: str, translator: Translator) -> Evaluation:
        outputs, warned = [], 0
        with self._progress(f"Translating with {system}", len(self._pairs)) as advance:
            for chunk in chunked(self._pairs):
                texts, contexts = [p.source for p in chunk], [p.context for p in chunk]
                results = translator.translate_many(texts, contexts)
                outputs += [result.text for result in results]
                warned += sum(bool(result.warnings) for result in results)
                advance(len(chunk))

        def scores(places: Sequence[int]) -> tuple[float, float]:
            texts = [outputs[p] for p in places], [[self._pairs[p].target for p in places]]
            bleu, chrf = (metric.corpus_score(*texts).score for metric in (self._bleu, self._chrf))
            return round(bleu, 2), round(chrf, 2)

        members = [
            [p for p, its in enumerate(self._bands) if its == band]
            for band in range(len(BAND_NAMES))
        ]
        return Evaluation(
            system,
            len(outputs),
            len(members[-1]) / len(outputs),
            *scores(range(len(outputs))),
            warned,
            [
                BandScore(name, len(places), *scores(places))
                for name, places in zip(BAND_NAMES, members, strict=True)
                if places
            ],
            str(self._bleu.get_signature()),
            str(self._chrf.get_signature()),
        )
