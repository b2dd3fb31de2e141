"""`neighbor-edit`: Niwa, Takase and Okazaki (2022), "Nearest Neighbor Non-autoregressive Text
Generation". The output starts as the nearest entry's target, and is edited.

Here the nearest is by fuzzy match, and the encoder reads the source alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from omoide.core.errors import ModelError
from omoide.core.seams import Query
from omoide.decoding.hypothesis import Hypothesis
from omoide.methods.options import between
from omoide.methods.resources import Resources
from omoide.methods.trained import require_trained
from omoide.methods.training.layers import trained_layers
from omoide.methods.translation.neighbor_edit.editor import Editor, EditState, EditToken, Policies
from omoide.models.torch.engine import TorchEngine

NAME = "neighbor-edit"


@dataclass(frozen=True)
class NeighborEdit:
    neighbour: bool = True  # or else the output starts empty
    rounds: int = 10
    penalty: float = 0.0

    def __post_init__(self) -> None:
        between(0, 100, rounds=self.rounds, penalty=self.penalty)

    def augmenter(self, resources: Resources) -> "Editing":
        return Editing(self, resources)

    writer = augmenter


class Editing:
    def __init__(self, options: NeighborEdit, resources: Resources) -> None:
        self._options, self._resources, model = options, resources, resources.model
        require_trained(model.name, NAME)
        if not isinstance(model.engine, TorchEngine):
            raise ModelError(f"{NAME} runs on PyTorch; leave out ‹engine›, or pass torch.")
        network, text_of = model.engine.model, model.tokenizer.text_of
        policies = trained_layers(lambda: Policies(network.config.d_model), resources)
        self._editor = Editor(network, policies, text_of, options.rounds, options.penalty)

    def augment(self, query: Query, room: int) -> Query:
        hits = self._resources.retriever.retrieve(query.text) if self._options.neighbour else []
        fitting = (h.entry for h in hits if len(self._resources.tokens_of(h.entry)[1]) <= room)
        return replace(query, examples=list(islice(fitting, 1)))

    def write(self, queries: Sequence[Query], limits: Sequence[int]) -> list[Hypothesis]:
        drafts = []
        for row, (query, limit) in enumerate(zip(queries, limits, strict=True)):
            targets = ((self._resources.tokens_of(e)[1][:-1], e) for e in query.examples)
            tokens = [EditToken(id, entry) for ids, entry in targets for id in ids]
            drafts.append(EditState(row, tokens[:limit], limit))
        self._editor.edit([self._resources.model.known(each.tokens) for each in queries], drafts)
        return [draft.hypothesis() for draft in drafts]
