"""Decoding many queries: in batches of similar length, with results in the order given."""

from collections.abc import Iterator, Sequence

from omoide.core.seams import Constraint, Mixer, Query
from omoide.decoding.batch import Batch
from omoide.decoding.beam import beam_search
from omoide.decoding.constraints import CheckpointHabits, Demanded, OneLine, TextOnly
from omoide.decoding.greedy import greedy
from omoide.decoding.hypothesis import Hypothesis
from omoide.decoding.settings import Settings
from omoide.decoding.trace import write_trace
from omoide.models.model import Model

BATCH_ROWS = 64
BATCH_TOKENS = 2048  # of the inputs, over all rows


def output_limit(model: Model, source_tokens: int, settings: Settings) -> int:
    limit = 3 * source_tokens + 16
    if settings.raw and model.card.habits.max_length:
        limit = model.card.habits.max_length - len(model.prompt.decoder_start)
    return max(1, min(settings.max_length or limit, model.longest_output))


def decode(
    model: Model, queries: Sequence[Query], mixer: Mixer | None, settings: Settings
) -> list[Hypothesis]:
    results: dict[int, Hypothesis] = {}
    lengths = [model.overhead + len(query.input) for query in queries]
    for places in _batches(lengths, settings.beam):
        limits = [output_limit(model, len(queries[place].tokens), settings) for place in places]
        with model.running():
            constraints: list[Constraint] = [] if settings.raw else [TextOnly(model)]
            if model.turns and not settings.raw:
                constraints.append(OneLine(model))
            constraints.append(CheckpointHabits(model, limits, settings.beam))
            its_queries, starting_scores = [queries[place] for place in places], []
            if any(query.cost for query in its_queries):
                constraints.append(demanded := Demanded(model, its_queries))
                starting_scores = demanded.starting_scores()
            batch = Batch(model, its_queries, mixer, constraints, traced=bool(settings.trace))
            if settings.beam > 1:
                hypotheses = beam_search(batch, limits, settings.beam, starting_scores)
            else:
                hypotheses = greedy(batch, limits, settings)
            if settings.trace:
                for query, hypothesis in zip(its_queries, hypotheses, strict=True):
                    write_trace(settings.trace, model, query.text, hypothesis, batch.mixing)
            del batch  # Its keys need not live beside the next one's.
        results |= zip(places, hypotheses, strict=True)
    return [results[place] for place in range(len(queries))]


def _batches(lengths: Sequence[int], beam: int) -> Iterator[list[int]]:
    batch: list[int] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        rows = (len(batch) + 1) * beam
        if batch and (rows > BATCH_ROWS or rows * lengths[place] > BATCH_TOKENS):
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch
