"""The `complete` and `perplexity` commands."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import omoide
from omoide.cli import options
from omoide.cli.input_options import Encoding, read_as
from omoide.cli.output.display import counted, progress, progress_over, to_json
from omoide.core.errors import InputError
from omoide.tasks.method_options import chosen_method

if TYPE_CHECKING:
    from omoide.formats.inputs import InputText

CausalModel = Annotated[
    str | None,
    options.model_flag(help="A Hugging Face name or a folder. Default: distilbert/distilgpt2."),
]


def complete(
    context: typer.Context,
    text: options.Text = None,
    input_file: options.TextsFile = None,
    memory: options.Passages = None,
    max_length: Annotated[int, typer.Option(metavar="N", help="The most tokens to write.")] = 50,
    temperature: Annotated[
        float | None, typer.Option(metavar="X", help="Sample; 0 is greedy.")
    ] = None,
    top_p: Annotated[
        float | None,
        typer.Option(metavar="X", help="Sample from the likeliest tokens, up to this share."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Chooses the sample. Default: a new one.")
    ] = None,
    explain: options.Explain = False,
    encoding: Encoding = None,
    as_json: options.Json = False,
    model: CausalModel = None,
    method: options.Method = None,
    beam: options.Beam = 1,
    nbest: options.Nbest = None,
    trace: options.TraceFile = None,
    engine: options.EngineName = None,
    device: options.Device = None,
    key: options.Key = None,
    drafts: options.Drafts = True,
    k: options.K = None,
    tau: options.Tau = None,
    weight: options.Lambda = None,
    cache: options.Cache = False,
    settings: options.Set = None,
) -> None:
    """Continue a text."""
    from omoide.cli.inputs import given_queries
    from omoide.cli.tracing import tracing
    from omoide.formats.inputs import read_texts

    if explain and nbest is not None:
        raise InputError("--explain shows one output; with --nbest, --json has the spans of each.")
    read_as(context, input_file, encoding=encoding)
    texts = given_queries(text, input_file, read_texts)
    how = omoide.CompletionOptions(max_length, temperature, top_p, seed, beam)
    with tracing(trace, [*(memory or ()), *filter(None, [input_file])]) as tracer:
        chosen = chosen_method(method, "complete", model, settings, k, tau, weight, cache)
        completer = omoide.Completer(
            memory,
            model=model,
            method=chosen,
            engine=engine,
            device=device,
            key=key,
            drafts=drafts,
            trace=tracer,
            progress=progress,
        )
        with progress_over("Completing", texts) as advance:
            for number, each in enumerate(texts):
                if nbest is not None:
                    found = completer.nbest(each.text, nbest, how)
                    _print_nbest(number, each, found, as_json)
                elif as_json:
                    completion = completer.complete(each.text, how)
                    print(to_json(each.labelled(completion.to_json())), flush=True)
                else:
                    _print_text(completer, each.text, how, explain)
                advance(1)


def _print_nbest(
    number: int, asked: "InputText", found: list["omoide.Completion"], as_json: bool
) -> None:
    if as_json:
        listed = [each.to_json() for each in found]
        print(to_json(asked.labelled(listed[0] | {"nbest": listed})))
    for each in [] if as_json else found:
        print(f"{number} ||| {to_json(each.text)} ||| {each.score:.4f}")


def _print_text(
    completer: "omoide.Completer", text: str, how: "omoide.CompletionOptions", explain: bool
) -> None:
    from omoide.cli.output.explanation import explain_words, words_of

    words = (
        completer.stream(text, how) if how.beam == 1 else words_of(completer.complete(text, how))
    )
    if explain:
        explain_words(text, words, stacked=len(completer.memories) > 1)
        return
    for word, _ in words:
        print(word, end="", flush=True)
    print(flush=True)


def perplexity(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A text file, scored as one text, or JSON Lines with `text`."
        ),
    ],
    memory: options.Passages = None,
    window: Annotated[
        int | None,
        typer.Option(metavar="N", help="Tokens that the model sees at once. Default: up to 1,024."),
    ] = None,
    stride: Annotated[
        int | None,
        typer.Option(metavar="N", help="Tokens by which the window slides. Default: half of it."),
    ] = None,
    encoding: Encoding = None,
    as_json: options.Json = False,
    model: CausalModel = None,
    method: options.Method = None,
    engine: options.EngineName = None,
    device: options.Device = None,
    key: options.Key = None,
    k: options.K = None,
    tau: options.Tau = None,
    weight: options.Lambda = None,
    cache: options.Cache = False,
    settings: options.Set = None,
) -> None:
    """Score a file with the memory, without it, and with the model alone."""
    from omoide.formats.passages import read_documents

    read_as(context, file, encoding=encoding)
    texts = list(read_documents(file))
    chosen = chosen_method(method, "complete", model, settings, k, tau, weight, cache)
    completer = omoide.Completer(
        memory, model=model, method=chosen, engine=engine, device=device, key=key, progress=progress
    )
    score = completer.perplexity(texts, window=window, stride=stride)
    if as_json:
        # JSON has no infinity, which λ = 1 gives.
        print(to_json({name: n if math.isfinite(n) else None for name, n in asdict(score).items()}))
        return
    print(f"Perplexity {score.perplexity:,.2f} on {counted(score.tokens, 'token')}.")
    if memory or method:
        plain, control = score.plain_perplexity, score.control_perplexity
        print(f"That is {_compared(score.perplexity, plain)} than the model's own {plain:,.2f}.")
        if memory and control < plain:
            print(
                f"With no memory, the cache of the text itself gives {control:,.2f}; "
                f"the memory makes it {_compared(score.perplexity, control)} than that."
            )
        elif memory and control > plain:
            print(f"With no memory, the method gives {control:,.2f}, which is no gain.")


def _compared(perplexity: float, other: float) -> str:
    change = perplexity / other - 1
    return f"{abs(change):.1%} {'higher' if change > 0 else 'lower'}"
