"""`orqa`: Lee et al. (2019), "Latent Retrieval for Weakly Supervised Open Domain QA"; and
`realm-qa`, the fine-tuning of Guu et al. (2020), which differs in its start alone.

    L_full  = −log Σ_{matching spans} softmax over the best passages' spans of S(z, s)
    L_early = −log Σ_{z that holds an answer} softmax over many passages of retrieval(q, z)

A term is left out where nothing matches. The passages' vectors stay as they are.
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
from omoide.models.defaults import DEFAULT_MASKED_LM
from omoide.models.encoders.arrays import Floats
from omoide.models.encoders.encoder import Encoder
from omoide.models.encoders.spans import ReaderInput, WindowSplitter
from omoide.models.encoders.trainable import EncoderInput, TrainableEncoder
from omoide.training.objective import DevScore


@dataclass(frozen=True)
class OrqaTraining(SearchTrainer):
    result: ClassVar[str] = "ask --model"

    candidates: int = 5
    early: int = 5000  # passages of the early loss; 0 leaves it out

    def __post_init__(self) -> None:
        self.check_range("candidates", 1, MOST_CANDIDATES)
        self.check_range("early", 0, 100_000)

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
        model = data.model or data.retriever
        return OrqaObjective(self, replace(data, model=model))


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
    def __init__(self, options: OrqaTraining, data: RetrievalData) -> None:
        super().__init__(options, data, separate=True)
        self.retriever.passage.requires_grad_(False)
        name = reader_in(data.model) or DEFAULT_MASKED_LM
        reader = Encoder(name, "states", "torch", data.device)
        self._reader, self._cutter = TrainableEncoder(reader, data.device), WindowSplitter(reader)
        self._scorer = SpanScorer(reader.checkpoint.config, reader.checkpoint.files)
        self._scorer.to(self._reader.device)
        self._index = Index(self.corpus, self.retriever)
        self.module.update({"reader": self._reader, "scorer": self._scorer})
        self.identity["model"] = reader.checkpoint.digest
        self.trained = replace(self.trained, ask=options.name)
        self._options = options

    def loss(self, batch: Sequence[Asked], done: float) -> Tensor:
        options, index = self._options, self._index
        queries = self.retriever.queries([each.text for each in batch])
        priors = queries @ index.vectors.T / self.retriever.temperature  # [questions, passages]
        found = index.nearest(queries, max(options.early, options.candidates))
        early = map(self._early_loss, batch, priors, (own[: options.early] for own in found))
        full = self._full_losses(batch, priors, [own[: options.candidates] for own in found])
        self.metrics = {"recall": len(full) / len(batch)}
        return torch.stack([*early, *full]).sum() / len(batch)

    def _early_loss(self, question: Asked, priors: Tensor, places: list[int]) -> Tensor:
        bearing = np.isin(places, list(self.corpus.holding(question.answers, places)))
        return mass_loss(priors[places], torch.from_numpy(bearing).to(priors.device))

    def _full_losses(
        self, batch: Sequence[Asked], priors: Tensor, found: Sequence[list[int]]
    ) -> list[Tensor]:
        """L_full of each question that has a matching span. The others are not read."""
        answerable = []
        for question, prior, places in zip(batch, priors, found, strict=True):
            texts = [self.corpus.entries[place].text for place in places]
            cuts = self._cutter.cut(question.text, texts)
            matches = [matching_spans(cut, texts[cut.text], question.answers) for cut in cuts]
            if any(each.any() for each in matches):
                answerable.append((cuts, texts, prior[places], torch.cat(matches).flatten()))
        rows = [EncoderInput.of(cut.encoding) for cuts, *_ in answerable for cut in cuts]
        states, losses = iter(self._reader.states(rows)), []
        for cuts, texts, prior, is_right in answerable:
            spans = [self._scorer(next(states), c, texts[c.text]) + prior[c.text] for c in cuts]
            losses.append(mass_loss(torch.cat(spans).flatten(), is_right.to(prior.device)))
        return losses

    def pool_vectors(self) -> Floats:
        return self._index.vectors[self.dev_set.pool].cpu().numpy()

    def score(self, trained: bool) -> DevScore:
        rankings = self.rankings()
        reading = OrqaReader(self.retriever.encoder, self._reader.reader, self._scorer)
        found = self.dev_set.to_read(rankings, self._options.candidates)
        return self.dev_set.score(rankings, reading.answer(found, reranked=False))

    def save(self, folder: Path, done: float) -> None:
        super().save(folder, done)
        self._reader.save(folder / READER)
        self._scorer.save(folder / READER)
