"""Choosing `knn-mt`'s options on development pairs, and keeping them with the memory."""

from collections.abc import Callable, Sequence

from omoide.core.entries import Pair
from omoide.core.errors import InputError
from omoide.core.progress import Progress, silent
from omoide.methods.translation.knn_mt import KnnMT, promising_options
from omoide.tasks.evaluate.translation import Evaluator
from omoide.tasks.translate.translator import Translator
from omoide.text.checks.masking import mask_pair

FINALISTS = 3


def tune(
    pairs: Sequence[Pair],
    translator_for: Callable[[KnnMT], Translator],
    progress: Progress = silent,
) -> list[tuple[KnnMT, float]]:
    """Translate the pairs with a few promising options. Returns each with its BLEU, best first."""
    translator = translator_for(KnnMT())
    # Pairs that the memory holds would teach blind trust in the first neighbour.
    unseen = [p for p in pairs if not any(m.lookup(p.source) for m in translator.memories)]
    if not unseen:
        raise InputError("The memory holds every development source; tune on pairs that it lacks.")
    translator.index()
    model = translator.resources.model
    store = KnnMT().mixer(translator.resources).store()
    if store is None:
        raise InputError("The memory has no entry to search; add pairs before tuning.")
    texts = [mask_pair(pair.source, pair.target, model.tokenizer.writes) for pair in unseen]
    finalists = promising_options(model, store, texts, FINALISTS)
    del store  # Each finalist loads its own.

    evaluator = Evaluator(unseen, translator, progress)
    scored = [
        (options, evaluator.evaluate(f"λ = {options.weight}", translator_for(options)).bleu)
        for options in finalists
    ]
    scored.sort(key=lambda each: -each[1])
    scored[0][0].remember(translator.resources)
    return scored
