"""`orqa`: Lee et al. (2019), "Latent Retrieval for Weakly Supervised Open Domain QA"; and
`realm-qa`, the fine-tuning of Guu et al. (2020), which differs in its start alone.

    L_full  = −log Σ_{matching spans} softmax over the best passages' spans of S(z, s)
    L_early = −log Σ_{z that holds an answer} softmax over many passages of retrieval(q, z)

A term is left out where nothing matches. The passages' vectors stay as they are.

Departures: the reader starts from an extractive one, whose body is `frozen`; only `read` questions
of a batch have L_full, since L_early costs far less; L_early covers only the passages that some
question is about; and the reader learns to abstain, by

    L_none  = −log p(no answer), in the softmax over those of the best passages that hold none
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from omoide.core.errors import InputError
from omoide.methods.reading.fid import spellings
from omoide.methods.reading.orqa import LONGEST_SPAN, OrqaReader, SpanScorer
from omoide.methods.retrieval.training.shared.corpus import Asked
from omoide.methods.retrieval.training.shared.index import Index
from omoide.methods.retrieval.training.shared.objective import QuestionObjective
from omoide.methods.trained import READER, has_own_reader, reader_in
from omoide.methods.training.data import MOST_CANDIDATES, RetrievalData, SearchTrainer
from omoide.models.defaults import DEFAULT_TRAINED_SPAN_READER
from omoide.models.encoders.arrays import Floats
from omoide.models.encoders.encoder import Encoder
from omoide.models.encoders.spans import ReaderInput, WindowSplitter
from omoide.models.encoders.trainable import EncoderInput, TrainableEncoder
from omoide.training.objective import DevScore

THRESHOLD = 0.5  # of `ask`: below it, no answer is likelier than the best one
WARM_RATE_FACTOR = 0.2  # for the body of an extractive reader, which gives the paper's 1e-5
DEV_READ = 20  # questions, if the score is the retriever's


@dataclass(frozen=True)
class OrqaTraining(SearchTrainer):
    result: ClassVar[str] = "ask --model"

    candidates: int = 5
    early: int = 5000  # passages of the early loss; 0 leaves it out
    asked_only: bool = True  # Or else it learns to avoid the subjects that no question is about.
    read: int = 2  # questions of a batch
    frozen: bool = True  # The body of an extractive reader stays as it is.

    def __post_init__(self) -> None:
        self.check_range("candidates", 1, MOST_CANDIDATES)
        self.check_range("early", 0, 100_000)
        self.check_range("read", 1, 1000)

    def objective(self, data: RetrievalData) -> "OrqaObjective":
        return OrqaObjective(self, data)


@dataclass(frozen=True)
class RealmQa(OrqaTraining):
    def objective(self, data: RetrievalData) -> "OrqaObjective":
        if not has_own_reader(data.retriever):
            raise InputError(
                "realm-qa starts from what realm has trained; run `omoide train realm`, and pass "
                "its folder as ‹retriever›."
            )
        return OrqaObjective(self, data)


def mass_loss(scores: Tensor, is_right: Tensor) -> Tensor:
    """−log of the softmax's mass on the right items, or 0 if there is none. Inputs are 1-D."""
    right = scores[is_right & scores.isfinite()]
    return scores.logsumexp(0) - right.logsumexp(0) if len(right) else right.sum()


def matching_spans(cut: ReaderInput, text: str, answers: Sequence[str]) -> Tensor:
    """Whether each span is one of the answers, by [first token, further tokens]."""
    matches = torch.zeros(len(cut.offsets), LONGEST_SPAN, dtype=torch.bool)
    starts, ends = cut.offsets.T
    for match in (m for answer in answers for m in spellings(answer).finditer(text)):
        inside = np.flatnonzero((ends > match.start()) & (starts < match.end()))
        is_whole = starts[0] <= match.start() and match.end() <= ends[-1]
        if is_whole and 0 < len(inside) <= LONGEST_SPAN:
            matches[inside[0], len(inside) - 1] = True
    return matches


