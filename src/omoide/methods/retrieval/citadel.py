"""`citadel`: Li et al. (2023), "CITADEL: Conditional Token Interaction via Dynamic Lexical Routing
for Efficient and Effective Multi-Vector Retrieval".

    w_i = ln(1 + ReLU(masked-LM logits of token i)),   of which the best few keys are kept
    score(q, p) = Σ_i Σ_{key of i} max_{j with that key} w_i[key]·w_j[key]·(q_i · p_j)
                  + cls_q · cls_p
"""

from dataclasses import asdict, dataclass

from omoide.memory.memory import Memory
from omoide.methods.options import at_least
from omoide.methods.retrieval.late_interaction import (
    FEWEST_TOKENS,
    LateInteractionRanker,
    trained_retriever,
)
from omoide.methods.retrieval.resources import Setup
from omoide.models.encoders.tokens import PASSAGE_TOKENS, TokenRecipe


@dataclass(frozen=True)
class Citadel:
    passage_tokens: int = PASSAGE_TOKENS
    query_keys: int = 1  # for each token
    passage_keys: int = 1  # 5 in the paper, whose long training leaves most below the threshold
    threshold: float = 0.9  # A passage's keys of lower weight are not indexed.

    def __post_init__(self) -> None:
        at_least(FEWEST_TOKENS, passage_tokens=self.passage_tokens)
        at_least(1, query_keys=self.query_keys, passage_keys=self.passage_keys)
        at_least(0, threshold=self.threshold)

    @property
    def recipe(self) -> TokenRecipe:
        return TokenRecipe("routed", **asdict(self))

    def ranker(self, memory: Memory, setup: Setup) -> LateInteractionRanker:
        name = trained_retriever("citadel", setup)
        return LateInteractionRanker(memory, name, self.recipe, setup)
