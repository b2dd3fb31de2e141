"""Writes a record of each decoding step, for research."""

from omoide.core.seams import Mixing
from omoide.decoding.hypothesis import Hypothesis
from omoide.decoding.settings import Trace
from omoide.models.model import Model


def write_trace(
    trace: Trace, model: Model, text: str, hypothesis: Hypothesis, mixing: Mixing | None
) -> None:
    text_of = model.tokenizer.text_of
    for step, choice in enumerate(hypothesis.choices):
        neighbours = [
            {
                "entry": entry.id,
                "memory": entry.memory,
                "token": each.token,
                "text": text_of(each.token),
                "distance": each.distance,
                "weight": each.weight,
            }
            for each in choice.neighbours
            if mixing and (entry := mixing.entry(each.key))
        ]
        trace(
            {
                "input": text,
                "step": step,
                "token": choice.token,
                "text": text_of(choice.token),
                "log_prob": choice.log_prob,
                "weight": sum((each.weight for each in choice.neighbours), choice.weight),
                "neighbours": neighbours,
            }
        )