class OrqaObjective(QuestionObjective):
    default_batch_size = 32

    def __init__(self, options: OrqaTraining, data: RetrievalData) -> None:
        super().__init__(options, data, separate=True)
        self.retriever.passage.requires_grad_(False)
        name = reader_in(data.model) or DEFAULT_TRAINED_SPAN_READER
        reader = Encoder(name, "states", "torch", data.device)
        self._reader, self._cutter = TrainableEncoder(reader, data.device), WindowSplitter(reader)
        self._scorer = SpanScorer(reader.checkpoint)
        self._scorer.to(self._reader.device)
        self._is_frozen = options.frozen and self._scorer.edges is not None
        self._reader.requires_grad_(not self._is_frozen)
        if self._scorer.edges is not None:
            body = self._reader.named_parameters("reader")
            self.rate_multipliers = {name: WARM_RATE_FACTOR for name, _ in body}
        self._index = Index(self.corpus, self.retriever)
        asked = sorted({each.positive for each in self.questions})
        early = asked if options.asked_only else range(len(self.corpus))
        self._early_passages = torch.tensor(early, device=self._index.vectors.device)
        self.module.update({"reader": self._reader, "scorer": self._scorer})
        self.identity["model"] = reader.checkpoint.digest
        asking = {} if self._scorer.none is None else {"threshold": THRESHOLD}
        self.trained = replace(self.trained, options=asking, ask=options.name)
        self._options = options

    def loss(self, batch: Sequence[Asked], done: float) -> Tensor:
        options, index = self._options, self._index
        queries = self.retriever.queries([each.text for each in batch])
        priors = queries @ index.vectors.T / self.retriever.temperature  # [questions, passages]
        among = self._early_passages
        found = among[priors[:, among].topk(min(options.early, len(among))).indices]
        early = map(self._early_loss, batch, priors, found.tolist())
        best = index.nearest(queries, options.candidates)
        full = map(self._reading_loss, batch[: options.read], priors, best)
        bearing = ([*self.corpus.holding(q.answers, b)] for q, b in zip(batch, best, strict=True))
        self.metrics = {"recall": sum(map(bool, bearing)) / len(batch)}
        return torch.stack([*early, *full]).sum() / len(batch)

    def _early_loss(self, question: Asked, priors: Tensor, places: list[int]) -> Tensor:
        bearing = np.isin(places, list(self.corpus.holding(question.answers, places)))
        return mass_loss(priors[places], torch.from_numpy(bearing).to(priors.device))

    def _reading_loss(self, question: Asked, priors: Tensor, places: list[int]) -> Tensor:
        """L_full + L_none."""
        texts = [self.corpus.entries[place].text for place in places]
        cuts, priors = self._cutter.cut(question.text, texts), priors[places].log_softmax(0)
        if not cuts:
            return priors.new_zeros(())
        states = self._reader.states([EncoderInput.of(cut.encoding) for cut in cuts])
        spans = [self._scorer(s, c, texts[c.text]) for s, c in zip(states, cuts, strict=True)]
        matches = [matching_spans(cut, texts[cut.text], question.answers) for cut in cuts]
        bearing = set(self.corpus.holding(question.answers, places))
        none = priors.new_zeros(0 if self._scorer.none is None else 1)
        scores, is_right, lacking = [none], [torch.zeros(len(none), dtype=torch.bool)], [none]
        # As if only these had been found: beside a right passage, their low priors would do all the
        # work. The retriever must not learn to prefer passages in which the reader finds nothing.
        others = [n for n, place in enumerate(places) if place not in bearing]
        alone = (priors - priors[others].logsumexp(0)).detach()
        for cut, own, match in zip(cuts, spans, matches, strict=True):
            scores.append(own.flatten() + priors[cut.text])
            is_right.append(match.flatten())
            if not (places[cut.text] in bearing or match.any()):
                lacking.append(own.flatten() + alone[cut.text])
        full = mass_loss(torch.cat(scores), torch.cat(is_right).to(priors.device))
        return full + torch.cat(lacking).logsumexp(0) if len(none) else full

    def pool_vectors(self) -> Floats:
        return self._index.vectors[self.dev_set.pool].cpu().numpy()

    def score(self, trained: bool) -> DevScore:
        rankings = self.rankings()
        reading = OrqaReader(self.retriever.encoder, self._reader.reader, self._scorer)
        found = self.dev_set.to_read(rankings, self._options.candidates)
        answers = reading.answer(found[:DEV_READ] if self._is_frozen else found, reranked=False)
        score = self.dev_set.score(rankings, answers)
        if self._is_frozen:  # So few answers must not choose the best step.
            return replace(score, ranked_by=None)
        # A run must not count as a failure because only its reader has gained.
        others = {score.name: score.value, **score.others}
        return DevScore("exact match", others.pop("exact match"), True, others, note=score.note)

    def save(self, folder: Path, done: float) -> None:
        super().save(folder, done)
        self._reader.save(folder / READER)
        self._scorer.save(folder / READER)
