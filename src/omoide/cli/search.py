"""The `search` command."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from omoide.cli import options
from omoide.cli.display import progress, to_json
from omoide.cli.method_options import chosen_search
from omoide.methods.catalogue import DEFAULT_SEARCH

_BATCH = 64  # queries of a file


def search(
    query: Annotated[
        str | None, typer.Argument(help="Default: each line of standard input.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--input", "-i", help="Queries, as text or JSON Lines.")
    ] = None,
    memory: options.Memories = None,
    k: Annotated[int, typer.Option("-k", "--k", help="How many hits to give.")] = 10,
    method: Annotated[
        str | None,
        typer.Option(help=f"See `omoide methods`. Default: {DEFAULT_SEARCH} for English passages."),
    ] = None,
    retriever: options.Retriever = None,
    rerank: options.Rerank = False,
    reranker: options.Reranker = None,
    source_language: options.From = None,
    target_language: options.To = None,
    engine: options.EngineName = None,
    device: options.Device = None,
    settings: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Find passages or, in a translation memory, pairs by either side."""
    from omoide.cli.hits import HitPrinter
    from omoide.cli.texts import given_queries
    from omoide.memory.memory import Memory
    from omoide.tasks.search import Searcher

    chosen = chosen_search(method, settings)
    queries = given_queries(query, file)
    languages = source_language, target_language
    searcher = Searcher(
        [Memory.open(each, languages=languages, progress=progress) for each in memory or ()],
        method=chosen,
        retriever=retriever,
        rerank=reranker or rerank,
        engine=engine,
        device=device,
        progress=progress,
    )
    printer = None if as_json else HitPrinter(searcher.memories, getattr(chosen, "language", None))
    size = _BATCH if isinstance(queries, list) else 1  # A typed line gets its answer at once.
    waiting = iter(queries)
    while batch := list(islice(waiting, size)):
        results = searcher.search_many([each.text for each in batch], k)
        for asked, result in zip(batch, results, strict=True):
            if printer:
                printer.show(result, with_query=query in (None, "-"))
            else:
                print(to_json(asked.labelled(result.to_json())))
        sys.stdout.flush()
