"""`eb-gec`: Kaneko, Takase, Niwa and Okazaki (2022), "Interpretability for Language Learners Using
Example-Based Grammatical Error Correction". It is kNN-MT over pairs of a faulty and a corrected
sentence. `examples.py` finds the pair that explains each edit.

The paper's λ is fixed. One that spares a prompted model's correct text is too small for a taught
correction ever to win, so here λ = max(weight, 1 − d₁ / reach), d₁ the nearest key's distance.
"""

from dataclasses import dataclass
from functools import partial

from omoide.methods.mixing.interpolation import check_knn_options
from omoide.methods.options import at_least
from omoide.methods.resources import Resources
from omoide.methods.trained import Trained
from omoide.methods.translation.shared.full_datastore import FullDatastoreMixer, KnnMixing

NAME = "eb-gec"
DEFAULT_PROMPT = "Translate this broken English to correct standard English:"


@dataclass(frozen=True)
class EbGec:
    k: int = 16
    tau: float | None = None  # by default, from the memory's own distances
    weight: float = 0.2  # the least λ; 0 leaves the model alone
    reach: float = 0.2  # a part of the mean distance between keys; 0 fixes λ
    prompt: str | None = None  # what the model is told before each sentence

    def __post_init__(self) -> None:
        check_knn_options(self.k, self.tau, self.weight)
        at_least(0, reach=self.reach)

    def mixer(self, resources: Resources) -> FullDatastoreMixer | None:
        mixing = partial(KnnMixing, k=self.k, tau=self.tau, weight=self.weight, reach=self.reach)
        return FullDatastoreMixer(resources, mixing) if self.weight else None


def prompt_for(model: str, given: str | None) -> str:
    """The given one, or else the one that the model was trained with."""
    trained = Trained.of(model)
    own: str = trained.options.get("prompt", DEFAULT_PROMPT) if trained else DEFAULT_PROMPT
    return own if given is None else given
