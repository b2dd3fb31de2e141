"""The `evaluate` and `tune` commands."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from omoide.cli import options
from omoide.cli.display import counted, print_table, progress, to_json
from omoide.cli.translate import method_options
from omoide.core.errors import InputError
from omoide.methods.catalogue import DEFAULT_METHOD

if TYPE_CHECKING:
    from omoide.tasks.evaluate import Evaluation


def evaluate(
    test: Annotated[Path, typer.Argument(help="Sources with references: TMX, PO or JSON Lines.")],
    memory: options.Memories = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            help=f"Repeat it to compare several. Default: plain, fuzzy, {DEFAULT_METHOD}."
        ),
    ] = None,
    source_language: options.From = None,
    target_language: options.To = None,
    as_json: options.Json = False,
    model: options.ModelName = None,
    beam: options.Beam = 1,
    engine: options.EngineName = None,
    device: options.Device = None,
    raw: options.Raw = False,
    k: options.K = None,
    tau: options.Tau = None,
    weight: options.Lambda = None,
) -> None:
    """Score the plain model and the methods on a test file."""
    from omoide.tasks.evaluate import PLAIN, Evaluator, read_references
    from omoide.tasks.translate import Translator

    if not memory:
        raise InputError("There is no memory to evaluate; pass --memory.")
    names = [
        name for names in method or [f"{PLAIN},fuzzy,{DEFAULT_METHOD}"] for name in names.split(",")
    ]
    remembering = Translator(
        memory, languages=(source_language, target_language), progress=progress
    )
    pairs = read_references(test, remembering.languages)
    make = partial(
        Translator,
        languages=remembering.languages,
        model=model,
        beam=beam,
        engine=engine,
        device=device,
        raw=raw,
        progress=progress,
    )
    # All are made first, so that a wrong name is refused before the others have run.
    systems = {
        name: make() if name == PLAIN else make(remembering.memories, method=chosen)
        for name, chosen in method_options(names, k, tau, weight).items()
    }
    evaluator = Evaluator(pairs, remembering, progress)
    results = []
    for name in list(systems):
        results.append(evaluator.evaluate(name, systems.pop(name)))
        if as_json:
            print(to_json(asdict(results[-1])), flush=True)
    if not as_json:
        _print_results(results)


def _print_results(results: "list[Evaluation]") -> None:
    first = results[0]
    print(f"{counted(first.sentences, 'sentence')}, {first.in_memory:.1%} of them in the memory.\n")
    rows = [
        ["BLEU / chrF", "sentences", *(result.system for result in results)],
        ["all", f"{first.sentences:,}", *(f"{r.bleu:5.1f} / {r.chrf:5.1f}" for r in results)],
    ]
    for bands in reversed(list(zip(*(result.bands for result in results), strict=True))):
        scores = (f"{band.bleu:5.1f} / {band.chrf:5.1f}" for band in bands)
        rows.append([f"match {bands[0].band}%", f"{bands[0].sentences:,}", *scores])
    print_table([*rows, ["with a warning", "", *(f"{r.warned:,}" for r in results)]], numbers=True)
    print(f"\nBLEU {first.signature}\nchrF {first.chrf_signature}")


def tune(
    development: Annotated[
        Path, typer.Argument(metavar="DEV", help="Pairs that the memory lacks.")
    ],
    memory: options.Memories = None,
    source_language: options.From = None,
    target_language: options.To = None,
    as_json: options.Json = False,
    model: options.ModelName = None,
    engine: options.EngineName = None,
    device: options.Device = None,
) -> None:
    """Choose knn-mt's k, τ and λ, and keep them with the memory."""
    from omoide.tasks import tune as tuning
    from omoide.tasks.evaluate import read_references
    from omoide.tasks.translate import Translator

    if not memory:
        raise InputError("There is no memory to tune for; pass --memory.")
    languages = source_language, target_language
    make = partial(
        Translator,
        memory,
        languages=languages,
        model=model,
        engine=engine,
        device=device,
        progress=progress,
    )
    pairs = read_references(development, make().languages)
    scored = tuning.tune(pairs, lambda chosen: make(method=chosen), progress)
    for place, (each, bleu) in enumerate(scored):
        if as_json:
            print(
                to_json(
                    {
                        "k": each.k,
                        "tau": each.tau,
                        "lambda": each.weight,
                        "bleu": bleu,
                        "kept": place == 0,
                    }
                )
            )
        else:
            kept = "  (kept)" if place == 0 else ""
            print(f"-k {each.k} --tau {each.tau:g} --lambda {each.weight}: BLEU {bleu:.1f}{kept}")
