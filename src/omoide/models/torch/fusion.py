"""Fusion-in-Decoder: an input's parts are encoded apart, and the decoder attends to all."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from omoide.core.seams import Decoder
from omoide.models.model import Seq2SeqModel

BREAK = -1  # stands between the parts of an input


@dataclass(frozen=True)
class FusingModel(Seq2SeqModel):
    @classmethod
    def of(cls, model: Seq2SeqModel) -> "FusingModel":
        return cls(**vars(model))

    def encode(self, sources: Sequence[Sequence[int]]) -> Decoder:
        inputs = [
            [
                self.framed(list(run))
                for is_break, run in groupby(each, BREAK.__eq__)
                if not is_break
            ]
            for each in sources
        ]
        most = max(map(len, inputs))
        # An empty source is all padding, which no row attends to.
        filled = [part for parts in inputs for part in parts + [[]] * (most - len(parts))]
        return self.engine.encode(filled, fused=most)
