"""The `ngram` commands."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from omoide.cli import options
from omoide.cli.input_options import Encoding, read_as
from omoide.cli.options import StrictCommand
from omoide.cli.output.display import counted, progress, to_json
from omoide.core.errors import InputError

app = typer.Typer(help="Build and use n-gram models, as ARPA files.", no_args_is_help=True)

Tokenizer = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Use this model's token ids as the words.")
]


@app.command(cls=StrictCommand)
def build(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Sentences, as lines or JSON Lines.")
    ],
    output: Annotated[Path, options.output_flag(help="The ARPA file, perhaps .gz.")],
    order: Annotated[int, typer.Option(metavar="N", help="The length of the longest n-grams.")] = 5,
    prune: Annotated[
        str,
        typer.Option(
            metavar="N,N,…", help="For each order, the highest count to drop, such as 0,0,1."
        ),
    ] = "0",
    tokenizer: Tokenizer = None,
    encoding: Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Estimate a Kneser-Ney model of words or token ids."""
    from omoide.memory.overwriting import refuse_overwriting
    from omoide.methods.ngrams.arpa import write_arpa
    from omoide.methods.ngrams.kneser_ney import check_options
    from omoide.tasks.complete import ngrams

    if not re.fullmatch(r"[0-9]{1,9}([, ]+[0-9]{1,9})*", prune):
        raise InputError(f"--prune is {prune!r}; give a count for each order, such as 0,0,1.")
    read_as(context, *files, encoding=encoding)
    refuse_overwriting([output], files)
    thresholds = check_options(order, [int(each) for each in re.findall("[0-9]+", prune)])
    splitter = ngrams.token_ids(tokenizer) if tokenizer else ngrams.WORDS
    built = ngrams.build(files, order, thresholds, splitter, progress)
    write_arpa(output, built)
    counts = [len(level.keys) for level in built.model.levels]
    listed = ", ".join(counted(count, f"{n}-gram") for n, count in enumerate(counts, 1))
    print(to_json({"ngrams": counts}) if as_json else f"Wrote {listed} to {output}.")


@app.command(cls=StrictCommand)
def score(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="An ARPA file.")],
    text: options.Text = None,
    input_file: Annotated[
        Path | None, options.input_flag(help="Sentences, as lines or JSON Lines.")
    ] = None,
    lines: Annotated[bool, typer.Option("--lines", help="Score each line, not the whole.")] = False,
    tokenizer: Tokenizer = None,
    encoding: Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Give the log-probability and perplexity of a text."""
    from omoide.cli.inputs import given_queries
    from omoide.formats.inputs import read_texts
    from omoide.methods.ngrams.arpa import read_arpa
    from omoide.tasks.complete import ngrams

    read_as(context, input_file, encoding=encoding)
    texts = [each.text for each in given_queries(text, input_file, read_texts)]
    if not lines and not (texts := [each for each in texts if each.strip()]):
        raise InputError("There is no text to score; give at least one sentence.")
    splitter = ngrams.token_ids(tokenizer) if tokenizer else ngrams.WORDS
    scores = ngrams.score(read_arpa(model), texts, str(input_file or "The input"), splitter)
    for each in scores if lines else [sum(scores[1:], scores[0])]:
        if as_json:
            print(to_json(asdict(each) | {"perplexity": each.perplexity}))
        else:
            print(
                f"Perplexity {each.perplexity:,.2f}, "
                f"log10 probability {each.log10_probability:,.4f}: "
                f"{counted(each.tokens, 'token')}, {each.unknown:,} unknown."
            )
